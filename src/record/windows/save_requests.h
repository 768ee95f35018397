// How `stallscope save` reaches a recorder: each listens at a pipe that is named after its pid.
#pragma once

#include "record/recorder.h"
#include "record/windows/pipe.h"

namespace stallscope::record {

class SaveRequests {
 public:
  Status Listen();
  // Does not wait.
  bool IsAsked();
  // All who have asked.
  void Answer(const Result<Saved>& saved);

 private:
  std::optional<Pipe> listening_;
  std::vector<Pipe> connected_;
};

}  // namespace stallscope::record

// Answers the recorder's questions, on a thread of its own so that the kernel's buffers are not kept waiting.
#pragma once

#include <future>

#include "record/helper/governor.h"
#include "record/helper/user_probes.h"

namespace stallscope::record {

class Answers {
 public:
  Answers(const Descriptor& socket, KernelPrograms& programs, Governor& governor);
  Answers(const Answers&) = delete;
  // Waits until every probe is gone.
  ~Answers();

 private:
  const Descriptor& socket_;
  UserProbes probes_;  // They outlast the questions, since the kernel records a little longer.
  std::future<void> answering_;
};

}  // namespace stallscope::record

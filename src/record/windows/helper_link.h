// The recorder's end of the helper.
#pragma once

#include "record/recorder.h"
#include "record/windows/pipe.h"
#include "record/windows/protocol.h"

namespace stallscope::record {

class HelperLink {
 public:
  // Windows asks the user first, unless this process is elevated.
  static Result<std::unique_ptr<HelperLink>> Start(const Options& options, const Observer& observer);

  HelperLink(Pipe pipe, Handle process, const Observer& observer)
      : pipe_(std::move(pipe)), process_(std::move(process)), observer_(observer) {}
  // Returns when the helper has cleaned up.
  ~HelperLink();

  // Passes on the reply's warnings, and turns its error into ours.
  Result<Reply> Ask(Request request, std::string_view content = {});
  int32_t pid() const { return static_cast<int32_t>(GetProcessId(process_.get())); }
  bool is_alive() const { return is_alive_; }
  // Those that were last named, once.
  RawFiles TakeFiles() { return std::exchange(files_, {}); }

 private:
  std::optional<Pipe> pipe_;
  Handle process_;
  const Observer& observer_;
  std::string stop_command_;
  RawFiles files_;
  bool is_alive_ = true;
};

}  // namespace stallscope::record

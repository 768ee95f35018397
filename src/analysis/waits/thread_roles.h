// Labels for a list of threads under their process. A thread without a name goes by what the trace shows of
// it, if anything: "UI thread (5984)", "main thread (851)", or where it starts, as in "mso.dll thread
// (3308)".
#pragma once

#include <string>
#include <vector>

#include "model/trace.h"

namespace stallscope {

class ThreadRoles {
 public:
  // Reads every switch of a Windows trace once.
  explicit ThreadRoles(const Trace& trace);

  std::string LabelOf(ThreadId thread) const;

 private:
  const Trace& trace_;
  std::vector<ThreadId> ui_threads_;  // By process; kNone where there is no clear one.
};

// "module!function" or "module+0x1a0"; empty if the trace does not say.
std::string DescribeStart(const Trace& trace, ThreadId thread);

}  // namespace stallscope

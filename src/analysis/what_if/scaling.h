// The factors of a what-if, by what they apply to.
#pragma once

#include <map>
#include <set>

#include "analysis/basics/process_labels.h"
#include "analysis/path/command.h"
#include "analysis/what_if/what_if.h"

namespace stallscope {

class Scaling {
 public:
  // It is asked only about times in `range`. `command` is null unless a whole one is predicted.
  Scaling(const Trace& trace, TimeRange range, const Command* command);

  Status Add(const Scale& scale);

  const std::map<ProcessId, ProgramLabel>& labels() const { return process_labels_; }  // Of the command.
  // Those that are scaled only because a scaled process started them.
  const std::set<std::string>& started_programs() const { return started_programs_; }

  // Of the zones and the process that the thread is in just before `ts`, all multiplied.
  double OfZonesAt(ThreadId thread, Time ts) const;
  double OfWorkAt(ThreadId thread, Time ts) const;
  double Of(const GpuJob& job) const;

 private:
  struct Change {
    Time ts;
    double factor;  // From just after then.
  };
  std::vector<Change> FindChanges(ThreadId thread) const;
  bool AddProcessesOfCommand(const Scale& scale);
  Error NoSuchName(const std::string& name) const;

  const Trace& trace_;
  TimeRange range_;
  const Command* command_;
  std::map<ProcessId, ProgramLabel> process_labels_;
  std::set<std::string> started_programs_;
  std::map<ProcessId, double> processes_;
  mutable std::map<ThreadId, std::vector<Change>> changes_;
  std::map<StringId, double> zones_;
  std::map<StringId, double> labels_;
  std::map<GpuQueueId, double> queues_;
  std::map<ThreadId, double> threads_;
};

}  // namespace stallscope

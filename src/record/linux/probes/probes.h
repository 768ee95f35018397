// Keeps the target and its descendants probed as they start, load libraries and end. No other process is.
#pragma once

#include "record/linux/collector.h"
#include "record/linux/helper_link.h"
#include "record/linux/probes/probe_plans.h"
#include "record/linux/user.h"

namespace stallscope::record {

class Probes {
 public:
  Probes(const Options& options, Collector& collector, const Observer& observer);

  // Before the recording, so that a mistyped name costs neither a password nor a run.
  Status Prepare(const std::optional<User>& user);
  // A launched command has yet to exec.
  Status Follow(int32_t target, HelperLink& helper);
  // As soon as it is known, which is ahead of the task table.
  void OnTask(const TaskChange& change);
  // Acts on what the hits have shown about the probes.
  void Learn();
  // Reports the functions that were never found.
  void Finish();

 private:
  struct Process {
    std::map<uint64_t, Mapping> mappings;  // Of files, by start.
    std::set<const FilePlan*> loaded;
    std::set<const FilePlan*> probed;    // Also those that it may load.
    std::map<uint16_t, size_t> callers;  // How many are probed, by function.
  };

  Status CheckNames(const std::string& program);
  void TimeProbes();
  void OnFork(int32_t pid, int32_t parent_pid);
  void ForgetIfHeadless(int32_t pid);
  void ProbeAhead(int32_t pid);
  void ProbeMapping(int32_t pid, const Mapping& mapping);
  void ProbeFile(int32_t pid, const FilePlan& plan, const Mapping* mapping);
  // False if no file is known to be mapped there.
  bool ProbeCaller(const ProbedCalls::Lesson& lesson);
  // Gives an errno.
  int Place(int32_t pid, const Descriptor& file, const Mapping* mapping,
            const std::vector<PlannedSite>& sites);
  void Report(const std::string& what, const std::string& why, const std::string& fix);

  const Options& options_;
  Collector& collector_;
  const Observer& observer_;
  const std::vector<ProbedFunction>& functions_;
  HelperLink* helper_ = nullptr;  // Null until there is a target to follow.
  int32_t target_ = 0;
  ProbePlans plans_{functions_};
  std::vector<const FilePlan*> prepared_;
  std::vector<const FilePlan*> quick_to_draw_;
  int processes_ahead_ = 0;  // How many more get those before they load them.
  std::map<int32_t, Process> family_;
  std::set<int32_t> headless_;  // Their first thread has ended. Others may run on.
  std::set<uint16_t> dropped_;
  std::set<std::string> reported_;
  Duration emulated_cost_ = 0;
  Duration stepped_cost_ = 0;
};

}  // namespace stallscope::record

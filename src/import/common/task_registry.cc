#include "import/common/task_registry.h"

namespace stallscope {
namespace {

template <typename Id>
Id& HolderAt(std::map<Time, Id>& lifetimes, Time ts) {
  lifetimes.try_emplace(kNoTime, kNone<Id>);
  return std::prev(lifetimes.upper_bound(ts))->second;
}

}  // namespace

TaskRegistry::TaskRegistry(Trace& trace) : trace_(trace) {
  const StringId idle = trace.strings.Intern("Idle");
  trace.processes.Add({.pid = 0, .name = idle});
  trace.threads.Add({.tid = 0, .process = ProcessId::kIdle, .name = idle});
  threads_[0][kNoTime] = ThreadId::kIdle;
  processes_[0][kNoTime] = ProcessId::kIdle;
}

ThreadId TaskRegistry::LookUpThread(int32_t tid, Time ts) {
  if (tid < 0) return kNone<ThreadId>;
  ThreadId& holder = HolderAt(threads_[tid], ts);
  if (holder == kNone<ThreadId>) holder = trace_.threads.Add({.tid = tid});
  RecentOf(tid) = {LifetimeAt(tid, ts).valid, holder, tid};
  return holder;
}

void TaskRegistry::SplitLifetime(int32_t tid, Time ts) {
  threads_[tid].try_emplace(ts, kNone<ThreadId>);
  RecentOf(tid) = {};
}

ProcessId TaskRegistry::ProcessAt(int32_t pid, Time ts) {
  if (pid < 0) return kNone<ProcessId>;
  ProcessId& holder = HolderAt(processes_[pid], ts);
  if (holder == kNone<ProcessId>) holder = trace_.processes.Add({.pid = pid});
  return holder;
}

ThreadId TaskRegistry::LookUpThread(int32_t tid, int32_t pid, Time ts) {
  const ThreadId thread = ThreadAt(tid, ts);
  if (thread == kNone<ThreadId> || pid <= 0) return thread;
  if (trace_.threads[thread].process == kNone<ProcessId>) trace_.threads[thread].process = ProcessAt(pid, ts);
  RecentOf(tid).has_process = true;
  return thread;
}

ProcessId TaskRegistry::FindProcess(int32_t pid, Time ts) { return HolderAt(processes_[pid], ts); }

ThreadId TaskRegistry::StartThread(int32_t tid, Time ts) {
  if (tid > 0) SplitLifetime(tid, ts);
  const ThreadId thread = ThreadAt(tid, ts);
  if (tid > 0) trace_.threads[thread].start = ts;
  return thread;
}

ProcessId TaskRegistry::StartProcess(int32_t pid, Time ts) {
  if (pid > 0) processes_[pid].try_emplace(ts, kNone<ProcessId>);
  const ProcessId process = ProcessAt(pid, ts);
  if (pid > 0) trace_.processes[process].start = ts;
  return process;
}

void TaskRegistry::ReleaseThread(int32_t tid, Time ts) {
  if (tid > 0) SplitLifetime(tid, ts + 1);
}

void TaskRegistry::NameThread(ThreadId thread, std::string_view name, Time ts) {
  if (name.empty() || thread == ThreadId::kIdle || thread == kNone<ThreadId>) return;
  named_at_.resize(trace_.threads.size(), kNoTime);
  Thread& row = trace_.threads[thread];
  if (row.name != StringId::kEmpty && ts <= named_at_[Index(thread)]) return;
  named_at_[Index(thread)] = ts;
  row.name = trace_.strings.Intern(name);
}

TaskRegistry::Lifetime TaskRegistry::LifetimeAt(int32_t tid, Time ts) const {
  const auto known = threads_.find(tid);
  if (known == threads_.end()) return {kNone<ThreadId>, kAllTime};
  const auto next = known->second.upper_bound(ts);
  if (next == known->second.begin()) return {};
  const auto& [from, thread] = *std::prev(next);
  return {thread, {from, next == known->second.end() ? kMaxTime : next->first}};
}

void TaskRegistry::Finish() {
  for (const auto& [tid, lifetimes] : threads_) {
    for (const auto& [from, thread] : lifetimes) {
      if (thread != kNone<ThreadId>) trace_.threads_by_tid.emplace(tid, thread);
    }
  }
}

}  // namespace stallscope

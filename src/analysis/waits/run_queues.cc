// Where a runnable thread waited, and who had the cores meanwhile.
#include "analysis/waits/waits.h"

namespace stallscope {

Priority HighestPriorityIn(const Run& run) {
  const Priority at_end = run.closing == nullptr ? kNoPriority : run.closing->prev_priority;
  return at_end != kNoPriority && (run.priority == kNoPriority || at_end > run.priority) ? at_end
                                                                                         : run.priority;
}

ThreadId PreemptorOf(const Wait& wait) {
  if (!wait.preempted || wait.before->closing->next == ThreadId::kIdle) return kNone<ThreadId>;
  return wait.before->closing->next;
}

void FindQueueStays(const Trace& trace, const Wait& wait, std::vector<QueueStay>& stays) {
  const CpuIndex next_cpu = wait.after ? wait.after->cpu : kNoCpu;
  stays.clear();
  bool placed = false;
  for (size_t row = wait.first_row; row < wait.end_row; ++row) {
    const WakeAt entry = trace.scheduling.WakeOf(wait.thread, row);
    if (entry.ts < wait.runnable || entry.wake.kind == WakeKind::kWoken ||
        entry.wake.to_cpu >= trace.scheduling.cpus.size())
      continue;
    if (entry.wake.kind == WakeKind::kMigrated) {
      stays.push_back({stays.empty() ? wait.runnable : entry.ts, entry.wake.to_cpu, false});
    } else if (entry.wake.kind == WakeKind::kMovedOff ? stays.empty() : !placed && !wait.preempted) {
      // A move before the thread was queued is only the choice of its queue.
      placed = entry.wake.kind != WakeKind::kMovedOff;
      stays.assign(1, {wait.runnable, entry.wake.to_cpu, false});
    }
  }
  if (!stays.empty()) return;
  if (wait.preempted) {
    stays.push_back({wait.runnable, wait.before->cpu, wait.after && next_cpu != wait.before->cpu});
  } else {
    stays.push_back({wait.runnable, next_cpu, wait.wake->wake.to_cpu != next_cpu});
  }
}

Duration IdleTimeWithin(const Cpu& cpu, TimeRange range) {
  if (OverlapsAny(cpu.gaps, range)) return 0;
  Duration idle = 0;
  for (size_t number = cpu.RunNumberAt(range.start); number < cpu.RunCount(); ++number) {
    const Run run = cpu.RunAt(number);
    if (run.range.start >= range.end) break;
    if (run.thread == ThreadId::kIdle && !run.broken)
      idle += std::max<Duration>(0, run.range.ClippedTo(range).length());
  }
  return idle;
}

std::optional<CpuIndex> FindIdleCpu(const Trace& trace, TimeRange range, CpuIndex except) {
  for (const Cpu& cpu : trace.scheduling.cpus) {
    if (cpu.index != except && IdleTimeWithin(cpu, range) > range.length() / 2) return cpu.index;
  }
  return std::nullopt;
}

}  // namespace stallscope

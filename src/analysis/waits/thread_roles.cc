#include "analysis/waits/thread_roles.h"

#include "analysis/basics/task_labels.h"
#include "analysis/waits/clues.h"

namespace stallscope {
namespace {

// Helper threads have message loops too, which wake now and then.
constexpr uint32_t kFewestWaitsOfUiThread = 10;

// By thread; empty if the system has no such waits.
std::vector<uint32_t> CountWaitsForMessages(const Trace& trace) {
  const Scheduling& scheduling = trace.scheduling;
  std::array<bool, UINT8_MAX + 1> is_for_messages{};
  for (size_t reason = 0; reason < std::min(scheduling.wait_reasons.size(), is_for_messages.size()); ++reason)
    is_for_messages[reason] =
        waits::KindOfReason(trace, {.reason = static_cast<uint8_t>(reason)}) == WaitKind::kWindowMessage;
  if (std::ranges::count(is_for_messages, true) == 0) return {};
  std::vector<uint32_t> counts(trace.threads.size());
  for (const Cpu& cpu : scheduling.cpus) {
    for (const Switch& row : cpu.switches.rows) {
      if (row.prev_state == LeaveState::kWaiting && is_for_messages[row.wait_reason] &&
          row.prev != kNone<ThreadId>)
        ++counts[Index(row.prev)];
    }
  }
  return counts;
}

}  // namespace

// A process's UI thread waits for window messages more often than all its others together.
ThreadRoles::ThreadRoles(const Trace& trace)
    : trace_(trace), ui_threads_(trace.processes.size(), kNone<ThreadId>) {
  const std::vector<uint32_t> counts = CountWaitsForMessages(trace);
  const auto process_of = [&](size_t thread) { return trace.threads[static_cast<ThreadId>(thread)].process; };
  std::vector<uint64_t> totals(trace.processes.size());
  for (size_t thread = 1; thread < counts.size(); ++thread) {
    if (process_of(thread) != kNone<ProcessId>) totals[Index(process_of(thread))] += counts[thread];
  }
  for (size_t thread = 1; thread < counts.size(); ++thread) {
    if (process_of(thread) != kNone<ProcessId> && counts[thread] >= kFewestWaitsOfUiThread &&
        counts[thread] > totals[Index(process_of(thread))] / 2)
      ui_threads_[Index(process_of(thread))] = static_cast<ThreadId>(thread);
  }
}

std::string ThreadRoles::LabelOf(ThreadId thread) const {
  const Thread& row = trace_.threads[thread];
  if (!OwnNameOf(trace_, thread).empty() || row.process == kNone<ProcessId>)
    return ShortThreadLabel(trace_, thread);
  if (ui_threads_[Index(row.process)] == thread) return NumberedLabel("UI thread", row.tid);
  if (row.tid == trace_.PidOf(row.process) && row.tid > 0) return NumberedLabel("main thread", row.tid);
  const std::string start = DescribeStart(trace_, thread);
  if (start.find('!') != std::string::npos) return NumberedLabel(start, row.tid);
  const size_t offset = start.rfind("+0x");
  return offset == std::string::npos ? ShortThreadLabel(trace_, thread)
                                     : NumberedLabel(start.substr(0, offset) + " thread", row.tid);
}

std::string DescribeStart(const Trace& trace, ThreadId thread) {
  const Thread& row = trace.threads[thread];
  if (row.start_address == 0) return {};
  return trace.DescribeAddress(row.process, row.start_address,
                               row.end == kNoTime ? trace.info.range.end : row.end);
}

}  // namespace stallscope

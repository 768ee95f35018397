#include "analysis/waits/thread_roles.h"

#include "analysis/basics/task_labels.h"
#include "analysis/code/owner.h"
#include "analysis/waits/clues.h"
#include "base/text.h"

namespace stallscope {
namespace {

// Helper threads have message loops too, which wake now and then.
constexpr uint32_t kFewestWaitsOfUiThread = 10;
// A file that numbers its own processes and threads starts both at 0 or 1. Linux keeps those below this for
// what starts with the system.
constexpr int32_t kLowestPidOfProgram = 300;
// A process's first thread is there a moment before its program is loaded.
constexpr Duration kLongestLoadOfProgram = kSecond;

// A time at which the module that the thread started in was there. Later, another may be in its place.
Time TimeOfStartModule(const Trace& trace, const Thread& thread) {
  const Time start = std::max(thread.start, trace.info.range.start);
  return trace.FindImage(thread.process, thread.start_address, start) != nullptr
             ? start
             : std::min(CappedSum(start, kLongestLoadOfProgram),
                        thread.end == kNoTime ? trace.info.range.end : thread.end);
}

// Its path; empty if the trace does not say.
std::string_view StartModuleOf(const Trace& trace, const Thread& thread) {
  const Image* image = thread.start_address == 0 ? nullptr
                                                 : trace.FindImage(thread.process, thread.start_address,
                                                                   TimeOfStartModule(trace, thread));
  return image == nullptr ? std::string_view() : trace.strings[image->path];
}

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

// A process's UI thread waits for window messages more often than all its others together, and is no
// library's: one that reads input or serves COM has a message loop too.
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
  const std::string_view module = StartModuleOf(trace_, row);
  if (ui_threads_[Index(row.process)] == thread && (module.empty() || LowerCase(module).ends_with(".exe")))
    return NumberedLabel("UI thread", row.tid);
  if (row.tid == trace_.PidOf(row.process) && row.tid >= kLowestPidOfProgram)
    return NumberedLabel("main thread", row.tid);
  const std::string start = DescribeStart(trace_, thread);
  if (start.find('!') != std::string::npos) return NumberedLabel(start, row.tid);
  // The C library and the system's pool start threads for anybody.
  if (module.empty() || code::OwnerOfModule(module, {}) == code::Owner::kRuntime)
    return ShortThreadLabel(trace_, thread);
  return NumberedLabel(std::string(BaseName(module)) + " thread", row.tid);
}

std::string DescribeStart(const Trace& trace, ThreadId thread) {
  const Thread& row = trace.threads[thread];
  if (row.start_address == 0) return {};
  return trace.DescribeAddress(row.process, row.start_address, TimeOfStartModule(trace, row));
}

}  // namespace stallscope

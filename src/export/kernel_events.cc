#include "analysis/waits/waits.h"
#include "export/writers.h"

namespace stallscope::exporting {
namespace {

using EventKind = KernelEvent::Kind;

constexpr int kLowestLinuxPriority = 139;
constexpr uint64_t kCloneThreadFlag = 0x10000;

KernelEvent::Task TaskOf(const Trace& trace, ThreadId thread, Time ts, Priority priority = kNoPriority) {
  constexpr size_t kLongestComm = 15;
  KernelEvent::Task task{thread, trace.TidOf(thread)};
  if (priority != kNoPriority) task.priority = kLowestLinuxPriority - priority;
  if (thread == kNone<ThreadId>) return task;
  const Thread& row = trace.threads[thread];
  const auto former = std::ranges::upper_bound(row.former_names, ts, {}, &Thread::FormerName::until);
  const std::string_view name = trace.strings[former == row.former_names.end() ? row.name : former->name];
  size_t length = std::min(name.size(), kLongestComm);
  while (length > 0 && length < name.size() && (name[length] & 0xC0) == 0x80) --length;
  task.name = thread == ThreadId::kIdle ? "swapper" : name.substr(0, length);
  return task;
}

char StateLetterOf(const Trace& trace, const Switch& change) {
  if (change.prev_state != LeaveState::kWaiting) return change.prev_state == LeaveState::kExited ? 'X' : 'R';
  const std::string& reason = trace.scheduling.wait_reasons[change.wait_reason].name;
  for (const char letter : std::string_view("DTtPI")) {
    if (reason.ends_with(std::string{'(', letter, ')'})) return letter;
  }
  return 'S';
}

KernelEvent EventOf(const Trace& trace, CpuIndex cpu, Time ts, const Switch& change) {
  return {.ts = ts,
          .cpu = cpu,
          .running = TaskOf(trace, change.prev, ts, change.prev_priority),
          .other = TaskOf(trace, change.next, ts, change.next_priority),
          .state = StateLetterOf(trace, change)};
}

KernelEvent EventOf(const Trace& trace, CpuIndex cpu, Time ts, const Wake& wake) {
  constexpr EventKind kKinds[] = {EventKind::kWaking, EventKind::kWakeup, EventKind::kWakeupNew,
                                  EventKind::kMigrate, EventKind::kMigrate};
  return {.kind = kKinds[static_cast<size_t>(wake.kind)],
          .ts = ts,
          .cpu = cpu,
          .level = wake.level,
          .running = TaskOf(trace, wake.waker, ts),
          .other = TaskOf(trace, wake.target, ts),
          .to_cpu = wake.to_cpu == kNoCpu ? -1 : wake.to_cpu};
}

// A thread that was ready before the range is woken at its start, by nobody.
void AddIfReady(const Trace& trace, ThreadId thread, Time start,
                std::vector<std::vector<KernelEvent>>& made) {
  const Wait wait = WaitBefore(trace, thread, trace.scheduling.RunsThrough(thread, start - 1));
  if (wait.runnable == kNoTime || wait.runnable >= start || (!wait.after && !wait.preempted)) return;
  std::vector<QueueStay> stays;
  FindQueueStays(trace, wait, stays);
  const QueueStay* stay = stays.data();
  for (const QueueStay& later : stays) stay = later.since <= start ? &later : stay;
  if (stay->cpu >= made.size()) return;
  for (const WakeKind kind : {WakeKind::kWoken, WakeKind::kQueued}) {
    const Wake wake{thread, ThreadId::kIdle, stay->cpu, kind, Level::kHardware};
    made[stay->cpu].push_back(EventOf(trace, stay->cpu, start, wake));
  }
}

// By CPU, the events that stand for no row of its tables.
std::vector<std::vector<KernelEvent>> MakeOtherEvents(const Request& request) {
  const Trace& trace = *request.trace;
  const Time start = request.range.start;
  std::vector<std::vector<KernelEvent>> made(trace.scheduling.cpus.size());
  if (made.empty()) return made;
  for (const Cpu& cpu : trace.scheduling.cpus) {
    if (cpu.switches.empty() || start <= std::max(cpu.covered.start, trace.info.range.start)) continue;
    const Run run = cpu.RunAt(cpu.switches.CountBefore(start));
    const Switch opening{ThreadId::kIdle, run.thread, kNoPriority, run.priority, LeaveState::kRunnable, 0};
    if (run.range.end > start) made[cpu.index].push_back(EventOf(trace, cpu.index, start, opening));
  }
  for (const Thread& row : trace.threads) {
    const ThreadId thread = trace.threads.IdOf(row);
    if (thread == ThreadId::kIdle) continue;
    if (start > trace.info.range.start) AddIfReady(trace, thread, start, made);
    if (!request.range.Contains(row.start)) continue;
    const ThreadId creator = row.creator == kNone<ThreadId> ? ThreadId::kIdle : row.creator;
    const size_t runs = trace.scheduling.RunsThrough(creator, row.start);
    const CpuIndex cpu = runs == 0 ? 0 : trace.scheduling.RunOf(creator, runs - 1).cpu;
    made[cpu].push_back({.kind = EventKind::kNewTask,
                         .ts = row.start,
                         .cpu = cpu,
                         .running = TaskOf(trace, creator, row.start),
                         .other = TaskOf(trace, thread, row.start),
                         .clone_flags = trace.PidOf(thread) == row.tid ? 0 : kCloneThreadFlag});
  }
  for (std::vector<KernelEvent>& events : made) std::ranges::stable_sort(events, {}, &KernelEvent::ts);
  return made;
}

}  // namespace

void ListKernelEvents(const Request& request, const std::function<void(const KernelEvent&)>& add) {
  const Trace& trace = *request.trace;
  const std::vector<std::vector<KernelEvent>> made = MakeOtherEvents(request);
  for (const Cpu& cpu : trace.scheduling.cpus) {
    auto other = made[cpu.index].begin();
    size_t change = cpu.switches.CountBefore(request.range.start);
    size_t wake = cpu.wakes.CountBefore(request.range.start);
    int moved_off = -1;
    while (true) {
      const Time other_at = other == made[cpu.index].end() ? kMaxTime : other->ts;
      const Time change_at = change == cpu.switches.size() ? kMaxTime : cpu.switches.ts[change];
      const Time wake_at = wake == cpu.wakes.size() ? kMaxTime : cpu.wakes.ts[wake];
      const Time ts = std::min({other_at, change_at, wake_at});
      if (ts >= request.range.end) break;
      if (ts == other_at) {
        add(*other++);
      } else if (ts < wake_at) {
        if (const Switch& next = cpu.switches.rows[change++]; next.is_recorded())
          add(EventOf(trace, cpu.index, ts, next));
      } else if (const Wake& row = cpu.wakes.rows[wake++]; row.kind == WakeKind::kMovedOff) {
        moved_off = row.to_cpu;
      } else {
        KernelEvent event = EventOf(trace, cpu.index, ts, row);
        event.from_cpu = std::exchange(moved_off, -1);
        add(event);
      }
    }
  }
}

}  // namespace stallscope::exporting

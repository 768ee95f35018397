// CPU Usage (Precise): a row for each run of a thread, in a part for each CPU.
//
//   switched out ──waits──► made runnable ──ready──► switched in ──CPU usage──► switched out
#include "analysis/waits/wait_stacks.h"
#include "analysis/waits/waits.h"
#include "tables/columns.h"

namespace stallscope::tables {
namespace {

// The words of the column `readied_by`.
enum class Readier : uint8_t { kPreemption, kThread, kTimer, kDevice, kGpu, kVsync, kInterrupt, kUnknown };

// What came before a run. Apart, since most queries want only the first.
struct WaitTimes {
  Duration since_last = kNull;
  Duration ready = kNull;
};
struct WaitCause {
  ThreadId waker = kNone<ThreadId>;
  Readier readier = Readier::kUnknown;
  Priority priority = kNoPriority;
  std::optional<uint8_t> reason;
};
struct Waits {
  std::vector<std::vector<WaitTimes>> times;  // By CPU and run.
  std::vector<std::vector<WaitCause>> causes;
};

Readier ReadierOf(const Wait& wait, const WakeCause& cause) {
  if (wait.preempted) return Readier::kPreemption;
  if (cause.waker != kNone<ThreadId>) return Readier::kThread;
  if (cause.state == PathState::kSleep) return Readier::kTimer;
  if (cause.state == PathState::kIo) return Readier::kDevice;
  if (cause.state == PathState::kGpu) return Readier::kGpu;
  if (cause.state == PathState::kVsync) return Readier::kVsync;
  return wait.wake && wait.wake->wake.level != Level::kThread ? Readier::kInterrupt : Readier::kUnknown;
}

void NoteWait(const Trace& trace, const Wait& wait, WaitTimes& times, WaitCause& noted) {
  const Time start = wait.after->range.start;
  if (wait.is_whole) {
    times.since_last = start - wait.since;
    noted.priority = wait.before->closing != nullptr ? wait.before->closing->prev_priority : kNoPriority;
    noted.reason = wait.reason;
  }
  if (wait.runnable == kNoTime || !IsSeen(trace, wait, {wait.runnable, start})) return;
  times.ready = start - wait.runnable;
  const WakeCause cause = wait.preempted ? WakeCause{} : CauseOf(trace, wait);
  noted.waker = cause.waker;
  noted.readier = ReadierOf(wait, cause);
}

std::shared_ptr<Preparation> PrepareWaits(const Trace& trace, const std::shared_ptr<Waits>& waits) {
  constexpr size_t kRunsInAStep = 16384;
  const ThreadIndex& index = trace.scheduling.runs_by_thread;
  const auto step = [&trace, &index, waits](size_t number) {
    if (number == 0) {
      *waits = {};
      for (const Cpu& cpu : trace.scheduling.cpus) {
        waits->times.emplace_back(cpu.RunCount());
        waits->causes.emplace_back(cpu.RunCount());
      }
      return;
    }
    size_t entry = (number - 1) * kRunsInAStep;
    size_t thread = std::ranges::upper_bound(index.first, entry) - index.first.begin() - 1;
    for (const size_t end = std::min(index.size(), entry + kRunsInAStep); entry < end; ++entry) {
      while (index.first[thread + 1] <= entry) ++thread;
      const Wait wait = WaitBefore(trace, static_cast<ThreadId>(thread), entry - index.first[thread]);
      if (!wait.after || !wait.after->switched_in) continue;
      NoteWait(trace, wait, waits->times[index[entry].cpu][index[entry].row],
               waits->causes[index[entry].cpu][index[entry].row]);
    }
  };
  return std::make_shared<Preparation>(1 + (index.size() + kRunsInAStep - 1) / kRunsInAStep, false, step);
}

ThreadId ThreadOfRun(const Cpu& cpu, uint32_t run) {
  return run == 0 ? cpu.switches.rows[0].prev : cpu.switches.rows[run - 1].next;
}

TimeRange SpanOfRun(const Cpu& cpu, uint32_t run) {
  return {run == 0 ? cpu.covered.start : cpu.switches.ts[run - 1],
          run == cpu.switches.size() ? cpu.covered.end : cpu.switches.ts[run]};
}

// Who ran for how long is not known.
inline bool IsLost(const Cpu& cpu, uint32_t run, TimeRange span) {
  return cpu.IsBroken(run) || (!cpu.gaps.empty() && OverlapsAny(cpu.gaps, span));
}

// Where the thread had stopped, or where its waker was.
CodePlace StackBefore(const Trace& trace, const Run& run, bool of_waker) {
  if (trace.stack_walks.empty() || !run.switched_in || run.thread == ThreadId::kIdle ||
      run.thread == kNone<ThreadId>)
    return {};
  const size_t started = trace.scheduling.RunsThrough(run.thread, run.range.start);
  const Wait wait = WaitBefore(trace, run.thread, std::max<size_t>(started, 1) - 1);
  if (!wait.after || wait.after->cpu != run.cpu || wait.after->range != run.range) return {};
  if (const StackWalk* walk = of_waker ? FindWakingWalk(trace, wait) : FindBlockingWalk(trace, wait))
    return {.thread = walk->thread, .ts = walk->ts, .stack = walk->stack};
  return {};
}

class PreciseColumns {
 public:
  explicit PreciseColumns(DataTable& table)
      : table_(table), trace_(*table.trace), cpus_(trace_.scheduling.cpus.data()), add_(table) {}

  void AddOfRun() {
    const Cpu* const cpus = cpus_;
    add_.Thread("", "New ", Each([cpus](uint32_t cpu, uint32_t run) {
                  return CodeOfThread(ThreadOfRun(cpus[cpu], run));
                }));
    add_.Add("cpu", "CPU", Unit::kId, Each([](uint32_t cpu, uint32_t) { return cpu; }));
    add_.Count();
    add_.Add("cpu_usage", "CPU Usage", Unit::kDuration, [cpus](const Batch& batch, Code* codes) {
      const Cpu& cpu = cpus[batch.part];
      const TimeRange range = batch.range;
      const TimeRange* span = batch.spans;
      for (const uint32_t run : batch.rows) {
        *codes++ = IsLost(cpu, run, *span) ? kNull : span->ClippedTo(range).length();
        ++span;
      }
    });
    add_.Share("cpu_share", "% CPU Usage");
    AddRunColumn("switch_in", "Switch-In Time", Unit::kTime,
                 [](const Run& run) { return run.switched_in ? run.range.start : kNull; });
    AddRunColumn("switch_out", "Next Switch-Out Time", Unit::kTime,
                 [](const Run& run) { return run.closing != nullptr ? run.range.end : kNull; });
    add_.Add("idle", "Idle", Unit::kId, Each([cpus](uint32_t cpu, uint32_t run) {
               return ThreadOfRun(cpus[cpu], run) == ThreadId::kIdle;
             }));
    add_.Words("recorded", "Recorded", {"whole", "cut off", "events lost"},
               Each([cpus](uint32_t cpu, uint32_t run) {
                 if (IsLost(cpus[cpu], run, SpanOfRun(cpus[cpu], run))) return 2;
                 const auto& switches = cpus[cpu].switches.rows;
                 const bool is_whole = run > 0 && run < switches.size() && switches[run - 1].is_recorded() &&
                                       switches[run].is_recorded();
                 return is_whole ? 0 : 1;
               }));
    AddRunColumn("priority", "New In Priority", Unit::kId,
                 [&trace = trace_](const Run& run) { return PriorityCode(trace, run.priority); });
    AddLeaving("", "New ", 0);
  }

  void AddOfWait() {
    const auto waits = std::make_shared<Waits>();
    const size_t first = table_.columns.size();
    const auto times = [all = &waits->times](auto get) {
      return Each([=](uint32_t cpu, uint32_t run) { return get((*all)[cpu][run]); });
    };
    const auto causes = [all = &waits->causes](const std::function<Code(const WaitCause&)>& get) {
      return Each([=](uint32_t cpu, uint32_t run) { return get((*all)[cpu][run]); });
    };
    // Without wake-ups only preempted runs could be split, and their sum would pass for that of all.
    const bool can_split = trace_.FindMissing(Data::kWakeUps) == nullptr;
    add_.Add("ready", "Ready", Unit::kDuration,
             times([=](const WaitTimes& wait) { return can_split ? wait.ready : kNull; }));
    add_.Add("waits", "Waits", Unit::kDuration, times([=](const WaitTimes& wait) {
               return !can_split || wait.ready == kNull || wait.since_last == kNull
                          ? kNull
                          : wait.since_last - wait.ready;
             }));
    add_.Add("since_last", "Time Since Last", Unit::kDuration,
             times([](const WaitTimes& wait) { return wait.since_last; }));
    add_.Words("readied_by", "Readied By",
               {"preemption", "a thread", "a timer", "a device", "the GPU", "a vsync", "an interrupt"},
               causes([](const WaitCause& wait) {
                 return wait.readier == Readier::kUnknown ? kNull : static_cast<Code>(wait.readier);
               }));
    add_.Thread("readying_", "Readying ",
                causes([](const WaitCause& wait) { return CodeOfThread(wait.waker); }));
    add_.Words("prev_wait_reason", "New Prev Wait Reason", WaitReasons(),
               causes([](const WaitCause& wait) { return wait.reason ? *wait.reason : kNull; }));
    add_.Add("prev_priority", "New Prev Out Priority", Unit::kId,
             causes([&trace = trace_](const WaitCause& wait) { return PriorityCode(trace, wait.priority); }));
    const std::shared_ptr<Preparation> preparation = PrepareWaits(trace_, waits);
    for (TableColumn& column : std::span(table_.columns).subspan(first)) column.preparation = preparation;
  }

  void AddOfOldThread() {
    add_.Thread("old_", "Old ", Each([cpus = cpus_](uint32_t cpu, uint32_t run) {
                  return run == 0 ? kNull : CodeOfThread(cpus[cpu].switches.rows[run - 1].prev);
                }));
    AddLeaving("old_", "Old ", 1);
  }

  void AddNames() {
    std::vector<size_t> sizes(table_.parts);
    for (size_t cpu = 0; cpu < sizes.size(); ++cpu) sizes[cpu] = cpus_[cpu].RunCount();
    const auto add = [&](const char* name, const char* title, Naming naming,
                         const std::function<CodePlace(const Run&)>& get) {
      table_.columns.push_back(
          NamedColumn(trace_, name, title, naming, sizes,
                      [get, cpus = cpus_](uint32_t cpu, uint32_t run) { return get(cpus[cpu].RunAt(run)); }));
    };
    const Trace& trace = trace_;
    const auto start = [&trace](const Run& run) {
      return CodePlace{run.thread, run.range.start,
                       run.thread == kNone<ThreadId> ? 0 : trace.threads[run.thread].start_address};
    };
    add("stack", "New Thread Stack", Naming::kStack,
        [&trace](const Run& run) { return StackBefore(trace, run, false); });
    add("ready_stack", "Ready Thread Stack", Naming::kStack,
        [&trace](const Run& run) { return StackBefore(trace, run, true); });
    add("start_module", "New Thread Start Module", Naming::kModule, start);
    add("start_function", "New Thread Start Function", Naming::kFunction, start);
  }

 private:
  static Code PriorityCode(const Trace& trace, Priority priority) {
    return priority == kNoPriority ? kNull : trace.SystemPriority(priority);
  }

  std::vector<std::string> WaitReasons() const {
    std::vector<std::string> names;
    names.reserve(trace_.scheduling.wait_reasons.size());
    for (const WaitReason& reason : trace_.scheduling.wait_reasons) names.push_back(reason.name);
    return names;
  }

  void AddRunColumn(const char* name, const char* title, Unit unit,
                    const std::function<Code(const Run&)>& get) {
    add_.Add(name, title, unit,
             Each([get, cpus = cpus_](uint32_t cpu, uint32_t run) { return get(cpus[cpu].RunAt(run)); }));
  }

  // How the row's thread left the CPU, or with `back` 1 the thread before it.
  void AddLeaving(const std::string& prefix, const std::string& title, uint32_t back) {
    const auto read = [&](const std::function<Code(const Switch&)>& get) {
      return Each([get, back, cpus = cpus_](uint32_t cpu, uint32_t run) {
        const Switch* closing = run < back ? nullptr : cpus[cpu].RunAt(run - back).closing;
        return closing == nullptr ? kNull : get(*closing);
      });
    };
    add_.Add(
        prefix + "out_priority", title + "Out Priority", Unit::kId,
        read([&trace = trace_](const Switch& change) { return PriorityCode(trace, change.prev_priority); }));
    add_.Words(prefix + "state", title + "State", {"runnable", "waiting", "exited"},
               read([](const Switch& change) { return static_cast<Code>(change.prev_state); }));
    add_.Words(prefix + "wait_reason", title + "Wait Reason", WaitReasons(), read([](const Switch& change) {
                 return change.prev_state == LeaveState::kWaiting ? change.wait_reason : kNull;
               }));
  }

  DataTable& table_;
  const Trace& trace_;
  const Cpu* cpus_;
  ColumnAdder add_;
};

}  // namespace

void FillCpuPrecise(DataTable& table) {
  const Trace& trace = *table.trace;
  const Cpu* const cpus = trace.scheduling.cpus.data();
  if (trace.scheduling.SwitchCount() == 0)
    table.why_empty = WhyMissing(trace, Data::kSwitches, "The trace has no context switches.");
  table.parts = trace.scheduling.cpus.size();
  table.candidates = [cpus](uint32_t part, TimeRange range) -> std::pair<size_t, size_t> {
    const Cpu& cpu = cpus[part];
    if (cpu.switches.empty()) return {};
    const size_t first = SpanOfRun(cpu, 0).empty() ? 1 : 0;
    return {std::max(first, cpu.switches.CountBefore(range.start)), cpu.RunNumberAt(range.end) + 1};
  };
  SetSpans(table, [cpus](uint32_t cpu, uint32_t run) { return SpanOfRun(cpus[cpu], run); });
  PreciseColumns columns(table);
  columns.AddOfRun();
  columns.AddOfWait();
  columns.AddOfOldThread();
  columns.AddNames();
}

}  // namespace stallscope::tables

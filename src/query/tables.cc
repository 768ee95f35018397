#include "query/tables.h"

#include <fmt/format.h>

#include "analysis/basics/event_cursor.h"
#include "analysis/graph/flips.h"
#include "model/handovers.h"
#include "query/json.h"
#include "query/table_definition.h"
#include "query/waits_table.h"

namespace stallscope {
namespace {

using namespace sql_tables;

Cell Int(auto number) { return static_cast<int64_t>(number); }
Cell When(Time ts) { return ts == kNoTime ? Cell() : ts; }
Cell Between(Time start, Time end) { return start == kNoTime || end == kNoTime ? Cell() : end - start; }
Cell SystemId(int32_t id) { return id == kUnknownId ? Cell() : Int(id); }
Cell Address(uint64_t address) { return fmt::format("{:#x}", address); }
template <typename Id>
Cell Ref(Id id) {
  return id == kNone<Id> ? Cell() : Int(Index(id));
}

class EventRows : public RowCursor {
 public:
  EventRows(const Trace& trace, TimeRange range) : trace_(trace), cursor_(trace, range) {}

  static std::vector<std::string> Columns() {
    return {"ts INTEGER", "cpu INTEGER", "pid INTEGER",      "tid INTEGER", "provider TEXT",
            "name TEXT",  "guid TEXT",   "event_id INTEGER", "fields TEXT"};
  }
  bool Next() override { return (event_ = cursor_.Next()) != nullptr; }
  int64_t RowId() const override {
    return static_cast<int64_t>(uint64_t{event_->source} << 51 | uint64_t{event_->block} << 24 |
                                event_->offset / 4);
  }
  // clang-format off
  Cell Get(size_t column) const override {
    switch (column) {
      case 0: return event_->ts;
      case 1: return event_->cpu == kNoCpu ? Cell() : Int(event_->cpu);
      case 2: return SystemId(event_->pid);
      case 3: return SystemId(event_->tid);
      case 4: return event_->type->provider;
      case 5: return event_->type->name;
      case 6: return event_->type->guid.empty() ? Cell() : event_->type->guid;
      case 7: return Int(event_->type->id);
      default: return FieldsAsJsonText(DecodeEvent(trace_, *event_));
    }
  }
  // clang-format on

 private:
  const Trace& trace_;
  EventCursor cursor_;
  const Event* event_ = nullptr;
};

// Those of swaps are worked out when the first is asked for.
class FlipsOfPresents {
 public:
  FlipId Of(const Trace& trace, const Present& present) {
    if (!present.is_swap()) return present.flip;
    if (showings_.empty()) showings_ = JoinSwapsToFlips(trace);
    return showings_[Index(trace.gpu.presents.IdOf(present))].flip;
  }

 private:
  std::vector<Showing> showings_;
};

// A column from an expression in `row`, so that each takes one line.
#define COLUMN(declaration, expression) \
  {declaration, [&trace]([[maybe_unused]] const auto& row) -> Cell { return (void)trace, (expression); }}
#define THREAD_COLUMNS(thread)                          \
  COLUMN("pid INTEGER", SystemId(trace.PidOf(thread))), \
      COLUMN("tid INTEGER", SystemId(trace.TidOf(thread))), COLUMN("thread_id INTEGER", Ref(thread))

Cell Text(const Trace& trace, StringId id) { return id == StringId::kEmpty ? Cell() : trace.strings[id]; }

// Outermost first, as flame graph tools take it.
Cell StackText(const Trace& trace, ThreadId thread, Time ts, StackId stack) {
  std::vector<std::string> frames;
  for (; stack != kNone<StackId>; stack = trace.stacks.frames()[stack].caller)
    frames.push_back(
        trace.DescribeAddress(trace.ProcessOf(thread, ts), trace.stacks.frames()[stack].address, ts));
  return frames.empty() ? Cell() : fmt::format("{}", fmt::join(frames.rbegin(), frames.rend(), ";"));
}

// The stacks of samples and of other events, merged by time.
class StackWalkRows : public RowCursor {
 public:
  StackWalkRows(const Trace& trace, TimeRange range)
      : trace_(trace), samples_(Within(trace.samples, range)), walks_(Within(trace.stack_walks, range)) {}

  static std::vector<std::string> Columns() {
    return {"ts INTEGER",        "cpu INTEGER", "pid INTEGER",      "tid INTEGER",
            "thread_id INTEGER", "event TEXT",  "stack_id INTEGER", "stack TEXT"};
  }
  bool Next() override {
    while (!samples_.empty() && samples_.front().stack == kNone<StackId>) samples_ = samples_.subspan(1);
    if (!samples_.empty() && (walks_.empty() || samples_.front().ts <= walks_.front().ts)) {
      const Sample& sample = std::exchange(samples_, samples_.subspan(1)).front();
      row_ = {sample.ts, sample.thread, sample.stack, sample.cpu};
      event_ = "sample";
      id_ = 2 * (&sample - trace_.samples.data());
    } else if (!walks_.empty()) {
      constexpr const char* kEvents[] = {nullptr, "switch", "waking"};
      id_ = 2 * (walks_.data() - trace_.stack_walks.data()) + 1;
      row_ = std::exchange(walks_, walks_.subspan(1)).front();
      event_ = kEvents[static_cast<size_t>(row_.taken)];
    } else {
      return false;
    }
    return true;
  }
  int64_t RowId() const override { return id_; }
  // clang-format off
  Cell Get(size_t column) const override {
    switch (column) {
      case 0: return row_.ts;
      case 1: return row_.cpu == kNoCpu ? Cell() : Int(row_.cpu);
      case 2: return SystemId(trace_.PidOf(row_.thread));
      case 3: return SystemId(trace_.TidOf(row_.thread));
      case 4: return Ref(row_.thread);
      case 5: return event_ == nullptr || !trace_.info.stacks_name_events ? Cell() : event_;
      case 6: return Ref(row_.stack);
      default: return StackText(trace_, row_.thread, row_.ts, row_.stack);
    }
  }
  // clang-format on

 private:
  template <typename Row>
  static std::span<const Row> Within(const std::vector<Row>& rows, TimeRange range) {
    if (range == kAllTime) return rows;
    const auto first = std::ranges::lower_bound(rows, range.start, {}, &Row::ts);
    return {first, std::ranges::lower_bound(first, rows.end(), range.end, {}, &Row::ts)};
  }

  const Trace& trace_;
  std::span<const Sample> samples_;  // What is left of each.
  std::span<const StackWalk> walks_;
  StackWalk row_;
  const char* event_ = nullptr;
  int64_t id_ = 0;
};

template <typename Row>
std::vector<size_t> SizesByCpu(const Trace& trace, TimedRows<Row> Cpu::* rows) {
  std::vector<size_t> sizes;
  sizes.reserve(trace.scheduling.cpus.size());
  for (const Cpu& cpu : trace.scheduling.cpus) sizes.push_back((cpu.*rows).size());
  return sizes;
}

Cell EndState(const Run& run) {
  constexpr const char* kNames[] = {"runnable", "waiting", "exited"};
  return run.closing == nullptr ? Cell() : kNames[static_cast<size_t>(run.closing->prev_state)];
}

Cell WaitReasonOf(const Trace& trace, const Run& run) {
  if (run.closing == nullptr || run.closing->prev_state != LeaveState::kWaiting) return {};
  return trace.scheduling.wait_reasons[run.closing->wait_reason].name;
}

bool IsClosed(const Run& run) { return run.broken || run.closing != nullptr; }

struct CpuRow {
  const Cpu* cpu;
  size_t number;

  const Wake& wake() const { return cpu->wakes.rows[number]; }
  const Interrupt& interrupt() const { return cpu->interrupts.rows[number]; }
  const InterruptSource& source() const { return cpu->interrupt_sources[interrupt().source]; }
};

constexpr const char* kWakeKinds[] = {"woken", "queued", "created", "migrated", "moved_off"};
constexpr const char* kLevels[] = {"thread", "deferred", "hardware"};

// clang-format off
void AddTaskTables(const Trace& trace, std::vector<SqlTable>& tables) {
  tables.push_back(MakeTable("processes", kCopied, trace.processes, {
      COLUMN("process_id INTEGER", Ref(trace.processes.IdOf(*row))),
      COLUMN("pid INTEGER", SystemId(row->pid)),
      COLUMN("name TEXT", Text(trace, row->name)),
      COLUMN("parent_pid INTEGER", SystemId(row->parent_pid)),
      COLUMN("command_line TEXT", Text(trace, row->command_line)),
      COLUMN("start_ts INTEGER", When(row->start)),
      COLUMN("end_ts INTEGER", When(row->end)),
      COLUMN("is_recorder INTEGER", Int(row->is_recorder))}));
  tables.push_back(MakeTable("threads", kCopied, trace.threads, {
      COLUMN("thread_id INTEGER", Ref(trace.threads.IdOf(*row))),
      COLUMN("tid INTEGER", SystemId(row->tid)),
      COLUMN("pid INTEGER", SystemId(trace.PidOf(row->process))),
      COLUMN("name TEXT", Text(trace, row->name)),
      COLUMN("process_id INTEGER", Ref(row->process)),
      COLUMN("start_ts INTEGER", When(row->start)),
      COLUMN("end_ts INTEGER", When(row->end))}));
  tables.push_back(MakeTable("images", kScanned, trace.images, {
      COLUMN("pid INTEGER", SystemId(trace.PidOf(row->process))),
      COLUMN("base TEXT", Address(row->base)),
      COLUMN("size INTEGER", Int(row->size)),
      COLUMN("path TEXT", Text(trace, row->path)),
      COLUMN("load_ts INTEGER", When(row->loaded)),
      COLUMN("unload_ts INTEGER", When(row->unloaded)),
      COLUMN("debug_file TEXT", Text(trace, row->debug_file)),
      COLUMN("debug_id TEXT", Text(trace, row->debug_id))}));
  tables.push_back(MakeTable("focus", kKeyed, trace.focus_changes, {
      COLUMN("ts INTEGER", row->ts),
      COLUMN("old_pid INTEGER", SystemId(trace.PidOf(row->from))),
      COLUMN("pid INTEGER", SystemId(trace.PidOf(row->to)))}));
  tables.push_back(MakeTable("input", kKeyed, trace.input, {
      COLUMN("ts INTEGER", row->ts),
      COLUMN("action TEXT", Text(trace, row->action)),
      COLUMN("name TEXT", Text(trace, row->name)),
      COLUMN("x INTEGER", Int(row->x)),
      COLUMN("y INTEGER", Int(row->y))}));
}

void AddCpuTables(const Trace& trace, std::vector<SqlTable>& tables) {
  const auto cpu_row = [&trace](Place at) { return CpuRow{&trace.scheduling.cpus[at.part], at.row}; };
  const auto run_at = [&trace](Place at) { return trace.scheduling.cpus[at.part].RecordedRunAfter(at.row); };
  std::vector<size_t> recorded_switches;
  recorded_switches.reserve(trace.scheduling.cpus.size());
  for (const Cpu& cpu : trace.scheduling.cpus) recorded_switches.push_back(cpu.RecordedCount());
  const auto runs_of = [&trace](ThreadId thread, std::vector<Place>& places) {
    const ThreadIndex& index = trace.scheduling.runs_by_thread;
    for (size_t number = 0, entry = index.first[Index(thread)]; number < index.Count(thread); ++number, ++entry) {
      const Cpu& cpu = trace.scheduling.cpus[index[entry].cpu];
      const size_t run = index[entry].row;
      if (run == 0 || !cpu.switches.rows[run - 1].is_recorded()) continue;
      const size_t inferred = std::ranges::lower_bound(cpu.inferred_rows, run) - cpu.inferred_rows.begin();
      places.push_back({cpu.index, run - 1 - inferred});
    }
  };
  const auto wakes_of = [&trace](ThreadId thread, std::vector<Place>& places) {
    const ThreadIndex& index = trace.scheduling.wakes_by_thread;
    for (size_t entry = index.first[Index(thread)]; entry < index.first[Index(thread) + 1]; ++entry) {
      places.push_back({index[entry].cpu, index[entry].row});
    }
  };
  tables.push_back(MakeTable<Run>("sched", kKeyed, {recorded_switches, run_at, {
      COLUMN("ts INTEGER", row.range.start),
      COLUMN("dur INTEGER", IsClosed(row) ? row.range.length() : Cell()),
      COLUMN("cpu INTEGER", Int(row.cpu)),
      THREAD_COLUMNS(row.thread),
      COLUMN("priority INTEGER", row.priority == kNoPriority ? Cell() : Int(trace.SystemPriority(row.priority))),
      COLUMN("partial INTEGER", Int(!IsClosed(row) || OverlapsAny(trace.scheduling.cpus[row.cpu].gaps, row.range))),
      COLUMN("broken INTEGER", Int(row.broken)),
      COLUMN("end_state TEXT", EndState(row)),
      COLUMN("wait_reason TEXT", WaitReasonOf(trace, row))}, runs_of}, &trace));
  tables.push_back(MakeTable<CpuRow>("wakeups", kKeyed, {SizesByCpu(trace, &Cpu::wakes), cpu_row, {
      COLUMN("ts INTEGER", row.cpu->wakes.ts[row.number]),
      COLUMN("cpu INTEGER", Int(row.cpu->index)),
      THREAD_COLUMNS(row.wake().target),
      COLUMN("kind TEXT", kWakeKinds[static_cast<size_t>(row.wake().kind)]),
      COLUMN("level TEXT", kLevels[static_cast<size_t>(row.wake().level)]),
      COLUMN("waker_tid INTEGER", row.wake().level == Level::kThread ? SystemId(trace.TidOf(row.wake().waker)) : Cell()),
      COLUMN("target_cpu INTEGER", row.wake().to_cpu == kNoCpu ? Cell() : Int(row.wake().to_cpu))}, wakes_of}, &trace));
  tables.push_back(MakeTable<CpuRow>("interrupts", kKeyed, {SizesByCpu(trace, &Cpu::interrupts), cpu_row, {
      COLUMN("ts INTEGER", row.cpu->interrupts.ts[row.number]),
      COLUMN("dur INTEGER", row.interrupt().end - row.cpu->interrupts.ts[row.number]),
      COLUMN("cpu INTEGER", Int(row.cpu->index)),
      COLUMN("level TEXT", kLevels[static_cast<size_t>(row.source().level)]),
      COLUMN("name TEXT", row.source().name)}}));
  tables.push_back(MakeTable("samples", kKeyed, trace.samples, {
      COLUMN("ts INTEGER", row->ts),
      COLUMN("cpu INTEGER", row->cpu == kNoCpu ? Cell() : Int(row->cpu)),
      THREAD_COLUMNS(row->thread),
      COLUMN("stack_id INTEGER", Ref(row->stack)),
      COLUMN("address TEXT", Address(row->address)),
      COLUMN("in_interrupt INTEGER", Int(row->in_interrupt)),
      COLUMN("function TEXT", trace.DescribeAddress(trace.ProcessOf(row->thread, row->ts), row->address, row->ts)),
      COLUMN("stack TEXT", StackText(trace, row->thread, row->ts, row->stack))}));
  tables.push_back({.name = "stack_walks",
                    .columns = StackWalkRows::Columns(),
                    .rows = trace.stack_walks.size() + trace.samples.size(),
                    .is_keyed = true,
                    .open = [&trace](TimeRange range) { return std::make_unique<StackWalkRows>(trace, range); }});
  tables.push_back(MakeTable("stacks", kKeyed, trace.stacks.frames(), {
      COLUMN("stack_id INTEGER", Ref(trace.stacks.frames().IdOf(*row))),
      COLUMN("caller_id INTEGER", Ref(row->caller)),
      COLUMN("address TEXT", Address(row->address))}));
  tables.push_back(MakeTable("disk_io", kScanned, trace.disk_requests, {
      COLUMN("ts INTEGER", When(row->issued)),
      COLUMN("dur INTEGER", Between(row->issued, row->completed)),
      THREAD_COLUMNS(row->thread),
      COLUMN("disk TEXT", Text(trace, row->disk)),
      COLUMN("kind TEXT", NameOf(row->kind)),
      COLUMN("position INTEGER", Int(row->offset)),
      COLUMN("bytes INTEGER", Int(row->bytes)),
      COLUMN("file TEXT", Text(trace, row->file))}));
}

void AddMarkerTables(const Trace& trace, std::vector<SqlTable>& tables) {
  const std::vector<SqlColumn<const Zone*>> zone_columns{
      COLUMN("ts INTEGER", row->begin_missing ? Cell() : row->range.start),
      COLUMN("dur INTEGER", row->begin_missing || row->end_missing ? Cell() : row->range.length()),
      THREAD_COLUMNS(row->thread),
      COLUMN("name TEXT", Text(trace, row->name)),
      COLUMN("depth INTEGER", Int(row->depth)),
      COLUMN("partial INTEGER", Int(row->partial())),
      COLUMN("end_ts INTEGER", row->end_missing ? Cell() : row->range.end)};
  const auto zone_at = [&trace](Place at) { return &trace.zones.all[static_cast<ZoneId>(at.row)]; };
  const auto zones_of = [&trace](ThreadId thread, std::vector<Place>& places) {
    for (const std::span<const Zone> level : trace.zones.LevelsOf(thread)) {
      for (const Zone& zone : level) places.push_back({0, Index(trace.zones.all.IdOf(zone))});
    }
  };
  tables.push_back(MakeTable<const Zone*>("zones", kScanned, {{trace.zones.all.size()}, zone_at, zone_columns, zones_of}, &trace));
  tables.push_back(MakeTable("async_zones", kScanned, trace.async_zones, zone_columns));
  tables.push_back(MakeTable("flows", kScanned, trace.handovers.flows, {
      COLUMN("ts INTEGER", row->sent),
      COLUMN("end_ts INTEGER", row->received),
      COLUMN("name TEXT", Text(trace, row->name)),
      COLUMN("from_tid INTEGER", SystemId(trace.TidOf(row->from))),
      COLUMN("from_thread_id INTEGER", Ref(row->from)),
      COLUMN("to_tid INTEGER", SystemId(trace.TidOf(row->to))),
      COLUMN("to_thread_id INTEGER", Ref(row->to))}));
  tables.push_back(MakeTable("marks", kKeyed, trace.marks, {
      COLUMN("ts INTEGER", row->ts),
      THREAD_COLUMNS(row->thread),
      COLUMN("name TEXT", trace.strings[row->name])}));
  tables.push_back(MakeTable("counters", kKeyed, trace.counters, {
      COLUMN("ts INTEGER", row->ts),
      COLUMN("name TEXT", trace.strings[row->name]),
      COLUMN("value REAL", row->value),
      COLUMN("pid INTEGER", SystemId(trace.PidOf(row->process)))}));
}

struct VsyncRow {
  Time ts;
  uint32_t display;
};

void AddGpuTables(const Trace& trace, std::vector<SqlTable>& tables) {
  tables.push_back(MakeTable("gpu_jobs", kKeyed, trace.gpu.jobs, {
      COLUMN("job_id INTEGER", Ref(trace.gpu.jobs.IdOf(*row))),
      COLUMN("queue TEXT", row->queue == kNone<GpuQueueId> ? Cell() : trace.gpu.queues[row->queue].name),
      COLUMN("pid INTEGER", SystemId(trace.PidOf(row->process))),
      COLUMN("tid INTEGER", SystemId(trace.TidOf(row->thread))),
      COLUMN("submit_ts INTEGER", When(row->submitted)),
      COLUMN("queue_ts INTEGER", When(row->queued)),
      COLUMN("start_ts INTEGER", When(row->started)),
      COLUMN("end_ts INTEGER", When(row->ended)),
      COLUMN("inferred INTEGER", Int(row->inferred)),
      COLUMN("partial INTEGER", Int(row->queued == kNoTime || row->ended == kNoTime ||
                                    OverlapsAny(trace.scheduling.gaps, {row->queued, row->ended}))),
      COLUMN("kind TEXT", KindOfJob(trace, *row)),
      COLUMN("preempted INTEGER", Int(row->preempted)),
      COLUMN("faulted INTEGER", Int(row->faulted)),
      COLUMN("context TEXT", Address(trace.gpu.contexts[row->context].handle)),
      COLUMN("sequence INTEGER", Int(row->sequence)),
      COLUMN("packet_id INTEGER", Ref(row->packet)),
      COLUMN("label TEXT", Text(trace, row->label))}));
  tables.push_back(MakeTable("gpu_packets", kKeyed, trace.gpu.packets, {
      COLUMN("packet_id INTEGER", Ref(trace.gpu.packets.IdOf(*row))),
      COLUMN("kind TEXT", NameOf(row->work)),
      THREAD_COLUMNS(row->thread),
      COLUMN("submit_ts INTEGER", When(row->submitted)),
      COLUMN("end_ts INTEGER", When(row->completed)),
      COLUMN("context TEXT", Address(trace.gpu.contexts[row->context].handle)),
      COLUMN("sequence INTEGER", Int(row->sequence)),
      COLUMN("signalled_by INTEGER", Ref(row->signalled_by))}));
  tables.push_back(MakeTable("gpu_dependencies", kScanned, trace.gpu.dependencies, {
      COLUMN("job_id INTEGER", Ref(row->job)),
      COLUMN("awaited_job_id INTEGER", Ref(row->awaited))}));
  tables.push_back(MakeTable("fence_waits", kScanned, trace.gpu.fence_waits, {
      COLUMN("ts INTEGER", row->range.start),
      COLUMN("dur INTEGER", row->range.length()),
      THREAD_COLUMNS(row->thread),
      COLUMN("job_id INTEGER", Ref(row->job))}));
  const auto flip_of = [&trace, joined = std::make_shared<FlipsOfPresents>()](const Present* present) {
    return joined->Of(trace, *present);
  };
  tables.push_back(MakeTable("presents", kKeyed, trace.gpu.presents, {
      COLUMN("ts INTEGER", row->call.start),
      COLUMN("dur INTEGER", row->call.length()),
      THREAD_COLUMNS(row->thread),
      COLUMN("job_id INTEGER", Ref(row->job)),
      COLUMN("swapchain TEXT", Address(row->swapchain)),
      COLUMN("image INTEGER", Int(row->image)),
      COLUMN("present_id INTEGER", Ref(trace.gpu.presents.IdOf(*row))),
      COLUMN("runtime TEXT", NameOf(row->runtime)),
      COLUMN("mode TEXT", row->mode == PresentMode::kUnknown ? Cell() : NameOf(row->mode)),
      COLUMN("sync_interval INTEGER", row->sync_interval ? Int(*row->sync_interval) : Cell()),
      COLUMN("flags INTEGER", row->flags ? Int(*row->flags) : Cell()),
      COLUMN("allows_tearing INTEGER", Int(row->allows_tearing)),
      COLUMN("ready_ts INTEGER", When(row->ready)),
      {"shown_ts INTEGER", [&trace, flip_of](const auto& row) -> Cell {
         return When(row->is_swap() && flip_of(row) != kNone<FlipId> ? trace.gpu.flips[flip_of(row)].shown : row->shown); }},
      COLUMN("dropped INTEGER", Int(row->dropped)),
      {"flip_id INTEGER", [flip_of](const auto& row) -> Cell { return Ref(flip_of(row)); }}}));
  std::vector<size_t> vsync_counts;
  for (const Display& display : trace.gpu.displays) vsync_counts.push_back(display.vsyncs.size());
  const auto vsync_at = [&trace](Place at) {
    const Display& display = trace.gpu.displays[static_cast<DisplayId>(at.part)];
    return VsyncRow{display.vsyncs[at.row], display.number};
  };
  tables.push_back(MakeTable<VsyncRow>("vsyncs", kKeyed, {vsync_counts, vsync_at, {
      COLUMN("ts INTEGER", row.ts),
      COLUMN("display INTEGER", Int(row.display))}}));
  tables.push_back(MakeTable("flips", kScanned, trace.gpu.flips, {
      COLUMN("ts INTEGER", When(row->shown)),
      COLUMN("display INTEGER", Int(trace.gpu.displays[row->display].number)),
      COLUMN("request_ts INTEGER", When(row->requested)),
      COLUMN("ready_ts INTEGER", When(row->ready)),
      THREAD_COLUMNS(row->thread),
      COLUMN("flip_id INTEGER", Ref(trace.gpu.flips.IdOf(*row))),
      COLUMN("job_id INTEGER", Ref(row->job))}));
}
// clang-format on

}  // namespace

std::string SqlTable::Heading() const {
  return parameters.empty() ? name : fmt::format("{}({})", name, fmt::join(parameters, ", "));
}

std::vector<SqlTable> MakeSqlTables(const Trace& trace) {
  std::vector<SqlTable> tables;
  tables.push_back({.name = "events",
                    .columns = EventRows::Columns(),
                    .rows = trace.info.events,
                    .is_keyed = true,
                    .open = [&trace](TimeRange range) { return std::make_unique<EventRows>(trace, range); }});
  AddTaskTables(trace, tables);
  AddCpuTables(trace, tables);
  tables.push_back(MakeWaitsTable(trace));
  AddMarkerTables(trace, tables);
  AddGpuTables(trace, tables);
  return tables;
}

}  // namespace stallscope

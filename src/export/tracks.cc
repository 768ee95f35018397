// Everything but the scheduler's events and the samples, as slices and counters on tracks.
#include <fmt/core.h>

#include <queue>
#include <set>

#include "export/writers.h"
#include "model/exported_rows.h"
#include "report/path_text.h"

namespace stallscope::exporting {
namespace {

using namespace exported;
using Shape = Slice::Shape;

// Gives each slice of a track the lowest lane that is free. With nesting, lane 0 takes all that fit.
class Lanes {
 public:
  uint32_t Place(TimeRange range, bool may_nest) {
    while (!nested_.empty() && nested_.back() <= range.start) nested_.pop_back();
    if (nested_.empty() || (may_nest && range.end <= nested_.back())) {
      nested_.push_back(range.end);
      return 0;
    }
    for (; !busy_.empty() && busy_.top().first <= range.start; busy_.pop()) free_.insert(busy_.top().second);
    const uint32_t lane = free_.empty() ? busy_.size() + 1 : free_.extract(free_.begin()).value();
    busy_.emplace(range.end, lane);
    return lane;
  }

 private:
  using Use = std::pair<Time, uint32_t>;

  std::vector<Time> nested_;
  std::priority_queue<Use, std::vector<Use>, std::greater<>> busy_;
  std::set<uint32_t> free_;
};

// What is unknown, empty or false is left out.
struct ColumnWriter {
  const Trace& trace;
  const Numbers& numbers;
  Fields& arguments;

  void operator()(const char* name, When when) const {
    if (when.ts != kNoTime) (*this)(name, when.ts);
  }
  template <typename Enum>
  void operator()(const char* name, Choice<Enum> choice) const {
    (*this)(name, std::string(choice.words[static_cast<size_t>(choice.value)]));
  }
  template <typename Number>
  void operator()(const char* name, std::optional<Number> number) const {
    if (number) (*this)(name, *number);
  }
  void operator()(const char* name, const std::string& text) const {
    if (!text.empty()) arguments.push_back({name, text});
  }
  void operator()(const char* name, StringId text) const { (*this)(name, trace.strings[text]); }
  template <typename Value>
  void operator()(const char* name, Value value) const {
    if constexpr (std::is_same_v<Value, bool>) {
      if (value) arguments.push_back({name, true});
    } else if constexpr (std::is_same_v<Value, uint64_t>) {
      arguments.push_back({name, value});
    } else if constexpr (!std::is_enum_v<Value>) {
      arguments.push_back({name, int64_t{value}});
    } else if (value == kNone<Value>) {
    } else if constexpr (std::is_same_v<Value, ThreadId>) {
      (*this)(name, numbers.Of(value));
      if (trace.threads_by_tid.count(trace.TidOf(value)) > 1)
        arguments.push_back({std::string(name) + kProcessSuffix, numbers.PidOf(value)});
    } else if constexpr (std::is_same_v<Value, ProcessId>) {
      (*this)(name, numbers.Of(value));
    } else {
      (*this)(name, Index(value));
    }
  }
};

// Perfetto starts a new thread at task_newtask, so a name that it read just before would stay with another.
Time JustAfterBirth(Time since, Time start, Time end) {
  return since == start && end != start ? since + 1 : since;
}

// From the first of some times to the last, leaving out those that are not known.
TimeRange SpanOf(std::initializer_list<Time> times) {
  TimeRange span = kNoRange;
  for (const Time ts : times) {
    if (ts != kNoTime) span.Include({ts, ts});
  }
  return span;
}

Track OwnTrack(std::string group, std::string name) {
  return {.group = std::move(group), .name = std::move(name)};
}

class TrackWalk {
 public:
  TrackWalk(const Request& request, TrackWriter& writer)
      : request_(request), trace_(*request.trace), gpu_(trace_.gpu), writer_(writer) {}

  void Write() {
    AddTrace();
    AddTasks();
    AddPaths();
    AddZones();
    AddMarksAndCounters();
    for (const Cpu& cpu : trace_.scheduling.cpus) AddCpu(cpu);
    AddJobs();
    AddHandovers();
    AddRanksAndAnnotations();
    AddDisplays();
    AddDevices();
  }

 private:
  // Calls `write(row)` for the rows whose `life` is in the range, by where they are `drawn`.
  template <typename Rows>
  void InOrder(const Rows& rows, auto life, auto drawn, auto write) {
    std::vector<const std::ranges::range_value_t<Rows>*> chosen;
    for (const auto& row : rows) {
      if (request_.Holds(std::invoke(life, row))) chosen.push_back(&row);
    }
    std::ranges::stable_sort(chosen, {}, [&](const auto* row) {
      const TimeRange range = request_.Clamp(std::invoke(drawn, *row));
      return std::pair(range.start, -range.end);
    });
    for (const auto* row : chosen) write(*row);
  }

  // Gives the track with the lane that it took.
  Track Add(Track track, Slice slice, bool may_nest = false) {
    slice.range = request_.Clamp(slice.range);
    if (slice.shape != Shape::kInstant) {
      const Time end = slice.shape == Shape::kOpen ? kMaxTime : slice.range.end;
      track.lane = lanes_[track].Place({slice.range.start, end}, may_nest);
    }
    if (track.kind == Track::Kind::kThread && track.lane > 0) slice.category = kZoneCategory;
    writer_.AddSlice(track, slice);
    return track;
  }

  // Viewers tie an arrow to a slice, so a thread without zones has none.
  void AddArrow(ThreadId from, Time sent, const Moment& to, std::string_view name) {
    if (from == kNone<ThreadId> || trace_.zones.LevelsOf(from).empty()) return;
    if (request_.range.Contains(sent) && request_.range.Contains(to.ts) && sent <= to.ts)
      writer_.AddArrow({{Track::Kind::kThread, from}, sent}, to, name);
  }

  template <typename Row>
  Track AddRow(const Track& track, TimeRange range, std::string_view name, Row row) {
    Slice slice{range, name, Row::kCategory};
    if (request_.Clamp(range).empty()) slice.shape = Shape::kInstant;
    row.Columns(ColumnWriter{trace_, numbers_, slice.arguments});
    return Add(track, std::move(slice), std::is_same_v<Row, InterruptRow>);
  }

  void AddTrace() {
    const TimeRange edges = request_.Edges();
    TraceRow row{edges.start, trace_.scheduling.rings_whole_from, trace_.info};
    row.info.lost_events -= std::min(row.info.lost_events, row.info.lost_by_recorder);
    AddRow(OwnTrack("Trace", "Range"), edges, "Exported by Stallscope", row);
    for (const Problem& problem : trace_.problems.all())
      AddRow(OwnTrack("Trace", "Problems"), {edges.start, edges.start}, problem.kind, ProblemRow{problem});
  }

  bool IsAlive(Time start, Time end) const {
    return start < request_.range.end && (end == kNoTime || end >= request_.range.start);
  }

  // Those whose number and name say all that is known need no row.
  void AddTasks() {
    const Time start = request_.Edges().start;
    std::map<ProcessId, Time> first_threads;
    for (const Thread& row : trace_.threads) {
      if (row.tid == trace_.PidOf(row.process) && request_.range.Contains(row.start))
        first_threads.try_emplace(row.process, row.start);
    }
    for (const Process& row : trace_.processes) {
      const ProcessId process = trace_.processes.IdOf(row);
      if (process == ProcessId::kIdle || !IsAlive(row.start, row.end)) continue;
      const Time since = std::max(row.start, start);
      const auto first = first_threads.find(process);
      const Time born = first == first_threads.end() ? row.start : std::max(row.start, first->second);
      writer_.AddProcess(process, JustAfterBirth(std::max(since, born), born, row.end));
      if (row.start != kNoTime || row.end != kNoTime || row.command_line != StringId::kEmpty ||
          row.parent_pid != kUnknownId || row.is_in_front || row.label != StringId::kEmpty)
        AddRow(OwnTrack("Trace", "Tasks"), {since, since}, trace_.ProcessName(process), ProcessRow{row});
    }
    ThreadId before = ThreadId::kIdle;
    for (const auto& [tid, thread] : trace_.threads_by_tid) {
      const Thread& row = trace_.threads[thread];
      const Thread& earlier = trace_.threads[std::exchange(before, thread)];
      if (thread == ThreadId::kIdle || !IsAlive(row.start, row.end)) continue;
      const bool follows = earlier.tid == tid && earlier.end != kNoTime;
      const bool has_one_process = row.process != kNone<ProcessId> && row.former_names.empty();
      const Time since = std::max({row.start, start, follows ? earlier.end + 1 : kNoTime,
                                   has_one_process ? trace_.processes[row.process].start : kNoTime});
      if (since >= request_.range.end) continue;
      writer_.AddThread(thread, JustAfterBirth(since, row.start, row.end));
      if (row.start != kNoTime || row.end != kNoTime || row.in_kernel || !row.former_names.empty())
        AddRow(OwnTrack("Trace", "Tasks"), {since, since}, trace_.ThreadName(thread), ThreadRow{row});
    }
    for (const Thread& row : trace_.threads) {
      if (row.tid == kUnknownId) writer_.AddThread(trace_.threads.IdOf(row), start);
    }
  }

  // The paths of frames in flight overlap, and each keeps to one lane.
  void AddPaths() {
    const auto range_of = [](const CriticalPath& path) { return path.target.range; };
    Lanes lanes;
    InOrder(request_.paths, range_of, range_of, [&](const CriticalPath& path) {
      const TimeRange range = request_.Clamp(path.target.range);
      Track track = OwnTrack("Critical path", "Explained");
      track.lane = lanes.Place(range, false);
      writer_.AddSlice(track,
                       {range, DescribeTarget(trace_, path.target, request_.frames.get()), kPathCategory});
      track.name = "Critical path";
      for (const PathSegment& segment : path.segments) {
        if (!request_.Holds(segment.range)) continue;
        std::string name(NameOf(segment.state));
        Fields arguments{{"state", name}};
        const ColumnWriter column{trace_, numbers_, arguments};
        column("tid", segment.thread);
        column("zone", std::string(trace_.ZoneName(segment.zone)));
        column("reason", DescribeSegment(trace_, segment));
        if (segment.thread != kNone<ThreadId>)
          name += ": " + trace_.ThreadName(segment.thread, segment.range.start);
        writer_.AddSlice(track, {request_.Clamp(segment.range), name, kPathCategory, arguments});
      }
    });
  }

  void AddZone(const Zone& zone, Track::Kind kind) {
    const bool lacks_end = zone.end_missing || zone.range.end > request_.range.end;
    Slice slice{zone.range, trace_.strings[zone.name]};
    const ColumnWriter column{trace_, numbers_, slice.arguments};
    column(kBeginMissing, zone.begin_missing || zone.range.start < request_.range.start);
    column(kEndMissing, lacks_end);
    if (zone.cpu_percent != kNoCpuTime) column(kCpuPercent, zone.cpu_percent);
    if (lacks_end && zone.range.end >= request_.Edges().end) slice.shape = Shape::kOpen;
    Add({kind, zone.thread}, std::move(slice), kind == Track::Kind::kThread);
  }

  void AddZones() {
    const auto drawn = [](const Zone& zone) { return zone.range; };
    InOrder(trace_.zones.all, drawn, drawn, [&](const Zone& zone) { AddZone(zone, Track::Kind::kThread); });
    InOrder(trace_.async_zones, drawn, drawn, [&](const Zone& zone) { AddZone(zone, Track::Kind::kAsync); });
  }

  void AddMarksAndCounters() {
    for (const Mark& mark : trace_.marks) {
      if (!request_.range.Contains(mark.ts)) continue;
      Add({mark.thread == kNone<ThreadId> ? Track::Kind::kAsync : Track::Kind::kThread, mark.thread},
          {.range = {mark.ts, mark.ts}, .name = trace_.strings[mark.name], .shape = Shape::kInstant});
    }
    std::map<std::pair<ProcessId, StringId>, double> values_at_start;
    for (const CounterValue& value : trace_.counters) {
      if (value.ts > request_.range.start) break;
      if (value.ts < request_.range.start) values_at_start[{value.process, value.name}] = value.value;
      if (value.ts == request_.range.start) values_at_start.erase({value.process, value.name});
    }
    for (const auto& [key, value] : values_at_start)
      writer_.AddCounter({request_.range.start, value, key.second, key.first});
    for (const CounterValue& value : trace_.counters) {
      if (request_.range.Contains(value.ts)) writer_.AddCounter(value);
    }
  }

  void AddCpu(const Cpu& cpu) {
    const Track coverage = OwnTrack("Trace", fmt::format("CPU {}", cpu.index));
    if (!cpu.switches.empty() && request_.Holds(cpu.covered))
      AddRow(coverage, cpu.covered, "switches recorded", CoverageRow{cpu.index});
    for (const TimeRange gap : cpu.gaps) {
      if (request_.Holds(gap)) AddRow(coverage, gap, "events lost", CoverageRow{cpu.index, true});
    }
    const Track track = OwnTrack("Interrupts", coverage.name);
    for (size_t row = 0; row < cpu.interrupts.size(); ++row) {
      const TimeRange range{cpu.interrupts.ts[row], cpu.interrupts.rows[row].end};
      const InterruptSource& source = cpu.interrupt_sources[cpu.interrupts.rows[row].source];
      if (request_.Holds(range))
        AddRow(track, range, source.name, InterruptRow{cpu.index, source.level, source.origin});
    }
    for (size_t row = 0; row < cpu.deliveries.size(); ++row) {
      const Time ts = cpu.deliveries.ts[row];
      const Delivery delivery = cpu.deliveries.rows[row];
      if (request_.range.Contains(ts))
        AddRow(track, {ts, ts}, kDeliveryWords[static_cast<size_t>(delivery.kind)],
               DeliveryRow{delivery, cpu.index});
    }
    for (size_t row = 0; row < cpu.switches.size(); ++row) {
      const Time ts = cpu.switches.ts[row];
      const Switch& change = cpu.switches.rows[row];
      if (change.prev_state != LeaveState::kWaiting || !request_.range.Contains(ts)) continue;
      const WaitReason& reason = trace_.scheduling.wait_reasons[change.wait_reason];
      if (reason.is_sleep) AddRow(coverage, {ts, ts}, reason.name, SleepRow{cpu.index});
    }
  }

  void AddJob(const GpuJob& job, TimeRange drawn) {
    JobRow row{job, gpu_.jobs.IdOf(job)};
    if (job.queue != kNone<GpuQueueId>) {
      const GpuQueue& queue = gpu_.queues[job.queue];
      row.adapter = gpu_.adapters[queue.adapter];
      row.queue_name = queue.name;
      row.queue_inferred = queue.inferred;
      row.shared_engine = queue.shared_engine;
      row.clock_error = queue.clock_error;
    }
    row.stream = trace_.handovers.Of(row.id);
    if (job.context != kNone<GpuContextId>) row.context_handle = gpu_.contexts[job.context].handle;
    const Track track = OwnTrack("GPU", row.queue_name.empty() ? "Unknown queue" : row.queue_name);
    std::string name = trace_.strings[job.label];
    if (name.empty()) name = NameOf(job.work);
    if (job.label == StringId::kEmpty && job.thread != kNone<ThreadId>)
      name += ": " + trace_.ThreadName(job.thread);
    const Track placed = AddRow(track, drawn, name, row);
    if (!drawn.empty()) AddArrow(job.thread, job.submitted, {placed, drawn.start}, "submit");
    for (const GpuDependency& dependency :
         std::ranges::equal_range(gpu_.dependencies, row.id, {}, &GpuDependency::job))
      AddRow(track, {drawn.start, drawn.start}, "dependency", DependencyRow{row.id, dependency.awaited});
  }

  void AddJobs() {
    const auto life = [](const GpuJob& job) {
      return SpanOf({job.submitted, job.queued, job.started, job.ended});
    };
    const auto drawn = [&](const GpuJob& job) -> TimeRange {
      if (job.started != kNoTime && job.ended != kNoTime) return {job.started, job.ended};
      return {life(job).start, life(job).start};
    };
    InOrder(gpu_.jobs, life, drawn, [&](const GpuJob& job) { AddJob(job, drawn(job)); });
    InOrder(gpu_.fence_waits, &FenceWait::range, &FenceWait::range, [&](const FenceWait& wait) {
      AddRow(OwnTrack("GPU", "Fence waits"), wait.range, trace_.ThreadName(wait.thread), FenceWaitRow{wait});
    });
  }

  void AddRanksAndAnnotations() {
    const Handovers& handovers = trace_.handovers;
    const TimeRange start{request_.Edges().start, request_.Edges().start};
    for (const ProcessRank& rank : handovers.ranks)
      AddRow(OwnTrack("Trace", "Tasks"), start, "rank", RankRow{rank});
    for (const bool is_step : {false, true}) {
      const std::vector<StringId>& names = is_step ? handovers.numbered_steps : handovers.annotations;
      for (const StringId name : std::set(names.begin(), names.end()))
        AddRow(OwnTrack("Trace", "Annotations"), start, trace_.strings[name], AnnotationRow{is_step});
    }
    InOrder(handovers.shares, &CollectiveShare::range, &CollectiveShare::range,
            [&](const CollectiveShare& share) {
              AddRow(OwnTrack("Trace", "Collectives"), share.range, trace_.strings[share.name],
                     ShareRow{share.process, share.job, share.group});
            });
    InOrder(handovers.overheads, &ProfilerOverhead::range, &ProfilerOverhead::range,
            [&](const ProfilerOverhead& each) {
              AddRow(OwnTrack("Trace", "Overheads"), each.range, trace_.strings[each.name],
                     OverheadRow{each.process});
            });
  }

  void AddHandovers() {
    const Handovers& handovers = trace_.handovers;
    const Time start = request_.Edges().start;
    for (uint32_t number = 0; number < handovers.threads.size(); ++number) {
      const auto thread = static_cast<ThreadId>(number);
      const ThreadStalls& own = handovers.threads[number];
      if (!own.drives_gpu) continue;
      const Track track = OwnTrack("GPU", "Waits of " + trace_.ThreadName(thread));
      AddRow(OwnTrack("Trace", "Tasks"), {start, start}, trace_.ThreadName(thread), DriverRow{thread});
      InOrder(own.for_jobs, &Stall::range, &Stall::range,
              [&](const Stall& stall) { AddRow(track, stall.range, "wait", StallRow{stall, thread}); });
    }
    const auto life = [](const Flow& flow) { return TimeRange{flow.sent, flow.received}; };
    InOrder(handovers.flows, life, life, [&](const Flow& flow) {
      AddRow(OwnTrack("Trace", "Flows"), life(flow), trace_.strings[flow.name], FlowRow{flow.from, flow.to});
      AddArrow(flow.from, flow.sent, {{Track::Kind::kThread, flow.to}, flow.received},
               trace_.strings[flow.name]);
    });
  }

  void AddDisplays() {
    const auto track_of = [&](DisplayId display) {
      return OwnTrack("Displays", fmt::format("Display {}", gpu_.displays[display].number));
    };
    const Time start = request_.Edges().start;
    for (const Display& display : gpu_.displays) {
      const DisplayId id = gpu_.displays.IdOf(display);
      const std::string adapter =
          display.adapter < gpu_.adapters.size() ? gpu_.adapters[display.adapter] : "";
      AddRow(OwnTrack("Trace", "Displays"), {start, start}, "display",
             DisplayRow{id, adapter, display.number, display.period, display.is_variable});
      for (const Time ts : display.vsyncs) {
        if (request_.range.Contains(ts)) AddRow(track_of(id), {ts, ts}, "vsync", VsyncRow{id});
      }
    }
    const auto wait = [](const Flip& flip) { return SpanOf({flip.requested, flip.ready, flip.shown}); };
    InOrder(gpu_.flips, wait, wait, [&](const Flip& flip) {
      AddRow(track_of(flip.display), wait(flip), "flip", FlipRow{flip, gpu_.flips.IdOf(flip)});
    });
    const auto life = [](const Present& present) {
      return SpanOf({present.call.start, present.call.end, present.ready, present.shown});
    };
    InOrder(gpu_.presents, life, &Present::call, [&](const Present& present) {
      AddRow(OwnTrack("Displays", "Presents"), present.call, trace_.ThreadName(present.thread),
             PresentRow{present});
    });
    InOrder(trace_.reported_frames, &ReportedFrame::range, &ReportedFrame::range, [&](ReportedFrame frame) {
      frame.partial = frame.partial || request_.Clamp(frame.range) != frame.range;
      const char* verdict = kVerdictWords[static_cast<size_t>(frame.verdict)];
      AddRow(
          OwnTrack("Displays", "Frames of " + trace_.ProcessName(frame.process)), frame.range,
          frame.verdict == FrameVerdict::kNone ? "frame" : verdict,
          ReportedFrameRow{
              frame, frame.present == kNone<PresentId> ? kNoTime : gpu_.presents[frame.present].call.start});
    });
  }

  void AddDevices() {
    const auto life = [](const DiskRequest& request) { return SpanOf({request.issued, request.completed}); };
    InOrder(trace_.disk_requests, life, life, [&](const DiskRequest& request) {
      AddRow(OwnTrack("Disks", trace_.strings[request.disk]), life(request), NameOf(request.kind),
             DiskRow{request, trace_.disk_requests.IdOf(request)});
    });
    for (const InputEvent& input : trace_.input) {
      if (request_.range.Contains(input.ts))
        AddRow(OwnTrack("User", "Input"), {input.ts, input.ts}, trace_.strings[input.action],
               InputRow{input});
    }
    for (const FocusChange& change : trace_.focus_changes) {
      if (request_.range.Contains(change.ts))
        AddRow(OwnTrack("User", "Focus"), {change.ts, change.ts}, trace_.ProcessName(change.to),
               FocusRow{change});
    }
  }

  const Request& request_;
  const Trace& trace_;
  const Gpu& gpu_;
  const Numbers numbers_{trace_};
  TrackWriter& writer_;
  std::map<Track, Lanes> lanes_;
};

}  // namespace

void WriteTracks(const Request& request, TrackWriter& writer) { TrackWalk(request, writer).Write(); }

}  // namespace stallscope::exporting

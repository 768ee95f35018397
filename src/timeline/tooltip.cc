#include "timeline/tooltip.h"

#include <fmt/core.h>

#include "analysis/waits/waits.h"
#include "model/handovers.h"
#include "model/objects.h"
#include "report/cause_text.h"
#include "report/path_text.h"

namespace stallscope::timeline {
namespace {

class TooltipWriter {
 public:
  TooltipWriter(const View& view, const Hit& hit)
      : trace_(view.trace()),
        chart_(view.chart().get()),
        lane_(*hit.place.lane),
        path_(hit.place.path),
        id_(hit.id) {}

  // clang-format off
  Tooltip Write(Item item) {
    switch (item) {
      case Item::kRun: WriteRun(); break;
      case Item::kIdle: WriteIdle(); break;
      case Item::kHardwareInterrupt: case Item::kDeferredInterrupt: WriteInterrupt(item); break;
      case Item::kStackWalk: WriteStack("Stack walk", trace_.stack_walks[id_]); break;
      case Item::kSample: WriteSample(trace_.samples[id_]); break;
      case Item::kMark: WriteMark(trace_.marks[id_]); break;
      case Item::kZone: WriteZone(); break;
      case Item::kAsyncZone: WriteAsyncZone(trace_.async_zones[id_]); break;
      case Item::kCall: WriteCall(ObjectsOf(trace_).calls[id_]); break;
      case Item::kJob: case Item::kQuantum: WriteJob(trace_.gpu.jobs[static_cast<GpuJobId>(id_)]); break;
      case Item::kPacket: WritePacket(trace_.gpu.packets[static_cast<GpuPacketId>(id_)]); break;
      case Item::kFlip: WriteFlip(trace_.gpu.flips[static_cast<FlipId>(id_)]); break;
      case Item::kVsync: WriteVsync(trace_.gpu.displays[static_cast<DisplayId>(lane_.id)]); break;
      case Item::kSegment: case Item::kSegmentThread: WriteSegment(path_->path.segments[id_]); break;
      case Item::kLink: WriteLink(path_->path.links[id_]); break;
      case Item::kCulprit: WriteCauses(path_->causes); break;
      case Item::kFrame: WriteFrame(chart_->frames); break;
      case Item::kWait: case Item::kThread: case Item::kStackBar: case Item::kStackToggle: break;
    }
    return std::move(tip_);
  }
  // clang-format on

 private:
  void Row(const char* label, std::string_view value) {
    if (!value.empty()) tip_.rows.emplace_back(label, value);
  }
  void At(const char* label, Time ts) {
    Row(label, ts == kNoTime ? "" : FormatSeconds(ts - trace_.info.origin()) + " s");
  }
  void Between(const char* label, Time start, Time end, const char* note = "") {
    Row(label, start == kNoTime || end == kNoTime ? "" : FormatDuration(end - start) + note);
  }
  void Who(const char* label, ThreadId thread, Time at) {
    if (thread != kNone<ThreadId>)
      Row(label, fmt::format("{} ({})", trace_.ThreadName(thread, at), trace_.TidOf(thread)));
  }

  void WriteRun() {
    const auto thread = static_cast<ThreadId>(lane_.id);
    const Run run = trace_.scheduling.RunOf(thread, id_);
    const Wait wait = WaitBefore(trace_, thread, id_);
    tip_.title = fmt::format("{} on CPU {}, {}", trace_.ThreadName(thread, run.range.start), run.cpu,
                             DescribePriority(trace_, run.priority));
    At("Start", run.range.start);
    Between("Ran for", run.range.start, run.range.end);
    Who("Woken by", CauseOf(trace_, wait).waker, run.range.start);
    Between(wait.preempted ? "Was preempted for" : "Waited for the core", wait.runnable, run.range.start);
    if (run.closing == nullptr) return;
    constexpr const char* kHow[] = {"preempted", "", "exited"};
    const bool waits = run.closing->prev_state == LeaveState::kWaiting;
    Row("Then", waits ? trace_.scheduling.wait_reasons[run.closing->wait_reason].name
                      : kHow[static_cast<size_t>(run.closing->prev_state)]);
  }

  void WriteIdle() {
    const Run run = trace_.scheduling.cpus[lane_.id].RunAt(id_);
    tip_.title = fmt::format("CPU {} idle", lane_.id);
    At("Start", run.range.start);
    Between("Length", run.range.start, run.range.end);
  }

  void WriteInterrupt(Item item) {
    tip_.title = item == Item::kHardwareInterrupt ? "Hardware interrupt" : "Deferred interrupt work";
    Row("Source", trace_.scheduling.cpus[id_ >> 16].interrupt_sources[id_ & UINT16_MAX].name);
    Row("CPU", std::to_string(id_ >> 16));
  }

  void WriteStack(const char* title, const StackWalk& walk) {
    constexpr size_t kFramesShown = 16;
    tip_.title = title;
    At("Time", walk.ts);
    for (StackId frame = walk.stack; frame != kNone<StackId> && tip_.rows.size() <= kFramesShown;
         frame = trace_.stacks.frames()[frame].caller) {
      Row(frame == walk.stack ? "In" : "",
          trace_.DescribeAddress(trace_.ProcessOf(walk.thread, walk.ts),
                                 trace_.stacks.frames()[frame].address, walk.ts));
    }
  }

  void WriteSample(const Sample& sample) {
    WriteStack("Sample", {sample.ts, sample.thread, sample.stack});
    if (sample.stack == kNone<StackId>)
      Row("In",
          trace_.DescribeAddress(trace_.ProcessOf(sample.thread, sample.ts), sample.address, sample.ts));
  }

  void WriteMark(const Mark& mark) {
    tip_.title = mark.name == StringId::kEmpty ? "Mark" : trace_.strings[mark.name];
    At("Time", mark.ts);
    Who("Thread", mark.thread, mark.ts);
  }

  void WriteExtent(const Zone& zone) {
    At("Start", zone.begin_missing ? kNoTime : zone.range.start);
    Between("Length", zone.range.start, zone.range.end,
            zone.begin_missing || zone.end_missing ? " or more" : "");
  }

  void WriteAsyncZone(const Zone& zone) {
    tip_.title = zone.name == StringId::kEmpty ? "Async zone" : trace_.strings[zone.name];
    WriteExtent(zone);
    Who("Logged by", zone.thread, zone.range.start);
    Row("Note", "an async zone, which is no thread's running time");
  }

  void WriteZone() {
    const Zone& zone = trace_.zones.all[static_cast<ZoneId>(id_)];
    tip_.title = trace_.ZoneName(static_cast<ZoneId>(id_));
    WriteExtent(zone);
    const Track& runs = lane_.TrackOf(Item::kRun);
    if (!runs.empty() && runs.RangeOf(0).start <= zone.range.start && !zone.spans_loss)
      Between("Stalled for", runs.BusyWithin(zone.range), zone.range.length());
    Who("Thread", zone.thread, zone.range.start);
    Row("Note", zone.spans_loss ? "events were lost inside it" : "");
  }

  void WriteCall(const ProfiledCall& call) {
    tip_.title = ProfiledFunctionName(trace_, call.function);
    At(call.partial ? "Time" : "Start", call.range.start);
    if (!call.partial) Between("Length", call.range.start, call.range.end);
    Who("Thread", call.thread, call.range.start);
    Row("Note",
        call.partial ? "the trace lacks part of this call" : "a call in the graphics kernel or its driver");
  }

  void WriteJob(const GpuJob& job) {
    if (job.label != StringId::kEmpty)
      Row(trace_.handovers.IsOnStream(trace_.gpu.jobs.IdOf(job)) ? "Name" : "Labels",
          trace_.strings[job.label]);
    tip_.title = fmt::format("GPU job: {}{}", KindOfJob(trace_, job),
                             job.faulted ? ", faulted" : (job.preempted ? ", preempted" : ""));
    Row("Process", job.process == kNone<ProcessId> ? "" : trace_.ProcessName(job.process));
    Who("Submitted by", job.thread, job.ended);
    At("Start", job.started);
    Between("Ran for", job.started, job.ended, job.inferred ? " (start inferred)" : "");
    Between("In the hardware queue", job.queued, job.ended);
    Between("Since submission", job.submitted, job.ended);
    Row("Sequence", std::to_string(job.sequence));
  }

  void WritePacket(const GpuPacket& packet) {
    tip_.title = fmt::format("Queue packet: {}", NameOf(packet.work));
    Who("Submitted by", packet.thread, packet.submitted);
    At("Submitted", packet.submitted);
    Between("In the queue", packet.submitted, packet.completed);
    Row("Sequence", std::to_string(packet.sequence));
    if (packet.fence != 0) Row("Fence", fmt::format("{:#x}, value {}", packet.fence, packet.fence_value));
    if (packet.signalled_by != kNone<GpuPacketId>)
      Who("Signalled by", trace_.gpu.packets[packet.signalled_by].thread, packet.submitted);
  }

  void WriteFlip(const Flip& flip) {
    tip_.title = fmt::format("Flip on display {}", trace_.gpu.displays[flip.display].number);
    Who("Requested by", flip.thread, flip.requested);
    Between("Being produced", flip.requested, flip.ready);
    Between("Waiting for vsync", flip.ready, flip.shown);
    At("On screen", flip.shown);
  }

  void WriteVsync(const Display& display) {
    tip_.title = fmt::format("Vsync of display {}", display.number);
    At("Time", display.vsyncs[id_]);
    if (id_ > 0) Between("Since the last", display.vsyncs[id_ - 1], display.vsyncs[id_]);
  }

  void WriteSegment(const PathSegment& segment) {
    const Time at = segment.range.start;
    tip_.title = fmt::format("{}: {}", trace_.ThreadName(segment.thread, at), NameOf(segment.state));
    Between("Length", at, segment.range.end);
    Row("Zone", trace_.ZoneName(segment.zone));
    Row("Reason", DescribeSegment(trace_, segment));
    if (segment.state == PathState::kRunning) Who("Woken by", WhoReadied(trace_, segment.thread, at), at);
  }

  void WriteLink(const PathLink& link) {
    tip_.title = DescribeLink(trace_, link);
    At("Time", link.ts);
    if (link.resumed > link.ts) Between("Ran after", link.ts, link.resumed);
  }

  void WriteCauses(const std::vector<Cause>& causes) {
    constexpr size_t kMostOthers = 3;
    tip_.title = TitleOf(causes.front());
    Row("Grew by", FormatDuration(causes.front().excess));
    Row("Why", TextOf(trace_, causes.front()) + ".");
    if (const std::string advice = AdviceOn(trace_, causes.front()); !advice.empty()) Row("Try", advice);
    for (size_t i = 1; i < causes.size() && i <= kMostOthers; ++i)
      Row("Also", TextOf(trace_, causes[i]) + ".");
  }

  void WriteFrame(const Frames& frames) {
    const Frame& frame = frames.all[id_];
    tip_.title = fmt::format("Frame {}: {}", id_, NameOf(frame.status));
    Row("Of", frames.streams[frame.stream].name);
    At("Start", frame.range.start);
    if (frame.status != Frame::Status::kDropped) Between("Length", frame.range.start, frame.range.end);
    if (frame.typical > 0)
      Row(frame.is_slowed() ? "Before the slowdown" : "Typical", FormatDuration(frame.typical));
    if (frames.budget) Row("Budget", FormatDuration(*frames.budget));
    if (frame.is_open) Row("Note", "it never ended, so it is at least this long");
    if (frame.status == Frame::Status::kDropped) Row("Note", "presented, but never shown");
    if (frame.status == Frame::Status::kPartial)
      Row("Note", "the trace lacks part of it, so it is not judged");
    if (frame.status == Frame::Status::kStartUp)
      Row("Note", "the frames were not yet steady, so it is not judged");
    if (frame.status == Frame::Status::kShutdown) Row("Note", "the program was ending, so it is not judged");
    if (frame.status == Frame::Status::kIdle)
      Row("Note", "the program had nothing to draw, so it is not late");
  }

  const Trace& trace_;
  const FrameChart* chart_;
  const Lane& lane_;
  const PathArea* path_;
  uint32_t id_;
  Tooltip tip_;
};

}  // namespace

Tooltip TooltipOf(const View& view, const Hit& hit) {
  if (hit.item) return TooltipWriter(view, hit).Write(*hit.item);
  const Lane* lane = hit.place.lane;
  if (lane == nullptr || (!hit.on_label && lane->kind != Lane::Kind::kNote)) return {};
  return lane->detail.empty() ? Tooltip{lane->label} : Tooltip{lane->label, {{"", lane->detail}}};
}

}  // namespace stallscope::timeline

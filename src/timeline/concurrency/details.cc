#include "timeline/concurrency/details.h"

#include <fmt/core.h>

#include "analysis/waits/thread_roles.h"
#include "base/text.h"
#include "report/concurrency_text.h"
#include "timeline/details/spots.h"
#include "timeline/hit.h"
#include "timeline/time_text.h"

namespace stallscope::concurrency {
namespace {

using timeline::Tooltip;

constexpr float kReach = 3;  // Pixels.

// Leaves out what is not known.
class Facts {
 public:
  Facts(const Trace& trace, TimeRange shown, std::string title)
      : trace_(trace), shown_(shown), tooltip_{std::move(title)} {}

  void Text(const char* label, std::string_view value) {
    if (!value.empty()) tooltip_.rows.emplace_back(label, value);
  }
  void At(const char* label, Time ts) {
    if (ts != kNoTime) Text(label, timeline::FormatTime(ts - trace_.info.origin(), shown_));
  }
  void Length(const char* label, std::optional<Duration> time, const char* note = "") {
    if (time) Text(label, FormatDuration(*time) + note);
  }
  void Who(const char* label, ThreadId thread, Time at) {
    if (thread == kNone<ThreadId>) return;
    const ProcessId process = trace_.ProcessOf(thread, at);
    Text(label, ShortThreadLabel(trace_, thread, at) +
                    (process == kNone<ProcessId> ? "" : " in " + trace_.ProcessName(process)));
  }
  Tooltip Take() { return std::move(tooltip_); }

 private:
  const Trace& trace_;
  TimeRange shown_;
  Tooltip tooltip_;
};

Tooltip FactsOfJob(const Activity& activity, const GpuJob& job, TimeRange shown) {
  const Trace& trace = *activity.trace;
  Facts facts(trace, shown,
              fmt::format("GPU {} job on {}", NameOf(job.work), trace.gpu.queues[job.queue].name));
  if (job.thread != kNone<ThreadId>) {
    facts.Who("Submitted by", job.thread, job.started);
  } else {
    facts.Text("Submitted by", trace.ProcessName(job.process));
  }
  facts.Text("Label", trace.strings[job.label]);
  facts.At("Start", job.started);
  const JobTimes times = TimesOf(job);
  const char* inferred = job.inferred ? " (inferred)" : "";
  facts.Length("Before the hardware queue", times.before_hardware);
  facts.Length("Total time in the hardware queue", times.in_hardware);
  if (!times.in_hardware) facts.Text("Total time in the hardware queue", "not recorded");
  facts.Length("Waiting behind other work", times.waiting, inferred);
  facts.Length("Processing", times.processing, inferred);
  if (job.preempted || job.faulted) facts.Text("Ended", job.faulted ? "with a fault" : "preempted");
  return facts.Take();
}

Tooltip FactsOfRequest(const Trace& trace, const DiskRequest& request, TimeRange shown) {
  Facts facts(trace, shown, fmt::format("Disk {} on {}", NameOf(request.kind), trace.strings[request.disk]));
  facts.Who("Issued by", request.thread, request.issued);
  facts.At("Start", request.issued);
  facts.Length("Length", request.completed - request.issued);
  if (request.bytes > 0) facts.Text("Size", FormatBytes(request.bytes));
  facts.Text("File", trace.strings[request.file]);
  return facts.Take();
}

Tooltip FactsOfSegment(const Trace& trace, const Segment& segment, TimeRange shown) {
  Facts facts(trace, shown,
              fmt::format("{}: {}", TitleOf(segment.state), ThreadLabel(trace, segment.thread)));
  const bool runs = segment.state == State::kExecution;
  facts.At("Start", segment.range.start);
  facts.Length(runs ? "Length" : "Delay", segment.range.length());
  facts.Text(runs ? "Where" : "Why", WhyOf(trace, segment));
  facts.Text("Blocking call", segment.call);
  facts.Text("Wait reason", segment.wait_reason);
  facts.Who("Unblocked by", segment.waker, segment.woken);
  facts.Who("Core taken by", segment.preemptor, segment.range.start);
  if (segment.state != State::kReady && segment.woken != kNoTime && segment.resumed != kNoTime)
    facts.Length("Then ready for", segment.resumed - segment.range.end);
  return facts.Take();
}

Tooltip FactsOf(const Board& board, const Pick& pick, TimeRange shown) {
  const Activity& activity = *board.channels().activity;
  const Trace& trace = *activity.trace;
  if (pick.segment) return FactsOfSegment(trace, *pick.segment, shown);
  const Channel& channel = board[pick.lane];
  const uint32_t id = channel.device->ids[pick.index];
  return channel.kind == Channel::Kind::kEngine
             ? FactsOfJob(activity, trace.gpu.jobs[static_cast<GpuJobId>(id)], shown)
             : FactsOfRequest(trace, trace.disk_requests[static_cast<DiskRequestId>(id)], shown);
}

std::optional<size_t> NearestWork(const Device& device, size_t index, Time ts, Duration reach) {
  if (device.IsWork(index)) return index;
  const TimeRange idle = device.users.RangeOf(index);
  const Duration back = index > 0 && device.IsWork(index - 1) ? ts - idle.start : kMaxTime;
  const Duration forward =
      index + 1 < device.users.size() && device.IsWork(index + 1) ? idle.end - ts : kMaxTime;
  if (std::min(back, forward) > reach) return std::nullopt;
  return back < forward ? index - 1 : index + 1;
}

Duration ReachOf(const timeline::Axis& axis) { return axis.TimeAt(axis.left + kReach) - axis.range.start; }

double PixelOf(const timeline::Axis& axis) { return static_cast<double>(axis.range.length()) / axis.width(); }

// The segment that takes most of the pixel. `at` holds its middle.
size_t SegmentAtPixel(const Strip& strip, size_t at, TimeRange pixel) {
  const auto time_in_pixel = [&](size_t index) { return strip.RangeOf(index).ClippedTo(pixel).length(); };
  size_t most = at;
  for (size_t index = strip.Find(pixel.start).value_or(0);
       index < strip.size() && strip.RangeOf(index).start < pixel.end; ++index)
    most = time_in_pixel(index) > time_in_pixel(most) ? index : most;
  return most;
}

Tooltip MarkerTooltip(const Trace& trace, const Channel& channel, size_t row, const timeline::Axis& axis,
                      Time ts) {
  const TimeRange shown = axis.range;
  const auto find = [&](const timeline::Track& track) {
    return FindAtPixel(track, ts, PixelOf(axis), kReach);
  };
  if (const std::optional<size_t> index = row == 0 ? find(channel.marks) : std::nullopt) {
    const Mark& mark = trace.marks[channel.marks.IdOf(*index)];
    Facts facts(trace, shown, mark.name == StringId::kEmpty ? "Mark" : trace.strings[mark.name]);
    facts.At("Time", mark.ts);
    return facts.Take();
  }
  const std::optional<size_t> index = row < channel.zones.size() ? find(channel.zones[row]) : std::nullopt;
  if (!index) return {};
  const auto id = static_cast<ZoneId>(channel.zones[row].IdOf(*index));
  const Zone& zone = trace.zones.all[id];
  Facts facts(trace, shown, std::string(trace.ZoneName(id)));
  facts.At("Start", zone.range.start);
  facts.Length("Length", zone.range.length(), zone.partial() ? " (cut off)" : "");
  return facts.Take();
}

}  // namespace

std::optional<Pick> PickAt(const Board& board, const BoardLayout& layout, const timeline::Axis& axis,
                           timeline::Point point) {
  const BoardLayout::Row* row = layout.At(point.y);
  if (row == nullptr || point.y >= row->top + kStripHeight || point.x < axis.left || point.x > axis.right)
    return std::nullopt;
  const Channel& channel = board[row->lane];
  const Strip* strip = channel.strip();
  const Time ts = axis.TimeAt(point.x);
  std::optional<size_t> index = strip == nullptr ? std::nullopt : strip->Find(ts);
  if (index) index = SegmentAtPixel(*strip, *index, timeline::PixelAround(ts, PixelOf(axis)));
  if (index && channel.device != nullptr) index = NearestWork(*channel.device, *index, ts, ReachOf(axis));
  if (!index) return std::nullopt;
  Pick pick{row->lane, *index, strip->RangeOf(*index)};
  if (channel.thread == nullptr) return pick;
  const Trace& trace = *board.channels().activity->trace;
  BlockingReader reader(trace);
  pick.segment = ReadSegment(trace, *channel.thread, *index, reader);
  if (pick.segment->state == State::kExecution)
    pick.sample = NearestSample(trace, channel.thread->thread, pick.range, ts);
  return pick;
}

std::optional<details::Subject> SubjectOf(const timeline::View& view, const Board& board, const Pick& pick) {
  const Trace& trace = view.trace();
  details::Spot spot;
  if (pick.segment) {
    const ThreadId thread = pick.segment->thread;
    const size_t runs = trace.scheduling.RunsThrough(thread, pick.range.start);
    spot = pick.segment->state == State::kExecution && runs > 0 ? details::SpotOfRun(trace, thread, runs - 1)
                                                                : details::SpotOfWait(trace, thread, runs);
  } else {
    const uint32_t id = board[pick.lane].device->ids[pick.index];
    if (board[pick.lane].kind == Channel::Kind::kDisk)
      return details::Subject{static_cast<DiskRequestId>(id)};
    const GpuQueueId queue = trace.gpu.jobs[static_cast<GpuJobId>(id)].queue;
    spot = {{timeline::LaneKind::kHardwareQueue, Index(queue)}, timeline::Item::kJob, id};
  }
  const std::optional<timeline::Hit> hit = details::HitOf(view, spot);
  if (!hit) return std::nullopt;
  return details::Subject{*hit, pick.sample != nullptr ? pick.sample->ts : kNoTime};
}

Tooltip ThreadsTooltip(const Board& board, const BoardLayout& layout, const timeline::Axis& axis,
                       timeline::Point point) {
  const BoardLayout::Row* row = layout.At(point.y);
  if (row == nullptr || point.x > axis.right) return {};
  const Activity& activity = *board.channels().activity;
  const Trace& trace = *activity.trace;
  const Channel& channel = board[row->lane];
  if (channel.kind == Channel::Kind::kNoEngine) return {WhyNoGpuActivity(activity, axis.range)};
  if (point.x < axis.left) {
    Facts facts(trace, axis.range, channel.label);
    if (channel.thread != nullptr) facts.Text("Starts in", DescribeStart(trace, channel.thread->thread));
    return facts.Take();
  }
  if (const float below = point.y - row->top - kStripHeight; below >= 0)
    return MarkerTooltip(trace, channel, static_cast<size_t>(below / kMarkerHeight), axis,
                         axis.TimeAt(point.x));
  const std::optional<Pick> pick = PickAt(board, layout, axis, point);
  return pick ? FactsOf(board, *pick, axis.range) : Tooltip{};
}

}  // namespace stallscope::concurrency

// Tooltips in the lanes of paths and frames.
#include <fmt/core.h>

#include <map>

#include "analysis/spans/frame_name.h"
#include "analysis/waits/waits.h"
#include "report/cause_text.h"
#include "report/path_text.h"
#include "report/words.h"
#include "timeline/tooltip_rows.h"

namespace stallscope::timeline {
namespace {

std::string WhoOnPath(const Trace& trace, ThreadId thread, Time at) {
  return thread == kNone<ThreadId> ? "An unknown thread" : ThreadLabel(trace, thread, at);
}

const char* NoteOnFrame(const Frame& frame) {
  switch (frame.status) {
    case Frame::Status::kDropped:
      return "presented, but never shown";
    case Frame::Status::kPartial:
      return "the trace lacks part of it, so it is not judged";
    case Frame::Status::kStartUp:
      return "the program was still starting, so it is not judged";
    case Frame::Status::kShutdown:
      return "the program was ending, so it is not judged";
    case Frame::Status::kIdle:
      return "the program had nothing to draw, so it is not late";
    default:
      return frame.is_open ? "it never ended, so it is at least this long" : "";
  }
}

}  // namespace

const char* InWords(PathState state) {
  // clang-format off
  switch (state) {
    case PathState::kRunning: return "running";
    case PathState::kContention: return "holding the core";
    case PathState::kReady: return "ready to run";
    case PathState::kInterrupt: return "interrupted";
    case PathState::kSleep: return "asleep";
    case PathState::kIo: return "waiting for I/O";
    case PathState::kGpu: return "on the GPU";
    case PathState::kGpuQueue: return "queued on the GPU";
    case PathState::kVsync: return "waiting for vsync";
    case PathState::kUnknown: break;
  }
  // clang-format on
  return "unexplained";
}

Tooltip TooltipOfSegment(const View& view, const PathSegment& segment) {
  const Trace& trace = view.trace();
  const Time at = segment.range.start;
  const bool runs = segment.state == PathState::kRunning;
  return TooltipRows(view,
                     fmt::format("{}: {}", WhoOnPath(trace, segment.thread, at), InWords(segment.state)))
      .Extent(segment.range)
      .Text("Zone", trace.ZoneName(segment.zone))
      .Text(runs ? "Where" : "Reason", DescribeSegment(trace, segment))
      .Who("Woken by", runs ? WhoReadied(trace, segment.thread, at) : kNone<ThreadId>, at)
      .Take();
}

Tooltip TooltipOfStay(const View& view, const CriticalPath& path, size_t first) {
  constexpr size_t kMostStates = 3;
  const Trace& trace = view.trace();
  const ThreadId thread = path.segments[first].thread;
  TimeRange range = path.segments[first].range;
  Time first_ran = kNoTime;
  std::map<PathState, Duration> by_state;
  for (const PathSegment& segment : std::span(path.segments).subspan(first)) {
    if (segment.thread != thread) break;
    range.end = segment.range.end;
    by_state[segment.state] += segment.range.length();
    if (first_ran == kNoTime && segment.state == PathState::kRunning) first_ran = segment.range.start;
  }
  std::vector<std::pair<PathState, Duration>> states(by_state.begin(), by_state.end());
  std::ranges::stable_sort(states, std::greater(), [](const auto& state) { return state.second; });
  TooltipRows rows(view, WhoOnPath(trace, thread, range.start) + " on the path");
  rows.Extent(range);
  for (const auto& [state, time] : std::span(states).first(std::min(states.size(), kMostStates)))
    rows.Text(Capitalised(InWords(state)), FormatDuration(time));
  if (first_ran != kNoTime) rows.Who("Woken by", WhoReadied(trace, thread, first_ran), first_ran);
  return rows.Take();
}

Tooltip TooltipOfLink(const View& view, const PathLink& link) {
  return TooltipRows(view, DescribeLink(view.trace(), link))
      .At("Time", link.ts)
      .Between("Ran after", link.ts, link.resumed > link.ts ? link.resumed : kNoTime)
      .Take();
}

Tooltip TooltipOfCauses(const View& view, const std::vector<Cause>& causes) {
  constexpr size_t kMostOthers = 2;
  TooltipRows rows(view, std::string(TitleOf(causes.front())));
  rows.Text("Grew by", FormatDuration(causes.front().excess))
      .Text("Why", TextOf(view.trace(), causes.front()) + ".");
  for (size_t i = 1; i < causes.size() && i <= kMostOthers; ++i)
    rows.Text(i == 1 ? "Also" : "",
              fmt::format("{}, +{}", TitleOf(causes[i]), FormatDuration(causes[i].excess)));
  return rows.Take();
}

Tooltip TooltipOfFrame(const View& view, const Frames& frames, size_t number) {
  const Frame& frame = frames.all[number];
  const bool is_numbered = AreFramesNumbered(frames);
  TooltipRows rows(view, fmt::format("{}: {}", Capitalised(FrameName(view.trace(), frames, number)),
                                     NameOf(frame.status)));
  rows.Text("Of", frames.streams[frame.stream].name)
      .Text("Place", is_numbered ? "" : PlaceInStream(frames, number))
      .At("Start", is_numbered ? frame.range.start : kNoTime);
  if (frame.status != Frame::Status::kDropped) rows.Between("Length", frame.range.start, frame.range.end);
  if (frame.typical > 0)
    rows.Text(frame.is_slowed() ? "Before the slowdown" : "Typical", FormatDuration(frame.typical));
  if (frames.budget) rows.Text("Budget", FormatDuration(*frames.budget));
  return rows.Text("Note", NoteOnFrame(frame)).Take();
}

}  // namespace stallscope::timeline

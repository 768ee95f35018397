#include "analysis/causes/path_account.h"

#include "analysis/causes/command_account.h"
#include "analysis/causes/frame_paths.h"
#include "analysis/spans/frame_name.h"

namespace stallscope {
namespace {

PathAccount WalkAndFold(const Trace& trace, const PathTarget& target, const PacingTime& pacing) {
  PathAccount account{FindCriticalPath(trace, target)};
  const code::StackReader stacks(trace);
  if (target.command == kNone<ProcessId>) {
    account.totals = AddUp(trace, account.path.segments, pacing);
    account.steps = FoldIntoSteps(trace, account.path, pacing, stacks);
  } else {
    account.totals = AddUp(trace, account.path.segments);
    account.command = std::make_shared<CommandAccount>(AccountForCommand(trace, account.path, stacks));
  }
  account.unnamed_code = stacks.UnnamedSites();
  return account;
}

// Those of a step that went to a cause in the way that its longest did.
std::vector<PathSegment> SegmentsOfCause(const CriticalPath& path, const Cause& cause, TimeRange step) {
  const PathSegment& longest = cause.longest;
  std::vector<PathSegment> found;
  for (const PathSegment& segment : path.segments) {
    if (segment.state == longest.state && segment.thread == longest.thread &&
        segment.walked == longest.walked && segment.range.Overlaps(step) &&
        OverlapsAny(cause.stretches, segment.range))
      found.emplace_back(segment).range = segment.range.ClippedTo(step);
  }
  return found;
}

// A step tells only what fills most of it, and a cause need not: on a crowded core, 20 ms of work brings
// 100 ms of waiting.
void KeepCauseInSteps(const Trace& trace, const Cause& cause, PathAccount& account) {
  if (account.steps.empty()) return;
  PathStep& step = *std::ranges::max_element(account.steps, {}, [&](const PathStep& each) {
    Duration time = 0;
    for (const PathSegment& segment : SegmentsOfCause(account.path, cause, each.range))
      time += segment.range.length();
    return time;
  });
  const auto tells_cause = [&](const StepPart& part) {
    return part.longest.state == cause.longest.state &&
           (part.longest.walked == cause.longest.walked || part.other_threads > 0);
  };
  const std::vector<PathSegment> segments = SegmentsOfCause(account.path, cause, step.range);
  if (segments.empty() || std::ranges::any_of(step.parts, tells_cause)) return;
  StepPart part = FindLargestParts(trace, segments, code::StackReader(trace)).front();
  if (part.longest.state == PathState::kContention)
    std::tie(part.rivals, part.rival_time) = std::pair(1, part.time);
  const auto span_of = [](const StepPart& each) {
    return TimeRange{each.ranges.front().start, each.ranges.back().end};
  };
  for (const StepPart& other : step.parts) step.alternates |= span_of(other).Overlaps(span_of(part));
  step.parts.push_back(std::move(part));
  std::ranges::stable_sort(step.parts, {}, [&](const StepPart& each) { return span_of(each).start; });
}

std::shared_ptr<const Activities> ActivitiesFor(const Trace& trace, const Frames& frames, uint32_t stream,
                                                const Explanation* explanation) {
  if (explanation != nullptr && stream < explanation->activities.size() &&
      explanation->activities[stream]->caps().IsCurrent())
    return explanation->activities[stream];
  return std::make_shared<Activities>(ActivitiesOf(trace, frames, frames.streams[stream]));
}

}  // namespace

PathAccount AccountFor(const Trace& trace, const PathTarget& target) {
  const Caps caps(trace, CadenceNear(trace, target));
  return WalkAndFold(trace, target, [&](const PathSegment& segment) { return caps.TimeIn(segment); });
}

PathAccount AccountFor(const Trace& trace, const Frames& frames, size_t number,
                       const Explanation* explanation) {
  const Frame& frame = frames.all[number];
  const FrameStream& stream = frames.streams[frame.stream];
  const std::shared_ptr<const Activities> activities =
      ActivitiesFor(trace, frames, frame.stream, explanation);
  const LateFrame* late = nullptr;
  if (explanation != nullptr) {
    const auto found = std::ranges::lower_bound(explanation->late_frames, number, {}, &LateFrame::frame);
    if (found != explanation->late_frames.end() && found->frame == number) late = &*found;
  }
  const PathTarget target =
      late != nullptr ? late->target : FindFrameTarget(trace, frames, number, *activities);
  PathAccount account = WalkAndFold(trace, target, [&](const PathSegment& segment) {
    Duration pacing = 0;
    activities->Split(segment, stream.process,
                      [&](Activity activity, Duration time) { pacing += activity.is_rounding() ? time : 0; });
    return pacing;
  });
  account.frame = frame;
  account.frame_name = FrameName(trace, frames, number);
  account.budget = frames.budget;
  if (late != nullptr) account.causes = late->causes;
  if (!account.causes.empty()) KeepCauseInSteps(trace, account.causes.front(), account);
  return account;
}

}  // namespace stallscope

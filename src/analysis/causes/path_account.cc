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

}  // namespace

PathAccount AccountFor(const Trace& trace, const PathTarget& target) {
  const Caps caps(trace, target.zone == kNone<ZoneId> ? Cadence{.turn = target.range.length()}
                                                      : CadenceOf(trace, target.zone));
  return WalkAndFold(trace, target, [&](const PathSegment& segment) { return caps.TimeIn(segment); });
}

PathAccount AccountFor(const Trace& trace, const Frames& frames, size_t number,
                       const Explanation* explanation) {
  const Frame& frame = frames.all[number];
  const FrameStream& stream = frames.streams[frame.stream];
  const Activities activities = ActivitiesOf(trace, frames, stream);
  const LateFrame* late = nullptr;
  if (explanation != nullptr) {
    const auto found = std::ranges::lower_bound(explanation->late_frames, number, {}, &LateFrame::frame);
    if (found != explanation->late_frames.end() && found->frame == number) late = &*found;
  }
  const PathTarget target =
      late != nullptr ? late->target : FindFrameTarget(trace, frames, number, activities);
  PathAccount account = WalkAndFold(trace, target, [&](const PathSegment& segment) {
    Duration pacing = 0;
    activities.Split(segment, stream.process,
                     [&](Activity activity, Duration time) { pacing += activity.is_rounding() ? time : 0; });
    return pacing;
  });
  account.frame = frame;
  account.frame_name = FrameName(trace, frames, number);
  account.budget = frames.budget;
  if (late != nullptr) account.causes = late->causes;
  return account;
}

}  // namespace stallscope

#include "analysis/causes/cause_finder.h"

#include "analysis/causes/rules.h"

namespace stallscope {
namespace {

constexpr void (*kRules[])(const Inquiry&, Cause&) = {
    rules::FindCapsPart, rules::FindRunningCode, rules::FindBlockingCode,
    rules::FindWaiter,   rules::FindIdleCore,    rules::FindBusyEngine,
};

Cause BareCause(const StreamStudy& study, size_t index, const Growth& growth) {
  Cause cause{.kind = growth.kind,
              .thread = growth.thread,
              .other_threads = growth.other_threads,
              .excess = growth.excess,
              .activity = study.activities.NameOf(growth.activity),
              .time = growth.time,
              .usual = growth.baseline,
              .is_habitual = growth.is_habitual,
              .longest = growth.segments.front(),
              .program = study.stream.process,
              .frame_zone = study.FrameAt(index).zone,
              .shared = growth.shared,
              .taken_core = growth.taken_core};
  for (const PathSegment& segment : growth.segments) cause.stretches.push_back(segment.range);
  JoinRanges(cause.stretches);
  if (cause.kind == CauseKind::kInversion) {
    const auto inverted = std::ranges::find_if(
        growth.segments, [](const PathSegment& each) { return each.inverted_waiter != kNone<ThreadId>; });
    if (inverted == growth.segments.end()) cause.kind = CauseKind::kContention;
    if (inverted != growth.segments.end()) cause.longest = *inverted;
  }
  return cause;
}

Confidence ConfidenceOf(const Cause& cause) {
  if (cause.ran.is_guess || cause.kind == CauseKind::kUnknown) return Confidence::kGuess;
  const PathSegment& longest = cause.longest;
  const bool is_inferred = !cause.ran.place.empty() || cause.blocked.is_sampled || longest.core_inferred ||
                           longest.link_inferred || cause.is_habitual || cause.taken_core != kNoCpu ||
                           (longest.state == PathState::kRunning && longest.cpu == kNoCpu);
  return is_inferred ? Confidence::kInferred : Confidence::kRecorded;
}

}  // namespace

std::vector<Cause> CauseFinder::Find(const StreamStudy& study, size_t index,
                                     const FrameGrowth& growth) const {
  std::vector<TimeRange> usual;
  for (const size_t frame : growth.compared_with) usual.push_back(TurnAt(study.frames, study.stream, frame));
  JoinRanges(usual);
  std::vector<Cause> causes;
  for (const Growth& grown : growth.grown) {
    const Inquiry inquiry{study.trace, study,    index, grown,
                          stacks_,     samples_, usual, growth.compared_with.size()};
    Cause& cause = causes.emplace_back(BareCause(study, index, grown));
    for (const auto rule : kRules) rule(inquiry, cause);
    cause.confidence = ConfidenceOf(cause);
  }
  return causes;
}

}  // namespace stallscope

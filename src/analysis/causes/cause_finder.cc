#include "analysis/causes/cause_finder.h"

#include "analysis/basics/statistics.h"
#include "analysis/causes/rules.h"
#include "analysis/causes/shared_engine.h"
#include "analysis/causes/thresholds.h"

namespace stallscope {
namespace {

constexpr void (*kRules[])(const Inquiry&, Cause&) = {
    rules::FindCapsPart,   rules::FindRunningCode,     rules::FindBlockingCode,  rules::FindLateLimiter,
    rules::FindWaiter,     rules::FindStolenTime,      rules::FindUse,           rules::FindSpin,
    rules::FindSlowerCore, rules::FindStoppedProgram,  rules::FindRecordersPart, rules::FindIdleCore,
    rules::FindBusyEngine, rules::FindWorkMeanwhile,   rules::FindLateRank,      rules::FindWhereabouts,
    rules::FindGpusUser,   rules::FindUnscheduledWork, rules::FindGpuCall,
};

// The requests of one stream may be served by many processes.
ProcessId ProgramOf(const StreamStudy& study, const Frame& frame) {
  return frame.request ? study.trace.ProcessOf(frame.thread, frame.range.end) : study.stream.process;
}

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
              .program = ProgramOf(study, study.FrameAt(index)),
              .frame_zone = study.FrameAt(index).zone,
              .unit = study.stream.unit,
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

Confidence ConfidenceOf(const Trace& trace, const Cause& cause) {
  const bool may_share_engine =
      cause.busy_engine != kNone<GpuQueueId> && trace.gpu.queues[cause.busy_engine].inferred;
  if (may_share_engine || SharerOfEngine(trace.gpu, cause) != kNone<ProcessId>) return Confidence::kGuess;
  // Only its timing tells such a loop from work.
  const bool is_bare_loop = cause.kind == CauseKind::kSpin && cause.longest.state == PathState::kRunning &&
                            cause.ran.use == code::Use::kWork;
  if (cause.ran.is_guess || cause.kind == CauseKind::kUnknown || is_bare_loop) return Confidence::kGuess;
  const PathSegment& longest = cause.longest;
  const bool is_inferred = !cause.ran.place.empty() || cause.blocked.is_sampled || longest.core_inferred ||
                           longest.link_inferred || cause.is_habitual || cause.kind == CauseKind::kSpin ||
                           cause.ran.use != code::Use::kWork || cause.stolen > 0 ||
                           cause.detail == CauseDetail::kSlowerCore || cause.gpu_shares ||
                           cause.taken_core != kNoCpu ||
                           (longest.state == PathState::kRunning && longest.cpu == kNoCpu) ||
                           (cause.kind == CauseKind::kCpu && longest.state == PathState::kUnknown);
  return is_inferred ? Confidence::kInferred : Confidence::kRecorded;
}

// A loop of calls that block also runs inside them, and a spin both runs and gives its core away.
bool IsPartOf(const Cause& part, const Cause& whole) {
  using enum CauseKind;
  if (&part == &whole || whole.stretches.empty()) return false;
  // Until the other thread was done, it made no difference whether the spinner had a core.
  if (part.kind == kContention && whole.spun_for && part.longest.walked == whole.thread)
    return TimeRange{whole.stretches.front().start, whole.stretches.back().end}.Overlaps(
               part.longest.range) ||
           part.thread == whole.spun_for->thread;
  if (part.thread != whole.thread) return false;
  if (part.kind == whole.kind) return &whole < &part;
  const bool is_in_calls = part.kind == kCpu && part.ran.use == code::Use::kKernel &&
                           !part.function().empty() && part.function() == whole.function();
  return is_in_calls && (whole.kind == kIo || whole.kind == kSpin) &&
         whole.excess >= Scaled(part.excess, threshold::kWaitsOfCalls);
}

void JoinPartsOfOneCause(std::vector<Cause>& causes) {
  for (Cause& part : causes) {
    const auto whole =
        std::ranges::find_if(causes, [&](const Cause& other) { return IsPartOf(part, other); });
    if (whole == causes.end()) continue;
    if (part.kind == CauseKind::kCpu && whole->kind == CauseKind::kIo) whole->in_calls += part.excess;
    if (!whole->spun_for) whole->spun_for = part.spun_for;
    whole->excess += std::exchange(part.excess, 0);
    whole->stretches.insert(whole->stretches.end(), part.stretches.begin(), part.stretches.end());
    JoinRanges(whole->stretches);
    part.stretches.clear();
  }
  std::erase_if(causes, [](const Cause& cause) { return cause.excess == 0; });
  if (!causes.empty() && !causes.front().is_habitual)
    std::ranges::stable_sort(causes, std::greater(), &Cause::excess);
}

}  // namespace

std::vector<Cause> CauseFinder::Find(const StreamStudy& study, size_t index,
                                     const FrameGrowth& growth) const {
  std::vector<TimeRange> usual;
  for (const size_t frame : growth.compared_with) usual.push_back(TurnAt(study.frames, study.stream, frame));
  JoinRanges(usual);
  std::vector<Cause> causes;
  for (const Growth& grown : growth.grown) {
    const Inquiry inquiry{study.trace,  study,   index,
                          grown,        stacks_, samples_,
                          frequencies_, usual,   growth.compared_with.size()};
    Cause& cause = causes.emplace_back(BareCause(study, index, grown));
    for (const auto rule : kRules) rule(inquiry, cause);
    cause.confidence = ConfidenceOf(study.trace, cause);
  }
  JoinPartsOfOneCause(causes);
  return causes;
}

}  // namespace stallscope

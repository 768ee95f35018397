#include "analysis/causes/stuck_cause.h"

namespace stallscope {
namespace {

CauseKind KindOfStuck(const Stuck& stuck) {
  using enum WaitKind;
  if (stuck.state == Stuck::State::kRunning) return CauseKind::kCpu;
  const WaitKind kind = stuck.where.kind;
  if (kind == kStopped) return CauseKind::kStopped;
  if (kind == kSleep || stuck.where.place.call == "pause") return CauseKind::kSleep;
  if (IsForMemory(kind)) return CauseKind::kMemory;
  return kind == kFile || kind == kDevice || kind == kPeer ? CauseKind::kIo : CauseKind::kUnknown;
}

// Who usually ends a wait is worth naming only if that thread is held up too.
void CutOffBystanders(Standstill& standstill) {
  std::vector<Stuck>& threads = standstill.threads;
  while (!standstill.cycle_from && threads.size() > 1 &&
         threads[threads.size() - 2].link == Stuck::Link::kUsuallyWokenBy &&
         (threads.back().awaits_events || threads.back().is_familiar ||
          threads.back().state == Stuck::State::kUnseen) &&
         threads.back().where.kind != WaitKind::kStopped) {
    threads.pop_back();
    threads.back().link = Stuck::Link::kNone;
  }
}

}  // namespace

std::optional<Cause> FindStuckCause(const StreamStudy& study, const CauseFinder& finder, size_t index) {
  const Trace& trace = study.trace;
  const Frame& frame = study.FrameAt(index);
  Standstill standstill = FindStandstill(trace, finder.stacks(), frame.thread, frame.range);
  if (standstill.threads.front().state != Stuck::State::kBlocked) return std::nullopt;
  CutOffBystanders(standstill);
  const Stuck& first = standstill.threads.front();
  const Stuck& culprit =
      standstill.cycle_from ? standstill.threads[*standstill.cycle_from] : standstill.threads.back();
  const TimeRange waited{frame.range.end - first.time, frame.range.end};
  Cause cause{.kind = standstill.cycle_from ? CauseKind::kUnknown : KindOfStuck(culprit),
              .thread = culprit.thread,
              .excess = first.time,
              .time = first.time,
              .longest = {.range = waited,
                          .thread = culprit.thread,
                          .walked = culprit.thread,
                          .zone = trace.zones.InnermostBefore(culprit.thread, waited.end).zone},
              .stretches = {waited},
              .program = study.stream.process,
              .frame_zone = frame.zone,
              .blocked = {.where = culprit.where, .time = culprit.time, .count = 1}};
  if (standstill.is_deadlock()) cause.kind = CauseKind::kDeadlock;
  if (&culprit != &first)
    cause.waiter = {first.thread, first.time, first.where, first.link == Stuck::Link::kHeldBy};
  if (culprit.state == Stuck::State::kRunning) {
    cause.longest.state = PathState::kRunning;
    code::SampledTime ran{first.time};
    for (const Sample* sample : finder.samples().Within(culprit.thread, cause.stretches))
      ran.samples.push_back(&finder.stacks().Read(*sample));
    if (!ran.samples.empty()) cause.ran = FindGrownCode(ran, {});
  }
  const bool is_inferred =
      !cause.ran.place.empty() ||
      std::ranges::count(standstill.threads, Stuck::Link::kUsuallyWokenBy, &Stuck::link) > 0;
  if (cause.kind != CauseKind::kUnknown)
    cause.confidence = is_inferred ? Confidence::kInferred : Confidence::kRecorded;
  cause.stuck = std::move(standstill);
  return cause;
}

}  // namespace stallscope

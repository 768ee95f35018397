#include "analysis/pacing/cadence.h"

#include <functional>
#include <map>
#include <set>

#include "analysis/basics/statistics.h"
#include "analysis/pacing/rhythm.h"
#include "analysis/pacing/thresholds.h"

namespace stallscope {
namespace {

// The other program whose sleep most turns wait for.
ProcessId FindAwaitedSleeper(const Trace& trace, ProcessId own, size_t turns,
                             const std::function<std::optional<PathTarget>(size_t)>& target_of) {
  constexpr size_t kAsked = pacing::kFramesAskedForPacer;
  if (turns < kAsked || trace.scheduling.SwitchCount() == 0) return kNone<ProcessId>;
  std::map<ProcessId, size_t> counts;
  for (size_t i = 0; i < kAsked && (i <= kAsked / 2 || !counts.empty()); ++i) {
    const std::optional<PathTarget> target = target_of((2 * i + 1) * turns / (2 * kAsked));
    if (!target) continue;
    std::set<ProcessId> sleepers;
    for (const PathSegment& segment : FindCriticalPath(trace, *target).segments) {
      if (segment.state == PathState::kSleep && segment.awaited_since != kNoTime &&
          segment.awaited_since < segment.range.end)
        sleepers.insert(trace.ProcessOf(segment.walked, segment.range.start));
    }
    for (const ProcessId process : sleepers) {
      if (process != own && ++counts[process] > kAsked / 2) return process;
    }
  }
  return kNone<ProcessId>;
}

// A server that sleeps over each request is no pacer. One that a program shows its pictures to is, and so is
// one whose answers come at their own time.
bool IsPacedByItsWaits(const Trace& trace, const Cadence& cadence) {
  const ProcessId process = trace.threads[cadence.thread].process;
  return std::ranges::any_of(trace.gpu.presents,
                             [&](const Present& present) {
                               return present.is_swap() && present.thread != kNone<ThreadId> &&
                                      trace.threads[present.thread].process == process;
                             }) ||
         pacing::FindRhythm(pacing::LongestOfEachTurn(pacing::FindBlocks(trace, cadence), cadence), cadence,
                            pacing::kNoiseOfSleep)
                 .certainty == Rhythm::Certainty::kCap;
}

ProcessId FindPacerOfTurns(const Trace& trace, const Cadence& cadence) {
  if (cadence.thread == kNone<ThreadId> || cadence.beats.empty()) return kNone<ProcessId>;
  const ProcessId sleeper = FindAwaitedSleeper(
      trace, trace.threads[cadence.thread].process, cadence.beats.size() - 1, [&](size_t turn) {
        return PathTarget{cadence.thread, {cadence.beats[turn], cadence.beats[turn + 1]}};
      });
  return sleeper != kNone<ProcessId> && IsPacedByItsWaits(trace, cadence) ? sleeper : kNone<ProcessId>;
}

TimeRange TimeAround(TimeRange range, Duration turn) {
  const Duration longest = std::min(std::max(range.length(), turn), kMaxTime / pacing::kTurnsAround);
  const Duration reach = std::max(pacing::kTimeAround, longest * pacing::kTurnsAround);
  return {-CappedSum(-range.start, reach), CappedSum(range.end, reach)};
}

Cadence TurnsOfZonesLike(const Trace& trace, const Zone& own) {
  Cadence cadence{own.thread};
  for (const Zone& other : trace.zones.LevelsOf(own.thread)[own.depth]) {
    if (other.name == own.name && !other.begin_missing) cadence.beats.push_back(other.range.start);
  }
  cadence.turn = cadence.beats.size() > 2 ? Median(Gaps(cadence.beats)) : own.range.length();
  return cadence;
}

}  // namespace

Cadence CadenceOf(const Trace& trace, const Frames& frames, const FrameStream& stream) {
  using enum FrameStream::Source;
  Cadence cadence{.turn = TurnOf(frames, stream)};
  cadence.has_caps = stream.unit != Unit::kRequest;
  if (stream.frames.empty() || !cadence.has_caps) return cadence;
  if (stream.source != kFlips)
    cadence.thread = frames.all[stream.frames[(stream.frames.size() - 1) / 2]].thread;
  for (const uint32_t number : stream.frames) {
    const Frame& frame = frames.all[number];
    if (stream.source != kSwaps && stream.source != kPresents) {
      cadence.beats.push_back(frame.range.start);
    } else if (frame.present != kNone<PresentId>) {
      const TimeRange call = trace.gpu.presents[frame.present].call;
      if (call.start == kNoTime || (!cadence.beats.empty() && call.end <= cadence.beats.back())) continue;
      cadence.swaps.push_back(call.start);
      cadence.beats.push_back(std::max(call.start, call.end));
    }
  }
  if (stream.source == kSwaps) {
    cadence.pacer = FindAwaitedSleeper(trace, stream.process, stream.frames.size(), [&](size_t index) {
      const uint32_t number = stream.frames[index];
      return frames.all[number].is_judged() ? std::optional(TargetOf(frames, number)) : std::nullopt;
    });
  } else if (stream.source != kPresents) {
    cadence.pacer = FindPacerOfTurns(trace, cadence);
  }
  return cadence;
}

Cadence CadenceOf(const Trace& trace, ZoneId zone) {
  Cadence cadence = TurnsOfZonesLike(trace, trace.zones.all[zone]);
  cadence.pacer = FindPacerOfTurns(trace, cadence);
  return cadence;
}

Cadence CadenceNear(const Trace& trace, const PathTarget& target) {
  Cadence cadence = target.zone == kNone<ZoneId> ? Cadence{.turn = target.range.length()}
                                                 : TurnsOfZonesLike(trace, trace.zones.all[target.zone]);
  cadence.range = TimeAround(target.range, cadence.turn);
  std::erase_if(cadence.beats, [&](Time beat) { return !cadence.range.Contains(beat); });
  cadence.pacer = FindPacerOfTurns(trace, cadence);
  return cadence;
}

}  // namespace stallscope

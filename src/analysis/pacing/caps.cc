#include "analysis/pacing/caps.h"

#include "analysis/basics/statistics.h"
#include "analysis/pacing/spins.h"
#include "analysis/pacing/thresholds.h"
#include "model/found_symbols.h"

namespace stallscope {
namespace {

using pacing::Pause;
using pacing::Pauses;

Rhythm FindRhythmOfSleeps(const Trace& trace, ThreadId thread, const Pauses& sleeps, const Cadence& cadence) {
  Pauses pauses = pacing::WithoutNaps(sleeps);
  Rhythm rhythm = pacing::FindRhythm(pauses, cadence, pacing::kNoiseOfSleep);
  if (rhythm.certainty != Rhythm::Certainty::kCap && thread == cadence.thread) {
    // Each frame may have another long sleep beside the limiter's.
    Pauses longest = pacing::LongestOfEachTurn(sleeps, cadence);
    const Rhythm other = pacing::FindRhythm(longest, cadence, pacing::kNoiseOfSleep);
    if (other.certainty > rhythm.certainty) std::tie(rhythm, pauses) = std::pair(other, std::move(longest));
  }
  return rhythm.certainty == Rhythm::Certainty::kNoCap || pacing::ArePolls(trace, thread, pauses) ? Rhythm{}
                                                                                                  : rhythm;
}

// Picks the limiter's sleeps from among all that a thread has in its zone.
class SleepPicker {
 public:
  SleepPicker(const Pauses& sleeps, const Rhythm& rhythm, const Cadence& cadence)
      : sleeps_(sleeps), rhythm_(rhythm), cadence_(cadence) {
    std::vector<Duration> phases;
    for (size_t i = 1; i < sleeps.size(); ++i) {
      if (PeriodsBetween(sleeps[i - 1], sleeps[i].range.end) == 1) phases.push_back(PhaseOf(sleeps[i]));
    }
    phases_ = {Quantile(phases, pacing::kDisturbedShare) - rhythm.tolerance,
               Quantile(phases, 1 - pacing::kDisturbedShare) + rhythm.tolerance + 1};
  }

  void Pick(std::vector<Slack>& picked) {
    for (size_t i = 0; i < sleeps_.size(); ++i) {
      const Pause& sleep = sleeps_[i];
      Slack slack{sleep.range, sleep.zone, &rhythm_};
      if (!KeepsTime(i, sleep.range.end) && !StartsAnew(i)) {
        // Another sleep may follow the limiter's at once.
        slack.ends_late = !KeepsTime(i, sleep.first_end);
        slack.range.end = slack.ends_late ? MissedDeadlineOf(sleep) : sleep.first_end;
      }
      if (slack.range.empty()) continue;
      picked.push_back(slack);
      kept_.push_back(&sleep);
    }
  }

 private:
  // 0 if it is not a whole number.
  Duration PeriodsBetween(const Pause& earlier, Time end) const {
    for (const Time from : {earlier.range.end, earlier.resumed}) {
      const Duration periods = (end - from + rhythm_.period / 2) / rhythm_.period;
      if (periods > 0 && std::abs(end - from - periods * rhythm_.period) <= rhythm_.tolerance) return periods;
    }
    return 0;
  }

  // How far into a frame it ends.
  Duration PhaseOf(const Pause& sleep) const {
    const size_t beats = cadence_.BeatsThrough(sleep.range.start);
    return beats == 0 ? kMaxTime : sleep.range.end - cadence_.beats[beats - 1];
  }

  bool IsShortEnough(const Pause& sleep, Time end) const {
    return end - sleep.range.start <= rhythm_.period + rhythm_.tolerance;
  }

  bool KeepsTime(size_t i, Time end) const {
    const std::span tried = std::span(kept_).last(std::min(kept_.size(), pacing::kEarlierPausesTried));
    return IsShortEnough(sleeps_[i], end) &&
           std::ranges::any_of(tried, [&](const Pause* kept) { return PeriodsBetween(*kept, end) > 0; });
  }

  // After an overrun most limiters count from the next frame's start, and then only its place in that frame
  // tells it. Without frames, the next sleep must keep to it.
  bool StartsAnew(size_t i) const {
    const Pause& sleep = sleeps_[i];
    const bool has_deadline = !kept_.empty() && sleep.range.start < kept_.back()->range.end + rhythm_.period;
    const bool has_fixed_place = phases_.length() <= pacing::kFixedPlace * rhythm_.tolerance;
    if ((has_deadline && !has_fixed_place) || !IsShortEnough(sleep, sleep.range.end)) return false;
    if (PhaseOf(sleep) != kMaxTime && cadence_.beats.size() >= pacing::kFewestPauses)
      return phases_.Contains(PhaseOf(sleep));
    return i + 1 < sleeps_.size() && PeriodsBetween(sleep, sleeps_[i + 1].range.end) == 1;
  }

  // One that comes before the work is done, or lasts much longer, is another sleep: then kNoTime.
  Time MissedDeadlineOf(const Pause& sleep) const {
    if (kept_.empty()) return kNoTime;
    const Time last = kept_.back()->range.end;
    const Time deadline = last + rhythm_.period;
    const bool is_limiters =
        sleep.range.start - last >= Scaled(rhythm_.period - rhythm_.length, pacing::kWorkBeforeLimiter) &&
        sleep.range.Contains(deadline) &&
        sleep.range.end - deadline <= Scaled(rhythm_.period, pacing::kLatestTimer);
    return is_limiters ? deadline : kNoTime;
  }

  const Pauses& sleeps_;
  const Rhythm& rhythm_;
  const Cadence& cadence_;
  TimeRange phases_;
  std::vector<const Pause*> kept_;
};

// Sorts them, and tells each where the one before it ended.
void TieTogether(std::vector<Slack>& all) {
  std::ranges::stable_sort(all, {}, [](const Slack& slack) { return slack.range.start; });
  std::map<const Rhythm*, Time> last_ends;
  for (size_t i = 0; i < all.size(); ++i) {
    Slack& slack = all[i];
    if (i + 1 < all.size()) slack.range.end = std::min(slack.range.end, all[i + 1].range.start);
    const Rhythm& rhythm = *slack.rhythm;
    const Time last = std::exchange(last_ends.try_emplace(&rhythm, kNoTime).first->second, slack.range.end);
    if (last != kNoTime && slack.range.end - last < rhythm.period + rhythm.period / 2) slack.last_end = last;
  }
}

}  // namespace

Caps::Caps(const Trace& trace, Cadence cadence)
    : trace_(trace),
      cadence_(std::move(cadence)),
      symbols_version_(FoundSymbols::Of(trace).version()),
      threads_(trace.threads.size()) {}

bool Caps::IsCurrent() const { return symbols_version_ == FoundSymbols::Of(trace_).version(); }

void Caps::Find(ThreadId thread, Limiters& limiters) const {
  if (!cadence_.has_caps) return;
  const std::map<StringId, Pauses> sleeps = pacing::FindSleeps(trace_, thread, cadence_);
  limiters.rhythms.reserve(sleeps.size() + 1);  // Slack points into it.
  std::vector<Time> wakes;
  for (const auto& [zone, pauses] : sleeps) {
    for (const Pause& pause : pauses) wakes.push_back(pause.resumed);
    const Rhythm rhythm = FindRhythmOfSleeps(trace_, thread, pauses, cadence_);
    if (rhythm.certainty != Rhythm::Certainty::kNoCap)
      SleepPicker(pauses, limiters.rhythms.emplace_back(rhythm), cadence_).Pick(limiters.slack);
  }
  if (thread == cadence_.thread) {
    std::ranges::sort(wakes);
    const pacing::Spins spins =
        pacing::FindSpins(trace_, cadence_, wakes, std::ranges::any_of(limiters.rhythms, &Rhythm::is_cap));
    if (!spins.pauses.empty()) {
      // A sleep that is in doubt is the first part of this limiter, and the spin makes up for its rounding.
      for (Rhythm& rhythm : limiters.rhythms) {
        rhythm.certainty = Rhythm::Certainty::kCap;
        rhythm.grain = 0;
      }
      const Rhythm& rhythm = limiters.rhythms.emplace_back(spins.rhythm);
      for (const Pause& spin : spins.pauses) limiters.slack.push_back({spin.range, spin.zone, &rhythm});
    }
  }
  TieTogether(limiters.slack);
}

const Caps::Limiters& Caps::Of(ThreadId thread) const {
  Limiters& limiters = threads_[Index(thread)];
  std::call_once(limiters.found, [&] { Find(thread, limiters); });
  return limiters;
}

std::span<const Slack> Caps::SlackIn(const PathSegment& segment) const {
  using enum PathState;
  const PathState state = segment.state;
  // On the loop's own thread a limiter also runs, and loses its core, between its start and its deadline.
  const bool is_awake = state == kRunning || state == kContention || state == kReady || state == kInterrupt;
  if (segment.walked == kNone<ThreadId> ||
      (state != kSleep && (!is_awake || segment.walked != cadence_.thread)))
    return {};
  const std::vector<Slack>& all = Of(segment.walked).slack;
  const auto first = std::ranges::upper_bound(all, segment.range.start, {},
                                              [](const Slack& slack) { return slack.range.end; });
  return {first, std::find_if(first, all.end(),
                              [&](const Slack& slack) { return slack.range.start >= segment.range.end; })};
}

bool Caps::IsPacers(const PathSegment& segment) const {
  return segment.state == PathState::kSleep && cadence_.pacer != kNone<ProcessId> &&
         trace_.ProcessOf(segment.walked, segment.range.start) == cadence_.pacer;
}

Duration Caps::TimeIn(const PathSegment& segment) const {
  if (segment.evidence == Evidence::kStopped) return 0;
  // Up to a turn of waiting for the pacer only rounds a frame up.
  if (segment.awaited_since != kNoTime && IsPacers(segment))
    return std::clamp<Duration>(segment.awaited_since - segment.range.start + cadence_.turn, 0,
                                segment.range.length());
  Duration time = 0;
  for (const Slack& slack : SlackIn(segment))
    time += slack.is_cap() ? slack.range.ClippedTo(segment.range).length() : 0;
  return time;
}

bool Caps::EndsLate(const PathSegment& segment) const {
  return std::ranges::any_of(SlackIn(segment), [&](const Slack& slack) {
    return slack.ends_late && slack.is_cap() && slack.range.end < segment.range.end;
  });
}

}  // namespace stallscope

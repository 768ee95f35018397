#include "analysis/pacing/rhythm.h"

#include <functional>
#include <numeric>

#include "analysis/basics/statistics.h"
#include "analysis/pacing/thresholds.h"

namespace stallscope::pacing {
namespace {

using Certainty = Rhythm::Certainty;

// From the end of one pause to the end of the next.
struct Lap {
  Duration gap;
  Duration
      since_resumed;  // Some limiters count from their last deadline, and others from when they ran again.
  Duration length;    // Of the pause.
  size_t beats;
};

template <typename Row, typename Get>
std::vector<Duration> ColumnOf(const std::vector<Row>& rows, Get get) {
  std::vector<Duration> column;
  column.reserve(rows.size());
  for (const Row& row : rows) column.push_back(static_cast<Duration>(std::invoke(get, row)));
  return column;
}

bool IsJustOver(Duration time, Duration round) {
  return time >= round - kNoiseOfSleep && time <= round + kLongestOversleep;
}
bool IsJustOverMultiple(Duration time, Duration unit) {
  return time + kNoiseOfSleep >= unit && IsJustOver(time, (time + kNoiseOfSleep) / unit * unit);
}
bool IsCommonPeriod(Duration time) {
  return std::ranges::any_of(kCommonRates, [&](Duration rate) { return IsJustOver(time, kSecond / rate); });
}

struct Case {
  int64_t score = 0;
  int64_t plain_score =
      0;  // Without mismatches that are small enough to lie outside what a limiter measures.
};

class RhythmFinder {
 public:
  RhythmFinder(const Pauses& pauses, const Cadence& cadence, Duration noise)
      : pauses_(pauses), cadence_(cadence), least_noise_(noise) {}

  Rhythm Find() {
    if (pauses_.size() < kFewestPauses) return {};
    SortLaps();
    const std::vector<Duration> lengths = ColumnOf(laps_, &Lap::length);
    const std::vector<Duration> gaps = ColumnOf(laps_, &Lap::gap);
    const std::vector<Duration> since_resumed = ColumnOf(laps_, &Lap::since_resumed);
    const Duration jitter = std::min(Spread(gaps), Spread(since_resumed));
    rhythm_.period = Median(Spread(gaps) == jitter ? gaps : since_resumed);
    rhythm_.length = Median(lengths);
    rhythm_.grain = FindGrain(lengths);
    rhythm_.zone = pauses_[pauses_.size() / 2].zone;
    const Duration period = rhythm_.period;
    if (period <= 0 || period / kMostFramesInPeriod > cadence_.turn ||
        jitter > std::max(Scaled(period, kSteadyPeriod), Scaled(rhythm_.grain, 1 + kExactly)))
      return {};
    rhythm_.tolerance =
        rhythm_.grain + std::clamp(kSpreadsOfTolerance * std::min(jitter, period / 8),
                                   Scaled(period, kLeastTolerance), Scaled(period, kMostTolerance));
    rhythm_.keeps_to_grid = SleepsToGrid(lengths, gaps);
    rhythm_.certainty = Judge(lengths, jitter);
    return rhythm_.certainty == Certainty::kNoCap ? Rhythm{} : rhythm_;
  }

 private:
  // A lap of more frames than usual has one that did not pause.
  void SortLaps() {
    for (size_t i = 1; i < pauses_.size(); ++i) {
      const Pause& last = pauses_[i - 1];
      const Pause& pause = pauses_[i];
      laps_.push_back({pause.range.end - last.range.end, pause.range.end - last.resumed, pause.length,
                       cadence_.BeatsThrough(pause.range.start) - cadence_.BeatsThrough(last.range.start)});
    }
    usual_beats_ = Quantile(ColumnOf(laps_, &Lap::beats), 0.25);
    if (usual_beats_ == 0) return;
    const auto longer =
        std::ranges::stable_partition(laps_, [&](const Lap& lap) { return lap.beats <= usual_beats_; });
    skipping_.assign(longer.begin(), longer.end());
    laps_.erase(longer.begin(), longer.end());
  }

  Duration FindGrain(const std::vector<Duration>& lengths) const {
    if (Median(ColumnOf(pauses_, &Pause::steps)) > 1) return Median(ColumnOf(pauses_, &Pause::last_step));
    const auto rounded = std::ranges::count_if(
        lengths, [](Duration length) { return IsJustOverMultiple(length, kMillisecond); });
    return least_noise_ >= kNoiseOfSleep && Ratio(rounded, std::ssize(lengths)) >= kRoundedShare
               ? kMillisecond
               : 0;
  }

  // The ends must be steady because the lengths vary, and not because something else paces the loop.
  bool SleepsToGrid(const std::vector<Duration>& lengths, const std::vector<Duration>& gaps) const {
    const Duration variation = Deviation(lengths);
    const bool is_rounding = Ratio(variation, rhythm_.grain) > kDisturbedShare;
    return Ratio(variation, Deviation(gaps)) > kRoughly &&
           KeepToGrid(ColumnOf(pauses_, [](const Pause& pause) { return pause.range.end; }),
                      is_rounding ? rhythm_.grain / 2 : 0);
  }

  // How much longer a limiter would have paused in `b` than in `a`, by whichever way of counting fits better.
  Duration ExpectedChange(const Lap& a, const Lap& b) const {
    const auto change = [&](Duration Lap::* gap) {
      const auto left = [&](const Lap& lap) {
        return std::max<Duration>(0, rhythm_.period - (lap.*gap - lap.length));
      };
      return left(b) - left(a);
    };
    return std::ranges::min({change(&Lap::gap), change(&Lap::since_resumed)}, {},
                            [&](Duration each) { return std::abs(each - (b.length - a.length)); });
  }

  static int Weigh(Duration seen, Duration expected, Duration noise, Duration grain) {
    const Duration size = std::abs(expected);
    const Duration miss = std::abs(seen - expected);
    if (size <= noise || (std::abs(seen) < grain / 2 && size <= grain + noise)) return 0;
    if (miss <= std::max(noise / 2, Scaled(size, kExactly)))
      return size >= kPlainDifference ? kForPlainMatch : kForExactMatch;
    const bool is_rough = (seen > 0) == (expected > 0) &&
                          miss <= std::max(Scaled(size, kRoughly), grain > 0 ? grain + noise : 0);
    return is_rough ? kForRoughMatch : kForMismatch;
  }

  Case MakeCase(Duration noise, Duration grain) const {
    Case made;
    for (size_t i = 0; i < laps_.size(); ++i) {
      const Lap& a = laps_[i];
      const Lap& b = laps_[(i + 1 + i % kFarthestPartner) % laps_.size()];
      const Duration expected = ExpectedChange(a, b);
      const int weight = Weigh(b.length - a.length, expected, noise, grain);
      made.score += weight;
      made.plain_score += weight > 0 || std::abs(expected) > kLongestOversleep ? weight : 0;
    }
    // A frame that overran and then did not pause.
    const Duration work = rhythm_.period - rhythm_.length;
    for (const Lap& lap : skipping_) {
      const Duration overran = Scaled(rhythm_.period, Ratio(lap.beats - usual_beats_, usual_beats_));
      if (lap.gap - lap.length - work < overran - noise) continue;
      made.score += 2 * kForPlainMatch;
      made.plain_score += 2 * kForPlainMatch;
    }
    return made;
  }

  Certainty Judge(const std::vector<Duration>& lengths, Duration jitter) const {
    const Duration noise =
        std::max(least_noise_, kSpreadsToCount * std::min({Spread(lengths), jitter, kSecond}));
    const Case exact = MakeCase(noise, 0);
    const Case rounded = rhythm_.grain > 0 ? MakeCase(kLongestOversleep, rhythm_.grain) : exact;
    if (std::max(exact.score, rounded.score) >= kCaseIsMade) return Certainty::kCap;
    if (rounded.plain_score < 0) return Certainty::kNoCap;
    if (rhythm_.keeps_to_grid) return Certainty::kCap;
    if (Spread(lengths) > std::max(kLongestOversleep, Scaled(rhythm_.grain, 1 + kExactly)))
      return Certainty::kNoCap;
    return LooksLikeLimiter() ? Certainty::kLikelyCap : Certainty::kLikelySleep;
  }

  // Programmers give round numbers: to the period of a limiter, and to the length of any other sleep.
  bool LooksLikeLimiter() const {
    if (Median(ColumnOf(pauses_, &Pause::steps)) > 1) return true;
    if (IsJustOverMultiple(rhythm_.length, kMillisecond) || IsCommonPeriod(rhythm_.length)) return false;
    const Duration period = Median(ColumnOf(laps_, &Lap::since_resumed));
    return IsCommonPeriod(period) || IsJustOverMultiple(period, kMillisecond);
  }

  const Pauses& pauses_;
  const Cadence& cadence_;
  Duration least_noise_;
  std::vector<Lap> laps_;
  std::vector<Lap> skipping_;
  size_t usual_beats_ = 0;
  Rhythm rhythm_;
};

}  // namespace

Rhythm FindRhythm(const Pauses& pauses, const Cadence& cadence, Duration noise) {
  return RhythmFinder(pauses, cadence, noise).Find();
}

Duration Deviation(std::vector<Duration> values) {
  const Duration median = Median(values);
  for (Duration& value : values) value = std::abs(value - median);
  const auto kept = values.end() - Scaled(std::ssize(values), kDisturbedShare);
  std::ranges::nth_element(values, kept);
  return std::accumulate(values.begin(), kept, Duration{0}, CappedSum) /
         std::max<Duration>(1, kept - values.begin());
}

bool KeepToGrid(const std::vector<Time>& times, Duration allowed) {
  if (times.size() < kFewestToSeeDrift) return false;
  const Duration most = std::max(allowed, Scaled(Deviation(Gaps(times)), kMostDrift));
  return std::ranges::all_of(kDriftWindows,
                             [&](size_t turns) { return Deviation(Gaps(times, turns)) < most; });
}

}  // namespace stallscope::pacing

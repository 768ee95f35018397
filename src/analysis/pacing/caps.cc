#include "analysis/pacing/caps.h"

#include "analysis/basics/statistics.h"
#include "analysis/waits/waits.h"

namespace stallscope {
namespace {

// A limiter may sleep in several steps, with no more than a look at the clock between them.
constexpr Duration kLongestLook = 150 * kMicrosecond;
constexpr size_t kMostWaitsBetween = 512;

StringId NameOfZone(const Trace& trace, ZoneId zone) {
  return zone == kNone<ZoneId> ? StringId::kEmpty : trace.zones.all[zone].name;
}

// One thread's sleeps in zones of one name, each with all its steps.
class Sleeps {
 public:
  Sleeps(const Trace& trace, ThreadId thread, StringId zone) : trace_(trace), thread_(thread), zone_(zone) {}

  // Goes on from the wait before run `number`, in the direction of `step`, past at most `waits` waits.
  std::vector<TimeRange> From(size_t number, int step, size_t wanted, size_t waits) const {
    std::vector<TimeRange> found;
    for (; number > 0 && number < trace_.scheduling.RunCount(thread_) && waits > 0; number += step, --waits) {
      if (found.size() == wanted && !FollowsClosely(found.back(), number, step)) break;
      const std::optional<TimeRange> sleep = Before(number);
      if (!sleep) continue;
      if (!found.empty() && FollowsClosely(found.back(), number, step)) {
        found.back().Include(*sleep);
      } else {
        found.push_back(*sleep);
      }
    }
    return found;
  }

 private:
  bool FollowsClosely(TimeRange last, size_t number, int step) const {
    const TimeRange between = trace_.scheduling.RunOf(thread_, step > 0 ? number - 1 : number).range;
    return between.length() < kLongestLook &&
           (step > 0 ? between.start - last.end < 4 * kLongestLook : last.start == between.end);
  }

  std::optional<TimeRange> Before(size_t number) const {
    const Wait wait = WaitBefore(trace_, thread_, number);
    if (!wait.wake || CauseOf(trace_, wait).state != PathState::kSleep) return std::nullopt;
    if (NameOfZone(trace_, trace_.zones.InnermostBefore(thread_, wait.runnable).zone) != zone_)
      return std::nullopt;
    return TimeRange{wait.since, wait.runnable};
  }

  const Trace& trace_;
  ThreadId thread_;
  StringId zone_;
};

// Where the work hardly varies, the quarter of the turns in which it varied most still tell.
bool SleepsMakeUpForWork(const std::vector<Time>& ends, const std::vector<Duration>& lengths) {
  const std::vector<Duration> gaps = Gaps(ends);
  std::vector<Duration> works(gaps.size());
  for (size_t i = 0; i < gaps.size(); ++i) works[i] = gaps[i] - lengths[i + 1];
  const Duration usual_gap = Median(gaps);
  const Duration usual_work = Median(works);
  for (Duration& work : works) work = std::abs(work - usual_work);
  const Duration least = Quantile(works, 0.75);
  int votes = 0;
  for (size_t i = 0; i < gaps.size(); ++i) {
    if (works[i] > least)
      votes += std::abs(gaps[i] - usual_gap) < std::abs(lengths[i + 1] - (usual_gap - usual_work)) ? 1 : -3;
  }
  return gaps.size() > 16 && votes > 0;
}

}  // namespace

// With a cap, work that varies makes the sleep vary and leaves the wake-ups steady. Otherwise it is the
// reverse.
Caps::Rhythm Caps::FindRhythm(ThreadId thread, StringId zone) const {
  constexpr size_t kFewest = 4;
  constexpr size_t kEnough = 64;
  constexpr size_t kMostWaits = 50'000;
  const size_t runs = trace_.scheduling.RunCount(thread);
  const Sleeps all(trace_, thread, zone);
  std::vector<TimeRange> sleeps = all.From(runs / 2, 1, kEnough, kMostWaits);
  if (sleeps.size() < kEnough) sleeps = all.From(1, 1, kEnough, kMostWaits);
  std::vector<Duration> lengths(sleeps.size());
  std::ranges::transform(sleeps, lengths.begin(), &TimeRange::length);
  const Duration nap = Quantile(lengths, 0.75) / 4;
  std::vector<Time> ends;
  lengths.clear();
  for (const TimeRange sleep : sleeps) {
    if (sleep.length() < nap) continue;
    ends.push_back(sleep.end);
    lengths.push_back(sleep.length());
  }
  if (ends.size() < kFewest) return {};
  const Duration period = Median(Gaps(ends));
  const Duration jitter = Spread(Gaps(ends));
  // Where the work is as steady as the timer, only a deadline keeps the wake-ups from drifting.
  const bool is_steady =
      jitter <= Spread(lengths) || SleepsMakeUpForWork(ends, lengths) ||
      (ends.size() > 16 && Spread(Gaps(ends, 8)) < Scaled(jitter, 1.5) && jitter < 3 * Spread(lengths));
  if (!is_steady || jitter > period / 20 || period > longest_period_) return {};
  return {period, std::clamp(6 * jitter, period / 50, period / 8), period - Median(lengths)};
}

Caps::Rhythm Caps::RhythmOf(ThreadId thread, StringId zone) const {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = rhythms_.try_emplace({thread, zone});
  if (is_new) entry->second = FindRhythm(thread, zone);
  return entry->second;
}

std::optional<Time> Caps::MissedDeadlineOf(const PathSegment& sleep) const {
  const StringId zone = NameOfZone(trace_, sleep.zone);
  const Rhythm rhythm = RhythmOf(sleep.walked, zone);
  if (rhythm.period <= 0) return std::nullopt;
  const size_t number = trace_.scheduling.RunsThrough(sleep.walked, sleep.range.start);
  const std::vector<TimeRange> sleeps =
      Sleeps(trace_, sleep.walked, zone).From(number, -1, 2, kMostWaitsBetween);
  if (sleeps.size() < 2) return std::nullopt;
  // One that comes before the work is done, or lasts much longer, is another sleep.
  const Time deadline = sleeps[1].end + rhythm.period;
  if (sleeps[0].start - sleeps[1].end < Scaled(rhythm.awake, 0.75) || !sleep.range.Contains(deadline) ||
      sleep.range.end - deadline > rhythm.period / 2)
    return std::nullopt;
  return deadline;
}

Duration Caps::PeriodOf(const PathSegment& sleep, bool may_set_rhythm) const {
  const StringId zone = NameOfZone(trace_, sleep.zone);
  const Rhythm rhythm = RhythmOf(sleep.walked, zone);
  const Duration period = rhythm.period;
  if (period <= 0) return 0;

  const Sleeps all(trace_, sleep.walked, zone);
  const size_t number = trace_.scheduling.RunsThrough(sleep.walked, sleep.range.start);
  const std::vector<TimeRange> later = all.From(number, 1, may_set_rhythm ? 2 : 1, kMostWaitsBetween);
  const Time end = later.empty() ? sleep.range.end : later.front().end;
  const auto keeps_time = [&](TimeRange other) {
    const Duration apart = std::abs(other.end - end);
    return apart > period / 2 && std::min(apart % period, period - apart % period) <= rhythm.tolerance;
  };
  if (std::ranges::any_of(later, keeps_time)) return period;
  // The first that it finds is this sleep again, and a nap may lie between.
  for (const size_t wanted : {2, 4}) {
    if (std::ranges::any_of(all.From(number, -1, wanted, kMostWaitsBetween), keeps_time)) return period;
  }
  return 0;
}

}  // namespace stallscope

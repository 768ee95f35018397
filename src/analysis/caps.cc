#include "analysis/caps.h"

#include "analysis/statistics.h"
#include "analysis/waits.h"

namespace stallscope {
namespace {

// A limiter may sleep in several steps, with no more than a look at the clock between them.
constexpr Duration kLongestLook = 150 * kMicrosecond;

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
      jitter <= Spread(lengths) ||
      (ends.size() > 16 && Spread(Gaps(ends, 8)) < Scaled(jitter, 1.5) && jitter < 3 * Spread(lengths));
  if (!is_steady || jitter > period / 20) return {};
  return {period, std::clamp(6 * jitter, period / 50, period / 8)};
}

Duration Caps::PeriodOf(const PathSegment& sleep, bool may_set_rhythm) const {
  const StringId zone = NameOfZone(trace_, sleep.zone);
  std::unique_lock lock(mutex_);
  const auto [entry, is_new] = rhythms_.try_emplace({sleep.walked, zone});
  if (is_new) entry->second = FindRhythm(sleep.walked, zone);
  const Duration period = entry->second.period;
  const Duration tolerance = entry->second.tolerance;
  lock.unlock();
  if (period <= 0) return 0;

  constexpr size_t kMostWaits = 512;
  const Sleeps all(trace_, sleep.walked, zone);
  const size_t number = trace_.scheduling.RunsThrough(sleep.walked, sleep.range.start);
  const std::vector<TimeRange> later = all.From(number, 1, may_set_rhythm ? 2 : 1, kMostWaits);
  const Time end = later.empty() ? sleep.range.end : later.front().end;
  const auto keeps_time = [&](TimeRange other) {
    const Duration apart = std::abs(other.end - end);
    return apart > period / 2 && std::min(apart % period, period - apart % period) <= tolerance;
  };
  if (std::ranges::any_of(later, keeps_time)) return period;
  // The first that it finds is this sleep again, and a nap may lie between.
  for (const size_t wanted : {2, 4}) {
    if (std::ranges::any_of(all.From(number, -1, wanted, kMostWaits), keeps_time)) return period;
  }
  return 0;
}

}  // namespace stallscope

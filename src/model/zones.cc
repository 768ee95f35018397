#include "model/zones.h"

#include <algorithm>

#include "base/search.h"

namespace stallscope {

Zones::Piece Zones::InnermostBefore(ThreadId thread, Time ts) const {
  Piece piece{kNone<ZoneId>, kNoTime};
  const auto& own = LevelsOf(thread);
  const auto last_started = [&](size_t depth) -> const Zone* {
    const std::span<const Zone>& level = own[depth];
    const size_t started =
        CountNearLast(&level, level.size(), [&](size_t row) { return level[row].range.start < ts; });
    return started == 0 ? nullptr : &level[started - 1];
  };
  // Zones nest, so below a level that is free at `ts` all are. The last few are looked at one by one, for
  // those that overlap instead.
  constexpr size_t kLevelsLookedAt = 24;
  size_t end = own.size();
  for (size_t open = 0; end - open > 2 * kLevelsLookedAt;) {
    const size_t middle = open + (end - open - kLevelsLookedAt) / 2;
    const Zone* zone = last_started(middle);
    if (zone != nullptr && zone->range.end >= ts) {
      open = middle;
    } else {
      end = middle + kLevelsLookedAt;
    }
  }
  for (size_t depth = end; depth-- > 0;) {
    if (const Zone* zone = last_started(depth)) {
      if (zone->range.end >= ts) return {all.IdOf(*zone), std::max(piece.since, zone->range.start)};
      piece.since = std::max(piece.since, zone->range.end);
    }
  }
  return piece;
}

bool IsTaskName(std::string_view zone) {
  constexpr std::string_view kNames[] = {
      "RunTask", "ThreadControllerImpl::RunTask", "ThreadControllerImpl::DoWork",
      "TaskQueueManager::ProcessTaskFromWorkQueue", "MessageLoop::RunTask"};
  return std::ranges::count(kNames, zone) > 0;
}

bool IsAroundEveryTask(std::string_view zone) {
  return IsTaskName(zone) || zone == "BlinkTaskScope" || zone.ends_with("RunTask");
}

bool IsProfilersOwn(std::string_view zone) { return zone.starts_with("PyTorch Profiler"); }

}  // namespace stallscope

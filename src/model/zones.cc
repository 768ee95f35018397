#include "model/zones.h"

#include <algorithm>

namespace stallscope {

Zones::Piece Zones::InnermostBefore(ThreadId thread, Time ts) const {
  Piece piece{kNone<ZoneId>, kNoTime};
  const auto& own = LevelsOf(thread);
  for (auto level = own.rbegin(); level != own.rend(); ++level) {
    const auto after =
        std::ranges::lower_bound(*level, ts, {}, [](const Zone& zone) { return zone.range.start; });
    if (after == level->begin()) continue;
    const Zone& zone = *std::prev(after);
    if (zone.range.end >= ts) return {all.IdOf(zone), std::max(piece.since, zone.range.start)};
    piece.since = std::max(piece.since, zone.range.end);
  }
  return piece;
}

}  // namespace stallscope

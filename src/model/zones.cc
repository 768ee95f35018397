#include "model/zones.h"

#include <algorithm>

#include "base/search.h"

namespace stallscope {

Zones::Piece Zones::InnermostBefore(ThreadId thread, Time ts) const {
  Piece piece{kNone<ZoneId>, kNoTime};
  const auto& own = LevelsOf(thread);
  for (auto level = own.rbegin(); level != own.rend(); ++level) {
    const size_t started =
        CountNearLast(&*level, level->size(), [&](size_t row) { return (*level)[row].range.start < ts; });
    if (started == 0) continue;
    const Zone& zone = (*level)[started - 1];
    if (zone.range.end >= ts) return {all.IdOf(zone), std::max(piece.since, zone.range.start)};
    piece.since = std::max(piece.since, zone.range.end);
  }
  return piece;
}

}  // namespace stallscope

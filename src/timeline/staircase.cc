#include "timeline/staircase.h"

#include <array>
#include <set>

namespace stallscope::timeline {
namespace {

constexpr size_t kNobody = SIZE_MAX;

struct Change {
  enum Kind : uint8_t { kEnter, kBeginWork, kLeave };
  Time ts;
  Kind kind;
  size_t entry;
  auto operator<=>(const Change&) const = default;
};

}  // namespace

std::vector<Track> BuildStaircase(const std::vector<QueueEntry>& entries) {
  std::vector<Change> changes;
  for (size_t entry = 0; entry < entries.size(); ++entry) {
    const TimeRange range = entries[entry].range;
    changes.push_back({range.start, Change::kEnter, entry});
    changes.push_back({std::max(range.end, range.start + 1), Change::kLeave, entry});
    if (entries[entry].worked_from > range.start)
      changes.push_back({entries[entry].worked_from, Change::kBeginWork, entry});
  }
  std::ranges::sort(changes);

  std::vector<Track> rows;
  std::array<std::pair<size_t, Time>, kMaxQueueRows> steps;  // Who is in each row, and since when.
  steps.fill({kNobody, 0});
  std::set<size_t> present;
  for (size_t i = 0; i < changes.size(); ++i) {
    const auto [ts, kind, changed] = changes[i];
    if (kind == Change::kEnter) present.insert(changed);
    if (kind == Change::kLeave) present.erase(changed);
    if (i + 1 < changes.size() && changes[i + 1].ts == ts) continue;
    auto next = present.begin();
    for (size_t row = 0; row < kMaxQueueRows; ++row) {
      const bool is_empty = next == present.end() || (row == 0 && entries[*next].worked_from > ts);
      const size_t entry = is_empty ? kNobody : *next++;
      auto& [holder, since] = steps[row];
      if (holder == entry) continue;
      if (holder != kNobody) {
        if (rows.size() <= row) rows.resize(row + 1);
        rows[row].Add({since, ts}, entries[holder].id);
      }
      steps[row] = {entry, ts};
    }
  }
  return rows;
}

}  // namespace stallscope::timeline

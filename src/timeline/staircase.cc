#include "timeline/staircase.h"

#include <array>
#include <set>

#include "base/sort.h"

namespace stallscope::timeline {
namespace {

constexpr size_t kNobody = SIZE_MAX;
constexpr Time kNever = std::numeric_limits<Time>::max();

// When each entry does one thing. Queues are served nearly in order, so these need little sorting.
class QueueMoments {
 public:
  // `time_of` gives kNoTime for an entry that does not.
  template <typename TimeOf>
  QueueMoments(const std::vector<QueueEntry>& entries, TimeOf time_of) {
    moments_.reserve(entries.size());
    for (size_t entry = 0; entry < entries.size(); ++entry) {
      if (const Time ts = time_of(entries[entry]); ts != kNoTime) moments_.emplace_back(ts, entry);
    }
    SortRuns(moments_, &std::pair<Time, size_t>::first);
  }

  Time next() const { return next_ < moments_.size() ? moments_[next_].first : kNever; }
  size_t Take() { return moments_[next_++].second; }

 private:
  std::vector<std::pair<Time, size_t>> moments_;
  size_t next_ = 0;
};

}  // namespace

std::vector<Track> BuildStaircase(const std::vector<QueueEntry>& entries) {
  QueueMoments enters(entries, [](const QueueEntry& entry) { return entry.range.start; });
  QueueMoments begins(entries, [](const QueueEntry& entry) {
    return entry.worked_from > entry.range.start ? entry.worked_from : kNoTime;
  });
  QueueMoments leaves(
      entries, [](const QueueEntry& entry) { return std::max(entry.range.end, entry.range.start + 1); });

  std::vector<Track> rows;
  std::array<std::pair<size_t, Time>, kMaxQueueRows> steps;  // Who is in each row, and since when.
  steps.fill({kNobody, 0});
  std::set<size_t> present;
  size_t height = 0;
  while (leaves.next() != kNever) {
    const Time ts = std::min({enters.next(), begins.next(), leaves.next()});
    while (enters.next() == ts) present.insert(enters.Take());
    while (begins.next() == ts) begins.Take();
    while (leaves.next() == ts) present.erase(leaves.Take());
    const size_t height_before = std::exchange(height, std::min(present.size() + 1, kMaxQueueRows));
    auto next = present.begin();
    for (size_t row = 0; row < std::max(height, height_before); ++row) {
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

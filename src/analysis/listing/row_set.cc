#include "analysis/listing/row_set.h"

#include <algorithm>

namespace stallscope::listing {

void RowSet::Add(uint32_t begin, uint32_t end) {
  if (end <= begin) return;
  if (empty() || runs_.back().end < begin) return runs_.push_back({begin, end});
  if (runs_.back().end == begin) {
    runs_.back().end = end;
    return;
  }
  const auto first = std::ranges::lower_bound(runs_, begin, {}, &Run::end);
  const auto last = std::ranges::upper_bound(runs_, end, {}, &Run::begin);
  Run joined{begin, end};
  if (first != last) joined = {std::min(begin, first->begin), std::max(end, std::prev(last)->end)};
  runs_.insert(runs_.erase(first, last), joined);
}

void RowSet::Remove(uint32_t row) {
  if (!Contains(row)) return;
  const auto found = std::ranges::upper_bound(runs_, row, {}, &Run::end);
  const Run run = *found;
  runs_.erase(found);
  Add(run.begin, row);
  Add(row + 1, run.end);
}

bool RowSet::Contains(uint32_t row) const {
  const auto run = std::ranges::upper_bound(runs_, row, {}, &Run::end);
  return run != runs_.end() && run->begin <= row;
}

uint32_t RowSet::size() const {
  uint32_t count = 0;
  for (const Run& run : runs_) count += run.end - run.begin;
  return count;
}

RowSet CarryOver(const RowSet& chosen, const std::vector<uint32_t>& before,
                 const std::vector<uint32_t>& now) {
  RowSet carried;
  uint32_t place = 0;
  chosen.ForEach([&](uint32_t old_place) {
    while (place < now.size() && now[place] < before[old_place]) ++place;
    if (place < now.size() && now[place] == before[old_place]) carried.Add(place, place + 1);
  });
  return carried;
}

}  // namespace stallscope::listing

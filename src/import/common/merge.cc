#include "import/common/merge.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace stallscope {

std::vector<TimeCut> CutByTime(const TimeLists& lists, size_t rows) {
  const size_t usual_rows = rows / std::max<size_t>(lists.size(), 1) + 1;
  std::vector<TimeCut> cuts{TimeCut(lists.size())};
  for (const Time ts : EndsOfStretches(lists, rows)) {
    TimeCut cut = cuts.back();
    for (size_t list = 0; list < lists.size(); ++list) {
      const std::span<const Time> rest = lists[list].subspan(cut[list]);
      size_t reach = std::min(rest.size(), 2 * usual_rows);
      while (reach < rest.size() && rest[reach - 1] < ts) reach = std::min(rest.size(), 2 * reach);
      cut[list] += std::ranges::lower_bound(rest.first(reach), ts) - rest.begin();
    }
    cuts.push_back(std::move(cut));
  }
  TimeCut& end = cuts.emplace_back();
  for (const std::span<const Time> list : lists) end.push_back(list.size());
  return cuts;
}

// A radix sort by the two leading digits, which has no branch to mispredict and leaves few rows to compare.
std::span<const uint32_t> TimeSorter::OrderOf(std::span<const Time> times) {
  constexpr int kDigitBits = 11;
  constexpr uint32_t kDigits = 1 << kDigitBits;
  if (times.empty()) return {};
  Time earliest = times.front();
  Time latest = earliest;
  for (const Time ts : times) {
    earliest = std::min(earliest, ts);
    latest = std::max(latest, ts);
  }
  const auto since = [&](Time ts) { return static_cast<uint64_t>(ts) - static_cast<uint64_t>(earliest); };
  const int shift = std::max(0, static_cast<int>(std::bit_width(since(latest))) - 2 * kDigitBits);
  std::array<uint32_t, kDigits> by_low{};
  std::array<uint32_t, kDigits> by_high{};
  for (const Time ts : times) {
    ++by_low[(since(ts) >> shift) % kDigits];
    ++by_high[(since(ts) >> shift) / kDigits];
  }
  std::exclusive_scan(by_low.begin(), by_low.end(), by_low.begin(), uint32_t{0});
  std::exclusive_scan(by_high.begin(), by_high.end(), by_high.begin(), uint32_t{0});
  keys_.resize(times.size());
  order_.resize(times.size());
  for (size_t place = 0; place < times.size(); ++place) {
    const uint64_t digits = since(times[place]) >> shift;
    keys_[by_low[digits % kDigits]++] = digits / kDigits << 32 | place;
  }
  for (const uint64_t key : keys_) order_[by_high[key >> 32]++] = static_cast<uint32_t>(key);

  const auto time_of = [&](uint32_t place) { return times[place]; };
  for (auto row = order_.begin();
       (row = std::ranges::is_sorted_until(row, order_.end(), {}, time_of)) != order_.end();) {
    const uint64_t digits = since(times[*row]) >> shift;
    const auto differs = [&](uint32_t place) { return since(times[place]) >> shift != digits; };
    const auto first = std::find_if(std::make_reverse_iterator(row), order_.rend(), differs).base();
    row = std::find_if(row, order_.end(), differs);
    std::ranges::sort(first, row, {}, [&](uint32_t place) { return std::pair(times[place], place); });
  }
  return order_;
}

}  // namespace stallscope

#include "analysis/concurrency/strip.h"

#include <algorithm>
#include <numeric>

namespace stallscope::concurrency {
namespace {

// Thousands of cores and a damaged time can come to more than a Duration holds.
Duration SumWithinAllTime(Duration a, Duration b) { return std::min(a + b, 2 * kMaxTime - 1); }

}  // namespace

Strip::Totals& Strip::Totals::operator+=(const Totals& other) {
  for (size_t kind = 0; kind < kKinds; ++kind)
    by_kind[kind] = SumWithinAllTime(by_kind[kind], other.by_kind[kind]);
  return *this;
}

Duration Strip::Totals::Sum() const {
  return std::accumulate(by_kind.begin(), by_kind.end(), Duration{0}, SumWithinAllTime);
}

Strip::Totals Strip::Reader::Take(Time until) {
  const std::vector<Time>& edges = strip_.edges_;
  const size_t count = strip_.size();
  until = std::clamp(until, edges[index_], edges.back());
  if (const size_t next = index_ / kBlock + 1; next * kBlock < count && strip_.block_starts_[next] <= until) {
    const std::vector<Time>& starts = strip_.block_starts_;
    const size_t block = std::ranges::upper_bound(starts, until) - starts.begin() - 1;
    index_ = block * kBlock;
    before_index_ = strip_.before_blocks_[block];
  }
  for (; index_ < count && edges[index_ + 1] <= until; ++index_)
    before_index_.by_kind[strip_.kinds_[index_]] += edges[index_ + 1] - edges[index_];
  Totals through = before_index_;
  if (index_ < count) through.by_kind[strip_.kinds_[index_]] += until - edges[index_];
  Totals step;
  for (size_t kind = 0; kind < kKinds; ++kind)
    step.by_kind[kind] = std::max<Duration>(0, through.by_kind[kind] - taken_.by_kind[kind]);
  taken_ = through;
  return step;
}

bool Strip::Append(Time until, uint8_t kind, bool joins) {
  const Time start = edges_.back();
  if (until <= start) return false;
  if (joins && !kinds_.empty() && kinds_.back() == kind) {
    edges_.back() = until;
  } else {
    if (size() % kBlock == 0) {
      block_starts_.push_back(start);
      before_blocks_.push_back(totals_);
    }
    edges_.push_back(until);
    kinds_.push_back(kind);
  }
  totals_.by_kind[kind] += until - start;
  return true;
}

size_t Strip::FirstEndingAfter(Time ts) const {
  return std::upper_bound(edges_.begin() + 1, edges_.end(), ts) - edges_.begin() - 1;
}

std::optional<size_t> Strip::Find(Time ts) const {
  if (!range().Contains(ts)) return std::nullopt;
  return FirstEndingAfter(ts);
}

}  // namespace stallscope::concurrency

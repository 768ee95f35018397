#include "timeline/track.h"

namespace stallscope::timeline {
namespace {

constexpr size_t kFanOut = 8;

}  // namespace

void Track::Add(TimeRange range, uint32_t id) {
  if (empty()) {
    total_before_.push_back(0);
  } else {
    range.start = std::max(range.start, RangeOf(size() - 1).end);
  }
  starts_.push_back(range.start);
  total_before_.push_back(total_before_.back() + std::max<Duration>(0, range.length()));
  ids_.push_back(id);
}

void Track::Finish() {
  for (size_t below = size(); below >= 2 * kFanOut; below /= kFanOut) {
    std::vector<uint32_t> level(below / kFanOut);
    for (size_t node = 0; node < level.size() * kFanOut; ++node) {
      const uint32_t index = longest_.empty() ? static_cast<uint32_t>(node) : longest_.back()[node];
      uint32_t& best = level[node / kFanOut];
      if (node % kFanOut == 0 || TotalOf(index, index + 1) > TotalOf(best, best + 1)) best = index;
    }
    longest_.push_back(std::move(level));
  }
}

Track::Span Track::Within(TimeRange range) const {
  size_t first = std::lower_bound(starts_.begin(), starts_.end(), range.start) - starts_.begin();
  if (first > 0 && RangeOf(first - 1).end > range.start) --first;
  return {first, static_cast<size_t>(std::lower_bound(starts_.begin() + first, starts_.end(), range.end) -
                                     starts_.begin())};
}

Duration Track::BusyWithin(TimeRange range) const {
  const auto [first, last] = Within(range);
  if (first == last) return 0;
  return TotalOf(first, last) - std::max<Duration>(0, range.start - starts_[first]) -
         std::max<Duration>(0, RangeOf(last - 1).end - range.end);
}

size_t Track::Longest(Span span) const {
  size_t best = span.first;
  Duration best_length = -1;
  for (size_t level = 0; span.first < span.last; ++level) {
    const auto consider = [&](size_t node) {
      const size_t index = level == 0 ? node : longest_[level - 1][node];
      const Duration length = TotalOf(index, index + 1);
      if (length > best_length || (length == best_length && index < best)) {
        best = index;
        best_length = length;
      }
    };
    const bool is_top = level == longest_.size();
    while (span.first < span.last && (is_top || span.first % kFanOut != 0)) consider(span.first++);
    while (span.first < span.last && span.last % kFanOut != 0) consider(--span.last);
    span = {span.first / kFanOut, span.last / kFanOut};
  }
  return best;
}

std::optional<size_t> Track::Find(Time ts, Duration tolerance) const {
  const size_t after = std::upper_bound(starts_.begin(), starts_.end(), ts) - starts_.begin();
  const Duration to_before = after > 0 ? ts - RangeOf(after - 1).end : kMaxTime;
  const Duration to_after = after < size() ? starts_[after] - ts : kMaxTime;
  if (empty() || std::min(to_before, to_after) > tolerance) return std::nullopt;
  return to_before <= to_after ? after - 1 : after;
}

size_t Track::Seek(Time ts, size_t from, size_t guess) const {
  size_t low = std::clamp(guess, from, size());
  size_t high = low;
  for (size_t step = 1; low > from && starts_[low - 1] >= ts; step *= 2) {
    high = low - 1;
    low -= std::min(step, low - from);
  }
  for (size_t step = 1; high < size() && starts_[high] < ts; step *= 2) {
    low = high + 1;
    high = std::min(high + step, size());
  }
  return std::lower_bound(starts_.begin() + low, starts_.begin() + high, ts) - starts_.begin();
}

}  // namespace stallscope::timeline

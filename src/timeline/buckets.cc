#include "timeline/buckets.h"

#include <bit>
#include <cassert>

namespace stallscope::timeline {
namespace {

// Four steps to each doubling.
uint8_t RankOf(Duration length) {
  const int shift = std::max(0, static_cast<int>(std::bit_width(static_cast<uint64_t>(length))) - 3);
  return static_cast<uint8_t>(1 + 4 * shift + (length >> shift));
}

}  // namespace

Buckets::Buckets(const Track& track, size_t per_bucket, const std::function<uint32_t(uint32_t)>& look_of)
    : start_(track.StartOf(0)) {
  const Duration whole = track.RangeOf(track.size() - 1).end - start_;
  width_ = whole / static_cast<Duration>(track.size() / per_bucket + 1) + 1;
  std::vector<uint32_t> looks;
  const auto number_look = [&](uint32_t id) {
    const uint32_t look = look_of(id);
    const auto number = static_cast<size_t>(std::ranges::find(looks, look) - looks.begin());
    if (number == looks.size()) {
      looks.push_back(look);
      ids_by_look_.push_back(id);
    }
    assert(number < 64);
    return static_cast<uint8_t>(number);
  };
  size_t next = 0;
  TimeRange interval = track.RangeOf(0);
  Time edge = start_;
  for (Bucket& bucket : levels_.emplace_back(whole / width_ + 1)) {
    const TimeRange own{edge, edge + width_};
    edge = own.end;
    Duration busy = 0;
    size_t starts = 0;
    std::pair<Duration, size_t> longest{-1, 0};
    while (next < track.size() && interval.start < own.end) {
      busy += interval.ClippedTo(own).length();
      starts += interval.start >= own.start ? 1 : 0;
      if (interval.length() > longest.first) longest = {interval.length(), next};
      if (interval.end > own.end) break;
      if (++next < track.size()) interval = track.RangeOf(next);
    }
    if (longest.first < 0) continue;
    bucket = {
        static_cast<uint8_t>(std::ceil(static_cast<double>(busy) / static_cast<double>(width_) * UINT8_MAX)),
        RankOf(longest.first), number_look(track.IdOf(longest.second)),
        static_cast<uint8_t>(std::min(starts, kCrowd))};
  }
  constexpr size_t kFewest = 256;
  while (levels_.back().size() > kFewest) {
    const std::span<const Bucket> finer = levels_.back();
    std::vector<Bucket> level((finer.size() + kFanOut - 1) / kFanOut);
    for (size_t at = 0; at < level.size(); ++at) {
      const auto [share, starts, longest] =
          Combine(finer.subspan(at * kFanOut, std::min(kFanOut, finer.size() - at * kFanOut)));
      level[at] = {static_cast<uint8_t>((share + kFanOut - 1) / kFanOut), longest.rank, longest.look,
                   static_cast<uint8_t>(std::min(starts, kCrowd))};
    }
    levels_.push_back(std::move(level));
  }
}

}  // namespace stallscope::timeline

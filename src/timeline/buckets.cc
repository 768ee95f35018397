#include "timeline/buckets.h"

#include <array>
#include <bit>
#include <cassert>

#include "base/key_map.h"

namespace stallscope::timeline {
namespace {

// Four steps to each doubling.
uint8_t RankOf(Duration length) {
  const int shift = std::max(0, static_cast<int>(std::bit_width(static_cast<uint64_t>(length))) - 3);
  return static_cast<uint8_t>(1 + 4 * shift + (length >> shift));
}

// The intervals that touch one of the finest buckets.
struct BucketTally {
  Duration busy = 0;
  Duration longest = -1;
  uint32_t index = 0;  // Of the first that is so long.
  uint32_t starts = 0;
};

// Calls `take(bucket, tally)` in order, for those that are touched. It goes by intervals, a window of buckets
// at a time, since how many fall in a bucket is a branch that cannot be predicted.
template <typename Take>
void TallyBuckets(const Track& track, Duration width, Take take) {
  std::array<BucketTally, 512> window;
  size_t first = 0;
  const auto flush = [&] {
    std::array<uint16_t, window.size()> touched{};
    size_t count = 0;
    for (size_t at = 0; at < window.size(); ++at) {
      touched[count] = static_cast<uint16_t>(at);
      count += window[at].longest >= 0 ? 1 : 0;
    }
    for (const size_t at : std::span(touched).first(count)) take(first + at, std::exchange(window[at], {}));
  };
  const Time origin = track.StartOf(0);
  const double per_nanosecond = 1 / static_cast<double>(width);
  track.ForEachRange([&](size_t index, TimeRange range) {
    const Duration length = range.end - range.start;
    auto bucket = static_cast<int64_t>(static_cast<double>(range.start - origin) * per_nanosecond);
    Duration into = range.start - origin - bucket * width;
    for (; into < 0; into += width) --bucket;
    for (; into >= width; into -= width) ++bucket;
    for (Duration left = length;; ++bucket) {
      if (bucket - first >= window.size()) {
        flush();
        first = bucket;
      }
      BucketTally& tally = window[bucket - first];
      const Duration room = width - std::exchange(into, 0);
      tally.busy += std::min(left, room);
      tally.starts += left == length ? 1 : 0;
      tally.index +=
          static_cast<uint32_t>(length > tally.longest) * (static_cast<uint32_t>(index) - tally.index);
      tally.longest = std::max(tally.longest, length);
      left -= room;
      if (left <= 0) break;
    }
  });
  flush();
}

}  // namespace

void Buckets::FillFinest(const Track& track, const std::function<uint32_t(uint32_t)>& look_of) {
  KeyMap looks;
  Bucket* const buckets = levels_.front().data();
  TallyBuckets(track, width_, [&](size_t bucket, const BucketTally& tally) {
    const uint32_t id = track.IdOf(tally.index);
    const uint32_t look = looks.Intern(0, look_of(id));
    assert(look < 64);
    if (look == ids_by_look_.size()) ids_by_look_.push_back(id);
    const double exact = static_cast<double>(tally.busy) / static_cast<double>(width_) * UINT8_MAX;
    const auto share = static_cast<int>(exact);
    buckets[bucket] = {static_cast<uint8_t>(share + (share < exact ? 1 : 0)), RankOf(tally.longest),
                       static_cast<uint8_t>(look),
                       static_cast<uint8_t>(std::min<size_t>(tally.starts, kCrowd))};
  });
}

Duration Buckets::WidthOf(const Track& track, size_t per_bucket) {
  const Duration whole = track.RangeOf(track.size() - 1).end - track.StartOf(0);
  return whole / static_cast<Duration>(track.size() / per_bucket + 1) + 1;
}

Buckets::Buckets(const Track& track, size_t per_bucket, const std::function<uint32_t(uint32_t)>& look_of)
    : start_(track.StartOf(0)), width_(WidthOf(track, per_bucket)) {
  levels_.emplace_back((track.RangeOf(track.size() - 1).end - start_) / width_ + 1);
  FillFinest(track, look_of);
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

// A long track again, in equal stretches of time at several resolutions. A wide view reads a few neighbouring
// bytes for each column here, where a search of the track would miss the cache several times.
#pragma once

#include <cmath>
#include <functional>

#include "timeline/track.h"

namespace stallscope::timeline {

class Buckets {
 public:
  Buckets() = default;
  // About `per_bucket` intervals fall in each of the finest. `look_of` gives the same number for ids that are
  // drawn alike, and at most 64 different ones.
  Buckets(const Track& track, size_t per_bucket, const std::function<uint32_t(uint32_t)>& look_of);

  // Of the finest. They cannot draw narrower columns.
  static Duration WidthOf(const Track& track, size_t per_bucket);

  struct Column {
    int number;
    float share;
    uint32_t
        id;  // Drawn like its longest interval, or like one that has at least four fifths of that length.
    bool is_crowded;  // More than two start in it.
  };
  // Visits each column that an interval touches, to within half a column.
  template <typename Visit>
  void ForEachColumn(const Columns& columns, Visit visit) const {
    size_t level = 0;
    auto width = static_cast<double>(width_);
    for (; level + 1 < levels_.size() && width * kFanOut <= columns.nanoseconds; width *= kFanOut) ++level;
    const std::span<const Bucket> buckets = levels_[level];
    // A bucket belongs to the column that its middle is in.
    const double step = columns.nanoseconds / width;
    const double origin = static_cast<double>(columns.range.start - start_) / width + 0.5;
    const auto first_of = [&](int column) {
      return static_cast<int64_t>(std::floor(origin + column * step));
    };
    const auto inside = [&](int64_t at) {
      return buckets.begin() + std::clamp<int64_t>(at, 0, std::ssize(buckets));
    };
    int64_t last = first_of(0);
    for (int column = 0; column < columns.count; ++column) {
      const int64_t first = std::exchange(last, first_of(column + 1));
      const auto [share, starts, longest] = Combine({inside(first), inside(last)});
      if (longest.rank > 0)
        visit(Column{column, static_cast<float>(share) / UINT8_MAX / static_cast<float>(last - first),
                     ids_by_look_[longest.look], starts >= kCrowd});
    }
  }

 private:
  static constexpr size_t kFanOut = 4;
  static constexpr size_t kCrowd = 3;

  struct Bucket {
    uint8_t share = 0;     // Of UINT8_MAX, rounded up.
    uint8_t rank = 0;      // Rises with the length of the longest interval that touches it. Zero without one.
    uint8_t look : 6 = 0;  // Of that interval.
    uint8_t starts : 2 = 0;  // Up to kCrowd.
  };
  struct Sum {
    size_t share = 0;
    size_t starts = 0;
    Bucket longest;
  };

  void FillFinest(const Track& track, const std::function<uint32_t(uint32_t)>& look_of);
  static Sum Combine(std::span<const Bucket> buckets) {
    Sum sum;
    for (const Bucket& bucket : buckets) {
      sum.share += bucket.share;
      sum.starts += bucket.starts;
      if (bucket.rank > sum.longest.rank) sum.longest = bucket;
    }
    return sum;
  }

  Time start_ = 0;
  Duration width_ = 0;  // Of the finest.
  std::vector<std::vector<Bucket>> levels_;
  std::vector<uint32_t> ids_by_look_;
};

}  // namespace stallscope::timeline

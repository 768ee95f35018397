// Time cut into segments that follow one another, each of one of a few kinds. Running totals give each kind's
// exact time in any range for the cost of one search. About 12 bytes a segment.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "base/time.h"

namespace stallscope::concurrency {

class Strip {
 public:
  static constexpr size_t kKinds = 10;

  struct Totals {
    Duration operator[](auto kind) const { return by_kind[static_cast<size_t>(kind)]; }
    Totals& operator+=(const Totals& other);
    Duration Sum() const;

    std::array<Duration, kKinds> by_kind{};
  };

  // Reads forward, and more quickly than Within where the steps are short.
  class Reader {
   public:
    Reader(const Strip& strip, Time from) : strip_(strip) { Take(from); }

    // From where the last call ended.
    Totals Take(Time until);
    // The segment that it stands in; size() past the end.
    size_t index() const { return index_; }

   private:
    const Strip& strip_;
    size_t index_ = 0;
    Totals before_index_;
    Totals taken_;
  };

  explicit Strip(Time start = 0) : edges_{start} {}

  // From the end of the last segment. False, and no segment, if that leaves no time.
  bool Add(Time until, auto kind) { return Append(until, static_cast<uint8_t>(kind), false); }
  // The same, but it lengthens the last segment if that is of this kind.
  void Extend(Time until, auto kind) { Append(until, static_cast<uint8_t>(kind), true); }

  size_t size() const { return kinds_.size(); }
  TimeRange range() const { return {edges_.front(), edges_.back()}; }
  TimeRange RangeOf(size_t index) const { return {edges_[index], edges_[index + 1]}; }
  uint8_t KindOf(size_t index) const { return kinds_[index]; }

  // The first segment that ends after `ts`; size() if there is none.
  size_t FirstEndingAfter(Time ts) const;
  std::optional<size_t> Find(Time ts) const;
  Totals Within(TimeRange part) const { return Reader(*this, part.start).Take(part.end); }

 private:
  static constexpr size_t kBlock = 32;

  bool Append(Time until, uint8_t kind, bool joins);

  std::vector<Time> edges_;
  std::vector<uint8_t> kinds_;
  std::vector<Time> block_starts_;
  std::vector<Totals> before_blocks_;
  Totals totals_;
};

}  // namespace stallscope::concurrency

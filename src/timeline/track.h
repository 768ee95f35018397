// Intervals that do not overlap, in time order, with what makes drawing cost pixels and not events:
// running totals give the exact busy time of any range, and a tree its longest interval. Each 32 are stored
// as offsets from their first, in as few bits as those need: about 7 bytes an interval.
#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/time.h"

namespace stallscope::timeline {

class Track {
 public:
  // In time order. The part that overlaps the interval before it is cut off.
  void Add(TimeRange range, uint32_t id) {
    const Time start = std::max(range.start, end_);
    end_ = std::max(start, range.end);
    total_ += end_ - start;
    const size_t number = size_++ % kBlockRows;
    if (number == 0) StartBlock(start);
    const Duration offset = start - blocks_.back().start;
    const Duration total = total_;
    uint8_t* const row = &rows_[OffsetOf(blocks_.back(), 0) / 8 + number * kFullRowBytes];
    std::memcpy(row, &offset, sizeof offset);
    std::memcpy(row + sizeof offset, &total, sizeof total);
    std::memcpy(row + sizeof offset + sizeof total, &id, sizeof id);
    if (number == kBlockRows - 1) PackLastBlock();
  }
  // After the last Add.
  void Finish();

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  TimeRange RangeOf(size_t index) const {
    return {StartOf(index), StartOf(index) + TotalOf(index, index + 1)};
  }
  uint32_t IdOf(size_t index) const {
    const Block& block = blocks_[index / kBlockRows];
    return block.id + static_cast<uint32_t>(index % kBlockRows * block.id_step) +
           static_cast<uint32_t>(Read(block, index, block.start_bits + block.total_bits, block.id_bits));
  }
  Time StartOf(size_t index) const { return StartIn(blocks_[index / kBlockRows], index); }
  Duration TotalOf(size_t first, size_t last) const { return TotalBefore(last) - TotalBefore(first); }
  Duration TotalBefore(size_t index) const {
    return index == 0 ? 0 : TotalThrough(blocks_[(index - 1) / kBlockRows], index - 1);
  }

  // Calls `visit(index, range)` for each interval.
  template <typename Visit>
  void ForEachRange(Visit visit) const {
    Duration before = 0;
    for (size_t index = 0; index < size_;) {
      const Block block = blocks_[index / kBlockRows];
      for (const size_t end = std::min(index + kBlockRows, size_); index < end; ++index) {
        const Time start = StartIn(block, index);
        const Duration through = TotalThrough(block, index);
        visit(index, TimeRange{start, start + (through - before)});
        before = through;
      }
    }
  }

  struct Span {
    size_t first;
    size_t last;
    size_t count() const { return last - first; }
  };
  // The intervals that touch `range`; one of no length counts if it lies inside.
  Span Within(TimeRange range) const;
  Duration BusyWithin(TimeRange range) const;
  // `near` is an interval to start looking at, and becomes the first that starts at or after `ts`.
  Duration BusyBefore(Time ts, size_t& near) const;
  // The first of the longest. The span is not empty.
  size_t Longest(Span span) const;
  // The interval that holds `ts`, or else the nearest within `tolerance`.
  std::optional<size_t> Find(Time ts, Duration tolerance) const;

  // The first interval from `from` on that starts at or after `ts`. Quickest if it is near `guess`.
  size_t Seek(Time ts, size_t from, size_t guess) const;

 private:
  static constexpr size_t kBlockRows = 32;
  static constexpr size_t kFullRowBytes = 20;

  // A row is a start, the total length through it, and an id. A block has them in full until it is full.
  struct Block {
    Time start = 0;
    Duration total = 0;
    uint32_t id = 0;
    uint32_t place = 0;  // Of its rows, in units of kBlockRows bits.
    uint8_t start_bits = 64;
    uint8_t total_bits = 64;
    uint8_t id_bits = 32;
    uint8_t row_bits = 8 * kFullRowBytes;
    uint8_t unit = 1;     // Of starts and totals, in nanoseconds.
    uint8_t id_step = 0;  // Ids that count the rows take no bits.
    uint8_t longest = 0;  // The first of its longest rows.
  };
  struct Champion {
    Duration length = -1;
    size_t index = 0;
  };

  // In bits.
  size_t OffsetOf(const Block& block, size_t index) const {
    return size_t{block.place} * kBlockRows + index % kBlockRows * block.row_bits;
  }
  // A field of over 56 bits starts on a byte.
  uint64_t Read(const Block& block, size_t index, size_t at, size_t bits) const {
    at += OffsetOf(block, index);
    return Load<uint64_t>(&rows_[at / 8]) >> at % 8 & ~(UINT64_MAX << bits / 2 << (bits - bits / 2));
  }
  Time StartIn(const Block& block, size_t index) const {
    return block.start + static_cast<Duration>(Read(block, index, 0, block.start_bits)) * block.unit;
  }
  Duration TotalThrough(const Block& block, size_t index) const {
    return block.total +
           static_cast<Duration>(Read(block, index, block.start_bits, block.total_bits)) * block.unit;
  }
  // If the intervals were spread evenly. A search that starts near its end misses the cache less.
  size_t GuessAt(Time ts) const;
  void StartBlock(Time start);
  void PackLastBlock();
  // Of 8^level whole blocks.
  Champion ChampionOf(size_t level, size_t node) const;
  Champion LongestOfRows(Span span) const;

  std::vector<Block> blocks_;
  std::vector<uint8_t> rows_;                   // With room to read eight bytes at any field.
  std::vector<Duration> longest_lengths_;       // By whole block.
  std::vector<std::vector<Champion>> longest_;  // From level 1 up.
  size_t size_ = 0;
  Time end_ = kNoTime;
  Duration total_ = 0;
};

// Time against the columns of device pixels in which it is drawn.
struct Columns {
  TimeRange range;
  int count;

  double Of(Time ts) const { return static_cast<double>(ts - range.start) * per_nanosecond; }
  Time StartOf(int column) const { return range.start + static_cast<Duration>(column * nanoseconds + 0.999); }
  // A longer interval is drawn by itself.
  Duration LongestShared() const { return static_cast<Duration>(nanoseconds * 1.5); }

  const double nanoseconds = static_cast<double>(range.length()) / count;
  const double per_nanosecond = 1 / nanoseconds;
};

// One interval, or all those that start in one column and are too short to draw alone.
struct Piece {
  Track::Span span;
  double left;  // In columns, and clipped to them.
  double right;
  float share;  // How much of it is busy.
};

// Whether the intervals that start in any one column could fill `least` of it.
bool HasBusyColumn(const Track& track, const Columns& columns, float least);

// At most two calls for each column.
template <typename Visit>
void ForEachPiece(const Track& track, const Columns& columns, Visit visit) {
  const auto [first, last] = track.Within(columns.range);
  const Duration wide = columns.LongestShared();
  size_t stride = 1;
  Duration before = track.TotalBefore(first);
  for (size_t index = first; index < last; index += stride) {
    const Time start = track.StartOf(index);
    Duration through = track.TotalBefore(index + 1);
    const double left = std::max(0.0, columns.Of(start));
    if (through - before > wide) {
      stride = 1;
      const Time end = start + (through - before);
      before = through;
      visit(Piece{{index, index + 1}, left, std::min<double>(columns.count, columns.Of(end)), 1});
      continue;
    }
    const int column = std::min(static_cast<int>(left), columns.count - 1);
    size_t end = std::min(last, track.Seek(columns.StartOf(column + 1), index + 1, index + stride));
    Duration last_length = through - before;
    if (end > index + 1) {
      if (track.TotalOf(end - 1, end) > wide) --end;
      through = track.TotalBefore(end);
      last_length = through - track.TotalBefore(end - 1);
    }
    stride = end - index;
    const auto share = static_cast<float>(static_cast<double>(through - before) * columns.per_nanosecond);
    before = through;
    // The last may reach into the next column, which would otherwise stay empty.
    const int reach = std::clamp(static_cast<int>(columns.Of(track.StartOf(end - 1) + last_length)),
                                 column + 1, columns.count);
    visit(
        Piece{{index, end}, static_cast<double>(column), static_cast<double>(reach), std::min(share, 1.0F)});
  }
}

}  // namespace stallscope::timeline

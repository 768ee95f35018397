#include "timeline/track.h"

#include <array>
#include <bit>

namespace stallscope::timeline {
namespace {

constexpr size_t kFanOut = 8;
constexpr uint8_t kWindowsTick = 100;

uint8_t BitsFor(uint64_t number) { return static_cast<uint8_t>(std::bit_width(number)); }

// Turns nanoseconds into ticks, if all are whole ticks.
template <size_t N>
bool TurnIntoTicks(std::array<uint64_t, N>& starts, std::array<uint64_t, N>& totals) {
  if (starts[1] % kWindowsTick != 0) return false;
  std::array<uint64_t, N> start_ticks;
  std::array<uint64_t, N> total_ticks;
  uint64_t rests = 0;
  for (size_t row = 0; row < N; ++row) {
    start_ticks[row] = starts[row] / kWindowsTick;
    total_ticks[row] = totals[row] / kWindowsTick;
    rests |= starts[row] % kWindowsTick | totals[row] % kWindowsTick;
  }
  if (rests != 0) return false;
  starts = start_ticks;
  totals = total_ticks;
  return true;
}

// Writes eight bytes at a time, so there must be room for those.
class BitWriter {
 public:
  static constexpr size_t kMostBits = 56;

  explicit BitWriter(uint8_t* start) : at_(start) {}

  void Put(uint64_t number, size_t bits) {
    word_ |= number << taken_;
    std::memcpy(at_, &word_, sizeof word_);
    taken_ += bits;
    at_ += taken_ / 8;
    word_ >>= taken_ / 8 * 8;
    taken_ %= 8;
  }

 private:
  uint8_t* at_;
  uint64_t word_ = 0;  // With the bits of the byte at `at_` that are taken.
  size_t taken_ = 0;
};

}  // namespace

void Track::StartBlock(Time start) {
  const uint32_t place = blocks_.empty() ? 0 : blocks_.back().place + blocks_.back().row_bits;
  blocks_.push_back({.start = start, .place = place});
  rows_.resize((size_t{place} + blocks_.back().row_bits) * kBlockRows / 8 + sizeof(uint64_t));
}

void Track::PackLastBlock() {
  Block block = blocks_.back();
  uint8_t* const bytes = &rows_[OffsetOf(block, 0) / 8];
  std::array<uint64_t, kBlockRows> starts{};
  std::array<uint64_t, kBlockRows> totals{};
  std::array<uint32_t, kBlockRows> ids{};
  const auto first_total = Load<Duration>(bytes + sizeof(Time));
  Duration before = TotalBefore(size_ - kBlockRows);
  Duration longest = -1;
  uint32_t lowest_id = UINT32_MAX;
  uint32_t highest_id = 0;
  bool ids_rise = true;
  for (size_t row = 0; row < kBlockRows; ++row) {
    const uint8_t* const at = bytes + row * kFullRowBytes;
    const auto total = Load<Duration>(at + sizeof(Time));
    starts[row] = Load<uint64_t>(at);
    totals[row] = total - first_total;
    ids[row] = Load<uint32_t>(at + sizeof(Time) + sizeof(Duration));
    block.longest = total - before > longest ? row : block.longest;
    longest = std::max(longest, total - std::exchange(before, total));
    ids_rise &= row == 0 || ids[row] > highest_id;
    lowest_id = std::min(lowest_id, ids[row]);
    highest_id = std::max(highest_id, ids[row]);
  }
  longest_lengths_.push_back(longest);
  blocks_.back().longest = block.longest;
  if (BitsFor(std::max(starts.back(), totals.back())) > BitWriter::kMostBits) return;

  block.total = first_total;
  block.id = lowest_id;
  block.id_step = ids_rise ? 1 : 0;
  block.unit = TurnIntoTicks(starts, totals) ? kWindowsTick : 1;
  block.start_bits = BitsFor(starts.back());
  block.total_bits = BitsFor(totals.back());
  block.id_bits = BitsFor(highest_id - lowest_id - block.id_step * (kBlockRows - 1));
  block.row_bits = block.start_bits + block.total_bits + block.id_bits;
  blocks_.back() = block;
  BitWriter writer(bytes);
  for (size_t row = 0; row < kBlockRows; ++row) {
    const uint64_t id = ids[row] - lowest_id - block.id_step * row;
    if (block.row_bits <= BitWriter::kMostBits) {
      writer.Put((id << block.total_bits | totals[row]) << block.start_bits | starts[row], block.row_bits);
      continue;
    }
    writer.Put(starts[row], block.start_bits);
    writer.Put(totals[row], block.total_bits);
    writer.Put(id, block.id_bits);
  }
}

Track::Champion Track::ChampionOf(size_t level, size_t node) const {
  if (level > 0) return longest_[level - 1][node];
  return {longest_lengths_[node], node * kBlockRows + blocks_[node].longest};
}

void Track::Finish() {
  if (empty()) return;
  rows_.resize((OffsetOf(blocks_.back(), size_ - 1) + blocks_.back().row_bits) / 8 + sizeof(uint64_t));
  rows_.shrink_to_fit();
  blocks_.shrink_to_fit();
  if (total_ == 0) longest_lengths_.clear();
  longest_lengths_.shrink_to_fit();
  longest_.clear();
  for (size_t nodes = longest_lengths_.size() / kFanOut; nodes > 0; nodes /= kFanOut) {
    std::vector<Champion> level(nodes);
    for (size_t below = 0; below < nodes * kFanOut; ++below)
      level[below / kFanOut] =
          std::ranges::max(level[below / kFanOut], ChampionOf(longest_.size(), below), {}, &Champion::length);
    longest_.push_back(std::move(level));
  }
}

size_t Track::GuessAt(Time ts) const {
  if (empty()) return 0;
  const Time start = blocks_.front().start;
  return static_cast<size_t>(static_cast<double>(std::clamp(ts, start, end_) - start) /
                             static_cast<double>(end_ - start + 1) * static_cast<double>(size_));
}

Track::Span Track::Within(TimeRange range) const {
  const size_t guess = GuessAt(range.start);
  size_t first = Seek(range.start, 0, guess);
  if (first > 0 && RangeOf(first - 1).end > range.start) --first;
  return {first, Seek(range.end, first, first + std::max(GuessAt(range.end), guess) - guess)};
}

Duration Track::BusyBefore(Time ts, size_t& near) const {
  near = Seek(ts, 0, near);
  return near == 0 ? 0 : TotalBefore(near) - std::max<Duration>(0, RangeOf(near - 1).end - ts);
}

Duration Track::BusyWithin(TimeRange range) const {
  if (range.empty()) return 0;
  const size_t guess = GuessAt(range.start);
  size_t near = guess;
  const Duration before = BusyBefore(range.start, near);
  near += GuessAt(range.end) - guess;
  return BusyBefore(range.end, near) - before;
}

Track::Champion Track::LongestOfRows(Span span) const {
  Champion best;
  Duration before = TotalBefore(span.first);
  for (size_t index = span.first; index < span.last; ++index) {
    const Duration through = TotalBefore(index + 1);
    if (through - before > best.length) best = {through - before, index};
    before = through;
  }
  return best;
}

size_t Track::Longest(Span span) const {
  if (total_ == 0) return span.first;
  Span whole{(span.first + kBlockRows - 1) / kBlockRows, span.last / kBlockRows};
  const bool lacks_tree = longest_.empty() && longest_lengths_.size() >= kFanOut;  // Before Finish.
  if (whole.first >= whole.last || lacks_tree) return LongestOfRows(span).index;
  Champion best;
  const auto beats = [&](const Champion& other) {
    return other.length > best.length || (other.length == best.length && other.index < best.index);
  };
  const auto consider = [&](const Champion& other) { best = beats(other) ? other : best; };
  const Span head{span.first, whole.first * kBlockRows};
  const Span tail{whole.last * kBlockRows, span.last};
  for (size_t level = 0; whole.first < whole.last; ++level) {
    while (whole.first < whole.last && whole.first % kFanOut != 0) consider(ChampionOf(level, whole.first++));
    while (whole.first < whole.last && whole.last % kFanOut != 0) consider(ChampionOf(level, --whole.last));
    whole = {whole.first / kFanOut, whole.last / kFanOut};
  }
  // The rows of a block are read only if its longest could win.
  for (const Span end : {head, tail}) {
    const size_t block = end.first / kBlockRows;
    if (end.count() > 0 && (block == longest_lengths_.size() || beats({longest_lengths_[block], end.first})))
      consider(LongestOfRows(end));
  }
  return best.index;
}

std::optional<size_t> Track::Find(Time ts, Duration tolerance) const {
  const size_t after = Seek(ts + 1, 0, 0);
  const Duration to_before = after > 0 ? ts - RangeOf(after - 1).end : kMaxTime;
  const Duration to_after = after < size() ? StartOf(after) - ts : kMaxTime;
  if (empty() || std::min(to_before, to_after) > tolerance) return std::nullopt;
  return to_before <= to_after ? after - 1 : after;
}

size_t Track::Seek(Time ts, size_t from, size_t guess) const {
  if (from >= size_ || StartOf(from) >= ts) return std::min(from, size_);
  // The last block that starts before `ts`: first by steps that double, then by halving.
  size_t low = std::min(std::max(guess, from) / kBlockRows, blocks_.size() - 1);
  size_t high = low + 1;
  for (size_t step = 1; blocks_[low].start >= ts; step *= 2) {
    high = low;
    low -= std::min(step, low);
  }
  for (size_t step = 1; high < blocks_.size() && blocks_[high].start < ts; step *= 2) {
    low = high;
    high = std::min(high + step, blocks_.size());
  }
  while (high - low > 1) {
    const size_t middle = low + (high - low) / 2;
    (blocks_[middle].start < ts ? low : high) = middle;
  }
  const Block& block = blocks_[low];
  const size_t count = std::min(kBlockRows, size_ - low * kBlockRows);
  size_t row = 0;
  for (size_t step = kBlockRows / 2; step > 0; step /= 2) {
    const size_t probe = std::min(row + step, count - 1);
    row = Read(block, probe, 0, block.start_bits) * block.unit < static_cast<uint64_t>(ts - block.start)
              ? probe
              : row;
  }
  return low * kBlockRows + row + 1;
}

bool HasBusyColumn(const Track& track, const Columns& columns, float least) {
  const auto need = static_cast<Duration>(least * columns.nanoseconds);
  std::vector<Track::Span> spans{track.Within(columns.range)};
  while (!spans.empty()) {
    const auto [first, last] = spans.back();
    spans.pop_back();
    if (first == last || track.TotalOf(first, last) < need) continue;
    const int left = static_cast<int>(std::max(0.0, columns.Of(track.StartOf(first))));
    const int right = static_cast<int>(std::max(0.0, columns.Of(track.StartOf(last - 1))));
    const size_t middle =
        left == right ? first
                      : track.Seek(columns.StartOf((left + right + 1) / 2), first, (first + last) / 2);
    if (middle == first || middle >= last) return true;
    spans.insert(spans.end(), {{first, middle}, {middle, last}});
  }
  return false;
}

}  // namespace stallscope::timeline

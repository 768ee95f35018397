#include "timeline/track.h"

#include <array>
#include <bit>

namespace stallscope::timeline {
namespace {

constexpr size_t kFanOut = 8;
constexpr Duration kWindowsTick = 100;

uint8_t BitsFor(uint64_t number) { return static_cast<uint8_t>(std::bit_width(number)); }

}  // namespace

void Track::Add(TimeRange range, uint32_t id) {
  if (size_ % kBlockRows == 0) {
    if (!empty()) PackLastBlock();
    const uint32_t place = empty() ? 0 : blocks_.back().place + blocks_.back().row_bits;
    blocks_.push_back({.start = std::max(range.start, end_), .place = place});
    rows_.resize((size_t{place} + blocks_.back().row_bits) * kBlockRows / 8 + sizeof(uint64_t));
  }
  const Time start = std::max(range.start, end_);
  end_ = std::max(start, range.end);
  total_ += end_ - start;
  uint8_t* const row = &rows_[OffsetOf(blocks_.back(), size_++) / 8];
  const Duration offset = start - blocks_.back().start;
  std::memcpy(row, &offset, sizeof offset);
  std::memcpy(row + sizeof offset, &total_, sizeof total_);
  std::memcpy(row + sizeof offset + sizeof total_, &id, sizeof id);
}

void Track::PackLastBlock() {
  const size_t first = size_ - kBlockRows;
  std::array<Time, kBlockRows> starts{};
  std::array<Duration, kBlockRows> totals{};
  std::array<uint32_t, kBlockRows> ids{};
  for (size_t row = 0; row < kBlockRows; ++row) {
    starts[row] = StartOf(first + row);
    totals[row] = TotalBefore(first + row + 1);
    ids[row] = IdOf(first + row);
  }
  Block& block = blocks_.back();
  if (BitsFor(std::max(starts.back() - block.start, totals.back() - totals.front())) > 56) return;
  block.total = totals.front();
  block.id = std::ranges::min(ids);
  for (Time& start : starts) start -= block.start;
  for (Duration& total : totals) total -= block.total;
  const auto is_in_ticks = [](Duration offset) { return offset % kWindowsTick == 0; };
  if (std::ranges::all_of(starts, is_in_ticks) && std::ranges::all_of(totals, is_in_ticks)) {
    block.unit = kWindowsTick;
    for (Time& start : starts) start /= kWindowsTick;
    for (Duration& total : totals) total /= kWindowsTick;
  }
  block.start_bits = BitsFor(starts.back());
  block.total_bits = BitsFor(totals.back());
  block.id_bits = BitsFor(std::ranges::max(ids) - block.id);
  block.row_bits = block.start_bits + block.total_bits + block.id_bits;
  uint8_t* at = &rows_[OffsetOf(block, 0) / 8];
  uint64_t word = 0;  // With the bits of the byte at `at` that are taken.
  size_t taken = 0;
  const auto put = [&](uint64_t number, size_t bits) {
    word |= number << taken;
    std::memcpy(at, &word, sizeof word);
    taken += bits;
    at += taken / 8;
    word >>= taken / 8 * 8;
    taken %= 8;
  };
  for (size_t row = 0; row < kBlockRows; ++row) {
    put(starts[row], block.start_bits);
    put(totals[row], block.total_bits);
    put(ids[row] - block.id, block.id_bits);
  }
}

void Track::Finish() {
  if (empty()) return;
  rows_.resize((OffsetOf(blocks_.back(), size_ - 1) + blocks_.back().row_bits) / 8 + sizeof(uint64_t));
  rows_.shrink_to_fit();
  blocks_.shrink_to_fit();
  longest_.clear();
  std::vector<Champion> level(total_ == 0 ? 0 : size_ / kBlockRows);
  for (size_t block = 0; block < level.size(); ++block)
    level[block] = LongestOfRows({block * kBlockRows, (block + 1) * kBlockRows});
  while (!level.empty()) {
    std::vector<Champion> above(level.size() / kFanOut);
    for (size_t node = 0; node < above.size(); ++node)
      above[node] =
          std::ranges::max(std::span(level).subspan(node * kFanOut, kFanOut), {}, &Champion::length);
    longest_.push_back(std::exchange(level, std::move(above)));
  }
}

Track::Span Track::Within(TimeRange range) const {
  size_t first = Seek(range.start, 0, 0);
  if (first > 0 && RangeOf(first - 1).end > range.start) --first;
  return {first, Seek(range.end, first, first)};
}

Duration Track::BusyWithin(TimeRange range) const {
  const auto [first, last] = Within(range);
  if (first == last) return 0;
  return TotalOf(first, last) - std::max<Duration>(0, range.start - StartOf(first)) -
         std::max<Duration>(0, RangeOf(last - 1).end - range.end);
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
  if (whole.first >= whole.last || longest_.empty()) return LongestOfRows(span).index;
  Champion best;
  const auto beats = [&](const Champion& other) {
    return other.length > best.length || (other.length == best.length && other.index < best.index);
  };
  const auto consider = [&](const Champion& other) { best = beats(other) ? other : best; };
  const Span head{span.first, whole.first * kBlockRows};
  const Span tail{whole.last * kBlockRows, span.last};
  for (size_t level = 0; whole.first < whole.last; ++level) {
    while (whole.first < whole.last && whole.first % kFanOut != 0) consider(longest_[level][whole.first++]);
    while (whole.first < whole.last && whole.last % kFanOut != 0) consider(longest_[level][--whole.last]);
    whole = {whole.first / kFanOut, whole.last / kFanOut};
  }
  // The rows of a block are read only if its longest could win.
  for (const Span end : {head, tail}) {
    const size_t block = end.first / kBlockRows;
    if (end.count() > 0 &&
        (block == longest_.front().size() || beats({longest_.front()[block].length, end.first})))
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

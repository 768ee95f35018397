// Walks the kernel's ring-buffer pages (kernel/trace/ring_buffer.c). Inline: this is the hot loop.
#pragma once

#include "formats/tracedat/file.h"

namespace stallscope::tracedat {

namespace page_layout {
inline constexpr uint64_t kSizeMask = (1U << 27) - 1;
inline constexpr uint64_t kEventsLost = 1U << 31;
inline constexpr uint64_t kLostCountStored = 1U << 30;
inline constexpr uint32_t kPadding = 29;
inline constexpr uint32_t kTimeExtend = 30;
inline constexpr uint32_t kDeltaBits = 27;
inline constexpr uint64_t kAbsoluteTimeMask = (uint64_t{1} << 59) - 1;
}  // namespace page_layout

// False if a record does not fit; those before it have been visited.
template <typename Visitor>
bool WalkRecords(const File& file, uint64_t stamp, Bytes records, Visitor& visitor) {
  using namespace page_layout;
  const bool big = file.big_endian;
  const uint8_t* at = records.data();
  const uint8_t* const end = at + records.size();
  while (end - at >= 4) {
    const auto head = Load<uint32_t>(at, big);
    const uint32_t type = big ? head >> kDeltaBits : head & 31;
    const uint32_t delta = big ? head & kSizeMask : head >> 5;
    at += 4;
    size_t size = type * 4;
    if (type == 0 || type >= kPadding) [[unlikely]] {
      if (type == kPadding && delta == 0) return true;
      if (end - at < 4) return false;
      const uint64_t word = Load<uint32_t>(at, big);
      at += 4;
      if (type > kPadding) {
        const uint64_t time = (word << kDeltaBits) + delta;
        stamp = type == kTimeExtend ? stamp + time : (stamp & ~kAbsoluteTimeMask) | time;
        continue;
      }
      if (word < 4) return false;
      size = (word - 4 + 3) & ~uint64_t{3};
      if (type == kPadding) {
        stamp += delta;
        at += std::min<size_t>(size, end - at);
        continue;
      }
    }
    if (size > static_cast<size_t>(end - at) || size < Payload::kCommonSize) return false;
    stamp += delta;
    const Time ts = file.ToNanoseconds(stamp);
    if (ts <= -kMaxTime || ts >= kMaxTime) return false;
    visitor.OnRecord(ts, Payload{{at, size}, big});
    at += size;
  }
  return at == end;
}

// The visitor has:
//   OnRecord(Time, Payload)
//   OnLoss(uint64_t count)  events were lost before the next record; 0 if the kernel had no room to count
//   OnDamage()              the rest of a page cannot be read
template <typename Visitor>
void WalkPages(const File& file, uint32_t page_size, Bytes pages, Visitor& visitor) {
  using namespace page_layout;
  for (size_t offset = 0; offset < pages.size(); offset += page_size) {
    const Bytes page = Slice(pages, offset, page_size);
    ByteReader header(page, file.big_endian);
    const uint64_t stamp = header.U64();
    const uint64_t commit = header.Word(file.long_size);
    const uint64_t size = commit & kSizeMask;
    const bool is_cut = page.size() < page_size;
    if (file.page_data_offset + size > page_size) {
      visitor.OnDamage();
      continue;
    }
    if ((commit & kEventsLost) != 0) {
      ByteReader after(Slice(page, file.page_data_offset + size), file.big_endian);
      visitor.OnLoss((commit & kLostCountStored) != 0 ? after.Word(file.long_size) : 0);
    }
    if (!WalkRecords(file, stamp, Slice(page, file.page_data_offset, size), visitor) && !is_cut)
      visitor.OnDamage();
  }
}

}  // namespace stallscope::tracedat

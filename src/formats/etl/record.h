// One ETL record, whichever of the seven kinds of header it has.
#pragma once

#include "base/bytes.h"
#include "formats/etl/providers.h"

namespace stallscope::etl {

struct Record {
  enum class Kind : uint8_t {
    kKernel,   // System, compact system and PerfInfo headers.
    kClassic,  // Classic and instance headers.
    kEvent,    // Manifest and TraceLogging events.
    kMessage,  // WPP.
  };
  static constexpr int32_t kNoId = -1;

  Bytes bytes;
  Bytes payload;
  Guid provider;
  int64_t ticks = 0;  // Zero for a message without a time.
  int32_t pid = kNoId;
  int32_t tid = kNoId;
  uint16_t id = 0;  // The opcode, for kinds that have no id of their own.
  uint16_t version = 0;
  Kind kind = Kind::kKernel;
  uint8_t pointer_size = 8;  // Each record has its own.

  uint8_t header_type() const { return bytes[2]; }
  uint8_t opcode() const { return kind == Kind::kEvent ? bytes[45] : static_cast<uint8_t>(id); }
  Guid activity() const { return kind == Kind::kEvent ? Load<Guid>(&bytes[64]) : Guid{}; }
  bool is_plain_text() const { return kind == Kind::kEvent && (bytes[4] & 0x04) != 0; }

  enum ItemType : uint16_t {
    kRelatedActivity = 1,
    kStack32 = 5,
    kStack64 = 6,
    kSchema = 11,
    kProviderTraits = 12
  };
  // The data of an extended item; empty if there is none of that type.
  Bytes Item(ItemType type) const;
};

// The kinds other than kKernel.
bool ParseUserRecord(Bytes rest, Record& record);

// False if no whole record starts at `rest`.
inline bool ParseRecord(Bytes rest, Record& record) {
  if (rest.size() < 16) return ParseUserRecord(rest, record);
  const uint8_t* const at = rest.data();
  const uint8_t type = at[2];
  const bool is_perf_info = type == 16 || type == 17;
  if (!(is_perf_info || (type >= 1 && type <= 4)) || (at[3] & 0xD0) != 0xC0)
    return ParseUserRecord(rest, record);
  // The version's high byte counts the hardware counters and the PEBS index that precede the payload.
  const size_t header = (is_perf_info ? 16 : (type <= 2 ? 32 : 24)) + 8 * ((at[1] & 7) + (at[1] >> 7));
  const size_t size = Load<uint16_t>(at + 4);
  if (size < header || size > rest.size()) return false;
  record.bytes = rest.first(size);
  record.payload = record.bytes.subspan(header);
  record.provider = kGuidOfGroup[at[7]];
  record.ticks = Load<int64_t>(at + (is_perf_info ? 8 : 16));
  record.tid = is_perf_info ? Record::kNoId : Load<int32_t>(at + 8);
  record.pid = is_perf_info ? Record::kNoId : Load<int32_t>(at + 12);
  record.id = at[6];
  record.version = at[0];
  record.kind = Record::Kind::kKernel;
  record.pointer_size = type == 1 || type == 3 || type == 16 ? 4 : 8;
  return true;
}

// Calls `visit` with each record of a buffer's content. False if it met something unreadable,
// or if `visit` gave false.
template <typename Visit>
bool WalkRecords(Bytes content, Visit visit) {
  Record record;
  for (size_t at = 0; at + 4 <= content.size(); at += (record.bytes.size() + 7) & ~size_t{7}) {
    if (!ParseRecord(content.subspan(at), record)) return Load<uint32_t>(&content[at]) == UINT32_MAX;
    if (!visit(record)) return false;
  }
  return true;
}

}  // namespace stallscope::etl

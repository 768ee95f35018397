#include "formats/etl/record.h"

namespace stallscope::etl {
namespace {

constexpr size_t kEventHeaderSize = 80;

// Calls `visit(type, data)` with each extended item. Gives where the payload starts, or 0 for damage.
template <typename Visit>
size_t WalkItems(Bytes record, Visit visit) {
  size_t offset = kEventHeaderSize;
  for (bool more = (record[4] & 1) != 0; more;) {
    ByteReader item(Slice(record, offset));
    item.Skip(2);  // Its total size, which some writers leave zero.
    const uint16_t type = item.U16();
    more = (item.U16() & 1) != 0;
    const Bytes data = item.Take(item.U16());
    if (!item.ok()) return 0;
    visit(type, data);
    offset += std::max<size_t>(Load<uint16_t>(&record[offset]), (item.position() + 7) & ~size_t{7});
  }
  return std::min(offset, record.size());
}

bool ParseMessage(Record& record) {
  ByteReader reader(record.bytes);
  reader.Skip(4);
  record.kind = Record::Kind::kMessage;
  record.id = reader.U16();
  const uint16_t options = reader.U16();
  if ((options & 0x01) != 0) reader.Skip(4);
  if ((options & 0x04) != 0) {
    record.provider.low = reader.U32();
  } else if ((options & 0x02) != 0) {
    record.provider = reader.Read<Guid>();
  }
  if ((options & 0x18) != 0) record.ticks = reader.I64();
  if ((options & 0x20) != 0) {
    record.tid = reader.I32();
    record.pid = reader.I32();
  }
  record.pointer_size = (options & 0x40) != 0 ? 4 : 8;
  record.payload = reader.rest();
  return reader.ok();
}

}  // namespace

Bytes Record::Item(ItemType type) const {
  Bytes found;
  if (kind == Kind::kEvent) {
    WalkItems(bytes, [&](uint16_t item_type, Bytes data) { found = item_type == type ? data : found; });
  }
  return found;
}

bool ParseUserRecord(Bytes rest, Record& record) {
  if (rest.size() < 8) return false;
  const size_t size = Load<uint16_t>(rest.data());
  if (size < 8 || size > rest.size()) return false;
  record = {.bytes = rest.first(size)};
  if ((rest[3] & 0xD0) == 0x90) return ParseMessage(record);
  const uint8_t type = rest[2];
  const bool is_event = type == 18 || type == 19;
  size_t header = is_event ? kEventHeaderSize : 0;
  if (type == 10 || type == 20) header = 48;
  if (type == 11 || type == 21) header = 72;
  if (header == 0 || size < header || (rest[3] & 0xD0) != 0xC0) return false;
  record.kind = is_event ? Record::Kind::kEvent : Record::Kind::kClassic;
  record.pointer_size = type == 10 || type == 11 || type == 18 ? 4 : 8;
  record.tid = Load<int32_t>(&rest[8]);
  record.pid = Load<int32_t>(&rest[12]);
  record.ticks = Load<int64_t>(&rest[16]);
  record.provider = Load<Guid>(&rest[24]);
  record.id = is_event ? Load<uint16_t>(&rest[40]) : rest[4];
  record.version = is_event ? rest[42] : Load<uint16_t>(&rest[6]);
  if (is_event) {
    // If the items are damaged, they are shown as part of the payload.
    header = std::max(header, WalkItems(record.bytes, [](uint16_t, Bytes) {}));
  }
  record.payload = record.bytes.subspan(header);
  return true;
}

}  // namespace stallscope::etl

// What CodeView's symbols and types share: records of a 16-bit length, a 16-bit kind and a body.
#pragma once

#include "base/bytes.h"

namespace stallscope::symbols {

// Calls `visit(kind, ByteReader body)`, until the records end or one is cut.
template <typename Visit>
void ForEachRecord(Bytes records, Visit visit) {
  for (ByteReader reader(records); reader.remaining() > 0;) {
    ByteReader body(reader.Take(reader.U16()));
    const uint16_t kind = body.U16();
    if (!body.ok()) return;
    visit(kind, body);
  }
}

// A section's number, from 1, and an offset in it, as one number that sorts.
using SectionAddress = uint64_t;
constexpr SectionAddress InSection(uint64_t section, uint32_t offset) { return section << 32 | offset; }

inline SectionAddress ReadOffsetAndSection(ByteReader& reader) {
  const uint32_t offset = reader.U32();
  return InSection(reader.U16(), offset);
}

}  // namespace stallscope::symbols

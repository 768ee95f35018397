// Damage to compressed bytes only ever reaches zstd's checks, so these seeds hold their content plainly.
#include "builders/byte_writer.h"
#include "exercise.h"
#include "support/made_recording.h"

namespace stallscope::fuzz {
namespace {

using builders::ByteWriter;

// Its two sizes, and a zstd frame of one raw block with no checksum (RFC 8878, 3.1.1).
std::string AsRawFrame(Bytes plain) {
  const uint32_t last_raw_block = plain.size() << 3 | 1;
  const ByteWriter frame = ByteWriter()
                               .U32(0xFD2FB528)
                               .U8(0xA0)
                               .U32(plain.size())
                               .U16(last_raw_block & 0xFFFF)
                               .U8(last_raw_block >> 16)
                               .Raw(AsText(plain));
  return ByteWriter().U32(frame.size()).U32(plain.size()).Raw(frame.bytes).bytes;
}

std::string WithoutCompression(const std::string& journal) {
  constexpr size_t kEntryHeaderSize = 16;
  const Result<tracedat::Journal> split = tracedat::SplitJournal({AsBytes(journal)});
  const size_t start =
      split->entries.front().content.bytes.data() - AsBytes(journal).data() - kEntryHeaderSize;
  ByteWriter plain = ByteWriter().Raw(journal.substr(0, start));
  std::vector<uint8_t> scratch;
  for (const tracedat::JournalEntry& entry : split->entries) {
    plain.U16(entry.id).U16(static_cast<uint16_t>(entry.buffer)).U32(entry.cpu);
    plain.Raw(AsRawFrame(Expand(entry.content, scratch)));
  }
  return plain.bytes;
}

}  // namespace

std::vector<std::string> RecordingSeeds() {
  const std::string journal = WithoutCompression(testing::JournalOfEverything());
  return {journal, testing::AsTraceDat(journal)};
}

}  // namespace stallscope::fuzz

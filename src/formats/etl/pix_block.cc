#include "formats/etl/pix_block.h"

#include <fmt/core.h>

#include <optional>

#include "base/printf.h"
#include "base/text.h"

namespace stallscope::etl {
namespace {

constexpr uint64_t kEndOfBlock = 0xFFF80;
constexpr int kTimeShift = 20;
constexpr uint64_t kTimeSpan = uint64_t{1} << 44;
constexpr uint64_t kLongestStatedSize = 127;
constexpr uint64_t kNarrowTextBit = uint64_t{1} << 54;

class Words : public PrintfArguments {
 public:
  explicit Words(ByteReader& reader) : reader_(reader) {}

  uint64_t NextNumber(size_t /*size*/) override { return reader_.U64(); }
  std::string NextPointer(std::string_view& /*format*/) override {
    return fmt::format("{:#x}", reader_.U64());
  }

  // Text behind a word that describes it.
  std::string NextText() override {
    const uint64_t description = reader_.U64();
    if (description == 0) return "(null)";
    reader_.Skip(description >> 60);  // Copied from an unaligned address.
    const bool in_16_byte_pieces = ((description >> 55) & 31) == 16;
    return Text((description & kNarrowTextBit) != 0, description >> 60, in_16_byte_pieces ? 16 : 8);
  }

  std::string Text(bool narrow, size_t lead = 0, size_t piece = 8) {
    const size_t start = reader_.position() - lead;
    std::string text = narrow ? ValidUtf8(reader_.Text()) : Utf16ToUtf8(reader_.WideText());
    reader_.Skip(std::min((piece - (reader_.position() - start) % piece) % piece, reader_.remaining()));
    return text;
  }

  std::string Format(const std::string& format) { return FormatPrintf(format, 4, 8, *this); }

 private:
  ByteReader& reader_;
};

std::optional<PixEntry> ReadOldEntry(uint64_t head, ByteReader& reader) {
  const uint64_t type = (head >> 10) & 0x3EF;
  PixEntry entry{.on_gpu_context = ((head >> 10) & 0x10) != 0};
  if (type == 1 || type == 2) {
    entry.kind = PixEntry::Kind::kBegin;
  } else if (type == 7 || type == 8) {
    entry.kind = PixEntry::Kind::kMarker;
  } else if (type != 0) {
    return std::nullopt;
  }
  reader.Skip((type != 0 ? 8 : 0) + (entry.on_gpu_context ? 8 : 0));  // Colour and context.
  Words words(reader);
  if (type != 0) entry.text = words.NextText();
  if (type == 1 || type == 7) entry.text = words.Format(entry.text);
  return entry;
}

std::optional<PixEntry> ReadEntry(uint64_t head, ByteReader& reader) {
  const uint64_t size = head & 0x7F;
  if (size == 0) return ReadOldEntry(head, reader);
  const uint64_t type = (head >> 7) & 31;
  const uint64_t metadata = (head >> 12) & 0xFF;
  if (type > 2) return std::nullopt;
  PixEntry entry{.kind = static_cast<PixEntry::Kind>(type), .on_gpu_context = (metadata & 1) != 0};
  const bool size_is_exact = size < kLongestStatedSize;
  ByteReader body(size_is_exact ? reader.Take((size - 1) * 8) : reader.rest());
  if (entry.kind != PixEntry::Kind::kEnd) {
    body.Skip((metadata >> 4 == 0xF ? 8 : 0) + (entry.on_gpu_context ? 8 : 0));
    Words words(body);
    entry.text = words.Text((metadata & 2) != 0);
    // Without arguments the text is no format, and "100%" stays as it is.
    if (body.remaining() > 0) entry.text = words.Format(entry.text);
  }
  if (!size_is_exact) reader.Skip(std::max<size_t>(body.position(), (size - 1) * 8));
  return entry;
}

}  // namespace

PixBlock ParsePixBlock(Bytes block, size_t pointer_size) {
  ByteReader reader(block);
  reader.Skip(2 * pointer_size + 4);
  const bool is_cpu_block = reader.U32() == 0;
  PixBlock parsed;
  parsed.tid = reader.I32();
  parsed.pid = reader.I32();
  uint64_t ticks = reader.U64();
  reader.Skip(8);
  parsed.damaged = !reader.ok();
  while (is_cpu_block && reader.remaining() >= 8 && !parsed.damaged) {
    const uint64_t head = reader.U64();
    if (head == kEndOfBlock || head == 0) break;
    std::optional<PixEntry> entry = ReadEntry(head, reader);
    parsed.damaged = !entry || !reader.ok();
    if (parsed.damaged) break;
    // An entry has the low 44 bits of its time. The nearest time with those bits survives the wrap,
    // and also a first entry that was stamped just before its block.
    const uint64_t forward = ((head >> kTimeShift) - ticks) % kTimeSpan;
    ticks += forward < kTimeSpan / 2 ? forward : forward - kTimeSpan;
    entry->ticks = static_cast<int64_t>(ticks);
    parsed.entries.push_back(std::move(*entry));
  }
  return parsed;
}

}  // namespace stallscope::etl

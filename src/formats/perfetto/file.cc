#include "formats/perfetto/file.h"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include "base/text.h"
#include "formats/archive/spool.h"
#include "formats/perfetto/field_numbers.h"
#include "formats/perfetto/wire.h"

namespace stallscope::perfetto {
namespace {

constexpr uint8_t kPacketKey = 0x0a;
// The last field of a packet that the service writes about every ten seconds.
constexpr std::string_view kMarkerBytes = "\x82\x47\x7a\x76\xb2\x8d\x42\xba\x81\xdc\x33\x32\x6d\x57\xa0\x79";

bool IsTypicalOfPacket(const WireField& field) {
  using namespace packet;
  constexpr uint32_t kMessages[] = {kFtraceEvents,    kProcessTree,           kClockSnapshot,
                                    kTrackEvent,      kInternedData,          kDeflated,
                                    kGpuCounterEvent, kGpuRenderStage,        kTrackDescriptor,
                                    kPerfSample,      kFrameTimeline,         kZstdCompressed,
                                    kSystemInfo,      kSynchronizationMarker, kTraceConfig};
  if (field.has_bytes()) return std::ranges::count(kMessages, field.number) > 0;
  return field.type == WireField::Type::varint && (field.number == kSequenceId || field.number == kTimestamp);
}

// Gives its output piece by piece, and stops at damage, or when `take` says so. False unless it reached the
// end.
bool Inflate(Bytes packed, std::vector<uint8_t>& piece, const std::function<bool(Bytes)>& take) {
  z_stream stream{};
  constexpr int kZlibOrGzip = MAX_WBITS + 32;
  if (inflateInit2(&stream, kZlibOrGzip) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, int (*)(z_stream*)> closer(&stream, inflateEnd);
  stream.next_in = const_cast<uint8_t*>(packed.data());
  stream.avail_in = static_cast<uInt>(packed.size());
  int status = Z_OK;
  while (status == Z_OK) {
    stream.next_out = piece.data();
    stream.avail_out = piece.size();
    status = inflate(&stream, Z_NO_FLUSH);
    if (!take({piece.data(), piece.size() - stream.avail_out})) return false;
  }
  return status == Z_STREAM_END;
}

bool ExpandZstd(Bytes packed, std::vector<uint8_t>& piece, const std::function<bool(Bytes)>& take) {
  const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  for (ZSTD_inBuffer in{packed.data(), packed.size(), 0};;) {
    ZSTD_outBuffer out{piece.data(), piece.size(), 0};
    const size_t wanted = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(wanted) != 0 || !take({piece.data(), out.pos})) return false;
    if (in.pos == in.size && (wanted == 0 || out.pos < out.size)) return wanted == 0;
  }
}

class Splitter {
 public:
  explicit Splitter(File& file) : file_(file), bytes_(file.input.bytes) {}

  Status Split() {
    for (size_t at = 0; at < bytes_.size();) {
      WireReader reader(bytes_.subspan(at));
      WireField field;
      const bool is_whole = bytes_[at] == kPacketKey && reader.Next(field);
      if (!is_whole && SkipDamage(at)) continue;
      if (!is_whole) field = CutField(reader.rest());
      const size_t end = is_whole ? bytes_.size() - reader.rest().size() : bytes_.size();
      if (const Status added = AddPacket(at, end, field.bytes); !added) return added;
      at = end;
    }
    if (written_ > 0) {
      const Result<InputFile> expanded = spool_.Finish();
      if (!expanded) return expanded.error();
      file_.expanded = *expanded;
    }
    for (const Run& run : runs_)
      file_.runs.push_back(Slice(run.is_expanded ? file_.expanded.bytes : bytes_, run.start, run.size));
    return Done{};
  }

 private:
  struct Run {
    uint64_t start = 0;
    uint64_t size = 0;
    bool is_expanded = false;
  };

  // False if the file simply ends in this packet.
  bool SkipDamage(size_t& at) {
    const size_t marker = AsText(bytes_).find(kMarkerBytes, at);
    const bool has_marker = marker != std::string_view::npos;
    if (!has_marker && bytes_[at] == kPacketKey) {
      file_.is_cut = true;
      file_.problems.Add("truncated",
                         fmt::format("the file ends at byte {}, in a packet that starts at byte {}",
                                     FormatCount(bytes_.size()), FormatCount(at)));
      return false;
    }
    const size_t next = has_marker ? marker + kMarkerBytes.size() : bytes_.size();
    file_.problems.Add("damaged_buffer", fmt::format("no packet starts at byte {}, so {} bytes are left out",
                                                     FormatCount(at), FormatCount(next - at)));
    file_.is_cut = file_.is_cut || !has_marker;
    runs_.emplace_back();
    at = next;
    return true;
  }

  Status AddPacket(size_t start, size_t end, Bytes content) {
    const auto is_packed = [](const WireField& field) {
      return field.has_bytes() &&
             (field.number == packet::kDeflated || field.number == packet::kZstdCompressed);
    };
    WireReader reader(content);
    for (WireField field; reader.Next(field);) {
      if (is_packed(field)) return Expand(field, start);
    }
    if (const WireField cut = CutField(reader.rest()); is_packed(cut)) return Expand(cut, start);
    if (runs_.empty() || runs_.back().is_expanded || runs_.back().size == 0) runs_.push_back({start});
    runs_.back().size = end - runs_.back().start;
    return Done{};
  }

  Status Expand(const WireField& field, size_t at) {
    const uint64_t start = written_;
    Status status = Done{};
    const auto take = [&](Bytes piece) {
      written_ += piece.size();
      if (written_ - start > kMaxExpandedPacket) {
        status = Error{fmt::format("the packet at byte {} expands to more than the limit of {}",
                                   FormatCount(at), FormatBytes(kMaxExpandedPacket))};
      } else if (!piece.empty()) {
        status = spool_.Write(piece);
      }
      return static_cast<bool>(status);
    };
    piece_.resize(64 << 10);
    const bool is_whole =
        (field.number == packet::kDeflated ? Inflate : ExpandZstd)(field.bytes, piece_, take);
    // Damage is found only by the checksum, so what came out before it cannot be trusted.
    if (is_whole || file_.is_cut) {
      if (written_ > start) runs_.push_back({start, written_ - start, true});
    } else {
      file_.problems.Add("damaged_buffer",
                         fmt::format("the compressed packet at byte {} cannot be expanded", FormatCount(at)));
      runs_.emplace_back();
    }
    return status;
  }

  File& file_;
  Bytes bytes_;
  std::vector<Run> runs_;
  archive::Spool spool_{archive::UnpackLimitOf(bytes_.size())};
  uint64_t written_ = 0;
  std::vector<uint8_t> piece_;
};

}  // namespace

bool IsPerfetto(Bytes bytes) {
  constexpr int kPacketsTried = 4;
  constexpr uint64_t kLongestAsciiSize = 127;
  bool is_typical = false;
  WireReader packets(bytes);
  for (int tried = 0; tried < kPacketsTried && !packets.rest().empty(); ++tried) {
    if (packets.rest().front() != kPacketKey) return is_typical && tried > 1;
    WireField whole;
    const bool is_cut = !packets.Next(whole);
    if (is_cut) whole = CutField(packets.rest());
    // A short text that starts with a line break reads as a packet that is cut.
    if (is_cut && (tried > 0 || whole.value <= kLongestAsciiSize)) return is_typical;
    WireReader fields(whole.bytes);
    bool has_typical = false;
    for (WireField field; fields.Next(field);) has_typical = has_typical || IsTypicalOfPacket(field);
    if (is_cut) return has_typical || IsTypicalOfPacket(CutField(fields.rest()));
    if (!fields.rest().empty()) return is_typical && tried > 1;
    is_typical = is_typical || has_typical;
  }
  return is_typical;
}

void File::ForEachPacket(const std::function<void(Bytes, bool)>& visit) const {
  for (const Bytes& run : runs) {
    WireReader reader(run);
    for (WireField field; reader.Next(field);) {
      if (field.number == kTracePacket && !field.bytes.empty()) visit(field.bytes, false);
    }
    const WireField cut = is_cut && &run == &runs.back() ? CutField(reader.rest()) : WireField();
    if (!cut.bytes.empty()) {
      visit(cut.bytes, true);
    } else if (run.empty() || !reader.rest().empty()) {
      visit({}, false);
    }
  }
}

Result<File> Open(const InputFile& input) {
  File file{.input = input};
  if (const Status split = Splitter(file).Split(); !split) return split.error();
  return file;
}

}  // namespace stallscope::perfetto

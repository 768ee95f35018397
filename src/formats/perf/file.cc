#include "formats/perf/file.h"

#include <fmt/core.h>
#include <zstd.h>

#include "base/text.h"
#include "formats/archive/spool.h"
#include "formats/perf/records.h"
#include "formats/tracedat/metadata.h"

namespace stallscope::perf {
namespace {

constexpr std::string_view kPerfMagic = "PERFILE2";
constexpr std::string_view kSwappedPerfMagic = "2ELIFREP";
constexpr uint64_t kPipeHeaderSize = 16;
constexpr size_t kRecordBlockSize = 1 << 20;
constexpr size_t kSmallestAttribute = 64;

enum Feature : uint64_t {
  kFeatureTracingData = 1,
  kFeatureBuildIds = 2,
  kFeatureRelease = 4,
  kFeatureArchitecture = 6,
  kFeatureCpuCount = 7,
  kFeatureEventNames = 12,
  kFeatureFolder = 24,
  kFeatureClockData = 29,
};

std::string_view TakeSizedText(ByteReader& reader) { return TextUpToZero(reader.Take(reader.U32())); }

class Opener {
 public:
  explicit Opener(Bytes bytes) : bytes_(bytes), ids_left_(bytes.size() / sizeof(uint64_t)) {}

  Result<File> Run() {
    ByteReader header(bytes_);
    header.Skip(kPerfMagic.size());
    file_.is_pipe = header.U64() == kPipeHeaderSize;
    if (file_.is_pipe) {
      AddRecords(header.rest(), true);
    } else if (const Status read = ReadSections(header); !read) {
      return read.error();
    }
    if (const Status unpacked = Unpack(); !unpacked) return unpacked.error();
    if (file_.attributes.empty()) return EndsInside("list of what was recorded");
    if (too_many_attributes_)
      return Error{fmt::format("it records more than {} kinds of event", kMaxAttributes)};
    if (is_folder_) return Error{"it is the head of a perf.data folder; record without --threads"};
    TabulateIds();
    return std::move(file_);
  }

 private:
  Error EndsInside(std::string_view part) const {
    return {fmt::format(
        "the file is cut short or damaged: it ends at byte {}, inside the {} and before any event",
        bytes_.size(), part)};
  }

  void ReportCut(std::string_view where) {
    if (file_.kernel.problems.Count("truncated") == 0)
      file_.kernel.problems.Add("truncated",
                                fmt::format("the file ends at byte {}, {}", bytes_.size(), where));
  }

  // An offset and a size. `whole` is cleared if the file lacks some of it.
  Bytes TakeSection(ByteReader& reader, bool& whole) const {
    const uint64_t offset = reader.U64();
    const uint64_t size = reader.U64();
    const Bytes section = Slice(bytes_, offset, size);
    whole = whole && reader.ok() && section.size() == size;
    return section;
  }

  Status ReadSections(ByteReader& header) {
    constexpr size_t kSectionSize = 16;
    const uint64_t entry_size = header.U64();
    bool whole = true;
    ByteReader entries(TakeSection(header, whole));
    const uint64_t data_offset = header.U64();
    const uint64_t data_size = header.U64();
    header.Skip(kSectionSize);
    const uint64_t features = header.U64();  // Of 256, of which fewer than 64 have a meaning.
    if (!header.ok() || !whole || entry_size < kSmallestAttribute + kSectionSize) return EndsInside("header");
    while (entries.remaining() >= entry_size) {
      const Bytes attribute = entries.Take(entry_size - kSectionSize);
      AddAttribute(attribute, TakeSection(entries, whole));
    }
    // perf fills in the size, and adds the features, only when it ends.
    const Bytes data = Slice(bytes_, data_offset, data_size == 0 ? UINT64_MAX : data_size);
    const bool is_finished = data_size != 0 && data.size() == data_size;
    if (!is_finished) ReportCut("before the formats of its tracepoints, which perf writes last");
    AddRecords(data, true);
    ByteReader table(is_finished ? Slice(bytes_, data_offset + data_size) : Bytes());
    for (uint64_t left = features; left != 0; left &= left - 1)
      ReadFeature(std::countr_zero(left), TakeSection(table, whole));
    if (!whole) ReportCut("inside the descriptions that follow its events");
    return Done{};
  }

  void AddAttribute(Bytes bytes, Bytes ids) {
    too_many_attributes_ = file_.attributes.size() == kMaxAttributes;
    if (too_many_attributes_ || bytes.size() < kSmallestAttribute) return;
    const auto word = [&](size_t offset) { return ByteReader(Slice(bytes, offset)).U64(); };
    const auto flag = [&](int bit) { return (word(40) >> bit & 1) != 0; };
    Attribute attribute{.type = Load<uint32_t>(bytes.data()),
                        .size = static_cast<uint32_t>(bytes.size()),
                        .config = word(8),
                        .sample_type = word(24),
                        .read_format = word(32),
                        .branch_sample_type = word(72),
                        .user_registers = word(80),
                        .sample_id_all = flag(18),
                        .marks_exec = flag(24)};
    if (flag(25)) attribute.clock = ByteReader(Slice(bytes, 92)).I32();
    attribute.name = fmt::format("event {}:{}", attribute.type, attribute.config);
    for (ByteReader reader(ids); reader.remaining() > 0 && ids_left_ > 0; --ids_left_)
      file_.attribute_of_id.emplace(reader.U64(), file_.attributes.size());
    file_.attributes.push_back(std::move(attribute));
  }

  void TabulateIds() {
    constexpr uint64_t kLargestTable = 1 << 20;
    file_.first_id = UINT64_MAX;
    for (const auto& [id, attribute] : file_.attribute_of_id) file_.first_id = std::min(file_.first_id, id);
    std::vector<uint32_t>& table = file_.attribute_of_near_id;
    for (const auto& [id, attribute] : file_.attribute_of_id) {
      if (id - file_.first_id >= kLargestTable) continue;
      table.resize(std::max<size_t>(table.size(), id - file_.first_id + 1), UINT32_MAX);
      table[id - file_.first_id] = attribute;
    }
  }

  // Like the start of a trace.dat of version 6.
  void ReadTracingData(Bytes bytes) {
    ByteReader reader(bytes);
    reader.Text();
    reader.Skip(1);
    if (!reader.ok() || !file_.kernel.formats.empty()) return;
    file_.kernel.long_size = reader.U8() == 4 ? 4 : 8;
    reader.U32();
    for (uint16_t part = tracedat::kOptionHeaders; part <= tracedat::kOptionThreadNames && reader.ok();
         ++part)
      tracedat::ReadPart(part, reader, file_.kernel);
  }

  // Gives what follows it.
  Bytes ReadBuildId(Bytes bytes) {
    constexpr uint16_t kHasSize = 1 << 15;
    ByteReader reader(bytes);
    reader.U32();
    const bool has_size = (reader.U16() & kHasSize) != 0;
    ByteReader body(reader.Take(uint64_t{reader.U16()} - kRecordHeaderSize));
    body.I32();
    const Bytes id = body.Take(24);
    const std::string_view path = body.Text();
    if (body.ok()) file_.build_ids[path] = Hex(id.first(has_size ? std::min<size_t>(id[20], 20) : 20));
    return reader.rest();
  }

  void ReadEventNames(ByteReader reader) {
    const uint32_t count = reader.U32();
    const uint32_t attribute_size = reader.U32();
    for (size_t i = 0; i < std::min<size_t>(count, file_.attributes.size()) && reader.ok(); ++i) {
      reader.Skip(attribute_size);
      const uint64_t ids = reader.U32();
      const std::string_view name = TakeSizedText(reader);
      reader.Skip(ids * sizeof(uint64_t));
      if (!name.empty()) file_.attributes[i].name = ValidUtf8(name);
    }
  }

  void ReadFeature(uint64_t feature, Bytes bytes) {
    if (bytes.empty()) return;
    ByteReader reader(bytes);
    if (feature == kFeatureTracingData) ReadTracingData(bytes);
    while (feature == kFeatureBuildIds && !bytes.empty()) bytes = ReadBuildId(bytes);
    if (feature == kFeatureRelease) file_.kernel.uname = "Linux " + ValidUtf8(TakeSizedText(reader));
    if (feature == kFeatureArchitecture) {
      const std::string_view name = TakeSizedText(reader);
      file_.is_x86_64 = name == "x86_64";
      if (name.ends_with("86") || name.starts_with("armv")) file_.kernel.long_size = 4;
    }
    if (feature == kFeatureCpuCount) file_.kernel.cpu_count = reader.U32();
    if (feature == kFeatureEventNames) ReadEventNames(reader);
    if (feature == kFeatureFolder) is_folder_ = true;
    if (feature == kFeatureClockData) {
      reader.U64();
      const File::WallReading reading{reader.U64(), reader.U64()};
      if (reader.ok()) file_.wall_reading = reading;
    }
  }

  // Gives the size of the data that follows the record without being counted in it.
  uint64_t ReadToolRecord(uint32_t type, Bytes record, Bytes after, bool may_be_packed) {
    ByteReader body(record.subspan(kRecordHeaderSize));
    if (type == kAuxTrace) return body.U64();
    if (type == kTracingData) {
      const uint32_t size = body.U32();
      ReadTracingData(Slice(after, 0, size));
      return size;
    }
    if (type == kHeaderAttribute) {
      const Bytes attribute = body.Take(ByteReader(Slice(body.rest(), 4)).U32());
      AddAttribute(attribute, body.rest());
    }
    if (type == kBuildId) ReadBuildId(record);
    if (type == kFeature) ReadFeature(body.U64(), Slice(record, kRecordHeaderSize + sizeof(uint64_t)));
    if (type == kCompressed && may_be_packed) packed_.push_back(body.rest());
    if (type == kCompressed2 && may_be_packed) packed_.push_back(body.Take(body.U64()));
    return 0;
  }

  void AddRecords(Bytes data, bool may_be_packed) {
    size_t block = 0;
    size_t at = 0;
    const auto end_block = [&] {
      if (at > block) file_.blocks.push_back(data.subspan(block, at - block));
    };
    while (data.size() - at >= kRecordHeaderSize) {
      Prefetch(data.data() + std::min(at + kPrefetchDistance, data.size()));
      const auto type = Load<uint32_t>(&data[at]);
      const size_t size = Load<uint16_t>(&data[at + 6]);
      if (size < kRecordHeaderSize) {
        file_.kernel.problems.Add(
            "damaged_event",
            fmt::format(
                "the record {} bytes into the data has no size, so the {} bytes from there on are left out",
                at, data.size() - at));
        return end_block();
      }
      if (size > data.size() - at) break;
      const Bytes record = data.subspan(at, size);
      at += size;
      const uint64_t trailer =
          type < kFirstOfTheTool ? 0 : ReadToolRecord(type, record, data.subspan(at), may_be_packed);
      if (trailer == 0 && at - block < kRecordBlockSize) continue;
      end_block();
      if (trailer > data.size() - at) return ReportCut("inside a record");
      block = at += trailer;
    }
    end_block();
    if (at < data.size()) ReportCut("inside a record");
  }

  // All the compressed records are one stream, and a record may straddle two of them.
  Status Unpack() {
    if (packed_.empty()) return Done{};
    const std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    uint64_t packed_size = 0;
    for (const Bytes piece : packed_) packed_size += piece.size();
    archive::Spool spool(archive::UnpackLimitOf(packed_size));
    std::vector<uint8_t> plain(1 << 17);
    size_t status = 0;
    for (const Bytes piece : packed_) {
      ZSTD_inBuffer in{piece.data(), piece.size(), 0};
      for (bool more = true; more && ZSTD_isError(status) == 0;) {
        ZSTD_outBuffer out{plain.data(), plain.size(), 0};
        status = ZSTD_decompressStream(context.get(), &out, &in);
        if (Status written = spool.Write(Bytes(plain).first(out.pos)); !written) return written;
        more = in.pos < in.size || out.pos == out.size;
      }
    }
    if (ZSTD_isError(status) != 0) {
      file_.kernel.problems.Add(
          "damaged_event",
          fmt::format("the compressed records cannot be read to their end ({})", ZSTD_getErrorName(status)));
    }
    Result<InputFile> unpacked = spool.Finish();
    if (!unpacked) return unpacked.error();
    file_.unpacked = std::move(*unpacked);
    AddRecords(file_.unpacked.bytes, false);
    return Done{};
  }

  Bytes bytes_;
  File file_;
  std::vector<Bytes> packed_;
  size_t ids_left_;  // Lists that overlap must not make the work quadratic.
  bool too_many_attributes_ = false;
  bool is_folder_ = false;
};

}  // namespace

bool IsPerfData(Bytes bytes) {
  return AsText(bytes).starts_with(kPerfMagic) || AsText(bytes).starts_with(kSwappedPerfMagic);
}

Result<File> Open(Bytes bytes) {
  if (AsText(bytes).starts_with(kSwappedPerfMagic))
    return Error{"it is a perf.data from a big-endian machine, which cannot be read"};
  return Opener(bytes).Run();
}

}  // namespace stallscope::perf

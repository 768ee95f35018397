// Version 7: sections, found through a chain of option lists. The list that locates the events comes
// last, so a cut file has lost it; then the sections are read in file order instead.
#include <fmt/core.h>

#include <map>
#include <optional>
#include <set>

#include "base/text.h"
#include "formats/tracedat/metadata.h"

namespace stallscope::tracedat {
namespace {

constexpr size_t kSectionHeaderSize = 16;

struct Section {
  uint16_t id = 0;
  bool compressed = false;
  uint64_t start = 0;  // Of the content.
  uint64_t size = 0;   // As stated.
  Bytes content;       // As much as the file has.
};

class Version7Reader {
 public:
  Version7Reader(File& file, Compression compression)
      : file_(file), compression_(compression), unclaimed_(file.bytes.size()) {}

  Status Read(uint64_t first_options, uint64_t first_section) {
    const bool whole = FollowOptions(first_options);
    std::vector<Section> unlisted_data;
    if (!whole) unlisted_data = WalkSections(first_section);
    for (uint16_t part = kOptionHeaders; part <= kOptionThreadNames; ++part) {
      if (ReadSection(part)) continue;
      const std::string damage = fmt::format("the {} cannot be read", NameOfPart(part));
      if (part == kOptionHeaders || (!whole && unlisted_data.empty() && file_.streams.empty())) {
        return Error{fmt::format("the file is cut short or damaged: {} (it ends at byte {})", damage,
                                 file_.bytes.size())};
      }
      if (parts_.contains(part)) file_.problems.Add("damaged_header", damage);
    }
    for (const Section& section : unlisted_data) RecoverStreams(section);
    if (!whole) {
      AddMissingStreams();
      file_.problems.Add(
          "truncated",
          fmt::format("the file ends at byte {}, or is damaged, before its table of CPU data; the "
                      "buffers found are numbered in order, and later ones are missing",
                      file_.bytes.size()));
    }
    if (file_.streams.empty() && has_latency_text_) return LatencyTextRefusal();
    return Done{};
  }

 private:
  ByteReader ReaderOf(Bytes bytes) const { return ByteReader(bytes, file_.big_endian); }

  std::optional<Section> SectionAt(uint64_t offset) const {
    ByteReader header = ReaderOf(Slice(file_.bytes, offset));
    Section section{.id = header.U16(), .compressed = (header.U16() & 1) != 0};
    header.Skip(4);
    section.size = header.U64();
    if (!header.ok()) return std::nullopt;
    section.start = offset + kSectionHeaderSize;
    section.content = Slice(file_.bytes, section.start, section.size);
    return section;
  }

  std::optional<Stored> StoredOf(const Section& section) const {
    ByteReader reader = ReaderOf(section.content);
    return section.compressed ? TakeCompressed(reader, compression_, kMaxSectionSize)
                              : Stored{section.content};
  }

  Bytes PlainOf(const Section& section) {
    const std::optional<Stored> stored = StoredOf(section);
    return stored ? ExpandInto(file_, *stored) : Bytes();
  }

  bool ReadSection(uint16_t part) {
    const auto section = parts_.contains(part) ? SectionAt(parts_[part]) : std::nullopt;
    if (!section || section->id != part) return false;
    if (part == kOptionKernelSymbols && section->compressed) {
      // Stays compressed.
      file_.kernel_symbols = StoredOf(*section).value_or(Stored{});
      return !file_.kernel_symbols.bytes.empty();
    }
    ByteReader reader = ReaderOf(PlainOf(*section));
    ReadPart(part, reader, file_);
    return reader.ok();
  }

  // Gives the offset of the next list, 0 after the last, or nothing if this one is damaged.
  std::optional<uint64_t> ReadOptions(uint64_t offset) {
    const std::optional<Section> section = SectionAt(offset);
    if (!section || section->id != kOptionDone || !options_read_.insert(offset).second) return std::nullopt;
    ByteReader reader = ReaderOf(PlainOf(*section));
    while (true) {
      const uint16_t id = reader.U16();
      const Bytes data = reader.Take(reader.U32());
      if (!reader.ok()) return std::nullopt;
      ByteReader option = ReaderOf(data);
      if (id == kOptionDone) return option.U64();
      if (id == kOptionBuffer) ReadBuffer(option);
      if (id >= kOptionHeaders && id <= kOptionThreadNames) parts_[id] = option.U64();
      has_latency_text_ = has_latency_text_ || id == kOptionLatencyText;
      ApplyOption(id, data, file_);
    }
  }

  bool FollowOptions(uint64_t offset) {
    std::optional<uint64_t> next = ReadOptions(offset);
    while (next && *next != 0) next = ReadOptions(*next);
    return next.has_value();
  }

  void ReadBuffer(ByteReader& option) {
    const uint64_t offset = option.U64();
    const std::optional<Section> section = SectionAt(offset);
    data_listed_.insert(offset);
    Stream stream{.instance = ValidUtf8(option.Text().substr(0, 256)),
                  .clock = SelectedClock(option.Text().substr(0, 256)),
                  .page_size = option.U32()};
    if (stream.page_size < 128 || stream.page_size > kMaxPageSize) stream.page_size = file_.page_size;
    const bool compressed = section ? section->compressed : compression_ != Compression::kNone;
    for (uint32_t left = option.U32(); left > 0 && option.ok(); --left) {
      stream.cpu = option.U32();
      const uint64_t start = option.U64();
      const uint64_t size = option.U64();
      if (size == 0) continue;
      if (compressed) {
        AddChunkedStream(stream, start);
      } else if (Claim(Slice(file_.bytes, start, size).size())) {
        AddPlainStream(stream, start, size, file_);
      }
    }
  }

  // Streams cannot share bytes, so together they fit in the file.
  bool Claim(uint64_t size) {
    if (size > unclaimed_) {
      file_.problems.Add("damaged_header", "a CPU's data overlaps another's and is left out");
      return false;
    }
    unclaimed_ -= size;
    return true;
  }

  // Gives the offset after it.
  uint64_t AddChunkedStream(Stream stream, uint64_t offset) {
    ByteReader reader = ReaderOf(Slice(file_.bytes, offset));
    for (uint32_t left = reader.U32(); left > 0 && !stream.cut; --left) {
      const std::optional<Stored> chunk = TakeCompressed(reader, compression_, kMaxChunkSize);
      stream.cut = !chunk || !Claim(chunk->bytes.size() + 8);
      if (!stream.cut) stream.blocks.push_back(*chunk);
    }
    stream.cut = stream.cut || !reader.ok();
    file_.streams.push_back(std::move(stream));
    return offset + reader.position();
  }

  // Gives the data sections that no option describes.
  std::vector<Section> WalkSections(uint64_t offset) {
    std::vector<Section> unlisted;
    for (auto section = SectionAt(offset); section && section->id <= kOptionLatencyText;
         section = SectionAt(offset)) {
      if (section->id >= kOptionHeaders && section->id <= kOptionThreadNames)
        parts_.emplace(section->id, offset);
      if (section->id == kOptionDone && section->size > 0) ReadOptions(offset);
      if (section->id == kOptionBuffer) {
        // A writer that was killed never went back to fill in the size.
        if (section->size == 0) section->content = Slice(file_.bytes, section->start);
        unlisted.push_back(*section);
      }
      offset = section->start + section->content.size();
    }
    std::erase_if(unlisted, [&](const Section& data) {
      return data_listed_.contains(data.start - kSectionHeaderSize);
    });
    return unlisted;
  }

  void AddMissingStreams() {
    if (file_.streams.empty() || !file_.streams.back().cut) return;
    for (uint64_t cpu = uint64_t{file_.streams.back().cpu} + 1; cpu < std::min(file_.cpu_count, kMaxCpus);
         ++cpu) {
      file_.streams.push_back({.cpu = static_cast<uint32_t>(cpu), .page_size = file_.page_size, .cut = true});
    }
  }

  // Each CPU's data starts on a page boundary. Uncompressed, only time going back shows where.
  void RecoverStreams(const Section& section) {
    const uint64_t page = file_.page_size;
    const uint64_t end = section.start + section.content.size();
    const auto aligned = [&](uint64_t offset) { return (offset + page - 1) / page * page; };
    const auto stamp_at = [&](uint64_t offset) { return ReaderOf(Slice(file_.bytes, offset)).U64(); };
    Stream stream{.page_size = file_.page_size};
    for (uint64_t offset = aligned(section.start); offset < end && stream.cpu < kMaxCpus; ++stream.cpu) {
      if (section.compressed) {
        offset = aligned(AddChunkedStream(stream, offset));
        if (file_.streams.back().cut) return;
        continue;
      }
      uint64_t stop = offset + page;
      while (stop < end && (end - stop < 8 || stamp_at(stop) >= stamp_at(stop - page))) stop += page;
      stream.cut = stop >= end && section.content.size() != section.size;
      AddPlainStream(stream, offset, stop - offset, file_);
      offset = stop;
    }
  }

  File& file_;
  Compression compression_;
  uint64_t unclaimed_;
  std::map<uint16_t, uint64_t> parts_;
  std::set<uint64_t> options_read_;
  std::set<uint64_t> data_listed_;
  bool has_latency_text_ = false;
};

}  // namespace

Status ReadVersion7(ByteReader& reader, File& file) {
  const std::string_view name = reader.Text();
  reader.Text();
  const uint64_t first_options = reader.U64();
  if (!reader.ok())
    return Error{fmt::format("the file ends at byte {}, inside its header", file.bytes.size())};
  Compression compression = Compression::kNone;
  if (name == "zstd") {
    compression = Compression::kZstd;
  } else if (name == "zlib") {
    compression = Compression::kZlib;
  } else if (name != "none") {
    return Error{fmt::format("it is compressed with \"{}\"; zstd and zlib can be read", name.substr(0, 16))};
  }
  return Version7Reader(file, compression).Read(first_options, reader.position());
}

}  // namespace stallscope::tracedat

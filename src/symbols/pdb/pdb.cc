#include "symbols/pdb/pdb.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <set>

#include "symbols/pdb/module.h"

namespace stallscope::symbols {
namespace {

constexpr size_t kInfoStream = 1;
constexpr size_t kDbiStream = 3;
constexpr size_t kInfoHeaderSize = 28;

struct DbiHeader {
  uint32_t signature;
  uint32_t version;
  uint32_t age;
  std::array<uint16_t, 4> indexes_and_versions;
  uint16_t symbol_stream;
  uint16_t rebuild;
  uint32_t modules_size;
  uint32_t contributions_size;
  uint32_t section_map_size;
  uint32_t files_size;
  uint32_t type_servers_size;
  uint32_t mfc_type_server;
  uint32_t extra_streams_size;
  uint32_t edit_and_continue_size;
  uint16_t flags;
  uint16_t machine;
  uint32_t padding;
};
static_assert(sizeof(DbiHeader) == 64);

struct SectionHeader {
  std::array<char, 8> name;
  uint32_t size;
  uint32_t start;
  std::array<uint32_t, 5> in_file;
  uint32_t flags;
};
static_assert(sizeof(SectionHeader) == 40);

// Positions in the list of extra streams.
enum Extra : uint8_t { kMapToSource = 3, kSections = 5, kOriginalSections = 10 };

// From an address in an image that was rearranged after linking, as Windows' own are, to the linker's.
struct Move {
  uint32_t from;
  uint32_t to;  // 0 for code that was added.
};

template <typename T>
std::vector<T> ArrayOf(const std::string& bytes) {
  std::vector<T> items(bytes.size() / sizeof(T));
  ByteReader reader(AsBytes(bytes));
  for (T& item : items) item = reader.Read<T>();
  return items;
}

// "_f", "_f@8" and "@f@8" on 32-bit x86.
std::string_view Undecorated(std::string_view name) {
  if (!name.starts_with('_') && !name.starts_with('@')) return name;
  return name.substr(1, name.find('@', 1) - 1);
}

class Lookup {
 public:
  explicit Lookup(const Msf& msf) : msf_(msf), dbi_(msf.Read(kDbiStream)) {
    ByteReader reader(AsBytes(dbi_));
    header_ = reader.Read<DbiHeader>();
    modules_ = reader.Take(header_.modules_size);
    contributions_ = reader.Take(header_.contributions_size);
    reader.Skip(uint64_t{header_.section_map_size} + header_.files_size + header_.type_servers_size +
                header_.edit_and_continue_size);
    extra_streams_ = reader.Take(header_.extra_streams_size);
  }

  std::vector<SourceFrames> Run(const std::vector<uint64_t>& offsets,
                                const std::function<bool()>& keep_going) {
    PlaceInSections(offsets);
    ReadModules(ReadContributions(), keep_going);
    ReadPublics();
    std::vector<SourceFrames> frames(offsets.size());
    for (PdbQuery& query : queries_) frames[query.number] = std::move(query.frames);
    return frames;
  }

 private:
  std::string ReadExtra(Extra extra) const {
    ByteReader reader(Slice(extra_streams_, extra * sizeof(uint16_t)));
    const uint16_t stream = reader.U16();
    return reader.ok() && stream != UINT16_MAX ? msf_.Read(stream) : "";
  }

  void PlaceInSections(const std::vector<uint64_t>& offsets) {
    constexpr uint32_t kExecutable = 0x20000000;
    std::vector<Move> moves = ArrayOf<Move>(ReadExtra(kMapToSource));
    std::ranges::stable_sort(moves, {}, &Move::from);
    const std::vector<SectionHeader> sections =
        ArrayOf<SectionHeader>(ReadExtra(moves.empty() ? kSections : kOriginalSections));
    for (size_t number = 0; number < offsets.size(); ++number) {
      uint64_t offset = offsets[number];
      if (!moves.empty()) {
        const auto after = std::ranges::upper_bound(moves, offset, {}, &Move::from);
        if (after == moves.begin() || std::prev(after)->to == 0) continue;
        offset = offset - std::prev(after)->from + std::prev(after)->to;
      }
      const auto section = std::ranges::find_if(sections, [&](const SectionHeader& header) {
        return offset - header.start < header.size && (header.flags & kExecutable) != 0;
      });
      if (section == sections.end()) continue;
      const SectionAddress first = InSection(section - sections.begin() + 1, 0);
      queries_.push_back({first + (offset - section->start), number, first});
    }
    std::ranges::sort(queries_, {}, &PdbQuery::address);
  }

  // Which object file gave each piece of the image. Gives those that hold a query; nothing if none is listed.
  std::optional<std::set<size_t>> ReadContributions() {
    constexpr uint32_t kLongerEntries = 0xEFFE0000 + 20140516;
    ByteReader reader(contributions_);
    const size_t entry_size = reader.U32() == kLongerEntries ? 32 : 28;
    if (reader.remaining() < entry_size) return std::nullopt;
    std::set<size_t> wanted;
    while (reader.remaining() >= entry_size) {
      ByteReader entry(reader.Take(entry_size));
      const uint16_t section = entry.U16();
      entry.Skip(2);
      const SectionAddress start = InSection(section, entry.U32());
      const uint32_t size = entry.U32();
      entry.Skip(4);
      const uint16_t module = entry.U16();
      if (!Within(queries_, start, size).empty()) wanted.insert(module);
      for (const SectionAddress edge : {start, start + size}) {
        const auto next = std::ranges::lower_bound(queries_, edge, {}, &PdbQuery::address);
        if (next != queries_.end()) next->earliest_start = std::max(next->earliest_start, edge);
      }
    }
    return wanted;
  }

  std::string ReadNamedStream(std::string_view name) const {
    const std::string info = msf_.Read(kInfoStream);
    ByteReader reader(Slice(AsBytes(info), kInfoHeaderSize));
    const Bytes names = reader.Take(reader.U32());
    const uint32_t count = reader.U32();
    reader.Skip(4);  // The hash table's capacity,
    for (int set = 0; set < 2; ++set)
      reader.Skip(uint64_t{reader.U32()} * 4);  // and its used and deleted slots.
    for (uint32_t i = 0; i < count && reader.ok(); ++i) {
      const std::string_view key = TextUpToZero(Slice(names, reader.U32()));
      const uint32_t stream = reader.U32();
      if (key == name) return msf_.Read(stream);
    }
    return {};
  }

  void ReadModules(const std::optional<std::set<size_t>>& wanted, const std::function<bool()>& keep_going) {
    const std::string file_names = ReadNamedStream("/names");
    FunctionIds ids(msf_);
    std::set<uint16_t> seen{UINT16_MAX};
    ByteReader reader(modules_);
    for (size_t module = 0; reader.remaining() > 0 && keep_going(); ++module) {
      reader.Skip(34);
      const uint16_t stream = reader.U16();
      const uint64_t symbols_size = reader.U32();
      const uint64_t old_lines_size = reader.U32();
      const uint64_t lines_size = reader.U32();
      reader.Skip(16);
      reader.Text();  // Its name, and its library's.
      reader.Text();
      reader.Skip((4 - reader.position() % 4) % 4);
      if ((wanted && !wanted->contains(module)) || !seen.insert(stream).second) continue;
      const std::string bytes = msf_.Read(stream);
      ReadPdbModule(Slice(Slice(AsBytes(bytes), 0, symbols_size), 4),
                    Slice(AsBytes(bytes), symbols_size + old_lines_size, lines_size),
                    Slice(AsBytes(file_names), 12), ids, queries_);
    }
  }

  void ReadPublics() {
    constexpr uint16_t kPublic = 0x110E;
    constexpr uint16_t kX86 = 0x14C;
    if (std::ranges::none_of(queries_, [](const PdbQuery& query) { return query.frames.empty(); })) return;
    using Public = std::pair<SectionAddress, std::string_view>;
    std::vector<Public> publics;
    const std::string records = msf_.Read(header_.symbol_stream);
    ForEachRecord(AsBytes(records), [&](uint16_t kind, ByteReader body) {
      if (kind != kPublic) return;
      body.Skip(4);
      const SectionAddress address = ReadOffsetAndSection(body);
      publics.emplace_back(address, body.Text());
    });
    std::ranges::sort(publics);
    SectionAddress earliest = 0;
    for (PdbQuery& query : queries_) {
      earliest = std::max(earliest, query.earliest_start);
      const auto after = std::ranges::upper_bound(publics, query.address, {}, &Public::first);
      if (!query.frames.empty() || after == publics.begin() || std::prev(after)->first < earliest) continue;
      const std::string_view name = std::prev(after)->second;
      query.frames = {{std::string(header_.machine == kX86 ? Undecorated(name) : name)}};
    }
  }

  const Msf& msf_;
  std::string dbi_;
  DbiHeader header_{};
  Bytes modules_;
  Bytes contributions_;
  Bytes extra_streams_;
  std::vector<PdbQuery> queries_;
};

}  // namespace

Result<Pdb> Pdb::Open(Bytes file) {
  Result<Msf> msf = Msf::Open(file);
  if (!msf) return msf.error();
  const std::string info_bytes = msf->Read(kInfoStream, kInfoHeaderSize);
  const std::string dbi_bytes = msf->Read(kDbiStream, sizeof(DbiHeader));
  ByteReader info(AsBytes(info_bytes));
  ByteReader dbi(AsBytes(dbi_bytes));
  info.Skip(8);
  const uint32_t times_written = info.U32();
  std::string id = fmt::format("{:08X}", info.U32());
  for (int i = 0; i < 2; ++i) id += fmt::format("{:04X}", info.U16());
  for (int i = 0; i < 8; ++i) id += fmt::format("{:02X}", info.U8());
  const auto header = dbi.Read<DbiHeader>();
  if (!info.ok() || !dbi.ok() || header.signature != UINT32_MAX) return Error{"the PDB is cut or damaged"};
  // Tools that add to a PDB after the link raise only the first of its two ages. The image has the second.
  id += fmt::format("{:X}", header.age != 0 ? header.age : times_written);
  return Pdb(std::move(*msf), std::move(id));
}

std::vector<SourceFrames> Pdb::Find(const std::vector<uint64_t>& offsets,
                                    const std::function<bool()>& keep_going) const {
  return Lookup(msf_).Run(offsets, keep_going);
}

}  // namespace stallscope::symbols

#include "symbols/pdb/module.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

namespace stallscope::symbols {
namespace {

constexpr uint16_t kThunk = 0x1102;
constexpr uint16_t kLocalProcedure = 0x110F;
constexpr uint16_t kGlobalProcedure = 0x1110;
constexpr uint16_t kSeparatedCode = 0x1132;
constexpr uint16_t kLocalProcedureWithId = 0x1146;
constexpr uint16_t kGlobalProcedureWithId = 0x1147;
constexpr uint16_t kInlineSite = 0x114D;
constexpr uint16_t kCountedInlineSite = 0x115D;

constexpr uint32_t kLines = 0xF2;
constexpr uint32_t kFiles = 0xF4;
constexpr uint32_t kInlineeLines = 0xF6;

// The steps that describe an inlined call's code. Only kSetLengthAndAddOffset takes two operands.
enum Step : uint32_t {
  kEnd = 0,
  kSetOffset = 1,
  kSetChunk = 2,
  kAddOffset = 3,
  kSetLength = 4,
  kSetFile = 5,
  kAddLine = 6,
  kAddOffsetAndLine = 11,
  kSetLengthAndAddOffset = 12,
};

// One, two or four bytes, the highest first.
uint32_t ReadOperand(ByteReader& reader) {
  const uint32_t lead = reader.U8();
  if (lead < 0x80) return lead;
  uint32_t value = lead & (lead < 0xC0 ? 0x3F : 0x1F);
  for (int left = lead < 0xC0 ? 1 : 3; left > 0; --left) value = value << 8 | reader.U8();
  return value;
}

// The lowest bit is the sign. The result wraps, as the line that it is added to does.
uint32_t Signed(uint32_t operand) { return (operand & 1) != 0 ? 0 - (operand >> 1) : operand >> 1; }

struct Line {
  uint32_t file = UINT32_MAX;  // An offset into the module's list of files.
  uint32_t number = 0;
};

class ModuleReader {
 public:
  ModuleReader(Bytes file_names, FunctionIds& ids, std::span<PdbQuery> queries)
      : file_names_(file_names), ids_(ids), queries_(queries) {}

  void Read(Bytes symbols, Bytes lines) {
    std::vector<Bytes> line_tables;
    for (ByteReader reader(lines); reader.remaining() > 0;) {
      const uint32_t kind = reader.U32();
      const Bytes body = reader.Take(reader.U32());
      reader.Skip((4 - body.size() % 4) % 4);
      if (kind == kLines) line_tables.push_back(body);
      if (kind == kFiles) files_ = body;
      if (kind == kInlineeLines) ReadInlineeLines(ByteReader(body));
    }
    ForEachRecord(symbols, [this](uint16_t kind, ByteReader body) { ReadSymbol(kind, body); });
    for (const Bytes table : line_tables) ReadLines(ByteReader(table));
  }

 private:
  void ReadInlineeLines(ByteReader reader) {
    const bool lists_more_files = reader.U32() == 1;
    while (reader.remaining() > 0) {
      Line& first = first_lines_[reader.U32()];
      first.file = reader.U32();
      first.number = reader.U32();
      if (lists_more_files) reader.Skip(uint64_t{reader.U32()} * 4);
    }
  }

  void ReadSymbol(uint16_t kind, ByteReader body) {
    if (kind == kLocalProcedure || kind == kGlobalProcedure || kind == kLocalProcedureWithId ||
        kind == kGlobalProcedureWithId) {
      body.Skip(12);  // Links to other records.
      const uint32_t size = body.U32();
      body.Skip(12);  // Its prologue, epilogue and type.
      start_ = ReadOffsetAndSection(body);
      body.Skip(1);
      claimed_ = Claim(start_, size, procedures_[start_] = body.Text());
    } else if (kind == kThunk) {
      body.Skip(12);
      const SectionAddress start = ReadOffsetAndSection(body);
      const uint16_t size = body.U16();
      body.Skip(1);
      Claim(start, size, body.Text());
    } else if (kind == kSeparatedCode) {
      body.Skip(8);
      const uint32_t size = body.U32();
      body.Skip(4);
      const uint32_t offset = body.U32();
      const uint32_t parent_offset = body.U32();
      const SectionAddress start = InSection(body.U16(), offset);
      Claim(start, size, procedures_[InSection(body.U16(), parent_offset)]);
      claimed_ = {};
    } else if ((kind == kInlineSite || kind == kCountedInlineSite) && !claimed_.empty()) {
      body.Skip(8);
      const uint32_t function = body.U32();
      if (kind == kCountedInlineSite) body.Skip(4);
      ReadInlineSite(function, body);
    }
  }

  // Gives the queries that got this name. Of functions that the linker folded into one, the first has them.
  std::span<PdbQuery> Claim(SectionAddress start, uint32_t size, std::string_view name) {
    if (name.empty()) return {};
    const std::span<PdbQuery> held = Within(queries_, start, size);
    // It bounds the later queries too, which is left to whoever reads the public symbols.
    const auto next = std::ranges::lower_bound(queries_, start + size, {}, &PdbQuery::address);
    if (next != queries_.end()) next->earliest_start = std::max(next->earliest_start, start + size);
    if (held.empty() || !held.front().frames.empty()) return {};
    for (PdbQuery& query : held) {
      query.frames = {{std::string(name)}};
      own_.insert(&query);
    }
    return held;
  }

  // A site's record comes before those of the sites within it, and its code includes theirs.
  void ReadInlineSite(uint32_t function, ByteReader steps) {
    Line line = first_lines_[function];
    uint32_t offset = 0;
    std::optional<std::pair<uint32_t, Line>> open;  // A stretch of one line whose end is yet to come.
    std::map<PdbQuery*, Line> hits;
    const auto close = [&](uint32_t end) {
      if (open && end > open->first) {
        for (PdbQuery& query : Within(claimed_, start_ + open->first, end - open->first))
          hits[&query] = open->second;
      }
      open.reset();
    };
    const auto start_stretch = [&](uint32_t after) {
      close(offset += after);
      open.emplace(offset, line);
    };
    for (uint32_t step = 0; (step = ReadOperand(steps)) != kEnd;) {
      const uint32_t operand = ReadOperand(steps);
      if (step == kSetChunk && operand != 0) break;  // The rest is in separated code.
      if (step == kSetOffset) offset = operand;
      if (step == kAddOffset) start_stretch(operand);
      if (step == kSetLength) close(offset += operand);
      if (step == kSetFile) line.file = operand;
      if (step == kAddLine) line.number += Signed(operand);
      if (step == kAddOffsetAndLine) {
        line.number += Signed(operand >> 4);
        start_stretch(operand & 0xF);
      }
      if (step == kSetLengthAndAddOffset) {
        start_stretch(ReadOperand(steps));
        close(offset + operand);
      }
    }
    for (const auto& [query, at] : hits)
      query->frames.push_back({ids_.NameOf(function), FileOf(at), at.number});
  }

  // These lines are the procedure's own: for inlined code, those of the outermost call.
  void ReadLines(ByteReader reader) {
    const SectionAddress start = ReadOffsetAndSection(reader);
    reader.Skip(2);
    const std::span<PdbQuery> held = Within(queries_, start, reader.U32());
    if (held.empty()) return;
    std::map<SectionAddress, Line> lines;
    while (reader.remaining() > 0) {
      const uint32_t file = reader.U32();
      const uint32_t count = reader.U32();
      ByteReader block(reader.Take(uint64_t{reader.U32()} - 12));
      for (uint32_t i = 0; i < count && block.remaining() > 0; ++i) {
        Line& line = lines[start + block.U32()];
        line = {file, block.U32() & 0xFFFFFF};
        if (line.number == 0xFEEFEE || line.number == 0xF00F00) line.number = 0;  // Marks for debuggers.
      }
    }
    for (PdbQuery& query : held) {
      const auto after = lines.upper_bound(query.address);
      // Each table of folded functions comes in turn, and the first belongs to the name.
      if (after == lines.begin() || !own_.contains(&query) || !query.frames.front().file.empty()) continue;
      query.frames.front().file = FileOf(std::prev(after)->second);
      query.frames.front().line = std::prev(after)->second.number;
    }
  }

  std::string FileOf(Line line) const {
    ByteReader entry(Slice(files_, line.file));
    const uint32_t name = entry.U32();
    return entry.ok() ? std::string(TextUpToZero(Slice(file_names_, name))) : "";
  }

  Bytes file_names_;
  FunctionIds& ids_;
  std::span<PdbQuery> queries_;
  Bytes files_;
  std::map<uint32_t, Line> first_lines_;  // Of inlined functions, by id.
  std::map<SectionAddress, std::string_view> procedures_;
  std::set<const PdbQuery*> own_;  // Those that this module named.
  SectionAddress start_ = 0;       // This and the next are of the latest procedure.
  std::span<PdbQuery> claimed_;
};

}  // namespace

std::span<PdbQuery> Within(std::span<PdbQuery> queries, SectionAddress start, uint64_t size) {
  return {std::ranges::lower_bound(queries, start, {}, &PdbQuery::address),
          std::ranges::lower_bound(queries, start + size, {}, &PdbQuery::address)};
}

void ReadPdbModule(Bytes symbols, Bytes lines, Bytes file_names, FunctionIds& ids,
                   std::span<PdbQuery> queries) {
  ModuleReader(file_names, ids, queries).Read(symbols, lines);
}

}  // namespace stallscope::symbols

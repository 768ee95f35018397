#include "formats/elf/functions.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>
#include <gelf.h>
#include <lzma.h>
#define HAVE_DECL_BASENAME 1  // Or libiberty declares one that clashes.
#include <libiberty/demangle.h>

#include <filesystem>
#include <stdexcept>
#include <tuple>

#include "base/linux/give_way.h"
#include "base/text.h"
#include "formats/elf/linux/frame_table.h"

namespace stallscope::elf {
namespace {

struct RankedSymbol {
  Symbol symbol;
  bool is_exported = false;

  auto Rank() const {
    return std::tuple(symbol.address, symbol.size > 0, is_exported, ~symbol.name.find_first_not_of('_'),
                      ~symbol.name.size(), std::string_view(symbol.name));
  }
};

void AddTables(const File& file, std::vector<RankedSymbol>& symbols) {
  // Entries may share one long text, so the names could be far larger than the file.
  size_t room = kLargestSection;
  for (const uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
    const auto table = std::ranges::find(file.sections(), type, &Section::type);
    if (table == file.sections().end() || table->link == 0 || table->link > file.sections().size()) continue;
    const Bytes names = file.Content(file.sections()[table->link - 1]);
    Elf_Data* data = file.Content(*table).empty() ? nullptr : elf_getdata(table->handle, nullptr);
    GElf_Sym entry{};
    for (int i = 0; gelf_getsym(data, i, &entry) != nullptr; ++i) {
      GiveWayNowAndThen();
      if (GELF_ST_TYPE(entry.st_info) != STT_FUNC || entry.st_shndx == SHN_UNDEF) continue;
      const std::string_view name = TextUpToZero(Slice(names, entry.st_name, room));
      room -= name.size();
      const uint64_t thumb_bit = file.machine() == EM_ARM ? 1 : 0;
      if (!name.empty() && name.front() != '@')
        symbols.push_back(
            {{entry.st_value & ~thumb_bit, entry.st_size, std::string(SplitOnce(name, '@').first)},
             type == SHT_DYNSYM});
    }
  }
}

// Go's runtime needs its own table, so stripping leaves it. The layout is that of Go 1.18 and later
// (src/runtime/symtab.go).
void AddGoTable(const File& file, std::vector<RankedSymbol>& symbols) {
  const Section* section = file.Find(".gopclntab");
  if (section == nullptr) section = file.Find(".data.rel.ro.gopclntab");
  if (section == nullptr || !file.is_x86_64() || file.Find(".symtab") != nullptr) return;
  const Bytes table = file.Content(*section);
  const auto word = [&](size_t number) { return ByteReader(Slice(table, 8 * number)).U64(); };
  const uint64_t text = word(3);
  if ((static_cast<uint32_t>(word(0)) | 1) != 0xFFFF'FFF1 || !file.OffsetOf(text)) return;
  const Bytes names = Slice(table, word(4));
  const Bytes functions = Slice(table, word(8));
  size_t room = kLargestSection;
  // Each function's start and the offset of its description, and then where the last ends.
  ByteReader index(functions);
  uint32_t start = index.U32();
  for (uint64_t left = word(1); left > 0 && index.remaining() >= 8; --left) {
    const uint32_t name_at = ByteReader(Slice(functions, uint64_t{index.U32()} + 4)).U32();
    const std::string_view name = TextUpToZero(Slice(names, name_at, room));
    room -= name.size();
    const uint32_t end = index.U32();
    if (end > start && !name.empty()) symbols.push_back({{text + start, end - start, std::string(name)}});
    start = end;
  }
}

// An ELF file packed with xz, whose symbol table has the functions that are not exported.
std::unique_ptr<File> UnpackMiniDebugInfo(const File& file) {
  const Section* section = file.Find(".gnu_debugdata");
  lzma_stream stream = LZMA_STREAM_INIT;
  if (section == nullptr || lzma_stream_decoder(&stream, kLargestSection, 0) != LZMA_OK) return nullptr;
  const Bytes packed = file.Content(*section);
  stream.next_in = packed.data();
  stream.avail_in = packed.size();
  std::string plain;
  lzma_ret status = LZMA_OK;
  while (status == LZMA_OK && plain.size() < kLargestSection) {
    plain.resize(plain.size() + (1 << 16));
    stream.next_out = reinterpret_cast<uint8_t*>(plain.data()) + stream.total_out;
    stream.avail_out = plain.size() - stream.total_out;
    status = lzma_code(&stream, LZMA_FINISH);
  }
  lzma_end(&stream);
  return status == LZMA_STREAM_END ? File::FromMemory(std::move(plain)) : nullptr;
}

uint32_t ChecksumOf(const File& file) {
  uint32_t sum = 0;
  std::string piece;
  for (uint64_t at = 0; at < 16 * kLargestSection && !(piece = file.Read(at, 1 << 20)).empty();
       at += piece.size())
    sum = lzma_crc32(AsBytes(piece).data(), piece.size(), sum);
  return sum;
}

}  // namespace

std::vector<Symbol> ReadSymbols(std::initializer_list<const File*> files) {
  std::vector<RankedSymbol> ranked;
  for (const File* file : files) {
    if (file == nullptr) continue;
    AddTables(*file, ranked);
    AddGoTable(*file, ranked);
    if (const std::unique_ptr<File> inner = UnpackMiniDebugInfo(*file)) AddTables(*inner, ranked);
  }
  std::ranges::sort(ranked, [](const RankedSymbol& a, const RankedSymbol& b) {
    return a.symbol.address != b.symbol.address ? a.symbol.address < b.symbol.address : a.Rank() < b.Rank();
  });
  std::vector<Symbol> symbols;
  symbols.reserve(ranked.size());
  for (RankedSymbol& each : ranked) symbols.push_back(std::move(each.symbol));
  return symbols;
}

std::unique_ptr<File> FindDebugFile(const File& file, const std::string& path,
                                    const std::vector<std::string>& roots) {
  const std::string& id = file.build_id();
  std::vector<std::string> places;
  if (!id.empty())
    places.push_back(fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2)));
  // A name, and a checksum in the last four bytes.
  const Section* section = file.Find(".gnu_debuglink");
  const Bytes link = section != nullptr ? file.Content(*section) : Bytes();
  if (const std::string_view name = TextUpToZero(link);
      link.size() > 4 && path.starts_with('/') && name.find('/') == std::string_view::npos) {
    const std::string folder = std::filesystem::path(path).parent_path();
    for (const std::string& place : {folder, folder + "/.debug", "/usr/lib/debug" + folder})
      places.push_back(fmt::format("{}/{}", place, name));
  }
  for (const std::string& root : roots) {
    for (const std::string& place : places) {
      std::unique_ptr<File> debug = File::Open(root + place);
      if (!debug || debug->Find(".symtab") == nullptr || debug->build_id() != id) continue;
      if (!id.empty() || ChecksumOf(*debug) == Load<uint32_t>(link.last(4).data())) return debug;
    }
  }
  return nullptr;
}

// A name may refer to its own parts, so that 250 bytes stand for 500 MB. This form of the demangler holds no
// memory, and so can be left midway.
std::string Demangle(const std::string& name) {
  constexpr size_t kLongestMangled = 4096;  // It recurses as deep as a name nests.
  constexpr size_t kLongestPlain = 1 << 16;
  if (!IsMangled(name) || name.size() > kLongestMangled) return name;
  const demangle_callbackref append = [](const char* piece, size_t size, void* text) {
    if (static_cast<std::string*>(text)->append(piece, size).size() > kLongestPlain)
      throw std::length_error("name");
  };
  std::string plain;
  try {
    // Rust's older names would pass for C++'s.
    if (rust_demangle_callback(name.c_str(), 0, append, &plain) != 0) return plain;
    plain.clear();
    return cplus_demangle_v3_callback(name.c_str(), DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT, append, &plain) != 0
               ? plain
               : name;
  } catch (const std::length_error&) {
    return name;
  }
}

Functions::Functions(const File& file, const std::string& path, const std::vector<std::string>& roots) {
  for (const Section* table : {file.Find(".eh_frame"), FindDebugFrame(file)}) {
    if (table == nullptr) continue;
    for (const CodeRange& range : ReadFrameTable(file, *table).functions) {
      GiveWayNowAndThen();
      if (const std::optional<uint64_t> offset = file.OffsetOf(range.address))
        unnamed_.push_back({*offset, range.size});
    }
  }
  std::ranges::sort(unnamed_, {}, &Function::file_offset);
  const std::unique_ptr<File> debug =
      file.Find(".symtab") == nullptr ? FindDebugFile(file, path, roots) : nullptr;
  for (Symbol& symbol : ReadSymbols({&file, debug.get()})) {
    GiveWayNowAndThen();
    const std::optional<uint64_t> offset = file.OffsetOf(symbol.address);
    if (!offset) continue;
    // A label inside a function is none itself. A signal trampoline's rules start a byte before it.
    if (const Function* range = symbol.size == 0 ? Within(unnamed_, *offset) : nullptr;
        range != nullptr && *offset - range->file_offset <= 1)
      symbol.size = range->file_offset + range->size - *offset;
    if (symbol.size > 0) named_.push_back({*offset, symbol.size, std::move(symbol.name)});
  }
  std::ranges::stable_sort(named_, {}, &Function::file_offset);
}

}  // namespace stallscope::elf

#include "symbols/elf/elf_names.h"

#include <elfutils/libdwelf.h>

#include <algorithm>

#include "base/text.h"
#include "formats/elf/functions.h"
#include "symbols/elf/dwarf.h"
#include "symbols/elf/elf_file.h"

namespace stallscope::symbols {
namespace {

namespace fs = std::filesystem;
using Kind = WantedFile::Kind;

// A debug file does not say where its code lay in the executable. But if there is one segment of code, and a
// mapping has exactly its pages, then that mapping starts where the segment's first page does.
std::vector<elf::Segment> InferSegments(const ElfFile& debug, const std::vector<const Image*>& mappings) {
  std::vector<elf::Segment> segments = debug.content().code_segments();
  if (segments.size() != 1) return {};
  elf::Segment& code = segments.front();
  for (const Image* mapping : mappings) {
    for (const uint64_t page : {4096, 16384, 65536}) {
      const uint64_t lead = code.address % page;
      if (mapping->size != (lead + code.size + page - 1) / page * page) continue;
      code.file_offset = mapping->file_offset + lead;
      return segments;
    }
  }
  return {};
}

class ElfSearch {
 public:
  ElfSearch(const std::string& path, const std::string& build_id, Locator& locator)
      : path_(path), build_id_(build_id), locator_(locator) {}

  bool FindFiles(const std::vector<const Image*>& mappings) {
    Search(Kind::kDebugInfo, [this] { return has_dwarf_; });
    if (segments_.empty() && names_) segments_ = InferSegments(*names_, mappings);
    if (segments_.empty()) Search(Kind::kExecutable, [this] { return !segments_.empty(); });
    if (names_ && segments_.empty())
      locator_.log.trouble = where_ + ": the executable is needed too, to tell where its code lies";
    if (segments_.empty()) return false;
    if (has_dwarf_ && !FindSharedDwarf()) {
      has_dwarf_ = false;
      where_ += "; no lines without the file that its .gnu_debugaltlink names";
    }
    return true;
  }

  ElfNames Read(const std::vector<uint64_t>& offsets) {
    std::vector<uint64_t> addresses(offsets.size());
    std::ranges::transform(offsets, addresses.begin(), [this](uint64_t offset) { return AddressOf(offset); });
    std::vector<uint64_t> sorted = addresses;
    std::ranges::sort(sorted);
    const std::vector<SourceFrames> from_dwarf =
        has_dwarf_ ? FindDwarfFrames(names_->dwarf(), sorted, [this] { return locator_.keep_going(); })
                   : std::vector<SourceFrames>(sorted.size());
    std::vector<elf::Symbol> functions = elf::ReadSymbols({&names_->content()});
    std::erase_if(functions, [](const elf::Symbol& symbol) { return symbol.size == 0; });
    ElfNames names{.file = where_, .has_dwarf = has_dwarf_};
    for (const uint64_t address : addresses) {
      SourceFrames& frames =
          names.frames.emplace_back(from_dwarf[std::ranges::lower_bound(sorted, address) - sorted.begin()]);
      // The symbol table has the scope and parameters also of static functions, which DWARF may lack.
      const auto after = std::ranges::upper_bound(functions, address, {}, &elf::Symbol::address);
      if (after == functions.begin() || address - std::prev(after)->address >= std::prev(after)->size)
        continue;
      if (frames.empty()) frames.emplace_back();
      frames.front().function = std::prev(after)->name;
    }
    return names;
  }

 private:
  void Search(Kind kind, const std::function<bool()>& is_enough) {
    size_t attempt = SIZE_MAX;
    locator_.Search({kind, path_, build_id_}, [&](const fs::path& path) -> Result<bool> {
      Result<std::shared_ptr<ElfFile>> opened = ElfFile::Open(path, build_id_);
      if (!opened) return opened.error();
      ElfFile& file = **opened;
      if (file.HasCode()) segments_ = file.content().code_segments();
      const bool has_dwarf =
          (file.HasSection(".debug_info") || file.HasSection(".zdebug_info")) && file.dwarf() != nullptr;
      if (!names_ || (!has_dwarf_ && (has_dwarf || file.HasSection(".symtab")))) {
        names_ = *opened;
        has_dwarf_ = has_dwarf;
        where_ = path.string();
        attempt = path.extension() == ".part" ? locator_.log.attempts.size() : SIZE_MAX;
      }
      return is_enough();
    });
    if (attempt < locator_.log.attempts.size()) where_ = locator_.log.attempts[attempt].where;  // A download.
  }

  // Left to itself, libdw would open whatever path the link holds, and not check its build.
  bool FindSharedDwarf() {
    const char* link = nullptr;
    const void* id_bytes = nullptr;
    const ssize_t size = dwelf_dwarf_gnu_debugaltlink(names_->dwarf(), &link, &id_bytes);
    if (size <= 0) return size == 0;
    const std::string id = Hex({static_cast<const uint8_t*>(id_bytes), static_cast<size_t>(size)});
    const auto take = [&](const fs::path& path) -> Result<bool> {
      Result<std::shared_ptr<ElfFile>> opened = ElfFile::Open(path, id);
      if (!opened) return opened.error();
      if ((*opened)->dwarf() != nullptr) shared_ = *opened;
      return shared_ != nullptr;
    };
    const fs::path linked = (fs::path(where_).parent_path() / link).lexically_normal();
    if (linked.string().starts_with(std::string(kSystemDebugFolder) + "/")) static_cast<void>(take(linked));
    if (!shared_) locator_.Search({Kind::kDebugInfo, link, id}, take);
    if (shared_) dwarf_setalt(names_->dwarf(), shared_->dwarf());
    return shared_ != nullptr;
  }

  // 0, where no function lies, for what is not code.
  uint64_t AddressOf(uint64_t offset) const {
    for (const elf::Segment& segment : segments_) {
      if (offset - segment.file_offset < segment.size) return offset - segment.file_offset + segment.address;
    }
    return 0;
  }

  const std::string& path_;
  const std::string& build_id_;
  Locator& locator_;
  std::shared_ptr<ElfFile> shared_;  // Before `names_`, which must go first.
  std::shared_ptr<ElfFile> names_;   // The best so far.
  std::string where_;
  bool has_dwarf_ = false;
  std::vector<elf::Segment> segments_;
};

}  // namespace

std::optional<ElfNames> FindElfNames(const std::string& path, const std::string& build_id,
                                     const std::vector<const Image*>& mappings,
                                     const std::vector<uint64_t>& offsets, Locator& locator) {
  ElfSearch search(path, build_id, locator);
  if (!search.FindFiles(mappings)) return std::nullopt;
  return search.Read(offsets);
}

}  // namespace stallscope::symbols

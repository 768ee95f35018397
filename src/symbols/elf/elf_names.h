// Names for one ELF build, which may take its executable, its debug file and the file that dwz shares among
// several. It leaves out libdwfl, which can download by itself.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/found_symbols.h"
#include "symbols/locator.h"

namespace stallscope::symbols {

struct ElfNames {
  std::vector<SourceFrames> frames;  // For each offset; still mangled.
  std::string file;
  bool has_dwarf = false;
};

// `offsets` are into the executable's file.
std::optional<ElfNames> FindElfNames(const std::string& path, const std::string& build_id,
                                     const std::vector<const Image*>& mappings,
                                     const std::vector<uint64_t>& offsets, Locator& locator);

}  // namespace stallscope::symbols

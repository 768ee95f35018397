// elfutils does not build for Windows. The names that a recording carries are still shown.
#include "symbols/elf/elf_names.h"

namespace stallscope::symbols {

std::optional<ElfNames> FindElfNames(const std::string& /*path*/, const std::string& /*build_id*/,
                                     const std::vector<const Image*>& /*mappings*/,
                                     const std::vector<uint64_t>& /*offsets*/, Locator& locator) {
  locator.log.trouble = "ELF and DWARF files are read only by Stallscope for Linux";
  return std::nullopt;
}

}  // namespace stallscope::symbols

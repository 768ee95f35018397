// The functions of a file that a process has mapped.
#pragma once

#include "formats/elf/functions.h"
#include "record/linux/posix.h"

namespace stallscope::record {

class ElfFunctions : public elf::Functions {
 public:
  // Empty for what is no ELF file.
  explicit ElfFunctions(const Descriptor& file) {
    if (const std::unique_ptr<elf::File> image = elf::File::FromDescriptor(file.get()))
      Functions::operator=({*image, LinkTarget("/proc/self/fd/" + std::to_string(file.get())), {""}});
  }
};

using elf::Demangle;

}  // namespace stallscope::record

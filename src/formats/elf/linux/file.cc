#include "formats/elf/file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "base/text.h"

namespace stallscope::elf {
namespace {

void StartLibelf() { [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT); }

}  // namespace

std::unique_ptr<File> File::Open(const std::string& path) {
  // A trace may name any path, and opening a device can have effects.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (descriptor < 0) return nullptr;
  std::unique_ptr<File> file = FromDescriptor(descriptor);
  close(descriptor);
  return file;
}

std::unique_ptr<File> File::FromDescriptor(int descriptor) {
  StartLibelf();
  std::unique_ptr<File> file(new File);
  file->descriptor_ = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
  file->elf_ = elf_begin(file->descriptor_, ELF_C_READ, nullptr);
  return Describe(std::move(file));
}

std::unique_ptr<File> File::FromMemory(std::string bytes) {
  StartLibelf();
  std::unique_ptr<File> file(new File);
  file->memory_ = std::move(bytes);
  file->elf_ = elf_memory(file->memory_.data(), file->memory_.size());
  return Describe(std::move(file));
}

std::unique_ptr<File> File::OwnVdso() {
  const auto* image = std::bit_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
  if (image == nullptr) return nullptr;
  const auto header = Load<ElfW(Ehdr)>(reinterpret_cast<const uint8_t*>(image));
  return FromMemory({image, header.e_shoff + size_t{header.e_shnum} * header.e_shentsize});
}

std::unique_ptr<File> File::Describe(std::unique_ptr<File> file) {
  Elf* elf = file->elf_;
  if (elf_kind(elf) != ELF_K_ELF) return nullptr;
  const void* id = nullptr;
  if (const ssize_t size = dwelf_elf_gnu_build_id(elf, &id); size > 1)
    file->build_id_ = Hex({static_cast<const uint8_t*>(id), static_cast<size_t>(size)});
  GElf_Phdr segment{};
  for (int i = 0; gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
      file->code_segments_.push_back({segment.p_vaddr, segment.p_memsz, segment.p_offset});
  }
  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) == nullptr) continue;
    const char* name = elf_strptr(elf, names, header.sh_name);
    file->sections_.push_back({section, name != nullptr ? name : "", header.sh_type, header.sh_flags,
                               header.sh_addr, header.sh_size, header.sh_link});
  }
  return file;
}

File::~File() {
  elf_end(elf_);
  if (descriptor_ >= 0) close(descriptor_);
}

const Section* File::Find(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() || found->type == SHT_NOBITS ? nullptr : &*found;
}

Bytes File::Content(const Section& section) const {
  const Elf_Data* data = elf_getdata(section.handle, nullptr);
  if (data == nullptr || data->d_buf == nullptr) return {};
  return {static_cast<const uint8_t*>(data->d_buf), data->d_size};
}

void File::StopReading() {
  if (descriptor_ < 0) return;
  elf_cntl(elf_, ELF_C_FDDONE);
  close(std::exchange(descriptor_, -1));
}

}  // namespace stallscope::elf

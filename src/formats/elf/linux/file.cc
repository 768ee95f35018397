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
  struct stat status{};
  if (fstat(file->descriptor_, &status) != 0) return nullptr;
  file->inode_ = status.st_ino;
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
  constexpr int kMostSegments = 256;
  Elf* elf = file->elf_;
  GElf_Ehdr head{};
  if (elf_kind(elf) != ELF_K_ELF || gelf_getehdr(elf, &head) == nullptr) return nullptr;
  file->machine_ = head.e_machine;
  file->is_x86_64_ = head.e_machine == EM_X86_64 && head.e_ident[EI_CLASS] == ELFCLASS64 &&
                     head.e_ident[EI_DATA] == ELFDATA2LSB;
  file->entry_ = head.e_entry;
  GElf_Phdr segment{};
  uint64_t size_of_notes = 0;
  for (int i = 0; gelf_getphdr(elf, i, &segment) != nullptr; ++i) {
    if (i == kMostSegments) return nullptr;
    if (segment.p_type == PT_NOTE) size_of_notes += std::min(segment.p_filesz, kLargestSection);
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0)
      file->code_segments_.push_back({segment.p_vaddr, segment.p_memsz, segment.p_offset});
  }
  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  GElf_Shdr header{};
  const bool has_names = gelf_getshdr(elf_getscn(elf, names), &header) != nullptr &&
                         header.sh_size < kLargestSection && (header.sh_flags & SHF_COMPRESSED) == 0;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    if (gelf_getshdr(section, &header) == nullptr) return nullptr;
    if (header.sh_type == SHT_NOTE) size_of_notes += std::min(header.sh_size, kLargestSection);
    const char* name = has_names ? elf_strptr(elf, names, header.sh_name) : nullptr;
    file->sections_.push_back({section,
                               {name, name != nullptr ? strnlen(name, 64) : 0},
                               header.sh_type,
                               header.sh_flags,
                               header.sh_addr,
                               header.sh_size,
                               header.sh_link});
  }
  const void* id = nullptr;
  if (const ssize_t size = size_of_notes < kLargestSection ? dwelf_elf_gnu_build_id(elf, &id) : 0;
      size > 1 && size <= 64)
    file->build_id_ = Hex({static_cast<const uint8_t*>(id), static_cast<size_t>(size)});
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

std::optional<uint64_t> File::OffsetOf(uint64_t address) const {
  for (const Segment& segment : code_segments_) {
    if (address - segment.address < segment.size) return address - segment.address + segment.file_offset;
  }
  return std::nullopt;
}

std::optional<uint64_t> File::AddressOf(uint64_t file_offset) const {
  for (const Segment& segment : code_segments_) {
    if (file_offset - segment.file_offset < segment.size)
      return file_offset - segment.file_offset + segment.address;
  }
  return std::nullopt;
}

Bytes File::Content(const Section& section) const {
  const auto as_it_is = [&]() -> Bytes {
    const Elf_Data* data = section.size <= kLargestSection ? elf_getdata(section.handle, nullptr) : nullptr;
    if (data == nullptr || data->d_buf == nullptr) return {};
    return {static_cast<const uint8_t*>(data->d_buf), data->d_size};
  };
  const Bytes bytes = as_it_is();
  GElf_Shdr header{};
  if (bytes.empty() || gelf_getshdr(section.handle, &header) == nullptr) return {};
  bool is_plain = true;
  if (GElf_Chdr packed{}; (header.sh_flags & SHF_COMPRESSED) != 0) {
    is_plain = gelf_getchdr(section.handle, &packed) != nullptr && packed.ch_size <= kLargestSection &&
               elf_compress(section.handle, 0, 0) == 1;
  } else if (section.name.starts_with(".zdebug") && AsText(bytes).starts_with("ZLIB")) {
    is_plain = ByteReader(Slice(bytes, 4), true).U64() <= kLargestSection &&
               elf_compress_gnu(section.handle, 0, 0) == 1;
  }
  return is_plain ? as_it_is() : Bytes();
}

std::string File::Read(uint64_t file_offset, size_t size) const {
  if (!memory_.empty()) return std::string(AsText(Slice(AsBytes(memory_), file_offset, size)));
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(pread(descriptor_, bytes.data(), size, static_cast<off_t>(file_offset)), 0));
  return bytes;
}

void File::StopReading() {
  if (descriptor_ < 0) return;
  elf_cntl(elf_, ELF_C_FDDONE);
  close(std::exchange(descriptor_, -1));
}

}  // namespace stallscope::elf

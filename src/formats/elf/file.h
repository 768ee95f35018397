// An executable, a library, or the debug file that was split from one. It is read and not mapped, since a
// build may overwrite it meanwhile. On Windows none opens.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

struct Elf;
struct Elf_Scn;

namespace stallscope::elf {

// A larger one, packed or not, is taken as empty.
inline constexpr uint64_t kLargestSection = 256 << 20;

struct Segment {
  uint64_t address = 0;
  uint64_t size = 0;
  uint64_t file_offset = 0;
};

struct Section {
  Elf_Scn* handle = nullptr;
  std::string_view name;
  uint32_t type = 0;
  uint64_t flags = 0;
  uint64_t address = 0;
  uint64_t size = 0;
  uint32_t link = 0;
};

class File {
 public:
  // All are null for what is no ELF file.
  static std::unique_ptr<File> Open(const std::string& path);
  static std::unique_ptr<File> FromDescriptor(int descriptor);  // Keeps a duplicate.
  static std::unique_ptr<File> FromMemory(std::string bytes);
  static std::unique_ptr<File> OwnVdso();  // The code that this kernel maps into every 64-bit process.

  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  Elf* handle() const { return elf_; }
  uint64_t inode() const { return inode_; }  // 0 for one in memory.
  uint16_t machine() const { return machine_; }
  bool is_x86_64() const { return is_x86_64_; }
  uint64_t entry() const { return entry_; }
  const std::string& build_id() const { return build_id_; }  // In hexadecimal; may be empty.
  // In a debug file they have their addresses and sizes, but their offsets mean nothing.
  const std::vector<Segment>& code_segments() const { return code_segments_; }
  // Between the addresses of code and its offsets in the file.
  std::optional<uint64_t> OffsetOf(uint64_t address) const;
  std::optional<uint64_t> AddressOf(uint64_t file_offset) const;

  const std::vector<Section>& sections() const { return sections_; }  // From number 1.
  const Section* Find(std::string_view name) const;           // Null unless its content is in this file.
  Bytes Content(const Section& section) const;                // Unpacked.
  std::string Read(uint64_t file_offset, size_t size) const;  // As much as there is.
  // Gives the descriptor back. What has been read stays.
  void StopReading();

 private:
  File() = default;
  static std::unique_ptr<File> Describe(std::unique_ptr<File> file);

  int descriptor_ = -1;
  std::string memory_;
  Elf* elf_ = nullptr;
  uint64_t inode_ = 0;
  uint16_t machine_ = 0;
  bool is_x86_64_ = false;
  uint64_t entry_ = 0;
  std::string build_id_;
  std::vector<Segment> code_segments_;
  std::vector<Section> sections_;
};

}  // namespace stallscope::elf

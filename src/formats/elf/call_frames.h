// The rules for unwinding in one file, from .eh_frame and .debug_frame. It holds those sections in memory,
// and no descriptor. For one thread at a time.
#pragma once

#include <unordered_map>

#include "formats/elf/file.h"
#include "formats/elf/frame_rule.h"

struct Dwarf;
struct Dwarf_CFI_s;

namespace stallscope::elf {

class CallFrames {
 public:
  explicit CallFrames(std::unique_ptr<File> file);
  CallFrames(const CallFrames&) = delete;
  CallFrames& operator=(const CallFrames&) = delete;
  ~CallFrames();

  // Null if the file has none. It lasts until the next call.
  const FrameRule* RuleAt(uint64_t file_offset);
  bool is_go() const { return is_go_; }

 private:
  std::optional<FrameRule> Read(uint64_t address) const;
  std::optional<FrameRule> FromTables(uint64_t address) const;

  std::unique_ptr<File> file_;
  Dwarf* dwarf_ = nullptr;
  Dwarf_CFI_s* eh_frame_ = nullptr;
  Dwarf_CFI_s* debug_frame_ = nullptr;
  uint64_t entry_ = 0;
  bool is_go_ = false;
  std::unordered_map<uint64_t, std::optional<FrameRule>> rules_;
};

}  // namespace stallscope::elf

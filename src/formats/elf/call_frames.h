// The rules for unwinding in one file, which libdw finds in .eh_frame and .debug_frame. It holds those
// sections in memory, and no descriptor, which would keep a disk from being unmounted. For one thread at a
// time.
#pragma once

#include <functional>
#include <unordered_map>

#include "formats/elf/file.h"
#include "formats/elf/frame_rule.h"

struct Dwarf;
struct Dwarf_CFI_s;

namespace stallscope::elf {

class CallFrames {
 public:
  // What the instruction before a supposed return address is.
  struct Call {
    enum class Kind : uint8_t { kUnreadable, kNone, kIndirect, kDirect };
    Kind kind = Kind::kUnreadable;
    uint64_t target = 0;  // The file offset that a direct one calls.
  };

  explicit CallFrames(std::unique_ptr<File> file);
  CallFrames(const CallFrames&) = delete;
  CallFrames& operator=(const CallFrames&) = delete;
  ~CallFrames();

  // Null if the file has none. It lasts until the next call.
  const FrameRule* RuleAt(uint64_t file_offset);
  // `reopen` gives the file again, or null. It is called once for an offset.
  Call CallBefore(uint64_t file_offset, const std::function<std::unique_ptr<File>()>& reopen);
  bool IsStub(uint64_t file_offset) const;  // In the procedure linkage table.
  bool is_go() const { return is_go_; }

 private:
  void OpenTables();
  std::optional<FrameRule> Read(uint64_t address) const;
  std::optional<FrameRule> FromTables(uint64_t address) const;

  std::unique_ptr<File> file_;
  Dwarf* dwarf_ = nullptr;
  Dwarf_CFI_s* eh_frame_ = nullptr;
  Dwarf_CFI_s* debug_frame_ = nullptr;
  std::vector<Section> stubs_;
  bool is_go_ = false;
  std::unordered_map<uint64_t, std::optional<FrameRule>> rules_;
  std::unordered_map<uint64_t, Call> calls_;
};

}  // namespace stallscope::elf

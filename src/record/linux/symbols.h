// The names of the addresses that a recording holds, and no others. Both classes only ever add to their text.
#pragma once

#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <unordered_set>

#include "formats/elf/call_frames.h"
#include "record/linux/elf_functions.h"

namespace stallscope::record {

class KernelSymbols {
 public:
  void Load(std::string_view kallsyms);
  void Want(uint64_t address);
  const std::string& lines() const { return wanted_lines_; }

 private:
  struct Symbol {
    uint64_t address;
    std::string_view line;  // Emptied once it is wanted.
  };

  std::string kallsyms_;
  std::vector<Symbol> symbols_;
  std::string wanted_lines_;
};

// Reads files on another thread, since a large symbol table takes longer than a round.
class UserSymbols {
 public:
  // 0 if the file that the process mapped is no longer there, or cannot be read.
  uint32_t ModuleOf(int32_t pid, const std::string& path, uint64_t inode);
  elf::CallFrames* FramesOf(uint32_t module) {
    return module == 0 ? nullptr : modules_[module - 1].frames.get();
  }
  void Want(uint32_t module, uint64_t file_offset);
  void ResolveInBackground();

  // Any thread may call these two.
  void Resolve();
  std::string NotesFrom(size_t offset) const;

 private:
  struct Module {
    Descriptor file;
    std::optional<ElfFunctions> functions;
    std::unordered_set<uint64_t> noted;
    std::unique_ptr<elf::CallFrames> frames;
  };
  struct Wanted {
    uint32_t number;
    Module* module;
    uint64_t file_offset;
  };

  std::map<std::tuple<uint64_t, uint64_t, int64_t, int64_t>, uint32_t>
      numbers_;  // By device, inode and time.
  std::deque<Module> modules_;
  std::vector<std::unordered_set<uint64_t>> asked_;  // By module.
  std::mutex resolving_;
  mutable std::mutex mutex_;  // Over the next two.
  std::vector<Wanted> wanted_;
  std::string notes_;
  std::future<void> background_;  // Last, so that it is waited for before the rest goes.
};

}  // namespace stallscope::record

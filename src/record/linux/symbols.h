// The names of the addresses that a recording holds, and no others. Both classes only ever add to their text.
#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <unordered_set>

#include "formats/elf/call_frames.h"
#include "formats/elf/functions.h"
#include "record/linux/perf_map.h"
#include "record/linux/posix.h"

namespace stallscope::record {

class KernelSymbols {
 public:
  void Load(std::string_view kallsyms);
  void Want(uint64_t address);
  // Whether this is the code by which a tracepoint calls a BPF program.
  bool IsTracing(uint64_t address) const;
  const std::string& lines() const { return wanted_lines_; }

 private:
  struct Symbol {
    uint64_t address;
    std::string_view line;  // Emptied once it is wanted.
    bool is_tracing;
  };

  std::string kallsyms_;
  std::vector<Symbol> symbols_;
  std::string wanted_lines_;
};

// Reads names on another thread, since a large symbol table takes longer than a round. A module is a file,
// the vDSO, or the code that a process generated; 0 is none.
class UserSymbols {
 public:
  // `root` is that of the process's mounts, in which the file has `path`.
  uint32_t ModuleOf(const Descriptor& file, const std::string& root, const std::string& path);
  uint32_t ModuleOfVdso();
  // `last` is the answer that was given before for this process, or 0. It holds until the process puts
  // other code where some had been named.
  uint32_t ModuleOfGeneratedCode(int32_t pid, uint32_t last);
  // The rules last while a mapping holds them, and a while longer for programs that are run again and again.
  std::shared_ptr<elf::CallFrames> FramesOf(uint32_t module, const Descriptor& file);

  void Want(uint32_t module, uint64_t file_offset);
  void ResolveInBackground();

  // Any thread may call these two.
  void Resolve();
  std::string NotesFrom(size_t offset) const;

 private:
  struct Module {
    uint32_t number = 0;
    // For the thread that records.
    std::unordered_set<uint64_t> asked;
    std::weak_ptr<elf::CallFrames> frames;
    std::atomic<bool> is_outdated = false;
    // For the one that resolves, once the module is made.
    std::unique_ptr<elf::File> file;
    std::string root;
    std::string path;
    std::shared_ptr<PerfMap> map;
    std::vector<uint64_t> unnamed;  // The map may name them later.
    std::optional<elf::Functions> functions;
    std::unordered_set<uint64_t> noted;
  };
  struct Wanted {
    Module* module;
    std::optional<uint64_t> file_offset;
  };

  Module& AddModule();
  void Ask(Wanted wanted);
  void ResolveWanted();
  static void NoteFunction(Module& module, const elf::Functions::Function* function, std::string& notes);
  static void ReadMap(Module& module, std::string& notes);

  std::map<std::tuple<uint64_t, uint64_t, int64_t, int64_t>, uint32_t>
      numbers_;  // By device, inode and time.
  uint32_t vdso_ = 0;
  std::deque<Module> modules_;
  std::deque<std::shared_ptr<elf::CallFrames>> recent_frames_;
  std::unordered_set<uint32_t> maps_to_read_;
  std::mutex resolving_;  // Over the next.
  std::unordered_set<Module*> incomplete_;
  mutable std::mutex mutex_;  // Over the next two.
  std::vector<Wanted> wanted_;
  std::string notes_;
  std::future<void> background_;  // Last, so that it is waited for before the rest goes.
};

}  // namespace stallscope::record

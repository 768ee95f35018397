// Unwinds the copies of stacks that `perf record --call-graph dwarf` takes. The rules are in the files that
// were mapped, so those must be on this machine, in perf's cache or where they were, and of the same build.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "formats/elf/call_frames.h"
#include "formats/elf/unwinder.h"
#include "formats/perf/records.h"
#include "model/trace.h"

namespace stallscope::linux_import {

class PerfUnwinder : private elf::AddressSpace {
 public:
  PerfUnwinder(Trace& trace, const perf::File& file, const std::string& path);

  // What an image of this mapping is to have as its `symbols`.
  SymbolTableId AddMapping(const perf::Mapping& mapping);
  // Appends the sample's frames in user space. The trace's images must be complete and sorted.
  void Unwind(const perf::Record& sample, ProcessId process, Time ts, std::vector<uint64_t>& stack);
  // Names the functions that stacks point into, and says which files were needed in vain.
  void Finish(std::vector<Missing>& missing);

 private:
  struct Module {
    std::string path;
    uint64_t inode = 0;
    std::string build_id;  // Only if the mapping itself gave it.
    bool was_sought = false;
    std::unique_ptr<elf::CallFrames> frames;
    std::set<uint64_t> offsets;
  };

  std::unique_ptr<elf::File> OpenFile(const Module& module) const;
  Module* ModuleAt(uint64_t address);  // Also sets `image_`.
  std::optional<Code> CodeAt(uint64_t address) override;
  std::unique_ptr<elf::File> OpenFileAt(uint64_t address) override;

  Trace& trace_;
  const perf::File& file_;
  std::filesystem::file_time_type written_;
  std::map<std::tuple<std::string, uint64_t, std::string>, SymbolTableId> tables_;
  std::map<std::string, std::set<uint64_t>> inodes_;  // By path.
  std::map<SymbolTableId, Module> modules_;
  // Of the sample in hand.
  ProcessId process_{};
  Time ts_ = 0;
  const Image* image_ = nullptr;
};

}  // namespace stallscope::linux_import

#include "record/linux/symbols.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "formats/tracedat/notes.h"

namespace stallscope::record {

void KernelSymbols::Load(std::string_view kallsyms) {
  kallsyms_ = kallsyms;
  ForEachLine(kallsyms_, [this](std::string_view line) {
    uint64_t address = 0;
    std::from_chars(line.data(), line.data() + line.size(), address, 16);
    symbols_.push_back({address, line});
  });
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
}

void KernelSymbols::Want(uint64_t address) {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  if (after == symbols_.begin() || std::prev(after)->line.empty()) return;
  wanted_lines_.append(std::exchange(std::prev(after)->line, {})).push_back('\n');
}

uint32_t UserSymbols::ModuleOf(int32_t pid, const std::string& path, uint64_t inode) {
  if (!path.starts_with('/')) return 0;
  // The process may see other mounts than we do, or may have ended.
  for (const std::string& name :
       {(ProcFolder(pid) / "root").string() + path, path, (ProcFolder(pid) / "exe").string()}) {
    struct stat file{};
    if (stat(name.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || file.st_ino != inode) continue;
    const std::tuple identity(file.st_dev, file.st_ino, file.st_mtim.tv_sec, file.st_mtim.tv_nsec);
    if (const auto known = numbers_.find(identity); known != numbers_.end()) return known->second;
    Descriptor opened(open(name.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
    if (!opened) continue;
    std::unique_ptr<elf::File> image = elf::File::FromDescriptor(opened.get());
    modules_.push_back({std::move(opened)});
    if (image) modules_.back().frames = std::make_unique<elf::CallFrames>(std::move(image));
    asked_.emplace_back();
    return numbers_[identity] = modules_.size();
  }
  return 0;
}

void UserSymbols::Want(uint32_t module, uint64_t file_offset) {
  if (module == 0 || !asked_[module - 1].insert(file_offset).second) return;
  const std::lock_guard lock(mutex_);
  wanted_.push_back({module, &modules_[module - 1], file_offset});
}

void UserSymbols::ResolveInBackground() {
  if (background_.valid() && background_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return;
  const std::lock_guard lock(mutex_);
  if (!wanted_.empty()) background_ = std::async(std::launch::async, [this] { Resolve(); });
}

void UserSymbols::Resolve() {
  const std::lock_guard turn(resolving_);
  std::unique_lock lock(mutex_);
  const std::vector<Wanted> batch = std::exchange(wanted_, {});
  lock.unlock();
  std::string notes;
  for (const auto& [number, module, file_offset] : batch) {
    if (!module->functions) {
      module->functions.emplace(std::exchange(module->file, Descriptor()));
      notes += tracedat::EncodeNote(tracedat::ModuleNote{number, module->functions->build_id()});
    }
    const ElfFunctions::Function* function = module->functions->At(file_offset);
    if (function != nullptr && module->noted.insert(function->file_offset).second)
      notes += tracedat::EncodeNote(
          tracedat::SymbolNote{number, function->file_offset, function->size, Demangle(function->name)});
  }
  lock.lock();
  notes_ += notes;
}

std::string UserSymbols::NotesFrom(size_t offset) const {
  const std::lock_guard lock(mutex_);
  return notes_.substr(offset);
}

}  // namespace stallscope::record

#include "record/linux/symbols.h"

#include <sys/stat.h>

#include "base/linux/give_way.h"
#include "base/text.h"
#include "formats/tracedat/notes.h"

namespace stallscope::record {

void KernelSymbols::Load(std::string_view kallsyms) {
  kallsyms_ = kallsyms;
  ForEachLine(kallsyms_, [this](std::string_view line) {
    uint64_t address = 0;
    std::from_chars(line.data(), line.data() + line.size(), address, 16);
    const std::string_view name = SplitOnce(SplitOnce(line, ' ').second, ' ').second;
    symbols_.push_back({address, line,
                        name.starts_with("bpf_trace_run") || name.starts_with("__bpf_trace_") ||
                            name.starts_with("__traceiter_")});
  });
  std::ranges::stable_sort(symbols_, {}, &Symbol::address);
}

bool KernelSymbols::IsTracing(uint64_t address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  return after != symbols_.begin() && std::prev(after)->is_tracing;
}

void KernelSymbols::Want(uint64_t address) {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::address);
  if (after == symbols_.begin() || std::prev(after)->line.empty()) return;
  wanted_lines_.append(std::exchange(std::prev(after)->line, {})).push_back('\n');
}

UserSymbols::Module& UserSymbols::AddModule() {
  Module& module = modules_.emplace_back();
  module.number = modules_.size();
  return module;
}

uint32_t UserSymbols::ModuleOf(const Descriptor& file, const std::string& root, const std::string& path) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return 0;
  const auto [entry, is_new] =
      numbers_.try_emplace({status.st_dev, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec});
  if (std::unique_ptr<elf::File> image = is_new ? elf::File::FromDescriptor(file.get()) : nullptr) {
    Module& module = AddModule();
    module.file = std::move(image);
    module.root = root;
    module.path = path;
    entry->second = module.number;
    Ask({&module});  // So that the file is soon closed.
  }
  return entry->second;
}

uint32_t UserSymbols::ModuleOfVdso() {
  if (std::unique_ptr<elf::File> image = vdso_ == 0 ? elf::File::OwnVdso() : nullptr) {
    vdso_ = AddModule().number;
    modules_.back().file = std::move(image);
  }
  return vdso_;
}

uint32_t UserSymbols::ModuleOfGeneratedCode(int32_t pid, uint32_t last) {
  if (last == 0 || modules_[last - 1].is_outdated) {
    Module& module = AddModule();
    module.map = last == 0 ? std::make_shared<PerfMap>(pid) : modules_[last - 1].map;
    if (last != 0) modules_[last - 1].asked = {};
    last = module.number;
  }
  maps_to_read_.insert(last);
  return last;
}

std::shared_ptr<elf::CallFrames> UserSymbols::FramesOf(uint32_t module, const Descriptor& file) {
  constexpr size_t kRecent = 64;
  if (module == 0) return nullptr;
  std::shared_ptr<elf::CallFrames> frames = modules_[module - 1].frames.lock();
  if (frames) return frames;
  std::unique_ptr<elf::File> image =
      module == vdso_ ? elf::File::OwnVdso() : elf::File::FromDescriptor(file.get());
  if (!image) return nullptr;
  modules_[module - 1].frames = frames = std::make_shared<elf::CallFrames>(std::move(image));
  if (recent_frames_.size() == kRecent) recent_frames_.pop_front();
  return recent_frames_.emplace_back(frames);
}

void UserSymbols::Ask(Wanted wanted) {
  const std::lock_guard lock(mutex_);
  wanted_.push_back(wanted);
}

void UserSymbols::Want(uint32_t module, uint64_t file_offset) {
  if (module != 0 && modules_[module - 1].asked.insert(file_offset).second)
    Ask({&modules_[module - 1], file_offset});
}

void UserSymbols::ResolveInBackground() {
  if (background_.valid() && background_.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
    return;
  for (const uint32_t module : std::exchange(maps_to_read_, {})) Ask({&modules_[module - 1]});
  const std::lock_guard lock(mutex_);
  if (!wanted_.empty()) background_ = std::async(std::launch::async, [this] { ResolveWanted(); });
}

// Some programs write their map only as they end.
void UserSymbols::Resolve() {
  {
    const std::lock_guard turn(resolving_);
    for (Module* module : incomplete_) Ask({module});
  }
  ResolveWanted();
}

void UserSymbols::NoteFunction(Module& module, const elf::Functions::Function* function, std::string& notes) {
  if (function != nullptr && module.noted.insert(function->file_offset).second)
    notes += tracedat::EncodeNote(tracedat::SymbolNote{module.number, function->file_offset, function->size,
                                                       elf::Demangle(function->name)});
}

void UserSymbols::ReadMap(Module& module, std::string& notes) {
  if (module.is_outdated) return module.unnamed.clear();
  for (const uint64_t start : module.map->ReadOn()) {
    if (module.noted.contains(start)) module.is_outdated = true;
  }
  if (module.is_outdated || module.map->empty()) return;
  std::erase_if(module.unnamed, [&](uint64_t address) {
    const PerfMap::Function* function = module.map->At(address);
    NoteFunction(module, function, notes);
    return function != nullptr;
  });
}

void UserSymbols::ResolveWanted() {
  const std::lock_guard turn(resolving_);
  std::unique_lock lock(mutex_);
  const std::vector<Wanted> batch = std::exchange(wanted_, {});
  lock.unlock();
  std::string notes;
  std::unordered_set<Module*> generated;
  for (const auto& [module, file_offset] : batch) {
    GiveWay();
    if (!module->functions) {
      const std::unique_ptr<elf::File> file = std::move(module->file);
      module->functions = file ? elf::Functions(*file, module->path, {module->root, ""}) : elf::Functions();
      notes += tracedat::EncodeNote(tracedat::ModuleNote{module->number, file ? file->build_id() : ""});
    }
    if (module->map) {
      generated.insert(module);
      if (file_offset) module->unnamed.push_back(*file_offset);
    } else if (file_offset) {
      NoteFunction(*module, module->functions->At(*file_offset), notes);
    }
  }
  for (Module* module : generated) {
    ReadMap(*module, notes);
    incomplete_.insert(module);
    if (module->unnamed.empty()) incomplete_.erase(module);
  }
  lock.lock();
  notes_ += notes;
}

std::string UserSymbols::NotesFrom(size_t offset) const {
  const std::lock_guard lock(mutex_);
  return notes_.substr(offset);
}

}  // namespace stallscope::record

#include "import/linux/perf_unwinder.h"

#include <fmt/format.h>

#include <cstdlib>

#include "base/text.h"
#include "formats/elf/functions.h"
#include "model/found_symbols.h"

namespace stallscope::linux_import {
namespace {

// Before Linux 5.12 perf filled every id up to 20 bytes with zeros.
bool IsBuild(const elf::File& file, std::string_view id) {
  return !file.build_id().empty() && id.starts_with(file.build_id()) &&
         id.find_first_not_of('0', file.build_id().size()) == std::string_view::npos;
}

}  // namespace

PerfUnwinder::PerfUnwinder(Trace& trace, const perf::File& file, const std::string& path)
    : trace_(trace), file_(file) {
  std::error_code error;
  written_ = std::filesystem::last_write_time(path, error);
  if (error) written_ = std::filesystem::file_time_type::max();
}

SymbolTableId PerfUnwinder::AddMapping(const perf::Mapping& mapping) {
  const std::string path(mapping.path);
  const auto [entry, is_new] = tables_.try_emplace({path, mapping.inode, Hex(mapping.build_id)});
  if (is_new) {
    entry->second = trace_.symbol_tables.Add({});
    modules_[entry->second] = {path, mapping.inode, Hex(mapping.build_id)};
    inodes_[path].insert(mapping.inode);
  }
  return entry->second;
}

// perf lists the build id only of a file in which a sample fell, and by path. For one that stacks merely pass
// through, and for a path that several files had, it must be the very file that was mapped, and unchanged.
std::unique_ptr<elf::File> PerfUnwinder::OpenFile(const Module& module) const {
  const auto listed = file_.build_ids.find(module.path);
  const bool is_listed = listed != file_.build_ids.end() && inodes_.at(module.path).size() == 1;
  const std::string& id = module.build_id.empty() && is_listed ? listed->second : module.build_id;
  const bool is_vdso = module.path == "[vdso]";
  std::unique_ptr<elf::File> file;
  if (is_vdso) file = elf::File::OwnVdso();
  if (module.path.starts_with('/') && !module.path.starts_with("//")) file = elf::File::Open(module.path);
  if (id.size() <= 2) {
    std::error_code error;
    const bool is_same = file && !is_vdso && file->inode() == module.inode &&
                         std::filesystem::last_write_time(module.path, error) <= written_;
    return is_same ? std::move(file) : nullptr;
  }
  if (file && IsBuild(*file, id)) return file;
  const char* home = std::getenv("HOME");
  if (home == nullptr) return nullptr;
  file = elf::File::Open(fmt::format("{}/.debug/.build-id/{}/{}/{}", home, id.substr(0, 2), id.substr(2),
                                     is_vdso ? "vdso" : "elf"));
  return file && IsBuild(*file, id) ? std::move(file) : nullptr;
}

PerfUnwinder::Module* PerfUnwinder::ModuleAt(uint64_t address) {
  if (image_ == nullptr || address - image_->base >= image_->size)
    image_ = trace_.FindImage(process_, address, ts_);
  const auto found = image_ != nullptr ? modules_.find(image_->symbols) : modules_.end();
  return found != modules_.end() ? &found->second : nullptr;
}

std::optional<elf::AddressSpace::Code> PerfUnwinder::CodeAt(uint64_t address) {
  Module* module = ModuleAt(address);
  if (module == nullptr) return std::nullopt;
  if (!std::exchange(module->was_sought, true)) {
    if (std::unique_ptr<elf::File> file = OpenFile(*module))
      module->frames = std::make_unique<elf::CallFrames>(std::move(file));
  }
  return Code{module->frames.get(), OffsetIn(*image_, address), elf::KindOfMapping(module->path)};
}

std::unique_ptr<elf::File> PerfUnwinder::OpenFileAt(uint64_t address) { return OpenFile(*ModuleAt(address)); }

void PerfUnwinder::Unwind(const perf::Record& sample, ProcessId process, Time ts,
                          std::vector<uint64_t>& stack) {
  const std::optional<perf::UserCopy> copy = UserCopyOf(file_, sample);
  if (!copy) return;  // A thread of the kernel.
  process_ = process;
  ts_ = ts;
  image_ = nullptr;
  // The call chain may have gone into user space too.
  const auto in_kernel = [](uint64_t address) { return address >> 63 != 0; };
  const std::vector<uint64_t> chain(std::ranges::find_if_not(stack, in_kernel), stack.end());
  const size_t first = stack.size() - chain.size();
  stack.resize(first);
  const bool is_whole = copy->state && elf::Unwind(*copy->state, *this, stack);
  if (!is_whole && stack.size() - first < chain.size()) {
    stack.resize(first);
    stack.insert(stack.end(), chain.begin(), chain.end());
  }
  if (stack.empty()) stack.push_back(sample.ip);
  for (const uint64_t address : std::span(stack).subspan(first)) {
    if (Module* module = ModuleAt(address)) module->offsets.insert(OffsetIn(*image_, address));
  }
  if (!is_whole) stack.push_back(kCutShortAddress);
}

void PerfUnwinder::Finish(std::vector<Missing>& missing) {
  std::set<std::string> absent;
  for (const auto& [table, module] : modules_) {
    if (module.offsets.empty() || elf::KindOfMapping(module.path) != elf::CodeKind::kFile) continue;
    const std::unique_ptr<elf::File> file = OpenFile(module);
    if (!file) {
      absent.insert(ValidUtf8(BaseName(module.path)));
      continue;
    }
    const elf::Functions functions(*file, module.path, {""});
    std::set<const elf::Functions::Function*> found;
    for (const uint64_t offset : module.offsets) found.insert(functions.At(offset));
    found.erase(nullptr);
    std::vector<Symbol>& symbols = trace_.symbol_tables[table];
    for (const auto* function : found)
      symbols.push_back(
          {function->file_offset, function->size, trace_.strings.Intern(elf::Demangle(function->name))});
    std::ranges::sort(symbols, {}, &Symbol::file_offset);
  }
  if (absent.empty()) return;
  constexpr size_t kMostListed = 3;
  const auto listed = std::next(absent.begin(), std::min(absent.size(), kMostListed));
  missing.push_back(
      {Data::kOther,
       fmt::format("callers beyond {}{}", fmt::join(absent.begin(), listed, ", "),
                   listed == absent.end() ? "" : fmt::format(" and {} more", absent.size() - kMostListed)),
       "unwinding needs the very files that were recorded, and they are not on this machine",
       "open the trace where it was recorded, or run perf archive there and unpack its result in ~/.debug"});
}

}  // namespace stallscope::linux_import

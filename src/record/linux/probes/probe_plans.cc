#include "record/linux/probes/probe_plans.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "record/linux/elf_functions.h"
#include "record/linux/probes/function_exits.h"
#include "record/linux/probes/function_names.h"

namespace stallscope::record {
namespace {

std::string ReadPart(const Descriptor& file, uint64_t offset, uint64_t size) {
  constexpr uint64_t kLongestFunction = 4 << 20;
  std::string bytes(std::min(size, kLongestFunction), '\0');
  bytes.resize(
      std::max<ssize_t>(0, pread(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset))));
  return bytes;
}

bool IsForX64(const Descriptor& file) {
  const std::string header = ReadPart(file, 0, sizeof(Elf64_Ehdr));
  return ByteReader(AsBytes(header)).Read<Elf64_Ehdr>().e_machine == EM_X86_64;
}

bool IsLookedForIn(const ProbedFunction& function, const std::string& path) {
  const std::string_view name = BaseName(path);
  // This libGL only passes calls on to libGLX.
  if (function.name.empty() || (!function.is_asked_for && name.starts_with("libGL.so.1.7"))) return false;
  if (function.file.empty()) return true;
  if (!function.is_asked_for) return name.starts_with(function.file);
  std::error_code ignored;
  if (function.file == path || std::filesystem::equivalent(function.file, path, ignored)) return true;
  return name == function.file || name.starts_with(function.file + ".") ||
         name.starts_with(function.file + "-");
}

uint8_t FlagsOf(const ProbedFunction& function) {
  // A frame's own swap is never dropped, however many frames there are.
  return (function.layer && *function.layer <= SwapLayer::kToolkit ? kHasNoBudget : 0) |
         (function.layer && function.name == "vkQueuePresentKHR" ? kPresentsSwapchain : 0);
}

void AddSites(const ProbedFunction& function, Site site, uint64_t start, Bytes code,
              std::vector<PlannedSite>& sites) {
  if (!IsSafeToProbe(code)) return;
  const FunctionExits exits = function.entry == kEntrySite ? FindExits(code) : FunctionExits{};
  if (exits.has_others) site.flags |= kHasOtherExits;
  const auto add = [&](SiteKind kind, uint32_t offset) {
    site.kind = kind;
    sites.push_back({start + offset, site, IsEmulated(Slice(code, offset))});
  };
  // The entry is last, so that no call is seen to begin whose end would be missed.
  for (const uint32_t offset : exits.returns) add(kReturnSite, offset);
  for (const uint32_t offset : exits.jumps_to_entry) add(kLoopSite, offset);
  add(function.entry, 0);
}

}  // namespace

bool ProbePlans::MayHaveProbes(const std::string& path) const {
  return path.starts_with('/') && std::ranges::any_of(functions_, [&](const ProbedFunction& each) {
           return IsLookedForIn(each, path);
         });
}

const FilePlan* ProbePlans::PlanFor(Descriptor file, const std::string& path) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || !IsForX64(file)) return nullptr;
  const auto [entry, is_new] =
      plans_.try_emplace({status.st_dev, status.st_ino, status.st_mtim.tv_sec, status.st_mtim.tv_nsec});
  FilePlan& plan = entry->second;
  if (!is_new) return plan.sites.empty() ? nullptr : &plan;
  plan.path = path;
  const ElfFunctions symbols(file);
  const bool has_go = std::ranges::count(symbols.all(), "runtime.main", &ElfFunctions::Function::name) > 0;
  for (size_t number = 0; number < functions_.size(); ++number) {
    const ProbedFunction& function = functions_[number];
    if (!IsLookedForIn(function, path)) continue;
    std::set<uint64_t> starts;  // One function can have several names.
    std::vector<PlannedSite> sites;
    for (const ElfFunctions::Function& symbol : symbols.all()) {
      if (!(function.is_asked_for ? IsNamed(symbol.name, function.name) : symbol.name == function.name) ||
          !starts.insert(symbol.file_offset).second)
        continue;
      Site site{.function = static_cast<uint16_t>(number), .flags = FlagsOf(function)};
      if (has_go && PlainName(symbol.name).find('.') != std::string::npos) site.flags |= kInGo;
      AddSites(function, site, symbol.file_offset, AsBytes(ReadPart(file, symbol.file_offset, symbol.size)),
               sites);
    }
    if (sites.empty()) continue;
    plan.sites[number] = std::move(sites);
    found_.insert(number);
  }
  // A file without probes is kept only for its suggestions.
  constexpr size_t kMostKept = 200;
  if (!plan.sites.empty() || plans_.size() <= kMostKept) plan.file = std::move(file);
  return plan.sites.empty() ? nullptr : &plan;
}

ProbePlans::Suggestions ProbePlans::SuggestFor(uint16_t function, const std::string& only_path) const {
  constexpr size_t kMostSuggestions = 4;
  std::set<std::pair<size_t, std::string>> near;
  for (const auto& [identity, plan] : plans_) {
    if (!plan.file || !IsLookedForIn(functions_[function], plan.path) ||
        (!only_path.empty() && plan.path != only_path))
      continue;
    const ElfFunctions symbols(plan.file);
    for (const ElfFunctions::Function& symbol : symbols.all()) {
      const std::string plain = PlainName(symbol.name);
      const std::optional<size_t> distance = NearMiss(plain, functions_[function].name);
      if (distance && IsNamed(symbol.name, plain)) near.emplace(*distance, plain);
    }
  }
  Suggestions suggestions{.is_mistyped = !near.empty() && near.begin()->first < kMistyped};
  const size_t count = std::min(near.size(), kMostSuggestions);
  for (size_t i = 0; i < count; ++i) {
    suggestions.text += i == 0 ? " Did you mean " : i + 1 < count ? ", " : " or ";
    suggestions.text += Printable(near.extract(near.begin()).value().second);
  }
  if (count > 0) suggestions.text += '?';
  return suggestions;
}

std::optional<PlannedSite> ProbePlans::PlanAfterCall(const Descriptor& file, uint64_t file_offset,
                                                     uint16_t function) const {
  constexpr uint64_t kLongestCall = 8;
  const std::string bytes = ReadPart(file, file_offset - kLongestCall, 2 * kLongestCall);
  const Bytes after = Slice(AsBytes(bytes), kLongestCall);
  if (!IsSafeToProbe(after) || !EndsWithCall(Slice(AsBytes(bytes), 0, kLongestCall))) return std::nullopt;
  const auto flags = static_cast<uint8_t>(FlagsOf(functions_[function]) & kHasNoBudget);
  return PlannedSite{
      file_offset, {.function = function, .kind = kAfterCallSite, .flags = flags}, IsEmulated(after)};
}

}  // namespace stallscope::record

#include "record/linux/probes/probe_plans.h"

#include <elf.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "formats/elf/functions.h"
#include "record/linux/probes/function_exits.h"
#include "record/linux/probes/function_names.h"

namespace stallscope::record {
namespace {

constexpr uint64_t kLongestPart = 4 << 20;

std::string ReadPart(const Descriptor& file, uint64_t offset, uint64_t size) {
  std::string bytes(std::min(size, kLongestPart), '\0');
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
  // The dynamic linker has private copies of the C library's functions.
  if (function.file.empty()) return !name.starts_with("ld-linux");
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

std::optional<PlannedSite> SiteAfterCall(const Descriptor& file, uint64_t file_offset, Site site) {
  constexpr uint64_t kLongestCall = 8;
  const std::string bytes = ReadPart(file, file_offset - kLongestCall, 2 * kLongestCall);
  const Bytes after = Slice(AsBytes(bytes), kLongestCall);
  if (!IsSafeToProbe(after) || !EndsWithCall(Slice(AsBytes(bytes), 0, kLongestCall))) return std::nullopt;
  site.kind = kAfterCallSite;
  site.flags &= kHasNoBudget;
  return PlannedSite{file_offset, site, IsEmulated(after)};
}

// Plans the probes of one file's functions.
class Planner {
 public:
  Planner(const Descriptor& file, const elf::File& image, const std::string& path)
      : file_(file),
        image_(image),
        symbols_(image, path, {""}),
        has_go_(std::ranges::count(symbols_.all(), "runtime.main", &Symbol::name) > 0) {}

  std::vector<PlannedSite> SitesOf(const ProbedFunction& function, uint16_t number) const {
    std::set<uint64_t> starts;  // One function can have several names.
    std::vector<PlannedSite> sites;
    for (const Symbol& symbol : symbols_.all()) {
      const bool is_it =
          function.is_asked_for ? IsNamed(symbol.name, function.name) : symbol.name == function.name;
      if (is_it && starts.insert(symbol.file_offset).second) AddSites(function, number, symbol, sites);
    }
    return sites;
  }

 private:
  using Symbol = elf::Functions::Function;

  void AddSites(const ProbedFunction& function, uint16_t number, const Symbol& symbol,
                std::vector<PlannedSite>& sites) const {
    std::string code = ReadPart(file_, symbol.file_offset, symbol.size);
    const size_t skipped = UnsafeStartOf(AsBytes(code));
    const uint64_t entry = symbol.file_offset + skipped;
    code.erase(0, skipped);
    if (!IsSafeToProbe(AsBytes(code))) return;
    const FunctionExits exits = function.entry == kEntrySite ? FindExits(AsBytes(code)) : FunctionExits{};
    // What the compiler split off as unlikely seldom returns by itself.
    const auto is_tail_call = [&](int64_t target) {
      const Symbol* other = symbols_.At(entry + target);
      return other == nullptr || !other->name.starts_with(symbol.name + ".cold");
    };
    Site site{.function = number, .flags = FlagsOf(function)};
    if (has_go_ && PlainName(symbol.name).find('.') != std::string::npos) site.flags |= kInGo;
    if (exits.has_others || std::ranges::any_of(exits.targets_outside, is_tail_call)) {
      site.flags |= kHasOtherExits;
      if (function.is_asked_for && (site.flags & kInGo) == 0) AddCallers(site, symbol, sites);
    }
    const auto add = [&](SiteKind kind, uint32_t offset) {
      site.kind = kind;
      sites.push_back({entry + offset, site, IsEmulated(Slice(AsBytes(code), offset))});
    };
    // The entry is last, so that no call is seen to begin whose end would be missed.
    for (const uint32_t offset : exits.returns) add(kReturnSite, offset);
    for (const uint32_t offset : exits.jumps_to_entry) add(kLoopSite, offset);
    add(function.entry, 0);
  }

  // Those in other files are learnt from the first calls.
  void AddCallers(Site site, const Symbol& symbol, std::vector<PlannedSite>& sites) const {
    constexpr uint64_t kOverlap = 4;  // A call may straddle two parts.
    const size_t most = sites.size() + kMostCallers;
    for (const elf::Segment& segment : image_.code_segments()) {
      for (uint64_t done = 0; done < segment.size; done += kLongestPart - kOverlap) {
        const uint64_t start = segment.file_offset + done;
        const std::string code = ReadPart(file_, start, segment.size - done);
        if (code.empty()) break;
        for (const uint64_t end :
             FindCallsOf(static_cast<int64_t>(symbol.file_offset - start), AsBytes(code))) {
          if (const auto after = SiteAfterCall(file_, start + end, site); after && sites.size() < most)
            sites.push_back(*after);
        }
      }
    }
  }

  const Descriptor& file_;
  const elf::File& image_;
  elf::Functions symbols_;
  bool has_go_;
};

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
  const std::unique_ptr<elf::File> image = elf::File::FromDescriptor(file.get());
  if (!image) return nullptr;
  const Planner planner(file, *image, path);
  for (size_t number = 0; number < functions_.size(); ++number) {
    if (!IsLookedForIn(functions_[number], path)) continue;
    std::vector<PlannedSite> sites = planner.SitesOf(functions_[number], number);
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
    const std::unique_ptr<elf::File> image = elf::File::FromDescriptor(plan.file.get());
    const elf::Functions symbols = image ? elf::Functions(*image, plan.path, {""}) : elf::Functions();
    for (const elf::Functions::Function& symbol : symbols.all()) {
      const std::string plain = PlainName(symbol.name);
      const std::optional<size_t> distance = NearMiss(plain, functions_[function].name);
      if (distance && IsNamed(symbol.name, plain)) near.emplace(*distance, plain);
    }
  }
  Suggestions suggestions{.is_mistyped = !near.empty() && near.begin()->first < kMistyped};
  if (suggestions.is_mistyped) near.erase(near.lower_bound({near.begin()->first + 1, ""}), near.end());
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
  return SiteAfterCall(file, file_offset, {.function = function, .flags = FlagsOf(functions_[function])});
}

}  // namespace stallscope::record

#include "symbols/resolve.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

#include "base/mapped_file.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/elf/elf_names.h"
#include "symbols/pdb/pdb.h"

namespace stallscope::symbols {
namespace {

using Source = ModuleReport::Source;

// The images of one build, in whichever process and under whichever name.
struct Module {
  const Image* image;
  std::vector<CodeSite> sites;

  std::vector<uint64_t> Offsets() const {
    std::vector<uint64_t> offsets;
    for (const CodeSite& site : sites) {
      offsets.push_back(site.offset);
      if (site.follows_call) offsets.push_back(site.offset - 1);
    }
    std::ranges::sort(offsets);
    offsets.erase(std::ranges::unique(offsets).begin(), offsets.end());
    return offsets;
  }
};

std::vector<Module> GroupByModule(const std::vector<CodeSite>& sites) {
  std::vector<Module> modules;
  std::map<std::pair<StringId, StringId>, size_t> numbers;
  for (const CodeSite& site : sites) {
    if (site.image == nullptr) continue;
    const StringId id = site.image->debug_id;
    const auto [entry, is_new] = numbers.try_emplace(
        {id, id == StringId::kEmpty ? site.image->path : StringId::kEmpty}, modules.size());
    if (is_new) modules.push_back({site.image});
    modules[entry->second].sites.push_back(site);
  }
  std::ranges::stable_sort(modules, std::greater(), [](const Module& module) { return module.sites.size(); });
  return modules;
}

std::optional<std::vector<SourceFrames>> FindPdbNames(const ModuleReport& report,
                                                      const std::vector<uint64_t>& offsets,
                                                      Locator& locator) {
  std::optional<std::vector<SourceFrames>> frames;
  locator.Search({WantedFile::Kind::kPdb, report.debug_file, report.debug_id},
                 [&](const std::filesystem::path& path) -> Result<bool> {
                   const auto file = MappedFile::Open(path.string());
                   if (!file) return file.error();
                   const Result<Pdb> pdb = Pdb::Open((*file)->bytes());
                   if (!pdb) return pdb.error();
                   if (pdb->id() != report.debug_id) return Error{"another build, " + pdb->id()};
                   frames = pdb->Find(offsets, [&] { return locator.keep_going(); });
                   return true;
                 });
  return frames;
}

FoundSymbols::ByOffset Tidy(const std::vector<uint64_t>& offsets, std::vector<SourceFrames> all) {
  FoundSymbols::ByOffset names;
  std::map<std::string, std::string> plain;
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i].empty() || all[i].front().function.empty()) continue;
    for (SourceFrame& frame : all[i]) {
      // The C library calls its own functions by such aliases, which is how DWARF knows them.
      if (frame.function.starts_with("__GI_")) frame.function.erase(0, 5);
      const auto [entry, is_new] = plain.try_emplace(frame.function);
      if (is_new) entry->second = frame.function.empty() ? "(no name)" : ValidUtf8(Demangle(frame.function));
      frame.function = entry->second;
      frame.file = ValidUtf8(frame.file);
    }
    names[offsets[i]] = std::move(all[i]);
  }
  return names;
}

std::string WhyNoFile(const ModuleReport& report, const Locator::Log& log) {
  if (!log.trouble.empty()) return log.trouble;
  if (report.debug_id.empty()) return "the trace does not say which build this is";
  return fmt::format(
      "{} is in no folder of the symbol path{}",
      report.debug_file.empty() ? "its debug file" : BaseName(report.debug_file),
      log.skipped_server ? "; no server was asked" : (log.asked_server ? ", and on no server" : ""));
}

// Sets the report's source and status if there is a file.
FoundSymbols::ByOffset FindNames(const Module& module, Locator& locator, ModuleReport& report) {
  if (report.debug_id.empty()) return {};
  const std::vector<uint64_t> offsets = module.Offsets();
  if (!report.debug_file.empty()) {
    std::optional<std::vector<SourceFrames>> frames = FindPdbNames(report, offsets, locator);
    if (!frames) return {};
    report.source = Source::kPdb;
    report.status = locator.log.attempts.back().where;
    return Tidy(offsets, std::move(*frames));
  }
  std::vector<const Image*> mappings;
  for (const CodeSite& site : module.sites) {
    if (mappings.empty() || mappings.back() != site.image) mappings.push_back(site.image);
  }
  std::optional<ElfNames> names = FindElfNames(report.path, report.debug_id, mappings, offsets, locator);
  if (!names) return {};
  report.source = names->has_dwarf ? Source::kDwarf : Source::kElf;
  report.status = names->file;
  return Tidy(offsets, std::move(names->frames));
}

}  // namespace

std::string_view NameOf(ModuleReport::Source source) {
  constexpr std::string_view kNames[] = {"none", "recording", "elf", "dwarf", "pdb"};
  return kNames[static_cast<size_t>(source)];
}

std::vector<ModuleReport> Resolve(const Trace& trace, const std::vector<CodeSite>& sites,
                                  const ResolveOptions& options) {
  const std::vector<Module> modules = GroupByModule(sites);
  std::vector<ModuleReport> reports;
  Locator locator(options.places, options.may_download, [&] {
    return options.progress(static_cast<double>(reports.size()) / static_cast<double>(modules.size()));
  });
  for (const Module& module : modules) {
    const Image& image = *module.image;
    ModuleReport report{std::string(BaseName(trace.strings[image.path])), trace.strings[image.path],
                        trace.strings[image.debug_file], trace.strings[image.debug_id], module.sites.size()};
    locator.log = {};
    FoundSymbols::ByOffset names = FindNames(module, locator, report);
    if (!locator.keep_going()) break;
    if (FoundSymbols::Of(trace).Replace(image.debug_id, std::move(names))) options.on_names();
    report.named = std::ranges::count_if(
        module.sites, [&](const CodeSite& site) { return !FramesAt(trace, site).empty(); });
    if (report.source == Source::kNone) {
      report.status = WhyNoFile(report, locator.log);
      if (report.named > 0) {
        report.source = Source::kRecording;
        report.status = "names without lines: " + report.status;
      }
    }
    report.attempts = std::move(locator.log.attempts);
    reports.push_back(std::move(report));
  }
  return reports;
}

}  // namespace stallscope::symbols

// Gives names to the places in code that a trace points to, from the debug files of exactly those builds.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/found_symbols.h"
#include "symbols/locator.h"

namespace stallscope::symbols {

struct ModuleReport {
  enum class Source : uint8_t { kNone, kRecording, kElf, kDwarf, kPdb };

  std::string module;  // The file's name.
  std::string path;
  std::string debug_file;
  std::string debug_id;
  size_t addresses = 0;
  size_t named = 0;
  Source source = Source::kNone;
  std::string status;  // The file that was used, or why there is none.
  std::vector<Attempt> attempts;
};

// As the JSON spells it: "dwarf".
std::string_view NameOf(ModuleReport::Source source);

struct ResolveOptions {
  std::vector<Place> places;
  bool may_download = false;
  // With the share done. False stops the work; what was found by then stays.
  std::function<bool(double)> progress = [](double) { return true; };
  // After each module whose names changed.
  std::function<void()> on_names = [] {};
};

// Fills FoundSymbols::Of(trace). Gives a report for each module, those with the most addresses first.
std::vector<ModuleReport> Resolve(const Trace& trace, const std::vector<CodeSite>& sites,
                                  const ResolveOptions& options);

}  // namespace stallscope::symbols

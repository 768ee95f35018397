// Names code from the debug files that --symbol-path and --download allow.
#pragma once

#include "cli/commands.h"
#include "symbols/resolve.h"

namespace stallscope::cli {

inline std::vector<symbols::ModuleReport> FindSymbols(const Trace& trace, const std::vector<CodeSite>& sites,
                                                      const Arguments& arguments) {
  std::string path;
  for (const std::string& part : arguments.symbol_path) path += part + ";";
  const std::function<bool(double)> progress = ProgressLine();
  auto reports = symbols::Resolve(
      trace, sites,
      {symbols::PlacesToSearch(path, arguments.files.front()), arguments.download, std::ref(progress)});
  progress(1);
  return reports;
}

}  // namespace stallscope::cli

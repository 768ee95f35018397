// Names code from the debug files that --symbol-path and --download allow.
#pragma once

#include "analysis/causes/explain.h"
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

// Only the code behind the late frames is looked up, which a first pass tells.
inline Explanation ExplainWithSymbols(const Trace& trace, Frames frames, const Arguments& arguments) {
  Explanation explanation = Explain(trace, std::move(frames));
  if (!explanation.unnamed_code.empty()) FindSymbols(trace, explanation.unnamed_code, arguments);
  if (HasNewNames(trace, explanation.unnamed_code))
    explanation = Explain(trace, std::move(explanation.frames));
  return explanation;
}

}  // namespace stallscope::cli

#include "analysis/diff/diff.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "report/comparison_text.h"
#include "report/missing_frames.h"

namespace stallscope::cli {
namespace {

constexpr int kRegression = 3;

struct EarlierRuns {
  std::optional<RunProfile> first;
  std::optional<int64_t> status;  // Of the command, in those that tell it.
};

// One trace at a time, so that many runs need no more memory than one.
Result<std::vector<RunProfile>> ProfileRuns(const std::vector<std::string>& files,
                                            const FrameOptions& options, EarlierRuns& earlier) {
  std::optional<RunProfile>& first = earlier.first;
  std::vector<RunProfile> runs;
  for (const std::string& file : files) {
    const LoadResult trace = LoadTrace({file}, ProgressLine());
    if (!trace) return trace.error();
    const Result<Frames> frames = FindFrames(**trace, options);
    if (!frames) return FailOn(**trace, frames.error());
    if (frames->all.empty())
      return FailOn(**trace,
                    Error{"there are no frames to compare. " + AdviseOnMissingFrames(**trace, *frames)});
    Result<RunProfile> run = ProfileRun(**trace, *frames, first ? first->stream : "");
    if (!run) return FailOn(**trace, run.error());
    for (const Problem& problem : (*trace)->problems.all())
      fmt::print(stderr, "warning: {}: {}\n", Printable(file), Printable(problem.Text()));
    if (!first) first = *run;
    if ((run->unit == Unit::kCommand) != (first->unit == Unit::kCommand))
      return Error{
          fmt::format("{}: only one of this run and the first has frames, so they cannot be compared", file)};
    // A build that stopped at an error would pass for a faster one.
    if (const std::optional<int64_t> status = (*trace)->info.target_status;
        status && run->unit == Unit::kCommand) {
      if (earlier.status.value_or(*status) != *status)
        return Error{fmt::format(
            "{}: {} ended with status {}, and an earlier run with {}, so their times cannot be compared",
            file, run->stream, *status, *earlier.status)};
      earlier.status = status;
    }
    runs.push_back(std::move(*run));
  }
  return runs;
}

Json RunsToJson(const std::vector<std::string>& files, const std::vector<RunProfile>& runs) {
  Json list = Json::array();
  for (const RunProfile& run : runs) {
    list.push_back({{"file", ValidUtf8(files[list.size()])},
                    {"stream", run.stream},
                    {"frames", run.frames},
                    {"late", run.late},
                    {"p50_ns", std::llround(run.p50.value)},
                    {"p99_ns", std::llround(run.p99.value)}});
  }
  return list;
}

void PrintText(const Comparison& comparison) {
  PrintParagraph("", VerdictOf(comparison));
  TextTable table;
  for (std::vector<std::string>& row : TableOf(comparison)) table.Add(std::move(row));
  fmt::print("\n");
  table.Print("lrrrr");
  PrintList("Caveats", CaveatsOf(comparison));
}

}  // namespace

Status RunDiff(const Arguments& arguments) {
  EarlierRuns earlier;
  const auto before = ProfileRuns(arguments.before, arguments.frames, earlier);
  if (!before) return before.error();
  const auto after = ProfileRuns(arguments.after, arguments.frames, earlier);
  if (!after) return after.error();
  const Comparison comparison = CompareRuns(*before, *after);
  if (comparison.is_regression()) *arguments.exit_status = kRegression;
  if (!arguments.json && arguments.format != "json") {
    arguments.format == "markdown" ? fmt::print("{}", ToMarkdown(comparison)) : PrintText(comparison);
    return Done{};
  }
  Json report = ToJson(comparison);
  report["before"] = RunsToJson(arguments.before, *before);
  report["after"] = RunsToJson(arguments.after, *after);
  fmt::print("{}\n", JsonText(report, 2));
  return Done{};
}

}  // namespace stallscope::cli

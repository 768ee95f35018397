#include "analysis/diff/diff.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/report.h"

namespace stallscope::cli {
namespace {

constexpr size_t kCausesShown = 8;
constexpr int kRegression = 3;

// One trace at a time, so that many runs need no more memory than one.
Result<std::vector<RunProfile>> ProfileRuns(const std::vector<std::string>& files,
                                            const FrameOptions& options, std::string& stream) {
  std::vector<RunProfile> runs;
  for (const std::string& file : files) {
    const LoadResult trace = LoadTrace({file}, ProgressLine());
    if (!trace) return trace.error();
    Result<RunProfile> run = ProfileRun(**trace, options, stream);
    if (!run) return FailOn(**trace, run.error());
    for (const Problem& problem : (*trace)->problems.all())
      fmt::print(stderr, "warning: {}: {}\n", Printable(file), Printable(problem.Text()));
    if (stream.empty()) stream = run->stream;
    runs.push_back(std::move(*run));
  }
  return runs;
}

Json TimesToJson(const Change& change) {
  return {{"before_ns", std::llround(change.before)}, {"after_ns", std::llround(change.after)},
          {"change_ns", std::llround(change.size())}, {"low_ns", std::llround(change.low)},
          {"high_ns", std::llround(change.high)},     {"verdict", NameOf(change.verdict)}};
}

Json CausesToJson(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const Change& change : changes) {
    list.push_back({{"what", change.name}, {"kind", change.kind}});
    list.back().update(TimesToJson(change));
  }
  return list;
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

std::string Signed(double nanoseconds) {
  return (nanoseconds < 0 ? "-" : "+") + FormatDuration(std::llround(std::abs(nanoseconds)));
}

void AddRow(const Change& change, const std::string& label, TextTable& table) {
  const auto time = [](double nanoseconds) {
    return FormatDuration(std::llround(std::max(nanoseconds, 0.0)));
  };
  const bool is_judged = change.verdict != Change::Verdict::kSame && change.kind != "cap";
  table.Add({label, time(change.before), time(change.after), Signed(change.size()),
             fmt::format("{} to {}", Signed(change.low), Signed(change.high)),
             std::string(is_judged ? NameOf(change.verdict) : "")});
}

void PrintText(const Comparison& comparison, const std::vector<RunProfile>& before,
               const std::vector<RunProfile>& after) {
  PrintParagraph("", comparison.verdict);
  TextTable table;
  table.Add({before.front().stream, fmt::format("Before ({})", before.size()),
             fmt::format("After ({})", after.size()), "Change", "99% interval"});
  for (const Change* change : {&comparison.p50, &comparison.p99, &comparison.busy})
    AddRow(*change, "  " + change->name, table);
  const Change& late = comparison.late_share;
  table.Add({"  " + late.name, fmt::format("{:.1f}%", 100 * late.before),
             fmt::format("{:.1f}%", 100 * late.after), fmt::format("{:+.1f}%", 100 * late.size()),
             fmt::format("{:+.1f}% to {:+.1f}%", 100 * late.low, 100 * late.high),
             std::string(late.verdict == Change::Verdict::kSame ? "" : NameOf(late.verdict))});
  for (const auto& [heading, changes] :
       {std::pair("On a frame's path", &comparison.on_path), {"Off the path", &comparison.off_path}}) {
    if (changes->empty()) continue;
    table.Add({});
    table.Add({heading});
    for (Change change : std::span(*changes).first(std::min(changes->size(), kCausesShown))) {
      if (changes == &comparison.off_path) change.verdict = Change::Verdict::kSame;
      AddRow(change, "  " + change.name, table);
    }
  }
  fmt::print("\n");
  table.Print("lrrrr");
  PrintList("Caveats", comparison.caveats);
}

}  // namespace

Status RunDiff(const Arguments& arguments) {
  std::string stream;
  const auto before = ProfileRuns(arguments.before, arguments.frames, stream);
  if (!before) return before.error();
  const auto after = ProfileRuns(arguments.after, arguments.frames, stream);
  if (!after) return after.error();
  const Comparison comparison = CompareRuns(*before, *after);
  if (comparison.is_regression) *arguments.exit_status = kRegression;
  if (!arguments.json) {
    PrintText(comparison, *before, *after);
    return Done{};
  }
  const Change& late = comparison.late_share;
  const Json report{{"verdict", comparison.verdict},
                    {"regression", comparison.is_regression},
                    {"p50", TimesToJson(comparison.p50)},
                    {"p99", TimesToJson(comparison.p99)},
                    {"path", TimesToJson(comparison.busy)},
                    {"late_share",
                     {{"before", late.before},
                      {"after", late.after},
                      {"change", late.size()},
                      {"low", late.low},
                      {"high", late.high},
                      {"verdict", NameOf(late.verdict)}}},
                    {"on_path", CausesToJson(comparison.on_path)},
                    {"off_path", CausesToJson(comparison.off_path)},
                    {"before", RunsToJson(arguments.before, *before)},
                    {"after", RunsToJson(arguments.after, *after)},
                    {"caveats", comparison.caveats}};
  fmt::print("{}\n", JsonText(report, 2));
  return Done{};
}

}  // namespace stallscope::cli

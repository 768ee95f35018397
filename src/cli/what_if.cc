#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/basics/statistics.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "report/path_text.h"

namespace stallscope::cli {
namespace {

constexpr size_t kPartsShown = 10;

std::string Summary(const Trace& trace, const PathTarget& target, const Prediction& prediction) {
  const Duration change = prediction.predicted - prediction.actual;
  const std::string lead =
      fmt::format("{} took {}", DescribeTarget(trace, target), FormatDuration(prediction.actual));
  std::string text = std::abs(change) <= prediction.actual / 500
                         ? lead + ", and would take the same."
                         : fmt::format("{}, and would take {}: {} {} ({:+.1f}%).", lead,
                                       FormatDuration(prediction.predicted), FormatDuration(std::abs(change)),
                                       change < 0 ? "less" : "more", 100 * Ratio(change, prediction.actual));
  if (const auto& part = prediction.bottleneck)
    text += fmt::format(" The bottleneck would be {} ({}).", part->what, FormatDuration(part->predicted));
  return text;
}

Json PartToJson(const Trace& trace, const Prediction::Part& part, Time at) {
  Json json{{"what", part.what}};
  AddThread(trace, part.thread, at, json);
  json["actual_ns"] = part.actual;
  json["predicted_ns"] = part.predicted;
  return json;
}

void PrintPredictionJson(const Trace& trace, const PathTarget& target, const Prediction& prediction) {
  Json report{{"actual_ns", prediction.actual},
              {"predicted_ns", prediction.predicted},
              {"without_presumed_waits_ns", prediction.without_presumed},
              {"start_ns", target.range.start},
              {"end_ns", target.range.end},
              {"summary", Summary(trace, target, prediction)},
              {"bottleneck",
               prediction.bottleneck ? PartToJson(trace, *prediction.bottleneck, target.range.end) : Json()},
              {"path", Json::array()},
              {"assumptions", prediction.assumptions}};
  for (const Prediction::Part& part : prediction.path)
    report["path"].push_back(PartToJson(trace, part, target.range.end));
  AddProblems(trace, report);
  fmt::print("{}\n", JsonText(report, 2));
}

void PrintPrediction(const Trace& trace, const PathTarget& target, const Prediction& prediction) {
  PrintParagraph("", Summary(trace, target, prediction));
  TextTable table;
  table.Add({"Actual", "Predicted", "On the path", "Thread"});
  for (const Prediction::Part& part :
       std::span(prediction.path).first(std::min(prediction.path.size(), kPartsShown)))
    table.Add({FormatDuration(part.actual), FormatDuration(part.predicted), part.what,
               ThreadLabel(trace, part.thread, target.range.end)});
  fmt::print("\n");
  table.Print("rr", "  ");
  PrintList("Assumptions", prediction.assumptions);
  PrintProblems(trace);
}

}  // namespace

Status RunWhatIf(const Arguments& arguments) {
  const auto trace = OpenTrace(arguments);
  if (!trace) return trace.error();
  const Result<PathTarget> target = FindZoneTarget(**trace, *arguments.zone, arguments.nth);
  const Result<Prediction> prediction = target ? Predict(**trace, *target, arguments.scales) : target.error();
  if (!prediction) return FailOn(**trace, prediction.error());
  (arguments.json ? PrintPredictionJson : PrintPrediction)(**trace, *target, *prediction);
  return Done{};
}

}  // namespace stallscope::cli

#include "analysis/causes/explain.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/basics/statistics.h"
#include "analysis/stacks/named_stacks.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/find_symbols.h"
#include "cli/output_file.h"
#include "cli/path_target.h"
#include "cli/report.h"
#include "report/cause_text.h"
#include "report/explanation_json.h"
#include "report/explanation_text.h"
#include "timeline/picture.h"

namespace stallscope::cli {
namespace {

constexpr size_t kFindingsShown = 10;
constexpr size_t kFramesShown = 20;

void PrintJson(const Trace& trace, const Explanation& explanation) {
  Json report = ToJson(trace, explanation);
  AddProblems(trace, report);
  JsonListPrinter late_frames(report, "late_frames");
  for (const LateFrame& late : explanation.late_frames)
    late_frames.Add(ToJson(trace, explanation.frames, late));
  late_frames.Close();
}

void PrintStreams(const Explanation& explanation) {
  TextTable table;
  table.Add({Capitalised(MainNounOf(explanation)) + "s of", "Judged", "Late", "Dropped", "p50", "p99",
             "Longest", "Bound by"});
  for (size_t i = 0; i < explanation.streams.size(); ++i) {
    const StreamSummary& summary = explanation.streams[i];
    table.Add({explanation.frames.streams[i].name, FormatCount(summary.judged), FormatCount(summary.late),
               FormatCount(summary.dropped), FormatDuration(summary.p50), FormatDuration(summary.p99),
               FormatDuration(summary.longest), std::string(NameOf(summary.bound))});
  }
  fmt::print("\n");
  table.Print("lrrrrrr", "  ");
}

void PrintSteps(const Trace& trace, const Explanation& explanation, bool all) {
  const std::vector<Step>& steps = explanation.steps;
  if (steps.empty()) return;
  const size_t shown = all ? steps.size() : std::min(steps.size(), kFramesShown);
  TextTable table;
  table.Add({"", "", "", "GPU:", "", "", "", "", "Path:"});
  table.Add({"Step", "Length", "Bound by", "compute", "comm", "copy", "gaps", "starved", "CPU", "off core",
             "GPU", "launch", "other"});
  for (const Step& step : std::span(steps).first(shown)) {
    const Duration length = step.target.range.length();
    std::string name(trace.ZoneName(step.target.zone));
    if (name.empty() || explanation.frames.streams.size() > 1)
      name += (name.empty() ? "" : ", ") + (trace.handovers.ranks.size() > 1
                                                ? trace.ProcessName(step.process)
                                                : fmt::format("pid {}", trace.PidOf(step.process)));
    std::vector<std::string> row{name, FormatDuration(length), std::string(NameOf(step.bound))};
    for (const auto& times : {step.device, step.path}) {
      for (const Duration time : times) row.push_back(fmt::format("{:.1f}%", 100 * Ratio(time, length)));
    }
    table.Add(std::move(row));
  }
  fmt::print("\nWhat the GPU did, and where the critical path was{}\n",
             shown < steps.size()
                 ? fmt::format(" (the first {} steps; --all lists all {})", shown, FormatCount(steps.size()))
                 : "");
  table.Print("lrlrrrrrrrrrr", "  ");
}

void PrintLateFrames(const Trace& trace, const Explanation& explanation, const Arguments& arguments) {
  std::vector<const LateFrame*> shown;
  shown.reserve(explanation.late_frames.size());
  for (const LateFrame& late : explanation.late_frames) shown.push_back(&late);
  if (!arguments.all && shown.size() > kFramesShown) {
    std::ranges::stable_sort(shown, std::greater(), &LateFrame::excess);
    shown.resize(kFramesShown);
    std::ranges::sort(shown);
  }
  TextTable table;
  table.Add({Capitalised(MainNounOf(explanation)), "At (s)", "Length", "Cause", "Grew by", "Thread", "In"});
  for (const LateFrame* late : shown) {
    const TimeRange range = explanation.frames.all[late->frame].range;
    const Cause& cause = late->causes.front();
    table.Add({std::to_string(late->frame), SecondsInto(trace, range.start), FormatDuration(range.length()),
               std::string(NameOf(cause.kind)), FormatDuration(cause.excess),
               ThreadLabel(trace, cause.thread, range.end), stacks::Shortened(PlaceOf(trace, cause))});
  }
  fmt::print("\nLate {}s{}\n", MainNounOf(explanation),
             shown.size() < explanation.late_frames.size()
                 ? fmt::format(" (the worst {}; --all lists all {})", shown.size(),
                               FormatCount(explanation.late_frames.size()))
                 : "");
  table.Print("rrrlr", "  ");
  fmt::print("\nFor one {}'s path: stallscope critical-path FILE --frame N{}{}\n", MainNounOf(explanation),
             arguments.frames.requests ? " --requests" : "", arguments.frames.zone ? " --frames ZONE" : "");
}

void PrintFindings(const Trace& trace, const Explanation& explanation, const std::string& heading, bool all) {
  const size_t count = explanation.findings.size();
  const size_t shown = all ? count : std::min(count, kFindingsShown);
  if (shown == 0) return;
  fmt::print("\n{}{}\n", heading,
             shown < count ? fmt::format(" (the largest {} of {} causes)", shown, count) : "");
  for (size_t i = 0; i < shown; ++i) {
    const FindingText text = TextOf(trace, explanation, explanation.findings[i]);
    PrintParagraph(fmt::format("{:>3}. ", i + 1), text.headline);
    PrintParagraph("     ", text.account);
    if (!text.advice.empty()) PrintParagraph("     Try: ", text.advice);
  }
}

void PrintStalls(const Trace& trace, const Explanation& stalls, bool all) {
  if (stalls.findings.empty()) return;
  PrintFindings(trace, stalls, "The longest stalls and busy stretches", all);
  const PathTarget& first = stalls.WorstOf(stalls.findings.front()).target;
  fmt::print("\nFor the path of the first: stallscope critical-path FILE --tid {} --from {}s --to {}s\n",
             trace.TidOf(first.thread), FormatSeconds(first.range.start - trace.info.origin()),
             FormatSeconds(first.range.end - trace.info.origin()));
}

// The report's words name no flags, since a window shows them too.
void PrintOptions(const Trace& trace, const Explanation& explanation) {
  const Frames& frames = explanation.frames;
  const bool has_names = !trace.zones.all.empty() || !trace.marks.empty();
  const bool may_choose = frames.guessed || (has_names && (frames.all.empty() || frames.misses_target));
  const bool may_limit = !frames.budget && !frames.all.empty() && !explanation.command;
  if (may_choose || may_limit) fmt::print("\n");
  if (may_choose)
    fmt::print("To choose the frames: --frames \"{}\"\n",
               frames.likeliest.empty() ? "NAME" : Printable(frames.likeliest.front()));
  if (may_limit) fmt::print("To set a budget: --budget TIME, such as 16.7ms\n");
}

void PrintText(const Trace& trace, const Explanation& explanation, const Arguments& arguments) {
  PrintParagraph("", VerdictOf(trace, explanation));
  if (explanation.stalls) PrintStalls(trace, explanation.stalls->explained, arguments.all);
  if (explanation.command) PrintAccount(trace, *explanation.command, arguments.all);
  if (explanation.streams.size() > (explanation.command ? 1U : 0U)) PrintStreams(explanation);
  PrintSteps(trace, explanation, arguments.all);
  if (!explanation.findings.empty()) {
    PrintFindings(trace, explanation, fmt::format("Why {}s were late", MainNounOf(explanation)),
                  arguments.all);
    PrintLateFrames(trace, explanation, arguments);
  }
  PrintOptions(trace, explanation);
  PrintList("Caveats", CaveatsOf(trace, explanation));
  PrintProblems(trace);
}

}  // namespace

Status RunExplain(const Arguments& arguments) {
  if (Status free = CheckOutput(arguments.output, OutputKind::kReport, arguments); !free) return free;
  const auto trace = OpenTrace(arguments);
  if (!trace) return trace.error();
  Result<Frames> frames = FindFrames(**trace, arguments.frames);
  if (!frames) return FailOn(**trace, frames.error());
  const Explanation explanation = ExplainWithSymbols(**trace, std::move(*frames), arguments);
  if (!arguments.output.empty()) {
    const std::string page = HtmlReport(**trace, explanation,
                                        timeline::PicturesOf(*trace, explanation.frames), STALLSCOPE_VERSION);
    if (Status written = WriteWholeFile(arguments.output, page, arguments.files); !written) return written;
  }
  if (arguments.json) {
    PrintJson(**trace, explanation);
  } else {
    PrintText(**trace, explanation, arguments);
  }
  return Done{};
}

}  // namespace stallscope::cli

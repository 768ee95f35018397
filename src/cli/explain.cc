#include "analysis/causes/explain.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/basics/statistics.h"
#include "analysis/causes/steps.h"
#include "analysis/stacks/named_stacks.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/find_symbols.h"
#include "cli/html_report.h"
#include "cli/output_file.h"
#include "cli/report.h"

namespace stallscope::cli {
namespace {

constexpr size_t kFindingsShown = 10;
constexpr size_t kFramesShown = 20;

Json StreamToJson(const Trace& trace, const FrameStream& stream, const StreamSummary& summary) {
  Json json{{"name", stream.name},           {"pid", SystemIdToJson(trace.PidOf(stream.process))},
            {"frames", summary.whole()},     {"late", summary.late},
            {"dropped", summary.dropped},    {"partial", summary.partial},
            {"p50_ns", summary.p50},         {"p99_ns", summary.p99},
            {"longest_ns", summary.longest}, {"bound", NameOf(summary.bound)}};
  json["start_up"] = summary.start_up;
  json["shutdown"] = summary.shutdown;
  json["swap_ns"] = stream.source == FrameStream::Source::kSwaps ? Json(summary.in_swap) : Json();
  for (size_t i = 0; i < summary.path.size(); ++i)
    json["path_ns"][std::string(NameOf(static_cast<Bound>(i)))] = summary.path[i];
  json["verdict"] = summary.verdict;
  return json;
}

void AddCode(const Cause& cause, Json& json) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  json["function"] = or_null(cause.function);
  json["call"] = or_null(cause.call);
  json["object"] = or_null(cause.object);
  json["confidence"] = NameOf(cause.confidence);
}

Json LateFrameToJson(const Trace& trace, const Frames& frames, const LateFrame& late) {
  const Frame& frame = frames.all[late.frame];
  Json json{{"frame", late.frame},       {"start_ns", frame.range.start},
            {"end_ns", frame.range.end}, {"excess_ns", late.excess},
            {"stream", frame.stream},    {"path_start_ns", late.target.range.start}};
  for (const Cause& cause : late.causes) {
    Json entry{{"kind", NameOf(cause.kind)}};
    AddThread(trace, cause.thread, frame.range.end, entry);
    entry["ns"] = cause.excess;
    entry["subject"] = cause.subject;
    AddCode(cause, entry);
    entry["text"] = cause.text + ".";
    json["causes"].push_back(std::move(entry));
  }
  return json;
}

Json StepToJson(const Trace& trace, const Step& step) {
  const TimeRange range = step.target.range;
  Json json{{"frame", step.frame ? Json(*step.frame) : Json()},
            {"name", step.target.zone == kNone<ZoneId> ? Json() : Json(trace.ZoneName(step.target.zone))},
            {"pid", SystemIdToJson(trace.PidOf(step.process))},
            {"start_ns", range.start},
            {"end_ns", range.end},
            {"bound", NameOf(step.bound)}};
  for (size_t i = 0; i < step.device.size(); ++i) {
    json["device_ns"][std::string(NameOf(static_cast<DeviceState>(i)))] = step.device[i];
    json["path_ns"][std::string(NameOf(static_cast<PathPart>(i)))] = step.path[i];
  }
  return json;
}

void PrintJson(const Trace& trace, const Explanation& explanation) {
  Json report{
      {"verdict", explanation.verdict},
      {"bound", NameOf(explanation.streams.empty() ? Bound::kUnknown : explanation.streams.front().bound)},
      {"streams", Json::array()},
      {"findings", Json::array()},
      {"caveats", explanation.caveats}};
  for (size_t i = 0; i < explanation.streams.size(); ++i)
    report["streams"].push_back(StreamToJson(trace, explanation.frames.streams[i], explanation.streams[i]));
  for (const Step& step : FindSteps(trace, explanation.frames)) {
    if (!report.contains("steps") && !step.frame) report["bound"] = NameOf(step.bound);
    report["steps"].push_back(StepToJson(trace, step));
  }
  for (const Finding& finding : explanation.findings) {
    Json json{{"kind", NameOf(finding.kind)}};
    AddThread(trace, finding.thread, explanation.late_frames[finding.late.front()].target.range.end, json);
    json["excess_ns"] = finding.excess;
    for (const size_t late : finding.late) json["frames"].push_back(explanation.late_frames[late].frame);
    AddCode(explanation.late_frames[finding.late.front()].causes.front(), json);
    json["text"] = finding.text;
    json["advice"] = finding.advice;
    report["findings"].push_back(std::move(json));
  }
  AddProblems(trace, report);
  JsonListPrinter late_frames(report, "late_frames");
  for (const LateFrame& late : explanation.late_frames)
    late_frames.Add(LateFrameToJson(trace, explanation.frames, late));
  late_frames.Close();
}

void PrintStreams(const Explanation& explanation) {
  TextTable table;
  table.Add({"Frames of", "Judged", "Late", "Dropped", "p50", "p99", "Longest", "Bound by"});
  for (size_t i = 0; i < explanation.streams.size(); ++i) {
    const StreamSummary& summary = explanation.streams[i];
    table.Add({explanation.frames.streams[i].name, FormatCount(summary.judged), FormatCount(summary.late),
               FormatCount(summary.dropped), FormatDuration(summary.p50), FormatDuration(summary.p99),
               FormatDuration(summary.longest), std::string(NameOf(summary.bound))});
  }
  fmt::print("\n");
  table.Print("lrrrrrr", "  ");
}

void PrintSteps(const Trace& trace, const Frames& frames, bool all) {
  const std::vector<Step> steps = FindSteps(trace, frames);
  if (steps.empty()) return;
  const size_t shown = all ? steps.size() : std::min(steps.size(), kFramesShown);
  TextTable table;
  table.Add({"", "", "", "GPU:", "", "", "", "", "Path:"});
  table.Add({"Step", "Length", "Bound by", "compute", "comm", "copy", "gaps", "starved", "CPU", "off core",
             "GPU", "launch", "other"});
  for (const Step& step : std::span(steps).first(shown)) {
    const Duration length = step.target.range.length();
    std::string name(trace.ZoneName(step.target.zone));
    if (name.empty() || frames.streams.size() > 1)
      name += fmt::format("{}pid {}", name.empty() ? "" : ", ", trace.PidOf(step.process));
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
  table.Add({"Frame", "At (s)", "Length", "Cause", "Grew by", "Thread", "In"});
  for (const LateFrame* late : shown) {
    const TimeRange range = explanation.frames.all[late->frame].range;
    const Cause& cause = late->causes.front();
    table.Add({std::to_string(late->frame), SecondsInto(trace, range.start), FormatDuration(range.length()),
               std::string(NameOf(cause.kind)), FormatDuration(cause.excess),
               ThreadLabel(trace, cause.thread, range.end), stacks::Shortened(cause.place())});
  }
  fmt::print("\nLate frames{}\n", shown.size() < explanation.late_frames.size()
                                      ? fmt::format(" (the worst {}; --all lists all {})", shown.size(),
                                                    FormatCount(explanation.late_frames.size()))
                                      : "");
  table.Print("rrrlr", "  ");
  fmt::print("\nFor one frame's path: stallscope critical-path FILE --frame N{}\n",
             arguments.frames.zone ? " --frames ZONE" : "");
}

void PrintText(const Trace& trace, const Explanation& explanation, const Arguments& arguments) {
  PrintParagraph("", explanation.verdict);
  if (!explanation.streams.empty()) PrintStreams(explanation);
  PrintSteps(trace, explanation.frames, arguments.all);
  const size_t shown =
      arguments.all ? explanation.findings.size() : std::min(explanation.findings.size(), kFindingsShown);
  if (shown > 0)
    fmt::print("\nWhy frames were late{}\n",
               shown < explanation.findings.size()
                   ? fmt::format(" (the largest {} of {} causes)", shown, explanation.findings.size())
                   : "");
  for (size_t i = 0; i < shown; ++i) {
    PrintParagraph(fmt::format("{:>3}. ", i + 1), explanation.findings[i].text);
    const std::string& advice = explanation.findings[i].advice;
    const size_t first =
        std::ranges::find(explanation.findings, advice, &Finding::advice) - explanation.findings.begin();
    PrintParagraph("     ", first == i ? advice : fmt::format("What to try: as for {}.", first + 1));
  }
  if (shown > 0) PrintLateFrames(trace, explanation, arguments);
  PrintList("Caveats", explanation.caveats);
  PrintProblems(trace);
}

}  // namespace

Status RunExplain(const Arguments& arguments) {
  if (Status free = CheckOutput(arguments.output, OutputKind::kReport, arguments); !free) return free;
  const auto trace = OpenTrace(arguments);
  if (!trace) return trace.error();
  Result<Frames> frames = FindFrames(**trace, arguments.frames);
  if (!frames) return FailOn(**trace, frames.error());
  Explanation explanation = Explain(**trace, std::move(*frames));
  // Only the code behind the late frames is looked up, which a first pass tells.
  if (!explanation.unnamed_code.empty()) FindSymbols(**trace, explanation.unnamed_code, arguments);
  if (HasNewNames(**trace, explanation)) explanation = Explain(**trace, std::move(explanation.frames));
  if (!arguments.output.empty()) {
    if (Status written = WriteWholeFile(arguments.output, HtmlReport(*trace, explanation), arguments.files);
        !written)
      return written;
  }
  if (arguments.json) {
    PrintJson(**trace, explanation);
  } else {
    PrintText(**trace, explanation, arguments);
  }
  return Done{};
}

}  // namespace stallscope::cli

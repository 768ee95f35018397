#include "analysis/path/critical_path.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/basics/overview.h"
#include "base/text.h"
#include "cli/path_target.h"
#include "cli/report.h"
#include "report/path_story.h"
#include "report/path_text.h"

namespace stallscope::cli {
namespace {

constexpr size_t kSegmentsShown = 24;
constexpr size_t kTotalsShown = 10;

Json PriorityToJson(const Trace& trace, Priority priority) {
  return priority == kNoPriority ? Json() : Json(trace.SystemPriority(priority));
}

Json ZoneToJson(const Trace& trace, ZoneId zone) {
  return zone == kNone<ZoneId> ? Json() : Json(trace.ZoneName(zone));
}

Json SegmentToJson(const Trace& trace, const PathSegment& segment) {
  Json json{
      {"start_ns", segment.range.start}, {"end_ns", segment.range.end}, {"state", NameOf(segment.state)}};
  AddThread(trace, segment.thread, segment.range.start, json);
  json["zone"] = ZoneToJson(trace, segment.zone);
  json["reason"] = DescribeSegment(trace, segment);
  if (segment.state <= PathState::kInterrupt) {
    json["cpu"] = segment.cpu == kNoCpu ? Json() : Json(segment.cpu);
    json["cpu_inferred"] = segment.core_inferred;
    json["priority"] = PriorityToJson(trace, segment.priority);
  }
  if (segment.link_inferred) json["inferred"] = true;
  if (segment.state == PathState::kContention) {
    json["delayed_tid"] = trace.TidOf(segment.walked);
    json["delayed_thread"] = trace.ThreadName(segment.walked, segment.range.start);
    json["delayed_priority"] = PriorityToJson(trace, segment.walked_priority);
    json["inversion"] = segment.inverted_waiter != kNone<ThreadId>;
  }
  return json;
}

void PrintJson(const Trace& trace, const CriticalPath& path) {
  const PathStory story = TellStory(trace, path);
  Json report{{"start_ns", path.target.range.start}, {"end_ns", path.target.range.end}};
  AddThread(trace, path.target.thread, path.target.range.end, report);
  report["zone"] = ZoneToJson(trace, path.target.zone);
  if (path.target.frame) report["frame"] = *path.target.frame;
  report["summary"] = story.headline;
  report["steps"] = story.steps;
  report["advice"] = story.advice;
  AddProblems(trace, report);
  JsonListPrinter segments(report, "segments");
  for (const PathSegment& segment : path.segments) segments.Add(SegmentToJson(trace, segment));
  segments.Close();
}

void PrintTotals(const Trace& trace, const CriticalPath& path) {
  const std::vector<PathTotal> totals = AddUp(trace, path.segments);
  TextTable table;
  table.Add({"Time", "Share", "State", "Thread", "Mostly in"});
  for (const PathTotal& total : std::span(totals).first(std::min(totals.size(), kTotalsShown))) {
    const double share =
        100.0 * static_cast<double>(total.time) / static_cast<double>(path.target.range.length());
    table.Add({FormatDuration(total.time), fmt::format("{:.1f}%", share),
               std::string(NameOf(total.longest->state)),
               ThreadLabel(trace, total.longest->thread, total.longest->range.start),
               std::string(trace.ZoneName(total.main_zone))});
  }
  fmt::print("\nWhere the time went{}\n",
             totals.size() > kTotalsShown
                 ? fmt::format(" (the largest {} of {} parts)", kTotalsShown, totals.size())
                 : "");
  table.Print("rr", "  ");
}

void PrintSegments(const Trace& trace, const CriticalPath& path, bool all) {
  if (!all && path.segments.size() > kSegmentsShown) {
    return fmt::print("\nThe path has {} segments; --all or --json lists them.\n",
                      FormatCount(path.segments.size()));
  }
  TextTable table;
  table.Add({"After", "Length", "State", "Thread", "Zone", all ? "Reason" : ""});
  for (const PathSegment& segment : path.segments) {
    table.Add({FormatDuration(segment.range.start - path.target.range.start),
               FormatDuration(segment.range.length()), std::string(NameOf(segment.state)),
               ThreadLabel(trace, segment.thread, segment.range.start),
               std::string(trace.ZoneName(segment.zone)), all ? DescribeSegment(trace, segment) : ""});
  }
  fmt::print("\nThe path, from {} s into the trace\n",
             FormatSeconds(path.target.range.start - trace.info.origin()));
  table.Print("rr", "  ");
}

void PrintText(const Trace& trace, const CriticalPath& path, bool all_segments) {
  const PathStory story = TellStory(trace, path);
  PrintParagraph("", story.headline);
  if (!story.steps.empty()) fmt::print("\n");
  for (size_t i = 0; i < story.steps.size(); ++i)
    PrintParagraph(fmt::format("{:>3}. ", i + 1), story.steps[i]);
  PrintList("What to try", story.advice);
  if (!path.segments.empty()) {
    PrintTotals(trace, path);
    PrintSegments(trace, path, all_segments);
  }
  PrintProblems(trace);
}

}  // namespace

Result<PathTarget> ChoosePathTarget(const Trace& trace, const Arguments& arguments) {
  if (arguments.frame) return FindFrameTarget(trace, arguments.frames, *arguments.frame);
  if (arguments.zone) return FindZoneTarget(trace, *arguments.zone, arguments.nth);
  const Result<TimeRange> range = ChooseRange(trace, arguments.from, arguments.to);
  if (!range) return range.error();
  const std::optional<ThreadId> thread = trace.FindThread(*arguments.tid, range->end);
  if (thread == ThreadId::kIdle) return Error{"thread 0 is the idle thread, which waits for nothing"};
  if (!thread)
    return Error{
        fmt::format("the trace has no thread {}; to list them: stallscope sql FILE \"SELECT * FROM threads\"",
                    *arguments.tid)};
  return PathTarget{*thread, *range};
}

Status RunCriticalPath(const Arguments& arguments) {
  const auto trace = OpenTrace(arguments);
  if (!trace) return trace.error();
  const Result<PathTarget> target = ChoosePathTarget(**trace, arguments);
  if (!target) return FailOn(**trace, target.error());
  const CriticalPath path = FindCriticalPath(**trace, *target);
  if (arguments.json) {
    PrintJson(**trace, path);
  } else {
    PrintText(**trace, path, arguments.all);
  }
  return Done{};
}

}  // namespace stallscope::cli

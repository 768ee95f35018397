#include "analysis/path/critical_path.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/basics/overview.h"
#include "analysis/basics/statistics.h"
#include "analysis/causes/frame_paths.h"
#include "base/text.h"
#include "cli/find_symbols.h"
#include "cli/path_target.h"
#include "cli/report.h"
#include "report/command_text.h"
#include "report/path_json.h"
#include "report/path_story.h"
#include "report/path_text.h"

namespace stallscope::cli {
namespace {

constexpr size_t kTotalsShown = 10;
constexpr double kLeastTotalShown = 0.01;

void PrintJson(const Trace& trace, const PathAccount& account) {
  Json report = ToJson(trace, account);
  AddProblems(trace, report);
  JsonListPrinter segments(report, "segments");
  for (const PathSegment& segment : account.path.segments) segments.Add(ToJson(trace, segment));
  segments.Close();
}

void PrintTotals(const Trace& trace, const PathAccount& account, bool all) {
  TextTable table;
  table.Add({"Time", "Share", "State", "Thread", "Mostly in"});
  size_t shown = 0;
  for (const PathTotal& total : account.totals) {
    const double share = Ratio(total.time, account.path.target.range.length());
    if (!all && shown > 0 && (shown == kTotalsShown || share < kLeastTotalShown)) break;
    ++shown;
    const bool has_zone = !total.zones.empty() && total.zones.front().time > total.time / 2;
    table.Add({FormatDuration(total.time), fmt::format("{:.1f}%", 100 * share),
               fmt::format("{}{}", NameOf(total.longest.state), total.is_pacing ? " (limiter)" : ""),
               ThreadLabel(trace, total.longest.thread, total.longest.range.start),
               std::string(has_zone ? trace.ZoneName(total.zones.front().zone) : "")});
  }
  fmt::print("\nWhere the time went{}\n",
             shown < account.totals.size()
                 ? fmt::format(" (the largest {} of {} parts)", shown, FormatCount(account.totals.size()))
                 : "");
  table.Print("rr", "  ");
}

void PrintSegments(const Trace& trace, const CriticalPath& path) {
  TextTable table;
  table.Add({"After", "Length", "State", "Thread", "Zone", "Reason"});
  auto link = path.links.begin();
  for (const PathSegment& segment : path.segments) {
    for (; link != path.links.end() && link->ts <= segment.range.start; ++link)
      table.Add(
          {FormatDuration(link->ts - path.target.range.start), "", "", "", "", DescribeLink(trace, *link)});
    table.Add({FormatDuration(segment.range.start - path.target.range.start),
               FormatDuration(segment.range.length()), std::string(NameOf(segment.state)),
               ThreadLabel(trace, segment.thread, segment.range.start),
               std::string(trace.ZoneName(segment.zone)), DescribeSegment(trace, segment)});
  }
  fmt::print("\nThe path, from {} s into the trace\n",
             FormatSeconds(path.target.range.start - trace.info.origin()));
  table.Print("rr", "  ");
}

void PrintText(const Trace& trace, const PathAccount& account, bool all) {
  const PathStory story = TellStory(trace, account);
  PrintParagraph("", story.headline);
  if (!story.lead.empty()) PrintParagraph("", story.lead);
  PrintAccount(trace, account, all);
  if (all) {
    PrintSegments(trace, account.path);
  } else {
    fmt::print("\n--all lists the path's {}, with every hand-over.\n",
               Counted(account.path.segments.size(), "segment"));
  }
  PrintProblems(trace);
}

// A second pass has the names that debug files give to the code which the first came upon.
template <typename Make>
PathAccount WithSymbols(const Trace& trace, const Arguments& arguments, Make make) {
  PathAccount account = make();
  if (!account.unnamed_code.empty()) FindSymbols(trace, account.unnamed_code, arguments);
  if (HasNewNames(trace, account.unnamed_code)) account = make();
  return account;
}

Result<PathAccount> ChooseAccount(const Trace& trace, const Arguments& arguments) {
  if (!arguments.frame) {
    const Result<PathTarget> target = ChoosePathTarget(trace, arguments);
    if (!target) return target.error();
    return WithSymbols(trace, arguments, [&] { return AccountFor(trace, *target); });
  }
  const size_t number = *arguments.frame;
  const Result<Frames> frames = FindFrames(trace, arguments.frames);
  if (!frames) return frames.error();
  if (const Status checked = CheckFrameNumber(trace, *frames, number); !checked) return checked.error();
  const Explanation explanation =
      frames->all[number].is_late() ? ExplainWithSymbols(trace, *frames, arguments) : Explanation{};
  return WithSymbols(trace, arguments, [&] { return AccountFor(trace, *frames, number, &explanation); });
}

}  // namespace

void PrintAccount(const Trace& trace, const PathAccount& account, bool all) {
  const PathStory story = TellStory(trace, account);
  if (!story.steps.empty()) fmt::print("\n");
  for (size_t i = 0; i < story.steps.size(); ++i)
    PrintParagraph(fmt::format("{:>3}. ", i + 1), story.steps[i]);
  PrintList("What to try", story.advice);
  if (!account.command) {
    if (!account.totals.empty()) PrintTotals(trace, account, all);
    return;
  }
  for (CommandTable& each : TablesOf(trace, *account.command, all ? SIZE_MAX : kTotalsShown)) {
    TextTable table;
    for (std::vector<std::string>& row : each.rows) table.Add(std::move(row));
    fmt::print("\n{}\n", each.heading);
    table.Print(each.alignment, "  ");
  }
}

Result<PathTarget> ChooseFrameTarget(const Trace& trace, const Frames& frames, size_t number) {
  if (const Status checked = CheckFrameNumber(trace, frames, number); !checked) return checked.error();
  return FindFrameTarget(trace, frames, number);
}

Result<PathTarget> ChooseFrameTarget(const Trace& trace, const FrameOptions& options, size_t number) {
  const Result<Frames> frames = FindFrames(trace, options);
  return frames ? ChooseFrameTarget(trace, *frames, number) : frames.error();
}

Result<PathTarget> ChooseCommand(const Trace& trace, const Arguments& arguments, std::string_view otherwise) {
  Result<PathTarget> command = FindCommandTarget(trace);
  if (command) return command;
  *arguments.lacks_option = true;
  return Error{fmt::format("{}, so give {}", command.error().message, otherwise)};
}

Result<PathTarget> ChoosePathTarget(const Trace& trace, const Arguments& arguments) {
  if (arguments.frame) return ChooseFrameTarget(trace, arguments.frames, *arguments.frame);
  if (arguments.zone) {
    Result<PathTarget> zone = FindZoneTarget(trace, *arguments.zone, arguments.nth);
    if (zone || !trace.zones.all.empty()) return zone;
    return Error{zone.error().message + ". Or name a thread and a range: --tid, --from and --to"};
  }
  if (!arguments.tid)
    return ChooseCommand(trace, arguments, "--zone NAME, --frame N, or --tid with --from and --to");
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
  const Result<PathAccount> account = ChooseAccount(**trace, arguments);
  if (!account) return FailOn(**trace, account.error());
  if (arguments.json) {
    PrintJson(**trace, *account);
  } else {
    PrintText(**trace, *account, arguments.all);
  }
  return Done{};
}

}  // namespace stallscope::cli

// The commands "stacks" and "symbols".
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "analysis/basics/overview.h"
#include "analysis/stacks/call_tree.h"
#include "base/text.h"
#include "cli/command_set.h"
#include "cli/find_symbols.h"
#include "cli/flame.h"
#include "cli/path_target.h"
#include "cli/report.h"
#include "cli/rows.h"
#include "report/profile_text.h"

namespace stallscope::cli {
namespace {

using namespace stacks;

// In the order of their enums.
const std::vector<std::string> kMeasures{"running", "waiting", "path"};
const std::vector<std::string> kDetails{"function", "line", "module"};
const std::vector<std::string> kViews{"top-down", "bottom-up", "functions", "callers",
                                      "callees",  "folded",    "growth"};

template <typename Enum>
Enum Chosen(const std::vector<std::string>& choices, const std::string& choice) {
  return static_cast<Enum>(std::ranges::find(choices, choice) - choices.begin());
}

struct StackOptions {
  std::string view;
  std::string measure;
  std::string detail = "function";
  std::optional<std::string> function;
  std::optional<std::string> search;
  std::optional<int64_t> pid;
  std::optional<int64_t> tid;
  std::optional<std::string> zone;
  std::optional<int64_t> nth;
  std::optional<int64_t> frame;
  FrameOptions frames;
  std::optional<int64_t> depth;
  bool all = false;

  bool names_path() const { return zone || frame; }

  std::string WhatIsWrong() const {
    if ((view == "callers" || view == "callees") != function.has_value())
      return "--function goes with --view callers or callees, and they need it";
    if (zone && frame) return "give --zone or --frame, not both";
    if (view == "growth" && !frame) return "--view growth needs --frame";
    if (view == "growth" && (detail != "function" || search || pid || tid))
      return "--view growth takes no --by, --search, --pid or --tid";
    if (nth && !zone) return "--nth needs --zone";
    if (frames.zone && !frame) return "--frames needs --frame";
    if (frames.budget && !frame) return "--budget needs --frame";
    if (names_path() && !measure.empty() && measure != "path")
      return "--zone and --frame go with --measure path";
    if (measure == "path" && !names_path() && !tid) return "--measure path needs --zone, --frame or --tid";
    return {};
  }
};

Result<PathTarget> ChooseTarget(const Trace& trace, const StackOptions& options, TimeRange range) {
  if (options.frame) return ChooseFrameTarget(trace, options.frames, *options.frame);
  if (options.zone) return FindZoneTarget(trace, *options.zone, options.nth);
  if (*options.tid == 0) return Error{"thread 0 is the idle thread, which waits for nothing"};
  return PathTarget{*trace.FindThread(static_cast<int32_t>(*options.tid), range.end), range};
}

Result<StackQuery> MakeQuery(const Trace& trace, const Arguments& arguments, const StackOptions& options) {
  const Result<TimeRange> range = ChooseRange(trace, arguments.from, arguments.to);
  if (!range) return range.error();
  StackQuery query{.ranges = {{range->start, arguments.to ? range->end : kMaxTime}},
                   .containing = options.search.value_or("")};
  if (!options.measure.empty()) query.measure = Chosen<stacks::Measure>(kMeasures, options.measure);
  if (options.names_path()) query.measure = stacks::Measure::kPath;
  for (const Process& process : trace.processes) {
    if (process.pid == options.pid) query.processes.push_back(trace.processes.IdOf(process));
  }
  for (const Thread& thread : trace.threads) {
    if (thread.tid == options.tid) query.threads.push_back(trace.threads.IdOf(thread));
  }
  if (options.pid && query.processes.empty())
    return Error{fmt::format("the trace has no process {}", *options.pid)};
  if (options.tid && query.threads.empty())
    return Error{fmt::format("the trace has no thread {}", *options.tid)};
  if (query.measure != stacks::Measure::kPath) return query;
  const Result<PathTarget> target = ChooseTarget(trace, options, *range);
  if (!target) return target.error();
  query.path = std::make_shared<CriticalPath>(FindCriticalPath(trace, *target));
  if (!options.names_path()) query.threads.clear();  // The thread is where the path ends.
  return query;
}

Status SendTree(CallTree& tree, uint32_t deepest, const SqlSink& sink) {
  sink.on_columns({"id", "parent", "depth", "function", "module", "total_ns", "self_ns", "share", "count",
                   "file", "line"});
  tree.Walk(0, deepest, [&](uint32_t id) {
    const CallTree::Row& row = tree[id];
    const Function& function = tree.FunctionAt(id);
    sink.on_row({int64_t{id}, row.parent == 0 ? Cell() : int64_t{row.parent}, int64_t{row.depth} - 1,
                 function.label, TextCell(function.module), row.total.time,
                 tree.goes_up() ? Cell() : row.self, tree.profile().ShareOf(row.total.time), row.total.count,
                 TextCell(function.file), function.line == 0 ? Cell() : int64_t{function.line}});
  });
  return Done{};
}

void PrintTree(CallTree& tree, uint32_t deepest, bool all) {
  constexpr uint32_t kDeepestIndent = 80;
  fmt::print("{}\n\n", Printable(Summarize(tree.profile())));
  TextTable table;
  table.Add({"Time", "Share", tree.goes_up() ? "" : "Self", "Count", "Function"});
  const bool shows_root = tree.shape() == Shape::kCallers || tree.shape() == Shape::kCallees;
  const auto add = [&](uint32_t id) {
    const CallTree::Row& row = tree[id];
    table.Add({FormatDuration(row.total.time),
               fmt::format("{:.1f}%", 100 * tree.profile().ShareOf(row.total.time)),
               row.self == 0 ? "" : FormatDuration(row.self), FormatCount(row.total.count),
               std::string(std::min(row.depth - (shows_root ? 0 : 1), kDeepestIndent), ' ') +
                   (all ? tree.FunctionAt(id).label : Shortened(tree.FunctionAt(id).label))});
  };
  if (shows_root) add(0);
  tree.Walk(all ? 0 : tree[0].total.time / 100, deepest, add);
  table.Print("rrrr");
  if (!all) fmt::print("\nRows under 1% are left out; --all lists them.\n");
}

Status RunStacks(const Arguments& arguments, const StackOptions& options) {
  if (options.view == "growth" && (arguments.from || arguments.to))
    return Error{"--view growth is of a whole frame, and takes no --from or --to"};
  const auto trace = OpenTrace(arguments);
  if (!trace) return trace.error();
  const auto deepest =
      static_cast<uint32_t>(std::min<int64_t>(options.depth.value_or(UINT32_MAX), UINT32_MAX));
  if (options.view == "growth") {
    const Result<Flame> flame = FindLateFlame(**trace, arguments, options.frames, *options.frame);
    if (!flame) return FailOn(**trace, flame.error());
    WarnOfProblems(**trace);
    return PrintFlame(*flame, arguments, deepest, options.all);
  }
  const Result<StackQuery> query = MakeQuery(**trace, arguments, options);
  if (!query) return FailOn(**trace, query.error());
  WarnOfProblems(**trace);
  const auto index = IndexStacks(*trace);
  const std::vector<symbols::ModuleReport> modules =
      FindSymbols(*index->trace, index->CodeSites(), arguments);
  if (const auto unnamed = std::ranges::count(modules, 0, &symbols::ModuleReport::named); unnamed > 0)
    fmt::print(stderr, "No names for {} of {} modules; \"stallscope symbols\" says why.\n", unnamed,
               modules.size());
  const auto profile =
      MakeProfile(NameStacks(index, Chosen<stacks::Detail>(kDetails, options.detail)), *query);
  const bool is_for_person = arguments.is_for_person();
  if (profile->total().empty()) fmt::print(stderr, "{}\n", Printable(WhyEmpty(*profile)));
  if (options.view == "folded") {
    if (is_for_person) {
      WriteFolded(*profile, [](const std::string& line) { fmt::print("{}\n", line); });
      return Done{};
    }
    return PrintRows(arguments, [&](const SqlSink& sink) -> Status {
      sink.on_columns({"stack", "self_ns"});
      WriteFolded(*profile, [&](const std::string& line) {
        const size_t blank = line.rfind(' ');
        sink.on_row({line.substr(0, blank), ParseNumber<int64_t>(line.substr(blank + 1)).value_or(0)});
      });
      return Done{};
    });
  }
  const Result<FunctionId> function =
      options.function ? FindFunction(profile, *options.function) : FunctionId{};
  if (!function) return function.error();
  CallTree tree(profile, options.view.empty() ? Shape::kTopDown : Chosen<Shape>(kViews, options.view),
                *function);
  if (!is_for_person)
    return PrintRows(arguments, [&](const SqlSink& sink) { return SendTree(tree, deepest, sink); });
  if (!profile->total().empty()) PrintTree(tree, deepest, options.all);
  if (options.frame && options.view.empty())
    fmt::print(stderr, "If it was late, --view growth shows what grew against the usual ones.\n");
  return Done{};
}

Status RunSymbols(const Arguments& arguments, const StackOptions& options) {
  const auto trace = OpenTrace(arguments);
  if (!trace) return trace.error();
  WarnOfProblems(**trace);
  const std::vector<symbols::ModuleReport> reports =
      FindSymbols(**trace, IndexStacks(*trace)->CodeSites(), arguments);
  if (reports.empty()) fmt::print(stderr, "No address in this trace lies in a module that it describes.\n");
  const bool in_full = options.all || !arguments.is_for_person();
  return PrintRows(arguments, [&](const SqlSink& sink) -> Status {
    std::vector<std::string> columns{"module", "addresses", "named", "source", "status"};
    if (in_full) columns.insert(columns.end(), {"path", "debug_file", "debug_id", "tried"});
    sink.on_columns(columns);
    for (const symbols::ModuleReport& report : reports) {
      std::string tried;
      for (const auto& [where, outcome] : report.attempts)
        tried += fmt::format("{}{}: {}", tried.empty() ? "" : "; ", where, outcome);
      SqlRow row{report.module,
                 static_cast<int64_t>(report.addresses),
                 static_cast<int64_t>(report.named),
                 std::string(NameOf(report.source)),
                 report.status,
                 report.path,
                 TextCell(report.debug_file),
                 TextCell(report.debug_id),
                 tried};
      row.resize(columns.size());
      sink.on_row(row);
    }
    return Done{};
  });
}

}  // namespace

void AddStackCommands(CommandSet& commands) {
  const auto options = std::make_shared<StackOptions>();
  CommandOptions command = commands.Add(
      "stacks", [options](const Arguments& arguments) { return RunStacks(arguments, *options); },
      "Add up running time, waiting time or a critical path by call stack",
      "game.etl --pid 1234 --view bottom-up\n  stallscope stacks game.dat --frame 17 --view folded");
  command.Choice(
      "--view", options->view, kViews,
      "How to arrange the stacks (default: top-down); growth compares a late frame with usual ones");
  command.Text("--function", "NAME", options->function, "Whose callers or callees");
  command.Choice("--measure", options->measure, kMeasures, "Which time (default: running)");
  command.Text("--zone", "NAME", options->zone, "The critical path of the zone with this name");
  command.Count("--nth", options->nth, "Which zone of that name, counted from 0 (default: the longest)");
  command.Count("--frame", options->frame, "The critical path of the frame with this number, from 0");
  command.Text("--frames", "ZONE", options->frames.zone, "Each zone of this name is a frame");
  command.Time("--budget", options->frames.budget, "A frame is late if it takes longer");
  command.Count("--pid", options->pid, "Only this process");
  command.Count("--tid", options->tid,
                "Only this thread; with --measure path alone, the path of this thread");
  command.Range();
  command.Text("--search", "TEXT", options->search, "Only stacks with a frame whose name holds this");
  command.Choice("--by", options->detail, kDetails, "What a frame is (default: function)");
  command.Count("--depth", options->depth, "Stop after this many levels");
  command.Flag("--all", options->all, "In the table, also rows under 1%, and names in full");
  command.SymbolPath();
  command.RowFormat();
  command.Check([options] { return options->WhatIsWrong(); });

  CommandOptions modules = commands.Add(
      "symbols", [options](const Arguments& arguments) { return RunSymbols(arguments, *options); },
      "Say for each module which debug file gives its names, or why none does",
      "game.etl --symbol-path \"build;srv*https://msdl.microsoft.com/download/symbols\" --download");
  modules.Flag("--all", options->all, "In the table, also ids and every place that was tried");
  modules.SymbolPath();
  modules.RowFormat();
}

}  // namespace stallscope::cli

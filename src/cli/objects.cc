// The commands objects, modules, calls and charts.
#include <fmt/core.h>

#include <cmath>

#include "analysis/objects/charts.h"
#include "analysis/objects/details.h"
#include "analysis/objects/history.h"
#include "analysis/objects/modules.h"
#include "analysis/objects/object_tree.h"
#include "base/text.h"
#include "cli/command_set.h"
#include "cli/report.h"
#include "cli/rows.h"

namespace stallscope::cli {
namespace {

struct ObjectOptions {
  std::optional<std::string> id;
  std::optional<std::string> handle;
  std::optional<int64_t> tid;
  std::string chart;
  bool packets = false;
  bool history = false;
  bool verbose = false;
  bool all = false;
};

struct Request {
  const Trace& trace;
  const ObjectOptions& options;
  TimeRange range;
  bool for_person;  // The rows are printed as a table.
  const SqlSink& sink;
};

Cell AddressCell(uint64_t address) { return address == 0 ? Cell() : fmt::format("{:#x}", address); }
Cell RefCell(std::optional<ObjectRef> ref) { return ref ? TextOf(*ref) : Cell(); }

void SendObject(const Request& request, ObjectRef ref, std::optional<ObjectRef> parent, size_t depth) {
  const Trace& trace = request.trace;
  const TimeRange life = LifetimeOf(trace, ref);
  request.sink.on_row({TextOf(ref), RefCell(parent), TypeOf(trace, ref),
                       std::string(request.for_person ? 2 * depth : 0, ' ') + NameOf(trace, ref),
                       AddressCell(HandleOf(trace, ref)), IdCell(trace.PidOf(OwnerOf(trace, ref))),
                       TimeCell(life.start), TimeCell(life.end)});
}

void SendBranch(const Request& request, const ObjectTree& tree, ObjectTree::Node node,
                std::optional<ObjectRef> parent, size_t depth) {
  if (const std::optional<ObjectRef> ref = tree.ObjectAt(node)) {
    if (ref->is_queued() && !request.options.packets) return;
    const TimeRange life = LifetimeOf(request.trace, *ref);
    if (life.start >= request.range.end || (life.end != kNoTime && life.end < request.range.start)) return;
    SendObject(request, *ref, std::exchange(parent, ref), depth++);
  }
  for (const ObjectTree::Node child : tree.ChildrenOf(node)) SendBranch(request, tree, child, parent, depth);
}

void SendHistory(const Request& request, ObjectRef ref) {
  const History history = HistoryOf(request.trace, ref, request.options.verbose);
  request.sink.on_columns({"ts", "id", "tid", "what"});
  for (const HistoryEntry& entry : history.entries) {
    if (!request.range.Contains(entry.ts)) continue;
    request.sink.on_row({entry.ts, TextOf(entry.subject), IdCell(request.trace.TidOf(entry.thread)),
                         DescribeEntry(request.trace, history, entry)});
  }
  if (history.left_out > 0)
    fmt::print(stderr, "--verbose adds {} steps of packets.\n", FormatCount(history.left_out));
}

Status SendOneObject(const Request& request, const std::string& id) {
  const std::optional<ObjectRef> ref = ParseObjectRef(request.trace, id);
  if (!ref)
    return Error{fmt::format("there is no object {}; without --id this command lists them", Printable(id))};
  if (request.options.history) return SendHistory(request, *ref), Done{};
  request.sink.on_columns({"section", "label", "value", "link"});
  for (const DetailSection& section : DetailsOf(request.trace, *ref)) {
    for (const Detail& detail : section.details)
      request.sink.on_row({section.title, detail.label, detail.value, RefCell(detail.link)});
  }
  return Done{};
}

Status SendObjects(const Request& request) {
  if (request.options.id) return SendOneObject(request, *request.options.id);
  request.sink.on_columns({"id", "parent", "type", "name", "handle", "pid", "start_ns", "end_ns"});
  const ObjectTree tree(request.trace);
  if (tree.ChildrenOf(ObjectTree::kRoot).empty()) fmt::print(stderr, "{}\n", WhyNoObjects(request.trace));
  if (!request.options.handle) return SendBranch(request, tree, ObjectTree::kRoot, {}, 0), Done{};
  const Located located =
      LocateObjects(request.trace, ParseNumber<uint64_t>(*request.options.handle).value_or(0), request.range);
  if (located.objects.empty() || !located.is_within) {
    fmt::print(stderr, "No object had that handle{}.\n", located.is_within ? "" : " between those times");
    return Done{};
  }
  for (const ObjectRef ref : located.objects) SendObject(request, ref, {}, 0);
  return Done{};
}

Status SendModules(const Request& request) {
  const Trace& trace = request.trace;
  const std::vector<Module> modules = ListModules(trace, !request.options.all);
  if (modules.empty())
    fmt::print(stderr, "{}{}\n", WhyNoModules(trace), trace.images.empty() ? "" : " --all lists those.");
  request.sink.on_columns({"name", "version", "description", "company", "pid", "base", "size", "loaded_ns",
                           "unloaded_ns", "path", "debug_file", "debug_id"});
  for (const Module& module : modules) {
    const Image& image = *module.image;
    request.sink.on_row({TextCell(module.name), TextCell(module.version), TextCell(module.description),
                         TextCell(module.company), IdCell(trace.PidOf(image.process)),
                         AddressCell(image.base), CountCell(image.size), TimeCell(image.loaded),
                         TimeCell(image.unloaded), TextCell(trace.strings[image.path]),
                         TextCell(trace.strings[image.debug_file]), TextCell(trace.strings[image.debug_id])});
  }
  return Done{};
}

Status SendCalls(const Request& request) {
  if (ObjectsOf(request.trace).calls.empty())
    fmt::print(
        stderr,
        "The trace has no profiled calls. Only Windows logs them: record DxgKrnl with its keyword 0x2.\n");
  request.sink.on_columns({"function", "name", "calls", "partial", "total_ns", "longest_ns"});
  for (const FunctionTotal& sum : TotalProfiledCalls(request.trace, request.range, request.options.tid)) {
    request.sink.on_row({int64_t{sum.function}, ProfiledFunctionName(request.trace, sum.function),
                         CountCell(sum.calls), CountCell(sum.partial), sum.total, sum.longest});
  }
  return Done{};
}

Status SendCharts(const Request& request) {
  const std::vector<ChartSeries> charts = BuildCharts(request.trace);
  const std::string& wanted = request.options.chart;
  for (const ChartKind kind : kChartKinds) {
    if (wanted == NameOf(kind) && std::ranges::count(charts, kind, &ChartSeries::kind) == 0)
      fmt::print(stderr, "{}\n", WhyNoChart(kind));
  }
  request.sink.on_columns({"chart", "name", "source", "pid", "start_ns", "end_ns", "value", "unit"});
  for (const ChartSeries& series : charts) {
    if (!wanted.empty() && wanted != NameOf(series.kind)) continue;
    for (size_t i = 0; i + 1 < series.ts.size(); ++i) {
      if (std::isnan(series.values[i]) || !request.range.Overlaps({series.ts[i], series.ts[i + 1]})) continue;
      request.sink.on_row({NameOf(series.kind), series.name, TextCell(series.source),
                           IdCell(request.trace.PidOf(series.process)), series.ts[i], series.ts[i + 1],
                           series.values[i], NameOf(series.unit)});
    }
  }
  return Done{};
}

Status Run(const Arguments& arguments, const ObjectOptions& options, Status (*send)(const Request&)) {
  const auto opened = OpenTrace(arguments);
  if (!opened) return opened.error();
  const Trace& trace = **opened;
  WarnOfProblems(trace);
  return PrintRows(arguments, [&](const SqlSink& sink) {
    return send({trace, options, arguments.RangeIn(trace), arguments.is_for_person(), sink});
  });
}

const char* CheckObjectOptions(const ObjectOptions& options) {
  if (options.handle && !ParseNumber<uint64_t>(*options.handle))
    return "--handle: write it as 0xffff8000 or in decimal";
  if (options.id && (options.handle || options.packets))
    return "--id goes with neither --handle nor --packets";
  if (options.history && !options.id) return "--history needs --id";
  return options.verbose && !options.history ? "--verbose needs --history" : "";
}

}  // namespace

void AddObjectCommands(CommandSet& commands) {
  const auto options = std::make_shared<ObjectOptions>();
  const auto add = [&](const char* name, Status (*send)(const Request&), const char* description,
                       const char* example) {
    CommandOptions command = commands.Add(
        name, [=](const Arguments& arguments) { return Run(arguments, *options, send); }, description,
        example);
    command.RowFormat();
    return command;
  };

  CommandOptions objects = add("objects", SendObjects, "List GPU objects, or give one's details or history",
                               "game.etl --id packet:120");
  objects.Flag("--packets", options->packets, "Also list packets and flips");
  objects.Text("--handle", "NUMBER", options->handle, "List only those with this handle or address");
  objects.Text("--id", "ID", options->id, "Give this object's details");
  objects.Flag("--history", options->history, "Give its history instead");
  objects.Flag("--verbose", options->verbose, "With every packet that went through it or used it");
  objects.Range();
  objects.Check([options] { return CheckObjectOptions(*options); });

  add("modules", SendModules, "List the kernel's modules, with their versions", "game.etl --all")
      .Flag("--all", options->all, "Also those of processes");

  CommandOptions calls =
      add("calls", SendCalls, "Total the graphics kernel's profiled calls by function", "game.etl --to 2s");
  calls.Count("--tid", options->tid, "Only this thread's");
  calls.Range();

  CommandOptions charts =
      add("charts", SendCharts, "List the values of the present, memory, power and heat charts",
          "game.etl --chart memory --format csv");
  std::vector<std::string> names(kChartKinds.size());
  std::ranges::transform(kChartKinds, names.begin(), [](ChartKind kind) { return NameOf(kind); });
  charts.Choice("--chart", options->chart, names, "Only this chart");
  charts.Range();
}

}  // namespace stallscope::cli

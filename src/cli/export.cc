#include "export/export.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/basics/overview.h"
#include "analysis/stacks/stack_index.h"
#include "cli/command_set.h"
#include "cli/output_file.h"
#include "cli/path_target.h"
#include "cli/report.h"
#include "report/path_text.h"
#include "symbols/resolve.h"

namespace stallscope::cli {
namespace {

using exporting::Format;

// In the order of their enum.
const std::vector<std::string> kExportFormats{"perfetto", "json", "sqlite", "folded"};

struct ExportArguments {
  std::optional<std::string> output;
  std::string format;
  std::optional<std::string> zone;
  std::optional<int64_t> nth;
  std::optional<int64_t> frame;
  std::optional<int64_t> tid;
  FrameOptions frames;
  std::optional<std::string> symbol_path;

  bool names_path() const { return zone || frame || tid; }

  std::optional<Format> ChosenFormat() const {
    if (!format.empty())
      return static_cast<Format>(std::ranges::find(kExportFormats, format) - kExportFormats.begin());
    static const std::map<std::filesystem::path, Format> by_extension{
        {".pftrace", Format::kPerfetto}, {".perfetto-trace", Format::kPerfetto},
        {".json", Format::kJson},        {".sqlite", Format::kSqlite},
        {".db", Format::kSqlite},        {".folded", Format::kFolded}};
    const auto found = by_extension.find(std::filesystem::path(*output).extension());
    return found == by_extension.end() ? std::nullopt : std::optional(found->second);
  }

  std::string WhatIsWrong() const {
    if (output.value_or("").empty()) return "name the file to write with -o";
    if (!ChosenFormat()) return "give --format perfetto, json, sqlite or folded";
    if ((zone && frame) || (tid && (zone || frame))) return "give only one of --zone, --frame and --tid";
    if (nth && !zone) return "--nth needs --zone";
    if (tid > INT32_MAX) return "--tid is too large";
    if (frames.budget && *frames.budget <= 0) return "--budget must be more than 0";
    return {};
  }
};

Result<std::vector<CriticalPath>> PathsToExport(const exporting::Request& request, Arguments arguments,
                                                const ExportArguments& options) {
  const Trace& trace = *request.trace;
  if (!options.names_path())
    return request.frames ? exporting::ChoosePaths(trace, *request.frames, request.range)
                          : std::vector<CriticalPath>();
  arguments.zone = options.zone;
  arguments.nth = options.nth;
  arguments.tid = options.tid;
  const Result<PathTarget> target = options.frame ? ChooseFrameTarget(trace, *request.frames, *options.frame)
                                                  : ChoosePathTarget(trace, arguments);
  if (!target) return target.error();
  if (!request.Holds(target->range)) {
    return Error{fmt::format("{} lies outside the range, from {} s to {} s", DescribeTarget(trace, *target),
                             SecondsInto(trace, target->range.start), SecondsInto(trace, target->range.end))};
  }
  return std::vector{FindCriticalPath(trace, *target)};
}

Status RunExport(const Arguments& arguments, const ExportArguments& options) {
  constexpr OutputKind kKinds[] = {OutputKind::kPerfetto, OutputKind::kJson, OutputKind::kSqlite,
                                   OutputKind::kFolded};
  const Format format = *options.ChosenFormat();
  if (Status free = CheckOutput(*options.output, kKinds[static_cast<size_t>(format)], arguments); !free)
    return free;
  const auto loaded = OpenTrace(arguments);
  if (!loaded) return loaded.error();
  const Trace& trace = **loaded;
  const Result<TimeRange> range = ChooseRange(trace, arguments.from, arguments.to);
  if (!range) return FailOn(trace, range.error());
  exporting::Request request{*loaded};
  if (range->start > trace.info.range.start) request.range.start = range->start;
  if (arguments.to && range->end <= trace.info.range.end) request.range.end = range->end;
  if (options.frame || (format != Format::kFolded && !options.names_path())) {
    Result<Frames> frames = FindFrames(trace, options.frames);
    if (!frames) return FailOn(trace, frames.error());
    request.frames = std::make_shared<const Frames>(std::move(*frames));
  }
  auto paths = PathsToExport(request, arguments, options);
  if (!paths) return FailOn(trace, paths.error());
  request.paths = std::move(*paths);
  WarnOfProblems(trace);
  request.answers.find_frames = [&] { return FindFrames(trace, options.frames); };
  request.answers.find_symbols = [&](const std::vector<CodeSite>& sites) {
    symbols::Resolve(trace, sites,
                     {symbols::PlacesToSearch(options.symbol_path.value_or(""), arguments.files.front())});
  };
  if (format != Format::kSqlite && !trace.samples.empty())
    request.answers.find_symbols(stacks::IndexStacks(*loaded)->CodeSites());
  if (Status written = exporting::Export(request, format, *options.output, arguments.files); !written)
    return written;
  if (format == Format::kFolded && trace.samples.empty())
    fmt::print(stderr, "The trace has no CPU samples, so the stacks are its zones, with waiting included.\n");
  if (!arguments.json) return Done{};
  Json report{{"output", *options.output},
              {"format", kExportFormats[static_cast<size_t>(format)]},
              {"start_ns", request.Edges().start},
              {"end_ns", request.Edges().end},
              {"paths", request.paths.size()}};
  AddProblems(trace, report);
  fmt::print("{}\n", JsonText(report, 2));
  return Done{};
}

}  // namespace

void AddExportCommand(CommandSet& commands) {
  const auto options = std::make_shared<ExportArguments>();
  CommandOptions command = commands.Add(
      "export", [options](const Arguments& arguments) { return RunExport(arguments, *options); },
      "Write a trace, or a range of it, for Perfetto, Chrome's viewer, SQLite or flame graph tools",
      "game.etl -o stall.pftrace --from 1.5s --to 2s\n  stallscope export game.dat -o cpu.txt --format "
      "folded");
  command.Text("-o,--output", "OUT", options->output, "The file to write");
  command.Force();
  command.Choice("--format", options->format, kExportFormats,
                 "Default: by OUT's ending, which is .pftrace, .json, .sqlite, .db or .folded");
  command.Range();
  command.Text("--zone", "NAME", options->zone,
               "With the critical path of this zone (default: of the late frames, or the longest zone)");
  command.Count("--nth", options->nth, "Which zone of that name, counted from 0 (default: the longest)");
  command.Count("--frame", options->frame, "With the critical path of this frame, counted from 0");
  command.Count("--tid", options->tid, "With the critical path of this thread over the range");
  command.Text("--frames", "ZONE", options->frames.zone, "Each zone of this name is a frame");
  command.Time("--budget", options->frames.budget, "A frame is late if it takes longer");
  command.Flag("--requests", options->frames.requests, "Judge requests instead of frames");
  command.Text("--symbol-path", "PATH", options->symbol_path,
               "Folders with debug files, parted by semicolons");
  command.Check([options] { return options->WhatIsWrong(); });
}

}  // namespace stallscope::cli

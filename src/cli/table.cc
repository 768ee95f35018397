#include <fmt/format.h>

#include "analysis/basics/overview.h"
#include "base/text.h"
#include "cli/command_set.h"
#include "cli/find_symbols.h"
#include "cli/report.h"
#include "cli/rows.h"
#include "tables/catalog.h"
#include "tables/export.h"

namespace stallscope::cli {
namespace {

using tables::ExportOptions;

struct TableOptions {
  std::optional<std::string> name;
  std::optional<std::string> groups;
  std::optional<std::string> columns;
  std::optional<std::string> sort;
  std::optional<std::string> where;
  std::optional<int64_t> limit;
  FrameOptions frames;
  bool ascending = false;
  bool unfiltered = false;
  bool rows = false;
  bool subtotals = false;
  bool describe = false;
};

std::vector<std::string> SplitAtCommas(std::string_view text) {
  std::vector<std::string> words;
  for (; !text.empty(); text = SplitOnce(text, ',').second)
    words.emplace_back(Trim(SplitOnce(text, ',').first));
  return words;
}

tables::Arrangement Arrange(const tables::Preset& preset, const TableOptions& options) {
  tables::Arrangement arrangement = preset.arrangement;
  if (options.groups) arrangement.groups = SplitAtCommas(*options.groups);
  if (options.columns) arrangement.columns = SplitAtCommas(*options.columns);
  // The table's own order holds only while its column is shown.
  const auto is_sorted = [&](const std::string& spec) {
    return SplitOnce(spec, ':').first == arrangement.sort;
  };
  if (options.rows || std::ranges::none_of(arrangement.columns, is_sorted)) arrangement.sort.clear();
  if (options.sort) arrangement.sort = *options.sort;
  arrangement.descending = !arrangement.sort.empty() && !options.ascending;
  if (options.unfiltered) arrangement.filter.clear();
  if (options.where) arrangement.filter += (arrangement.filter.empty() ? "" : " and ") + *options.where;
  return arrangement;
}

Status ListTables(const Arguments& arguments, tables::Catalog& catalog, TimeRange range) {
  return PrintRows(arguments, [&](const SqlSink& sink) -> Status {
    sink.on_columns({"name", "category", "title", "rows", "groups", "filter"});
    for (const tables::Preset& preset : tables::Presets()) {
      const auto query =
          tables::MakeQuery(catalog.TableOf(preset), {.filter = preset.arrangement.filter}, range);
      if (!query) return query.error();
      const auto rows = static_cast<int64_t>(tables::Pivot::Build(*query)->nodes().front().rows);
      sink.on_row({preset.name, preset.category, preset.title, rows,
                   fmt::format("{}", fmt::join(preset.arrangement.groups, ",")), preset.arrangement.filter});
    }
    return Done{};
  });
}

Status ListColumns(const Arguments& arguments, const tables::DataTable& table) {
  return PrintRows(arguments, [&](const SqlSink& sink) -> Status {
    sink.on_columns({"name", "title", "aggregates"});
    for (const tables::TableColumn& column : table.columns) {
      std::vector<std::string_view> allowed{
          tables::kAggregateNames[static_cast<size_t>(column.UsualAggregate())]};
      for (size_t index = 0; index < tables::kAggregateNames.size(); ++index) {
        const auto aggregate = static_cast<tables::Aggregate>(index);
        if (column.Allows(aggregate) && aggregate != column.UsualAggregate())
          allowed.emplace_back(tables::kAggregateNames[index]);
      }
      sink.on_row({column.name, column.title, fmt::format("{}", fmt::join(allowed, ","))});
    }
    return Done{};
  });
}

// Numbers have their units here, which PrintRows would align as text.
void PrintForAPerson(const tables::TableQuery& query, ExportOptions options) {
  TextTable table;
  std::string alignment;
  const auto on_titles = [&](const std::vector<std::string>& titles) {
    for (const std::string& title : titles) {
      const auto column = std::ranges::find(query.table->columns, title, &tables::TableColumn::title);
      alignment += column != query.table->columns.end() && column->is_text() ? 'l' : 'r';
    }
    table.Add(titles);
  };
  options.for_a_person = true;
  tables::Export(query, options, on_titles, [&](const SqlRow& record) {
    std::vector<std::string> cells(record.size());
    std::ranges::transform(record, cells.begin(),
                           [](const Cell& cell) { return std::get<std::string>(cell); });
    table.Add(std::move(cells));
  });
  table.Print(alignment);
}

Status RunTable(const Arguments& arguments, const TableOptions& options) {
  const auto opened = OpenTrace(arguments);
  if (!opened) return opened.error();
  WarnOfProblems(**opened);
  const Result<TimeRange> chosen = ChooseRange(**opened, arguments.from, arguments.to);
  if (!chosen) return chosen.error();
  const TimeRange range = chosen->ClippedTo((*opened)->info.range);
  tables::Catalog catalog(*opened);
  if (!options.name || (IsOfFrames(*tables::FindPreset(*options.name)) && !options.describe)) {
    Result<Frames> frames = FindFrames(**opened, options.frames);
    if (!frames) return FailOn(**opened, frames.error());
    catalog.SetExplanation(std::make_shared<const Explanation>(
        options.name ? ExplainWithSymbols(**opened, std::move(*frames), arguments)
                     : Explain(**opened, std::move(*frames))));
  }
  if (!options.name) return ListTables(arguments, catalog, range);
  const tables::Preset& preset = *tables::FindPreset(*options.name);
  if (options.describe) return ListColumns(arguments, *catalog.TableOf(preset));
  const auto query = tables::MakeQuery(catalog.TableOf(preset), Arrange(preset, options), range);
  if (!query) return Error{preset.name + ": " + query.error().message};
  if (!query->table->why_empty.empty()) fmt::print(stderr, "{}\n", Printable(query->table->why_empty));
  ExportOptions wanted{.limit = options.limit ? static_cast<size_t>(*options.limit) : SIZE_MAX};
  if (options.subtotals) wanted.records = ExportOptions::Records::kSubtotals;
  if (options.rows) wanted.records = ExportOptions::Records::kRows;
  if (arguments.is_for_person()) {
    PrintForAPerson(*query, wanted);
    return Done{};
  }
  return PrintRows(arguments, [&](const SqlSink& sink) -> Status {
    tables::Export(*query, wanted, sink.on_columns, sink.on_row);
    return Done{};
  });
}

std::string CheckUsage(const TableOptions& options) {
  if (options.rows && options.subtotals) return "give either --rows or --subtotals";
  if (options.frames.budget.value_or(1) <= 0) return "--budget must be more than 0";
  const bool needs_name = options.groups || options.columns || options.sort || options.where ||
                          options.limit || options.rows || options.subtotals || options.describe;
  if (options.name ? tables::FindPreset(*options.name) != nullptr : !needs_name) return {};
  std::string message = "name a table after the file";
  for (const tables::Preset& preset : tables::Presets())
    message += (&preset == tables::Presets().data() ? ": " : ", ") + preset.name;
  return message;
}

}  // namespace

void AddTableCommands(CommandSet& commands) {
  const auto options = std::make_shared<TableOptions>();
  CommandOptions command = commands.Add(
      "table", [options](const Arguments& arguments) { return RunTable(arguments, *options); },
      "Group, sort and aggregate a table of the analysis tabs",
      "trace.etl cpu-precise --group process --columns cpu_usage,ready:max --limit 10");
  command.Text("TABLE", "", options->name, "Which table; without it, lists them");
  command.Flag("--describe", options->describe, "List the table's columns");
  command.Text("--group", "COLUMN,...", options->groups, "Group by these, outermost first");
  command.Text("--columns", "COLUMN[:HOW],...", options->columns,
               "Show these; HOW is sum, avg, min, max, unique or same");
  command.Text("--sort", "COLUMN[:HOW]", options->sort, "Put the largest of this first");
  command.Flag("--ascending", options->ascending, "Put the smallest first");
  command.Text("--where", "FILTER", options->where, "Only such rows: 'process~game and ready>1ms'");
  command.Flag("--unfiltered", options->unfiltered, "Drop the table's own filter, which may hide idle time");
  command.Range();
  command.Text("--frames", "ZONE", options->frames.zone,
               "Each zone of this name is a frame (default: presents and flips)");
  command.Time("--budget", options->frames.budget,
               "A frame is late if it takes longer (default: if it stands out from its neighbours)");
  command.Flag("--requests", options->frames.requests, "Take a server's requests for the frames");
  command.SymbolPath();
  command.Flag("--rows", options->rows, "List the rows, and not their groups");
  command.Flag("--subtotals", options->subtotals, "Also list the outer groups, each before those inside it");
  command.Count("--limit", options->limit, "Stop after this many");
  command.RowFormat();
  command.Check([options] { return CheckUsage(*options); });
}

}  // namespace stallscope::cli

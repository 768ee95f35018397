// The tables of `stallscope sql`, copied. A row that reaches into the range keeps its true times.
#include <fmt/format.h>
#include <sqlite3.h>

#include "base/system.h"
#include "export/export.h"
#include "query/table_definition.h"
#include "query/virtual_table.h"
#include "report/path_text.h"

namespace stallscope::exporting {
namespace {

// In terms of {0} and {1}, the range's ends. Tables without times are copied whole.
std::string_view ConditionOf(const SqlTable& table) {
  const auto has = [&](std::string_view name) {
    return std::ranges::any_of(table.columns,
                               [&](const std::string& column) { return column.starts_with(name); });
  };
  if (table.name == "counters") {
    return "ts < {1} AND (ts >= {0} OR rowid IN (SELECT max(rowid) FROM source WHERE ts <= {0} GROUP BY "
           "name, "
           "pid))";
  }
  if (table.name == "frames") return "start_ns < {1} AND (start_ns >= {0} OR end_ns > {0})";
  if (table.name == "causes") return "frame IN (SELECT frame FROM frames)";
  if (table.name == "findings") return "finding IN (SELECT finding FROM causes)";
  if (table.name == "flips") return "coalesce(request_ts, ts) < {1} AND coalesce(ts, request_ts) >= {0}";
  if (table.name == "gpu_jobs") {
    return "coalesce(submit_ts, queue_ts, start_ts, end_ts) < {1} AND "
           "coalesce(end_ts, start_ts, queue_ts, submit_ts) >= {0}";
  }
  if (has("submit_ts ")) return "coalesce(submit_ts, end_ts) < {1} AND coalesce(end_ts, submit_ts) >= {0}";
  if (!has("ts ")) return "1";
  if (has("end_ts ")) return "coalesce(ts < {1}, 1) AND (ts >= {0} OR coalesce(end_ts > {0}, 1))";
  return has("dur ") ? "ts < {1} AND (ts >= {0} OR coalesce(ts + dur > {0}, 1))" : "ts >= {0} AND ts < {1}";
}

SqlTable TableOfRows(const char* name, const std::vector<const char*>& columns, std::vector<SqlRow> rows) {
  const auto kept = std::make_shared<const std::vector<SqlRow>>(std::move(rows));
  sql_tables::Definition<const SqlRow*> definition{{kept->size()},
                                                   [kept](sql_tables::Place at) { return &(*kept)[at.row]; }};
  for (size_t i = 0; i < columns.size(); ++i)
    definition.columns.push_back({columns[i], [i](const SqlRow* row) { return (*row)[i]; }});
  return MakeTable(name, sql_tables::kScanned, std::move(definition));
}

// What `info` would say, since the file has to stand without the trace.
void AddReports(const Request& request, std::vector<SqlTable>& tables) {
  const Trace& trace = *request.trace;
  const TimeRange edges = request.Edges();
  tables.push_back(TableOfRows(
      "info", {"format TEXT", "os_build TEXT", "cpus INTEGER", "start_ns INTEGER", "end_ns INTEGER"},
      {{trace.info.format, trace.info.os_build, std::ssize(trace.scheduling.cpus), edges.start, edges.end}}));
  std::vector<SqlRow> rows;
  for (const Problem& problem : trace.problems.all())
    rows.push_back({problem.kind, static_cast<int64_t>(problem.count), problem.message});
  tables.push_back(TableOfRows("problems", {"kind TEXT", "count INTEGER", "message TEXT"}, std::move(rows)));
}

// A file cannot hold a function, so the table of that name has the paths that were asked for.
SqlTable TableOfPaths(const Request& request) {
  const Trace& trace = *request.trace;
  struct Row {
    const CriticalPath* path = nullptr;
    const PathSegment* segment = nullptr;
  };
  sql_tables::Definition<Row> definition{.row_at = [&request](sql_tables::Place at) {
    return Row{&request.paths[at.part], &request.paths[at.part].segments[at.row]};
  }};
  for (const CriticalPath& path : request.paths) definition.part_sizes.push_back(path.segments.size());
  auto& columns = definition.columns;
  for (const auto& column : SegmentColumns(trace))
    columns.push_back({column.declaration, [get = column.get](const Row& row) { return get(row.segment); }});
  constexpr int kAfterTimes = 2;
  columns.insert(columns.begin() + kAfterTimes, {"target TEXT", [&trace, &request](const Row& row) {
                                                   return DescribeTarget(trace, row.path->target,
                                                                         request.frames.get());
                                                 }});
  columns.push_back({"frame INTEGER", [](const Row& row) {
                       return row.path->target.frame ? CountCell(*row.path->target.frame) : Cell();
                     }});
  return MakeTable("critical_path", sql_tables::kScanned, std::move(definition));
}

}  // namespace

Status WriteSqlite(const Request& request, const std::string& empty_file) {
  std::vector<SqlTable> tables = MakeTablesWithAnswers(request.trace, request.answers);
  std::erase_if(tables, [](const SqlTable& table) { return !table.parameters.empty(); });
  tables.push_back(TableOfPaths(request));
  AddReports(request, tables);
  sqlite3* opened = nullptr;
  // A bare name that starts with "file:" would be taken for a URI.
  const int status = sqlite3_open(AbsolutePath(empty_file).string().c_str(), &opened);
  const std::unique_ptr<sqlite3, int (*)(sqlite3*)> database(opened, sqlite3_close);
  const auto run = [&](const std::string& sql) {
    return sqlite3_exec(opened, sql.c_str(), nullptr, nullptr, nullptr) == SQLITE_OK;
  };
  // The id reads "Stal", and tells a later export that it may replace this file.
  bool ok =
      status == SQLITE_OK && run("PRAGMA journal_mode = OFF; PRAGMA application_id = 0x5374616C; BEGIN");
  for (const SqlTable& table : tables) {
    const std::string condition =
        fmt::format(fmt::runtime(request.range == kAllTime ? "1" : ConditionOf(table)), request.range.start,
                    request.range.end);
    ok = ok && AddVirtualTable(opened, "source", table) &&
         run(fmt::format(
             "CREATE TABLE {0}({1}); INSERT INTO {0} SELECT * FROM source WHERE {2}; DROP TABLE source",
             table.name, fmt::join(table.columns, ", "), condition));
  }
  if (!ok || !run("COMMIT")) return Error{sqlite3_errmsg(opened)};
  return Done{};
}

}  // namespace stallscope::exporting

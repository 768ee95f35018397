#include "cli/rows.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/process.h"
#include "cli/report.h"
#include "query/csv.h"

namespace stallscope::cli {
namespace {

Status PrintCsv(const RowSource& send) {
  const bool on_terminal = IsTerminal(stdout);
  const auto print = [&](const auto& row) {
    fmt::print("{}", CsvLine({row.begin(), row.end()}, on_terminal));
  };
  return send({print, print});
}

Status PrintJson(const RowSource& send) {
  std::vector<std::string> keys;
  const char* separator = "[\n";
  const auto on_columns = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names)
      keys.push_back(std::ranges::count(keys, name) == 0 ? name : fmt::format("{}#{}", name, keys.size()));
  };
  const auto on_row = [&](const SqlRow& row) {
    Json object = Json::object();
    for (size_t i = 0; i < row.size(); ++i) {
      Json& cell = object[keys[i]];
      std::visit(
          [&]<typename T>(const T& value) {
            if constexpr (!std::is_same_v<T, std::monostate>) cell = value;
          },
          row[i]);
    }
    fmt::print("{}{}", std::exchange(separator, ",\n"), JsonText(object));
  };
  Status status = send({on_columns, on_row});
  if (status) fmt::print("{}]\n", separator[0] == '[' ? "[" : "\n");
  return status;
}

Status PrintTable(const RowSource& send) {
  TextTable table;
  std::string alignment;
  const auto on_columns = [&](const std::vector<std::string>& names) {
    alignment.assign(names.size(), 'r');
    table.Add(names);
  };
  const auto on_row = [&](const SqlRow& row) {
    std::vector<std::string> cells(row.size());
    for (size_t i = 0; i < row.size(); ++i) {
      cells[i] = TextOf(row[i], "NULL");
      if (std::holds_alternative<std::string>(row[i])) alignment[i] = 'l';
    }
    table.Add(std::move(cells));
  };
  Status status = send({on_columns, on_row});
  if (status) table.Print(alignment);
  return status;
}

}  // namespace

Status PrintRows(const Arguments& arguments, const RowSource& send) {
  if (arguments.json || arguments.format == "json") return PrintJson(send);
  return arguments.format == "csv" ? PrintCsv(send) : PrintTable(send);
}

}  // namespace stallscope::cli

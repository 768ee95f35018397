#include "query/csv.h"

#include <fmt/format.h>

#include "base/text.h"

namespace stallscope {
namespace {

std::string CsvCell(const Cell& value, bool printable, char separator) {
  std::string text = TextOf(value);
  if (!std::holds_alternative<std::string>(value)) return text;
  if (text.find_first_of("=+-@\t\r") == 0) text.insert(0, "'");
  if (printable) text = Printable(text);
  if (!text.empty() && text.find_first_of({separator, '"', '\r', '\n'}) == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + "\"";
}

}  // namespace

std::string TextOf(const Cell& value, const char* null) {
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  if (const auto* integer = std::get_if<int64_t>(&value)) return std::to_string(*integer);
  const auto* real = std::get_if<double>(&value);
  return real == nullptr ? null : fmt::format("{}", *real);
}

std::string CsvLine(const SqlRow& row, bool printable, char separator) {
  std::string line;
  for (const Cell& value : row) {
    if (&value != row.data()) line += separator;
    line += CsvCell(value, printable, separator);
  }
  return line + '\n';
}

}  // namespace stallscope

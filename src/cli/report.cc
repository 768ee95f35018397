#include "cli/report.h"

#include <fmt/format.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/text.h"

namespace stallscope::cli {
namespace {

constexpr size_t kLineLength = 100;

size_t CharactersIn(std::string_view text) {
  return std::ranges::count_if(text, [](uint8_t byte) { return (byte & 0xC0) != 0x80; });
}

}  // namespace

void TextTable::Add(std::vector<std::string> row) {
  widths_.resize(std::max(widths_.size(), row.size()));
  for (size_t i = 0; i < row.size(); ++i) {
    row[i] = Printable(row[i]);
    widths_[i] = std::max(widths_[i], std::min(CharactersIn(row[i]), kLineLength));
  }
  rows_.push_back(std::move(row));
}

void TextTable::Print(std::string_view alignment, std::string_view indent) const {
  for (const std::vector<std::string>& row : rows_) {
    std::string line(indent);
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths_[i] - std::min(widths_[i], CharactersIn(row[i])), ' ');
      line += (i < alignment.size() && alignment[i] == 'r' ? padding + row[i] : row[i] + padding) + "  ";
    }
    fmt::print("{}\n", line.substr(0, line.find_last_not_of(' ') + 1));
  }
}

void PrintParagraph(std::string_view lead, std::string_view text) {
  const std::string printable = Printable(text);
  std::string line(lead);
  std::string_view word;
  for (std::string_view rest = printable; !rest.empty();) {
    std::tie(word, rest) = SplitOnce(rest, ' ');
    if (line.size() > lead.size() && CharactersIn(line) + 1 + CharactersIn(word) > kLineLength) {
      fmt::print("{}\n", std::exchange(line, std::string(lead.size(), ' ')));
    }
    if (line.size() > lead.size()) line += ' ';
    line += word;
  }
  fmt::print("{}\n", line);
}

void PrintList(std::string_view heading, const std::vector<std::string>& items) {
  if (!items.empty()) fmt::print("\n{}\n", heading);
  for (const std::string& item : items) PrintParagraph("  - ", item);
}

void AddProblems(const Trace& trace, Json& report) {
  report["lost_events"] = trace.info.lost_events;
  report["lost_buffers"] = trace.info.lost_buffers;
  report["problems"] = Json::array();
  for (const Problem& problem : trace.problems.all()) {
    report["problems"].push_back(
        {{"kind", problem.kind}, {"count", problem.count}, {"message", problem.message}});
  }
}

void PrintProblems(const Trace& trace) {
  if (!trace.problems.all().empty()) fmt::print("\nProblems\n");
  for (const Problem& problem : trace.problems.all()) PrintParagraph("  - ", problem.Text());
}

void WarnOfProblems(const Trace& trace) {
  for (const Problem& problem : trace.problems.all())
    fmt::print(stderr, "warning: {}\n", Printable(problem.Text()));
}

JsonListPrinter::JsonListPrinter(const Json& head, std::string_view key) {
  const std::string text = JsonText(head, 2);
  fmt::print("{},\n  \"{}\": [", text.substr(0, text.rfind('\n')), key);
}

void JsonListPrinter::Add(const Json& item) {
  fmt::print("{}\n    {}", std::exchange(separator_, ","), JsonText(item));
}

void JsonListPrinter::Close() const { fmt::print("{}]\n}}\n", *separator_ == 0 ? "" : "\n  "); }

Error FailOn(const Trace& trace, const Error& error) {
  WarnOfProblems(trace);
  return {trace.info.files.front().name + ": " + error.message};
}

}  // namespace stallscope::cli

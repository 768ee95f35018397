#include "viewer/widgets/rich_text.h"

#include <QColor>
#include <algorithm>

#include "base/text.h"

namespace stallscope::viewer {
namespace {

QString List(const char* tag, const std::vector<std::string>& items) {
  QString html = QString("<%1 style='margin: 0 0 0 22px; -qt-list-indent: 0'>").arg(tag);
  for (const std::string& item : items)
    html += "<li style='margin-bottom: 3px'>" + Html(WithQuotationMarks(item)) + "</li>";
  return html + QString("</%1>").arg(tag);
}

std::vector<std::string> ProblemTexts(const Trace& trace) {
  std::vector<std::string> texts;
  for (const Problem& problem : trace.problems.all()) texts.push_back(problem.Text());
  return texts;
}

}  // namespace

std::string WithQuotationMarks(std::string_view text) {
  if (std::ranges::count(text, '`') % 2 != 0) return std::string(text);
  std::string quoted;
  bool is_open = false;
  for (const char c : text) {
    is_open = is_open != (c == '`');
    quoted += c != '`' ? std::string_view(&c, 1) : is_open ? "“" : "”";
  }
  return quoted;
}

QString Html(std::string_view text) {
  constexpr size_t kLongest = 2000;
  return QString::fromStdString(Printable(text.substr(0, kLongest))).toHtmlEscaped() +
         (text.size() > kLongest ? "…" : "");
}

QString TooltipHtml(const timeline::Tooltip& tooltip, const timeline::Theme& theme) {
  constexpr size_t kWrapFrom = 60;
  const auto cell = [](const std::string& text) {
    return text.size() < kWrapFrom ? "<td style='white-space: pre'" : "<td width=340";
  };
  // In a table of its own, so that a long title does not push the values away from their labels.
  const QString table = "<table cellspacing=0 cellpadding=2>";
  QString html =
      table + "<tr>" + cell(tooltip.title) + "><b>" + Html(tooltip.title) + "</b></td></tr></table>";
  if (tooltip.rows.empty()) return html;
  html += table;
  for (const auto& [label, value] : tooltip.rows) {
    html +=
        "<tr><td style='white-space: pre; padding-right: 10px; color: " + QColor(theme.faint_text).name() +
        "'>" + Html(label) + "</td>" + cell(value) + ">" + Html(WithQuotationMarks(value)) + "</td></tr>";
  }
  return html + "</table>";
}

QString ProblemsHtml(const Trace& trace) {
  std::vector<std::string> lacking;
  lacking.reserve(trace.missing.size());
  for (const Missing& missing : trace.missing) lacking.push_back(missing.Text());
  QString html = "<p><b>Problems</b></p>" +
                 (trace.problems.all().empty() ? "<p>None.</p>" : List("ul", ProblemTexts(trace)));
  return lacking.empty() ? html : html + "<p><b>Not in this trace</b></p>" + List("ul", lacking);
}

}  // namespace stallscope::viewer

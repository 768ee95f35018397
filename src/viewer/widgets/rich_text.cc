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

QString StepsHtml(const std::vector<std::string>& steps) {
  QString html = "<table cellspacing=0 cellpadding=0>";
  for (size_t i = 0; i < steps.size(); ++i) {
    html += QString(
                "<tr><td align=right style='padding: 0 8px 3px 0'><a href='#%1' title='Zoom to this "
                "step'>%2.</a></td>")
                .arg(i)
                .arg(i + 1) +
            "<td style='padding-bottom: 3px'>" + Html(WithQuotationMarks(steps[i])) + "</td></tr>";
  }
  return html + "</table>";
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
  QString html = QString("<table cellspacing=0 cellpadding=2><tr>") + cell(tooltip.title) + " colspan=2><b>" +
                 Html(tooltip.title) + "</b></td></tr>";
  for (const auto& [label, value] : tooltip.rows) {
    html +=
        "<tr><td style='white-space: pre; padding-right: 10px; color: " + QColor(theme.faint_text).name() +
        "'>" + Html(label) + "</td>" + cell(value) + ">" + Html(WithQuotationMarks(value)) + "</td></tr>";
  }
  return html + "</table>";
}

QString StoryHtml(const PathStory& story, const Trace& trace, const timeline::Theme& theme) {
  const auto heading = [](const char* text, timeline::Color color) {
    return QString("<p style='margin: 0 0 4px 0; color: %1'><b>%2</b></p>").arg(QColor(color).name(), text);
  };
  QString html = "<p style='margin: 0'><b style='font-size: large'>" +
                 Html(WithQuotationMarks(story.headline)) + "</b> " + Html(WithQuotationMarks(story.lead)) +
                 "</p><table width=100% style='margin-top: 8px'><tr><td width=60%>";
  html += heading("What happened", theme.faint_text) + StepsHtml(story.steps) +
          "</td><td width=40% style='padding-left: 24px'>";
  if (!story.advice.empty()) html += heading("What to try", theme.faint_text) + List("ul", story.advice);
  if (!trace.problems.all().empty())
    html += heading("Problems in this trace", theme.alert) + List("ul", ProblemTexts(trace));
  return html + "</td></tr></table>";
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

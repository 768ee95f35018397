#include "viewer/details/description_view.h"

#include <QRegularExpression>
#include <QScrollBar>

#include "viewer/widgets/rich_text.h"

namespace stallscope::viewer {
namespace {

using details::Section;

constexpr int kLeastColumnLetters = 30;
constexpr size_t kMostColumns = 4;

// A path of several steps, or a stack of long names, needs more room than the others do.
int WeightOf(const Section& section) {
  constexpr size_t kManyLetters = 200;
  size_t letters = 0;
  for (const details::Row& row : section.rows) letters += row.text.Plain().size();
  const bool may_widen = section.kind == Section::Kind::kSteps || section.kind == Section::Kind::kStack;
  return may_widen && letters > kManyLetters ? 3 : 2;
}

size_t EstimateLines(const Section& section) {
  constexpr size_t kLettersToAWeight = 20;
  size_t lines = 1;
  for (const details::Row& row : section.rows)
    lines +=
        1 + (row.label.Plain().size() + row.text.Plain().size()) / (kLettersToAWeight * WeightOf(section));
  return lines;
}

class DescriptionWriter {
 public:
  DescriptionWriter(const timeline::Theme& theme, const QPalette& palette, std::vector<details::Link>& links)
      : faint_(QColor(theme.faint_text).name()), accent_(palette.link().color().name()), links_(links) {}

  QString Write(const details::Description& description, size_t columns) {
    return WriteHead(description) + WriteFacts(description.facts) +
           WriteColumns(description.sections, columns) +
           (description.closing.rows.empty() ? "" : Write(description.closing));
  }

 private:
  // Lines are scarce, so the title runs on into the lead, and that into the actions.
  QString WriteHead(const details::Description& description) {
    QStringList actions;
    for (const details::Phrase& action : description.actions) actions << Write(action, true);
    const QString title = "<b>" + Words(description.title) + "</b> ";
    if (!description.lead.empty())
      return "<p style='margin: 0'>" + title + Words(description.lead) + " &nbsp; " +
             actions.join(" &nbsp; ") + "</p>";
    return "<table width=100% cellspacing=0 cellpadding=0><tr><td width=100%>" + title +
           "</td><td align=right style='white-space: pre; padding-left: 14px'>" + actions.join("    ") +
           "</td></tr></table>";
  }

  // A number stays on one line with its unit.
  static QString Words(const std::string& text) {
    static const QRegularExpression before_unit(R"((?<=\d) (?=[mun]?s\b))");
    return Html(WithQuotationMarks(text)).replace(before_unit, "&nbsp;");
  }
  QString Faint(const QString& html) const {
    return "<span style='color: " + faint_ + "'>" + html + "</span>";
  }

  QString Write(const details::Phrase& phrase, bool stays_whole = false) {
    QString words = Words(phrase.text).replace("  ", " &nbsp;");
    if (stays_whole) words.replace(' ', "&nbsp;");
    if (!phrase.link) return phrase.is_faint ? Faint(words) : words;
    links_.push_back(*phrase.link);
    return "<a href='#" + QString::number(links_.size() - 1) +
           "' style='text-decoration: none; color: " + accent_ + "'>" + words + "</a>";
  }

  QString Write(const details::Text& text, bool stays_whole = false) {
    QString html;
    for (const details::Phrase& phrase : text.phrases) html += Write(phrase, stays_whole);
    return html;
  }

  // They flow as one paragraph, which takes fewer lines than a table.
  QString WriteFacts(const std::vector<details::Row>& facts) {
    constexpr size_t kLongestUnbroken = 40;
    QStringList all;
    for (const details::Row& fact : facts)
      all << Faint(Write(fact.label, true)) + "&nbsp;" +
                 Write(fact.text, fact.text.Plain().size() <= kLongestUnbroken);
    return all.isEmpty() ? ""
                         : "<p style='margin: 2px 0 0 0'>" + all.join("&nbsp;&nbsp;&nbsp;&nbsp; ") + "</p>";
  }

  QString Write(const Section& section) {
    QString html = "<p style='margin: 6px 0 1px 0'><b>" +
                   Write(details::Phrase{section.heading, section.link, true}) + "</b></p>";
    const bool is_list = section.kind == Section::Kind::kStack || section.kind == Section::Kind::kTable;
    const QString below = is_list ? "0" : "2px";
    if (std::ranges::all_of(section.rows,
                            [](const details::Row& row) { return row.label.phrases.empty(); })) {
      for (const details::Row& row : section.rows) {
        const QString text = Write(row.text);
        html += "<p style='margin: 0 0 " + below + " 0'>" +
                (section.kind == Section::Kind::kNotes ? Faint(text) : text) + "</p>";
      }
      return html;
    }
    html += "<table cellspacing=0 cellpadding=0>";
    for (const details::Row& row : section.rows) {
      // A name is faint already, and may wrap. A number stays in one piece, against what it counts.
      const bool is_name = !row.label.phrases.empty() && row.label.phrases.front().is_faint;
      const QString label = Write(row.label, !is_name);
      html += QString("<tr><td align=%1 style='padding-right: 8px'>").arg(is_name ? "left" : "right") +
              (section.kind == Section::Kind::kStack ? Faint(label) : label) +
              "</td><td style='padding-bottom: " + below + "'>" + Write(row.text) + "</td></tr>";
    }
    return html + "</table>";
  }

  // Each section goes under the shortest column, so the first ones are at the top.
  QString WriteColumns(const std::vector<Section>& sections, size_t most) {
    struct Column {
      QString html;
      size_t lines = 0;
      int weight = 0;
    };
    std::vector<Column> columns(std::min(most, sections.size()));
    for (const Section& section : sections) {
      Column& column = *std::ranges::min_element(columns, {}, &Column::lines);
      column.html += Write(section);
      column.lines += EstimateLines(section);
      column.weight = std::max(column.weight, WeightOf(section));
    }
    int whole = 0;
    for (const Column& column : columns) whole += column.weight;
    QString html;
    for (const Column& column : columns)
      html += QString("<td width=%1% style='padding-top: 5px; padding-right: %2px'>")
                  .arg(100 * column.weight / whole)
                  .arg(&column == &columns.back() ? 0 : 18) +
              column.html + "</td>";
    return columns.empty() ? ""
                           : "<table width=100% cellspacing=0 cellpadding=0><tr>" + html + "</tr></table>";
  }

  QString faint_;
  QString accent_;
  std::vector<details::Link>& links_;
};

}  // namespace

DescriptionView::DescriptionView() {
  setOpenLinks(false);
  setFrameShape(NoFrame);
  document()->setDocumentMargin(8);
  connect(this, &QTextBrowser::anchorClicked, this, [this](const QUrl& anchor) {
    // A copy, since following it writes the links anew.
    if (const size_t number = anchor.fragment().toUInt(); number < links_.size())
      on_link(details::Link(links_[number]));
  });
}

void DescriptionView::Show(details::Description description, bool dark, bool keeps_scroll) {
  description_ = std::move(description);
  dark_ = dark;
  Write(keeps_scroll);
}

void DescriptionView::resizeEvent(QResizeEvent* event) {
  QTextBrowser::resizeEvent(event);
  if (ColumnsThatFit() != columns_) Write(true);
}

size_t DescriptionView::ColumnsThatFit() const {
  return std::clamp<size_t>(width() / (kLeastColumnLetters * fontMetrics().horizontalAdvance('n')), 1,
                            kMostColumns);
}

void DescriptionView::Write(bool keeps_scroll) {
  const int scroll = keeps_scroll ? verticalScrollBar()->value() : 0;
  columns_ = ColumnsThatFit();
  links_.clear();
  setHtml(DescriptionWriter(timeline::ThemeFor(dark_), palette(), links_).Write(description_, columns_));
  verticalScrollBar()->setValue(scroll);
}

}  // namespace stallscope::viewer

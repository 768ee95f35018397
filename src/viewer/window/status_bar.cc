#include "viewer/window/status_bar.h"

#include <fmt/core.h>

#include <QStyle>

#include "base/text.h"
#include "report/words.h"
#include "timeline/time_text.h"

namespace stallscope::viewer {
namespace {

void SetAlert(QLabel* label, bool alert) {
  if (label->property("alert").toBool() == alert) return;
  label->setProperty("alert", alert);
  label->style()->polish(label);
}

}  // namespace

StatusBar::StatusBar(const std::function<void()>& show_problems) : problems_(new QLabel) {
  setSizeGripEnabled(false);
  for (QLabel*& field : fields_) {
    addWidget(field = new QLabel);
    field->setObjectName("field");
    field->setTextFormat(Qt::PlainText);
    field->setMinimumWidth(1);  // So that they do not set the window's least width.
  }
  problems_->setObjectName("problems");
  addPermanentWidget(problems_);
  connect(problems_, &QLabel::linkActivated, show_problems);
}

void StatusBar::Show(const timeline::View* view) {
  std::array<std::string, 8> texts;
  size_t problems = 0;
  if (view != nullptr) {
    const TraceInfo& info = view->trace().info;
    // A trace of zones alone has neither CPUs nor addresses.
    const auto if_known = [](size_t number) { return number == 0 ? "–" : std::to_string(number); };
    texts = {
        SystemOf(info),
        "CPUs: " + if_known(view->trace().scheduling.cpus.size()),
        "Lost events: " + FormatCount(info.lost_events),
        "Lost buffers: " + FormatCount(info.lost_buffers),
        "Pointer size: " + if_known(info.pointer_size),
        view->shows_opening() || view->is_focused() ? "Level: –" : fmt::format("Level: {}", view->level()),
        "Mouse: " + (view->tracked ? timeline::TimeInView(*view, *view->tracked) : "–"),
        "Selection: " + (view->selected_range ? FormatDuration(view->selected_range->length()) : "–")};
    problems = view->trace().problems.all().size();
    SetAlert(fields_[2], info.lost_events > 0);
    SetAlert(fields_[3], info.lost_buffers > 0);
  }
  for (size_t i = 0; i < fields_.size(); ++i) fields_[i]->setText(QString::fromStdString(texts[i]));
  const QString color = view == nullptr ? "" : QColor(timeline::ThemeFor(view->options.dark).alert).name();
  problems_->setText(problems == 0 ? ""
                                   : QString("<a href='problems' style='color: %1'>%2 problem%3</a>")
                                         .arg(color)
                                         .arg(problems)
                                         .arg(problems == 1 ? "" : "s"));
}

}  // namespace stallscope::viewer

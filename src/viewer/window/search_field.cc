#include "viewer/window/search_field.h"

#include <fmt/core.h>

#include <QHBoxLayout>
#include <QKeyEvent>

#include "base/text.h"

namespace stallscope::viewer {

SearchField::SearchField(Workspace& workspace) : workspace_(workspace) {
  setObjectName("search");
  setPlaceholderText("Search (Ctrl+F)");
  setToolTip(
      "Finds processes, threads, zones, marks, GPU kernels, and the functions and modules of call stacks.\n"
      "Enter goes to the next match, and Shift+Enter to the one before.");
  setMinimumWidth(110);
  count_->setObjectName("matches");
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 0, 6, 0);
  row->addWidget(count_, 0, Qt::AlignRight);
  connect(this, &QLineEdit::textChanged, this, &SearchField::Forget);
  workspace.Listen(this, Workspace::kTrace | Workspace::kSymbols, [this](unsigned) { Forget(); });
  workspace.AddCommand("View", "F&ind…", {{"Ctrl+F"}}, [this] {
    setFocus();
    selectAll();
  });
  workspace.AddCommand("View", "Find Next", {Qt::Key_F3}, [this] { Step(true); });
  workspace.AddCommand("View", "Find Previous", {{"Shift+F3"}}, [this] { Step(false); });
}

void SearchField::keyPressEvent(QKeyEvent* event) {
  if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
    return Step(!event->modifiers().testFlag(Qt::ShiftModifier));
  if (event->key() == Qt::Key_Escape) return workspace_.tabs().currentWidget()->setFocus();
  QLineEdit::keyPressEvent(event);
}

void SearchField::Step(bool forward) {
  if (matches_) {
    const size_t count = matches_->all.size();
    return count == 0 ? void() : ShowMatch((shown_ + (forward ? 1 : count - 1)) % count);
  }
  if (workspace_.view() == nullptr || text().trimmed().isEmpty()) return;
  // The copy of the view keeps its lanes alive.
  const auto work = [this, view = *workspace_.view(),
                     wanted = text().trimmed().toStdString()](const BackgroundJob::Handle& job) {
    const auto matches = std::make_shared<const timeline::Matches>(
        timeline::Search(view.timeline(), wanted, [&] { return job.cancelled(); }));
    job.Post([=, this, first = timeline::BestMatch(*matches, view.range())] {
      matches_ = matches;
      if (first) return ShowMatch(*first);
      SetCount("no match");
    });
  };
  workspace_.Run(job_, "Searching", work);
}

void SearchField::ShowMatch(size_t number) {
  shown_ = number;
  SetCount(
      QString::fromStdString(fmt::format("{} of {}{}", FormatCount(number + 1),
                                         FormatCount(matches_->all.size()), matches_->is_cut ? "+" : "")));
  workspace_.ShowTimeline();
  workspace_.Change([&](timeline::View& view) { timeline::ShowMatch(matches_->all[number], view); });
  setFocus();
}

void SearchField::Forget() {
  job_.Cancel();
  matches_.reset();
  SetCount({});
}

void SearchField::SetCount(const QString& text) {
  count_->setText(text);
  setTextMargins(0, 0, text.isEmpty() ? 0 : count_->sizeHint().width() + 6, 0);
}

}  // namespace stallscope::viewer

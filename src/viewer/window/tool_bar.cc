#include "viewer/window/tool_bar.h"

#include <QAbstractItemView>
#include <QHBoxLayout>
#include <QTabBar>
#include <QToolButton>

#include "viewer/window/search_field.h"

namespace stallscope::viewer {

ToolBar::ToolBar(Workspace& workspace, QWidget* frame_choices) : tabs_(workspace.tabs()) {
  using timeline::View;
  setObjectName("toolbar");
  setAutoFillBackground(true);  // Over the line that Qt draws behind a corner of the tabs.
  auto* row = new QHBoxLayout(this);
  row->setContentsMargins(0, 2, 8, 2);
  row->setSpacing(0);
  const auto add_button = [&](const char* text, const char* tip, const std::function<void(View&)>& act) {
    auto* button = new QToolButton;
    button->setText(text);
    button->setToolTip(tip);
    button->setAutoRaise(true);
    button->setFocusPolicy(Qt::NoFocus);
    connect(button, &QToolButton::clicked, this, [act, &workspace] { workspace.Change(act); });
    row->addWidget(button);
  };
  add_button("−", "Zoom out (Z, or the wheel)", [](View& view) { view.Zoom(1.0 / 2); });
  add_button("+", "Zoom in (A, or the wheel)", [](View& view) { view.Zoom(2); });
  add_button("Fit", "Show the whole trace (Ctrl+H)", &View::ShowAll);

  threads_->setObjectName("threads");
  threads_->setToolTip("Which threads the timeline shows (0 to 6)");
  threads_->setFocusPolicy(Qt::TabFocus);
  threads_->setMinimumWidth(90);
  threads_->setMaximumWidth(176);
  threads_->addItem("Threads That Matter");
  for (const char* name : kLevelNames) threads_->addItem(name);
  threads_->view()->setMinimumWidth(threads_->view()->sizeHintForColumn(0) + 12);
  connect(threads_, &QComboBox::activated, this, [&workspace](int level) {
    workspace.ShowTimeline();
    workspace.Change([&](View& view) { level == 0 ? view.ShowShortList() : view.SetLevel(level); });
  });
  for (QWidget* widget :
       std::initializer_list<QWidget*>{threads_, frame_choices, new SearchField(workspace)}) {
    row->addSpacing(12);
    row->addWidget(widget);
  }
}

QSize ToolBar::sizeHint() const {
  const QSize wanted = QWidget::sizeHint();
  const int room = tabs_.width() - tabs_.tabBar()->sizeHint().width();
  return {std::max(minimumSizeHint().width(), std::min(wanted.width(), room)), wanted.height()};
}

void ToolBar::Show(const timeline::View& view) {
  threads_->setCurrentIndex(view.shows_opening() || view.is_focused() ? 0 : view.level());
}

}  // namespace stallscope::viewer

#include "viewer/tabs/analysis_window.h"

#include <QScrollBar>
#include <QVBoxLayout>

namespace stallscope::viewer::tabs {

AnalysisWindow::AnalysisWindow(Session& session) : session_(session) {
  // The scroll bar is always there, so that the ruler's times stay over the graphs'.
  constexpr int kScrollBarWidth = 12;
  scroller_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  scroller_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  scroller_->verticalScrollBar()->setFixedWidth(kScrollBarWidth);
  scroller_->setFrameShape(QFrame::NoFrame);
  scroller_->setWidgetResizable(true);
  scroller_->setWidget(panels_);
  panels_->setHandleWidth(1);
  panels_->setChildrenCollapsible(false);
  panels_->setMinimumWidth(1);
  hint_->setObjectName("empty");
  hint_->setAlignment(Qt::AlignCenter);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(new Ruler(session.workspace, kLegendWidth, kScaleWidth + kScrollBarWidth));
  layout->addWidget(
      new MarkStrip(session.workspace, session.marks, kLegendWidth, kScaleWidth + kScrollBarWidth));
  layout->addWidget(scroller_, 1);
  layout->addWidget(hint_, 1);
  Reshape();
}

std::vector<Panel*> AnalysisWindow::Panels() const {
  std::vector<Panel*> panels(panels_->count());
  for (int index = 0; index < panels_->count(); ++index)
    panels[index] = static_cast<Panel*>(panels_->widget(index));
  return panels;
}

Panel* AnalysisWindow::Add(const PanelState& state) {
  if (panels_->count() >= kMostPanels) return nullptr;
  auto* panel = new Panel(session_, state);
  panel->on_reshaped = [this] { Reshape(); };
  panel->add_window_commands = [this, panel](QMenu& menu) { AddCommands(menu, panel); };
  panel->on_closed = [this, panel] {
    // Out of the splitter now, and gone once its button's handler has returned.
    panel->setParent(this);
    panel->hide();
    panel->deleteLater();
    Reshape();
    session_.on_layout_changed();
  };
  panels_->addWidget(panel);
  Reshape();
  return panel;
}

void AnalysisWindow::Reveal(Panel& panel) {
  // Once the layout has made room for it.
  QTimer::singleShot(0, &panel, [this, &panel] { scroller_->verticalScrollBar()->setValue(panel.y()); });
}

void AnalysisWindow::AddCommands(QMenu& menu, Panel* panel) {
  const int place = panels_->indexOf(panel);
  for (const int step : {-1, 1}) {
    QAction* action = menu.addAction(step < 0 ? "Move Up" : "Move Down", panel, [=, this] {
      panels_->insertWidget(place + step, panel);
      Reshape();
      session_.on_layout_changed();
    });
    action->setEnabled(place + step >= 0 && place + step < panels_->count());
  }
  menu.addAction("Add Graph to New Analysis Window", panel,
                 [=, this] { on_new_window_wanted(panel->state()); });
}

void AnalysisWindow::Reshape() {
  QList<int> heights;
  int total = 0;
  for (const Panel* panel : Panels()) {
    heights.append(panel->WantedHeight());
    total += heights.back() + panels_->handleWidth();
  }
  panels_->setMinimumHeight(total);
  panels_->setSizes(heights);
  scroller_->setHidden(heights.isEmpty());
  hint_->setHidden(!heights.isEmpty());
}

QJsonArray AnalysisWindow::ToJson() const {
  QJsonArray saved;
  for (const Panel* panel : Panels()) saved.append(panel->state().ToJson());
  return saved;
}

}  // namespace stallscope::viewer::tabs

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
  empties_->setObjectName("empty graphs");
  empties_->setToolTip("Show why each is empty, and how to record what it needs");
  empties_->setCheckable(true);
  empties_->setFlat(true);
  empties_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  empties_->setStyleSheet("QPushButton { border: none; padding: 3px 10px; text-align: left; }");
  connect(empties_, &QPushButton::toggled, this, &AnalysisWindow::Reshape);
  connect(empties_, &QPushButton::clicked, this, [this](bool shown) {
    const std::vector<Panel*> panels = Panels();
    if (const auto first = std::ranges::find_if(panels, &Panel::is_empty); shown && first != panels.end())
      Reveal(**first);
  });
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(new Ruler(session.workspace, kLegendWidth, kScaleWidth + kScrollBarWidth));
  layout->addWidget(
      new MarkStrip(session.workspace, session.marks, kLegendWidth, kScaleWidth + kScrollBarWidth));
  layout->addWidget(scroller_, 1);
  layout->addWidget(hint_, 1);
  layout->addWidget(empties_);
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
  if (panel.is_empty()) empties_->setChecked(true);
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

// Graphs without data fold into one line, unless there are no others.
void AnalysisWindow::Reshape() {
  const std::vector<Panel*> panels = Panels();
  const bool can_fold = !std::ranges::all_of(panels, &Panel::is_empty);
  QList<int> heights;
  QStringList empty_titles;
  int total = 0;
  int shown = 0;
  for (Panel* panel : panels) {
    if (panel->is_empty()) empty_titles.append(panel->title());
    const bool is_folded = panel->is_empty() && can_fold && !empties_->isChecked();
    panel->setHidden(is_folded);
    heights.append(is_folded ? 0 : panel->WantedHeight());
    total += is_folded ? 0 : heights.back() + panels_->handleWidth();
    shown += is_folded ? 0 : 1;
  }
  // A graph that is alone shrinks with the window, so that its table stays in sight.
  panels_->setMinimumHeight(shown > 1 ? total : 1);
  panels_->setSizes(heights);
  scroller_->setHidden(panels.empty());
  hint_->setHidden(!panels.empty());
  empties_->setVisible(can_fold && !empty_titles.isEmpty());
  empties_->setText(QString("%1 Nothing in this trace for: %2")
                        .arg(empties_->isChecked() ? "▾" : "▸", empty_titles.join(", ")));
}

QJsonArray AnalysisWindow::ToJson() const {
  QJsonArray saved;
  for (const Panel* panel : Panels()) saved.append(panel->state().ToJson());
  return saved;
}

}  // namespace stallscope::viewer::tabs

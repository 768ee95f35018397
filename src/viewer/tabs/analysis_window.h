// One analysis window: graphs under one ruler.
#pragma once

#include <QJsonArray>
#include <QPushButton>
#include <QScrollArea>

#include "viewer/tabs/panel.h"

namespace stallscope::viewer::tabs {

class AnalysisWindow : public QWidget {
 public:
  static constexpr int kMostPanels = 32;

  explicit AnalysisWindow(Session& session);

  // Null if the window is full.
  Panel* Add(const PanelState& state);
  void Reveal(Panel& panel);
  QJsonArray ToJson() const;

  std::function<void(const PanelState&)> on_new_window_wanted;

 private:
  std::vector<Panel*> Panels() const;
  void Reshape();
  void AddCommands(QMenu& menu, Panel* panel);

  Session& session_;
  QScrollArea* scroller_ = new QScrollArea;
  QSplitter* panels_ = new QSplitter(Qt::Vertical);
  QPushButton* empties_ = new QPushButton;
  QLabel* hint_ = new QLabel("This window has no graphs. Double-click one in the Graph Explorer to add it.");
};

}  // namespace stallscope::viewer::tabs

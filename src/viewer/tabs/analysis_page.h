// The Analysis tab of one trace: the Graph Explorer beside the analysis windows, whose layout is saved.
#pragma once

#include <QTabWidget>

#include "viewer/tabs/analysis_window.h"

namespace stallscope::viewer::tabs {

class AnalysisPage : public QSplitter {
 public:
  // Only while a trace is open, and for that trace alone.
  AnalysisPage(Workspace& workspace, Marks& marks);
  ~AnalysisPage() override;

  // Adds it again if it was closed.
  void ShowPresetWindow();

 private:
  // Null, and the user is told, if there are too many.
  AnalysisWindow* AddWindow(const QString& title);
  void AddGraph(const PanelState& state, bool in_new_window);
  void Load();
  void Save();

  Session session_;
  QTabWidget* windows_ = new QTabWidget;
  bool is_loaded_ = false;
};

}  // namespace stallscope::viewer::tabs

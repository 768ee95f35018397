// The row of choices above the stacks, and the query that they make together with the shared selection.
#pragma once

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QPushButton>
#include <functional>

#include "analysis/stacks/profile.h"
#include "timeline/view.h"

namespace stallscope::viewer {

class StackControls : public QWidget {
 public:
  StackControls();

  // For a new trace, or none. Until ListTasks, the filters offer only the recorded command, which is chosen.
  void Reset(const std::shared_ptr<const Trace>& trace);
  void ListTasks(std::shared_ptr<const Trace> trace, const std::vector<ProcessId>& processes,
                 std::vector<ThreadId> threads);
  bool has_tasks() const { return trace_ != nullptr; }
  void EnableFilters(bool enabled);
  // A path that is new becomes the chosen one.
  void ListPaths(const timeline::View& view);

  stacks::StackQuery Query(const timeline::View& view) const;
  std::string FrameOfPath() const;  // Its name, if the chosen path is of one.
  stacks::Detail detail() const { return static_cast<stacks::Detail>(detail_->currentIndex()); }
  std::string search() const { return search_->text().toStdString(); }
  QPushButton& symbols_button() const { return *symbols_; }

  std::function<void()> on_changed;
  std::function<void()> on_next_match;

 private:
  void ListThreads();
  bool IsTargetChosen() const { return !target_.empty() && process_->currentIndex() == 1; }
  std::vector<ProcessId> ChosenProcesses() const;

  QComboBox* measure_ = new QComboBox;
  QComboBox* path_ = new QComboBox;
  QComboBox* process_ = new QComboBox;
  QComboBox* thread_ = new QComboBox;
  QComboBox* detail_ = new QComboBox;
  QLineEdit* search_ = new QLineEdit;
  QCheckBox* only_matches_ = new QCheckBox("Only matches");
  QPushButton* symbols_ = new QPushButton("Symbols…");
  std::shared_ptr<const Trace> trace_;
  std::vector<ProcessId> target_;
  std::vector<ThreadId> threads_;
  std::vector<std::shared_ptr<const timeline::PathArea>> paths_;
};

}  // namespace stallscope::viewer

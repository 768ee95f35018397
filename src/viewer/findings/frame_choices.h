// Where the user says what makes a frame, and how long one may take.
#pragma once

#include <QComboBox>
#include <QLineEdit>

#include "analysis/spans/frames.h"

namespace stallscope::viewer {

class FrameChoices : public QWidget {
 public:
  FrameChoices();

  // Neither calls on_changed.
  void SetOptions(const FrameOptions& options);
  void Offer(std::vector<std::string> zones, bool has_requests);
  const FrameOptions& options() const { return options_; }

  std::function<void()> on_changed;
  std::function<void(const QString&)> on_mistake;

 private:
  void ReadSource(int index);
  void ReadBudget();
  void ShowBudget();

  QComboBox* source_ = new QComboBox;
  QLineEdit* budget_ = new QLineEdit;
  FrameOptions options_;
  std::vector<FrameOptions> sources_;  // As the items of source_, without a budget.
};

}  // namespace stallscope::viewer

// GPUView's eight status fields, and how many problems the trace has.
#pragma once

#include <QLabel>
#include <QStatusBar>
#include <array>
#include <functional>

#include "timeline/view.h"

namespace stallscope::viewer {

class StatusBar : public QStatusBar {
 public:
  explicit StatusBar(const std::function<void()>& show_problems);

  // Null while no trace is open.
  void Show(const timeline::View* view);

 private:
  std::array<QLabel*, 8> fields_{};
  QLabel* problems_;
};

}  // namespace stallscope::viewer

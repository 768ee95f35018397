// In the status bar: the slow work that is going on, how far it is, and a button to cancel it.
#pragma once

#include <QLabel>
#include <QProgressBar>
#include <QTimer>
#include <QToolButton>

#include "viewer/widgets/background_job.h"

namespace stallscope::viewer {

class JobIndicator : public QWidget {
 public:
  JobIndicator();

  // `on_cancelled` runs only if the user cancels it, and `owner` still exists.
  void Watch(const BackgroundJob::Handle& job, const QString& title, QObject* owner,
             const std::function<void()>& on_cancelled);
  bool is_busy() const;
  void CancelAll();

 private:
  struct Watched;
  void Refresh();
  void CancelShown();

  std::vector<std::shared_ptr<Watched>> watched_;  // The oldest is shown.
  QLabel* title_ = new QLabel;
  QProgressBar* bar_ = new QProgressBar;
  QTimer timer_;
};

}  // namespace stallscope::viewer

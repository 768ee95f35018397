#include "viewer/widgets/job_indicator.h"

#include <QElapsedTimer>
#include <QHBoxLayout>
#include <QPointer>

namespace stallscope::viewer {

struct JobIndicator::Watched {
  BackgroundJob::Handle job;
  QString title;
  QPointer<QObject> owner;
  std::function<void()> on_cancelled;
  QElapsedTimer age;

  bool is_over() const { return job.finished() || job.cancelled(); }
};

JobIndicator::JobIndicator() {
  setObjectName("jobs");
  title_->setTextFormat(Qt::PlainText);
  bar_->setFixedSize(110, 8);
  bar_->setTextVisible(false);
  auto* cancel = new QToolButton;
  cancel->setText("Cancel");
  cancel->setAutoRaise(true);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(0, 0, 4, 0);
  for (QWidget* part : std::initializer_list<QWidget*>{title_, bar_, cancel}) layout->addWidget(part);
  connect(cancel, &QToolButton::clicked, this, &JobIndicator::CancelShown);
  connect(&timer_, &QTimer::timeout, this, &JobIndicator::Refresh);
  timer_.setInterval(50);
  hide();
}

void JobIndicator::Watch(const BackgroundJob::Handle& job, const QString& title, QObject* owner,
                         const std::function<void()>& on_cancelled) {
  watched_.push_back(std::make_shared<Watched>(Watched{job, title, owner, on_cancelled}));
  watched_.back()->age.start();
  if (!timer_.isActive()) timer_.start();
}

bool JobIndicator::is_busy() const {
  return !std::ranges::all_of(watched_, [](const auto& each) { return each->is_over(); });
}

void JobIndicator::CancelAll() {
  for (const auto& each : watched_) each->job.Cancel();
  Refresh();
}

void JobIndicator::CancelShown() {
  if (watched_.empty()) return;
  const std::shared_ptr<Watched> shown = watched_.front();
  if (!shown->is_over()) {
    shown->job.Cancel();
    if (shown->owner && shown->on_cancelled) shown->on_cancelled();
  }
  Refresh();
}

void JobIndicator::Refresh() {
  constexpr int kNoticedMilliseconds = 200;  // Quicker work would only make the bar flicker.
  std::erase_if(watched_, [](const auto& each) { return each->is_over(); });
  setVisible(!watched_.empty() && watched_.front()->age.elapsed() >= kNoticedMilliseconds);
  if (watched_.empty()) return timer_.stop();
  const double share = watched_.front()->job.progress();
  title_->setText(watched_.front()->title + "…");
  bar_->setRange(0, share < 0 ? 0 : 100);
  bar_->setValue(static_cast<int>(share * 100));
}

}  // namespace stallscope::viewer

// Runs slow work off the UI thread. A newer request cancels the older, whose result is dropped.
#pragma once

#include <QObject>
#include <QThreadPool>
#include <atomic>
#include <functional>
#include <memory>

namespace stallscope::viewer {

class BackgroundJob {
 public:
  // What the work may use from its own thread.
  class Handle {
   public:
    explicit Handle(QObject* context) : context_(context) {}

    bool cancelled() const { return *cancelled_; }
    // Runs `function` on the UI thread, unless the job is cancelled by then.
    void Post(const std::function<void()>& function) const {
      QMetaObject::invokeMethod(
          context_, [=, flag = cancelled_] { return *flag ? void() : function(); }, Qt::QueuedConnection);
    }

   private:
    friend BackgroundJob;
    QObject* context_;
    std::shared_ptr<std::atomic<bool>> cancelled_ = std::make_shared<std::atomic<bool>>(false);
  };

  ~BackgroundJob() { Cancel(); }

  void Start(const std::function<void(const Handle&)>& work) {
    Cancel();
    current_ = Handle(&context_);
    pool_.start([work, handle = current_] { work(handle); });
  }
  void Cancel() { *current_.cancelled_ = true; }

 private:
  QObject context_;
  Handle current_{&context_};
  QThreadPool pool_;  // Last, so that it waits for the work before the rest goes.
};

}  // namespace stallscope::viewer

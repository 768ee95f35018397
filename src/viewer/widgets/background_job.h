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

    bool cancelled() const { return state_->cancelled; }
    void Cancel() const { state_->cancelled = true; }
    // The work has returned, and all that it posted has run.
    bool finished() const { return state_->finished; }
    // From 0 to 1; negative until the work reports one.
    double progress() const { return state_->progress; }
    // False if the work should stop.
    bool Report(double share) const {
      state_->progress = share;
      return !cancelled();
    }
    // Runs `function` on the UI thread, unless the job is cancelled by then.
    void Post(const std::function<void()>& function) const {
      QMetaObject::invokeMethod(
          context_, [=, state = state_] { return state->cancelled ? void() : function(); },
          Qt::QueuedConnection);
    }

   private:
    friend BackgroundJob;
    struct State {
      std::atomic<bool> cancelled = false;
      std::atomic<bool> finished = false;
      std::atomic<double> progress = -1;
    };

    QObject* context_;
    std::shared_ptr<State> state_ = std::make_shared<State>();
  };
  using Work = std::function<void(const Handle&)>;

  ~BackgroundJob() { Cancel(); }

  Handle Start(const Work& work) {
    Cancel();
    current_ = Handle(&context_);
    pool_.start([work, handle = current_] {
      if (!handle.cancelled()) work(handle);
      handle.Post([state = handle.state_] { state->finished = true; });
    });
    return current_;
  }
  void Cancel() { current_.Cancel(); }

 private:
  QObject context_;
  Handle current_{&context_};
  QThreadPool pool_;  // Last, so that it waits for the work before the rest goes.
};

}  // namespace stallscope::viewer

// A thread that takes window messages, such as hotkeys and raw input, for as long as this object lives.
#pragma once

#include <functional>
#include <future>
#include <thread>

#include "record/windows/support.h"

namespace stallscope::record {

class MessageThread {
 public:
  // All three run on the thread, with a window that is never shown. Returns once `begin` has.
  MessageThread(const std::function<Status(HWND)>& begin, const std::function<void(const MSG&)>& on_message,
                const std::function<void(HWND)>& end) {
    std::promise<Status> promise;
    std::future<Status> begun = promise.get_future();
    thread_ = std::thread([=, this, promise = std::move(promise)]() mutable {
      id_ = GetCurrentThreadId();
      HWND window =
          CreateWindowExW(0, L"STATIC", nullptr, 0, 0, 0, 0, 0, HWND_MESSAGE, nullptr, nullptr, nullptr);
      const Status status = window == nullptr ? SystemError("cannot make a window") : begin(window);
      promise.set_value(status);
      for (MSG message; status && GetMessageW(&message, nullptr, 0, 0) > 0; DispatchMessageW(&message))
        on_message(message);
      if (status) end(window);
      DestroyWindow(window);
    });
    status_ = begun.get();
  }
  MessageThread(const MessageThread&) = delete;
  ~MessageThread() {
    if (status_) PostThreadMessageW(id_, WM_QUIT, 0, 0);
    thread_.join();
  }

  const Status& status() const { return status_; }

 private:
  DWORD id_ = 0;
  Status status_ = Done{};
  std::thread thread_;
};

}  // namespace stallscope::record

// The X11 display: the global hotkey, and which process has the focus. It has a thread of its own, since the
// display may be the very thing that stalls.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/result.h"
#include "base/time.h"

struct xcb_connection_t;

namespace stallscope::record {

class Desktop {
 public:
  struct FocusChange {
    Time ts;
    int32_t pid;  // 0 if no window has it, or the window does not say whose it is.
  };

  Desktop();
  Desktop(const Desktop&) = delete;
  ~Desktop();

  // Each of these at most once, before Listen. `on_press` is called on the desktop's thread.
  Status GrabHotkey(std::function<void()> on_press);
  Status WatchFocus();
  void Listen();

  std::vector<FocusChange> TakeFocusChanges();

 private:
  uint32_t AtomOf(std::string_view name) const;
  std::optional<uint32_t> PropertyOf(uint32_t window, uint32_t property) const;
  void NoteFocus();
  void HandleEvents();

  xcb_connection_t* connection_;
  uint32_t root_ = 0;
  uint32_t active_window_ = 0;
  uint32_t window_pid_ = 0;
  std::function<void()> on_press_;
  std::optional<int32_t> focused_;
  std::mutex mutex_;
  std::vector<FocusChange> changes_;
  std::thread thread_;
};

}  // namespace stallscope::record

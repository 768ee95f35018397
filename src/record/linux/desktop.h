// The X11 display: the global hotkey, and which process has the focus. Only a thread of its own talks to it,
// since the display may be the very thing that stalls.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace stallscope::record {

class Desktop {
 public:
  struct FocusChange {
    Time ts;
    int32_t pid;  // 0 if no window has it, or the window does not say whose it is.
  };
  struct Abilities {
    Status focus = Done{};
    Status hotkey = Done{};
  };

  Desktop(bool watches_focus, bool grabs_hotkey);
  Desktop(const Desktop&) = delete;
  ~Desktop();

  // Nothing if the display has not answered by then. Both still begin to work once it does.
  std::optional<Abilities> AwaitAbilities(Duration patience);

  std::vector<FocusChange> TakeFocusChanges();
  bool TakeHotkeyPress();

 private:
  struct Shared;
  class Connection;

  std::shared_ptr<Shared> shared_;
};

}  // namespace stallscope::record

// Holds kHotkey, for the whole desktop, for as long as it lives.
#pragma once

#include <memory>
#include <optional>

#include "base/result.h"

namespace stallscope::record {

class Hotkey {
 public:
  Hotkey();
  Hotkey(const Hotkey&) = delete;
  ~Hotkey();

  // Nothing while an X11 display has not answered.
  std::optional<Status> Grabbed();
  bool TakePress();

 private:
  struct Listener;

  std::unique_ptr<Listener> listener_;
};

}  // namespace stallscope::record

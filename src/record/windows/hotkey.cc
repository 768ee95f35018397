#include "record/hotkey.h"

#include <atomic>

#include "record/windows/message_thread.h"

namespace stallscope::record {

struct Hotkey::Listener {
  static constexpr int kId = 1;

  static Status Grab(HWND window) {
    if (RegisterHotKey(window, kId, MOD_CONTROL | MOD_WIN | MOD_NOREPEAT, 'R') != 0) return Done{};
    if (GetLastError() == ERROR_HOTKEY_ALREADY_REGISTERED) return Error{"another program has it"};
    return SystemError("Windows refuses it");
  }

  std::atomic<bool> is_pressed = false;
  MessageThread thread{Grab,
                       [this](const MSG& message) {
                         if (message.message == WM_HOTKEY) is_pressed = true;
                       },
                       [](HWND window) { UnregisterHotKey(window, kId); }};
};

Hotkey::Hotkey() : listener_(std::make_unique<Listener>()) {}
Hotkey::~Hotkey() = default;

std::optional<Status> Hotkey::Grabbed() { return listener_->thread.status(); }
bool Hotkey::TakePress() { return listener_->is_pressed.exchange(false); }

}  // namespace stallscope::record

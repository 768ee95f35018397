#include "record/linux/desktop.h"

#include <fmt/core.h>
#include <xcb/xcb.h>
#include <xcb/xcb_keysyms.h>

#include "base/bytes.h"
#include "record/linux/posix.h"

namespace stallscope::record {
namespace {

constexpr const char* kNoDisplay = "there is no X11 display";

template <typename T>
std::unique_ptr<T, void (*)(void*)> Own(T* reply) {
  return {reply, std::free};
}

}  // namespace

Desktop::Desktop() : connection_(xcb_connect(nullptr, nullptr)) {
  if (xcb_connection_has_error(connection_) == 0)
    root_ = xcb_setup_roots_iterator(xcb_get_setup(connection_)).data->root;
}

Desktop::~Desktop() {
  if (thread_.joinable()) {
    shutdown(xcb_get_file_descriptor(connection_), SHUT_RDWR);  // Ends any wait of the thread's.
    thread_.join();
  }
  xcb_disconnect(connection_);
}

Status Desktop::GrabHotkey(std::function<void()> on_press) {
  if (root_ == 0) return Error{kNoDisplay};
  const std::unique_ptr<xcb_key_symbols_t, void (*)(xcb_key_symbols_t*)> symbols(
      xcb_key_symbols_alloc(connection_), xcb_key_symbols_free);
  const auto codes = Own(xcb_key_symbols_get_keycode(symbols.get(), 'r'));
  if (!codes || *codes == XCB_NO_SYMBOL) return Error{"the keyboard has no R"};
  // A grab is for exact modifiers, and Caps Lock and Num Lock are two.
  for (const int locks : {0, +XCB_MOD_MASK_LOCK, +XCB_MOD_MASK_2, XCB_MOD_MASK_LOCK | XCB_MOD_MASK_2}) {
    const xcb_void_cookie_t grab =
        xcb_grab_key_checked(connection_, 0, root_, XCB_MOD_MASK_CONTROL | XCB_MOD_MASK_4 | locks, *codes,
                             XCB_GRAB_MODE_ASYNC, XCB_GRAB_MODE_ASYNC);
    if (Own(xcb_request_check(connection_, grab))) return Error{"another program has taken it"};
  }
  on_press_ = std::move(on_press);
  return Done{};
}

uint32_t Desktop::AtomOf(std::string_view name) const {
  const auto reply = Own(
      xcb_intern_atom_reply(connection_, xcb_intern_atom(connection_, 0, name.size(), name.data()), nullptr));
  return reply ? reply->atom : 0;
}

std::optional<uint32_t> Desktop::PropertyOf(uint32_t window, uint32_t property) const {
  const auto reply = Own(xcb_get_property_reply(
      connection_, xcb_get_property(connection_, 0, window, property, XCB_GET_PROPERTY_TYPE_ANY, 0, 1),
      nullptr));
  if (!reply || xcb_get_property_value_length(reply.get()) != sizeof(uint32_t)) return std::nullopt;
  return Load<uint32_t>(static_cast<const uint8_t*>(xcb_get_property_value(reply.get())));
}

// By the Extended Window Manager Hints.
Status Desktop::WatchFocus() {
  if (root_ == 0) return Error{kNoDisplay};
  active_window_ = AtomOf("_NET_ACTIVE_WINDOW");
  window_pid_ = AtomOf("_NET_WM_PID");
  const uint32_t events = XCB_EVENT_MASK_PROPERTY_CHANGE;
  xcb_change_window_attributes(connection_, root_, XCB_CW_EVENT_MASK, &events);
  if (!PropertyOf(root_, active_window_) && !PropertyOf(root_, AtomOf("_NET_SUPPORTING_WM_CHECK")))
    return Error{"no window manager says which window is active"};
  NoteFocus();
  return Done{};
}

void Desktop::NoteFocus() {
  const Time now = Now();
  const uint32_t window = PropertyOf(root_, active_window_).value_or(0);
  const auto pid = static_cast<int32_t>(window == 0 ? 0 : PropertyOf(window, window_pid_).value_or(0));
  if (std::exchange(focused_, pid) == pid) return;
  const std::lock_guard lock(mutex_);
  changes_.push_back({now, pid});
}

void Desktop::HandleEvents() {
  constexpr Duration kLongestRepeatDelay = 700 * kMillisecond;
  Time last_press = 0;
  while (const auto event = Own(xcb_wait_for_event(connection_))) {
    if (event->response_type == XCB_KEY_PRESS && on_press_) {
      const Time now = Now();
      if (now - std::exchange(last_press, now) > kLongestRepeatDelay) on_press_();
    } else if (event->response_type == XCB_PROPERTY_NOTIFY &&
               reinterpret_cast<const xcb_property_notify_event_t&>(*event).atom == active_window_) {
      NoteFocus();
    }
  }
}

void Desktop::Listen() {
  if (root_ != 0) thread_ = std::thread([this] { HandleEvents(); });
}

std::vector<Desktop::FocusChange> Desktop::TakeFocusChanges() {
  const std::lock_guard lock(mutex_);
  return std::exchange(changes_, {});
}

}  // namespace stallscope::record

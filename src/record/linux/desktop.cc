#include "record/linux/desktop.h"

#include <xcb/xcb.h>
#include <xcb/xcb_keysyms.h>

#include <condition_variable>
#include <mutex>
#include <thread>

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

struct Desktop::Shared {
  std::mutex mutex;
  std::condition_variable answered;
  std::optional<Abilities> abilities;
  std::vector<FocusChange> changes;
  bool was_pressed = false;
  bool is_over = false;
  int socket = -1;
};

class Desktop::Connection {
 public:
  explicit Connection(Shared& shared);
  Connection(const Connection&) = delete;
  ~Connection();

  // Until the socket is shut.
  void Serve(bool watches_focus, bool grabs_hotkey);

 private:
  Status GrabHotkey();
  Status WatchFocus();
  uint32_t AtomOf(std::string_view name) const;
  std::optional<uint32_t> PropertyOf(uint32_t window, uint32_t property) const;
  void NoteFocus();
  void HandleEvents();

  Shared& shared_;
  xcb_connection_t* connection_;
  uint32_t root_ = 0;
  uint32_t active_window_ = 0;
  uint32_t window_pid_ = 0;
  std::optional<int32_t> focused_;
};

Desktop::Connection::Connection(Shared& shared)
    : shared_(shared), connection_(xcb_connect(nullptr, nullptr)) {
  const std::lock_guard lock(shared_.mutex);
  if (shared_.is_over || xcb_connection_has_error(connection_) != 0) return;
  shared_.socket = xcb_get_file_descriptor(connection_);
  root_ = xcb_setup_roots_iterator(xcb_get_setup(connection_)).data->root;
}

Desktop::Connection::~Connection() {
  const std::lock_guard lock(shared_.mutex);
  shared_.socket = -1;
  xcb_disconnect(connection_);
}

void Desktop::Connection::Serve(bool watches_focus, bool grabs_hotkey) {
  const Abilities abilities{watches_focus ? WatchFocus() : Done{}, grabs_hotkey ? GrabHotkey() : Done{}};
  {
    const std::lock_guard lock(shared_.mutex);
    shared_.abilities = abilities;
  }
  shared_.answered.notify_all();
  if (root_ != 0) HandleEvents();
}

Status Desktop::Connection::GrabHotkey() {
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
  return Done{};
}

uint32_t Desktop::Connection::AtomOf(std::string_view name) const {
  const auto reply = Own(
      xcb_intern_atom_reply(connection_, xcb_intern_atom(connection_, 0, name.size(), name.data()), nullptr));
  return reply ? reply->atom : 0;
}

std::optional<uint32_t> Desktop::Connection::PropertyOf(uint32_t window, uint32_t property) const {
  const auto reply = Own(xcb_get_property_reply(
      connection_, xcb_get_property(connection_, 0, window, property, XCB_GET_PROPERTY_TYPE_ANY, 0, 1),
      nullptr));
  if (!reply || xcb_get_property_value_length(reply.get()) != sizeof(uint32_t)) return std::nullopt;
  return Load<uint32_t>(static_cast<const uint8_t*>(xcb_get_property_value(reply.get())));
}

// By the Extended Window Manager Hints.
Status Desktop::Connection::WatchFocus() {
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

void Desktop::Connection::NoteFocus() {
  const Time now = Now();
  const uint32_t window = PropertyOf(root_, active_window_).value_or(0);
  const auto pid = static_cast<int32_t>(window == 0 ? 0 : PropertyOf(window, window_pid_).value_or(0));
  if (std::exchange(focused_, pid) == pid) return;
  const std::lock_guard lock(shared_.mutex);
  shared_.changes.push_back({now, pid});
}

void Desktop::Connection::HandleEvents() {
  constexpr Duration kLongestRepeatDelay = 700 * kMillisecond;
  Time last_press = 0;
  while (const auto event = Own(xcb_wait_for_event(connection_))) {
    if (event->response_type == XCB_KEY_PRESS) {
      const Time now = Now();
      const std::lock_guard lock(shared_.mutex);
      if (now - std::exchange(last_press, now) > kLongestRepeatDelay) shared_.was_pressed = true;
    } else if (event->response_type == XCB_PROPERTY_NOTIFY &&
               reinterpret_cast<const xcb_property_notify_event_t&>(*event).atom == active_window_) {
      NoteFocus();
    }
  }
}

// The thread is never waited for: nothing can end its wait for a display that has yet to accept it.
Desktop::Desktop(bool watches_focus, bool grabs_hotkey) : shared_(std::make_shared<Shared>()) {
  std::thread([=, shared = shared_] { Connection(*shared).Serve(watches_focus, grabs_hotkey); }).detach();
}

Desktop::~Desktop() {
  const std::lock_guard lock(shared_->mutex);
  shared_->is_over = true;
  if (shared_->socket >= 0) shutdown(shared_->socket, SHUT_RDWR);
}

std::optional<Desktop::Abilities> Desktop::AwaitAbilities(Duration patience) {
  std::unique_lock lock(shared_->mutex);
  shared_->answered.wait_for(lock, std::chrono::nanoseconds(patience),
                             [this] { return shared_->abilities.has_value(); });
  return shared_->abilities;
}

std::vector<Desktop::FocusChange> Desktop::TakeFocusChanges() {
  const std::lock_guard lock(shared_->mutex);
  return std::exchange(shared_->changes, {});
}

bool Desktop::TakeHotkeyPress() {
  const std::lock_guard lock(shared_->mutex);
  return std::exchange(shared_->was_pressed, false);
}

}  // namespace stallscope::record

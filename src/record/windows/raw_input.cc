#include "record/windows/raw_input.h"

#include <fmt/core.h>

#include <bit>

namespace stallscope::record {
namespace {

// Those that write nothing on any layout, and so keep their names in private.
// clang-format off
constexpr std::pair<USHORT, const char*> kSilentKeys[] = {
    {VK_ESCAPE, "ESC"}, {VK_BACK, "BACKSPACE"}, {VK_TAB, "TAB"}, {VK_RETURN, "ENTER"}, {VK_SPACE, "SPACE"},
    {VK_LWIN, "LEFTMETA"}, {VK_RWIN, "RIGHTMETA"}, {VK_CAPITAL, "CAPSLOCK"}, {VK_NUMLOCK, "NUMLOCK"},
    {VK_SCROLL, "SCROLLLOCK"}, {VK_APPS, "COMPOSE"}, {VK_SNAPSHOT, "SYSRQ"}, {VK_PAUSE, "PAUSE"}, {VK_HOME, "HOME"},
    {VK_END, "END"}, {VK_PRIOR, "PAGEUP"}, {VK_NEXT, "PAGEDOWN"}, {VK_UP, "UP"}, {VK_DOWN, "DOWN"}, {VK_LEFT, "LEFT"},
    {VK_RIGHT, "RIGHT"}, {VK_INSERT, "INSERT"}, {VK_DELETE, "DELETE"}, {VK_VOLUME_MUTE, "MUTE"},
    {VK_VOLUME_DOWN, "VOLUMEDOWN"}, {VK_VOLUME_UP, "VOLUMEUP"}};
// clang-format on

std::string NameOfKey(const RAWKEYBOARD& key, Input mode) {
  constexpr USHORT kRightShiftPlace = 0x36;
  const auto within = [](USHORT value, int first, int last) { return value >= first && value <= last; };
  const bool is_extended = (key.Flags & RI_KEY_E0) != 0;
  // By its place, since with Num Lock off or Shift held the pad's digits come as the keys for moving.
  const bool is_pad_digit =
      !is_extended && within(key.MakeCode, 0x47, 0x52) && key.MakeCode != 0x4A && key.MakeCode != 0x4E;
  if (mode != Input::kFull &&
      (is_pad_digit || within(key.VKey, '0', '9') || within(key.VKey, VK_NUMPAD0, VK_NUMPAD9)))
    return "0";
  for (const auto& [code, name] : kSilentKeys) {
    if (code == key.VKey) return name;
  }
  if (key.VKey == VK_SHIFT) return key.MakeCode == kRightShiftPlace ? "RIGHTSHIFT" : "LEFTSHIFT";
  if (key.VKey == VK_CONTROL) return is_extended ? "RIGHTCTRL" : "LEFTCTRL";
  if (key.VKey == VK_MENU) return is_extended ? "RIGHTALT" : "LEFTALT";
  if (within(key.VKey, VK_F1, VK_F24)) return fmt::format("F{}", key.VKey - VK_F1 + 1);
  if (mode != Input::kFull) return "A";
  if (within(key.VKey, '0', '9') || within(key.VKey, 'A', 'Z'))
    return std::string(1, static_cast<char>(key.VKey));
  if (within(key.VKey, VK_NUMPAD0, VK_NUMPAD9)) return fmt::format("KP{}", key.VKey - VK_NUMPAD0);
  return fmt::format("code {}", key.VKey);
}

std::vector<Note> TranslateMouse(const RAWMOUSE& mouse) {
  constexpr const char* kButtons[] = {"LEFT", "RIGHT", "MIDDLE", "SIDE", "EXTRA"};
  constexpr USHORT kSidewaysWheel = 0x0800;  // RI_MOUSE_HWHEEL.
  std::vector<Note> notes;
  // A touch has no place, since that would give away what was typed on the screen.
  if ((mouse.usFlags & MOUSE_MOVE_ABSOLUTE) != 0) {
    notes.push_back(Note::Input("move", ""));
  } else if (mouse.lLastX != 0 || mouse.lLastY != 0) {
    notes.push_back(Note::Input("move", "", mouse.lLastX, mouse.lLastY));
  }
  // Each button has a bit for down, and then one for up.
  for (size_t bit = 0; bit < 2 * std::size(kButtons); ++bit) {
    if ((mouse.usButtonFlags >> bit & 1) != 0)
      notes.push_back(Note::Input(bit % 2 == 0 ? "button down" : "button up", kButtons[bit / 2]));
  }
  const int32_t notches = static_cast<SHORT>(mouse.usButtonData) / WHEEL_DELTA;
  if ((mouse.usButtonFlags & RI_MOUSE_WHEEL) != 0) notes.push_back(Note::Input("wheel", "", 0, notches));
  if ((mouse.usButtonFlags & kSidewaysWheel) != 0) notes.push_back(Note::Input("wheel", "", notches, 0));
  return notes;
}

Status RegisterDevices(DWORD flags, HWND window) {
  constexpr USHORT kDesktopPage = 1;
  constexpr USHORT kMouse = 2;
  constexpr USHORT kKeyboard = 6;
  const RAWINPUTDEVICE devices[] = {{kDesktopPage, kMouse, flags, window},
                                    {kDesktopPage, kKeyboard, flags, window}};
  if (RegisterRawInputDevices(devices, 2, sizeof devices[0]) == 0)
    return SystemError("Windows refuses raw input");
  return Done{};
}

}  // namespace

std::vector<Note> InputTranslator::Translate(const RAWINPUT& raw) {
  if (raw.header.dwType == RIM_TYPEMOUSE) return TranslateMouse(raw.data.mouse);
  const RAWKEYBOARD& key = raw.data.keyboard;
  if (raw.header.dwType != RIM_TYPEKEYBOARD || key.VKey >= 0xFF) return {};  // Or it is part of another key.
  const bool is_down = (key.Flags & RI_KEY_BREAK) == 0;
  auto is_held = held_[key.VKey + ((key.Flags & RI_KEY_E0) != 0 ? 256 : 0)];
  if (is_down && is_held) return {};
  is_held = is_down;
  return {Note::Input(is_down ? "key down" : "key up", NameOfKey(key, mode_))};
}

std::unique_ptr<MessageThread> WatchInput(Input mode, const std::function<void(Note)>& take) {
  const auto begin = [](HWND window) {
    SetThreadPriority(GetCurrentThread(),
                      THREAD_PRIORITY_TIME_CRITICAL);  // An event's time is when it is read.
    return RegisterDevices(RIDEV_INPUTSINK, window);
  };
  const auto on_message = [take, translator = InputTranslator(mode)](const MSG& message) mutable {
    RAWINPUT raw{};
    UINT size = sizeof raw;
    if (message.message != WM_INPUT || GetRawInputData(std::bit_cast<HRAWINPUT>(message.lParam), RID_INPUT,
                                                       &raw, &size, sizeof(RAWINPUTHEADER)) == UINT_MAX) {
      return;
    }
    for (Note& note : translator.Translate(raw)) take(std::move(note));
  };
  return std::make_unique<MessageThread>(
      begin, on_message, [](HWND) { static_cast<void>(RegisterDevices(RIDEV_REMOVE, nullptr)); });
}

}  // namespace stallscope::record

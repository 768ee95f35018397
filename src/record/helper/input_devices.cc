#include "record/helper/input_devices.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace stallscope::record {
namespace {

using Action = InputEvent::Action;

bool IsButton(uint16_t code) {
  return (code >= BTN_MISC && code < KEY_OK) || (code >= BTN_DPAD_UP && code <= BTN_DPAD_RIGHT) ||
         code >= BTN_TRIGGER_HAPPY;
}

// A code is a place on the keyboard, and other layouts put letters where English has punctuation. So every
// key is a letter unless it is known to write nothing.
uint16_t PrivateCode(uint16_t code) {
  constexpr uint16_t kKept[] = {KEY_ESC,     KEY_BACKSPACE,  KEY_TAB,       KEY_ENTER,     KEY_KPENTER,
                                KEY_SPACE,   KEY_LEFTCTRL,   KEY_RIGHTCTRL, KEY_LEFTSHIFT, KEY_RIGHTSHIFT,
                                KEY_LEFTALT, KEY_RIGHTALT,   KEY_LEFTMETA,  KEY_RIGHTMETA, KEY_CAPSLOCK,
                                KEY_NUMLOCK, KEY_SCROLLLOCK, KEY_COMPOSE,   KEY_SYSRQ,     KEY_PAUSE,
                                KEY_F11,     KEY_F12};
  const auto within = [code](uint16_t first, uint16_t last) { return code >= first && code <= last; };
  if (within(KEY_1, KEY_0) || within(KEY_KP7, KEY_KP9) || within(KEY_KP4, KEY_KP6) ||
      within(KEY_KP1, KEY_KP0) || within(KEY_NUMERIC_0, KEY_NUMERIC_9)) {
    return KEY_0;
  }
  const bool is_kept = std::ranges::find(kKept, code) != std::end(kKept) || within(KEY_F1, KEY_F10) ||
                       within(KEY_F13, KEY_F24) || within(KEY_HOME, KEY_DELETE) ||
                       within(KEY_MUTE, KEY_VOLUMEUP);
  return is_kept ? code : KEY_A;
}

Descriptor OpenIfItHasKeys(const std::string& name) {
  Descriptor file(open(("/dev/input/" + name).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  unsigned long types = 0;
  int clock = CLOCK_MONOTONIC;
  if (ioctl(file.get(), EVIOCGBIT(0, sizeof types), &types) < 0 || (types & (1U << EV_KEY)) == 0 ||
      ioctl(file.get(), EVIOCSCLOCKID, &clock) != 0) {
    return Descriptor();
  }
  return file;
}

}  // namespace

std::optional<InputEvent> InputTranslator::Translate(const input_event& raw) {
  const Time ts = raw.input_event_sec * kSecond + raw.input_event_usec * kMicrosecond;
  constexpr int kRepeat = 2;
  if (raw.type == EV_SYN)
    return raw.code == SYN_DROPPED ? InputEvent{ts, Action::kLost} : std::exchange(move_, {});
  if (raw.type == EV_KEY && raw.value != kRepeat) {
    if (IsButton(raw.code))
      return InputEvent{ts, raw.value != 0 ? Action::kButtonDown : Action::kButtonUp, raw.code};
    return InputEvent{ts, raw.value != 0 ? Action::kKeyDown : Action::kKeyUp,
                      mode_ == Input::kFull ? raw.code : PrivateCode(raw.code)};
  }
  if (raw.type == EV_REL && raw.code == REL_WHEEL) return InputEvent{ts, Action::kWheel, 0, 0, raw.value};
  if (raw.type == EV_REL && raw.code == REL_HWHEEL) return InputEvent{ts, Action::kWheel, 0, raw.value, 0};
  // A touch has no place, since that would give away what was typed on the screen.
  if (raw.type == EV_ABS || (raw.type == EV_REL && raw.code <= REL_Y)) {
    if (!move_) move_ = InputEvent{ts, Action::kMove};
    if (raw.type == EV_REL) (raw.code == REL_X ? move_->x : move_->y) = raw.value;
  }
  return std::nullopt;
}

InputDevices::InputDevices(Input mode, Outbox& outbox) : mode_(mode) {
  Rescan();
  if (mode == Input::kOff) {
    outbox.SendMissing("input", "it is off unless asked for", "record with --input private");
  } else if (std::ranges::none_of(devices_,
                                  [](const auto& entry) { return static_cast<bool>(entry.second.file); })) {
    outbox.SendMissing("input", "/dev/input had no keyboard or mouse at the start",
                       "load evdev, and record on the machine that they are plugged into");
  }
}

void InputDevices::Rescan() {
  if (mode_ == Input::kOff) return;
  const std::vector<std::string> names = NamesIn("/dev/input");
  std::erase_if(devices_, [&](const auto& entry) { return !std::ranges::binary_search(names, entry.first); });
  for (const std::string& name : names) {
    if (name.starts_with("event") && !devices_.contains(name))
      devices_.emplace(name, Device{OpenIfItHasKeys(name), InputTranslator(mode_)});
  }
}

void InputDevices::AddTo(std::vector<pollfd>& awaited) const {
  for (const auto& [name, device] : devices_) awaited.push_back({device.file.get(), POLLIN, 0});
}

void InputDevices::Drain(Outbox& outbox) {
  for (auto entry = devices_.begin(); entry != devices_.end();) {
    Device& device = entry->second;
    input_event raw{};
    while (device.file && read(device.file.get(), &raw, sizeof raw) == sizeof raw) {
      if (const auto event = device.translator.Translate(raw)) outbox.SendValue(Message::kInput, *event);
    }
    const bool is_unplugged = device.file && errno == ENODEV;
    entry = is_unplugged ? devices_.erase(entry) : std::next(entry);
  }
}

}  // namespace stallscope::record

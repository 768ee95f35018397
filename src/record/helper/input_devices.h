// Keys, buttons and movement from evdev, which gives the kernel's own times under X11 and Wayland alike.
// In private mode the real keys never leave the helper.
#pragma once

#include <linux/input.h>
#include <poll.h>

#include <map>

#include "record/helper/outbox.h"

namespace stallscope::record {

// One device's raw events, as the recording keeps them.
class InputTranslator {
 public:
  explicit InputTranslator(Input mode) : mode_(mode) {}
  std::optional<InputEvent> Translate(const input_event& raw);

 private:
  Input mode_;
  std::optional<InputEvent> move_;  // Its axes come one by one.
};

class InputDevices {
 public:
  InputDevices(Input mode, Outbox& outbox);

  // Opens those that were plugged in since.
  void Rescan();
  // A device's queue is short, so it must be read as soon as it has something.
  void AddTo(std::vector<pollfd>& awaited) const;
  void Drain(Outbox& outbox);

 private:
  struct Device {
    Descriptor file;  // Closed if it has no keys or buttons.
    InputTranslator translator;
  };

  Input mode_;
  std::map<std::string, Device> devices_;
};

}  // namespace stallscope::record

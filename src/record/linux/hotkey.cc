#include "record/hotkey.h"

#include "record/linux/desktop.h"

namespace stallscope::record {

struct Hotkey::Listener {
  Desktop desktop{false, true};
};

Hotkey::Hotkey() : listener_(std::make_unique<Listener>()) {}
Hotkey::~Hotkey() = default;

std::optional<Status> Hotkey::Grabbed() {
  const std::optional<Desktop::Abilities> abilities = listener_->desktop.AwaitAbilities(0);
  if (!abilities) return std::nullopt;
  return abilities->hotkey;
}

bool Hotkey::TakePress() { return listener_->desktop.TakeHotkeyPress(); }

}  // namespace stallscope::record

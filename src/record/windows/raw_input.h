// Keys and mouse, as raw input: unlike a hook, that cannot hold up what the user does.
#pragma once

#include <bitset>

#include "record/etw/notes.h"
#include "record/recorder.h"
#include "record/windows/message_thread.h"

namespace stallscope::record {

// Gives the names that a recording on Linux has.
class InputTranslator {
 public:
  explicit InputTranslator(Input mode) : mode_(mode) {}

  std::vector<Note> Translate(const RAWINPUT& raw);

 private:
  Input mode_;
  std::bitset<512> held_;  // To drop the repeats of a key.
};

std::unique_ptr<MessageThread> WatchInput(Input mode, const std::function<void(Note)>& take);

}  // namespace stallscope::record

// When, and how often, a slow zone may save a ring.
#pragma once

#include <fmt/core.h>

#include "record/recorder.h"

namespace stallscope::record {

class AutomaticSaves {
 public:
  // When to save for a slow zone that was noticed `now`. Nothing once the saves are used up.
  std::optional<Time> Allow(Time now, const Options& options, const Observer& observer) {
    if (count_ == options.most_automatic_saves) return std::nullopt;
    if (++count_ == options.most_automatic_saves)
      observer.on_warning(fmt::format("this is automatic save {}, the last that --max-saves allows", count_));
    return std::max(now + kAftermath, last_save_ + kQuietAfterSave);
  }

  // Of any kind.
  void NoteSave(Time now) { last_save_ = now; }

 private:
  // So that the file also shows what came of a slow zone.
  static constexpr Duration kAftermath = 250 * kMillisecond;
  // A burst of slow zones, or one that a save itself causes, makes one file.
  static constexpr Duration kQuietAfterSave = 2 * kSecond;

  uint32_t count_ = 0;
  Time last_save_ = 0;
};

}  // namespace stallscope::record

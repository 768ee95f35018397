// The recorder's own events. They go straight into the file, not through ETW, where any other session could
// ask for the keys too.
#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "formats/etl/own_events.h"

namespace stallscope::record {

struct Note {
  static Note Reading(std::string_view name, double value);
  static Note Input(std::string_view action, std::string_view name, int32_t x = 0, int32_t y = 0);
  static Note Target(int32_t pid);
  static Note Recorder(int32_t pid);
  static Note Missing(std::string_view what, std::string_view why, std::string_view fix);

  // Such a note holds for the whole recording, whatever its time.
  bool is_timeless() const { return event != etl::kReadingNote && event != etl::kInputNote; }
  // A TraceLogging record, as ETW would have stored it.
  std::string AsRecord(int64_t at_ticks) const;

  etl::RecorderEvent event;
  std::string payload;
  int64_t ticks = 0;  // Of the performance counter.
  int32_t pid = 0;
  int32_t tid = 0;
};

// For any thread.
class Notes {
 public:
  // Beyond `most`, the oldest that have a time are dropped.
  explicit Notes(size_t most) : most_(most) {}

  void Add(Note note);
  std::vector<Note> All() const;

 private:
  const size_t most_;
  mutable std::mutex mutex_;
  std::vector<Note> timeless_;
  std::deque<Note> timed_;
};

}  // namespace stallscope::record

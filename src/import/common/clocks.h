// Puts the files of one capture on the first file's clock.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "base/problems.h"
#include "base/result.h"
#include "base/time.h"
#include "model/events.h"

namespace stallscope {

// Clocks go by ftrace's names ("mono", "mono_raw", "boot", "local", "tai"), and this one for CLOCK_REALTIME.
inline constexpr const char* kWallClock = "wall";

// What a file says about its times.
struct FileClock {
  struct Tie {
    Duration ahead = 0;  // Of the file's clock.
    Duration error = 0;
  };

  // The file read `clock` as `reading` at its own time `ts`. The first reading of each clock counts, and
  // later ones tell how far it wandered.
  void AddReading(const std::string& clock, Time reading, Time ts, Duration error = 0);

  std::string name;  // Empty if it does not say.
  std::map<std::string, Tie, std::less<>> ties;
};

struct ClockedFile {
  std::string name;
  FileClock clock;
};

// What to add to each file's times. A tie that one file gives serves all. A file that does not name its
// clock, and that no tie reaches, is taken to be on the first file's.
Result<std::vector<Duration>> AlignClocks(std::vector<ClockedFile> files, Problems& problems);

// `ts` + `shift`, kept within the times that the model allows.
inline Time Shifted(Time ts, Duration shift) { return std::clamp(ts + shift, 1 - kMaxTime, kMaxTime - 1); }

inline TimeRange Shifted(TimeRange range, Duration shift) {
  return range.empty() ? range : TimeRange{Shifted(range.start, shift), Shifted(range.end - 1, shift) + 1};
}

// The same events, `shift` later.
std::unique_ptr<const EventSource> ShiftedEvents(std::unique_ptr<const EventSource> source, Duration shift);

}  // namespace stallscope

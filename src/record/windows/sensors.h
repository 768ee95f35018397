// CPU speed, power, heat and the battery, from performance counters and the power manager.
#pragma once

// clang-format off: the others need the first.
#include "record/windows/support.h"
#include <pdh.h>
#include <powrprof.h>
// clang-format on

#include <functional>

#include "record/etw/notes.h"

namespace stallscope::record {

// The tests put a machine with sensors behind these.
struct SensorCalls {
  decltype(&PdhAddEnglishCounterW) add_counter = PdhAddEnglishCounterW;
  decltype(&PdhCollectQueryData) collect = PdhCollectQueryData;
  decltype(&PdhGetFormattedCounterArrayW) get_values = PdhGetFormattedCounterArrayW;
  decltype(&CallNtPowerInformation) power_information = CallNtPowerInformation;
};

class Sensors {
 public:
  // This can take a second. `take` gets the readings, and a note for each kind that the machine lacks.
  explicit Sensors(std::function<void(Note)> take, const SensorCalls& calls = {});
  Sensors(const Sensors&) = delete;
  ~Sensors();

  void Read();

 private:
  struct Counter;

  std::vector<std::pair<std::string, double>> ValuesOf(const Counter& kind, PDH_HCOUNTER counter) const;
  bool ReadBattery();

  std::function<void(Note)> take_;
  SensorCalls calls_;
  PDH_HQUERY query_ = nullptr;
  std::vector<std::pair<const Counter*, PDH_HCOUNTER>> counters_;
};

}  // namespace stallscope::record

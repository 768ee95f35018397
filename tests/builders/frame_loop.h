// A game of one thread at 60 Hz. For each picture it runs Update, waits for its GPU job, asks for a flip and
// waits for that.
#pragma once

#include "builders/scenario.h"

namespace stallscope::builders {

struct FrameLoop {
  static constexpr int32_t kTid = 104;
  static constexpr Duration kPeriod = 16'666'600;
  static constexpr Duration kCpuTime = 3 * kMillisecond;
  static constexpr Duration kGpuTime = 4 * kMillisecond;

  Scenario Play();

  int pictures = 40;
  std::map<int, Duration> extra_cpu;  // By picture.
  std::map<int, Duration> extra_gpu;
  std::string thread = "Main";
  std::string zone = "Update";
  std::string process = "game";

  // Play fills these in, by picture.
  std::vector<TimeRange> updates;
  std::vector<TimeRange> jobs;
  std::vector<Time> shown;
};

}  // namespace stallscope::builders

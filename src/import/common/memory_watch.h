// Ends a load that cannot fit before the system ends the program. The variable STALLSCOPE_MEMORY_MB gives the
// memory to count on, in place of what the system says is free.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace stallscope {

class MemoryWatch {
 public:
  // `scanned` is the share of the scan that is done. It looks only every few milliseconds.
  bool WillFit(double scanned);

 private:
  std::chrono::steady_clock::time_point looked_ = std::chrono::steady_clock::now();
  std::optional<uint64_t> at_first_;
  std::optional<uint64_t> before_scan_;
};

}  // namespace stallscope

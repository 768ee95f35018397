#include "import/common/memory_watch.h"

#include <cstdlib>

#include "base/memory.h"
#include "base/text.h"

namespace stallscope {

bool MemoryWatch::WillFit(double scanned) {
  const auto now = std::chrono::steady_clock::now();
  if (now - looked_ < std::chrono::milliseconds(10)) return true;
  looked_ = now;
  const uint64_t own = OwnMemory();
  const auto growth_since = [own](std::optional<uint64_t>& before) {
    if (!before) before = own;
    return static_cast<double>(own - std::min(own, *before));
  };
  const double taken = growth_since(at_first_);
  const char* const wish = std::getenv("STALLSCOPE_MEMORY_MB");
  const std::optional<double> megabytes = ParseNumber<double>(wish == nullptr ? "" : wish);
  const double left =
      megabytes ? *megabytes * 1e6 - static_cast<double>(own) : static_cast<double>(AvailableMemory());
  // The steps that follow the scan, and drawing, take up to half as much again.
  if (left < taken * (scanned < 1 ? 0.5 : 0.25)) return false;
  if (scanned <= 0 || scanned >= 1) return true;
  // Parts of a file differ, so only a wide miss is foreseen.
  const double by_scan = growth_since(before_scan_);
  return by_scan < left / 16 || by_scan / scanned < 2 * (left + by_scan);
}

}  // namespace stallscope

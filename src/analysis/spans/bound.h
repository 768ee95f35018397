// What can limit a loop.
#pragma once

#include <cstdint>
#include <string_view>

namespace stallscope {

enum class Bound : uint8_t { kCpu, kGpu, kCap, kWaits, kUnknown };

inline std::string_view NameOf(Bound bound) {
  constexpr std::string_view kNames[] = {"cpu", "gpu", "cap", "waits", "unknown"};
  return kNames[static_cast<size_t>(bound)];
}

}  // namespace stallscope

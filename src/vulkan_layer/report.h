// The layer's messages to recorders, through the marker header's memory. formats/tracedat/own_events.cc names
// their numbers and texts.
#pragma once

#include <stallscope.h>

#include <cstdint>
#include <initializer_list>
#include <string>

namespace stallscope::vulkan {

using JobId = uint64_t;  // From 1 within a process. 0 is work that was not recorded.

inline void Report(int kind, std::initializer_list<uint64_t> numbers, std::string_view texts = {}) {
  std::string content(reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(uint64_t));
  content += texts;
  stallscope_send_(kind, content.data(), std::min<size_t>(content.size(), UINT8_MAX));
}

}  // namespace stallscope::vulkan

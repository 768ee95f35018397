// Text that programs write as markers: atrace's "B|pid|name" family, gpuvis's tokens, or a plain mark.
#pragma once

#include <optional>
#include <string_view>

#include "import/common/trace_builder.h"

namespace stallscope {

// "B|pid|name" or "E", which are most of all markers.
struct ZoneEdge {
  bool begins = false;
  int32_t pid = kUnknownId;
  std::string_view name;
};
std::optional<ZoneEdge> ParseZoneEdge(std::string_view text);

void ImportMarkerText(std::string_view text, ThreadId thread, Time ts, TraceBuilder& builder);

}  // namespace stallscope

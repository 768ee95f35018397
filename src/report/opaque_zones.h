// Zones whose time is not the work that it seems to be.
#pragma once

#include <cctype>

#include "analysis/causes/cause.h"

namespace stallscope {

// A call to CUDA or HIP may wait for the GPU, and only context switches would show that.
inline bool IsInGpuCall(const Trace& trace, const Cause& cause) {
  const std::string_view zone = trace.ZoneName(cause.longest.zone);
  const auto is_call_to = [&](std::string_view api) {
    return zone.size() > api.size() && zone.starts_with(api) &&
           std::isupper(static_cast<unsigned char>(zone[api.size()])) != 0;
  };
  return cause.kind == CauseKind::kCpu && cause.detail == CauseDetail::kNone && cause.ran.place.empty() &&
         trace.FindMissing(Data::kSwitches) != nullptr &&
         (is_call_to("cuda") || is_call_to("cu") || is_call_to("hip"));
}

// Chrome puts these around every task, so they say nothing of what it did.
inline bool IsInBareTask(const Trace& trace, const Cause& cause) {
  const std::string_view zone = trace.ZoneName(cause.longest.zone);
  return cause.detail == CauseDetail::kInZone && (zone == "BlinkTaskScope" || zone.ends_with("RunTask"));
}

}  // namespace stallscope

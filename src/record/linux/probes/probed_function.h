// The functions that the recorder probes: those by which programs show a picture, and those asked for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "record/bpf/captures.h"

namespace stallscope::record {

// As `stallscope_swap` numbers them.
enum class SwapLayer : uint8_t { kGraphicsApi, kToolkit, kCommit, kImage };

struct ProbedFunction {
  std::string name;  // Of its zones or swaps, and what is looked for.
  std::string file;  // A path, or how the file's name starts. Empty: any.
  std::optional<SwapLayer> layer;
  // Arguments count from 1; 0 is none. That of y follows that of x.
  uint8_t surface_argument = 0;
  uint8_t x_argument = 0;
  SiteKind entry = kEntrySite;
  bool is_asked_for = false;
};

// Each function's place in the list is its number. Just before one that is asked for stands an entry for the
// places that it is seen to return to: other calls may come back there too, so they are dropped on their own.
inline constexpr uint16_t kTimingFunction = 0;  // The recorder's own, by which it times a probe.
inline constexpr uint16_t kCatchFunction = 1;
std::vector<ProbedFunction> FunctionsToProbe(const std::vector<std::string>& asked_for);

}  // namespace stallscope::record

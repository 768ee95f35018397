// The colour of a call, in a thread's lane and in a flame graph.
#pragma once

#include "analysis/stacks/calls.h"
#include "timeline/theme.h"

namespace stallscope::timeline {

// Zones and the program's own functions differ by name, and other code by module.
inline Color HueOf(const stacks::Call& call, const Theme& theme) {
  if (call.kind == stacks::Call::Kind::kZone || call.owner == code::Owner::kProgram)
    return ZoneColor(call.name, theme);
  return call.module.empty() ? Mix(theme.line, theme.faint_text, 0.25F) : ZoneColor(call.module, theme);
}

}  // namespace stallscope::timeline

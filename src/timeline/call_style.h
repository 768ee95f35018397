// The colour and the label of a call, in a thread's lane and in a flame graph.
#pragma once

#include "analysis/code/function_names.h"
#include "base/text.h"
#include "report/flame_text.h"
#include "timeline/canvas.h"
#include "timeline/theme.h"

namespace stallscope::timeline {

// Zones and the program's own functions differ by name, and other code by module.
inline Color HueOf(const stacks::Call& call, const Theme& theme) {
  if (call.kind == stacks::Call::Kind::kZone || call.owner == code::Owner::kProgram)
    return ZoneColor(call.name, theme);
  return call.module.empty() ? Mix(theme.line, theme.faint_text, 0.25F) : ZoneColor(call.module, theme);
}

// Where room is short a function loses its arguments, and then its outer scopes: its end says most.
inline std::string NameToFit(const stacks::Call& call, const FontMetrics& metrics, Font font, float room) {
  std::string whole = Printable(ShortNameOf(call));
  if (call.kind != stacks::Call::Kind::kFunction || metrics.WidthOf(whole, font) <= room) return whole;
  std::string name = Printable(code::BareName(call.name));
  for (size_t at = 0; metrics.WidthOf(name, font) > room && (at = name.find("::")) != std::string::npos;)
    name.erase(0, at + 2);
  return name.empty() ? whole : name;
}

}  // namespace stallscope::timeline

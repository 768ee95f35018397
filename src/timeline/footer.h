// The line under the lanes. It says how many threads are hidden, and what the trace has no lanes for.
#pragma once

#include "timeline/canvas.h"
#include "timeline/tooltip.h"

namespace stallscope::timeline {

inline constexpr float kFooterHeight = 20;

struct FooterText {
  enum class Link : uint8_t { kNone, kAllThreads, kShortList, kMissing };

  std::string text;
  Link link = Link::kNone;
  Box box;
};

// From left to right, each in its place.
std::vector<FooterText> FooterOf(const View& view, const FontMetrics& metrics = {});
// A picture has no use for links.
DrawList PaintFooter(const View& view, const FontMetrics& metrics = {}, bool with_links = true);
// Why each kind of lane is missing, and how to record it.
Tooltip TooltipOfMissing(const View& view);

}  // namespace stallscope::timeline

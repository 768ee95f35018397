// A flame graph as a draw list: rows of bars, each as wide as its time, with the callers above. Bars narrower
// than a pixel are never visited.
#pragma once

#include <optional>

#include "analysis/stacks/flame.h"
#include "timeline/canvas.h"
#include "timeline/tooltip.h"

namespace stallscope::timeline {

struct FlameOptions {
  float width = 1180;
  float height = 360;  // If it folds, the most that it may have: the picture ends after its last row.
  bool dark = false;
  // Leaves out calls that only pass their time on, until what the finding names is in sight.
  bool folds = true;
  bool has_caption = true;
  float scale = 1;
  float scroll = 0;
  uint32_t zoomed = 0;  // The node that fills the width.
  std::optional<uint32_t> hovered;
  std::shared_ptr<const std::vector<bool>> matches;  // By call, those that a search found.
};

struct FlameLayout {
  struct Bar {
    uint32_t node;
    Box box;                    // Before scrolling.
    bool follows_fold = false;  // Its caller is left out.
  };

  std::optional<uint32_t> NodeAt(Point point) const;
  const Bar* Find(uint32_t node) const;

  std::vector<Bar> bars;
  float top = 0;  // Where the caption ends.
  float height = 0;
};

inline constexpr float kFlameRowHeight = 18;
inline constexpr float kFlameCaptionHeight = 24;

FlameLayout ArrangeFlame(const stacks::Flame& flame, const FlameOptions& options);
DrawList PaintFlame(const stacks::Flame& flame, const FlameOptions& options, const FlameLayout& layout,
                    const FontMetrics& metrics);
inline DrawList PaintFlame(const stacks::Flame& flame, const FlameOptions& options) {
  return PaintFlame(flame, options, ArrangeFlame(flame, options), {});
}

Tooltip TooltipOf(const stacks::Flame& flame, uint32_t node, const FlameLayout& layout);

}  // namespace stallscope::timeline

// The three concurrency views, each across a whole canvas. The cost follows the pixels, not the events.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string>

#include "timeline/concurrency/details.h"

namespace stallscope::concurrency {

timeline::Color ColorOf(State state, const timeline::Theme& theme);
timeline::Color ColorOf(User user, const timeline::Theme& theme);

struct StripLook {
  std::array<timeline::Color, Strip::kKinds> colors{};  // By kind. Zero is not painted.
  std::function<std::string(size_t index)> label;       // For wide segments; may be empty.
};
StripLook LookOfUsers(const timeline::Theme& theme);
// A pixel with several segments is divided by their time, with kind 0 at the bottom and always visible.
void PaintStrip(const Strip& strip, const StripLook& look, const timeline::Axis& axis, float top,
                float bottom, timeline::Canvas& canvas);
timeline::Columns ColumnsOf(const timeline::Axis& axis, const timeline::Canvas& canvas);
// The panels on both sides of the times.
void PaintMargins(const timeline::Axis& axis, const timeline::Theme& theme, timeline::Canvas& canvas);

// One of the two panes of the Utilization view, with its legend in the right margin.
enum class Resource : uint8_t { kCores, kEngines };
void PaintUtilization(const Activity& activity, Resource resource, const timeline::Axis& axis,
                      const timeline::Theme& theme, timeline::Canvas& canvas);
timeline::Tooltip UtilizationTooltip(const Activity& activity, Resource resource, const timeline::Axis& axis,
                                     float x);

void PaintThreads(const Board& board, const BoardLayout& layout, const std::optional<Pick>& pick,
                  const timeline::Axis& axis, const timeline::Theme& theme, timeline::Canvas& canvas);

struct CoresLayout {
  CoresLayout(size_t cores, float height, size_t scroll);

  float row_height;
  size_t most_scroll;
  size_t first;
};
// `tracks` is from BuildCoreTracks, or empty until that is done.
void PaintCores(const Channels& channels, const std::vector<timeline::Track>& tracks,
                const CoresLayout& layout, const timeline::Axis& axis, const timeline::Theme& theme,
                timeline::Canvas& canvas);
timeline::Tooltip CoresTooltip(const Trace& trace, const CoresLayout& layout, const timeline::Axis& axis,
                               timeline::Point point);

}  // namespace stallscope::concurrency

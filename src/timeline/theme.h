// The colours. They keep GPUView's meanings: a blue hardware queue, a yellow flip queue, green processes.
#pragma once

#include <array>
#include <string_view>

#include "timeline/draw_list.h"

namespace stallscope::timeline {

enum class Tint : uint8_t { kHardware, kFlips, kProcess, kPath, kFrames };

struct Theme {
  bool dark;
  Color background;
  Color panel;  // Behind the labels, the figures and the ruler.
  Color line;
  Color text;
  Color faint_text;
  Color lifetime;  // The band that shows that a thread exists.
  Color dense;     // Runs too many to tell apart.
  Color selection;
  Color alert;
  Color preemption;
  std::array<Color, 5> tints;
  std::array<Color, 8> cpus;

  Color AccentOf(Tint tint) const { return tints[static_cast<size_t>(tint)]; }
  Color LaneBackground(Tint tint) const;
  Color HeadingBackground(Tint tint) const;
};

const Theme& ThemeFor(bool dark);

Color Mix(Color from, Color to, float share);
Color ReadableOn(Color background);

// For contexts, and for threads on a path. None is close to the red of paging or the pinks of fences.
Color SeriesColor(size_t index);
// The same name has the same colour in every trace.
Color ZoneColor(std::string_view name, const Theme& theme);
// Blue for the first display, green for the second.
Color VsyncColor(size_t display);

inline constexpr Color kPagingColor = 0xFFE5484D;
inline constexpr Color kSignalColor = 0xFFD6409F;
inline constexpr Color kWaitColor = 0xFFF5B8DD;
inline constexpr Color kFlipColor = 0xFFE2A910;
inline constexpr Color kDroppedColor = 0xFFE07B00;
inline constexpr Color kHardwareInterruptColor = 0xFFE5282F;
inline constexpr Color kDeferredInterruptColor = 0xFF1D5FE8;

}  // namespace stallscope::timeline

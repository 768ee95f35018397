// The colours. They keep GPUView's meanings: a blue hardware queue, a yellow flip queue, green processes.
// Red is for what is late or wrong. What GPUView and PIX draw in red besides has a neighbouring hue here:
// rust for paging, orange for hardware interrupts, and raspberry for what the user picks.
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
  Color lifetime;    // The band that shows that a thread exists.
  Color dense;       // Runs too many to tell apart.
  Color selection;   // Of a range, or of a row.
  Color picked;      // One item or event, and the links of a path.
  Color alert;       // Late or wrong, and nothing else.
  Color preemption;  // GPUView's black, or white where that is the background.
  std::array<Color, 5> tints;
  std::array<Color, 8> cpus;  // Running: all near green.

  Color AccentOf(Tint tint) const { return tints[static_cast<size_t>(tint)]; }
  Color LaneBackground(Tint tint) const;
  Color HeadingBackground(Tint tint) const;
  Color RulerBackground() const;
};

const Theme& ThemeFor(bool dark);

Color Mix(Color from, Color to, float share);
// WCAG's ratio, from 1 to 21.
float ContrastOf(Color one, Color other);
Color ReadableOn(Color background);
// For a pattern under such a text, which it must not strike out.
Color HatchOn(Color background);

// For contexts, and for threads on a path. None is close to the rust of paging or the pinks of fences.
Color SeriesColor(size_t index);
// The same name has the same colour in every trace.
Color ZoneColor(std::string_view name, const Theme& theme);
// Blue for the first display, green for the second.
Color VsyncColor(size_t display);

inline constexpr Color kPagingColor = 0xFFB2551F;
inline constexpr Color kSignalColor = 0xFFB04AA6;
inline constexpr Color kWaitColor = 0xFFE8A3D6;
inline constexpr Color kFlipColor = 0xFFD9A521;
inline constexpr Color kDroppedColor = 0xFFD97500;
inline constexpr Color kHardwareInterruptColor = 0xFFDE6A10;
inline constexpr Color kDeferredInterruptColor = 0xFF2F6BEA;

}  // namespace stallscope::timeline

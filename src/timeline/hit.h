#pragma once

#include "model/scheduling.h"
#include "timeline/track.h"

namespace stallscope::timeline {

TimeRange PixelAround(Time ts, double nanoseconds_per_pixel);

// The interval that the pixel at `ts` shows. That is the one which takes most of the pixel's time, and not a
// sliver that happens to hold `ts`. If the pixel is empty, the nearest within `reach` pixels.
std::optional<size_t> FindAtPixel(const Track& track, Time ts, double nanoseconds_per_pixel, double reach);
// The same among a CPU's runs, idle ones included. The CPU has switches.
size_t RunAtPixel(const Cpu& cpu, Time ts, double nanoseconds_per_pixel);

}  // namespace stallscope::timeline

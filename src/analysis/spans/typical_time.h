#pragma once

#include "analysis/basics/statistics.h"
#include "analysis/spans/frames.h"

namespace stallscope {

// It was judged, it ended, and it lies in no slowdown.
inline bool CountsAsTypical(const Frame& frame) {
  return frame.is_judged() && !frame.is_slowed() && !frame.is_open;
}

// The median length of those frames; if there are none, of all that were judged; or else 0.
inline Duration TypicalTimeOf(const Frames& frames, const FrameStream& stream) {
  std::vector<Duration> typical;
  std::vector<Duration> others;
  for (const uint32_t number : stream.frames) {
    const Frame& frame = frames.all[number];
    if (frame.is_judged()) (CountsAsTypical(frame) ? typical : others).push_back(frame.range.length());
  }
  return Quantile(std::move(typical.empty() ? others : typical), 0.5);
}

}  // namespace stallscope

#pragma once

#include <string>

#include "analysis/spans/frames.h"

namespace stallscope {

// "frame 12", "step 3" or "the frame at 1.503 s". Numbers run through all streams together, so they fit only
// where there is one. Any number given is the one that --frame takes.
std::string FrameName(const Trace& trace, const Frames& frames, size_t number);
// Whether those names have numbers.
bool AreFramesNumbered(const Frames& frames);

// Among the frames of its stream: "131st of 217".
std::string PlaceInStream(const Frames& frames, size_t number);

}  // namespace stallscope

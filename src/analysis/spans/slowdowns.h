// Stretches in which a stream's frames came more slowly than before. A frame's neighbours cannot show one,
// since they are slow too. So the frames are taken in blocks, and each block is compared with the pace that
// the stream has kept longest so far. It takes time in proportion to the frames.
#pragma once

#include <span>

#include "analysis/spans/frames.h"

namespace stallscope::spans {

struct SlowStretch {
  size_t first = 0;  // Into the frames that were given.
  size_t end = 0;
  Duration limit = 0;  // Its frames that are longer are late.
  Slowdown slowdown;   // But for their count.
};

struct PaceStudy {
  std::vector<SlowStretch> stretches;  // In order.
  std::optional<PaceChange> change;
};

PaceStudy StudyPaces(const Trace& trace, const FrameStream& stream, std::span<Frame* const> judged);

}  // namespace stallscope::spans

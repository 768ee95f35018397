#include "analysis/spans/settling.h"

#include "analysis/basics/statistics.h"

namespace stallscope::spans {
namespace {

using FrameRun = std::span<Frame* const>;

Duration ExcessOf(const Frame& frame) { return frame.range.length() - frame.typical; }

// Nothing in it is a hitch, and it has the rate of the frames around it.
bool IsSteady(FrameRun run, Duration harmless) {
  std::vector<Duration> lengths;
  for (const Frame* frame : run) {
    if (frame->is_late() && ExcessOf(*frame) > std::max(frame->typical, kLeastHitch)) return false;
    lengths.push_back(frame->range.length());
  }
  const Duration middle = Median(lengths);
  return Spread(lengths) <= std::max(Scaled(middle, kUnsteadyShare), harmless) &&
         middle >= run.back()->typical / 2 - kFastestRefresh;
}

// A program that is not steady by the middle of its run never is. Either way, start-up ends with a frame on
// time.
size_t CountStartUp(FrameRun frames, Duration harmless) {
  size_t steady = 0;
  for (size_t first = 0; first <= frames.size() / 2 && first + kSteadyFrames <= frames.size(); ++first) {
    if (!IsSteady(frames.subspan(first, kSteadyFrames), harmless)) continue;
    steady = first;
    break;
  }
  return std::ranges::find_if_not(frames.subspan(steady), &Frame::is_late) - frames.begin();
}

// A hitch like those before it is one more, even in the last frame.
size_t CountShutdown(FrameRun frames) {
  if (frames.size() < kSteadyFrames + kLastFrames) return 0;
  Duration worst = 0;
  for (const Frame* frame : frames.first(frames.size() - kLastFrames))
    worst = std::max(worst, frame->is_late() ? ExcessOf(*frame) : 0);
  const auto first = std::ranges::find_if(frames.last(kLastFrames), [&](const Frame* frame) {
    return frame->is_late() && ExcessOf(*frame) / 2 > worst;
  });
  return frames.end() - first;
}

}  // namespace

void MarkStartUpAndShutdown(FrameRun frames, Duration harmless, bool exits) {
  const size_t start_up = CountStartUp(frames, harmless);
  const size_t shutdown = exits ? CountShutdown(frames.subspan(start_up)) : 0;
  for (Frame* frame : frames.first(start_up)) frame->status = Frame::Status::kStartUp;
  for (Frame* frame : frames.last(shutdown)) frame->status = Frame::Status::kShutdown;
}

}  // namespace stallscope::spans

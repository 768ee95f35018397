// From what grew to a cause: where in the code it lay, who was waiting for it, and what kind it really is.
#pragma once

#include "analysis/causes/core_frequencies.h"
#include "analysis/causes/growth.h"
#include "analysis/causes/thread_samples.h"

namespace stallscope {

// What the rules that look into one growth share.
struct Inquiry {
  const Trace& trace;
  const StreamStudy& study;
  size_t index;  // The frame's, in the stream.
  const Growth& growth;
  const code::StackReader& stacks;
  const ThreadSamples& samples;
  const CoreFrequencies& frequencies;
  std::span<const TimeRange> usual;  // The turns of the frames that it is compared with, joined.
  size_t usual_frames;
};

// One serves all of a trace's late frames, on any thread.
class CauseFinder {
 public:
  explicit CauseFinder(const Trace& trace) : stacks_(trace), samples_(trace), frequencies_(trace) {}

  std::vector<Cause> Find(const StreamStudy& study, size_t index, const FrameGrowth& growth) const;

  const code::StackReader& stacks() const { return stacks_; }
  const ThreadSamples& samples() const { return samples_; }

 private:
  code::StackReader stacks_;
  ThreadSamples samples_;
  CoreFrequencies frequencies_;
};

}  // namespace stallscope

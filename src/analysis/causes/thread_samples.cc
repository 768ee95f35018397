#include "analysis/causes/thread_samples.h"

#include <algorithm>

namespace stallscope {

std::vector<const Sample*> ThreadSamples::Within(ThreadId thread, std::span<const TimeRange> ranges) const {
  std::call_once(indexed_, [this] {
    by_thread_.resize(trace_.threads.size());
    for (const Sample& sample : trace_.samples) {
      if (sample.thread != kNone<ThreadId> && sample.thread != ThreadId::kIdle && !sample.in_interrupt)
        by_thread_[Index(sample.thread)].push_back(&sample);
    }
  });
  const std::vector<const Sample*>& all = by_thread_[Index(thread)];
  std::vector<const Sample*> within;
  for (const TimeRange range : ranges) {
    for (auto sample = std::ranges::lower_bound(all, range.start, {}, &Sample::ts);
         sample != all.end() && (*sample)->ts < range.end; ++sample)
      within.push_back(*sample);
  }
  return within;
}

}  // namespace stallscope

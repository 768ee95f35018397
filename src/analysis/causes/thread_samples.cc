#include "analysis/causes/thread_samples.h"

#include "analysis/basics/statistics.h"
#include "analysis/causes/thresholds.h"

namespace stallscope {
namespace {

Duration FindSamplingPeriod(const std::vector<Sample>& samples) {
  std::map<CpuIndex, const Sample*> lasts;
  std::vector<Duration> gaps;
  for (auto sample = samples.begin(); sample != samples.end() && gaps.size() < threshold::kGapsOfPeriod;
       ++sample) {
    const Sample* last = std::exchange(lasts[sample->cpu], &*sample);
    if (last != nullptr && last->thread == sample->thread) gaps.push_back(sample->ts - last->ts);
  }
  const Duration period = Median(gaps);
  return Spread(gaps) <= Scaled(period, threshold::kSteadySampling) ? period : 0;
}

}  // namespace

const ThreadSamples::Lists& ThreadSamples::Indexed() const {
  std::call_once(indexed_, [this] {
    lists_.samples.resize(trace_.threads.size());
    for (const Sample& sample : trace_.samples) {
      if (sample.thread != kNone<ThreadId> && sample.thread != ThreadId::kIdle && !sample.in_interrupt)
        lists_.samples[Index(sample.thread)].push_back(&sample);
    }
    lists_.period = FindSamplingPeriod(trace_.samples);
  });
  return lists_;
}

std::vector<const Sample*> ThreadSamples::Within(ThreadId thread, std::span<const TimeRange> ranges) const {
  const std::vector<const Sample*>& all = Indexed().samples[Index(thread)];
  std::vector<const Sample*> within;
  for (const TimeRange range : ranges) {
    for (auto sample = std::ranges::lower_bound(all, range.start, {}, &Sample::ts);
         sample != all.end() && (*sample)->ts < range.end; ++sample)
      within.push_back(*sample);
  }
  return within;
}

}  // namespace stallscope

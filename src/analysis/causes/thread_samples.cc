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
    for (uint32_t index = 0; index < trace_.samples.size(); ++index) {
      const Sample& sample = trace_.samples[index];
      if (sample.thread != kNone<ThreadId> && sample.thread != ThreadId::kIdle && !sample.in_interrupt)
        lists_.samples[Index(sample.thread)].push_back(index);
    }
    lists_.period = FindSamplingPeriod(trace_.samples);
  });
  return lists_;
}

std::vector<const Sample*> ThreadSamples::Within(ThreadId thread, std::span<const TimeRange> ranges) const {
  const std::vector<uint32_t>& all = Indexed().samples[Index(thread)];
  const auto time_of = [this](uint32_t index) { return trace_.samples[index].ts; };
  std::vector<const Sample*> within;
  for (const TimeRange range : ranges) {
    for (auto index = std::ranges::lower_bound(all, range.start, {}, time_of);
         index != all.end() && time_of(*index) < range.end; ++index)
      within.push_back(&trace_.samples[*index]);
  }
  return within;
}

}  // namespace stallscope

#include "analysis/usual.h"

#include <set>

#include "analysis/statistics.h"

namespace stallscope {
namespace {

constexpr size_t kSampledFrames = 31;

// Evenly spread; on time, unless too few were.
std::vector<TimeRange> SampleFrames(const Frames& frames, const FrameStream& stream) {
  std::vector<TimeRange> on_time;
  std::vector<TimeRange> judged;
  for (size_t i = 0; i < stream.frames.size(); ++i) {
    const Frame& frame = frames.all[stream.frames[i]];
    if (!frame.is_judged()) continue;
    const bool has_next = frame.zone != kNone<ZoneId> && i + 1 < stream.frames.size();
    judged.push_back(
        {frame.range.start, has_next ? frames.all[stream.frames[i + 1]].range.start : frame.range.end});
    if (!frame.is_late()) on_time.push_back(judged.back());
  }
  const std::vector<TimeRange>& all = on_time.size() >= 3 ? on_time : judged;
  std::vector<TimeRange> sample(std::min(all.size(), kSampledFrames));
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = all[(2 * i + 1) * all.size() / (2 * sample.size())];
  return sample;
}

// One value for each sampled frame.
template <typename Key>
class Series {
 public:
  explicit Series(size_t frames) : frames_(frames) {}

  Duration& At(const Key& key, size_t frame) {
    return values_.try_emplace(key, frames_).first->second[frame];
  }

  // Of a median, for normal noise: 1.25 deviations, each 1.48 spreads, over the root of the count.
  Duration ErrorOf(const Key& key) const {
    return Scaled(Spread(values_.at(key)), 1.85 / std::sqrt(frames_));
  }

  // Those that are not zero.
  std::map<Key, Duration> Medians() const {
    std::map<Key, Duration> medians;
    for (const auto& [key, values] : values_) {
      if (const Duration median = Median(values); median > 0) medians[key] = median;
    }
    return medians;
  }

 private:
  size_t frames_;
  std::map<Key, std::vector<Duration>> values_;
};

class Sampler {
 public:
  Sampler(const Trace& trace, const Activities& activities, ProcessId process, size_t frames)
      : trace_(trace),
        activities_(activities),
        process_(process),
        times_(frames),
        instances_(frames),
        running_(frames),
        gpu_busy_(frames),
        on_core_(frames) {}

  void AddThread(ThreadId thread, size_t frame, TimeRange range) {
    std::set<std::pair<Activity, uint32_t>> seen;
    for (const PathSegment& segment : FindOwnStates(trace_, thread, range)) {
      if (segment.state == PathState::kGpu || segment.evidence == Evidence::kOtherThread) continue;
      if (segment.state == PathState::kRunning) {
        running_.At(thread, frame) += segment.range.length();
        ++on_core_.At({activities_.Of(segment, process_), segment.cpu}, frame);
      }
      // A zone that straddles two frames is one instance, of the first.
      const auto zone = static_cast<ZoneId>(InstanceOf(segment).second);
      const bool is_counted = zone == kNone<ZoneId> || trace_.zones.all[zone].range.start >= range.start;
      activities_.Split(segment, process_, [&](Activity activity, Duration time) {
        times_.At(activity, frame) += time;
        if (is_counted && seen.emplace(activity, Index(zone)).second) ++instances_.At(activity, frame);
      });
    }
  }

  void AddJobs(const std::vector<ThreadId>& threads, size_t frame, TimeRange range) {
    const auto ended = [&](GpuJobId job) { return trace_.gpu.jobs[job].ended; };
    for (const GpuQueue& queue : trace_.gpu.queues) {
      const auto end = std::ranges::upper_bound(queue.jobs, range.end, {}, ended);
      for (auto id = std::ranges::upper_bound(queue.jobs, range.start, {}, ended); id < end; ++id) {
        const GpuJob& job = trace_.gpu.jobs[*id];
        if (!std::ranges::binary_search(threads, job.thread)) continue;
        times_.At(activities_.Of(job), frame) += job.ended - job.started;
        ++instances_.At(activities_.Of(job), frame);
        gpu_busy_.At(job.queue, frame) += job.ended - job.started;
      }
    }
  }

  Usual Finish() const {
    Usual usual{.running = running_.Medians(), .gpu_busy = gpu_busy_.Medians()};
    std::map<Activity, Duration> instances = instances_.Medians();
    for (const auto& [activity, time] : times_.Medians())
      usual.amounts[activity] = {time, std::max<int64_t>(1, instances[activity]), times_.ErrorOf(activity)};
    for (const auto& [place, count] : on_core_.Medians()) usual.cores[place.first].push_back(place.second);
    return usual;
  }

 private:
  const Trace& trace_;
  const Activities& activities_;
  ProcessId process_;
  Series<Activity> times_;
  Series<Activity> instances_;
  Series<ThreadId> running_;
  Series<GpuQueueId> gpu_busy_;
  Series<std::pair<Activity, CpuIndex>> on_core_;
};

}  // namespace

std::pair<ThreadId, uint32_t> InstanceOf(const PathSegment& segment) {
  if (segment.state == PathState::kGpu || segment.state == PathState::kGpuQueue)
    return {kNone<ThreadId>, segment.detail};
  return {segment.walked, Index(segment.state == PathState::kContention ? kNone<ZoneId> : segment.zone)};
}

Usual FindUsual(const Trace& trace, const Frames& frames, const FrameStream& stream,
                const Activities& activities, std::vector<ThreadId> threads) {
  for (const Thread& thread : trace.threads) {
    if (thread.process == stream.process && stream.process != kNone<ProcessId> &&
        stream.process != ProcessId::kIdle)
      threads.push_back(trace.threads.IdOf(thread));
  }
  std::ranges::sort(threads);
  threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
  const std::vector<TimeRange> sample = SampleFrames(frames, stream);
  Sampler sampler(trace, activities, stream.process, sample.size());
  std::vector<Duration> periods;
  for (const TimeRange range : sample) {
    for (const ThreadId thread : threads) {
      const Thread& row = trace.threads[thread];
      if (row.start < range.end && (row.end == kNoTime || row.end > range.start))
        sampler.AddThread(thread, periods.size(), range);
    }
    sampler.AddJobs(threads, periods.size(), range);
    periods.push_back(range.length());
  }
  Usual usual = sampler.Finish();
  usual.period = Median(periods);
  return usual;
}

}  // namespace stallscope

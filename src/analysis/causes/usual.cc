#include "analysis/causes/usual.h"

#include <set>

#include "analysis/basics/statistics.h"
#include "analysis/causes/thresholds.h"
#include "analysis/path/walker.h"
#include "base/parallel.h"

namespace stallscope {
namespace {

// Evenly spread.
std::vector<TimeRange> SampleFrames(const Frames& frames, const FrameStream& stream,
                                    std::span<const size_t> all) {
  std::vector<TimeRange> sample(std::min(all.size(), threshold::kSampledFrames));
  for (size_t i = 0; i < sample.size(); ++i)
    sample[i] = TurnAt(frames, stream, all[(2 * i + 1) * all.size() / (2 * sample.size())]);
  return sample;
}

// What was done in one frame.
struct FrameTally {
  std::map<Activity, Duration> times;
  std::map<Activity, Duration> instances;
  std::map<ThreadId, Duration> running;
  std::map<GpuQueueId, Duration> gpu_busy;
  std::map<std::pair<Activity, CpuIndex>, Duration> on_core;
};

void AddThread(const Trace& trace, const Activities& activities, ProcessId process, ThreadId thread,
               TimeRange range, FrameTally& tally) {
  std::set<std::pair<Activity, uint32_t>> seen;
  for (const PathSegment& segment : FindOwnStates(trace, thread, range)) {
    if (segment.state == PathState::kGpu || segment.evidence == Evidence::kOtherThread) continue;
    if (segment.state == PathState::kRunning) {
      tally.running[thread] += segment.range.length() - activities.caps().TimeIn(segment);
      ++tally.on_core[{activities.Of(segment, process), segment.cpu}];
    }
    // A zone that straddles two frames is one instance, of the first.
    const auto zone = static_cast<ZoneId>(InstanceOf(segment).second);
    const bool is_counted = zone == kNone<ZoneId> || trace.zones.all[zone].range.start >= range.start;
    activities.Split(segment, process, [&](Activity activity, Duration time) {
      tally.times[activity] += time;
      if (is_counted && seen.emplace(activity, Index(zone)).second) ++tally.instances[activity];
    });
  }
}

void AddWork(const Trace& trace, const Activities& activities, ProcessId process, ThreadId thread,
             TimeRange range, FrameTally& tally) {
  std::map<Activity, Duration> times;
  for (const PathSegment& segment : FindOwnRuns(trace, thread, range)) {
    if (segment.state == PathState::kRunning)
      activities.Split(segment, process, [&](Activity activity, Duration time) { times[activity] += time; });
  }
  for (const auto& [activity, time] : times) {
    tally.times[activity] += time;
    if (!activity.is_rounding()) tally.running[thread] += time;
  }
}

void AddJobs(const Trace& trace, const Activities& activities, const std::vector<ThreadId>& threads,
             TimeRange range, FrameTally& tally) {
  const auto ended = [&](GpuJobId job) { return trace.gpu.jobs[job].ended; };
  for (const GpuQueue& queue : trace.gpu.queues) {
    const auto end = std::ranges::upper_bound(queue.jobs, range.end, {}, ended);
    for (auto id = std::ranges::upper_bound(queue.jobs, range.start, {}, ended); id < end; ++id) {
      const GpuJob& job = trace.gpu.jobs[*id];
      if (!std::ranges::binary_search(threads, job.thread)) continue;
      tally.times[activities.Of(job)] += job.ended - job.started;
      ++tally.instances[activities.Of(job)];
      tally.gpu_busy[job.queue] += job.ended - job.started;
    }
  }
}

// For each key, its value in each frame.
template <typename Key>
std::map<Key, std::vector<Duration>> SeriesOf(const std::vector<FrameTally>& frames,
                                              std::map<Key, Duration> FrameTally::* part) {
  std::map<Key, std::vector<Duration>> series;
  for (size_t frame = 0; frame < frames.size(); ++frame) {
    for (const auto& [key, value] : frames[frame].*part)
      series.try_emplace(key, frames.size()).first->second[frame] = value;
  }
  return series;
}

// Those that are not zero.
template <typename Key>
std::map<Key, Duration> Medians(const std::map<Key, std::vector<Duration>>& series) {
  std::map<Key, Duration> medians;
  for (const auto& [key, values] : series) {
    if (const Duration median = Median(values); median > 0) medians[key] = median;
  }
  return medians;
}

Usual UsualOf(const std::vector<FrameTally>& frames) {
  Usual usual{.running = Medians(SeriesOf(frames, &FrameTally::running)),
              .gpu_busy = Medians(SeriesOf(frames, &FrameTally::gpu_busy))};
  std::map<Activity, Duration> instances = Medians(SeriesOf(frames, &FrameTally::instances));
  const std::map<Activity, std::vector<Duration>> times = SeriesOf(frames, &FrameTally::times);
  for (const auto& [activity, time] : Medians(times)) {
    // Of a median, for normal noise: 1.25 deviations, each 1.48 spreads, over the root of the count.
    const Duration error = Scaled(Spread(times.at(activity)), 1.85 / std::sqrt(frames.size()));
    usual.amounts[activity] = {time, std::max<int64_t>(1, instances[activity]), error};
  }
  for (const auto& [place, count] : Medians(SeriesOf(frames, &FrameTally::on_core)))
    usual.cores[place.first].push_back(place.second);
  return usual;
}

}  // namespace

std::pair<ThreadId, uint32_t> InstanceOf(const PathSegment& segment) {
  if (segment.state == PathState::kGpu || segment.state == PathState::kGpuQueue)
    return {kNone<ThreadId>, segment.detail};
  return {segment.walked, Index(segment.state == PathState::kContention ? kNone<ZoneId> : segment.zone)};
}

Usual FindUsual(const Trace& trace, const Frames& frames, const FrameStream& stream,
                const Activities& activities, std::vector<ThreadId> threads,
                std::span<const size_t> ordinary) {
  for (const Thread& thread : trace.threads) {
    if (thread.process == stream.process && stream.process != kNone<ProcessId> &&
        stream.process != ProcessId::kIdle)
      threads.push_back(trace.threads.IdOf(thread));
  }
  std::ranges::sort(threads);
  threads.erase(std::unique(threads.begin(), threads.end()), threads.end());
  const std::vector<TimeRange> sample = SampleFrames(frames, stream, ordinary);
  std::vector<FrameTally> tallies(sample.size());
  std::vector<Duration> periods(sample.size());
  const bool has_late =
      std::ranges::any_of(stream.frames, [&](uint32_t number) { return frames.all[number].is_late(); });
  const auto add = has_late ? AddThread : AddWork;
  ParallelFor(sample.size(), [&](size_t frame) {
    const TimeRange range = sample[frame];
    for (const ThreadId thread : threads) {
      const Thread& row = trace.threads[thread];
      if (row.start < range.end && (row.end == kNoTime || row.end > range.start))
        add(trace, activities, stream.process, thread, range, tallies[frame]);
    }
    AddJobs(trace, activities, threads, range, tallies[frame]);
    periods[frame] = range.length();
  });
  Usual usual = UsualOf(tallies);
  usual.period = Median(periods);
  return usual;
}

}  // namespace stallscope

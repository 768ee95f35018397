#include "analysis/causes/verdict.h"

#include "analysis/basics/statistics.h"
#include "analysis/causes/platform.h"
#include "analysis/causes/study.h"
#include "analysis/causes/thresholds.h"
#include "analysis/graph/flips.h"
#include "analysis/spans/typical_time.h"

namespace stallscope {
namespace {

using Kind = Activity::Kind;

Bound BoundOf(Activity activity) {
  if (activity.kind <= Kind::kReady) return Bound::kCpu;
  if (activity.kind <= Kind::kLaunch) return Bound::kGpu;
  if (activity.kind <= Kind::kIo) return Bound::kWaits;
  return activity.kind == Kind::kUnknown ? Bound::kUnknown : Bound::kCap;
}

class Judge {
 public:
  explicit Judge(const StreamStudy& study) : study_(study), trace_(study.trace) {}

  StreamSummary Summarise() {
    Count();
    if (summary_.judged == 0) return summary_;
    AddUpPaths();
    ChooseBound();
    WeighGpuShare();
    summary_.largest = Largest(summary_.bound);
    FindLimiter();
    summary_.turn = TurnOf(study_.frames, study_.stream);
    std::tie(summary_.busiest_thread, summary_.thread_time) = Busiest(study_.usual.running);
    std::tie(summary_.busiest_queue, summary_.queue_time) = Busiest(study_.usual.gpu_busy);
    // Such a queue has only what was left to do once a picture had been handed over.
    if (study_.stream.source == FrameStream::Source::kReported && summary_.queue_time > 0 &&
        trace_.gpu.queues[summary_.busiest_queue].inferred)
      summary_.queue_time = 0;
    summary_.spare = std::max<Duration>(0, FindSpare());
    return summary_;
  }

 private:
  Duration& TimeIn(Bound bound) { return summary_.path[static_cast<size_t>(bound)]; }

  void Count() {
    std::vector<Duration> lengths;
    std::vector<Duration> in_swap;
    for (const uint32_t number : study_.stream.frames) {
      const Frame& frame = study_.frames.all[number];
      if (frame.is_judged()) lengths.push_back(frame.range.length());
      summary_.late += frame.is_late() && !frame.is_dropped() ? 1 : 0;
      summary_.dropped += frame.is_dropped() ? 1 : 0;
      summary_.partial += frame.status == Frame::Status::kPartial ? 1 : 0;
      summary_.start_up += frame.status == Frame::Status::kStartUp ? 1 : 0;
      summary_.shutdown += frame.status == Frame::Status::kShutdown ? 1 : 0;
      summary_.idle += frame.status == Frame::Status::kIdle ? 1 : 0;
      if (CountsAsTypical(frame) && study_.stream.source == FrameStream::Source::kSwaps)
        in_swap.push_back(trace_.gpu.presents[frame.present].call.length());
    }
    summary_.judged = lengths.size();
    summary_.p50 = Quantile(lengths, 0.5);
    summary_.typical = TypicalTimeOf(study_.frames, study_.stream);
    summary_.in_swap = Quantile(in_swap, 0.5);
    summary_.p99 = Quantile(lengths, 0.99);
    summary_.longest = Quantile(lengths, 1);
  }

  // The means of the ordinary frames, which add up where medians would not.
  void AddUpPaths() {
    const std::vector<size_t> ordinary = study_.OrdinaryFrames();
    for (const size_t index : ordinary) {
      for (const Spending& spent : study_.paths.frames[index].spending)
        by_activity_[spent.activity] += spent.net + spent.before;
    }
    for (auto& [activity, time] : by_activity_) {
      time = std::max<Duration>(0, time / std::ssize(ordinary));
      TimeIn(BoundOf(activity)) += time;
      total_ += time;
    }
  }

  ActivityName Largest(Bound bound) const {
    std::pair<Duration, Activity> largest;
    for (const auto& [activity, time] : by_activity_) {
      if (BoundOf(activity) == bound) largest = std::max(largest, {time, activity});
    }
    return study_.activities.NameOf(largest.second);
  }

  // A thread's rhythms cost a pass over all its waits, so they are not asked for unless one could count.
  void FindLimiter() {
    const Duration least = Scaled(total_, threshold::kLeastCap);
    if (std::ranges::none_of(by_activity_, [&](const auto& entry) {
          return (entry.first.kind == Kind::kCap || entry.first.kind == Kind::kSleep) &&
                 entry.second >= least;
        }))
      return;
    for (const ThreadId thread : study_.paths.threads) {
      if (trace_.threads[thread].process != study_.stream.process) continue;
      for (const Rhythm& rhythm : study_.activities.caps().RhythmsOf(thread)) {
        Activity activity = study_.activities.CapIn(rhythm.zone, thread);
        if (!rhythm.is_cap()) activity.kind = Kind::kSleep;
        const auto spent = by_activity_.find(activity);
        if ((rhythm.spins || rhythm.is_in_doubt()) && spent != by_activity_.end() && spent->second >= least)
          summary_.limiter = rhythm;
      }
    }
  }

  // One that refreshes once for each frame.
  DisplayId FindPacingDisplay() const {
    for (const Display& display : trace_.gpu.displays) {
      if (study_.stream.display != kNone<DisplayId> &&
          &display != &trace_.gpu.displays[study_.stream.display])
        continue;
      const double refreshes = Ratio(summary_.typical, FixedRefreshOf(display));
      if (std::abs(refreshes - 1) < threshold::kSamePace) return trace_.gpu.displays.IdOf(display);
    }
    return kNone<DisplayId>;
  }

  void ChooseBound() {
    const std::array others{Bound::kCpu, Bound::kGpu, Bound::kWaits, Bound::kUnknown};
    summary_.bound = *std::ranges::max_element(others, {}, [this](Bound bound) { return TimeIn(bound); });
    if (TimeIn(Bound::kCap) < Scaled(total_, threshold::kLeastCap)) {
      if (TimeIn(Bound::kUnknown) < Scaled(total_, threshold::kDoubtfulShare)) return;
      summary_.paced_by = FindPacingDisplay();
      summary_.bound = summary_.paced_by == kNone<DisplayId> ? Bound::kUnknown : Bound::kCap;
      return;
    }
    // Work that misses a refresh each time is what limits the frames, though a vsync then rounds it up.
    for (const auto& [activity, time] : by_activity_) {
      if (activity.kind != Kind::kVsync || time < Scaled(TimeIn(Bound::kCap), threshold::kMostOf)) continue;
      const Duration refresh = FixedRefreshOf(trace_.gpu.displays[static_cast<DisplayId>(activity.place)]);
      if (refresh > 0 && total_ > Scaled(refresh, threshold::kMissedRefresh) &&
          total_ - TimeIn(Bound::kCap) > refresh)
        summary_.over_refresh = total_ - TimeIn(Bound::kCap) - refresh;
    }
    if (summary_.over_refresh == 0) summary_.bound = Bound::kCap;
  }

  // A program whose GPU is never idle waits for buffers and fences just as one that is ahead of the display
  // does.
  void WeighGpuShare() {
    if (trace_.gpu.usage.empty() || study_.stream.stands_alone) return;
    std::vector<TimeRange> ranges;
    for (const size_t index : study_.OrdinaryFrames()) ranges.push_back(study_.FrameAt(index).range);
    JoinRanges(ranges);
    summary_.gpu_share = FindGpuShares(trace_, study_.stream.process, ranges).value_or(GpuShares{}).own;
    if (summary_.gpu_share >= threshold::kSaturatedGpu && summary_.bound != Bound::kCpu)
      summary_.bound = Bound::kGpu;
  }

  template <typename Key>
  static std::pair<Key, Duration> Busiest(const std::map<Key, Duration>& times) {
    if (times.empty()) return {kNone<Key>, 0};
    return LargestOf(times);
  }

  Duration FindSpare() {
    const Duration period = study_.usual.period;
    if (summary_.bound == Bound::kCap)
      return std::min(TimeIn(Bound::kCap), period - std::max(summary_.thread_time, summary_.queue_time));
    return period - (summary_.bound == Bound::kGpu ? summary_.thread_time : summary_.queue_time);
  }

  const StreamStudy& study_;
  const Trace& trace_;
  StreamSummary summary_;
  std::map<Activity, Duration> by_activity_;
  Duration total_ = 0;
};

}  // namespace

StreamSummary Summarise(const StreamStudy& study) { return Judge(study).Summarise(); }

}  // namespace stallscope

#include "analysis/causes/growth.h"

#include <set>

#include "analysis/basics/statistics.h"
#include "analysis/causes/thresholds.h"

namespace stallscope {
namespace {

using Kind = Activity::Kind;

struct Tally {
  Duration time = 0;
  Duration inverted = 0;
  std::set<std::pair<ThreadId, uint32_t>> instances;
  std::map<ThreadId, Duration> by_thread;
  std::vector<PathSegment> segments;
};

class Comparer {
 public:
  Comparer(const StreamStudy& study, size_t index)
      : study_(study),
        trace_(study.trace),
        usual_(study.UsualFor(index)),
        index_(index),
        frame_(study.FrameAt(index)),
        path_(study.paths.frames[index]),
        neighbours_(study.NeighboursOf(index)) {}

  FrameGrowth Compare(Duration excess) {
    AddUp();
    KeepWorkOrRounding(excess);
    std::vector<Growth> each;
    Duration too_little = 0;  // Beside what has grown so far.
    const auto add_grown = [&](bool of_contention) {
      for (auto& [activity, tally] : tallies_) {
        if ((activity.kind == Kind::kContention) != of_contention || tally.time < too_little) continue;
        Duration baseline = neighbours_.empty() ? 0 : BaselineOf(activity, tally);
        // A short request may queue behind one of the usual long ones.
        if (frame_.request) baseline = std::min(baseline, frame_.typical);
        if (tally.time <= baseline) continue;
        each.push_back(Name(activity, tally, baseline));
        too_little = std::max(too_little, Scaled(each.back().excess, threshold::kWorthALook));
      }
    };
    add_grown(false);
    if (!each.empty() && !neighbours_.empty())
      TakeInSharing(*std::ranges::max_element(each, {}, &Growth::excess));
    add_grown(true);
    std::ranges::stable_sort(each, std::greater(), &Growth::excess);
    FrameGrowth result{neighbours_};
    for (Growth& growth : each) {
      if (growth.excess < Scaled(each.front().excess, threshold::kWorthALook)) break;
      if (growth.kind == CauseKind::kContention) LookBehindSiblings(growth);
      const auto same = std::ranges::find_if(result.grown, [&](const Growth& other) {
        return other.kind == growth.kind && other.thread == growth.thread;
      });
      if (same == result.grown.end()) {
        result.grown.push_back(std::move(growth));
      } else {
        same->excess += growth.excess;
      }
    }
    std::ranges::stable_sort(result.grown, std::greater(), &Growth::excess);
    if (!result.grown.empty())
      std::erase_if(result.grown, [least = Scaled(result.grown.front().excess, threshold::kWorthListing)](
                                      const Growth& growth) { return growth.excess < least; });
    const Duration noise =
        std::min(Scaled(excess, threshold::kNoiseOfExcess), Scaled(frame_.typical, threshold::kNoiseOfFrame));
    if (!result.grown.empty() && result.grown.front().excess < noise) result.grown.clear();
    for (Growth& growth : result.grown) {
      growth.is_habitual = neighbours_.empty();
      if (growth.is_habitual)
        growth.excess = growth.activity.is_rounding()
                            ? std::min(growth.excess, excess)
                            : Scaled(growth.excess, Ratio(excess, frame_.range.end - start_));
    }
    return result;
  }

 private:
  Duration TypicalOnPath(Activity activity) const {
    std::vector<Duration> times;
    times.reserve(neighbours_.size());
    for (const size_t other : neighbours_) {
      const Spending* spent = study_.paths.frames[other].Find(activity);
      times.push_back(spent == nullptr ? 0 : spent->own);
    }
    return Median(std::move(times));
  }

  // As a helper does between its tasks.
  bool IsIdling(Activity activity) const {
    const Usual::Amount amount = usual_.Of(activity);
    return activity.is_passive() &&
           amount.time >
               Scaled(usual_.period, static_cast<double>(amount.instances) * threshold::kIdlingShare) &&
           TypicalOnPath(activity) < Scaled(usual_.period, threshold::kIdlingOnPath);
  }

  void AddUp() {
    start_ = path_.target.range.start;
    for (PathSegment segment : path_.segments) {
      segment.range.start = std::max(segment.range.start, start_);
      if (!segment.range.empty()) Add(segment);
    }
    for (size_t index = index_; index > 0 && study_.FrameAt(index).range.start - start_ > usual_.period / 2;
         --index)
      ++frames_spanned_;
  }

  // A path that comes to a thread which only ticks, such as a software vsync, follows it back through earlier
  // frames. Those ticks delayed nothing.
  bool IsTick(const PathSegment& segment) const {
    return segment.state == PathState::kSleep && segment.walked != frame_.thread &&
           segment.range.length() / threshold::kLongestTick < usual_.period &&
           usual_.Of(study_.activities.Of(segment, study_.stream.process)).time >=
               Scaled(usual_.period, threshold::kTimersShare);
  }

  void Add(PathSegment segment) {
    if (IsTick(segment)) segment.range.start = std::max(segment.range.start, frame_.range.start);
    if (segment.range.empty()) return;
    study_.activities.Split(segment, study_.stream.process, [&](Activity activity, Duration time) {
      Tally& tally = tallies_[activity];
      tally.time += time;
      tally.inverted += segment.inverted_waiter == kNone<ThreadId> ? 0 : time;
      tally.instances.insert(InstanceOf(segment));
      tally.by_thread[segment.thread] += time;
      tally.segments.push_back(segment);
    });
  }

  // Rounding up is no cause, unless the cap itself is slower than the budget that the work would fit.
  void KeepWorkOrRounding(Duration excess) {
    Duration rounding = 0;
    for (const auto& [activity, tally] : tallies_) rounding += activity.is_rounding() ? tally.time : 0;
    const Duration work = frame_.range.end - start_ - rounding;
    const bool is_capped =
        neighbours_.empty() && study_.frames.budget && rounding > 0 && work <= frame_.range.length() - excess;
    std::erase_if(tallies_, [&](const auto& entry) { return entry.first.is_rounding() != is_capped; });
  }

  Duration TimeSpent(Activity activity, ThreadId thread, TimeRange range) const {
    Duration time = 0;
    for (const PathSegment& segment : FindOwnStates(trace_, thread, range))
      time +=
          segment.state == PathState::kRunning && study_.activities.WorkIn(segment.zone, thread) == activity
              ? segment.range.length()
              : 0;
    return time;
  }

  // Work that is usually off the path has a usual length all the same.
  Duration BaselineOf(Activity activity, const Tally& tally) const {
    const Duration typical = TypicalOnPath(activity);
    const Usual::Amount usual = usual_.Of(activity);
    // A thread's usual wait for a core, or its idling, says nothing of how long others should wait for it.
    if (usual.time == 0 || typical >= tally.time || IsIdling(activity) || activity.kind == Kind::kDisplay)
      return typical;
    const double frames_worth =
        std::min(Ratio(std::ssize(tally.instances), usual.instances), static_cast<double>(frames_spanned_));
    Duration allowed = Scaled(usual.time, frames_worth);
    // Without zones, the part of a thread's work that is on the path can grow and still be less than the
    // whole.
    const PathSegment& first = tally.segments.front();
    if (activity.kind == Kind::kCpu && first.zone == kNone<ZoneId> && allowed > typical &&
        typical > Scaled(usual.time, threshold::kPartlyOnPath))
      allowed =
          std::min(allowed, tally.time - (TimeSpent(activity, first.thread, frame_.range) - usual.time));
    return std::max(typical, allowed);
  }

  // The frames of a display are also those of the programs that feed its compositor.
  bool FeedsTheFrames(ThreadId thread) const {
    if (study_.stream.source != FrameStream::Source::kFlips || thread == kNone<ThreadId>) return false;
    const ProcessId process = trace_.threads[thread].process;
    return std::ranges::any_of(path_.segments, [&](const PathSegment& segment) {
      return segment.state == PathState::kRunning &&
             (segment.thread == thread ||
              (process != kNone<ProcessId> && trace_.threads[segment.thread].process == process));
    });
  }

  CauseKind KindOf(Activity activity, const Tally& tally, ThreadId thread) const {
    using enum CauseKind;
    if (activity.kind == Kind::kContention && tally.inverted > Scaled(tally.time, threshold::kInvertedShare))
      return kInversion;
    if (activity.kind == Kind::kGpuRival && FeedsTheFrames(thread)) return kGpu;
    return CauseKindOf(activity);
  }

  Growth Name(Activity activity, Tally& tally, Duration baseline) const {
    const ThreadId thread = LargestOf(tally.by_thread).first;
    Growth growth{KindOf(activity, tally, thread), thread,     activity,
                  tally.time - baseline,           tally.time, baseline,
                  std::move(tally.segments)};
    std::erase_if(growth.segments, [&](const PathSegment& segment) { return segment.thread != thread; });
    std::ranges::stable_sort(growth.segments, std::greater(),
                             [](const PathSegment& segment) { return segment.range.length(); });
    growth.other_threads = std::ranges::count_if(tally.by_thread, [&](const auto& entry) {
      return entry.first != thread && entry.second > Scaled(tally.time, threshold::kThreadsPart);
    });
    return growth;
  }

  // On a busy machine, more work also means more turns given to equals. Without that work there would have
  // been no such waiting, so it is the work's, unless the work is too little to account for it.
  void TakeInSharing(Growth& growth) {
    const bool is_threads_own =
        growth.kind == CauseKind::kCpu || growth.kind == CauseKind::kIo || growth.kind == CauseKind::kSleep;
    if (!is_threads_own || growth.excess < std::max(threshold::kLeastWorkThatShares, growth.baseline)) return;
    TimeRange during = kNoRange;
    for (const PathSegment& segment : growth.segments) during.Include(segment.range);
    const auto is_sharing = [&](const PathSegment& segment) {
      return segment.state == PathState::kContention && segment.walked == growth.thread &&
             during.Overlaps(segment.range) && segment.range.length() < growth.excess &&
             segment.walked_priority != kNoPriority && segment.priority <= segment.walked_priority &&
             trace_.threads[segment.thread].process != trace_.threads[growth.thread].process;
    };
    Duration waited = 0;
    for (const auto& [activity, tally] : tallies_) {
      for (const PathSegment& segment : tally.segments)
        waited += is_sharing(segment) ? segment.range.length() : 0;
    }
    if (waited / threshold::kMostRivals > growth.excess) return;
    for (auto& [activity, tally] : tallies_) {
      for (const PathSegment& segment : tally.segments) {
        if (!is_sharing(segment)) continue;
        tally.time -= segment.range.length();
        tally.by_thread[segment.thread] -= segment.range.length();
      }
      std::erase_if(tally.segments, is_sharing);
    }
    growth.shared = Scaled(waited, Ratio(growth.excess, growth.time));
    growth.excess += growth.shared;
  }

  // Who else than the frame's own threads held the cores that this work usually has, during these waits.
  std::map<std::pair<ThreadId, CpuIndex>, Duration> FindIntruders(Activity work, const Growth& growth) const {
    std::map<std::pair<ThreadId, CpuIndex>, Duration> held;
    const auto cores = usual_.cores.find(work);
    for (const PathSegment& wait : path_.segments) {
      if (cores == usual_.cores.end() || wait.state != PathState::kContention ||
          study_.activities.Of(wait, study_.stream.process) != growth.activity)
        continue;
      for (const CpuIndex core : cores->second) {
        const Cpu& cpu = trace_.scheduling.cpus[core];
        for (size_t number = cpu.RunNumberAt(wait.range.start); core != wait.cpu && number < cpu.RunCount();
             ++number) {
          const Run run = cpu.RunAt(number);
          if (run.range.start >= wait.range.end) break;
          if (run.broken || run.thread == kNone<ThreadId> || run.thread == ThreadId::kIdle ||
              trace_.threads[run.thread].process == study_.stream.process)
            continue;
          held[{run.thread, core}] += run.range.ClippedTo(wait.range).length();
        }
      }
    }
    return held;
  }

  // A pool's workers always wait for one another. If they waited longer, one had more to do, or they had
  // fewer cores.
  void LookBehindSiblings(Growth& growth) const {
    const PathSegment& longest = growth.segments.front();
    const Activity work = study_.activities.WorkIn(longest.zone, longest.thread);
    const bool is_sibling = study_.stream.process != kNone<ProcessId> &&
                            trace_.threads[longest.thread].process == study_.stream.process;
    if (!is_sibling || TypicalOnPath(work) == 0) return;
    const Usual::Amount usual = usual_.Of(work);
    const TimeRange instance =
        longest.zone == kNone<ZoneId> ? frame_.range : trace_.zones.all[longest.zone].range;
    const Duration spent = TimeSpent(work, longest.thread, instance);
    const Duration expected = usual.time / std::max<int64_t>(usual.instances, 1);
    if (spent > threshold::kOverrunFactor * expected &&
        spent - expected > Scaled(growth.excess, threshold::kMostOf)) {
      std::tie(growth.kind, growth.activity, growth.time, growth.baseline, growth.other_threads) =
          std::tuple(CauseKind::kCpu, work, spent, expected, 0);
      return;
    }
    const auto [intruder, held] = LargestOf(FindIntruders(work, growth));
    if (held > Scaled(growth.excess, threshold::kMostOf))
      std::tie(growth.thread, growth.taken_core) = intruder;
  }

  const StreamStudy& study_;
  const Trace& trace_;
  const Usual& usual_;
  size_t index_;
  const Frame& frame_;
  const FramePath& path_;
  std::span<const size_t> neighbours_;  // On time. None if too few were.
  std::map<Activity, Tally> tallies_;
  Time start_ = 0;
  size_t frames_spanned_ = 1;
};

}  // namespace

FrameGrowth FindGrowth(const StreamStudy& study, size_t index, Duration excess) {
  return Comparer(study, index).Compare(excess);
}

}  // namespace stallscope

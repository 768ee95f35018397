#include "analysis/causes/frame_paths.h"

#include <array>
#include <atomic>

#include "analysis/basics/statistics.h"
#include "analysis/causes/thresholds.h"
#include "analysis/pacing/pacing.h"
#include "analysis/path/walker.h"
#include "base/parallel.h"

namespace stallscope {
namespace {

using threshold::kFramesInBatch;
using threshold::kFramesInFlight;

using WalkedThreads = std::vector<std::atomic<bool>>;

// Walks some frames of one stream in turn, keeping the path of the latest.
class BatchWalker {
 public:
  BatchWalker(const Trace& trace, const Frames& frames, const FrameStream& stream,
              const Activities& activities, const Paces& paces, WalkedThreads* was_walked = nullptr)
      : trace_(trace),
        frames_(frames),
        stream_(stream),
        activities_(activities),
        paces_(paces),
        was_walked_(was_walked) {}

  FramePath Walk(size_t index) {
    const Frame& frame = FrameAt(index);
    const Time floor = FloorOf(index);
    spending_.clear();
    if (stream_.stands_alone || has_given_up) latest_.clear();
    if (!stream_.stands_alone && (!has_given_up || frame.is_late())) ReachStartOf(index, floor);
    const bool can_meet = !latest_.empty();
    PathTarget target = TargetOf(frames_, stream_.frames[index]);
    if (can_meet) target.range.start = floor;
    Walked walked = WalkPastSelfTimed(target, frame);
    last_segments_ = walked.segments.size();
    const bool is_in_vain = can_meet && !walked.has_met && last_segments_ >= threshold::kLongWalk;
    has_given_up |= std::exchange(was_in_vain_, is_in_vain) && is_in_vain;

    FramePath path{.target = target};
    path.target.range.start = StartOfOwnPart(walked, frame);
    const auto first = walked.has_met
                           ? walked.segments.begin()
                           : std::ranges::upper_bound(walked.segments, frame.range.start, {}, EndOf);
    for (auto segment = first; segment != walked.segments.end(); ++segment) {
      PathSegment own = *segment;
      if (!walked.has_met) own.range.start = std::max(own.range.start, frame.range.start);
      activities_.Split(own, stream_.process,
                        [this](Activity activity, Duration time) { SpendingOn(activity).Add(time); });
      if (was_walked_ != nullptr && own.walked != kNone<ThreadId> && !(*was_walked_)[Index(own.walked)])
        (*was_walked_)[Index(own.walked)] = true;
      if (frame.is_late()) path.segments.push_back(own);
    }
    Extend(std::move(walked), target.range, [this](const PathSegment& overtaken) {
      activities_.Split(overtaken, stream_.process,
                        [this](Activity activity, Duration time) { SpendingOn(activity).net -= time; });
    });

    path.spending = spending_;
    return path;
  }

  // Once two long paths in a row have met none, only a late frame's is followed beyond its start. From then
  // on, no frame needs anything of another.
  bool has_given_up = false;

 private:
  struct Walked {
    std::vector<PathSegment> segments;
    bool has_met;
  };

  static Time EndOf(const PathSegment& segment) { return segment.range.end; }
  const Frame& FrameAt(size_t index) const { return frames_.all[stream_.frames[index]]; }

  Time FloorOf(size_t index) const {
    return index >= kFramesInFlight ? FrameAt(index - kFramesInFlight).range.start
                                    : std::max(-kMaxTime, FrameAt(0).range.start - FrameAt(index).typical);
  }

  // A path stops at a loss.
  static Time StartOfOwnPart(const Walked& walked, const Frame& frame) {
    if (!walked.has_met || walked.segments.empty()) return frame.range.start;
    Time start = walked.segments.front().range.start;
    for (const PathSegment& segment : walked.segments) {
      if (segment.evidence == Evidence::kLostEvents && segment.range.end <= frame.range.start)
        start = segment.range.end;
    }
    return std::min(start, frame.range.start);
  }

  Walked WalkToLatest(const PathTarget& target) const {
    Walker walker(trace_, target);
    walker.other_path = latest_;
    walker.wants_links = false;
    return {walker.Walk(last_segments_ + last_segments_ / 4).segments, walker.has_met_other};
  }

  // How often the thread began the outermost zone that it began last.
  int CountTurns(ThreadId thread, TimeRange range) const {
    const auto levels = trace_.zones.LevelsOf(thread);
    if (levels.empty()) return 0;
    const auto from = [&](Time ts) {
      return std::ranges::lower_bound(levels[0], ts, {}, [](const Zone& zone) { return zone.range.start; });
    };
    const std::span zones(from(range.start), from(range.end));
    return zones.empty() ? 0 : static_cast<int>(std::ranges::count(zones, zones.back().name, &Zone::name));
  }

  // As the slowest stage of a pipeline does: it has most of the latest path, or a fair part of each frame's.
  bool SetsThePace(ThreadId thread, Duration typical) const {
    constexpr int kFrames = threshold::kFramesOfPace;
    const Duration length = std::min(typical, kMaxTime / kFrames) * kFrames;
    Duration time = 0;
    int stays = 0;
    ThreadId later = kNone<ThreadId>;
    for (auto segment = latest_.rbegin();
         segment != latest_.rend() && latest_.back().range.end - segment->range.end < length; ++segment) {
      time += segment->walked == thread ? segment->range.length() : 0;
      stays += std::exchange(later, segment->walked) != thread && segment->walked == thread ? 1 : 0;
    }
    if (time > Scaled(length, threshold::kMostOf)) return true;
    if (stays < kFrames - 1 || time < Scaled(length, threshold::kLeastOfStage)) return false;
    const Time end = latest_.back().range.end;
    return time > Scaled(length, threshold::kClearlyAStage) ||
           std::abs(CountTurns(thread, {end - length, end}) - kFrames) <= 1;
  }

  static Duration AwaitedTime(const Walked& walked, ThreadId thread, TimeRange range) {
    Duration time = 0;
    for (const PathSegment& segment : walked.segments) {
      const TimeRange awaited =
          segment.range.ClippedTo({std::max(range.start, segment.awaited_since), range.end});
      if (segment.walked == thread && !awaited.empty()) time += awaited.length();
    }
    return time;
  }

  bool KeepsOwnTime(const PathSegment& segment, const Frame& frame, const Walked& walked) {
    const Pace pace = paces_.Of(segment.walked);
    if (pace == Pace::kBusy) {
      // Whatever it usually does, a short wait for it did not make this frame late.
      const bool is_bystander =
          frame.is_late() && AwaitedTime(walked, segment.walked, frame.range) <
                                 Scaled(frame.range.length() - frame.typical, threshold::kWaitForBystander);
      return !latest_.empty() && (is_bystander || !SetsThePace(segment.walked, frame.typical));
    }
    const bool is_passive = segment.state == PathState::kSleep || segment.state == PathState::kIo ||
                            segment.state == PathState::kUnknown;
    if (pace != Pace::kIdle || !is_passive) return false;
    // A limiter that is waited for paces the frames, and the work before it may have missed its deadline.
    return segment.state != PathState::kSleep || segment.awaited_since >= segment.range.end ||
           std::ranges::none_of(activities_.caps().SlackIn(segment), &Slack::is_cap);
  }

  // The latest thread on the path that kept its own time while nobody waited for it; or the earliest, if the
  // path never met the other.
  ThreadId FindSelfTimed(const Walked& walked, const PathTarget& target, const Frame& frame) {
    const auto is_new = [&](ThreadId thread) {
      return thread != target.thread && thread != kNone<ThreadId> &&
             std::ranges::count(target.self_timed, thread) == 0;
    };
    ThreadId judged_busy = kNone<ThreadId>;
    for (auto segment = walked.segments.rbegin(); segment != walked.segments.rend(); ++segment) {
      if (segment->awaited_since <= segment->range.start || segment->walked == judged_busy ||
          !is_new(segment->walked))
        continue;
      if (KeepsOwnTime(*segment, frame, walked)) return segment->walked;
      if (paces_.Of(segment->walked) == Pace::kBusy) judged_busy = segment->walked;
    }
    if (walked.has_met || latest_.empty() || walked.segments.empty()) return kNone<ThreadId>;
    const PathSegment& first = walked.segments.front();
    return first.awaited_since > first.range.start && is_new(first.walked) ? first.walked : kNone<ThreadId>;
  }

  // A moment's wait for a lock that such a thread holds must not hide all that the frame did before.
  Walked WalkPastSelfTimed(PathTarget& target, const Frame& frame) {
    while (true) {
      Walked walked = WalkToLatest(target);
      if (target.command != kNone<ProcessId>) return walked;  // Its walk has a rule of its own for that.
      const ThreadId thread = FindSelfTimed(walked, target, frame);
      if (thread == kNone<ThreadId> || target.self_timed.size() == threshold::kMostSelfTimed) return walked;
      target.self_timed.push_back(thread);
    }
  }

  // Makes `walked` the latest path, with what it shares with the one before.
  template <typename Visit>
  void Extend(Walked walked, TimeRange range, Visit visit_overtaken) {
    if (!walked.has_met) return latest_.swap(walked.segments);
    const Time met = walked.segments.empty() ? range.end : walked.segments.front().range.start;
    while (!latest_.empty() && latest_.back().range.end > met) {
      PathSegment overtaken = latest_.back();
      overtaken.range.start = std::max(overtaken.range.start, met);
      visit_overtaken(overtaken);
      latest_.back().range.end = overtaken.range.start;
      if (latest_.back().range.empty()) latest_.pop_back();
    }
    const auto needed = std::ranges::upper_bound(latest_, range.start, {}, EndOf);
    if (needed - latest_.begin() > std::ssize(latest_) / 2) latest_.erase(latest_.begin(), needed);
    latest_.insert(latest_.end(), walked.segments.begin(), walked.segments.end());
  }

  void ReachStartOf(size_t index, Time floor) {
    const Frame& frame = FrameAt(index);
    const bool is_on_thread = frame.present == kNone<PresentId> && frame.flip == kNone<FlipId>;
    if (!latest_.empty() && latest_.back().range.end == frame.range.start &&
        (!is_on_thread || latest_.back().walked == frame.thread))
      return;
    PathTarget start{frame.thread, {floor, frame.range.start}, frame.zone};
    if (!is_on_thread) {
      size_t before = index;
      while (before > 0 && index - before < kFramesInBatch && FrameAt(before).range.end != frame.range.start)
        --before;
      const Frame& last = FrameAt(before).range.end == frame.range.start ? FrameAt(before) : *stream_.opening;
      if (last.range.end != frame.range.start) return latest_.clear();
      start = {.thread = last.thread, .range = start.range, .present = last.present, .flip = last.flip};
    }
    const bool follows_last =
        index > 0 && !latest_.empty() && latest_.back().range.end == FrameAt(index - 1).range.end;
    const Walked walked = WalkPastSelfTimed(start, Frame{.typical = frame.typical});
    const auto spend = [&](const PathSegment& segment, int sign) {
      if (follows_last && walked.has_met)
        activities_.Split(segment, stream_.process, [&](Activity activity, Duration time) {
          SpendingOn(activity).before += sign * time;
        });
    };
    for (const PathSegment& segment : walked.segments) spend(segment, 1);
    Extend(walked, start.range, [&](const PathSegment& overtaken) { spend(overtaken, -1); });
  }

  Spending& SpendingOn(Activity activity) {
    auto entry = std::ranges::lower_bound(spending_, activity, {}, &Spending::activity);
    if (entry == spending_.end() || entry->activity != activity) entry = spending_.insert(entry, {activity});
    return *entry;
  }

  const Trace& trace_;
  const Frames& frames_;
  const FrameStream& stream_;
  const Activities& activities_;
  const Paces& paces_;
  WalkedThreads* was_walked_;
  std::vector<PathSegment> latest_;
  std::vector<Spending> spending_;
  size_t last_segments_ = 0;
  bool was_in_vain_ = false;
};

}  // namespace

const Spending* FramePath::Find(Activity activity) const {
  const auto found = std::ranges::lower_bound(spending, activity, {}, &Spending::activity);
  return found == spending.end() || found->activity != activity ? nullptr : &*found;
}

Activities ActivitiesOf(const Trace& trace, const Frames& frames, const FrameStream& stream) {
  return {trace, CadenceOf(trace, frames, stream)};
}

std::vector<PathTarget> FindFrameTargets(const Trace& trace, const Frames& frames,
                                         std::span<const uint32_t> numbers, const Activities& activities) {
  std::vector<PathTarget> targets;
  const Paces paces(trace);
  std::optional<BatchWalker> walker;
  size_t next = 0;  // The first frame that `walker` has not passed.
  for (const uint32_t number : numbers) {
    PathTarget& target = targets.emplace_back(TargetOf(frames, number));
    if (!frames.all[number].is_judged()) continue;
    const FrameStream& stream = frames.streams[frames.all[number].stream];
    const size_t index = std::ranges::lower_bound(stream.frames, number) - stream.frames.begin();
    if (const size_t first = index - index % kFramesInBatch; !walker || next <= first) {
      walker.emplace(trace, frames, stream, activities, paces);
      next = first;
    }
    for (; next <= index; ++next) {
      if (walker->has_given_up) next = index;
      if (frames.all[stream.frames[next]].is_judged()) target = walker->Walk(next).target;
    }
  }
  return targets;
}

PathTarget FindFrameTarget(const Trace& trace, const Frames& frames, size_t number,
                           const Activities& activities) {
  return FindFrameTargets(trace, frames, std::array{static_cast<uint32_t>(number)}, activities).front();
}

PathTarget FindFrameTarget(const Trace& trace, const Frames& frames, size_t number) {
  return FindFrameTarget(trace, frames, number,
                         ActivitiesOf(trace, frames, frames.streams[frames.all[number].stream]));
}

StreamPaths WalkFrames(const Trace& trace, const Frames& frames, const FrameStream& stream,
                       const Activities& activities, const std::function<bool()>& is_cancelled) {
  StreamPaths paths{std::vector<FramePath>(stream.frames.size())};
  WalkedThreads was_walked(trace.threads.size());
  const Paces paces(trace);
  const auto walk = [&](BatchWalker& walker, size_t index) {
    if (frames.all[stream.frames[index]].is_judged()) paths.frames[index] = walker.Walk(index);
  };
  std::vector<std::vector<size_t>> left_by_batch((stream.frames.size() + kFramesInBatch - 1) /
                                                 kFramesInBatch);
  ParallelFor(left_by_batch.size(), [&](size_t batch) {
    BatchWalker walker(trace, frames, stream, activities, paces, &was_walked);
    const size_t end =
        is_cancelled && is_cancelled() ? 0 : std::min(stream.frames.size(), (batch + 1) * kFramesInBatch);
    for (size_t index = batch * kFramesInBatch; index < end; ++index)
      walker.has_given_up ? left_by_batch[batch].push_back(index) : walk(walker, index);
  });
  std::vector<size_t> left;
  for (const std::vector<size_t>& some : left_by_batch) left.insert(left.end(), some.begin(), some.end());
  ParallelFor(left.size(), [&](size_t i) {
    BatchWalker walker(trace, frames, stream, activities, paces, &was_walked);
    walker.has_given_up = true;
    if (!is_cancelled || !is_cancelled()) walk(walker, left[i]);
  });
  for (size_t thread = 1; thread < trace.threads.size(); ++thread) {
    if (was_walked[thread]) paths.threads.push_back(static_cast<ThreadId>(thread));
  }
  return paths;
}

}  // namespace stallscope

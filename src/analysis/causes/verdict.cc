// What limits a stream's ordinary frames: the CPU, the GPU or a cap, and by how much.
#include <fmt/format.h>

#include "analysis/basics/statistics.h"
#include "analysis/causes/growth.h"
#include "base/text.h"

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
    if (summary_.judged == 0) {
      summary_.verdict =
          summary_.partial + summary_.dropped == 0
              ? fmt::format("{} did not get past its start-up, so no frame is judged.", study_.stream.name)
              : fmt::format("No frame of {} is whole, so none is judged.", study_.stream.name);
      return summary_;
    }
    AddUpPaths();
    ChooseBound();
    summary_.verdict = fmt::format(
        "{} A typical frame takes {} ({:.1f} a second){}.{}{}", Limit(), FormatDuration(summary_.p50),
        Ratio(kSecond, TurnOf(study_.frames, study_.stream)), Shares(), Swap(), Load());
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
      summary_.late += frame.is_late() ? 1 : 0;
      summary_.dropped += frame.status == Frame::Status::kDropped ? 1 : 0;
      summary_.partial += frame.status == Frame::Status::kPartial ? 1 : 0;
      summary_.start_up += frame.status == Frame::Status::kStartUp ? 1 : 0;
      summary_.shutdown += frame.status == Frame::Status::kShutdown ? 1 : 0;
      if (frame.is_judged() && study_.stream.source == FrameStream::Source::kSwaps)
        in_swap.push_back(trace_.gpu.presents[frame.present].call.length());
    }
    summary_.judged = lengths.size();
    summary_.p50 = Quantile(lengths, 0.5);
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

  std::string Largest(Bound bound) const {
    std::pair<Duration, Activity> largest;
    for (const auto& [activity, time] : by_activity_) {
      if (BoundOf(activity) == bound) largest = std::max(largest, {time, activity});
    }
    return study_.activities.Describe(largest.second);
  }

  // One that refreshes once for each frame.
  const Display* FindPacingDisplay() const {
    for (const Display& display : trace_.gpu.displays) {
      if (study_.stream.display != kNone<DisplayId> &&
          &display != &trace_.gpu.displays[study_.stream.display])
        continue;
      const double refreshes = Ratio(summary_.p50, Median(Gaps(display.vsyncs)));

      if (std::abs(refreshes - 1) < 0.005) return &display;
    }
    return nullptr;
  }

  void ChooseBound() {
    const std::array others{Bound::kCpu, Bound::kGpu, Bound::kWaits, Bound::kUnknown};
    summary_.bound = *std::ranges::max_element(others, {}, [this](Bound bound) { return TimeIn(bound); });
    if (TimeIn(Bound::kCap) < total_ / 25) {
      // What is not explained could be a cap.
      if (TimeIn(Bound::kUnknown) < total_ / 10) return;
      pace_ = FindPacingDisplay();
      summary_.bound = pace_ == nullptr ? Bound::kUnknown : Bound::kCap;
      return;
    }
    // Work that misses a refresh each time is what limits the frames, though a vsync then rounds it up.
    for (const auto& [activity, time] : by_activity_) {
      if (activity.kind != Kind::kVsync || time < TimeIn(Bound::kCap) / 2) continue;
      const Duration refresh =
          Median(Gaps(trace_.gpu.displays[static_cast<DisplayId>(activity.place)].vsyncs));
      if (refresh > 0 && total_ > Scaled(refresh, 1.25) && total_ - TimeIn(Bound::kCap) > refresh)
        over_refresh_ = total_ - TimeIn(Bound::kCap) - refresh;
    }
    if (over_refresh_ == 0) summary_.bound = Bound::kCap;
  }

  template <typename Key>
  static std::pair<Key, Duration> Busiest(const std::map<Key, Duration>& times) {
    if (times.empty()) return {kNone<Key>, 0};
    return *std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; });
  }

  std::string Limit() {
    const std::string& name = study_.stream.name;
    const Bound bound = summary_.bound;
    const Duration thread = Busiest(study_.usual.running).second;
    const Duration queue = Busiest(study_.usual.gpu_busy).second;
    if (bound == Bound::kUnknown) return fmt::format("The trace cannot tell what limits {}.", name);
    if (pace_ != nullptr)
      return fmt::format(
          "{} seems bound by a cap: it keeps pace with display {}, but the trace cannot tell how much it has "
          "to spare.",
          name, pace_->number);
    if (bound == Bound::kCap) {
      const Duration spare = std::min(TimeIn(Bound::kCap), study_.usual.period - std::max(thread, queue));
      return fmt::format("{} is bound by a cap ({}), with {} a frame to spare.", name, Largest(bound),
                         FormatDuration(std::max<Duration>(spare, 0)));
    }
    const char* what =
        bound == Bound::kCpu ? "the CPU" : (bound == Bound::kGpu ? "the GPU" : "sleeps and I/O");
    const std::string lead = fmt::format("{} is bound by {} (most of all {})", name, what, Largest(bound));
    if (over_refresh_ > 0)
      return fmt::format("{}: its work is {} too long for one refresh.", lead, FormatDuration(over_refresh_));
    const Duration other = bound == Bound::kGpu ? thread : queue;
    if (other == 0 || bound == Bound::kWaits)
      return fmt::format("{}, for {:.0f}% of its path.", lead, 100 * Ratio(TimeIn(bound), total_));
    return fmt::format("{}: the {} is idle for {} of each frame.", lead,
                       bound == Bound::kGpu ? "busiest thread" : "GPU",
                       FormatDuration(std::max<Duration>(0, study_.usual.period - other)));
  }

  std::string Shares() {
    constexpr const char* kNames[] = {"on the CPU", "on the GPU", "waiting for the cap", "asleep or in I/O",
                                      "unexplained"};
    std::vector<std::string> parts;
    for (size_t i = 0; i < summary_.path.size(); ++i) {
      if (summary_.path[i] > total_ / 100)
        parts.push_back(fmt::format("{} {}", FormatDuration(summary_.path[i]), kNames[i]));
    }
    return parts.empty() ? ""
                         : fmt::format("; {} is {}",
                                       total_ > Scaled(summary_.p50, 1.1) ? "the path from one to the next"
                                                                          : "its path",
                                       fmt::join(parts, ", "));
  }

  std::string Swap() const {
    if (summary_.in_swap == 0) return "";
    const Present& swap = trace_.gpu.presents[study_.FrameAt(study_.stream.frames.size() / 2).present];
    return fmt::format(" Of a typical frame, {} is inside {}.", FormatDuration(summary_.in_swap),
                       trace_.strings[swap.function]);
  }

  std::string Load() const {
    std::vector<std::string> parts;
    if (const auto [thread, time] = Busiest(study_.usual.running); time > 0)
      parts.push_back(fmt::format("the busiest thread, {}, runs for {}", trace_.ThreadName(thread),
                                  FormatDuration(time)));
    if (const auto [queue, time] = Busiest(study_.usual.gpu_busy); time > 0)
      parts.push_back(
          fmt::format("its GPU work takes {} on {}", FormatDuration(time), trace_.gpu.queues[queue].name));
    return parts.empty() ? "" : fmt::format(" In each frame {}.", fmt::join(parts, ", and "));
  }

  const StreamStudy& study_;
  const Trace& trace_;
  StreamSummary summary_;
  std::map<Activity, Duration> by_activity_;
  Duration total_ = 0;
  Duration over_refresh_ = 0;
  const Display* pace_ = nullptr;  // Where only that shows a cap.
};

}  // namespace

std::string_view NameOf(Bound bound) {
  constexpr std::string_view kNames[] = {"cpu", "gpu", "cap", "waits", "unknown"};
  return kNames[static_cast<size_t>(bound)];
}

StreamSummary Summarise(const StreamStudy& study) { return Judge(study).Summarise(); }

}  // namespace stallscope

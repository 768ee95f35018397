#include "import/common/merge_checks.h"

#include <fmt/core.h>

#include "base/text.h"

namespace stallscope {
namespace {

constexpr Duration kLargestSkewTried = 20 * kMillisecond;
constexpr size_t kRunsTriedEachWay = 128;
constexpr Duration kStampRounding = kMicrosecond;

// Each stamp votes for the shifts that would put it inside one of its thread's runs.
class SkewVotes {
 public:
  explicit SkewVotes(const Scheduling& scheduling) : scheduling_(scheduling) {}

  void Add(ThreadId thread, Time ts) {
    const size_t through = scheduling_.RunsThrough(thread, ts);
    // Before its first run and after its last, the thread may have run unrecorded.
    if (through == 0 || through == scheduling_.RunCount(thread) || ts < scheduling_.rings_whole_from ||
        OverlapsAny(scheduling_.gaps, {ts, ts + 1}) || scheduling_.RunOf(thread, through - 1).broken)
      return;
    ++stamps;
    Duration reached = -kLargestSkewTried;
    const size_t last = std::min(through + kRunsTriedEachWay, scheduling_.RunCount(thread));
    for (size_t number = through - std::min(through, kRunsTriedEachWay); number < last; ++number) {
      const TimeRange run = scheduling_.RunOf(thread, number).range;
      const TimeRange shifts =
          TimeRange{run.start - kStampRounding - ts, run.end + kStampRounding + 1 - ts}.ClippedTo(
              {reached, kLargestSkewTried});
      if (shifts.empty()) continue;
      steps_.emplace_back(shifts.start, 1);
      steps_.emplace_back(reached = shifts.end, -1);
      on_core += shifts.Contains(0) ? 1 : 0;
    }
  }

  // The smallest shift that has the most votes, and their number.
  std::pair<Duration, int64_t> Best() {
    std::ranges::sort(steps_);
    std::pair<Duration, int64_t> best{0, on_core};
    int64_t votes = 0;
    for (size_t i = 0; i + 1 < steps_.size(); ++i) {
      votes += steps_[i].second;
      if (steps_[i].first == steps_[i + 1].first) continue;
      const Duration shift = std::clamp<Duration>(0, steps_[i].first, steps_[i + 1].first - 1);
      if (votes > best.second || (votes == best.second && std::abs(shift) < std::abs(best.first)))
        best = {shift, votes};
    }
    return best;
  }

  int64_t stamps = 0;
  int64_t on_core = 0;

 private:
  const Scheduling& scheduling_;
  std::vector<std::pair<Duration, int>> steps_;
};

}  // namespace

void CheckFilesOverlap(Trace& trace) {
  for (auto file = trace.info.files.rbegin(); file != trace.info.files.rend(); ++file) {
    std::optional<Duration> nearest;
    for (const SourceFile& other : trace.info.files) {
      if (&other == &*file || other.events == 0 || file->events == 0) continue;
      const Duration apart =
          std::max(other.range.start - file->range.end, file->range.start - other.range.end);
      nearest = std::min(nearest.value_or(apart), apart);
    }
    if (nearest.value_or(0) <= 0) continue;
    return trace.problems.Add(
        "disjoint_files",
        fmt::format("{} lies {} away from the nearest other file, so they are not one capture "
                    "or not on one clock",
                    file->name, FormatDuration(*nearest)));
  }
}

void MeasureSkew(const std::vector<Zone>& zones, Trace& trace) {
  const Scheduling& scheduling = trace.scheduling;
  if (zones.empty() || scheduling.SwitchCount() == 0 || trace.problems.Count("disjoint_files") > 0) return;
  SkewVotes votes(scheduling);
  bool any_ran = false;
  for (const Zone& zone : zones) {
    if (zone.thread == kNone<ThreadId> || scheduling.RunCount(zone.thread) == 0) continue;
    any_ran = true;
    if (!zone.begin_missing) votes.Add(zone.thread, zone.range.start);
    if (!zone.end_missing) votes.Add(zone.thread, zone.range.end);
  }
  if (!any_ran) {
    return trace.problems.Add(
        "unmatched_threads",
        "none of the program's threads is in the kernel's trace, so their switches are not "
        "known. A program in a container has other thread numbers; start it with \"docker run --pid=host\"");
  }
  const int64_t off_core = votes.stamps - votes.on_core;
  if (off_core == 0) return;
  const auto [shift, on_core] = votes.Best();
  const bool is_explained = 2 * (votes.stamps - on_core) < off_core;
  trace.problems.Add(
      "clock_skew",
      fmt::format(
          "{} of {} zone edges that were checked fall where their thread was off its core; {}",
          FormatCount(off_core), FormatCount(votes.stamps),
          is_explained
              ? fmt::format("the program's clock is at least {} {} the kernel's. No time was moved",
                            FormatDuration(std::abs(shift)), shift > 0 ? "behind" : "ahead of")
              : fmt::format("no constant skew of up to {} explains them", FormatDuration(kLargestSkewTried))),
      off_core);
}

}  // namespace stallscope

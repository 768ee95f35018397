#include <fmt/core.h>

#include <numeric>

#include "analysis/basics/statistics.h"
#include "analysis/causes/growth.h"
#include "analysis/diff/diff.h"
#include "analysis/pacing/pacing.h"
#include "report/activity_text.h"

namespace stallscope {
namespace {

constexpr size_t kFewestToCompare = 5;

// Neighbouring frames are alike, so the error comes from a few long blocks of them.
template <typename Statistic>
Measure MeasureOf(const std::vector<Duration>& values, Statistic statistic) {
  constexpr size_t kBlocks = 5;
  std::array<double, kBlocks> blocks{};
  const auto at = [&](size_t block) {
    return values.begin() + static_cast<std::ptrdiff_t>(block * values.size() / kBlocks);
  };
  for (size_t i = 0; i < kBlocks; ++i) blocks[i] = statistic(std::vector(at(i), at(i + 1)));
  const double mean = std::accumulate(blocks.begin(), blocks.end(), 0.0) / kBlocks;
  double squares = 0;
  for (const double block : blocks) squares += (block - mean) * (block - mean);
  return {statistic(values), values.size() < kBlocks ? 0 : std::sqrt(squares / (kBlocks - 1) / kBlocks)};
}

double Mean(const std::vector<Duration>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0) /
         static_cast<double>(std::max<size_t>(values.size(), 1));
}

Measure QuantileOf(const std::vector<Duration>& values, double share) {
  return MeasureOf(values, [share](std::vector<Duration> some) {
    return static_cast<double>(Quantile(std::move(some), share));
  });
}

std::string KindOf(Activity activity) {
  return std::string(activity.is_rounding() ? "cap" : NameOf(CauseKindOf(activity)));
}

void AddPaths(const StreamStudy& study, RunProfile& profile) {
  const std::vector<size_t> ordinary = study.OrdinaryFrames();
  std::map<Activity, std::vector<Duration>*> series_of;
  std::map<std::string, std::vector<Duration>> series;
  std::vector<Duration> busy(ordinary.size());
  for (size_t i = 0; i < ordinary.size(); ++i) {
    for (const Spending& spent : study.paths.frames[ordinary[i]].spending) {
      std::vector<Duration>*& times = series_of[spent.activity];
      if (times == nullptr) {
        const std::string name = Describe(study.activities.NameOf(spent.activity));
        times = &series.try_emplace(name, ordinary.size()).first->second;
        profile.kinds[name] = KindOf(spent.activity);
      }
      (*times)[i] += spent.net;
      busy[i] += spent.activity.is_rounding() ? 0 : spent.net;
    }
  }
  profile.busy = QuantileOf(busy, 0.5);
  for (const auto& [name, times] : series) profile.on_path[name] = MeasureOf(times, Mean);
  for (const auto& [activity, amount] : study.usual.amounts) {
    if (activity.kind != Activity::Kind::kCpu && activity.kind != Activity::Kind::kGpu) continue;
    const std::string name = Describe(study.activities.NameOf(activity));
    Measure& work = profile.work[name];
    work = {work.value + static_cast<double>(amount.time),
            std::hypot(work.error, static_cast<double>(amount.error))};
    profile.kinds[name] = KindOf(activity);
  }
}

}  // namespace

Result<RunProfile> ProfileRun(const Trace& trace, const FrameOptions& options, const std::string& wanted) {
  const Result<Frames> frames = FindFrames(trace, options);
  if (!frames) return frames.error();
  if (frames->all.empty()) return Error{"there are no frames to compare. " + AdviseOnMissingFrames(trace)};
  const auto named = std::ranges::find(frames->streams, wanted, &FrameStream::name);
  const FrameStream& stream = named == frames->streams.end() ? frames->streams.front() : *named;
  const Activities activities(trace, TurnOf(*frames, stream), FindPacer(trace, *frames, stream));
  const StreamStudy study = StudyStream(trace, *frames, stream, activities);
  RunProfile profile{stream.name};
  std::vector<Duration> lengths;
  std::vector<Duration> lates;
  for (size_t index = 0; index < stream.frames.size(); ++index) {
    const Frame& frame = study.FrameAt(index);
    if (!frame.is_judged()) continue;
    lengths.push_back(frame.range.length());
    lates.push_back(frame.is_late() ? 1 : 0);
    if (!frame.is_late()) continue;
    ++profile.late;
    const std::vector<Growth> grown = FindGrowth(study, index, frame.range.length() - frame.typical).grown;
    if (!grown.empty()) ++profile.late_by_cause[Describe(activities.NameOf(grown.front().activity))];
  }
  profile.frames = lengths.size();
  if (profile.frames < kFewestToCompare)
    return Error{fmt::format("{} has {} whole frames, and a comparison needs {}", stream.name, profile.frames,
                             kFewestToCompare)};
  profile.p50 = QuantileOf(lengths, 0.5);
  profile.p99 = QuantileOf(lengths, 0.99);
  profile.late_share = MeasureOf(lates, Mean);
  // Late frames that happen to be evenly spread are still a count, with the noise of one.
  profile.late_share.error = std::max(profile.late_share.error, std::sqrt(static_cast<double>(profile.late)) /
                                                                    static_cast<double>(profile.frames));
  AddPaths(study, profile);
  return profile;
}

}  // namespace stallscope

#include "analysis/causes/slowed_code.h"

#include "analysis/basics/statistics.h"
#include "analysis/causes/thresholds.h"

namespace stallscope {
namespace {

// As one frame of mean length that has the samples of all.
code::GrownCode FindPooledCode(const StreamStudy& study, const CauseFinder& finder,
                               std::span<const size_t> indexes, std::span<const LateFrame> late,
                               const std::vector<size_t>& alike, Duration& time) {
  const size_t count = std::min(alike.size(), threshold::kPooledFrames);
  FrameGrowth pooled;
  Duration pooled_frames = 0;
  for (size_t i = 0; i < count; ++i) {
    const size_t chosen = alike[(2 * i + 1) * alike.size() / (2 * count)];
    FrameGrowth growth = FindGrowth(study, indexes[chosen], late[chosen].excess);
    const auto work = std::ranges::find_if(growth.grown, [&](const Growth& each) {
      return each.kind == CauseKind::kCpu && each.thread == late[chosen].causes.front().thread;
    });
    if (work == growth.grown.end()) continue;
    if (pooled_frames++ == 0) {
      pooled = {growth.compared_with, {*work}};
      continue;
    }
    Growth& sum = pooled.grown.front();
    sum.time = CappedSum(sum.time, work->time);
    sum.segments.insert(sum.segments.end(), work->segments.begin(), work->segments.end());
  }
  if (pooled_frames == 0) return {};
  time = pooled.grown.front().time /= pooled_frames;
  return finder.Find(study, indexes[alike.front()], pooled).front().ran;
}

}  // namespace

void NameSlowedCode(const StreamStudy& study, const CauseFinder& finder, std::span<const size_t> indexes,
                    std::span<LateFrame> late) {
  if (study.trace.samples.empty()) return;
  std::map<std::tuple<uint32_t, ThreadId, ActivityName>, std::vector<size_t>> groups;
  for (size_t i = 0; i < late.size(); ++i) {
    const Frame& frame = study.FrameAt(indexes[i]);
    const Cause& cause = late[i].causes.front();
    if (frame.is_slowed() && !frame.stands_out && cause.kind == CauseKind::kCpu &&
        cause.detail == CauseDetail::kNone)
      groups[{frame.slowdown, cause.thread, cause.activity}].push_back(i);
  }
  const auto is_unsure = [&](size_t i) {
    const code::GrownCode& ran = late[i].causes.front().ran;
    return ran.place.empty() || ran.is_guess;
  };
  for (const auto& [key, alike] : groups) {
    if (alike.size() < 2 || std::ranges::none_of(alike, is_unsure)) continue;
    Duration time = 0;
    const code::GrownCode pooled = FindPooledCode(study, finder, indexes, late, alike, time);
    if (pooled.place.empty() || pooled.is_guess) continue;
    for (const size_t i : alike) {
      if (!is_unsure(i)) continue;
      Cause& cause = late[i].causes.front();
      cause.ran = pooled;
      cause.ran.time = Scaled(pooled.time, Ratio(cause.time, time));
      cause.confidence = Confidence::kInferred;
    }
  }
}

}  // namespace stallscope

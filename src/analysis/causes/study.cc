#include "analysis/causes/study.h"

#include "analysis/causes/thresholds.h"

namespace stallscope {
namespace {

std::span<const size_t> FramesBefore(const StreamStudy& study, const Slowdown& slowdown) {
  const auto end = std::ranges::upper_bound(study.on_time, slowdown.compared_until, {},
                                            [&](size_t index) { return study.FrameAt(index).range.end; });
  const std::span before(study.on_time.begin(), end);
  return before.last(std::min(before.size(), 2 * threshold::kNeighbours + 1));
}

}  // namespace

std::vector<size_t> StreamStudy::OrdinaryFrames() const {
  if (on_time.size() >= threshold::kFewestOnTime) return on_time;
  std::vector<size_t> judged;
  for (size_t index = 0; index < stream.frames.size(); ++index) {
    if (FrameAt(index).is_judged()) judged.push_back(index);
  }
  return judged;
}

std::span<const size_t> StreamStudy::NeighboursOf(size_t index) const {
  using threshold::kNeighbours;
  if (on_time.size() < threshold::kFewestOnTime) return {};
  if (FrameAt(index).is_slowed()) {
    const std::span<const size_t> before = FramesBefore(*this, stream.slowdowns[FrameAt(index).slowdown]);
    if (before.size() >= threshold::kFewestOnTime) return before;
  }
  const size_t at = std::ranges::lower_bound(on_time, index) - on_time.begin();
  const size_t count = std::min(on_time.size(), 2 * kNeighbours + 1);
  return std::span(on_time).subspan(std::min(at - std::min(at, kNeighbours), on_time.size() - count), count);
}

StreamStudy StudyStream(const Trace& trace, const Frames& frames, const FrameStream& stream,
                        const Activities& activities, const std::function<bool()>& is_cancelled) {
  StreamStudy study{trace, frames, stream, activities,
                    WalkFrames(trace, frames, stream, activities, is_cancelled)};
  for (size_t index = 0; index < stream.frames.size(); ++index) {
    if (study.FrameAt(index).status == Frame::Status::kOnTime) study.on_time.push_back(index);
  }
  const auto usual_of = [&](std::span<const size_t> ordinary) {
    return FindUsual(trace, frames, stream, activities, study.paths.threads, ordinary);
  };
  study.usual = usual_of(study.OrdinaryFrames());
  for (const Slowdown& slowdown : stream.slowdowns) {
    const std::span<const size_t> before = FramesBefore(study, slowdown);
    study.before_slowdowns.push_back(before.size() < threshold::kFewestOnTime ? study.usual
                                                                              : usual_of(before));
  }
  return study;
}

}  // namespace stallscope

#include "analysis/causes/study.h"

#include "analysis/causes/thresholds.h"

namespace stallscope {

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
  const size_t at = std::ranges::lower_bound(on_time, index) - on_time.begin();
  const size_t count = std::min(on_time.size(), 2 * kNeighbours + 1);
  return std::span(on_time).subspan(std::min(at - std::min(at, kNeighbours), on_time.size() - count), count);
}

StreamStudy StudyStream(const Trace& trace, const Frames& frames, const FrameStream& stream,
                        const Activities& activities, const std::function<bool()>& is_cancelled) {
  StreamStudy study{trace, frames, stream, activities,
                    WalkFrames(trace, frames, stream, activities, is_cancelled)};
  study.usual = FindUsual(trace, frames, stream, activities, study.paths.threads);
  for (size_t index = 0; index < stream.frames.size(); ++index) {
    if (study.FrameAt(index).status == Frame::Status::kOnTime) study.on_time.push_back(index);
  }
  return study;
}

}  // namespace stallscope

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
  const auto peers = kinds.find(FrameAt(index).kind);
  const std::vector<size_t>& alike = peers == kinds.end() ? on_time : peers->second.on_time;
  if (alike.size() < threshold::kFewestOnTime) return {};
  if (FrameAt(index).is_slowed()) {
    const std::span<const size_t> before = FramesBefore(*this, stream.slowdowns[FrameAt(index).slowdown]);
    if (before.size() >= threshold::kFewestOnTime) return before;
  }
  const size_t at = std::ranges::lower_bound(alike, index) - alike.begin();
  const size_t count = std::min(alike.size(), 2 * kNeighbours + 1);
  return std::span(alike).subspan(std::min(at - std::min(at, kNeighbours), alike.size() - count), count);
}

StreamStudy SurveyStream(const Trace& trace, const Frames& frames, const FrameStream& stream,
                         const Activities& activities) {
  StreamStudy study{trace, frames, stream, activities};
  for (size_t index = 0; index < stream.frames.size(); ++index) {
    if (study.FrameAt(index).status == Frame::Status::kOnTime) study.on_time.push_back(index);
  }
  for (const uint32_t number : stream.frames) {
    if (const Frame& frame = frames.all[number]; frame.is_late() && frame.kind != 0) study.kinds[frame.kind];
  }
  for (const size_t index : study.on_time) {
    if (const auto peers = study.kinds.find(study.FrameAt(index).kind); peers != study.kinds.end())
      peers->second.on_time.push_back(index);
  }
  return study;
}

StreamStudy StudyStream(const Trace& trace, const Frames& frames, const FrameStream& stream,
                        const Activities& activities, const std::function<bool()>& is_cancelled) {
  StreamStudy study = SurveyStream(trace, frames, stream, activities);
  study.paths = WalkFrames(trace, frames, stream, activities, is_cancelled);
  const auto usual_of = [&](std::span<const size_t> ordinary) {
    return FindUsual(trace, frames, stream, activities, study.paths.threads, ordinary);
  };
  study.usual = usual_of(study.OrdinaryFrames());
  for (const Slowdown& slowdown : stream.slowdowns) {
    const std::span<const size_t> before = FramesBefore(study, slowdown);
    study.before_slowdowns.push_back(before.size() < threshold::kFewestOnTime ? study.usual
                                                                              : usual_of(before));
  }
  for (auto& [kind, peers] : study.kinds)
    peers.usual = peers.on_time.size() < threshold::kFewestOnTime ? study.usual : usual_of(peers.on_time);
  return study;
}

}  // namespace stallscope

// All that is known of one stream's frames, before any is compared with the others.
#pragma once

#include "analysis/causes/usual.h"

namespace stallscope {

struct StreamStudy {
  const Trace& trace;
  const Frames& frames;
  const FrameStream& stream;
  const Activities& activities;
  StreamPaths paths;
  Usual usual;
  std::vector<Usual> before_slowdowns;  // As the stream's slowdowns.
  std::vector<size_t> on_time;          // Into the stream's frames.
  // The same two for each kind of frame that was ever late, in a stream that has several.
  struct Peers {
    std::vector<size_t> on_time;
    Usual usual;
  };
  std::map<uint32_t, Peers> kinds;

  const Frame& FrameAt(size_t index) const { return frames.all[stream.frames[index]]; }
  // Those that are on time, or all that are judged if too few were.
  std::vector<size_t> OrdinaryFrames() const;
  // The frames on time that a late one is compared with: those around it, or before its slowdown. None if too
  // few were.
  std::span<const size_t> NeighboursOf(size_t index) const;
  const Usual& UsualFor(size_t index) const {
    if (const auto peers = kinds.find(FrameAt(index).kind); peers != kinds.end()) return peers->second.usual;
    return FrameAt(index).is_slowed() ? before_slowdowns[FrameAt(index).slowdown] : usual;
  }
};

// Only which frames are on time, which is all that NeighboursOf needs. It walks no path.
StreamStudy SurveyStream(const Trace& trace, const Frames& frames, const FrameStream& stream,
                         const Activities& activities);
StreamStudy StudyStream(const Trace& trace, const Frames& frames, const FrameStream& stream,
                        const Activities& activities, const std::function<bool()>& is_cancelled = {});

}  // namespace stallscope

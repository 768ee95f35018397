// The frame-time chart: a slim lane for each stream that matters, and in the overview a bar for each frame,
// as wide and as tall as the frame is long. Building it takes time in proportion to the frames.
#pragma once

#include "analysis/spans/frames.h"
#include "timeline/lanes.h"

namespace stallscope::timeline {

struct FrameChart {
  // One stream's lane. It has a band for each status that occurs, whose `row` is that status.
  struct Series {
    uint32_t stream = 0;
    Duration line = 0;     // The budget, or else the typical time; 0 if there is neither.
    Duration ceiling = 1;  // Longer frames are cut off, so that one long stall does not flatten the rest.
    // By status: the frames' whole lengths, end to end. Frames may overlap, and a band cuts them short.
    std::array<Track, Frame::kStatuses> lengths;

    bool has_late() const { return !lengths[static_cast<size_t>(Frame::Status::kLate)].empty(); }
    // Of these frames of `band`, which must be some, the place of the longest.
    size_t Longest(const Band& band, Track::Span span) const { return lengths[band.row].Longest(span); }
  };

  Frames frames;
  Area area;                   // Has no lanes if there are no frames.
  std::vector<Series> series;  // By the lane's id.
  size_t main =
      0;  // The series for the overview: the first, unless only another of the program's has late frames.

  // The frame to name for a mouse at `ts`, where one pixel lasts `pixel`. Late ones reach further.
  std::optional<uint32_t> Find(const Lane& lane, Time ts, Duration pixel) const;
};

std::shared_ptr<const FrameChart> BuildFrameChart(Frames frames);

// The names of zones and marks that a user might take for a frame: the longest in total first, then marks.
std::vector<std::string> ListFrameNames(const Trace& trace);

}  // namespace stallscope::timeline

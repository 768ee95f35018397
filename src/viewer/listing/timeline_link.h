// What the Event Listing does to the main window: its lines, and going to an event.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "viewer/workspace/workspace.h"

namespace stallscope::viewer {

class TimelineLink {
 public:
  using Kind = timeline::EventLine::Kind;
  using Lines = std::shared_ptr<const std::vector<timeline::EventLine>>;

  explicit TimelineLink(Workspace& workspace) : workspace_(workspace) {}

  // Replaces all of that kind. They are sorted by time; null is none.
  void SetLines(Kind kind, Lines lines);
  void SetLines(Kind kind, std::vector<timeline::EventLine> lines);

  // Keeps the scale, unless an end of the trace would push `ts` off the centre.
  void CenterOn(Time ts) const;
  void Span(Time first, Time last) const;

 private:
  Workspace& workspace_;
  std::array<Lines, 5> lines_;  // By kind, which is the order that they are drawn in.
};

}  // namespace stallscope::viewer

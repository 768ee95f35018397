// The ranges that were looked at, to go back and forward through as in a browser.
#pragma once

#include <deque>
#include <optional>

#include "base/time.h"

class QMenu;

namespace stallscope::viewer {

class Workspace;

class ZoomHistory {
 public:
  // Changes that follow one another more closely, as those of a drag or of the wheel do, are one step.
  static constexpr Duration kPause = 300 * kMillisecond;

  // The view now shows `range`. Only the differences of `now` matter.
  void Note(TimeRange range, Time now);
  // Each gives the range to show.
  std::optional<TimeRange> Back();
  std::optional<TimeRange> Forward();

  bool can_go_back() const { return at_ > 0; }
  bool can_go_forward() const { return at_ + 1 < ranges_.size(); }

 private:
  TimeRange GoTo(size_t index);

  std::deque<TimeRange> ranges_;
  size_t at_ = 0;
  std::optional<Time> last_change_;
};

// Adds Undo Zoom and Redo Zoom.
void AddZoomHistory(Workspace& workspace, QMenu& menu);

}  // namespace stallscope::viewer

// Where times lie across a picture, and what every picture of time draws the same way.
#pragma once

#include "timeline/canvas.h"
#include "timeline/view.h"

namespace stallscope::timeline {

struct Axis {
  TimeRange range;
  float left;
  float right;

  float width() const { return right - left; }
  float XOf(Time ts) const;
  Time TimeAt(float x) const;
};

inline Axis AxisOf(const View& view) { return {view.range(), view.plot().left, view.plot().right}; }

// Across the top of the canvas, kRulerHeight tall.
void PaintRuler(const View& view, const Axis& axis, Canvas& canvas);
// The highlighted stretches, the selected range and the tracked time, down the whole canvas.
void PaintSelection(const View& view, const Axis& axis, Canvas& canvas);

}  // namespace stallscope::timeline

// How many CPUs the chosen threads kept busy, by their samples: something to select a range in.
#pragma once

#include <memory>
#include <vector>

#include "viewer/workspace/time_plot.h"

namespace stallscope::viewer {

class SamplePlot : public TimePlot {
 public:
  static constexpr float kLeftMargin = 210;
  static constexpr float kRightMargin = 8;

  explicit SamplePlot(Workspace& workspace);

  // `times` is sorted; null clears the plot.
  void Show(std::shared_ptr<const std::vector<Time>> times, Duration period);

 protected:
  void Paint(const timeline::View& view, const timeline::Axis& axis, timeline::Canvas& canvas) override;

 private:
  std::shared_ptr<const std::vector<Time>> times_;
  Duration period_ = 0;
};

}  // namespace stallscope::viewer

// Paints a draw list into an image, on all cores. Rectangles and text are written straight into the
// scan lines, which is several times quicker than QPainter for the many thin rectangles of a wide view.
#pragma once

#include <QFont>
#include <QImage>
#include <array>
#include <unordered_map>

#include "timeline/canvas.h"

namespace stallscope::viewer {

class Rasterizer {
 public:
  Rasterizer();

  const timeline::FontMetrics& metrics() const { return metrics_; }

  // `scale` is device pixels to a logical one. The image is good until the next call.
  const QImage& Paint(const timeline::DrawList& list, float scale);

 private:
  // How much each pixel of a text is covered. Kept from frame to frame.
  const QImage& MaskOf(const timeline::Text& text, float scale);

  std::array<QFont, 3> fonts_;
  timeline::FontMetrics metrics_;
  std::unordered_map<std::string, QImage> masks_;
  float mask_scale_ = 0;
  QImage image_;
};

}  // namespace stallscope::viewer

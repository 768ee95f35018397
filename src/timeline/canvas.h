// Adds shapes and fitted text to one layer.
#pragma once

#include <array>
#include <string_view>

#include "timeline/draw_list.h"

namespace stallscope::timeline {

// How wide characters are, in units of the font's size. The default suits common sans-serif fonts.
struct FontMetrics {
  FontMetrics();

  float WidthOf(std::string_view text, Font font) const;
  // Ends in an ellipsis if it had to be cut, and is empty if too little would be left.
  std::string Fit(std::string_view text, Font font, float width) const;

  std::array<float, 128> ascii{};
  float bold = 1.1F;  // So many times as wide.
};

class Canvas {
 public:
  Canvas(Layer& layer, const FontMetrics& metrics, float scale)
      : layer_(layer), metrics_(metrics), hairline_(1 / scale) {}

  // Extends the rectangle before it where they are alike and touch.
  void Add(const Rect& rect);
  void HorizontalLine(float left, float right, float y, Color color) {
    Add({{left, y - hairline_, right, y}, color});
  }
  void VerticalLine(float x, float top, float bottom, Color color, float width = 1) {
    Add({{x - width / 2, top, x + width / 2, bottom}, color});
  }
  void Outline(Box box, Color color, float width);
  void AddPolygon(std::vector<Point> points, Color color) {
    layer_.polygons.push_back({std::move(points), color});
  }
  void Arrow(Point from, Point to, Color color, float size = 1);
  void Disc(Point center, float radius, Color color);

  // `text` may come straight from a trace.
  void Label(Point at, float room, std::string_view text, Color color, Font font = Font::kNormal,
             bool align_right = false);

  const FontMetrics& metrics() const { return metrics_; }
  float hairline() const { return hairline_; }
  const Box& clip() const { return layer_.clip; }

 private:
  Layer& layer_;
  const FontMetrics& metrics_;
  float hairline_;
};

}  // namespace stallscope::timeline

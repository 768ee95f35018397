#include "timeline/draw_list.h"

namespace stallscope::timeline {

void DrawList::AddBelow(DrawList other) {
  const auto lower = [&](Box& box) {
    box.top += height;
    box.bottom += height;
  };
  for (Layer& layer : other.layers) {
    lower(layer.clip);
    for (Rect& rect : layer.rects) lower(rect.box);
    for (Polygon& polygon : layer.polygons) {
      for (Point& point : polygon.points) point.y += height;
    }
    for (Text& text : layer.texts) text.at.y += height;
    layers.push_back(std::move(layer));
  }
  height += other.height;
}

}  // namespace stallscope::timeline

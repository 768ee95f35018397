#include "timeline/canvas.h"

#include <cmath>
#include <numbers>

#include "base/text.h"

namespace stallscope::timeline {
namespace {

float WidthOfByte(const FontMetrics& metrics, uint8_t byte, Font font) {
  const float size = PixelSizeOf(font) * (font == Font::kBold ? metrics.bold : 1);
  if (byte < 0x80) return metrics.ascii[byte] * size;
  if (byte < 0xC0) return 0;                   // It continues a character.
  return (byte < 0xE0 ? 0.68F : 1.0F) * size;  // Longer sequences are mostly East Asian, and square.
}

}  // namespace

FontMetrics::FontMetrics() {
  for (size_t c = 0; c < ascii.size(); ++c) {
    const auto is = [&](std::string_view letters) {
      return letters.find(static_cast<char>(c)) != std::string_view::npos;
    };
    ascii[c] = c >= 'A' && c <= 'Z' ? 0.7F : 0.62F;
    if (is(" .,:;'|!()[]/ijlftrI-")) ascii[c] = 0.35F;
    if (is("mwMW%@")) ascii[c] = 0.93F;
  }
}

float FontMetrics::WidthOf(std::string_view text, Font font) const {
  float width = 0;
  for (const char c : text) width += WidthOfByte(*this, c, font);
  return width;
}

std::string FontMetrics::Fit(std::string_view text, Font font, float width) const {
  constexpr size_t kFewestCharacters = 4;
  if (WidthOf(text, font) <= width) return std::string(text);
  size_t kept = 0;
  for (width -= PixelSizeOf(font);
       kept < text.size() && (width -= WidthOfByte(*this, text[kept], font)) >= 0;)
    ++kept;
  return kept < kFewestCharacters ? "" : std::string(text.substr(0, kept)) + "…";
}

void Canvas::Add(const Rect& rect) {
  if (!layer_.rects.empty()) {
    Rect& last = layer_.rects.back();
    if (last.color == rect.color && last.box.right == rect.box.left && last.fill == rect.fill &&
        last.box.top == rect.box.top && last.box.bottom == rect.box.bottom) {
      last.box.right = rect.box.right;
      return;
    }
  }
  if (rect.box.right > rect.box.left) layer_.rects.push_back(rect);
}

void Canvas::Outline(Box box, Color color, float width) {
  Add({{box.left - width, box.top - width, box.right + width, box.top}, color});
  Add({{box.left - width, box.bottom, box.right + width, box.bottom + width}, color});
  Add({{box.left - width, box.top, box.left, box.bottom}, color});
  Add({{box.right, box.top, box.right + width, box.bottom}, color});
}

void Canvas::Arrow(Point from, Point to, Color color, float size) {
  const float length = std::hypot(to.x - from.x, to.y - from.y);
  if (length < 1) return;
  const Point along{(to.x - from.x) / length, (to.y - from.y) / length};
  const auto at = [&](float back, float aside) {
    aside *= size;
    return Point{to.x - along.x * back - along.y * aside, to.y - along.y * back + along.x * aside};
  };
  const float head = std::min(10 * size, length);
  AddPolygon({at(length, 1), at(head, 1), at(head, 5), to, at(head, -5), at(head, -1), at(length, -1)},
             color);
}

void Canvas::Disc(Point center, float radius, Color color) {
  std::vector<Point> points(20);
  for (size_t i = 0; i < points.size(); ++i) {
    const float angle =
        2 * std::numbers::pi_v<float> * static_cast<float>(i) / static_cast<float>(points.size());
    points[i] = {center.x + radius * std::cos(angle), center.y + radius * std::sin(angle)};
  }
  AddPolygon(std::move(points), color);
}

void Canvas::Label(Point at, float room, std::string_view text, Color color, Font font, bool align_right) {
  constexpr size_t kMoreThanFits = 1024;
  std::string fitted = metrics_.Fit(Printable(text.substr(0, kMoreThanFits)), font, room);
  if (!fitted.empty()) layer_.texts.push_back({at, std::move(fitted), color, font, align_right});
}

}  // namespace stallscope::timeline

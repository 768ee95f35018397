// One picture as plain data, for the viewer to paint and for SVG. Positions are in logical pixels.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stallscope::timeline {

using Color = uint32_t;  // 0xAARRGGBB

constexpr Color WithAlpha(Color color, float alpha) {
  return (color & 0xFFFFFF) | static_cast<Color>(alpha * 255) << 24;
}

struct Point {
  float x = 0;
  float y = 0;
};

struct Box {
  float left = 0;
  float top = 0;
  float right = 0;
  float bottom = 0;

  float width() const { return right - left; }
  float height() const { return bottom - top; }
  float middle() const { return (top + bottom) / 2; }
  bool Contains(Point point) const {
    return left <= point.x && point.x < right && top <= point.y && point.y < bottom;
  }
};

// A pattern paints only its lines.
enum class Fill : uint8_t { kSolid, kDiagonal, kCrossHatch };
inline constexpr int kHatchPeriod = 6;

struct Rect {
  Box box;
  Color color = 0;
  Fill fill = Fill::kSolid;
};

struct Polygon {
  std::vector<Point> points;
  Color color = 0;
};

enum class Font : uint8_t { kSmall, kNormal, kBold };
constexpr float PixelSizeOf(Font font) { return font == Font::kSmall ? 10.5F : 12.0F; }

// One line, printable and already shortened to fit.
struct Text {
  Point at;  // Its left end, or its right if `align_right`; halfway up.
  std::string text;
  Color color = 0;
  Font font = Font::kNormal;
  bool align_right = false;
};

// Painted in this order: rectangles, polygons, texts.
struct Layer {
  Box clip;
  std::vector<Rect> rects;
  std::vector<Polygon> polygons;
  std::vector<Text> texts;
};

struct DrawList {
  float width = 0;
  float height = 0;
  std::vector<Layer> layers;  // Together they cover the whole picture.

  // `other` is as wide.
  void AddBelow(DrawList other);
};

}  // namespace stallscope::timeline

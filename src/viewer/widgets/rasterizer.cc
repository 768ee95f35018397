#include "viewer/widgets/rasterizer.h"

#include <QFontMetricsF>
#include <QGuiApplication>
#include <QPainter>
#include <cmath>

#include "base/parallel.h"

namespace stallscope::viewer {
namespace {

using timeline::Color;
using timeline::Fill;

constexpr size_t kMostMasks = 4096;

int Snap(float logical, float scale) { return static_cast<int>(logical * scale + 16384.5F) - 16384; }

struct Pixels {
  int left;
  int top;
  int right;
  int bottom;

  static Pixels Of(const timeline::Box& box, float scale) {
    return {Snap(box.left, scale), Snap(box.top, scale), Snap(box.right, scale), Snap(box.bottom, scale)};
  }
  Pixels ClippedTo(Pixels clip) const {
    return {std::max(left, clip.left), std::max(top, clip.top), std::min(right, clip.right),
            std::min(bottom, clip.bottom)};
  }
  bool empty() const { return right <= left || bottom <= top; }
};

uint32_t Blend(uint32_t under, Color color, uint32_t alpha) {
  alpha += alpha >> 7;
  const uint32_t red_blue = ((color & 0xFF00FF) * alpha + (under & 0xFF00FF) * (256 - alpha)) >> 8;
  const uint32_t green = ((color & 0x00FF00) * alpha + (under & 0x00FF00) * (256 - alpha)) >> 8;
  return 0xFF000000 | (red_blue & 0xFF00FF) | (green & 0x00FF00);
}

// One horizontal stripe of the image, which one thread paints.
class Stripe {
 public:
  Stripe(uchar* bits, int width, Pixels area, float scale)
      : bits_(reinterpret_cast<uint32_t*>(bits)), width_(width), area_(area), scale_(scale) {}

  void Paint(const timeline::Layer& layer, const std::vector<const QImage*>& masks) {
    clip_ = Pixels::Of(layer.clip, scale_).ClippedTo(area_);
    if (clip_.empty()) return;
    for (const timeline::Rect& rect : layer.rects) PaintRect(rect);
    if (!layer.polygons.empty()) PaintPolygons(layer.polygons);
    for (size_t i = 0; i < masks.size(); ++i) PaintText(layer.texts[i], *masks[i]);
  }

 private:
  uint32_t* Line(int y) const { return bits_ + static_cast<ptrdiff_t>(y) * width_; }

  void PaintRect(const timeline::Rect& rect) {
    Pixels pixels = Pixels::Of(rect.box, scale_);
    pixels.right = std::max(pixels.right, pixels.left + 1);
    pixels.bottom = std::max(pixels.bottom, pixels.top + (rect.box.height() > 0 ? 1 : 0));
    pixels = pixels.ClippedTo(clip_);
    if (pixels.empty()) return;
    if (rect.fill != Fill::kSolid) return Hatch(pixels, rect);
    const Color color = rect.color;
    const int count = pixels.right - pixels.left;
    uint32_t* line = Line(pixels.top) + pixels.left;
    const ptrdiff_t stride = width_;
    for (int y = pixels.top; y < pixels.bottom; ++y, line += stride) {
      if (color >> 24 != 0xFF) {
        for (int x = 0; x < count; ++x) line[x] = Blend(line[x], color, color >> 24);
      } else if (count == 1) {
        *line = color;
      } else if (count >= 32 && y > pixels.top) {
        std::copy_n(line - stride, count, line);
      } else {
        std::fill_n(line, count, color);
      }
    }
  }

  void Hatch(Pixels pixels, const timeline::Rect& rect) {
    const int period = std::max(3, Snap(timeline::kHatchPeriod, scale_));
    const int thickness = std::max(1, Snap(1, scale_));
    for (int y = pixels.top; y < pixels.bottom; ++y) {
      for (int direction = 0; direction < (rect.fill == Fill::kCrossHatch ? 2 : 1); ++direction) {
        const int phase = direction == 0 ? period - y % period : y % period;
        for (int start = (pixels.left / period - 2) * period + phase; start < pixels.right; start += period) {
          for (int x = std::max(start, pixels.left); x < std::min(start + thickness, pixels.right); ++x) {
            Line(y)[x] = Blend(Line(y)[x], rect.color, rect.color >> 24);
          }
        }
      }
    }
  }

  void PaintPolygons(const std::vector<timeline::Polygon>& polygons) {
    QImage part(reinterpret_cast<uchar*>(Line(clip_.top) + clip_.left), clip_.right - clip_.left,
                clip_.bottom - clip_.top, width_ * 4, QImage::Format_RGB32);
    QPainter painter(&part);
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(Qt::NoPen);
    painter.translate(-clip_.left, -clip_.top);
    painter.scale(scale_, scale_);
    for (const timeline::Polygon& polygon : polygons) {
      QPolygonF points;
      for (const timeline::Point point : polygon.points) points.append({point.x, point.y});
      painter.setBrush(QColor::fromRgba(polygon.color));
      painter.drawPolygon(points);
    }
  }

  void PaintText(const timeline::Text& text, const QImage& mask) {
    const int left = Snap(text.at.x, scale_) - (text.align_right ? mask.width() : 0);
    const int top = Snap(text.at.y, scale_) - mask.height() / 2;
    const Pixels pixels = Pixels{left, top, left + mask.width(), top + mask.height()}.ClippedTo(clip_);
    for (int y = pixels.top; y < pixels.bottom; ++y) {
      const uchar* coverage = mask.constScanLine(y - top);
      uint32_t* line = Line(y);
      for (int x = pixels.left; x < pixels.right; ++x) {
        if (coverage[x - left] != 0) line[x] = Blend(line[x], text.color, coverage[x - left]);
      }
    }
  }

  uint32_t* bits_;
  int width_;
  Pixels area_;
  float scale_;
  Pixels clip_{};
};

QFont Scaled(QFont font, timeline::Font style, float scale) {
  // An image has 96 dots an inch. Points, unlike pixels, may be fractions.
  font.setPointSizeF(timeline::PixelSizeOf(style) * scale * 0.75);
  return font;
}

QImage NewMask(int width, int height) {
  constexpr int kDotsPerMeter = 3780;
  QImage mask(width, height, QImage::Format_Alpha8);
  mask.setDotsPerMeterX(kDotsPerMeter);
  mask.setDotsPerMeterY(kDotsPerMeter);
  mask.fill(0);
  return mask;
}

}  // namespace

Rasterizer::Rasterizer() {
  for (QFont& font : fonts_) {
    font = QGuiApplication::font();
    font.setHintingPreference(QFont::PreferVerticalHinting);
    font.setStyleStrategy(
        static_cast<QFont::StyleStrategy>(font.styleStrategy() | QFont::NoSubpixelAntialias));
  }
  fonts_[static_cast<size_t>(timeline::Font::kBold)].setWeight(QFont::DemiBold);
  constexpr float kLarge = 10;
  const QImage device = NewMask(1, 1);
  const QFontMetricsF measured(Scaled(fonts_[0], timeline::Font::kNormal, kLarge), &device);
  for (char c = ' '; c < 0x7F; ++c) {
    metrics_.ascii[c] = static_cast<float>(measured.horizontalAdvance(QLatin1Char(c))) /
                        timeline::PixelSizeOf(timeline::Font::kNormal) / kLarge * 1.04F;
  }
  const QString sample = "The quick brown fox jumps over the lazy dog.exe";
  const QFont& bold = fonts_[static_cast<size_t>(timeline::Font::kBold)];
  metrics_.bold = static_cast<float>(
      QFontMetricsF(Scaled(bold, timeline::Font::kNormal, kLarge), &device).horizontalAdvance(sample) /
      std::max(1.0, measured.horizontalAdvance(sample)));
}

const QImage& Rasterizer::MaskOf(const timeline::Text& text, float scale) {
  const auto [entry, is_new] = masks_.try_emplace(static_cast<char>(text.font) + text.text);
  if (!is_new) return entry->second;
  const QString string = QString::fromStdString(text.text);
  const float size = timeline::PixelSizeOf(text.font) * scale;
  const QFont font = Scaled(fonts_[static_cast<size_t>(text.font)], text.font, scale);
  const QImage device = NewMask(1, 1);
  const int half_height = static_cast<int>(std::ceil(size * 0.7F));
  QImage mask =
      NewMask(static_cast<int>(QFontMetricsF(font, &device).horizontalAdvance(string)) + 2, 2 * half_height);
  QPainter painter(&mask);
  painter.setFont(font);
  painter.drawText(0, half_height + Snap(size * 0.36F, 1), string);
  painter.end();
  // An image that was painted on keeps its paint engine, which is large and slow to free. A copy has none.
  return entry->second = mask.copy();
}

const QImage& Rasterizer::Paint(const timeline::DrawList& list, float scale) {
  const QSize size(std::max(1, Snap(list.width, scale)), std::max(1, Snap(list.height, scale)));
  if (image_.size() != size) image_ = QImage(size, QImage::Format_RGB32);
  if (image_.isNull()) throw std::bad_alloc();
  image_.setDevicePixelRatio(scale);
  if (std::exchange(mask_scale_, scale) != scale || masks_.size() > kMostMasks) masks_.clear();
  std::vector<std::vector<const QImage*>> masks(list.layers.size());
  for (size_t layer = 0; layer < masks.size(); ++layer) {
    for (const timeline::Text& text : list.layers[layer].texts) masks[layer].push_back(&MaskOf(text, scale));
  }
  uchar* const bits = image_.bits();
  const int stripes = static_cast<int>(std::min<size_t>(4 * WorkerCount(), 16));
  ParallelFor(stripes, [&](size_t number) {
    const int index = static_cast<int>(number);
    Stripe stripe(bits, size.width(),
                  {0, size.height() * index / stripes, size.width(), size.height() * (index + 1) / stripes},
                  scale);
    for (size_t layer = 0; layer < masks.size(); ++layer) stripe.Paint(list.layers[layer], masks[layer]);
  });
  return image_;
}

}  // namespace stallscope::viewer

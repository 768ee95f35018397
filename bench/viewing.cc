#include "viewing.h"

#include <fmt/core.h>

#include <QPainter>

#include "base/text.h"
#include "measure.h"
#include "timeline/paint.h"
#include "viewer/widgets/rasterizer.h"

namespace stallscope::bench {
namespace {

// The same picture as any Qt program would paint it.
void PaintWithQPainter(const timeline::DrawList& list, QImage& image) {
  QPainter painter(&image);
  for (const timeline::Layer& layer : list.layers) {
    for (const timeline::Rect& rect : layer.rects)
      painter.fillRect(QRectF(rect.box.left, rect.box.top, rect.box.width(), rect.box.height()),
                       QColor::fromRgba(rect.color));
    for (const timeline::Text& text : layer.texts)
      painter.drawText(QPointF(text.at.x, text.at.y), QString::fromStdString(text.text));
  }
}

}  // namespace

// Zooms from the whole trace down to a microsecond, and pans at each step. Every thread is shown. It does
// so at the top, and again scrolled to the busiest process.
void MeasureDrawing(const std::shared_ptr<const Trace>& trace, double target) {
  std::optional<timeline::View> view;
  Row("building the lanes, once", MillisecondsOf([&] { view.emplace(timeline::BuildTimeline(trace)); }),
      "ms");
  view->Resize(1920, 1080);
  view->SetLevel(timeline::kHighestLevel);
  viewer::Rasterizer rasterizer;
  QImage image(1920, 1080, QImage::Format_RGB32);
  std::vector<double> ours;
  std::vector<double> peers;
  const timeline::Layout layout = view->Arrange();
  const auto thread = std::ranges::find_if(layout.placed, [](const timeline::Placed& place) {
    return place.lane != nullptr && place.lane->kind == timeline::LaneKind::kThread;
  });
  for (const float scroll : {0.0F, thread->box.top - layout.scroll_top}) {
    view->ShowAll();
    view->ScrollTo(scroll);
    rasterizer.Paint(timeline::Paint(*view, rasterizer.metrics()), 1);
    while (view->range().length() > kMicrosecond) {
      for (int step = 0; step < 8; ++step) {
        ours.push_back(MillisecondsOf([&] {
          step == 0 ? view->Zoom(1.4) : view->Pan(ours.size() % 32 < 16 ? 0.1 : -0.1);
          rasterizer.Paint(timeline::Paint(*view, rasterizer.metrics()), 1);
        }));
      }
      peers.push_back(MillisecondsOf([&] { PaintWithQPainter(timeline::Paint(*view), image); }));
    }
  }
  Row("peer: the same pictures by QPainter, slowest", Percentile(peers, 1), "ms");
  Row("pan or zoom, median", Percentile(ours, 0.5), "ms");
  Row("pan or zoom, 99th percentile", Percentile(ours, 0.99), "ms",
      fmt::format("at most {}: {}", target, Verdict(Percentile(ours, 0.99) <= target)));
  Row(fmt::format("pan or zoom, slowest of {}", ours.size()), Percentile(ours, 1), "ms");
}

void MeasurePaths(const Trace& trace) {
  std::vector<double> times;
  size_t most_segments = 0;
  constexpr size_t kMostFrames = 40;
  const auto is_frame = [&](const Zone& zone) { return trace.strings[zone.name] == "frame"; };
  const size_t step = std::ranges::count_if(trace.zones.all, is_frame) / kMostFrames + 1;
  size_t frames = 0;
  for (const Zone& zone : trace.zones.all) {
    if (!is_frame(zone) || frames++ % step != 0) continue;
    times.push_back(MillisecondsOf([&] {
      const PathAccount account = AccountFor(trace, TargetOf(trace, trace.zones.all.IdOf(zone)));
      TellStory(trace, account);
      most_segments = std::max(most_segments, account.path.segments.size());
    }));
  }
  if (times.empty()) return;
  Row(fmt::format("critical path, slowest of {} frames", times.size()), Percentile(times, 1), "ms",
      fmt::format("up to {} segments; under 50: {}", FormatCount(most_segments),
                  Verdict(Percentile(times, 1) < 50)));
}

}  // namespace stallscope::bench

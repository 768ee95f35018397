// The overview above a TimelineWidget's lanes and the footer under them.
#pragma once

#include <QWidget>

#include "timeline/footer.h"
#include "timeline/overview_strip.h"
#include "viewer/widgets/rasterizer.h"

namespace stallscope::viewer {

class TimelineWidget;

// Paints a draw list of its timeline's view.
class TimelineStrip : public QWidget {
 public:
  explicit TimelineStrip(TimelineWidget& timeline);

 protected:
  virtual timeline::DrawList Draw(const timeline::View& view) = 0;
  virtual timeline::Tooltip TooltipAt(const timeline::View& view, timeline::Point point) = 0;
  void paintEvent(QPaintEvent* event) override;
  bool event(QEvent* event) override;

  TimelineWidget& timeline_;
  Rasterizer rasterizer_;
};

class OverviewStrip : public TimelineStrip {
 public:
  using TimelineStrip::TimelineStrip;

 protected:
  timeline::DrawList Draw(const timeline::View& view) override;
  timeline::Tooltip TooltipAt(const timeline::View& view, timeline::Point point) override;
  void mousePressEvent(QMouseEvent* event) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;

 private:
  struct Drag {
    timeline::Point from;
    timeline::OverviewHit hit;
    TimeRange shown;
    bool moved = false;
  };

  std::optional<Drag> drag_;
};

class FooterStrip : public TimelineStrip {
 public:
  using TimelineStrip::TimelineStrip;

 protected:
  timeline::DrawList Draw(const timeline::View& view) override;
  timeline::Tooltip TooltipAt(const timeline::View& view, timeline::Point point) override;
  void mouseMoveEvent(QMouseEvent* event) override;
  void mouseReleaseEvent(QMouseEvent* event) override;

 private:
  timeline::FooterText::Link LinkAt(QPointF position);
};

}  // namespace stallscope::viewer

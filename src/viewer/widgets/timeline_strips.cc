#include "viewer/widgets/timeline_strips.h"

#include <QMouseEvent>
#include <QPainter>
#include <cmath>

#include "viewer/widgets/time_input.h"
#include "viewer/widgets/timeline_widget.h"

namespace stallscope::viewer {

using timeline::FooterText;
using timeline::OverviewHit;
using timeline::View;

TimelineStrip::TimelineStrip(TimelineWidget& timeline) : QWidget(&timeline), timeline_(timeline) {
  setMouseTracking(true);
}

void TimelineStrip::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  const View* view = timeline_.view();
  if (view == nullptr) return painter.fillRect(rect(), palette().base());
  painter.drawImage(0, 0, rasterizer_.Paint(Draw(*view), view->scale()));
}

bool TimelineStrip::event(QEvent* event) {
  const View* view = timeline_.view();
  if (event->type() != QEvent::ToolTip || view == nullptr) return QWidget::event(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  ShowTooltip(TooltipAt(*view, PointOf(help->pos())), view->options.dark, *help, *this);
  return true;
}

timeline::DrawList OverviewStrip::Draw(const View& view) {
  return timeline::PaintOverview(view, rasterizer_.metrics());
}

timeline::Tooltip OverviewStrip::TooltipAt(const View& view, timeline::Point point) {
  return timeline::TooltipOfOverview(view, point);
}

void OverviewStrip::mousePressEvent(QMouseEvent* event) {
  const View* view = timeline_.view();
  const timeline::Point point = PointOf(event->position());
  if (view != nullptr && event->button() == Qt::LeftButton)
    drag_ = Drag{point, timeline::HitOverview(*view, point), view->range()};
}

void OverviewStrip::mouseMoveEvent(QMouseEvent* event) {
  using enum OverviewHit::Part;
  const View* view = timeline_.view();
  if (view == nullptr) return;
  const timeline::Point point = PointOf(event->position());
  if (!event->buttons().testFlag(Qt::LeftButton)) drag_.reset();
  if (!drag_) {
    const OverviewHit hit = timeline::HitOverview(*view, point);
    if (hit.part == kStart || hit.part == kEnd) return setCursor(Qt::SizeHorCursor);
    if (hit.part == kInside) return setCursor(Qt::OpenHandCursor);
    return setCursor(hit.frame || hit.stall || hit.part == kShowAll ? Qt::PointingHandCursor
                                                                    : Qt::ArrowCursor);
  }
  drag_->moved = drag_->moved || std::abs(point.x - drag_->from.x) >= 3;
  if (!drag_->moved || drag_->hit.part == kMargin || drag_->hit.part == kShowAll) return;
  const TimeRange range =
      timeline::DraggedRange(drag_->hit, drag_->shown, timeline::TimeInOverview(*view, point.x));
  if (!range.empty()) timeline_.Change([&](View& changed) { changed.Show(range); });
}

void OverviewStrip::mouseReleaseEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return;
  const std::optional<Drag> drag = std::exchange(drag_, std::nullopt);
  if (!drag || drag->moved || timeline_.view() == nullptr) return;
  // The chart may have changed since the press.
  const OverviewHit hit = timeline::HitOverview(*timeline_.view(), drag->from);
  if (hit.frame && timeline_.on_frame_wanted) return timeline_.on_frame_wanted(*hit.frame);
  if (hit.stall && timeline_.on_stall_wanted) return timeline_.on_stall_wanted(*hit.stall);
  if (hit.part == OverviewHit::Part::kShowAll) return timeline_.Change(&View::ShowAll);
  if (hit.part != OverviewHit::Part::kMargin) timeline_.Change([&](View& view) { view.CenterOn(hit.ts); });
}

void OverviewStrip::wheelEvent(QWheelEvent* event) {
  timeline_.Change([&](View& view) {
    const Time ts = timeline::TimeInOverview(view, PointOf(event->position()).x);
    ApplyTimeWheel(*event, std::clamp(ts, view.range().start, view.range().end), view);
  });
}

timeline::DrawList FooterStrip::Draw(const View& view) {
  return timeline::PaintFooter(view, rasterizer_.metrics());
}

timeline::Tooltip FooterStrip::TooltipAt(const View& view, timeline::Point point) {
  const std::vector<FooterText> texts = timeline::FooterOf(view, rasterizer_.metrics());
  const bool is_on_missing =
      texts.back().link == FooterText::Link::kMissing && point.x >= texts[texts.size() - 2].box.left;
  return is_on_missing ? timeline::TooltipOfMissing(view) : timeline::Tooltip();
}

FooterText::Link FooterStrip::LinkAt(QPointF position) {
  if (timeline_.view() == nullptr) return FooterText::Link::kNone;
  for (const FooterText& text : timeline::FooterOf(*timeline_.view(), rasterizer_.metrics())) {
    if (text.box.Contains(PointOf(position))) return text.link;
  }
  return FooterText::Link::kNone;
}

void FooterStrip::mouseMoveEvent(QMouseEvent* event) {
  setCursor(LinkAt(event->position()) == FooterText::Link::kNone ? Qt::ArrowCursor : Qt::PointingHandCursor);
}

void FooterStrip::mouseReleaseEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return;
  const FooterText::Link link = LinkAt(event->position());
  if (link == FooterText::Link::kAllThreads)
    timeline_.Change([](View& view) { view.SetLevel(timeline::kHighestLevel); });
  if (link == FooterText::Link::kShortList) timeline_.Change(&View::ShowShortList);
  if (link == FooterText::Link::kMissing) {
    QHelpEvent help(QEvent::ToolTip, event->position().toPoint(), event->globalPosition().toPoint());
    TimelineStrip::event(&help);
  }
}

}  // namespace stallscope::viewer

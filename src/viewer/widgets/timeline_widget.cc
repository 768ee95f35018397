#include "viewer/widgets/timeline_widget.h"

#include <QApplication>
#include <QMenu>
#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>

#include <cmath>

#include "base/text.h"
#include "timeline/paint.h"
#include "timeline/pointing.h"
#include "viewer/widgets/time_input.h"
#include "viewer/widgets/timeline_strips.h"

namespace stallscope::viewer {
namespace {

using timeline::Hit;
using timeline::Item;
using timeline::View;

constexpr float kLineStep = 23;

bool IsClickable(const Hit& hit) {
  return hit.place.lane == nullptr || hit.button != Hit::Button::kNone ||
         (hit.item && hit.item != Item::kWait);
}

void SetStacks(ThreadId thread, timeline::StackRows::Mode mode, View& view) {
  view.stacks.Set(thread, mode);
  const timeline::Layout layout = view.Arrange();
  if (const timeline::Placed* place = layout.FindThread(thread); place != nullptr && place->hides_stacks)
    view.ToggleRows(*place->lane);
  if (view.selected() && view.selected()->item == Item::kStackBar) view.Select({});
  view.ScrollTo(view.scroll());
}

// A menu takes '&' as the mark of a shortcut.
QString MenuText(std::string_view text) {
  return QString::fromStdString(Printable(text.substr(0, 60))).replace("&", "&&");
}

}  // namespace

TimelineWidget::TimelineWidget() : overview_(new OverviewStrip(*this)), footer_(new FooterStrip(*this)) {
  overview_->setObjectName("overview");
  footer_->setObjectName("footer");
  setFrameShape(QFrame::NoFrame);
  setViewportMargins(0, static_cast<int>(timeline::kOverviewHeight), 0,
                     static_cast<int>(timeline::kFooterHeight));
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  setContextMenuPolicy(Qt::PreventContextMenu);  // The right button also drags, so the menu opens on release.
  viewport()->setMouseTracking(true);
  viewport()->setAttribute(Qt::WA_OpaquePaintEvent);
}

void TimelineWidget::SetView(std::optional<View> view) {
  view_ = std::move(view);
  drag_.reset();
  Change([this](View&) { FitView(); });
}

void TimelineWidget::FitView() {
  view_->Resize(static_cast<float>(viewport()->width()), static_cast<float>(viewport()->height()),
                static_cast<float>(devicePixelRatioF()));
}

void TimelineWidget::Change(const std::function<void(View&)>& change) {
  if (view_) {
    change(*view_);
    view_->FillBlankRoom();
    SyncScrollBar();
  }
  for (QWidget* part : {overview_, viewport(), footer_}) part->update();
  if (on_changed) on_changed();
}

void TimelineWidget::SyncScrollBar() {
  syncing_ = true;
  const timeline::Layout layout = view_->Arrange();
  const float page = view_->height() - layout.scroll_top;
  QScrollBar* bar = verticalScrollBar();
  bar->setRange(0, static_cast<int>(std::max(0.0F, layout.scroll_height - page)));
  bar->setPageStep(std::max(1, static_cast<int>(page)));
  bar->setSingleStep(static_cast<int>(kLineStep));
  bar->setValue(static_cast<int>(view_->scroll()));
  bar->setEnabled(bar->maximum() > 0);
  syncing_ = false;
}

void TimelineWidget::scrollContentsBy(int /*dx*/, int /*dy*/) {
  if (!syncing_) Change([&](View& view) { view.ScrollTo(static_cast<float>(verticalScrollBar()->value())); });
}

void TimelineWidget::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  if (!view_) return painter.fillRect(rect(), palette().base());
  // The window may have moved to a screen of another scale.
  if (view_->scale() != static_cast<float>(devicePixelRatioF())) FitView();
  painter.drawImage(0, 0, rasterizer_.Paint(timeline::Paint(*view_, rasterizer_.metrics()), view_->scale()));
}

void TimelineWidget::resizeEvent(QResizeEvent* /*event*/) {
  const QRect lanes = viewport()->geometry();
  overview_->setGeometry(lanes.left(), 0, lanes.width(), lanes.top());
  footer_->setGeometry(lanes.left(), lanes.bottom() + 1, lanes.width(),
                       static_cast<int>(timeline::kFooterHeight));
  Change([this](View&) { FitView(); });
}

void TimelineWidget::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  const bool control = event->modifiers().testFlag(Qt::ControlModifier);
  Change([&](View& view) {
    const float page = std::max(view.height() - view.Arrange().scroll_top - kLineStep, kLineStep);
    if (key == Qt::Key_Up || key == Qt::Key_Down) {
      view.ScrollTo(view.scroll() + (key == Qt::Key_Up ? -1.0F : 1.0F) * (control ? page : kLineStep));
    } else if (key == Qt::Key_PageUp || key == Qt::Key_PageDown) {
      view.ScrollTo(view.scroll() + (key == Qt::Key_PageUp ? -page : page));
    } else if (!ApplyTimeKey(*event, view)) {
      event->ignore();
    }
  });
}

void TimelineWidget::wheelEvent(QWheelEvent* event) {
  const QPointF notches = QPointF(event->angleDelta()) / QWheelEvent::DefaultDeltasPerStep;
  const timeline::Point point = PointOf(event->position());
  Change([&](View& view) {
    const bool shift = event->modifiers().testFlag(Qt::ShiftModifier);
    if (shift || point.x < view.plot().left || point.x > view.plot().right) {
      view.ScrollTo(view.scroll() -
                    static_cast<float>(notches.y() + (shift ? notches.x() : 0)) * 3 * kLineStep);
    } else {
      ApplyTimeWheel(*event, view.TimeAt(point.x), view);
    }
  });
}

void TimelineWidget::mousePressEvent(QMouseEvent* event) {
  const timeline::Point point = PointOf(event->position());
  if (view_ && !drag_) drag_ = Drag{event->button(), point, view_->TimeAt(point.x), view_->scroll()};
}

void TimelineWidget::mouseMoveEvent(QMouseEvent* event) {
  if (!view_) return;
  const timeline::Point point = PointOf(event->position());
  if (drag_ && !event->buttons().testFlag(drag_->button)) drag_.reset();
  if (drag_ && std::hypot(point.x - drag_->from.x, point.y - drag_->from.y) >= 4) drag_->moved = true;
  if (!drag_) {
    const std::optional<Hit> hit = view_->HitTest(point);
    viewport()->setCursor(hit && IsClickable(*hit) ? Qt::PointingHandCursor : Qt::ArrowCursor);
    if (!tracks_mouse) return;
  }
  Change([&](View& view) {
    const Time ts = view.TimeAt(point.x);
    if (drag_ && drag_->moved && drag_->button == Qt::LeftButton && drag_->from.y >= timeline::kRulerHeight) {
      view.SelectBetween(drag_->anchor, ts);
    } else if (drag_ && drag_->moved) {
      viewport()->setCursor(Qt::ClosedHandCursor);
      view.CenterOn(view.range().start + view.range().length() / 2 + (drag_->anchor - ts));
      if (drag_->button != Qt::LeftButton) view.ScrollTo(drag_->scroll + drag_->from.y - point.y);
    }
    if (tracks_mouse) view.tracked = view.TimeAt(point.x);
  });
}

void TimelineWidget::mouseReleaseEvent(QMouseEvent* event) {
  if (!drag_ || drag_->button != event->button()) return;
  const Drag drag = *std::exchange(drag_, std::nullopt);
  viewport()->unsetCursor();
  if (drag.moved) return;
  if (drag.button == Qt::LeftButton) Click(drag.from);
  if (drag.button == Qt::RightButton) ShowMenu(drag.from, event->globalPosition().toPoint());
}

void TimelineWidget::Click(timeline::Point point) {
  Change([&](View& view) {
    const std::optional<Hit> hit = view.HitTest(point);
    if (hit && hit->button == Hit::Button::kThreadsOfArea) return view.ToggleThreads(*hit->place.area);
    if (hit && hit->button == Hit::Button::kRowsOfLane) return view.ToggleRows(*hit->place.lane);
    if (hit && hit->item == Item::kStackToggle)
      return SetStacks(static_cast<ThreadId>(hit->place.lane->id),
                       static_cast<timeline::StackRows::Mode>(hit->id), view);
    if (hit && hit->place.lane == nullptr) return view.ToggleFold(*hit->place.area);
    view.selected_range.reset();
    view.search_match = {};
    if (hit && hit->item == Item::kFrame) return on_frame_wanted(hit->id);
    if (hit && hit->item && view.selected() && view.selected()->id == hit->id) {
      // Clicking it again is news too: it brings its details back to the front.
      view.Select({});
      if (on_changed) on_changed();
    }
    view.Select(hit);
  });
}

void TimelineWidget::ShowMenu(timeline::Point point, QPoint global) {
  const std::optional<Hit> hit = view_->HitTest(point);
  const std::optional<TimeRange> range = view_->selected_range;
  if (!on_path_wanted || (!hit && !range)) return;
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  // The menu outlives this call, and a load may finish while it is open.
  const auto add = [&, timeline = &view_->timeline()](const QString& text,
                                                      const std::function<void(View&)>& act) {
    menu->addAction(text, [=, this] {
      Change([&](View& view) { return &view.timeline() == timeline ? act(view) : void(); });
    });
  };
  if (range) {
    add("Zoom to the Selection", &View::ShowSelection);
    add("Clear the Selection", [](View& view) { view.selected_range.reset(); });
    menu->addSeparator();
  }
  if (hit) FillMenu(*hit, *menu, add);
  menu->popup(global);
}

void TimelineWidget::FillMenu(const Hit& hit, QMenu& menu, const AddCommand& add) {
  const Trace& trace = view_->trace();
  const std::optional<TimeRange> range = view_->selected_range;
  if (hit.item == Item::kZone) {
    const PathTarget target = TargetOf(trace, static_cast<ZoneId>(hit.id));
    add("Calculate Critical Path for " + MenuText(trace.ZoneName(target.zone)),
        [=, this](View&) { on_path_wanted(target); });
    add("Zoom to This Zone", [=](View& view) { view.ShowWithMargin(target.range); });
  }
  if (hit.place.lane != nullptr && hit.place.lane->kind == timeline::Lane::Kind::kThread) {
    const PathTarget target{static_cast<ThreadId>(hit.place.lane->id), range.value_or(view_->range())};
    add(QString("Calculate Critical Path of This Thread over the ") + (range ? "Selection" : "View"),
        [=, this](View&) { on_path_wanted(target); });
    using enum timeline::StackRows::Mode;
    for (const auto& [mode, text] :
         {std::pair(kFew, "Show Sampled Stacks"), {kAll, "Show Whole Stacks"}, {kOff, "Hide Stacks"}}) {
      const auto shown = hit.place.hides_stacks ? kOff : view_->stacks.ModeOf(*hit.place.lane);
      if (!timeline::StackRows::CanShow(*hit.place.lane) || shown == mode) continue;
      add(text, [=, chosen = mode](View& view) { SetStacks(target.thread, chosen, view); });
    }
  }
  if (hit.item == Item::kWait) {
    const auto thread = static_cast<ThreadId>(hit.place.lane->id);
    const PathTarget target{thread, timeline::RangeOfWait(trace, thread, hit.id)};
    add("Calculate Critical Path of This Wait", [=, this](View&) { on_path_wanted(target); });
  }
  for (const auto& path : view_->paths()) {
    if (path.get() != hit.place.path) continue;
    add("Zoom to This Path", [=](View& view) { view.ShowWithMargin(path->path.target.range); });
    add("Remove This Path", [=](View& view) { view.RemovePath(*path); });
  }
  menu.addSeparator();
  const timeline::Area* area = hit.place.area;
  add((view_->IsFolded(*area) ? "Show " : "Hide ") + MenuText(area->title),
      [=](View& view) { view.ToggleFold(*area); });
}

bool TimelineWidget::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::Leave && view_ && view_->tracked)
    Change([](View& view) { view.tracked.reset(); });
  if (event->type() != QEvent::ToolTip || !view_) return QAbstractScrollArea::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  ShowTooltip(timeline::TooltipAt(*view_, PointOf(help->pos())), view_->options.dark, *help, *viewport());
  return true;
}

}  // namespace stallscope::viewer

#include "viewer/stacks/flame_graph.h"

#include <QMouseEvent>
#include <QPainter>
#include <QScrollBar>
#include <algorithm>
#include <cmath>

#include "timeline/theme.h"
#include "viewer/widgets/time_input.h"

namespace stallscope::viewer {
namespace {

constexpr double kMargin = 8;
constexpr double kNarrowestWithText = 28;

}  // namespace

FlameGraph::FlameGraph(Workspace& workspace, CallersWanted show_callers)
    : workspace_(workspace), show_callers_(std::move(show_callers)) {
  setObjectName("flame_graph");
  setAccessibleName("Flame graph");
  setFrameShape(QFrame::NoFrame);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOn);
  viewport()->setMouseTracking(true);
  workspace.Listen(this, Workspace::kTheme, [this](unsigned) { viewport()->update(); });
}

void FlameGraph::Show(ShownStacks shown) {
  const std::vector<std::string> path =
      shown_.tree ? shown_.tree->PathTo(zoomed_) : std::vector<std::string>();
  shown_ = std::move(shown);
  ZoomTo(shown_.tree ? shown_.tree->Follow(path) : 0);
}

void FlameGraph::ZoomTo(uint32_t row) {
  zoomed_ = row;
  hovered_.reset();
  Arrange();
}

void FlameGraph::Arrange() {
  levels_.clear();
  viewport()->update();
  if (!shown_.tree) return;
  stacks::CallTree& tree = *shown_.tree;
  const double right = std::max(kMargin + 1, viewport()->width() - kMargin);
  levels_.resize(tree[zoomed_].depth + 1);
  for (uint32_t row = zoomed_; levels_.front().empty(); row = tree[row].parent)
    levels_[tree[row].depth] = {{row, kMargin, right}};
  const double scale =
      (right - kMargin) / static_cast<double>(std::max<Duration>(tree[zoomed_].total.time, 1));
  while (true) {
    std::vector<Frame> level;
    for (const Frame& parent : levels_.back()) {
      const auto [first, count] = tree.ChildrenOf(parent.row);
      double left = parent.left;
      for (uint32_t row = first; row < first + count; ++row) {
        const double width = static_cast<double>(tree[row].total.time) * scale;
        if (width < 1) break;
        level.push_back({row, left, left + width});
        left += width;
      }
    }
    if (level.empty()) break;
    levels_.push_back(std::move(level));
  }
  const int height = static_cast<int>(levels_.size()) * row_height() + static_cast<int>(2 * kMargin);
  verticalScrollBar()->setRange(0, std::max(0, height - viewport()->height()));
  verticalScrollBar()->setPageStep(viewport()->height());
  verticalScrollBar()->setSingleStep(row_height());
}

// On whole device pixels, with a gap to its neighbours where it can spare one.
QRectF FlameGraph::BoxOf(const Frame& frame) const {
  const double ratio = devicePixelRatioF();
  const auto snap = [ratio](double at) { return std::round(at * ratio) / ratio; };
  const double top = kMargin + static_cast<double>((*shown_.tree)[frame.row].depth) * row_height() -
                     verticalScrollBar()->value();
  const double gap = frame.right - frame.left >= 3 ? 1 : 0;
  return {QPointF(snap(frame.left), snap(top)),
          QPointF(snap(frame.right - gap), snap(top + row_height() - 1))};
}

QRectF FlameGraph::PlaceOf(std::string_view label) const {
  QRectF widest;
  for (const std::vector<Frame>& level : levels_) {
    for (const Frame& frame : level) {
      if (shown_.tree->FunctionAt(frame.row).label == label && BoxOf(frame).width() > widest.width())
        widest = BoxOf(frame);
    }
  }
  return widest;
}

std::optional<uint32_t> FlameGraph::RowAt(QPointF point) const {
  const double depth = (point.y() - kMargin + verticalScrollBar()->value()) / row_height();
  if (depth < 0 || depth >= static_cast<double>(levels_.size())) return std::nullopt;
  const std::vector<Frame>& level = levels_[static_cast<size_t>(depth)];
  const auto frame = std::ranges::upper_bound(level, point.x(), {}, &Frame::right);
  if (frame == level.end() || point.x() < frame->left) return std::nullopt;
  return frame->row;
}

// A module has one colour. The label names it too, so the colour is never all that tells two apart.
timeline::Color FlameGraph::ColorOf(uint32_t row, const timeline::Theme& theme) const {
  if (shown_.IsMatch(row)) return theme.selection;
  const stacks::Function& function = shown_.tree->FunctionAt(row);
  const timeline::Color color = function.module.empty() ? timeline::Mix(theme.line, theme.faint_text, 0.25F)
                                                        : timeline::ZoneColor(function.module, theme);
  if (shown_.matches) return timeline::Mix(color, theme.background, 0.72F);
  return timeline::Mix(color, theme.background,
                       (*shown_.tree)[row].depth < (*shown_.tree)[zoomed_].depth ? 0.6F : 0);
}

void FlameGraph::paintEvent(QPaintEvent* /*event*/) {
  const timeline::Theme& theme =
      timeline::ThemeFor(workspace_.view() != nullptr && workspace_.view()->options.dark);
  QPainter painter(viewport());
  painter.fillRect(viewport()->rect(), QColor(theme.background));
  for (const std::vector<Frame>& level : levels_) {
    const QRectF first = BoxOf(level.front());
    if (first.bottom() < 0) continue;
    if (first.top() > viewport()->height()) break;
    for (const Frame& frame : level) {
      const QRectF box = BoxOf(frame);
      timeline::Color color = ColorOf(frame.row, theme);
      if (frame.row == hovered_) color = timeline::Mix(color, theme.text, 0.15F);
      painter.fillRect(box, QColor(color));
      if (box.width() < kNarrowestWithText) continue;
      const QRectF room = box.adjusted(4, 0, -3, 0);
      const stacks::Function& function = shown_.tree->FunctionAt(frame.row);
      QString text = PlainText(stacks::Shortened(function.label));
      // The function says more than its module.
      if (fontMetrics().horizontalAdvance(text) > room.width() && function.label != function.module &&
          function.kind == stacks::Function::Kind::kNamed)
        text =
            PlainText(stacks::Shortened(std::string_view(function.label).substr(function.module.size() + 1)));
      painter.setPen(QColor(timeline::ReadableOn(color)));
      painter.drawText(room, Qt::AlignVCenter | Qt::TextSingleLine,
                       fontMetrics().elidedText(text, Qt::ElideRight, static_cast<int>(room.width())));
    }
  }
}

void FlameGraph::resizeEvent(QResizeEvent* /*event*/) { Arrange(); }

void FlameGraph::mousePressEvent(QMouseEvent* event) {
  if (const std::optional<uint32_t> row = RowAt(event->position()); row && event->button() == Qt::LeftButton)
    ZoomTo(*row);
}

void FlameGraph::mouseMoveEvent(QMouseEvent* event) {
  const std::optional<uint32_t> row = RowAt(event->position());
  if (std::exchange(hovered_, row) != row) viewport()->update();
  viewport()->setCursor(row ? Qt::PointingHandCursor : Qt::ArrowCursor);
}

void FlameGraph::contextMenuEvent(QContextMenuEvent* event) {
  if (const std::optional<uint32_t> row = RowAt(event->pos()); row.value_or(0) != 0)
    ShowFrameMenu(shown_.tree->FunctionAt(*row), show_callers_, event->globalPos(), *this);
}

void FlameGraph::keyPressEvent(QKeyEvent* event) {
  if (zoomed_ != 0 && event->key() == Qt::Key_Escape) return ZoomTo(0);
  if (zoomed_ != 0 && event->key() == Qt::Key_Backspace) return ZoomTo((*shown_.tree)[zoomed_].parent);
  bool is_handled = false;
  workspace_.Change([&](timeline::View& view) { is_handled = ApplyTimeKey(*event, view); });
  if (!is_handled) QAbstractScrollArea::keyPressEvent(event);
}

bool FlameGraph::viewportEvent(QEvent* event) {
  if (event->type() == QEvent::Leave && std::exchange(hovered_, std::nullopt)) viewport()->update();
  if (event->type() != QEvent::ToolTip || workspace_.view() == nullptr)
    return QAbstractScrollArea::viewportEvent(event);
  const auto& help = *static_cast<QHelpEvent*>(event);
  const std::optional<uint32_t> row = RowAt(help.pos());
  ShowTooltip(row ? TooltipOf(*shown_.tree, *row) : timeline::Tooltip(), workspace_.view()->options.dark,
              help, *viewport());
  return true;
}

}  // namespace stallscope::viewer

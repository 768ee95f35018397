#include "viewer/concurrency/page.h"

#include <QGridLayout>
#include <QKeyEvent>

#include "base/text.h"

namespace stallscope::concurrency {
namespace {

constexpr float kFigureMargin = 104;
constexpr int kPageStep = 10;

}  // namespace

ScrollingPlot::ScrollingPlot(viewer::Workspace& workspace)
    : TimePlot(workspace, kLabelMargin, kFigureMargin) {
  setMinimumHeight(80);
  bar_->setPageStep(kPageStep);
  connect(bar_, &QScrollBar::valueChanged, this, [this] { update(); });
}

QWidget* ScrollingPlot::Framed() {
  auto* frame = new QWidget;
  auto* layout = new QGridLayout(frame);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(new viewer::Ruler(workspace(), kLabelMargin, kFigureMargin), 0, 0);
  layout->addWidget(this, 1, 0);
  layout->addWidget(bar_, 1, 1);
  return frame;
}

void ScrollingPlot::Refit() {
  bar_->setRange(0, static_cast<int>(MostScroll()));
  bar_->setEnabled(bar_->maximum() > 0);
  update();
}

void ScrollingPlot::resizeEvent(QResizeEvent* /*event*/) { Refit(); }

void ScrollingPlot::wheelEvent(QWheelEvent* event) {
  constexpr int kAnglePerLane = QWheelEvent::DefaultDeltasPerStep / 3;
  TimePlot::wheelEvent(event);
  if (event->isAccepted()) return;
  event->accept();
  wheel_angle_ += event->angleDelta().y() + event->angleDelta().x();
  bar_->setValue(bar_->value() - wheel_angle_ / kAnglePerLane);
  wheel_angle_ %= kAnglePerLane;
}

void ScrollingPlot::keyPressEvent(QKeyEvent* event) {
  const int key = event->key();
  const bool is_page = key == Qt::Key_PageUp || key == Qt::Key_PageDown;
  if (!is_page && key != Qt::Key_Up && key != Qt::Key_Down) return TimePlot::keyPressEvent(event);
  const int step = is_page || event->modifiers().testFlag(Qt::ControlModifier) ? kPageStep : 1;
  bar_->setValue(bar_->value() + (key == Qt::Key_Up || key == Qt::Key_PageUp ? -step : step));
}

PlotNote::PlotNote(QWidget& plot, const char* name) : QLabel(&plot) {
  setObjectName(name);
  setTextFormat(Qt::PlainText);
  setWordWrap(true);
  setAlignment(Qt::AlignCenter);
  setMargin(10);
  setFrameShape(QFrame::StyledPanel);
  setAutoFillBackground(true);
  setAttribute(Qt::WA_TransparentForMouseEvents);
  plot.installEventFilter(this);
  hide();
}

void PlotNote::Say(const std::string& text) {
  setText(PlainText(text));
  setVisible(!text.empty());
  Place();
}

bool PlotNote::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() == QEvent::Resize) Place();
  return false;
}

void PlotNote::Place() {
  const QRect room = parentWidget()->rect();
  const int wide = std::clamp(room.width() - 2 * static_cast<int>(kLabelMargin) - 24, 240, 620);
  QRect place(0, 0, wide, heightForWidth(wide));
  place.moveCenter(room.center());
  setGeometry(place);
}

TimeRange ReportedRange(const timeline::View& view) { return view.selected_range.value_or(view.range()); }

QString PlainText(std::string_view text) {
  constexpr size_t kLongest = 2000;
  return QString::fromStdString(Printable(text.substr(0, kLongest)));
}

}  // namespace stallscope::concurrency

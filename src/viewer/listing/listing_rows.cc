#include "viewer/listing/listing_rows.h"

#include <QApplication>
#include <QClipboard>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QStandardItemModel>
#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace stallscope::viewer {
namespace {

using listing::RowSet;

constexpr int kPadding = 8;

}  // namespace

QString OneLine(std::string_view text) {
  constexpr size_t kLongest = 1000;
  return QString::fromStdString(Printable(text.substr(0, kLongest))) + (text.size() > kLongest ? "…" : "");
}

ListingRows::ListingRows(const char* name, std::vector<Heading> headings, CellsOf cells_of)
    : headings_(std::move(headings)), cells_of_(std::move(cells_of)) {
  setObjectName(name);
  setFocusPolicy(Qt::StrongFocus);
  auto* titles = new QStandardItemModel(0, static_cast<int>(headings_.size()), this);
  header_->setModel(titles);
  header_->setStretchLastSection(true);
  for (int column = 0; const Heading& heading : headings_) {
    auto* title = new QStandardItem(heading.title);
    title->setTextAlignment((heading.is_number ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter);
    titles->setHorizontalHeaderItem(column, title);
    header_->resizeSection(column++, heading.width * fontMetrics().horizontalAdvance('0') + 2 * kPadding);
  }
  setViewportMargins(0, RowHeight() + 3, 0, 0);
  connect(header_, &QHeaderView::sectionResized, this, [this] { FitScrollBars(); });
}

void ListingRows::Show(uint32_t count, RowSet selection) {
  count_ = count;
  current_ = anchor_ = selection.empty() ? 0 : selection.front();
  FitScrollBars();
  verticalScrollBar()->setValue(static_cast<int>(current_) - RowsInSight() / 2);
  Select(std::move(selection));
}

void ListingRows::Grow(uint32_t count) {
  count_ = count;
  FitScrollBars();
}

void ListingRows::SetEmptyText(const QString& text) {
  empty_text_ = text;
  viewport()->update();
}

void ListingRows::Select(RowSet selection) {
  selection_ = std::move(selection);
  viewport()->update();
  on_selected();
}

int ListingRows::RowsInSight() const { return std::max(1, viewport()->height() / RowHeight()); }

int64_t ListingRows::RowAt(int y) const {
  return verticalScrollBar()->value() +
         static_cast<int64_t>(std::floor(static_cast<double>(y) / RowHeight()));
}

QRect ListingRows::RectOf(uint32_t row) const {
  const int place = std::clamp(static_cast<int>(row) - verticalScrollBar()->value(), -1, RowsInSight() + 1);
  return {0, place * RowHeight(), viewport()->width(), RowHeight()};
}

void ListingRows::FitScrollBars() {
  verticalScrollBar()->setRange(0, std::max(0, static_cast<int>(count_) - RowsInSight()));
  verticalScrollBar()->setPageStep(RowsInSight());
  horizontalScrollBar()->setRange(0, count_ == 0 ? 0 : std::max(0, header_->length() - viewport()->width()));
  horizontalScrollBar()->setPageStep(viewport()->width());
  horizontalScrollBar()->setSingleStep(RowHeight());
  viewport()->update();
}

void ListingRows::resizeEvent(QResizeEvent* /*event*/) {
  const QRect below = viewport()->geometry();
  header_->setGeometry(below.left(), below.top() - viewportMargins().top(), below.width(),
                       viewportMargins().top());
  FitScrollBars();
}

void ListingRows::scrollContentsBy(int /*dx*/, int /*dy*/) {
  header_->setOffset(horizontalScrollBar()->value());
  viewport()->update();
}

void ListingRows::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(viewport());
  if (count_ == 0) {
    painter.setPen(palette().placeholderText().color());
    return painter.drawText(viewport()->rect().adjusted(24, 0, -24, 0), Qt::AlignCenter | Qt::TextWordWrap,
                            empty_text_);
  }
  const auto first = static_cast<uint32_t>(verticalScrollBar()->value());
  for (uint32_t row = first; row < std::min(count_, first + RowsInSight() + 1); ++row) {
    const QRect line = RectOf(row);
    const bool is_selected = selection_.Contains(row);
    if (is_selected) painter.fillRect(line, palette().highlight());
    painter.setPen(palette().color(is_selected ? QPalette::HighlightedText : QPalette::Text));
    for (int column = 0; const std::string& text : Cells(row)) {
      const QRect cell(header_->sectionViewportPosition(column) + kPadding, line.top(),
                       header_->sectionSize(column) - 2 * kPadding, line.height());
      painter.drawText(cell,
                       (headings_[column++].is_number ? Qt::AlignRight : Qt::AlignLeft) | Qt::AlignVCenter,
                       fontMetrics().elidedText(OneLine(text), Qt::ElideRight, cell.width()));
    }
  }
}

void ListingRows::Reveal(uint32_t row) {
  const int place = static_cast<int>(row);
  verticalScrollBar()->setValue(std::clamp(verticalScrollBar()->value(), place - RowsInSight() + 1, place));
}

void ListingRows::GoTo(int64_t row, Qt::KeyboardModifiers modifiers) {
  if (count_ == 0) return;
  current_ = static_cast<uint32_t>(std::clamp<int64_t>(row, 0, count_ - 1));
  Reveal(current_);
  const bool extends = modifiers.testFlag(Qt::ShiftModifier);
  if (!extends) anchor_ = current_;
  RowSet wanted = modifiers.testFlag(Qt::ControlModifier) ? selection_ : RowSet();
  if (!extends && wanted.Contains(current_)) {
    wanted.Remove(current_);
  } else {
    wanted.Add(std::min(anchor_, current_), std::max(anchor_, current_) + 1);
  }
  Select(std::move(wanted));
}

void ListingRows::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton) return;
  const int64_t row = RowAt(event->position().toPoint().y());
  if (row < count_) return GoTo(row, event->modifiers());
  Select({});
}

void ListingRows::mouseMoveEvent(QMouseEvent* event) {
  const int64_t row = RowAt(event->position().toPoint().y());
  if (event->buttons().testFlag(Qt::LeftButton) && !selection_.empty() && row != current_)
    GoTo(row, event->modifiers() | Qt::ShiftModifier);
}

void ListingRows::mouseDoubleClickEvent(QMouseEvent* event) {
  const int64_t row = RowAt(event->position().toPoint().y());
  if (event->button() != Qt::LeftButton || row < 0 || row >= count_) return;
  if (event->modifiers() != Qt::NoModifier) return mousePressEvent(event);
  GoTo(row, {});
  on_activated(current_);
}

void ListingRows::keyPressEvent(QKeyEvent* event) {
  if (event->matches(QKeySequence::SelectAll)) return SelectAll();
  if (event->matches(QKeySequence::Copy)) return Copy();
  const Qt::KeyboardModifiers shift = event->modifiers() & Qt::ShiftModifier;
  const int64_t row = current_;
  const int key = event->key();
  if (key == Qt::Key_Up) return GoTo(row - 1, shift);
  if (key == Qt::Key_Down) return GoTo(selection_.empty() ? row : row + 1, shift);
  if (key == Qt::Key_PageUp) return GoTo(row - RowsInSight(), shift);
  if (key == Qt::Key_PageDown) return GoTo(row + RowsInSight(), shift);
  if (key == Qt::Key_Home) return GoTo(0, shift);
  if (key == Qt::Key_End) return GoTo(count_, shift);
  if (selection_.empty()) return event->ignore();
  if (key == Qt::Key_Return || key == Qt::Key_Enter) return on_activated(current_);
  if (key == Qt::Key_Delete) return on_delete();
  if (key == Qt::Key_Escape) return Select({});
  event->ignore();
}

void ListingRows::Copy() const {
  constexpr uint32_t kMostRows = 10'000;  // Each is decoded while the window waits.
  if (selection_.empty()) return;
  std::string text;
  selection_.ForEach(
      [&](uint32_t row) {
        for (const std::string& cell : Cells(row)) text += Printable(cell) + '\t';
        text.back() = '\n';
      },
      kMostRows);
  if (selection_.size() > kMostRows)
    text += "… and " + FormatCount(selection_.size() - kMostRows) + " more\n";
  QApplication::clipboard()->setText(QString::fromStdString(text));
}

}  // namespace stallscope::viewer

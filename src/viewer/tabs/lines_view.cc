#include "viewer/tabs/lines_view.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <QStyledItemDelegate>
#include <set>

#include "base/text.h"
#include "query/csv.h"
#include "viewer/widgets/rich_text.h"

namespace stallscope::viewer::tabs {
namespace {

using tables::Line;

constexpr size_t kLongestShown = 2000;
constexpr int kArrowWidth = 20;
constexpr QRgb kGold = 0xFFE2A910;

QString Shown(const std::string& cell) {
  return QString::fromStdString(Printable(std::string_view(cell).substr(0, kLongestShown)));
}

int IndentOf(const Line& line) { return 9 * static_cast<int>(line.indent); }

}  // namespace

class LinesView::Model : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;

  void Replace(std::vector<Heading> new_headings, std::vector<Line> new_lines) {
    beginResetModel();
    headings = std::move(new_headings);
    lines = std::move(new_lines);
    endResetModel();
  }
  int rowCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(lines.size());
  }
  int columnCount(const QModelIndex& parent) const override {
    return parent.isValid() ? 0 : static_cast<int>(headings.size());
  }

  QVariant data(const QModelIndex& index, int role) const override {
    const std::string& cell = lines[index.row()].cells[index.column()];
    if (role == Qt::DisplayRole) return Shown(cell);
    if (role == Qt::ToolTipRole && cell.size() > 24)
      return "<qt>" + Html(std::string_view(cell).substr(0, kLongestShown)) + "</qt>";
    return role == Qt::TextAlignmentRole ? headerData(index.column(), Qt::Horizontal, role) : QVariant();
  }

  QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override {
    if (section < 0 || section >= std::ssize(headings)) return {};
    if (role == Qt::DisplayRole) return headings[section].title;
    if (role == Qt::ToolTipRole && !headings[section].about.empty())
      return "<qt>" + Html(headings[section].about) + "</qt>";
    if (role != Qt::TextAlignmentRole) return {};
    return static_cast<int>(Qt::AlignVCenter |
                            (headings[section].is_number ? Qt::AlignRight : Qt::AlignLeft));
  }

  std::vector<Heading> headings;
  std::vector<Line> lines;
};

// Puts the arrow and the indent before a group's label.
class LinesView::Delegate : public QStyledItemDelegate {
 public:
  explicit Delegate(LinesView& view) : QStyledItemDelegate(&view), view_(view) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& given, const QModelIndex& index) const override {
    QStyleOptionViewItem option = given;
    option.state.setFlag(QStyle::State_HasFocus, false);
    const Line& line = view_.lines()[index.row()];
    if (line.kind == Line::Kind::kRow || index.column() != static_cast<int>(line.column))
      return QStyledItemDelegate::paint(painter, option, index);
    view_.style()->drawControl(QStyle::CE_ItemViewItem, &option, painter, &view_);
    const bool is_selected = option.state.testFlag(QStyle::State_Selected);
    const auto color = [&](QPalette::ColorRole role) {
      return option.palette.color(is_selected ? QPalette::HighlightedText : role);
    };
    const QRect text = option.rect.adjusted(IndentOf(line) + kArrowWidth, 0, -6, 0);
    painter->save();
    painter->setClipRect(option.rect);
    painter->setPen(color(line.kind == Line::Kind::kMore ? QPalette::Link : QPalette::Text));
    painter->drawText(text, Qt::AlignVCenter | Qt::TextSingleLine,
                      option.fontMetrics.elidedText(index.data().toString(), Qt::ElideRight, text.width()));
    if (line.kind == Line::Kind::kGroup) {
      painter->setRenderHint(QPainter::Antialiasing);
      painter->setPen(Qt::NoPen);
      painter->setBrush(color(QPalette::PlaceholderText));
      painter->translate(text.left() - 9, QRectF(text).center().y());
      painter->rotate(line.is_open ? 90 : 0);
      painter->drawPolygon(QPolygonF({{-2.5, -4}, {3, 0}, {-2.5, 4}}));
    }
    painter->restore();
  }

 private:
  const LinesView& view_;
};

LinesView::LinesView() : model_(new Model(this)) {
  setModel(model_);
  setItemDelegate(new Delegate(*this));
  setFrameShape(NoFrame);
  setRootIsDecorated(false);
  setUniformRowHeights(true);
  setSelectionMode(ExtendedSelection);
  setContextMenuPolicy(Qt::CustomContextMenu);
  header()->setStretchLastSection(false);
}

const std::vector<Line>& LinesView::lines() const { return model_->lines; }

void LinesView::Show(std::vector<Heading> headings, size_t groups, std::vector<Line> lines) {
  std::vector<tables::LineId> selected;
  for (const Line* line : SelectedLines()) selected.push_back(line->id);
  const bool has_current = currentIndex().isValid();
  const tables::LineId current = has_current ? model_->lines[currentIndex().row()].id : 0;
  const bool is_alike = headings == model_->headings && !model_->lines.empty();
  const int scrolled = verticalScrollBar()->value();
  groups_ = groups;
  is_quiet_ = true;
  model_->Replace(std::move(headings), std::move(lines));
  if (!is_alike) FitColumns();
  const auto found = std::ranges::find_if(
      model_->lines, [&](const Line& line) { return has_current && line.id == current; });
  selectionModel()->setCurrentIndex(model_->index(static_cast<int>(found - model_->lines.begin()), 0),
                                    QItemSelectionModel::NoUpdate);
  Select(selected);
  executeDelayedItemsLayout();
  verticalScrollBar()->setValue(is_alike ? scrolled : 0);
}

void LinesView::FitColumns() {
  constexpr size_t kLinesLookedAt = 60;
  constexpr int kWidest = 420;
  for (int column = 0; column < std::ssize(model_->headings); ++column) {
    const Heading& heading = model_->headings[column];
    int width = fontMetrics().horizontalAdvance(heading.title) + 38;
    for (size_t row = 0; row < std::min(kLinesLookedAt, lines().size()); ++row)
      width = std::max(width, fontMetrics().horizontalAdvance(Shown(lines()[row].cells[column])) + 30);
    setColumnWidth(column, std::max(heading.width, std::min(width, kWidest)));
  }
}

void LinesView::SetMessage(const QString& message) {
  message_ = message;
  viewport()->update();
}

std::vector<const Line*> LinesView::SelectedLines() const {
  std::vector<const Line*> selected;
  for (const QItemSelectionRange& range : selectionModel()->selection()) {
    for (int row = range.top(); row <= range.bottom(); ++row) selected.push_back(&lines()[row]);
  }
  std::ranges::sort(selected);
  selected.erase(std::unique(selected.begin(), selected.end()), selected.end());
  return selected;
}

void LinesView::Select(const std::vector<tables::LineId>& ids) {
  const std::set<tables::LineId> wanted(ids.begin(), ids.end());
  QItemSelection selection;
  for (int first = 0, end = 0; first < std::ssize(lines()); first = ++end) {
    while (end < std::ssize(lines()) && wanted.contains(lines()[end].id)) ++end;
    if (end > first)
      selection.select(model_->index(first, 0), model_->index(end - 1, model_->columnCount({}) - 1));
  }
  is_quiet_ = true;
  selectionModel()->select(selection, QItemSelectionModel::ClearAndSelect);
  is_quiet_ = false;
}

void LinesView::CopySelection() const {
  SqlRow row;
  for (const Heading& heading : model_->headings) row.emplace_back(heading.title.toStdString());
  std::string text = CsvLine(row, false, '\t');
  for (const Line* line : SelectedLines()) {
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string& cell = line->cells[column];
      row[column] = cell.empty() ? Cell() : cell;
      // As text, a negative number would be guarded like a formula.
      const auto number = cell.starts_with('-') && model_->headings[column].is_number
                              ? ParseNumber<double>(cell)
                              : std::nullopt;
      if (number) row[column] = ParseNumber<int64_t>(cell) ? Cell(*ParseNumber<int64_t>(cell)) : *number;
    }
    text += CsvLine(row, false, '\t');
  }
  QApplication::clipboard()->setText(QString::fromStdString(text));
}

void LinesView::paintEvent(QPaintEvent* event) {
  if (on_painted) on_painted();
  QTreeView::paintEvent(event);
  QPainter painter(viewport());
  if (lines().empty()) {
    painter.setPen(palette().placeholderText().color());
    painter.drawText(viewport()->rect().adjusted(16, 12, -16, 0), Qt::TextWordWrap, message_);
  } else if (groups_ > 0) {
    const int last = static_cast<int>(groups_) - 1;
    painter.fillRect(columnViewportPosition(last) + columnWidth(last) - 2, 0, 2, viewport()->height(),
                     QColor(kGold));
  }
}

void LinesView::keyPressEvent(QKeyEvent* event) {
  if (event->matches(QKeySequence::Copy)) return CopySelection();
  if (event->key() == Qt::Key_Escape && on_escape) return on_escape();
  const int key = event->key();
  const bool is_enter = key == Qt::Key_Return || key == Qt::Key_Enter;
  if (!currentIndex().isValid() || !on_toggled || !(is_enter || key == Qt::Key_Left || key == Qt::Key_Right))
    return QTreeView::keyPressEvent(event);
  const Line& line = lines()[currentIndex().row()];
  if (line.kind != Line::Kind::kRow && (is_enter || line.is_open == (key == Qt::Key_Left)))
    return on_toggled(line);
  const auto parent = std::ranges::find(lines(), line.parent, &Line::id);
  if (key == Qt::Key_Left && parent != lines().end())
    setCurrentIndex(model_->index(static_cast<int>(parent - lines().begin()), 0));
}

bool LinesView::ToggleAt(QPoint point, bool anywhere) {
  const QModelIndex index = indexAt(point);
  if (!index.isValid() || !on_toggled) return false;
  const Line& line = lines()[index.row()];
  const int arrow = columnViewportPosition(static_cast<int>(line.column)) + IndentOf(line);
  const bool is_on_arrow = arrow <= point.x() && point.x() < arrow + kArrowWidth;
  if (line.kind == Line::Kind::kRow || (line.kind == Line::Kind::kGroup && !anywhere && !is_on_arrow))
    return false;
  on_toggled(line);
  return true;
}

void LinesView::mousePressEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton || !ToggleAt(event->pos(), false)) QTreeView::mousePressEvent(event);
}

void LinesView::mouseDoubleClickEvent(QMouseEvent* event) {
  if (event->button() != Qt::LeftButton || !ToggleAt(event->pos(), true))
    QTreeView::mouseDoubleClickEvent(event);
}

void LinesView::selectionChanged(const QItemSelection& selected, const QItemSelection& deselected) {
  QTreeView::selectionChanged(selected, deselected);
  if (!is_quiet_ && on_selected) on_selected();
}

}  // namespace stallscope::viewer::tabs

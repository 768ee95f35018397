#include "viewer/concurrency/report_view.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>
#include <QKeyEvent>
#include <QPainter>
#include <QScrollBar>
#include <set>

#include "base/text.h"
#include "query/csv.h"
#include "viewer/concurrency/page.h"

namespace stallscope::concurrency {
namespace {

using Unit = Report::Unit;

constexpr int kBarHeight = 12;

QString TextOfCell(const Cell& cell, Unit unit) {
  if (const auto* text = std::get_if<std::string>(&cell)) return PlainText(*text);
  if (const auto* ratio = std::get_if<double>(&cell)) return QString::number(*ratio, 'f', 1) + "%";
  const auto* number = std::get_if<int64_t>(&cell);
  if (number == nullptr) return {};
  if (unit == Unit::kDuration) return *number == 0 ? "–" : PlainText(FormatDuration(*number));
  if (unit == Unit::kBytes) return PlainText(FormatBytes(*number));
  return unit == Unit::kCount ? PlainText(FormatCount(*number)) : QString::number(*number);
}

// What tells a row from the others of its report.
std::pair<ThreadId, Cell> IdentityOf(const Report::Row& row) { return {row.thread, row.cells.front()}; }

}  // namespace

// An index's id is its row in the report.
class ReportView::Model : public QAbstractItemModel {
 public:
  Model(ReportView& view, int bar_width) : QAbstractItemModel(&view), view_(view), bar_width_(bar_width) {}

  void Reset(Report report) {
    beginResetModel();
    report_ = std::move(report);
    shown_.clear();
    for (size_t column = 0; column < report_.columns.size(); ++column) {
      if (!report_.columns[column].title.empty()) shown_.push_back(column);
    }
    if (!is_tree() && sorted_by_ >= 0 && sorted_by_ < columnCount({})) {
      std::ranges::stable_sort(report_.rows,
                               [column = shown_[sorted_by_], this](const auto& a, const auto& b) {
                                 return order_ == Qt::AscendingOrder ? a.cells[column] < b.cells[column]
                                                                     : b.cells[column] < a.cells[column];
                               });
    }
    const size_t root = report_.rows.size();
    nodes_.assign(root + 1, {});
    std::vector<size_t> path{root};
    for (size_t row = 0; row < root; ++row) {
      path.resize(1 + (is_tree() ? std::get<int64_t>(report_.rows[row].cells.front()) : 0));
      nodes_[row] = {path.back(), static_cast<int>(nodes_[path.back()].children.size())};
      nodes_[path.back()].children.push_back(row);
      path.push_back(row);
    }
    endResetModel();
  }

  const Report& report() const { return report_; }
  bool is_tree() const { return !report_.columns.empty() && report_.columns.front().unit == Unit::kDepth; }

  void sort(int column, Qt::SortOrder order) override {
    sorted_by_ = column;
    order_ = order;
    if (!report_.rows.empty()) view_.Fill(report_);
  }
  QModelIndex index(int row, int column, const QModelIndex& above) const override {
    return hasIndex(row, column, above) ? createIndex(row, column, NodeOf(above).children[row])
                                        : QModelIndex();
  }
  QModelIndex parent(const QModelIndex& child) const override {
    const size_t above = NodeOf(child).parent;
    return !child.isValid() || above == report_.rows.size() ? QModelIndex()
                                                            : createIndex(nodes_[above].place, 0, above);
  }
  int rowCount(const QModelIndex& above) const override {
    return above.column() > 0 ? 0 : static_cast<int>(NodeOf(above).children.size());
  }
  int columnCount(const QModelIndex& /*above*/) const override { return static_cast<int>(shown_.size()); }

  QVariant headerData(int section, Qt::Orientation /*orientation*/, int role) const override {
    if (section < 0 || section >= columnCount({})) return {};
    const Report::Column& column = report_.columns[shown_[section]];
    if (role == Qt::DisplayRole) return PlainText(column.title);
    if (role != Qt::TextAlignmentRole) return {};
    return ((column.unit == Unit::kText ? Qt::AlignLeft : Qt::AlignRight) | Qt::AlignVCenter).toInt();
  }
  QVariant data(const QModelIndex& at, int role) const override {
    if (!at.isValid()) return {};
    const Report::Row& row = report_.rows[at.internalId()];
    const size_t column = shown_[at.column()];
    if (role == Qt::DisplayRole) return TextOfCell(row.cells[column], report_.columns[column].unit);
    if (role == Qt::DecorationRole && at.column() == 0 && view_.bar_of) return IconOf(view_.bar_of(row));
    return role == Qt::TextAlignmentRole ? headerData(at.column(), Qt::Horizontal, role) : QVariant();
  }

 private:
  struct Node {
    size_t parent = 0;
    int place = 0;
    std::vector<size_t> children;
  };

  const Node& NodeOf(const QModelIndex& at) const {
    return at.isValid() ? nodes_[at.internalId()] : nodes_.back();
  }

  QIcon IconOf(const Bar& bar) const {
    const qreal scale = view_.devicePixelRatioF();
    QPixmap picture(QSize(bar_width_, kBarHeight) * scale);
    picture.fill(Qt::transparent);
    QPainter painter(&picture);
    double left = 0;
    for (const auto& [color, share] : bar) {
      painter.fillRect(QRectF(left, 0, share * picture.width(), picture.height()), QColor::fromRgba(color));
      left += share * picture.width();
    }
    painter.end();
    picture.setDevicePixelRatio(scale);
    QIcon icon(picture);
    icon.addPixmap(picture, QIcon::Selected);  // Or the style would tint it.
    return icon;
  }

  ReportView& view_;
  int bar_width_;
  Report report_;
  std::vector<size_t> shown_;
  std::vector<Node> nodes_ = std::vector<Node>(1);  // The last is the root.
  int sorted_by_ = -1;
  Qt::SortOrder order_ = Qt::DescendingOrder;
};

ReportView::ReportView(viewer::Workspace& workspace, const QString& name, int bar_width)
    : workspace_(workspace), model_(new Model(*this, bar_width)) {
  tree_->setObjectName(name);
  tree_->setModel(model_);
  tree_->setFrameShape(QFrame::NoFrame);
  tree_->setUniformRowHeights(true);
  tree_->setIndentation(12);
  tree_->setIconSize({bar_width, kBarHeight});
  tree_->setSelectionMode(QAbstractItemView::ExtendedSelection);
  tree_->header()->setResizeContentsPrecision(50);
  tree_->header()->setSortIndicator(-1, Qt::DescendingOrder);
  tree_->setSortingEnabled(true);
  tree_->installEventFilter(this);
  tree_->setContextMenuPolicy(Qt::ActionsContextMenu);
  connect(tree_->addAction("Copy"), &QAction::triggered, this, [this] { Copy(false); });
  connect(tree_->addAction("Copy the Whole Table"), &QAction::triggered, this, [this] { Copy(true); });
  connect(tree_->selectionModel(), &QItemSelectionModel::selectionChanged, this, [this] {
    if (!filling_ && on_selection) on_selection();
  });
  empty_->setObjectName(name + "_empty");
  empty_->setTextFormat(Qt::PlainText);
  empty_->setWordWrap(true);
  empty_->setAlignment(Qt::AlignCenter);
  empty_->setMargin(16);
  empty_->setForegroundRole(QPalette::PlaceholderText);
  addWidget(empty_);
  addWidget(tree_);
  workspace.Listen(this, viewer::Workspace::kTheme, [this](unsigned) { tree_->viewport()->update(); });
}

void ReportView::Show(Source source) {
  pending_ = std::move(source);
  job_.Cancel();
  if (isVisible()) Start();
}

void ReportView::Clear() {
  pending_ = nullptr;
  job_.Cancel();
  const QSignalBlocker blocker(tree_->selectionModel());
  model_->Reset({});
  Say({});
}

void ReportView::showEvent(QShowEvent* /*event*/) { Start(); }

void ReportView::Start() {
  if (!pending_) return;
  workspace_.Run(
      job_, "Summing up",
      [this, source = std::exchange(pending_, nullptr)](const viewer::BackgroundJob::Handle& job) {
        const auto report = std::make_shared<Report>(source([&](double share) { return job.Report(share); }));
        job.Post([this, report] { Fill(std::move(*report)); });
      },
      this, [this] { Say("Cancelled. Zoom or select a range to try again."); });
}

void ReportView::Say(const QString& text) {
  empty_->setText(text);
  setCurrentWidget(empty_);
}

void ReportView::Fill(Report report) {
  constexpr size_t kMostExpanded = 2000;
  constexpr int kWidestColumn = 420;
  std::set<std::pair<ThreadId, Cell>> selected;
  for (const Report::Row* row : Selected()) selected.insert(IdentityOf(*row));
  const int scroll = tree_->verticalScrollBar()->value();
  filling_ = true;
  model_->Reset(std::move(report));
  const std::vector<Report::Row>& rows = model_->report().rows;
  const bool is_tree = model_->is_tree();
  const int columns = model_->columnCount({});
  QItemSelection again;
  for (int row = 0; !is_tree && row < static_cast<int>(rows.size()); ++row) {
    if (selected.contains(IdentityOf(rows[row])))
      again.select(model_->index(row, 0, {}), model_->index(row, columns - 1, {}));
  }
  tree_->selectionModel()->select(again, QItemSelectionModel::Select);
  filling_ = false;
  if (static_cast<size_t>(again.size()) != selected.size() && on_selection) on_selection();
  if (rows.empty()) return Say(PlainText(model_->report().why_empty));

  setCurrentWidget(tree_);
  tree_->setRootIsDecorated(is_tree);
  if (is_tree && rows.size() <= kMostExpanded) tree_->expandAll();
  QHeaderView& header = *tree_->header();
  header.setSectionsClickable(!is_tree);
  header.setSortIndicatorShown(!is_tree && header.sortIndicatorSection() >= 0);
  const bool ends_in_text = model_->report().columns.back().unit == Unit::kText;
  header.setStretchLastSection(ends_in_text);
  int spare = tree_->viewport()->width();
  for (int column = 0; column < columns; ++column) {
    tree_->resizeColumnToContents(column);
    tree_->setColumnWidth(column, std::min(kWidestColumn, tree_->columnWidth(column)));
    spare -= tree_->columnWidth(column);
  }
  header.setSectionResizeMode(
      0, is_tree || (spare > 0 && columns <= 3) ? QHeaderView::Stretch : QHeaderView::Interactive);
  tree_->doItemsLayout();
  tree_->verticalScrollBar()->setValue(scroll);
}

std::vector<const Report::Row*> ReportView::Selected() const {
  std::vector<const Report::Row*> rows;
  for (const QModelIndex& index : tree_->selectionModel()->selectedRows())
    rows.push_back(&model_->report().rows[index.internalId()]);
  std::ranges::sort(rows);
  return rows;
}

bool ReportView::eventFilter(QObject* /*watched*/, QEvent* event) {
  if (event->type() != QEvent::KeyPress || !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Copy))
    return false;
  Copy(false);
  return true;
}

// With the command line's columns, parted by tabs.
void ReportView::Copy(bool all) const {
  SqlRow keys;
  for (const Report::Column& column : model_->report().columns) keys.emplace_back(column.key);
  std::string text = CsvLine(keys, false, '\t');
  const std::vector<const Report::Row*> selected = Selected();
  for (const Report::Row& row : model_->report().rows) {
    if (all || std::ranges::binary_search(selected, &row)) text += CsvLine(row.cells, false, '\t');
  }
  QApplication::clipboard()->setText(QString::fromStdString(text));
}

}  // namespace stallscope::concurrency

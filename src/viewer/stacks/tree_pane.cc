#include "viewer/stacks/tree_pane.h"

#include <QClipboard>
#include <QContextMenuEvent>
#include <QGuiApplication>
#include <QHeaderView>
#include <QScrollBar>
#include <algorithm>

#include "base/text.h"
#include "query/csv.h"
#include "viewer/widgets/time_input.h"

namespace stallscope::viewer {
namespace {

constexpr uint32_t kRowsAtOnce = 1000;

uint32_t RowOf(const QModelIndex& index) {
  return index.isValid() ? static_cast<uint32_t>(index.internalId()) : 0;
}

}  // namespace

class TreePane::Model : public QAbstractItemModel {
 public:
  explicit Model(QWidget* view) : QAbstractItemModel(view), view_(view) {}

  const ShownStacks& shown() const { return shown_; }
  stacks::CallTree& tree() const { return *shown_.tree; }

  void Reset(ShownStacks shown) {
    beginResetModel();
    shown_ = std::move(shown);
    listed_ = shown_.tree ? std::min(kRowsAtOnce, tree().ChildrenOf(0).count) : 0;
    endResetModel();
  }

  QModelIndex IndexOf(uint32_t row) const {
    return row == 0 ? QModelIndex() : createIndex(static_cast<int>(tree()[row].position), 0, row);
  }
  // The outermost rows may be very many, so the view gets them as it needs them.
  QModelIndex Listed(uint32_t row) {
    uint32_t outermost = row;
    while (tree()[outermost].depth > 1) outermost = tree()[outermost].parent;
    List(tree()[outermost].position + 1);
    return IndexOf(row);
  }
  bool canFetchMore(const QModelIndex& parent) const override {
    return shown_.tree && !parent.isValid() && listed_ < tree().ChildrenOf(0).count;
  }
  void fetchMore(const QModelIndex& parent) override {
    if (canFetchMore(parent)) List(listed_ + kRowsAtOnce);
  }

  QModelIndex index(int position, int column, const QModelIndex& parent) const override {
    if (!hasIndex(position, column, parent)) return {};
    return createIndex(position, column, tree().ChildrenOf(RowOf(parent)).first + position);
  }
  QModelIndex parent(const QModelIndex& child) const override {
    return child.isValid() ? IndexOf(tree()[RowOf(child)].parent) : QModelIndex();
  }
  int rowCount(const QModelIndex& parent) const override {
    if (!parent.isValid()) return static_cast<int>(listed_);
    return parent.column() == 0 ? static_cast<int>(tree().ChildrenOf(RowOf(parent)).count) : 0;
  }
  bool hasChildren(const QModelIndex& parent) const override {
    return shown_.tree && parent.column() <= 0 && tree().HasChildren(RowOf(parent));
  }
  int columnCount(const QModelIndex& /*parent*/) const override { return kColumns; }

  QVariant headerData(int column, Qt::Orientation /*orientation*/, int role) const override {
    constexpr const char* kTitles[] = {"Function", "Time", "Share", "Self", "Count", "Source"};
    if (column < 0 || column >= kColumns) return {};
    if (role == Qt::TextAlignmentRole) return AlignmentOf(column);
    return role == Qt::DisplayRole ? kTitles[column] : QVariant();
  }

  QVariant data(const QModelIndex& index, int role) const override {
    if (role == Qt::DisplayRole) return PlainText(TextAt(RowOf(index), index.column()));
    if (role == Qt::TextAlignmentRole) return AlignmentOf(index.column());
    if (role == Qt::ForegroundRole && index.column() == kSource) return view_->palette().placeholderText();
    if (role != Qt::FontRole || index.column() != kFunction || !shown_.IsMatch(RowOf(index))) return {};
    QFont bold = view_->font();
    bold.setBold(true);
    return bold;
  }

 private:
  static QVariant AlignmentOf(int column) {
    return (Qt::AlignVCenter | (column == kFunction || column == kSource ? Qt::AlignLeft : Qt::AlignRight))
        .toInt();
  }

  void List(uint32_t count) {
    count = std::min(count, tree().ChildrenOf(0).count);
    if (count <= listed_) return;
    beginInsertRows({}, static_cast<int>(listed_), static_cast<int>(count) - 1);
    listed_ = count;
    endInsertRows();
  }

  std::string TextAt(uint32_t id, int column) const {
    const stacks::CallTree::Row& row = tree()[id];
    switch (column) {
      case kFunction:
        return stacks::Shortened(tree().FunctionAt(id).label);
      case kTime:
        return FormatDuration(row.total.time);
      case kShare:
        return ShareText(tree().profile(), row.total.time);
      case kSelf:
        return row.self == 0 ? "" : FormatDuration(row.self);
      case kCount:
        return FormatCount(row.total.count);
      default:
        return std::string(BaseName(tree().FunctionAt(id).file));
    }
  }

  QWidget* view_;
  ShownStacks shown_;
  uint32_t listed_ = 0;
};

TreePane::TreePane(Workspace& workspace, const char* name, CallersWanted show_callers)
    : workspace_(workspace), show_callers_(std::move(show_callers)), model_(new Model(this)) {
  setObjectName(name);
  setModel(model_);
  setFrameShape(QFrame::NoFrame);
  setUniformRowHeights(true);
  setAllColumnsShowFocus(true);
  setSelectionMode(ExtendedSelection);
  setIndentation(14);
  header()->setStretchLastSection(false);
  header()->setDefaultSectionSize(fontMetrics().horizontalAdvance("0000.0 ms") + 22);
  header()->setSectionResizeMode(kFunction, QHeaderView::Stretch);
  header()->resizeSection(kSource, 160);
  connect(this, &QTreeView::expanded, this, [this](const QModelIndex& index) { open_.insert(RowOf(index)); });
  connect(this, &QTreeView::collapsed, this, [this](const QModelIndex& index) { open_.erase(RowOf(index)); });
}

void TreePane::Show(ShownStacks shown) {
  constexpr size_t kMostReopened = 500;
  const ShownStacks old = model_->shown();
  const uint32_t current = RowOf(currentIndex());
  const std::set<uint32_t> were_open = std::exchange(open_, {});
  const int scroll = verticalScrollBar()->value();
  model_->Reset(std::move(shown));
  if (!model_->shown().tree) return;
  stacks::CallTree& tree = model_->tree();
  const auto& functions = tree.profile().names->functions;
  setColumnHidden(kSelf, tree.goes_up());
  setColumnHidden(kSource,
                  std::ranges::all_of(functions, [](const auto& each) { return each.file.empty(); }));
  setRootIsDecorated(tree.shape() != stacks::Shape::kFunctions);
  const auto same_row = [&](uint32_t old_row) {
    const uint32_t row = tree.Follow(old.tree->PathTo(old_row));
    return tree[row].depth == (*old.tree)[old_row].depth ? row : 0;
  };
  for (const uint32_t old_row : were_open) {
    if (const uint32_t row = same_row(old_row); row != 0) expand(model_->Listed(row));
    if (open_.size() == kMostReopened) break;
  }
  if (open_.empty() && tree.shape() != stacks::Shape::kBottomUp) OpenLongestPath();
  if (const uint32_t row = current == 0 ? 0 : same_row(current); row != 0)
    setCurrentIndex(model_->Listed(row));
  executeDelayedItemsLayout();
  updateGeometries();
  verticalScrollBar()->setValue(scroll);
}

// For as long as one row has most of its parent's time.
void TreePane::OpenLongestPath() {
  constexpr uint32_t kDeepest = 24;
  stacks::CallTree& tree = model_->tree();
  for (uint32_t row = 0; tree.HasChildren(row) && tree[row].depth < kDeepest;) {
    const uint32_t longest = tree.ChildrenOf(row).first;
    if (!tree.HasChildren(longest) || (row != 0 && tree[longest].total.time < tree[row].total.time / 2))
      return;
    expand(model_->IndexOf(row = longest));
  }
}

void TreePane::GoToRow(uint32_t row) {
  const QModelIndex index = model_->Listed(row);
  scrollTo(index);  // Opens what is above it.
  setCurrentIndex(index);
}

bool TreePane::GoTo(const std::string& label) {
  const uint32_t row = model_->shown().tree ? model_->tree().Follow({label}) : 0;
  if (row != 0) GoToRow(row);
  return row != 0;
}

void TreePane::GoToMatch(bool next) {
  const ShownStacks& shown = model_->shown();
  if (!shown.tree || !shown.matches) return;
  match_ = next ? match_ + 1 : 0;
  if (const uint32_t row = shown.tree->FindMatch(*shown.matches, match_); row != 0) GoToRow(row);
}

void TreePane::currentChanged(const QModelIndex& current, const QModelIndex& previous) {
  QTreeView::currentChanged(current, previous);
  if (on_current && current.isValid()) on_current(model_->tree(), RowOf(current));
}

void TreePane::contextMenuEvent(QContextMenuEvent* event) {
  const bool by_key = event->reason() == QContextMenuEvent::Keyboard;
  if (const uint32_t row = RowOf(by_key ? currentIndex() : indexAt(event->pos())); row != 0)
    ShowFrameMenu(model_->tree().FunctionAt(row), show_callers_, event->globalPos(), *this);
}

// From top to bottom, for a spreadsheet.
void TreePane::CopyRows() const {
  if (!model_->shown().tree) return;
  const stacks::CallTree& tree = model_->tree();
  std::string text = CsvLine({"depth", "function", "total_ns", "self_ns", "count"}, true, '\t');
  for (QModelIndex index = model_->index(0, 0, {}); index.isValid(); index = indexBelow(index)) {
    if (!selectionModel()->isSelected(index)) continue;
    const stacks::CallTree::Row& row = tree[RowOf(index)];
    text += CsvLine({int64_t{row.depth} - 1, tree.FunctionAt(RowOf(index)).label, row.total.time,
                     tree.goes_up() ? Cell() : row.self, row.total.count},
                    true, '\t');
  }
  QGuiApplication::clipboard()->setText(QString::fromStdString(text));
}

void TreePane::keyPressEvent(QKeyEvent* event) {
  if (event->matches(QKeySequence::Copy)) return CopyRows();
  if (event->key() == Qt::Key_Escape)
    return workspace_.Change([&](timeline::View& view) { ApplyTimeKey(*event, view); });
  if (event->key() != Qt::Key_Asterisk) QTreeView::keyPressEvent(event);  // Qt would open millions of rows.
}

bool TreePane::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip || workspace_.view() == nullptr)
    return QTreeView::viewportEvent(event);
  const auto& help = *static_cast<QHelpEvent*>(event);
  const uint32_t row = RowOf(indexAt(help.pos()));
  ShowTooltip(row != 0 ? TooltipOf(model_->tree(), row) : timeline::Tooltip(),
              workspace_.view()->options.dark, help, *viewport());
  return true;
}

}  // namespace stallscope::viewer

#include "viewer/objects/object_models.h"

#include "viewer/objects/table_widgets.h"

namespace stallscope::viewer {
namespace {

ObjectTree::Node NodeOf(const QModelIndex& index) {
  return index.isValid() ? static_cast<ObjectTree::Node>(index.internalId()) : ObjectTree::kRoot;
}

}  // namespace

void ObjectTreeModel::SetTree(std::shared_ptr<const OwnedTree> tree) {
  beginResetModel();
  owned_ = std::move(tree);
  endResetModel();
}

QModelIndex ObjectTreeModel::IndexOf(ObjectTree::Node node) const {
  if (node == ObjectTree::kRoot) return {};
  return createIndex(static_cast<int>(owned_->tree.PlaceAmongSiblings(node)), 0, quintptr{node});
}

std::optional<ObjectRef> ObjectTreeModel::ObjectAt(const QModelIndex& index) const {
  return owned_ ? owned_->tree.ObjectAt(NodeOf(index)) : std::nullopt;
}

QModelIndex ObjectTreeModel::index(int row, int column, const QModelIndex& parent) const {
  if (!hasIndex(row, column, parent)) return {};
  return createIndex(row, column, quintptr{owned_->tree.ChildrenOf(NodeOf(parent))[row]});
}

QModelIndex ObjectTreeModel::parent(const QModelIndex& child) const {
  return child.isValid() ? IndexOf(owned_->tree.ParentOf(NodeOf(child))) : QModelIndex();
}

int ObjectTreeModel::rowCount(const QModelIndex& parent) const {
  return owned_ ? static_cast<int>(owned_->tree.ChildrenOf(NodeOf(parent)).size()) : 0;
}

QVariant ObjectTreeModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid() || role != Qt::DisplayRole) return {};
  return CellText(owned_->tree.LabelOf(NodeOf(index)));
}

void HistoryModel::SetHistory(std::shared_ptr<const Trace> trace, std::shared_ptr<const History> history) {
  beginResetModel();
  trace_ = std::move(trace);
  history_ = std::move(history);
  endResetModel();
}

int HistoryModel::rowCount(const QModelIndex& parent) const {
  constexpr size_t kMostRows = 50'000'000;  // Qt counts their pixels in an int.
  return history_ && !parent.isValid() ? static_cast<int>(std::min(history_->entries.size(), kMostRows)) : 0;
}

QVariant HistoryModel::data(const QModelIndex& index, int role) const {
  if (!index.isValid() || role != Qt::DisplayRole) return {};
  const HistoryEntry& entry = EntryAt(index.row());
  switch (index.column()) {
    case kInView:
      return range_.start <= entry.ts && entry.ts <= range_.end ? "*" : "";
    case kTime:
      return CellText(FormatSeconds(entry.ts - trace_->info.origin()));
    case kThread:
      return entry.thread == kNone<ThreadId> ? QString() : QString::number(trace_->TidOf(entry.thread));
    default:
      return CellText(DescribeEntry(*trace_, *history_, entry));
  }
}

QVariant HistoryModel::headerData(int section, Qt::Orientation orientation, int role) const {
  constexpr const char* kTitles[] = {"", "Time (s)", "Thread", "History"};
  return orientation == Qt::Horizontal && role == Qt::DisplayRole ? kTitles[section] : QVariant();
}

}  // namespace stallscope::viewer

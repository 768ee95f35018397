// The Object Viewer's tree and history, for Qt's views. A row's text is made only when it is drawn.
#pragma once

#include <QAbstractTableModel>

#include "analysis/objects/history.h"
#include "analysis/objects/object_tree.h"

namespace stallscope::viewer {

// Keeps the trace that the tree reads.
struct OwnedTree {
  std::shared_ptr<const Trace> trace;
  ObjectTree tree{*trace};
};

class ObjectTreeModel : public QAbstractItemModel {
 public:
  using QAbstractItemModel::QAbstractItemModel;

  // Null while there is none.
  const std::shared_ptr<const OwnedTree>& tree() const { return owned_; }
  void SetTree(std::shared_ptr<const OwnedTree> tree);
  QModelIndex IndexOf(ObjectTree::Node node) const;
  std::optional<ObjectRef> ObjectAt(const QModelIndex& index) const;

  QModelIndex index(int row, int column, const QModelIndex& parent) const override;
  QModelIndex parent(const QModelIndex& child) const override;
  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& /*parent*/) const override { return 1; }
  QVariant data(const QModelIndex& index, int role) const override;

 private:
  std::shared_ptr<const OwnedTree> owned_;
};

class HistoryModel : public QAbstractTableModel {
 public:
  using QAbstractTableModel::QAbstractTableModel;
  enum Column : uint8_t { kInView, kTime, kThread, kWhat, kColumns };

  void SetHistory(std::shared_ptr<const Trace> trace, std::shared_ptr<const History> history);
  // The entries in it get a star.
  void SetRange(TimeRange range) { range_ = range; }
  const HistoryEntry& EntryAt(int row) const { return history_->entries[row]; }

  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override { return parent.isValid() ? 0 : kColumns; }
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

 private:
  std::shared_ptr<const Trace> trace_;
  std::shared_ptr<const History> history_;
  TimeRange range_;
};

}  // namespace stallscope::viewer

#include "viewer/objects/table_widgets.h"

#include <QApplication>
#include <QClipboard>
#include <QHeaderView>

#include "base/text.h"
#include "query/csv.h"

namespace stallscope::viewer {

QString CellText(std::string_view text) { return QString::fromStdString(Printable(text)); }

void CopySelectedRows(const QAbstractItemView& view) {
  QModelIndexList rows = view.selectionModel()->selectedRows();
  // In a tree, a heading comes before its children.
  std::ranges::sort(rows, {}, [](const QModelIndex& row) {
    return row.parent().isValid() ? std::pair(row.parent().row(), row.row()) : std::pair(row.row(), -1);
  });
  std::string text;
  for (const QModelIndex& row : rows) {
    SqlRow cells;
    for (int column = 0; column < view.model()->columnCount(row.parent()); ++column)
      cells.emplace_back(row.siblingAtColumn(column).data().toString().toStdString());
    text += CsvLine(cells, false, '\t');
  }
  QApplication::clipboard()->setText(QString::fromStdString(text));
}

FlatTable::FlatTable(const char* name) {
  setObjectName(name);
  setSelectionBehavior(SelectRows);
  setShowGrid(false);
  setWordWrap(false);
  setTabKeyNavigation(false);
  verticalHeader()->hide();
  verticalHeader()->setMinimumSectionSize(1);
  verticalHeader()->setDefaultSectionSize(fontMetrics().height() + 6);
  horizontalHeader()->setStretchLastSection(true);
  horizontalHeader()->setHighlightSections(false);
  horizontalHeader()->setDefaultAlignment(Qt::AlignLeft | Qt::AlignVCenter);
}

}  // namespace stallscope::viewer

// What the user can do to a table: WPA's View Editor, as menus.
#include <QHeaderView>

#include "tables/export.h"
#include "viewer/tabs/csv_file.h"
#include "viewer/tabs/table_pane.h"

namespace stallscope::viewer::tabs {
namespace {

using tables::Aggregate;
using tables::Arrangement;
using tables::Line;
using tables::TableColumn;
using tables::Unit;

// By Aggregate.
constexpr const char* kAggregateTitles[] = {"None", "Sum", "Average", "Minimum", "Maximum", "Unique Count"};

const TableColumn& ColumnAt(const tables::TableQuery& query, size_t place) {
  return place < query.groups.size() ? *query.groups[place]
                                     : *query.measures[place - query.groups.size()].column;
}

std::string Take(Arrangement& arrangement, size_t place) {
  const bool is_group = place < arrangement.groups.size();
  std::vector<std::string>& list = is_group ? arrangement.groups : arrangement.columns;
  const auto entry =
      list.begin() + static_cast<ptrdiff_t>(place - (is_group ? 0 : arrangement.groups.size()));
  std::string spec = *entry;
  list.erase(entry);
  return spec;
}

void AddChoice(QMenu& menu, const QString& text, bool is_chosen, const std::function<void()>& choose) {
  QAction* action = menu.addAction(text, &menu, choose);
  action->setCheckable(true);
  action->setChecked(is_chosen);
}

}  // namespace

void TablePane::Rearrange(const std::function<void(Arrangement&)>& change) {
  Arrangement changed = arrangement_;
  change(changed);
  if (changed.groups.empty() && changed.columns.empty()) return;
  if (std::ranges::count(changed.groups, changed.sort) + std::ranges::count(changed.columns, changed.sort) ==
      0) {
    changed.sort.clear();
    changed.descending = false;
  }
  on_arranged(changed);
}

void TablePane::SortBy(size_t place) {
  const size_t groups = query_.groups.size();
  if (place >= groups + query_.measures.size()) return;
  const TableColumn& column = ColumnAt(query_, place);
  if (column.unit == Unit::kDetail)
    session_.workspace.Tell("That column can be searched with the filter, but not sorted");
  Rearrange([&](Arrangement& changed) {
    if (column.unit == Unit::kDetail) return;
    // Of an amount, one wants the largest first.
    changed.descending =
        query_.sort == place ? !query_.descending : place >= groups && column.Allows(Aggregate::kSum);
    changed.sort = place < groups ? changed.groups[place] : changed.columns[place - groups];
  });
}

// `to` is its place afterwards.
void TablePane::Move(size_t from, size_t to, bool as_group) {
  if (from >= query_.groups.size() + query_.measures.size()) return;
  const TableColumn& column = ColumnAt(query_, from);
  if (as_group && column.unit == Unit::kDetail) return;
  Rearrange([&](Arrangement& changed) {
    const bool was_group = from < changed.groups.size();
    std::string spec = Take(changed, from);
    const bool sorts = spec == changed.sort;
    if (as_group != was_group)
      spec = as_group ? column.name : tables::Measure{&column, column.UsualAggregate()}.Spec();
    if (sorts) changed.sort = spec;
    std::vector<std::string>& list = as_group ? changed.groups : changed.columns;
    const size_t index = as_group ? to : to - std::min(to, changed.groups.size());
    list.insert(list.begin() + static_cast<ptrdiff_t>(std::min(index, list.size())), spec);
  });
}

void TablePane::Remove(size_t place) {
  Rearrange([&](Arrangement& changed) { Take(changed, place); });
}

QMenu& TablePane::PopUp(QPoint global) {
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  QMetaObject::invokeMethod(
      menu, [menu, global] { menu->popup(global); }, Qt::QueuedConnection);  // Once it is filled.
  return *menu;
}

void TablePane::AddColumnMenus(QMenu& menu) {
  QMenu& groups = *menu.addMenu("Group By");
  QMenu& columns = *menu.addMenu("Columns");
  for (const TableColumn& column : query_.table->columns) {
    const QString title = QString::fromStdString(column.title);
    const std::string spec = tables::Measure{&column, column.UsualAggregate()}.Spec();
    const auto toggle_group = [name = column.name](Arrangement& changed) {
      if (std::erase(changed.groups, name) == 0) changed.groups.push_back(name);
    };
    const auto toggle_column = [spec, prefix = column.name + ":"](Arrangement& changed) {
      if (std::erase_if(changed.columns, [&](const std::string& each) { return each.starts_with(prefix); }) ==
          0)
        changed.columns.push_back(spec);
    };
    if (column.unit != Unit::kDetail && column.unit != Unit::kCount && column.unit != Unit::kShare)
      AddChoice(groups, title, std::ranges::count(query_.groups, &column) > 0,
                [=, this] { Rearrange(toggle_group); });
    AddChoice(columns, title, std::ranges::count(query_.measures, &column, &tables::Measure::column) > 0,
              [=, this] { Rearrange(toggle_column); });
  }
}

void TablePane::ShowHeaderMenu(QPoint point) {
  QMenu& menu = PopUp(header()->mapToGlobal(point));
  const auto place = static_cast<size_t>(header()->logicalIndexAt(point));
  const size_t groups = query_.groups.size();
  if (place < groups) {
    menu.addAction("Ungroup This Column", this, [=, this] { Move(place, 0, false); });
  } else if (place < groups + query_.measures.size()) {
    const tables::Measure measure = query_.measures[place - groups];
    menu.addAction("Group by This Column", this, [=, this] { Move(place, groups, true); })
        ->setEnabled(measure.column->unit != Unit::kDetail);
    QMenu& aggregates = *menu.addMenu("Aggregate");
    for (size_t index = 0; index < std::size(kAggregateTitles); ++index) {
      const tables::Measure other{measure.column, static_cast<Aggregate>(index)};
      if (!other.column->Allows(other.aggregate)) continue;
      AddChoice(aggregates, kAggregateTitles[index], other == measure, [=, this, spec = other.Spec()] {
        Rearrange([&](Arrangement& changed) {
          if (std::exchange(changed.columns[place - groups], spec) == changed.sort) changed.sort = spec;
        });
      });
    }
  }
  if (!menu.isEmpty()) menu.addAction("Hide This Column", this, [=, this] { Remove(place); });
  menu.addSeparator();
  AddColumnMenus(menu);
}

void TablePane::AddFilterCommands(QMenu& menu, const QModelIndex& index) {
  const Line& line = lines()[index.row()];
  const tables::TableQuery& query = pivot_->query();
  const bool is_row = line.kind == Line::Kind::kRow;
  if (line.kind == Line::Kind::kMore) return;
  const TableColumn& column = ColumnAt(query, is_row ? index.column() : line.column);
  const tables::Code code =
      is_row ? query.table->Read(column, line.row, query.range) : pivot_->nodes()[line.node].code;
  for (const bool keep : {true, false}) {
    const auto add = [condition = tables::ConditionText(query, column, code, keep)](Arrangement& changed) {
      changed.filter += (changed.filter.empty() ? "" : " and ") + condition;
    };
    menu.addAction(QString(keep ? "Filter to This %1" : "Filter Out This %1").arg(column.title.c_str()), this,
                   [=, this] { Rearrange(add); });
  }
}

void TablePane::ShowLineMenu(QPoint point) {
  Workspace& workspace = session_.workspace;
  QMenu& menu = PopUp(viewport()->mapToGlobal(point));
  const bool has_selection = selectionModel()->hasSelection();
  menu.addAction("Zoom", this, [&workspace] { workspace.Change(&timeline::View::ShowSelection); })
      ->setEnabled(has_selection || workspace.view()->SelectedSpan().has_value());
  if (const QModelIndex index = indexAt(point); index.isValid() && pivot_) AddFilterCommands(menu, index);
  menu.addSeparator();
  menu.addAction("Copy\tCtrl+C", this, &LinesView::CopySelection)->setEnabled(has_selection);
  AddExportCommands(menu);
  menu.addSeparator();
  AddColumnMenus(menu);
}

void TablePane::AddExportCommands(QMenu& menu) {
  using Records = tables::ExportOptions::Records;
  const auto add = [&](const char* text, Records records) {
    return menu.addAction(text, this, [this, records] {
      tables::TableQuery query = query_;
      query.range = session_.workspace.view()->range();
      ExportCsv(session_.workspace, *this, exporting_, name_,
                [query, records](const SqlSink& sink, const BackgroundJob::Handle& job) -> Status {
                  if (!tables::Export(query, {records}, sink.on_columns, sink.on_row, WatcherOf(job)))
                    return Error{"it was cancelled"};
                  return Done{};
                });
    });
  };
  add("Export Groups…", Records::kGroups)->setEnabled(!query_.groups.empty());
  add("Export Rows…", Records::kRows);
}

}  // namespace stallscope::viewer::tabs

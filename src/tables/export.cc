#include "tables/export.h"

#include "tables/rows.h"

namespace stallscope::tables {
namespace {

using Records = ExportOptions::Records;

// The groups become columns like the others, and each column comes once.
TableQuery Ungrouped(const TableQuery& query) {
  TableQuery flat = query;
  flat.groups.clear();
  flat.measures.clear();
  flat.sort.reset();
  for (size_t index = 0; index < query.groups.size() + query.measures.size(); ++index) {
    const TableColumn* column = index < query.groups.size()
                                    ? query.groups[index]
                                    : query.measures[index - query.groups.size()].column;
    if (column->unit == Unit::kCount) continue;
    const size_t place = std::ranges::find(flat.measures, column, &Measure::column) - flat.measures.begin();
    if (place == flat.measures.size()) flat.measures.push_back({column, Aggregate::kSame});
    if (query.sort == index) flat.sort = place;
  }
  return flat;
}

std::vector<std::string> NamesOf(const TableQuery& query, bool titles) {
  std::vector<std::string> names;
  names.reserve(query.groups.size() + query.measures.size());
  for (const TableColumn* group : query.groups) names.push_back(titles ? group->title : group->name);
  for (const Measure& measure : query.measures) {
    std::string name = measure.column->name;
    if (measure.aggregate != Aggregate::kSame && measure.column->unit != Unit::kCount)
      name.append("_").append(kAggregateNames[static_cast<size_t>(measure.aggregate)]);
    names.push_back(titles ? measure.Title() : name);
  }
  return names;
}

std::vector<uint32_t> NodesInOrder(const Pivot& pivot, const ExportOptions& options) {
  std::vector<uint32_t> nodes;
  if (options.records == Records::kGroups) {
    for (uint32_t node = 1; node < pivot.nodes().size(); ++node) {
      if (pivot.nodes()[node].own_rows > 0) nodes.push_back(node);
    }
    pivot.Sort(nodes, options.limit);
    return nodes;
  }
  for (std::vector<uint32_t> pending{Pivot::kRoot}; !pending.empty() && nodes.size() < options.limit;) {
    const uint32_t node = pending.back();
    pending.pop_back();
    if (node != Pivot::kRoot) nodes.push_back(node);
    std::vector<uint32_t> children(pivot.ChildrenOf(node).begin(), pivot.ChildrenOf(node).end());
    pivot.Sort(children);
    pending.insert(pending.end(), children.rbegin(), children.rend());
  }
  return nodes;
}

}  // namespace

bool Export(TableQuery query, const ExportOptions& options, const NameSink& on_names,
            const RecordSink& on_record, const Watcher& watcher) {
  if (options.records == Records::kRows || query.groups.empty()) query = Ungrouped(query);
  query.splits_stacks = options.records == Records::kSubtotals;
  const auto pivot = Pivot::Build(query, watcher);
  if (!pivot) return false;
  const size_t groups = query.groups.size();
  const auto lists =
      groups == 0 ? ListRows(*pivot, {{Pivot::kRoot, options.limit}}, watcher) : RowLists{{0, {}}};
  if (!lists) return false;
  const std::vector<RowRef>& rows = lists->at(Pivot::kRoot);
  const std::vector<uint32_t> nodes = NodesInOrder(*pivot, options);
  on_names(NamesOf(query, options.for_a_person));
  const size_t count = rows.size() + nodes.size();
  std::vector<Cell> record(groups + query.measures.size());
  const auto put = [&](size_t place, Unit unit, Cell cell) {
    record[place] = options.for_a_person ? query.Format(unit, cell) : std::move(cell);
  };
  for (size_t index = 0; index < count; ++index) {
    if (!watcher(static_cast<double>(index) / static_cast<double>(count))) return false;
    for (size_t level = 0; level < groups; ++level)
      put(level, query.groups[level]->unit, pivot->KeyOf(nodes[index], level));
    for (size_t measure = 0; measure < query.measures.size(); ++measure) {
      const auto [column, aggregate] = query.measures[measure];
      put(groups + measure, aggregate == Aggregate::kUnique ? Unit::kNumber : column->unit,
          groups > 0 ? pivot->ValueOf(nodes[index], measure)
                     : query.CellOf(*column, query.table->Read(*column, rows[index], query.range)));
    }
    on_record(record);
  }
  return true;
}

}  // namespace stallscope::tables

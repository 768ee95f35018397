#include "tables/outline.h"

#include <fmt/core.h>

#include "base/text.h"

namespace stallscope::tables {
namespace {

class Outliner {
 public:
  Outliner(const Pivot& pivot, const OpenLines& open) : pivot_(pivot), query_(pivot.query()), open_(open) {}

  // The rows of a group are one line at first, since a single scan finds those of all groups.
  std::optional<std::vector<Line>> Build(const Watcher& watcher) {
    std::vector<Line> draft;
    Open({}, std::max(kPageLines, LimitOf(kRootLine, 0)));
    while (!pending_.empty()) {
      draft.push_back(std::move(pending_.back()));
      pending_.pop_back();
      if (draft.back().is_open) Open(draft.back(), LimitOf(draft.back().id, kPageLines));
    }
    const std::optional<RowLists> lists = ListRows(pivot_, row_limits_, watcher);
    if (!lists) return std::nullopt;
    std::vector<Line> lines;
    for (Line& line : draft) {
      if (line.kind != Line::Kind::kRow) {
        lines.push_back(std::move(line));
        continue;
      }
      for (const RowRef row : lists->at(line.node)) lines.push_back(RowLine(line, row));
    }
    return lines;
  }

 private:
  size_t LimitOf(LineId id, size_t otherwise) const {
    const auto found = open_.find(id);
    return found == open_.end() ? otherwise : found->second;
  }

  Line Under(const Line& parent, Line::Kind kind) const {
    return {.kind = kind,
            .parent = parent.id,
            .node = parent.node,
            .column = parent.column,
            .cells = std::vector<std::string>(query_.groups.size() + query_.measures.size())};
  }

  Line GroupLine(const Line& parent, uint32_t node) const {
    Line line = Under(parent, Line::Kind::kGroup);
    line.node = node;
    line.column = pivot_.nodes()[node].level;
    const bool is_callee = parent.node != Pivot::kRoot && parent.column == line.column;
    const bool is_only = pivot_.nodes()[node].rows == pivot_.nodes()[parent.node].rows;
    // A chain of only callees is not indented, or a stack would soon leave its column.
    if (is_callee) line.indent = parent.indent + (is_only ? 0 : 1);
    line.cells[line.column] = pivot_.LabelOf(node);
    line.id = IdOfLine(parent.id, line.cells[line.column]);
    const bool opens_itself = is_callee && is_only && pivot_.nodes()[node].own_rows == 0;
    line.is_open = LimitOf(line.id, opens_itself ? 1 : 0) > 0;
    for (size_t measure = 0; measure < query_.measures.size(); ++measure)
      line.cells[query_.groups.size() + measure] = pivot_.TextOf(node, measure);
    return line;
  }

  Line RowLine(Line line, RowRef row) const {
    line.row = row;
    line.id = IdOfLine(line.parent, fmt::format("\n{} {}", row.part, row.row));
    for (size_t measure = 0; measure < query_.measures.size(); ++measure) {
      const TableColumn& column = *query_.measures[measure].column;
      line.cells[query_.groups.size() + measure] =
          query_.Format(column.unit, query_.CellOf(column, query_.table->Read(column, row, query_.range)));
    }
    return line;
  }

  void Open(const Line& parent, size_t limit) {
    const std::span<const uint32_t> all = pivot_.ChildrenOf(parent.node);
    std::vector<uint32_t> children(all.begin(), all.end());
    pivot_.Sort(children, limit);
    const uint64_t rows = pivot_.nodes()[parent.node].own_rows;
    const uint64_t hidden = all.size() - children.size() + rows - std::min<uint64_t>(rows, limit);
    if (Line more = Under(parent, Line::Kind::kMore); hidden > 0 && !more.cells.empty()) {
      more.id = IdOfLine(parent.id, "\n");
      more.cells[more.column] = FormatCount(hidden) + " more…";
      pending_.push_back(std::move(more));
    }
    if (rows > 0) {
      row_limits_[parent.node] = limit;
      pending_.push_back(Under(parent, Line::Kind::kRow));
    }
    for (auto child = children.rbegin(); child != children.rend(); ++child)
      pending_.push_back(GroupLine(parent, *child));
  }

  const Pivot& pivot_;
  const TableQuery& query_;
  const OpenLines& open_;
  std::vector<Line> pending_;  // Last first. A stack may be too deep for recursion.
  std::map<uint32_t, size_t> row_limits_;
};

}  // namespace

LineId IdOfLine(LineId parent, std::string_view label) {
  return parent * 0x9E3779B97F4A7C15ULL + std::hash<std::string_view>()(label);
}

std::optional<std::vector<Line>> BuildOutline(const Pivot& pivot, const OpenLines& open,
                                              const Watcher& watcher) {
  return Outliner(pivot, open).Build(watcher);
}

}  // namespace stallscope::tables

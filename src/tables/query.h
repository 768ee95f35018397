// What is asked of a table: first in words, as it is typed and saved, and then checked against the columns.
#pragma once

#include <array>

#include "base/result.h"
#include "tables/data_table.h"

namespace stallscope::tables {

struct Arrangement {
  std::vector<std::string> groups;   // Outermost first.
  std::vector<std::string> columns;  // "ready", or with an aggregate "ready:max".
  std::string sort;                  // One of either. Empty: groups by name, and rows by time.
  bool descending = false;
  std::string filter;  // Such as: idle=0 and process~"my game" and ready>2ms
};

// By Aggregate.
inline constexpr std::array<const char*, 6> kAggregateNames{"same", "sum", "avg", "min", "max", "unique"};

struct Measure {
  const TableColumn* column = nullptr;
  Aggregate aggregate = Aggregate::kSame;

  std::string Spec() const;   // As in an Arrangement.
  std::string Title() const;  // "Ready (max)"
  bool operator==(const Measure&) const = default;
};

struct Condition {
  enum class Test : uint8_t { kEqual, kContains, kLess, kGreater };
  std::vector<const TableColumn*> columns;  // One of them must pass.
  Test test = Test::kEqual;
  bool negated = false;
  std::string text;
  Code number = 0;  // kNull tests for a value that the trace does not give.

  bool Accepts(const TableColumn& column, Code code) const;
};

struct TableQuery {
  std::shared_ptr<const DataTable> table;
  TimeRange range;
  std::vector<const TableColumn*> groups;
  std::vector<Measure> measures;
  std::vector<Condition> conditions;
  std::optional<size_t> sort;  // Counts the groups, and then the measures.
  bool descending = false;
  bool splits_stacks = true;  // False: a whole stack is one group.

  // Null unless it is one of the measures that sorts.
  const Measure* SortMeasure() const;
  // In the column's unit.
  Cell CellOf(const TableColumn& column, Code code) const;
  double ShareOf(const TableColumn& column, double duration) const;
  // For a person, with its unit.
  std::string Format(Unit unit, const Cell& cell) const;
};

Result<Measure> ParseMeasure(const DataTable& table, std::string_view spec);
// The error says what is wrong and what there is instead.
Result<TableQuery> MakeQuery(std::shared_ptr<const DataTable> table, const Arrangement& arrangement,
                             TimeRange range);
// For Arrangement::filter: the rows that have this value, or else those that do not.
std::string ConditionText(const TableQuery& query, const TableColumn& column, Code code, bool keep);

}  // namespace stallscope::tables

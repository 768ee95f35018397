#include "tables/query.h"

#include <fmt/core.h>

#include <cctype>
#include <cmath>

#include "analysis/basics/task_labels.h"
#include "base/text.h"

namespace stallscope::tables {
namespace {

using Test = Condition::Test;

struct Operator {
  std::string_view sign;
  Test test;
  bool negated;
};
constexpr Operator kOperators[] = {{"!=", Test::kEqual, true},   {"!~", Test::kContains, true},
                                   {"<=", Test::kGreater, true}, {">=", Test::kLess, true},
                                   {"=", Test::kEqual, false},   {"~", Test::kContains, false},
                                   {"<", Test::kLess, false},    {">", Test::kGreater, false}};
constexpr std::string_view kAnd = " and ";

Result<const TableColumn*> FindColumn(const DataTable& table, std::string_view name) {
  if (const TableColumn* column = table.Find(name)) return column;
  std::string message = fmt::format("there is no column \"{}\"", Printable(name));
  for (const TableColumn& column : table.columns)
    message += (&column == table.columns.data() ? "; the columns are " : ", ") + column.name;
  return Error{message};
}

// Takes a value off the front of `rest`: up to the next " and ", or in quotes, where "" is one quote.
Result<std::string> TakeValue(std::string_view& rest) {
  rest = Trim(rest);
  std::string value;
  size_t end = std::min(rest.find(kAnd), rest.size());
  if (rest.starts_with('"')) {
    for (end = 1; end < rest.size(); ++end) {
      if (rest[end] == '"') {
        ++end;
        if (!rest.substr(end).starts_with('"')) break;  // Two stand for one.
      }
      value += rest[end];
    }
    if (end < rest.size() ? !rest.substr(end).starts_with(kAnd) : std::ranges::count(rest, '"') % 2 != 0)
      return Error{"a value in quotes must end with a quote, before the next \"and\""};
  } else {
    value = Trim(rest.substr(0, end));
  }
  rest.remove_prefix(std::min(end + kAnd.size(), rest.size()));
  return value;
}

Result<Code> ParseCode(const TableQuery& query, const TableColumn& column, const std::string& text) {
  std::optional<Code> code;
  const char* wanted = "a whole number";
  if (column.unit == Unit::kShare)
    return Error{fmt::format("filter by {} in place of {}", column.same_as, column.name)};
  if (column.unit == Unit::kTime || column.unit == Unit::kDuration) {
    wanted = "a time with a unit, such as 1.5ms";
    code = text == "0" ? 0 : ParseDuration(text);
    if (code && column.unit == Unit::kTime) *code += query.table->trace->info.origin();
  } else if (column.unit == Unit::kReal) {
    wanted = "a number";
    if (const auto real = ParseNumber<double>(text)) code = CodeOfReal(*real);
  } else if (column.unit == Unit::kBytes) {
    wanted = "a size, such as 4096 or 64K";
    if (const auto bytes = ParseBytes(text)) code = static_cast<Code>(*bytes);
  } else {
    code = ParseNumber<Code>(text);
  }
  if (!code) return Error{fmt::format("{} takes {}, not \"{}\"", column.name, wanted, Printable(text))};
  return *code;
}

Result<Condition> TakeCondition(const TableQuery& query, std::string_view& rest) {
  const std::string_view name = rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
  const std::string_view after = Trim(rest.substr(name.size()));
  const Operator* sign =
      std::ranges::find_if(kOperators, [&](const Operator& each) { return after.starts_with(each.sign); });
  const bool is_search = name.empty() || sign == std::end(kOperators);
  if (!is_search) rest = after.substr(sign->sign.size());
  const bool is_quoted = Trim(rest).starts_with('"');
  const Result<std::string> value = TakeValue(rest);
  if (!value) return value.error();
  Condition condition{.test = Test::kContains, .text = *value};
  if (is_search) {
    const auto search = [&](const TableColumn* column) {
      if (column->is_text()) condition.columns.push_back(column);
    };
    std::ranges::for_each(query.groups, search);
    std::ranges::for_each(query.measures, search, &Measure::column);
    return condition;
  }
  const auto column = FindColumn(*query.table, name);
  if (!column) return column.error();
  condition = {{*column}, sign->test, sign->negated, *value};
  if (*value == "null" && !is_quoted && sign->test == Test::kEqual) {
    condition.number = kNull;
    return condition;
  }
  if (sign->test != Test::kEqual && (sign->test == Test::kContains) != (*column)->is_text())
    return Error{
        fmt::format("{} takes {}", name, (*column)->is_text() ? "=, !=, ~ or !~" : "=, !=, <, <=, > or >=")};
  if ((*column)->is_text()) return condition;
  const Result<Code> number = ParseCode(query, **column, *value);
  if (!number) return number.error();
  condition.number = *number;
  return condition;
}

Status FindSort(const std::string& spec, TableQuery& query) {
  if (spec.empty()) return Done{};
  if (const auto group = std::ranges::find(query.groups, query.table->Find(spec));
      group != query.groups.end()) {
    query.sort = group - query.groups.begin();
    return Done{};
  }
  const Result<Measure> measure = ParseMeasure(*query.table, spec);
  if (!measure) return measure.error();
  if (measure->column->unit == Unit::kDetail) return Error{spec + " can be searched, but not sorted"};
  auto shown = std::ranges::find(query.measures, *measure);
  if (shown == query.measures.end() && spec == measure->column->name)
    shown = std::ranges::find(query.measures, measure->column, &Measure::column);
  query.sort = query.groups.size() + (shown - query.measures.begin());
  if (shown == query.measures.end()) query.measures.push_back(*measure);
  return Done{};
}

}  // namespace

std::string Measure::Spec() const {
  return column->name + ":" + kAggregateNames[static_cast<size_t>(aggregate)];
}

std::string Measure::Title() const {
  if (aggregate == Aggregate::kSame || column->unit == Unit::kCount ||
      (column->unit == Unit::kShare && aggregate == Aggregate::kSum))
    return column->title;
  return fmt::format("{} ({})", column->title, kAggregateNames[static_cast<size_t>(aggregate)]);
}

bool Condition::Accepts(const TableColumn& column, Code code) const {
  if (number == kNull) return code == kNull;
  if (code == kNull) return false;
  if (!column.is_text())
    return test == Test::kEqual ? code == number : (test == Test::kLess ? code < number : code > number);
  const std::string label = column.TextOf(code);
  if (test == Test::kEqual) {
    // A filter may give the number of one that is called by it already: "process 4 (4)".
    const auto [name, id] = SplitLabel(text);
    return label == text || (!id.empty() && label == name && label.ends_with(fmt::format(" {}", id)));
  }
  return ContainsIgnoringCase(label, text);
}

const Measure* TableQuery::SortMeasure() const {
  return sort && *sort >= groups.size() ? &measures[*sort - groups.size()] : nullptr;
}

double TableQuery::ShareOf(const TableColumn& column, double duration) const {
  return 100 * duration / static_cast<double>(std::max<Duration>(1, range.length())) /
         static_cast<double>(column.capacity);
}

Cell TableQuery::CellOf(const TableColumn& column, Code code) const {
  if (code == kNull) return {};
  if (column.is_text()) return column.TextOf(code);
  if (column.unit == Unit::kShare) return ShareOf(column, static_cast<double>(code));
  return column.unit == Unit::kReal ? Cell(RealOf(code)) : Cell(code);
}

std::string TableQuery::Format(Unit unit, const Cell& cell) const {
  if (const auto* text = std::get_if<std::string>(&cell)) return *text;
  if (const auto* real = std::get_if<double>(&cell)) {
    if (unit == Unit::kShare) return fmt::format("{:.2f}%", *real);
    return unit == Unit::kReal ? fmt::format("{:.9g}", *real) : fmt::format("{:.2f}", *real);
  }
  const auto* number = std::get_if<int64_t>(&cell);
  if (number == nullptr) return {};
  if (unit == Unit::kTime) return FormatSeconds(*number - table->trace->info.origin()) + " s";
  if (unit == Unit::kDuration) return FormatDuration(*number);
  if (unit == Unit::kId || *number < 0) return std::to_string(*number);
  return unit == Unit::kBytes ? FormatBytes(*number) : FormatCount(*number);
}

Result<Measure> ParseMeasure(const DataTable& table, std::string_view spec) {
  const auto [name, how] = SplitOnce(spec, ':');
  const auto column = FindColumn(table, name);
  if (!column) return column.error();
  if (how.empty()) return Measure{*column, (*column)->UsualAggregate()};
  std::string allowed;
  for (size_t index = 0; index < kAggregateNames.size(); ++index) {
    if (!(*column)->Allows(static_cast<Aggregate>(index))) continue;
    if (how == kAggregateNames[index]) return Measure{*column, static_cast<Aggregate>(index)};
    allowed += fmt::format("{}{}", allowed.empty() ? "" : ", ", kAggregateNames[index]);
  }
  return Error{fmt::format("{} has no aggregate \"{}\"; it has {}", name, Printable(how), allowed)};
}

Result<TableQuery> MakeQuery(std::shared_ptr<const DataTable> table, const Arrangement& arrangement,
                             TimeRange range) {
  TableQuery query{.table = std::move(table), .range = range, .descending = arrangement.descending};
  for (const std::string& name : arrangement.groups) {
    const auto column = FindColumn(*query.table, name);
    if (!column) return column.error();
    if ((*column)->unit == Unit::kDetail) return Error{name + " can be searched, but not grouped by"};
    if (std::ranges::count(query.groups, *column) == 0) query.groups.push_back(*column);
  }
  for (const std::string& spec : arrangement.columns) {
    const Result<Measure> measure = ParseMeasure(*query.table, spec);
    if (!measure) return measure.error();
    if (std::ranges::count(query.measures, *measure) == 0) query.measures.push_back(*measure);
  }
  if (const Status status = FindSort(arrangement.sort, query); !status) return status.error();
  for (std::string_view rest = Trim(arrangement.filter); !rest.empty(); rest = Trim(rest)) {
    Result<Condition> condition = TakeCondition(query, rest);
    if (!condition) return condition.error();
    query.conditions.push_back(std::move(*condition));
  }
  return query;
}

std::string ConditionText(const TableQuery& query, const TableColumn& column, Code code, bool keep) {
  const std::string text = (column.same_as.empty() ? column.name : column.same_as) + (keep ? "=" : "!=");
  if (code == kNull) return text + "null";
  if (column.unit == Unit::kReal) return fmt::format("{}{}", text, RealOf(code));
  if (column.unit == Unit::kTime) return text + FormatSeconds(code - query.table->trace->info.origin()) + "s";
  if (column.unit == Unit::kDuration || column.unit == Unit::kShare) return fmt::format("{}{}ns", text, code);
  if (!column.is_text()) return text + std::to_string(code);
  std::string quoted;
  for (const char c : column.TextOf(code)) quoted.append(c == '"' ? 2 : 1, c);
  return fmt::format("{}\"{}\"", text, quoted);
}

}  // namespace stallscope::tables

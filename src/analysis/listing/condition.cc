#include "analysis/listing/condition.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <compare>
#include <utility>

#include "base/text.h"

namespace stallscope::listing {
namespace {

using Test = Condition::Test;

void AddValues(const Field& field, bool open_structures, FieldValues& values) {
  const auto* group = std::get_if<Field::Group>(&field.value);
  if (group == nullptr || !(group->is_array || open_structures)) return values.push_back(&field);
  for (const Field& item : group->items) AddValues(item, open_structures, values);
}

void AddNamed(const Fields& fields, std::string_view name, FieldValues& values) {
  for (const Field& field : fields) {
    const auto* group = std::get_if<Field::Group>(&field.value);
    const size_t dot = field.name.size();
    if (EqualIgnoringCase(field.name, name)) {
      AddValues(field, false, values);
    } else if (group != nullptr && field.name.empty()) {  // An item of an array of structures.
      AddNamed(group->items, name, values);
    } else if (group != nullptr && dot < name.size() && name[dot] == '.' &&
               EqualIgnoringCase(field.name, name.substr(0, dot))) {
      AddNamed(group->items, name.substr(dot + 1), values);
    }
  }
}

void AddNames(const Fields& fields, const std::string& outer, std::vector<std::string>& names) {
  for (const Field& field : fields) {
    if (!field.name.empty()) names.push_back(outer + field.name);
    if (const auto* group = std::get_if<Field::Group>(&field.value))
      AddNames(group->items, field.name.empty() ? outer : outer + field.name + ".", names);
    if (field.name.empty()) break;  // An array's items are all alike.
  }
}

// Whole numbers are compared as such, since a double cannot tell two addresses apart.
template <typename Number>
std::partial_ordering CompareNumber(Number number, std::string_view text) {
  if constexpr (std::is_integral_v<Number>) {
    const auto order = [number](auto other) {
      return static_cast<int>(std::cmp_greater(number, other)) <=>
             static_cast<int>(std::cmp_less(number, other));
    };
    if (const auto other = ParseNumber<uint64_t>(text)) return order(*other);
    if (const auto other = ParseNumber<int64_t>(text)) return order(*other);
  } else if (const auto other = ParseNumber<uint64_t>(text)) {
    return number <=> static_cast<double>(*other);
  }
  const auto real = ParseNumber<double>(text);
  return real ? static_cast<double>(number) <=> *real : std::partial_ordering::unordered;
}

std::partial_ordering Compare(const Field& field, std::string_view text) {
  if (const auto* real = std::get_if<double>(&field.value)) return CompareNumber(*real, text);
  if (const auto* number = std::get_if<int64_t>(&field.value)) return CompareNumber(*number, text);
  if (std::holds_alternative<std::string>(field.value) || std::holds_alternative<Field::Group>(field.value))
    return std::partial_ordering::unordered;
  return CompareNumber(field.Number(), text);
}

// A number matches however it is written, and also by the name that a value map gives it.
bool IsEqual(const Field& field, std::string_view text) {
  const bool has_these_bits =
      std::holds_alternative<int64_t>(field.value) && ParseNumber<uint64_t>(text) == field.Number();
  return has_these_bits || std::is_eq(Compare(field, text)) ||
         (!field.meaning.empty() && field.meaning == text) || field.Text() == text;
}

// For != and !~, whether their opposite passes.
bool Passes(const Condition& condition, const Field& field) {
  const std::string& text = condition.value;
  switch (condition.test) {
    case Test::kEqual:
    case Test::kUnequal:
      return IsEqual(field, text);
    case Test::kLess:
      return std::is_lt(Compare(field, text));
    case Test::kAtMost:
      return std::is_lteq(Compare(field, text));
    case Test::kGreater:
      return std::is_gt(Compare(field, text));
    case Test::kAtLeast:
      return std::is_gteq(Compare(field, text));
    case Test::kContains:
    case Test::kLacks:
      break;
  }
  return ContainsIgnoringCase(field.Text(), text) || ContainsIgnoringCase(field.meaning, text);
}

}  // namespace

Status Check(const Condition& condition) {
  if (condition.field.empty()) return Error{"name a field, or * for any"};
  const bool orders = condition.test >= Test::kLess && condition.test <= Test::kAtLeast;
  if (orders && CompareNumber(0, condition.value) == std::partial_ordering::unordered) {
    return Error{fmt::format("{} needs a number, and \"{}\" is none",
                             Condition::kSigns[static_cast<size_t>(condition.test)], condition.value)};
  }
  return Done{};
}

Result<Condition> ParseCondition(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    // Backward, so that "<=" is tried before "<".
    for (size_t sign = Condition::kSigns.size(); sign-- > 0;) {
      if (!text.substr(at).starts_with(Condition::kSigns[sign])) continue;
      Condition condition{std::string(text.substr(0, at)), static_cast<Test>(sign),
                          std::string(text.substr(at + Condition::kSigns[sign].size()))};
      if (const Status checked = Check(condition); !checked) return checked.error();
      return condition;
    }
  }
  return Error{"write it as FIELD=VALUE, or with one of != < <= > >= ~ !~"};
}

FieldValues ValuesOf(const Fields& fields, std::string_view field) {
  FieldValues values;
  if (field == kAnyField) {
    for (const Field& each : fields) AddValues(each, true, values);
  } else {
    AddNamed(fields, field, values);
  }
  return values;
}

bool Holds(const Condition& condition, const FieldValues& values) {
  const bool is_negated = condition.test == Test::kUnequal || condition.test == Test::kLacks;
  return !values.empty() && std::ranges::any_of(values, [&](const Field* value) {
                              return Passes(condition, *value);
                            }) != is_negated;
}

bool AllHold(const std::vector<Condition>& conditions, const Fields& fields) {
  return std::ranges::all_of(conditions, [&](const Condition& condition) {
    return Holds(condition, ValuesOf(fields, condition.field));
  });
}

std::vector<std::string> FieldNamesOf(const Fields& fields) {
  std::vector<std::string> names;
  AddNames(fields, "", names);
  return names;
}

}  // namespace stallscope::listing

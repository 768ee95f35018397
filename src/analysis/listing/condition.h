// A test of one field of an event's payload, such as "next_pid=1234".
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "base/field.h"
#include "base/result.h"

namespace stallscope::listing {

inline constexpr std::string_view kAnyField = "*";

struct Condition {
  enum class Test : uint8_t { kEqual, kUnequal, kLess, kAtMost, kGreater, kAtLeast, kContains, kLacks };
  static constexpr std::array<std::string_view, 8> kSigns{"=", "!=", "<", "<=", ">", ">=", "~", "!~"};

  std::string field;  // In any case. "outer.inner" looks inside a structure.
  Test test = Test::kEqual;
  std::string value;

  bool operator==(const Condition&) const = default;
};

// An error if it names no field, or asks for the order of something that is no number.
Status Check(const Condition& condition);
// "FIELD=VALUE", or with another of the signs.
Result<Condition> ParseCondition(std::string_view text);

// What `field` names in a payload. An array gives each of its items.
using FieldValues = std::vector<const Field*>;
FieldValues ValuesOf(const Fields& fields, std::string_view field);

// One of the values must pass; for != and !~, all must. Without a value it never holds.
bool Holds(const Condition& condition, const FieldValues& values);
bool AllHold(const std::vector<Condition>& conditions, const Fields& fields);

// Every name that a condition could give for this payload.
std::vector<std::string> FieldNamesOf(const Fields& fields);

}  // namespace stallscope::listing

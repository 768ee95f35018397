// One decoded field of an event's payload.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace stallscope {

struct Field {
  // A number that reads best in hexadecimal, such as an address.
  struct Address {
    uint64_t value;
  };
  // The members of a structure have names; the items of an array have none.
  struct Group {
    std::vector<Field> items;
    bool is_array = false;
  };

  std::string name;
  std::variant<int64_t, uint64_t, Address, double, bool, std::string, Group> value;
  std::string meaning;  // What a value map calls this number, if anything.

  // Zero unless it is a whole number or a boolean.
  uint64_t Number() const;
  // For a person: "12", "0xffff8000", "[1, 2]", "{a=1, b=x}".
  std::string Text() const;
};

using Fields = std::vector<Field>;

// Null if there is none.
const Field* FindField(const Fields& fields, std::string_view name);

}  // namespace stallscope

#include "base/field.h"

#include <fmt/core.h>

#include <algorithm>

namespace stallscope {
namespace {

struct TextOf {
  std::string operator()(const auto& plain) const { return fmt::format("{}", plain); }
  std::string operator()(const Field::Address& address) const { return fmt::format("{:#x}", address.value); }
  std::string operator()(const Field::Group& group) const {
    std::string text;
    for (const Field& item : group.items) {
      if (&item != group.items.data()) text += ", ";
      text += group.is_array ? item.Text() : item.name + "=" + item.Text();
    }
    return group.is_array ? "[" + text + "]" : "{" + text + "}";
  }
};

}  // namespace

uint64_t Field::Number() const {
  if (const auto* number = std::get_if<uint64_t>(&value)) return *number;
  if (const auto* number = std::get_if<int64_t>(&value)) return static_cast<uint64_t>(*number);
  if (const auto* address = std::get_if<Address>(&value)) return address->value;
  const auto* flag = std::get_if<bool>(&value);
  return flag != nullptr && *flag ? 1 : 0;
}

std::string Field::Text() const { return std::visit(TextOf{}, value); }

const Field* FindField(const Fields& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Field::name);
  return found == fields.end() ? nullptr : &*found;
}

}  // namespace stallscope

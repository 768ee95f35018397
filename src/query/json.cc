#include "query/json.h"

#include <nlohmann/json.hpp>

namespace stallscope {
namespace {

Json ValueToJson(const Field& field) {
  return std::visit(
      [&]<typename Value>(const Value& value) -> Json {
        if constexpr (std::is_same_v<Value, Field::Address>) {
          return field.Text();
        } else if constexpr (std::is_same_v<Value, Field::Group>) {
          if (!value.is_array) return FieldsToJson(value.items);
          Json array = Json::array();
          for (const Field& item : value.items) array.push_back(ValueToJson(item));
          return array;
        } else {
          return value;
        }
      },
      field.value);
}

}  // namespace

Json FieldsToJson(const Fields& fields) {
  Json object = Json::object();
  for (const Field& field : fields) {
    // A schema may use one name twice.
    const std::string key =
        object.contains(field.name) ? field.name + "#" + std::to_string(object.size()) : field.name;
    object[key] = ValueToJson(field);
  }
  return object;
}

std::string JsonText(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

std::string FieldsAsJsonText(const Fields& fields) { return JsonText(FieldsToJson(fields)); }

}  // namespace stallscope

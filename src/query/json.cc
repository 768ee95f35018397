#include "query/json.h"

#include <fmt/core.h>

#include <bit>
#include <nlohmann/json.hpp>

namespace stallscope {
namespace {

// JSON lets DEL, the C1 controls and the marks that reorder text stand as they are, but a terminal obeys
// them.
std::string EscapeTerminalControls(std::string_view utf8) {
  std::string escaped;
  for (size_t at = 0; at < utf8.size();) {
    const auto lead = static_cast<uint8_t>(utf8[at]);
    const std::string_view character = utf8.substr(at, std::max(std::countl_one(lead), 1));
    uint32_t code = lead & (0x7FU >> std::countl_one(lead));
    for (const uint8_t byte : character.substr(1)) code = (code << 6) | (byte & 0x3F);
    if ((code >= 0x7F && code < 0xA0) || (code >= 0x202A && code <= 0x202E) ||
        (code >= 0x2066 && code <= 0x2069)) {
      escaped += fmt::format("\\u{:04x}", code);
    } else {
      escaped += character;
    }
    at += character.size();
  }
  return escaped;
}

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
  std::string text = json.dump(indent, ' ', false, Json::error_handler_t::replace);
  if (std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x7F; })) return text;
  return EscapeTerminalControls(text);
}

std::string FieldsAsJsonText(const Fields& fields) { return JsonText(FieldsToJson(fields)); }

}  // namespace stallscope

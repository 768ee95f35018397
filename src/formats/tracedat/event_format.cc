#include "formats/tracedat/event_format.h"

#include <tuple>

#include "base/text.h"
#include "formats/tracedat/labelled_number.h"

namespace stallscope::tracedat {
namespace {

constexpr FieldFormat kNoField;

// "field:char prev_comm[16];  offset:8;  size:16;  signed:1;"
FieldFormat ParseField(std::string_view line) {
  auto [declaration, attributes] = SplitOnce(SplitOnce(line, ':').second, ';');
  declaration = Trim(declaration);
  FieldFormat field{.offset = NumberAfter<uint32_t>(attributes, "offset:", ';'),
                    .size = NumberAfter<uint32_t>(attributes, "size:", ';'),
                    .is_signed = NumberAfter<uint32_t>(attributes, "signed:", ';') != 0};
  if (declaration.ends_with(']') && declaration.find('[') != std::string_view::npos) {
    const auto [before, length] = SplitOnce(declaration.substr(0, declaration.size() - 1), '[');
    const uint32_t count = ParseNumber<uint32_t>(length).value_or(0);
    if (count > 0 && field.size >= count) field.item_size = field.size / count;
    field.shape = FieldFormat::Shape::kArray;
    declaration = before;
  }
  const size_t name_at = declaration.find_last_of(" *") + 1;
  field.name = declaration.substr(name_at);
  field.type = Trim(declaration.substr(0, name_at));
  // Old kernels declare the text of `print` as "char buf" of size 0.
  if (field.size == 0) field.shape = FieldFormat::Shape::kArray;
  if (field.type.starts_with("__data_loc")) field.shape = FieldFormat::Shape::kLocated;
  if (field.type.starts_with("__rel_loc")) field.shape = FieldFormat::Shape::kRelative;
  if (field.type.ends_with("u64[]")) field.item_size = 8;
  return field;
}

}  // namespace

const FieldFormat& EventFormat::Find(std::string_view field) const {
  const auto found = std::ranges::find(fields, field, &FieldFormat::name);
  return found == fields.end() ? kNoField : *found;
}

EventFormat ParseEventFormat(std::string_view system, std::string_view text) {
  EventFormat format{.system = system};
  while (!text.empty()) {
    std::string_view line;
    std::tie(line, text) = SplitOnce(text, '\n');
    const auto [key, value] = SplitOnce(Trim(line), ':');
    if (key == "name") {
      format.name = Trim(value);
    } else if (key == "ID") {
      format.id = ParseNumber<uint16_t>(Trim(value)).value_or(0);
    } else if (key == "print fmt") {
      format.print_format = value;
    } else if (key.starts_with("field")) {
      if (const FieldFormat field = ParseField(line); field.exists()) format.fields.push_back(field);
    }
  }
  return format;
}

Bytes Payload::Content(const FieldFormat& field) const {
  if (field.shape == FieldFormat::Shape::kScalar) return {};
  if (field.shape == FieldFormat::Shape::kArray) {
    return Slice(bytes, field.offset, field.size == 0 ? UINT64_MAX : field.size);
  }
  const auto location = static_cast<uint32_t>(Int(field));
  const uint64_t origin =
      field.shape == FieldFormat::Shape::kRelative ? uint64_t{field.offset} + field.size : 0;
  return Slice(bytes, origin + (location & 0xFFFF), location >> 16);
}

}  // namespace stallscope::tracedat

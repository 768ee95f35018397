#include "analysis/listing/event_text.h"

#include <fmt/core.h>

#include "base/text.h"

namespace stallscope::listing {
namespace {

// Event, and the field that says which function.
constexpr std::pair<std::string_view, std::string_view> kProfileEvents[] = {
    {"Profiler/Start", "Function"},
    {"Profiler/Stop", "Function"},
    {"Profiler", "Function"},
    {"ExtendedProfiler/Start", "Function"},
    {"ExtendedProfiler/Stop", "Function"},
    {"ExtendedProfiler", "Function"},
    {"function", "ip"},
    {"funcgraph_entry", "func"},
    {"funcgraph_exit", "func"}};

std::string_view FunctionFieldOf(const EventType& type) {
  for (const auto& [event, field] : kProfileEvents) {
    if (type.name == event) return field;
  }
  return {};
}

const Field* FindFunctionField(const EventType& type, const Fields& fields) {
  return IsProfileEvent(type) ? FindField(fields, FunctionFieldOf(type)) : nullptr;
}

std::string FunctionByNumber(const Field& field) {
  if (std::holds_alternative<std::string>(field.value)) return field.Text();
  const bool is_address = field.name != "Function";
  return is_address ? fmt::format("Function {:#x}", field.Number()) : "Function " + field.Text();
}

}  // namespace

std::string FullNameOf(const EventType& type) { return type.provider + "/" + type.name; }

std::string FriendlyNameOf(const EventType& type) {
  constexpr std::string_view kCommonStart = "Microsoft-Windows-";
  if (type.provider.empty()) return type.name;
  return type.provider.substr(type.provider.starts_with(kCommonStart) ? kCommonStart.size() : 0) + " - " +
         type.name;
}

bool IsProfileEvent(const EventType& type) { return !FunctionFieldOf(type).empty(); }

std::string FunctionOf(const EventType& type, const Fields& fields) {
  const Field* field = FindFunctionField(type, fields);
  if (field == nullptr) return {};
  return field->meaning.empty() ? FunctionByNumber(*field) : field->meaning;
}

bool IsOfFunction(const EventType& type, const Fields& fields, std::string_view name) {
  const Field* field = FindFunctionField(type, fields);
  return field != nullptr && !name.empty() &&
         (EqualIgnoringCase(name, field->meaning) || EqualIgnoringCase(name, FunctionByNumber(*field)));
}

std::string ListedNameOf(const EventIndex& index, uint32_t row) {
  const EventTag& tag = index.TagOf(row);
  if (tag.function == 0) return FriendlyNameOf(*tag.type);
  return fmt::format("{} ({})", index.functions[tag.function], tag.type->name);
}

std::string ValueText(const Field& field) {
  return field.meaning.empty() ? field.Text() : fmt::format("{} ({})", field.Text(), field.meaning);
}

std::string FieldsText(const Fields& fields, size_t enough) {
  std::string text;
  for (const Field& field : fields) {
    if (text.size() > enough) break;
    text.append(text.empty() ? "" : " ").append(field.name).append("=").append(ValueText(field));
  }
  return text;
}

TypeStatistics StatisticsOf(const EventIndex& index) {
  TypeStatistics table{{"provider", "name", "guid", "event_id", "count", "bytes", "first_ns", "last_ns"}};
  for (const EventKind& kind : index.kinds) {
    const EventType& type = *kind.type;
    table.rows.push_back({type.provider, type.name, type.guid.empty() ? Cell() : Cell(type.guid),
                          int64_t{type.id}, static_cast<int64_t>(kind.count),
                          static_cast<int64_t>(kind.bytes), index.times[kind.first_row],
                          index.times[kind.last_row]});
  }
  return table;
}

}  // namespace stallscope::listing

#include <fmt/core.h>

#include <cctype>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "analysis/event_cursor.h"
#include "base/text.h"
#include "cli/command_set.h"
#include "cli/report.h"

namespace stallscope::cli {
namespace {

bool EqualIgnoringCase(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](uint8_t x, uint8_t y) { return std::tolower(x) == std::tolower(y); });
}

bool HasName(const EventType& type, std::string_view name) {
  for (const std::string& candidate : {type.name, type.provider, type.guid, type.provider + "/" + type.name,
                                       type.provider + ":" + type.name}) {
    if (EqualIgnoringCase(candidate, name)) return true;
  }
  return false;
}

// A number matches however it is written, and also by the name that a value map gives it.
bool HasValue(const Field& field, std::string_view value) {
  if (const auto* group = std::get_if<Field::Group>(&field.value); group != nullptr && group->is_array) {
    return std::ranges::any_of(group->items, [&](const Field& item) { return HasValue(item, value); });
  }
  const bool is_whole =
      !std::holds_alternative<std::string>(field.value) && !std::holds_alternative<double>(field.value);
  return field.Text() == value || (!field.meaning.empty() && field.meaning == value) ||
         (is_whole && ParseNumber<uint64_t>(value) == field.Number());
}

// "outer.inner" looks inside a structure.
bool Satisfies(const Fields& fields, std::string_view name, std::string_view value) {
  return std::ranges::any_of(fields, [&](const Field& field) {
    if (EqualIgnoringCase(field.name, name)) return HasValue(field, value);
    const auto* group = std::get_if<Field::Group>(&field.value);
    const auto [outer, inner] = SplitOnce(name, '.');
    return group != nullptr && EqualIgnoringCase(field.name, outer) && Satisfies(group->items, inner, value);
  });
}

struct EventOptions {
  std::vector<std::string> names;
  std::vector<std::string> conditions;
  std::optional<int64_t> tid;
  std::optional<int64_t> limit;
};

class EventFilter {
 public:
  explicit EventFilter(const EventOptions& options) : options_(options) {}

  bool AcceptsHeader(const Event& event) {
    if (options_.tid && event.tid != options_.tid) return false;
    if (options_.names.empty()) return true;
    const auto [entry, is_new] = type_accepted_.try_emplace(event.type);
    if (is_new)
      entry->second = std::ranges::any_of(
          options_.names, [&](const std::string& name) { return HasName(*event.type, name); });
    return entry->second;
  }

  bool AcceptsFields(const Fields& fields) const {
    return std::ranges::all_of(options_.conditions, [&](const std::string& condition) {
      const auto [name, value] = SplitOnce(condition, '=');
      return Satisfies(fields, name, value);
    });
  }

 private:
  const EventOptions& options_;
  std::unordered_map<const EventType*, bool> type_accepted_;
};

void PrintEvent(const Trace& trace, const Event& event, const Fields& fields) {
  const auto id = [](int32_t number) { return number == kUnknownId ? "-" : std::to_string(number); };
  std::string text = fmt::format("{:28} ", event.type->provider + "/" + event.type->name);
  for (const Field& field : fields) {
    text += fmt::format(" {}={}", field.name, field.Text());
    if (!field.meaning.empty()) text += fmt::format(" ({})", field.meaning);
  }
  fmt::print("{:>14} {:>4} {:>7} {:>7}  {}\n", FormatSeconds(event.ts - trace.info.range.start), event.cpu,
             id(event.pid), id(event.tid), Printable(Trim(text)));
}

Json EventToJson(const Event& event, const Fields& fields) {
  Json json{{"ts", event.ts},
            {"cpu", event.cpu},
            {"pid", SystemIdToJson(event.pid)},
            {"tid", SystemIdToJson(event.tid)},
            {"provider", event.type->provider},
            {"name", event.type->name}};
  if (!event.type->guid.empty()) json["guid"] = event.type->guid;
  json["event_id"] = event.type->id;
  json["fields"] = FieldsToJson(fields);
  return json;
}

Status RunEvents(const Arguments& arguments, const EventOptions& options) {
  const auto opened = OpenTrace(arguments);
  if (!opened) return opened.error();
  const Trace& trace = **opened;
  WarnOfProblems(trace);
  std::optional<JsonListPrinter> list;
  if (arguments.json) {
    Json head = Json::object();
    AddProblems(trace, head);
    list.emplace(head, "events");
  } else {
    fmt::print("{:>14} {:>4} {:>7} {:>7}  {}\n", "Time (s)", "CPU", "PID", "TID", "Event");
  }
  const Time start = trace.info.range.start;
  EventCursor cursor(
      trace, {start + arguments.from.value_or(0), arguments.to ? start + *arguments.to + 1 : kMaxTime});
  EventFilter filter(options);
  int64_t listed = 0;
  for (const Event* event = cursor.Next(); event != nullptr && listed != options.limit;
       event = cursor.Next()) {
    if (!filter.AcceptsHeader(*event)) continue;
    const Fields fields = DecodeEvent(trace, *event);
    if (!filter.AcceptsFields(fields)) continue;
    if (list) {
      list->Add(EventToJson(*event, fields));
    } else {
      PrintEvent(trace, *event, fields);
    }
    ++listed;
  }
  if (list) list->Close();
  if (listed == 0 && options.limit != 0) {
    fmt::print(stderr,
               "No event matches. To see what there is: stallscope sql FILE \"SELECT provider, name, "
               "count(*) FROM events GROUP BY 1, 2\"\n");
  }
  return Done{};
}

}  // namespace

void AddEventCommands(CommandSet& commands) {
  const auto options = std::make_shared<EventOptions>();
  CommandOptions command = commands.Add(
      "events", [options](const Arguments& arguments) { return RunEvents(arguments, *options); },
      "List decoded events", "trace.dat --name sched_switch --where next_pid=1234 --to 50ms");
  command.Texts("--name", "NAME", options->names,
                "Only this event, provider, PROVIDER/EVENT or GUID; may be repeated");
  command.Count("--tid", options->tid, "Only those logged by this thread");
  command.Range();
  command.Texts("--where", "FIELD=VALUE", options->conditions,
                "Only those whose field has this value; may be repeated");
  command.Count("--limit", options->limit, "Stop after this many");
  command.Check([options] {
    const auto is_condition = [](const std::string& text) { return text.find('=') != std::string::npos; };
    return std::ranges::all_of(options->conditions, is_condition) ? "" : "--where: write it as FIELD=VALUE";
  });
}

}  // namespace stallscope::cli

#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <unordered_map>

#include "analysis/basics/event_cursor.h"
#include "analysis/listing/condition.h"
#include "analysis/listing/event_text.h"
#include "analysis/listing/glitches.h"
#include "base/text.h"
#include "cli/command_set.h"
#include "cli/report.h"
#include "cli/rows.h"

namespace stallscope::cli {
namespace {

bool HasName(const EventType& type, std::string_view name) {
  for (const std::string& candidate : {type.name, type.provider, type.guid, type.provider + "/" + type.name,
                                       type.provider + ":" + type.name}) {
    if (EqualIgnoringCase(candidate, name)) return true;
  }
  if (type.guid.empty()) return false;
  // A number holds whether or not the file, or this release, knows a name for it.
  for (const std::string& provider : {type.provider, type.guid}) {
    for (const char* noun : {"Event", "Opcode"}) {
      if (EqualIgnoringCase(fmt::format("{}/{} {}", provider, noun, type.id), name)) return true;
    }
  }
  return false;
}

struct EventOptions {
  std::vector<std::string> names;
  std::vector<std::string> hidden;
  std::vector<std::string> condition_texts;
  std::vector<listing::Condition> conditions;
  std::optional<int64_t> pid;
  std::optional<int64_t> tid;
  std::optional<int64_t> limit;
};

// Judges events as they stream by, so that listing needs no index.
class StreamFilter {
 public:
  explicit StreamFilter(const EventOptions& options) : options_(options) {}

  bool AcceptsHeader(const Event& event) {
    if ((options_.tid && event.tid != options_.tid) || (options_.pid && event.pid != options_.pid))
      return false;
    const auto [entry, is_new] = type_accepted_.try_emplace(event.type);
    if (is_new) {
      const auto names_it = [&](const std::string& name) { return HasName(*event.type, name); };
      entry->second = (options_.names.empty() || std::ranges::any_of(options_.names, names_it)) &&
                      std::ranges::none_of(options_.hidden, names_it);
    }
    return entry->second;
  }

  bool AcceptsPayload(const EventType& type, const Fields& fields) const {
    const auto names_it = [&](const std::string& name) { return listing::IsOfFunction(type, fields, name); };
    return std::ranges::none_of(options_.hidden, names_it) && listing::AllHold(options_.conditions, fields);
  }

 private:
  const EventOptions& options_;
  std::unordered_map<const EventType*, bool> type_accepted_;
};

void PrintEvent(const Trace& trace, const Event& event, const Fields& fields) {
  const auto id = [](int32_t number) { return number == kUnknownId ? "-" : std::to_string(number); };
  const std::string text =
      fmt::format("{:28}  {}", listing::FullNameOf(*event.type), listing::FieldsText(fields));
  fmt::print("{:>14} {:>4} {:>7} {:>7}  {}\n", FormatSeconds(event.ts - trace.info.origin()),
             id(event.cpu == kNoCpu ? kUnknownId : event.cpu), id(event.pid), id(event.tid),
             Printable(Trim(text)));
}

Json EventToJson(const Event& event, const Fields& fields, const std::string& function) {
  Json json{{"ts", event.ts},
            {"cpu", event.cpu == kNoCpu ? Json() : Json(event.cpu)},
            {"pid", SystemIdToJson(event.pid)},
            {"tid", SystemIdToJson(event.tid)},
            {"provider", event.type->provider},
            {"name", event.type->name}};
  if (!event.type->guid.empty()) json["guid"] = event.type->guid;
  json["event_id"] = event.type->id;
  if (!function.empty()) json["function"] = function;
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
  EventCursor cursor(trace, arguments.RangeIn(trace));
  StreamFilter filter(options);
  int64_t listed = 0;
  for (const Event* event = cursor.Next(); event != nullptr && listed != options.limit;
       event = cursor.Next()) {
    if (!filter.AcceptsHeader(*event)) continue;
    const Fields fields = DecodeEvent(trace, *event);
    if (!filter.AcceptsPayload(*event->type, fields)) continue;
    if (list) {
      list->Add(EventToJson(*event, fields, listing::FunctionOf(*event->type, fields)));
    } else {
      PrintEvent(trace, *event, fields);
    }
    ++listed;
  }
  if (list) list->Close();
  if (listed == 0 && options.limit != 0)
    fmt::print(stderr, "No event matches. To see what there is: stallscope event-stats FILE\n");
  return Done{};
}

Status RunEventStats(const Arguments& arguments) {
  const auto opened = OpenTrace(arguments);
  if (!opened) return opened.error();
  WarnOfProblems(**opened);
  const listing::TypeStatistics table = listing::StatisticsOf(*listing::BuildEventIndex(*opened));
  return PrintRows(arguments, [&](const SqlSink& sink) -> Status {
    sink.on_columns(table.columns);
    for (const SqlRow& row : table.rows) sink.on_row(row);
    return Done{};
  });
}

SqlRow RowOf(const Trace& trace, const listing::Glitch& glitch) {
  const auto id = [](int32_t number) { return number == kUnknownId ? Cell() : int64_t{number}; };
  return {glitch.ts,
          std::string(glitch.severity()),
          std::string(NameOf(glitch.kind)),
          glitch.length ? Cell(*glitch.length) : Cell(),
          id(trace.PidOf(glitch.thread)),
          id(trace.TidOf(glitch.thread)),
          glitch.text};
}

void PrintGlitches(const Trace& trace, const std::vector<listing::Glitch>& glitches) {
  if (glitches.empty()) return fmt::print("No errors or warnings.\n");
  TextTable table;
  table.Add({"Time (s)", "Severity", "Kind", "What"});
  for (const listing::Glitch& glitch : glitches) {
    table.Add({FormatSeconds(glitch.ts - trace.info.origin()), glitch.severity(),
               std::string(NameOf(glitch.kind)), glitch.text});
  }
  table.Print("r");
}

Status RunWarnings(const Arguments& arguments, const FrameOptions& options) {
  const auto opened = OpenTrace(arguments);
  if (!opened) return opened.error();
  const Trace& trace = **opened;
  const Result<Frames> frames = FindFrames(trace, options);
  if (!frames) return FailOn(trace, frames.error());
  WarnOfProblems(trace);
  std::vector<listing::Glitch> glitches = listing::FindGlitches(trace, *frames);
  const TimeRange range = arguments.RangeIn(trace);
  std::erase_if(glitches, [&](const listing::Glitch& glitch) { return !range.Contains(glitch.ts); });
  if (arguments.is_for_person()) return PrintGlitches(trace, glitches), Done{};
  return PrintRows(arguments, [&](const SqlSink& sink) -> Status {
    sink.on_columns({"ts", "severity", "kind", "dur", "pid", "tid", "text"});
    for (const listing::Glitch& glitch : glitches) sink.on_row(RowOf(trace, glitch));
    return Done{};
  });
}

void AddEvents(CommandSet& commands) {
  const auto options = std::make_shared<EventOptions>();
  CommandOptions command = commands.Add(
      "events", [options](const Arguments& arguments) { return RunEvents(arguments, *options); },
      "List decoded events", "trace.dat --name sched_switch --where next_pid=1234 --to 50ms");
  command.Texts("--name", "NAME", options->names,
                "Only this event, provider, PROVIDER/EVENT or GUID; may be repeated");
  command.Texts("--hide", "NAME", options->hidden,
                "Leave out this profiled function, or what --name would keep; may be repeated");
  command.Count("--pid", options->pid, "Only those logged by this process");
  command.Count("--tid", options->tid, "Only those logged by this thread");
  command.Range();
  command.Texts("--where", "FIELD=VALUE", options->condition_texts,
                "Only those whose field has this value; also != < <= > >= ~ (contains) and !~, and * for any "
                "field; may be repeated");
  command.Count("--limit", options->limit, "Stop after this many");
  command.Check([options]() -> std::string {
    for (const std::string& text : options->condition_texts) {
      const Result<listing::Condition> condition = listing::ParseCondition(text);
      if (!condition) return "--where: " + condition.error().message;
      options->conditions.push_back(*condition);
    }
    return {};
  });
}

void AddWarnings(CommandSet& commands) {
  const auto options = std::make_shared<FrameOptions>();
  CommandOptions command = commands.Add(
      "warnings", [options](const Arguments& arguments) { return RunWarnings(arguments, *options); },
      "List errors and warnings: late frames, lost events, GPU faults, long DPCs and the like",
      "game.etl --from 2s");
  command.Range();
  command.Text("--frames", "ZONE", options->zone,
               "Each zone of this name is a frame (default: presents and flips)");
  command.Time("--budget", options->budget,
               "A frame is late if it takes longer (default: if it stands out from its neighbours)");
  command.RowFormat();
  command.Check([options] { return options->budget.value_or(1) > 0 ? "" : "--budget must be more than 0"; });
}

}  // namespace

void AddEventCommands(CommandSet& commands) {
  AddEvents(commands);
  commands
      .Add("event-stats", RunEventStats, "Count the events of each type, as GPUView's GuidStats does",
           "game.etl --format csv")
      .RowFormat();
  AddWarnings(commands);
}

}  // namespace stallscope::cli

// TraceLogging start and stop events. They pair by activity where they have one, else by thread and name.
#include <fmt/core.h>

#include "import/windows/families.h"

namespace stallscope::windows_import {
namespace {

// EventSource calls the two "LoadStart" and "LoadStop"; C++ activities use one name for both.
std::string_view WithoutSuffix(std::string_view name, std::string_view suffix) {
  if (name.size() <= suffix.size() || !name.ends_with(suffix)) return name;
  name.remove_suffix(suffix.size());
  return name.substr(0, std::max<size_t>(name.find_last_not_of("_/ ") + 1, 1));
}

}  // namespace

std::unique_ptr<Family> MakeTraceLoggingZones(Importer& importer) {
  importer.OnStartOrStop([&importer](const Record& record) {
    const bool starts = record.raw.opcode() == kStart;
    const std::string event = record.source.catalog->NamesOf(record.raw).event;
    const std::string_view name = WithoutSuffix(WithoutSuffix(event, "Start"), "Stop");
    const ThreadId thread = importer.ThreadOf(record);
    const etl::Guid activity = record.raw.activity();
    const std::string key =
        activity == etl::Guid{}
            ? fmt::format("{} {} {}", record.raw.provider.low, Index(thread), name)
            : fmt::format("{} {} {}", record.raw.provider.low, record.raw.pid, activity.Text());
    if (starts) return importer.builder.zones.BeginKeyed(key, thread, record.ts, name);
    importer.builder.zones.EndKeyed(key, thread, record.ts, name);
  });
  return std::make_unique<Family>();
}

}  // namespace stallscope::windows_import

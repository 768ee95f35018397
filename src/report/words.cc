#include "report/words.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"

namespace stallscope {

std::string Counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

Json TextOrNull(std::string_view text) { return text.empty() ? Json() : Json(text); }

Json SystemIdToJson(int32_t id) { return id == kUnknownId ? Json() : Json(id); }

void AddThread(const Trace& trace, ThreadId thread, Time at, Json& json) {
  json["pid"] = SystemIdToJson(trace.PidOf(thread));
  json["tid"] = SystemIdToJson(trace.TidOf(thread));
  json["thread"] = thread == kNone<ThreadId> ? Json() : Json(trace.ThreadName(thread, at));
}

std::string ThreadLabel(const Trace& trace, ThreadId thread, Time at) {
  if (thread == kNone<ThreadId>) return "-";
  const std::string name = trace.ThreadName(thread, at);
  return name.ends_with(fmt::format("thread {}", trace.TidOf(thread)))
             ? name
             : fmt::format("{} ({})", name, trace.TidOf(thread));
}

std::string SecondsInto(const Trace& trace, Time ts) {
  return fmt::format("{:.3f}", static_cast<double>(ts - trace.info.origin()) / kSecond);
}

}  // namespace stallscope

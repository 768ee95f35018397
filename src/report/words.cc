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

std::string Capitalised(std::string_view word) {
  std::string text(word);
  if (!text.empty()) text[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

std::string Abridged(std::string_view text, size_t longest) {
  if (text.size() <= longest) return std::string(text);
  const auto start_of_character = [&](size_t at) {
    while (at > 0 && (static_cast<uint8_t>(text[at]) & 0xC0) == 0x80) --at;
    return at;
  };
  return fmt::format("{}…{}", text.substr(0, start_of_character(longest / 2)),
                     text.substr(start_of_character(text.size() - longest / 2)));
}

std::string NameOfTrace(const Trace& trace) {
  const std::vector<SourceFile>& files = trace.info.files;
  const std::string first = Printable(BaseName(files.front().name));
  return files.size() == 1 ? first : fmt::format("{} and {} more", first, files.size() - 1);
}

std::string SystemOf(const TraceInfo& info) {
  constexpr size_t kLongestSystem = 40;
  if (info.format == "etl") return "Windows build " + info.os_build;
  // As uname gives it, "Linux HOST 6.1.0 x86_64", or the same without the host.
  const auto [system, rest] = SplitOnce(info.os_build, ' ');
  const auto [second, after] = SplitOnce(rest, ' ');
  const auto is_release = [](std::string_view word) {
    return !word.empty() && word[0] >= '0' && word[0] <= '9';
  };
  const std::string_view third = SplitOnce(after, ' ').first;
  const std::string_view release = is_release(third) ? third : (is_release(second) ? second : "");
  if (system == "unknown") return {};
  return Printable(Trim(fmt::format("{} {}", system, release)).substr(0, kLongestSystem));
}

std::string EscapeMarkup(std::string_view text) {
  constexpr std::string_view kSpecial = "&<>\"'";
  constexpr const char* kEntities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
  std::string escaped;
  for (const char c : text) {
    const size_t special = kSpecial.find(c);
    escaped += special == std::string_view::npos ? std::string_view(&c, 1) : kEntities[special];
  }
  return escaped;
}

std::string SecondsInto(const Trace& trace, Time ts) {
  return fmt::format("{:.3f}", static_cast<double>(ts - trace.info.origin()) / kSecond);
}

}  // namespace stallscope

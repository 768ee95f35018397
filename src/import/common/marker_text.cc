#include "import/common/marker_text.h"

#include <fmt/core.h>

#include <cmath>

#include "base/text.h"
#include "import/common/clocks.h"

namespace stallscope {
namespace {

// A name may itself hold bars, so the last field is found from the right.
std::pair<std::string_view, std::string_view> SplitLast(std::string_view text) {
  const size_t bar = text.rfind('|');
  if (bar == std::string_view::npos) return {text, {}};
  return {text.substr(0, bar), text.substr(bar + 1)};
}

std::string_view WithoutLineEnd(std::string_view text) {
  while (text.ends_with('\n') || text.ends_with('\r')) text.remove_suffix(1);
  return text;
}

bool ImportAtrace(std::string_view text, ThreadId thread, Time ts, TraceBuilder& builder) {
  ZoneBuilder& zones = builder.zones;
  const auto [kind, fields] = SplitOnce(text, '|');
  const auto [pid_text, rest] = SplitOnce(fields, '|');
  const std::optional<int32_t> pid = ParseNumber<int32_t>(pid_text);
  if (kind.size() != 1 || std::string_view("CSFINGH").find(kind) == std::string_view::npos || !pid)
    return false;
  // These may be logged on behalf of another process, so they say nothing of the thread's.
  const auto [name, last] = SplitLast(rest);
  const auto [track, on_track] = SplitOnce(rest, '|');
  if (kind == "C") {
    // A category may follow the value.
    const auto value = ParseNumber<double>(SplitOnce(on_track, '|').first);
    const auto last_value = ParseNumber<double>(last);
    if (!value && !last_value) return false;
    zones.AddCounter(builder.tasks.ProcessAt(*pid, ts), ts, last_value ? name : track,
                     last_value ? *last_value : *value);
  } else if (kind == "I" || kind == "N") {
    zones.AddMark(thread, ts, kind == "I" ? rest : on_track);
  } else {
    const bool has_track = kind == "G" || kind == "H";
    const std::string key = fmt::format("atrace {} {} {}", *pid, has_track ? track : name, last);
    const std::string_view label = has_track ? SplitLast(on_track).first : name;
    if (kind == "S" || kind == "G") {
      zones.BeginKeyed(key, thread, ts, label, true);
    } else {
      zones.EndKeyed(key, thread, ts, label, true);
    }
  }
  return true;
}

constexpr int64_t kLargestToken = kMaxTime / 4;  // So that sums of them stay in range.

// Removes "name=VALUE" from the label, where it starts a word or a parenthesis, and gives the value.
template <typename T>
std::optional<T> TakeToken(std::string& label, std::string_view name) {
  for (size_t at = label.find(name); at != std::string::npos; at = label.find(name, at + 1)) {
    if (at > 0 && label[at - 1] != ' ' && label[at - 1] != '(') continue;
    const size_t start = at + name.size();
    size_t end = std::min(label.find_first_not_of("+-.0123456789", start), label.size());
    const std::optional<T> value = ParseNumber<T>(std::string_view(label).substr(start, end - start));
    if (!value || *value >= static_cast<T>(kLargestToken) || *value <= -static_cast<T>(kLargestToken))
      continue;
    if (at > 0 && label[at - 1] == '(') {
      end = std::min(label.find(')', end), label.size() - 1) +
            1;  // A unit may come before the parenthesis closes.
      --at;
    }
    label.erase(at, end - at);
    return value;
  }
  return std::nullopt;
}

void ImportGpuvis(std::string_view text, ThreadId thread, Time ts, TraceBuilder& builder) {
  ZoneBuilder& zones = builder.zones;
  std::string label(text);
  std::optional<Duration> length = TakeToken<Duration>(label, "lduration=");
  if (const auto milliseconds = TakeToken<double>(label, "duration=");
      milliseconds && std::abs(*milliseconds) < 1e9) {
    length = std::llround(*milliseconds * kMillisecond);
  }
  const auto begin = TakeToken<int64_t>(label, "begin_ctx=");
  const auto end = TakeToken<int64_t>(label, "end_ctx=");
  const auto shared_begin = TakeToken<int64_t>(label, "begin_gctx=");
  const auto shared_end = TakeToken<int64_t>(label, "end_gctx=");
  // "offset=" and "tid=" are common in ordinary messages, so they count only beside a slice's token.
  if (!length && !begin && !end && !shared_begin && !shared_end) return zones.AddMark(thread, ts, text);
  ts = TakeToken<Time>(label, "ltime=").value_or(ts);
  ts += TakeToken<Duration>(label, "dtime=").value_or(0) + TakeToken<Duration>(label, "offset=").value_or(0);
  ts = Shifted(ts, 0);
  if (const auto tid = TakeToken<int64_t>(label, "tid="))
    thread = builder.tasks.ThreadAt(static_cast<int32_t>(*tid), ts);
  const std::string_view name = Trim(label);
  if (length) {
    const Time other_end = Shifted(ts, *length);
    return zones.Add(thread, {std::min(ts, other_end), std::max(ts, other_end)}, name);
  }
  const std::string key = begin || end ? fmt::format("gpuvis {} {}", Index(thread), begin ? *begin : *end)
                                       : fmt::format("gpuvis {}", shared_begin ? *shared_begin : *shared_end);
  if (begin || shared_begin) return zones.BeginKeyed(key, thread, ts, name);
  zones.EndKeyed(key, thread, ts, name);
}

}  // namespace

std::optional<ZoneEdge> ParseZoneEdge(std::string_view text) {
  text = WithoutLineEnd(text);
  if (text == "E" || text.starts_with("E|")) return ZoneEdge{};
  if (!text.starts_with("B|")) return std::nullopt;
  const auto [number, name] = SplitOnce(text.substr(2), '|');
  const std::optional<int32_t> pid = ParseNumber<int32_t>(number);
  return pid ? std::optional(ZoneEdge{true, *pid, name}) : std::nullopt;
}

void ImportMarkerText(std::string_view text, ThreadId thread, Time ts, TraceBuilder& builder) {
  if (const std::optional<ZoneEdge> edge = ParseZoneEdge(text)) {
    if (!edge->begins) return builder.zones.End(thread, ts);
    builder.tasks.ThreadAt(builder.trace.TidOf(thread), edge->pid, ts);
    return builder.zones.Begin(thread, ts, edge->name);
  }
  text = WithoutLineEnd(text);
  if (ImportAtrace(text, thread, ts, builder)) return;
  if (text.find('=') == std::string_view::npos) return builder.zones.AddMark(thread, ts, text);
  ImportGpuvis(text, thread, ts, builder);
}

}  // namespace stallscope

// Small pieces that many reports share. All text of this layer is plain, and holds names from the trace as
// they are: escape it for wherever it goes. A window shows it too, so it has a flag only inside a whole
// command between back quotes, and otherwise says "set a budget" or "choose it as the frames".
#pragma once

#include <string>
#include <string_view>

#include "analysis/basics/task_labels.h"
#include "query/json.h"

namespace stallscope {

// "1 frame", "1,200 frames".
std::string Counted(size_t count, std::string_view noun);

// "Frame".
std::string Capitalised(std::string_view word);

// With an ellipsis for its middle, if it has more bytes than that.
std::string Abridged(std::string_view text, size_t longest);

// "1.503", counted from the start of the trace.
std::string SecondsInto(const Trace& trace, Time ts);

// "game.etl", or "kernel.etl and 2 more".
std::string NameOfTrace(const Trace& trace);

// "Linux 6.1.0" or "Windows build 17134", and never the host's name. Empty if the trace does not say.
std::string SystemOf(const TraceInfo& info);

// For XML and HTML alike.
std::string EscapeMarkup(std::string_view text);

// Null for kUnknownId.
Json SystemIdToJson(int32_t id);
// Null if it is empty.
Json TextOrNull(std::string_view text);
// Its "pid", "tid" and "thread"; null for kNone.
void AddThread(const Trace& trace, ThreadId thread, Time at, Json& json);

}  // namespace stallscope

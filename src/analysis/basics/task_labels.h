// What people see a process or a thread called: its name first, and its number once. JSON and SQL give the
// two apart, from Trace.
#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "model/trace.h"

namespace stallscope {

// "game.exe (4200)", or "process 2092".
std::string ProcessLabel(const Trace& trace, ProcessId process);

// "Render (1234)", or "game.exe thread 3308".
std::string ThreadLabel(const Trace& trace, ThreadId thread, Time at = kMaxTime);
// Where its process is named already: "Render (1234)", or "thread 3308".
std::string ShortThreadLabel(const Trace& trace, ThreadId thread, Time at = kMaxTime);

// Without the number that a profiler may have put in it. Empty if the thread has no name.
std::string OwnNameOf(const Trace& trace, ThreadId thread, Time at = kMaxTime);

// The form that all of these have, and its two parts again. The number is empty if none stands apart.
std::string NumberedLabel(std::string_view name, int32_t number);
std::pair<std::string_view, std::string_view> SplitLabel(std::string_view label);

}  // namespace stallscope

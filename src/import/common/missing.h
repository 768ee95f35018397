#pragma once

#include <array>

#include "model/trace.h"

namespace stallscope {

// For each kind of Data, in its order: the events that carry it, and how to record them.
struct RecordingAdvice {
  const char* events;
  const char* fix;
};
using SystemAdvice = std::array<RecordingAdvice, 6>;

// What the recorder noted about one of the six kinds is a better reason, but counts only if that kind is
// missing.
void ListMissingData(const SystemAdvice& advice, std::vector<Missing> noted, Trace& trace);

}  // namespace stallscope

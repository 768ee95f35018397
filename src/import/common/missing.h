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

void ListMissingData(const SystemAdvice& advice, Trace& trace);

}  // namespace stallscope

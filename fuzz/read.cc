#include "read.h"

#include <cassert>

#include "analysis/basics/event_cursor.h"

namespace stallscope::fuzz {
namespace {

void ListEvents(const Trace& trace) {
  uint64_t count = 0;
  Time last = kNoTime;
  EventCursor cursor(trace, kAllTime);
  while (const Event* event = cursor.Next()) {
    assert(event->ts >= last);
    last = event->ts;
    ++count;
    for (const Field& field : DecodeEvent(trace, *event)) field.Text();
  }
  assert(count == trace.info.events);
}

}  // namespace

LoadResult ExerciseReader(Bytes bytes) {
  LoadResult loaded = ImportTrace({{"input", bytes}});
  if (loaded) ListEvents(**loaded);
  return loaded;
}

}  // namespace stallscope::fuzz

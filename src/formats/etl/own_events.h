// Stallscope's two TraceLogging providers. Their events describe themselves, for other tools, and also have
// ids. Ids and fields are a promise: a later release may only add events, and fields at the end.
#pragma once

#include "formats/etl/guid.h"

namespace stallscope::etl {

// What include/stallscope.h writes.
inline constexpr Guid kMarkerProvider = Guid::Parse("a7a8e5d3-63c4-5309-76df-2b2d207aba87");
enum MarkerEvent : uint16_t {
  kBeginMarker = 1,  // Name.
  kEndMarker,
  kFrameMarker,    // Name.
  kMarkMarker,     // Name.
  kCounterMarker,  // Name, and a double.
};

// What the recorder adds to the file.
inline constexpr Guid kRecorderProvider = Guid::Parse("adad52fc-a95f-5d2e-0c15-c4e302233174");
enum RecorderEvent : uint16_t {
  kReadingNote = 1,  // Name, and a double.
  kInputNote,        // Action, name, and two i32.
  kTargetNote,       // The pid that was launched or attached to.
  kMissingNote,      // What, why, and how to record it.
  kRecorderNote,     // The pid of the recorder, or of its helper.
};

}  // namespace stallscope::etl

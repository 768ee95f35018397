// A track event with its names and its track looked up. New and legacy ones read alike.
#pragma once

#include "formats/perfetto/capture.h"

namespace stallscope::perfetto {

struct TrackEvent {
  char phase = 0;  // As Chrome's JSON has it. The new kinds are B, E, i and C.
  bool is_legacy = false;
  std::string_view name;
  std::string_view category;  // The first.
  uint64_t track = 0;
  // Whose track it is, or whose track that hangs from, or else who wrote it. -1 if not known.
  int32_t pid = -1;
  int32_t tid = -1;
  bool is_on_thread = false;  // In the thread's own nesting.
  double value = 0;
  Duration duration = 0;
  uint64_t id = 0;  // This and the next two pair legacy asynchronous events.
  bool has_global_id = false;
  std::string_view scope;
  bool has_annotations = false;
  bool has_extra_counters = false;
  bool has_flows = false;
};

TrackEvent ReadTrackEvent(const Capture& capture, const Record& record);

// The nearest of a track and its ancestors that is a thread's or a process's; null if none is.
const TrackInfo* OwnerOfTrack(const Capture& capture, uint64_t uuid);

Fields ReadAnnotations(const Capture& capture, const Record& record);

// The counter values that come with an event of any kind, each with its track.
std::vector<std::pair<uint64_t, double>> ReadExtraCounters(const Capture& capture, const Record& record);

}  // namespace stallscope::perfetto

// Every raw event of a trace in time order, at 24 bytes each. An event's place in that order is its row.
// Building it reads all blocks once, on all cores. After that any thread may use it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/column.h"
#include "model/trace.h"

namespace stallscope::listing {

class FieldCache;

// Gets the share done, from 0 to 1, from several threads at once. False cancels.
using Progress = std::function<bool(double)>;

// An event type, over all its versions and all files of the capture.
struct EventKind {
  const EventType* type = nullptr;
  uint64_t count = 0;
  uint64_t bytes = 0;  // Of the records, decompressed.
  uint32_t first_row = 0;
  uint32_t last_row = 0;
};

// What many events have in common. A filter judges each tag once, and then only looks the rows' tags up.
struct EventTag {
  const EventType* type = nullptr;
  uint32_t kind = 0;      // Into EventIndex::kinds.
  uint32_t function = 0;  // Into EventIndex::functions.
  int32_t pid = kUnknownId;
  int32_t tid = kUnknownId;
  CpuIndex cpu = 0;
  uint16_t source = 0;

  bool operator==(const EventTag&) const = default;
};

// Finds an event again after a restart, whatever a later release calls it.
struct EventKey {
  Time ts = 0;
  CpuIndex cpu = 0;
  int32_t tid = kUnknownId;
  uint32_t event_id = 0;
  uint32_t nth = 0;  // Of those that agree in all the above.

  auto operator<=>(const EventKey&) const = default;
};

struct EventIndex {
  struct Place {
    uint32_t block;
    uint32_t offset;
    uint32_t size;
  };

  std::shared_ptr<const Trace> trace;
  std::vector<EventKind> kinds;        // By provider and name; those known only by number last.
  std::vector<std::string> functions;  // Those that profile events name. The first is empty: none.
  std::vector<EventTag> tags;
  Column<Time> times;  // These three are by row.
  Column<uint32_t> row_tags;
  Column<Place> places;
  std::shared_ptr<FieldCache> field_cache;  // The one part that changes. It has locks of its own.

  bool is_whole = true;  // False for that of IndexFirstEvents.

  uint32_t size() const { return static_cast<uint32_t>(times.size()); }
  uint32_t CountBefore(Time ts) const;
  const EventTag& TagOf(uint32_t row) const { return tags[row_tags[row]]; }
  Event EventAt(uint32_t row) const;
  Fields Decode(uint32_t row) const;

  EventKey KeyOf(uint32_t row) const;
  std::optional<uint32_t> Find(const EventKey& key) const;
  // By its time and its place in the file.
  std::optional<uint32_t> Find(const Event& event) const;
};

// Null if it was cancelled.
std::shared_ptr<const EventIndex> BuildEventIndex(std::shared_ptr<const Trace> trace,
                                                  const Progress& progress = {});

// Something to list while that is built: the first few thousand events of a range. It reads only their
// blocks. They lie in the whole index in the same order, with none between them.
std::shared_ptr<const EventIndex> IndexFirstEvents(std::shared_ptr<const Trace> trace, TimeRange range);

}  // namespace stallscope::listing

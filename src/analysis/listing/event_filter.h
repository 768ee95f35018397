// Which events to list. Only a condition on a field decodes payloads, and only of the rows that pass the
// rest.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/listing/condition.h"
#include "analysis/listing/event_index.h"

namespace stallscope::listing {

struct EventFilter {
  TimeRange range = kAllTime;
  std::optional<std::vector<uint32_t>> kinds;  // Into EventIndex::kinds. Without it: all.
  std::optional<int32_t> pid;
  std::optional<int32_t> tid;
  std::set<std::string> hidden;  // The filter bag: functions, and event types as "PROVIDER/EVENT".
  std::vector<Condition> conditions;

  bool operator==(const EventFilter&) const = default;
};

// What puts events of this tag in the filter bag: their function, or else their type.
std::string BagNameOf(const EventIndex& index, const EventTag& tag);

// While payloads are being decoded, gets the start of the answer every so often, one call at a time.
using RowsSoFar = std::function<void(std::vector<uint32_t>)>;

// The rows, in order. Nothing if it was cancelled.
std::optional<std::vector<uint32_t>> FilterEvents(const EventIndex& index, const EventFilter& filter,
                                                  const Progress& progress = {},
                                                  const RowsSoFar& on_rows_so_far = {});

}  // namespace stallscope::listing

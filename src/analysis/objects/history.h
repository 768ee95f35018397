// What happened to an object, and the way back from each step to the event that told of it.
#pragma once

#include "analysis/objects/object_ref.h"

namespace stallscope {

struct HistoryEntry {
  Time ts = 0;
  const char* what = "";
  ObjectRef subject;  // The object itself, or one that belongs to it or uses it.
  ThreadId thread = kNone<ThreadId>;
  uint32_t change = kNoNumber;  // Into Objects::changes.
  bool inferred = false;        // No event gives this time.
  bool follows = false;         // The step before it has an event with the same fields.
};

struct History {
  ObjectRef object;
  std::vector<HistoryEntry> entries;  // In time order.
  size_t left_out = 0;                // Those that only a verbose one has.
};

// A verbose one adds each packet that went through the object or used it. Takes time in proportion to the
// trace's packets.
History HistoryOf(const Trace& trace, ObjectRef ref, bool verbose);

// "paged in, segment 2 at 0xa2e000"; with the subject's name first unless it is the history's own object.
std::string DescribeEntry(const Trace& trace, const History& history, const HistoryEntry& entry);
std::string DescribeChange(const ObjectChange& change);

std::optional<Event> FindEventOf(const Trace& trace, const HistoryEntry& entry);

}  // namespace stallscope

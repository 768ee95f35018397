// Where a thread blocked, on what, and where its waker was.
#pragma once

#include <span>

#include "analysis/code/place.h"
#include "analysis/code/stack_reader.h"
#include "analysis/waits/waits.h"

namespace stallscope::code {

struct WaitPlace {
  Place place;
  std::string object;
  WaitNote::ObjectKind object_kind = WaitNote::ObjectKind::kNone;
  WaitKind kind = WaitKind::kUnknown;
  bool is_cut_short = false;  // Its stack, before it reached a function of the program's own.

  bool empty() const { return place.empty() && object.empty(); }
};

WaitPlace PlaceOfWait(const Trace& trace, const StackReader& stacks, const Wait& wait);

// All of a thread's waits at one place. The rest is of the longest.
struct WaitsAtPlace {
  WaitPlace where;
  Duration time = 0;
  size_t count = 0;
  bool is_sampled = false;  // Most were too short to be noted, and are taken to be like those that were.
  Wait longest;
};

// Of the time that the thread was blocked within `ranges`, which are sorted and disjoint. The longest first.
std::vector<WaitsAtPlace> AddUpWaits(const Trace& trace, const StackReader& stacks, ThreadId thread,
                                     std::span<const TimeRange> ranges);

}  // namespace stallscope::code

// What one thread's stack was over time, as far as its samples and the stacks of its waits tell.
//
// A sample stands for the time up to halfway to its neighbour, or to the edge of its run, if that is within
// a sampling period, and otherwise for half a period. A wait's stack stands for all of that wait. A thread
// that has only lost its core, or blocked for less than two periods, is taken to stay in the calls that the
// samples on both sides share. No bar covers any other time.
#pragma once

#include <functional>

#include "analysis/stacks/calls.h"

namespace stallscope::stacks {

// Each visitor is called in time order; for bars, within each row.
struct BarVisitor {
  std::function<void(size_t row, TimeRange, uint32_t node)> bar;
  std::function<void(TimeRange)> off_core;  // Where bars may be, although the thread did not run.
};

struct BarCalls {
  std::vector<CallTrie::Node> nodes;
  std::vector<Call> calls;
};

// Neighbours with the same callers share those bars. With `rows`, only that many rows are made, of the calls
// that tell the thread's doings apart. `samples` are the thread's, in order. Time grows with its samples
// and runs, and memory only with its samples and the waits that bars cover.
BarCalls FindStackBars(const Trace& trace, ThreadId thread, std::span<const Sample* const> samples,
                       Duration period, std::optional<size_t> rows, const BarVisitor& visit);

}  // namespace stallscope::stacks

// One function for each file of edges. It appends those of its kind, and passes over moments that have none.
#pragma once

#include "analysis/graph/graph.h"

namespace stallscope::graph {

using EdgeFinder = void(const Trace& trace, const Waiting& waiting, std::vector<Edge>& edges);

EdgeFinder FindWakeUp;
EdgeFinder FindCreation;
EdgeFinder FindMessage;
EdgeFinder FindSubmission;
EdgeFinder FindStreamOrder;
EdgeFinder FindFences;
EdgeFinder FindQueueOrder;
EdgeFinder FindFlips;
EdgeFinder FindDiskRequest;

// Whether its waker is the thread that made it.
bool EndsInCreation(const Trace& trace, const EndOfWait& end);

}  // namespace stallscope::graph

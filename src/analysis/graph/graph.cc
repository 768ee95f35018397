#include "analysis/graph/graph.h"

#include "analysis/graph/edge_finders.h"

namespace stallscope {
namespace {

// Of edges that arrive together, the walk follows the one whose finder comes first.
constexpr graph::EdgeFinder* kEdgeFinders[] = {
    graph::FindWakeUp,       // wake_ups.cc
    graph::FindCreation,     // creations.cc
    graph::FindMessage,      // messages.cc
    graph::FindSubmission,   // submissions.cc
    graph::FindStreamOrder,  // stream_order.cc
    graph::FindFences,       // fences.cc
    graph::FindQueueOrder,   // queue_order.cc
    graph::FindFlips,        // flips.cc
    graph::FindDiskRequest,  // disk_requests.cc
};

}  // namespace

std::vector<Edge> EdgesInto(const Trace& trace, const Waiting& waiting) {
  std::vector<Edge> edges;
  for (graph::EdgeFinder* find : kEdgeFinders) find(trace, waiting, edges);
  return edges;
}

const Edge* LastOf(std::span<const Edge> edges) {
  const Edge* last = nullptr;
  for (const Edge& edge : edges) {
    if (!edge.is_rival && (last == nullptr || edge.arrival.ts > last->arrival.ts)) last = &edge;
  }
  return last;
}

}  // namespace stallscope

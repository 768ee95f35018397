// A thread was woken by another.
#include "analysis/graph/edge_finders.h"

namespace stallscope {

void graph::FindWakeUp(const Trace& trace, const Waiting& waiting, std::vector<Edge>& edges) {
  const auto* end = std::get_if<EndOfWait>(&waiting);
  if (end != nullptr && end->cause.awaited_thread() && !EndsInCreation(trace, *end))
    edges.push_back({EdgeKind::kWakeUp, {end->cause.waker, end->wait.wake->ts}});
}

}  // namespace stallscope

// A thread ran for the first time.
#include "analysis/graph/edge_finders.h"

namespace stallscope {

bool graph::EndsInCreation(const Trace& trace, const EndOfWait& end) {
  return end.wait.wake->wake.kind == WakeKind::kCreated ||
         (!end.wait.before && trace.threads[end.wait.thread].creator == end.cause.waker);
}

void graph::FindCreation(const Trace& trace, const Waiting& waiting, std::vector<Edge>& edges) {
  const auto* end = std::get_if<EndOfWait>(&waiting);
  if (end != nullptr && end->cause.awaited_thread() && EndsInCreation(trace, *end))
    edges.push_back({EdgeKind::kCreation, {end->cause.waker, end->wait.wake->ts}});
}

}  // namespace stallscope

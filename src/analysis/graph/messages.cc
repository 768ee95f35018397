// With no scheduler, a flow or a join in the program's own trace says which thread ended a stall.
#include "analysis/graph/edge_finders.h"

namespace stallscope {

void graph::FindMessage(const Trace& /*trace*/, const Waiting& waiting, std::vector<Edge>& edges) {
  const auto* end = std::get_if<EndOfStall>(&waiting);
  if (end != nullptr && end->stall.job == kNone<GpuJobId> && end->stall.waker != kNone<ThreadId>)
    edges.push_back({EdgeKind::kMessage, {end->stall.waker, end->stall.range.end}, end->stall.inferred});
}

}  // namespace stallscope

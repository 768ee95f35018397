// A thread waited for a disk request to complete.
#include "analysis/graph/edge_finders.h"

namespace stallscope {

void graph::FindDiskRequest(const Trace& trace, const Waiting& waiting, std::vector<Edge>& edges) {
  const auto* end = std::get_if<EndOfWait>(&waiting);
  if (end == nullptr || end->cause.evidence != Evidence::kDiskRequest) return;
  const auto request = static_cast<DiskRequestId>(end->cause.detail);
  edges.push_back({EdgeKind::kDiskRequest,
                   {request, std::min(trace.disk_requests[request].completed, end->wait.wake->ts)}});
}

}  // namespace stallscope

// A thread, or the next flip of a display, waited for a flip to be shown.
#include "analysis/graph/edge_finders.h"

namespace stallscope {

void graph::FindFlips(const Trace& trace, const Waiting& waiting, std::vector<Edge>& edges) {
  if (const auto* end = std::get_if<EndOfWait>(&waiting);
      end != nullptr && end->cause.evidence == Evidence::kFlip) {
    const auto flip = static_cast<FlipId>(end->cause.detail);
    edges.push_back({EdgeKind::kFlip, {flip, std::min(trace.gpu.flips[flip].shown, end->wait.wake->ts)}});
  }
  if (const auto* flip = std::get_if<FlipIsReady>(&waiting);
      flip != nullptr && flip->source.ahead != kNone<FlipId>)
    edges.push_back({EdgeKind::kQueueOrder, {flip->source.ahead, trace.gpu.flips[flip->source.ahead].shown}});
}

}  // namespace stallscope

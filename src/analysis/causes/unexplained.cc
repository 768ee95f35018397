#include "analysis/causes/unexplained.h"

#include "analysis/basics/gpu_use.h"
#include "analysis/basics/statistics.h"
#include "analysis/causes/thresholds.h"

namespace stallscope {
namespace {

// In order. Those that overlap are joined.
std::vector<TimeRange> GraphicsCallsOf(const Gpu& gpu, ThreadId thread) {
  std::vector<TimeRange> calls;
  const auto add_submission = [&](const auto& work) {
    if (work.thread == thread && work.submitted != kNoTime)
      calls.push_back({work.submitted, work.submitted + 1});
  };
  std::ranges::for_each(gpu.packets, add_submission);
  std::ranges::for_each(gpu.jobs, add_submission);
  for (const Present& present : gpu.presents) {
    if (present.thread == thread && present.call.start != kNoTime)
      calls.push_back({present.call.start, std::max(present.call.end, present.call.start + 1)});
  }
  for (const FenceWait& wait : gpu.fence_waits) {
    if (wait.thread == thread) calls.push_back(wait.range);
  }
  JoinRanges(calls);
  return calls;
}

}  // namespace

bool IsUnexplained(const Cause& cause) {
  if (cause.kind != CauseKind::kUnknown || cause.unit == Unit::kStall) return false;
  if (cause.detail != CauseDetail::kNone) return cause.detail == CauseDetail::kNothingGrew;
  return !cause.stuck && !cause.meanwhile && cause.awaited_rank == kNone<ShareId> &&
         cause.longest.zone == kNone<ZoneId> && cause.longest.evidence != Evidence::kPutAside &&
         cause.blocked.where.empty() && (!cause.waiter || cause.waiter->where.empty()) &&
         cause.request.kind < Whereabouts::Kind::kAtBackEnd && !cause.request.ahead;
}

std::optional<GraphicsPause> FindGraphicsPause(const Trace& trace, const Cause& cause) {
  const ThreadId thread = cause.longest.walked;
  if (!IsUnexplained(cause) || thread == kNone<ThreadId> || cause.longest.evidence == Evidence::kLostEvents)
    return std::nullopt;
  GraphicsPause longest{.range = {0, 0}};
  const auto consider = [&](TimeRange range, bool is_in_present) {
    const TimeRange part = range.ClippedTo(cause.longest.range);
    if (part.end > part.start && part.length() > longest.range.length()) longest = {part, is_in_present};
  };
  const std::vector<TimeRange> calls = GraphicsCallsOf(trace.gpu, thread);
  for (size_t i = 1; i < calls.size(); ++i) consider({calls[i - 1].end, calls[i].start}, false);
  for (const Present& present : trace.gpu.presents) {
    if (present.thread == thread && present.call.start != kNoTime) consider(present.call, true);
  }
  // A thread pauses in every frame, so only more than the usual time tells anything.
  if (longest.range.length() <= cause.usual + Scaled(cause.excess, threshold::kMostOf)) return std::nullopt;
  if (!trace.gpu.queues.empty()) longest.gpu_time = GpuTimeWithin(trace.gpu, longest.range);
  return longest;
}

}  // namespace stallscope

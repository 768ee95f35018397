// What a thread did where the trace has no switches for it. Its path is unknown there, but its zones say
// where it was, and its CPU clock or its samples may say whether it ran.
#include "analysis/basics/statistics.h"
#include "analysis/causes/rules.h"
#include "analysis/causes/thresholds.h"

namespace stallscope::rules {
namespace {

// Of the zone's own time, which is outside the zones in it.
std::optional<double> ShareOnCore(const Trace& trace, ZoneId id) {
  if (id == kNone<ZoneId> || trace.zones.all[id].cpu_percent == kNoCpuTime) return std::nullopt;
  const Zone& zone = trace.zones.all[id];
  const auto ran_in = [](const Zone& each) { return Scaled(each.range.length(), each.cpu_percent / 100.0); };
  Duration own = zone.range.length();
  Duration ran = ran_in(zone);
  if (const auto& levels = trace.zones.LevelsOf(zone.thread); zone.depth + size_t{1} < levels.size()) {
    const std::span<const Zone> inner = levels[zone.depth + 1];
    for (auto part = std::ranges::lower_bound(inner, zone.range.start, {},
                                              [](const Zone& each) { return each.range.start; });
         part != inner.end() && part->range.end <= zone.range.end; ++part) {
      if (part->cpu_percent == kNoCpuTime) continue;
      own -= part->range.length();
      ran -= ran_in(*part);
    }
  }
  return Ratio(ran, own);
}

bool IsCoveredBySamples(const Inquiry& inquiry, const Cause& cause) {
  std::vector<Time> times;
  for (const Sample* sample : inquiry.samples.Within(cause.thread, cause.stretches))
    times.push_back(sample->ts);
  return times.size() >= threshold::kFewestToCover &&
         Ratio(Median(Gaps(times)), cause.time) * static_cast<double>(times.size()) >=
             threshold::kShareThatRan;
}

}  // namespace

void FindUnscheduledWork(const Inquiry& inquiry, Cause& cause) {
  const Trace& trace = inquiry.trace;
  const PathSegment& longest = cause.longest;
  if (longest.evidence == Evidence::kOtherThread) return;
  if (cause.kind != CauseKind::kUnknown || cause.detail != CauseDetail::kNone ||
      longest.state != PathState::kUnknown || cause.thread == kNone<ThreadId> ||
      trace.scheduling.RunCount(cause.thread) > 0)
    return;
  // V8 also samples a thread that is blocked, so the clock comes first.
  const std::optional<double> share = ShareOnCore(trace, longest.zone);
  const bool is_sampled = IsCoveredBySamples(inquiry, cause);
  if (is_sampled) NameSampledCode(inquiry, cause);
  if (share ? *share >= threshold::kShareThatRan : is_sampled) {
    cause.kind = CauseKind::kCpu;
  } else if (longest.zone != kNone<ZoneId>) {
    cause.detail = share ? CauseDetail::kOffCore : CauseDetail::kInZone;
  }
}

// Such a call may wait for the GPU, and only context switches would show that.
void FindGpuCall(const Inquiry& inquiry, Cause& cause) {
  const Trace& trace = inquiry.trace;
  if (cause.kind != CauseKind::kCpu || cause.detail != CauseDetail::kNone || !cause.ran.place.empty() ||
      trace.FindMissing(Data::kSwitches) == nullptr ||
      !code::CallsCudaOrHip(trace.ZoneName(cause.longest.zone)))
    return;
  cause.kind = CauseKind::kUnknown;
  cause.detail = CauseDetail::kInZone;
}

}  // namespace stallscope::rules

// The same work takes longer on a core that runs more slowly, or that the system does not really have.
#include "analysis/basics/statistics.h"
#include "analysis/causes/rules.h"
#include "analysis/causes/thresholds.h"

namespace stallscope::rules {
namespace {

// A thread's running time, as far as its cores' frequencies are known.
struct Cycles {
  double count = 0;
  Duration time = 0;
  double fastest_of_cores = 0;

  void Add(const CoreFrequencies& frequencies, const PathSegment& segment) {
    const double hertz =
        segment.state == PathState::kRunning ? frequencies.MeanOver(segment.cpu, segment.range) : 0;
    if (hertz == 0) return;
    count += hertz * Ratio(segment.range.length(), kSecond);
    time += segment.range.length();
    fastest_of_cores = std::max(fastest_of_cores, frequencies.HighestOf(segment.cpu));
  }
  double hertz() const { return time == 0 ? 0 : count / Ratio(time, kSecond); }
};

}  // namespace

void FindSlowerCore(const Inquiry& inquiry, Cause& cause) {
  if (cause.kind != CauseKind::kCpu || cause.detail != CauseDetail::kNone || cause.usual == 0) return;
  Cycles now;
  for (const PathSegment& segment : inquiry.growth.segments) now.Add(inquiry.frequencies, segment);
  if (now.time < Scaled(cause.time, threshold::kMostOf)) return;
  Cycles usual;
  for (const TimeRange range : inquiry.usual) {
    for (const PathSegment& segment : FindOwnStates(inquiry.trace, cause.thread, range))
      usual.Add(inquiry.frequencies, segment);
  }
  if (usual.hertz() <= now.hertz()) return;
  const bool is_other_core = now.fastest_of_cores < usual.hertz() * threshold::kLittleCore &&
                             now.fastest_of_cores < usual.fastest_of_cores;
  // What the usual work would have lost at this speed.
  const Duration lost = Scaled(cause.usual, usual.hertz() / now.hertz() - 1);
  if (lost < Scaled(cause.time - cause.usual,
                    is_other_core ? threshold::kExplainedOnLittleCore : threshold::kExplained))
    return;
  cause.detail = CauseDetail::kSlowerCore;
  cause.speeds = {now.hertz(), usual.hertz(), is_other_core};
  cause.ran = {};
}

// While a hypervisor or the firmware has the core, the sampling timer does not fire either.
void FindStolenTime(const Inquiry& inquiry, Cause& cause) {
  const Trace& trace = inquiry.trace;
  const Duration period = inquiry.samples.period();
  if (cause.kind != CauseKind::kCpu || period == 0 || trace.info.lost_events > 0 ||
      cause.longest.cpu == kNoCpu || cause.stretches.front().start < trace.samples.front().ts ||
      cause.stretches.back().end > trace.samples.back().ts ||
      inquiry.samples.Within(cause.thread, inquiry.usual).empty())
    return;
  Duration stolen = 0;
  for (const TimeRange stretch : cause.stretches) {
    Time last = stretch.start;
    const auto reach = [&](Time ts) {
      const Duration gap = ts - std::exchange(last, ts);
      if (gap > threshold::kMissedSamples * period) stolen += gap - period;
    };
    if (stretch.length() <= threshold::kMissedSamples * period) continue;
    for (const Sample* sample : inquiry.samples.Within(cause.thread, std::span(&stretch, 1)))
      reach(sample->ts);
    reach(stretch.end);
  }
  if (stolen == 0 || stolen < Scaled(cause.time - cause.usual, threshold::kExplained)) return;
  cause.detail = CauseDetail::kStolenTime;
  cause.stolen = stolen;
  cause.ran = {};
}

}  // namespace stallscope::rules

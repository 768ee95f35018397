// The same work takes longer on a core that runs more slowly, or that the system does not really have.
#include "analysis/basics/statistics.h"
#include "analysis/causes/rules.h"
#include "analysis/causes/thresholds.h"

namespace stallscope::rules {
namespace {

// A mean over the time for which it is known.
struct TimedMean {
  double sum = 0;
  Duration time = 0;

  void Add(double value, TimeRange range) {
    sum += value * Ratio(range.length(), kSecond);
    time += value > 0 ? range.length() : 0;
  }
  double value() const { return time == 0 ? 0 : sum / Ratio(time, kSecond); }
};

// The cores that a thread ran on.
struct CoresUsed {
  TimedMean hertz;
  TimedMean power;
  double fastest = 0;
  std::map<CpuIndex, Duration> times;

  void Add(const CoreFrequencies& frequencies, const PathSegment& segment) {
    if (segment.state != PathState::kRunning || segment.cpu == kNoCpu) return;
    hertz.Add(frequencies.MeanOver(segment.cpu, segment.range), segment.range);
    power.Add(frequencies.PowerOver(segment.cpu, segment.range), segment.range);
    fastest = std::max(fastest, frequencies.HighestOf(segment.cpu));
    times[segment.cpu] += segment.range.length();
  }
  CpuIndex Commonest() const { return LargestOf(times).first; }
};

}  // namespace

void FindSlowerCore(const Inquiry& inquiry, Cause& cause) {
  if (cause.kind != CauseKind::kCpu || cause.detail != CauseDetail::kNone) return;
  const CoreFrequencies& frequencies = inquiry.frequencies;
  CoresUsed now;
  for (const PathSegment& segment : inquiry.growth.segments) now.Add(frequencies, segment);
  if (now.times.empty()) return;
  CoreSpeeds& speeds = cause.speeds;
  speeds.core = now.Commonest();
  speeds.is_little = frequencies.IsLittle(speeds.core);
  const double limit = frequencies.LimitAt(speeds.core, cause.longest.range.start);
  if (limit < frequencies.HighestOf(speeds.core) * (1 - threshold::kAtLimit) &&
      std::abs(now.hertz.value() - limit) < limit * threshold::kAtLimit)
    speeds.limit = limit;
  if (cause.usual == 0 || now.power.time < Scaled(cause.time, threshold::kMostOf)) return;
  CoresUsed usual;
  for (const TimeRange range : inquiry.usual) {
    for (const PathSegment& segment : FindOwnStates(inquiry.trace, cause.thread, range))
      usual.Add(frequencies, segment);
  }
  if (usual.power.value() <= now.power.value()) return;
  const bool is_other_core =
      (speeds.is_little && !frequencies.IsLittle(usual.Commonest())) ||
      (now.fastest < usual.hertz.value() * threshold::kLittleCore && now.fastest < usual.fastest);
  // What the usual work would have lost at this speed. A capacity has already allowed for the kind of core.
  const Duration lost = Scaled(cause.usual, usual.power.value() / now.power.value() - 1);
  const bool is_understated = is_other_core && inquiry.trace.scheduling.cpus.front().capacity == 0;
  if (lost < Scaled(cause.time - cause.usual,
                    is_understated ? threshold::kExplainedOnLittleCore : threshold::kExplained))
    return;
  cause.detail = CauseDetail::kSlowerCore;
  speeds.now = now.hertz.value();
  speeds.usual = usual.hertz.value();
  speeds.is_other_core = is_other_core;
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

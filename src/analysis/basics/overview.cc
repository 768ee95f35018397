#include "analysis/basics/overview.h"

#include <fmt/core.h>

#include "analysis/basics/statistics.h"

namespace stallscope {
namespace {

Duration BusyTimeOf(const Gpu& gpu, const GpuQueue& queue) {
  Duration busy = 0;
  Time counted_from = kMaxTime;
  for (auto id = queue.jobs.rbegin(); id != queue.jobs.rend(); ++id) {
    const GpuJob& job = gpu.jobs[*id];
    busy += std::max<Duration>(0, std::min(job.ended, counted_from) - job.started);
    counted_from = std::min(counted_from, job.started);
  }
  return busy;
}

}  // namespace

Overview MakeOverview(const Trace& trace) {
  Overview overview;
  uint64_t woken = 0;
  uint64_t queued = 0;
  for (const Cpu& cpu : trace.scheduling.cpus) {
    for (const Wake& wake : cpu.wakes.rows) {
      woken += wake.kind == WakeKind::kWoken ? 1 : 0;
      queued += wake.kind == WakeKind::kQueued ? 1 : 0;
    }
  }
  overview.wake_ups = std::max(woken, queued);  // Linux may log each twice.
  for (const GpuQueue& queue : trace.gpu.queues)
    overview.queues.push_back({&queue, BusyTimeOf(trace.gpu, queue)});
  for (const Display& display : trace.gpu.displays)
    overview.displays.push_back(
        {&display, 0,
         display.period > 0 && !display.vsyncs.empty() ? display.period : Median(Gaps(display.vsyncs))});
  for (const Flip& flip : trace.gpu.flips) ++overview.displays[Index(flip.display)].flips;
  std::ranges::sort(overview.displays, {}, [](const Overview::Screen& screen) { return screen.row->number; });
  return overview;
}

Result<TimeRange> ChooseRange(const Trace& trace, std::optional<Duration> from, std::optional<Duration> to) {
  const TimeRange whole = trace.info.range;
  const Time origin = trace.info.origin();
  if (from > whole.end - origin) {
    return Error{fmt::format(
        "the range starts at {}, past the end of the trace, which lasts {}; times count from its start",
        FormatDuration(*from), FormatDuration(whole.end - origin))};
  }
  return TimeRange{from ? origin + *from : whole.start, to ? origin + *to : whole.end};
}

}  // namespace stallscope

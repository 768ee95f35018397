#include "import/perfetto/import.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/perfetto/field_numbers.h"
#include "import/linux/families.h"
#include "import/perfetto/families.h"
#include "import/perfetto/source.h"

namespace stallscope {
namespace perfetto_import {
namespace {

using namespace perfetto;

constexpr SystemAdvice kPerfettoAdvice{{
    {"sched_switch events", "add the data source linux.ftrace with sched/sched_switch"},
    {"sched_waking or sched_wakeup events",
     "add sched/sched_waking and sched/sched_wakeup_new to ftrace_events"},
    {"interrupt or timer events",
     "add irq/*, timer/hrtimer_expire_entry and timer/hrtimer_expire_exit to ftrace_events"},
    {"slices on threads", "add the data source track_event, or atrace_categories and atrace_apps"},
    {"GPU scheduler events or render stages",
     "add gpu_scheduler/* and dma_fence/* to ftrace_events, or the data source gpu.renderstages"},
    {"drm_vblank_event events", "add drm/* to ftrace_events"},
}};

constexpr std::pair<ClockId, const char*> kClockNames[] = {{kBootClock, "boot"},
                                                           {kMonotonicClock, "mono"},
                                                           {kRawClock, "mono_raw"},
                                                           {perfetto::kWallClock, stallscope::kWallClock}};

class OtherPackets : public Family {
 public:
  OtherPackets(const PerfettoSource& source, linux_import::Importer& kernel)
      : source_(source),
        importer_{source.capture, source.shift, kernel.builder},
        is_alone_(kernel.sources.size() == 1) {
    if (std::ranges::count(source.capture.events, packet::kFrameTimeline, &Record::field) > 0) {
      kernel.On("print", [this, &kernel](const linux_import::Record& record) {
        NoteFrameMarker(record.Text("buf"), kernel.ThreadOf(record), importer_);
      });
    }
  }

  void Finish() override {
    if (is_alone_) LimitCoverage();
    ImportTrackEvents(importer_);
    ImportSamples(importer_);
    ImportGpu(importer_);
    ImportFrameTimeline(importer_);
  }

 private:
  // Other data sources may go on after ftrace has stopped, and a cut file lacks each CPU's last bundles.
  void LimitCoverage() const {
    const Capture& capture = source_.capture;
    Scheduling& scheduling = importer_.trace.scheduling;
    std::vector<Time> ends(scheduling.cpus.size(), kNoTime);
    for (size_t number = 0; number < capture.bundles.size(); ++number) {
      const Bundle& bundle = capture.bundles[number];
      const TimeRange times = source_.block_times()[number];
      if (times.empty()) continue;
      const Time whole_from = capture.clocks.Convert(bundle.clock, bundle.whole_from);
      if (ends[bundle.cpu] == kNoTime && whole_from > importer_.trace.info.range.start &&
          whole_from < times.end)
        scheduling.rings_whole_from = std::max(scheduling.rings_whole_from, whole_from);
      ends[bundle.cpu] = std::max(ends[bundle.cpu], times.end - 1);
    }
    const Time end = ends.empty() ? kNoTime : std::ranges::max(ends);
    for (Cpu& cpu : scheduling.cpus) {
      if (cpu.switches.empty()) continue;
      cpu.covered.end = end;
      if (capture.file.is_cut) cpu.gaps.push_back({ends[cpu.index], kMaxTime});
    }
  }

  const PerfettoSource& source_;
  Importer importer_;
  bool is_alone_;
};

}  // namespace

PerfettoSource::PerfettoSource(Capture read)
    : FedSource(read.file.input),
      capture(std::move(read)),
      times_(capture.bundles.size(), kNoRange),
      running_before_(capture.bundles.size()) {
  for (size_t first = 0; first < capture.events.size(); first += kEventsInBlock) {
    const size_t last = std::min(first + kEventsInBlock, capture.events.size()) - 1;
    times_.push_back({capture.events[first].ts, capture.events[last].ts + 1});
  }
  advice = &kPerfettoAdvice;
  file.problems = capture.file.problems;
  file.uname = Trim(ValidUtf8(fmt::format("{} {} {}", capture.system, capture.release, capture.machine)));
  if (file.uname.empty() && capture.bundles.empty()) file.uname = "unknown";
  if (capture.machine.starts_with("armv") || capture.machine == "i686") file.long_size = 4;
  for (const auto& [id, name] : kClockNames) {
    if (id == capture.clocks.primary() && capture.clocks.has_snapshots()) clock.name = name;
    for (const Clocks::Tie& tie : capture.clocks.TiesOf(id))
      clock.AddReading(name, tie.ts, tie.ts + tie.offset);
  }
}

SourceFile PerfettoSource::Summary(SourceFile scanned) const {
  scanned.events += capture.events.size();
  for (const Record& record : capture.events) {
    scanned.range.Include(record.ts);
    if (record.field == packet::kGpuRenderStage) scanned.range.Include(EndOfStage(record));
  }
  return scanned;
}

std::unique_ptr<Family> PerfettoSource::MakeFamily(linux_import::Importer& importer) {
  return std::make_unique<OtherPackets>(*this, importer);
}

}  // namespace perfetto_import

linux_import::OpenedSource OpenPerfetto(const InputFile& input, TraceBuilder& builder) {
  Result<perfetto::Capture> capture = perfetto::ReadCapture(input);
  if (!capture) return capture.error();
  auto source = std::make_unique<perfetto_import::PerfettoSource>(std::move(*capture));
  source->FeedBundles(builder);
  return {std::move(source)};
}

}  // namespace stallscope

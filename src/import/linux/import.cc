// Opens the files of one capture, routes each event type to its reader, and runs the import's steps.
#include "import/linux/import.h"

#include <fmt/core.h>

#include <set>

#include "formats/tracedat/pages.h"
#include "import/linux/families.h"
#include "import/linux/gpu_jobs.h"
#include "import/linux/interrupts.h"
#include "import/linux/scheduler.h"

namespace stallscope {
namespace linux_import {
namespace {

constexpr std::array kFamilyMakers{MakeTasks,   MakeMarkers,    MakeBlockIo, MakeAmdgpu,  MakeDrmScheduler,
                                   MakeI915,    MakeMsm,        MakeFences,  MakeVblanks, MakeRecordingNotes,
                                   MakeSamples, MakeOwnMarkers, MakeVulkan};

constexpr SystemAdvice kAdvice{{
    {"sched_switch events", "record with -e sched:sched_switch"},
    {"sched_waking or sched_wakeup events",
     "record with -e sched:sched_waking -e sched:sched_wakeup -e sched:sched_wakeup_new"},
    {"interrupt or timer events",
     "record with -e irq -e timer:hrtimer_expire_entry -e timer:hrtimer_expire_exit"},
    {"begin and end markers", "write B|PID|NAME and E|PID to trace_marker around the work"},
    {"job with both a run and a done event",
     "record with -e gpu_scheduler -e dma_fence, or the driver's own events; NVIDIA's driver has none, and "
     "i915 "
     "needs CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS"},
    {"drm_vblank_event events", "record with -e drm"},
}};

// For its own recordings, which have every event that the kernel offers.
constexpr SystemAdvice kRecorderAdvice{{
    {"sched_switch events", "record for longer"},
    {"sched_waking events", "record for longer"},
    {"interrupt or timer events", "record for longer"},
    {"begin and end markers", "mark the work with STALLSCOPE_ZONE from stallscope.h"},
    {"job with both a run and a done event",
     "use the GPU while recording; for a driver without job events, launch a Vulkan program with "
     "\"stallscope record -- COMMAND\""},
    {"drm_vblank_event events", "record while a display is being updated; NVIDIA's driver logs none"},
}};

// What to do with each event type of one file.
struct Routes {
  enum class To : uint8_t { kUndescribed, kNowhere, kSwitches, kWakes, kInterrupts, kFamilies };
  struct Route {
    To to = To::kUndescribed;
    uint16_t reader = 0;
  };
  struct Wanted {
    const tracedat::EventFormat* format;
    const std::vector<Importer::Handler>* handlers;
    std::atomic<bool>* recorded;
  };

  Routes(const tracedat::File& file, Importer& importer) : by_type(UINT16_MAX + 1) {
    for (const tracedat::EventFormat& format : file.formats) {
      if (by_type[format.id].to == To::kUndescribed)
        by_type[format.id] = RouteOf(format, file.big_endian, importer);
    }
  }

  Route RouteOf(const tracedat::EventFormat& format, bool big_endian, Importer& importer) {
    const auto add = [](To to, auto& readers, auto reader) {
      readers.push_back(std::move(reader));
      return Route{to, static_cast<uint16_t>(readers.size() - 1)};
    };
    if (format.name == "sched_switch") return add(To::kSwitches, switches, SwitchReader(format, big_endian));
    if (const auto kind = WakeKindOf(format.name))
      return add(To::kWakes, wakes, WakeReader(format, *kind, big_endian));
    if (const auto event = InterruptEventOf(format)) return add(To::kInterrupts, interrupts, *event);
    const auto handlers = importer.handlers.find(format.name);
    if (handlers == importer.handlers.end()) return {To::kNowhere};
    return add(To::kFamilies, wanted, Wanted{&format, &handlers->second, &importer.recorded[format.name]});
  }

  std::vector<Route> by_type;
  std::vector<SwitchReader> switches;
  std::vector<WakeReader> wakes;
  std::vector<InterruptEvent> interrupts;
  std::vector<Wanted> wanted;
};

struct StreamTotals {
  uint64_t events = 0;
  uint64_t bytes = 0;
  TimeRange range = kNoRange;
};

class StreamReader {
 public:
  StreamReader(TraceDatSource& source, uint16_t file, const Routes& routes, size_t stream, CpuScan& scan)
      : source_(source),
        file_(file),
        routes_(routes),
        number_(stream),
        stream_(source.file.streams[stream]),
        scan_(scan),
        interrupts_(scan, source.decoder) {}

  StreamTotals Read(TraceBuilder& builder) {
    const size_t switches_before = scan_.cpu.switches.size();
    TimeRange whole = kNoRange;
    uint64_t bytes = 0;
    for (size_t i = 0; i < stream_.blocks.size() && builder.Advance(stream_.blocks[i].bytes.size()); ++i) {
      const tracedat::Stored& block = stream_.blocks[i];
      const Bytes pages = tracedat::Expand(block, scan_.scratch);
      transient_ = block.compression != tracedat::Compression::kNone;
      block_range_ = kNoRange;
      tracedat::WalkPages(source_.file, stream_.page_size, pages, *this);
      if (block_range_.start <= last_) block_range_.Include(last_);
      if (pages.size() < block.plain_size) OnDamage();
      source_.times[source_.first_block[number_] + i] = block_range_;
      whole.Include(block_range_);
      bytes += pages.size();
    }
    if (in_gap_ || stream_.cut) scan_.cpu.gaps.push_back({last_, kMaxTime});
    // Each ring wraps on its own, so a CPU is known only from its own first event.
    if (scan_.cpu.switches.size() > switches_before) scan_.NoteSwitchStream(whole, file_);
    scan_.problems.Add("out_of_order", "time goes backward within a CPU's buffer; the events are sorted",
                       inversions_);
    scan_.problems.Add("undescribed_events",
                       "the file lacks the format of some events; they are listed as bytes", undescribed_);
    return {events_, bytes, whole};
  }

  void OnRecord(Time ts, const tracedat::Payload& payload) {
    if (in_gap_) [[unlikely]] {
      scan_.cpu.gaps.push_back({last_, ts});
      in_gap_ = false;
    }
    if (ts < last_) [[unlikely]] {
      ++inversions_;
      block_range_.Include(last_);
    }
    if (ts < block_range_.start) block_range_.start = ts;
    last_ = ts;
    ++events_;
    const Routes::Route route = routes_.by_type[payload.type()];
    if (route.to == Routes::To::kSwitches) {
      interrupts_.Forget();
      return routes_.switches[route.reader].Read(ts, payload, scan_);
    }
    const Level level = LevelOf(payload.flags());
    if (route.to == Routes::To::kInterrupts)
      return interrupts_.Read(routes_.interrupts[route.reader], ts, payload, level);
    interrupts_.Pass(ts, level);
    if (route.to == Routes::To::kWakes) return routes_.wakes[route.reader].Read(ts, payload, level, scan_);
    if (route.to == Routes::To::kFamilies) {
      std::atomic<bool>& recorded = *routes_.wanted[route.reader].recorded;
      if (!recorded.load(std::memory_order_relaxed)) recorded = true;
      scan_.Keep(ts, payload.bytes, transient_, file_, route.reader);
    }
    undescribed_ += route.to == Routes::To::kUndescribed ? 1 : 0;
  }

  void OnLoss(uint64_t count) {
    constexpr uint64_t kPlausible = uint64_t{1} << 40;
    if (count == 0 || count > kPlausible) {
      scan_.problems.Add("uncounted_loss",
                         "the kernel marked a loss without its size; each counts as one lost event");
      count = 1;
    }
    scan_.lost_events += count;
    OpenGap();
  }

  void OnDamage() {
    scan_.problems.Add("damaged_page", fmt::format("{}: a page of CPU {} cannot be read to its end",
                                                   source_.input.name, stream_.cpu));
    OpenGap();
  }

 private:
  void OpenGap() {
    in_gap_ = true;
    interrupts_.Forget();
  }

  TraceDatSource& source_;
  uint16_t file_;
  const Routes& routes_;
  size_t number_;
  const tracedat::Stream& stream_;
  CpuScan& scan_;
  InterruptTracker interrupts_;
  TimeRange block_range_ = kNoRange;
  Time last_ = -kMaxTime;
  uint64_t events_ = 0;
  uint64_t inversions_ = 0;
  uint64_t undescribed_ = 0;
  bool in_gap_ = false;
  bool transient_ = false;
};

// Nothing in the file ties one clock to another, so events on two cannot share a timeline.
Status CheckClocks(const std::vector<TraceDatSource*>& sources, Problems& problems) {
  const tracedat::Stream* first = nullptr;
  for (const TraceDatSource* source : sources) {
    const tracedat::Stream* first_here = nullptr;
    for (const tracedat::Stream& stream : source->file.streams) {
      if (stream.clock.empty() || stream.blocks.empty()) continue;
      if (first == nullptr) first = &stream;
      if (first_here == nullptr) first_here = &stream;
      if (stream.clock == first->clock) continue;
      const std::string mismatch =
          fmt::format(R"(the clocks "{}" and "{}" cannot be aligned; record with one (trace-cmd -C))",
                      first->clock, stream.clock);
      if (first_here == &stream && source->file.time_offset == 0)
        return Error{source->input.name + ": " + mismatch};
      if (stream.clock != first_here->clock) problems.Add("mixed_clocks", mismatch);
    }
  }
  const std::set<std::string_view> not_nanoseconds{"counter", "uptime", "x86-tsc", "ppc-tb"};
  if (first != nullptr && not_nanoseconds.contains(first->clock) &&
      sources.front()->file.tsc_multiplier == 0) {
    problems.Add(
        "clock_unit",
        fmt::format(R"(the clock "{}" does not count nanoseconds, so times are in its ticks)", first->clock));
  }
  return Done{};
}

// Nothing marks a ring that has wrapped. But all rings have one size, so only the fuller ones can have.
// They need not be equally full, since tracing may go on while they are read out in turn.
Time WhenRingsAreWhole(const std::vector<StreamTotals>& streams) {
  constexpr uint64_t kSmallestRing = 3 * 4096;
  uint64_t fullest = 0;
  for (const StreamTotals& stream : streams) fullest = std::max(fullest, stream.bytes);
  Time from = kNoTime;
  for (const StreamTotals& stream : streams) {
    if (stream.events > 0 && stream.bytes >= std::max(kSmallestRing, fullest / 2))
      from = std::max(from, stream.range.start);
  }
  return from;
}

void ScanAll(const std::vector<TraceDatSource*>& sources, const std::vector<Routes>& routes,
             TraceBuilder& builder) {
  std::vector<std::vector<std::pair<uint16_t, size_t>>> streams_by_cpu;
  std::vector<std::vector<StreamTotals>> totals;
  uint64_t bytes = 0;
  uint64_t dropped = 0;
  for (const TraceDatSource* source : sources) {
    streams_by_cpu.resize(std::max<size_t>(streams_by_cpu.size(), source->file.cpu_count));
    for (size_t stream = 0; stream < source->file.streams.size(); ++stream) {
      streams_by_cpu[source->file.streams[stream].cpu].emplace_back(totals.size(), stream);
      for (const tracedat::Stored& block : source->file.streams[stream].blocks) bytes += block.bytes.size();
    }
    totals.emplace_back(source->file.streams.size());
    dropped += source->file.dropped_events;
  }
  builder.ScanCpus(streams_by_cpu.size(), bytes, [&](CpuScan& scan) {
    for (const auto& [file, stream] : streams_by_cpu[scan.cpu.index]) {
      totals[file][stream] = StreamReader(*sources[file], file, routes[file], stream, scan).Read(builder);
    }
  });
  builder.trace.info.lost_events += dropped;
  // Stallscope's own ring drops the same stretch from every CPU.
  if (sources.front()->file.recording_version == 0)
    builder.trace.scheduling.rings_whole_from = WhenRingsAreWhole(totals.front());
  for (size_t file = 0; file < sources.size(); ++file) {
    SourceFile summary{sources[file]->input.name, 0, kNoRange};
    for (const StreamTotals& stream : totals[file]) {
      summary.events += stream.events;
      summary.range.Include(stream.range);
    }
    builder.AddFile(std::move(summary), sources[file]->file.problems, sources.size());
  }
}

}  // namespace

bool Importer::Recorded(std::string_view event) const {
  const auto found = recorded.find(event);
  return found != recorded.end() && found->second;
}

}  // namespace linux_import

Status ImportTraceDat(const std::vector<InputFile>& files, TraceBuilder& builder) {
  using namespace linux_import;
  Trace& trace = builder.trace;
  std::vector<TraceDatSource*> sources;
  for (const InputFile& input : files) {
    Result<tracedat::File> file = tracedat::Open(input.bytes);
    if (!file) return Error{input.name + ": " + file.error().message};
    auto source = std::make_unique<TraceDatSource>(input, std::move(*file));
    sources.push_back(source.get());
    trace.event_sources.push_back(std::move(source));
  }
  if (Status clocks = CheckClocks(sources, trace.problems); !clocks) return clocks;
  trace.info.os_build = sources.front()->file.uname.empty() ? "Linux" : sources.front()->file.uname;
  trace.info.pointer_size = sources.front()->file.long_size;
  trace.info.priority_origin = kLowestPriority;
  trace.info.priority_step = -1;
  trace.scheduling.wait_reasons = WaitReasons();
  trace.info.recording_version = sources.front()->file.recording_version;
  builder.advice = trace.info.recording_version == 0 ? &kAdvice : &kRecorderAdvice;

  GpuJobs jobs(builder);
  Importer importer{builder, jobs, {sources.begin(), sources.end()}};
  std::vector<std::unique_ptr<Family>> families;
  families.reserve(kFamilyMakers.size());
  for (const auto make : kFamilyMakers) families.push_back(make(importer));
  std::vector<Routes> routes;
  routes.reserve(sources.size());
  for (const TraceDatSource* source : sources) routes.emplace_back(source->file, importer);

  ScanAll(sources, routes, builder);
  for (const auto& family : families) family->Start();
  builder.Replay([&](Time ts, CpuIndex cpu, const SetAside& kept) {
    const TraceDatSource& source = *sources[kept.file];
    const Routes::Wanted& wanted = routes[kept.file].wanted[kept.route];
    const Record record{ts, cpu, source, *wanted.format, {{kept.data, kept.size}, source.file.big_endian}};
    for (const Importer::Handler& handle : *wanted.handlers) handle(record);
  });
  builder.ApplySightings();
  for (const auto& family : families) family->Finish();
  jobs.Finish();
  return Done{};
}

}  // namespace stallscope

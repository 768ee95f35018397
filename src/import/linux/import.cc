// Runs the import's steps over the kernel events of one capture.
#include "import/linux/import.h"

#include "import/linux/gpu_jobs.h"
#include "import/linux/record_reader.h"

namespace stallscope {
namespace linux_import {
namespace {

// Handlers and Finish run in this order.
constexpr std::array kFamilyMakers{MakeTasks,        MakeMarkers, MakeBlockIo,      MakeRecordingNotes,
                                   MakeWaits,        MakeSamples, MakeOwnMarkers,   MakeAmdgpu,
                                   MakeDrmScheduler, MakeI915,    MakeMsm,          MakeFences,
                                   MakeVulkan,       MakeVblanks, MakeSwaps,        MakeProbedCalls,
                                   MakePartings,     MakeSockets, MakeAndroidEvents};

constexpr SystemAdvice kAdvice{{
    {"sched_switch events", "record with \"trace-cmd record -e sched:sched_switch\""},
    {"sched_waking or sched_wakeup events",
     "record with \"trace-cmd record -e sched:sched_waking -e sched:sched_wakeup -e "
     "sched:sched_wakeup_new\""},
    {"interrupt or timer events",
     "record with \"trace-cmd record -e irq -e timer:hrtimer_expire_entry -e timer:hrtimer_expire_exit\""},
    {"begin and end markers", "write B|PID|NAME and E|PID to trace_marker around the work"},
    {"job with both a run and a done event",
     "record with \"trace-cmd record -e gpu_scheduler -e dma_fence\", or the driver's own events; NVIDIA's "
     "driver has none, and "
     "i915 "
     "needs CONFIG_DRM_I915_LOW_LEVEL_TRACEPOINTS"},
    {"drm_vblank_event events", "record with \"trace-cmd record -e drm\""},
}};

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

// Without flags or interrupt events, a thread that was merely interrupted looks like the waker.
void DoubtWakers(uint64_t wakes_without_flags, Trace& trace) {
  if (std::ranges::any_of(trace.scheduling.cpus, [](const Cpu& cpu) { return !cpu.interrupts.empty(); }))
    return;
  trace.problems.Add(
      "uncertain_wakers",
      "the file does not say which wake-ups were made in an interrupt, so a thread that was only "
      "interrupted may be named as the waker. Record interrupts too, or keep the events' flags "
      "(trace-cmd report -l)",
      wakes_without_flags);
}

void ScanAll(const std::vector<Source*>& sources, const std::vector<Routes>& routes, TraceBuilder& builder) {
  std::vector<std::vector<std::pair<uint16_t, size_t>>> streams_by_cpu;
  std::vector<std::vector<StreamTotals>> totals;
  uint64_t bytes = 0;
  for (const Source* source : sources) {
    streams_by_cpu.resize(std::max<size_t>(streams_by_cpu.size(), source->file.cpu_count));
    for (size_t stream = 0; stream < source->file.streams.size(); ++stream)
      streams_by_cpu[source->file.streams[stream].cpu].emplace_back(totals.size(), stream);
    totals.emplace_back(source->file.streams.size());
    bytes += source->StoredBytes();
    builder.trace.info.lost_events += source->file.dropped_events;
  }
  builder.ScanCpus(streams_by_cpu.size(), bytes, [&](CpuScan& scan) {
    for (const auto& [file, stream] : streams_by_cpu[scan.cpu.index]) {
      RecordReader reader(*sources[file], file, routes[file], scan, builder.trace.info.part);
      sources[file]->ScanStream(stream, reader, builder);
      totals[file][stream] = reader.Finish();
    }
  });
  if (sources.front()->rings_may_wrap)
    builder.trace.scheduling.rings_whole_from = WhenRingsAreWhole(totals.front());
  uint64_t wakes_without_flags = 0;
  for (size_t file = 0; file < sources.size(); ++file) {
    const Source& source = *sources[file];
    SourceFile summary{source.input.name, 0, kNoRange};
    for (const StreamTotals& stream : totals[file]) {
      summary.events += stream.events;
      if (!stream.range.empty())
        summary.range.Include({stream.range.start - source.shift, stream.range.end - source.shift});
      wakes_without_flags += stream.wakes_without_flags;
    }
    summary = source.Summary(std::move(summary));
    summary.range = Shifted(summary.range, source.shift);
    builder.AddFile(std::move(summary), source.file.problems, sources.size());
  }
  DoubtWakers(wakes_without_flags, builder.trace);
}

void DescribeSystem(const Source& first, TraceBuilder& builder) {
  TraceInfo& info = builder.trace.info;
  info.os_build = first.file.uname.empty() ? "Linux" : first.file.uname;
  info.pointer_size = first.file.long_size;
  info.priority_origin = kLowestPriority;
  info.priority_step = -1;
  info.recording_version = first.file.recording_version;
  builder.trace.scheduling.wait_reasons = WaitReasons();
  builder.advice = first.advice == nullptr ? &kAdvice : first.advice;
}

// Each is a whole capture. Together they would have the same zones twice, or hide the time between them.
Status RefuseTwoRecordings(const std::vector<std::unique_ptr<Source>>& sources) {
  const Source* first = nullptr;
  for (const std::unique_ptr<Source>& source : sources) {
    if (source->file.recording_version == 0) continue;
    if (first != nullptr)
      return Error{source->input.name + ": it cannot be merged with " + first->input.name +
                   ", since each is a recording of its own. Open them one by one, or compare them with "
                   "\"stallscope diff\""};
    first = source.get();
  }
  return Done{};
}

}  // namespace

Source::Source(InputFile opened, tracedat::File described)
    : input(std::move(opened)),
      file(std::move(described)),
      tid_field{.offset = 4, .size = 4, .is_signed = true} {
  for (const tracedat::EventFormat& format : file.formats) formats.push_back(&format);
  if (!formats.empty() && formats.front()->Find("common_pid").exists())
    tid_field = formats.front()->Find("common_pid");
}

}  // namespace linux_import

Status ImportLinux(std::vector<std::unique_ptr<linux_import::Source>> opened, TraceBuilder& builder) {
  using namespace linux_import;
  if (Status single = RefuseTwoRecordings(opened); !single) return single;
  std::vector<Source*> sources;
  TimeRange edges = kNoRange;
  for (const std::unique_ptr<Source>& source : opened) {
    source->Prepare();
    sources.push_back(source.get());
    if (builder.wants_part()) edges.Include(source->Edges());
  }
  if (const Status chosen = builder.ChoosePart(edges); !chosen)
    return Error{sources.front()->input.name + ": " + chosen.error().message};
  DescribeSystem(*sources.front(), builder);

  GpuJobs jobs(builder);
  Importer importer{builder, jobs, {sources.begin(), sources.end()}};
  std::vector<std::unique_ptr<Family>> families;
  families.reserve(sources.size() + kFamilyMakers.size());
  for (Source* source : sources) families.push_back(source->MakeFamily(importer));
  for (const auto make : kFamilyMakers) families.push_back(make(importer));
  std::vector<Routes> routes;
  routes.reserve(sources.size());
  for (const Source* source : sources) routes.emplace_back(*source, importer);

  ScanAll(sources, routes, builder);
  for (size_t file = 0; file < routes.size(); ++file) {
    for (size_t route = 0; route < routes[file].wanted.size(); ++route) {
      if (const size_t count = builder.CountSetAside(file, route); count > 0)
        importer.counts[routes[file].wanted[route].format->name] += count;
    }
  }
  builder.ReserveForReplay(builder.zones.rows(), importer.CountOf("print") / 2 +
                                                     importer.CountOf(tracedat::OwnEvent::kZoneBegin) +
                                                     importer.CountOf(tracedat::OwnEvent::kFrame));
  for (const auto& family : families) family->Start();
  builder.Replay([&](Time ts, CpuIndex cpu, const SetAside& kept) {
    const Source& source = *sources[kept.file];
    const Routes::Wanted& wanted = routes[kept.file].wanted[kept.route];
    if (kept.form == SetAside::kBrief) {
      const auto brief = kept.As<Brief>();
      return wanted.brief->handle(Shifted(ts, -Duration{brief.earlier_by}), cpu, brief);
    }
    const Record record{ts, cpu, source, *wanted.format, {kept.As<Bytes>(), source.file.big_endian}};
    for (const Importer::Handler& handle : *wanted.handlers) handle(record);
  });
  builder.EndReplay(families);
  jobs.Finish();
  for (size_t file = 0; file < opened.size(); ++file)
    builder.trace.event_sources.push_back(ShiftedEvents(std::move(opened[file]), sources[file]->shift));
  return Done{};
}

}  // namespace stallscope

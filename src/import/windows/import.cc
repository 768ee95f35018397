// Opens the files of one capture, routes each record to its reader, and runs the import's steps.
#include "import/windows/import.h"

#include <fmt/core.h>

#include <cmath>

#include "import/windows/coverage.h"
#include "import/windows/families.h"
#include "import/windows/scheduler.h"

namespace stallscope {
namespace windows_import {
namespace {

constexpr std::array kFamilyMakers{
    MakeTasks, MakeImages,   MakeSamples,           MakeDiskIo,   MakeDxgKrnl, MakeProfiledCalls, MakeInput,
    MakePix,   MakeUiForEtw, MakeTraceLoggingZones, MakeOwnEvents};

constexpr SystemAdvice kAdvice{{
    {"CSwitch events", "record the kernel flags PROC_THREAD+CSWITCH (xperf), or the CPU profile (wpr)"},
    {"ReadyThread events", "record the kernel flag DISPATCHER (xperf), or the CPU profile (wpr)"},
    {"DPC or ISR events", "record the kernel flags DPC+INTERRUPT"},
    {"stallscope.h zones, PIX events, UIforETW scopes or TraceLogging start and stop pairs",
     "mark the work with stallscope.h, PIXBeginEvent or a TraceLogging activity, and record that provider"},
    {"DxgKrnl packets", "record the provider Microsoft-Windows-DxgKrnl (wpr -start GPU)"},
    {"DxgKrnl vsync events", "record the provider Microsoft-Windows-DxgKrnl (wpr -start GPU)"},
}};

// What one CPU's buffers in one file came to.
struct Totals {
  uint64_t events = 0;
  uint64_t flagged_buffers = 0;
  TimeRange scheduler_records = kNoRange;
  bool has_switches = false;
};

// What the scans of one file came to, by CPU.
struct FileScan {
  std::vector<Totals> totals;
  std::vector<CpuLog> logs;
};

class BufferReader {
 public:
  BufferReader(EtlSource& source, uint16_t file, const Importer& importer, etl::Catalog& catalog,
               CpuScan& scan, CpuLog& log, std::vector<SwappedOut>& swapped_out)
      : source_(source),
        file_(file),
        importer_(importer),
        catalog_(catalog),
        scan_(scan),
        log_(CpuLog::IsNeededFor(source.file.header) ? &log : nullptr),
        part_(importer.builder.trace.info.part),
        scheduler_(scan, source.clock, source.file.header.build, part_, swapped_out) {}

  Totals Read(const std::vector<uint32_t>& buffers) {
    const size_t switches_before = scan_.cpu.switches.size();
    std::vector<bool> damaged(buffers.size());
    for (size_t i = 0;
         i < buffers.size() && importer_.builder.Advance(source_.file.buffers[buffers[i]].stored.size());
         ++i) {
      if (!importer_.builder.wants_part()) scan_.NoteBlock(i, buffers.size());
      damaged[i] = !ReadBuffer(buffers[i]);
      if (importer_.builder.is_first_look() && source_.times[buffers[i]].end > part_.end) break;
    }
    FindGaps(buffers, damaged);
    scheduler_.Finish();
    scan_.problems.Add("out_of_order", "time goes backward within a buffer; the events are sorted",
                       inversions_);
    totals_.has_switches = scan_.cpu.switches.size() > switches_before;
    if (totals_.has_switches && source_.file.header.counts_losses())
      PlaceLosses(source_.file.header, std::move(log_->samples), scan_.cpu);
    return totals_;
  }

 private:
  bool ReadBuffer(uint32_t number) {
    const etl::Buffer& buffer = source_.file.buffers[number];
    const Bytes content = source_.file.Content(buffer, scan_.scratch);
    TimeRange range = kNoRange;
    Time last = source_.start();
    const bool whole = etl::WalkRecords(content, [&](const etl::Record& record) {
      const Time ts = source_.TimeOf(record, last);
      if (ts == kNoTime) return false;
      inversions_ += ts < last && !range.empty() ? 1 : 0;
      range.Include(last = ts);
      if (log_ != nullptr) log_->Note(source_.file.header, record, ts);
      if (!part_.Contains(ts)) [[unlikely]] {
        ReadOutside(record, ts, buffer.compressed);
        return true;
      }
      ++totals_.events;
      if (scheduler_.Read(record, ts)) {
        totals_.scheduler_records.Include(ts);
      } else {
        PassOn(record, ts, buffer.compressed);
      }
      return true;
    });
    source_.times[number] = range;
    if (whole && content.size() == buffer.plain_size) return true;
    if (!buffer.cut) {
      scan_.problems.Add("damaged_buffer", fmt::format("{}: the buffer at byte {} cannot be read to its end",
                                                       source_.input.name, source_.file.OffsetOf(buffer)));
    }
    return false;
  }

  void ReadOutside(const etl::Record& record, Time ts, bool transient) {
    if (record.kind == etl::Record::Kind::kMessage) return;
    if (etl::Catalog::CarriesSchema(record)) return catalog_.Learn(record);
    const bool is_later = ts >= part_.end;
    if (is_later && SchedulerReader::IsBatch(record)) scheduler_.Read(record, ts);
    const Route* const route = RouteOf(record);
    if (route != nullptr &&
        (route->reach == Reach::kAllTime || (route->reach == Reach::kThePast && is_later)))
      scan_.Keep(ts, record.bytes, transient, file_, route->handler);
  }

  // Null if no family wants it.
  const Route* RouteOf(const etl::Record& record) {
    const std::pair key(record.provider, record.id);
    auto& [known, route] = recent_routes_[(record.provider.low + record.id) % recent_routes_.size()];
    if (known != key) {
      const auto found = importer_.routes.find(key);
      known = key;
      route = found == importer_.routes.end() ? nullptr : &found->second;
    }
    return route;
  }

  void PassOn(const etl::Record& record, Time ts, bool transient) {
    if (record.tid > 0 && record.pid > 0) scan_.NoteProcess(scan_.SlotOf(record.tid, ts), ts, record.pid);
    if (record.kind == etl::Record::Kind::kMessage) return;
    if (etl::Catalog::CarriesSchema(record)) return catalog_.Learn(record);
    if (const Route* route = RouteOf(record)) {
      const auto& keep_brief = importer_.briefs[route->handler].keep;
      if (!keep_brief || !keep_brief(source_, record, ts, file_, scan_))
        scan_.Keep(ts, record.bytes, transient, file_, route->handler);
    } else if ((record.opcode() == kStart || record.opcode() == kEnd) &&
               !record.Item(etl::Record::kSchema).empty()) {
      scan_.Keep(ts, record.bytes, transient, file_, Importer::kStartOrStopRoute);
    }
  }

  // A gap runs from the last record before a loss to the first after it. File order is not time order in a
  // ring.
  void FindGaps(const std::vector<uint32_t>& buffers, const std::vector<bool>& damaged) {
    std::vector<std::pair<Time, size_t>> order;
    Time previous_start = -kMaxTime;
    for (size_t i = 0; i < buffers.size(); ++i) {
      if (!source_.times[buffers[i]].empty()) previous_start = source_.times[buffers[i]].start;
      order.emplace_back(previous_start, i);
    }
    std::ranges::sort(order);
    Time last = -kMaxTime;
    bool in_gap = false;
    for (const auto& [start, i] : order) {
      const etl::Buffer& buffer = source_.file.buffers[buffers[i]];
      const TimeRange range = source_.times[buffers[i]];
      totals_.flagged_buffers += buffer.flags_loss ? 1 : 0;
      in_gap = in_gap || buffer.flags_loss || buffer.follows_silence || buffer.follows_damage;
      if (!range.empty()) {
        if (std::exchange(in_gap, false)) scan_.cpu.gaps.push_back({last, range.start});
        last = std::max(last, range.end - 1);
      }
      in_gap = in_gap || damaged[i];
    }
    if (in_gap || source_.file.cut || source_.file.ends_in_damage[scan_.cpu.index])
      scan_.cpu.gaps.push_back({last, kMaxTime});
  }

  EtlSource& source_;
  uint16_t file_;
  const Importer& importer_;
  etl::Catalog& catalog_;
  CpuScan& scan_;
  CpuLog* log_;  // Null unless the file needs one.
  TimeRange part_;
  SchedulerReader scheduler_;
  std::array<std::pair<std::pair<etl::Guid, uint16_t>, const Route*>, 512> recent_routes_{};
  Totals totals_;
  uint64_t inversions_ = 0;
};

// Sessions of one boot that use one clock share its ticks. Others are tied by the wall clock, which is
// coarser.
Result<etl::Clock> ClockOf(const etl::Header& header, const etl::Header& first, Problems& problems) {
  const double wall_seconds =
      (static_cast<double>(header.start_filetime) - static_cast<double>(first.start_filetime)) / 1e7;
  const double tick_seconds = (static_cast<double>(header.ticks) - static_cast<double>(first.ticks)) /
                              static_cast<double>(first.TicksPerSecond());
  constexpr double kSecondsInADay = 86400;
  if (header.build != first.build || header.processors != first.processors ||
      std::abs(wall_seconds) > kSecondsInADay) {
    return Error{
        "it is from another machine or another day than the first file, so they are not one capture"};
  }
  if (header.clock_type == first.clock_type && header.TicksPerSecond() == first.TicksPerSecond() &&
      std::abs(wall_seconds - tick_seconds) < 60) {
    return etl::Clock(first.ticks, first.TicksPerSecond());
  }
  problems.Add("mixed_clocks",
               "the files use different clocks and are aligned by their start times, to about 16 ms");
  const auto since_first = static_cast<int64_t>(static_cast<uint64_t>(header.start_filetime) -
                                                static_cast<uint64_t>(first.start_filetime));
  return etl::Clock(header.ticks, header.TicksPerSecond(), since_first * 100);
}

// Each CPU's buffers are in time order, unless the file is a ring. The very first holds only the header.
TimeRange EdgesOf(const EtlSource& source) {
  std::vector<std::vector<uint32_t>> by_cpu(source.file.cpu_count);
  for (uint32_t buffer = 0; buffer < source.file.buffers.size(); ++buffer)
    by_cpu[source.file.buffers[buffer].cpu].push_back(buffer);
  TimeRange edges = kNoRange;
  std::vector<uint8_t> scratch;
  for (std::vector<uint32_t>& buffers : by_cpu) {
    if (!source.file.header.is_ring() && buffers.size() > 3)
      buffers.erase(buffers.begin() + 2, buffers.end() - 1);
    for (const uint32_t buffer : buffers) {
      Time last = source.start();
      etl::WalkRecords(source.file.Content(source.file.buffers[buffer], scratch),
                       [&](const etl::Record& record) {
                         last = source.TimeOf(record, last);
                         if (last != kNoTime) edges.Include(last);
                         return last != kNoTime;
                       });
    }
  }
  return edges;
}

void SettleStarts(const etl::Header& header, const FileScan& scanned, Scheduling& scheduling) {
  const bool is_ring = WasRing(header, scanned.logs);
  const auto start_of = [](const Totals& own) { return own.scheduler_records.start; };
  const Time first = start_of(std::ranges::min(scanned.totals, {}, start_of));
  Time whole_from = first;
  std::vector<Cpu*> whole;
  for (Cpu& cpu : scheduling.cpus) {
    if (!scanned.totals[cpu.index].has_switches) continue;
    if (is_ring && !MerelyIdled(scanned.logs[cpu.index], scanned.logs)) {
      // A sample, or a record before the part that is loaded, shows that its buffers were kept by then.
      cpu.covered.start = std::min(cpu.covered.start, std::max(first, scanned.logs[cpu.index].active.start));
      whole_from = std::max(whole_from, cpu.covered.start);
      scheduling.rings_whole_from = std::max(scheduling.rings_whole_from, whole_from);
    } else {
      whole.push_back(&cpu);
    }
  }
  // Unless buffers were overwritten, all CPUs began to log together.
  for (Cpu* cpu : whole) cpu->covered.start = std::min(cpu->covered.start, whole_from);
}

void AddFile(const EtlSource& source, const FileScan& scanned, size_t file_count, TraceBuilder& builder) {
  const etl::Header& header = source.file.header;
  SettleStarts(header, scanned, builder.trace.scheduling);
  SourceFile summary{source.input.name, 0, kNoRange};
  for (const TimeRange range : source.times) summary.range.Include(range);
  uint64_t flagged = 0;
  for (const Totals& own : scanned.totals) {
    summary.events += own.events;
    flagged += own.flagged_buffers;
  }
  builder.trace.info.lost_events += header.events_lost;
  builder.trace.info.lost_buffers += header.buffers_lost;
  if (!header.counts_losses()) {
    builder.trace.problems.Add(
        "uncounted_loss", "buffers are marked as following a loss that the header does not count", flagged);
  } else if (flagged == 0) {
    builder.gaps_are_inferred = true;
  }
  builder.AddFile(std::move(summary), source.file.problems, file_count);
}

void ScanAll(const std::vector<EtlSource*>& sources, const Importer& importer, etl::Catalog& catalog) {
  TraceBuilder& builder = importer.builder;
  const size_t cpu_count = (*std::ranges::max_element(sources, {}, [](const EtlSource* source) {
                             return source->file.cpu_count;
                           }))->file.cpu_count;
  std::vector<std::vector<std::vector<uint32_t>>> buffers(sources.size(),
                                                          std::vector<std::vector<uint32_t>>(cpu_count));
  std::vector<FileScan> scanned(sources.size(),
                                {std::vector<Totals>(cpu_count), std::vector<CpuLog>(cpu_count)});
  uint64_t bytes = 0;
  for (size_t file = 0; file < sources.size(); ++file) {
    for (const etl::Buffer& buffer : sources[file]->file.buffers) {
      buffers[file][buffer.cpu].push_back(&buffer - sources[file]->file.buffers.data());
      bytes += buffer.stored.size();
    }
  }
  std::vector<CpuScan*> scans(cpu_count);
  std::vector<std::vector<SwappedOut>> swapped_out(cpu_count);
  builder.ScanCpus(cpu_count, bytes, [&](CpuScan& scan) {
    const CpuIndex cpu = scan.cpu.index;
    scans[cpu] = &scan;
    for (size_t file = 0; file < sources.size(); ++file) {
      if (cpu >= sources[file]->file.cpu_count) continue;
      CpuLog log;  // Not in place, where it would share a cache line with another CPU's.
      Totals& own = scanned[file].totals[cpu];
      own = BufferReader(*sources[file], file, importer, catalog, scan, log, swapped_out[cpu])
                .Read(buffers[file][cpu]);
      scanned[file].logs[cpu] = std::move(log);
      if (own.has_switches) scan.NoteSwitchStream(own.scheduler_records, file);
    }
  });
  MarkSwapIns(swapped_out, scans);
  for (size_t file = 0; file < sources.size(); ++file)
    AddFile(*sources[file], scanned[file], sources.size(), builder);
}

}  // namespace

}  // namespace windows_import

Status ImportEtl(const std::vector<InputFile>& files, TraceBuilder& builder) {
  using namespace windows_import;
  Trace& trace = builder.trace;
  const auto catalog = std::make_shared<etl::Catalog>();
  std::vector<EtlSource*> sources;
  TimeRange edges = kNoRange;
  for (const InputFile& input : files) {
    Result<etl::File> file = etl::Open(input.bytes);
    if (!file) return Error{input.name + ": " + file.error().message};
    const Result<etl::Clock> clock =
        ClockOf(file->header, sources.empty() ? file->header : sources.front()->file.header, trace.problems);
    if (!clock) return Error{input.name + ": " + clock.error().message};
    auto source = std::make_unique<EtlSource>(input, std::move(*file), *clock, catalog);
    sources.push_back(source.get());
    if (builder.wants_part()) edges.Include(EdgesOf(*source));
    trace.event_sources.push_back(std::move(source));
  }
  if (const Status chosen = builder.ChoosePart(edges); !chosen)
    return Error{files.front().name + ": " + chosen.error().message};
  trace.info.os_build = std::to_string(sources.front()->file.header.build);
  trace.info.pointer_size = sources.front()->file.header.pointer_size;
  trace.scheduling.wait_reasons = WaitReasons();
  trace.info.stacks_name_events = false;
  builder.advice = &kAdvice;

  Importer importer{builder};
  std::vector<std::unique_ptr<Family>> families;
  families.reserve(kFamilyMakers.size());
  for (const auto make : kFamilyMakers) families.push_back(make(importer));

  importer.briefs.resize(importer.handlers.size());
  ScanAll(sources, importer, *catalog);
  catalog->FinishLearning();
  for (const auto& family : families) family->Start();
  builder.Replay([&](Time ts, CpuIndex cpu, const SetAside& kept) {
    if (kept.form == SetAside::kBrief) return importer.briefs[kept.route].handle(ts, cpu, kept);
    etl::Record raw;
    if (etl::ParseRecord(kept.As<Bytes>(), raw))
      importer.handlers[kept.route](Record(ts, cpu, *sources[kept.file], raw));
  });
  builder.EndReplay(families);
  trace.objects = importer.objects;
  return Done{};
}

}  // namespace stallscope

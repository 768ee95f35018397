#include "import/common/trace_builder.h"

#include <fmt/core.h>

#include <new>

#include "base/memory.h"
#include "base/parallel.h"
#include "base/text.h"
#include "import/android/read.h"
#include "import/common/merge_checks.h"
#include "import/common/ranks.h"
#include "import/common/thread_index.h"
#include "import/common/thread_stalls.h"

namespace stallscope {
namespace {

// How far along the load is when each step ends.
constexpr double kOpened = 0.45;
constexpr double kScanned = 0.6;
constexpr double kReplayed = 0.85;

}  // namespace

bool TraceBuilder::Report(double share) {
  if (const std::unique_lock lock(progress_mutex_, std::try_to_lock); lock) {
    const double scanned =
        share >= kScanned ? 1 : static_cast<double>(bytes_done_) / static_cast<double>(bytes_in_all_);
    if (share < 1 && !memory_.WillFit(scanned)) {
      cancelled_ = true;  // For the other threads.
      throw std::bad_alloc();
    }
    if (progress_ && !progress_(share)) cancelled_ = true;
  }
  return !cancelled_;
}

Status TraceBuilder::ChoosePart(TimeRange edges) {
  if (edges.empty()) return Done{};
  edges_ = {edges.start, edges.end - 1};
  if (wanted_.first_share)
    wanted_.to = static_cast<Duration>(*wanted_.first_share * static_cast<double>(edges_.length()));
  if (wanted_.from > edges_.length()) {
    return Error{
        fmt::format("the range starts past the end of the trace, which lasts {}; times count from its start",
                    FormatDuration(edges_.length()))};
  }
  if (wanted_.from) trace.info.part.start = edges.start + *wanted_.from;
  if (wanted_.to) trace.info.part.end = edges.start + std::min(*wanted_.to, kMaxTime - 1 - edges.start) + 1;
  return Done{};
}

bool TraceBuilder::AdvanceOpening(uint64_t bytes, uint64_t file_size) {
  const double step =
      kOpened * static_cast<double>(bytes) / static_cast<double>(std::max<uint64_t>(file_size, 1));
  return Report(std::min(opened_ += step, kOpened));
}

bool TraceBuilder::Advance(uint64_t bytes) {
  const double opened = std::min<double>(opened_, kOpened);
  const double share = static_cast<double>(bytes_done_ += bytes) / static_cast<double>(bytes_in_all_);
  return Report(opened + (kScanned - opened) * share);
}

void TraceBuilder::ScanCpus(size_t cpu_count, uint64_t bytes, const std::function<void(CpuScan&)>& scan) {
  bytes_in_all_ = std::max<uint64_t>(bytes, 1);
  trace.scheduling.cpus.resize(cpu_count);
  BlobPool stacks;
  for (Cpu& cpu : trace.scheduling.cpus) {
    cpu.index = static_cast<CpuIndex>(scans_.size());
    scans_.emplace_back(cpu, stacks);
  }
  std::mutex counts_mutex;
  ParallelFor(cpu_count, [&](size_t cpu) {
    scan(scans_[cpu]);
    scans_[cpu].Finish();
    KeyMap routes;
    std::vector<size_t> counts;
    for (const SetAside& kept : scans_[cpu].set_aside.rows) {
      const uint32_t number = routes.Intern(kept.file, kept.route);
      if (number == counts.size()) counts.push_back(0);
      ++counts[number];
    }
    const std::lock_guard lock(counts_mutex);
    for (const KeyMap::Key& key : routes.keys())
      set_aside_counts_[{key.parent, key.code}] += counts[key.number];
  });
  std::vector<StackId> known_stacks(stacks.size(), kNone<StackId>);
  for (CpuScan& done : scans_) {
    done.stacks.Resolve(trace.stacks, known_stacks);
    for (const Sighting& exit : done.exits) tasks.ReleaseThread(exit.tid, exit.last);
    trace.info.lost_events += done.lost_events;
  }
}

void TraceBuilder::AddFile(SourceFile file, const Problems& problems, size_t file_count) {
  TraceInfo& info = trace.info;
  trace.problems.Merge(problems, file_count > 1 ? file.name + ": " : "");
  file.range = file.range.ClippedTo(info.part);
  if (file.events == 0) {
    file.range = {};
  } else {
    --file.range.end;  // From just after the last event to the event itself.
    if (info.events == 0) info.range = file.range;
    info.range.Include(file.range);
  }
  info.events += file.events;
  info.files.push_back(std::move(file));
}

size_t TraceBuilder::CountSetAside(size_t file, uint16_t route) const {
  const auto found = set_aside_counts_.find({file, route});
  return found == set_aside_counts_.end() ? 0 : found->second;
}

StringId TraceBuilder::NameOf(uint32_t blob) {
  if (blob >= name_ids_.size()) name_ids_.resize(names.size(), kNone<StringId>);
  StringId& id = name_ids_[blob];
  if (id == kNone<StringId>) id = trace.strings.Intern(AsText(names[blob]));
  return id;
}

void TraceBuilder::Replay(const ReplayHandler& handle) {
  if (cancelled_) return;
  ReplaySetAside(scans_, rooms_, handle,
                 [&](double share) { return Report(kScanned + (kReplayed - kScanned) * share); });
}

void TraceBuilder::EndReplay(const std::vector<std::unique_ptr<Family>>& families) {
  ApplySightings();
  ParallelFor(2, [&](size_t task) {
    for (const auto& family : families) task == 0 ? family->Finish() : family->FinishAlongside();
  });
}

void TraceBuilder::ApplySightings() {
  const auto apply = [&](const Sighting& seen) {
    if (seen.tid <= 0) return;
    tasks.ThreadAt(seen.tid, seen.first);
    tasks.ThreadAt(seen.tid, seen.last);
    if (seen.named == kNoTime) return;
    const ThreadId thread = tasks.ThreadAt(seen.tid, seen.pid, seen.named);
    tasks.NameThread(thread, TextUpToZero(AsBytes({seen.name.data(), seen.name.size()})), seen.named);
  };
  for (const CpuScan& scan : scans_) {
    std::ranges::for_each(scan.superseded, apply);
    std::ranges::for_each(scan.slots, apply);
    std::ranges::for_each(scan.exits, apply);
    for (const Sighting& exit : scan.exits) {
      if (exit.tid > 0) trace.threads[tasks.ThreadAt(exit.tid, exit.last)].end = exit.last;
    }
  }
}

void TraceBuilder::ResolveSlots(CpuScan& scan) const {
  std::vector<TaskRegistry::Lifetime> lifetimes(scan.slots.size());
  const auto resolve = [&](ThreadId& slot, Time ts) {
    if (slot == kNone<ThreadId>) return;
    TaskRegistry::Lifetime& lifetime = lifetimes[Index(slot)];
    if (!lifetime.valid.Contains(ts)) [[unlikely]] {
      lifetime = tasks.LifetimeAt(scan.slots[Index(slot)].tid, ts);
    }
    slot = lifetime.thread;
  };
  Cpu& cpu = scan.cpu;
  for (size_t row = 0; row < cpu.switches.size(); ++row) {
    resolve(cpu.switches.rows[row].prev, cpu.switches.ts[row]);
    resolve(cpu.switches.rows[row].next, cpu.switches.ts[row]);
  }
  for (size_t row = 0; row < cpu.wakes.size(); ++row) {
    resolve(cpu.wakes.rows[row].target, cpu.wakes.ts[row]);
    resolve(cpu.wakes.rows[row].waker, cpu.wakes.ts[row]);
  }
}

void TraceBuilder::SettleCoverage(Cpu& cpu) const {
  const TimeRange whole = trace.info.range;
  for (TimeRange& gap : cpu.gaps) gap = gap.ClippedTo(whole);
  JoinRanges(cpu.gaps);
  if (cpu.switches.empty()) {
    cpu.covered = {};
    return;
  }
  cpu.covered = cpu.covered.ClippedTo(whole);
  cpu.covered = {std::min(cpu.covered.start, cpu.switches.ts[0]),
                 std::max(cpu.covered.end, cpu.switches.ts.back())};
}

void TraceBuilder::ReportLosses() {
  std::string where = wants_part() && !gaps_are_inferred ? "the file marks no loss in the part that is loaded"
                                                         : "the file does not say where";
  for (const Cpu& cpu : trace.scheduling.cpus) {
    if (cpu.gaps.empty() || cpu.gaps.front().start != trace.scheduling.gaps.front().start) continue;
    const TimeRange gap = cpu.gaps.front();
    where = fmt::format("the first gap is on CPU {}, from {} to {}", cpu.index,
                        FormatDuration(gap.start - trace.info.origin()),
                        FormatDuration(gap.end - trace.info.origin()));
    break;
  }
  const auto report = [&](const char* kind, uint64_t count, const char* what) {
    trace.problems.Add(kind,
                       fmt::format("{} lost {}; {}. Record with larger buffers or fewer events",
                                   FormatCount(count), what, where),
                       count);
  };
  const uint64_t in_kernel = trace.info.lost_events - trace.info.lost_by_recorder;
  report("lost_events", in_kernel, in_kernel == 1 ? "event" : "events");
  report("lost_buffers", trace.info.lost_buffers, trace.info.lost_buffers == 1 ? "buffer" : "buffers");
  if (gaps_are_inferred && (wants_part() || !trace.scheduling.gaps.empty()))
    trace.problems.Add(
        "unmarked_loss",
        "Windows does not mark where it lost events, so gaps are inferred, and there may be more");
}

void TraceBuilder::ReportPart() {
  TraceInfo& info = trace.info;
  info.skipped = wanted_.from ? info.range.start - edges_.start : 0;
  if (info.part.start <= edges_.start && edges_.end < info.part.end) return;
  trace.problems.Add(
      "partial_load",
      fmt::format("only {} to {} of the trace's {} is loaded; what crosses those edges is partial",
                  FormatDuration(info.skipped), FormatDuration(info.range.end - info.origin()),
                  FormatDuration(edges_.length())));
}

LoadResult TraceBuilder::Finish() {
  if (!Report(kReplayed)) return Error{"the load was cancelled"};
  if (trace.info.events == 0) {
    const std::vector<Problem>& problems = trace.problems.all();
    return Error{fmt::format("{}: it holds no events{}{}", trace.info.files.front().name,
                             wants_part() ? " in that range" : "",
                             problems.empty() ? "" : ": " + problems.front().message)};
  }
  if (wants_part()) ReportPart();
  tasks.Finish();
  Scheduling& scheduling = trace.scheduling;
  for (CpuScan& scan : scans_) {
    SettleCoverage(scan.cpu);
    trace.problems.Merge(scan.problems);
    if (!scan.cpu.switches.empty())
      scheduling.all_cpus_from = std::max(scheduling.all_cpus_from, scan.cpu.covered.start);
    scheduling.gaps.insert(scheduling.gaps.end(), scan.cpu.gaps.begin(), scan.cpu.gaps.end());
  }
  JoinRanges(scheduling.gaps);
  trace.info.lost_events += trace.info.lost_by_recorder;
  ParallelFor(scans_.size(), [&](size_t cpu) {
    ResolveSlots(scans_[cpu]);
    InferMissingSwitches(trace, tasks, scans_[cpu].seen_running, scans_[cpu].cpu);
    scans_[cpu].cpu.deliveries.SortByTime();
  });
  scans_.clear();
  const bool zones_need_index = !scheduling.gaps.empty() || !merged_zones.empty();
  ReturnFreeMemory();  // The families', before the indexes take theirs.
  RunTogether({[&] {
                 if (!zones_need_index) zones.Finish();
               },
               [&] { BuildThreadIndexes(scheduling, trace.threads.size()); }, [&] { gpu.Finish(); }});
  MeasureSkew(merged_zones, trace);
  if (zones_need_index) zones.Finish();
  for (const auto& finish : after_zones) finish();
  NarrowMissingSwitches(std::move(signs_of_life), trace);
  ReportMissingSwitches(trace);
  ReportLosses();
  if (!handovers.flows.empty() || !handovers.threads.empty()) FindThreadStalls(trace, handovers);
  JoinRanks(trace);
  ReadAndroid(*this);
  ListMissingData(*advice, noted_missing, trace);
  if (is_first_look()) trace.info.range.end = std::max(trace.info.range.end, edges_.end);
  Report(1);
  return std::shared_ptr<const Trace>(std::move(owned_));
}

}  // namespace stallscope

#include "import/linux/perf_source.h"

#include <fmt/core.h>

#include "base/parallel.h"
#include "base/text.h"
#include "import/linux/import.h"

namespace stallscope {
namespace linux_import {
namespace {

using perf::Attribute;

constexpr SystemAdvice kPerfAdvice{{
    {"switches with their CPU",
     R"(record with "perf record -a -e sched:sched_switch", or "perf sched record")"},
    {"sched_waking or sched_wakeup events",
     R"(record with "perf record -a -e sched:sched_waking -e sched:sched_wakeup_new")"},
    {"interrupt or timer events", R"(record with "perf record -a -e 'irq:*' -e 'timer:hrtimer_expire_*'")"},
    {"begin and end markers",
     "perf does not record them; open this file together with a trace that has them"},
    {"job with both a run and a done event",
     R"(record with "perf record -a -e 'gpu_scheduler:*' -e 'dma_fence:*'")"},
    {"drm_vblank_event events", R"(record with "perf record -a -e 'drm:*'")"},
}};

bool HasTracepoint(const perf::Record& record) {
  return record.type == perf::kSample && record.attribute != nullptr &&
         record.attribute->type == Attribute::kTracepoint &&
         record.raw.size() >= tracedat::Payload::kCommonSize;
}

bool IsPlaced(const perf::Record& record) {
  return record.ts != kNoTime && record.cpu != perf::Record::kUnknownCpu;
}

bool CanProfile(const Attribute& attribute) {
  constexpr uint64_t kLastClock = 1;  // The other software events count faults and switches, or nothing.
  return attribute.type != Attribute::kTracepoint &&
         (attribute.type != Attribute::kSoftware || attribute.config <= kLastClock);
}

}  // namespace

struct PerfSource::Findings {
  std::vector<Bytes> side_band;
  std::vector<Bytes> sampled;
  std::vector<Bytes> switches;
  std::vector<Member> members;
  std::array<int32_t, 1024> recent_tids{};  // Keeps most repeats out of `members`.
  std::unordered_map<int32_t, int32_t> other_ids;
  TimeRange range = kNoRange;
  bool has_timeless = false;
  uint64_t records = 0;
  uint64_t damaged = 0;
  uint64_t unplaced = 0;
  uint64_t lost_samples = 0;
  uint64_t lost_nowhere = 0;
};

PerfSource::PerfSource(InputFile opened, perf::File parsed)
    : FedSource(std::move(opened), std::move(parsed.kernel)),
      perf(std::move(parsed)) {  // NOLINT(bugprone-use-after-move): only `kernel` has gone.
  advice = &kPerfAdvice;
  ReadClock();
  ChooseProfile();
  has_switch_tracepoint_ = TracepointNamed("sched_switch") != nullptr;
  has_tracepoints_ = std::ranges::count(perf.attributes, Attribute::kTracepoint, &Attribute::type) > 0;
  // perf's record of an exec comes before the program's mappings, and the tracepoint after them.
  if (std::ranges::any_of(perf.attributes, &Attribute::marks_exec))
    replaced_exec_ = TracepointNamed("sched_process_exec");
  for (const Attribute& attribute : perf.attributes) {
    const bool is_tracepoint = attribute.type == Attribute::kTracepoint && attribute.config <= UINT16_MAX;
    const tracedat::EventFormat* format = is_tracepoint ? decoder.FormatOf(attribute.config) : nullptr;
    sample_types_.push_back({.provider = format == nullptr ? "perf" : ValidUtf8(format->system),
                             .name = format == nullptr ? attribute.name : ValidUtf8(format->name),
                             .id = perf::kSample});
  }
}

void PerfSource::ReadClock() {
  const std::map<int32_t, const char*> names{
      {0, kWallClock}, {1, "mono"}, {4, "mono_raw"}, {7, "boot"}, {11, "tai"}};
  const std::optional<int32_t> id = perf.attributes.front().clock;
  clock.name = !id ? "local" : (names.contains(*id) ? names.at(*id) : fmt::format("number {}", *id));
  if (const auto& reading = perf.wall_reading)
    clock.AddReading(kWallClock, static_cast<Time>(reading->wall), static_cast<Time>(reading->own),
                     kMicrosecond);
}

// Samples of several events cannot be added up. On a hybrid CPU one event has an attribute for each kind of
// core.
void PerfSource::ChooseProfile() {
  const auto first = std::ranges::find_if(perf.attributes, CanProfile);
  if (first != perf.attributes.end()) profile_ = &*first;
  for (const Attribute& attribute : perf.attributes) {
    if (attribute.type == Attribute::kTracepoint ||
        (attribute.type == Attribute::kSoftware && attribute.config == 9) ||
        IsProfileSample({.type = perf::kSample, .attribute = &attribute}))
      continue;
    missing.push_back({Data::kOther, "a profile of " + attribute.name,
                       "samples count as CPU time only for one clock or hardware event",
                       "list them with events"});
    break;
  }
}

bool PerfSource::IsProfileSample(const perf::Record& record) const {
  return record.type == perf::kSample && profile_ != nullptr && record.attribute->type == profile_->type &&
         static_cast<uint32_t>(record.attribute->config) == static_cast<uint32_t>(profile_->config);
}

const tracedat::EventFormat* PerfSource::TracepointNamed(std::string_view name) const {
  const auto found = std::ranges::find(file.formats, name, &tracedat::EventFormat::name);
  return found == file.formats.end() ? nullptr : &*found;
}

int32_t PerfSource::KernelId(int32_t number) const {
  if (!in_namespace_) return std::max(number, kUnknownId);
  const auto known = kernel_ids_.find(number);
  return known == kernel_ids_.end() ? kUnknownId : known->second;
}

int32_t PerfSource::ThreadOf(const perf::Record& record) const {
  return HasTracepoint(record) ? static_cast<int32_t>(tracedat::Payload{record.raw}.Int(tid_field))
                               : KernelId(record.tid);
}

void PerfSource::FeedRecord(const perf::Record& record, RecordBatch& batch, Findings& findings) const {
  ++findings.records;
  findings.damaged += record.damaged ? 1 : 0;
  findings.has_timeless = findings.has_timeless || record.ts == kNoTime;
  if (record.ts != kNoTime) findings.range.Include(record.ts);
  if (record.attribute == nullptr) return;
  switch (record.type) {
    case perf::kSample:
      break;
    case perf::kMmap:
    case perf::kMmap2:
    case perf::kComm:
    case perf::kFork:
      return findings.side_band.push_back(record.bytes);
    case perf::kExit:
      findings.side_band.push_back(record.bytes);
      [[fallthrough]];
    case perf::kSwitch:
    case perf::kSwitchCpuWide:
      if (IsPlaced(record) && !has_switch_tracepoint_) findings.switches.push_back(record.bytes);
      return;
    case perf::kLost:
      if (record.cpu == perf::Record::kUnknownCpu) {
        findings.lost_nowhere += std::min<uint64_t>(LostCountOf(record), UINT32_MAX);
        return;
      }
      return has_tracepoints_ ? batch.AddLoss(record.cpu, LostCountOf(record))
                              : findings.switches.push_back(record.bytes);
    case perf::kLostSamples:
      // Without a time it is perf's sum, at the end, of the losses that were already reported.
      if (record.ts != kNoTime) findings.lost_samples += std::min<uint64_t>(LostCountOf(record), UINT32_MAX);
      return;
    default:
      return;
  }
  if (record.ts == kNoTime || (HasTracepoint(record) && !IsPlaced(record))) {
    ++findings.unplaced;
    return;
  }
  int32_t& recent = findings.recent_tids[static_cast<uint32_t>(record.tid) * 0x9E3779B1U >> 22];
  if (recent != record.tid && record.tid > 0)
    findings.members.push_back({record.pid, recent = record.tid, record.ts});
  if (IsProfileSample(record) || !record.call_chain.empty() || record.attribute->copies_stacks())
    findings.sampled.push_back(record.bytes);
  if (!HasTracepoint(record)) return;
  const tracedat::Payload payload{record.raw};
  // Zero says nothing: so perf numbers every task outside its namespace, and on old kernels one that has
  // exited.
  if (const auto tid = static_cast<int32_t>(payload.Int(tid_field)); record.tid > 0 && tid != record.tid)
    findings.other_ids[record.tid] = tid;
  if (replaced_exec_ == nullptr || payload.type() != replaced_exec_->id)
    batch.AddRaw(record.ts, record.cpu, record.raw);
}

void PerfSource::Collect(Findings& findings, std::vector<Bytes>& switches) {
  const auto append = [](std::vector<Bytes>& all, std::vector<Bytes> some) {
    all.insert(all.end(), some.begin(), some.end());
  };
  append(side_band, std::move(findings.side_band));
  append(sampled, std::move(findings.sampled));
  append(switches, std::move(findings.switches));
  for (const Member& member : findings.members)
    members.try_emplace(uint64_t{static_cast<uint32_t>(member.pid)} << 32 | static_cast<uint32_t>(member.tid),
                        member);
  in_namespace_ = in_namespace_ || !findings.other_ids.empty();
  kernel_ids_.merge(findings.other_ids);
  times_.push_back(findings.range);
  has_timeless_.push_back(findings.has_timeless);
  range_.Include(findings.range);
  record_count_ += findings.records;
  file.dropped_events += findings.lost_nowhere;
  file.problems.Add("damaged_event", "records are shorter than their description, or have none",
                    findings.damaged);
  file.problems.Add("unplaced_samples",
                    "samples without a time, and tracepoints without a CPU, are only listed; record with "
                    "\"perf record -T --sample-cpu\"",
                    findings.unplaced);
  file.problems.Add("lost_samples", "the hardware or the kernel dropped samples", findings.lost_samples);
}

void PerfSource::FeedTasks(RecordBatch& batch) {
  constexpr int64_t kCloneThread = 0x10000;
  const auto& creation = Define("task", "task_newtask", "pid clone_flags");
  const auto& exec = Define("sched", "sched_process_exec", "pid filename:text");
  const auto& exit = Define("sched", "sched_process_exit", "pid");
  // In a namespace not every number can be translated, so the tracepoints know better.
  const bool feeds_creations = TracepointNamed("task_newtask") == nullptr &&
                               !(in_namespace_ && TracepointNamed("sched_process_fork") != nullptr);
  const bool feeds_execs = replaced_exec_ != nullptr || TracepointNamed("sched_process_exec") == nullptr;
  for (const Bytes bytes : side_band) {
    const perf::Record record = ReadRecord(perf, bytes);
    if (record.ts == kNoTime) continue;
    const perf::Task task = TaskOf(record);
    // Only a record that has its CPU can say that the CPU was being traced, and the others come without
    // switches.
    const Logged at{record.ts, IsPlaced(record) ? record.cpu : 0,
                    KernelId(record.type == perf::kFork ? task.parent_tid : task.tid)};
    if (record.type == perf::kFork && feeds_creations)
      batch.Add(at, creation, {KernelId(task.tid), task.pid == task.tid ? 0 : kCloneThread});
    if (record.type == perf::kComm && record.is_exec() && feeds_execs)
      batch.Add(at, exec, {at.tid, task.name});
    if (record.type == perf::kExit) batch.Add(at, exit, {at.tid});
  }
}

// A switch is logged as the one thread leaves and again as the other comes. Unless all of a CPU was traced,
// neither names the other.
void PerfSource::FeedSwitches(const std::vector<Bytes>& switches, RecordBatch& batch) {
  const tracedat::EventFormat& format = DefineSwitch(false);
  std::unordered_map<uint32_t, std::optional<int32_t>> running;
  bool follows_tasks = false;
  const bool has_switches = std::ranges::any_of(switches, [this](Bytes bytes) {
    const uint32_t type = ReadRecord(perf, bytes).type;
    return type == perf::kSwitch || type == perf::kSwitchCpuWide;
  });
  for (const Bytes bytes : switches) {
    const perf::Record record = ReadRecord(perf, bytes);
    std::optional<int32_t>& on_cpu = running[record.cpu];
    if (record.type == perf::kLost) {
      // Where only samples were taken, a gap would cast doubt on other files' events.
      if (has_switches) batch.AddLoss(record.cpu, LostCountOf(record));
      if (!has_switches) file.dropped_events += std::min<uint64_t>(LostCountOf(record), UINT32_MAX);
      on_cpu.reset();
      continue;
    }
    const int32_t own = KernelId(record.tid);
    // A task's own records end with its exit, a moment before it leaves the CPU.
    follows_tasks = follows_tasks || record.type == perf::kSwitch;
    if (record.type == perf::kExit) {
      if (!follows_tasks || on_cpu != own) continue;
      on_cpu = kUnknownId;
      batch.Add({record.ts, record.cpu, own}, format,
                {own, kUnknownId, kUnknownPriority, kUnknownPriority, StateBitOf('X')});
      continue;
    }
    const int32_t other = record.type == perf::kSwitchCpuWide ? KernelId(TaskOf(record).tid) : kUnknownId;
    if (!record.is_switch_out() && on_cpu == own) continue;
    int32_t prev = record.is_switch_out() ? own : other;
    // A thread that has exited has no number any more.
    if (prev == kUnknownId && record.type == perf::kSwitchCpuWide) prev = on_cpu.value_or(kUnknownId);
    on_cpu = record.is_switch_out() ? other : own;
    const bool is_runnable = prev == 0 || (record.is_switch_out() && record.is_preempted());
    batch.Add({record.ts, record.cpu, prev}, format,
              {prev, *on_cpu, kUnknownPriority, kUnknownPriority, is_runnable ? 0 : StateBitOf('?')});
  }
}

Status PerfSource::Feed(TraceBuilder& builder) {
  std::vector<Findings> findings(perf.blocks.size());
  std::atomic<bool> goes_on = true;
  ParallelFor(findings.size(), [&](size_t block) {
    if (!goes_on) return;
    RecordBatch batch;
    ForEachRecord(perf, perf.blocks[block],
                  [&](const perf::Record& record) { FeedRecord(record, batch, findings[block]); });
    Take(block, std::move(batch));
    if (!builder.AdvanceOpening(perf.blocks[block].size(), input.bytes.size() + perf.unpacked.bytes.size()))
      goes_on = false;
  });
  std::vector<Bytes> switches;
  for (Findings& found : findings) Collect(found, switches);
  if (range_.empty() && goes_on) {
    const std::vector<Problem>& problems = file.problems.all();
    return Error{"it holds no events with a time" +
                 (problems.empty() ? "" : ": " + problems.front().message)};
  }
  for (size_t block = 0; block < times_.size(); ++block) {
    if (has_timeless_[block]) times_[block].Include(range_.start);
  }
  std::ranges::stable_sort(side_band, {}, [this](Bytes bytes) { return ReadRecord(perf, bytes).ts; });
  if (in_namespace_) {
    missing.push_back({Data::kOther, "some threads' processes",
                       "perf ran in a PID namespace, whose numbers are not the kernel's",
                       "record on the host, or start the container with \"docker run --pid=host\""});
  }
  RecordBatch batch;
  FeedTasks(batch);
  FeedSwitches(switches, batch);
  Take(findings.size(), std::move(batch));
  return Done{};
}

const EventType& PerfSource::TypeOf(const perf::Record& record) const {
  if (record.type == perf::kSample && record.attribute != nullptr)
    return sample_types_[record.attribute - perf.attributes.data()];
  const std::lock_guard lock(types_mutex_);
  const auto [entry, is_new] = record_types_.try_emplace(record.type);
  if (is_new)
    entry->second = {.provider = "perf", .name = perf::NameOfRecordType(record.type), .id = record.type};
  return entry->second;
}

// What has no time is listed at the start.
std::vector<Event> PerfSource::ListBlock(uint32_t block) const {
  std::vector<Event> events;
  ForEachRecord(perf, perf.blocks[block], [&](const perf::Record& record) {
    const bool is_timed = record.ts != kNoTime;
    events.push_back({is_timed ? record.ts : range_.start, &TypeOf(record),
                      is_timed ? KernelId(record.pid) : kUnknownId, is_timed ? ThreadOf(record) : kUnknownId,
                      block, static_cast<uint32_t>(record.bytes.data() - perf.blocks[block].data()),
                      static_cast<uint32_t>(record.bytes.size()),
                      IsPlaced(record) ? static_cast<CpuIndex>(record.cpu) : kNoCpu});
  });
  return events;
}

Fields PerfSource::Decode(const Event& event) const {
  const perf::Record record = ReadRecord(perf, perf.blocks[event.block].subspan(event.offset));
  Fields fields = HasTracepoint(record) ? decoder.Decode({record.raw}) : Fields();
  for (Field& field : DecodeRecord(record)) fields.push_back(std::move(field));
  if (in_namespace_ && record.type == perf::kSample) fields.push_back({"namespace_tid", int64_t{record.tid}});
  return fields;
}

}  // namespace linux_import

linux_import::OpenedSource OpenPerfData(const InputFile& input, TraceBuilder& builder) {
  Result<perf::File> file = perf::Open(input.bytes);
  if (!file) return file.error();
  auto source = std::make_unique<linux_import::PerfSource>(input, std::move(*file));
  if (const Status fed = source->Feed(builder); !fed) return fed.error();
  return {std::move(source)};
}

}  // namespace stallscope

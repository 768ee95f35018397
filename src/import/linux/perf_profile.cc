// What a perf.data has beside kernel events: names, processes, mappings, samples and call chains.
#include <set>

#include "base/text.h"
#include "import/linux/families.h"
#include "import/linux/mappings.h"
#include "import/linux/perf_source.h"
#include "import/linux/perf_unwinder.h"

namespace stallscope::linux_import {
namespace {

class PerfProfile : public Family {
 public:
  PerfProfile(PerfSource& source, TraceBuilder& builder)
      : source_(source), builder_(builder), trace_(builder.trace), tasks_(builder.tasks) {
    if (std::ranges::any_of(source.perf.attributes, &perf::Attribute::copies_stacks))
      unwinder_.emplace(trace_, source.perf, source.input.name);
  }

  // The tasks that were there before perf started, so that those that they create learn their process.
  void Start() override {
    FindEarlyForks();
    for (const Bytes bytes : source_.side_band) {
      const perf::Record record = ReadRecord(source_.perf, bytes);
      if (record.type == perf::kComm && IsOlderThanTrace(record)) Name(record);
    }
  }

  void Finish() override {
    for (const auto& [key, member] : source_.members) ThreadAt(member.tid, member.pid, member.ts);
    for (const Bytes bytes : source_.side_band) {
      const perf::Record record = ReadRecord(source_.perf, bytes);
      if (record.type == perf::kComm && !IsOlderThanTrace(record)) Name(record);
      if (record.type == perf::kFork) Inherit(record);
      if (record.type == perf::kMmap || record.type == perf::kMmap2) Map(record);
    }
    if (unwinder_) {
      AddUnwoundSamples();
    } else {
      for (const Bytes bytes : source_.sampled) AddSample(ReadRecord(source_.perf, bytes));
      AddImages();
    }
    builder_.noted_missing.insert(builder_.noted_missing.end(), source_.missing.begin(),
                                  source_.missing.end());
    source_.side_band = std::vector<Bytes>();
    source_.sampled = std::vector<Bytes>();
  }

 private:
  struct AddressSpace {
    std::vector<Image> images;
    ProcessId parent = kNone<ProcessId>;
    size_t inherited = 0;  // How many of the parent's images it had at the fork.
  };

  Time TimeOf(Time ts) const {
    return ts == kNoTime ? trace_.info.range.start - 1 : source_.OnTraceClock(ts);
  }

  // perf lists the tasks a moment after it has begun to record, so its list may hold one whose fork it saw.
  void FindEarlyForks() {
    std::map<int32_t, std::pair<Time, uint32_t>> first;
    for (const Bytes bytes : source_.side_band) {
      const perf::Record record = ReadRecord(source_.perf, bytes);
      if (record.ts == kNoTime || (record.type != perf::kFork && record.type != perf::kExit)) continue;
      const std::pair<Time, uint32_t> change(record.ts, record.type);
      auto& earliest = first.try_emplace(TaskOf(record).tid, change).first->second;
      earliest = std::min(earliest, change);
    }
    for (const auto& [tid, change] : first) {
      if (change.second == perf::kFork) forked_at_[tid] = change.first;
    }
  }
  bool IsOlderThanTrace(const perf::Record& record) const {
    return record.ts == kNoTime && !forked_at_.contains(TaskOf(record).tid);
  }
  Time TimeFor(int32_t id, Time ts) const {
    return TimeOf(ts == kNoTime && forked_at_.contains(id) ? forked_at_.at(id) : ts);
  }

  ThreadId ThreadAt(int32_t tid, int32_t pid, Time ts) {
    return tasks_.ThreadAt(source_.KernelId(tid), source_.KernelId(pid), TimeFor(tid, ts));
  }
  ProcessId ProcessAt(int32_t pid, Time ts) {
    return tasks_.ProcessAt(source_.KernelId(pid), TimeFor(pid, ts));
  }

  void Name(const perf::Record& record) {
    const perf::Task task = TaskOf(record);
    const ThreadId thread = ThreadAt(task.tid, task.pid, record.ts);
    tasks_.NameThread(thread, task.name, record.ts == kNoTime ? kNoTime : TimeOf(record.ts));
  }

  void Inherit(const perf::Record& record) {
    const perf::Task task = TaskOf(record);
    const ThreadId child = ThreadAt(task.tid, task.pid, record.ts);
    if (record.ts == kNoTime || child == kNone<ThreadId>) return;
    const ThreadId creator = ThreadAt(task.parent_tid, task.parent_pid, record.ts);
    if (creator == kNone<ThreadId>) return;
    const Time ts = TimeOf(record.ts);
    const Thread& row = trace_.threads[creator];
    const auto former = std::ranges::upper_bound(row.former_names, ts, {}, &Thread::FormerName::until);
    const StringId name = former == row.former_names.end() ? row.name : former->name;
    tasks_.NameThread(child, trace_.strings[name], ts);
    // Between the fork and an exec it was a copy of its creator.
    if (auto& names = trace_.threads[child].former_names;
        !names.empty() && names.front().name == StringId::kEmpty)
      names.front().name = trace_.processes[names.front().process].name = name;
    if (task.pid != task.tid) return;
    const ProcessId parent = ProcessAt(task.parent_pid, record.ts);
    const size_t inherited = spaces_[parent].images.size();
    AddressSpace& space = spaces_[ProcessAt(task.pid, record.ts)];
    space.parent = parent;
    space.inherited = inherited;
  }

  void Map(const perf::Record& record) {
    const perf::Mapping mapping = MappingOf(record);
    const ProcessId process = mapping.pid == -1 ? ProcessId::kIdle : ProcessAt(mapping.pid, record.ts);
    if (!mapping.is_code || process == kNone<ProcessId>) return;
    // The kernel is "[kernel.kallsyms]_text", and its offset is that symbol's address.
    const bool is_kernel = mapping.path.starts_with("[kernel.kallsyms]");
    const std::string_view path = is_kernel ? "[kernel.kallsyms]" : mapping.path;
    const auto listed = source_.perf.build_ids.find(path);
    const std::string build_id = !mapping.build_id.empty() || listed == source_.perf.build_ids.end()
                                     ? Hex(mapping.build_id)
                                     : listed->second;
    // Old versions of perf map it from a low address, over all of user space.
    const uint64_t lead = mapping.file_offset - mapping.start;
    const uint64_t skipped = is_kernel && lead < mapping.size ? lead : 0;
    spaces_[process].images.push_back(
        {.process = process,
         .base = mapping.start + skipped,
         .size = mapping.size - skipped,
         .path = trace_.strings.Intern(is_kernel ? "kernel" : path),
         .loaded = record.ts == kNoTime ? kNoTime : TimeOf(record.ts),
         .debug_id = trace_.strings.Intern(is_kernel ? "" : build_id),
         .file_offset = is_kernel ? mapping.start + skipped : mapping.file_offset,
         .symbols = unwinder_ && mapping.pid != -1 ? unwinder_->AddMapping(mapping) : kNone<SymbolTableId>});
  }

  StackWalk::Taken TakenAt(const perf::Record& record) const {
    const tracedat::EventFormat* format = record.raw.size() < sizeof(uint16_t)
                                              ? nullptr
                                              : source_.decoder.FormatOf(Load<uint16_t>(record.raw.data()));
    if (format != nullptr && format->name == "sched_switch") return StackWalk::Taken::kAtSwitchOut;
    return format != nullptr && format->name == "sched_waking" ? StackWalk::Taken::kAtWaking
                                                               : StackWalk::Taken::kUnsaid;
  }

  void AddSample(const perf::Record& record) {
    ReadCallChain(record, frames_);
    const Time ts = TimeOf(record.ts);
    const ThreadId thread = tasks_.ThreadAt(source_.ThreadOf(record), ts);
    if (unwinder_) unwinder_->Unwind(record, trace_.ProcessOf(thread, ts), ts, frames_);
    const StackId stack = trace_.stacks.Intern(frames_);
    const CpuIndex cpu = record.cpu == perf::Record::kUnknownCpu ? kNoCpu : static_cast<CpuIndex>(record.cpu);
    if (source_.IsProfileSample(record)) {
      trace_.samples.push_back({ts, record.ip, thread, stack, cpu});
    } else if (stack != kNone<StackId>) {
      trace_.stack_walks.push_back({ts, thread, stack, cpu, TakenAt(record)});
    }
    sampled_.insert(trace_.ProcessOf(thread, ts));
  }

  // Unwinding needs the images first.
  void AddUnwoundSamples() {
    for (const Bytes bytes : source_.sampled) {
      const perf::Record record = ReadRecord(source_.perf, bytes);
      const Time ts = TimeOf(record.ts);
      sampled_.insert(trace_.ProcessOf(tasks_.ThreadAt(source_.ThreadOf(record), ts), ts));
    }
    AddImages();
    std::ranges::stable_sort(trace_.images, {},
                             [](const Image& image) { return std::pair(image.process, image.base); });
    for (const Bytes bytes : source_.sampled) AddSample(ReadRecord(source_.perf, bytes));
    unwinder_->Finish(source_.missing);
  }

  // A fork copies the mappings without a record. They are copied here only where a sample needs them.
  void AddImages() {
    constexpr size_t kMostInherited = 4'000'000;
    constexpr size_t kMostAncestors = 64;
    Mappings mappings(trace_.images);
    size_t inherited = 0;
    for (const auto& [process, space] : spaces_) {
      std::vector<std::span<const Image>> layers{space.images};
      for (const AddressSpace* heir = &space;
           sampled_.contains(process) && heir->parent != kNone<ProcessId> && layers.size() < kMostAncestors &&
           inherited < kMostInherited;
           heir = &spaces_.at(heir->parent)) {
        layers.push_back(std::span(spaces_.at(heir->parent).images).first(heir->inherited));
        inherited += heir->inherited;
      }
      for (auto layer = layers.rbegin(); layer != layers.rend(); ++layer) {
        for (Image image : *layer) {
          image.process = process;
          mappings.Add(image);
        }
      }
    }
    if (inherited >= kMostInherited) {
      trace_.problems.Add("too_many_mappings",
                          "forks inherit over 4,000,000 mappings, so some of their addresses have no module");
    }
  }

  PerfSource& source_;
  TraceBuilder& builder_;
  Trace& trace_;
  TaskRegistry& tasks_;
  std::map<ProcessId, AddressSpace> spaces_;
  std::map<int32_t, Time> forked_at_;
  std::set<ProcessId> sampled_;
  std::vector<uint64_t> frames_;
  std::optional<PerfUnwinder> unwinder_;
};

}  // namespace

std::unique_ptr<Family> PerfSource::MakeFamily(Importer& importer) {
  return std::make_unique<PerfProfile>(*this, importer.builder);
}

}  // namespace stallscope::linux_import

// Render stages, which the GPU timed itself and which name no submitting thread, and GPU counters.
#include <fmt/core.h>

#include "formats/perfetto/field_numbers.h"
#include "import/linux/gpu_jobs.h"
#include "import/perfetto/families.h"

namespace stallscope::perfetto_import {
namespace {

using namespace perfetto;

class GpuPackets {
 public:
  explicit GpuPackets(Importer& importer) : importer_(importer), trace_(importer.trace), gpu_(trace_.gpu) {}

  void Import() {
    for (const Record& note : importer_.capture.notes) {
      if (note.field == packet::kGpuRenderStage) ReadSpecifications(note[stage::kSpecifications]);
      if (note.field == packet::kGpuCounterEvent)
        ReadNames(note[gpu_counters::kDescriptor], listed_counters_.names);
    }
    for (const Record& record : importer_.capture.events) {
      if (record.field == packet::kGpuRenderStage) AddStage(record);
      if (record.field == packet::kGpuCounterEvent) AddCounters(record);
    }
  }

 private:
  struct CounterSet {
    std::map<uint64_t, std::string_view> names;
    std::optional<int32_t> device;
  };

  static void ReadNames(const WireField& descriptor, std::map<uint64_t, std::string_view>& names) {
    ForEachField(descriptor.bytes, gpu_counter_descriptor::kSpec, [&](const WireField& spec) {
      names[spec[gpu_counter_spec::kId].value] = spec[gpu_counter_spec::kName].Text();
    });
  }

  // An interned descriptor's ids hold for one sequence, and it is named once for the packets that follow.
  CounterSet& CountersOf(const Record& record) {
    const SequenceState& state = importer_.capture.StateOf(record);
    CounterSet*& current = counters_of_sequence_.try_emplace(state.sequence, &listed_counters_).first->second;
    const WireField iid = record[gpu_counters::kDescriptorIid];
    if (!iid) return *current;
    const WireField described{.bytes = state.Find(interned::kGpuCounterDescriptors, iid.value).message};
    const auto [entry, is_new] = interned_counters_.try_emplace(described.bytes.data());
    current = &entry->second;
    if (!is_new) return *current;
    ReadNames(described[interned_gpu_counters::kDescriptor], current->names);
    if (const WireField device = described[interned_gpu_counters::kGpu]) current->device = device.Id();
    return *current;
  }

  // The older form lists its queues and stages once, and goes by their places in the lists.
  void ReadSpecifications(const WireField& specifications) {
    constexpr uint32_t kDescriptionName = 1;
    ForEachField(specifications.bytes, [&](const WireField& entry) {
      if (entry.number == stage_specifications::kQueue)
        queue_names_.push_back(entry[kDescriptionName].Text());
      if (entry.number == stage_specifications::kStage)
        stage_names_.push_back(entry[kDescriptionName].Text());
      if (entry.number == stage_specifications::kContext)
        context_pids_[entry[graphics_context::kHandle].value] = entry[graphics_context::kPid].Id();
    });
  }

  std::string NameIn(const Record& record, uint32_t iid_field, uint32_t number_field,
                     const std::vector<std::string_view>& listed, const char* what) const {
    const WireField iid = record[iid_field];
    const uint64_t number = iid ? iid.value : record[number_field].value;
    std::string_view name = number < listed.size() ? listed[number] : "";
    if (iid) name = importer_.capture.StateOf(record).Find(interned::kGpuSpecifications, number).text;
    return name.empty() ? fmt::format("{} {}", what, number) : std::string(name);
  }

  GpuContextId ContextOf(const Record& record, GpuQueueId queue) {
    const uint64_t handle = record[stage::kContext].value;
    const Bytes described =
        importer_.capture.StateOf(record).Find(interned::kGraphicsContexts, handle).message;
    const int32_t pid =
        described.empty() ? context_pids_[handle] : FindField(described, graphics_context::kPid).Id();
    const ProcessId process = importer_.ProcessOf(pid, importer_.TimeOf(record));
    const auto [entry, is_new] = contexts_.try_emplace({queue, handle, process});
    if (is_new) entry->second = gpu_.contexts.Add({.handle = handle, .process = process, .queue = queue});
    return entry->second;
  }

  void AddStage(const Record& record) {
    const SequenceState& state = importer_.capture.StateOf(record);
    std::string name(record[stage::kName].Text());
    if (const WireField iid = record[stage::kNameIid])
      name = state.Find(interned::kEventNames, iid.value).text;
    if (name.empty()) name = NameIn(record, stage::kStageIid, stage::kStageNumber, stage_names_, "stage");
    const Time start = importer_.TimeOf(record);
    if (!record[stage::kDuration]) return importer_.builder.zones.AddMark(kNone<ThreadId>, start, name);
    GpuTables& tables = importer_.builder.gpu;
    const int32_t device = record[stage::kGpu].Id();
    const GpuQueueId queue =
        tables.QueueOf(tables.AdapterOf(device == 0 ? linux_import::kTheGpu : fmt::format("GPU {}", device)),
                       NameIn(record, stage::kQueueIid, stage::kQueueNumber, queue_names_, "queue"));
    const GpuContextId context = ContextOf(record, queue);
    const Time end = Shifted(EndOfStage(record), importer_.shift);
    const uint64_t sequence = record[stage::kSubmission].value;
    const GpuJobId job = gpu_.jobs.Add(
        {.started = start,
         .ended = end,
         .sequence = sequence,
         .queue = queue,
         .context = context,
         .packet = gpu_.packets.Add({.completed = end, .sequence = sequence, .context = context}),
         .label = trace_.strings.Intern(name)});
    std::vector<uint64_t> awaited;
    ForEachField(record.bytes(), stage::kAwaited,
                 [&](const WireField& field) { AppendVarints(field, awaited); });
    for (const uint64_t id : awaited) {
      if (const auto found = jobs_.find(id); found != jobs_.end())
        gpu_.dependencies.push_back({job, found->second});
    }
    jobs_[record[stage::kEventId].value] = job;
  }

  void AddCounters(const Record& record) {
    CounterSet& set = CountersOf(record);
    const int32_t device = set.device.value_or(record[gpu_counters::kGpu].Id());
    ForEachField(record.bytes(), gpu_counters::kCounter, [&](const WireField& counter) {
      const uint64_t id = counter[gpu_counter::kId].value;
      std::string name(set.names[id]);
      if (name.empty()) name = fmt::format("GPU counter {}", id);
      if (device != 0) name += fmt::format(" (GPU {})", device);
      const WireField real = counter[gpu_counter::kReal];
      importer_.builder.zones.AddCounter(
          kNone<ProcessId>, importer_.TimeOf(record), name,
          real ? real.Real() : static_cast<double>(counter[gpu_counter::kInteger].Signed()));
    });
  }

  Importer& importer_;
  Trace& trace_;
  Gpu& gpu_;
  std::vector<std::string_view> queue_names_;
  std::vector<std::string_view> stage_names_;
  std::map<uint64_t, int32_t> context_pids_;
  CounterSet listed_counters_;
  std::map<const void*, CounterSet> interned_counters_;
  std::map<uint32_t, CounterSet*> counters_of_sequence_;
  std::map<std::tuple<GpuQueueId, uint64_t, ProcessId>, GpuContextId> contexts_;
  std::map<uint64_t, GpuJobId> jobs_;
};

}  // namespace

Time EndOfStage(const Record& record) {
  return Shifted(record.ts,
                 static_cast<Duration>(std::min<uint64_t>(record[stage::kDuration].value, kMaxTime)));
}

void ImportGpu(Importer& importer) { GpuPackets(importer).Import(); }

}  // namespace stallscope::perfetto_import

#include "tables/catalog.h"

#include "analysis/basics/target.h"
#include "analysis/causes/explain.h"
#include "base/text.h"
#include "report/words.h"
#include "tables/columns.h"

namespace stallscope::tables {
namespace {

// The lists are parted by blanks. A "-" before the sort column puts the largest first.
Arrangement Arrange(std::string_view groups, std::string_view columns, std::string_view sort,
                    const char* filter = "") {
  const auto split = [](std::string_view words) {
    std::vector<std::string> list;
    for (; !words.empty(); words = SplitOnce(words, ' ').second)
      list.emplace_back(SplitOnce(words, ' ').first);
    return list;
  };
  const bool descending = sort.starts_with('-');
  return {split(groups), split(columns), std::string(sort.substr(descending ? 1 : 0)), descending, filter};
}

}  // namespace

const std::vector<Preset>& Presets() {
  using enum GraphKind;
  constexpr const char* kActivity = "System Activity";
  constexpr const char* kComputation = "Computation";
  // clang-format off
  static const std::vector<Preset> presets{
      {"frames", "Frames", "Frames", FillFrames, kBars,
       Arrange("stream status", "count late duration:avg duration:max lateness cause start", "-late")},
      {"frames-by-cause", "Frames", "Frames by Cause", FillFrames, kLanes,
       Arrange("cause cause_thread place", "count lateness lateness:max start why", "-lateness", "cause!=null")},
      {"processes", kActivity, "Processes", FillProcesses, kLanes,
       Arrange("process", "lifetime start end duration command_line", "-start")},
      {"threads", kActivity, "Thread Lifetimes", FillThreads, kLanes,
       Arrange("process thread", "count start end:max start_function", "-count")},
      {"marks", kActivity, "Marks", FillMarks, kLanes,
       Arrange("process", "count time mark", "-count")},
      {"focus", kActivity, "Window in Focus", FillFocus, kLanes,
       Arrange("process", "count start duration", "-duration")},
      {"events", kActivity, "Generic Events", FillGenericEvents, kLanes,
       Arrange("provider event", "count time process fields", "-count")},
      {"input", kActivity, "Input", FillInput, kLanes,
       Arrange("action", "count time name x y", "")},
      {"cpu-precise", kComputation, "CPU Usage (Precise)", FillCpuPrecise, kStacked,
       Arrange("process thread", "count cpu_usage cpu_share ready waits since_last:max", "-cpu_usage", "idle=0")},
      {"cpu-by-cpu", kComputation, "Utilization by CPU", FillCpuPrecise, kStackedLanes,
       Arrange("cpu process thread", "count cpu_usage cpu_share switch_in", "-cpu_usage", "idle=0")},
      {"cpu-by-priority", kComputation, "Usage by Priority", FillCpuPrecise, kStacked,
       Arrange("priority process thread", "count cpu_usage cpu_share", "-cpu_usage", "idle=0")},
      {"cpu-waits", kComputation, "Timeline and Waits by Thread", FillCpuPrecise, kLanes,
       Arrange("thread readied_by readying_thread", "count cpu_usage ready ready:max waits waits:max switch_in", "-cpu_usage", "idle=0")},
      {"cpu-sampled", kComputation, "CPU Usage (Sampled)", FillCpuSampled, kStacked,
       Arrange("process stack", "count weight weight_share time", "-weight", "idle=0")},
      {"cpu-by-function", kComputation, "Samples by Module and Function", FillCpuSampled, kStacked,
       Arrange("module function", "count weight weight_share", "-weight", "idle=0")},
      {"dpc-isr", kComputation, "DPC/ISR", FillInterrupts, kStacked,
       Arrange("name cpu", "count exclusive exclusive_share duration:avg duration:max time", "-exclusive")},
      {"long-dpc-isr", kComputation, "Long DPCs/ISRs", FillInterrupts, kLanes,
       Arrange("name", "count duration:max exclusive cpu time", "-duration", "duration>1ms")},
      {"gpu-by-process", "GPU", "GPU Usage", FillGpuJobs, kStacked,
       Arrange("process engine", "count execution_time gpu_usage gpu_share queue_time:avg queue_time:max submitted start end:max", "-execution_time")},
      {"gpu-by-engine", "GPU", "Utilization by Engine", FillGpuJobs, kStackedLanes,
       Arrange("engine process context", "count engine_usage engine_share execution_time:max queue_time:avg queue_time:max submitted start end:max", "-engine_usage")},
      {"gpu-by-name", "GPU", "Jobs and Kernels by Name", FillGpuJobs, kStacked,
       Arrange("name", "count execution_time gpu_usage gpu_share execution_time:avg execution_time:max queue_time:avg start", "-execution_time")},
      {"gpu-by-app", "GPU", "GPU Totals by App", FillGpuTotals, kStacked,
       Arrange("app", "count gpu_usage gpu_share start", "-gpu_usage")},
      {"disk", "Storage", "Disk Usage", FillDisk, kLanes,
       Arrange("type process path", "count size io_time io_time:max issued", "-io_time")},
      {"counters", "Power and Counters", "Counters", FillCounters, kValues,
       Arrange("counter", "count value:min value:avg value:max time", "")}};
  // clang-format on
  return presets;
}

const Preset* FindPreset(std::string_view name) {
  const auto found = std::ranges::find(Presets(), name, &Preset::name);
  return found == Presets().end() ? nullptr : &*found;
}

bool IsOfFrames(const Preset& preset) { return preset.fill == FillFrames; }

std::string TitleOf(const Preset& preset, const DataTable& table) {
  constexpr std::string_view kFrame = "Frame";
  return table.noun.empty() ? preset.title : Capitalised(table.noun) + preset.title.substr(kFrame.size());
}

Catalog::Catalog(std::shared_ptr<const Trace> trace) : trace_(std::move(trace)) { SetExplanation(nullptr); }

void Catalog::SetExplanation(std::shared_ptr<const Explanation> explanation) {
  explanation_ = std::move(explanation);
  tables_.erase(FillFrames);
  const std::set<ProcessId> recorded = ProcessesOfTarget(*trace_);
  targets_.assign(recorded.begin(), recorded.end());
  if (!targets_.empty() || !explanation_) return;
  if (explanation_->stalls) {
    targets_.push_back(explanation_->stalls->program.process);
  } else if (!explanation_->frames.streams.empty()) {
    targets_.push_back(explanation_->frames.streams.front().process);
  }
  std::erase(targets_, kNone<ProcessId>);
}

std::shared_ptr<const DataTable> Catalog::TableOf(const Preset& preset) {
  std::shared_ptr<const DataTable>& table = tables_[preset.fill];
  if (table) return table;
  const auto made =
      std::make_shared<DataTable>(DataTable{trace_, IsOfFrames(preset) ? explanation_ : nullptr});
  preset.fill(*made);
  return table = made;
}

void Catalog::ForgetNames() {
  for (auto& [fill, table] : tables_) {
    const auto copy = std::make_shared<DataTable>(*table);
    for (TableColumn& column : copy->columns) {
      if (column.remake) column = column.remake();
    }
    table = copy;
  }
}

}  // namespace stallscope::tables

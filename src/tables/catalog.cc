#include "tables/catalog.h"

#include "base/text.h"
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

std::shared_ptr<const DataTable> Catalog::TableOf(const Preset& preset) {
  std::shared_ptr<const DataTable>& table = tables_[preset.fill];
  if (table) return table;
  const auto made = std::make_shared<DataTable>(DataTable{trace_});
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

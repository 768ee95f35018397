#include "import/common/missing.h"

#include <fmt/core.h>

namespace stallscope {

void ListMissingData(const SystemAdvice& advice, std::vector<Missing> noted, Trace& trace) {
  const auto any_cpu = [&](auto has) { return std::ranges::any_of(trace.scheduling.cpus, has); };
  const auto note = [&](Data data, const char* what, bool present) {
    const RecordingAdvice& entry = advice[static_cast<size_t>(data)];
    const bool is_cut = trace.problems.Count("truncated") > 0;
    const bool is_part = trace.problems.Count("partial_load") > 0;
    const std::string first = is_part ? "load more of the file" : (is_cut ? "get the whole file" : "");
    Missing missing{data, what,
                    fmt::format("the {} has no {}", is_part ? "loaded part" : "trace", entry.events),
                    first + (first.empty() ? "" : ", which may have them, or else ") + entry.fix};
    if (const auto better = std::ranges::find(noted, what, &Missing::what); better != noted.end()) {
      missing = {data, what, better->why, better->fix};
      noted.erase(better);
    }
    if (!present) trace.missing.push_back(missing);
  };
  const auto is_wake_up = [](const Wake& wake) {
    return wake.kind == WakeKind::kWoken || wake.kind == WakeKind::kQueued;
  };
  note(Data::kSwitches, "context switches", trace.scheduling.SwitchCount() > 0);
  note(Data::kWakeUps, "wake-ups",
       any_cpu([&](const Cpu& cpu) { return std::ranges::any_of(cpu.wakes.rows, is_wake_up); }));
  note(Data::kInterrupts, "interrupts", any_cpu([](const Cpu& cpu) { return !cpu.interrupts.empty(); }));
  note(Data::kZones, "zones", !trace.zones.all.empty());
  note(Data::kGpuJobs, "GPU jobs",
       std::ranges::any_of(trace.gpu.queues, [](const GpuQueue& queue) { return !queue.jobs.empty(); }));
  note(Data::kVsyncs, "vsyncs", std::ranges::any_of(trace.gpu.displays, [](const Display& display) {
         return !display.vsyncs.empty();
       }));
  trace.missing.insert(trace.missing.end(), noted.begin(), noted.end());
}

}  // namespace stallscope

#include "analysis/objects/charts.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <map>
#include <tuple>

#include "analysis/objects/object_ref.h"
#include "base/text.h"

namespace stallscope {
namespace {

using Unit = ChartSeries::Unit;
using Memory = ChartSeries::Memory;

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

// Of several values for one time, the last holds.
void Set(ChartSeries& series, Time ts, double value) {
  if (series.ts.empty() || series.ts.back() < ts) {
    series.ts.push_back(ts);
    series.values.emplace_back();
  }
  series.values.back() = std::isfinite(value) ? value : kUnknown;
}

class ChartBuilder {
 public:
  explicit ChartBuilder(const Trace& trace) : trace_(trace), gpu_(trace.gpu), objects_(ObjectsOf(trace)) {}

  std::vector<ChartSeries> Build() {
    AddDisplays();
    AddPresents();
    AddMemoryLevels();
    AddQueued();
    AddCounters();
    std::ranges::stable_sort(all_, {}, &ChartSeries::kind);
    return std::move(all_);
  }

 private:
  void Keep(ChartSeries series) {
    if (std::ranges::all_of(series.values, [](double value) { return std::isnan(value); })) return;
    if (!std::isnan(series.values.back()))
      Set(series, std::max(trace_.info.range.end, series.ts.back() + 1), kUnknown);
    all_.push_back(std::move(series));
  }

  // Across lost events, the time between two is not that of one frame.
  void KeepRate(ChartSeries series, std::vector<Time> times) {
    std::ranges::sort(times);
    for (size_t i = 0; i < times.size(); ++i) {
      const TimeRange frame{times[i], times[std::min(i + 1, times.size() - 1)]};
      const bool is_known = !frame.empty() && !OverlapsAny(trace_.scheduling.gaps, frame);
      Set(series, frame.start, is_known ? kSecond / static_cast<double>(frame.length()) : kUnknown);
    }
    Keep(std::move(series));
  }

  void AddDisplays() {
    std::map<DisplayId, std::vector<Time>> shown;
    for (const Flip& flip : gpu_.flips) {
      if (flip.shown != kNoTime) shown[flip.display].push_back(flip.shown);
    }
    for (auto& [display, times] : shown)
      KeepRate({ChartKind::kPresent, Unit::kPerSecond, "Flip rate", NameOf(trace_, RefOf(display))},
               std::move(times));
  }

  void AddPresents() {
    // Where the process is not known, each thread stands for one.
    std::map<std::tuple<ProcessId, ThreadId, uint64_t>, std::vector<const Present*>> streams;
    for (const Present& present : gpu_.presents) {
      const ProcessId process = trace_.ProcessOf(present.thread, present.call.start);
      streams[{process, process == kNone<ProcessId> ? present.thread : kNone<ThreadId>, present.swapchain}]
          .push_back(&present);
    }
    for (const auto& [key, presents] : streams) {
      const auto [process, thread, swapchain] = key;
      std::string source = fmt::format("{:#x}", swapchain);
      if (thread != kNone<ThreadId>) source += " of " + trace_.ThreadName(thread);
      ChartSeries latency{ChartKind::kPresent, Unit::kNanoseconds, "Ready to shown", source, process};
      std::vector<Time> starts;
      starts.reserve(presents.size());
      for (const Present* present : presents) {
        starts.push_back(present->call.start);
        const bool is_known = present->ready != kNoTime && present->shown != kNoTime;
        Set(latency, present->call.start,
            is_known ? static_cast<double>(present->shown - present->ready) : kUnknown);
      }
      Set(latency, std::max(latency.ts.back() + 1, presents.back()->shown), kUnknown);
      KeepRate({ChartKind::kPresent, Unit::kPerSecond, "Present rate", source, process}, std::move(starts));
      Keep(std::move(latency));
    }
  }

  ChartSeries SeriesOf(const MemoryLevel& level) const {
    ChartSeries series{ChartKind::kMemory,
                       Unit::kBytes,
                       level.is_local ? "Local video memory" : "System memory",
                       "",
                       level.process,
                       level.is_local ? Memory::kLocal : Memory::kSystem};
    if (level.adapter != kNone<ObjectId>) series.source = NameOf(trace_, RefOf(trace_, level.adapter));
    if (level.segment == kNone<ObjectId>) return series;
    series.name = "Resident in segment " + std::to_string(objects_.all[level.segment].number);
    const auto local = objects_.segment_is_local.find(level.segment);
    series.memory = Memory::kOther;
    if (local != objects_.segment_is_local.end())
      series.memory = local->second ? Memory::kLocal : Memory::kSystem;
    return series;
  }

  void AddMemoryLevels() {
    std::map<std::tuple<ProcessId, ObjectId, uint32_t, bool>, ChartSeries> levels;
    for (const MemoryLevel& level : objects_.memory) {
      const uint32_t segment = level.segment == kNone<ObjectId> ? 0 : objects_.all[level.segment].number;
      const auto [entry, is_new] =
          levels.try_emplace({level.process, level.adapter, segment, !level.is_local});
      if (is_new) entry->second = SeriesOf(level);
      Set(entry->second, level.ts, static_cast<double>(level.bytes));
    }
    for (auto& [key, series] : levels) Keep(std::move(series));
  }

  // For each process, the sum of `amount` over the packets in its queues.
  template <typename Amount>
  void KeepQueued(const ChartSeries& pattern, Amount amount) {
    std::map<ProcessId, std::vector<std::pair<Time, double>>> steps;
    for (uint32_t row = 0; row < objects_.packets.size(); ++row) {
      const GpuPacket& packet = gpu_.packets[static_cast<GpuPacketId>(row)];
      const auto own = static_cast<double>(amount(row));
      if (own == 0 || packet.submitted == kNoTime || packet.completed == kNoTime) continue;
      auto& of_process = steps[gpu_.contexts[packet.context].process];
      of_process.insert(of_process.end(), {{packet.submitted, own}, {packet.completed, -own}});
    }
    for (auto& [process, changes] : steps) {
      std::ranges::sort(changes);
      ChartSeries series = pattern;
      series.process = process;
      double sum = 0;
      for (const auto& [ts, change] : changes) Set(series, ts, sum += change);
      Keep(std::move(series));
    }
  }

  void AddQueued() {
    KeepQueued({.kind = ChartKind::kMemory,
                .unit = Unit::kBytes,
                .name = "DMA buffers queued",
                .memory = Memory::kDma},
               [&](uint32_t row) { return objects_.packets[row].dma_size; });
    std::vector<uint32_t> uses(gpu_.packets.size());
    for (const AllocationUse& use : objects_.uses) {
      if (use.packet != kNone<GpuPacketId>) ++uses[Index(use.packet)];
    }
    KeepQueued({ChartKind::kReference, Unit::kCount, "Allocations referenced"},
               [&](uint32_t row) { return uses[row]; });
  }

  // Recorders end a counter's name with its unit.
  void AddCounters() {
    struct Ending {
      std::string_view text;
      ChartKind kind;
      Unit unit;
      double scale = 1;
    };
    static constexpr Ending kEndings[] = {{" (W)", ChartKind::kPower, Unit::kWatts},
                                          {" (°C)", ChartKind::kHeat, Unit::kCelsius},
                                          {" (bytes)", ChartKind::kMemory, Unit::kBytes},
                                          {" (KiB)", ChartKind::kMemory, Unit::kBytes, 1 << 10},
                                          {" (MiB)", ChartKind::kMemory, Unit::kBytes, 1 << 20}};
    std::map<std::pair<StringId, ProcessId>, ChartSeries> charted;
    for (const CounterValue& counter : trace_.counters) {
      const std::string& name = trace_.strings[counter.name];
      const Ending* ending =
          std::ranges::find_if(kEndings, [&](const Ending& other) { return name.ends_with(other.text); });
      if (ending == std::end(kEndings)) continue;
      const auto [entry, is_new] = charted.try_emplace({counter.name, counter.process});
      if (is_new)
        entry->second = {ending->kind, ending->unit, name.substr(0, name.size() - ending->text.size()), "",
                         counter.process};
      Set(entry->second, counter.ts, counter.value * ending->scale);
    }
    for (auto& [key, series] : charted) Keep(std::move(series));
  }

  const Trace& trace_;
  const Gpu& gpu_;
  const Objects& objects_;
  std::vector<ChartSeries> all_;
};

}  // namespace

std::vector<ChartSeries> BuildCharts(const Trace& trace) { return ChartBuilder(trace).Build(); }

const char* NameOf(ChartSeries::Unit unit) {
  constexpr const char* kNames[] = {"fps", "ns", "bytes", "count", "W", "°C"};
  return kNames[static_cast<size_t>(unit)];
}

std::string FormatValue(ChartSeries::Unit unit, double value) {
  constexpr double kLargestWhole = 1e18;
  if (std::abs(value) > kLargestWhole) return fmt::format("{:.3g} {}", value, NameOf(unit));
  if (unit == Unit::kNanoseconds) return FormatDuration(std::llround(value));
  if (unit == Unit::kBytes && value >= 0) return FormatBytes(static_cast<uint64_t>(value));
  return unit == Unit::kCount ? fmt::format("{:.0f}", value) : fmt::format("{:.1f} {}", value, NameOf(unit));
}

const char* WhyNoChart(ChartKind kind) {
  constexpr const char* kReasons[] = {
      "The trace has no run of presents or flips. Record DxgKrnl on Windows, or drm events or the Vulkan "
      "layer on Linux.",
      "The trace has no memory levels. Record DxgKrnl on Windows, or a counter whose name ends in (bytes), "
      "(KiB) or (MiB).",
      "No packet lists its allocations. Only Windows logs them: record DxgKrnl with its keyword 0x4.",
      "The trace has no counter in (W). Use stallscope record on a machine with RAPL or a battery, or "
      "UIforETW on Windows.",
      "The trace has no counter in (°C). Use stallscope record on a machine with thermal sensors, or "
      "UIforETW on Windows."};
  return kReasons[static_cast<size_t>(kind)];
}

}  // namespace stallscope

// The values that GPUView charts over time, from presents, packets, memory levels and counters.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/trace.h"

namespace stallscope {

enum class ChartKind : uint8_t { kPresent, kMemory, kReference, kPower, kHeat };

inline constexpr std::array kChartKinds{ChartKind::kPresent, ChartKind::kMemory, ChartKind::kReference,
                                        ChartKind::kPower, ChartKind::kHeat};

constexpr const char* NameOf(ChartKind kind) {
  constexpr const char* kNames[] = {"present", "memory", "reference", "power", "heat"};
  return kNames[static_cast<size_t>(kind)];
}

// A step function: each value holds until the next. It is NaN where it is not known, and so is the last.
struct ChartSeries {
  enum class Unit : uint8_t { kPerSecond, kNanoseconds, kBytes, kCount, kWatts, kCelsius };
  enum class Memory : uint8_t { kOther, kLocal, kSystem, kDma };

  ChartKind kind;
  Unit unit;
  std::string name;
  std::string source;                    // The swap chain or the adapter, where there are several.
  ProcessId process = kNone<ProcessId>;  // kNone: it is the machine's or an adapter's.
  Memory memory = Memory::kOther;
  std::vector<Time> ts;  // Rising.
  std::vector<double> values;
};

// Takes time in proportion to the presents, packets and counter values.
std::vector<ChartSeries> BuildCharts(const Trace& trace);

const char* NameOf(ChartSeries::Unit unit);
// "144.0 fps", "2.10 GiB".
std::string FormatValue(ChartSeries::Unit unit, double value);
// For a trace that has no series of this kind: why, and what to record.
const char* WhyNoChart(ChartKind kind);

}  // namespace stallscope

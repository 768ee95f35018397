// CPU Usage (Sampled), and DPC/ISR.
#include <fmt/core.h>

#include "tables/columns.h"

namespace stallscope::tables {
namespace {

// The time since the CPU's last sample. After more than twice the usual interval, sampling had paused or
// samples were lost, and that time belongs to nobody.
std::vector<Duration> WeighSamples(const std::vector<Sample>& samples) {
  std::vector<Duration> weights;
  weights.reserve(samples.size());
  std::vector<Time> last(size_t{kNoCpu} + 1, kNoTime);
  std::unordered_map<ThreadId, Time> last_without_cpu;
  for (const Sample& sample : samples) {
    const Time before = std::exchange(sample.cpu == kNoCpu
                                          ? last_without_cpu.try_emplace(sample.thread, kNoTime).first->second
                                          : last[sample.cpu],
                                      sample.ts);
    weights.push_back(before == kNoTime ? kNull : sample.ts - before);
  }
  std::vector<Duration> known = weights;
  std::erase(known, kNull);
  if (known.empty()) return weights;
  const auto middle = known.begin() + (std::ssize(known) - 1) / 2;
  std::nth_element(known.begin(), middle, known.end());
  for (Duration& weight : weights) {
    if (weight == kNull || weight - *middle > *middle) weight = *middle;
  }
  return weights;
}

// Its time within `range`, less that of the interrupts that interrupted it.
Duration ExclusiveTime(const Cpu& cpu, uint32_t row, TimeRange range) {
  const TimeRange span = TimeRange{cpu.interrupts.ts[row], cpu.interrupts.rows[row].end}.ClippedTo(range);
  Duration time = span.length();
  for (size_t inner = row + 1; inner < cpu.interrupts.size() && cpu.interrupts.ts[inner] < span.end;
       ++inner) {
    const Interrupt& other = cpu.interrupts.rows[inner];
    if (other.parent == row)
      time -= std::max<Duration>(0, TimeRange{cpu.interrupts.ts[inner], other.end}.ClippedTo(span).length());
  }
  return std::max<Duration>(0, time);
}

}  // namespace

void FillCpuSampled(DataTable& table) {
  const Trace& trace = *table.trace;
  const Sample* const samples = trace.samples.data();
  if (trace.samples.empty())
    table.why_empty =
        "The trace has no samples. Record it with stallscope record, or on Windows with the kernel flag "
        "PROFILE.";
  SetInstants(table, trace.samples);
  const auto weights = std::make_shared<std::vector<Duration>>();
  table.preparation = std::make_shared<Preparation>(
      1, true, [&trace, weights](size_t) { *weights = WeighSamples(trace.samples); });
  ColumnAdder add(table);
  add.Thread("", "", Each([samples](uint32_t, uint32_t row) { return CodeOfThread(samples[row].thread); }));
  add.Add("cpu", "CPU", Unit::kId, Each([samples](uint32_t, uint32_t row) {
            return samples[row].cpu == kNoCpu ? kNull : samples[row].cpu;
          }));
  add.Count();
  add.Add("weight", "Weight", Unit::kDuration,
          Each([all = weights.get()](uint32_t, uint32_t row) { return (*all)[row]; }));
  add.Share("weight_share", "% Weight");
  add.Start("time", "Time");
  add.Add("idle", "Idle", Unit::kId, Each([samples](uint32_t, uint32_t row) {
            return samples[row].thread == ThreadId::kIdle && !samples[row].in_interrupt;
          }));
  add.Add("dpc_isr", "DPC/ISR", Unit::kId,
          Each([samples](uint32_t, uint32_t row) { return samples[row].in_interrupt; }));
  add.Add("priority", "Priority", Unit::kId, Each([&trace](uint32_t, uint32_t row) -> Code {
            const Sample& sample = trace.samples[row];
            if (sample.cpu >= trace.scheduling.cpus.size()) return kNull;
            const Cpu& cpu = trace.scheduling.cpus[sample.cpu];
            const Run run = cpu.RunAt(cpu.RunNumberAt(sample.ts));
            return run.thread == sample.thread && run.priority != kNoPriority
                       ? trace.SystemPriority(run.priority)
                       : kNull;
          }));
  add.Add("address", "Address", Unit::kText,
          Each([samples](uint32_t, uint32_t row) { return samples[row].address; }))
      .label = [](Code code) { return fmt::format("{:#x}", static_cast<uint64_t>(code)); };
  const auto place = [samples](uint32_t, uint32_t row) {
    return CodePlace{samples[row].thread, samples[row].ts, samples[row].address, samples[row].stack};
  };
  const auto start = [&trace](uint32_t, uint32_t row) {
    const Sample& sample = trace.samples[row];
    return CodePlace{sample.thread, sample.ts,
                     sample.thread == kNone<ThreadId> ? 0 : trace.threads[sample.thread].start_address};
  };
  const std::vector<size_t> sizes{trace.samples.size()};
  table.columns.push_back(NamedColumn(trace, "module", "Module", Naming::kModule, sizes, place));
  table.columns.push_back(NamedColumn(trace, "function", "Function", Naming::kFunction, sizes, place));
  table.columns.push_back(NamedColumn(trace, "stack", "Stack", Naming::kStack, sizes, place));
  table.columns.push_back(
      NamedColumn(trace, "start_module", "Thread Start Module", Naming::kModule, sizes, start));
  table.columns.push_back(
      NamedColumn(trace, "start_function", "Thread Start Function", Naming::kFunction, sizes, start));
}

void FillInterrupts(DataTable& table) {
  const Trace& trace = *table.trace;
  const Cpu* const cpus = trace.scheduling.cpus.data();
  table.parts = trace.scheduling.cpus.size();
  table.why_empty = WhyMissing(trace, Data::kInterrupts, "");
  table.candidates = [cpus](uint32_t part, TimeRange range) {
    const TimedRows<Interrupt>& all = cpus[part].interrupts;
    size_t first = std::max<size_t>(1, all.CountBefore(range.start)) - 1;
    while (!all.empty() && all.rows[first].parent != Interrupt::kOutermost) first = all.rows[first].parent;
    return std::pair(first, all.CountThrough(range.end));
  };
  SetSpans(table, [cpus](uint32_t cpu, uint32_t row) {
    return TimeRange{cpus[cpu].interrupts.ts[row], cpus[cpu].interrupts.rows[row].end};
  });
  const auto source = [cpus](uint32_t cpu, uint32_t row) -> const InterruptSource& {
    return cpus[cpu].interrupt_sources[cpus[cpu].interrupts.rows[row].source];
  };
  const auto names = std::make_shared<Dictionary>();
  const auto codes = std::make_shared<std::vector<std::vector<uint32_t>>>(table.parts);
  std::vector<size_t> sizes(table.parts);
  for (size_t cpu = 0; cpu < table.parts; ++cpu) {
    sizes[cpu] = cpus[cpu].interrupts.size();
    for (const InterruptSource& each : cpus[cpu].interrupt_sources)
      (*codes)[cpu].push_back(names->Intern(each.name));
  }
  ColumnAdder add(table);
  add.Add("name", "Name", Unit::kText, Each([cpus, codes](uint32_t cpu, uint32_t row) {
            return (*codes)[cpu][cpus[cpu].interrupts.rows[row].source];
          }))
      .label = [names](Code code) { return (*names)[code]; };
  add.Words("type", "Type", {"thread", "deferred", "hardware"},
            Each([source](uint32_t cpu, uint32_t row) { return source(cpu, row).level; }));
  add.Words("origin", "Origin", {"device", "timer", "other"},
            Each([source](uint32_t cpu, uint32_t row) { return source(cpu, row).origin; }));
  add.Add("cpu", "CPU", Unit::kId, Each([](uint32_t cpu, uint32_t) { return cpu; }));
  add.Count();
  add.Start("time", "Time");
  add.Add("duration", "Inclusive Duration", Unit::kDuration, Each([cpus](uint32_t cpu, uint32_t row) {
            return cpus[cpu].interrupts.rows[row].end - cpus[cpu].interrupts.ts[row];
          }));
  add.Add("exclusive", "Exclusive Duration", Unit::kDuration, [cpus](const Batch& batch, Code* times) {
    for (const uint32_t row : batch.rows) *times++ = ExclusiveTime(cpus[batch.part], row, batch.range);
  });
  add.Share("exclusive_share", "% Duration");
  const auto place = [cpus, source](uint32_t cpu, uint32_t row) {
    return CodePlace{ThreadId::kIdle, cpus[cpu].interrupts.ts[row], source(cpu, row).routine};
  };
  table.columns.push_back(NamedColumn(trace, "module", "Module", Naming::kModule, sizes, place));
  table.columns.push_back(NamedColumn(trace, "function", "Function", Naming::kFunction, sizes, place));
}

}  // namespace stallscope::tables

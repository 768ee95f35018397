#include "analysis/code/hot_code.h"

#include "analysis/basics/statistics.h"
#include "analysis/code/stack_reader.h"
#include "analysis/code/unknown_code.h"

namespace stallscope::code {
namespace {

// With fewer, one sample would be more than a twentieth of the whole.
constexpr int64_t kFewestHotSamples = 20;
constexpr double kNearlyAllSamples = 0.9;

}  // namespace

HotCode FindHotCode(const Trace& trace, ThreadId thread, std::span<const TimeRange> ranges) {
  const StackReader stacks(trace);
  const Routine unknown{"unknown code", "unknown code"};
  const Routine kernel{"the kernel", "the kernel"};
  const auto innermost_of = [&](const Sample& sample) {
    const std::vector<const Routine*>& calls = stacks.Read(sample).calls;
    if (IsKernelAddress(trace, sample.address) &&
        trace.FindImage(trace.ProcessOf(thread, sample.ts), sample.address, sample.ts) == nullptr)
      return &kernel;
    return calls.empty() || calls.back()->owner == Owner::kNobody ? &unknown : calls.back();
  };
  std::map<const Routine*, int64_t> innermost;
  int64_t samples = 0;
  Duration whole = 0;
  for (const TimeRange range : ranges) {
    whole += range.length();
    for (auto sample = std::ranges::lower_bound(trace.samples, range.start, {}, &Sample::ts);
         sample != trace.samples.end() && sample->ts < range.end; ++sample) {
      if (sample->thread != thread || sample->in_interrupt) continue;
      ++innermost[innermost_of(*sample)];
      ++samples;
    }
  }
  if (samples < kFewestHotSamples) return {};
  std::map<std::string_view, int64_t> named_by_module;
  for (const auto& [routine, count] : innermost) {
    if (routine->is_named) named_by_module[routine->module] += count;
  }
  HotCode hot{std::ranges::none_of(
      named_by_module, [&](const auto& entry) { return Ratio(entry.second, samples) >= kNearlyAllSamples; })};
  for (const auto& [routine, count] : innermost)
    hot.times[hot.is_by_module ? routine->module : routine->name] += Scaled(whole, Ratio(count, samples));
  return hot;
}

}  // namespace stallscope::code

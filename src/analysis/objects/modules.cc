#include "analysis/objects/modules.h"

#include <cctype>

#include "base/text.h"

namespace stallscope {

std::vector<Module> ListModules(const Trace& trace, bool kernel_only) {
  const auto& versions = ObjectsOf(trace).module_versions;
  std::vector<Module> modules;
  for (const Image& image : trace.images) {
    if (kernel_only && image.process != ProcessId::kIdle) continue;
    const auto known = versions.find({image.process, image.base, image.loaded});
    const ModuleVersion version = known == versions.end() ? ModuleVersion{} : known->second;
    modules.push_back({&image, BaseName(trace.strings[image.path]), trace.strings[version.version],
                       trace.strings[version.description], trace.strings[version.company]});
  }
  std::ranges::stable_sort(modules, [](const Module& a, const Module& b) {
    return std::ranges::lexicographical_compare(
        a.name, b.name, [](uint8_t x, uint8_t y) { return std::tolower(x) < std::tolower(y); });
  });
  return modules;
}

const char* WhyNoModules(const Trace& trace) {
  return trace.images.empty()
             ? "The trace lists no modules. Record the kernel flag LOADER on Windows, or use "
               "stallscope record with samples on Linux."
             : "The trace lists none of the kernel's modules, only those of processes.";
}

std::vector<FunctionTotal> TotalProfiledCalls(const Trace& trace, TimeRange range,
                                              std::optional<int64_t> tid) {
  std::map<uint32_t, FunctionTotal> by_function;
  for (const ProfiledCall& call : ObjectsOf(trace).calls) {
    if (!range.Contains(call.range.start) || (tid && trace.TidOf(call.thread) != tid)) continue;
    FunctionTotal& sum = by_function[call.function];
    sum.function = call.function;
    ++sum.calls;
    sum.partial += call.partial ? 1 : 0;
    sum.total = std::min(sum.total + call.range.length(), kMaxTime);
    sum.longest = std::max(sum.longest, call.range.length());
  }
  std::vector<FunctionTotal> totals;
  totals.reserve(by_function.size());
  for (const auto& [function, sum] : by_function) totals.push_back(sum);
  std::ranges::stable_sort(totals, std::greater(), &FunctionTotal::total);
  return totals;
}

}  // namespace stallscope

#include "model/handovers.h"

#include "model/trace.h"

namespace stallscope {

const Stall* StallBefore(const std::vector<Stall>& stalls, Time ts) {
  const auto after =
      std::ranges::lower_bound(stalls, ts, {}, [](const Stall& stall) { return stall.range.start; });
  return after == stalls.begin() ? nullptr : &*std::prev(after);
}

const char* KindOfJob(const Trace& trace, const GpuJob& job) {
  const char* const names[] = {NameOf(job.work), "kernel", "collective", "copy"};
  return names[static_cast<size_t>(trace.handovers.Of(trace.gpu.jobs.IdOf(job)).kind)];
}

std::string_view ShortKernelName(std::string_view name) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  if (name.starts_with("Mem")) return name;  // "Memcpy HtoD (Pageable -> Device)".
  if (name.starts_with("void ")) name.remove_prefix(5);
  size_t end = name.find_first_of("<(");
  while (end != std::string_view::npos && name.substr(end).starts_with(kUnnamed)) {
    name.remove_prefix(end + kUnnamed.size());
    end = name.find_first_of("<(");
  }
  return end == 0 ? name : name.substr(0, end);
}

}  // namespace stallscope

#include "record/helper/events.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <set>

#include "base/text.h"

namespace stallscope::record {
namespace {

struct Source {
  std::vector<std::string> patterns;
  const char* what = nullptr;  // Null: its absence is not worth a word.
  const char* why = nullptr;
  const char* fix = nullptr;
};

// sched_wakeup is left out: it costs half as much again, and sched_waking with the migrations says the same.
std::vector<Source> Sources() {
  return {
      {{"sched:sched_switch", "sched:sched_waking", "sched:sched_wakeup_new", "sched:sched_migrate_task",
        "sched:sched_process_fork", "sched:sched_process_exec", "sched:sched_process_exit",
        "task:task_newtask", "task:task_rename", "signal:signal_generate"}},
      {{"irq:irq_handler_*", "irq:softirq_entry", "irq:softirq_exit", "irq_vectors:*_entry",
        "irq_vectors:*_exit", "timer:hrtimer_expire_*", "timer:timer_expire_*"}},
      {{"block:block_rq_insert", "block:block_rq_issue", "block:block_rq_complete"},
       "block I/O",
       "this kernel has no block events",
       "use a kernel with CONFIG_BLOCK"},
      {{"power:cpu_idle"},
       "idle states",
       "this kernel has no cpu_idle event",
       "use a kernel with CONFIG_CPU_IDLE"},
      {{"power:cpu_frequency", "thermal:thermal_zone_trip"}},
      {{"gpu_scheduler", "amdgpu*",  "radeon",  "i915", "xe",      "drm_msm*", "v3d",
        "vc4",           "panfrost", "panthor", "lima", "etnaviv", "nouveau",  "virtio_gpu",
        "host1x",        "tegra",    "nvidia",  "kgsl", "mali",    "gpu_mem"},
       "GPU jobs",
       "no GPU driver here offers job events, as NVIDIA's does not, and no Vulkan submission was timed",
       "launch a Vulkan program with \"stallscope record -- COMMAND\", which times it on any driver"},
      {{"dma_fence", "fence", "sync_trace"},
       "fences",
       "this kernel has no dma_fence events",
       "load a GPU driver"},
      {{"drm"}, "vsyncs", "no DRM display driver is loaded", "record on a machine with a display"},
  };
}

// These log each access to a register or page table, thousands a frame, and say nothing of when work ran.
constexpr const char* kFloods[] = {
    "*_rreg",     "*_wreg",       "*_reg_rw",      "*_ptes",         "*:dcn_fpu",
    "*_set_page", "*_register_*", "tegra:*_readl", "tegra:*_writel", "host1x:*_cdma_push*"};

bool Matches(const std::string& pattern, const std::string& event) {
  const std::string whole = pattern.find(':') == std::string::npos ? pattern + ":*" : pattern;
  return fnmatch(whole.c_str(), event.c_str(), 0) == 0;
}

}  // namespace

Status EnableEvents(const TraceBuffer& buffer, const std::vector<std::string>& extra, Outbox& outbox) {
  std::vector<std::string> available;
  ForEachLine(TraceBuffer().Read("available_events"),
              [&](std::string_view line) { available.emplace_back(line); });
  std::set<std::string> chosen;
  const auto choose = [&](const std::string& pattern, bool with_floods) {
    bool found = false;
    for (const std::string& event : available) {
      if (!Matches(pattern, event)) continue;
      found = true;
      if (with_floods || std::ranges::none_of(kFloods, [&](const char* flood) {
            return fnmatch(flood, event.c_str(), 0) == 0;
          }))
        chosen.insert(event);
    }
    return found;
  };
  for (const Source& source : Sources()) {
    bool found = false;
    for (const std::string& pattern : source.patterns) found = choose(pattern, false) || found;
    if (!found && source.what != nullptr) outbox.SendMissing(source.what, source.why, source.fix);
  }
  for (const std::string& pattern : extra) {
    if (!choose(pattern, true))
      return Error{fmt::format(
          "the kernel has no event \"{}\"; \"trace-cmd list -e\" names those that it has", pattern)};
  }
  if (!chosen.contains("sched:sched_switch"))
    return Error{"the kernel offers no scheduler events; it needs CONFIG_FTRACE and must not be in lockdown"};

  const auto send_format = [&](const TraceBuffer& from, std::string_view system, std::string_view name) {
    outbox.Send(Message::kFormat,
                std::string(system) + '\0' + from.Read(fmt::format("events/{}/{}/format", system, name)));
  };
  send_format(TraceBuffer(), "ftrace", "print");
  for (const std::string& event : chosen) {
    const auto [system, name] = SplitOnce(event, ':');
    if (buffer.Write(fmt::format("events/{}/{}/enable", system, name), "1")) {
      send_format(buffer, system, name);
    } else {
      outbox.SendMissing(event, SystemError("the kernel would not enable it").message, "see what dmesg says");
    }
  }
  outbox.Send(Message::kHeaderPage, buffer.Read("events/header_page"));
  outbox.Send(Message::kHeaderEvent, buffer.Read("events/header_event"));
  outbox.Send(Message::kPrintkFormats, TraceBuffer().Read("printk_formats"));
  return Done{};
}

}  // namespace stallscope::record

#include "builders/ftrace_text.h"

#include <fmt/args.h>
#include <fmt/format.h>
#include <zlib.h>

#include "base/text.h"

namespace stallscope::builders {
namespace {

// The print formats of Linux 6.1, over the values that a scenario gives TraceDatWriter.
std::string_view PrintFormatOf(std::string_view event) {
  static const std::map<std::string_view, std::string_view> formats{
      {"print", "{1}"},
      {"sched_switch",
       "prev_comm={} prev_pid={} prev_prio={} prev_state={} ==> next_comm={} next_pid={} next_prio={}"},
      {"task_newtask", "pid={} comm={} clone_flags={:x} oom_score_adj=0"},
      {"irq_handler_entry", "irq={} name={}"},
      {"irq_handler_exit", "irq={} ret=handled"},
      {"hrtimer_expire_entry", "hrtimer={0:016x} function=hrtimer_wakeup now={1}"},
      {"hrtimer_expire_exit", "hrtimer={:016x}"},
      {"block_rq_issue", "259,0 {3} 4096 () {1} + {2} [reader]"},
      {"block_rq_complete", "259,0 {3} () {1} + {2} [0]"},
      {"dma_fence_signaled", "driver={} timeline={} context={} seqno={}"},
      {"drm_sched_job", "entity={0:016x}, id={3}, fence={1:016x}, ring={2}, job count:0, hw job count:0"},
      {"drm_sched_job_wait_dep", "job ring={}, id={}, depends fence={:016x}, context={}, seq={}"},
      {"drm_sched_process_job", "fence={:016x} signaled"},
      {"drm_vblank_event", "crtc={}, seq={}, time={}, high-prec=false"},
      {"drm_vblank_event_delivered", "file={:016x}, crtc={}, seq={}"}};
  if (event.starts_with("sched_wak")) return "comm={} pid={} prio={} target_cpu={:03}";
  return formats.at(event == "drm_run_job" ? "drm_sched_job" : event);
}

std::string PrintedFieldsOf(std::string_view event, std::vector<EventValue> values) {
  static const std::map<int64_t, std::string_view> states{
      {0, "R"}, {1, "S"}, {2, "D"}, {0x10, "X"}, {0x100, "R+"}};
  if (event == "sched_switch") values[3] = states.at(std::get<int64_t>(values[3]));
  fmt::dynamic_format_arg_store<fmt::format_context> arguments;
  for (const EventValue& value : values) {
    if (const auto* text = std::get_if<std::string_view>(&value)) {
      arguments.push_back(std::string(event == "print" ? Trim(*text) : text->substr(0, 15)));
    } else {
      arguments.push_back(std::get<int64_t>(value));
    }
  }
  return fmt::vformat(PrintFormatOf(event), arguments);
}

}  // namespace

std::string ToFtraceText(const Scenario& scenario, TextOptions options) {
  std::vector<std::pair<Time, std::string>> lines;
  std::map<uint32_t, std::string> losses;  // Each is printed before its CPU's next event.
  const auto print = [&](const Context& at, std::string_view event, const std::vector<EventValue>& values,
                         std::string_view /*payload*/) {
    if (event == "lost") {
      losses[at.cpu] = fmt::format("CPU:{} [LOST {} EVENTS]\n", at.cpu, std::get<int64_t>(values[0]));
      return;
    }
    const ScenarioThread& thread = scenario.threads.at(at.tid);
    const std::string process = at.tid == 0 ? "(-------) " : fmt::format("({:7}) ", thread.pid);
    const char* flags = at.flags == Context::kHardIrq ? "d.h1. " : "d..2. ";
    lines.emplace_back(
        at.ts, fmt::format("{}{:>16.15}-{:<7} {}[{:03}] {}{:5}.{:.{}}: {}: {}\n",
                           std::exchange(losses[at.cpu], {}), at.tid == 0 ? "<idle>" : thread.name, at.tid,
                           options.processes ? process : "", at.cpu, options.flags ? flags : "",
                           at.ts / kSecond, fmt::format("{:09}", at.ts % kSecond), options.decimals,
                           event == "print" ? "tracing_mark_write" : event, PrintedFieldsOf(event, values)));
  };
  scenario.ToTraceDat({.observer = print});
  std::ranges::stable_sort(lines, {}, [](const auto& line) { return line.first; });
  std::string text =
      fmt::format("# tracer: nop\n#\n# entries-in-buffer/entries-written: {0}/{0}   #P:{1}\n#\n",
                  lines.size(), scenario.cpus);
  for (const auto& [ts, line] : lines) text += line;
  return text;
}

std::string AsSystracePage(std::string_view text) {
  return fmt::format(
      "<!DOCTYPE html>\n<html>\n<head><title>Android System Trace</title></head>\n<body>\n"
      "  <script class=\"trace-data\" type=\"application/text\">\n{}  </script>\n</body>\n</html>\n",
      text);
}

std::string AsOldSystracePage(std::string_view text) {
  std::string page = "<!DOCTYPE html>\n<html>\n<body>\n  <script>\n  var linuxPerfData = \"\\\n";
  ForEachLine(text, [&](std::string_view line) { page += fmt::format("{}\\n\\\n", line); });
  return page +
         "   dummy-0000  [000] 0.0: 0: trace_event_clock_sync: parent_ts=0.0\\n\";\n  </script>\n</html>\n";
}

std::string AsCompressedAtrace(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size, AsBytes(text).data(), text.size());
  return "capturing trace... done\nTRACE:\n" + packed.substr(0, size);
}

}  // namespace stallscope::builders

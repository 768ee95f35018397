#include "import/chrome/pages.h"

#include <fmt/core.h>

#include "import/chrome/arguments.h"

namespace stallscope::chrome {
namespace {

// The last time that the trace shows the process at work.
Time LastSignOf(const Trace& trace, ProcessId process) {
  Time last = kNoTime;
  for (const Thread& thread : trace.threads) {
    if (thread.process != process) continue;
    for (const std::span<const Zone> level : trace.zones.LevelsOf(trace.threads.IdOf(thread))) {
      if (!level.empty())
        last = std::max(last, level.back().end_missing ? level.back().range.start : level.back().range.end);
    }
  }
  return last;
}

// Its zones that are called tasks; or else what its samples show; or else its outermost zones.
std::vector<LoopTask> FindTasks(const Trace& trace, ThreadId thread, const std::vector<TimeRange>& runs) {
  std::vector<LoopTask> tasks;
  const auto add = [&](const Zone& zone) {
    if (zone.begin_missing || zone.spans_loss) return;
    LoopTask& task = tasks.emplace_back(LoopTask{zone.range, thread, trace.zones.all.IdOf(zone)});
    if (zone.end_missing && &zone == &trace.zones.LevelsOf(thread)[zone.depth].back())
      task.range.end = std::min(task.range.end, LastSignOf(trace, trace.threads[thread].process));
  };
  const auto& levels = trace.zones.LevelsOf(thread);
  for (const std::span<const Zone> level : levels) {
    for (const Zone& zone : level) {
      if (IsTaskName(trace.strings[zone.name])) add(zone);
    }
  }
  if (tasks.empty()) {
    for (const TimeRange run : runs) tasks.push_back({run, thread});
  }
  if (tasks.empty() && !levels.empty()) std::ranges::for_each(levels.front(), add);
  std::ranges::stable_sort(tasks, {}, [](const LoopTask& task) { return task.range.start; });
  return tasks;
}

// A task inside another is its part, unless the outer one only runs a loop of its own, as alert() does.
void AddTasks(Trace& trace, const std::vector<LoopTask>& tasks) {
  Time busy_until = kNoTime;
  for (const LoopTask& task : tasks) {
    if (task.range.start < busy_until) {
      LoopTask& outer = trace.loop_tasks.back();
      if (trace.ZoneName(outer.zone) != trace.ZoneName(task.zone)) continue;
      outer.range.end = task.range.start;
    }
    trace.loop_tasks.push_back(task);
    busy_until = task.range.end;
  }
}

std::string CutToFit(std::string_view text) {
  constexpr size_t kLongestLabel = 48;
  if (text.size() <= kLongestLabel) return std::string(text);
  size_t size = kLongestLabel;
  while (size > 0 && (text[size] & 0xC0) == 0x80) --size;
  return fmt::format("{}…", text.substr(0, size));
}

}  // namespace

Pages& Pages::AddTo(TraceBuilder& builder, std::optional<Duration> shift) {
  const auto pages = std::make_shared<Pages>(builder.trace, shift);
  builder.after_zones.emplace_back([pages] { pages->Finish(); });
  return *pages;
}

void Pages::AddLabels(ProcessId process, std::string_view labels) {
  if (!labels.empty()) pages_[process].title = ValidUtf8(SplitOnce(labels, ',').first);
}

void Pages::AddNavigation(ProcessId process, const Fields& data) {
  Page& page = pages_[process];
  const bool is_outermost = TextIn(data, "isMainFrame") == "true";
  const std::string url = TextIn(data, "url");
  if (url.empty() || url == "about:blank" || (page.is_outermost && !is_outermost)) return;
  page.url = url;
  page.is_outermost = is_outermost;
}

// The browser draws some of its own windows as pages, and DevTools is one.
void Pages::Label(ProcessId process) {
  if (process == kNone<ProcessId> || trace_.processes[process].label != StringId::kEmpty) return;
  const Page& page = pages_[process];
  std::string_view address = page.url;
  Process& row = trace_.processes[process];
  row.is_in_front = !address.starts_with("chrome://") && !address.starts_with("chrome-untrusted://") &&
                    !address.starts_with("devtools://") && !page.title.starts_with("Subframe: ") &&
                    (address.empty() || page.is_outermost);
  address = address.substr(0, address.find_first_of("?#"));
  if (address.starts_with("file:")) address = BaseName(address);
  if (address.starts_with("http") && address.find("://") != std::string_view::npos)
    address.remove_prefix(address.find("://") + 3);
  std::string label = page.title.empty() ? std::string(address) : page.title;
  if (label.empty()) label = fmt::format("pid {}", row.pid);
  row.label = trace_.strings.Intern(CutToFit(label));
}

// Nobody waits for a worker's answer, and the browser's own thread is an event loop of scripts only in
// Electron.
void Pages::Finish() {
  pipeline.Finish();
  for (const Thread& row : trace_.threads) {
    const ThreadId thread = trace_.threads.IdOf(row);
    const std::string name = trace_.strings[row.name];
    const bool is_page = IsRendererMain(trace_, thread);
    const bool is_script = name == "JavaScriptMainThread" ||
                           (profiles.runs.contains(thread) && !ContainsIgnoringCase(name, "work"));
    // Several files of one capture each come here.
    if ((!is_page && !is_script) ||
        std::ranges::binary_search(trace_.loop_tasks, thread, {}, &LoopTask::thread))
      continue;
    if (is_page) Label(row.process);
    const auto known = std::ssize(trace_.loop_tasks);
    AddTasks(trace_, FindTasks(trace_, thread, profiles.runs[thread]));
    std::ranges::inplace_merge(trace_.loop_tasks, trace_.loop_tasks.begin() + known, {}, &LoopTask::thread);
  }
}

void CountUnread(char phase, std::string_view name, Problems& problems) {
  constexpr std::pair<std::string_view, std::string_view> kKinds[] = {{"NOD", "an object's life or snapshot"},
                                                                      {"vV", "a memory dump"},
                                                                      {"c", "a mark of a clock"},
                                                                      {"()", "a context"},
                                                                      {"=", "a link between ids"},
                                                                      {"P", "a sample without a stack"}};
  if (problems.Count("unread_events") > 0) return problems.Add("unread_events", {});
  std::string_view kind = "of no known kind";
  for (const auto& [phases, what] : kKinds) {
    if (phases.find(phase) != std::string_view::npos) kind = what;
  }
  problems.Add("unread_events",
               fmt::format("some events are only listed by \"stallscope events\"; the first, \"{}\", is {}",
                           CutToFit(ValidUtf8(name)), kind));
}

}  // namespace stallscope::chrome

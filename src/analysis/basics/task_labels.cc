#include "analysis/basics/task_labels.h"

#include <fmt/core.h>

#include "base/text.h"

namespace stallscope {
namespace {

// Windows also logs a program's file as loaded by whoever starts or inspects it. So it names a process only
// where the trace has all that process's images, as the loader among them shows, and just one is a program.
std::string_view ProgramAmongImages(const Trace& trace, ProcessId process) {
  std::string_view program;
  bool has_loader = false;
  for (const Image& image : std::ranges::equal_range(trace.images, process, {}, &Image::process)) {
    const std::string_view file = BaseName(trace.strings[image.path]);
    has_loader = has_loader || EqualIgnoringCase(file, "ntdll.dll");
    if (!LowerCase(file).ends_with(".exe")) continue;
    if (!program.empty() && !EqualIgnoringCase(program, file)) return {};
    program = file;
  }
  return has_loader ? program : std::string_view();
}

std::string NameOfKnownProcess(const Trace& trace, ProcessId process) {
  if (process == kNone<ProcessId>) return {};
  const StringId name = trace.processes[process].name;
  return name == StringId::kEmpty ? std::string(ProgramAmongImages(trace, process)) : trace.strings[name];
}

std::string BareLabel(std::string_view noun, int32_t number) {
  return fmt::format("{} {}", number == kUnknownId ? "unnamed" : noun,
                     number == kUnknownId ? std::string(noun) : std::to_string(number));
}

}  // namespace

std::string NumberedLabel(std::string_view name, int32_t number) {
  const bool has_number =
      name.ends_with(fmt::format(" {}", number)) || name.ends_with(fmt::format(" ({})", number));
  // A JSON file may call a thread or a process by a text alone.
  return number == kUnknownId || has_number ? std::string(name) : fmt::format("{} ({})", name, number);
}

std::pair<std::string_view, std::string_view> SplitLabel(std::string_view label) {
  const size_t open = label.rfind(" (");
  if (open == std::string_view::npos || !label.ends_with(')')) return {label, {}};
  const std::string_view number = label.substr(open + 2, label.size() - open - 3);
  if (!ParseNumber<int32_t>(number)) return {label, {}};
  return {label.substr(0, open), number};
}

std::string ProcessLabel(const Trace& trace, ProcessId process) {
  if (process == kNone<ProcessId>) return "Process not recorded";
  const std::string name = NameOfKnownProcess(trace, process);
  return name.empty() ? BareLabel("process", trace.PidOf(process))
                      : NumberedLabel(name, trace.PidOf(process));
}

std::string OwnNameOf(const Trace& trace, ThreadId thread, Time at) {
  std::string name = trace.ThreadName(thread, at);
  const std::string number = fmt::format("thread {}", trace.TidOf(thread));
  // What Trace makes up for a thread that has no name.
  if (name == number || name == trace.ProcessName(trace.threads[thread].process) + " " + number) return {};
  // PyTorch's "thread 5555 (python)".
  if (name.starts_with(number + " (") && name.ends_with(')'))
    return name.substr(number.size() + 2, name.size() - number.size() - 3);
  return name;
}

std::string ShortThreadLabel(const Trace& trace, ThreadId thread, Time at) {
  if (thread == kNone<ThreadId>) return "-";
  const std::string name = OwnNameOf(trace, thread, at);
  return name.empty() ? BareLabel("thread", trace.TidOf(thread)) : NumberedLabel(name, trace.TidOf(thread));
}

std::string ThreadLabel(const Trace& trace, ThreadId thread, Time at) {
  std::string label = ShortThreadLabel(trace, thread, at);
  if (thread == kNone<ThreadId> || !OwnNameOf(trace, thread, at).empty()) return label;
  const std::string process = NameOfKnownProcess(trace, trace.ProcessOf(thread, at));
  return process.empty() ? label : process + " " + label;
}

}  // namespace stallscope

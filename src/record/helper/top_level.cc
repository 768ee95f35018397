#include "record/helper/top_level.h"

#include <fmt/core.h>

#include "base/text.h"

namespace stallscope::record {
namespace {

std::string Setting(const std::string& file) { return std::string(Trim(TraceBuffer().Read(file))); }

std::string Clock() {
  return std::string(SplitOnce(SplitOnce(Setting("trace_clock"), '[').second, ']').first);
}

bool IsTracing() { return Setting("current_tracer") != "nop" || !Setting("set_event").empty(); }

std::optional<int32_t> FindReader() {
  for (const int32_t pid : NumbersIn("/proc")) {
    for (const std::string& number : NamesIn(ProcFolder(pid) / "fd")) {
      const std::string file = LinkTarget(ProcFolder(pid) / "fd" / number);
      if (BaseName(file).starts_with("trace_pipe") && file.find("/instances/") == std::string::npos)
        return pid;
    }
  }
  return std::nullopt;
}

}  // namespace

Result<TopLevelSettings> InspectTopLevel() {
  if (IsTracing()) return Error{"another program is tracing in the top-level buffer"};
  if (const auto reader = FindReader())
    return Error{fmt::format("process {} is reading the top-level buffer", *reader)};
  for (const std::string& cpu : NamesIn(TraceBuffer().Folder() / "per_cpu")) {
    const std::string statistics = Setting(fmt::format("per_cpu/{}/stats", cpu));
    if (!statistics.empty() && !statistics.starts_with("entries: 0\n"))
      return Error{"the top-level buffer holds events that nobody has read"};
  }
  return TopLevelSettings{Clock(), Setting("tracing_on")};
}

bool BorrowTopLevel() {
  const TraceBuffer top;
  // "7 (expanded: 1408)": the kernel allocates the buffer at its first use, which a marker alone is not.
  const std::string size = Setting("buffer_size_kb");
  if (const std::string_view full = Trim(SplitOnce(SplitOnce(size, ':').second, ')').first); !full.empty())
    top.Write("buffer_size_kb", std::string(full));
  return top.Write("trace_clock", "mono") && top.Write("tracing_on", "1");
}

bool IsTopLevelBorrowed() { return !IsTracing() && Clock() == "mono"; }

void ReturnTopLevel(const TopLevelSettings& settings) {
  if (!IsTopLevelBorrowed()) return;
  TraceBuffer().Write("tracing_on", settings.tracing_on);
  TraceBuffer().Write("trace_clock", settings.clock);  // Also empties it, as it was found.
}

}  // namespace stallscope::record

#include "growth.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/process.h"
#include "base/text.h"
#include "measure.h"

namespace stallscope::bench {
namespace {

// IN stands for the trace, which otherwise goes after the first word. OUT is a file beside it.
const std::vector<Command> kCommands{
    {"info"},
    {"explain"},
    {"explain", "-o", "OUT.html"},
    {"frames"},
    {"critical-path", "--frame", "0"},
    {"critical-path", "--frame", "20"},
    {"what-if", "--zone", "frame", "--scale", "physics=0.5"},
    {"what-if", "--scale", "cc1plus=0.5"},
    {"diff", "--before", "IN", "--after", "IN"},
    {"stacks"},
    {"stacks", "--measure", "waiting"},
    {"symbols"},
    {"sql", "SELECT tid, sum(dur) FROM waits GROUP BY tid"},
    {"table", "cpu-precise"},
    {"concurrency"},
    {"events"},
    {"event-stats"},
    {"warnings"},
    {"objects"},
    {"modules"},
    {"calls"},
    {"charts"},
    {"export", "-o", "OUT.pftrace"},
    {"export", "-o", "OUT.json"},
    {"export", "-o", "OUT.db"},
    {"export", "--format", "folded", "-o", "OUT.txt"},
    {"render", "-o", "OUT.svg"},
};

// The least of two runs.
Cost CostOn(const std::string& trace, Command command) {
  if (std::ranges::count(command, "IN") == 0) command.insert(command.begin() + 1, trace);
  std::string output;
  for (std::string& word : command) {
    if (word == "IN") word = trace;
    if (word.starts_with("OUT.")) word = output = word.replace(0, 3, trace);
  }
  command.insert(command.begin(), FolderOfThisProgram() / "stallscope");
  Cost least{1e12, 1e12, 1e15};
  for (int round = 0; round < 2; ++round) {
    const Cost cost = CostOf(command);
    if (!output.empty()) std::filesystem::remove(output);
    least = {std::min(least.milliseconds, cost.milliseconds),
             std::min(least.cpu_milliseconds, cost.cpu_milliseconds), std::min(least.bytes, cost.bytes)};
  }
  return least;
}

}  // namespace

void MeasureGrowth(const std::string& small, const std::string& large, const std::vector<Command>& only) {
  const double input = CountEvents(large) / CountEvents(small);
  const double most = 1.2 * input;
  fmt::print("{} has {:.1f} times the events of {}\n", BaseName(large), input, BaseName(small));
  for (const Command& command : only.empty() ? kCommands : only) {
    const std::string name = fmt::format("{}", fmt::join(command, " ")).substr(0, 46);
    std::optional<Cost> before;
    try {
      before = CostOn(small, command);
      const Cost after = CostOn(large, command);
      const double time = after.milliseconds / before->milliseconds;
      const double memory = after.bytes / before->bytes;
      Row(name, after.milliseconds, "ms",
          fmt::format("{:.1f} times the time ({:.1f} in CPU time) and {:.1f} the memory; at most {:.1f}: {}",
                      time, after.cpu_milliseconds / before->cpu_milliseconds, memory, most,
                      Verdict(std::max(time, memory) <= most)));
    } catch (const Failure& failure) {
      // Only these ask for what a trace may lack: a frame, a zone or a program.
      const bool may_not_apply = !before && (command[0] == "what-if" || command[0] == "critical-path");
      const bool is_refused = may_not_apply && failure.message.find(small) != std::string::npos;
      fmt::print("  {:46} {}: {}\n", name, is_refused ? "does not apply" : "MISSED, as it failed",
                 failure.message);
    }
  }
}

}  // namespace stallscope::bench

#include "report/profile_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "report/path_text.h"
#include "report/words.h"

namespace stallscope::stacks {
namespace {

constexpr const char* kHowToSample =
    "On Linux, record with \"stallscope record\", and leave its sampling on. On Windows, use \"wpr -start "
    "CPU\", "
    "or xperf with \"-on PROC_THREAD+LOADER+PROFILE -stackwalk Profile\".";

}  // namespace

std::string Summarize(const Profile& profile, const std::string& frame_name) {
  const StackIndex& index = *profile.names->index;
  const std::string time = FormatDuration(profile.total().time);
  if (profile.query.measure == Measure::kWaiting)
    return fmt::format("{} off the CPU, in {}", time, Counted(profile.total().count, "wait"));
  if (profile.query.measure == Measure::kPath) {
    if (!profile.query.path) return {};
    const PathTarget& target = profile.query.path->target;
    return fmt::format("{} of the {} path of {}", time, FormatDuration(target.range.length()),
                       frame_name.empty() ? DescribeTarget(*index.trace, target) : frame_name);
  }
  return fmt::format("{} running: {}, {}", time, Counted(profile.total().count, "sample"),
                     index.sample_period > 0 ? "one every " + FormatDuration(index.sample_period)
                                             : "each assumed to be " + FormatDuration(kAssumedPeriod));
}

std::string WhyEmpty(const Profile& profile) {
  const StackIndex& index = *profile.names->index;
  const StackQuery& query = profile.query;
  if (query.measure == Measure::kRunning && index.trace->samples.empty())
    return fmt::format("This trace has no CPU samples. {}", kHowToSample);
  if (query.measure == Measure::kWaiting && index.absences.empty()) {
    return "This trace has no stacks from context switches. On Linux, record with \"stallscope record "
           "--switch-stacks\". On Windows, use \"wpr -start CPU\", or xperf with \"-on "
           "PROC_THREAD+LOADER+CSWITCH "
           "-stackwalk CSwitch\".";
  }
  if (query.measure == Measure::kPath && index.trace->stacks.frames().empty())
    return fmt::format("This trace has no stacks. {}", kHowToSample);
  if (query.measure == Measure::kPath && !query.path)
    return "There is no critical path yet. In the timeline, choose a late frame, or right-click a zone or a "
           "thread.";
  constexpr const char* kWhat[] = {"No sample", "No wait", "No part of the path"};
  const bool is_filtered = !query.processes.empty() || !query.threads.empty();
  return fmt::format(
      "{}{}{} lies in this range. Widen the range{}.", kWhat[static_cast<size_t>(query.measure)],
      is_filtered ? " of the chosen threads" : "",
      query.containing.empty() ? "" : fmt::format(" with \"{}\" in its stack", query.containing),
      is_filtered || !query.containing.empty() ? " or the filter" : "");
}

void WriteFolded(const Profile& profile, const std::function<void(const std::string&)>& write_line) {
  std::vector<uint32_t> stack;
  for (uint32_t leaf = 1; leaf < profile.nodes.size(); ++leaf) {
    if (profile.nodes[leaf].self.time == 0) continue;
    for (uint32_t node = leaf; node != 0; node = profile.nodes[node].parent) stack.push_back(node);
    std::string line;
    for (; !stack.empty(); stack.pop_back()) {
      std::string label = Printable(profile.FunctionOf(profile.nodes[stack.back()].function).label);
      std::ranges::replace(label, ';', ':');
      line.append(label).push_back(stack.size() == 1 ? ' ' : ';');
    }
    write_line(line + std::to_string(profile.nodes[leaf].self.time));
  }
}

}  // namespace stallscope::stacks

// What limits a loop on CUDA's streams, in words.
#include <fmt/format.h>

#include "analysis/basics/statistics.h"
#include "report/explanation_text.h"

namespace stallscope {
namespace {

// Of a loop's length: less gets no clause; "not the GPU" needs it under the next; and with more than the last
// off the CPU and the GPU, the doubt is about that time.
constexpr double kShareWorthListing = 0.005;
constexpr double kLittleOnGpu = 0.2;
constexpr double kMuchElsewhere = 0.25;

std::string ListShares(const std::array<Duration, 5>& times, const std::array<const char*, 5>& phrases,
                       Duration whole) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < times.size(); ++i) {
    if (Ratio(times[i], whole) >= kShareWorthListing)
      parts.push_back(fmt::format("{:.0f}% {}", 100 * Ratio(times[i], whole), phrases[i]));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

const char* NameBusiestPart(const LoopSummary& loop) {
  constexpr const char* kParts[] = {"the GPU", "the GPU's communication", "the GPU's copies",
                                    "the GPU's launch latency"};
  return kParts[std::max_element(loop.device.begin(), loop.device.end() - 1) - loop.device.begin()];
}

}  // namespace

std::string VerdictOf(const std::string& name, const LoopSummary& loop) {
  const auto share = [&](PathPart part) { return Ratio(loop.path[static_cast<size_t>(part)], loop.length); };
  std::string text = fmt::format("The trace cannot tell what limits {}", name);
  if (loop.bound == Bound::kGpu) {
    text = fmt::format("{} is bound by {}", name, NameBusiestPart(loop));
  } else if (loop.bound != Bound::kUnknown) {
    text = fmt::format("{} is bound by {}, {} the GPU", name,
                       loop.bound == Bound::kCpu ? "the CPU" : "sleeps and I/O",
                       share(PathPart::kGpu) < kLittleOnGpu ? "not" : "more than by");
  }
  if (loop.steps > 1) text += fmt::format(" ({} of {} steps)", loop.steps_so_bound, loop.steps);
  if (loop.bound == Bound::kUnknown && loop.may_lack_jobs) {
    text += ": it is cut short or lacks many GPU jobs, so a busy GPU may look idle";
  } else if (loop.bound == Bound::kUnknown && share(PathPart::kOther) < kMuchElsewhere && loop.length > 0) {
    text += ": it has no call that waits for the GPU, so such a wait would look like work";
  }
  text += fmt::format(
      ". In {} the GPU was {}. The critical path is {}.", FormatDuration(loop.length),
      ListShares(loop.device,
                 {"computing", "communicating", "copying", "between queued jobs", "without work"},
                 loop.length),
      ListShares(
          loop.path,
          {"on the CPU", "waiting for a core", "on the GPU", "in launch latency", "asleep or unexplained"},
          loop.length));
  if (loop.largest_kernel_time == 0) return text;
  return fmt::format("{} Of the GPU's work, {} takes the most: {}.", text, loop.largest_kernel,
                     FormatDuration(loop.largest_kernel_time));
}

}  // namespace stallscope

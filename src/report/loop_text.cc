// What limits a loop on CUDA's streams, in words.
#include <fmt/format.h>

#include "analysis/basics/statistics.h"
#include "report/explanation_text.h"
#include "report/rank_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

// Of a loop's length: less gets no clause; "not the GPU" needs it under the next; and with more than the last
// off the CPU and the GPU, the doubt is about that time.
constexpr double kShareWorthListing = 0.005;
constexpr double kLittleOnGpu = 0.2;
constexpr double kMuchElsewhere = 0.25;
// Overhead, or time between the steps, gets a sentence from this share on.
constexpr double kShareWorthASentence = 0.05;

std::string ListShares(const std::array<Duration, 5>& times, const std::array<const char*, 5>& phrases,
                       Duration whole) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < times.size(); ++i) {
    if (Ratio(times[i], whole) >= kShareWorthListing)
      parts.push_back(fmt::format("{:.0f}% {}", 100 * Ratio(times[i], whole), phrases[i]));
  }
  return fmt::to_string(fmt::join(parts, ", "));
}

class LoopWriter {
 public:
  LoopWriter(const Trace& trace, const LoopSummary& loop)
      : trace_(trace),
        loop_(loop),
        device_(std::ranges::any_of(trace.gpu.adapters,
                                    [](const std::string& name) { return name.starts_with("TPU"); })
                    ? "TPU"
                    : "GPU") {}

  std::string Write(const std::string& name) const {
    return fmt::format("{}{}.{}{}{}{}{}", Limit(name), Doubt(), Shares(), Largest(), Before(), Between(),
                       Overhead());
  }

  std::string WriteBriefly(const std::string& name) const {
    constexpr size_t kLongestKernel = 48;
    if (loop_.bound == Bound::kUnknown) return Limit(name) + Doubt();
    if (loop_.bound != Bound::kGpu)
      return fmt::format("{}; the {} had no work for {:.0f}% of the time", Limit(name), device_,
                         100 * Ratio(TimeIn(DeviceState::kStarved), loop_.length));
    if (loop_.largest_kernel_time == 0 || WaitsForUnseenWork()) return Limit(name);
    return fmt::format("{}; of its work, `{}` takes the most", Limit(name),
                       Abridged(KernelInWords(loop_.largest_kernel), kLongestKernel));
  }

 private:
  double Share(PathPart part) const { return Ratio(loop_.path[static_cast<size_t>(part)], loop_.length); }
  Duration TimeIn(DeviceState state) const { return loop_.device[static_cast<size_t>(state)]; }
  DeviceState Busiest() const {
    return static_cast<DeviceState>(std::max_element(loop_.device.begin(), loop_.device.end() - 1) -
                                    loop_.device.begin());
  }
  bool WaitsForUnseenWork() const {
    return Busiest() == DeviceState::kBetweenJobs && 2 * loop_.unseen > TimeIn(DeviceState::kBetweenJobs);
  }
  bool WaitsForLostJobs() const { return loop_.may_lack_jobs && WaitsForUnseenWork(); }

  std::string NameBusiestPart() const {
    constexpr const char* kParts[] = {"", "'s communication", "'s copies", "'s launch latency"};
    if (WaitsForLostJobs())
      return fmt::format("the {}, which was probably running jobs that the trace lacks", device_);
    if (WaitsForUnseenWork())
      return fmt::format("the {}, which did not start its jobs and may have had work that the trace lacks",
                         device_);
    if (Busiest() == DeviceState::kCommunication &&
        2 * loop_.waited_for_ranks > TimeIn(DeviceState::kCommunication))
      return "its waits for other ranks in collectives";
    return fmt::format("the {}{}", device_, kParts[static_cast<size_t>(Busiest())]);
  }

  std::string Limit(const std::string& name) const {
    std::string text = fmt::format("The trace cannot tell what limits {}", name);
    if (loop_.bound == Bound::kGpu) {
      text = fmt::format("{} is bound by {}", name, NameBusiestPart());
    } else if (loop_.bound != Bound::kUnknown) {
      text = fmt::format("{} is bound by {}, {} the {}", name,
                         loop_.bound == Bound::kCpu ? "the CPU" : "sleeps and I/O",
                         Share(PathPart::kGpu) < kLittleOnGpu ? "not" : "more than by", device_);
    }
    if (loop_.steps < 2 || loop_.is_mostly_between) return text;
    return fmt::format("{} ({} of {} steps)", text, loop_.steps_so_bound, loop_.steps);
  }

  std::string Doubt() const {
    if (loop_.bound != Bound::kUnknown || loop_.length == 0) return {};
    if (loop_.is_mostly_between)
      return fmt::format(
          ": its steps are bound by the {}, but more time passes between them, in which it may work "
          "or wait for work",
          device_);
    if (const uint64_t untimed = trace_.problems.Count("untimed_gpu_jobs"); untimed > 0)
      return fmt::format(": the profiler gave {} no valid time, so a busy {} may look idle",
                         Counted(untimed, "job"), device_);
    if (loop_.may_lack_jobs)
      return fmt::format(": it is cut short or lacks many {0} jobs, so a busy {0} may look idle", device_);
    if (Share(PathPart::kOther) >= kMuchElsewhere) return {};
    return fmt::format(": it has no call that waits for the {}, so such a wait would look like work",
                       device_);
  }

  std::string Shares() const {
    const std::string on_device = fmt::format("on the {}", device_);
    const Duration other = loop_.path[static_cast<size_t>(PathPart::kOther)];
    const bool is_unseen = loop_.may_lack_jobs && Ratio(loop_.unseen, other) > 1 - kShareWorthASentence;
    return fmt::format(
        " In {} the {} was {}. The critical path is {}.", FormatDuration(loop_.length), device_,
        ListShares(loop_.device,
                   {"computing", "communicating", "copying",
                    WaitsForLostJobs() ? "on work that the trace lacks" : "between queued jobs",
                    loop_.may_lack_jobs ? "without work that the trace shows" : "without work"},
                   loop_.length),
        ListShares(loop_.path,
                   {"on the CPU", "waiting for a core", on_device.c_str(),
                    WaitsForLostJobs() ? "behind that work" : "in launch latency",
                    is_unseen ? "waiting for jobs that the trace lacks" : "asleep or unexplained"},
                   loop_.length));
  }

  std::string Largest() const {
    if (loop_.largest_zone != StringId::kEmpty)
      return fmt::format(" Of the time on the CPU, {} takes the most: {:.0f}%.",
                         trace_.strings[loop_.largest_zone], 100 * loop_.largest_zone_share);
    if (loop_.largest_kernel_time == 0 || WaitsForUnseenWork()) return {};
    return fmt::format(" Of the {}'s work, {} takes the most: {}.", device_,
                       KernelInWords(loop_.largest_kernel), FormatDuration(loop_.largest_kernel_time));
  }

  std::string Before() const {
    if (loop_.waited_before <= 0) return {};
    return fmt::format(" Before that, the {}step waited {} for the {}, probably behind earlier work.",
                       loop_.steps > 1 ? "first " : "", FormatDuration(loop_.waited_before), device_);
  }

  std::string Between() const {
    if (Ratio(loop_.between, loop_.length) < kShareWorthASentence) return {};
    return fmt::format(" Between the steps the {} had no work for another {}{}.", device_,
                       FormatDuration(loop_.between),
                       loop_.between_zone == StringId::kEmpty
                           ? ""
                           : ", most of all during " + trace_.strings[loop_.between_zone]);
  }

  std::string Overhead() const {
    if (Ratio(loop_.overhead, loop_.length) < kShareWorthASentence) return {};
    return fmt::format(" The profiler and the driver count {} as their own overhead, most of all {}.",
                       FormatDuration(loop_.overhead), trace_.strings[loop_.largest_overhead]);
  }

  const Trace& trace_;
  const LoopSummary& loop_;
  const char* device_;
};

}  // namespace

std::string VerdictOf(const Trace& trace, const std::string& name, const LoopSummary& loop) {
  return LoopWriter(trace, loop).Write(name);
}

std::string BriefOnLoop(const Trace& trace, const std::string& name, const LoopSummary& loop) {
  return LoopWriter(trace, loop).WriteBriefly(name);
}

}  // namespace stallscope

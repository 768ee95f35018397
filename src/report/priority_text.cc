#include "report/priority_text.h"

#include <fmt/core.h>

namespace stallscope {
namespace {

// The kernel's own numbers: deadline tasks below 0, real time from 0, and nice -20 to 19 from 100.
constexpr int kFirstOrdinary = 100;
constexpr int kNiceZero = 120;
constexpr int kNicest = 19;

bool CountsAsLinux(const Trace& trace) { return trace.info.priority_step < 0; }

std::string AdviseOnLinuxRival(const Trace& trace, const PathSegment& segment, const std::string& holder) {
  const int32_t tid = trace.TidOf(segment.thread);
  const int number = trace.SystemPriority(segment.priority);
  if (number < kFirstOrdinary)
    return fmt::format(
        "Make {0} an ordinary thread (`chrt --other --pid 0 {1}`), or keep it off the program's cores with "
        "`taskset`. As it is, no nice value gets a core back from it.",
        holder, tid);
  if (number - kNiceZero < kNicest)
    return fmt::format(
        "Lower the priority of {} (`renice -n {} -p {}`), or keep it off the program's cores with `taskset`.",
        holder, kNicest, tid);
  return fmt::format(
      "{} has the lowest nice value already, and still gets turns. Run it with `chrt --idle 0`, or keep it "
      "off "
      "the program's cores with `taskset`.",
      holder);
}

}  // namespace

std::string DescribePriority(const Trace& trace, Priority priority) {
  if (priority == kNoPriority) return "unknown priority";
  const int number = trace.SystemPriority(priority);
  if (!CountsAsLinux(trace)) return fmt::format("priority {}", number);
  if (number < 0) return "deadline scheduling";
  return number < kFirstOrdinary ? fmt::format("real-time priority {}", kFirstOrdinary - 1 - number)
                                 : fmt::format("nice {}", number - kNiceZero);
}

std::string LabelOfPriority(const Trace& trace, Priority priority) {
  if (priority == kNoPriority) return {};
  const int number = trace.SystemPriority(priority);
  if (!CountsAsLinux(trace)) return std::to_string(number);
  return number >= 0 && number < kFirstOrdinary ? fmt::format("RT {}", kFirstOrdinary - 1 - number)
                                                : DescribePriority(trace, priority);
}

std::string AdviseOnRival(const Trace& trace, const PathSegment& segment, const std::string& delayed,
                          const std::string& holder) {
  const Thread& row = trace.threads[segment.thread];
  if (row.in_kernel)
    return fmt::format("{} is part of the kernel. Find out what gave it so much work, or keep {} off CPU {}.",
                       holder, delayed, segment.cpu);
  if (segment.priority == kNoPriority || segment.walked_priority == kNoPriority)
    return fmt::format("Lower the priority of {}, or keep it and {} on separate cores.", holder, delayed);
  const bool is_sibling =
      row.process != kNone<ProcessId> && row.process == trace.threads[segment.walked].process;
  if (is_sibling && segment.walked_priority > segment.priority)
    return "Both are the program's own threads, and their priorities are in order. Let fewer threads be busy "
           "at once.";
  if (is_sibling)
    return fmt::format(
        "Both are the program's own threads. Give {} a lower priority than {}, or let fewer threads be busy "
        "at "
        "once.",
        holder, delayed);
  if (CountsAsLinux(trace)) return AdviseOnLinuxRival(trace, segment, holder);
  if (segment.walked_priority > segment.priority)
    return fmt::format("{} is above {} already, so keep them on separate cores.", delayed, holder);
  return fmt::format("Raise {} above {}, or keep them on separate cores.", delayed, holder);
}

}  // namespace stallscope

#include <fmt/format.h>

#include <numeric>

#include "analysis/basics/process_label.h"
#include "analysis/basics/statistics.h"
#include "base/text.h"
#include "report/activity_text.h"
#include "report/command_text.h"
#include "report/explanation_text.h"
#include "report/missing_frames.h"
#include "report/page_text.h"
#include "report/platform_text.h"
#include "report/rank_text.h"
#include "report/request_text.h"
#include "report/slowdown_text.h"
#include "report/stall_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

Duration PathLength(const StreamSummary& summary) {
  return std::accumulate(summary.path.begin(), summary.path.end(), Duration{0});
}

std::string DescribeLimit(const Trace& trace, const FrameStream& stream, const StreamSummary& summary) {
  const std::string& name = stream.name;
  const Bound bound = summary.bound;
  if (bound == Bound::kUnknown) return fmt::format("The trace cannot tell what limits {}.", name);
  if (summary.paced_by != kNone<DisplayId>)
    return fmt::format(
        "{} seems bound by a cap: it keeps pace with display {}, but the trace cannot tell how much it has "
        "to "
        "spare.",
        name, trace.gpu.displays[summary.paced_by].number);
  if (bound == Bound::kCap)
    return fmt::format("{} is bound by a cap ({}), with {} a {} to spare.", name, Describe(summary.largest),
                       FormatDuration(summary.spare), NounOf(stream.unit));
  const char* what = bound == Bound::kCpu ? "the CPU" : (bound == Bound::kGpu ? "the GPU" : "sleeps and I/O");
  const std::string lead =
      fmt::format("{} is bound by {} (most of all {})", name, what, Describe(summary.largest));
  if (summary.over_refresh > 0)
    return fmt::format("{}: its work is {} too long for one refresh.", lead,
                       FormatDuration(summary.over_refresh));
  if ((bound == Bound::kGpu ? summary.thread_time : summary.queue_time) == 0 || bound == Bound::kWaits)
    return fmt::format("{}, for {:.0f}% of its path.", lead,
                       100 * Ratio(summary.path[static_cast<size_t>(bound)], PathLength(summary)));
  return fmt::format("{}: the {} is idle for {} of each frame.", lead,
                     bound == Bound::kGpu ? "busiest thread" : "GPU", FormatDuration(summary.spare));
}

std::string DescribeLimiter(const StreamSummary& summary) {
  if (!summary.limiter) return {};
  const Rhythm& limiter = *summary.limiter;
  if (limiter.spins)
    return fmt::format(" The limiter spins for {} of each frame, which keeps a core busy.",
                       FormatDuration(limiter.length));
  return fmt::format(" The work varies too little to tell whether its sleep of {} is {}.",
                     FormatDuration(limiter.length),
                     limiter.is_cap() ? "a frame limiter, as it seems, or has a set length"
                                      : "of a set length, as it seems, or is a frame limiter");
}

std::string DescribeShares(const FrameStream& stream, const StreamSummary& summary) {
  constexpr const char* kNames[] = {"on the CPU", "on the GPU", "waiting for the cap", "asleep or in I/O",
                                    "unexplained"};
  constexpr double kShareWorthTelling = 0.01;
  constexpr double kLongerThanFrame = 1.1;
  const Duration total = PathLength(summary);
  std::vector<std::string> parts;
  for (size_t i = 0; i < summary.path.size(); ++i) {
    if (summary.path[i] > Scaled(total, kShareWorthTelling))
      parts.push_back(fmt::format("{} {}", FormatDuration(summary.path[i]), kNames[i]));
  }
  if (parts.empty()) return {};
  if (stream.stands_alone)
    return summary.path.back() == total ? ""
                                        : fmt::format("; on average its path is {}", fmt::join(parts, ", "));
  return fmt::format(
      "; {} is {}",
      total > Scaled(summary.typical, kLongerThanFrame) ? "the path from one to the next" : "its path",
      fmt::join(parts, ", "));
}

std::string DescribeSwap(const Trace& trace, const Frames& frames, const FrameStream& stream,
                         const StreamSummary& summary) {
  if (summary.in_swap == 0) return {};
  const Present& swap = trace.gpu.presents[frames.all[stream.frames[(stream.frames.size() - 1) / 2]].present];
  return fmt::format(" Of a typical frame, {} is inside {}.", FormatDuration(summary.in_swap),
                     trace.strings[swap.function]);
}

std::string DescribeLoad(const Trace& trace, const FrameStream& stream, const StreamSummary& summary) {
  std::vector<std::string> parts;
  if (summary.thread_time > 0)
    parts.push_back(fmt::format("the busiest thread, {}, runs for {}",
                                trace.ThreadName(summary.busiest_thread),
                                FormatDuration(summary.thread_time)));
  if (summary.queue_time > 0)
    parts.push_back(fmt::format("its GPU work takes {} on {}", FormatDuration(summary.queue_time),
                                trace.gpu.queues[summary.busiest_queue].name));
  return parts.empty() ? "" : fmt::format(" In each {} {}.", NounOf(stream.unit), fmt::join(parts, ", and "));
}

std::string WhatIsNotLate(const Trace& trace, const Frames& frames, const StreamSummary& summary) {
  const FrameStream& stream = frames.streams.front();
  std::string text;
  if (summary.start_up > 0) {
    const auto steady =
        std::ranges::find_if(stream.frames, [&](uint32_t number) { return frames.all[number].is_judged(); });
    const Duration length = frames.all[*steady].range.start - frames.all[stream.frames.front()].range.start;
    text = summary.start_up == 1 ? fmt::format(" The first ({}) counts as start-up", FormatDuration(length))
                                 : fmt::format(" The first {} ({}) count as start-up",
                                               FormatCount(summary.start_up), FormatDuration(length));
    text += summary.shutdown == 0
                ? "."
                : fmt::format(", and the last {} as shutdown.", Counted(summary.shutdown, "frame"));
  }
  if (!frames.budget && stream.harmless > summary.typical / 2)
    text += fmt::format(" Frames of up to {} count as jitter; a budget sets a limit of your own.",
                        FormatDuration(summary.typical + stream.harmless));
  if (!frames.budget && stream.source == FrameStream::Source::kZones && stream.period > 0)
    text += fmt::format(" One begins every {}, so one that ends within that time is not late.",
                        FormatDuration(stream.period));
  if (summary.idle > 0)
    text += fmt::format(" {} long only because it had nothing to draw.",
                        summary.idle == 1 ? "One was" : FormatCount(summary.idle) + " were");
  if (!frames.budget && stream.change) text += " " + DescribeChange(trace, *stream.change);
  if (stream.idle_at_end > 0)
    text += fmt::format(" It drew nothing in the last {}, but seems to have been idle rather than hung.",
                        FormatDuration(stream.idle_at_end));
  return text;
}

std::string Were(size_t count) { return count <= 1 ? "was" : "were"; }

std::string CountLate(const Trace& trace, const Explanation& explanation) {
  const StreamSummary& main = explanation.streams.front();
  const Frames& frames = explanation.frames;
  const FrameStream& stream = frames.streams.front();
  if (main.judged == 0 || stream.unit == Unit::kTask) return {};
  const std::string_view noun = NounOf(stream.unit);
  const std::string against = frames.budget ? " against a budget of " + FormatDuration(*frames.budget) : "";
  const size_t explained =
      std::ranges::count_if(stream.frames, [&](uint32_t number) { return frames.all[number].is_late(); });
  const size_t dropped = explained - main.late;
  std::string text =
      fmt::format(" {} of its {} {} late{}{}.", main.late == 0 ? "None" : FormatCount(main.late),
                  Counted(main.whole(), noun), Were(main.late), against,
                  dropped == 0 ? ""
                               : fmt::format(", {} {} {} dropped", main.late == 0 ? "but" : "and",
                                             FormatCount(dropped), Were(dropped)));
  if (main.whole() == 1 && dropped == 0)
    text = fmt::format(" Its only {} was {}late{}.", noun, main.late == 0 ? "not " : "", against);
  if (!stream.slowdowns.empty()) text += " " + DescribeSlowdowns(trace, stream.slowdowns);
  text += DescribeRefresh(explanation.frames, explanation.frames.streams.front(), main);
  text += WhatIsNotLate(trace, frames, main);
  return text;
}

std::string CountOthers(const Explanation& explanation) {
  const Frames& frames = explanation.frames;
  std::vector<Unit> others;
  for (const LateFrame& late : explanation.late_frames) {
    const uint32_t stream = frames.all[late.frame].stream;
    if (stream != 0 && frames.streams[stream].unit != Unit::kTask)
      others.push_back(frames.streams[stream].unit);
  }
  if (others.empty()) return {};
  return fmt::format(" {} of other {} {} late.", Counted(others.size(), NounOf(others.front())),
                     others.front() == Unit::kStep ? "processes" : "windows, programs or displays",
                     Were(others.size()));
}

std::string TellOfHang(const Trace& trace, const Explanation& explanation) {
  const Finding* hang = FindHang(explanation);
  if (hang == nullptr) return {};
  const Frame& frame = explanation.frames.all[explanation.WorstOf(*hang).frame];
  const FrameStream& stream = explanation.frames.streams[frame.stream];
  return fmt::format("{} hung: its last {} had not ended after {}. ",
                     stream.unit == Unit::kTask ? LabelledName(trace, stream.process) : stream.name,
                     NounOf(stream.unit), FormatDuration(frame.range.length()));
}

}  // namespace

const Finding* FindHang(const Explanation& explanation) {
  const Frames& frames = explanation.frames;
  for (const Finding& finding : explanation.findings) {
    const Frame& frame = frames.all[explanation.WorstOf(finding).frame];
    const FrameStream& stream = frames.streams[frame.stream];
    if (frame.is_hang() &&
        (frame.stream == 0 || stream.is_target || (stream.unit == Unit::kTask && stream.is_in_front)))
      return &finding;
  }
  return nullptr;
}

std::string VerdictOf(const Trace& trace, const Explanation& explanation, size_t stream) {
  const StreamSummary& summary = explanation.streams[stream];
  const FrameStream& of = explanation.frames.streams[stream];
  if (of.unit == Unit::kRequest) return VerdictOfRequests(explanation, stream);
  if (summary.loop) return VerdictOf(trace, of.name, *summary.loop);
  if (explanation.command && stream == 0) return TellOfCommand(trace, *explanation.command).Summary();
  if (std::string page = VerdictOfPage(trace, explanation, stream); !page.empty()) return page;
  if (summary.judged == 0 && summary.idle > 0)
    return fmt::format("{} had nothing to draw between one frame and the next, so none was late.", of.name);
  if (summary.judged == 0)
    return summary.partial + summary.dropped == 0
               ? fmt::format("{} did not get past its start-up, so no frame is judged.", of.name)
               : fmt::format("No {} of {} is whole, so none is judged.", NounOf(of.unit), of.name);
  // Frames with pauses between them have no rate.
  const std::string rate =
      of.stands_alone ? "" : fmt::format(" ({:.1f} a second)", Ratio(kSecond, summary.turn));
  const std::string allowance = DescribeAllowance(trace, explanation.frames, of);
  return fmt::format("{}{} A typical {} takes {}{}{}.{}{}",
                     allowance.empty() ? DescribeLimit(trace, of, summary) : allowance,
                     DescribeLimiter(summary), NounOf(of.unit), FormatDuration(summary.typical), rate,
                     DescribeShares(of, summary), DescribeSwap(trace, explanation.frames, of, summary),
                     DescribeLoad(trace, of, summary));
}

std::string VerdictOf(const Trace& trace, const Explanation& explanation) {
  if (explanation.command) {
    const size_t others = explanation.late_frames.size() - explanation.streams.front().late;
    return VerdictOf(trace, explanation, 0) +
           (others == 0 ? ""
                        : fmt::format(" {} of other programs {} late.",
                                      Counted(others, MainNounOf(explanation)), Were(others)));
  }
  if (explanation.frames.all.empty()) {
    std::string text = explanation.loops.empty() ? "There are no frames to judge. " : "";
    for (const LoopSummary& loop : explanation.loops)
      text += VerdictOf(trace,
                        loop.process == kNone<ProcessId> ? "The program" : ProcessLabel(trace, loop.process),
                        loop) +
              " ";
    if (explanation.stalls) text += VerdictOf(trace, *explanation.stalls) + " ";
    return text + AdviseOnMissingFrames(trace, explanation.frames) + TellOfRanks(trace);
  }
  if (explanation.frames.streams.front().unit == Unit::kRequest) return VerdictOfRequests(explanation);
  return (explanation.frames.misses_target
              ? "The recorded program has no frames of its own, so these are another's. "
              : "") +
         TellOfHang(trace, explanation) + VerdictOf(trace, explanation, 0) + TellOfRanks(trace) +
         CountLate(trace, explanation) + TellOfOtherTasks(explanation) + CountOthers(explanation);
}

}  // namespace stallscope

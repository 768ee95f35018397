// The answer in one sentence.
#include <fmt/core.h>

#include "analysis/basics/gpu_use.h"
#include "analysis/basics/process_label.h"
#include "analysis/basics/statistics.h"
#include "base/text.h"
#include "report/cause_text.h"
#include "report/explanation_text.h"
#include "report/stall_text.h"
#include "report/summary_parts.h"
#include "report/unexplained_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

using Mood = Summary::Mood;

// Late steps that cost less than this share of a loop matter less than what limits all of its steps.
constexpr double kLateShareOfLoop = 0.25;
// A frame is not the worst if another is nearly as late, as all that miss one refresh are.
constexpr double kAsLate = 0.95;

// The late frames of one stream, and those of them that the costliest finding has.
struct LateOfStream {
  size_t count = 0;
  Duration excess = 0;
  const Finding* costliest = nullptr;
  size_t its_count = 0;
  const LateFrame* its_worst = nullptr;
  bool has_worst = false;  // Of the whole stream.
};

LateOfStream GatherLate(const Explanation& explanation, uint32_t stream) {
  LateOfStream all;
  Duration most = -1;
  std::vector<Duration> worsts;
  for (const Finding& finding : explanation.findings) {
    size_t count = 0;
    Duration excess = 0;
    const LateFrame* worst = nullptr;
    for (const size_t index : finding.late) {
      const LateFrame& late = explanation.late_frames[index];
      if (explanation.frames.all[late.frame].stream != stream) continue;
      ++count;
      excess = CappedSum(excess, late.excess);
      if (worst == nullptr || late.excess > worst->excess) worst = &late;
    }
    if (worst == nullptr) continue;
    all.count += count;
    all.excess = CappedSum(all.excess, excess);
    worsts.push_back(worst->excess);
    if (excess <= most) continue;
    most = excess;
    std::tie(all.costliest, all.its_count, all.its_worst) = std::tuple(&finding, count, worst);
  }
  all.has_worst = all.its_worst != nullptr && std::ranges::count_if(worsts, [&](Duration excess) {
                                                return excess >= Scaled(all.its_worst->excess, kAsLate);
                                              }) == 1;
  return all;
}

class FramesHeadline {
 public:
  FramesHeadline(const Trace& trace, const Explanation& explanation)
      : trace_(trace),
        explanation_(explanation),
        frames_(explanation.frames),
        main_(explanation.streams[stream_]) {}

  Headline Write() const {
    if (const Finding* hang = FindHang(explanation_)) return {TellOfHang(*hang), Mood::kLate};
    const LateOfStream late = GatherLate(explanation_, stream_);
    if (main_.loop && late.excess < Scaled(main_.loop->length, kLateShareOfLoop)) return TellOfLoop(late);
    if (late.count > 0) return {CountOfMain() + Why(late), Mood::kLate};
    if (!explanation_.findings.empty()) return TellOfOthers();
    if (main_.judged == 0) return {fmt::format("No {} of {} could be judged", noun_, NameOf(stream_))};
    // A few frames that are on time say little of a program's health.
    return {TellOfHealth(), main_.judged < spans::kFewestFrames ? Mood::kPlain : Mood::kHealthy};
  }

 private:
  std::string NameOf(uint32_t number) const {
    const FrameStream& stream = frames_.streams[number];
    return Abridged(stream.unit == Unit::kTask ? LabelledName(trace_, stream.process) : stream.name,
                    kLongestNameInHeadline);
  }

  // "3 frames of game were late", with `count` in place of the 3.
  std::string WereLate(uint32_t stream, const std::string& count, size_t late, bool has_dropped) const {
    if (frames_.streams[stream].unit == Unit::kTask)
      return fmt::format("{} of {} took over {}", Counted(late, "task"), NameOf(stream),
                         FormatDuration(frames_.budget.value_or(spans::kLongTask)));
    return fmt::format("{} of {} {} late{}", count, NameOf(stream), late == 1 ? "was" : "were",
                       has_dropped ? " or dropped" : "");
  }

  std::string CountOfMain() const {
    const LateCount count = CountLateFrames(explanation_, stream_);
    return WereLate(stream_, fmt::format("{} of {}", FormatCount(count.late), Counted(count.of, noun_)),
                    count.late, count.has_dropped);
  }

  std::string Why(const LateOfStream& late) const {
    const Cause& cause = explanation_.CauseOf(*late.costliest);
    const bool is_all = late.its_count == late.count;
    const std::string which =
        late.its_count == 1 && late.has_worst ? "the worst" : FormatCount(late.its_count) + " of them";
    if (const std::string because = BecauseOf(trace_, cause); !because.empty())
      return is_all ? " " + because : fmt::format(", {} {}", which, because);
    if (cause.meanwhile)
      return fmt::format("; in {}, {} was blocked while {} ran", late.count == 1 ? "it" : which,
                         NameIn(trace_, cause, cause.longest.walked),
                         NameIn(trace_, cause, cause.meanwhile->thread));
    std::string unknown =
        fmt::format(", and {}the trace does not show why", is_all ? "" : "for " + which + " ");
    const std::string seen = BriefOnUnexplained(trace_, late.its_worst->causes.front());
    if (seen.empty()) return unknown;
    return fmt::format("{}; {}{}", unknown, late.its_count == 1 ? "" : "in the worst, ", seen);
  }

  std::string TellOfHang(const Finding& finding) const {
    const Frame& frame = frames_.all[explanation_.WorstOf(finding).frame];
    std::string text = TextOf(trace_, explanation_, finding).headline;
    text.pop_back();
    return fmt::format("{}; its last {} had not ended after {}", text,
                       NounOf(frames_.streams[frame.stream].unit), FormatDuration(frame.range.length()));
  }

  Headline TellOfLoop(const LateOfStream& late) const {
    const std::string text = BriefOnLoop(trace_, NameOf(stream_), *main_.loop);
    if (late.count == 0) return {text};
    return {
        fmt::format("{}, and {} {} late", text, Counted(late.count, noun_), late.count == 1 ? "was" : "were"),
        Mood::kLate};
  }

  Headline TellOfOthers() const {
    const uint32_t number = frames_.all[explanation_.WorstOf(explanation_.findings.front()).frame].stream;
    const FrameStream& stream = frames_.streams[number];
    const LateOfStream late = GatherLate(explanation_, number);
    const std::string text = WereLate(number, Counted(late.count, NounOf(stream.unit)), late.count, false);

    const std::string both = fmt::format("No {} of {} was late, but {}", noun_, NameOf(stream_), text);
    return stream.is_target ? Headline{both + Why(late), Mood::kLate} : Headline{both};
  }

  std::string TellOfLimit() const {
    if (frames_.streams[stream_].stands_alone || main_.bound == Bound::kUnknown) return {};
    if (main_.paced_by != kNone<DisplayId>) return ", and it keeps pace with the display";
    if (main_.bound == Bound::kCap) return fmt::format(", with {} to spare", FormatDuration(main_.spare));
    if (main_.bound == Bound::kWaits) return ", and it is bound by sleeps and I/O";
    return main_.bound == Bound::kCpu ? ", and it is bound by the CPU" : ", and it is bound by the GPU";
  }

  std::string TellOfHealth() const {
    const std::string typical = FormatDuration(main_.typical);
    if (main_.whole() == 1)
      return fmt::format("The only {} of {} took {}, and was not late", noun_, NameOf(stream_), typical);
    return fmt::format("None of the {} of {} was late: a typical one takes {}{}",
                       Counted(main_.whole(), noun_), NameOf(stream_), typical, TellOfLimit());
  }

  const Trace& trace_;
  const Explanation& explanation_;
  const Frames& frames_;
  uint32_t stream_ = StreamOfTopic(explanation_);
  const StreamSummary& main_;
  std::string_view noun_ = NounOf(frames_.streams[stream_].unit);
};

std::string TellOfUse(const Trace& trace, const Explanation& explanation) {
  const std::string length = FormatDuration(trace.info.range.length());
  std::string use;
  if (explanation.stalls) {
    const ProgramAtWork& program = explanation.stalls->program;
    use = fmt::format("{}, was busy for {}", NameOfProgram(trace, program), FormatDuration(program.busy));
  }
  if (const std::vector<GpuUser> users = FindGpuUsers(trace); !users.empty() && users.front().time > 0) {
    const GpuUser& most = users.front();
    use += use.empty() ? "" : ", and ";
    use += most.name.empty()
               ? "the GPU worked for " + FormatDuration(GpuTimeWithin(trace.gpu, kAllTime))
               : fmt::format("{} used the GPU most, for {}", Abridged(most.name, kLongestNameInHeadline),
                             FormatDuration(most.time));
  }
  if (!use.empty()) return fmt::format("There are no frames to judge; in {}, {}", length, use);
  if (!trace.gpu.jobs.empty())
    return fmt::format("There are no frames to judge; the trace has {} in {}, but does not say when they ran",
                       Counted(trace.gpu.jobs.size(), "GPU job"), length);
  return fmt::format(
      "There is nothing to judge: the trace has {} in {}, but shows no frames and no program at work",
      Counted(trace.info.events, "event"), length);
}

Headline WriteHeadline(const Trace& trace, const Explanation& explanation) {
  switch (TopicOf(explanation)) {
    case Topic::kCommand:
      return HeadlineOfCommand(trace, *explanation.command);
    case Topic::kFrames: {
      Headline headline = FramesHeadline(trace, explanation).Write();
      if (!explanation.frames.misses_target) return headline;
      return {"The recorded program has no frames, so these are another's: " + headline.text};
    }
    case Topic::kLoop: {
      const LoopSummary& loop = explanation.loops.front();
      const std::string name =
          loop.process == kNone<ProcessId> ? "The program" : ProcessLabel(trace, loop.process);
      return {BriefOnLoop(trace, Abridged(name, kLongestNameInHeadline), loop)};
    }
    case Topic::kStalls: {
      const Explanation& stalls = explanation.stalls->explained;
      const Frame& worst = stalls.frames.all[stalls.WorstOf(stalls.findings.front()).frame];
      // A worker may be busy for long and harm nobody.
      return {BriefOnStalls(trace, stalls),
              worst.is_open || stalls.frames.streams[worst.stream].is_in_front ? Mood::kLate : Mood::kPlain};
    }
    default:
      return {TellOfUse(trace, explanation)};
  }
}

}  // namespace

Headline HeadlineOf(const Trace& trace, const Explanation& explanation) {
  Headline headline = WriteHeadline(trace, explanation);
  headline.text += ".";
  return headline;
}

}  // namespace stallscope

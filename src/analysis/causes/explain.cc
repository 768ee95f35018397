#include "analysis/causes/explain.h"

#include <fmt/format.h>

#include <set>

#include "analysis/causes/cause_code.h"
#include "analysis/causes/growth.h"
#include "analysis/causes/steps.h"
#include "analysis/pacing/pacing.h"
#include "base/parallel.h"
#include "base/text.h"
#include "report/place_text.h"

namespace stallscope {
namespace {

struct Explained {
  LateFrame late;
  std::tuple<uint32_t, CauseKind, ProcessId, std::string, std::string> group;
  size_t stacks = 0;  // This and the next are of the first cause.
  size_t stacks_cut_short = 0;
};

// What tells two causes of one kind apart. A wait that is found by the waiter alone goes by the waiter's
// place.
std::string PlaceKeyOf(const code::CauseCode& code) {
  const code::Place& place = code.place().empty() && code.waiter ? code.waiter->where.place : code.place();
  // Running time goes by its function alone: chance decides whether one call has most of it.
  if (!code.ran.place.function.empty()) return place.function;
  return place.function + '\n' +
         (place.call.find("+0x") == std::string::npos ? place.call
                                                      : place.call.substr(0, place.call.find("+0x")));
}

// One loop often draws all of a program's windows, so they share their findings.
uint32_t FirstWindowOf(const Frames& frames, uint32_t stream) {
  const auto key = [](const FrameStream& each) { return std::pair(each.source, each.process); };
  if (frames.streams[stream].source != FrameStream::Source::kSwaps) return stream;
  return std::ranges::find(frames.streams, key(frames.streams[stream]), key) - frames.streams.begin();
}

Explained ExplainFrame(const StreamStudy& study, const code::CauseCodeFinder& finder, size_t index) {
  const Frame& frame = study.FrameAt(index);
  const size_t number = study.stream.frames[index];
  LateFrame late{number, frame.range.length() - study.frames.budget.value_or(frame.typical),
                 TargetOf(study.frames, number)};
  const FrameGrowth growth = FindGrowth(study, index, late.excess);
  late.target.range.start = growth.start;
  late.target.self_timed = study.paths.frames[index].self_timed;
  code::CauseCode first_code;
  for (const Growth& grown : growth.grown) {
    code::CauseCode code = finder.Find(study, index, grown, growth.compared_with);
    late.causes.push_back(DescribeGrowth(study, grown, code));
    if (late.causes.size() == 1) first_code = std::move(code);
  }
  if (const Missing* switches = study.trace.FindMissing(Data::kSwitches);
      switches != nullptr && late.causes.empty()) {
    late.causes.push_back({CauseKind::kUnknown, frame.thread, late.excess, "",
                           "Nothing that the trace shows of the frame's path took much longer than usual",
                           fmt::format("For {}, {}.", switches->what, switches->fix)});
  } else if (late.causes.empty()) {
    late.causes.push_back({CauseKind::kUnknown, frame.thread, late.excess, "",
                           "Nothing on the frame's path took much longer than usual",
                           "The frames may have so little slack that ordinary work misses its turn. Shorten "
                           "the largest part of a typical frame's path."});
  }
  const Cause& first = late.causes.front();
  // The many processes of one build or server are one cause.
  const bool is_crowd = first.kind == CauseKind::kContention || first.kind == CauseKind::kInversion;
  const bool goes_by_activity = !growth.grown.empty() && growth.grown.front().taken_core == kNoCpu;
  std::tuple group(
      FirstWindowOf(study.frames, frame.stream), first.kind,
      is_crowd ? kNone<ProcessId> : study.trace.ProcessOf(first.thread, frame.range.end),
      goes_by_activity ? study.activities.SubjectOf(growth.grown.front().activity) : first.subject,
      is_crowd ? "" : PlaceKeyOf(first_code));
  return {std::move(late), std::move(group), first_code.stacks, first_code.stacks_cut_short};
}

std::string CountFrames(size_t count) {
  return fmt::format("{} frame{}", FormatCount(count), count == 1 ? "" : "s");
}

// One function is one finding, whoever called it.
std::string OtherCallers(const Explanation& explanation, const Finding& finding) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> callers;
  for (const size_t late : finding.late) {
    const std::string& caller = explanation.late_frames[late].causes.front().caller;
    if (caller.empty() || callers.size() > kMostNamed) continue;
    if (std::ranges::find(callers, code::Quoted(caller)) == callers.end())
      callers.push_back(code::Quoted(caller));
  }
  if (callers.size() < 2) return {};
  return fmt::format(", also under {}", fmt::join(callers.begin() + 1, callers.end(), " and "));
}

void NoteStacksCutShort(const std::vector<Explained>& explained, Explanation& explanation) {
  size_t stacks = 0;
  size_t cut = 0;
  bool matters = false;
  for (const Explained& each : explained) {
    stacks += each.stacks;
    cut += each.stacks_cut_short;
    matters =
        matters || (each.stacks_cut_short > each.stacks / 4 && each.late.causes.front().function.empty());
  }
  if (!matters) return;
  explanation.caveats.push_back(fmt::format(
      "Of the {} stacks behind these findings, {} {} cut short before any function of the program's "
      "own, so a caller may be missing. \"stallscope info\" counts all such stacks.",
      FormatCount(stacks), FormatCount(cut), cut == 1 ? "was" : "were"));
}

std::string StreamsOf(const Explanation& explanation, const Finding& finding) {
  const Frames& frames = explanation.frames;
  std::set<uint32_t> streams;
  for (const size_t late : finding.late)
    streams.insert(frames.all[explanation.late_frames[late].frame].stream);
  const std::string& first = frames.streams[*streams.begin()].name;
  if (streams.size() == 1) return first;
  return fmt::format("{} and {} other window{}", first, streams.size() - 1, streams.size() == 2 ? "" : "s");
}

void Group(std::vector<Explained> explained, Explanation& explanation) {
  std::ranges::sort(explained, {}, [](const Explained& each) { return each.late.frame; });
  std::map<decltype(Explained::group), Finding> groups;
  for (Explained& each : explained) {
    Finding& finding = groups[each.group];
    finding.excess = CappedSum(finding.excess, each.late.excess);
    finding.late.push_back(explanation.late_frames.size());
    explanation.late_frames.push_back(std::move(each.late));
  }
  for (auto& [key, finding] : groups) {
    std::ranges::stable_sort(finding.late, std::greater(), [&](size_t index) {
      const LateFrame& late = explanation.late_frames[index];
      return late.causes.front().excess;
    });
    const Cause& worst = explanation.late_frames[finding.late.front()].causes.front();
    finding.kind = worst.kind;
    finding.thread = worst.thread;
    finding.advice = worst.advice;
    std::string count = CountFrames(finding.late.size());
    if (explanation.streams.size() > 1) count += " of " + StreamsOf(explanation, finding);
    count += OtherCallers(explanation, finding);
    const bool has_tag = worst.kind == CauseKind::kInversion && worst.text.ends_with(')');
    finding.text = has_tag ? fmt::format("{}; {}).", worst.text.substr(0, worst.text.size() - 1), count)
                           : fmt::format("{} ({}).", worst.text, count);
    explanation.findings.push_back(std::move(finding));
  }
  std::ranges::stable_sort(explanation.findings, std::greater(), &Finding::excess);
}

std::string WhatIsNotLate(const Frames& frames, const StreamSummary& summary) {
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
                : fmt::format(", and the last {} as shutdown.", CountFrames(summary.shutdown));
  }
  if (!frames.budget && stream.harmless > summary.p50 / 2)
    text += fmt::format(" Frames of up to {} count as jitter; --budget sets a limit of your own.",
                        FormatDuration(summary.p50 + stream.harmless));
  return text;
}

std::string VerdictText(const Explanation& explanation) {
  const StreamSummary& main = explanation.streams.front();
  if (main.judged == 0) return main.verdict;
  const std::string against =
      explanation.frames.budget ? " against a budget of " + FormatDuration(*explanation.frames.budget) : "";
  std::string verdict =
      main.late == 0
          ? fmt::format("{} None of its {} was late{}.", main.verdict, CountFrames(main.whole()), against)
          : fmt::format("{} {} of its {} {} late{}.", main.verdict, FormatCount(main.late),
                        CountFrames(main.whole()), main.late == 1 ? "was" : "were", against);
  verdict += WhatIsNotLate(explanation.frames, main);
  if (const size_t others = explanation.late_frames.size() - main.late; others > 0)
    verdict += fmt::format(" {} of other windows, programs or displays {} late.", CountFrames(others),
                           others == 1 ? "was" : "were");
  return verdict;
}

// For a loop on CUDA's streams the verdict is that of its steps.
void JudgeLoops(const Trace& trace, Explanation& explanation) {
  const Frames& frames = explanation.frames;
  std::map<uint32_t, std::vector<Step>> loops;
  for (const Step& step : FindSteps(trace, frames))
    loops[step.frame ? frames.all[*step.frame].stream : Index(step.process)].push_back(step);
  std::string of_whole;
  for (const auto& [number, steps] : loops) {
    if (steps.front().frame) {
      const LoopVerdict verdict = JudgeLoop(trace, frames.streams[number].name, steps);
      explanation.streams[number].bound = verdict.bound;
      explanation.streams[number].verdict = verdict.text;
    } else {
      const ProcessId process = steps.front().process;
      const std::string name = fmt::format("{} ({})", trace.ProcessName(process), trace.PidOf(process));
      of_whole += JudgeLoop(trace, name, steps).text + " ";
    }
  }
  if (!of_whole.empty()) explanation.verdict = of_whole + AdviseOnMissingFrames(trace);
}

void AddCaveats(const Trace& trace, Explanation& explanation) {
  std::vector<std::string>& caveats = explanation.caveats;
  const Frames& frames = explanation.frames;
  if (frames.guessed)
    caveats.push_back(fmt::format(
        "The program has no swaps, presents or flips, so {} is taken for a frame. To choose another zone "
        "or mark, give --frames.",
        frames.streams.front().name));
  if (frames.streams.front().source == FrameStream::Source::kPresents &&
      frames.streams.front().display == kNone<DisplayId>)
    caveats.push_back(
        fmt::format("The trace does not say when the frames of {} reached the screen, so each ends when its "
                    "picture was ready.",
                    frames.streams.front().name));
  if (frames.misses_target) caveats.push_back(AdviseOnMissingFrames(trace));
  const auto is_lost = [&](const Frame& frame) {
    return frame.status == Frame::Status::kPartial &&
           (frame.range.start < trace.scheduling.rings_whole_from ||
            OverlapsAny(trace.scheduling.gaps, frame.range));
  };
  if (const size_t lost = std::ranges::count_if(frames.all, is_lost); lost > 0)
    caveats.push_back(fmt::format(
        "{} fell where events were lost or overwritten, and {} not judged. Record with larger buffers.",
        CountFrames(lost), lost == 1 ? "is" : "are"));
  for (const Data data : {Data::kSwitches, Data::kWakeUps, Data::kInterrupts}) {
    if (const Missing* missing = trace.FindMissing(data))
      caveats.push_back(fmt::format("The trace has no {}, so some causes cannot be told. Next time, {}.",
                                    missing->what, missing->fix));
    // A program's own trace lacks all three, for one reason.
    if (trace.scheduling.cpus.empty()) break;
  }
}

}  // namespace

Explanation Explain(const Trace& trace, Frames frames, const std::function<bool()>& is_cancelled) {
  Explanation explanation{std::move(frames)};
  if (explanation.frames.all.empty()) {
    explanation.verdict = "There are no frames to judge. " + AdviseOnMissingFrames(trace);
    JudgeLoops(trace, explanation);
    return explanation;
  }
  const code::CauseCodeFinder finder(trace);
  std::vector<Explained> explained;
  for (const FrameStream& stream : explanation.frames.streams) {
    const Activities activities(trace, TurnOf(explanation.frames, stream),
                                FindPacer(trace, explanation.frames, stream));
    const StreamStudy study = StudyStream(trace, explanation.frames, stream, activities, is_cancelled);
    if (is_cancelled && is_cancelled()) return {};
    explanation.streams.push_back(Summarise(study));
    std::vector<size_t> late;
    for (size_t index = 0; index < stream.frames.size(); ++index) {
      if (study.FrameAt(index).is_late()) late.push_back(index);
    }
    const size_t first = explained.size();
    explained.resize(first + late.size());
    ParallelFor(late.size(), [&](size_t i) { explained[first + i] = ExplainFrame(study, finder, late[i]); });
  }
  explanation.unnamed_code = finder.stacks().UnnamedSites();
  NoteStacksCutShort(explained, explanation);
  Group(std::move(explained), explanation);
  JudgeLoops(trace, explanation);
  explanation.verdict = VerdictText(explanation);
  if (explanation.frames.misses_target)
    explanation.verdict =
        "The recorded program has no frames of its own, so these are another's. " + explanation.verdict;
  AddCaveats(trace, explanation);
  return explanation;
}

bool HasNewNames(const Trace& trace, const Explanation& explanation) {
  return std::ranges::any_of(explanation.unnamed_code,
                             [&](const CodeSite& site) { return !FramesAt(trace, site).empty(); });
}

}  // namespace stallscope

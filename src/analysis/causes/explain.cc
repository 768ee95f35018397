#include "analysis/causes/explain.h"

#include "analysis/causes/cause_finder.h"
#include "analysis/causes/findings.h"
#include "analysis/causes/path_account.h"
#include "analysis/causes/platform.h"
#include "analysis/causes/slowed_code.h"
#include "analysis/causes/stuck_cause.h"
#include "base/parallel.h"

namespace stallscope {
namespace {

// Where most frames miss their deadline, or one began too late to meet it, a late one is no longer than
// usual.
Duration ExcessOf(const Frames& frames, const Frame& frame) {
  if (frames.budget) return frame.range.length() - *frames.budget;
  const Duration overrun = frame.deadline == kNoTime ? 0 : frame.range.end - frame.deadline;
  return std::max({frame.range.length() - frame.typical, overrun, Duration{0}});
}

LateFrame ExplainFrame(const StreamStudy& study, const CauseFinder& finder, size_t index) {
  const Frame& frame = study.FrameAt(index);
  const size_t number = study.stream.frames[index];
  LateFrame late{number, ExcessOf(study.frames, frame), study.paths.frames[index].target};
  // Such a frame was shown a refresh late, however short its own work was.
  if (std::optional<Cause> fault =
          FindPlatformsFault(study, index, std::max(late.excess, study.stream.period))) {
    late.excess = fault->excess;
    late.causes.push_back(std::move(*fault));
    return late;
  }
  const FrameGrowth growth = FindGrowth(study, index, late.excess);
  late.causes = finder.Find(study, index, growth);
  if (std::optional<Cause> stuck = frame.is_open ? FindStuckCause(study, finder, index) : std::nullopt) {
    // What the path has of the same wait is no second cause.
    std::erase_if(late.causes,
                  [&](const Cause& other) { return other.longest.range.Overlaps(stuck->longest.range); });
    stuck->excess = std::min(stuck->excess, late.excess);
    late.causes.insert(late.causes.begin(), std::move(*stuck));
  }
  if (late.causes.empty())
    late.causes.push_back({.detail = CauseDetail::kNothingGrew,
                           .thread = frame.thread,
                           .excess = late.excess,
                           .program = study.stream.process,
                           .unit = study.stream.unit});
  return late;
}

std::shared_ptr<const Stalls> ExplainStalls(const Trace& trace, const CauseFinder& finder) {
  const std::optional<ProgramAtWork> program = ChooseProgram(trace);
  if (!program) return nullptr;
  auto stalls = std::make_shared<Stalls>(Stalls{*program, {FindStalls(trace, *program)}});
  Explanation& explained = stalls->explained;
  const Frames& frames = explained.frames;
  explained.late_frames.resize(frames.all.size());
  // They keep no pace, and there is no usual one to compare them with.
  const Activities activities(trace, {});
  for (const FrameStream& stream : frames.streams) {
    const StreamStudy study{trace, frames, stream, activities, WalkFrames(trace, frames, stream, activities)};
    ParallelFor(stream.frames.size(), [&](size_t index) {
      LateFrame& stall = explained.late_frames[stream.frames[index]] = ExplainFrame(study, finder, index);
      stall.causes.front().unit = Unit::kStall;
    });
  }
  explained.findings = GroupIntoFindings(trace, frames, explained.late_frames);
  return stalls;
}

void ExplainCommand(const Trace& trace, Explanation& explanation) {
  const Frames& frames = explanation.frames;
  if (frames.streams.empty() || frames.streams.front().unit != Unit::kCommand) return;
  explanation.command = std::make_shared<PathAccount>(
      AccountFor(trace, frames, frames.streams.front().frames.front(), nullptr));
  std::ranges::copy(explanation.command->unnamed_code, std::back_inserter(explanation.unnamed_code));
}

void JudgeLoops(const Trace& trace, Explanation& explanation) {
  explanation.steps = FindSteps(trace, explanation.frames);
  std::map<uint32_t, std::vector<Step>> loops;
  for (const Step& step : explanation.steps)
    loops[step.frame ? explanation.frames.all[*step.frame].stream : Index(step.process)].push_back(step);
  for (const auto& [number, steps] : loops) {
    const LoopSummary loop = JudgeLoop(trace, steps);
    if (steps.front().frame) {
      explanation.streams[number].bound = loop.bound;
      explanation.streams[number].loop = loop;
    } else {
      explanation.loops.push_back(loop);
    }
  }
}

}  // namespace

Bound Explanation::bound() const {
  if (!loops.empty()) return loops.front().bound;
  return streams.empty() ? Bound::kUnknown : streams.front().bound;
}

Explanation Explain(const Trace& trace, Frames frames, const std::function<bool()>& is_cancelled) {
  Explanation explanation{std::move(frames)};
  const CauseFinder finder(trace);
  std::vector<LateFrame>& late_frames = explanation.late_frames;
  for (const FrameStream& stream : explanation.frames.streams) {
    const Activities& activities = *explanation.activities.emplace_back(
        std::make_shared<Activities>(ActivitiesOf(trace, explanation.frames, stream)));
    const StreamStudy study = StudyStream(trace, explanation.frames, stream, activities, is_cancelled);
    if (is_cancelled && is_cancelled()) return {};
    explanation.streams.push_back(Summarise(study));
    std::vector<size_t> late;
    for (size_t index = 0; index < stream.frames.size(); ++index) {
      if (study.FrameAt(index).is_late()) late.push_back(index);
    }
    const size_t first = late_frames.size();
    late_frames.resize(first + late.size());
    ParallelFor(late.size(),
                [&](size_t i) { late_frames[first + i] = ExplainFrame(study, finder, late[i]); });
    NameSlowedCode(study, finder, late, std::span(late_frames).subspan(first));
  }
  std::ranges::sort(late_frames, {}, &LateFrame::frame);

  explanation.findings = GroupIntoFindings(trace, explanation.frames, late_frames);
  JudgeLoops(trace, explanation);
  if (explanation.loops.empty() && (explanation.frames.all.empty() || explanation.frames.misses_target))
    explanation.stalls = ExplainStalls(trace, finder);
  explanation.unnamed_code = finder.stacks().UnnamedSites();
  ExplainCommand(trace, explanation);
  return explanation;
}

bool HasNewNames(const Trace& trace, std::span<const CodeSite> unnamed_code) {
  return std::ranges::any_of(unnamed_code,
                             [&](const CodeSite& site) { return !FramesAt(trace, site).empty(); });
}

}  // namespace stallscope

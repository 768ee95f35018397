#include "analysis/spans/frames.h"

#include "analysis/basics/process_label.h"
#include "analysis/basics/statistics.h"
#include "analysis/basics/target.h"
#include "analysis/spans/lateness.h"
#include "analysis/spans/open_frames.h"
#include "analysis/spans/requests.h"
#include "analysis/spans/sources.h"
#include "analysis/spans/steps.h"
#include "analysis/waits/waits.h"
#include "base/sort.h"

namespace stallscope {
namespace spans {
namespace {

struct SourceOfFrames {
  enum When : uint8_t { kIfNamed, kAlways, kIfTargetHasNone, kIfNone, kBesideAny };

  When when;
  void (*add)(Search&);
};

// In turn. With a name, only the first that has it counts.
constexpr SourceOfFrames kSources[] = {
    {SourceOfFrames::kIfNamed, AddNamedZones},
    {SourceOfFrames::kIfNamed, AddNamedMarks},
    {SourceOfFrames::kAlways, AddSteps},
    {SourceOfFrames::kAlways, AddReportedFrames},
    {SourceOfFrames::kAlways, AddSwaps},
    {SourceOfFrames::kAlways, AddPresents},
    {SourceOfFrames::kAlways, AddFlips},
    {SourceOfFrames::kIfTargetHasNone, AddRequests},
    {SourceOfFrames::kIfTargetHasNone, GuessTargetsZones},
    {SourceOfFrames::kIfTargetHasNone, GuessTargetsMarks},
    {SourceOfFrames::kIfNone, GuessZones},
    {SourceOfFrames::kIfNone, GuessMarks},
    {SourceOfFrames::kIfTargetHasNone, AddCommand},
    {SourceOfFrames::kBesideAny, AddLongTasks},
};

bool IsAsked(const Search& search, SourceOfFrames::When when) {
  if (when == SourceOfFrames::kBesideAny) return !search.options.zone && !search.options.requests;
  if (search.is_settled || search.options.zone.has_value() != (when == SourceOfFrames::kIfNamed))
    return false;
  if (when == SourceOfFrames::kIfTargetHasNone) return search.MissesTarget();
  return when == SourceOfFrames::kAlways || search.frames.all.empty();
}

void NumberFrames(Frames& frames) {
  SortRuns(frames.all, [](const Frame& frame) { return frame.range.start; });
  for (FrameStream& stream : frames.streams) stream.frames.clear();
  for (uint32_t number = 0; number < frames.all.size(); ++number)
    frames.streams[frames.all[number].stream].frames.push_back(number);
}

// The recorder's target, then what was in front, then programs before compositors, then by how many frames
// they have.
void RankStreams(const Trace& trace, Frames& frames) {
  std::set<ProcessId> compositors;
  for (const Present& present : trace.gpu.presents) {
    if (present.is_composed() && present.flip != kNone<FlipId>)
      compositors.insert(trace.ProcessOf(trace.gpu.flips[present.flip].thread, present.shown));
  }
  std::ranges::stable_sort(frames.streams, std::greater(), [&](const FrameStream& stream) {
    const bool is_program =
        stream.source != FrameStream::Source::kFlips && !compositors.contains(stream.process);
    return std::tuple(stream.is_target, stream.is_in_front, stream.unit != Unit::kTask,
                      is_program && stream.frames.size() >= kFewestFrames, stream.frames.size());
  });
  for (uint32_t number = 0; number < frames.streams.size(); ++number) {
    for (const uint32_t frame : frames.streams[number].frames) frames.all[frame].stream = number;
  }
}

Frames FinishSearch(Search& search) {
  const Trace& trace = search.trace;
  Frames& frames = search.frames;
  frames.budget = search.options.budget;
  frames.misses_target = !search.options.zone && search.MissesTarget();
  for (FrameStream& stream : frames.streams) stream.is_target = search.target.contains(stream.process);
  for (Frame& frame : frames.all) {
    if (frame.is_judged() && frame.verdict == FrameVerdict::kNone && !IsSeen(trace, frame.range))
      frame.status = Frame::Status::kPartial;
  }
  NumberFrames(frames);
  RankStreams(trace, frames);
  JudgeFrames(trace, frames);
  const size_t ended = frames.all.size();
  AddOpenFrames(trace, frames);
  if (frames.all.size() > ended) NumberFrames(frames);
  for (const Step& step : FindSteps(trace, frames)) {
    if (step.frame) frames.all[*step.frame].job = step.target.job;
  }
  return std::move(frames);
}

}  // namespace

uint32_t Search::AddStream(FrameStream::Source source, std::string name, ProcessId process) {
  frames.streams.push_back({source, std::move(name), process});
  return static_cast<uint32_t>(frames.streams.size() - 1);
}

std::string Search::OwnerName(ThreadId thread, Time at) const {
  const ProcessId process = trace.ProcessOf(thread, at);
  return process == kNone<ProcessId> ? trace.ThreadName(thread, at) : LabelledName(trace, process);
}

bool Search::MissesTarget() const {
  return !target.empty() && std::ranges::none_of(frames.streams, [this](const FrameStream& stream) {
    return target.contains(stream.process);
  });
}

}  // namespace spans

std::string_view NameOf(Frame::Status status) {
  constexpr std::string_view kNames[] = {"on time",  "late",     "dropped", "partial",
                                         "start-up", "shutdown", "idle"};
  return kNames[static_cast<size_t>(status)];
}

std::string_view NounOf(Unit unit) {
  constexpr std::string_view kNouns[] = {"frame", "step", "callback", "task", "request", "stall", "command"};
  return kNouns[static_cast<size_t>(unit)];
}

Result<Frames> FindFrames(const Trace& trace, const FrameOptions& options) {
  spans::Search search{trace, options, ProcessesOfTarget(trace)};
  spans::AddAskedRequests(search);
  for (const auto& [when, add] : spans::kSources) {
    if (spans::IsAsked(search, when)) add(search);
  }
  if (options.zone && search.frames.all.empty()) return NoSuchZone(trace, *options.zone);
  if (options.requests && search.frames.all.empty()) return NoRequests(trace);
  return spans::FinishSearch(search);
}

TimeRange TurnAt(const Frames& frames, const FrameStream& stream, size_t index) {
  const Frame& frame = frames.all[stream.frames[index]];
  if (frame.zone == kNone<ZoneId> || stream.stands_alone || index + 1 == stream.frames.size())
    return frame.range;
  return {frame.range.start, frames.all[stream.frames[index + 1]].range.start};
}

Duration TurnOf(const Frames& frames, const FrameStream& stream) {
  std::vector<Duration> turns;
  for (size_t index = 0; index < stream.frames.size(); ++index) {
    const Frame& frame = frames.all[stream.frames[index]];
    if (frame.is_judged() && !frame.is_slowed()) turns.push_back(TurnAt(frames, stream, index).length());
  }
  return Quantile(std::move(turns), 0.5);
}

PathTarget TargetOf(const Frames& frames, size_t number) {
  const Frame& frame = frames.all[number];
  PathTarget target{frame.thread, frame.range, frame.zone, number, frame.present, frame.flip, {}, frame.job};
  // With no path before it to meet, a moment's wait for another thread would hide all that the frame did
  // until then.
  const FrameStream& of = frames.streams[frame.stream];
  target.stays_on_thread =
      of.unit == Unit::kStall || (of.source == FrameStream::Source::kReported && of.stands_alone);
  if (frame.request) {
    target.legs = frames.requests->LegsOf(*frame.request);
  } else if (of.unit == Unit::kRequest) {
    target.legs = {{frame.range, frame.thread}};
  }
  if (of.unit == Unit::kCommand) target.command = of.process;
  return target;
}

}  // namespace stallscope

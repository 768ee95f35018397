#include "analysis/spans/frames.h"

#include <fmt/core.h>

#include <map>
#include <numeric>
#include <set>

#include "analysis/basics/names.h"
#include "analysis/basics/statistics.h"
#include "analysis/basics/target.h"
#include "analysis/basics/zone_names.h"
#include "analysis/graph/flips.h"
#include "analysis/spans/lateness.h"
#include "base/parallel.h"
#include "model/handovers.h"

namespace stallscope {
namespace {

using Source = FrameStream::Source;

constexpr size_t kFewestFrames = 10;  // Fewer are no animation.

// For each process that marks its frames, or has a zone that is simply called one: the commonest such name.
std::map<ProcessId, StringId> FindFrameMarks(const Trace& trace) {
  std::set<StringId> names(trace.zones.frame_names.begin(), trace.zones.frame_names.end());
  for (const char* plain : {"Frame", "frame"}) {
    if (const std::optional<StringId> name = trace.strings.Find(plain)) names.insert(*name);
  }
  std::map<ProcessId, std::map<StringId, size_t>> counts;
  for (const Zone& zone : trace.zones.all) {
    if (names.contains(zone.name)) ++counts[trace.ProcessOf(zone.thread, zone.range.start)][zone.name];
  }
  std::map<ProcessId, StringId> marks;
  for (const auto& [process, by_name] : counts) {
    const auto [name, count] =
        *std::ranges::max_element(by_name, {}, [](const auto& entry) { return entry.second; });
    if (count >= kFewestFrames) marks[process] = name;
  }
  return marks;
}

// A Vulkan program makes a new swap chain when its window changes. And a library that is loaded late may be
// probed only after the one below it has shown its first pictures.
bool GoesOnFrom(const Present& last, const Present& first) {
  constexpr Duration kLongestChange = 250 * kMillisecond;
  if (last.runtime == first.runtime) return first.runtime == PresentRuntime::kVulkan;
  return last.thread == first.thread && first.call.start - last.call.end < kLongestChange;
}

std::vector<std::vector<const Present*>> SplitByWindow(const std::vector<const Present*>& swaps) {
  const auto surface_of = [](const Present* swap) { return std::pair(swap->runtime, swap->swapchain); };
  using Surface = decltype(surface_of(nullptr));
  std::map<Surface, const Present*> lasts;
  for (const Present* swap : swaps) lasts[surface_of(swap)] = swap;
  std::vector<std::vector<const Present*>> windows;
  std::map<Surface, size_t> places;
  std::vector<size_t> retired;
  for (const Present* swap : swaps) {
    const auto [place, is_new] = places.try_emplace(surface_of(swap), windows.size());
    if (is_new && !retired.empty() && GoesOnFrom(*windows[retired.back()].back(), *swap)) {
      place->second = retired.back();
      retired.pop_back();
    } else if (is_new) {
      windows.emplace_back();
    }
    windows[place->second].push_back(swap);
    if (swap == lasts[place->first]) retired.push_back(place->second);
  }
  return windows;
}

class Finder {
 public:
  explicit Finder(const Trace& trace) : trace_(trace), gpu_(trace.gpu), target_(ProcessesOfTarget(trace)) {}

  // Of these processes, or else of all.
  void AddZones(std::string_view name, const std::set<ProcessId>& only = {}) {
    const std::set<StringId> names = ZoneNamesLike(trace_, name);
    std::map<ProcessId, uint32_t> streams;
    for (const Zone& zone : trace_.zones.all) {
      if (!names.contains(zone.name)) continue;
      const ProcessId process = trace_.ProcessOf(zone.thread, zone.range.start);
      if (!only.empty() && !only.contains(process)) continue;
      const auto [stream, is_new] = streams.try_emplace(process, frames_.streams.size());
      if (is_new)
        AddStream(Source::kZones, fmt::format("{} in {}", name, OwnerName(zone.thread, zone.range.start)),
                  process);
      frames_.all.push_back({.range = zone.range,
                             .stream = stream->second,
                             .thread = zone.thread,
                             .zone = trace_.zones.all.IdOf(zone),
                             .status = zone.partial() ? Frame::Status::kPartial : Frame::Status::kOnTime});
    }
  }

  void AddMarks(StringId name) {
    struct Last {
      Time ts;
      std::optional<uint32_t> stream;
    };
    std::map<ThreadId, Last> lasts;
    for (const Mark& mark : trace_.marks) {
      if (mark.name != name || mark.thread == kNone<ThreadId> || mark.thread == ThreadId::kIdle) continue;
      Last& last = lasts.try_emplace(mark.thread, Last{mark.ts}).first->second;
      if (last.ts == mark.ts) continue;
      if (!last.stream)
        last.stream =
            AddStream(Source::kMarks,
                      fmt::format("{} ({})", trace_.ThreadName(mark.thread, mark.ts), trace_.strings[name]),
                      trace_.ProcessOf(mark.thread, mark.ts));
      frames_.all.push_back({.range = {std::exchange(last.ts, mark.ts), mark.ts},
                             .stream = *last.stream,
                             .thread = mark.thread});
    }
  }

  void AddPresents() {
    std::map<std::pair<ProcessId, uint64_t>, std::vector<const Present*>> chains;
    for (const Present& present : gpu_.presents) {
      if (!present.is_swap()) chains[{ProcessOf(present), present.swapchain}].push_back(&present);
    }
    std::map<ProcessId, int> chains_of_process;
    for (const auto& [key, presents] : chains) ++chains_of_process[key.first];
    for (const auto& [key, presents] : chains) {
      if (presents.size() < 2) continue;
      std::string name = OwnerName(presents.front()->thread, presents.front()->call.start);
      if (chains_of_process[key.first] > 1) name += fmt::format(" (swap chain {:#x})", key.second);
      AddSwapChain(presents, AddStream(Source::kPresents, name, key.first));
    }
  }

  // A program's own frame marks stand in for its swaps.
  void AddSwaps() {
    std::map<ProcessId, std::vector<const Present*>> swaps;
    for (const Present& present : gpu_.presents) {
      if (present.is_swap()) swaps[ProcessOf(present)].push_back(&present);
    }
    if (swaps.empty()) return;
    const std::map<ProcessId, StringId> marked = FindFrameMarks(trace_);
    for (const auto& [process, all] : swaps) {
      if (const auto name = marked.find(process); name != marked.end()) {
        AddZones(trace_.strings[name->second], {process});
        continue;
      }
      const std::vector<std::vector<const Present*>> windows = SplitByWindow(all);
      for (const std::vector<const Present*>& window : windows) {
        std::string name = OwnerName(window.front()->thread, window.front()->call.start);
        if (windows.size() > 1) name += fmt::format(" (surface {:#x})", window.front()->swapchain);
        AddWindow(window, AddStream(Source::kSwaps, name, process));
      }
    }
  }

  // Of displays whose flips no present accounts for.
  void AddFlips() {
    std::vector<std::vector<const Flip*>> shown(gpu_.displays.size());
    for (const Flip& flip : gpu_.flips) {
      if (flip.shown != kNoTime) shown[Index(flip.display)].push_back(&flip);
    }
    for (const Present& present : gpu_.presents) {
      if (present.flip != kNone<FlipId> && !present.is_composed())
        shown[Index(gpu_.flips[present.flip].display)].clear();
    }
    for (std::vector<const Flip*>& flips : shown) {
      std::ranges::stable_sort(flips, {}, &Flip::shown);
      // Linux delivers one flip to each client that asked to hear of that vsync.
      constexpr Duration kOneVsync = 100 * kMicrosecond;
      const auto repeats = std::ranges::unique(
          flips, [](const Flip* a, const Flip* b) { return b->shown - a->shown < kOneVsync; });
      flips.erase(repeats.begin(), repeats.end());
      if (flips.size() > 1) AddDisplay(flips);
    }
  }

  bool empty() const { return frames_.all.empty(); }
  const std::set<ProcessId>& target() const { return target_; }
  bool MissesTarget() const {
    return !target_.empty() && std::ranges::none_of(frames_.streams, [this](const FrameStream& stream) {
      return target_.contains(stream.process);
    });
  }

  Frames Finish(const FrameOptions& options, bool guessed) {
    frames_.budget = options.budget;
    frames_.guessed = guessed;
    frames_.misses_target = !options.zone && MissesTarget();
    std::ranges::stable_sort(frames_.all, {}, [](const Frame& frame) { return frame.range.start; });
    for (uint32_t number = 0; number < frames_.all.size(); ++number) {
      Frame& frame = frames_.all[number];
      frames_.streams[frame.stream].frames.push_back(number);
      const bool is_covered = frame.range.start >= trace_.scheduling.rings_whole_from &&
                              !OverlapsAny(trace_.scheduling.gaps, frame.range);
      if (!is_covered && frame.is_judged()) frame.status = Frame::Status::kPartial;
    }
    RankStreams();
    JudgeFrames(trace_, frames_);
    return std::move(frames_);
  }

 private:
  ProcessId ProcessOf(const Present& present) const {
    return trace_.ProcessOf(present.thread, present.call.start);
  }

  std::string OwnerName(ThreadId thread, Time at) const {
    const ProcessId process = trace_.ProcessOf(thread, at);
    return process == kNone<ProcessId> ? trace_.ThreadName(thread, at) : trace_.ProcessName(process);
  }

  uint32_t AddStream(Source source, std::string name, ProcessId process) {
    frames_.streams.push_back({source, std::move(name), process});
    return static_cast<uint32_t>(frames_.streams.size() - 1);
  }

  void AddWindow(const std::vector<const Present*>& swaps, uint32_t stream) {
    const ProcessId process = frames_.streams[stream].process;
    const Time born = process == kNone<ProcessId> ? kNoTime : trace_.processes[process].start;
    Time last = std::min(std::max(born, trace_.info.range.start), swaps.front()->call.start);
    for (const Present* swap : swaps) {
      const Time end = std::max(last, DoneTimeOf(trace_, *swap));
      const Frame::Status status = swap->follows_loss ? Frame::Status::kPartial : Frame::Status::kOnTime;
      frames_.all.push_back({.range = {std::exchange(last, end), end},
                             .stream = stream,
                             .thread = swap->thread,
                             .present = gpu_.presents.IdOf(*swap),
                             .status = swap == swaps.front() ? Frame::Status::kStartUp : status});
    }
  }

  void AddSwapChain(const std::vector<const Present*>& presents, uint32_t number) {
    FrameStream& stream = frames_.streams[number];
    const auto is_shown = [](const Present* present) { return present->shown != kNoTime; };
    const bool reaches_screen = std::ranges::any_of(presents, is_shown);
    Time last = kNoTime;
    bool is_last_known = false;
    for (const Present* present : presents) {
      if (present->flip != kNone<FlipId>) stream.display = gpu_.flips[present->flip].display;
      Frame frame{.stream = number,
                  .thread = present->thread,
                  .present = gpu_.presents.IdOf(*present),
                  .flip = present->flip};
      const Time end = is_shown(present) ? present->shown : ReadyTimeOf(trace_, *present);
      const bool has_end = !present->dropped && is_shown(present) == reaches_screen && end > last;
      frame.range = {has_end && last != kNoTime ? last : std::min(present->call.start, end), end};
      if (!has_end || !is_last_known)
        frame.status = present->dropped ? Frame::Status::kDropped : Frame::Status::kPartial;
      // One whose fate is not known may have been shown, and then the next frame is shorter than it looks.
      if (!present->dropped) is_last_known = has_end;
      if (has_end) last = end;
      if (stream.opening) frames_.all.push_back(frame);
      if (!stream.opening) stream.opening = frame;
    }
    if (stream.display != kNone<DisplayId>)
      stream.name += fmt::format(" on display {}", gpu_.displays[stream.display].number);
  }

  void AddDisplay(const std::vector<const Flip*>& flips) {
    const uint32_t number = AddStream(Source::kFlips, "", kNone<ProcessId>);
    constexpr size_t kFlipsInTask = 256;
    std::vector<ThreadId> threads(flips.size());
    ParallelFor(flips.size() / kFlipsInTask + 1, [&](size_t task) {
      for (size_t i = task * kFlipsInTask; i < std::min(flips.size(), (task + 1) * kFlipsInTask); ++i)
        threads[i] = SourceOf(trace_, gpu_.flips.IdOf(*flips[i])).thread;
    });
    std::map<ThreadId, size_t> requests;
    for (size_t i = 1; i < flips.size(); ++i) {
      frames_.all.push_back({.range = {flips[i - 1]->shown, flips[i]->shown},
                             .stream = number,
                             .thread = threads[i],
                             .flip = gpu_.flips.IdOf(*flips[i])});
      if (threads[i] != kNone<ThreadId>) ++requests[threads[i]];
    }
    FrameStream& stream = frames_.streams[number];
    const FlipId first = gpu_.flips.IdOf(*flips.front());
    stream.opening = {.range = {flips.front()->shown, flips.front()->shown},
                      .thread = threads.front(),
                      .flip = first,
                      .status = Frame::Status::kPartial};
    stream.display = flips.front()->display;
    stream.name = fmt::format("display {}", gpu_.displays[stream.display].number);
    if (requests.empty()) return;
    const ThreadId usual =
        std::ranges::max_element(requests, {}, [](const auto& entry) { return entry.second; })->first;
    stream.process = trace_.ProcessOf(usual, flips.back()->shown);
    stream.name = fmt::format("{} on {}", OwnerName(usual, flips.back()->shown), stream.name);
  }

  // The recorder's target, then programs before compositors, then by how many frames they have.
  void RankStreams() {
    std::set<ProcessId> compositors;
    for (const Present& present : gpu_.presents) {
      if (present.is_composed() && present.flip != kNone<FlipId>)
        compositors.insert(trace_.ProcessOf(gpu_.flips[present.flip].thread, present.shown));
    }
    std::ranges::stable_sort(frames_.streams, std::greater(), [&](const FrameStream& stream) {
      const bool is_target = target_.contains(stream.process);
      const bool is_program = stream.source != Source::kFlips && !compositors.contains(stream.process);
      return std::tuple(is_target, is_program && stream.frames.size() >= kFewestFrames, stream.frames.size());
    });
    for (uint32_t number = 0; number < frames_.streams.size(); ++number) {
      for (const uint32_t frame : frames_.streams[number].frames) frames_.all[frame].stream = number;
    }
  }

  const Trace& trace_;
  const Gpu& gpu_;
  std::set<ProcessId> target_;
  Frames frames_;
};

// Of the outermost zones that repeat, one that is called a frame, or else the one that takes the most time.
std::optional<StringId> GuessZone(const Trace& trace, const std::set<ProcessId>& only = {}) {
  std::map<StringId, std::pair<size_t, Duration>> totals;
  for (const Zone& zone : trace.zones.all) {
    if (zone.depth > 1 || zone.name == StringId::kEmpty || zone.partial()) continue;
    if (!only.empty() && !only.contains(trace.ProcessOf(zone.thread, zone.range.start))) continue;
    auto& [count, time] = totals[zone.name];
    ++count;
    time = CappedSum(time, zone.range.length());
  }
  std::erase_if(totals, [](const auto& entry) { return entry.second.first < kFewestFrames; });
  if (totals.empty()) return std::nullopt;
  return std::ranges::max_element(totals, {},
                                  [&](const auto& entry) {
                                    return std::pair(Mentions(trace.strings[entry.first], {"frame"}),
                                                     entry.second.second);
                                  })
      ->first;
}

// The steadiest of those that speak of frames or presents.
std::optional<StringId> GuessMark(const Trace& trace) {
  constexpr size_t kFewest = 30;
  std::map<std::pair<StringId, ThreadId>, std::vector<Time>> times;
  for (const Mark& mark : trace.marks) times[{mark.name, mark.thread}].push_back(mark.ts);
  std::optional<StringId> best;
  std::pair<bool, double> best_rank;
  for (const auto& [key, each] : times) {
    if (each.size() < kFewest || !Mentions(trace.strings[key.first], {"frame", "present", "swap"})) continue;
    const std::vector<Duration> gaps = Gaps(each);
    const double unsteadiness = Ratio(Quantile(gaps, 0.75) - Quantile(gaps, 0.25), Median(gaps));
    const std::pair rank(Mentions(trace.strings[key.first], {"present", "swap"}), -unsteadiness);
    if (unsteadiness < 0.5 && (!best || rank > best_rank))
      std::tie(best, best_rank) = std::pair(key.first, rank);
  }
  return best;
}

// The name, without its number, of the zones that seem to be the steps of a loop on CUDA's streams.
std::optional<std::string> GuessStepZone(const Trace& trace) {
  std::map<std::string_view, std::pair<Duration, size_t>> totals;
  for (const Zone& zone : trace.zones.all) {
    if (zone.depth > 1 || zone.partial() || trace.handovers.StallsOf(zone.thread) == nullptr) continue;
    auto& [time, count] = totals[StemOf(trace.strings[zone.name])];
    time = CappedSum(time, zone.range.length());
    ++count;
  }
  // An optimiser's step is only a part of the loop's.
  std::erase_if(totals, [&](const auto& entry) {
    return entry.second.second < 2 || entry.second.first < trace.info.range.length() / 3 ||
           !Mentions(entry.first, {"step", "iter", "batch", "frame"});
  });
  if (totals.empty()) return std::nullopt;
  return std::string(
      std::ranges::max_element(totals, {}, [](const auto& entry) { return entry.second; })->first);
}

// The recorder finds a program's swaps by itself, but only those of its target.
std::string AdviseOnOwnRecording(const Trace& trace) {
  if (trace.info.target_pid == kUnknownId)
    return "The recording was of no program in particular, and has no flips or marked frames. To find a "
           "program's "
           "frames, launch it with `stallscope record -- PROGRAM`, or give its --pid.";
  std::string advice =
      "The recorded program was not seen to draw through OpenGL, Vulkan, SDL, Wayland or X11 images, and "
      "has no zone that repeats ten times.";
  for (const Missing& missing : trace.missing) {
    if (missing.data == Data::kOther && Mentions(missing.what, {"frame", "swap", "probe"}))
      return fmt::format("{} The recording lacks {}", advice, missing.Text());
  }
  advice +=
      " If it handed its window to a process that was already running, record that one with --pid. If it has "
      "another kind of loop, record with --probe FUNCTION for the function that makes one turn of it";
  return advice +
         (trace.zones.all.empty() && trace.marks.empty() ? "." : ", or name a zone or mark with --frames.");
}

}  // namespace

std::string_view NameOf(Frame::Status status) {
  constexpr std::string_view kNames[] = {"on time", "late", "dropped", "partial", "start-up", "shutdown"};
  return kNames[static_cast<size_t>(status)];
}

Result<Frames> FindFrames(const Trace& trace, const FrameOptions& options) {
  Finder finder(trace);
  if (options.zone) {
    const std::optional<StringId> name = trace.strings.Find(*options.zone);
    finder.AddZones(*options.zone);
    if (name && finder.empty()) finder.AddMarks(*name);
    if (finder.empty()) return NoSuchZone(trace, *options.zone);
    return finder.Finish(options, false);
  }
  constexpr const char* kPyTorchStep = "ProfilerStep";
  // A framework's operators repeat too, and its machine may have a display; neither makes its frames.
  const bool has_steps = !ZoneNamesLike(trace, kPyTorchStep).empty();
  if (!trace.handovers.jobs.empty() || (trace.gpu.presents.empty() && has_steps)) {
    if (const std::optional<std::string> step = has_steps ? kPyTorchStep : GuessStepZone(trace))
      finder.AddZones(*step);
    if (!finder.empty() || trace.gpu.presents.empty()) return finder.Finish(options, !has_steps);
  }
  finder.AddSwaps();
  finder.AddPresents();
  finder.AddFlips();
  if (const std::optional<StringId> zone =
          finder.MissesTarget() ? GuessZone(trace, finder.target()) : std::nullopt) {
    finder.AddZones(trace.strings[*zone], finder.empty() ? std::set<ProcessId>() : finder.target());
    return finder.Finish(options, true);
  }
  if (!finder.empty()) return finder.Finish(options, false);
  if (const std::optional<StringId> zone = GuessZone(trace)) {
    finder.AddZones(trace.strings[*zone]);
  } else if (const std::optional<StringId> mark = GuessMark(trace)) {
    finder.AddMarks(*mark);
  }
  return finder.Finish(options, true);
}

TimeRange TurnAt(const Frames& frames, const FrameStream& stream, size_t index) {
  const Frame& frame = frames.all[stream.frames[index]];
  if (frame.zone == kNone<ZoneId> || index + 1 == stream.frames.size()) return frame.range;
  return {frame.range.start, frames.all[stream.frames[index + 1]].range.start};
}

Duration TurnOf(const Frames& frames, const FrameStream& stream) {
  std::vector<Duration> turns;
  for (size_t index = 0; index < stream.frames.size(); ++index) {
    if (frames.all[stream.frames[index]].is_judged()) turns.push_back(TurnAt(frames, stream, index).length());
  }
  return Quantile(std::move(turns), 0.5);
}

std::string AdviseOnMissingFrames(const Trace& trace) {
  if (!trace.handovers.jobs.empty())
    return "No zone looks like a step of a loop. Call the profiler's step() in each, or name its range with "
           "--frames.";
  if (trace.info.recording_version != 0) return AdviseOnOwnRecording(trace);
  std::string advice = "The trace has no presents or flips, and no zone that repeats ten times.";
  if (!trace.zones.all.empty() || !trace.marks.empty())
    advice += " Name the zone or mark that makes a frame with --frames, or in the viewer under Frames.";
  for (const Data data : {Data::kVsyncs, Data::kZones}) {
    if (const Missing* missing = trace.FindMissing(data))
      advice += fmt::format(" For {}, {}.", missing->what, missing->fix);
  }
  return advice;
}

PathTarget TargetOf(const Frames& frames, size_t number) {
  const Frame& frame = frames.all[number];
  return {frame.thread, frame.range, frame.zone, number, frame.present, frame.flip};
}

}  // namespace stallscope

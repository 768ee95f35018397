// A window's swaps, or the frame marks of the program that stand in for them.
#include <fmt/core.h>

#include <map>

#include "analysis/basics/statistics.h"
#include "analysis/graph/flips.h"
#include "analysis/spans/sources.h"

namespace stallscope::spans {
namespace {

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
    const auto [name, count] = LargestOf(by_name);
    if (count >= kFewestFrames) marks[process] = name;
  }
  return marks;
}

// A Vulkan program makes a new swap chain when its window changes. And a library that is loaded late may be
// probed only after the one below it has shown its first pictures.
bool GoesOnFrom(const Present& last, const Present& first) {
  if (last.runtime == first.runtime) return first.runtime == PresentRuntime::kVulkan;
  return last.thread == first.thread && first.call.start - last.call.end < kLongestChangeOfLibrary;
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

void AddWindow(Search& search, const std::vector<const Present*>& swaps, const std::vector<Showing>& showings,
               uint32_t stream) {
  const Gpu& gpu = search.trace.gpu;
  const auto showing_of = [&](const Present* swap) { return showings[Index(gpu.presents.IdOf(*swap))]; };
  // A program that drives its display itself is judged there.
  const bool flips_itself = std::ranges::any_of(swaps, &Showing::is_own, showing_of);
  const ProcessId process = search.frames.streams[stream].process;
  const Time born = process == kNone<ProcessId> ? kNoTime : search.trace.processes[process].start;
  Time last = std::min(std::max(born, search.trace.info.range.start), swaps.front()->call.start);
  for (const Present* swap : swaps) {
    const FlipId flip = showing_of(swap).flip;
    const Time shown = flip == kNone<FlipId> ? kNoTime : gpu.flips[flip].shown;
    const bool ends_at_flip = flips_itself && shown != kNoTime;
    const Time end = std::max(last, ends_at_flip ? shown : DoneTimeOf(search.trace, *swap));
    const bool is_partial = swap->follows_loss || ends_at_flip != flips_itself;
    const Frame::Status status = is_partial ? Frame::Status::kPartial : Frame::Status::kOnTime;
    search.frames.all.push_back({.range = {last, end},
                                 .stream = stream,
                                 .thread = swap->thread,
                                 .present = gpu.presents.IdOf(*swap),
                                 .flip = ends_at_flip ? flip : kNone<FlipId>,
                                 .status = swap == swaps.front() ? Frame::Status::kStartUp : status,
                                 .shown = shown});
    last = end;
    if (shown != kNoTime) search.frames.streams[stream].display = gpu.flips[flip].display;
  }
}

}  // namespace

void AddSwaps(Search& search) {
  std::map<ProcessId, std::vector<const Present*>> swaps;
  for (const Present& present : search.trace.gpu.presents) {
    if (present.is_swap())
      swaps[search.trace.ProcessOf(present.thread, present.call.start)].push_back(&present);
  }
  if (swaps.empty()) return;
  const std::vector<Showing> showings = JoinSwapsToFlips(search.trace);
  const std::map<ProcessId, StringId> marked = FindFrameMarks(search.trace);
  for (const auto& [process, all] : swaps) {
    if (const auto name = marked.find(process); name != marked.end()) {
      AddZones(search, search.trace.strings[name->second], {process});
      continue;
    }
    const std::vector<std::vector<const Present*>> windows = SplitByWindow(all);
    for (const std::vector<const Present*>& window : windows) {
      std::string name = search.OwnerName(window.front()->thread, window.front()->call.start);
      if (windows.size() > 1) name += fmt::format(" (surface {:#x})", window.front()->swapchain);
      AddWindow(search, window, showings, search.AddStream(FrameStream::Source::kSwaps, name, process));
    }
  }
}

}  // namespace stallscope::spans

// The flips of displays that no present accounts for.
#include <fmt/core.h>

#include <map>

#include "analysis/basics/statistics.h"
#include "analysis/graph/flips.h"
#include "analysis/spans/idle_flips.h"
#include "analysis/spans/sources.h"
#include "base/parallel.h"

namespace stallscope::spans {
namespace {

void AddDisplay(Search& search, const std::vector<const Flip*>& flips) {
  const uint32_t number = search.AddStream(FrameStream::Source::kFlips, "", kNone<ProcessId>);
  constexpr size_t kFlipsInTask = 256;
  std::vector<ThreadId> threads(flips.size());
  ParallelFor(flips.size() / kFlipsInTask + 1, [&](size_t task) {
    for (size_t i = task * kFlipsInTask; i < std::min(flips.size(), (task + 1) * kFlipsInTask); ++i)
      threads[i] = SourceOf(search.trace, search.trace.gpu.flips.IdOf(*flips[i])).thread;
  });
  std::map<ThreadId, size_t> requests;
  for (size_t i = 1; i < flips.size(); ++i) {
    search.frames.all.push_back({.range = {flips[i - 1]->shown, flips[i]->shown},
                                 .stream = number,
                                 .thread = threads[i],
                                 .flip = search.trace.gpu.flips.IdOf(*flips[i])});
    if (threads[i] != kNone<ThreadId>) ++requests[threads[i]];
  }
  FrameStream& stream = search.frames.streams[number];
  MarkIdleFlips(search.trace, std::span(search.frames.all).last(flips.size() - 1), search.target);
  const FlipId first = search.trace.gpu.flips.IdOf(*flips.front());
  stream.opening = {.range = {flips.front()->shown, flips.front()->shown},
                    .thread = threads.front(),
                    .flip = first,
                    .status = Frame::Status::kPartial};
  stream.display = flips.front()->display;
  stream.name = fmt::format("display {}", search.trace.gpu.displays[stream.display].number);
  if (requests.empty()) return;
  const ThreadId usual = LargestOf(requests).first;
  stream.process = search.trace.ProcessOf(usual, flips.back()->shown);
  stream.name = fmt::format("{} on {}", search.OwnerName(usual, flips.back()->shown), stream.name);
}

}  // namespace

void AddFlips(Search& search) {
  std::vector<std::vector<const Flip*>> shown(search.trace.gpu.displays.size());
  for (const Flip& flip : search.trace.gpu.flips) {
    if (flip.shown != kNoTime) shown[Index(flip.display)].push_back(&flip);
  }
  for (const Present& present : search.trace.gpu.presents) {
    if (present.flip != kNone<FlipId> && !present.is_composed())
      shown[Index(search.trace.gpu.flips[present.flip].display)].clear();
  }
  for (const Frame& frame : search.frames.all) {
    if (frame.flip != kNone<FlipId> &&
        search.frames.streams[frame.stream].source == FrameStream::Source::kSwaps)
      shown[Index(search.trace.gpu.flips[frame.flip].display)].clear();
  }
  for (std::vector<const Flip*>& flips : shown) {
    std::ranges::stable_sort(flips, {}, &Flip::shown);
    // Linux delivers one flip to each client that asked to hear of that vsync.
    const auto repeats = std::ranges::unique(
        flips, [](const Flip* a, const Flip* b) { return b->shown - a->shown < kOneVsync; });
    flips.erase(repeats.begin(), repeats.end());
    if (flips.size() > 1) AddDisplay(search, flips);
  }
}

}  // namespace stallscope::spans

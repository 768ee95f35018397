// A swap chain's presents, from when one picture was shown to when the next was.
#include <fmt/core.h>

#include <map>

#include "analysis/graph/flips.h"
#include "analysis/spans/sources.h"

namespace stallscope::spans {
namespace {

void AddSwapChain(Search& search, const std::vector<const Present*>& presents, uint32_t number) {
  FrameStream& stream = search.frames.streams[number];
  const auto is_shown = [](const Present* present) { return present->shown != kNoTime; };
  const bool reaches_screen = std::ranges::any_of(presents, is_shown);
  Time last = kNoTime;
  bool is_last_known = false;
  for (const Present* present : presents) {
    if (present->flip != kNone<FlipId>) stream.display = search.trace.gpu.flips[present->flip].display;
    Frame frame{.stream = number,
                .thread = present->thread,
                .present = search.trace.gpu.presents.IdOf(*present),
                .flip = present->flip};
    const Time end = is_shown(present) ? present->shown : ReadyTimeOf(search.trace, *present);
    const bool has_end = !present->dropped && is_shown(present) == reaches_screen && end > last;
    frame.range = {has_end && last != kNoTime ? last : std::min(present->call.start, end), end};
    if (!has_end || !is_last_known)
      frame.status = present->dropped ? Frame::Status::kDropped : Frame::Status::kPartial;
    // One whose fate is not known may have been shown, and then the next frame is shorter than it looks.
    if (!present->dropped) is_last_known = has_end;
    if (has_end) last = end;
    if (stream.opening) search.frames.all.push_back(frame);
    if (!stream.opening) stream.opening = frame;
  }
  if (stream.display != kNone<DisplayId>)
    stream.name += fmt::format(" on display {}", search.trace.gpu.displays[stream.display].number);
}

}  // namespace

void AddPresents(Search& search) {
  std::map<std::pair<ProcessId, uint64_t>, std::vector<const Present*>> chains;
  for (const Present& present : search.trace.gpu.presents) {
    if (!present.is_swap())
      chains[{search.trace.ProcessOf(present.thread, present.call.start), present.swapchain}].push_back(
          &present);
  }
  std::map<ProcessId, int> chains_of_process;
  for (const auto& [key, presents] : chains) ++chains_of_process[key.first];
  for (const auto& [key, presents] : chains) {
    if (presents.size() < 2) continue;
    std::string name = search.OwnerName(presents.front()->thread, presents.front()->call.start);
    if (chains_of_process[key.first] > 1) name += fmt::format(" (swap chain {:#x})", key.second);
    AddSwapChain(search, presents, search.AddStream(FrameStream::Source::kPresents, name, key.first));
  }
}

}  // namespace stallscope::spans

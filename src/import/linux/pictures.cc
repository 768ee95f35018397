#include "import/linux/pictures.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>

namespace stallscope::linux_import {
namespace {

using Calls = std::span<const SwapCall>;

constexpr size_t kFewestPictures = 10;  // Fewer are an icon or a cursor.
// A driver's thread passes a picture on within this time, and in no more pieces than these.
constexpr Duration kLongestEcho = 500 * kMillisecond;
constexpr size_t kMostEchoes = 4;

Time StartOf(const SwapCall& call) { return call.present.call.start; }
auto SurfaceOf(const SwapCall& call) { return std::pair(call.layer, call.present.swapchain); }

std::vector<Calls> SplitBySurface(Calls calls) {
  std::vector<Calls> surfaces;
  for (size_t first = 0, next = 1; first < calls.size(); ++next) {
    if (next < calls.size() && SurfaceOf(calls[next]) == SurfaceOf(calls[first])) continue;
    surfaces.push_back(calls.subspan(first, next - first));
    first = next;
  }
  return surfaces;
}

// Gives the outermost call what those inside it know.
class Unnester {
 public:
  void Add(Calls nest) {
    SwapCall outer = nest.front();
    std::vector<const Present*> timed;
    for (const SwapCall& call : nest) {
      outer.layer = std::min(outer.layer, call.layer);
      // One that was not seen to return lasted at least as long as those inside it.
      if (nest.front().present.call.empty())
        outer.present.call.end = std::max(outer.present.call.end, call.present.call.end);
      if (!call.is_probed) timed.push_back(&call.present);
    }
    const bool is_vulkan = outer.present.runtime == PresentRuntime::kVulkan;
    if (timed.empty()) {
      const auto known = swap_chains_.find(outer.present.swapchain);
      if (is_vulkan && known != swap_chains_.end()) outer.present.swapchain = known->second;
      calls.push_back(outer);
      return;
    }
    // One Vulkan call may present to several swap chains.
    outer.is_timed = is_vulkan;
    for (const Present* present : std::span(timed).first(is_vulkan ? timed.size() : 1)) {
      Present& row = calls.emplace_back(outer).present;
      std::tie(row.job, row.image, row.ready) = std::tuple(present->job, present->image, present->ready);
      if (is_vulkan) row.swapchain = swap_chains_[outer.present.swapchain] = present->swapchain;
    }
  }

  std::vector<SwapCall> calls;

 private:
  std::map<uint64_t, uint64_t> swap_chains_;  // As the Vulkan layer last named a probe's surface.
};

// `later` does not start before `outer`. A call that was not seen to return, as when the program is killed in
// it, is taken to last until its function is called anew. A wrapper passes its call on sooner than that can
// be.
bool Holds(const SwapCall& outer, const SwapCall& later) {
  constexpr Duration kLongestPassingOn = 100 * kMicrosecond;
  if (later.present.thread != outer.present.thread) return false;
  if (!outer.present.call.empty() || outer.layer >= SwapLayer::kCommit)
    return StartOf(later) < outer.present.call.end;
  // A toolkit calls the libraries below it, so its call is of the next picture.
  if (later.layer == SwapLayer::kToolkit && outer.layer != SwapLayer::kToolkit) return false;
  const Duration delay = StartOf(later) - StartOf(outer);
  if (later.present.function != outer.present.function) return delay < kLongestEcho;
  return delay < kLongestPassingOn &&
         (later.present.swapchain == outer.present.swapchain || !later.is_probed);
}

std::vector<SwapCall> Outermost(std::vector<SwapCall> calls) {
  std::ranges::stable_sort(calls, {}, [](const SwapCall& call) {
    return std::tuple(call.present.thread, StartOf(call), -call.present.call.end, !call.is_probed);
  });
  Unnester unnester;
  for (auto first = calls.begin(); first != calls.end();) {
    const auto next =
        std::find_if_not(first + 1, calls.end(), [&](const SwapCall& call) { return Holds(*first, call); });
    unnester.Add({std::exchange(first, next), next});
  }
  return std::move(unnester.calls);
}

// Strips or tiles: the same few places, each as often as the others.
bool IsGrid(Calls images) {
  std::map<uint64_t, size_t> counts;
  for (const SwapCall& image : images) ++counts[image.place];
  size_t most = 0;
  for (const auto& [place, count] : counts) most = std::max(most, count);
  size_t regular = 0;
  for (const auto& [place, count] : counts) regular += count + 1 + most / 10 >= most ? count : 0;
  return most >= kFewestPictures && regular >= images.size() - images.size() / 10 &&
         most >= images.size() / 256;
}

// A quarter of the gaps in which the program spends most of its time. A hitch counts as no more than a slow
// frame.
Duration ShortestPause(Calls images) {
  constexpr Duration kSlowFrame = 50 * kMillisecond;
  std::vector<Duration> gaps;
  Duration rest = 0;
  for (size_t i = 1; i < images.size(); ++i)
    rest += gaps.emplace_back(
        std::clamp<Duration>(StartOf(images[i]) - images[i - 1].present.call.end, 0, kSlowFrame));
  std::ranges::sort(gaps);
  const Duration half = rest / 2;
  for (const Duration gap : gaps) {
    rest -= gap;
    if (rest <= half) return gap / 4;
  }
  return 0;
}

// A picture ends where the program comes back to a place, or, with dirty rectangles, where it pauses.
void JoinImages(Calls images, std::vector<SwapCall>& pictures) {
  const Duration pause = IsGrid(images) ? kMaxTime : ShortestPause(images);
  std::set<uint64_t> places;
  for (const SwapCall& image : images) {
    if (places.empty() || places.contains(image.place) ||
        StartOf(image) - pictures.back().present.call.end >= pause) {
      places.clear();
      pictures.push_back(image);
    }
    places.insert(image.place);
    pictures.back().present.call.Include(image.present.call);
    pictures.back().present.thread = image.present.thread;
  }
}

std::vector<SwapCall> PicturesOf(Calls surface) {
  if (surface.front().layer != SwapLayer::kImage) return {surface.begin(), surface.end()};
  std::vector<SwapCall> pictures;
  JoinImages(surface, pictures);
  return pictures;
}

// Whether these only pass on what a higher layer showed at the times `above`.
bool Echoes(Calls pictures, const std::vector<Time>& above) {
  const size_t close = std::ranges::count_if(pictures, [&](const SwapCall& picture) {
    const auto after = std::ranges::upper_bound(above, StartOf(picture));
    return after != above.begin() && StartOf(picture) - *std::prev(after) < kLongestEcho;
  });
  return close > pictures.size() / 2 && pictures.size() <= kMostEchoes * above.size();
}

}  // namespace

std::vector<SwapCall> ChooseSwaps(std::vector<SwapCall> calls) {
  calls = Outermost(std::move(calls));
  std::ranges::stable_sort(calls, {},
                           [](const SwapCall& call) { return std::pair(SurfaceOf(call), StartOf(call)); });
  const std::vector<Calls> surfaces = SplitBySurface(calls);
  std::vector<std::vector<SwapCall>> pictures;
  size_t most = 0;
  for (const Calls surface : surfaces)
    most = std::max(most, pictures.emplace_back(PicturesOf(surface)).size());

  std::vector<SwapCall> chosen;
  std::vector<Time> above;
  for (size_t i = 0; i < surfaces.size(); ++i) {
    const SwapLayer layer = surfaces[i].front().layer;
    if (i > 0 && layer != surfaces[i - 1].front().layer) {
      above.resize(chosen.size());
      std::ranges::transform(chosen, above.begin(), StartOf);
      std::ranges::sort(above);
    }
    const size_t count = pictures[i].size();
    const bool is_ornament =
        layer >= SwapLayer::kCommit &&
        (count < most / 10 || (count < kFewestPictures && (count < most || layer == SwapLayer::kImage)));
    if (!is_ornament && !Echoes(pictures[i], above))
      chosen.insert(chosen.end(), surfaces[i].begin(), surfaces[i].end());
  }
  return chosen;
}

std::vector<SwapCall> JoinPieces(const std::vector<SwapCall>& calls) {
  std::vector<SwapCall> pictures;
  for (const Calls surface : SplitBySurface(calls))
    std::ranges::move(PicturesOf(surface), std::back_inserter(pictures));
  return pictures;
}

}  // namespace stallscope::linux_import

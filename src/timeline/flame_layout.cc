// Where a flame graph's bars are, and which are folded away.
#include <algorithm>
#include <map>

#include "analysis/basics/statistics.h"
#include "analysis/stacks/thresholds.h"
#include "timeline/flame_picture.h"

namespace stallscope::timeline {
namespace {

using stacks::Call;
using stacks::Flame;

constexpr float kFlameMargin = 8;

// In a narrow picture the legend has a line of its own.
float CaptionHeightOf(const Flame& flame, const FlameOptions& options) {
  if (!options.has_caption) return 0;
  return kFlameCaptionHeight + (flame.is_compared() && options.width < 640 ? 14 : 0);
}

class FlameArranger {
 public:
  FlameArranger(const Flame& flame, const FlameOptions& options)
      : flame_(flame),
        options_(options),
        layout_{.top = CaptionHeightOf(flame, options)},
        first_(std::max(layout_.top, kFlameMargin)),
        rows_(options.folds ? static_cast<size_t>(std::max(1.0F, (options.height - first_) / kFlameRowHeight))
                            : SIZE_MAX),
        right_(std::max(kFlameMargin + 1, options.width - kFlameMargin)),
        scale_(Ratio(1, flame.nodes[options.zoomed].time) * (right_ - kFlameMargin)) {}

  FlameLayout Arrange() {
    std::vector<uint32_t> callers = PathDownTo(options_.zoomed, 0);
    callers.insert(callers.begin(), 0);
    callers.pop_back();
    if (options_.folds) {
      callers.clear();
      FoldAboveCause();
    }
    for (size_t row = 0; row < callers.size(); ++row) AddBar({callers[row], row, kFlameMargin}, right_);
    for (std::vector<Spot> pending{{options_.zoomed, callers.size(), kFlameMargin}}; !pending.empty();) {
      const Spot spot = pending.back();
      pending.pop_back();
      const bool is_folded = options_.folds && IsFolded(spot);
      if (!is_folded) AddBar(spot, spot.left + WidthOf(spot.node));
      Spot next{0, spot.row + (is_folded ? 0 : 1), spot.left, is_folded && spot.node != 0};
      for (const uint32_t child : flame_.ChildrenOf(spot.node)) {
        if (next.row >= rows_ || WidthOf(child) < 1) break;
        next.node = child;
        pending.push_back(next);
        next.left += WidthOf(child);
      }
    }
    layout_.height = std::max(layout_.height, first_) + (options_.folds ? 0 : kFlameMargin);
    return std::move(layout_);
  }

 private:
  struct Spot {
    uint32_t node;
    size_t row;
    double left;
    bool follows_fold = false;
  };

  double WidthOf(uint32_t node) const { return static_cast<double>(flame_.nodes[node].time) * scale_; }

  void AddBar(const Spot& spot, double right) {
    const float top = first_ + static_cast<float>(spot.row) * kFlameRowHeight;
    layout_.bars.push_back(
        {spot.node,
         {static_cast<float>(spot.left), top, static_cast<float>(right), top + kFlameRowHeight},
         spot.follows_fold});
    layout_.height = std::max(layout_.height, top + kFlameRowHeight);
  }

  // Without `outer`, and empty unless `node` lies below it.
  std::vector<uint32_t> PathDownTo(uint32_t node, uint32_t outer) const {
    std::vector<uint32_t> path;
    for (; node > outer; node = flame_.nodes[node].parent) path.push_back(node);
    if (node != outer) path.clear();
    std::ranges::reverse(path);
    return path;
  }

  // Along the longest callees, and counted no further than `most`.
  size_t HeightOf(uint32_t node, size_t most) const {
    size_t height = 1;
    for (; height < most && !flame_.ChildrenOf(node).empty(); ++height) {
      const uint32_t longest = flame_.ChildrenOf(node).front();
      if (flame_.nodes[longest].time < Scaled(flame_.nodes[node].time, stacks::threshold::kWorthARow)) break;
      node = longest;
    }
    return height;
  }

  // First go the callers that have least beside the cause; of those alike, the outermost.
  void FoldAboveCause() {
    const std::vector<uint32_t> path = PathDownTo(flame_.cause, options_.zoomed);
    if (path.empty()) return;
    for (const uint32_t node : path) is_folded_[node] = false;
    const size_t below = std::min(HeightOf(flame_.cause, rows_) - 1, (rows_ - 1) / 2);
    const size_t room = rows_ - below - std::min<size_t>(options_.zoomed, 1);
    std::vector<std::pair<int, uint32_t>> callers;
    for (size_t i = 0; i + 1 < path.size(); ++i) {
      const bool is_landmark = i + 2 == path.size() || !flame_.CallAt(path[i]).is_code();
      const double beside = 1 - Ratio(flame_.nodes[path[i + 1]].time, flame_.nodes[path[i]].time);
      const bool is_task = flame_.CallAt(path[i]).kind == Call::Kind::kTask;
      callers.emplace_back(static_cast<int>(beside * 20) + (is_landmark ? 5 : 0) + (is_task ? 20 : 0),
                           path[i]);
    }
    std::ranges::sort(callers);
    for (size_t i = 0; i < callers.size() && path.size() - i > room; ++i)
      is_folded_[callers[i].second] = true;
  }

  bool IsFolded(const Spot& spot) const {
    if (spot.node == options_.zoomed) return spot.node == 0;
    if (const auto decided = is_folded_.find(spot.node); decided != is_folded_.end()) return decided->second;
    const Flame::Node& node = flame_.nodes[spot.node];
    const Call& call = flame_.CallAt(spot.node);
    if (node.child_count == 0 || (!call.is_code() && call.kind != Call::Kind::kZone)) return false;
    const uint32_t longest = flame_.ChildrenOf(spot.node).front();
    // Both sides of the way into a library say more than the calls further in.
    const auto enters_library = [](const Call& outer, const Call& inner) {
      return outer.owner == code::Owner::kProgram && inner.is_code() && inner.owner != code::Owner::kProgram;
    };
    if (enters_library(call, flame_.CallAt(longest)) || enters_library(flame_.CallAt(node.parent), call))
      return false;
    return flame_.nodes[longest].time >= Scaled(node.time, stacks::threshold::kOnlyPassesOn) &&
           spot.row + HeightOf(spot.node, rows_ + 1) > rows_;
  }

  const Flame& flame_;
  const FlameOptions& options_;
  FlameLayout layout_;
  const float first_;  // The top of the first row.
  const size_t rows_;
  const float right_;
  const double scale_;
  std::map<uint32_t, bool> is_folded_;  // The cause and its callers.
};

}  // namespace

FlameLayout ArrangeFlame(const Flame& flame, const FlameOptions& options) {
  return flame.nodes.empty() ? FlameLayout{} : FlameArranger(flame, options).Arrange();
}

std::optional<uint32_t> FlameLayout::NodeAt(Point point) const {
  const auto bar = std::ranges::find_if(bars, [&](const Bar& each) { return each.box.Contains(point); });
  return bar == bars.end() ? std::nullopt : std::optional(bar->node);
}

const FlameLayout::Bar* FlameLayout::Find(uint32_t node) const {
  const auto bar = std::ranges::find(bars, node, &Bar::node);
  return bar == bars.end() ? nullptr : &*bar;
}

}  // namespace stallscope::timeline

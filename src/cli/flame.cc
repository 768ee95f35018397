#include "cli/flame.h"

#include <fmt/core.h>

#include "analysis/basics/statistics.h"
#include "analysis/spans/frame_name.h"
#include "analysis/stacks/named_stacks.h"
#include "base/text.h"
#include "cli/find_symbols.h"
#include "cli/report.h"
#include "cli/rows.h"
#include "report/flame_text.h"
#include "report/path_text.h"

namespace stallscope::cli {
namespace {

using stacks::Flame;

// Parents before children, without the root. The outermost have depth 0.
template <typename Visit>
void WalkFlame(const Flame& flame, uint32_t deepest, Visit visit) {
  for (std::vector<std::pair<uint32_t, uint32_t>> pending{{0, 0}}; !pending.empty();) {
    const auto [node, depth] = pending.back();
    pending.pop_back();
    if (node != 0) visit(node, depth - 1);
    const std::span<const uint32_t> children = flame.ChildrenOf(node);
    for (size_t i = children.size(); depth < deepest && i-- > 0;)
      pending.emplace_back(children[i], depth + 1);
  }
}

Status SendFlame(const Flame& flame, uint32_t deepest, const SqlSink& sink) {
  sink.on_columns({"id", "parent", "depth", "function", "module", "total_ns", "self_ns", "share", "count",
                   "file", "line", "usual_ns", "growth_ns", "is_guess", "is_cause"});
  WalkFlame(flame, deepest, [&](uint32_t id, uint32_t depth) {
    const Flame::Node& node = flame.nodes[id];
    const stacks::Call& call = flame.CallAt(id);
    sink.on_row({int64_t{id}, node.parent == 0 ? Cell() : int64_t{node.parent}, int64_t{depth}, call.Label(),
                 TextCell(call.module), node.time, node.self, Ratio(node.time, flame.nodes.front().time),
                 node.count, Cell(), Cell(), node.usual, node.growth, int64_t{node.is_guess ? 1 : 0},
                 int64_t{node.is_cause ? 1 : 0}});
  });
  return Done{};
}

}  // namespace

Result<Flame> FindLateFlame(const Trace& trace, const Arguments& arguments, const FrameOptions& options,
                            size_t number) {
  Result<Frames> frames = FindFrames(trace, options);
  if (!frames) return frames.error();
  if (const Status checked = CheckFrameNumber(trace, *frames, number); !checked) return checked.error();
  const std::string name = FrameName(trace, *frames, number);
  if (!frames->all[number].is_late()) return Error{name + " was not late, so nothing is known to have grown"};
  const Explanation explanation = ExplainWithSymbols(trace, std::move(*frames), arguments);
  Flame flame = stacks::FlameOfFrame(trace, explanation, number);
  if (!flame.unnamed_code.empty()) FindSymbols(trace, flame.unnamed_code, arguments);
  if (HasNewNames(trace, flame.unnamed_code)) flame = stacks::FlameOfFrame(trace, explanation, number);
  if (flame.empty()) return Error{"the trace has no stacks and no zones on the path of " + name};
  if (!flame.is_compared()) return Error{"the trace has nothing usual to compare with " + name};
  return flame;
}

Status PrintFlame(const Flame& flame, const Arguments& arguments, uint32_t deepest, bool all) {
  constexpr uint32_t kDeepestIndent = 80;
  if (!arguments.is_for_person())
    return PrintRows(arguments, [&](const SqlSink& sink) { return SendFlame(flame, deepest, sink); });
  fmt::print("{}\n\n", Printable(CaptionOf(flame)));
  TextTable table;
  table.Add({"Time", "Usually", "Grew by", "Samples", "Function"});
  bool has_guess = false;
  WalkFlame(flame, deepest, [&](uint32_t id, uint32_t depth) {
    const Flame::Node& node = flame.nodes[id];
    if (!all && id != flame.cause && node.time < flame.nodes.front().time / 100) return;
    has_guess = has_guess || node.is_guess;
    const std::string label = flame.CallAt(id).Label();
    table.Add({FormatDuration(node.time), node.usual == 0 ? "" : FormatDuration(node.usual), GrowthText(node),
               node.count == 0 ? "" : FormatCount(node.count),
               std::string(std::min(depth, kDeepestIndent), ' ') + (all ? label : stacks::Shortened(label)) +
                   (node.is_cause ? "  <- the cause" : "")});
  });
  table.Print("rrrr");
  if (has_guess) fmt::print("\nA question mark means that there are too few samples to be sure.");
  if (!all) fmt::print("\nRows under 1% are left out; --all lists them.");
  if (has_guess || !all) fmt::print("\n");
  return Done{};
}

}  // namespace stallscope::cli

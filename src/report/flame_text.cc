#include "report/flame_text.h"

#include <fmt/core.h>

#include "analysis/stacks/named_stacks.h"
#include "report/words.h"

namespace stallscope::stacks {
namespace {

// As the subject of a sentence.
std::string SubjectAt(const Flame& flame, uint32_t node) {
  const Call& call = flame.CallAt(node);
  if (call.kind == Call::Kind::kTask) return "The time of " + call.name;
  if (call.kind != Call::Kind::kState) return ShortNameOf(call);
  const Call& outer = flame.CallAt(flame.nodes[node].parent);
  return outer.kind == Call::Kind::kState ? outer.name + " " + call.name : call.name;
}

}  // namespace

std::string ShortNameOf(const Call& call) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  if (call.kind != Call::Kind::kFunction) return call.name;
  std::string name = call.name;
  for (size_t at = 0; (at = name.find(kUnnamed, at)) != std::string::npos;) name.erase(at, kUnnamed.size());
  const bool has_empty_list = name.ends_with("()") && !name.ends_with("operator()");
  return Shortened(has_empty_list ? name.substr(0, name.size() - 2) : name);
}

std::string CaptionOf(const Flame& flame) {
  const Flame::Node& root = flame.nodes.front();
  if (!flame.is_compared()) {
    const bool has_code = std::ranges::any_of(flame.calls, &Call::is_code);
    return fmt::format("Where {} went, by {}{}.", FormatDuration(root.time), has_code ? "call stack" : "zone",
                       root.count > 0 ? ", from " + Counted(root.count, "sample") : "");
  }
  const std::string usual = Counted(flame.usual_frames, fmt::format("usual {}", NounOf(flame.unit)));
  const Flame::Node& cause = flame.nodes[flame.cause];
  if (flame.cause == 0 || cause.growth == 0)
    return fmt::format("No single call stands out against {}.", usual);
  if (cause.is_guess) {
    return fmt::format("{} may have grown by {}, but that rests on only {}.", SubjectAt(flame, flame.cause),
                       FormatDuration(cause.growth), Counted(cause.count, "sample"));
  }
  return fmt::format("{} grew by {} against {}.", SubjectAt(flame, flame.cause), FormatDuration(cause.growth),
                     usual);
}

std::string GrowthText(const Flame::Node& node) {
  return node.growth == 0 ? "" : "+" + FormatDuration(node.growth) + (node.is_guess ? "?" : "");
}

}  // namespace stallscope::stacks

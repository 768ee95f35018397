#include "report/flame_text.h"

#include <fmt/core.h>

#include "analysis/stacks/named_stacks.h"
#include "report/words.h"

namespace stallscope::stacks {
namespace {

// As the subject of a sentence: "Physics", or "The time waiting for I/O in Load".
std::string SubjectAt(const Flame& flame, uint32_t node, bool is_in_one_place) {
  if (flame.CallAt(node).kind == Call::Kind::kTask) return "The time of " + flame.CallAt(node).name;
  if (flame.CallAt(node).kind != Call::Kind::kState) return ShortNameOf(flame.CallAt(node));
  std::string states;
  for (; flame.CallAt(node).kind == Call::Kind::kState; node = flame.nodes[node].parent) {
    const std::string& name = flame.CallAt(node).name;
    states.insert(0, " " + name.substr(1, name.size() - 2));
  }
  const bool has_place = is_in_one_place && flame.CallAt(node).kind != Call::Kind::kTask;
  return "The time" + states + (has_place ? " in " + ShortNameOf(flame.CallAt(node)) : "");
}

// A finding counts the core that grown work had to share as that work's, but the graph shows it apart.
std::string LargerBeside(const Flame& flame, Duration growth) {
  std::vector<bool> is_inside(flame.nodes.size());
  uint32_t largest = 0;
  for (uint32_t id = 1; id < flame.nodes.size(); ++id) {
    const Flame::Node& node = flame.nodes[id];
    is_inside[id] = node.is_cause || is_inside[node.parent];
    if (is_inside[id] || flame.CallAt(id).kind != Call::Kind::kState || node.growth <= growth) continue;
    if (id != flame.nodes[flame.cause].parent && (largest == 0 || node.growth > flame.nodes[largest].growth))
      largest = id;
  }
  if (largest == 0) return {};
  return fmt::format(" {} grew by {}.", SubjectAt(flame, largest, false),
                     FormatDuration(flame.nodes[largest].growth));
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
  Flame::Node cause;
  size_t places = 0;
  for (const Flame::Node& node : flame.nodes) {
    if (!node.is_cause || node.growth == 0) continue;
    ++places;
    cause.growth += node.growth;
    cause.count += node.count;
  }
  if (places == 0) return fmt::format("No single call stands out against {}.", usual);
  const std::string subject = SubjectAt(flame, flame.cause, places == 1);
  const std::string growth =
      FormatDuration(cause.growth) + (places > 1 ? " in " + Counted(places, "place") : "");
  if (flame.nodes[flame.cause].is_guess)
    return fmt::format("{} may have grown by {}, but that rests on only {}.", subject, growth,
                       Counted(cause.count, "sample"));
  return fmt::format("{} grew by {} against {}.{}", subject, growth, usual,
                     LargerBeside(flame, cause.growth));
}

std::string GrowthText(const Flame::Node& node) {
  return node.growth == 0 ? "" : "+" + FormatDuration(node.growth) + (node.is_guess ? "?" : "");
}

}  // namespace stallscope::stacks

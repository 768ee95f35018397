#include "analysis/stacks/flame.h"

#include <algorithm>

#include "analysis/stacks/profile.h"

namespace stallscope::stacks {
namespace {

Call CallOf(const Function& function) {
  Call call{function.label,       Call::Kind::kState, function.module,
            code::Owner::kNobody, function.file,      function.line};
  if (function.kind == Function::Kind::kUnnamed) call.kind = Call::Kind::kUnnamed;
  if (function.kind == Function::Kind::kNamed) {
    call.kind = Call::Kind::kFunction;
    if (call.name != call.module) call.name.erase(0, call.module.size() + 1);
  }
  return call;
}

}  // namespace

bool Flame::empty() const {
  return std::ranges::none_of(children, [this](uint32_t node) {
    return CallAt(node).is_code() || CallAt(node).kind == Call::Kind::kZone;
  });
}

std::vector<std::string> Flame::PathTo(uint32_t node) const {
  std::vector<std::string> labels;
  for (; node != 0; node = nodes[node].parent) labels.push_back(CallAt(node).Label());
  std::ranges::reverse(labels);
  return labels;
}

uint32_t Flame::Follow(const std::vector<std::string>& labels) const {
  uint32_t node = 0;
  for (const std::string& label : labels) {
    const std::span<const uint32_t> callees = ChildrenOf(node);
    const auto callee =
        std::ranges::find(callees, label, [this](uint32_t each) { return CallAt(each).Label(); });
    if (callee == callees.end()) break;
    node = *callee;
  }
  return node;
}

void Flame::LinkChildren() {
  for (uint32_t node = 1; node < nodes.size(); ++node) {
    if (nodes[node].time > 0) children.push_back(node);
  }
  const auto key = [this](uint32_t node) {
    return std::tuple(nodes[node].parent, -nodes[node].time, std::string_view(CallAt(node).name), node);
  };
  std::ranges::sort(children, {}, key);
  for (uint32_t place = 0; place < children.size(); ++place) {
    Node& parent = nodes[nodes[children[place]].parent];
    if (parent.child_count++ == 0) parent.first_child = place;
  }
}

Flame FlameOfProfile(const Profile& profile) {
  constexpr const char* kCounted[] = {"Samples", "Waits", "Samples and segments"};
  Flame flame{.counted = kCounted[static_cast<size_t>(profile.query.measure)]};
  for (const Function& function : profile.names->functions) flame.calls.push_back(CallOf(function));
  for (const Profile::Node& node : profile.nodes)
    flame.nodes.push_back(
        {node.parent, Index(node.function), node.total.time, node.self.time, node.total.count});
  flame.LinkChildren();
  return flame;
}

}  // namespace stallscope::stacks

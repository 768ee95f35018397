#include "analysis/stacks/call_tree.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

namespace stallscope::stacks {
namespace {

// Visits the nodes that have no ancestor of the same function.
template <typename Visit>
void ForEachOutermost(const Profile& profile, Visit visit) {
  std::vector<uint32_t> open(profile.names->functions.size());
  for (uint32_t node = profile.nodes.front().first_child; node != 0;) {
    if (open[Index(profile.nodes[node].function)]++ == 0) visit(node);
    uint32_t next = profile.nodes[node].first_child;
    for (; next == 0 && node != 0; node = profile.nodes[node].parent) {
      --open[Index(profile.nodes[node].function)];
      next = profile.nodes[node].next_sibling;
    }
    node = next;
  }
}

}  // namespace

CallTree::CallTree(std::shared_ptr<const Profile> profile, Shape shape, FunctionId function)
    : profile_(std::move(profile)), shape_(shape) {
  const std::vector<Profile::Node>& nodes = profile_->nodes;
  Entry& root = rows_.emplace_back(Entry{{.function = nodes.front().function, .total = profile_->total()}});
  if (shape == Shape::kTopDown) {
    root.shares = {{0, profile_->total()}};
  } else if (shape == Shape::kFunctions) {
    ListFunctions();
  } else if (shape == Shape::kBottomUp) {
    std::vector<Share> leaves;
    for (uint32_t node = 1; node < nodes.size(); ++node) {
      if (!nodes[node].self.empty()) leaves.push_back({node, nodes[node].self});
    }
    AddChildren(0, leaves);
  } else {
    root.row = {function};
    ForEachOutermost(*profile_, [&](uint32_t node) {
      if (nodes[node].function != function) return;
      root.shares.push_back({node, nodes[node].total});
      root.row.total += nodes[node].total;
      if (!goes_up()) root.row.self += nodes[node].self.time;
    });
  }
  ChildrenOf(0);
}

void CallTree::ListFunctions() {
  const std::vector<Profile::Node>& nodes = profile_->nodes;
  std::vector<Share> calls;
  ForEachOutermost(*profile_, [&](uint32_t node) { calls.push_back({node, nodes[node].total}); });
  AddChildren(0, calls);
  std::vector<Weight> self(profile_->names->functions.size());
  for (const Profile::Node& node : nodes) self[Index(node.function)] += node.self;
  for (size_t row = 1; row < rows_.size(); ++row) {
    rows_[row].row.self = self[Index(rows_[row].row.function)].time;
    rows_[row].shares = {};
  }
}

std::vector<CallTree::Share> CallTree::Neighbours(const std::vector<Share>& shares) const {
  const std::vector<Profile::Node>& nodes = profile_->nodes;
  std::vector<Share> next;
  for (const Share& share : shares) {
    if (goes_up()) {
      if (nodes[share.node].parent != 0) next.push_back({nodes[share.node].parent, share.weight});
      continue;
    }
    for (uint32_t child = nodes[share.node].first_child; child != 0; child = nodes[child].next_sibling)
      next.push_back({child, nodes[child].total});
  }
  return next;
}

void CallTree::AddChildren(uint32_t parent, const std::vector<Share>& shares) {
  std::vector<Entry> children;
  std::unordered_map<FunctionId, size_t> numbers;
  for (const Share& share : shares) {
    const Profile::Node& node = profile_->nodes[share.node];
    const auto [entry, is_new] = numbers.try_emplace(node.function, children.size());
    if (is_new) children.push_back({{node.function, parent, 0, rows_[parent].row.depth + 1}});
    Entry& child = children[entry->second];
    child.row.total += share.weight;
    if (!goes_up()) child.row.self = CappedSum(child.row.self, node.self.time);
    child.shares.push_back(share);
  }
  std::ranges::sort(children, [this](const Entry& a, const Entry& b) {
    if (a.row.total.time != b.row.total.time) return a.row.total.time > b.row.total.time;
    return profile_->FunctionOf(a.row.function).label < profile_->FunctionOf(b.row.function).label;
  });
  rows_[parent].children = {static_cast<uint32_t>(rows_.size()), static_cast<uint32_t>(children.size())};
  uint32_t position = 0;
  for (Entry& child : children) rows_.emplace_back(std::move(child)).row.position = position++;
}

bool CallTree::HasChildren(uint32_t row) const {
  if (rows_[row].children) return rows_[row].children->count > 0;
  return std::ranges::any_of(rows_[row].shares, [this](const Share& share) {
    const Profile::Node& node = profile_->nodes[share.node];
    return (goes_up() ? node.parent : node.first_child) != 0;
  });
}

CallTree::Children CallTree::ChildrenOf(uint32_t row) {
  if (!rows_[row].children) AddChildren(row, Neighbours(std::exchange(rows_[row].shares, {})));
  return *rows_[row].children;
}

std::vector<std::string> CallTree::PathTo(uint32_t row) const {
  std::vector<std::string> labels(rows_[row].row.depth);
  for (; row != 0; row = rows_[row].row.parent) labels[rows_[row].row.depth - 1] = FunctionAt(row).label;
  return labels;
}

uint32_t CallTree::Follow(const std::vector<std::string>& labels) {
  uint32_t row = 0;
  for (const std::string& label : labels) {
    const auto [first, count] = ChildrenOf(row);
    uint32_t child = first;
    while (child < first + count && FunctionAt(child).label != label) ++child;
    if (child == first + count) break;
    row = child;
  }
  return row;
}

uint32_t CallTree::FindMatch(const std::vector<bool>& functions, size_t nth) {
  std::vector<uint32_t> found;
  if (shape_ != Shape::kTopDown) {
    Walk(0, 1, [&](uint32_t row) {
      if (functions[Index(rows_[row].row.function)]) found.push_back(row);
    });
    return found.empty() ? 0 : found[nth % found.size()];
  }
  for (uint32_t node = 1; node < profile_->nodes.size(); ++node) {
    if (functions[Index(profile_->nodes[node].function)]) found.push_back(node);
  }
  if (found.empty()) return 0;
  const auto chosen = found.begin() + static_cast<std::ptrdiff_t>(nth % found.size());
  std::ranges::nth_element(found, chosen, {}, [this](uint32_t node) {
    return std::pair(-profile_->nodes[node].total.time, node);
  });
  std::vector<std::string> labels;
  for (uint32_t node = *chosen; node != 0; node = profile_->nodes[node].parent)
    labels.push_back(profile_->FunctionOf(profile_->nodes[node].function).label);
  std::ranges::reverse(labels);
  return Follow(labels);
}

void CallTree::Walk(Duration shortest, uint32_t deepest, const std::function<void(uint32_t)>& visit) {
  for (std::vector<uint32_t> pending{0}; !pending.empty();) {
    const uint32_t row = pending.back();
    pending.pop_back();
    if (row != 0) visit(row);
    if (rows_[row].row.depth >= deepest) continue;
    const auto [first, count] = ChildrenOf(row);
    for (uint32_t child = first + count; child-- > first;) {
      if (rows_[child].row.total.time >= shortest) pending.push_back(child);
    }
  }
}

Result<FunctionId> FindFunction(const std::shared_ptr<const Profile>& profile, std::string_view text) {
  constexpr size_t kMostListed = 8;
  CallTree list(profile, Shape::kFunctions);
  const std::vector<bool> matches = profile->names->Matching(text);
  std::vector<FunctionId> exact;
  std::vector<FunctionId> partial;
  list.Walk(0, 1, [&](uint32_t row) {
    const Function& function = list.FunctionAt(row);
    if (function.label == text || function.label == fmt::format("{}!{}", function.module, text))
      exact.push_back(list[row].function);
    if (matches[Index(list[row].function)]) partial.push_back(list[row].function);
  });
  const std::vector<FunctionId>& found = exact.empty() ? partial : exact;
  if (found.size() == 1) return found.front();
  if (found.empty()) return Error{fmt::format("no function in these stacks has \"{}\" in its name", text)};
  std::vector<std::string_view> labels;
  for (size_t i = 0; i < std::min(found.size(), kMostListed); ++i)
    labels.emplace_back(profile->FunctionOf(found[i]).label);
  return Error{fmt::format("\"{}\" fits {} functions; those with the most time are: {}", text, found.size(),
                           fmt::join(labels, ", "))};
}

}  // namespace stallscope::stacks

#include "analysis/stacks/calls.h"

#include <algorithm>

#include "analysis/code/place.h"
#include "analysis/code/unknown_code.h"

namespace stallscope::stacks {
namespace {

using code::Owner;
using code::Routine;

std::span<const Routine* const> WithoutKernel(std::span<const Routine* const> calls) {
  const auto kernel = std::ranges::find(calls, Owner::kKernel, &Routine::owner);
  return kernel == calls.begin() ? calls : std::span(calls.begin(), kernel);
}

Call UnknownCode() { return {std::string(code::kUnknownCodeName), Call::Kind::kUnnamed}; }

// `caller` is the last call that was kept.
bool IsInsideLibrary(const Routine& routine, const Call& caller) {
  return caller.kind == Call::Kind::kFunction && routine.owner == caller.owner &&
         routine.owner == Owner::kRuntime;
}

}  // namespace

std::string Call::Label() const {
  return kind == Kind::kFunction && !module.empty() && name != module ? module + "!" + name : name;
}

CallTrie::CallTrie() : nodes(1) { Intern({"all", Call::Kind::kTask}); }

uint32_t CallTrie::Intern(const Call& call) {
  const auto [entry, is_new] = numbers_.try_emplace(call, calls.size());
  if (is_new) calls.push_back(call);
  return entry->second;
}

uint32_t CallTrie::Intern(const Routine& routine) {
  const auto [entry, is_new] = of_routine_.try_emplace(&routine);
  if (!is_new) return entry->second;
  if (routine.owner == Owner::kNobody) return entry->second = Intern(UnknownCode());
  const bool has_name = routine.is_named || std::ranges::count(apart_, routine.name) > 0;
  return entry->second = Intern({has_name ? routine.name : routine.module,
                                 routine.is_named ? Call::Kind::kFunction : Call::Kind::kUnnamed,
                                 routine.module, routine.owner});
}

uint32_t CallTrie::ChildOf(uint32_t parent, uint32_t call) {
  const auto [entry, is_new] = children_.try_emplace(uint64_t{parent} << 32 | call, nodes.size());
  if (is_new) nodes.push_back({parent, call, nodes[parent].depth + 1});
  return entry->second;
}

uint32_t CallTrie::Child(uint32_t parent, const Call& call) { return ChildOf(parent, Intern(call)); }

uint32_t CallTrie::Extend(uint32_t parent, const code::CallChain& chain, Depth depth) {
  std::span<const Routine* const> routines = chain.calls;
  if (routines.empty()) return Child(parent, UnknownCode());
  if (depth != Depth::kWhole) routines = WithoutKernel(routines);
  if (depth == Depth::kOutline && !chain.is_cut_short) {
    while (routines.size() > 1 && code::StartsThread(*routines.front())) routines = routines.subspan(1);
  }
  // The outline has too few rows to spend one on this.
  uint32_t node = chain.is_cut_short && depth != Depth::kOutline
                      ? Child(parent, {std::string(kCutShortName), Call::Kind::kUnnamed})
                      : parent;
  for (const Routine* routine : routines) {
    const uint32_t call = Intern(*routine);
    if (!routine->is_named && nodes[node].call == call) continue;
    if (depth == Depth::kOutline && IsInsideLibrary(*routine, CallAt(node))) continue;
    node = ChildOf(node, call);
  }
  return node;
}

uint32_t CallTrie::CommonCaller(uint32_t one, uint32_t other) const {
  while (one != other) {
    uint32_t& deeper = nodes[one].depth >= nodes[other].depth ? one : other;
    deeper = nodes[deeper].parent;
  }
  return one;
}

}  // namespace stallscope::stacks

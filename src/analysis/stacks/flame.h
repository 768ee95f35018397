// Time by call stack, as a flame graph shows it: under each thread its zones, under those its samples' stacks
// and those of its waits, and last what it waited for. A late frame's also has what is usual, and what grew.
//
// None needs an index. Each costs a pass over the trace's zones, and the samples and segments that it adds
// up.
#pragma once

#include "analysis/causes/path_account.h"
#include "analysis/stacks/calls.h"

namespace stallscope::stacks {

struct Profile;

struct Flame {
  // A parent comes before its children. Node 0 is the root. Times include the children's.
  struct Node {
    uint32_t parent = 0;
    uint32_t call = 0;
    Duration time = 0;
    Duration self = 0;
    int64_t count = 0;  // Of samples, unless `counted` says otherwise.
    Duration usual = 0;
    Duration growth = 0;       // 0 if it is too little to matter, or within what chance does to samples.
    bool is_guess = false;     // The growth rests on so few samples that chance could have made it.
    bool is_cause = false;     // The finding names it. It may be in several places, but never below itself.
    uint32_t first_child = 0;  // Into `children`.
    uint32_t child_count = 0;
  };

  // It has no function and no zone, and so says nothing that the path does not.
  bool empty() const;
  bool is_compared() const { return usual_frames > 0; }
  const Call& CallAt(uint32_t node) const { return calls[nodes[node].call]; }
  // The longest first. Nodes that have time only in usual frames are nobody's children.
  std::span<const uint32_t> ChildrenOf(uint32_t node) const {
    return std::span(children).subspan(nodes[node].first_child, nodes[node].child_count);
  }
  // The labels that lead from the root to a node; and back, as far as they lead. They outlast a flame.
  std::vector<std::string> PathTo(uint32_t node) const;
  uint32_t Follow(const std::vector<std::string>& labels) const;
  // Once the nodes have their times.
  void LinkChildren();

  std::vector<Call> calls;
  std::vector<Node> nodes;
  std::vector<uint32_t> children;
  uint32_t cause = 0;  // Of the nodes that the finding names, the one that grew most; 0 if there is none.
  size_t usual_frames = 0;
  Unit unit = Unit::kFrame;
  const char* counted = "Samples";
  std::vector<CodeSite> unnamed_code;  // Of the stacks that were read.
};

// A late frame, request or step is compared with those that its causes were compared with. Any other, a stall
// and a command are not.
Flame FlameOfFrame(const Trace& trace, const Explanation& explanation, size_t number);
// The same for a path that has been walked. Without the `frames` that it is of, nothing is compared.
Flame FlameOfAccount(const Trace& trace, const PathAccount& account, const Frames* frames);
Flame FlameOfPath(const Trace& trace, const CriticalPath& path);
// What the threads themselves did, on a path or not.
Flame FlameOfRange(const Trace& trace, std::span<const ThreadId> threads, TimeRange range);
// Its calls are numbered as the profile's functions.
Flame FlameOfProfile(const Profile& profile);

}  // namespace stallscope::stacks

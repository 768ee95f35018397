// Every object of a trace under its owner: adapters with their queues, displays and memory, then processes
// with their devices and contexts. Building it takes time in proportion to the packets.
#pragma once

#include <span>

#include "analysis/objects/object_ref.h"

namespace stallscope {

class ObjectTree {
 public:
  using Node = uint32_t;
  static constexpr Node kRoot = 0;
  // Longer lists are split into folders, which a window can open at once.
  static constexpr size_t kMostInFolder = 1000;

  explicit ObjectTree(const Trace& trace);

  std::span<const Node> ChildrenOf(Node node) const {
    return std::span(children_).subspan(first_child_[node], first_child_[node + 1] - first_child_[node]);
  }
  Node ParentOf(Node node) const { return nodes_[node].parent; }
  size_t PlaceAmongSiblings(Node node) const;
  // Nothing for a folder.
  std::optional<ObjectRef> ObjectAt(Node node) const;
  std::string LabelOf(Node node) const;
  // Looks at every node.
  std::optional<Node> Find(ObjectRef ref) const;

 private:
  struct Entry {
    ObjectRef ref;  // A folder's id is into `folders_`.
    Node parent = kRoot;
    bool is_folder = false;
  };

  Node Add(Node parent, ObjectRef ref);
  Node AddFolder(Node parent, std::string label);
  void AddList(Node parent, const char* title, const std::vector<ObjectRef>& refs);
  void AddAdapters();
  void AddProcesses();
  void IndexChildren();

  const Trace& trace_;
  std::vector<Entry> nodes_;
  std::vector<std::string> folders_;
  std::vector<Node> children_;
  std::vector<uint32_t> first_child_;  // By node, with one more at the end.
};

// For a trace whose tree is empty: why, and what to record.
std::string WhyNoObjects(const Trace& trace);

}  // namespace stallscope

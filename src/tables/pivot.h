// A query's rows as a tree of groups with their aggregates. It takes one scan, and memory for each group but
// none for each row.
#pragma once

#include "base/key_map.h"
#include "tables/query.h"

namespace stallscope::tables {

class Pivot {
 public:
  static constexpr uint32_t kRoot = 0;
  struct Node {
    Code code = kNull;
    uint32_t parent = kRoot;  // Always an earlier node.
    uint32_t level = 0;       // Into the query's groups. All frames of a stack have the same.
    uint64_t rows = 0;
    uint64_t own_rows = 0;  // Those in none of its children.
  };

  // Null if it was stopped.
  static std::shared_ptr<const Pivot> Build(TableQuery query, const Watcher& watcher = NeverStop);

  const TableQuery& query() const { return query_; }
  const std::vector<Node>& nodes() const { return nodes_; }
  // In no order.
  std::span<const uint32_t> ChildrenOf(uint32_t node) const;
  // Leaves the first `limit` in the query's order.
  void Sort(std::vector<uint32_t>& nodes, size_t limit = SIZE_MAX) const;

  std::string LabelOf(uint32_t node) const;
  // The node's value in the query's group `level`, which is null for a level below its own.
  Cell KeyOf(uint32_t node, size_t level) const;
  Cell ValueOf(uint32_t node, size_t measure) const;
  std::string TextOf(uint32_t node, size_t measure) const;

  // For each row of a batch from a scan of this query, the node whose own row it is.
  void NodesOf(const Batch& batch, uint32_t* nodes) const;

 private:
  struct Total {
    double sum = 0;
    uint64_t count = 0;  // Of the values that are not null.
    Code low = INT64_MAX;
    Code high = INT64_MIN;

    void Add(const Total& other);
  };
  struct Tally {
    const TableColumn* column;
    bool counts_values;  // For Aggregate::kUnique.
    std::vector<Total> totals;
    KeyMap values;
    std::vector<uint64_t> unique;
  };
  class Collector;

  void Merge(const Collector& collector, KeyMap& tree);
  uint32_t AddNode(KeyMap& tree, uint32_t parent, uint32_t level, Code code);
  void RollUp();

  TableQuery query_;
  std::vector<Node> nodes_{1};
  std::vector<Tally> tallies_;
  std::vector<size_t> tally_of_;  // By measure.
  // Paths of codes, one for each group column, in which a stack is one step. Path 0 is the empty one.
  KeyMap paths_;
  std::vector<uint32_t> node_of_path_{kRoot};
  std::vector<uint32_t> children_;
  std::vector<uint32_t> first_child_;
};

}  // namespace stallscope::tables

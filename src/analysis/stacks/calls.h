// Call stacks as a person reads them, gathered in one tree. The names are those that findings use.
#pragma once

#include <map>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/code/stack_reader.h"

namespace stallscope::stacks {

// Or whatever else a bar stands for.
struct Call {
  enum class Kind : uint8_t { kFunction, kUnnamed, kZone, kState, kTask };

  std::string name;  // Of unnamed code, mostly just its module.
  Kind kind = Kind::kState;
  std::string module;
  code::Owner owner = code::Owner::kNobody;
  std::string file;
  uint32_t line = 0;

  bool is_code() const { return kind == Kind::kFunction || kind == Kind::kUnnamed; }
  // "module!function", or just the name.
  std::string Label() const;
  auto operator<=>(const Call&) const = default;
};

// How much of a stack is kept. At every depth, unnamed calls of one module in a row become one.
enum class Depth : uint8_t {
  kWhole,
  kUserSpace,  // Without the kernel's calls, unless it has no others.
  kOutline,    // Also without what starts a thread, and with only the call by which a library was entered.
};

class CallTrie {
 public:
  // A parent comes before its children. Node 0 is the root.
  struct Node {
    uint32_t parent = 0;
    uint32_t call = 0;
    uint32_t depth = 0;
  };

  CallTrie();

  uint32_t Child(uint32_t parent, const Call& call);
  // The node of the innermost call. The chain's routines must outlast the last use of this function.
  uint32_t Extend(uint32_t parent, const code::CallChain& chain, Depth depth);
  // An unnamed function that a finding names by its place, and that therefore stays by itself.
  void KeepApart(std::string name) { apart_.push_back(std::move(name)); }

  uint32_t CommonCaller(uint32_t one, uint32_t other) const;
  const Call& CallAt(uint32_t node) const { return calls[nodes[node].call]; }

  std::vector<Node> nodes;
  std::vector<Call> calls;

 private:
  uint32_t Intern(const Call& call);
  uint32_t Intern(const code::Routine& routine);
  uint32_t ChildOf(uint32_t parent, uint32_t call);

  std::vector<std::string> apart_;
  std::map<Call, uint32_t> numbers_;
  std::unordered_map<const code::Routine*, uint32_t> of_routine_;
  std::unordered_map<uint64_t, uint32_t> children_;
};

}  // namespace stallscope::stacks

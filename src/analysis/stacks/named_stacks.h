// The index's tree under the names that are known now: addresses of one function become one node, and an
// inlined call becomes a node of its own.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "analysis/path/critical_path.h"
#include "analysis/stacks/stack_index.h"

namespace stallscope::stacks {

// What tells one frame from another.
enum class Detail : uint8_t { kFunction, kLine, kModule };

enum class FunctionId : uint32_t {};

// Or a line, a module, a process or a state: whatever a frame stands for.
struct Function {
  enum class Kind : uint8_t { kNamed, kUnnamed, kNotCode };

  std::string label;  // "module!function", "module+0x1a0", "game (1234)" or "[ready]".
  std::string module;
  std::string file;
  uint32_t line = 0;  // Only with Detail::kLine.
  Kind kind = Kind::kNotCode;
  bool in_kernel = false;
};

struct NamedStacks {
  // A parent comes before its children. Node 0 is the root.
  struct Node {
    uint32_t parent = 0;
    FunctionId function{};
  };

  // By function: whether its label holds `text`, in either case. All false for an empty text.
  std::vector<bool> Matching(std::string_view text) const;

  std::shared_ptr<const StackIndex> index;
  Detail detail = Detail::kFunction;
  uint64_t symbols_version = 0;  // FoundSymbols::version()
  Table<FunctionId, Function> functions;
  std::vector<Node> nodes;
  std::vector<uint32_t> node_of;  // By node of the index.
  // "[sleep]" and so on, by PathState.
  std::array<FunctionId, static_cast<size_t>(PathState::kUnknown) + 1> states{};
};

// For where room is short: long lists of parameters and template arguments become "(…)" and "<…>".
std::string Shortened(std::string_view label);

std::shared_ptr<const NamedStacks> NameStacks(const std::shared_ptr<const StackIndex>& index, Detail detail);

}  // namespace stallscope::stacks

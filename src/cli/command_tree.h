// CLI11's commands and options as plain data. The manual page and shell completion are written from it, so
// they cannot fall behind --help.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace stallscope::cli {

struct OptionNode {
  enum class Takes : uint8_t { kNothing, kText, kChoice, kFile, kCommand };

  std::vector<std::string> names;  // With their dashes. A positional argument has none.
  std::string description;
  Takes takes = Takes::kNothing;
  std::string value;  // "FILE", or "light|dark".
  std::vector<std::string> choices;
  bool required = false;
  bool repeats = false;
  bool takes_many = false;
};

struct CommandNode {
  std::string name;
  std::string description;
  std::string examples;
  std::vector<OptionNode> positionals;
  std::vector<OptionNode> options;
};

struct CommandTree {
  std::vector<OptionNode> options;  // Those without a command.
  std::vector<CommandNode> commands;
};

// Leaves out what --help hides.
CommandTree TreeOf(const CLI::App& program);

// The subsections of the manual page's COMMANDS, in roff.
std::string CommandsInRoff(const CommandTree& tree);

std::string BashCompletion(const CommandTree& tree);
std::string ZshCompletion(const CommandTree& tree);
std::string FishCompletion(const CommandTree& tree);

}  // namespace stallscope::cli

// The part of the manual page that describes the commands. packaging/stallscope.1.in has the rest.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "cli/command_tree.h"

namespace stallscope::cli {
namespace {

// So that what is copied from the page is what a shell takes, and no line is read as a request.
std::string InRoff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '~':
        escaped += "\\(ti";
        break;
      case '|':
        escaped += "|\\:";  // A long list of choices may break here.
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

std::string UsageInRoff(const OptionNode& option) {
  const std::string value = fmt::format("\\fI{}\\fR{}", InRoff(option.value), option.takes_many ? "..." : "");
  if (option.names.empty()) return option.takes == OptionNode::Takes::kCommand ? "\\-\\- " + value : value;
  return fmt::format("\\fB{}\\fR{}", InRoff(fmt::to_string(fmt::join(option.names, ", "))),
                     option.value.empty() ? "" : " " + value);
}

std::string SynopsisInRoff(const CommandNode& command) {
  std::string line = fmt::format("\\fBstallscope {}\\fR [\\fIOPTION\\fR...]", InRoff(command.name));
  for (const OptionNode& positional : command.positionals)
    line += positional.required ? " " + UsageInRoff(positional) : " [" + UsageInRoff(positional) + "]";
  for (OptionNode option : command.options) {
    if (!option.required) continue;
    option.names.resize(1);
    line += " " + UsageInRoff(option);
  }
  return line;
}

}  // namespace

std::string CommandsInRoff(const CommandTree& tree) {
  std::string page;
  const auto add_item = [&](const OptionNode& option) {
    page += fmt::format(".TP\n{}\n{}\n", UsageInRoff(option), InRoff(option.description));
  };
  for (const CommandNode& command : tree.commands) {
    page += fmt::format(".SS {}\n{}\n.PP\n{}.\n", InRoff(command.name), SynopsisInRoff(command),
                        InRoff(command.description));
    std::ranges::for_each(command.positionals, add_item);
    for (const OptionNode& option : command.options) {
      const auto is_same = [&](const OptionNode& general) { return general.names == option.names; };
      if (std::ranges::none_of(tree.options, is_same)) add_item(option);
    }
    ForEachLine(command.examples, [&](std::string_view line) {
      if (line.starts_with(' '))
        page += fmt::format(".RS\n{}\n.RE\n", InRoff(Trim(line)));
      else if (!line.empty())
        page += fmt::format(".PP\n{}\n", InRoff(line));
    });
  }
  return page;
}

}  // namespace stallscope::cli

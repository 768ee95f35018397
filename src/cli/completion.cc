// Scripts that make bash, zsh and fish complete commands, options, choices and files.
#include <fmt/format.h>

#include <algorithm>

#include "cli/command_tree.h"

namespace stallscope::cli {
namespace {

using Takes = OptionNode::Takes;

std::string Spaced(const std::vector<std::string>& words) { return fmt::to_string(fmt::join(words, " ")); }

std::string Backslashed(std::string_view text, std::string_view special) {
  std::string escaped;
  for (const char c : text) {
    if (special.find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

// What a word completes to if it is no option and follows none. In "--before a b", b is such a word.
OptionNode LooseWordOf(const CommandNode& command) {
  if (!command.positionals.empty()) return command.positionals.front();
  const auto many = std::ranges::find_if(command.options, &OptionNode::takes_many);
  return many == command.options.end() ? OptionNode{} : *many;
}

std::string BashWords(const std::string& words) {
  return fmt::format(R"(COMPREPLY+=($(compgen -W '{}' -- "$cur")))", words);
}

std::string BashAction(const OptionNode& option) {
  if (option.takes == Takes::kChoice) return BashWords(Spaced(option.choices));
  if (option.takes == Takes::kCommand) return "_stallscope_launched";
  return option.takes == Takes::kFile ? "_filedir" : ":";
}

std::string BashNames(const std::vector<OptionNode>& options) {
  std::vector<std::string> names;
  for (const OptionNode& option : options)
    names.insert(names.end(), option.names.begin(), option.names.end());
  return BashWords(Spaced(names));
}

std::string BashCase(const CommandNode& command) {
  std::string values;
  for (const OptionNode& option : command.options) {
    if (option.takes != Takes::kNothing)
      values += fmt::format("      {}) {} ;;\n", fmt::join(option.names, " | "), BashAction(option));
  }
  const OptionNode loose = LooseWordOf(command);
  return fmt::format(
      "    {}) {}case $prev in\n{}      *) if [[ $cur == -* ]]; then {}; else {}; fi ;;\n    esac ;;\n",
      command.name, loose.takes == Takes::kCommand ? BashAction(loose) + " || " : "", values,
      BashNames(command.options), BashAction(loose));
}

std::string ZshQuoted(std::string_view text) {
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return quoted + "'";
}

std::string ZshValue(const OptionNode& option) {
  const std::string label = ":" + Backslashed(option.value, ":") + ":";
  switch (option.takes) {
    case Takes::kNothing:
      return "";
    case Takes::kText:
      return label + " ";
    case Takes::kChoice:
      return label + "(" + Spaced(option.choices) + ")";
    case Takes::kFile:
      return label + "_files";
    case Takes::kCommand:
      return "::" + label + "_normal";
  }
  return "";
}

std::string ZshOptions(const std::vector<OptionNode>& options) {
  std::string specifications;
  for (const OptionNode& option : options) {
    for (const std::string& name : option.names) {
      const bool joins_value = option.takes != Takes::kNothing && name.starts_with("--");
      specifications +=
          " \\\n      " +
          ZshQuoted(fmt::format("{}{}{}[{}]{}", option.repeats ? "*" : "", name, joins_value ? "=" : "",
                                Backslashed(option.description, "\\[]"), ZshValue(option)));
    }
  }
  return specifications;
}

std::string ZshCase(const CommandNode& command) {
  const OptionNode loose = LooseWordOf(command);
  const std::string rest = (loose.takes == Takes::kCommand ? "(-)*" : "*") + ZshValue(loose);
  return fmt::format("  {})\n    _arguments -S{} {} ;;\n", command.name, ZshOptions(command.options),
                     loose.takes == Takes::kNothing ? "" : ZshQuoted(rest));
}

std::string FishQuoted(std::string_view text) { return "'" + Backslashed(text, "\\'") + "'"; }

std::string FishAction(const OptionNode& option) {
  if (option.takes == Takes::kChoice) return " -a " + FishQuoted(Spaced(option.choices));
  if (option.takes == Takes::kCommand) return " -a '(__stallscope_launched)'";
  return option.takes == Takes::kFile ? " -F" : "";
}

std::string FishOptions(const std::string& start, const std::vector<OptionNode>& options) {
  std::string lines;
  for (const OptionNode& option : options) {
    lines += start;
    for (const std::string& name : option.names)
      lines += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
    if (option.takes != Takes::kNothing) lines += option.takes == Takes::kFile ? " -r" : " -x";
    lines += fmt::format("{} -d {}\n", FishAction(option), FishQuoted(option.description));
  }
  return lines;
}

}  // namespace

std::string BashCompletion(const CommandTree& tree) {
  std::vector<std::string> names;
  std::string cases;
  for (const CommandNode& command : tree.commands) {
    names.push_back(command.name);
    cases += BashCase(command);
  }
  return fmt::format(R"(# Written by "stallscope completion bash". Needs bash-completion.

# After --, completes as the launched command would. Fails before it.
_stallscope_launched() {{
  local i
  for ((i = 2; i < COMP_CWORD; i++)); do
    if [[ ${{COMP_WORDS[i]}} == -- ]]; then
      _command_offset $((i + 1))
      return 0
    fi
  done
  return 1
}}

_stallscope() {{
  local cur prev words cword split
  _init_completion -s || return
  if ((cword == 1)); then
    if [[ $cur == -* ]]; then {}; return; fi
    {}
    if ((${{#COMPREPLY[@]}} == 0)); then _filedir; fi
    return
  fi
  case ${{words[1]}} in
{}    *) _filedir ;;
  esac
}}
complete -F _stallscope stallscope
)",
                     BashNames(tree.options), BashWords(Spaced(names)), cases);
}

std::string ZshCompletion(const CommandTree& tree) {
  std::string names;
  std::string cases;
  for (const CommandNode& command : tree.commands) {
    names += "    " + ZshQuoted(command.name + ":" + command.description) + "\n";
    cases += ZshCase(command);
  }
  return fmt::format(R"(#compdef stallscope
# Written by "stallscope completion zsh".

if ((CURRENT == 2)); then
  local -a subcommands=(
{}  )
  if [[ $PREFIX == -* ]]; then
    _arguments{}
  else
    _describe command subcommands || _files
  fi
  return
fi
shift words
((CURRENT--))
case $words[1] in
{}  *) _files ;;
esac
)",
                     names, ZshOptions(tree.options), cases);
}

std::string FishCompletion(const CommandTree& tree) {
  std::string script = R"(# Written by "stallscope completion fish".

# Only the second word counts, since "table" is also a choice of --format.
function __stallscope_in
    set -l words (commandline -opc)
    test "$words[2]" = "$argv"
end

# After --, completes as the launched command would.
function __stallscope_launched
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words); or return
    set -e words[1..$dashes]
    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct))
end

)";
  const std::string first = "complete -c stallscope -n __stallscope_in";
  script += FishOptions(first, tree.options);
  for (const CommandNode& command : tree.commands) {
    const std::string start = fmt::format("complete -c stallscope -n '__stallscope_in {}'", command.name);
    const OptionNode loose = LooseWordOf(command);
    script += fmt::format("\n{} -a {} -d {}\n", first, command.name, FishQuoted(command.description));
    if (loose.takes != Takes::kFile) script += fmt::format("{} -f{}\n", start, FishAction(loose));
    script += FishOptions(start, command.options);
  }
  return script;
}

}  // namespace stallscope::cli

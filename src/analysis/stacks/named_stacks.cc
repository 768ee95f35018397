#include "analysis/stacks/named_stacks.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_map>

#include "base/key_map.h"
#include "base/text.h"

namespace stallscope::stacks {
namespace {

using Kind = Function::Kind;

// Outermost first.
std::vector<Function> FunctionsAt(const Trace& trace, const StackIndex::Site& site, Detail detail) {
  if (!site.label.empty()) return {{site.label}};
  const Image* image = site.code.image;
  if (image == nullptr) {
    return {{.label = detail == Detail::kModule ? "[no module]" : fmt::format("{:#x}", site.code.offset),
             .kind = Kind::kUnnamed}};
  }
  Function function{.module = std::string(BaseName(trace.strings[image->path])),
                    .kind = Kind::kNamed,
                    .in_kernel = image->process == ProcessId::kIdle};
  std::vector<Function> functions;
  if (detail == Detail::kModule) {
    function.label = function.module;
    return {function};
  }
  for (const SourceFrame& frame : FramesAt(trace, site.code)) {
    function.label = fmt::format("{}!{}", function.module, frame.function);
    function.file = frame.file;
    function.line = detail == Detail::kLine ? frame.line : 0;
    if (function.line != 0) function.label += fmt::format(" ({}:{})", BaseName(frame.file), frame.line);
    functions.push_back(function);
  }
  if (!functions.empty()) return functions;
  function.label = fmt::format("{}+{:#x}", function.module, FunctionStart(trace, site.code));
  function.kind = Kind::kUnnamed;
  return {function};
}

}  // namespace

std::string Shortened(std::string_view label) {
  constexpr size_t kLongestList = 24;
  std::string text;
  std::vector<size_t> open;  // Where in `text` the brackets are that have not been closed.
  for (const char c : label) {
    const bool is_operator = text.ends_with("operator") || text.ends_with("operator<") ||
                             text.ends_with("operator>") || text.ends_with('-');
    if (c == '(' || (c == '<' && !is_operator)) open.push_back(text.size());
    if ((c == ')' || (c == '>' && !is_operator)) && !open.empty()) {
      const size_t start = open.back();
      open.pop_back();
      // After a blank comes a line or a pid, which stays.
      if (text.size() - start > kLongestList && start > 0 && text[start - 1] != ' ')
        text.erase(start + 1).append("…");
    }
    text += c;
  }
  return text;
}

std::vector<bool> NamedStacks::Matching(std::string_view text) const {
  const auto lower = [](char c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c; };
  std::vector<bool> matches(functions.size());
  if (text.empty()) return matches;
  for (const Function& function : functions)
    matches[Index(functions.IdOf(function))] =
        !std::ranges::search(function.label, text, {}, lower, lower).empty();
  matches[Index(nodes.front().function)] = false;  // The root is in every stack.
  return matches;
}

std::shared_ptr<const NamedStacks> NameStacks(const std::shared_ptr<const StackIndex>& index, Detail detail) {
  const Trace& trace = *index->trace;
  const auto named =
      std::make_shared<NamedStacks>(NamedStacks{index, detail, FoundSymbols::Of(trace).version()});
  std::unordered_map<std::string, FunctionId> ids;
  const auto intern = [&](Function function) {
    const auto [entry, is_new] = ids.try_emplace(function.label);
    if (is_new) entry->second = named->functions.Add(std::move(function));
    return entry->second;
  };
  for (size_t state = 0; state < named->states.size(); ++state)
    named->states[state] = intern({fmt::format("[{}]", NameOf(static_cast<PathState>(state)))});
  named->states[static_cast<size_t>(PathState::kRunning)] = intern({"[running, not sampled]"});

  std::vector<std::vector<FunctionId>> of_site(index->sites.size());
  for (size_t site = 0; site < of_site.size(); ++site) {
    for (Function& function : FunctionsAt(trace, index->sites[site], detail))
      of_site[site].push_back(intern(std::move(function)));
  }

  KeyMap children;
  named->nodes.push_back({0, named->functions.Add({index->sites[index->nodes.front().site].label})});
  named->node_of.resize(index->nodes.size());
  for (size_t i = 1; i < index->nodes.size(); ++i) {
    uint32_t node = named->node_of[index->nodes[i].parent];
    for (const FunctionId function : of_site[index->nodes[i].site]) {
      if (detail == Detail::kModule && named->nodes[node].function == function) continue;
      const uint32_t parent = std::exchange(node, 1 + children.Intern(node, Index(function)));
      if (node == named->nodes.size()) named->nodes.push_back({parent, function});
    }
    named->node_of[i] = node;
  }
  return named;
}

}  // namespace stallscope::stacks

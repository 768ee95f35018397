#include "record/linux/probes/function_names.h"

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "formats/elf/functions.h"

namespace stallscope::record {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

// Without each outermost stretch from `opener` to `closer`. An operator's own sign stays.
std::string WithoutBracketed(std::string_view name, char opener, char closer) {
  std::string rest;
  int depth = 0;
  for (size_t i = 0; i < name.size(); ++i) {
    if (depth == 0 && rest.ends_with("operator")) {
      const size_t size = name.substr(i).starts_with("()") ? 2 : name.substr(i).find_first_not_of("<>=-[]");
      rest += name.substr(i, size);
      if (size >= name.size() - i) break;
      i += size;
    }
    if (name[i] == opener) ++depth;
    if (depth == 0) rest += name[i];
    if (name[i] == closer && depth > 0) --depth;
  }
  return rest;
}

// gcc and clang add such endings as ".isra.0" and ".llvm.123". Go's names have dots of their own.
std::string WithoutCopyEnding(const std::string& symbol) {
  size_t end = symbol.size();
  for (const char* ending : {".isra.", ".constprop.", ".lto_priv.", ".llvm.", ".__uniq."})
    end = std::min(end, symbol.find(ending));
  return symbol.substr(0, end);
}

std::string Signature(const std::string& symbol) {
  std::string name = elf::Demangle(WithoutCopyEnding(symbol));
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  for (size_t at = 0; (at = name.find(kAnonymous)) != kNowhere;) name.erase(at, kAnonymous.size());
  for (size_t at = 0; (at = name.find("[abi:")) != kNowhere;) name.erase(at, name.find(']', at) + 1 - at);
  // Rust's "<Type as Trait>::method" and "<Type>::method".
  if (const size_t end = name.find(">::"); name.starts_with('<') && end != kNowhere)
    name = name.substr(1, std::min(end, name.find(" as ")) - 1) + name.substr(end + 1);
  return name;
}

std::string WithoutQualifiers(std::string name) {
  for (const std::string_view qualifier : {" &&", " &", " volatile", " const"}) {
    if (name.ends_with(qualifier)) name.resize(name.size() - qualifier.size());
  }
  return name;
}

// Spaces in `wanted` do not count.
bool EndsWithName(std::string_view name, std::string_view wanted) {
  while (!name.empty() && !wanted.empty()) {
    if (name.back() != wanted.back() && name.back() != ' ' && wanted.back() != ' ') return false;
    const bool is_same = name.back() == wanted.back();
    if (is_same || name.back() != ' ') wanted.remove_suffix(1);
    if (is_same || name.back() == ' ') name.remove_suffix(1);
  }
  return wanted.empty() &&
         (name.empty() || name.ends_with("::") || (name.ends_with(' ') && !name.ends_with("operator ")));
}

// The last word before any bracket, which a mangled name holds as it is, unless it is an operator's.
std::string_view LastWord(std::string_view name) {
  name = name.substr(0, name.find_first_of("<(["));
  return name.substr(name.find_last_of(": ~") + 1);
}

// Two letters that have changed places are one slip.
size_t EditDistance(std::string_view a, std::string_view b) {
  const size_t width = b.size() + 1;
  std::vector<size_t> table((a.size() + 1) * width);
  const auto at = [&](size_t i, size_t j) -> size_t& { return table[i * width + j]; };
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      at(i, j) = i == 0 || j == 0 ? i + j
                                  : std::min({at(i - 1, j) + 1, at(i, j - 1) + 1,
                                              at(i - 1, j - 1) + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        at(i, j) = std::min(at(i, j), at(i - 2, j - 2) + 1);
    }
  }
  return table.back();
}

}  // namespace

std::string PlainName(const std::string& symbol) {
  if (!elf::IsMangled(symbol)) return WithoutCopyEnding(symbol);
  const std::string name =
      WithoutQualifiers(WithoutBracketed(WithoutBracketed(Signature(symbol), '<', '>'), '(', ')'));
  return name.substr(name.rfind(' ', name.find("operator")) + 1);
}

bool IsNamed(const std::string& symbol, std::string_view wanted) {
  if (symbol.ends_with(".cold") || symbol.find(".cold.") != kNowhere) return false;  // Not entered by a call.
  if (symbol == wanted) return true;
  if (symbol.find(".part.") != kNowhere) return false;
  const bool may_be_abbreviated = wanted.find("operator") != kNowhere || wanted.starts_with("std::");
  if (!may_be_abbreviated && symbol.find(LastWord(wanted)) == kNowhere) return false;
  if (!elf::IsMangled(symbol)) return WithoutCopyEnding(symbol) == wanted;
  // Thunks pass the call on to the function itself.
  if (symbol.starts_with("_ZT") || symbol.starts_with("_ZG")) return false;
  const std::string signature = Signature(symbol);
  return std::ranges::any_of(
      std::array{elf::Demangle(symbol), signature, WithoutQualifiers(signature),
                 WithoutQualifiers(WithoutBracketed(signature, '(', ')')), PlainName(symbol)},
      [&](const std::string& name) { return EndsWithName(name, wanted); });
}

std::optional<size_t> NearMiss(std::string_view plain, std::string_view wanted) {
  const std::string word = LowerCase(LastWord(plain));
  const std::string wanted_word = LowerCase(LastWord(wanted));
  const size_t most = std::min(kMistyped - 1, wanted_word.size() / 3);
  if (word.size() <= wanted_word.size() + most) {
    if (const size_t distance = EditDistance(word, wanted_word); distance <= most) return distance;
  }
  if (wanted_word.size() < 4 || word.find(wanted_word) == kNowhere) return std::nullopt;
  return kMistyped + word.size() - wanted_word.size();
}

}  // namespace stallscope::record

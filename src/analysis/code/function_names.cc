#include "analysis/code/function_names.h"

#include <algorithm>

#include "base/text.h"

namespace stallscope::code {
namespace {

// In lower case, parted by single blanks: "get ticks" for "GetTicks64".
std::string WordsOf(std::string_view name) {
  const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
  const auto is_upper = [](char c) { return c >= 'A' && c <= 'Z'; };
  std::string words;
  char before = ' ';
  for (const char c : name) {
    const bool goes_on = is_upper(before) || (is_lower(before) && is_lower(c));
    if (is_lower(c) || is_upper(c)) words += words.empty() || goes_on ? std::string{c} : std::string{' ', c};
    before = c;
  }
  return LowerCase(words);
}

}  // namespace

bool IsListed(std::string_view list, std::string_view word) {
  for (size_t at = list.find(word); !word.empty() && at != std::string_view::npos;
       at = list.find(word, at + 1)) {
    if ((at == 0 || list[at - 1] == ' ') && SplitOnce(list.substr(at), ' ').first == word) return true;
  }
  return false;
}

std::string_view WithoutCloneSuffix(std::string_view name) {
  for (const std::string_view suffix : {" [clone ", "@plt", "@@", "@GLIBC", ".constprop.", ".isra.", ".part.",
                                        ".lto_priv.", ".llvm.", ".cold."}) {
    if (const size_t at = name.find(suffix); at != 0 && !name.starts_with('?')) name = name.substr(0, at);
  }
  return name.ends_with(".cold") && name.size() > 5 ? name.substr(0, name.size() - 5) : name;
}

std::string_view PublicNameInRuntime(std::string_view name) {
  if (name.find("::") != std::string_view::npos) return name;
  for (const std::string_view prefix :
       {"__GI_", "__libc_", "__vdso_", "__new_", "_IO_new_", "_IO_", "___", "__"}) {
    if (name.starts_with(prefix) && name.size() > prefix.size()) name.remove_prefix(prefix.size());
  }
  return name;
}

std::string BareName(std::string_view name) {
  constexpr std::string_view kUnnamed = "(anonymous namespace)::";
  std::string bare;
  for (int depth = 0; !name.empty(); name.remove_prefix(1)) {
    while (name.starts_with(kUnnamed) && name.size() > kUnnamed.size()) name.remove_prefix(kUnnamed.size());
    const char c = name.front();
    if (depth == 0 && (c == '(' || bare.ends_with("operator"))) break;
    if (c == '<') ++depth;
    if (depth == 0) bare += c;
    if (depth == 0 && c == ' ') bare.clear();
    if (c == '>' && depth > 0) --depth;
  }
  return bare;
}

bool IsOfStandardLibrary(std::string_view name) {
  const std::string bare = BareName(name);
  const auto starts = [&](std::string_view lead) { return bare.starts_with(lead); };
  // Rust's names end in a hash, which tells its "core" from a namespace of that name in C++.
  const bool is_rust = bare.size() > 19 && bare.compare(bare.size() - 19, 3, "::h") == 0;
  return std::ranges::any_of(
             std::initializer_list<std::string_view>{"std::", "__gnu_cxx::", "__gthread_", "runtime.",
                                                     "runtime/", "syscall.", "internal/", "sync."},
             starts) ||
         (is_rust && (starts("core::") || starts("alloc::")));
}

bool TellsTheTime(std::string_view name) {
  constexpr std::string_view kOfTime =
      "now time clock ticks counter elapsed timestamp mono monotonic nanos micros millis seconds secs sec ns "
      "us ms "
      "nsec usec msec nanoseconds microseconds milliseconds gettime gettimeofday nanotime";
  constexpr std::string_view kFillers =
      "get read query current cpu thread wall performance in os sdl rtl glfw";
  const std::string bare = BareName(name);
  const std::string words = WordsOf(std::string_view(bare).substr(bare.rfind(':') + 1));
  bool is_of_time = false;
  for (std::string_view rest = words; !rest.empty(); rest = SplitOnce(rest, ' ').second) {
    const std::string_view word = SplitOnce(rest, ' ').first;
    if (!IsListed(kOfTime, word) && !IsListed(kFillers, word)) return false;
    is_of_time = is_of_time || IsListed(kOfTime, word);
  }
  return is_of_time;
}

std::string_view SystemCallEnteredBy(std::string_view kernel_function) {
  for (const std::string_view lead :
       {"__x64_sys_", "__arm64_sys_", "__riscv_sys_", "__do_sys_", "__se_sys_"}) {
    if (kernel_function.starts_with(lead)) return kernel_function.substr(lead.size());
  }
  return {};
}

}  // namespace stallscope::code

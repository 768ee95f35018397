#include "symbols/demangle.h"

#include <string_view>

namespace stallscope::symbols {
namespace {

// "public: int __cdecl Game::Step(int)" to "Game::Step(int)". The flags that would have LLVM do this go with
// a function whose parameters differ from release to release.
std::string FromNameOn(std::string text) {
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '<' || text[i] == '(') ++depth;
    if (text[i] == '>' || text[i] == ')') --depth;
    if (depth != 0 || text[i] != '_') continue;
    for (const std::string_view convention :
         {"__cdecl ", "__stdcall ", "__thiscall ", "__fastcall ", "__vectorcall "}) {
      if (text.compare(i, convention.size(), convention) == 0) return text.substr(i + convention.size());
    }
  }
  return text;
}

}  // namespace

std::string Demangle(const std::string& name) {
  constexpr size_t kLongest = 4096;  // The demangler recurses as deep as a name nests.
  if (name.size() > kLongest) return name;
  if (name.starts_with('?')) return FromNameOn(Undecorate(name));
  return name.starts_with("_Z") || name.starts_with("_R") ? Undecorate(name) : name;
}

}  // namespace stallscope::symbols

// A place in a program, as its programmer would tell it: the function of their own, and what that had called.
#pragma once

#include <span>
#include <string>

namespace stallscope::code {

struct Routine;

// What is not known is empty. A function without a symbol is "libfoo.so+0x1a0".
struct Place {
  std::string caller;    // The next named function of the program's own, further out; not with a helper.
  std::string function;  // The program's own.
  std::string helper;    // Also its own and further in, but only on the way: it is not what grew.
  std::string library;   // One that `function` entered by a function without a name, on the way to `call`.
  std::string call;      // The outermost function of a library, or else the system call.
  std::string inner;     // The innermost named function of a library below `call`, the C library aside.
  std::string source;    // Of `function`, where that is in a script: "app.js:31".
  std::string unnamed_module;   // That of `function`, if a symbol for it is lacking.
  bool in_interpreter = false;  // And the trace has no name for the script's function.

  bool empty() const { return function.empty() && call.empty(); }
};

// `calls` is outermost first. The function is the innermost of the program's own, or else the one at `own`.
Place PlaceOf(std::span<const Routine* const> calls);
Place PlaceOf(std::span<const Routine* const> calls, size_t own);

// Of a call at the root of a stack: whether it only starts the thread or the process.
bool StartsThread(const Routine& routine);

// The innermost of the program's own before `end`, or SIZE_MAX. One that only stands in for a library's
// function of the same name, as those of an overlay do, is passed over.
size_t FindOwnFunction(std::span<const Routine* const> calls, size_t end);

}  // namespace stallscope::code

// What a function's name tells, and the name that its programmer knows it by.
#pragma once

#include <string>
#include <string_view>

namespace stallscope::code {

// Whether `word` is one of `list`, which blanks part.
bool IsListed(std::string_view list, std::string_view word);

// Without what a compiler adds to its parts and copies: "sort.cold", "Sort() [clone .isra.0]",
// "read@@GLIBC_2.2".
std::string_view WithoutCloneSuffix(std::string_view name);

// The C library has many names for one function: "read" for "__GI___libc_read".
std::string_view PublicNameInRuntime(std::string_view name);

// Without its return type and arguments: "std::sort" for "void std::sort<int*>(int*, int*)".
std::string BareName(std::string_view name);

// Of a language's standard library, which its compiler builds into the program: C++'s, Rust's or Go's.
bool IsOfStandardLibrary(std::string_view name);

// By its name, all that it does is tell the time: "clock_gettime", "now_ms", "GetTicks".
bool TellsTheTime(std::string_view name);

// "read" for the kernel's "__x64_sys_read"; empty if that is no system call's entry.
std::string_view SystemCallEnteredBy(std::string_view kernel_function);

}  // namespace stallscope::code

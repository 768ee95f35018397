// Whose code a module is: the program's own, or something that it merely uses. docs/causes.md sums it up.
#pragma once

#include <cstdint>
#include <string_view>

namespace stallscope::code {

enum class Owner : uint8_t {
  kProgram,
  kLibrary,      // The system's, or a driver.
  kInterpreter,  // Its functions say nothing of the script that it runs.
  kRuntime,      // The C and C++ libraries, and the others through which a program reaches the kernel.
  kKernel,
  kNobody,  // Code in no file, such as a compiled shader.
};

// Of a module in user space. `program` is the name of its process.
Owner OwnerOfModule(std::string_view path, std::string_view program);

}  // namespace stallscope::code

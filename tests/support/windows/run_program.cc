#include "support/traces.h"

// Last, because of its macros.
#include "base/windows/win32.h"

namespace stallscope::testing {

ProgramRun RunProgram(std::vector<std::string> words) {  // NOLINT(performance-unnecessary-value-param)
  const ScratchFolder scratch;
  const auto create = [&](const char* name) {
    return win32::Own(CreateFileW(win32::Widen(scratch.PathOf(name)).c_str(), GENERIC_WRITE, FILE_SHARE_READ,
                                  nullptr, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr));
  };
  const Result<int> status = win32::RunAndWait(words, nullptr, create("out").get(), create("err").get());
  if (!status) throw std::runtime_error("cannot start " + words[0] + ": " + status.error().message);
  return {*status, ReadFile(scratch.PathOf("out")), ReadFile(scratch.PathOf("err"))};
}

}  // namespace stallscope::testing

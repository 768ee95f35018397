// For the files that call Windows. Its header's macros rename the likes of ReplaceFile, so only files in
// folders named "windows", which are compiled apart from the others, include this.
#pragma once

#include <windows.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace stallscope::win32 {

std::wstring Widen(std::string_view utf8);
std::string Narrow(std::wstring_view utf16);

// In the user's language, with no full stop. `module` holds the texts of a library that has its own codes.
Error ErrorOf(DWORD code = GetLastError(), HMODULE module = nullptr);

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;
// Null for either of the values by which Windows says that it failed.
inline Handle Own(HANDLE handle) { return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle); }
// Of a descriptor of the C runtime, which keeps it. Null if there is none.
HANDLE HandleOf(int descriptor);

// With these a new file or folder, and all that is made in it, is open only to this user, the administrators
// and the system.
class PrivateAccess {
 public:
  static Result<PrivateAccess> Make();
  SECURITY_ATTRIBUTES attributes() const { return {sizeof(SECURITY_ATTRIBUTES), descriptor_.get(), FALSE}; }

 private:
  std::shared_ptr<void> descriptor_;
};
// Who may do what with a file, in the security descriptor definition language. Empty if it cannot be read.
std::string AccessListOf(const std::string& path);

// Quoted so that the C runtime splits it into the same words.
std::wstring JoinCommandLine(const std::vector<std::string>& words);

// Runs words[0] with these standard handles, and gives its exit status. A name with no extension gets ".exe".
Result<int> RunAndWait(const std::vector<std::string>& words, HANDLE in, HANDLE out, HANDLE err);

}  // namespace stallscope::win32

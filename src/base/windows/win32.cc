#include "base/windows/win32.h"

#include <aclapi.h>
#include <fmt/core.h>
#include <io.h>
#include <sddl.h>

#include <array>
#include <bit>

#include "base/text.h"

namespace stallscope::win32 {
namespace {

// From "Parsing C command-line arguments": backslashes count only before a quotation mark.
std::string Quote(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n\v\"") == std::string::npos) return word;
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + '"';
}

Handle InheritableCopy(HANDLE handle) {
  HANDLE copy = nullptr;
  if (handle != INVALID_HANDLE_VALUE)  // Which would also mean this process.
    DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
  return Own(copy);
}

}  // namespace

std::wstring Widen(std::string_view utf8) {
  const auto size = static_cast<int>(utf8.size());
  std::wstring wide(utf8.size(), L'\0');
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, std::to_address(utf8.begin()), size, wide.data(), size));
  return wide;
}

std::string Narrow(std::wstring_view utf16) {
  return Utf16ToUtf8({reinterpret_cast<const uint8_t*>(utf16.data()), utf16.size() * sizeof(wchar_t)});
}

Error ErrorOf(DWORD code, HMODULE module) {
  std::array<wchar_t, 1024> text{};
  const DWORD flags = FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS |
                      FORMAT_MESSAGE_MAX_WIDTH_MASK | (module == nullptr ? 0 : FORMAT_MESSAGE_FROM_HMODULE);
  const DWORD size = FormatMessageW(flags, module, code, 0, text.data(), text.size(), nullptr);
  std::string message = Narrow({text.data(), size});
  message.erase(message.find_last_not_of(". \r\n") + 1);
  return {message.empty() ? fmt::format("Windows error {}", code) : message};
}

HANDLE HandleOf(int descriptor) {
  const intptr_t handle = descriptor < 0 ? -1 : _get_osfhandle(descriptor);
  return handle < 0 ? nullptr : std::bit_cast<HANDLE>(handle);
}

Result<PrivateAccess> PrivateAccess::Make() {
  HANDLE opened = nullptr;
  if (OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &opened) == 0) return ErrorOf();
  const Handle token = Own(opened);
  struct {
    TOKEN_USER user;
    BYTE room[SECURITY_MAX_SID_SIZE];
  } found{};
  DWORD size = 0;
  wchar_t* sid = nullptr;
  if (GetTokenInformation(token.get(), TokenUser, &found, sizeof found, &size) == 0 ||
      ConvertSidToStringSidW(found.user.User.Sid, &sid) == 0)
    return ErrorOf();
  // "P" keeps the folder's entries out.
  const std::wstring list = L"D:P(A;OICI;FA;;;" + std::wstring(sid) + L")(A;OICI;FA;;;BA)(A;OICI;FA;;;SY)";
  LocalFree(sid);
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (ConvertStringSecurityDescriptorToSecurityDescriptorW(list.c_str(), SDDL_REVISION_1, &descriptor,
                                                           nullptr) == 0)
    return ErrorOf();
  PrivateAccess access;
  access.descriptor_ = {descriptor, LocalFree};
  return access;
}

std::string AccessListOf(const std::string& path) {
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  if (GetNamedSecurityInfoW(Widen(path).c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr, nullptr,
                            nullptr, nullptr, &descriptor) != ERROR_SUCCESS)
    return {};
  wchar_t* text = nullptr;
  const BOOL has_text = ConvertSecurityDescriptorToStringSecurityDescriptorW(
      descriptor, SDDL_REVISION_1, DACL_SECURITY_INFORMATION, &text, nullptr);
  std::string list = has_text != 0 ? Narrow(text) : "";
  LocalFree(text);
  LocalFree(descriptor);
  return list;
}

std::wstring JoinCommandLine(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + Quote(word);
  return Widen(line);
}

Result<int> RunAndWait(const std::vector<std::string>& words, HANDLE in, HANDLE out, HANDLE err) {
  const std::array streams{InheritableCopy(in), InheritableCopy(out), InheritableCopy(err)};
  STARTUPINFOW startup{.cb = sizeof startup,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = streams[0].get(),
                       .hStdOutput = streams[1].get(),
                       .hStdError = streams[2].get()};
  PROCESS_INFORMATION started{};
  std::wstring line = JoinCommandLine(words);
  if (!CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup, &started))
    return ErrorOf();
  const Handle process(started.hProcess);
  CloseHandle(started.hThread);
  WaitForSingleObject(process.get(), INFINITE);
  DWORD status = 0;
  if (!GetExitCodeProcess(process.get(), &status)) return ErrorOf();
  return static_cast<int>(status);
}

}  // namespace stallscope::win32

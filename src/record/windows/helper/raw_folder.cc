#include "record/windows/helper/raw_folder.h"

#include "record/windows/protocol.h"

namespace stallscope::record {
namespace {

std::string RandomName() { return "stallscope-" + DigitsOf(RandomGuid()); }

Result<Handle> MakePin(const std::string& folder) {
  const std::wstring path = Widen(folder + (folder.ends_with('\\') ? "" : "\\") + RandomName() + ".pin");
  Handle pin = Own(CreateFileW(path.c_str(), GENERIC_WRITE, 0, nullptr, CREATE_NEW,
                               FILE_ATTRIBUTE_HIDDEN | FILE_FLAG_DELETE_ON_CLOSE, nullptr));
  if (pin) return pin;
  const DWORD code = GetLastError();
  return SystemError("cannot write in " + folder, code);
}

// "C:\Traces\". Nothing if it has no drive, or if Windows would read that text as another path, as it does
// when a name ends in a dot or a space.
std::optional<std::wstring> RealFolderOf(const Handle& file) {
  std::wstring real(kLongestEtwName, L'\0');
  const DWORD size = GetFinalPathNameByHandleW(file.get(), real.data(), kLongestEtwName, VOLUME_NAME_DOS);
  if (size >= kLongestEtwName || !real.starts_with(LR"(\\?\)") || real[5] != L':') return std::nullopt;
  real = real.substr(4, real.rfind(L'\\') - 3);
  if (real.find(L".\\") != std::wstring::npos || real.find(L" \\") != std::wstring::npos) return std::nullopt;
  return real;
}

}  // namespace

Result<RawFolder> RawFolder::Open(const EtwCalls& calls, HANDLE pipe, const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) return Error{"the recorder named no folder"};
  if (calls.impersonate_client(pipe) == 0) return SystemError("the helper cannot act as the recorder");
  Result<Handle> pin = MakePin(path);
  if (calls.revert_to_self() == 0) return SystemError("the helper cannot regain its rights");
  if (!pin) return pin.error();
  const std::optional<std::wstring> real = RealFolderOf(*pin);
  if (!real) return Error{"ETW needs a plain path on a disk of this machine, and " + path + " is not one"};
  return RawFolder(std::move(*pin), Narrow(*real));
}

std::string RawFolder::NewFile() const { return path_ + RandomName() + ".raw"; }

}  // namespace stallscope::record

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

std::wstring RealPathOf(const Handle& file) {
  std::wstring real(kLongestEtwName, L'\0');
  const DWORD size = GetFinalPathNameByHandleW(file.get(), real.data(), kLongestEtwName, VOLUME_NAME_DOS);
  real.resize(size < kLongestEtwName ? size : 0);
  return real;
}

}  // namespace

std::optional<std::string> PlainFolderOf(std::string_view real) {
  if (real.size() < 7 || !real.starts_with(R"(\\?\)") || real.substr(5, 2) != ":\\") return std::nullopt;
  std::string folder(real.substr(4, real.rfind('\\') - 3));
  if (folder.find(".\\") != std::string::npos || folder.find(" \\") != std::string::npos) return std::nullopt;
  return folder;
}

Result<RawFolder> RawFolder::Open(const EtwCalls& calls, HANDLE pipe, const std::string& path) {
  if (path.empty() || path.find('\0') != std::string::npos) return Error{"the recorder named no folder"};
  if (calls.impersonate_client(pipe) == 0) return SystemError("the helper cannot act as the recorder");
  Result<Handle> pin = MakePin(path);
  if (calls.revert_to_self() == 0) return SystemError("the helper cannot regain its rights");
  if (!pin) return pin.error();
  const std::optional<std::string> real = PlainFolderOf(Narrow(RealPathOf(*pin)));
  if (!real) return Error{"ETW needs a plain path on a disk of this machine, and " + path + " is not one"};
  return RawFolder(std::move(*pin), *real);
}

std::string RawFolder::NewFile() const { return path_ + RandomName() + ".raw"; }

}  // namespace stallscope::record

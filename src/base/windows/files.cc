#include <fcntl.h>
#include <fmt/core.h>
#include <io.h>
#include <shlwapi.h>

#include <algorithm>
#include <random>

#include "base/replace_file.h"
#include "base/system.h"
#include "base/windows/win32.h"

namespace stallscope {
namespace {

// Others may go on writing, renaming and deleting the file, as on Linux.
Result<OwnedFile> OpenShared(const std::wstring& path, bool to_write, DWORD disposition, DWORD flags) {
  win32::Handle handle = win32::Own(CreateFileW(path.c_str(), GENERIC_READ | (to_write ? GENERIC_WRITE : 0),
                                                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                                nullptr, disposition, flags, nullptr));
  if (!handle) return win32::ErrorOf();
  const int descriptor = _open_osfhandle(reinterpret_cast<intptr_t>(handle.get()), _O_NOINHERIT);
  constexpr const char* kNoRoom = "too many files are open";
  if (descriptor < 0) return Error{kNoRoom};
  std::ignore = handle.release();  // The descriptor owns it now.
  if (std::FILE* const file = _fdopen(descriptor, to_write ? "w+b" : "rb"))
    return OwnedFile(file, std::fclose);
  _close(descriptor);
  return Error{kNoRoom};
}

std::vector<std::string> FilesMatching(const std::string& pattern) {
  std::vector<std::string> files;
  const size_t name_at = pattern.find_last_of("/\\:") + 1;
  if (pattern.find_first_of("*?", name_at) == std::string::npos) return files;
  WIN32_FIND_DATAW found{};
  HANDLE search = FindFirstFileW(win32::Widen(pattern).c_str(), &found);
  if (search == INVALID_HANDLE_VALUE) return files;
  do {
    // Windows also matches the short name, by which "*.dat" would find "perf.data".
    if ((found.dwFileAttributes & FILE_ATTRIBUTE_DIRECTORY) == 0 &&
        PathMatchSpecExW(found.cFileName, win32::Widen(pattern.substr(name_at)).c_str(), PMSF_NORMAL) == S_OK)
      files.push_back(pattern.substr(0, name_at) + win32::Narrow(found.cFileName));
  } while (FindNextFileW(search, &found));
  FindClose(search);
  std::ranges::sort(files);
  return files;
}

}  // namespace

// It keeps what its folder gives only if each source has just that too.
Status CreateEmptyFile(const std::string& name, const std::vector<std::string>& sources) {
  const std::wstring wide = win32::Widen(name);
  const auto create = [&](SECURITY_ATTRIBUTES* attributes) {
    return win32::Own(
        CreateFileW(wide.c_str(), GENERIC_WRITE, 0, attributes, CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr));
  };
  if (!sources.empty()) {
    if (!create(nullptr)) return win32::ErrorOf();
    const std::string inherited = win32::AccessListOf(name);
    const auto has_the_same = [&](const std::string& source) {
      return source != "-" && win32::AccessListOf(source) == inherited;
    };
    if (!inherited.empty() && std::ranges::all_of(sources, has_the_same)) return Done{};
    if (DeleteFileW(wide.c_str()) == 0) return win32::ErrorOf();
  }
  const Result<win32::PrivateAccess> access = win32::PrivateAccess::Make();
  if (!access) return access.error();
  SECURITY_ATTRIBUTES attributes = access->attributes();
  if (!create(&attributes)) return win32::ErrorOf();
  return Done{};
}

bool IsPipe(std::FILE* stream) { return GetFileType(win32::HandleOf(_fileno(stream))) == FILE_TYPE_PIPE; }

Result<OwnedFile> OpenToMap(const std::string& path) {
  const std::wstring wide = win32::Widen(path);
  Result<OwnedFile> file = OpenShared(wide, false, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL);
  if (!file && PathIsDirectoryW(wide.c_str())) return Error{kIsFolder};
  return file;
}

// The C runtime's tmpfile writes to the root of the drive, which users may not.
Result<OwnedFile> OpenTemporaryFile() {
  std::wstring folder(MAX_PATH + 1, L'\0');
  folder.resize(GetTempPathW(folder.size(), folder.data()));
  std::random_device random;
  return OpenShared(folder + win32::Widen(fmt::format("stallscope-{:08x}{:08x}.tmp", random(), random())),
                    true, CREATE_NEW, FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
}

// libstdc++'s absolute turns \\server\share into C:\server\share.
std::filesystem::path AbsolutePath(const std::filesystem::path& path) {
  std::wstring full(GetFullPathNameW(path.c_str(), 0, nullptr, nullptr), L'\0');
  full.resize(GetFullPathNameW(path.c_str(), full.size(), full.data(), nullptr));
  return full;
}

std::vector<std::string> ExpandWildcards(const std::vector<std::string>& names) {
  std::vector<std::string> all;
  for (const std::string& name : names) {
    const std::vector<std::string> files = FilesMatching(name);
    all.insert(all.end(), files.begin(), files.end());
    if (files.empty()) all.push_back(name);
  }
  return all;
}

}  // namespace stallscope

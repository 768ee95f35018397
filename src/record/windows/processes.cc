// Who runs the recorder, and what else runs.
// clang-format off: the others need the first.
#include "record/windows/support.h"
#include <lmcons.h>
#include <tlhelp32.h>
// clang-format on

#include "record/file_names.h"
#include "record/recorder.h"

namespace stallscope::record {
namespace {

std::string OwnerOf(const Handle& process) {
  HANDLE opened = nullptr;
  if (OpenProcessToken(process.get(), TOKEN_QUERY, &opened) == 0) return {};
  const Handle token = Own(opened);
  struct {
    TOKEN_USER user;
    BYTE sid[SECURITY_MAX_SID_SIZE];
  } owner{};
  DWORD size = 0;
  wchar_t name[UNLEN + 1]{};
  wchar_t domain[UNLEN + 1]{};
  DWORD name_size = ARRAYSIZE(name);
  DWORD domain_size = ARRAYSIZE(domain);
  SID_NAME_USE use{};
  if (GetTokenInformation(token.get(), TokenUser, &owner, sizeof owner, &size) != 0)
    LookupAccountSidW(nullptr, owner.user.User.Sid, name, &name_size, domain, &domain_size, &use);
  return Narrow(name);
}

std::string ProgramOf(const Handle& process) {
  wchar_t path[4096]{};
  DWORD size = ARRAYSIZE(path);
  return QueryFullProcessImageNameW(process.get(), 0, path, &size) != 0 ? Narrow(path) : "";
}

}  // namespace

std::string NameOfUser() {
  wchar_t name[UNLEN + 1]{};
  DWORD size = ARRAYSIZE(name);
  GetUserNameW(name, &size);
  return Narrow(name);
}

// Windows has no documented call for another's command line, so this gives the program's path.
std::vector<RunningProcess> ListProcesses() {
  std::vector<RunningProcess> processes;
  const Handle snapshot = Own(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  PROCESSENTRY32W entry{.dwSize = sizeof entry};
  for (BOOL more = Process32FirstW(snapshot.get(), &entry); more != 0;
       more = Process32NextW(snapshot.get(), &entry)) {
    const Handle process =
        Own(OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, entry.th32ProcessID));
    if (!process || entry.th32ProcessID == GetCurrentProcessId()) continue;
    processes.push_back({static_cast<int32_t>(entry.th32ProcessID), Narrow(entry.szExeFile), OwnerOf(process),
                         ProgramOf(process)});
  }
  return processes;
}

}  // namespace stallscope::record

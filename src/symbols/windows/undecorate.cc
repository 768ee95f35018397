#include <array>
#include <mutex>

#include "base/windows/win32.h"
#include "symbols/demangle.h"

// After windows.h, which it needs.
#include <dbghelp.h>

namespace stallscope::symbols {

// Windows knows only MSVC's names.
std::string Undecorate(const std::string& name) {
  if (!name.starts_with('?')) return name;
  static std::mutex mutex;  // DbgHelp is for one thread at a time.
  const std::lock_guard lock(mutex);
  std::array<char, 16384> buffer{};
  constexpr DWORD kOnlyNameAndParameters = UNDNAME_NO_ACCESS_SPECIFIERS | UNDNAME_NO_FUNCTION_RETURNS |
                                           UNDNAME_NO_MEMBER_TYPE | UNDNAME_NO_MS_KEYWORDS |
                                           UNDNAME_NO_THROW_SIGNATURES;
  const DWORD size = UnDecorateSymbolName(name.c_str(), buffer.data(), buffer.size(), kOnlyNameAndParameters);
  if (size == 0) return name;
  std::string plain;
  for (const char c : std::string_view(buffer.data(), size)) plain.append(1, c).append(c == ',' ? " " : "");
  return plain.erase(plain.find_last_not_of(' ') + 1);
}

}  // namespace stallscope::symbols

#include "record/windows/helper/sign_out.h"

#include <atomic>
#include <thread>

#include "record/windows/support.h"

namespace stallscope::record {
namespace {

std::atomic<bool> is_signing_out = false;

LRESULT CALLBACK OnWindowMessage(HWND window, UINT message, WPARAM first, LPARAM second) {
  if (message == WM_ENDSESSION && first != FALSE) {
    is_signing_out = true;
    Sleep(INFINITE);  // The process may be killed as soon as this returns.
  }
  return DefWindowProcW(window, message, first, second);
}

}  // namespace

void WatchForSignOut() {
  constexpr DWORD kLastOfPrograms = 0x100;
  SetProcessShutdownParameters(kLastOfPrograms, SHUTDOWN_NORETRY);
  std::thread([] {
    const WNDCLASSW kind{.lpfnWndProc = OnWindowMessage,
                         .hInstance = GetModuleHandleW(nullptr),
                         .lpszClassName = L"StallscopeHelper"};
    RegisterClassW(&kind);
    // Never shown; but one that is only for messages would not be told.
    CreateWindowExW(0, kind.lpszClassName, nullptr, 0, 0, 0, 0, 0, nullptr, nullptr, kind.hInstance, nullptr);
    for (MSG message; GetMessageW(&message, nullptr, 0, 0) > 0;) DispatchMessageW(&message);
  }).detach();
}

bool IsSigningOut() { return is_signing_out; }

}  // namespace stallscope::record

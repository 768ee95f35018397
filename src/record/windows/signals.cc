#include "record/signals.h"

#include "record/windows/support.h"

namespace stallscope::record {
namespace {

Controls* signalled = nullptr;

BOOL WINAPI OnConsoleEvent(DWORD event) {
  signalled->stop = true;
  // A console that closes ends the process as soon as this returns, and otherwise gives it a few seconds.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

}  // namespace

void HandleSignals(Controls& controls) {
  signalled = &controls;
  SetConsoleCtrlHandler(OnConsoleEvent, TRUE);
}

std::string OtherWaysToSave(const Options& options) {
  return options.hotkey ? std::string(" or ") + kHotkey : "";
}

}  // namespace stallscope::record

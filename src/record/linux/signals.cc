#include "record/signals.h"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

namespace stallscope::record {

// Handlers, not SIG_IGN, so that the launched command gets the usual ones back.
void HandleSignals(Controls& controls) {
  static Controls* signalled = nullptr;
  signalled = &controls;
  const auto handle = [](int signal, void (*handler)(int)) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) return;  // Under nohup.
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT})
    handle(signal, [](int) { signalled->stop = true; });
  handle(SIGUSR1, [](int) { signalled->save = true; });
  for (const int signal : {SIGPIPE, SIGXFSZ}) handle(signal, [](int) {});
}

std::string OtherWaysToSave(const Options& options) {
  return fmt::format("{} or {}kill -USR1 {}",
                     options.hotkey && std::getenv("DISPLAY") != nullptr ? fmt::format(", {}", kHotkey) : "",
                     std::getenv("SUDO_UID") != nullptr ? "sudo " : "", getpid());
}

}  // namespace stallscope::record

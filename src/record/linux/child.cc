#include "record/linux/child.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/text.h"

namespace stallscope::record {
namespace {

std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  for (size_t i = 0; i < texts.size(); ++i) pointers[i] = texts[i].data();
  return pointers;
}

std::vector<std::string> EnvironmentOf(const Launch& launch) {
  std::map<std::string, std::string> variables = launch.environment;
  if (const std::optional<User>& user = launch.user) {
    variables.insert(
        {{"HOME", user->home}, {"USER", user->name}, {"LOGNAME", user->name}, {"SHELL", user->shell}});
    // sudo drops it, and without it a program finds neither Wayland nor sound.
    const std::string runtime = fmt::format("/run/user/{}", user->uid);
    if (access(runtime.c_str(), F_OK) == 0) variables.emplace("XDG_RUNTIME_DIR", runtime);
  }
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto [name, value] = SplitOnce(*entry, '=');
    if (!launch.user || !(name.starts_with("SUDO_") || name == "PKEXEC_UID")) variables.emplace(name, value);
  }
  std::vector<std::string> entries;
  entries.reserve(variables.size());
  for (const auto& [name, value] : variables) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

bool Become(const User& user) {
  return setgroups(user.groups.size(), user.groups.data()) == 0 && setgid(user.gid) == 0 &&
         setuid(user.uid) == 0;
}

}  // namespace

Result<Child> Child::Start(Launch launch) {
  std::vector<std::string> environment = EnvironmentOf(launch);
  const std::vector<char*> words = Pointers(launch.words);
  const std::vector<char*> variables = Pointers(environment);
  const std::string failure =
      fmt::format("cannot start {}{}", words.front(), launch.user ? " as " + launch.user->name : "");
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return SystemError(failure);
  const Descriptor from_child(ends[0]);
  Descriptor to_parent(ends[1]);
  Child child;
  child.pid_ = fork();
  if (child.pid_ < 0) return SystemError(failure);
  if (child.pid_ == 0) {
    close(ends[0]);
    if (char go = 0; !ReadAll(ends[1], &go, 1)) _exit(126);
    if (launch.output >= 0) dup2(launch.output, STDOUT_FILENO);
    if (launch.errors >= 0) dup2(launch.errors, STDERR_FILENO);
    if (!launch.user || Become(*launch.user)) execvpe(words.front(), words.data(), variables.data());
    const int error = errno;
    _exit(write(ends[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  to_parent = Descriptor();
  child.watch_ = WatchProcess(child.pid_);
  if (launch.before_exec) launch.before_exec(child.pid_);
  Send(from_child, "g");
  int error = 0;
  if (!ReadAll(from_child.get(), &error, sizeof error)) return child;
  waitpid(child.pid_, nullptr, 0);
  errno = error;
  return SystemError(failure);
}

std::optional<int> Child::WaitForStatus(int milliseconds) {
  if (status_) return status_;
  IsReadable(watch_.get(), milliseconds);
  int status = 0;
  if (waitpid(pid_, &status, WNOHANG) != 0)
    status_ = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return status_;
}

std::optional<int> Child::Terminate() {
  if (!WaitForStatus()) kill(pid_, SIGTERM);
  return WaitForStatus(2000);
}

std::optional<int> Child::Release() {
  if (!WaitForStatus()) std::thread([pid = pid_] { waitpid(pid, nullptr, 0); }).detach();
  return status_;
}

}  // namespace stallscope::record

#include "measure.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>
#include <stdexcept>
#include <thread>

namespace stallscope::bench {
namespace {

pid_t Start(Command command) {
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error("cannot start " + command[0]);
  return child;
}

bool HasEnded(pid_t child, int options) {
  int status = 0;
  if (waitpid(child, &status, options) == 0) return false;
  if (status != 0) throw std::runtime_error("a measured program failed");
  return true;
}

}  // namespace

std::vector<double> BestMilliseconds(const std::vector<Command>& commands) {
  std::vector<double> best(commands.size(), 1e12);
  for (int round = 0; round < 9; ++round) {
    for (size_t i = 0; i < commands.size(); ++i)
      best[i] = std::min(best[i], MillisecondsOf([&] { HasEnded(Start(commands[i]), 0); }));
  }
  return best;
}

double PeakAnonymousBytes(const Command& command) {
  const pid_t child = Start(command);
  double peak = 0;
  while (!HasEnded(child, WNOHANG)) {
    std::ifstream status("/proc/" + std::to_string(child) + "/status");
    for (std::string line; std::getline(status, line);) {
      if (line.starts_with("RssAnon:")) peak = std::max(peak, std::stod(line.substr(8)) * 1024);
    }
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
  return peak;
}

}  // namespace stallscope::bench

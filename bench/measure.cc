#include "measure.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <stdexcept>
#include <thread>

#include "base/process.h"

namespace stallscope::bench {
namespace {

pid_t Start(Command command, int output = -1) {
  std::vector<char*> words(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) words[i] = command[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (output < 0) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  } else {
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_adddup2(&actions, output, stream);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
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

void Row(std::string_view what, double value, std::string_view unit, std::string_view note) {
  fmt::print("  {:46} {:9.2f} {:6} {}\n", what, value, unit, note);
  std::fflush(stdout);
}

const char* Verdict(bool met) { return met ? "met" : "MISSED"; }

double Percentile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<size_t>(share * static_cast<double>(values.size() - 1))];
}

void Write(const std::string& path, const std::string& content) {
  if (const Status written = WriteWholeFile(path, content); !written)
    throw std::runtime_error(written.error().message);
}

std::string OutputOf(const Command& command) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file) throw std::runtime_error("cannot make a temporary file");
  int status = 0;
  waitpid(Start(command, fileno(file.get())), &status, 0);
  std::fseek(file.get(), 0, SEEK_SET);
  std::string output;
  for (int byte = 0; (byte = std::fgetc(file.get())) != EOF;) output += static_cast<char>(byte);
  if (status != 0) throw std::runtime_error(command[0] + " failed: " + output);
  return output;
}

std::vector<double> BestMilliseconds(const std::vector<Command>& commands, int rounds) {
  std::vector<double> best(commands.size(), 1e12);
  for (int round = 0; round < rounds; ++round) {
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

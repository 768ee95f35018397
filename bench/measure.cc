#include "measure.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/resource.h>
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
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
      posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_WRONLY, 0);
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

void RunToEnd(const Command& command) {
  int status = 0;
  waitpid(Start(command), &status, 0);
  if (status != 0) throw std::runtime_error(fmt::format("{} failed", fmt::join(command, " ")));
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
      best[i] = std::min(best[i], MillisecondsOf([&] { RunToEnd(commands[i]); }));
  }
  return best;
}

Cost CostOf(const Command& command) {
  Cost cost;
  int status = 0;
  rusage usage{};
  for (const pid_t child = Start(command); wait4(child, &status, WNOHANG, &usage) == 0;) {
    std::ifstream lines("/proc/" + std::to_string(child) + "/status");
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("RssAnon:")) cost.bytes = std::max(cost.bytes, std::stod(line.substr(8)) * 1024);
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  for (const timeval time : {usage.ru_utime, usage.ru_stime})
    cost.milliseconds += static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_usec) / 1e3;
  cost.was_refused = WIFEXITED(status) && WEXITSTATUS(status) == 1;
  if (status != 0 && !cost.was_refused)
    throw std::runtime_error(fmt::format("{} failed", fmt::join(command, " ")));
  return cost;
}

double CountEvents(const std::string& trace) {
  const std::string info = OutputOf({FolderOfThisProgram() / "stallscope", "info", trace, "--json"});
  return std::stod(info.substr(info.find(':', info.find("\"events\"")) + 1));
}

}  // namespace stallscope::bench

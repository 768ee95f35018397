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
#include <optional>
#include <thread>

#include "base/process.h"
#include "base/text.h"

namespace stallscope::bench {
namespace {

// A running command. What it says on standard error is kept, for when it fails.
class Child {
 public:
  explicit Child(Command command, bool keeps_output = false) : command_(std::move(command)) {
    if (!said_) throw std::runtime_error("cannot make a temporary file");
    std::vector<char*> words(command_.size() + 1);
    for (size_t i = 0; i < command_.size(); ++i) words[i] = command_[i].data();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(said_.get()), STDERR_FILENO);
    keeps_output ? posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO)
                 : posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    const int error = posix_spawnp(&pid_, words[0], &actions, nullptr, words.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::runtime_error("cannot start " + command_[0]);
  }

  // What it used, if it has ended. Throws if it failed.
  std::optional<rusage> Wait(int options = 0) {
    int status = 0;
    rusage usage{};
    if (wait4(pid_, &status, options, &usage) == 0) return std::nullopt;
    if (status != 0) throw Failure(command_, Said());
    return usage;
  }

  std::string Said() const {
    std::fseek(said_.get(), 0, SEEK_SET);
    std::string text;
    for (int byte = 0; (byte = std::fgetc(said_.get())) != EOF;) text += static_cast<char>(byte);
    return text;
  }

  double AnonymousBytes() const {
    std::ifstream lines("/proc/" + std::to_string(pid_) + "/status");
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("RssAnon:")) return std::stod(line.substr(8)) * 1024;
    }
    return 0;
  }

 private:
  Command command_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> said_{std::tmpfile(), std::fclose};
  pid_t pid_ = 0;
};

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

Failure::Failure(const Command& command, const std::string& words)
    : std::runtime_error(fmt::format("{} failed: {}", fmt::join(command, " "), words)),
      message(Trim(words).substr(Trim(words).rfind('\n') + 1)) {}

std::string OutputOf(const Command& command) {
  Child child(command, true);
  child.Wait();
  return child.Said();
}

std::vector<double> BestMilliseconds(const std::vector<Command>& commands, int rounds) {
  std::vector<double> best(commands.size(), 1e12);
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < commands.size(); ++i)
      best[i] = std::min(best[i], MillisecondsOf([&] { Child(commands[i]).Wait(); }));
  }
  return best;
}

Cost CostOf(const Command& command) {
  Cost cost;
  std::optional<rusage> usage;
  cost.milliseconds = MillisecondsOf([&] {
    Child child(command);
    for (usage = child.Wait(WNOHANG); !usage; usage = child.Wait(WNOHANG)) {
      cost.bytes = std::max(cost.bytes, child.AnonymousBytes());
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
  });
  for (const timeval time : {usage->ru_utime, usage->ru_stime})
    cost.cpu_milliseconds += static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_usec) / 1e3;
  return cost;
}

double CountEvents(const std::string& trace) {
  const std::string info = OutputOf({FolderOfThisProgram() / "stallscope", "info", trace, "--json"});
  return std::stod(info.substr(info.find(':', info.find("\"events\"")) + 1));
}

}  // namespace stallscope::bench

#pragma once

#include <chrono>
#include <stdexcept>
#include <string>
#include <vector>

namespace stallscope::bench {

template <typename Work>
double MillisecondsOf(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

void Row(std::string_view what, double value, std::string_view unit, std::string_view note = {});
const char* Verdict(bool met);
double Percentile(std::vector<double> values, double share);

// Throws if it fails.
void Write(const std::string& path, const std::string& content);

using Command = std::vector<std::string>;

// A command that did not exit with 0.
struct Failure : std::runtime_error {
  Failure(const Command& command, const std::string& words);

  std::string message;  // The last line of what it said, which follows any warnings.
};

// Both its streams. Throws if it fails.
std::string OutputOf(const Command& command);

// The best of so many whole runs of each. They take turns, so that a busy spell costs all of them alike.
std::vector<double> BestMilliseconds(const std::vector<Command>& commands, int rounds = 9);

struct Cost {
  double milliseconds = 0;
  double cpu_milliseconds = 0;
  double bytes = 0;  // The most anonymous memory that it held, read from /proc every 0.2 ms.
};

// Of one run, whose output is dropped. Throws if it fails.
Cost CostOf(const Command& command);

// As `stallscope info` counts them.
double CountEvents(const std::string& trace);

}  // namespace stallscope::bench

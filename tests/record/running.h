// Programs that run beside a test, and the fixture of the tests that record the real kernel.
#pragma once

#include <csignal>
#include <functional>

#include "support/traces.h"

namespace stallscope::testing {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

// Throws if it is still false after a minute, which only a fault takes.
void WaitUntil(std::string_view what, const std::function<bool()>& condition);

bool IsInstalled(const std::string& program);

// In a process group of its own, which is ended with this object.
class Running {
 public:
  explicit Running(Words words);
  Running(const Running&) = delete;
  ~Running();

  int pid() const { return pid_; }
  // Standard output and standard error, so far.
  std::string Output() const { return ReadFile(scratch_.PathOf("output")); }
  // Throws if it ends without having said that.
  void AwaitOutput(std::string_view text);
  bool HasEnded();
  // Its status as a shell gives it.
  int Wait();
  // To the whole group, as a terminal sends Ctrl+C.
  int Stop(int signal = SIGINT);

 private:
  ScratchFolder scratch_;
  int pid_ = 0;
  std::optional<int> status_;
};

// tests/record/workload.cc, waiting for steps.
class Puppet {
 public:
  // `before` is put in front of its command.
  explicit Puppet(const Words& before = {});

  int pid() const { return program_.pid(); }
  // Returns once the step is done.
  void Do(const std::string& step);

 private:
  ScratchFolder scratch_;
  std::string steps_;
  Running program_;
};

// `stallscope record`, once it has begun.
class Recorder : public Running {
 public:
  explicit Recorder(const Words& arguments, const Words& before = {});

  int helper_pid() const { return helper_pid_; }

 private:
  int helper_pid_ = 0;
};

// Runs a shell script in a mount namespace that has tracefs. `words` are its "$@".
Words WithTracefs(const std::string& script, const Words& words = {});
// Put in front of a command, this hides the kernel's BTF from it.
Words WithoutBpf();
// Whether tracefs has an instance that this helper made. Other recorders may be running.
bool HasInstanceOf(int helper_pid);

// Skips without root, tracefs or the kernel's own process numbers.
class Recording : public ::testing::Test {
 protected:
  void SetUp() override;

  // Records to `file` until the recorder ends by itself.
  TracePtr Record(const Words& arguments, const Words& before = {});
  // The marks of one process, since the whole system is recorded.
  static std::string MarksOf(const Trace& trace, int pid);
  Words FilesLeft() const;

  ScratchFolder scratch;
  std::string file = scratch.PathOf("recording.dat");
};

// Also skips where the kernel lacks BPF or user probes.
class BpfRecording : public Recording {
 protected:
  void SetUp() override;
};

}  // namespace stallscope::testing

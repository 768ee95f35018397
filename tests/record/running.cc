#include "running.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <fstream>
#include <thread>

#include "record/linux/posix.h"

namespace stallscope::testing {

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void WaitUntil(std::string_view what, const std::function<bool()>& condition) {
  for (const Time deadline = record::Now() + 60 * kSecond; !condition();) {
    if (record::Now() > deadline) throw std::runtime_error(fmt::format("waited in vain for {}", what));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

bool IsInstalled(const std::string& program) {
  return RunProgram({"sh", "-c", "command -v \"$0\"", program}).status == 0;
}

Running::Running(Words words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  const record::Descriptor input(open("/dev/null", O_RDONLY | O_CLOEXEC));
  const record::Descriptor output(open(scratch_.Write("output", "").c_str(), O_WRONLY | O_CLOEXEC));
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot start " + words[0]);
  if (pid_ > 0) {
    WaitUntil("a process group", [this] { return getpgid(pid_) == pid_; });
    return;
  }
  setsid();
  prctl(PR_SET_PDEATHSIG, SIGTERM);  // If the test is killed.
  std::signal(SIGINT, SIG_DFL);      // A shell's background job ignores it, and under nohup the next.
  std::signal(SIGHUP, SIG_DFL);
  dup2(input.get(), STDIN_FILENO);
  dup2(output.get(), STDOUT_FILENO);
  dup2(output.get(), STDERR_FILENO);
  execvp(pointers[0], pointers.data());
  _exit(127);
}

Running::~Running() {
  if (!HasEnded()) {
    kill(-pid_, SIGTERM);
    record::IsReadable(record::WatchProcess(pid_).get(), 10'000);
  }
  kill(-pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

// It is reaped only by the destructor, so that no other process can take its number before.
bool Running::HasEnded() {
  siginfo_t end{};
  if (waitid(P_PID, pid_, &end, WEXITED | WNOHANG | WNOWAIT) == 0 && end.si_pid != 0)
    status_ = end.si_status + (end.si_code == CLD_EXITED ? 0 : 128);
  return status_.has_value();
}

void Running::AwaitOutput(std::string_view text) {
  const auto has_said = [&] { return Output().find(text) != std::string::npos; };
  WaitUntil(text, [&] { return HasEnded() || has_said(); });
  if (!has_said()) throw std::runtime_error(fmt::format("it ended without \"{}\":\n{}", text, Output()));
}

int Running::Wait() {
  WaitUntil("a program's end", [this] { return HasEnded(); });
  return *status_;
}

int Running::Stop(int signal) {
  kill(-pid_, signal);
  return Wait();
}

Puppet::Puppet(const Words& before)
    : program_(before + Words{STALLSCOPE_WORKLOAD, "obey", scratch_.Write("steps", "")}) {
  Do("hello");
}

void Puppet::Do(const std::string& step) {
  std::ofstream(scratch_.PathOf("steps"), std::ios::app) << step + "\n";
  program_.AwaitOutput(steps_ += step + "\n");
}

Recorder::Recorder(const Words& arguments, const Words& before)
    : Running(before + Words{STALLSCOPE_PROGRAM, "record"} + arguments) {
  AwaitOutput("Recording to");
  for (const int32_t process : record::NumbersIn("/proc")) {
    if (record::CommandLineOf(process).find(fmt::format(" stallscope-helper/{}.", pid())) !=
        std::string::npos)
      helper_pid_ = process;
  }
}

Words WithTracefs(const std::string& script, const Words& words) {
  return Words{"unshare",
               "--mount",
               "sh",
               "-ec",
               "[ -d /sys/kernel/tracing/instances ] || mount -t tracefs tracefs /sys/kernel/tracing; " +
                   script,
               "sh"} +
         words;
}

Words WithoutBpf() {
  return {"unshare",
          "--mount",
          "sh",
          "-c",
          R"(mount -t tmpfs none /sys/kernel/btf; mount -t tmpfs none /boot; exec "$@")",
          "sh"};
}

bool HasInstanceOf(int helper_pid) {
  const ProgramRun list = RunProgram(WithTracefs("ls /sys/kernel/tracing/instances"));
  if (list.status != 0 || helper_pid == 0)
    throw std::runtime_error("cannot look for the instance " + list.err);
  return list.out.find(fmt::format("stallscope.{}.", helper_pid)) != std::string::npos;
}

void Recording::SetUp() {
  SKIP_WITHOUT("root", geteuid() == 0);
  SKIP_WITHOUT("tracefs",
               RunProgram(WithTracefs("test -w /sys/kernel/tracing/events/sched/enable")).status == 0);
  SKIP_WITHOUT("the kernel's own process numbers",
               record::LinkTarget("/proc/self/ns/pid") == "pid:[4026531836]");
  for (const char* name : {"SUDO_UID", "SUDO_GID", "PKEXEC_UID", "DISPLAY", "WAYLAND_DISPLAY"})
    unsetenv(name);
}

void BpfRecording::SetUp() {
  Recording::SetUp();
  if (IsSkipped()) return;
  for (const char* need : {"BPF", "uprobes"}) {
    SKIP_WITHOUT(need, RunProgram({SourcePath("scripts/machine-has"), need}).status == 0);
  }
}

TracePtr Recording::Record(const Words& arguments, const Words& before) {
  Running recorder(before + Words{STALLSCOPE_PROGRAM, "record", "-o", file} + arguments);
  if (recorder.Wait() != 0) throw std::runtime_error(recorder.Output());
  return Open({file});
}

std::string Recording::MarksOf(const Trace& trace, int pid) {
  return Query(trace, fmt::format("SELECT name FROM marks WHERE pid = {} ORDER BY ts", pid));
}

Words Recording::FilesLeft() const { return record::NamesIn(scratch.PathOf("")); }

}  // namespace stallscope::testing

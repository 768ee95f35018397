// A whole command's path, added up by process. report/command_text.h puts it in words.
#pragma once

#include "analysis/basics/process_labels.h"
#include "analysis/causes/core_use.h"
#include "analysis/path/path_steps.h"

namespace stallscope {

enum class Spent : uint8_t {
  kRunning,
  kCore,          // Waiting for one that the command itself held, or that was idle.
  kCoreOfOthers,  // Waiting for one that another program held.
  kSleep,
  kIo,
  kGpu,
  kHeldBack,  // Stopped or throttled.
  kOutside,   // Whatever a process did that is not the command's.
  kUnknown,
};

struct SpentTimes : std::array<Duration, static_cast<size_t>(Spent::kUnknown) + 1> {
  Duration& Of(Spent spent) { return (*this)[static_cast<size_t>(spent)]; }
  Duration Of(Spent spent) const { return (*this)[static_cast<size_t>(spent)]; }
};

struct ProcessOnPath {
  ProcessId process = kNone<ProcessId>;
  TimeRange range = kNoRange;  // From when the path first is there to when it last is.
  Duration time = 0;
  SpentTimes spent{};
  Duration alone = 0;  // Of its running: the command had nothing else to run.
};

// One process, or several of one program that each have little of the path.
struct ProcessGroup {
  std::vector<ProcessOnPath> processes;  // Largest first. Never empty.
  Duration time = 0;
  SpentTimes spent{};
  std::vector<StepPart> parts;         // Largest first. Never empty.
  ProcessId rival = kNone<ProcessId>;  // That held most of the cores which it waited for.
  Duration rival_time = 0;
};

// One process was blocked until another woke it.
struct HoldUp {
  ProcessId waiter = kNone<ProcessId>;
  ProcessId awaited = kNone<ProcessId>;
  Duration time = 0;
};

struct CommandStep {
  CoreUse cores;                     // With the step's range.
  std::vector<ProcessGroup> groups;  // Those that fill most of it, in order. Never empty.
  std::optional<HoldUp> job_slot;    // It began when one make gave another a jobserver's token.
};

struct ProgramTotal {
  std::string name;
  size_t processes = 0;
  size_t processes_on_path = 0;
  Duration on_path = 0;
  Duration running = 0;  // On the path or off it.
};

struct CoreStretch {
  CoreUse use;
  CoreUses::Level level;
  ProcessId leader = kNone<ProcessId>;  // That has most of the path there.
  Duration leader_time = 0;
};

struct CommandAccount {
  std::string name;
  bool is_cut_off = false;
  std::map<ProcessId, ProgramLabel> labels;  // Of all its processes.
  std::map<ProcessId, Duration> running;     // Of the same, on the path or off it.
  SpentTimes spent{};
  std::vector<ProcessOnPath> processes;  // By first appearance.
  std::vector<ProgramTotal> programs;    // Its own; the most of the path first.
  std::vector<CommandStep> steps;        // They tile the path.
  size_t cores = 0;
  CoreUse use;
  std::vector<CoreStretch> stretches;  // These tile it too.
  std::vector<HoldUp> stages;          // Between children of one parent, as in a pipeline. The longest first.
  ProcessId rival = kNone<ProcessId>;  // The other program that held most of the cores which it waited for.

  bool Has(ProcessId process) const { return labels.contains(process); }
};

// `path` is that of a command.
CommandAccount AccountForCommand(const Trace& trace, const CriticalPath& path,
                                 const code::StackReader& stacks);

}  // namespace stallscope

// A recording of a command, told process by process, as Stallscope's recorder would have made it.
#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "base/text.h"
#include "builders/scenario.h"
#include "formats/tracedat/compression.h"
#include "formats/tracedat/metadata.h"
#include "formats/tracedat/notes.h"

namespace stallscope::testing {

// Times are milliseconds from the command's exec. Calls may come in any order; those of one time keep theirs.
class MadeCommand {
 public:
  static constexpr int32_t kRoot = 100;
  static constexpr Time kStart = kSecond;
  enum Leave : uint8_t { kPreempted = 0, kWaits = 1, kBlocksInKernel = 2, kExits = 0x10 };

  // It runs on CPU 0 from the start.
  MadeCommand(uint32_t cpus, const std::string& command_line) : writer_({.cpus = cpus}), running_(cpus) {
    constexpr int32_t kRecorder = 90;
    writer_.Define("sched", "sched_process_exit", "comm:comm pid:s32 prio:s32");
    writer_.kernel_symbols = fmt::format("{:x} t hrtimer_wakeup\n", kTimerFunction);
    notes_ = tracedat::EncodeNote(tracedat::TargetNote{kRoot});
    Other(kRecorder, "stallscope");
    for (uint32_t cpu = 0; cpu < cpus; ++cpu) {
      Switch(-4 - 2.0 * cpu, cpu, kRecorder);
      if (cpu > 0) Switch(-3 - 2.0 * cpu, cpu, 0);
    }
    Fork(-2, 0, kRoot);
    Switch(-1, 0, kRoot);
    Exec(0, 0, command_line);
  }

  static Time TimeOf(double ms) { return kStart + std::llround(ms * kMillisecond); }

  // A process that was there before.
  void Other(int32_t pid, const std::string& name) {
    names_[pid] = name;
    notes_ += tracedat::EncodeNote(tracedat::ThreadNote{0, pid, pid, false, name});
  }

  // The rest are done by whoever runs on `cpu`.
  void Switch(double ms, uint32_t cpu, int32_t next, Leave leave = kWaits) {
    At(ms, cpu, [=, this](builders::Context at) {
      writer_.Add(
          at, "sched_switch",
          {names_[at.tid], at.tid, 120, int64_t{at.tid == 0 ? kPreempted : leave}, names_[next], next, 120});
      running_[cpu] = next;
    });
  }
  void Fork(double ms, uint32_t cpu, int32_t child) {
    At(ms, cpu, [=, this](builders::Context at) {
      names_[child] = names_[at.tid];
      writer_.Add(at, "task_newtask", {child, names_[child], 0});
      writer_.Add(at, "sched_wakeup_new", {names_[child], child, 120, cpu});
    });
  }
  void Exec(double ms, uint32_t cpu, const std::string& command_line) {
    At(ms, cpu, [=, this](builders::Context at) {
      const std::string path(SplitOnce(command_line, ' ').first);
      writer_.Add(at, "sched_process_exec", {path, at.tid, at.tid});
      names_[at.tid] = BaseName(path).substr(0, 15);
      notes_ += tracedat::EncodeNote(tracedat::ProcessNote{at.ts, at.tid, 0, command_line});
    });
  }
  void Wake(double ms, uint32_t cpu, int32_t target) {
    At(ms, cpu, [=, this](builders::Context at) {
      writer_.Add(at, "sched_waking", {names_[target], target, 120, cpu});
    });
  }
  // It then runs on `cpu`, which was idle.
  void WakeByTimer(double ms, uint32_t cpu, int32_t target) {
    At(ms, cpu, [=, this](builders::Context at) {
      at.flags = builders::Context::kHardIrq;
      writer_.Add(at, "hrtimer_expire_entry", {1, at.ts, kTimerFunction});
      ++at.ts;
      writer_.Add(at, "sched_waking", {names_[target], target, 120, cpu});
      ++at.ts;
      writer_.Add(at, "hrtimer_expire_exit", {1});
    });
    Switch(ms + 0.001, cpu, target);
  }

  // It forks a child, which then takes `child_cpu` and becomes another program.
  void Start(double ms, uint32_t cpu, int32_t child, uint32_t child_cpu, const std::string& command_line) {
    Fork(ms, cpu, child);
    Switch(ms + 0.01, child_cpu, child);
    Exec(ms + 0.02, child_cpu, command_line);
  }
  // It exits, and so wakes its parent, which takes its core.
  void Exit(double ms, uint32_t cpu, int32_t parent = 0) {
    At(ms, cpu, [=, this](builders::Context at) {
      writer_.Add(at, "sched_process_exit", {names_[at.tid], at.tid, 120});
    });
    if (parent != 0) Wake(ms + 0.001, cpu, parent);
    Switch(ms + 0.002, cpu, parent, kExits);
  }

  void EndWithStatus(int32_t status) { notes_ += tracedat::EncodeNote(tracedat::ExitNote{status}); }

  // Only once.
  std::string Finish() {
    std::ranges::stable_sort(steps_, {}, [](const auto& step) { return step.first.ts; });
    for (auto& [at, write] : steps_) {
      at.tid = running_[at.cpu];
      write(at);
    }
    writer_.extra_options.emplace_back(tracedat::kOptionNotes,
                                       builders::ByteWriter().U32(1).bytes + tracedat::Compress(notes_));
    return writer_.Finish();
  }

 private:
  static constexpr int64_t kTimerFunction = 0x7100'0000;

  void At(double ms, uint32_t cpu, std::function<void(builders::Context)> write) {
    steps_.emplace_back(builders::Context{TimeOf(ms), cpu}, std::move(write));
  }

  builders::TraceDatWriter writer_;
  std::vector<int32_t> running_;
  std::map<int32_t, std::string> names_;
  std::string notes_;
  std::vector<std::pair<builders::Context, std::function<void(builders::Context)>>> steps_;
};

}  // namespace stallscope::testing

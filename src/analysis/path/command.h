// The command that the recorder launched, with all that it started. analysis/README.md has the rules.
#pragma once

#include <map>

#include "analysis/path/critical_path.h"
#include "analysis/waits/waits.h"

namespace stallscope {

// From its start to its exit, or to the trace's end. An error if the trace has no start of one.
Result<PathTarget> FindCommandTarget(const Trace& trace);

// The program that its first process ended as: that of `env make` is make.
std::string NameOfCommand(const Trace& trace, ProcessId first);

// When it was told to end, or the trace ended without it. Nothing if it came to its own end.
std::optional<Time> FindCutOff(const Trace& trace, ProcessId first);

// Whether what the thread did at `ts` was part of its exit.
bool IsOnItsWayOut(const Trace& trace, ThreadId thread, Time ts);

// Making one takes a pass over the trace's processes and threads.
class Command {
 public:
  // A process that ended.
  struct Child {
    ThreadId parent = kNone<ThreadId>;
    ThreadId last = kNone<ThreadId>;  // Of its threads, to end.
    TimeRange life;
    // If the parent learned of the end by asking between sleeps: from the first of those to the last one's
    // end.
    std::optional<TimeRange> polled;
  };

  Command(const Trace& trace, ProcessId first);

  bool Has(ThreadId thread) const { return thread != kNone<ThreadId> && members_[Index(thread)]; }
  const std::vector<ThreadId>& threads() const { return threads_; }
  const std::vector<Child>& children() const { return children_; }  // By start.
  // Each process with the one that started it, or that it was before an exec; kNone for the first.
  const std::map<ProcessId, ProcessId>& parents() const { return parents_; }

  // Of any thread. The moment between a fork and its exec counts as the new program.
  ProcessId ProcessAt(ThreadId thread, Time ts) const;

  // The child whose end this sleep was the last wait for, or null.
  const Child* PolledIn(const Wait& wait) const;
  // Whether the thread that ended this wait only held the waiter up, so that its past is not the command's.
  bool IsBystander(const Wait& wait, ThreadId waker) const;

 private:
  void AddProcesses(ThreadId thread);
  void AddChildren();

  const Trace& trace_;
  ProcessId first_;
  std::vector<bool> members_;
  std::vector<ThreadId> threads_;
  std::vector<Child> children_;
  std::map<ProcessId, ProcessId> parents_;
  std::map<ProcessId, ProcessId> became_;
  std::map<std::pair<ThreadId, Time>, size_t> polls_;  // By the parent, and the end of its last sleep.
};

}  // namespace stallscope

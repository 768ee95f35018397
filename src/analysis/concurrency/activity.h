// One process against time: its threads' states, and its part of each core, GPU engine and disk. Building it
// takes time in proportion to the context switches; any range of it is then summed by a search in each strip.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "analysis/concurrency/state.h"
#include "analysis/concurrency/strip.h"
#include "analysis/concurrency/subject.h"

namespace stallscope::concurrency {

// Hears the share that is done, from any thread. False stops the work.
using KeepGoing = std::function<bool(double)>;

struct ThreadActivity {
  ThreadId thread = kNone<ThreadId>;
  Strip states;
  std::vector<Time> switch_ins;
  std::vector<Time> moves;  // The switch-ins on another core than the run before.
};

// A GPU engine, or one direction of a disk. Of work that overlaps, the part after the earlier is kept.
struct Device {
  std::string name;
  Strip users;
  std::vector<uint32_t> ids;  // Each segment's GpuJobId or DiskRequestId; nothing unless it is work.

  bool IsWork(size_t segment) const {
    const auto user = static_cast<User>(users.KindOf(segment));
    return user == User::kSubject || user == User::kOther;
  }
};

struct Activity {
  std::shared_ptr<const Trace> trace;
  Subject subject;
  std::vector<ThreadActivity> threads;  // As in subject.threads.
  std::vector<Strip> cores;             // Of users. None without context switches.
  std::vector<Device> engines;          // Those that ran a job.
  std::vector<Device> disks;
  size_t jobs_submitted = 0;  // By the subject, whether the trace shows them running or not.

  // One of the subject's.
  const ThreadActivity& Of(ThreadId thread) const;
  Strip::Totals CoresWithin(TimeRange range) const;
  Strip::Totals EnginesWithin(TimeRange range) const;
};

// Null if it was stopped.
std::shared_ptr<const Activity> BuildActivity(std::shared_ptr<const Trace> trace, Subject subject,
                                              const KeepGoing& keep_going = {});

}  // namespace stallscope::concurrency

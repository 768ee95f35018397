// Turns the system's numbers into processes and threads. An identity is a number plus a lifetime: a
// recorded start, or an exit, ends the use of a number by whoever had it before.
#pragma once

#include <map>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/trace.h"

namespace stallscope {

class TaskRegistry {
 public:
  explicit TaskRegistry(Trace& trace);

  // Whoever had the number at `ts`, added if not yet known. A negative number gives kNone.
  ThreadId ThreadAt(int32_t tid, Time ts) {
    const Recent& recent = RecentOf(tid);
    return recent.tid == tid && recent.valid.Contains(ts) ? recent.thread : LookUpThread(tid, ts);
  }
  ProcessId ProcessAt(int32_t pid, Time ts);
  // Also records the thread's process, unless that is known.
  ThreadId ThreadAt(int32_t tid, int32_t pid, Time ts) {
    const Recent& recent = RecentOf(tid);
    return recent.tid == tid && recent.valid.Contains(ts) && (recent.has_process || pid <= 0)
               ? recent.thread
               : LookUpThread(tid, pid, ts);
  }

  // Adds nobody: kNone if no process is known.
  ProcessId FindProcess(int32_t pid, Time ts);

  ThreadId StartThread(int32_t tid, Time ts);
  ProcessId StartProcess(int32_t pid, Time ts);
  // After `ts` the number is someone else's.
  void ReleaseThread(int32_t tid, Time ts);

  // The name with the latest time wins. A snapshot's name has kNoTime, and so overrides nothing.
  void NameThread(ThreadId thread, std::string_view name, Time ts);

  // For many lookups at once, from any thread: adds nobody, and says how long the answer holds.
  struct Lifetime {
    ThreadId thread = kNone<ThreadId>;
    TimeRange valid;
  };
  Lifetime LifetimeAt(int32_t tid, Time ts) const;

  void Finish();

 private:
  // By number, then by the time from which an entry holds. kNone: nobody has been seen yet.
  template <typename Id>
  using Lifetimes = std::unordered_map<int32_t, std::map<Time, Id>>;

  struct alignas(32) Recent {
    TimeRange valid;
    ThreadId thread{};
    int32_t tid = 0;
    bool has_process = false;
  };
  static constexpr int kRecentBits = 13;

  Recent& RecentOf(int32_t tid) {
    return recent_[static_cast<uint32_t>(tid) * 0x9E3779B9U >> (32 - kRecentBits)];
  }
  ThreadId LookUpThread(int32_t tid, Time ts);
  ThreadId LookUpThread(int32_t tid, int32_t pid, Time ts);
  // From `ts` on the number is someone else's.
  void SplitLifetime(int32_t tid, Time ts);

  Trace& trace_;
  Lifetimes<ThreadId> threads_;
  Lifetimes<ProcessId> processes_;
  std::vector<Time> named_at_;
  std::vector<Recent> recent_ = std::vector<Recent>(size_t{1} << kRecentBits);
};

}  // namespace stallscope

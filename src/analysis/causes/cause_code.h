// Where in the code a cause lay, and who was waiting for it.
#pragma once

#include <optional>

#include "analysis/code/grown_code.h"
#include "analysis/waits/wait_place.h"

namespace stallscope {
struct Growth;
struct StreamStudy;
}  // namespace stallscope

namespace stallscope::code {

struct CauseCode {
  // One of the frame's threads, blocked until the cause's thread was done.
  struct Waiter {
    ThreadId thread = kNone<ThreadId>;
    WaitPlace where;
    Place waker;  // Where the cause's thread was when it woke this one, if it did.
  };

  GrownCode ran;      // For running time.
  WaitPlace blocked;  // For a wait, as are the next three.
  Duration blocked_time = 0;
  Duration blocked_usually = 0;
  size_t waits = 0;
  bool is_sampled = false;
  std::optional<Waiter> waiter;
  // Of the stacks that were read for it, those that end before any function of the program's own.
  size_t stacks = 0;
  size_t stacks_cut_short = 0;

  const Place& place() const { return ran.place.empty() ? blocked.place : ran.place; }
};

// One serves all of a trace's late frames, on any thread.
class CauseCodeFinder {
 public:
  explicit CauseCodeFinder(const Trace& trace) : trace_(trace), stacks_(trace) {}

  // `index` is the frame's in the stream, and `usual_frames` are those that it is compared with.
  CauseCode Find(const StreamStudy& study, size_t index, const Growth& growth,
                 std::span<const size_t> usual_frames) const;

  const StackReader& stacks() const { return stacks_; }

 private:
  std::vector<const Sample*> SamplesOf(ThreadId thread, std::span<const TimeRange> ranges) const;
  void AddRunning(const StreamStudy& study, const Growth& growth, std::span<const TimeRange> usual,
                  CauseCode& found) const;
  void AddWaits(const Growth& growth, std::span<const TimeRange> usual, size_t frames,
                CauseCode& found) const;
  void AddWaiter(const StreamStudy& study, size_t index, const Growth& growth, CauseCode& found) const;

  const Trace& trace_;
  StackReader stacks_;
  mutable std::once_flag indexed_;
  mutable std::vector<std::vector<const Sample*>> samples_;  // By thread.
};

}  // namespace stallscope::code

// The backward walk itself, along the edges of the graph. critical_path.cc has its steps along threads,
// walk_gpu.cc those through the GPU and the display, and walk_calls.cc those that need no scheduler.
#pragma once

#include <tuple>

#include "analysis/graph/graph.h"
#include "analysis/path/command.h"
#include "analysis/path/critical_path.h"
#include "analysis/path/thresholds.h"
#include "model/handovers.h"

namespace stallscope {

// As FindOwnStates, and with the same segments of running time. But all of each wait is unknown, which costs
// far less.
std::vector<PathSegment> FindOwnRuns(const Trace& trace, ThreadId thread, TimeRange range);

// Stands on one thread at one time, `now_`. Each Emit explains the stretch from some earlier time up to
// `now_` and moves there, so the segments cannot help but tile.
class Walker {
 public:
  Walker(const Trace& trace, const PathTarget& target)
      : trace_(trace),
        scheduling_(trace.scheduling),
        handovers_(trace.handovers),
        start_(target.range.start),
        now_(target.range.end),
        path_{target} {
    if (target.command != kNone<ProcessId>) command_.emplace(trace, target.command);
  }

  CriticalPath Walk(size_t expected_segments = 0);

  // From where two paths meet they are one, so the walk ends where it first meets this one.
  std::span<const PathSegment> other_path;
  bool has_met_other = false;
  // The walk never leaves the target's thread.
  bool stays = false;
  bool skips_waits = false;
  bool wants_links = true;

 private:
  struct Waiter {
    ThreadId thread;
    Priority priority;
    Time since;
  };

  void Emit(Time from, PathSegment segment);
  void EmitByZone(Time from, PathSegment segment, ThreadId zones_of);
  PathSegment Own(PathState state, Evidence evidence = Evidence::kNone, uint32_t detail = 0) const;
  void EmitUnknown(Time from, Evidence evidence, std::optional<uint8_t> reason = {});

  void WalkThreads();
  void StepBySwitches();
  void WalkRun(const Run& run, Time no_earlier_than = kNoTime);
  ThreadId FindInvertedWaiter(Priority walked, Priority holder) const;
  void WalkSwapIn(const Wait& wait);
  void WalkRunnable(const Wait& wait);
  void WalkQueueStay(const Wait& wait, const QueueStay& stay);
  void WalkHolders(const Cpu& cpu, Time from, const PathSegment& ready);
  void SampleHolders(const Cpu& cpu, Time from, const PathSegment& ready);
  PathSegment HeldBy(const Run& run, PathSegment ready) const;
  void WalkWait(const Wait& wait);
  void FollowWaker(const Wait& wait, const WakeCause& cause, const Edge& edge);
  void WalkAwaited(const Wait& wait, const WakeCause& cause, const Edge* edge);
  void EmitBlocked(const Wait& wait, const PathSegment& segment);
  bool FollowDiskRequest(const Wait& wait, DiskRequestId request, const PathSegment& segment);
  void NoteWaiter(const Wait& wait);
  bool PassTo(ThreadId thread, PathLink::Kind kind, const Wait& wait,
              WaitKind wait_kind = WaitKind::kUnknown);
  void StandOn(ThreadId thread, bool may_be_waiting);
  void FindRun(bool may_be_waiting);
  void AddCoreLinks();
  bool FollowPolledChild(const Wait& wait, const WakeCause& cause);
  void SplitAtExecs();

  // These are in walk_gpu.cc. Those that give false have not reached a thread, since the trace lacks the way.
  void StartAtScreen();
  bool WalkPresent(const Present& present);
  bool WalkFlip(const Wait& wait, FlipId id, const Present* shown = nullptr);
  bool FollowToJobOrThread(const Wait& wait, const Edge& edge);
  bool WalkJob(const Wait& wait, PathSegment& segment, ThreadId zones_of);
  void WalkQueue(const Wait& wait, std::span<const Edge> edges, Time ready, PathSegment launch,
                 ThreadId zones_of);
  void WalkFeeder(const GpuJob& job, const Wait& wait);
  void WalkRelay(const Wait& wait, const Relay& relay, WaitKind kind);

  // These are in walk_calls.cc.
  void StepBetweenStalls(const ThreadStalls& stalls);
  void WalkWithoutSwitches(Time from, bool works);
  void WalkStall(const Stall& stall);
  void WalkStream(const Wait& wait, PathSegment segment, Time floor);
  void StartAtJob();

  // These are in walk_legs.cc.
  void WalkLegs();
  bool WalkTry(const Wait& wait, const WakeCause& cause);
  bool WalkIdleLoop(const Wait& wait, const WakeCause& cause);
  Time FindFirstIdling(const Wait& last) const;

  // Lets `walk` go where it will, but no further back than `floor`, and then returns to this thread.
  template <typename WalkElsewhere>
  void Detour(Time floor, WalkElsewhere walk);

  const Trace& trace_;
  const Scheduling& scheduling_;
  const Handovers& handovers_;
  Time start_;
  Time now_;
  ThreadId thread_ = kNone<ThreadId>;
  size_t runs_before_ = 0;  // The thread's runs that the walk has yet to pass.
  bool in_run_ = false;
  // A thread with stalls is placed among its runs anew after each.
  bool may_be_waiting_ = false;
  bool is_between_stalls_ = false;
  int detours_ = 0;  // They nest only in a leg, and not so deeply that they could exhaust the stack.
  const PathLeg* leg_ = nullptr;
  Time awaited_since_ = kNoTime;
  int steps_in_place_ = 0;
  WakeCause passed_on_;  // What this thread delivered to the one it woke, and so was itself woken for.
  CriticalPath path_;
  std::optional<Command> command_;
  std::vector<Waiter> waiters_;  // Threads further along the path that were waiting at `now_`.
  std::vector<Cpu::InterruptPiece> pieces_;
  std::vector<QueueStay> stays_;
  std::vector<SeenPart> parts_;
};

template <typename WalkElsewhere>
void Walker::Detour(Time floor, WalkElsewhere walk) {
  const Time start = std::exchange(start_, std::max(start_, floor));
  const auto place = std::tuple(thread_, runs_before_, in_run_, detours_, awaited_since_, waiters_);
  ++detours_;
  if (now_ > start_) walk();
  std::tie(thread_, runs_before_, in_run_, detours_, awaited_since_, waiters_) = place;
  passed_on_ = {};
  if (!has_met_other) start_ = start;
}

}  // namespace stallscope

#include "analysis/path/critical_path.h"

#include <tuple>

#include "analysis/path/walker.h"

namespace stallscope {
namespace {

bool AreAlike(const PathSegment& a, const PathSegment& b) {
  const auto key = [](const PathSegment& s) {
    return std::tie(s.state, s.evidence, s.cpu, s.detail, s.thread, s.walked, s.zone, s.inverted_waiter,
                    s.priority, s.walked_priority, s.wait_reason, s.core_inferred, s.link_inferred);
  };
  return key(a) == key(b);
}

// Whether two paths that are at these at one moment have the same past.
bool AreOnePlace(const PathSegment& a, const PathSegment& b) {
  const auto is_job = [](const PathSegment& s) {
    return s.evidence == Evidence::kGpuJob || s.evidence == Evidence::kOwnJobAhead;
  };
  if (is_job(a) || is_job(b)) return is_job(a) && is_job(b) && a.detail == b.detail;
  if (a.state != b.state || a.state == PathState::kGpuQueue || a.evidence == Evidence::kHandOver ||
      a.evidence == Evidence::kUntracedFlip)
    return false;
  if (a.evidence == Evidence::kFlip || b.evidence == Evidence::kFlip)
    return a.evidence == b.evidence && a.detail == b.detail;
  return a.walked == b.walked;
}

}  // namespace

CriticalPath Walker::Walk() {
  const PathTarget& target = path_.target;
  if (target.present != kNone<PresentId> || target.flip != kNone<FlipId>) {
    StartAtScreen();
  } else {
    // A zone's end proves that its thread ran then; any other interval may end in the middle of a wait.
    StandOn(target.thread, target.zone == kNone<ZoneId> || trace_.zones.all[target.zone].end_missing);
  }
  WalkThreads();
  std::ranges::reverse(path_.segments);
  std::ranges::reverse(path_.links);
  if (wants_links) AddCoreLinks();
  return std::move(path_);
}

void Walker::WalkThreads() {
  while (now_ > start_) {
    if (const ThreadStalls* stalls = handovers_.StallsOf(thread_)) {
      StepBetweenStalls(*stalls);
    } else {
      StepBySwitches();
    }
  }
}

void Walker::StepBySwitches() {
  if (in_run_) WalkRun(CheckedRun(trace_, thread_, --runs_before_));
  in_run_ = true;
  if (now_ > start_) WalkWait(WaitBefore(trace_, thread_, runs_before_));
}

void Walker::Emit(Time from, PathSegment segment) {
  from = std::clamp(from, start_, now_);
  for (; !other_path.empty() && from < now_ && other_path.back().range.end > from;
       other_path = other_path.first(other_path.size() - 1)) {
    const PathSegment& other = other_path.back();
    if (other.range.start < now_ && AreOnePlace(other, segment)) {
      start_ = from = std::min(now_, other.range.end);
      has_met_other = true;
    }
    if (other.range.start <= from) break;
  }
  segment.awaited_since = awaited_since_;
  segment.range = {from, std::min(now_, path_.target.range.end)};
  if (from < now_) steps_in_place_ = 0;
  now_ = from;
  if (segment.range.empty()) return;
  if (!path_.segments.empty() && AreAlike(path_.segments.back(), segment)) {
    path_.segments.back().range.start = from;
  } else {
    path_.segments.push_back(segment);
  }
}

void Walker::EmitByZone(Time from, PathSegment segment, ThreadId zones_of) {
  if (zones_of == kNone<ThreadId>) return Emit(from, segment);
  while (now_ > std::max(from, start_)) {
    const Zones::Piece piece = trace_.zones.InnermostBefore(zones_of, now_);
    segment.zone = piece.zone;
    Emit(std::max(from, piece.since), segment);
  }
}

PathSegment Walker::Own(PathState state, Evidence evidence, uint32_t detail) const {
  return {.state = state, .evidence = evidence, .detail = detail, .thread = thread_, .walked = thread_};
}
void Walker::EmitUnknown(Time from, Evidence evidence, std::optional<uint8_t> reason) {
  PathSegment segment = Own(PathState::kUnknown, evidence);
  segment.wait_reason = reason;
  EmitByZone(from, segment, thread_);
}

// Calls `emit(from)` for the stretches between the losses.
template <typename EmitKnown>
void Walker::AroundGaps(const std::vector<TimeRange>& gaps, Time from, EmitKnown emit) {
  from = std::max(from, start_);
  auto gap = std::ranges::lower_bound(gaps, now_, {}, &TimeRange::start);
  while (gap != gaps.begin() && std::prev(gap)->end > from) {
    --gap;
    emit(gap->end);
    EmitUnknown(std::max(from, gap->start), Evidence::kLostEvents);
  }
  emit(from);
}

Evidence Walker::WhyBroken(const Run& run) const {
  return OverlapsAny(scheduling_.cpus[run.cpu].gaps, run.range) ? Evidence::kLostEvents
                                                                : Evidence::kBrokenSwitches;
}

void Walker::WalkRun(const Run& run, Time no_earlier_than) {
  const Time run_start = std::max(run.range.start, no_earlier_than);
  if (run.broken) return EmitUnknown(run_start, WhyBroken(run));
  const Cpu& cpu = scheduling_.cpus[run.cpu];
  PathSegment running = Own(PathState::kRunning);
  running.cpu = run.cpu;
  running.priority = running.walked_priority = run.priority;
  AroundGaps(cpu.gaps, run_start, [&](Time from) {
    pieces_.clear();
    if (!cpu.interrupts.empty()) cpu.AppendInterruptPieces({from, now_}, pieces_);
    for (auto piece = pieces_.rbegin(); piece != pieces_.rend(); ++piece) {
      EmitByZone(piece->range.end, running, thread_);
      PathSegment interrupt = running;
      interrupt.state = PathState::kInterrupt;
      interrupt.evidence = Evidence::kInterrupt;
      interrupt.detail = piece->source;
      EmitByZone(piece->range.start, interrupt, thread_);
    }
    EmitByZone(from, running, thread_);
  });
}

ThreadId Walker::FindInvertedWaiter(Priority walked, Priority holder) const {
  if (holder == kNoPriority || walked >= holder) return kNone<ThreadId>;
  for (auto waiter = waiters_.rbegin(); waiter != waiters_.rend(); ++waiter) {
    if (waiter->priority > holder && waiter->since < now_) return waiter->thread;
  }
  return kNone<ThreadId>;
}

void Walker::WalkRunnable(const Wait& wait) {
  if (WasThrottled(trace_, wait)) {
    PathSegment held = Own(PathState::kReady, Evidence::kThrottled);
    held.cpu = wait.before ? wait.before->cpu : kNoCpu;
    return EmitByZone(wait.runnable, held, thread_);
  }
  FindQueueStays(trace_, wait, stays_);
  for (auto stay = stays_.rbegin(); stay != stays_.rend(); ++stay) WalkQueueStay(wait, *stay);
}

void Walker::WalkQueueStay(const Wait& wait, const QueueStay& stay) {
  if (stay.cpu == kNoCpu) return EmitUnknown(stay.since, Evidence::kNotCovered);
  const Cpu& cpu = scheduling_.cpus[stay.cpu];
  PathSegment ready = Own(PathState::kReady, wait.preempted ? Evidence::kPreempted : Evidence::kNone);
  ready.cpu = stay.cpu;
  ready.core_inferred = stay.inferred;
  ready.priority = ready.walked_priority = wait.preempted ? wait.before->closing->prev_priority
                                                          : (wait.after ? wait.after->priority : kNoPriority);
  // It may have moved to any CPU whose events are missing, and run there.
  AroundGaps(scheduling_.gaps, stay.since, [&](Time earliest) {
    const Time from = std::max(earliest, scheduling_.rings_whole_from);
    if (cpu.switches.empty()) return EmitUnknown(earliest, Evidence::kNotCovered);
    EmitUnknown(std::max(from, cpu.covered.end), Evidence::kNotCovered);
    for (size_t number = cpu.switches.CountBefore(now_) + 1; number > 0 && now_ > std::max(from, start_);
         --number) {
      WalkHolder(cpu.RunAt(number - 1), from, ready);
    }
    EmitUnknown(earliest, Evidence::kNotCovered);
  });
}

void Walker::WalkHolder(const Run& run, Time from, PathSegment segment) {
  from = std::max(from, run.range.start);
  if (run.broken || run.thread == kNone<ThreadId>) return EmitUnknown(from, WhyBroken(run));
  if (run.thread != ThreadId::kIdle && run.thread != thread_) {
    segment.state = PathState::kContention;
    segment.thread = run.thread;
    segment.priority = run.priority;
    segment.inverted_waiter = FindInvertedWaiter(segment.walked_priority, run.priority);
  }
  EmitByZone(from, segment, segment.thread);
}

void Walker::WalkWait(const Wait& wait) {
  const WakeCause passed_on = wait.preempted ? WakeCause{} : std::exchange(passed_on_, {});
  if (wait.runnable == kNoTime) return WalkUnexplainedWait(wait);
  WalkRunnable(wait);
  if (wait.preempted || now_ <= start_) return;
  const WakeCause cause = CauseOf(trace_, wait);
  if (cause.waker == kNone<ThreadId>) {
    const bool is_vague = cause.state == PathState::kUnknown || cause.evidence == Evidence::kInterrupt;
    return WalkAwaited(wait, is_vague && passed_on.state != PathState::kUnknown ? passed_on : cause);
  }
  if (stays) return EmitUnknown(wait.since, Evidence::kOtherThread);
  passed_on_ = cause;
  if (wait.wake->ts < wait.since) WalkRun(*wait.before, wait.wake->ts);
  const bool is_new = wait.wake->wake.kind == WakeKind::kCreated ||
                      (!wait.before && trace_.threads[thread_].creator == cause.waker);
  const auto pass = [&] {
    if (!PassTo(cause.waker, is_new ? PathLink::Kind::kCreated : PathLink::Kind::kReadied, wait))
      WalkUnexplainedWait(wait);
  };
  const std::vector<ThreadId>& self_timed = path_.target.self_timed;
  if (!wait.before || wait.wake->ts <= wait.since || is_on_detour_ ||
      std::ranges::find(self_timed, cause.waker) == self_timed.end())
    return pass();
  Detour(wait.since, [&] {
    pass();
    WalkThreads();
  });
}

void Walker::WalkUnexplainedWait(const Wait& wait) {
  Evidence evidence = wait.after ? Evidence::kNoWaker : Evidence::kStillWaiting;
  if (wait.after ? !wait.after->switched_in && !wait.before : !wait.before) evidence = Evidence::kNotCovered;
  if (wait.before && (wait.before->broken || (wait.after && !wait.after->switched_in)))
    evidence = Evidence::kBrokenSwitches;
  if (OverlapsAny(scheduling_.gaps, {std::max(wait.since, start_), now_})) evidence = Evidence::kLostEvents;
  EmitUnknown(wait.since, evidence, wait.reason);
}

// A wait for something other than a thread.
void Walker::WalkAwaited(const Wait& wait, const WakeCause& cause) {
  PathSegment segment = Own(cause.state, cause.evidence);
  segment.cpu = wait.wake->cpu;
  segment.detail = cause.detail;
  segment.wait_reason = wait.reason;
  if (!stays) {
    if (cause.evidence == Evidence::kGpuJob && WalkGpuJob(wait, segment)) return;
    if (cause.evidence == Evidence::kFlip && WalkFlip(wait, static_cast<FlipId>(cause.detail))) return;
    if (cause.evidence == Evidence::kDiskRequest && FollowDiskRequest(wait, segment)) return;
  }
  // The thread may have woken, run and blocked again wherever events are missing.
  Time known_since = wait.since;
  Evidence earlier = Evidence::kNotCovered;
  if (!wait.before)
    known_since = scheduling_.cpus[wait.after ? wait.after->cpu : wait.wake->cpu].covered.start;
  known_since = std::max(known_since, scheduling_.rings_whole_from);
  if (wait.before && wait.before->broken)
    std::tie(known_since, earlier) = std::pair(now_, WhyBroken(*wait.before));
  const auto gap = std::ranges::lower_bound(scheduling_.gaps, now_, {}, &TimeRange::start);
  if (gap != scheduling_.gaps.begin() && std::prev(gap)->end > known_since) {
    std::tie(known_since, earlier) = std::pair(std::prev(gap)->end, Evidence::kLostEvents);
  }
  EmitByZone(known_since, segment, thread_);
  EmitUnknown(wait.since, earlier, wait.reason);
}

// A kernel worker that only passes on a completion waited for no disk before the request was made.
bool Walker::FollowDiskRequest(const Wait& wait, const PathSegment& segment) {
  const DiskRequest& request = trace_.disk_requests[static_cast<DiskRequestId>(segment.detail)];
  const bool issuer_is_on_path =
      request.thread == path_.target.thread ||
      std::ranges::find(waiters_, request.thread, &Waiter::thread) != waiters_.end();
  if (!issuer_is_on_path || request.thread == thread_ || request.issued <= wait.since) return false;
  EmitByZone(request.issued, segment, thread_);
  return PassTo(request.thread, PathLink::Kind::kRequested, wait);
}

void Walker::NoteWaiter(const Wait& wait) {
  std::erase_if(waiters_,
                [&](const Waiter& waiter) { return waiter.since >= now_ || waiter.thread == thread_; });
  if (wait.thread == kNone<ThreadId>) return;
  const bool in_kernel = trace_.threads[wait.thread].in_kernel;
  if (!in_kernel) awaited_since_ = wait.since;
  if (!wait.before || wait.before->closing == nullptr) return;
  const Priority priority = wait.before->closing->prev_priority;
  waiters_.push_back(
      {wait.thread, priority != kNoPriority && !in_kernel ? priority : Priority{0}, wait.since});
}

// False if threads have been handing over in a circle at one instant, which only bad data can do.
bool Walker::PassTo(ThreadId thread, PathLink::Kind kind, const Wait& wait) {
  if (now_ <= start_) return true;
  if (++steps_in_place_ > kMaxStepsInPlace) return false;
  if (wants_links && thread != thread_ && thread_ != kNone<ThreadId> && now_ < path_.target.range.end) {
    path_.links.push_back(
        {now_, wait.after ? std::max(now_, wait.after->range.start) : now_, thread, thread_, kind});
  }
  if (thread != thread_) NoteWaiter(wait);
  StandOn(thread, false);
  return true;
}

void Walker::StandOn(ThreadId thread, bool may_be_waiting) {
  thread_ = thread;
  is_between_stalls_ = false;
  may_be_waiting_ = may_be_waiting;
  if (handovers_.StallsOf(thread) == nullptr) FindRun(may_be_waiting);
}

void Walker::FindRun(bool may_be_waiting) {
  const ThreadId thread = thread_;
  runs_before_ = scheduling_.RunsThrough(thread, now_);
  in_run_ = runs_before_ > 0 && scheduling_.RunOf(thread, runs_before_ - 1).range.end >= now_;
  if (in_run_) return;
  const Wait wait = WaitBefore(trace_, thread, runs_before_);
  if (may_be_waiting) {
    // What ends the wait, even after the interval, tells what it was for.
    now_ = std::max(now_, wait.runnable);
    return;
  }
  // It is known to have run now, yet the switches do not show it.
  const bool lost = OverlapsAny(scheduling_.gaps, {std::max(wait.since, start_), now_ + 1});
  EmitUnknown(wait.since, lost ? Evidence::kLostEvents : Evidence::kNotCovered);
  in_run_ = true;
}

void Walker::AddCoreLinks() {
  for (size_t i = 1; i < path_.segments.size(); ++i) {
    const PathSegment& before = path_.segments[i - 1];
    const PathSegment& after = path_.segments[i];
    const bool contended = before.state == PathState::kContention || after.state == PathState::kContention;
    const bool had_core = before.state != PathState::kReady && before.state != PathState::kUnknown;
    if (contended && had_core && before.walked == after.walked && before.thread != after.thread &&
        before.cpu == after.cpu &&
        (before.state == PathState::kContention || after.evidence == Evidence::kPreempted)) {
      path_.links.push_back(
          {after.range.start, after.range.start, before.thread, after.thread, PathLink::Kind::kTookCore});
    }
  }
  std::ranges::stable_sort(path_.links, {}, &PathLink::ts);
}

std::string_view NameOf(PathState state) {
  constexpr std::string_view kNames[] = {"running", "contention", "ready",     "interrupt", "sleep",
                                         "io",      "gpu",        "gpu_queue", "vsync",     "unknown"};
  return kNames[static_cast<size_t>(state)];
}

CriticalPath FindCriticalPath(const Trace& trace, const PathTarget& target) {
  return Walker(trace, target).Walk();
}

std::vector<PathSegment> FindOwnStates(const Trace& trace, ThreadId thread, TimeRange range) {
  Walker walker(trace, {thread, range});
  walker.stays = true;
  walker.wants_links = false;
  return walker.Walk().segments;
}

}  // namespace stallscope

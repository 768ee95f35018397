#include "analysis/path/critical_path.h"

#include <cmath>
#include <numbers>
#include <tuple>

#include "analysis/path/walker.h"

namespace stallscope {
namespace {

bool AreAlike(const PathSegment& a, const PathSegment& b) {
  const auto key = [](const PathSegment& s) {
    return std::tie(s.state, s.evidence, s.cpu, s.detail, s.thread, s.walked, s.zone, s.inverted_waiter,
                    s.priority, s.walked_priority, s.wait_reason, s.core_inferred, s.link_inferred,
                    s.wait_kind);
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

// A platform's frame starts on the main thread, and goes from there to helpers that are idle until it comes.
bool TakesFrameOver(const Trace& trace, const Wait& wait, ThreadId waker) {
  const Thread& helper = trace.threads[wait.thread];
  return !trace.reported_frames.empty() && helper.process == trace.threads[waker].process &&
         helper.tid != trace.PidOf(helper.process) &&
         trace.zones.InnermostBefore(wait.thread, wait.since).zone == kNone<ZoneId>;
}

}  // namespace

CriticalPath Walker::Walk(size_t expected_segments) {
  path_.segments.reserve(expected_segments);
  const PathTarget& target = path_.target;
  if (target.present != kNone<PresentId> || target.flip != kNone<FlipId>) {
    StartAtScreen();
  } else if (!target.legs.empty()) {
    WalkLegs();
  } else if (target.job != kNone<GpuJobId>) {
    StartAtJob();
  } else {
    // A zone's end proves that its thread ran then; any other interval may end in the middle of a wait.
    StandOn(target.thread, target.zone == kNone<ZoneId> || trace_.zones.all[target.zone].end_missing);
  }
  WalkThreads();
  std::ranges::reverse(path_.segments);
  std::ranges::reverse(path_.links);
  if (command_) SplitAtExecs();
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
  if (stays) scheduling_.PrefetchRun(thread_, runs_before_ - std::min<size_t>(runs_before_, 8));
  if (in_run_) WalkRun(CheckedRun(trace_, thread_, --runs_before_));
  in_run_ = true;
  if (now_ <= start_) return;
  if (!skips_waits) return WalkWait(WaitBefore(trace_, thread_, runs_before_));
  Emit(runs_before_ == 0 ? kNoTime : scheduling_.RunOf(thread_, runs_before_ - 1).range.end,
       Own(PathState::kUnknown));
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

void Walker::WalkRun(const Run& run, Time no_earlier_than) {
  const Time run_start = std::max({run.range.start, no_earlier_than, start_});
  if (run.broken) return EmitUnknown(run_start, WhyBroken(trace_, run));
  const Cpu& cpu = scheduling_.cpus[run.cpu];
  PathSegment running = Own(PathState::kRunning);
  running.cpu = run.cpu;
  running.priority = running.walked_priority = run.priority;
  const auto emit_running = [&](Time from) {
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
  };
  // A thread that is on a core can only be hidden by that core's losses.
  auto gap = std::ranges::lower_bound(cpu.gaps, now_, {}, &TimeRange::start);
  while (gap != cpu.gaps.begin() && std::prev(gap)->end > run_start) {
    --gap;
    emit_running(gap->end);
    EmitUnknown(std::max(run_start, gap->start), Evidence::kLostEvents);
  }
  emit_running(run_start);
}

ThreadId Walker::FindInvertedWaiter(Priority walked, Priority holder) const {
  if (holder == kNoPriority || walked >= holder) return kNone<ThreadId>;
  for (auto waiter = waiters_.rbegin(); waiter != waiters_.rend(); ++waiter) {
    if (waiter->priority > holder && waiter->since < now_) return waiter->thread;
  }
  return kNone<ThreadId>;
}

// A woken thread that is not in memory is in no run queue, until another thread has brought it back.
void Walker::WalkSwapIn(const Wait& wait) {
  if (!wait.wake || wait.end_row == wait.first_row || stays || detours_ > 0) return;
  const WakeAt back = scheduling_.WakeOf(wait.thread, wait.end_row - 1);
  if (back.wake.kind != WakeKind::kQueued || back.wake.to_cpu != kNoCpu ||
      back.wake.level != Level::kThread || back.ts <= wait.runnable)
    return;
  Wait queued = wait;
  queued.runnable = back.ts;
  WalkRunnable(queued);
  Detour(wait.runnable, [&] {
    if (PassTo(back.wake.waker, PathLink::Kind::kReadied, wait)) WalkThreads();
  });
}

void Walker::WalkRunnable(const Wait& wait) {
  if (const std::optional<Throttling> throttling = FindThrottling(trace_, wait)) {
    PathSegment held = Own(PathState::kReady, Evidence::kThrottled, static_cast<uint32_t>(throttling->limit));
    held.link_inferred = throttling->inferred;
    held.wait_kind = WaitKind::kThrottled;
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
  SplitBySeen(trace_, wait, {std::max(stay.since, start_), now_}, parts_);
  for (auto part = parts_.rbegin(); part != parts_.rend(); ++part) {
    const Time from = part->range.start;
    if (part->doubt == Evidence::kNone && !cpu.switches.empty()) {
      EmitUnknown(std::max(from, cpu.covered.end), Evidence::kNotCovered);
      WalkHolders(cpu, std::max(from, cpu.covered.start), ready);
    }
    EmitUnknown(from, part->doubt == Evidence::kNone ? Evidence::kNotCovered : part->doubt);
  }
}

void Walker::WalkHolders(const Cpu& cpu, Time from, const PathSegment& ready) {
  if (now_ <= from) return;
  const size_t last = cpu.switches.CountBefore(now_);
  if (stays && last - cpu.RunNumberAt(from) >= walk::kMostHolders) return SampleHolders(cpu, from, ready);
  for (size_t number = last + 1; number > 0 && now_ > std::max(from, start_); --number) {
    const Run run = cpu.RunAt(number - 1);
    const PathSegment held = HeldBy(run, ready);
    EmitByZone(std::max(from, run.range.start), held, held.thread);
  }
}

// Each slice goes to whoever held the core in its middle. The middles are spread evenly over the phases of
// their runs, or else slices as long as some number of equal turns would all meet the same zone.
void Walker::SampleHolders(const Cpu& cpu, Time from, const PathSegment& ready) {
  const Duration quarter = (now_ - from) / static_cast<Duration>(4 * walk::kMostHolders) + 1;
  for (double phase = 0.5; now_ > std::max(from, start_); phase = std::fmod(phase + std::numbers::phi, 1.0)) {
    const TimeRange near = cpu.RunAt(cpu.RunNumberAt(std::max(from, now_ - 2 * quarter)))
                               .range.ClippedTo({now_ - 3 * quarter, now_ - quarter});
    const Time aim = near.start + static_cast<Duration>(phase * static_cast<double>(near.length()));
    const Time since = std::clamp(aim - (now_ - aim), from, now_ - 1);
    const Time middle = since + (now_ - since) / 2;
    PathSegment held = HeldBy(cpu.RunAt(cpu.RunNumberAt(middle)), ready);
    held.zone = trace_.zones.InnermostBefore(held.thread, middle + 1).zone;
    Emit(since, held);
  }
}

PathSegment Walker::HeldBy(const Run& run, PathSegment ready) const {
  if (run.broken || run.thread == kNone<ThreadId>) return Own(PathState::kUnknown, WhyBroken(trace_, run));
  if (run.thread != ThreadId::kIdle && run.thread != thread_) {
    ready.state = PathState::kContention;
    ready.thread = run.thread;
    ready.priority = HighestPriorityIn(run);
    ready.inverted_waiter = FindInvertedWaiter(ready.walked_priority, ready.priority);
  }
  return ready;
}

void Walker::WalkWait(const Wait& wait) {
  const WakeCause passed_on = wait.preempted ? WakeCause{} : std::exchange(passed_on_, {});
  WalkSwapIn(wait);
  if (wait.runnable != kNoTime) WalkRunnable(wait);
  if ((wait.preempted && wait.runnable != kNoTime) || now_ <= start_) return;
  WakeCause cause = CauseOf(trace_, wait);
  if (!wait.wake && !wait.after && cause.state == PathState::kUnknown)
    cause.evidence = Evidence::kStillWaiting;
  const bool is_vague = cause.state == PathState::kUnknown || cause.evidence == Evidence::kInterrupt;
  if (wait.wake && cause.waker == kNone<ThreadId> && is_vague && passed_on.state != PathState::kUnknown) {
    cause = passed_on;
    cause.waker = kNone<ThreadId>;
  }
  if (const std::optional<Relay> relay = RelayOf(trace_, EndOfWait{wait, cause})) {
    WalkRelay(wait, *relay, cause.kind);
    cause.waker = kNone<ThreadId>;
  }
  if (stays) {
    if (cause.awaited_thread()) cause = {.evidence = Evidence::kOtherThread, .kind = cause.kind};
    return WalkAwaited(wait, cause, nullptr);
  }
  if (WalkTry(wait, cause) || WalkIdleLoop(wait, cause)) return;
  if (command_ && FollowPolledChild(wait, cause)) return;
  const std::vector<Edge> edges = EdgesInto(trace_, EndOfWait{wait, cause});
  const Edge* last = LastOf(edges);
  if (last != nullptr && last->arrival.As<ThreadId>() != kNone<ThreadId>)
    return FollowWaker(wait, cause, *last);
  WalkAwaited(wait, cause, last);
}

void Walker::FollowWaker(const Wait& wait, const WakeCause& cause, const Edge& edge) {
  const auto waker = edge.arrival.As<ThreadId>();
  if (leg_ != nullptr && wait.before && edge.arrival.ts <= wait.since) return;
  passed_on_ = cause;
  if (edge.arrival.ts < wait.since) WalkRun(*wait.before, edge.arrival.ts);
  const auto pass = [&] {
    if (!PassTo(waker, edge.kind == EdgeKind::kCreation ? PathLink::Kind::kCreated : PathLink::Kind::kReadied,
                wait, cause.kind))
      WalkAwaited(wait, {}, nullptr);
  };
  const std::vector<ThreadId>& self_timed = path_.target.self_timed;
  // Whoever a request waits for has a past of its own, which is no part of the request.
  const bool returns =
      leg_ != nullptr
          ? detours_ < walk::kDeepestDetour
          : detours_ == 0 && ((path_.target.stays_on_thread && !TakesFrameOver(trace_, wait, waker)) ||
                              std::ranges::find(self_timed, waker) != self_timed.end());
  if (command_ ? detours_ > 0 || !command_->IsBystander(wait, waker)
               : !wait.before || edge.arrival.ts <= wait.since || !returns)
    return pass();
  Detour(wait.since, [&] {
    pass();
    WalkThreads();
  });
}

// Only the rest of the last sleep came on top of the child's time.
bool Walker::FollowPolledChild(const Wait& wait, const WakeCause& cause) {
  const Command::Child* child = command_->PolledIn(wait);
  if (child == nullptr) return false;
  PathSegment rest = Own(cause.state, cause.evidence, cause.detail);
  rest.cpu = wait.wake->cpu;
  rest.wait_reason = wait.reason;
  rest.wait_kind = cause.kind;
  rest.link_inferred = true;
  EmitByZone(child->life.end, rest, thread_);
  return PassTo(child->last, PathLink::Kind::kReadied, wait, cause.kind);
}

// Then each segment is of one program.
void Walker::SplitAtExecs() {
  for (PathSegment rest : std::exchange(path_.segments, {})) {
    if (rest.walked != kNone<ThreadId>) {
      for (const Thread::FormerName& former : trace_.threads[rest.walked].former_names) {
        if (former.until <= rest.range.start || former.until >= rest.range.end) continue;
        path_.segments.emplace_back(rest).range.end = former.until;
        rest.range.start = former.until;
      }
    }
    path_.segments.push_back(rest);
  }
}

// A wait for something other than a thread. `edge` may be null.
void Walker::WalkAwaited(const Wait& wait, const WakeCause& cause, const Edge* edge) {
  PathSegment segment = Own(cause.state, cause.evidence, cause.detail);
  if (wait.wake && cause.evidence != Evidence::kOtherThread) segment.cpu = wait.wake->cpu;
  if (cause.evidence != Evidence::kOtherThread) segment.wait_reason = wait.reason;
  segment.wait_kind = cause.kind;
  segment.link_inferred = cause.inferred;
  if (edge != nullptr) {
    if (edge->kind == EdgeKind::kFence && WalkJob(wait, segment, thread_)) return;
    if (edge->kind == EdgeKind::kFlip && WalkFlip(wait, edge->arrival.As<FlipId>())) return;
    if (edge->kind == EdgeKind::kDiskRequest &&
        FollowDiskRequest(wait, edge->arrival.As<DiskRequestId>(), segment))
      return;
  }
  EmitBlocked(wait, segment);
}

void Walker::EmitBlocked(const Wait& wait, const PathSegment& segment) {
  // Whoever woke it is known, whatever is missing before.
  if (segment.evidence == Evidence::kOtherThread) return EmitByZone(wait.since, segment, thread_);
  EmitByZone(wait.known_since, segment, thread_);
  if (wait.doubt == Evidence::kNone) return;
  const bool is_lost = OverlapsAny(scheduling_.gaps, {std::max(wait.since, start_), now_});
  EmitUnknown(wait.since, is_lost ? Evidence::kLostEvents : wait.doubt, wait.reason);
}

// A helper that only passes on a completion waited for no disk before the request was made.
bool Walker::FollowDiskRequest(const Wait& wait, DiskRequestId request, const PathSegment& segment) {
  const std::vector<Edge> edges = EdgesInto(trace_, StartOfRequest{request});
  const Edge* issue = LastOf(edges);
  if (issue == nullptr) return false;
  const auto issuer = issue->arrival.As<ThreadId>();
  const bool is_on_path =
      issuer == path_.target.thread || std::ranges::find(waiters_, issuer, &Waiter::thread) != waiters_.end();
  if (!is_on_path || issuer == thread_ || issue->arrival.ts <= wait.since) return false;
  EmitByZone(issue->arrival.ts, segment, thread_);
  return PassTo(issuer, PathLink::Kind::kRequested, wait);
}

void Walker::NoteWaiter(const Wait& wait) {
  std::erase_if(waiters_,
                [&](const Waiter& waiter) { return waiter.since >= now_ || waiter.thread == thread_; });
  if (wait.thread == kNone<ThreadId>) return;
  const bool in_kernel = trace_.threads[wait.thread].in_kernel;
  if (!in_kernel) awaited_since_ = wait.since;
  if (!wait.before || wait.before->closing == nullptr) return;
  const Priority priority = wait.before->closing->prev_priority;
  if (waiters_.size() == walk::kMostWaiters) {
    waiters_.erase(std::ranges::min_element(
        waiters_, {}, [](const Waiter& waiter) { return std::pair(waiter.priority, -waiter.since); }));
  }
  waiters_.push_back(
      {wait.thread, priority != kNoPriority && !in_kernel ? priority : Priority{0}, wait.since});
}

// False if threads have been handing over in a circle at one instant, which only bad data can do.
bool Walker::PassTo(ThreadId thread, PathLink::Kind kind, const Wait& wait, WaitKind wait_kind) {
  if (now_ <= start_) return true;
  if (++steps_in_place_ > walk::kMostStepsInPlace) return false;
  if (wants_links && thread != thread_ && thread_ != kNone<ThreadId> && now_ < path_.target.range.end) {
    path_.links.push_back({now_, wait.after ? std::max(now_, wait.after->range.start) : now_, thread, thread_,
                           kind, wait_kind});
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

CriticalPath FindCriticalPath(const Trace& trace, const PathTarget& target) {
  return Walker(trace, target).Walk();
}

std::vector<PathSegment> FindOwnStates(const Trace& trace, ThreadId thread, TimeRange range) {
  Walker walker(trace, {thread, range});
  walker.stays = true;
  walker.wants_links = false;
  return walker.Walk().segments;
}

std::vector<PathSegment> FindOwnRuns(const Trace& trace, ThreadId thread, TimeRange range) {
  Walker walker(trace, {thread, range});
  walker.stays = walker.skips_waits = true;
  walker.wants_links = false;
  return walker.Walk().segments;
}

}  // namespace stallscope

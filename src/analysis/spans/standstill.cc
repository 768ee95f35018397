#include "analysis/spans/standstill.h"

#include "analysis/basics/names.h"
#include "analysis/basics/statistics.h"

#include "analysis/spans/thresholds.h"
#include "analysis/waits/wait_stacks.h"

namespace stallscope {
namespace {

bool AreAtOnePlace(const code::Place& a, const code::Place& b) {
  return std::tie(a.function, a.call, a.caller) == std::tie(b.function, b.call, b.caller);
}

class ThreadReader {
 public:
  ThreadReader(const Trace& trace, const code::StackReader& stacks, ThreadId thread, TimeRange range)
      : trace_(trace), scheduling_(trace.scheduling), stacks_(stacks), range_(range), stuck_{thread} {}

  Stuck Read() {
    const ThreadId thread = stuck_.thread;
    if (const Time end = trace_.threads[thread].end; end != kNoTime && end < range_.end)
      return {thread, Stuck::State::kEnded};
    if (scheduling_.RunCount(thread) == 0) return stuck_;
    const Wait last = WaitBefore(trace_, thread, scheduling_.RunsThrough(thread, range_.end));
    const Duration blocked = BlockedWithin(last, range_);
    const WaitNote* note = FindWaitNote(trace_, last);
    const bool lasts = blocked > 0 && EndOf(last) >= range_.end;
    if (lasts && (blocked >= range_.length() / 2 || (note != nullptr && note->held_at != kNoTime))) {
      stuck_.state = Stuck::State::kBlocked;
      stuck_.time = blocked;
      Describe(last);
      FindHolder(last);
    } else {
      ReadManyWaits();
    }
    return stuck_;
  }

  // If the thread has a link.
  ThreadId next() const { return next_; }

 private:
  static Time EndOf(const Wait& wait) {
    if (wait.runnable != kNoTime) return wait.runnable;
    return wait.after ? wait.after->range.start : kMaxTime;
  }

  static Duration BlockedWithin(const Wait& wait, TimeRange range) {
    if (wait.preempted || wait.known_since == kMaxTime) return 0;
    return std::max<Duration>(0, std::min(EndOf(wait), range.end) - std::max(wait.known_since, range.start));
  }

  void ReadManyWaits() {
    const ThreadId thread = stuck_.thread;
    Duration blocked = 0;
    Duration awake = 0;
    std::pair<Duration, size_t> longest;
    const size_t last = scheduling_.RunsThrough(thread, range_.end);
    for (size_t number = scheduling_.RunsThrough(thread, range_.start); number <= last; ++number) {
      const Wait wait = WaitBefore(trace_, thread, number);
      blocked += BlockedWithin(wait, range_);
      longest = std::max(longest, {BlockedWithin(wait, range_), number});
      if (!wait.before || wait.before->broken) continue;
      const Time until = wait.preempted && wait.after ? wait.after->range.start : wait.before->range.end;
      awake += std::max<Duration>(0, TimeRange{wait.before->range.start, until}.ClippedTo(range_).length());
    }
    stuck_.time = std::max(awake, blocked);
    if (stuck_.time < range_.length() / 3) return;
    stuck_.state = awake > blocked ? Stuck::State::kRunning : Stuck::State::kWaking;
    if (stuck_.state == Stuck::State::kRunning) return;
    const std::vector<code::WaitsAtPlace> places = AddUpWaits(trace_, stacks_, thread, {&range_, 1});
    Describe(places.empty() ? WaitBefore(trace_, thread, longest.second) : places.front().longest);
  }

  void Describe(const Wait& wait) {
    stuck_.where = PlaceOfWait(trace_, stacks_, wait);
    RecallEarlierWaits();
    bool polls = IsForEvents(trace_, wait);
    if (const StackWalk* walk = FindBlockingWalk(trace_, wait)) {
      // An overlay's code runs inside a swap too, but what it waits for is its own affair.
      const std::span<const code::Routine* const> calls = stacks_.Read(*walk).calls;
      const size_t own = code::FindOwnFunction(calls, calls.size());
      for (const code::Routine* routine : calls.subspan(own == SIZE_MAX ? 0 : own + 1)) {
        polls = polls || IsCallForEvents(routine->name);
        stuck_.awaits_reply =
            stuck_.awaits_reply ||
            Mentions(routine->name, {"xcb_wait_for_reply", "xcb_wait_for_special_event", "xcb_request_check",
                                     "xcb_writev", "xcb_flush", "wl_display_roundtrip", "SwapBuffers",
                                     "vkQueuePresent", "vkAcquireNextImage", "vkWaitForPresent"});
      }
    }
    const code::WaitPlace& where = stuck_.where;
    if (where.kind == WaitKind::kStopped) polls = false;
    // One that polls a single peer may be awaiting an answer, unless that is how its work always comes.
    const bool is_for_anything =
        where.object.empty() || stuck_.is_familiar || Mentions(where.object, {"X11-unix", "wayland", ":60"});
    const bool is_for_user = where.object.starts_with("/dev/pts/") || where.object.starts_with("/dev/tty") ||
                             where.object.starts_with("/dev/input/");
    stuck_.awaits_events = !stuck_.awaits_reply && (where.kind == WaitKind::kWindowMessage || is_for_user ||
                                                    (polls && is_for_anything));
  }

  void RecallEarlierWaits() {
    if (stuck_.where.place.empty()) return;
    std::map<ThreadId, size_t> wakers;
    const size_t end = scheduling_.RunsThrough(stuck_.thread, range_.start);
    for (size_t number = end - std::min(end, spans::kEarlierWaits); number < end; ++number) {
      const Wait wait = WaitBefore(trace_, stuck_.thread, number);
      if (wait.preempted || FindBlockingWalk(trace_, wait) == nullptr ||
          !AreAtOnePlace(PlaceOfWait(trace_, stacks_, wait).place, stuck_.where.place))
        continue;
      stuck_.is_familiar = true;
      ++wakers[CauseOf(trace_, wait).waker];
    }
    if (wakers.empty() || stuck_.where.kind == WaitKind::kStopped) return;
    next_ = LargestOf(wakers).first;
    if (next_ != kNone<ThreadId> && !trace_.threads[next_].in_kernel)
      stuck_.link = Stuck::Link::kUsuallyWokenBy;
  }

  // A lock that changes hands wakes one of its waiters. Unless another waited too, that would have been this.
  bool MayHaveChangedHands(const WaitNote& note, ThreadId holder) const {
    const size_t runs = scheduling_.RunsThrough(holder, range_.end);
    if (runs == 0 || scheduling_.RunOf(holder, runs - 1).range.end <= note.held_at) return false;
    return std::ranges::any_of(trace_.wait_notes, [&](const WaitNote& other) {
      if (other.object != note.object || other.thread == note.thread || other.since >= range_.end ||
          trace_.threads[other.thread].process != trace_.threads[note.thread].process)
        return false;
      const size_t number = scheduling_.RunsThrough(other.thread, other.since);
      if (number == scheduling_.RunCount(other.thread)) return false;
      const Time resumed = scheduling_.RunOf(other.thread, number).range.start;
      return resumed > note.held_at && resumed < range_.end;
    });
  }

  void FindHolder(const Wait& wait) {
    const WaitNote* note = FindWaitNote(trace_, wait);
    const StackWalk* walk = FindBlockingWalk(trace_, wait);
    if (note == nullptr || note->held_at == kNoTime || walk == nullptr) return;
    const std::optional<ThreadId> holder = trace_.FindThread(note->holder_tid, note->held_at);
    if (!holder || trace_.threads[*holder].process != trace_.threads[stuck_.thread].process) return;
    const auto is_in = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::any_of(stacks_.Read(*walk).calls, [&](const code::Routine* routine) {
        return Mentions(routine->name, names);
      });
    };
    const bool joins = is_in({"pthread_join", "pthread_clockjoin", "thrd_join", "std::thread::join"});
    if (!joins && (!is_in({"pthread_mutex_", "mtx_lock"}) || MayHaveChangedHands(*note, *holder))) return;
    stuck_.link = joins ? Stuck::Link::kJoins : Stuck::Link::kHeldBy;
    next_ = *holder;
  }

  const Trace& trace_;
  const Scheduling& scheduling_;
  const code::StackReader& stacks_;
  TimeRange range_;
  Stuck stuck_;
  ThreadId next_ = kNone<ThreadId>;
};

}  // namespace

bool Standstill::is_deadlock() const {
  return cycle_from && std::ranges::none_of(std::span(threads).subspan(*cycle_from), [](const Stuck& stuck) {
           return stuck.link == Stuck::Link::kUsuallyWokenBy;
         });
}

Standstill FindStandstill(const Trace& trace, const code::StackReader& stacks, ThreadId thread,
                          TimeRange range) {
  Standstill standstill;
  while (standstill.threads.size() < spans::kLongestChain) {
    ThreadReader reader(trace, stacks, thread, range);
    Stuck& stuck = standstill.threads.emplace_back(reader.Read());
    if (stuck.link == Stuck::Link::kNone || stuck.awaits_events) break;
    thread = reader.next();
    const auto seen = std::ranges::find(standstill.threads, thread, &Stuck::thread);
    if (seen == standstill.threads.end()) continue;
    standstill.cycle_from = seen - standstill.threads.begin();
    return standstill;
  }
  standstill.threads.back().link = Stuck::Link::kNone;
  return standstill;
}

Stuck ReadThread(const Trace& trace, const code::StackReader& stacks, ThreadId thread, TimeRange range) {
  return ThreadReader(trace, stacks, thread, range).Read();
}

bool IdlesInEventLoop(const Trace& trace, const code::StackReader& stacks, ThreadId thread, TimeRange range) {
  return thread != kNone<ThreadId> && thread != ThreadId::kIdle &&
         ReadThread(trace, stacks, thread, range).awaits_events;
}

}  // namespace stallscope

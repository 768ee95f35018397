#include "query/waits_table.h"

#include "analysis/concurrency/state.h"
#include "analysis/waits/blocking.h"
#include "analysis/waits/wait_place.h"

namespace stallscope {
namespace {

class WaitRows : public RowCursor {
 public:
  // `threads` is taken from its back.
  WaitRows(const Trace& trace, std::vector<ThreadId> threads)
      : trace_(trace), threads_(std::move(threads)), stacks_(trace) {}

  static std::vector<std::string> Columns() {
    return {"ts INTEGER",       "dur INTEGER",       "pid INTEGER",
            "tid INTEGER",      "thread_id INTEGER", "kind TEXT",
            "call TEXT",        "object TEXT",       "waker_tid INTEGER",
            "stack_id INTEGER", "function TEXT",     "system_call TEXT",
            "object_kind TEXT", "ready_ts INTEGER",  "waker_stack_id INTEGER",
            "partial INTEGER",  "waited_for TEXT",   "inferred INTEGER"};
  }

  bool Next() override {
    while (!threads_.empty()) {
      if (number_ == trace_.scheduling.RunCount(threads_.back())) {
        threads_.pop_back();
        number_ = 0;
        continue;
      }
      if (number_ == 0) reader_.emplace(trace_);
      const Run run = CheckedRun(trace_, threads_.back(), number_++);
      if (run.closing == nullptr || run.closing->prev_state == LeaveState::kExited) continue;
      wait_ = WaitBefore(trace_, threads_.back(), number_);
      blocking_.reset();
      where_.reset();
      return true;
    }
    return false;
  }
  int64_t RowId() const override {
    return static_cast<int64_t>(trace_.scheduling.runs_by_thread.first[Index(wait_.thread)] + number_);
  }

  // clang-format off
  Cell Get(size_t column) const override {
    constexpr const char* kObjectKinds[] = {"", "file", "lock", "socket", "pipe", "signal", "cgroup", "service", "monitor", "buffer"};
    const bool has_end = wait_.after && wait_.after->switched_in;
    switch (column) {
      case 0: return wait_.since;
      case 1: return has_end ? wait_.after->range.start - wait_.since : Cell();
      case 2: return IdCell(trace_.PidOf(wait_.thread));
      case 3: return IdCell(trace_.TidOf(wait_.thread));
      case 4: return int64_t{Index(wait_.thread)};
      case 5: return Kind();
      case 6: return wait_.preempted || Blocked().kind == WaitKind::kStopped ? Cell() : TextCell(Where().place.call);
      case 7: return TextCell(Where().object);
      case 8: return IdCell(trace_.TidOf(Blocked().cause.waker));
      case 9: return StackOrNull(Blocked().walk);
      case 10: return TextCell(Where().place.function);
      case 11: return SystemCall();
      case 12: return TextCell(kObjectKinds[static_cast<size_t>(Where().object_kind)]);
      case 13: return TimeCell(wait_.runnable);
      case 14: return StackOrNull(FindUnblockingWalk(trace_, Blocked()));
      case 15: return int64_t{!has_end || !wait_.is_whole ? 1 : 0};
      case 16: return std::string(NameOf(Blocked().kind));
      default: return int64_t{Blocked().inferred ? 1 : 0};
    }
  }
  // clang-format on

 private:
  static Cell StackOrNull(const StackWalk* walk) {
    return walk == nullptr || walk->stack == kNone<StackId> ? Cell() : int64_t{Index(walk->stack)};
  }

  const Blocking& Blocked() const {
    if (!blocking_) blocking_ = reader_->Read(wait_);
    return *blocking_;
  }
  const code::WaitPlace& Where() const {
    if (!where_) where_ = code::PlaceOfWait(trace_, stacks_, wait_);
    return *where_;
  }

  Cell Kind() const {
    if (Blocked().kind == WaitKind::kStopped) return "stopped";
    return Blocked().kind == WaitKind::kThrottled || WasThrottled(trace_, wait_)
               ? "throttled"
               : concurrency::KeyOf(concurrency::StateOf(Blocked().kind));
  }
  Cell SystemCall() const {
    const WaitNote* note = FindWaitNote(trace_, wait_);
    return note == nullptr ? Cell() : TextCell(trace_.strings[note->system_call]);
  }

  const Trace& trace_;
  std::vector<ThreadId> threads_;
  size_t number_ = 0;  // Of the run after the wait.
  Wait wait_;
  code::StackReader stacks_;
  mutable std::optional<BlockingReader> reader_;
  mutable std::optional<Blocking> blocking_;
  mutable std::optional<code::WaitPlace> where_;
};

template <typename Wanted>
std::unique_ptr<RowCursor> OpenWaits(const Trace& trace, Wanted is_wanted) {
  std::vector<ThreadId> threads;
  for (size_t thread = trace.threads.size(); thread-- > 1;) {
    if (is_wanted(static_cast<ThreadId>(thread))) threads.push_back(static_cast<ThreadId>(thread));
  }
  return std::make_unique<WaitRows>(trace, std::move(threads));
}

}  // namespace

SqlTable MakeWaitsTable(const Trace& trace) {
  return {.name = "waits",
          .columns = WaitRows::Columns(),
          .rows = trace.scheduling.runs_by_thread.size(),
          .open = [&trace](TimeRange /*keys*/) { return OpenWaits(trace, [](ThreadId) { return true; }); },
          .open_thread =
              [&trace](int64_t number, bool is_tid) {
                return OpenWaits(trace, [&](ThreadId thread) {
                  return number == (is_tid ? int64_t{trace.TidOf(thread)} : int64_t{Index(thread)});
                });
              }};
}

}  // namespace stallscope

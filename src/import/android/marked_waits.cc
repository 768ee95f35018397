// What threads waited in, as markers and binder's events tell: a call to another process, a Java lock, or the
// display's giving back a buffer.
#include "base/text.h"
#include "import/android/reading.h"

namespace stallscope::android {
namespace {

using ObjectKind = WaitNote::ObjectKind;

std::pair<ThreadId, Time> OrderOfNote(const WaitNote& note) { return {note.thread, note.since}; }

// "IWindowSession::relayout", if the server has a zone like "AIDL::java::IWindowSession::relayout::server".
std::string_view MethodOf(const Trace& trace, const BinderCall& call) {
  if (call.server == kNone<ThreadId> || trace.zones.LevelsOf(call.server).empty()) return {};
  const std::span<const Zone> zones = trace.zones.LevelsOf(call.server).front();
  const auto zone = std::ranges::lower_bound(zones, std::max(call.range.start, call.received), {},
                                             [](const Zone& each) { return each.range.start; });
  if (zone == zones.end() || zone->range.start > call.range.end) return {};
  std::string_view name = trace.strings[zone->name];
  const size_t interface_at = name.find("::I");
  if ((!name.starts_with("AIDL::") && !name.starts_with("HIDL::")) || interface_at == std::string_view::npos)
    return {};
  name.remove_prefix(interface_at + 2);
  return name.substr(0, name.rfind("::"));
}

// Of "monitor contention with owner THREAD (TID) at TYPE METHOD(…)(FILE:LINE) waiters=0 blocking from …".
std::string_view MethodOfOwner(std::string_view name) {
  const size_t at = name.find(") at ");
  if (at == std::string_view::npos) return "a method that the trace does not name";
  const std::string_view signature = SplitOnce(name.substr(at + 5), '(').first;
  return signature.substr(signature.rfind(' ') + 1);
}

class NoteTaker {
 public:
  explicit NoteTaker(Trace& trace) : trace_(trace) {}

  // For each time that the thread blocked within `range`, unless that wait has a note.
  void Add(ThreadId thread, TimeRange range, ObjectKind kind, std::string_view call,
           std::string_view object) {
    const Scheduling& scheduling = trace_.scheduling;
    for (size_t number = std::max<size_t>(1, scheduling.RunsThrough(thread, range.start)) - 1;
         number < scheduling.RunCount(thread); ++number) {
      const Run run = scheduling.RunOf(thread, number);
      if (run.range.end >= range.end) return;
      if (run.range.end < range.start || run.closing == nullptr ||
          run.closing->prev_state != LeaveState::kWaiting ||
          scheduling.wait_reasons[run.closing->wait_reason].is_in_mid_work)
        continue;
      if (noted_.emplace(thread, number).second)
        notes_.push_back({.since = run.range.end,
                          .thread = thread,
                          .system_call = trace_.strings.Intern(call),
                          .object = trace_.strings.Intern(object),
                          .object_kind = kind});
      // The events of its reply may have been lost.
      if (range.end == kMaxTime) return;
    }
  }

  void Finish() {
    trace_.wait_notes.insert(trace_.wait_notes.end(), notes_.begin(), notes_.end());
    std::ranges::stable_sort(trace_.wait_notes, {}, OrderOfNote);
    const auto repeats = std::ranges::unique(trace_.wait_notes, {}, OrderOfNote);
    trace_.wait_notes.erase(repeats.begin(), repeats.end());
  }

 private:
  Trace& trace_;
  std::set<std::pair<ThreadId, size_t>> noted_;
  std::vector<WaitNote> notes_;
};

}  // namespace

void NoteMarkedWaits(Reading& reading) {
  Trace& trace = reading.trace;
  const Markers& markers = reading.markers;
  NoteTaker notes(trace);
  for (const ThreadId thread : markers.ThreadsWith(MarkerKind::kContention)) {
    for (const Marker& wait : markers.OfThread(MarkerKind::kContention, thread))
      notes.Add(thread, wait.range, ObjectKind::kMonitor, "", MethodOfOwner(trace.strings[wait.zone->name]));
  }
  for (const BinderCall& call : reading.evidence.calls) {
    // Before Android 12, a thread waits for its buffer in a call to SurfaceFlinger.
    if (reading.IsCompositor(call.service) &&
        OpenAt(markers.OfThread(MarkerKind::kDequeue, call.caller), call.range.start) != nullptr)
      continue;
    notes.Add(call.caller, call.range, ObjectKind::kService, MethodOf(trace, call),
              trace.ProcessName(call.service));
  }
  for (const ThreadId thread : markers.ThreadsWith(MarkerKind::kDequeue)) {
    for (const Marker& call : markers.OfThread(MarkerKind::kDequeue, thread)) {
      if (!call.zone->partial() &&
          StartingIn(markers.OfThread(MarkerKind::kAllocation, thread), call.range).empty())
        notes.Add(thread, call.range, ObjectKind::kBuffer, "dequeueBuffer", "a free buffer");
    }
  }
  notes.Finish();
}

// Wake-ups tell all this better.
void AddStalls(Reading& reading) {
  Trace& trace = reading.trace;
  if (!trace.scheduling.wakes_by_thread.empty()) return;
  std::map<ThreadId, std::vector<Stall>> stalls;
  for (const auto& [draw, from] : reading.handed_over) {
    const Time start = draw->range.start;
    const Time idle_since =
        std::max(trace.zones.InnermostBefore(draw->thread(), start).since, trace.info.range.start);
    stalls[draw->thread()].push_back(
        {.range = {std::min(idle_since, start - 1), start}, .resumed = start, .waker = from});
  }
  for (const BinderCall& call : reading.evidence.calls) {
    if (call.server == kNone<ThreadId> || call.range.end == kMaxTime || call.range.empty()) continue;
    stalls[call.caller].push_back({.range = call.range, .resumed = call.range.end, .waker = call.server});
    stalls[call.server].push_back({.range = {call.range.start - 1, call.range.start},
                                   .resumed = std::max(call.range.start, call.received),
                                   .waker = call.caller});
  }
  if (!stalls.empty()) trace.handovers.threads.resize(trace.threads.size());
  for (auto& [thread, added] : stalls) {
    std::vector<Stall>& own = trace.handovers.threads[Index(thread)].for_threads;
    added.insert(added.end(), own.begin(), own.end());
    std::ranges::stable_sort(added, {}, [](const Stall& stall) { return stall.range.start; });
    own.clear();
    for (const Stall& stall : added) {
      if (own.empty() || stall.range.start >= own.back().resumed) own.push_back(stall);
    }
  }
}

}  // namespace stallscope::android

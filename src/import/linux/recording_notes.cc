// What Stallscope's recorder noted beside the events: tasks that were already there, the names that programs
// gave their threads, the focus, and the sources that the machine lacked.
#include "base/text.h"
#include "import/linux/families.h"

namespace stallscope::linux_import {
namespace {

using namespace tracedat;

class RecordingNotes : public Family {
 public:
  explicit RecordingNotes(Importer& importer)
      : importer_(importer), trace_(importer.builder.trace), tasks_(importer.builder.tasks) {
    importer.On(OwnEvent::kFocus,
                [this](const Record& record) { Focus(record.ts, record.Id("focused_pid")); });
  }

  // Of what began later, the kernel's events tell better.
  void Start() override {
    const Time start = trace_.info.range.start;
    threads_ = importer_.Notes<ThreadNote>();
    for (const ThreadNote* note : LatestBefore(start, threads_, &ThreadNote::tid)) {
      const ThreadId thread = tasks_.ThreadAt(note->tid, note->pid, start);
      tasks_.NameThread(thread, note->name, kNoTime);
      trace_.threads[thread].in_kernel = note->in_kernel;
    }
    processes_ = importer_.Notes<ProcessNote>();
    for (const ProcessNote* note : LatestBefore(start, processes_, &ProcessNote::pid)) {
      Process& process = trace_.processes[tasks_.ProcessAt(note->pid, start)];
      process.parent_pid = note->parent_pid;
      process.command_line = trace_.strings.Intern(note->command_line);
    }
    for (const RecorderNote& note : importer_.Notes<RecorderNote>()) {
      if (note.pid > 0) trace_.processes[tasks_.ProcessAt(note.pid, start)].is_recorder = true;
    }
    const std::vector<FocusNote> focus = importer_.Notes<FocusNote>();
    const auto later =
        std::ranges::find_if(focus, [&](const FocusNote& note) { return note.since >= start; });
    if (later != focus.begin()) Focus(start, std::prev(later)->pid);
  }

  void Finish() override {
    // A thread whose creation was lost, or fell just outside a saved ring.
    for (const ThreadNote& note : threads_) {
      if (note.since > trace_.info.range.start && FindThread(note.tid, note.since) != kNone<ThreadId>)
        tasks_.ThreadAt(note.tid, note.pid, note.since);
    }
    AddArguments();
    for (const GivenNameNote& note : importer_.Notes<GivenNameNote>()) {
      const ThreadId id = FindThread(note.tid, note.since);
      if (id == kNone<ThreadId>) continue;
      Thread& thread = trace_.threads[id];
      const auto former =
          std::ranges::upper_bound(thread.former_names, note.since, {}, &Thread::FormerName::until);
      (former == thread.former_names.end() ? thread.name : former->name) = trace_.strings.Intern(note.name);
    }
    for (const MissingNote& note : importer_.Notes<MissingNote>())
      importer_.builder.noted_missing.push_back(
          {Data::kOther, ValidUtf8(note.what), ValidUtf8(note.why), ValidUtf8(note.fix)});
    for (const TargetNote& note : importer_.Notes<TargetNote>()) trace_.info.target_pid = note.pid;
    for (const ExitNote& note : importer_.Notes<ExitNote>()) trace_.info.target_status = note.status;
  }

 private:
  template <typename Note>
  static std::vector<const Note*> LatestBefore(Time ts, const std::vector<Note>& notes,
                                               int32_t Note::* number) {
    std::map<int32_t, const Note*> latest;
    for (const Note& note : notes) {
      if (note.since <= ts && note.*number > 0) latest[note.*number] = &note;
    }
    std::vector<const Note*> found;
    found.reserve(latest.size());
    for (const auto& entry : latest) found.push_back(entry.second);
    return found;
  }

  ThreadId FindThread(int32_t tid, Time ts) const {
    return tid > 0 ? tasks_.LifetimeAt(tid, ts).thread : kNone<ThreadId>;
  }

  // The kernel's event has only the program's path, and follows the note's exec within the same call.
  void AddArguments() {
    std::map<std::pair<int32_t, Time>, const ProcessNote*> notes;
    for (const ProcessNote& note : processes_) notes[{note.pid, note.since}] = &note;
    std::map<int32_t, Time> earlier_start;
    for (Process& process : trace_.processes) {
      const Time earlier = std::exchange(earlier_start[process.pid], process.start);
      const auto after = notes.upper_bound({process.pid, process.start});
      if (process.start == kNoTime || after == notes.begin()) continue;
      const ProcessNote& note = *std::prev(after)->second;
      if (note.pid == process.pid && note.since > earlier && !note.command_line.empty())
        process.command_line = trace_.strings.Intern(note.command_line);
    }
  }

  void Focus(Time ts, int32_t pid) {
    std::vector<FocusChange>& changes = trace_.focus_changes;
    const ProcessId before = changes.empty() ? kNone<ProcessId> : changes.back().to;
    const ProcessId after = pid > 0 ? tasks_.ProcessAt(pid, ts) : kNone<ProcessId>;
    if (after != before)
      changes.push_back({std::max(ts, changes.empty() ? ts : changes.back().ts), before, after});
  }

  Importer& importer_;
  Trace& trace_;
  TaskRegistry& tasks_;
  std::vector<ThreadNote> threads_;
  std::vector<ProcessNote> processes_;
};

}  // namespace

std::unique_ptr<Family> MakeRecordingNotes(Importer& importer) {
  return std::make_unique<RecordingNotes>(importer);
}

}  // namespace stallscope::linux_import

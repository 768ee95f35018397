// Processes, threads and the window in focus. Ids come from the payload: the header names whoever logged
// the record, which for a start is the creator.
#include "base/text.h"
#include "import/windows/families.h"

namespace stallscope::windows_import {
namespace {

constexpr int32_t kSystemPid = 4;

class Tasks : public Family {
 public:
  explicit Tasks(Importer& importer)
      : importer_(importer), trace_(importer.builder.trace), tasks_(importer.builder.tasks) {
    using etl::kGuidOfGroup;
    constexpr uint16_t kDefunct = 39;
    importer.On(kGuidOfGroup[etl::kProcessGroup], {kStart, kEnd, kAliveAtStart, kAliveAtEnd, kDefunct}, this,
                &Tasks::OnProcess, Reach::kAllTime);
    importer.On(kGuidOfGroup[etl::kThreadGroup], {kStart, kEnd, kAliveAtStart, kAliveAtEnd}, this,
                &Tasks::OnThread, Reach::kAllTime);
    importer.On(kGuidOfGroup[etl::kThreadGroup], {72}, this, &Tasks::OnThreadName, Reach::kAllTime);
    importer.On(etl::kKernelProcess, {1, 2, 15}, this, &Tasks::OnManifestProcess, Reach::kAllTime);
    importer.On(etl::kKernelProcess, {3, 4}, this, &Tasks::OnManifestThread, Reach::kAllTime);
    for (const etl::Guid provider : {etl::kWin32k, etl::kWin32kOfWindows7})
      importer.On(provider, {26}, this, &Tasks::OnFocus);
  }

  void Finish() override {
    for (Thread& thread : trace_.threads) thread.in_kernel = trace_.PidOf(thread.process) == kSystemPid;
  }

 private:
  // The kernel and the Kernel-Process provider may both report one start. Nothing ends between the two.
  template <typename Row>
  static bool JustStarted(const Row& row, Time ts) {
    return row.start != kNoTime && row.end == kNoTime && ts - row.start < 100 * kMillisecond;
  }

  // Null for the idle process.
  Process* UpdateProcess(int32_t pid, Time ts, bool starts, bool ends) {
    if (pid <= 0) return nullptr;
    const ProcessId known = tasks_.FindProcess(pid, ts);
    const bool is_new = starts && (known == kNone<ProcessId> || !JustStarted(trace_.processes[known], ts));
    Process& process = trace_.processes[is_new ? tasks_.StartProcess(pid, ts) : tasks_.ProcessAt(pid, ts)];
    if (ends) process.end = ts;
    return &process;
  }

  void Describe(Process& process, std::string_view image, int32_t parent, std::string_view command_line) {
    if (process.name == StringId::kEmpty) process.name = trace_.strings.Intern(BaseName(image));
    if (process.parent_pid == kUnknownId) process.parent_pid = parent;
    if (process.command_line == StringId::kEmpty) process.command_line = trace_.strings.Intern(command_line);
  }

  void OnProcess(const Record& record) {
    Process* process =
        UpdateProcess(record.Id("ProcessId"), record.ts, record.raw.id == kStart, record.raw.id == kEnd);
    if (process != nullptr)
      Describe(*process, record.Text("ImageFileName"), record.Id("ParentId"), record.Text("CommandLine"));
    const int32_t target = trace_.info.target_pid;
    if (record.raw.id == kEnd && target != kUnknownId && record.Id("ProcessId") == target &&
        record.Has("ExitStatus") && !trace_.info.target_status)
      trace_.info.target_status = static_cast<int32_t>(record.Number("ExitStatus"));
  }

  void OnManifestProcess(const Record& record) {
    Process* process =
        UpdateProcess(record.Id("ProcessID"), record.ts, record.raw.id == 1, record.raw.id == 2);
    if (process != nullptr) Describe(*process, record.Text("ImageName"), record.Id("ParentProcessID"), {});
  }

  void UpdateThread(const Record& record, int32_t tid, int32_t pid, bool starts, bool ends) {
    if (tid <= 0) return;
    const ThreadId known = tasks_.LifetimeAt(tid, record.ts).thread;
    if (starts && (known == kNone<ThreadId> || !JustStarted(trace_.threads[known], record.ts) ||
                   trace_.PidOf(known) != pid)) {
      const ThreadId creator =
          record.raw.tid > 0 && record.raw.tid != tid ? importer_.ThreadOf(record) : kNone<ThreadId>;
      trace_.threads[tasks_.StartThread(tid, record.ts)].creator = creator;
    }
    const ThreadId id = tasks_.ThreadAt(tid, pid, record.ts);
    // A late snapshot of the number's former owner says nothing about this thread.
    if (trace_.PidOf(id) != pid) return;
    Thread& thread = trace_.threads[id];
    if (ends) thread.end = record.ts;
    if (thread.start_address == 0) thread.start_address = record.Number("Win32StartAddr");
    const bool is_opening_snapshot = !starts && !ends && record.raw.id == kAliveAtStart;
    tasks_.NameThread(id, record.Text("ThreadName"), is_opening_snapshot ? kNoTime : record.ts);
  }

  void OnThread(const Record& record) {
    UpdateThread(record, record.Id("TThreadId"), record.Id("ProcessId"), record.raw.id == kStart,
                 record.raw.id == kEnd);
  }

  void OnManifestThread(const Record& record) {
    UpdateThread(record, record.Id("ThreadID"), record.Id("ProcessID"), record.raw.id == 3,
                 record.raw.id == 4);
  }

  void OnThreadName(const Record& record) {
    tasks_.NameThread(tasks_.ThreadAt(record.Id("ThreadId"), record.Id("ProcessId"), record.ts),
                      record.Text("ThreadName"), record.ts);
  }

  void OnFocus(const Record& record) {
    trace_.focus_changes.push_back({record.ts, tasks_.ProcessAt(record.Id("OldProcessId"), record.ts),
                                    tasks_.ProcessAt(record.Id("NewProcessId"), record.ts)});
  }

  Importer& importer_;
  Trace& trace_;
  TaskRegistry& tasks_;
};

}  // namespace

std::unique_ptr<Family> MakeTasks(Importer& importer) { return std::make_unique<Tasks>(importer); }

}  // namespace stallscope::windows_import

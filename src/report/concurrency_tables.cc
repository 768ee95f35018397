#include "report/concurrency_tables.h"

#include <cmath>
#include <map>
#include <tuple>

#include "report/concurrency_text.h"

namespace stallscope::concurrency {
namespace {

using enum Report::Unit;

constexpr const char* kNoThreads =
    "No thread that is shown exists in this range. Show more lanes, or zoom out.";

Cell OptionalCell(std::optional<Duration> time) { return time ? Cell(*time) : Cell(); }
Cell NameCell(const Trace& trace, ThreadId thread) {
  return thread == kNone<ThreadId> ? Cell() : Cell(trace.ThreadName(thread));
}
// To four decimals.
Cell Ratio(double part, int64_t whole) {
  return whole <= 0 ? Cell() : Cell(std::round(part / static_cast<double>(whole) * 1e4) / 1e4);
}
Cell Percent(int64_t part, int64_t whole) { return Ratio(100 * static_cast<double>(part), whole); }

std::string WhyNoThreads(const Trace& trace) {
  return trace.FindMissing(Data::kSwitches) != nullptr ? WhyWaitsAreVague(trace) : kNoThreads;
}

size_t CountWithin(const std::vector<Time>& times, TimeRange range) {
  return std::ranges::lower_bound(times, range.end) - std::ranges::lower_bound(times, range.start);
}

void SortDescending(Report& report, size_t column) {
  std::ranges::stable_sort(report.rows, std::greater(),
                           [=](const Report::Row& row) { return std::get<int64_t>(row.cells[column]); });
}

}  // namespace

Report ReportSubjects(const Trace& trace, const std::vector<Subject>& subjects) {
  Report report{{{"pid", "PID", kId},
                 {"tid", "TID", kId},
                 {"name", "Name", kText},
                 {"threads", "Threads", kCount},
                 {"cpu_ns", "CPU", kDuration},
                 {"gpu_ns", "GPU", kDuration}},
                {},
                "The trace names no process or thread."};
  for (const Subject& subject : subjects) {
    std::string name =
        subject.process == kNone<ProcessId> ? subject.label : trace.ProcessName(subject.process);
    if (subject.is_lone_thread) name = trace.ThreadName(subject.threads.front());
    report.rows.push_back({{IdCell(trace.PidOf(subject.process)),
                            subject.is_lone_thread ? IdCell(trace.TidOf(subject.threads.front())) : Cell(),
                            name, CountCell(subject.threads.size()),
                            trace.FindMissing(Data::kSwitches) != nullptr ? Cell() : Cell(subject.cpu_time),
                            trace.FindMissing(Data::kGpuJobs) != nullptr ? Cell() : Cell(subject.gpu_time)}});
  }
  return report;
}

Report ReportUtilization(const Scope& scope, size_t buckets) {
  Report report{{{"ts", "Start", kTime},
                 {"dur", "Length", kDuration},
                 {"process_cores", "This process", kAverage},
                 {"system_cores", "System", kAverage},
                 {"other_cores", "Other processes", kAverage},
                 {"unknown_cores", "Not recorded", kAverage},
                 {"idle_cores", "Idle", kAverage},
                 {"process_engines", "This process's engines", kAverage},
                 {"other_engines", "Others' engines", kAverage},
                 {"unknown_engines", "Engines not recorded", kAverage},
                 {"idle_engines", "Unused engines", kAverage}},
                {},
                "The range has no length."};
  const Activity& activity = *scope.activity;
  const Duration length = scope.range.length();
  const int64_t count = std::min(static_cast<int64_t>(buckets), length);
  const auto edge = [&](int64_t bucket) {
    return scope.range.start + length / count * bucket + length % count * bucket / count;
  };
  for (int64_t bucket = 0; bucket < count; ++bucket) {
    const TimeRange range{edge(bucket), edge(bucket + 1)};
    std::vector<Cell> cells{range.start, range.length()};
    const auto add = [&](const Strip::Totals& totals, std::initializer_list<User> users, bool is_known) {
      for (const User user : users)
        cells.push_back(is_known ? Ratio(static_cast<double>(totals[user]), range.length()) : Cell());
    };
    add(activity.CoresWithin(range),
        {User::kSubject, User::kSystem, User::kOther, User::kUnknown, User::kIdle}, !activity.cores.empty());
    add(activity.EnginesWithin(range), {User::kSubject, User::kOther, User::kUnknown, User::kIdle},
        !activity.engines.empty());
    report.rows.push_back({std::move(cells)});
  }
  return report;
}

Report ReportStates(const Scope& scope) {
  Report report{{{"state", "", kText},
                 {"title", "State", kText},
                 {"ns", "Time", kDuration},
                 {"percent", "Share", kPercent}},
                {},
                WhyNoThreads(*scope.activity->trace)};
  Strip::Totals totals;
  for (const ThreadId thread : scope.threads) totals += scope.activity->Of(thread).states.Within(scope.range);
  if (totals.Sum() == 0) return report;
  for (const StateName& name : kStates) {
    report.rows.push_back({{std::string(name.key), std::string(name.title), totals[name.state],
                            Percent(totals[name.state], totals.Sum())}});
  }
  return report;
}

Report ReportThreads(const Scope& scope) {
  const Trace& trace = *scope.activity->trace;
  Report report{{{"thread", "Thread", kText}, {"tid", "TID", kId}}, {}, WhyNoThreads(trace)};
  for (const StateName& name : kStates)
    report.columns.push_back({std::string(name.key) + "_ns", name.title, kDuration});
  for (const ThreadId thread : scope.threads) {
    const Strip::Totals totals = scope.activity->Of(thread).states.Within(scope.range);
    if (totals.Sum() == 0) continue;
    Report::Row row{{NameCell(trace, thread), IdCell(trace.TidOf(thread))}, thread};
    row.cells.insert(row.cells.end(), totals.by_kind.begin(), totals.by_kind.end());
    report.rows.push_back(std::move(row));
  }
  SortDescending(report, 2);
  return report;
}

Report ReportSegments(const Scope& scope, std::optional<State> state) {
  const Trace& trace = *scope.activity->trace;
  Report report{{{"thread", "Thread", kText},
                 {"tid", "TID", kId},
                 {"ts", "Start", kTime},
                 {"dur", "Length", kDuration},
                 {"state", "State", kText},
                 {"cpu", "CPU", kId},
                 {"wait_reason", "Wait reason", kText},
                 {"call", "Blocking call", kText},
                 {"waker_tid", "Unblocked by", kId},
                 {"preemptor_tid", "Preempted by", kId},
                 {"why", "Why", kText},
                 {"stack", "Stack", kText},
                 {"unblocking_stack", "Unblocking stack", kText}},
                {},
                state && !scope.activity->cores.empty() ? "No thread was in that state in this range."
                                                        : WhyNoThreads(trace)};
  const auto stack_cell = [&](const StackWalk* walk) {
    std::string text;
    if (walk == nullptr) return Cell();
    for (const std::string& name : NameFrames(trace, walk->thread, AddressesOf(trace, walk->stack), walk->ts))
      text += (text.empty() ? "" : " < ") + name;
    return TextCell(text);
  };
  BlockingReader reader(trace);
  for (const ThreadId thread : scope.threads) {
    const ThreadActivity& activity = scope.activity->Of(thread);
    const Strip& states = activity.states;
    for (size_t index = states.FirstEndingAfter(scope.range.start);
         index < states.size() && states.RangeOf(index).start < scope.range.end; ++index) {
      if (state && static_cast<State>(states.KindOf(index)) != state) continue;
      const Segment segment = ReadSegment(trace, activity, index, reader);
      report.rows.push_back(
          {{NameCell(trace, thread), IdCell(trace.TidOf(thread)), segment.range.start, segment.range.length(),
            std::string(KeyOf(segment.state)), segment.cpu == kNoCpu ? Cell() : IdCell(segment.cpu),
            TextCell(segment.wait_reason), TextCell(segment.call), IdCell(trace.TidOf(segment.waker)),
            IdCell(trace.TidOf(segment.preemptor)), WhyOf(trace, segment), stack_cell(segment.walk),
            stack_cell(segment.unblocking_walk)},
           thread});
    }
  }
  return report;
}

Report ReportGpuJobs(const Scope& scope) {
  const Trace& trace = *scope.activity->trace;
  Report report{{{"queue", "Engine", kText},
                 {"tid", "TID", kId},
                 {"work", "Work", kText},
                 {"start_ts", "Start", kTime},
                 {"before_hardware_ns", "Before the hardware queue", kDuration},
                 {"hardware_queue_ns", "In the hardware queue", kDuration},
                 {"waiting_ns", "Waiting", kDuration},
                 {"processing_ns", "Processing", kDuration},
                 {"inferred", "Start inferred", kId}},
                {},
                WhyNoGpuActivity(*scope.activity, scope.range)};
  for (const GpuQueue& queue : trace.gpu.queues) {
    for (const GpuJobId id : queue.jobs) {
      const GpuJob& job = trace.gpu.jobs[id];
      if (job.ended < scope.range.start || job.started >= scope.range.end ||
          !scope.activity->subject.Owns(job))
        continue;
      const JobTimes times = TimesOf(job);
      report.rows.push_back(
          {{queue.name, IdCell(trace.TidOf(job.thread)), std::string(NameOf(job.work)), TimeCell(job.started),
            OptionalCell(times.before_hardware), OptionalCell(times.in_hardware), OptionalCell(times.waiting),
            OptionalCell(times.processing), int64_t{job.inferred ? 1 : 0}}});
    }
  }
  std::ranges::stable_sort(report.rows, {}, [](const Report::Row& row) { return row.cells[3]; });
  return report;
}

Report ReportDiskOperations(const Scope& scope) {
  const Trace& trace = *scope.activity->trace;
  Report report{
      {{"thread", "Thread", kText},
       {"tid", "TID", kId},
       {"kind", "Kind", kText},
       {"requests", "Requests", kCount},
       {"bytes", "Bytes", kBytes},
       {"ns", "Time", kDuration},
       {"disk", "Disk", kText},
       {"file", "File", kText}},
      {},
      trace.disk_requests.empty()
          ? "The trace has no disk requests. Either there were none, or their events were not recorded."
          : "No thread that is shown had a disk request in this range."};
  struct Sums {
    int64_t requests = 0;
    int64_t bytes = 0;
    Duration time = 0;
  };
  std::map<std::tuple<ThreadId, DiskRequest::Kind, StringId, StringId>, Sums> groups;
  for (const DiskRequest& request : trace.disk_requests) {
    const TimeRange range{request.issued == kNoTime ? request.completed : request.issued,
                          std::max(request.issued, request.completed)};
    if (range.end < scope.range.start || range.start >= scope.range.end ||
        !std::ranges::binary_search(scope.threads, request.thread))
      continue;
    Sums& sums = groups[{request.thread, request.kind, request.disk, request.file}];
    ++sums.requests;
    sums.bytes += static_cast<int64_t>(std::min<uint64_t>(request.bytes, UINT32_MAX));
    sums.time = CappedSum(sums.time, range.length());
  }
  for (const auto& [key, sums] : groups) {
    const auto [thread, kind, disk, file] = key;
    report.rows.push_back(
        {{NameCell(trace, thread), IdCell(trace.TidOf(thread)), std::string(NameOf(kind)), sums.requests,
          sums.bytes, sums.time, TextCell(trace.strings[disk]), TextCell(trace.strings[file])},
         thread});
  }
  SortDescending(report, 5);
  return report;
}

Report ReportCores(const Scope& scope) {
  const Trace& trace = *scope.activity->trace;
  Report report{{{"thread", "Thread", kText},
                 {"tid", "TID", kId},
                 {"cross_core_switches", "Cross-core switches", kCount},
                 {"switches", "Context switches", kCount},
                 {"cross_core_percent", "Share that cross cores", kPercent},
                 {"execution_ns", "Execution", kDuration}},
                {},
                WhyNoCpuActivity(*scope.activity, scope.range)};
  if (report.why_empty.empty()) report.why_empty = "None of these threads ran in this range.";
  for (const ThreadId thread : scope.threads) {
    const ThreadActivity& activity = scope.activity->Of(thread);
    const Duration execution = activity.states.Within(scope.range)[State::kExecution];
    const auto switches = static_cast<int64_t>(CountWithin(activity.switch_ins, scope.range));
    const auto moves = static_cast<int64_t>(CountWithin(activity.moves, scope.range));
    if (execution == 0 && switches == 0) continue;
    report.rows.push_back({{NameCell(trace, thread), IdCell(trace.TidOf(thread)), moves, switches,
                            Percent(moves, switches), execution},
                           thread});
  }
  SortDescending(report, 5);
  SortDescending(report, 2);
  return report;
}

}  // namespace stallscope::concurrency

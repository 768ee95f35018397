// The smaller tables: lifetimes, marks, focus, input, disk requests and counters.
#include <fmt/core.h>

#include <map>

#include "tables/columns.h"

namespace stallscope::tables {
namespace {

// `get(row)` of a table in one part. These tables are too small for a call a row to matter.
Reader OfRow(const std::function<Code(uint32_t)>& get) {
  return Each([get](uint32_t, uint32_t row) { return get(row); });
}

void SetUnsorted(DataTable& table, size_t rows, const std::function<TimeRange(uint32_t)>& span_of) {
  table.candidates = [rows](uint32_t, TimeRange) { return std::pair<size_t, size_t>(0, rows); };
  SetSpans(table, [span_of](uint32_t, uint32_t row) { return span_of(row); });
}

// For processes and threads.
template <typename Row>
void AddLifetimes(DataTable& table, const Row* rows, size_t count) {
  SetUnsorted(table, count, [rows, whole = table.trace->info.range](uint32_t row) {
    const Time start = std::max(whole.start, rows[row].start);
    return TimeRange{start, std::max(start, rows[row].end == kNoTime ? whole.end : rows[row].end)};
  });
  ColumnAdder add(table);
  add.Count();
  add.Words("lifetime", "Lifetime", {"permanent", "transient"}, OfRow([rows](uint32_t row) {
              return rows[row].start != kNoTime || rows[row].end != kNoTime ? 1 : 0;
            }));
  add.Add("start", "Start Time", Unit::kTime, OfRow([rows](uint32_t row) { return rows[row].start; }));
  add.Add("end", "End Time", Unit::kTime, OfRow([rows](uint32_t row) { return rows[row].end; }));
  add.InView("duration", "Duration");
}

}  // namespace

void FillProcesses(DataTable& table) {
  const Trace& trace = *table.trace;
  const Process* const rows = std::to_address(trace.processes.begin());
  if (trace.processes.size() <= 1)
    table.why_empty =
        "The trace does not name its processes. Record it with stallscope record, or on Windows with the "
        "kernel flag PROC_THREAD.";
  ColumnAdder add(table);
  add.Process("", "", OfRow([](uint32_t row) { return row; }));
  AddLifetimes(table, rows, table.why_empty.empty() ? trace.processes.size() : 0);
  add.Add("parent_pid", "Parent Process ID", Unit::kId, OfRow([rows](uint32_t row) {
            return rows[row].parent_pid == kUnknownId ? kNull : rows[row].parent_pid;
          }));
  add.Strings("command_line", "Command Line",
              OfRow([rows](uint32_t row) { return Index(rows[row].command_line); }));
}

void FillThreads(DataTable& table) {
  const Trace& trace = *table.trace;
  const Thread* const rows = std::to_address(trace.threads.begin());
  ColumnAdder(table).Thread("", "", OfRow([](uint32_t row) { return row; }));
  AddLifetimes(table, rows, trace.threads.size());
  const auto place = [rows, whole = trace.info.range](uint32_t, uint32_t row) {
    return CodePlace{static_cast<ThreadId>(row), rows[row].end == kNoTime ? whole.end : rows[row].end,
                     rows[row].start_address};
  };
  table.columns.push_back(NamedColumn(trace, "start_function", "Start Function", Naming::kFunction,
                                      {trace.threads.size()}, place));
}

void FillMarks(DataTable& table) {
  const std::vector<Mark>& marks = table.trace->marks;
  if (marks.empty())
    table.why_empty =
        "The trace has no marks. A program writes them with stallscope.h, ETWMark or trace_marker.";
  SetInstants(table, marks);
  ColumnAdder add(table);
  add.Strings("mark", "Mark", OfRow([&marks](uint32_t row) { return Index(marks[row].name); }));
  add.Thread("", "", OfRow([&marks](uint32_t row) { return CodeOfThread(marks[row].thread); }));
  add.Count();
  add.Start("time", "Time");
}

void FillFocus(DataTable& table) {
  const std::vector<FocusChange>& changes = table.trace->focus_changes;
  if (changes.empty())
    table.why_empty =
        "The trace does not say which window had the focus. Record it with stallscope record on X11, or on "
        "Windows with the provider Microsoft-Windows-Win32k.";
  // The first change may also tell who had it until then. Row n begins at change n - `before`.
  const uint32_t before = !changes.empty() && changes[0].from != kNone<ProcessId> ? 1 : 0;
  SetUnsorted(
      table, changes.size() + before, [&changes, before, whole = table.trace->info.range](uint32_t row) {
        const Time start = row < before ? std::min(whole.start, changes[0].ts) : changes[row - before].ts;
        const size_t next = row + 1 - before;
        return TimeRange{start, std::max(start, next < changes.size() ? changes[next].ts : whole.end)};
      });
  ColumnAdder add(table);
  add.Process("", "", OfRow([&changes, before](uint32_t row) {
                return CodeOfProcess(row < before ? changes[0].from : changes[row - before].to);
              }));
  add.Count();
  add.Start("start", "Start Time");
  add.InView("duration", "Duration");
}

void FillInput(DataTable& table) {
  const std::vector<InputEvent>& input = table.trace->input;
  if (input.empty())
    table.why_empty =
        "The trace has no keyboard or mouse input. Record it with input tracing on, in Stallscope's recorder "
        "or in UIforETW.";
  SetInstants(table, input);
  ColumnAdder add(table);
  add.Strings("action", "Action", OfRow([&input](uint32_t row) { return Index(input[row].action); }));
  add.Strings("name", "Key or Button", OfRow([&input](uint32_t row) { return Index(input[row].name); }));
  add.Count();
  add.Start("time", "Time");
  add.Add("x", "X", Unit::kNumber, OfRow([&input](uint32_t row) { return input[row].x; }));
  add.Add("y", "Y", Unit::kNumber, OfRow([&input](uint32_t row) { return input[row].y; }));
}

void FillDisk(DataTable& table) {
  const Trace& trace = *table.trace;
  const DiskRequest* const rows = std::to_address(trace.disk_requests.begin());
  if (trace.disk_requests.empty())
    table.why_empty =
        "The trace has no disk requests. If there were any, record them with stallscope record, or on "
        "Windows with the kernel flag DISK_IO.";
  SetUnsorted(table, trace.disk_requests.size(), [rows](uint32_t row) {
    const Time end = std::max(rows[row].issued, rows[row].completed);
    return TimeRange{rows[row].issued == kNoTime ? end : rows[row].issued, end};
  });
  ColumnAdder add(table);
  add.Strings("disk", "Disk", OfRow([rows](uint32_t row) { return Index(rows[row].disk); }));
  add.Words("type", "IO Type", {"read", "write", "flush", "other"},
            OfRow([rows](uint32_t row) { return static_cast<Code>(rows[row].kind); }));
  add.Thread("", "", OfRow([rows](uint32_t row) { return CodeOfThread(rows[row].thread); }));
  add.Strings("path", "Path Name", OfRow([rows](uint32_t row) { return Index(rows[row].file); }));
  add.Count();
  add.Add("size", "Size", Unit::kBytes,
          OfRow([rows](uint32_t row) { return static_cast<Code>(rows[row].bytes); }));
  add.Add("offset", "Offset", Unit::kId,
          OfRow([rows](uint32_t row) { return static_cast<Code>(rows[row].offset); }));
  add.Add("issued", "Init Time", Unit::kTime, OfRow([rows](uint32_t row) { return rows[row].issued; }));
  add.Add("completed", "Complete Time", Unit::kTime,
          OfRow([rows](uint32_t row) { return rows[row].completed; }));
  add.Add("io_time", "IO Time", Unit::kDuration, OfRow([rows](uint32_t row) {
            const DiskRequest& request = rows[row];
            return request.issued == kNoTime || request.completed == kNoTime
                       ? kNull
                       : request.completed - request.issued;
          }));
}

void FillCounters(DataTable& table) {
  const Trace& trace = *table.trace;
  const std::vector<CounterValue>& values = trace.counters;
  if (values.empty())
    table.why_empty =
        "The trace has no counters. Programs write them with stallscope.h; stallscope record and UIforETW "
        "add power and heat where the machine tells them.";
  const auto counter_of = [&values](uint32_t row) {
    return static_cast<Code>(uint64_t{Index(values[row].name)} << 32 | Index(values[row].process));
  };
  // A value holds until its counter's next.
  const auto until = std::make_shared<std::vector<Time>>();
  table.preparation = std::make_shared<Preparation>(1, true, [&trace, &values, counter_of, until](size_t) {
    until->resize(values.size());
    std::map<Code, Time> next;
    for (auto row = static_cast<uint32_t>(values.size()); row-- > 0;) {
      Time& later = next.try_emplace(counter_of(row), trace.info.range.end).first->second;
      (*until)[row] = std::max(values[row].ts, std::exchange(later, values[row].ts));
    }
  });
  table.candidates = [&values](uint32_t, TimeRange range) {
    return RowsBetween(values, {-kMaxTime, range.end});
  };
  SetSpans(table, [&values, all = until.get()](uint32_t, uint32_t row) {
    return TimeRange{values[row].ts, (*all)[row]};
  });
  ColumnAdder add(table);
  add.Add("counter", "Counter", Unit::kText, OfRow(counter_of)).label = [&trace](Code code) {
    const std::string& name = trace.strings[static_cast<StringId>(static_cast<uint64_t>(code) >> 32)];
    const Code process = CodeOfProcess(static_cast<ProcessId>(code & UINT32_MAX));
    return process == kNull ? name : fmt::format("{}, {}", name, TaskLabel(trace, process));
  };
  add.Strings("name", "Name", OfRow([&values](uint32_t row) { return Index(values[row].name); }));
  add.Process("", "", OfRow([&values](uint32_t row) { return CodeOfProcess(values[row].process); }));
  add.Count();
  add.Start("time", "Time");
  add.Add("value", "Value", Unit::kReal,
          OfRow([&values](uint32_t row) { return CodeOfReal(values[row].value); }));
  table.value = "value";
}

}  // namespace stallscope::tables

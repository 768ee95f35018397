// What the tables are made of. A reader `code_of(part, row)` is inlined into the loop over a batch.
#pragma once

#include <unordered_map>

#include "tables/data_table.h"

namespace stallscope::tables {

using Reader = std::function<void(const Batch&, Code*)>;

template <typename CodeOf>
Reader Each(const CodeOf& code_of) {
  return [code_of](const Batch& batch, Code* codes) {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): writing a code cannot change a local copy.
    const CodeOf local = code_of;
    const uint32_t part = batch.part;
    for (const uint32_t row : batch.rows) *codes++ = static_cast<Code>(local(part, row));
  };
}

template <typename SpanOf>
void SetSpans(DataTable& table, const SpanOf& span_of) {
  table.read_spans = [span_of](uint32_t part, std::span<const uint32_t> rows, TimeRange* spans) {
    const SpanOf local = span_of;  // NOLINT(performance-unnecessary-copy-initialization): as above.
    for (const uint32_t row : rows) *spans++ = local(part, row);
  };
}

// For rows with a `ts`, which are in its order.
template <typename Row>
std::pair<size_t, size_t> RowsBetween(const std::vector<Row>& rows, TimeRange range) {
  const auto first =
      std::partition_point(rows.begin(), rows.end(), [&](const Row& row) { return row.ts < range.start; });
  const auto end =
      std::partition_point(first, rows.end(), [&](const Row& row) { return row.ts <= range.end; });
  return {first - rows.begin(), end - rows.begin()};
}

template <typename Row>
void SetInstants(DataTable& table, const std::vector<Row>& rows) {
  table.candidates = [&rows](uint32_t, TimeRange range) { return RowsBetween(rows, range); };
  SetSpans(table, [&rows](uint32_t, uint32_t row) { return TimeRange{rows[row].ts, rows[row].ts}; });
}

// Each distinct text once.
class Dictionary {
 public:
  uint32_t Intern(const std::string& text);
  const std::string& operator[](Code code) const { return *texts_[code]; }

 private:
  std::unordered_map<std::string, uint32_t> codes_;
  std::vector<const std::string*> texts_;
};

// The columns named "process" and "thread" say whose a row is, in these codes. A thread whose process the
// trace does not give stands in for it.
inline constexpr int kTaskKindShift = 32;
inline constexpr Code kBarePid = Code{1} << kTaskKindShift;  // Plus the pid of a process that has no row.
inline constexpr Code kThreadCodes = Code{2} << kTaskKindShift;
inline Code CodeOfProcess(ProcessId process) { return process == kNone<ProcessId> ? kNull : Index(process); }
inline ProcessId ProcessOfCode(Code code) {
  return code >= 0 && code < kBarePid ? static_cast<ProcessId>(code) : kNone<ProcessId>;
}
inline ThreadId ThreadOfCode(Code code) {
  return code >= kThreadCodes ? static_cast<ThreadId>(code & UINT32_MAX) : kNone<ThreadId>;
}
inline Code CodeOfThread(ThreadId thread) { return thread == kNone<ThreadId> ? kNull : Index(thread); }
std::string TaskLabel(const Trace& trace, Code code);

// Adds columns to a table whose trace is set.
class ColumnAdder {
 public:
  explicit ColumnAdder(DataTable& table) : table_(table), trace_(*table.trace) {}

  TableColumn& Add(std::string name, std::string title, Unit unit, Reader read);
  // The codes count into `words`.
  void Words(std::string name, std::string title, std::vector<std::string> words, Reader read);
  // The codes are StringIds.
  void Strings(std::string name, std::string title, Reader read);
  void Count();
  // The start of a row's span, and how much of it is in view.
  void Start(std::string name, std::string title);
  void InView(std::string name, std::string title);
  // Of the column that was added last, which becomes the table's load. By default, a share of all CPUs.
  void Share(std::string name, std::string title, std::optional<size_t> capacity = {});
  // "process", "process_name" and "pid", from a reader of task codes.
  void Process(const std::string& prefix, const std::string& title, const Reader& read);
  // "thread" and "tid", from a reader of CodeOfThread.
  void ThreadAlone(const std::string& prefix, const std::string& title, const Reader& read);
  // All five.
  void Thread(const std::string& prefix, const std::string& title, const Reader& read);

 private:
  DataTable& table_;
  const Trace& trace_;
};

// Where a row's code was: an address, or else a stack.
struct CodePlace {
  ThreadId thread = kNone<ThreadId>;
  Time ts = 0;
  uint64_t address = 0;
  StackId stack = kNone<StackId>;
};
enum class Naming : uint8_t { kModule, kFunction, kStack };
// Names each row's place once, on first use, and keeps four bytes for it. `sizes` are those of the parts.
TableColumn NamedColumn(const Trace& trace, const std::string& name, const std::string& title, Naming naming,
                        const std::vector<size_t>& sizes,
                        const std::function<CodePlace(uint32_t part, uint32_t row)>& place_of);

// The reason that the trace gives for lacking this, as a sentence; or else `otherwise`.
std::string WhyMissing(const Trace& trace, Data data, const char* otherwise);

// Each sets all of a table but its trace and its explanation.
void FillProcesses(DataTable& table);
void FillThreads(DataTable& table);
void FillMarks(DataTable& table);
void FillFocus(DataTable& table);
void FillInput(DataTable& table);
void FillDisk(DataTable& table);
void FillCounters(DataTable& table);
void FillGenericEvents(DataTable& table);
void FillCpuPrecise(DataTable& table);
void FillCpuSampled(DataTable& table);
void FillInterrupts(DataTable& table);
void FillGpuJobs(DataTable& table);
void FillGpuTotals(DataTable& table);
void FillFrames(DataTable& table);

}  // namespace stallscope::tables

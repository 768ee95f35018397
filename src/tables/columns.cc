#include "tables/columns.h"

#include <fmt/core.h>

#include "analysis/basics/task_labels.h"

#include <cctype>

namespace stallscope::tables {
namespace {

// `change(code, ts)` is applied to what `read` gives, unless that is null.
template <typename Change>
Reader Then(Reader read, Change change) {
  return [read = std::move(read), change](const Batch& batch, Code* codes) {
    read(batch, codes);
    const size_t count = batch.rows.size();
    for (size_t i = 0; i < count; ++i) {
      if (codes[i] != kNull) codes[i] = change(codes[i], batch.spans[i].start);
    }
  };
}

Code IdOrNull(int32_t id) { return id == kUnknownId ? kNull : id; }

// Above the thread's number lies how many later names it has had.
Code ThreadCodeAt(const Trace& trace, ThreadId thread, Time ts) {
  const auto& names = trace.threads[thread].former_names;
  Code later = 0;
  for (auto name = names.rbegin(); name != names.rend() && name->until > ts; ++name) ++later;
  return kThreadCodes + (later << kTaskKindShift) + Index(thread);
}

// A time at which the thread had the name that `code` stands for.
Time TimeOfName(const Trace& trace, Code code) {
  const auto& names = trace.threads[ThreadOfCode(code)].former_names;
  const size_t later = (code - kThreadCodes) >> kTaskKindShift;
  return later == 0 ? kMaxTime : names[names.size() - later].until - 1;
}

}  // namespace

uint32_t Dictionary::Intern(const std::string& text) {
  const auto [entry, is_new] = codes_.try_emplace(text, static_cast<uint32_t>(texts_.size()));
  if (is_new) texts_.push_back(&entry->first);
  return entry->second;
}

std::string TaskLabel(const Trace& trace, Code code) {
  if (const ProcessId process = ProcessOfCode(code); process != kNone<ProcessId>)
    return ProcessLabel(trace, process);
  if (code < kThreadCodes) return fmt::format("process {}", code - kBarePid);
  // Among processes, its number must not be taken for a pid.
  const std::string name = OwnNameOf(trace, ThreadOfCode(code), TimeOfName(trace, code));
  const std::string number = fmt::format("thread {}", trace.TidOf(ThreadOfCode(code)));
  return name.empty() ? number : fmt::format("{} ({})", name, number);
}

TableColumn& ColumnAdder::Add(std::string name, std::string title, Unit unit, Reader read) {
  table_.columns.push_back({std::move(name), std::move(title), unit, std::move(read)});
  return table_.columns.back();
}

void ColumnAdder::Words(std::string name, std::string title, std::vector<std::string> words, Reader read) {
  Add(std::move(name), std::move(title), Unit::kText, std::move(read)).label =
      [words = std::move(words)](Code code) { return words[code]; };
}

void ColumnAdder::Strings(std::string name, std::string title, Reader read) {
  const auto unless_empty = [](Code code, Time) { return code == 0 ? kNull : code; };
  Add(std::move(name), std::move(title), Unit::kText, Then(std::move(read), unless_empty)).label =
      [&trace = trace_](Code code) { return trace.strings[static_cast<StringId>(code)]; };
}

void ColumnAdder::Count() {
  Add("count", "Count", Unit::kCount,
      [](const Batch& batch, Code* codes) { std::fill_n(codes, batch.rows.size(), 1); });
}

void ColumnAdder::Start(std::string name, std::string title) {
  Add(std::move(name), std::move(title), Unit::kTime, [](const Batch& batch, Code* codes) {
    for (size_t i = 0; i < batch.rows.size(); ++i) codes[i] = batch.spans[i].start;
  });
}

void ColumnAdder::InView(std::string name, std::string title) {
  Add(std::move(name), std::move(title), Unit::kDuration, [](const Batch& batch, Code* codes) {
    for (size_t i = 0; i < batch.rows.size(); ++i) codes[i] = batch.spans[i].ClippedTo(batch.range).length();
  });
}

void ColumnAdder::Share(std::string name, std::string title, std::optional<size_t> capacity) {
  TableColumn& load = table_.columns.back();
  load.capacity = capacity.value_or(std::max<size_t>(1, trace_.scheduling.cpus.size()));
  table_.load = table_.lane_load = load.name;
  TableColumn share = load;
  share.name = std::move(name);
  share.title = std::move(title);
  if (!load.about.empty()) share.about = "\"" + load.title + "\" as a percentage of the time in view.";
  share.unit = Unit::kShare;
  share.same_as = table_.load;
  table_.columns.push_back(std::move(share));
}

void ColumnAdder::Process(const std::string& prefix, const std::string& title, const Reader& read) {
  const Trace& trace = trace_;
  Add(prefix + "process", title + "Process", Unit::kText, read).label = [&trace](Code code) {
    return TaskLabel(trace, code);
  };
  table_.columns.back().process_of = ProcessOfCode;
  Strings(prefix + "process_name", title + "Process Name", Then(read, [&trace](Code code, Time) {
            const ProcessId process = ProcessOfCode(code);
            return process == kNone<ProcessId> ? kNull : Index(trace.processes[process].name);
          }));
  Add(prefix + "pid", title + "Process ID", Unit::kId, Then(read, [&trace](Code code, Time) {
        return code >= kBarePid && code < kThreadCodes ? code - kBarePid
                                                       : IdOrNull(trace.PidOf(ProcessOfCode(code)));
      }));
}

void ColumnAdder::Thread(const std::string& prefix, const std::string& title, const Reader& read) {
  const Trace& trace = trace_;
  Process(prefix, title, Then(read, [&trace](Code code, Time ts) {
            const auto thread = static_cast<ThreadId>(code);
            const auto& row = trace.threads[thread];
            const ProcessId process = row.former_names.empty() ? row.process : trace.ProcessOf(thread, ts);
            return process == kNone<ProcessId> ? ThreadCodeAt(trace, thread, ts) : Index(process);
          }));
  ThreadAlone(prefix, title, read);
}

void ColumnAdder::ThreadAlone(const std::string& prefix, const std::string& title, const Reader& read) {
  const Trace& trace = trace_;
  const auto at_that_time = [&trace](Code code, Time ts) {
    return ThreadCodeAt(trace, static_cast<ThreadId>(code), ts);
  };
  Add(prefix + "thread", title + "Thread", Unit::kText, Then(read, at_that_time)).label =
      [&trace](Code code) { return ShortThreadLabel(trace, ThreadOfCode(code), TimeOfName(trace, code)); };
  Add(prefix + "tid", title + "Thread ID", Unit::kId, Then(read, [&trace](Code code, Time) {
        return IdOrNull(trace.threads[static_cast<ThreadId>(code)].tid);
      }));
}

std::string WhyMissing(const Trace& trace, Data data, const char* otherwise) {
  const Missing* missing = trace.FindMissing(data);
  if (missing == nullptr) return otherwise;
  std::string text = missing->Text();
  text[0] = static_cast<char>(std::toupper(static_cast<uint8_t>(text[0])));
  return text;
}

}  // namespace stallscope::tables

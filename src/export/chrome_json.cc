// The Trace Event Format, in its object form. The scheduler's events go in it as ftrace text.
#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/stacks/named_stacks.h"
#include "base/text.h"
#include "export/writers.h"
#include "model/exported_rows.h"
#include "query/json.h"

namespace stallscope::exporting {
namespace {

std::string Quoted(std::string_view text) { return JsonText(text); }

// With every digit, which a double would not keep.
std::string Microseconds(Time ts) {
  return fmt::format("{}{}.{:03}", ts < 0 ? "-" : "", std::abs(ts) / kMicrosecond,
                     std::abs(ts) % kMicrosecond);
}

class JsonEventWriter : public TrackWriter {
 public:
  JsonEventWriter(const Trace& trace, std::ostream& out) : trace_(trace), out_(out) {}

  void AddProcess(ProcessId process, Time since) override {
    const StringId name = trace_.processes[process].name;
    AddName("process_name", {numbers_.Of(process)}, since, trace_.strings[name]);
  }
  void AddThread(ThreadId thread, Time since) override {
    AddName("thread_name", PlaceOf(thread), since, trace_.strings[trace_.threads[thread].name]);
  }

  void AddSlice(const Track& track, const Slice& slice) override {
    using enum Slice::Shape;
    const Place place = PlaceOf(track, slice.range.start);
    const bool is_own = track.kind == Track::Kind::kOwn;
    std::string rest = fmt::format(R"(,"name":{},"cat":"{}")", Quoted(slice.name),
                                   is_own ? slice.category : exported::kEventCategory);
    const bool is_async = track.kind == Track::Kind::kAsync && slice.shape != kInstant;
    if (is_async) rest += fmt::format(R"(,"id":{})", ++last_link_id_);
    const std::string arguments =
        slice.arguments.empty() ? "" : R"(,"args":)" + FieldsAsJsonText(slice.arguments);
    if (slice.shape == kInstant) {
      const char* scope = track.kind == Track::Kind::kAsync ? R"(,"s":"g")" : R"(,"s":"t")";
      Add('i', place, slice.range.start, rest + scope + arguments);
    } else if (is_async) {
      Add('b', place, slice.range.start, rest + arguments);
      if (slice.shape == kWhole) Add('e', place, slice.range.end, rest);
    } else if (slice.shape == kOpen) {
      Add('B', place, slice.range.start, rest + arguments);
    } else {
      Add('X', place, slice.range.start,
          R"(,"dur":)" + Microseconds(slice.range.length()) + rest + arguments);
    }
  }

  void AddArrow(const Moment& from, const Moment& to, std::string_view name) override {
    const std::string rest = fmt::format(R"(,"name":{},"cat":"{}","id":{})", Quoted(name),
                                         exported::kArrowCategory, ++last_link_id_);
    Add('s', PlaceOf(from.track, from.ts), from.ts, rest);
    Add('f', PlaceOf(to.track, to.ts), to.ts, rest + R"(,"bp":"e")");
  }

  void AddCounter(const CounterValue& value) override {
    if (!std::isfinite(value.value)) return;  // JSON has no such numbers.
    Add('C', {std::max<int64_t>(numbers_.Of(value.process), 0)}, value.ts,
        fmt::format(R"(,"name":{},"cat":"{}","args":{{"value":{}}})", Quoted(trace_.strings[value.name]),
                    exported::kEventCategory, value.value));
  }

 private:
  struct Place {
    int64_t pid;
    int64_t tid = kUnknownId;
  };

  void Add(char phase, Place place, Time ts, std::string_view rest) {
    out_ << fmt::format(R"({}{{"ph":"{}","pid":{}{},"ts":{}{}}})", std::exchange(separator_, ",\n"), phase,
                        place.pid, place.tid == kUnknownId ? "" : fmt::format(R"(,"tid":{})", place.tid),
                        Microseconds(ts), rest);
  }
  void AddName(const char* what, Place place, Time ts, std::string_view name,
               std::string_view category = "__metadata") {
    Add('M', place, ts,
        fmt::format(R"(,"cat":"{}","name":"{}","args":{{"name":{}}})", category, what, Quoted(name)));
  }

  Place PlaceOf(ThreadId thread) const { return {numbers_.PidOf(thread), numbers_.Of(thread)}; }

  // The format has only processes and threads, so groups and tracks take numbers that none of those has.
  Place PlaceOf(const Track& track, Time ts) {
    if (track.kind != Track::Kind::kOwn) return PlaceOf(track.thread);
    static const std::string category = std::string(exported::kCategoryPrefix) + "track";
    const auto [group, is_new_group] = groups_.try_emplace(track.group, last_id_ + 1);
    if (is_new_group) AddName("process_name", {group->second, ++last_id_}, ts, track.group, category);
    const auto [entry, is_new] = tracks_.try_emplace(track, last_id_ + 1);
    if (is_new) AddName("thread_name", {group->second, ++last_id_}, ts, track.name, category);
    return {group->second, entry->second};
  }

  const Trace& trace_;
  std::ostream& out_;
  const char* separator_ = "\n";
  const Numbers numbers_{trace_};
  int64_t last_id_ = numbers_.FirstUnused();
  uint64_t last_link_id_ = 0;
  std::map<std::string, int64_t> groups_;
  std::map<Track, int64_t> tracks_;
};

std::string CommOf(std::string_view name) { return name.empty() ? "<...>" : Printable(name); }

std::string FtraceFieldsOf(const KernelEvent& event) {
  using enum KernelEvent::Kind;
  const auto& [thread, tid, priority, name] = event.other;
  const std::string comm = CommOf(name);
  if (event.kind == kSwitch) {
    return fmt::format(
        "sched_switch: prev_comm={} prev_pid={} prev_prio={} prev_state={} ==> next_comm={} next_pid={} "
        "next_prio={}",
        CommOf(event.running.name), event.running.tid, event.running.priority, event.state, comm, tid,
        priority);
  }
  if (event.kind == kNewTask)
    return fmt::format("task_newtask: pid={} comm={} clone_flags={:x} oom_score_adj=0", tid, comm,
                       event.clone_flags);
  if (event.kind == kMigrate)
    return fmt::format("sched_migrate_task: comm={} pid={} prio={} orig_cpu={} dest_cpu={}", comm, tid,
                       priority, event.from_cpu, event.to_cpu);
  const char* queueing = event.kind == kWakeup ? "wakeup" : "wakeup_new";
  return fmt::format("sched_{}: comm={} pid={} prio={} target_cpu={:03}",
                     event.kind == kWaking ? "waking" : queueing, comm, tid, priority, event.to_cpu);
}

// Chrome's reader refuses text that is not said to be on the clock of the other events.
void WriteFtraceText(const Request& request, std::ostream& out) {
  out << fmt::format(
      R"(,{}"systemTraceEvents":"# tracer: nop\n# clock_type=LINUX_CLOCK_MONOTONIC\n# entries-in-buffer/entries-written: 0/0   #P:{}\n)",
      '\n', request.trace->scheduling.cpus.size());
  ListKernelEvents(request, [&](const KernelEvent& event) {
    if (event.ts < 0) return;  // The text has no sign.
    const KernelEvent::Task& task = event.running;
    const std::string name = CommOf(task.name);
    const std::string line = Quoted(fmt::format(
        "{:>16}-{:<5} [{:03}] ..{}. {}: {}\n", task.tid <= 0 ? "<idle>" : name, std::max(task.tid, 0),
        event.cpu, ".sh"[static_cast<size_t>(event.level)], FormatSeconds(event.ts), FtraceFieldsOf(event)));
    out << std::string_view(line).substr(1, line.size() - 2);
  });
  out << '"';
}

void WriteJsonSamples(const Request& request, std::ostream& out) {
  const Trace& trace = *request.trace;
  const auto names = stacks::NameStacks(stacks::IndexStacks(request.trace), stacks::Detail::kFunction);
  const Numbers numbers(trace);
  std::vector<bool> is_used(names->nodes.size());
  const char* separator = "\n";
  out << ",\n\"samples\":[";
  for (size_t number = 0; number < trace.samples.size(); ++number) {
    const Sample& sample = trace.samples[number];
    if (!request.range.Contains(sample.ts)) continue;
    const uint32_t taken = names->index->sample_nodes[number];
    const uint32_t leaf = names->node_of[taken == 0 ? names->index->NodeOf(ProcessId::kIdle) : taken];
    for (uint32_t node = leaf; node != 0 && !is_used[node]; node = names->nodes[node].parent)
      is_used[node] = true;
    out << fmt::format(
        R"({}{{{}"pid":{},"tid":{},"ts":{},"name":"cpu","sf":"{}","weight":1}})",
        std::exchange(separator, ",\n"), sample.cpu == kNoCpu ? "" : fmt::format(R"("cpu":{},)", sample.cpu),
        numbers.PidOf(sample.thread), numbers.Of(sample.thread), Microseconds(sample.ts), leaf);
  }
  out << "],\n\"stackFrames\":{";
  separator = "\n";
  for (size_t node = 1; node < is_used.size(); ++node) {
    if (!is_used[node]) continue;
    const auto [parent, id] = names->nodes[node];
    const stacks::Function& function = names->functions[id];
    const std::string category =
        parent == 0 ? std::string(exported::kCategoryPrefix) + "process" : function.module;
    out << fmt::format(R"({}"{}":{{"category":{},"name":{}{}{}}})", std::exchange(separator, ",\n"), node,
                       Quoted(category), Quoted(function.label),
                       function.in_kernel ? R"(,"kernel":true)" : "",
                       parent == 0 ? "" : fmt::format(R"(,"parent":"{}")", parent));
  }
  out << '}';
}

}  // namespace

void WriteChromeJson(const Request& request, std::ostream& out) {
  out << R"({"origin":")" << kExportMark << R"(","displayTimeUnit":"ns","traceEvents":[)";
  JsonEventWriter events(*request.trace, out);
  WriteTracks(request, events);
  out << "\n]";
  if (!request.trace->samples.empty()) WriteJsonSamples(request, out);
  // Last, where readers look for it.
  if (request.trace->scheduling.SwitchCount() > 0) WriteFtraceText(request, out);
  out << "}\n";
}

}  // namespace stallscope::exporting

#include "import/chrome/import.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/json/file.h"
#include "import/chrome/arguments.h"
#include "import/chrome/event_source.h"
#include "import/chrome/exported.h"
#include "import/chrome/pages.h"
#include "import/chrome/pairs.h"
#include "import/chrome/samples.h"
#include "import/cuda/json_events.h"

namespace stallscope::chrome {
namespace {

using json::Record;

constexpr const char* kRecordTheSystem =
    "run the program under \"stallscope record\" as well, and open the two files together";
constexpr SystemAdvice kJsonAdvice{{
    {"scheduler events", kRecordTheSystem},
    {"scheduler events", kRecordTheSystem},
    {"kernel events", kRecordTheSystem},
    {"events of the phases X, B and E", "write an event of phase X for each piece of work"},
    {"kernels or copies", "in PyTorch, profile with ProfilerActivity.CUDA"},
    {"display events", kRecordTheSystem},
}};

class JsonImporter {
 public:
  JsonImporter(const InputFile& file, Duration shift, PidClaims& claims, TraceBuilder& builder)
      : file_(file),
        shift_(shift),
        builder_(builder),
        trace_(builder.trace),
        threads_(builder.trace, builder.tasks),
        source_(std::make_unique<JsonSource>(file)),
        frameworks_(file, shift, threads_, claims, builder) {}

  Status Import(size_t file_count) {
    const auto wrapping =
        json::ReadBatches(AsText(file_.bytes), [this](const json::Batch& batch) { return Take(batch); });
    if (!wrapping) return wrapping.error();
    problems_.Merge(wrapping->problems);
    for (const auto& [pid, name] : process_names_) threads_.NameProcess(pid, name);
    for (const auto& [ids, name] : thread_names_) threads_.NameThread(ids.first, ids.second, name);
    for (const auto& [pid, labels] : labels_)
      pages_.AddLabels(threads_.ProcessOf(pid, Shifted(range_.start, shift_)), trace_.strings[labels]);
    if (exported_) exported_->Finish();
    AddPairs(std::move(pairs_), pages_.pipeline, builder_);
    if (Status finished = frameworks_.Finish(range_, problems_); !finished) return finished;
    range_.Include(AddSamples(*wrapping, samples_, shift_, threads_, trace_, problems_));
    AddProfiles(wrapping->cpu_profile);
    if (builder_.advice == nullptr) builder_.advice = &kJsonAdvice;
    builder_.AddFile({file_.name, range_.empty() ? 0 : events_, Shifted(range_, shift_)}, problems_,
                     file_count);
    source_->Finish(range_.start);
    if (!range_.empty() && wrapping->cpu_profile.empty())
      trace_.event_sources.push_back(ShiftedEvents(std::move(source_), shift_));
    return Done{};
  }

 private:
  bool Take(const json::Batch& batch) {
    batch_ = &batch;
    strings_.assign(batch.texts.size(), kNone<StringId>);
    frameworks_.StartBatch(batch);
    counter_names_.clear();
    TimeRange times = kNoRange;
    bool has_untimed = false;
    for (const Record& record : batch.records) {
      const bool is_exported = AddIfExported(record);
      if (record.phase == 'M' && !is_exported) AddName(record);
      if (!IsTimed(record)) {
        has_untimed = true;
        continue;
      }
      times.Include(record.ts);
      if (frameworks_.TellsOfRange(record)) {
        range_.Include(record.ts);
        if (record.phase == 'X' && record.dur > 0) range_.Include(record.ts + record.dur);
      }
      if (!is_exported) Add(record, Shifted(record.ts, shift_));
    }
    events_ += batch.records.size();
    if (!has_reserved_ && batch.end > file_.bytes.size() / 16) {
      has_reserved_ = true;
      builder_.zones.Reserve((builder_.zones.count() - zones_before_ + pairs_.nested.size() / 2) *
                             (file_.bytes.size() / batch.end) * 9 / 8);
    }
    problems_.Merge(batch.problems);
    source_->AddBlock(batch, times, has_untimed);
    return builder_.AdvanceOpening(batch.end - batch.begin, file_.bytes.size());
  }

  // An export starts with a row of its own.
  bool AddIfExported(const Record& record) {
    if (events_ == 0 && !exported_ && batch_->texts[record.category].starts_with(exported::kCategoryPrefix))
      exported_.emplace(builder_, threads_);
    if (!exported_ || record.ts == kNoTime) return false;
    return exported_->Add(*batch_, record, Shifted(record.ts, shift_), TextOf(record));
  }

  std::string_view TextOf(const Record& record) const {
    const size_t end = &record == &batch_->records.back() ? batch_->end - batch_->begin : (&record)[1].offset;
    return AsText(Slice(file_.bytes, batch_->begin + record.offset, end - record.offset));
  }

  // A file that is only a profile has one thread, and its samples are its events.
  void AddProfiles(std::string_view whole) {
    if (!whole.empty()) {
      const ProgramKey nobody{json::kAbsent, StringId::kEmpty};
      const ThreadId thread = threads_.ThreadOf(nobody, nobody, 0);
      threads_.NameProcess(nobody, trace_.strings.Intern("the script"));
      threads_.NameThread(nobody, nobody, trace_.strings.Intern("the main thread"));
      pages_.profiles.Add("CpuProfile", 0, thread, 0, {json::DecodeJson("cpuProfile", whole)});
    }
    const size_t before = trace_.samples.size();
    range_.Include(Shifted(pages_.profiles.Finish(problems_), -shift_));
    if (!whole.empty()) events_ = trace_.samples.size() - before;
  }

  bool AddToProfile(const Record& record, Time ts, const Fields& fields) {
    return pages_.profiles.Add(batch_->texts[record.name], NumberOf(KeyOf(record.id)), ThreadOf(record, ts),
                               ts, ItemsIn(fields, "data"));
  }

  void AddSample(const Record& record, Time ts) {
    const Fields fields = json::DecodeEvent(TextOf(record));
    if (AddToProfile(record, ts, fields)) return;
    SampleEvent sample{record.ts, ThreadOf(record, ts), StringOf(record.name),
                       trace_.strings.Intern(TextIn(fields, "sf"))};
    for (const Field& name : ItemsIn(fields, "stack"))
      sample.stack.push_back(trace_.strings.Intern(name.Text()));
    if (sample.frame == StringId::kEmpty && sample.stack.empty())
      return CountUnread(record.phase, batch_->texts[record.name], problems_);
    samples_.push_back(std::move(sample));
  }

  // Node writes each callback as an asynchronous zone, although its thread does nothing else meanwhile.
  void AddAsyncEdge(const Record& record, Time ts, Edge::Role role) {
    const std::string& name = batch_->texts[record.name];
    if (name.ends_with("_CALLBACK") && batch_->texts[record.category].ends_with("node.async_hooks"))
      return pairs_.nested.push_back({ts, ThreadOf(record, ts), StringOf(record.name), role});
    AddLinked(record, ts, role, pairs_.async);
    if (role != Edge::Role::kBegin || name != kReporterName) return;
    if (const std::optional<FrameReport> report = ReadFrameReport(json::DecodeEvent(TextOf(record))))
      pages_.pipeline.AddReport(NumberOf(KeyOf(record.id)), ThreadOf(record, ts), ts, *report);
  }

  StringId StringOf(json::TextId text) {
    StringId& string = strings_[text];
    if (string == kNone<StringId>) string = trace_.strings.Intern(batch_->texts[text]);
    return string;
  }

  ProgramKey KeyOf(json::Key key) { return {key.number, StringOf(key.text)}; }

  ThreadId ThreadOf(const Record& record, Time ts) {
    const std::pair ids(KeyOf(record.pid), KeyOf(record.tid));
    if (last_thread_ == kNone<ThreadId> || ids != last_ids_)
      last_thread_ = threads_.ThreadOf(ids.first, ids.second, ts);
    last_ids_ = ids;
    return last_thread_;
  }

  // Kept for the end, since Kineto names many rows that stay empty.
  void AddName(const Record& record) {
    frameworks_.TakeMetadata(record);
    const std::string& what = batch_->texts[record.name];
    if (what == "process_name") process_names_[KeyOf(record.pid)] = StringOf(record.given_name);
    if (what == "process_labels") labels_[KeyOf(record.pid)] = StringOf(record.given_name);
    if (what == "thread_name")
      thread_names_[{KeyOf(record.pid), KeyOf(record.tid)}] = StringOf(record.given_name);
  }

  void Add(const Record& record, Time ts) {
    using enum Edge::Role;
    switch (record.phase) {
      case 'X':
        return AddComplete(record, ts);
      case 'B':
        AddBoundFlow(record, ts);
        return pairs_.nested.push_back({ts, ThreadOf(record, ts), StringOf(record.name), kBegin});
      case 'E':
        return pairs_.nested.push_back({ts, ThreadOf(record, ts), {}, kEnd});
      case 'b':
      case 'S':
        return AddAsyncEdge(record, ts, kBegin);
      case 'e':
      case 'F':
        return AddAsyncEdge(record, ts, kEnd);
      case 's':
      case 't':
      case 'f':
        return AddFlow(record, ts, record.phase == 's' ? kBegin : (record.phase == 't' ? kStep : kEnd));
      case 'C':
        return AddCounters(record, ts);
      case 'i':
      case 'I':
      case 'R':
      case 'n':
      case 'T':
      case 'p':
        AddBoundFlow(record, ts);
        if (batch_->texts[record.name] == "CpuProfile")
          AddToProfile(record, ts, json::DecodeEvent(TextOf(record)));
        return trace_.marks.push_back({ts, ThreadOf(record, ts), StringOf(record.name)});
      case 'P':
        return AddSample(record, ts);
      default:
        // The reader has counted one that has no phase.
        if (record.phase != 0) CountUnread(record.phase, batch_->texts[record.name], problems_);
    }
  }

  void AddComplete(const Record& record, Time ts) {
    // Without a length it had not ended when the trace did. With a bad one it must not swallow those after
    // it.
    Zone zone{
        .range = {ts, record.dur == kNoTime ? kMaxTime : Shifted(ts, std::max<Duration>(record.dur, 0))},
        .name = StringOf(record.name),
        .end_missing = record.dur < 0};
    if (frameworks_.TakeOffThread(record, zone)) return;
    zone.thread = ThreadOf(record, ts);
    zone.cpu_percent = zone.end_missing ? kNoCpuTime : CpuPercentOf(zone.range, record.cpu_time);
    if (batch_->texts[record.name] == kNavigationName)
      pages_.AddNavigation(trace_.ProcessOf(zone.thread, ts),
                           ItemsIn(json::DecodeEvent(TextOf(record)), "data"));
    builder_.zones.Add(zone);
    frameworks_.NoteZone(record, zone);
    AddBoundFlow(record, ts);
  }

  void AddLinked(const Record& record, Time ts, Edge::Role role, std::vector<std::pair<Link, Edge>>& edges) {
    const ThreadId thread = ThreadOf(record, ts);
    const ProcessId owner = record.id_is_local ? trace_.threads[thread].process : kNone<ProcessId>;
    edges.emplace_back(
        Link{KeyOf(record.id), StringOf(record.category), StringOf(record.id_scope), {}, owner},
        Edge{ts, thread, StringOf(record.name), role});
  }

  void AddFlow(const Record& record, Time ts, Edge::Role role) {
    if (frameworks_.IsLaunchArrow(record)) return;
    AddLinked(record, ts, role, pairs_.flows);
    pairs_.flows.back().first.name = StringOf(record.name);
  }

  // The newer form, in which the zones themselves carry a flow's id, whatever their names.
  void AddBoundFlow(const Record& record, Time ts) {
    if (!record.flows_in && !record.flows_out) return;
    const Edge::Role role =
        !record.flows_in ? Edge::Role::kBegin : (record.flows_out ? Edge::Role::kStep : Edge::Role::kEnd);
    pairs_.flows.emplace_back(Link{KeyOf(record.id)},
                              Edge{ts, ThreadOf(record, ts), StringOf(record.name), role});
  }

  void AddCounters(const Record& record, Time ts) {
    const ProcessId process = threads_.ProcessOf(KeyOf(record.pid), ts);
    for (uint32_t index = record.first_value; index < record.end_value; ++index) {
      const json::Batch::Value& value = batch_->values[index];
      const auto [name, is_new] =
          counter_names_.try_emplace({record.name, value.name, record.id.number, record.id.text});
      if (is_new) {
        std::string text = batch_->texts[record.name];
        if (record.id.text != 0) text += fmt::format("[{}]", batch_->texts[record.id.text]);
        if (record.id.number != json::kAbsent)
          text += fmt::format("[{:#x}]", static_cast<uint64_t>(record.id.number));
        const std::string& series = batch_->texts[value.name];
        if (series != "value" && series != text && !series.empty()) text += " " + series;
        name->second = trace_.strings.Intern(text);
      }
      trace_.counters.push_back({ts, value.number, name->second, process});
    }
  }

  const InputFile& file_;
  Duration shift_;
  TraceBuilder& builder_;
  Trace& trace_;
  ProgramThreads threads_;
  std::optional<ExportedEvents> exported_;
  std::unique_ptr<JsonSource> source_;
  Problems problems_;
  Pairs pairs_;
  cuda::JsonEvents frameworks_;
  std::map<ProgramKey, StringId> process_names_;
  std::map<ProgramKey, StringId> labels_;
  std::map<std::pair<ProgramKey, ProgramKey>, StringId> thread_names_;
  std::pair<ProgramKey, ProgramKey> last_ids_;
  ThreadId last_thread_ = kNone<ThreadId>;
  TimeRange range_ = kNoRange;  // On the file's own clock.
  uint64_t events_ = 0;
  Pages& pages_ = Pages::AddTo(builder_, shift_);
  std::vector<SampleEvent> samples_;
  size_t zones_before_ = builder_.zones.count();
  bool has_reserved_ = false;

  // Of the batch at hand, by its own numbers for texts.
  const json::Batch* batch_ = nullptr;
  std::vector<StringId> strings_;
  std::map<std::tuple<json::TextId, json::TextId, int64_t, json::TextId>, StringId> counter_names_;
};

}  // namespace
}  // namespace stallscope::chrome

namespace stallscope {

FileClock ClockOfChromeJson(const InputFile& file) {
  FileClock clock;
  if (const std::optional<Time> origin = json::FindWallClockOrigin(AsText(file.bytes))) {
    clock.name = *origin == 0 ? kWallClock : fmt::format("wall since {}", *origin);
    clock.AddReading(kWallClock, *origin, 0);
  }
  return clock;
}

Status ImportChromeJson(const std::vector<InputFile>& files, TraceBuilder& builder) {
  PidClaims claims;
  for (const InputFile& file : files) {
    chrome::JsonImporter importer(file, builder.shifts[file.bytes.data()], claims, builder);
    if (const Status imported = importer.Import(builder.shifts.size()); !imported)
      return Error{file.name + ": " + imported.error().message};
  }
  return Done{};
}

}  // namespace stallscope

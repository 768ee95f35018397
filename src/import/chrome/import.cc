#include "import/chrome/import.h"

#include <fmt/core.h>

#include "base/text.h"
#include "formats/json/file.h"
#include "import/chrome/event_source.h"
#include "import/chrome/exported.h"
#include "import/chrome/pairs.h"
#include "import/chrome/samples.h"
#include "import/common/pid_claims.h"
#include "import/cuda/launches.h"

namespace stallscope::chrome {
namespace {

using json::Record;
static_assert(json::kAbsent == cuda::kNotGiven);

constexpr const char* kRecordTheSystem =
    "run the program under \"stallscope record\" as well, and give that file with --with";
constexpr SystemAdvice kJsonAdvice{{
    {"scheduler events", kRecordTheSystem},
    {"scheduler events", kRecordTheSystem},
    {"kernel events", kRecordTheSystem},
    {"events of the phases X, B and E", "write an event of phase X for each piece of work"},
    {"kernels or copies", "in PyTorch, profile with ProfilerActivity.CUDA"},
    {"display events", kRecordTheSystem},
}};

// What Kineto means by a category.
enum class Meaning : uint8_t { kNotLookedAt, kPlain, kCall, kKernel, kCopy, kWait, kOnDevice, kLaunchArrow };

Meaning MeaningOf(std::string_view category) {
  using enum Meaning;
  constexpr std::pair<std::string_view, Meaning> kMeanings[] = {{"cuda_runtime", kCall},
                                                                {"cuda_driver", kCall},
                                                                {"mtia_runtime", kCall},
                                                                {"xpu_runtime", kCall},
                                                                {"Runtime", kCall},
                                                                {"kernel", kKernel},
                                                                {"Kernel", kKernel},
                                                                {"mtia_ccp_events", kKernel},
                                                                {"gpu_memcpy", kCopy},
                                                                {"gpu_memset", kCopy},
                                                                {"Memcpy", kCopy},
                                                                {"Memset", kCopy},
                                                                {"cuda_sync", kWait},
                                                                {"gpu_user_annotation", kOnDevice},
                                                                {"ac2g", kLaunchArrow},
                                                                {"async_gpu", kLaunchArrow},
                                                                {"async_cpu_to_gpu", kLaunchArrow}};
  const auto* found = std::ranges::find(kMeanings, category, &std::pair<std::string_view, Meaning>::first);
  return found == std::end(kMeanings) ? kPlain : found->second;
}

class JsonImporter {
 public:
  JsonImporter(const InputFile& file, Duration shift, TraceBuilder& builder)
      : file_(file),
        shift_(shift),
        builder_(builder),
        trace_(builder.trace),
        threads_(builder.trace, builder.tasks),
        source_(std::make_unique<JsonSource>(file)) {
    launches_.how_to_record_events =
        "in PyTorch, profile with experimental_config=_ExperimentalConfig(enable_cuda_sync_events=True)";
  }

  Status Import(size_t file_count, PidClaims& claims) {
    const auto wrapping =
        json::ReadBatches(AsText(file_.bytes), [this](const json::Batch& batch) { return Take(batch); });
    if (!wrapping) return wrapping.error();
    if (Status claimed = ClaimPids(*wrapping, claims); !claimed) return claimed;
    problems_.Merge(wrapping->problems);
    for (const auto& [pid, name] : process_names_) threads_.NameProcess(pid, name);
    for (const auto& [ids, name] : thread_names_) threads_.NameThread(ids.first, ids.second, name);
    if (exported_) exported_->Finish();
    AddPairs(std::move(pairs_), builder_);
    cuda::AddLaunches(std::move(launches_), builder_, problems_);
    range_.Include(AddSamples(*wrapping, shift_, threads_, trace_, problems_));
    if (has_sample_events_) {
      builder_.noted_missing.push_back({Data::kOther, "samples", "events of the phase P are only listed",
                                        "record them with perf or \"stallscope record\""});
    }
    if (builder_.advice == nullptr) builder_.advice = &kJsonAdvice;
    builder_.AddFile({file_.name, range_.empty() ? 0 : events_, Shifted(range_, shift_)}, problems_,
                     file_count);
    source_->Finish(range_.start);
    if (!range_.empty()) trace_.event_sources.push_back(ShiftedEvents(std::move(source_), shift_));
    return Done{};
  }

 private:
  Status ClaimPids(const json::Wrapping& wrapping, PidClaims& claims) {
    for (const cuda::Call& call : launches_.calls)
      calls_by_pid_.try_emplace(trace_.PidOf(call.thread), kNoRange).first->second.Include(call.range.start);
    for (const auto& [pid, calls] : calls_by_pid_) {
      if (Status added = claims.Add(pid, {file_.name, calls, wrapping.rank, wrapping.host}); !added)
        return added;
    }
    return Done{};
  }

  bool Take(const json::Batch& batch) {
    batch_ = &batch;
    strings_.assign(batch.texts.size(), kNone<StringId>);
    meanings_.assign(batch.texts.size(), Meaning::kNotLookedAt);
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
      if (record.phase == 'X' && record.dur > 0) range_.Include(record.ts + record.dur);
      if (!is_exported) Add(record, Shifted(record.ts, shift_));
    }
    range_.Include(times);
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
    const size_t end = &record == &batch_->records.back() ? batch_->end - batch_->begin : (&record)[1].offset;
    return exported_->Add(*batch_, record, Shifted(record.ts, shift_),
                          AsText(Slice(file_.bytes, batch_->begin + record.offset, end - record.offset)));
  }

  StringId StringOf(json::TextId text) {
    StringId& string = strings_[text];
    if (string == kNone<StringId>) string = trace_.strings.Intern(batch_->texts[text]);
    return string;
  }

  ProgramKey KeyOf(json::Key key) { return {key.number, StringOf(key.text)}; }

  Meaning MeaningIn(const Record& record) {
    Meaning& meaning = meanings_[record.category];
    if (meaning == Meaning::kNotLookedAt) meaning = MeaningOf(batch_->texts[record.category]);
    return meaning;
  }

  ThreadId ThreadOf(const Record& record, Time ts) {
    const std::pair ids(KeyOf(record.pid), KeyOf(record.tid));
    if (last_thread_ == kNone<ThreadId> || ids != last_ids_)
      last_thread_ = threads_.ThreadOf(ids.first, ids.second, ts);
    last_ids_ = ids;
    return last_thread_;
  }

  // Kept for the end, since Kineto names many rows that stay empty.
  void AddName(const Record& record) {
    const std::string& what = batch_->texts[record.name];
    if (what == "process_name") process_names_[KeyOf(record.pid)] = StringOf(record.given_name);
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
        return AddLinked(record, ts, kBegin, pairs_.async);
      case 'e':
      case 'F':
        return AddLinked(record, ts, kEnd, pairs_.async);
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
        return trace_.marks.push_back({ts, ThreadOf(record, ts), StringOf(record.name)});
      default:
        has_sample_events_ = has_sample_events_ || record.phase == 'P';
    }
  }

  void AddComplete(const Record& record, Time ts) {
    // Without a length it had not ended when the trace did. With a bad one it must not swallow those after
    // it.
    Zone zone{
        .range = {ts, record.dur == kNoTime ? kMaxTime : Shifted(ts, std::max<Duration>(record.dur, 0))},
        .name = StringOf(record.name),
        .end_missing = record.dur < 0};
    const Meaning meaning = MeaningIn(record);
    const bool is_work = meaning == Meaning::kKernel || meaning == Meaning::kCopy;
    if (is_work && (record.stream != json::kAbsent || record.correlation != json::kAbsent ||
                    batch_->texts[record.category].starts_with("mtia"))) {
      const auto or_else = [](int64_t given, int64_t row) {
        return std::max<int64_t>(given == json::kAbsent ? row : given, 0);
      };
      if (zone.end_missing) zone.range.end = ts;
      return launches_.work.push_back(
          {zone.range, record.correlation, or_else(record.device, record.pid.number),
           or_else(record.stream, record.tid.number), zone.name,
           meaning == Meaning::kCopy || batch_->texts[record.name] == "dma_request"});
    }
    if (meaning == Meaning::kWait)
      launches_.details.push_back(
          {record.correlation, record.device, record.stream, record.event_stream, record.event_correlation});
    if (meaning == Meaning::kWait || meaning == Meaning::kOnDevice) return builder_.zones.AddAsync(zone);
    zone.thread = ThreadOf(record, ts);
    builder_.zones.Add(zone);
    if (std::exchange(last_with_zone_, zone.thread) != zone.thread)
      calls_by_pid_.try_emplace(trace_.PidOf(zone.thread), kNoRange);
    if (meaning == Meaning::kCall)
      launches_.calls.push_back(
          {{ts, zone.end_missing ? ts : zone.range.end}, record.correlation, zone.thread, zone.name});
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
    // The correlation id says the same, and is there for launches that have no arrow.
    if (MeaningIn(record) == Meaning::kLaunchArrow ||
        (batch_->texts[record.category] == "async" && batch_->texts[record.name] == "launch"))
      return;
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
  cuda::Launches launches_;
  std::map<ProgramKey, StringId> process_names_;
  std::map<std::pair<ProgramKey, ProgramKey>, StringId> thread_names_;
  std::pair<ProgramKey, ProgramKey> last_ids_;
  ThreadId last_thread_ = kNone<ThreadId>;
  ThreadId last_with_zone_ = kNone<ThreadId>;
  std::map<int32_t, TimeRange> calls_by_pid_;  // Of all that have a zone, which the rows of devices do not.
  TimeRange range_ = kNoRange;                 // On the file's own clock.
  uint64_t events_ = 0;
  bool has_sample_events_ = false;
  size_t zones_before_ = builder_.zones.count();
  bool has_reserved_ = false;

  // Of the batch at hand, by its own numbers for texts.
  const json::Batch* batch_ = nullptr;
  std::vector<StringId> strings_;
  std::vector<Meaning> meanings_;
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
    chrome::JsonImporter importer(file, builder.shifts[file.bytes.data()], builder);
    if (const Status imported = importer.Import(builder.shifts.size(), claims); !imported)
      return Error{file.name + ": " + imported.error().message};
  }
  return Done{};
}

}  // namespace stallscope

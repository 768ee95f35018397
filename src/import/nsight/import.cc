// Tables and columns are those of the "SQLite Export Schema Reference" of Nsight Systems, and of schema 3.25.
#include "import/nsight/import.h"

#include <fmt/core.h>

#include <deque>
#include <set>

#include "base/text.h"
#include "formats/nsight/database.h"
#include "import/common/pid_claims.h"
#include "import/common/program_threads.h"
#include "import/cuda/launches.h"
#include "import/cuda/names.h"

namespace stallscope::nsight {
namespace {

using cuda::kNotGiven;

constexpr const char* kRecordBeside =
    "run the program under \"stallscope record\" as well, and open the two files together";
constexpr SystemAdvice kNsightAdvice{{
    {"scheduler events that Stallscope reads", kRecordBeside},
    {"wake-ups", kRecordBeside},
    {"interrupts", kRecordBeside},
    {"NVTX ranges or CUDA calls", "record with \"nsys profile --trace=cuda,nvtx\""},
    {"kernels or copies", "record with \"nsys profile --trace=cuda\""},
    {"display events that Stallscope reads", kRecordBeside},
}};

constexpr size_t kRowsInBlock = 4096;
constexpr uint32_t kOffsetStep = 4;  // Events are taken to lie at least this many bytes apart.
constexpr int64_t kNvtxMark = 34;
constexpr int64_t kNvtxPushPopRange = 59;
constexpr int64_t kNvtxStartEndRange = 60;

// A global id holds the machine, and then 24 bits each of the process and the thread.
ProgramKey PidIn(int64_t global) { return {global >> 24 & 0xFFFFFF, {}}; }
ProgramKey TidIn(int64_t global) { return {global & 0xFFFFFF, {}}; }

// PyTorch's emit_nvtx writes "aten::mm, seq = 5, op_id = 7, sizes = [[2, 3]]", where each part may be absent.
std::string_view WithoutCallDetails(std::string_view name) {
  for (const std::string_view detail : {", seq = ", ", op_id = ", ", sizes = "}) {
    const size_t at = name.find(detail);
    if (at == std::string_view::npos || at == 0) continue;
    if (name.substr(at + detail.size(), 1).find_first_of("0123456789[") == 0) name = name.substr(0, at);
  }
  return name;
}

// The tables have no index by time, so this keeps 32 bytes for each row.
class RowSource : public EventSource {
 public:
  struct Entry {
    Time ts;
    int64_t row;
    const EventType* type;
    int32_t pid;
    int32_t tid;
  };

  explicit RowSource(std::shared_ptr<const Database> database) : database_(std::move(database)) {}

  void Add(Entry entry) {
    if (entries_.size() % kRowsInBlock == 0) times_.push_back(kNoRange);
    times_.back().Include(entry.ts);
    entries_.push_back(entry);
  }
  size_t size() const { return entries_.size(); }

  const std::vector<TimeRange>& block_times() const override { return times_; }

  std::vector<Event> ListBlock(uint32_t block) const override {
    std::vector<Event> events;
    for (uint32_t offset = 0; offset < kRowsInBlock && block * kRowsInBlock + offset < size(); ++offset) {
      const Entry& entry = entries_[block * kRowsInBlock + offset];
      events.push_back({entry.ts, entry.type, entry.pid, entry.tid, block, offset * kOffsetStep, 0, kNoCpu});
    }
    return events;
  }

  Fields Decode(const Event& event) const override {
    return database_->CellsOf(event.type->provider,
                              entries_[event.block * kRowsInBlock + event.offset / kOffsetStep].row);
  }

  std::deque<EventType> types;  // A provider is a table.

 private:
  std::shared_ptr<const Database> database_;
  Column<Entry> entries_;
  std::vector<TimeRange> times_;
};

class NsightImporter {
 public:
  NsightImporter(const std::shared_ptr<const Database>& database, Duration shift, TraceBuilder& builder,
                 Problems& problems)
      : database_(*database),
        shift_(shift),
        builder_(builder),
        trace_(builder.trace),
        problems_(problems),
        threads_(builder.trace, builder.tasks),
        source_(std::make_unique<RowSource>(database)) {}

  Status Import(const std::string& name, size_t file_count, PidClaims& claims) {
    database_.ForEachRow("StringIds", {"id", "value"}, problems_, [&](const Row& row) {
      texts_[row.Number("id").value_or(kNotGiven)] = row.Text("value").value_or("");
      return true;
    });
    const PidClaims::Origin origin = ReadOrigin();
    claims.KeepApart(origin, threads_);
    ReadCalls();
    ReadWork();
    ReadWaits();
    ReadRanges();
    for (auto& [pid, launches] : launches_) {
      TimeRange calls = kNoRange;
      for (const cuda::Call& call : launches.calls) calls.Include(call.range.start);
      launches.process = threads_.ProcessOf(pid, Shifted(range_.start, shift_));
      if (Status added = claims.Add(SystemIdOf(pid.first), {name, origin, launches.process, calls}); !added)
        return added;
      // The environment is that of the command, which may have started several ranks.
      if (launches_.size() == 1 && origin.rank != kUnknownId) {
        launches.rank = origin.rank;
        builder_.handovers.ranks.push_back(
            {launches.process, origin.rank, 0, trace_.strings.Intern(origin.host)});
      }
      launches.how_to_record_events = "record with \"nsys profile --cuda-event-trace=true\"";
    }
    ReadNames();
    for (auto& [pid, launches] : launches_) cuda::AddLaunches(std::move(launches), builder_, problems_);
    if (builder_.advice == nullptr) builder_.advice = &kNsightAdvice;
    builder_.AddFile({name, source_->size(), Shifted(range_, shift_)}, problems_, file_count);
    trace_.event_sources.push_back(ShiftedEvents(std::move(source_), shift_));
    return Done{};
  }

 private:
  // What all rows with a time have.
  struct Timed {
    const Row& row;
    Zone zone;  // Without its thread.
    int64_t correlation;
    int64_t global;
  };

  std::string_view TextOf(std::optional<int64_t> id) const {
    const auto text = id ? texts_.find(*id) : texts_.end();
    return text == texts_.end() ? std::string_view() : text->second;
  }

  ThreadId ThreadOf(const Timed& timed) {
    return threads_.ThreadOf(PidIn(timed.global), TidIn(timed.global), timed.zone.range.start);
  }

  void Read(const char* table, const std::function<std::string(const Row&)>& name_of,
            const std::function<void(const Timed&)>& add) {
    std::unordered_map<StringId, const EventType*> types;
    const auto visit = [&](const Row& row) {
      const auto is_time = [](std::optional<Time> ts) { return ts > 1 - kMaxTime && ts < kMaxTime - 1; };
      const std::optional<Time> start = row.Number("start");
      const std::optional<Time> end = row.Number("end");
      const bool has_end = is_time(start) && is_time(end) && end >= start;
      if (!is_time(start) || (end && !has_end))
        problems_.Add("bad_fields", fmt::format("row {} of {} has no usable start or end", row.id(), table));
      if (!is_time(start)) return true;
      const StringId name = trace_.strings.Intern(name_of(row));
      const EventType*& type = types[name];
      if (type == nullptr) type = &source_->types.emplace_back(EventType{table, trace_.strings[name]});
      const std::optional<int64_t> tid = row.Number("globalTid");
      const int64_t global = tid.value_or(row.Number("globalPid").value_or(0));
      source_->Add({*start, row.id(), type, SystemIdOf(PidIn(global).first),
                    tid ? SystemIdOf(TidIn(global).first) : kUnknownId});
      range_.Include({*start, (has_end ? *end : *start) + 1});
      const TimeRange range{Shifted(*start, shift_), Shifted(has_end ? *end : *start, shift_)};
      add({row,
           {.range = range, .name = name, .end_missing = !has_end},
           row.Number("correlationId").value_or(kNotGiven),
           global});
      return source_->size() % kRowsInBlock != 0 || builder_.AdvanceOpening(0, 1);
    };
    database_.ForEachRow(table,
                         {"start", "end", "globalTid", "globalPid", "correlationId", "nameId", "deviceId",
                          "streamId", "demangledName", "shortName", "copyKind", "srcKind", "dstKind",
                          "graphId", "eventId", "eventSyncId", "eventType", "text", "textId"},
                         problems_, visit);
  }

  Zone AddZone(const Timed& timed) {
    Zone zone = timed.zone;
    zone.thread = ThreadOf(timed);
    builder_.zones.Add(zone);
    return zone;
  }

  PidClaims::Origin ReadOrigin() {
    PidClaims::Origin origin;
    database_.ForEachRow("TARGET_INFO_SYSTEM_ENV", {"name", "value"}, problems_, [&](const Row& row) {
      if (row.Text("name") == "Hostname") origin.host = row.Text("value").value_or("");
      return true;
    });
    database_.ForEachRow("META_DATA_CAPTURE", {"value"}, problems_, [&](const Row& row) {
      std::string setting(row.Text("value").value_or(""));
      std::erase(setting, '"');
      const auto [variable, value] = SplitOnce(setting, '=');
      if (variable == "RANK" || (variable == "OMPI_COMM_WORLD_RANK" && origin.rank == kUnknownId))
        origin.rank = ParseNumber<int32_t>(value).value_or(kUnknownId);
      return true;
    });
    return origin;
  }

  void ReadCalls() {
    // "cudaLaunchKernel_v7000" tells the version of CUDA that gave the call its present form.
    const auto name_of = [this](const Row& row) {
      const std::string_view name = TextOf(row.Number("nameId"));
      const size_t suffix = name.rfind("_v");
      const bool is_version =
          suffix != std::string_view::npos && ParseNumber<int>(name.substr(suffix + 2)) >= 1000;
      return std::string(is_version ? name.substr(0, suffix) : name);
    };
    Read("CUPTI_ACTIVITY_KIND_RUNTIME", name_of, [&](const Timed& timed) {
      const Zone zone = AddZone(timed);
      launches_[PidIn(timed.global)].calls.push_back({zone.range, timed.correlation, zone.thread, zone.name});
    });
    Read("OSRT_API", name_of, [&](const Timed& timed) { AddZone(timed); });
    Read("CUPTI_ACTIVITY_KIND_OVERHEAD", name_of, [&](const Timed& timed) {
      Zone zone = timed.zone;
      zone.thread = ThreadOf(timed);
      builder_.zones.AddAsync(zone);
      if (cuda::MeansFullQueue(trace_.strings[zone.name])) {
        launches_[PidIn(timed.global)].details.push_back(
            {.correlation = timed.correlation, .queue_was_full = true});
      } else {
        builder_.handovers.overheads.push_back({zone.range, trace_.threads[zone.thread].process, zone.name});
      }
    });
  }

  // As PyTorch's profiler names it.
  static std::string NameOfCopy(const Row& row) {
    constexpr const char* kWays[] = {"",     "HtoD", "DtoH", "HtoA", "AtoH", "AtoA", "AtoD",
                                     "DtoA", "DtoD", "HtoH", "PtoP", "HtoD", "DtoH", "DtoD"};
    constexpr const char* kPlaces[] = {"Pageable", "Pinned", "Device", "Array",
                                       "Managed",  "Device", "Managed"};
    const auto pick = [&](const auto& names, std::string_view column) {
      const auto index = static_cast<uint64_t>(row.Number(column).value_or(-1));
      return index < std::size(names) ? names[index] : "Unknown";
    };
    return fmt::format("Memcpy {} ({} -> {})", pick(kWays, "copyKind"), pick(kPlaces, "srcKind"),
                       pick(kPlaces, "dstKind"));
  }

  void ReadWork() {
    const auto add = [this](bool is_copy) {
      return [this, is_copy](const Timed& timed) {
        launches_[PidIn(timed.global)].work.push_back(
            {timed.zone.range, timed.correlation, timed.row.Number("deviceId").value_or(0),
             timed.row.Number("streamId").value_or(0), timed.zone.name, is_copy, false,
             !timed.zone.end_missing && (timed.row.Number("start") != 0 || !timed.zone.range.empty())});
      };
    };
    const auto name_of_kernel = [this](const Row& row) {
      const std::string_view name = TextOf(row.Number("demangledName"));
      return std::string(name.empty() ? TextOf(row.Number("shortName")) : name);
    };
    Read("CUPTI_ACTIVITY_KIND_KERNEL", name_of_kernel, add(false));
    Read("CUPTI_ACTIVITY_KIND_MEMCPY", NameOfCopy, add(true));
    Read("CUPTI_ACTIVITY_KIND_MEMSET", [](const Row&) { return "Memset"; }, add(true));
    // By default a graph is recorded whole, without its kernels.
    Read(
        "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
        [](const Row& row) { return fmt::format("Graph {}", row.Number("graphId").value_or(0)); },
        add(false));
  }

  void ReadWaits() {
    // By process, event and correlation id; and by process and the id of that one recording, where there is
    // one.
    std::map<std::tuple<int64_t, int64_t, int64_t>, int64_t> streams;
    std::map<std::pair<int64_t, int64_t>, std::pair<int64_t, int64_t>> recordings;
    database_.ForEachRow("CUPTI_ACTIVITY_KIND_CUDA_EVENT",
                         {"globalPid", "streamId", "correlationId", "eventId", "eventSyncId"}, problems_,
                         [&](const Row& row) {
                           const int64_t pid = PidIn(row.Number("globalPid").value_or(0)).first;
                           const int64_t stream = row.Number("streamId").value_or(kNotGiven);
                           const int64_t correlation = row.Number("correlationId").value_or(kNotGiven);
                           if (const auto event = row.Number("eventId"))
                             streams[{pid, *event, correlation}] = stream;
                           if (const auto recording = row.Number("eventSyncId"); recording > 0)
                             recordings[{pid, *recording}] = {stream, correlation};
                           return true;
                         });
    Read(
        "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", [](const Row&) { return "Synchronization"; },
        [&](const Timed& timed) {
          const Row& row = timed.row;
          const int64_t pid = PidIn(timed.global).first;
          cuda::WaitDetail detail{timed.correlation, row.Number("deviceId").value_or(kNotGiven),
                                  row.Number("streamId").value_or(kNotGiven)};
          const int64_t event = row.Number("eventId").value_or(kNotGiven);
          auto latest = streams.lower_bound({pid, event, timed.correlation});
          if (const auto recording = recordings.find({pid, row.Number("eventSyncId").value_or(0)});
              recording != recordings.end()) {
            std::tie(detail.event_stream, detail.event_correlation) = recording->second;
          } else if (latest != streams.begin() && (--latest)->first >= std::tuple(pid, event, kNotGiven)) {
            std::tie(detail.event_stream, detail.event_correlation) =
                std::pair(latest->second, std::get<2>(latest->first));
          }
          launches_[PidIn(timed.global)].details.push_back(detail);
        });
  }

  void ReadRanges() {
    const auto name_of = [this](const Row& row) {
      return std::string(WithoutCallDetails(row.Text("text").value_or(TextOf(row.Number("textId")))));
    };
    std::set<StringId> seen;
    Read("NVTX_EVENTS", name_of, [&](const Timed& timed) {
      const std::optional<int64_t> type = timed.row.Number("eventType");
      if (type != kNvtxMark && type != kNvtxPushPopRange && type != kNvtxStartEndRange) return;
      Zone zone = timed.zone;
      zone.thread = ThreadOf(timed);
      if (!timed.row.Number("end")) zone.range.end = kMaxTime;
      if (type == kNvtxMark) trace_.marks.push_back({zone.range.start, zone.thread, zone.name});
      if (type == kNvtxPushPopRange) builder_.zones.Add(zone);
      // The operators that PyTorch names are of a namespace.
      if (type == kNvtxPushPopRange && seen.insert(zone.name).second &&
          trace_.strings[zone.name].find("::") == std::string::npos)
        builder_.handovers.annotations.push_back(zone.name);
      if (type == kNvtxStartEndRange) builder_.zones.AddAsync(zone);
    });
  }

  void ReadNames() {
    database_.ForEachRow("PROCESSES", {"globalPid", "name"}, problems_, [&](const Row& row) {
      threads_.NameProcess(PidIn(row.Number("globalPid").value_or(0)),
                           trace_.strings.Intern(row.Text("name").value_or("")));
      return true;
    });
    database_.ForEachRow("ThreadNames", {"globalTid", "nameId"}, problems_, [&](const Row& row) {
      const int64_t global = row.Number("globalTid").value_or(0);
      threads_.NameThread(PidIn(global), TidIn(global), trace_.strings.Intern(TextOf(row.Number("nameId"))));
      return true;
    });
  }

  const Database& database_;
  Duration shift_;
  TraceBuilder& builder_;
  Trace& trace_;
  Problems& problems_;
  ProgramThreads threads_;
  std::unique_ptr<RowSource> source_;
  std::unordered_map<int64_t, std::string> texts_;
  std::map<ProgramKey, cuda::Launches> launches_;  // Correlation ids are each process's own.
  TimeRange range_ = kNoRange;                     // On the file's own clock.
};

}  // namespace
}  // namespace stallscope::nsight

namespace stallscope {

FileClock ClockOfNsight(const InputFile& file) {
  FileClock clock;
  Problems ignored;  // The import meets them again.
  const auto database = nsight::Database::Open(file, ignored);
  if (!database) return clock;
  (*database)->ForEachRow("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}, ignored,
                          [&](const nsight::Row& row) {
                            if (const std::optional<Time> origin = row.Number("utcEpochNs")) {
                              clock.name = fmt::format("wall since {}", *origin);
                              clock.AddReading(kWallClock, *origin, 0);
                            }
                            return false;
                          });
  return clock;
}

Status ImportNsight(const std::vector<InputFile>& files, TraceBuilder& builder) {
  PidClaims claims;
  for (const InputFile& file : files) {
    Problems problems;
    auto database = nsight::Database::Open(file, problems);
    if (!database) return Error{file.name + ": " + database.error().message};
    nsight::NsightImporter importer(std::move(*database), builder.shifts[file.bytes.data()], builder,
                                    problems);
    if (const Status imported = importer.Import(file.name, builder.shifts.size(), claims); !imported)
      return Error{file.name + ": " + imported.error().message};
  }
  return Done{};
}

}  // namespace stallscope

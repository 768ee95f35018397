// The event families that are replayed in time order, and how they ask for their events.
#pragma once

#include <functional>
#include <initializer_list>
#include <memory>

#include "formats/etl/plain_fields.h"
#include "import/common/trace_builder.h"
#include "import/windows/event_source.h"
#include "model/objects.h"

namespace stallscope::windows_import {

// A record with its fields, which are decoded when first asked for. One that it lacks is zero or empty.
class Record {
 public:
  Record(Time time, CpuIndex processor, const EtlSource& from, const etl::Record& parsed)
      : ts(time), cpu(processor), source(from), raw(parsed) {}

  const Fields& fields() const {
    if (!fields_) fields_ = source.catalog->Decode(raw);
    return *fields_;
  }
  bool Has(std::string_view name) const { return FindNumber(name).has_value(); }
  uint64_t Number(std::string_view name) const { return FindNumber(name).value_or(0); }
  int32_t Id(std::string_view name) const {
    return static_cast<int32_t>(FindNumber(name).value_or(kUnknownId));
  }
  std::string Text(std::string_view name) const { return Has(name) ? FindField(fields(), name)->Text() : ""; }
  // An embedded schema makes a structure of two halves of it.
  uint64_t Luid(std::string_view name) const;
  // A field that is no array gives one number.
  std::vector<uint64_t> Numbers(std::string_view name) const;

  const Time ts;
  const CpuIndex cpu;
  const EtlSource& source;
  const etl::Record& raw;

 private:
  std::optional<uint64_t> FindNumber(std::string_view name) const;
  const etl::PlainFields& plain() const;

  mutable std::optional<Fields> fields_;
  mutable std::optional<etl::PlainFields> plain_;
};

// What time an event tells of, and so whether it is wanted when it lies outside the part that is loaded.
enum class Reach : uint8_t { kItsTime, kThePast, kAllTime };

struct Route {
  uint16_t handler;
  Reach reach;
};

struct Importer {
  using Handler = std::function<void(const Record&)>;

  // Before the scan. For kernel classes the ids are opcodes. An event has one handler.
  void On(etl::Guid provider, std::initializer_list<uint16_t> ids, Handler handler,
          Reach reach = Reach::kItsTime) {
    for (const uint16_t id : ids) routes[{provider, id}] = {static_cast<uint16_t>(handlers.size()), reach};
    handlers.push_back(std::move(handler));
  }
  template <typename Owner>
  void On(etl::Guid provider, std::initializer_list<uint16_t> ids, Owner* owner,
          void (Owner::*method)(const Record&), Reach reach = Reach::kItsTime) {
    On(provider, ids, [owner, method](const Record& record) { (owner->*method)(record); }, reach);
  }
  // For the commonest events; see SetAside. `shorten` runs in any scan, and gives nothing for a record that
  // is to go whole to the event's handler, if it already has one.
  template <typename Brief>
  void OnBrief(etl::Guid provider, uint16_t id,
               const std::function<std::optional<Brief>(const EtlSource&, const etl::Record&, Time,
                                                        CpuScan&)>& shorten,
               const std::function<void(Time, CpuIndex, const Brief&)>& handle) {
    if (!routes.contains({provider, id})) On(provider, {id}, [](const Record& /*refused*/) {});
    const uint16_t route = routes.at({provider, id}).handler;
    briefs.resize(handlers.size());
    briefs[route] = {
        [=](const EtlSource& source, const etl::Record& record, Time ts, uint16_t file, CpuScan& scan) {
          const std::optional<Brief> brief = shorten(source, record, ts, scan);
          if (brief) scan.KeepBrief(ts, *brief, file, route);
          return brief.has_value();
        },
        [=](Time ts, CpuIndex cpu, const SetAside& kept) { handle(ts, cpu, kept.As<Brief>()); }};
  }
  // After the scan: how many records go to this event's handler.
  size_t CountOf(etl::Guid provider, uint16_t id) const {
    size_t count = 0;
    for (size_t file = 0; file < builder.trace.info.files.size(); ++file)
      count += builder.CountSetAside(file, routes.at({provider, id}).handler);
    return count;
  }
  // TraceLogging events whose opcode is start or stop, from any provider.
  void OnStartOrStop(Handler handler) { handlers[kStartOrStopRoute] = std::move(handler); }

  // The thread in the record's header; kNone if it has none.
  ThreadId ThreadOf(const Record& record) const {
    return builder.tasks.ThreadAt(record.raw.tid, record.raw.pid, record.ts);
  }

  static constexpr uint16_t kStartOrStopRoute = 0;
  TraceBuilder& builder;
  std::vector<Handler> handlers = std::vector<Handler>(1);
  struct BriefReader {
    std::function<bool(const EtlSource&, const etl::Record&, Time, uint16_t file, CpuScan&)> keep;
    std::function<void(Time, CpuIndex, const SetAside&)> handle;
  };
  std::vector<BriefReader> briefs;  // By handler.
  std::map<std::pair<etl::Guid, uint16_t>, Route> routes;
  std::shared_ptr<Objects> objects = std::make_shared<Objects>();
};

// The opcodes that processes, threads and images share.
enum Lifetime : uint16_t { kStart = 1, kEnd = 2, kAliveAtStart = 3, kAliveAtEnd = 4 };

std::unique_ptr<Family> MakeTasks(Importer& importer);
std::unique_ptr<Family> MakeImages(Importer& importer);
std::unique_ptr<Family> MakeSamples(Importer& importer);
std::unique_ptr<Family> MakeDiskIo(Importer& importer);
std::unique_ptr<Family> MakeDxgKrnl(Importer& importer);
std::unique_ptr<Family> MakeProfiledCalls(Importer& importer);
std::unique_ptr<Family> MakeInput(Importer& importer);
std::unique_ptr<Family> MakePix(Importer& importer);
std::unique_ptr<Family> MakeOwnEvents(Importer& importer);
std::unique_ptr<Family> MakeUiForEtw(Importer& importer);
std::unique_ptr<Family> MakeTraceLoggingZones(Importer& importer);

}  // namespace stallscope::windows_import

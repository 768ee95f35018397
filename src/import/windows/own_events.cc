// What programs marked with stallscope.h, and the recorder's own readings, input and notes.
#include "formats/etl/own_events.h"

#include "base/text.h"
#include "import/windows/families.h"

namespace stallscope::windows_import {
namespace {

class OwnEvents : public Family {
 public:
  explicit OwnEvents(Importer& importer)
      : importer_(importer), trace_(importer.builder.trace), zones_(importer.builder.zones) {
    importer.On(etl::kMarkerProvider, {etl::kBeginMarker}, [this](const Record& record) {
      zones_.Begin(importer_.ThreadOf(record), record.ts, NameIn(record));
    });
    importer.On(etl::kMarkerProvider, {etl::kEndMarker},
                [this](const Record& record) { zones_.End(importer_.ThreadOf(record), record.ts); });
    importer.On(etl::kMarkerProvider, {etl::kFrameMarker}, this, &OwnEvents::OnFrame);
    importer.On(etl::kMarkerProvider, {etl::kMarkMarker}, [this](const Record& record) {
      zones_.AddMark(importer_.ThreadOf(record), record.ts, NameIn(record));
    });
    importer.On(etl::kMarkerProvider, {etl::kCounterMarker}, [this](const Record& record) {
      AddValue(record, importer_.builder.tasks.ProcessAt(record.raw.pid, record.ts));
    });
    importer.On(etl::kRecorderProvider, {etl::kReadingNote},
                [this](const Record& record) { AddValue(record, kNone<ProcessId>); });
    importer.On(etl::kRecorderProvider, {etl::kInputNote}, [this](const Record& record) {
      trace_.input.push_back({record.ts, trace_.strings.Intern(record.Text("Action")),
                              trace_.strings.Intern(record.Text("Name")), record.Id("X"), record.Id("Y")});
    });
    importer.On(etl::kRecorderProvider, {etl::kTargetNote}, [this](const Record& record) {
      if (record.Has("ProcessId")) trace_.info.target_pid = record.Id("ProcessId");
    });
    importer.On(etl::kRecorderProvider, {etl::kMissingNote}, [this](const Record& record) {
      importer_.builder.noted_missing.push_back(
          {Data::kOther, record.Text("What"), record.Text("Why"), record.Text("Fix")});
    });
    importer.On(etl::kRecorderProvider, {etl::kRecorderNote}, [this](const Record& record) {
      if (record.Id("ProcessId") > 0) recorders_.emplace_back(record.Id("ProcessId"), record.ts);
    });
  }

  void Finish() override {
    for (const auto& [pid, ts] : recorders_) {
      const ProcessId process = importer_.builder.tasks.FindProcess(pid, ts);
      if (process != kNone<ProcessId>) trace_.processes[process].is_recorder = true;
    }
  }

 private:
  // There may be millions of markers, so their schemas are not parsed.
  static std::string NameIn(const Record& record) { return ValidUtf8(TextUpToZero(record.raw.payload)); }

  void AddValue(const Record& record, ProcessId process) {
    ByteReader reader(record.raw.payload);
    const std::string name = ValidUtf8(reader.Text());
    const auto value = reader.Read<double>();
    if (reader.ok()) zones_.AddCounter(process, record.ts, name, value);
  }

  void OnFrame(const Record& record) {
    const ThreadId thread = importer_.ThreadOf(record);
    auto& [key, last] = *last_frames_.try_emplace({thread, NameIn(record)}, record.ts).first;
    if (last < record.ts) zones_.Add(thread, {std::exchange(last, record.ts), record.ts}, key.second);
  }

  Importer& importer_;
  Trace& trace_;
  ZoneBuilder& zones_;
  std::map<std::pair<ThreadId, std::string>, Time> last_frames_;
  std::vector<std::pair<int32_t, Time>> recorders_;
};

}  // namespace

std::unique_ptr<Family> MakeOwnEvents(Importer& importer) { return std::make_unique<OwnEvents>(importer); }

}  // namespace stallscope::windows_import

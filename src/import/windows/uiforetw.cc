// UIforETW's providers, xperf's marks and SteamVR's text. Fields are taken by position, because an embedded
// schema gives them other names than the built-in layouts do.
#include <fmt/core.h>

#include "base/text.h"
#include "import/common/marker_text.h"
#include "import/windows/families.h"

namespace stallscope::windows_import {
namespace {

std::string TextAt(const Record& record, size_t position) {
  return position < record.fields().size() ? std::string(Trim(record.fields()[position].Text())) : "";
}

class UiForEtw : public Family {
 public:
  explicit UiForEtw(Importer& importer) : importer_(importer), zones_(importer.builder.zones) {
    for (const etl::Guid provider : {etl::kMultiMain, etl::kMultiWorker}) {
      importer.On(provider, {100, 101}, this, &UiForEtw::OnScope);
      importer.On(provider, {102, 104, 105, 106, 107, 114, 116, 117, 118, 119}, this, &UiForEtw::OnMark);
    }
    importer.On(etl::kGuidOfGroup[etl::kPerfInfoGroup], {34}, this, &UiForEtw::OnMark);
    importer.On(etl::kMultiMain, {103}, this, &UiForEtw::OnThreadName, Reach::kAllTime);
    OnCounter(etl::kMultiMain, 108, 1, 3, " private working set (KiB)");
    OnCounter(etl::kMultiMain, 109, kUnnamed, 1, "Battery (%)");
    OnCounter(etl::kMultiMain, 110, 0, 1, " (MHz)");
    OnCounter(etl::kMultiMain, 111, 0, 1, " (W)");
    OnCounter(etl::kMultiMain, 112, 0, 1, " (°C)");
    OnCounter(etl::kMultiMain, 113, kUnnamed, 0, "Timer interval (ms)");
    OnCounter(etl::kMultiMain, 115, kUnnamed, 3, "CPU speed (% of promised)");
    OnCounter(etl::kMultiMain, 120, 1, 2, "");
    OnCounter(etl::kMultiFrameRate, 200, kUnnamed, 1, "Frame time (ms)");
    importer.On(etl::kSteamVr, {0}, [&importer](const Record& record) {
      ImportMarkerText(TextAt(record, 0), importer.ThreadOf(record), record.ts, importer.builder);
    });
  }

 private:
  static constexpr size_t kUnnamed = SIZE_MAX;

  void OnScope(const Record& record) {
    const ThreadId thread = importer_.ThreadOf(record);
    const std::string name = TextAt(record, 0);
    const std::string key = fmt::format("scope {} {}", Index(thread), name);
    if (record.raw.id == 100) return zones_.BeginKeyed(key, thread, record.ts, name);
    zones_.EndKeyed(key, thread, record.ts, name);
  }

  void OnMark(const Record& record) {
    std::string text = TextAt(record, 0);
    for (size_t position = 1; position < record.fields().size(); ++position)
      text += " " + TextAt(record, position);
    zones_.AddMark(importer_.ThreadOf(record), record.ts, text);
  }

  void OnThreadName(const Record& record) {
    TaskRegistry& tasks = importer_.builder.tasks;
    const int32_t tid = ParseNumber<int32_t>(TextAt(record, 0)).value_or(kUnknownId);
    tasks.NameThread(tasks.ThreadAt(tid, record.raw.pid, record.ts), TextAt(record, 1), record.ts);
  }

  void OnCounter(etl::Guid provider, uint16_t id, size_t name_position, size_t value_position,
                 const char* suffix) {
    importer_.On(provider, {id}, [=, this](const Record& record) {
      if (const auto value = ParseNumber<double>(TextAt(record, value_position))) {
        zones_.AddCounter(kNone<ProcessId>, record.ts, TextAt(record, name_position) + suffix, *value);
      }
    });
  }

  Importer& importer_;
  ZoneBuilder& zones_;
};

}  // namespace

std::unique_ptr<Family> MakeUiForEtw(Importer& importer) { return std::make_unique<UiForEtw>(importer); }

}  // namespace stallscope::windows_import

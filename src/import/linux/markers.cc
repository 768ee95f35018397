// Text written to trace_marker or by trace_printk, and the kernel's own counters.
#include <fmt/core.h>

#include "import/common/marker_text.h"
#include "import/linux/families.h"

namespace stallscope::linux_import {

namespace {

BriefReader ReaderOfZoneEdges(TraceBuilder& builder) {
  const auto prepare = [&builder](const tracedat::EventFormat& format) {
    return [&builder, text = format.Find("buf")](const tracedat::Payload& payload, CpuScan& /*scan*/,
                                                 Brief& brief) {
      const std::optional<ZoneEdge> edge = ParseZoneEdge(payload.Text(text));
      if (!edge) return false;
      brief.pid = edge->pid;
      if (edge->begins) brief.blob = builder.names.Intern(AsBytes(edge->name));
      return true;
    };
  };
  return {prepare, ZoneEdgeHandler(builder)};
}

}  // namespace

std::function<void(Time, CpuIndex, const Brief&)> ZoneEdgeHandler(TraceBuilder& builder) {
  return [&builder](Time ts, CpuIndex /*cpu*/, const Brief& brief) {
    const ThreadId thread = builder.tasks.ThreadAt(brief.tid, brief.pid, ts);
    if (brief.blob == Brief::kNoBlob) return builder.zones.End(thread, ts);
    builder.zones.Begin(thread, ts, builder.NameOf(brief.blob));
  };
}

std::unique_ptr<Family> MakeMarkers(Importer& importer) {
  const auto read_text = [&importer](const Record& record) {
    const std::string text = record.source.decoder.Message(record.format, record.payload);
    ImportMarkerText(text, importer.ThreadOf(record), record.ts, importer.builder);
  };
  importer.OnBrief("print", ReaderOfZoneEdges(importer.builder), read_text);
  for (const char* event : {"bprint", "bputs"}) importer.On(event, read_text);
  importer.On("cpu_frequency", [&importer](const Record& record) {
    importer.builder.zones.AddCounter(kNone<ProcessId>, record.ts,
                                      fmt::format("CPU {} frequency (kHz)", record.Number("cpu_id")),
                                      static_cast<double>(record.Number("state")));
  });
  return std::make_unique<Family>();
}

}  // namespace stallscope::linux_import

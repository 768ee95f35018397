// Text written to trace_marker or by trace_printk, and the kernel's own counters.
#include <fmt/core.h>

#include "import/common/marker_text.h"
#include "import/linux/families.h"

namespace stallscope::linux_import {

std::unique_ptr<Family> MakeMarkers(Importer& importer) {
  for (const char* event : {"print", "bprint", "bputs"}) {
    importer.On(event, [&importer](const Record& record) {
      const std::string text = record.source.decoder.Message(record.format, record.payload);
      ImportMarkerText(text, importer.ThreadOf(record), record.ts, importer.builder);
    });
  }
  importer.On("cpu_frequency", [&importer](const Record& record) {
    importer.builder.zones.AddCounter(kNone<ProcessId>, record.ts,
                                      fmt::format("CPU {} frequency (kHz)", record.Number("cpu_id")),
                                      static_cast<double>(record.Number("state")));
  });
  return std::make_unique<Family>();
}

}  // namespace stallscope::linux_import

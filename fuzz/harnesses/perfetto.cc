// A Perfetto trace: its packets and their sequences, track events, and bundles of kernel events.
#include "formats/perfetto/field_numbers.h"
#include "formats/perfetto/ftrace.h"
#include "formats/perfetto/track_event.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  using namespace stallscope::perfetto;
  const Result<Capture> capture = IsPerfetto({data, size}) ? ReadCapture({"input", {data, size}}) : Error{};
  if (!capture) return 0;
  for (const Record& record : capture->events) {
    if (record.field != packet::kTrackEvent) {
      DecodeMessage(record.bytes());
      continue;
    }
    OwnerOfTrack(*capture, ReadTrackEvent(*capture, record).track);
    ReadAnnotations(*capture, record);
    ReadExtraCounters(*capture, record);
  }
  if (!capture->event_descriptors.empty()) FtraceLayouts(capture->event_descriptors).Find(0);
  BundleReader reader;
  Running running;
  for (const Bundle& bundle : capture->bundles) {
    reader.Read(bundle.bytes, running, [](const FtraceEvent& event) {
      std::vector<WireField> fields;
      UnpackGeneric(event.fields, fields);
    });
  }
  return 0;
}

// Chrome's trace events, in each of their wrappings, with the samples beside them.
#include "base/parallel.h"
#include "formats/json/file.h"
#include "formats/json/samples.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  using namespace stallscope::json;
  if (!IsChromeJson({data, size})) return 0;
  SetWorkerCount(1);  // Starting threads would take most of the time.
  const std::string_view text = AsText({data, size});
  FindWallClockOrigin(text);
  FindDistribution(text);
  ReadSystemText(text, [](std::string_view /*piece*/) {});
  const auto list_one = [&](const Batch& batch) {
    if (!batch.records.empty()) DecodeEvent(text.substr(batch.begin + batch.records.back().offset));
    return true;
  };
  const Result<Wrapping> wrapping = ReadBatches(text, list_one, 64 + size / 3);  // So that there are several.
  if (!wrapping) return 0;
  ReadFrames(wrapping->stack_frames);
  ForEachSample(wrapping->samples, [](const Sample& /*sample*/) {});
  return 0;
}

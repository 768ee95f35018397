// One reader of traces, from the bytes to the model and the listed events. It is compiled once for each, with
// STALLSCOPE_IS_ITS_INPUT naming the function that tells the format.
#include "base/parallel.h"
#include "formats/archive/unpack.h"
#include "formats/etl/file.h"
#include "formats/ftrace/document.h"
#include "formats/json/file.h"
#include "formats/nsight/database.h"
#include "formats/perf/file.h"
#include "formats/perfetto/file.h"
#include "formats/tracedat/journal.h"
#include "read.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  const Bytes bytes(data, size);
  if (!STALLSCOPE_IS_ITS_INPUT(bytes)) return -1;  // So that the corpus does not drift to another reader.
  SetWorkerCount(1);                               // Starting threads would take most of the time.
  // No input is large enough for an import to cut it into batches.
  if (json::IsChromeJson(bytes))
    static_cast<void>(
        json::ReadBatches(AsText(bytes), [](const json::Batch&) { return true; }, 64 + size / 8));
  static_cast<void>(fuzz::ExerciseReader(bytes));
  return 0;
}

#include "exercise.h"
#include "formats/json/file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  // No input is large enough for an import to cut it into batches.
  if (json::IsChromeJson({data, size}))
    static_cast<void>(
        json::ReadBatches(AsText({data, size}), [](const json::Batch&) { return true; }, 64 + size / 8));
  static_cast<void>(fuzz::Exercise({data, size}));
  return 0;
}

#include "base/parallel.h"
#include "exercise.h"
#include "formats/json/file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  SetWorkerCount(1);  // Starting threads would take most of the time.
  const std::string_view text = AsText({data, size});
  // No input is large enough for an import to cut it into batches.
  if (json::IsChromeJson({data, size}))
    static_cast<void>(json::ReadBatches(text, [](const json::Batch&) { return true; }, 64 + size / 8));
  const LoadResult trace = fuzz::ExerciseReader({data, size});
  // What works on a trace costs many times what reading it does.
  constexpr size_t kAnalysedOneIn = 16;
  if (trace && std::hash<std::string_view>()(text) % kAnalysedOneIn == 0) {
    fuzz::ExerciseAnalyses(*trace);
    fuzz::ExerciseExports(*trace);
  }
  return 0;
}

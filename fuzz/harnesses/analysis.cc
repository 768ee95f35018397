// A trace of any format through every analysis, view and export. That costs many times what reading it does,
// so the readers have harnesses of their own.
#include "base/parallel.h"
#include "exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  SetWorkerCount(1);  // Starting threads would take most of the time.
  const LoadResult trace = fuzz::Exercise({data, size});
  if (!trace) return -1;
  fuzz::ExerciseExports(*trace);
  return 0;
}

// A file of any format, from its bytes to the model and the listed events.
#include "base/parallel.h"
#include "read.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  stallscope::SetWorkerCount(1);  // Starting threads would take most of the time.
  return stallscope::fuzz::ExerciseReader({data, size}) ? 0 : -1;
}

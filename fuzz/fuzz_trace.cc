#include "exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (const auto trace = stallscope::fuzz::Exercise({data, size})) stallscope::fuzz::ExerciseExports(*trace);
  return 0;
}

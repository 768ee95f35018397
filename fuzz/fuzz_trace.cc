#include "exercise.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static_cast<void>(stallscope::fuzz::Exercise({data, size}));
  return 0;
}

// A perf-PID.map. Whatever came before it, the latest line names all of its addresses and no others.
#include "formats/perf/jit_map.h"

#include <cassert>

#include "base/bytes.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace stallscope;
  perf::JitMap map;
  map.Read(AsText({data, size}));
  map.Read("1000 100 latest\n");
  [[maybe_unused]] const auto start_at = [&](uint64_t address) {
    const perf::JitMap::Function* function = map.At(address);
    return function == nullptr ? 0 : function->file_offset;
  };
  assert(start_at(0x1000) == 0x1000 && start_at(0x1080) == 0x1000 && start_at(0x10ff) == 0x1000);
  assert(start_at(0xfff) != 0x1000 && start_at(0x1100) != 0x1000);
  return 0;
}

// A PDB, in either of its containers.
#include "symbols/pdb/pdb.h"

#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto pdb = stallscope::symbols::Pdb::Open({data, size});
  if (!pdb) return 0;
  std::vector<uint64_t> offsets{0, UINT64_MAX};
  for (uint64_t offset = 0x1000; offset < 0x1140; offset += 5) offsets.push_back(offset);  // The seeds' code.
  pdb->Find(offsets, [] { return true; });
  return 0;
}

// What a PDB holds of one object file: its functions, the calls inlined in them, and its lines.
#pragma once

#include <span>

#include "model/found_symbols.h"
#include "symbols/pdb/ids.h"
#include "symbols/pdb/records.h"

namespace stallscope::symbols {

// One address that is being looked up.
struct PdbQuery {
  SectionAddress address;
  size_t number;  // Among those asked for.
  // A public symbol has no size. One before this cannot be the function that holds the address.
  SectionAddress earliest_start;
  SourceFrames frames;
};

// Those of the sorted `queries` that lie in the `size` bytes from `start`.
std::span<PdbQuery> Within(std::span<PdbQuery> queries, SectionAddress start, uint64_t size);

// `file_names` is the content of the stream "/names".
void ReadPdbModule(Bytes symbols, Bytes lines, Bytes file_names, FunctionIds& ids,
                   std::span<PdbQuery> queries);

}  // namespace stallscope::symbols

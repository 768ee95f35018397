#pragma once

#include <elfutils/libdw.h>

#include <functional>
#include <vector>

#include "model/found_symbols.h"

namespace stallscope::symbols {

// The frames at each of the sorted `addresses`. Reads only the units that hold one, each once. Where there is
// a line but no function, the one frame has no name.
std::vector<SourceFrames> FindDwarfFrames(Dwarf* dwarf, const std::vector<uint64_t>& addresses,
                                          const std::function<bool()>& keep_going);

}  // namespace stallscope::symbols

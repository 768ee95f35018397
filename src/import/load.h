// From files to a trace. The format is told by content; gzip, zstd and zip are opened.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/mapped_file.h"
#include "base/result.h"
#include "model/trace.h"

namespace stallscope {

// Gets the share done, from 0 to 1, from any thread but one call at a time. False cancels the load.
using ProgressCallback = std::function<bool(double)>;

using LoadResult = Result<std::shared_ptr<const Trace>>;

// A stretch of an ETL or a trace.dat, to load in place of the whole. It loads as if only it had been
// recorded, but with the names that the rest of the file gives.
struct TracePart {
  std::optional<Duration> from;  // Counted from the start of the trace.
  std::optional<Duration> to;
  // Load the whole if that fits in memory, and else this with a second more at each end.
  bool only_if_too_large = false;
  // In place of all that: this share of the trace's time, for a first look. The rest of the file is not read.
  std::optional<double> first_share;
};

// Several files are merged as one capture, on the first file's clock.
LoadResult LoadTrace(const std::vector<std::string>& paths, const ProgressCallback& progress = {},
                     const TracePart& part = {});
LoadResult ImportTrace(const std::vector<InputFile>& files, const ProgressCallback& progress = {},
                       const TracePart& part = {});

}  // namespace stallscope

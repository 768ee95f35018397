// From files to a trace. The format is told by content; gzip, zstd and zip are opened.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/mapped_file.h"
#include "base/result.h"
#include "model/trace.h"

namespace stallscope {

// Gets the share done, from 0 to 1, from any thread but one call at a time. False cancels the load.
using ProgressCallback = std::function<bool(double)>;

using LoadResult = Result<std::shared_ptr<const Trace>>;

// Several files are merged as one capture, on the first file's clock.
LoadResult LoadTrace(const std::vector<std::string>& paths, const ProgressCallback& progress = {});
LoadResult ImportTrace(const std::vector<InputFile>& files, const ProgressCallback& progress = {});

}  // namespace stallscope

// An explanation as one HTML page that needs no other file and runs no script.
#pragma once

#include <memory>
#include <string>

#include "analysis/causes/explain.h"

namespace stallscope::cli {

// Lists and pictures are cut short, so the page stays under 8 MiB for any trace.
std::string HtmlReport(const std::shared_ptr<const Trace>& trace, const Explanation& explanation);

}  // namespace stallscope::cli

#pragma once

#include <string>
#include <utility>
#include <vector>

#include "timeline/view.h"

namespace stallscope::timeline {

// Plain text with names from the trace as they are: escape it for wherever it goes.
struct Tooltip {
  std::string title;  // Empty: there is nothing to say.
  std::vector<std::pair<std::string, std::string>> rows;
};

Tooltip TooltipOf(const View& view, const Hit& hit);

}  // namespace stallscope::timeline

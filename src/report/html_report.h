// An explanation as one HTML page that needs no other file and runs no script.
#pragma once

#include <functional>
#include <string>

#include "analysis/causes/path_account.h"

namespace stallscope {

// Each gives an SVG element, whose ids begin with `id_prefix`. Neither is called if there are no frames.
struct ReportPictures {
  std::function<std::string(const std::string& id_prefix)> frame_chart;
  std::function<std::string(const PathAccount&, float most_height, const std::string& id_prefix)> frame_path;
};

// Lists and pictures are cut short, so the page stays under 8 MiB for any trace. `version` is Stallscope's.
std::string HtmlReport(const Trace& trace, const Explanation& explanation, const ReportPictures& pictures,
                       std::string_view version);

}  // namespace stallscope

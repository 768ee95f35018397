// An explanation as one HTML page that needs no other file and runs no script.
#pragma once

#include <functional>
#include <string>

#include "analysis/causes/path_account.h"

namespace stallscope {

// The page has each picture twice, and shows the one that suits the reader's theme.
struct PictureStyle {
  std::string id_prefix;  // Of all ids in it.
  float most_height = 0;
  bool dark = false;
};

namespace stacks {
struct Flame;
}

// Each gives an SVG element.
struct ReportPictures {
  std::function<std::string(const PathAccount&, const PictureStyle&)> path;
  std::function<std::string(const stacks::Flame&, const PictureStyle&)> flame;
};

// Lists and pictures are cut short, so the page stays under 8 MiB for any trace. `version` is Stallscope's.
std::string HtmlReport(const Trace& trace, const Explanation& explanation, const ReportPictures& pictures,
                       std::string_view version);

}  // namespace stallscope

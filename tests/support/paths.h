// Where the checkout and its build are. Only one file holds these, so that ccache can serve all others in any
// checkout.
#pragma once

#include <string>
#include <string_view>

namespace stallscope::testing {

std::string SourcePath(std::string_view relative);
std::string BuiltPath(std::string_view relative);

}  // namespace stallscope::testing

#include "support/paths.h"

namespace stallscope::testing {

std::string SourcePath(std::string_view relative) {
  return std::string(STALLSCOPE_SOURCE_FOLDER "/").append(relative);
}
std::string BuiltPath(std::string_view relative) {
  return std::string(STALLSCOPE_BUILD_FOLDER "/").append(relative);
}

}  // namespace stallscope::testing

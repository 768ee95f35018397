#include "import/first_look.h"

#include <filesystem>

namespace stallscope {

std::vector<double> FirstLookShares(const std::vector<std::string>& paths) {
  constexpr double kFirstBytes = 16e6;
  double bytes = 1;
  for (const std::string& path : paths) {
    std::error_code error;
    const auto size = std::filesystem::file_size(path, error);
    if (error) return {};
    bytes += static_cast<double>(size);
  }
  // Each look is loaded anew, and so delays the whole.
  constexpr double kSecondShare = 1.0 / 50;
  const double first = kFirstBytes / bytes;
  if (first >= 1.0 / 6) return {};
  return first < kSecondShare / 4 ? std::vector{first, kSecondShare} : std::vector{first};
}

}  // namespace stallscope

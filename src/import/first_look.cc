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
  std::vector<double> shares;
  for (double share = kFirstBytes / bytes; share < 1.0 / 6; share *= 6) shares.push_back(share);
  return shares;
}

}  // namespace stallscope

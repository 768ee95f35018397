#include "import/first_look.h"

namespace stallscope {

std::vector<double> FirstLookShares(const std::vector<InputFile>& files) {
  constexpr double kFirstBytes = 16e6;
  double bytes = 1;
  for (const InputFile& file : files) bytes += static_cast<double>(file.bytes.size());
  // Each look is loaded anew, and so delays the whole.
  constexpr double kSecondShare = 1.0 / 50;
  const double first = kFirstBytes / bytes;
  if (first >= 1.0 / 6) return {};
  return first < kSecondShare / 4 ? std::vector{first, kSecondShare} : std::vector{first};
}

}  // namespace stallscope

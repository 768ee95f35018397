// Files are joined by pid, but each container and each host numbers its own processes. This finds two files
// that mean different processes by one pid.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"

namespace stallscope {

class PidClaims {
 public:
  struct Claim {
    std::string file;
    TimeRange calls = kNoRange;  // In which its CUDA calls began, on the capture's clock.
    std::string rank;            // Either is empty if the file does not say.
    std::string host;
  };

  Status Add(int32_t pid, Claim claim);

 private:
  std::map<int32_t, std::vector<Claim>> claims_;
};

}  // namespace stallscope

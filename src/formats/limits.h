#pragma once

#include <cstdint>

namespace stallscope {

inline constexpr uint32_t kMaxCpus = 16384;

}  // namespace stallscope

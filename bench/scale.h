#pragma once

#include <cstdint>
#include <filesystem>

namespace stallscope::bench {

// The whole product on a busy machine's trace of so many events.
void MeasureScale(const std::filesystem::path& folder, uint64_t events);
// Every command on such a trace, against a tenth of it.
void MeasureGeneratedGrowth(const std::filesystem::path& folder, uint64_t events);

}  // namespace stallscope::bench

#pragma once

#include <filesystem>

namespace stallscope::record {

// "game-1.dat", "game-2.dat": never a file that exists.
std::filesystem::path NextSavePath(const std::filesystem::path& output, uint32_t& last_number);

// Each system has its own.
std::string NameOfUser();

}  // namespace stallscope::record

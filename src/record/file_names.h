#pragma once

#include <filesystem>

#include "base/result.h"

namespace stallscope::record {

// "game-1.dat", "game-2.dat": never a file that exists.
std::filesystem::path NextSavePath(const std::filesystem::path& output, uint32_t& last_number);

// An error if recording to `output` would destroy anything but the recording before the last, NAME.old.
Status CheckOutput(const std::filesystem::path& output);
// Just before a new recording takes its name: an older one there becomes NAME.old. Gives the name to take.
// That is another if something that must stay has come there since the check.
std::filesystem::path MakeRoomAt(const std::filesystem::path& output, bool force);

// Each system has its own.
std::string NameOfUser();

}  // namespace stallscope::record

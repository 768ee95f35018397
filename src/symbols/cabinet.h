// Symbol stores may keep "game.pdb" as "game.pd_", a cabinet with that one file in it.
#pragma once

#include <filesystem>
#include <functional>

#include "base/result.h"

namespace stallscope::symbols {

// Writes the first member to `file`, whatever the cabinet calls it.
Status UnpackCabinet(const std::filesystem::path& cabinet, const std::filesystem::path& file,
                     const std::function<bool()>& keep_going);

}  // namespace stallscope::symbols

#pragma once

#include "record/etw/image_identity.h"

namespace stallscope::record {

// Of the file that the kernel calls "\Device\HarddiskVolume3\Windows\explorer.exe", with its version.
std::optional<ImageIdentity> FindImageIdentity(const std::string& nt_path);

}  // namespace stallscope::record

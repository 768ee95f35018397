#pragma once

#include "record/recorder.h"
#include "record/windows/protocol.h"

namespace stallscope::record {

// What the helper needs to know of the options.
Result<Settings> SettingsFor(const Options& options);

}  // namespace stallscope::record

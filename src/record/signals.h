// How a recorder in a terminal is told to stop or save.
#pragma once

#include "record/recorder.h"

namespace stallscope::record {

// For the rest of the program's life, which `controls` must share.
void HandleSignals(Controls& controls);

// What follows "stallscope save" in a list: ", Ctrl+Super+R or kill -USR1 1234".
std::string OtherWaysToSave(const Options& options);

}  // namespace stallscope::record

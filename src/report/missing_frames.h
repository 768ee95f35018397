#pragma once

#include <string>

#include "model/trace.h"

namespace stallscope {

// Why a trace, or its target, has no frames, and what to do.
std::string AdviseOnMissingFrames(const Trace& trace);

}  // namespace stallscope

#pragma once

#include "model/trace.h"

namespace stallscope::bench {

// `target` is in milliseconds.
void MeasureDrawing(const std::shared_ptr<const Trace>& trace, double target);
// Of each zone "frame".
void MeasurePaths(const Trace& trace);

}  // namespace stallscope::bench

// Whether files of different formats agree with one another once they are on one clock. What is found is
// reported, and no time is moved.
#pragma once

#include "model/trace.h"

namespace stallscope {

// A file that shares no time with any other.
void CheckFilesOverlap(Trace& trace);

// A thread that took a time stamp was on a core. `zones` are from programs' own files, and the trace's runs
// must be indexed.
void MeasureSkew(const std::vector<Zone>& zones, Trace& trace);

}  // namespace stallscope

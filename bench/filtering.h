#pragma once

#include <memory>

#include "model/trace.h"

namespace stallscope::bench {

// The Event Listing's filters and the analysis tabs' regrouping, beside SQLite asked the same of the same
// model. The trace is one of MakeWorkload's, as a trace.dat.
// The Event Listing alone, and with no peer.
void MeasureFirstRows(const std::shared_ptr<const Trace>& trace, double load_ms);
void MeasureFiltering(const std::shared_ptr<const Trace>& trace);

}  // namespace stallscope::bench

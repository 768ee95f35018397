#pragma once

#include "formats/json/file.h"
#include "import/common/program_threads.h"

namespace stallscope::chrome {

// Those of the first kind of event, as for perf.data. Gives their times on the file's own clock.
TimeRange AddSamples(const json::Wrapping& wrapping, Duration shift, ProgramThreads& threads, Trace& trace,
                     Problems& problems);

}  // namespace stallscope::chrome

#pragma once

#include "record/recorder.h"

namespace stallscope::cli {

// `record --self-test`. Fails unless the critical path of a stall that it makes is the one that it planted.
Status RunSelfTest(record::Options options, record::Controls& controls, bool as_json);

}  // namespace stallscope::cli

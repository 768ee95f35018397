// A what-if's answer, in words and as JSON.
#pragma once

#include "analysis/what_if/what_if.h"
#include "query/json.h"

namespace stallscope {

std::string SummaryOf(const Trace& trace, const PathTarget& target, const Prediction& prediction);
std::vector<std::string> AssumptionsOf(const Trace& trace, const Prediction& prediction);
Json ToJson(const Trace& trace, const PathTarget& target, const Prediction& prediction);

}  // namespace stallscope

// Puts what the kernel saw of a wait into words.
#pragma once

#include <string>

#include "record/bpf/captures.h"

namespace stallscope::record {

// The texts of a `stallscope_wait`: its call, the kind of its object, and the object.
std::string DescribeWait(const WaitDetails& wait);

}  // namespace stallscope::record

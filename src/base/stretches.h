// Several sorted lists of times, parted into stretches that fit in a core's cache.
#pragma once

#include <span>
#include <vector>

#include "base/time.h"

namespace stallscope {

using TimeLists = std::vector<std::span<const Time>>;

// Rising times with about `rows` of all the lists between two of them; more if times are equal.
std::vector<Time> EndsOfStretches(const TimeLists& lists, size_t rows);

}  // namespace stallscope

#pragma once

#include "import/load.h"

namespace stallscope::fuzz {

// Loads `bytes`, and if that works lists and decodes every event. Aborts if they are out of order or
// miscounted.
LoadResult ExerciseReader(Bytes bytes);

}  // namespace stallscope::fuzz

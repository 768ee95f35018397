#pragma once

#include "base/bytes.h"

namespace stallscope {

// Stops counting these bytes of a MappedFile as this process's memory. They stay readable, from the system's
// cache. Bytes that lie in no mapped file are left alone.
void ForgetPages(Bytes bytes);

}  // namespace stallscope

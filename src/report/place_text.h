// Places in code, in words. Each text begins with a blank or a comma, or is empty.
#pragma once

#include "analysis/waits/wait_place.h"

namespace stallscope::code {

// In back quotes, and with long lists of arguments and unnamed namespaces left out.
std::string Quoted(std::string_view function);

// " in `usleep`, called from `wait_for_assets` under `update`".
std::string InPlace(const Place& place);

// The same, and then ", on the file /tmp/save".
std::string InPlace(const WaitPlace& where);

}  // namespace stallscope::code

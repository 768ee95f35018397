#include "cli/command_set.h"

namespace stallscope::cli {

void AddConcurrencyCommands(CommandSet& /*commands*/) {}

}  // namespace stallscope::cli

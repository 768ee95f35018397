#include "cli/command_set.h"

namespace stallscope::cli {

void AddTableCommands(CommandSet& /*commands*/) {}

}  // namespace stallscope::cli

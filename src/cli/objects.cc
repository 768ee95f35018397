#include "cli/command_set.h"

namespace stallscope::cli {

void AddObjectCommands(CommandSet& /*commands*/) {}

}  // namespace stallscope::cli

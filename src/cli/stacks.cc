#include "cli/command_set.h"

namespace stallscope::cli {

void AddStackCommands(CommandSet& /*commands*/) {}

}  // namespace stallscope::cli

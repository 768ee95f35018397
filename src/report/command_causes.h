// A command's path as causes, for what ranks or queries those. Without a budget no command is late, so each
// has all of its time on the path.
#pragma once

#include "analysis/causes/cause.h"
#include "analysis/causes/command_account.h"
#include "query/json.h"

namespace stallscope {

// What all processes of one program spent in one state. Chance decides which of like jobs are on the path.
struct CommandCause {
  Cause cause;  // Only its kind, confidence, excess and subject, and the thread of the process with most.
  std::string signature;
  std::string text;
  std::string advice;
  Spent spent = Spent::kUnknown;
  std::string brief;                            // "gzip ran".
  std::vector<const ProcessOnPath*> processes;  // Those with most of this time first.
};

// The one with the process's own number; or kNone.
ThreadId FirstThreadOf(const Trace& trace, const ProcessOnPath& each);

// Largest first.
std::vector<CommandCause> CausesOf(const Trace& trace, const CommandAccount& command);

Json ToJson(const Trace& trace, const CommandCause& part);

}  // namespace stallscope

// A whole command in words, tables and JSON.
#pragma once

#include "analysis/causes/command_account.h"
#include "query/json.h"
#include "report/path_story.h"

namespace stallscope {

// "cc1 (parser.c)". Of any process in the trace.
std::string LabelOf(const Trace& trace, const CommandAccount& command, ProcessId process);

// "took", "was cut off after" or "failed with status 2 after": what stands between its name and its time.
std::string HowItEnded(const Trace& trace, const CommandAccount& command);

// These take the account of a command. The story has no advice yet.
PathStory TellOfCommand(const Trace& trace, const PathAccount& account);
std::vector<std::string> AdviseOnCommand(const Trace& trace, const CommandAccount& command);

// The same advice, with the part of the path that each point is about.
struct CommandAdvice {
  std::string text;
  Spent spent = Spent::kRunning;
  std::string program;  // Empty if it is about none in particular.
  Duration time = 0;
};
std::vector<CommandAdvice> PointsOfAdvice(const Trace& trace, const CommandAccount& command);

struct CommandTable {
  std::string heading;
  std::string alignment;                       // An 'l' or an 'r' for each column.
  std::vector<std::vector<std::string>> rows;  // The first names the columns.
};
// Its processes on the path, its programs, and its use of the cores. None has more than `most_rows` below its
// head.
std::vector<CommandTable> TablesOf(const Trace& trace, const CommandAccount& command, size_t most_rows);

Json ToJson(const Trace& trace, const CommandAccount& command);

// Whether it may be a program with a loop that the recorder did not find, and no job with an end.
bool MayHaveFrames(const Trace& trace, const CommandAccount& command);

}  // namespace stallscope

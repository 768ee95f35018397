// A path with all that its story needs. report/path_story.h puts it in words.
#pragma once

#include "analysis/causes/explain.h"
#include "analysis/path/path_steps.h"

namespace stallscope {

struct CommandAccount;

struct PathAccount {
  CriticalPath path;
  std::vector<PathTotal> totals;  // Largest first.
  std::vector<PathStep> steps;
  std::vector<CodeSite> unnamed_code;             // Of the stacks that were read for the steps.
  std::shared_ptr<const CommandAccount> command;  // Only of a whole command, in place of `steps`.

  // Only of a frame.
  std::optional<Frame> frame;
  std::string frame_name;  // From FrameName.
  std::optional<Duration> budget;
  std::vector<Cause> causes;  // Only if it was late, and an explanation was given.
};

// Of a zone, a command, or a stretch of one thread.
PathAccount AccountFor(const Trace& trace, const PathTarget& target);
// `explanation` is of the same frames, or null.
PathAccount AccountFor(const Trace& trace, const Frames& frames, size_t number,
                       const Explanation* explanation);

}  // namespace stallscope

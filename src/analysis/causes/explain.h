// Why each late frame was late, and what limits the program. docs/causes.md has the rules, and src/report
// the words.
#pragma once

#include <functional>

#include "analysis/causes/cause.h"
#include "analysis/causes/verdict.h"
#include "analysis/spans/stalls.h"
#include "model/found_symbols.h"

namespace stallscope {

class Activities;
struct PathAccount;

struct LateFrame {
  size_t frame = 0;
  Duration excess = 0;  // Over a typical frame, or over the budget.
  // The frame's own part of its path, which may begin before the frame does.
  PathTarget target;
  std::vector<Cause> causes;  // Largest first, but work before the waits that follow from it. Never empty.
};

// Late frames whose first causes one fix would cure. A slowdown's frames go together, with the cause of most.
struct Finding {
  Duration excess = 0;  // The frames' own, added up.
  std::vector<size_t>
      late;  // Into Explanation::late_frames, the worst first; or, with slowdowns, a typical one.
  std::vector<Slowdown> slowdowns;  // In the order of time.
  // Where a fair part of a slowdown had another first cause: one of those frames, and how many they are.
  std::optional<std::pair<size_t, size_t>> others;
};

struct Stalls;

struct Explanation {
  Frames frames;
  std::vector<StreamSummary> streams;          // As frames.streams.
  std::vector<LateFrame> late_frames;          // By number.
  std::vector<Finding> findings;               // The target's first, and then the most excess.
  std::vector<Step> steps;                     // Of loops on CUDA's streams.
  std::vector<LoopSummary> loops;              // Those that have no frames.
  std::vector<CodeSite> unnamed_code;          // Of the stacks that were read.
  std::shared_ptr<const Stalls> stalls;        // Where the program has neither frames nor a loop.
  std::shared_ptr<const PathAccount> command;  // Null unless the first stream is a whole command.
  // As `streams`. Finding the limiters again for each path that is shown would take a pass over the trace.
  std::vector<std::shared_ptr<const Activities>> activities;

  const LateFrame& WorstOf(const Finding& finding) const { return late_frames[finding.late.front()]; }
  const Cause& CauseOf(const Finding& finding) const { return WorstOf(finding).causes.front(); }
  Bound bound() const;
};

// What is explained in place of frames. Each stall is a late frame in its thread's stream.
struct Stalls {
  ProgramAtWork program;
  Explanation explained;  // It has no summaries of its streams.
};

// Walks each frame once, on all cores. If `is_cancelled` ever says so, the result is of no use.
Explanation Explain(const Trace& trace, Frames frames, const std::function<bool()>& is_cancelled = {});

// Whether debug files have since named any of this code, so that it is worth explaining again.
bool HasNewNames(const Trace& trace, std::span<const CodeSite> unnamed_code);

}  // namespace stallscope

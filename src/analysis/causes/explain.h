// Why each late frame was late, and what limits the program. docs/explain.md has the rules.
// All text here is plain, and holds names from the trace as they are: escape it for wherever it goes.
#pragma once

#include <array>
#include <functional>

#include "analysis/spans/frames.h"
#include "model/found_symbols.h"

namespace stallscope {

enum class CauseKind : uint8_t {
  kCpu,
  kSleep,
  kIo,
  kContention,
  kInversion,
  kInterrupt,
  kGpu,
  kGpuRival,
  kDisplay,
  kStopped,
  kThrottled,
  kUnknown,
};

// As the JSON spells it: "gpu_rival".
std::string_view NameOf(CauseKind kind);
// For a heading: "Another program's GPU work".
std::string_view TitleOf(CauseKind kind);

enum class Confidence : uint8_t {
  kRecorded,  // Events state all of it.
  kInferred,  // From samples, or by a rule where an event is lacking.
  kGuess,     // From very few samples; or the cause is unknown.
};
// "recorded", "inferred" or "guess".
std::string_view NameOf(Confidence confidence);

// Something on a late frame's path that took longer than it does in a typical frame.
struct Cause {
  CauseKind kind = CauseKind::kUnknown;
  ThreadId thread = kNone<ThreadId>;  // Who did most of it.
  Duration excess = 0;
  std::string subject;               // The zone, queue, device or display; may be empty.
  std::string text;                  // One sentence, without its full stop.
  std::string advice;                // Whole sentences.
  std::vector<TimeRange> stretches;  // Of the path, in order: all that went to this, the usual part included.
  // What is not known of these is empty. Where the frame waited for this thread, the last two may be the
  // waiter's.
  std::string function;  // The program's own.
  std::string caller;    // Of that.
  std::string call;      // The outermost library or system call.
  std::string object;    // A file's path, a lock's address, a peer, a signal or a cgroup.
  Confidence confidence = Confidence::kGuess;

  // For a table: its function, call or subject, whichever is known.
  std::string_view place() const;
};

struct LateFrame {
  size_t frame = 0;
  Duration excess = 0;  // Over a typical frame, or over the budget.
  // The frame's own part of its path, which may begin before the frame does.
  PathTarget target;
  std::vector<Cause> causes;  // Largest first, but work before the waits that follow from it. Never empty.
};

// The late frames that have the same first cause.
struct Finding {
  CauseKind kind = CauseKind::kUnknown;
  ThreadId thread = kNone<ThreadId>;
  Duration excess = 0;       // The frames' own, added up.
  std::vector<size_t> late;  // Into Explanation::late_frames, the worst first.
  std::string text;          // Of the worst, and how many there are.
  std::string advice;
};

enum class Bound : uint8_t { kCpu, kGpu, kCap, kWaits, kUnknown };
// "cpu", "gpu", "cap", "waits" or "unknown".
std::string_view NameOf(Bound bound);

// One stream's ordinary frames.
struct StreamSummary {
  size_t judged = 0;
  size_t late = 0;
  size_t dropped = 0;
  size_t partial = 0;
  size_t start_up = 0;
  size_t shutdown = 0;
  Duration in_swap = 0;  // The median time inside the call, for frames that are swaps.
  Duration p50 = 0;
  Duration p99 = 0;
  Duration longest = 0;
  Bound bound = Bound::kUnknown;
  // How long a typical frame's path spends in each, in the order of Bound.
  std::array<Duration, 5> path{};
  std::string verdict;

  size_t whole() const { return judged + start_up + shutdown; }
};

struct Explanation {
  Frames frames;
  std::string verdict;
  std::vector<StreamSummary> streams;  // As frames.streams.
  std::vector<LateFrame> late_frames;  // By number.
  std::vector<Finding> findings;       // The most excess first.
  std::vector<std::string> caveats;    // What the trace cannot tell, and what to record next time.
  std::vector<CodeSite> unnamed_code;  // Of the stacks that were read.
};

// Walks each frame once, on all cores. If `is_cancelled` ever says so, the result is of no use.
Explanation Explain(const Trace& trace, Frames frames, const std::function<bool()>& is_cancelled = {});

// Whether debug files have since named code that it could not, so that it is worth explaining again.
bool HasNewNames(const Trace& trace, const Explanation& explanation);

}  // namespace stallscope

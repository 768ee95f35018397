// How long a zone or a command would take if some work were faster or slower. replay.h has the method.
#pragma once

#include <string>
#include <vector>

#include "analysis/causes/activity.h"
#include "analysis/path/critical_path.h"

namespace stallscope {

struct Scale {
  std::string name;  // Of zones; or else a process, a GPU job's label, a GPU queue, or a thread.
  double factor = 1;
};

// What a prediction rests on, where that matters to it.
struct Assumption {
  enum class Kind : uint8_t {
    kMayWait,        // `waiter` may wait for `helper`'s work. `time` is the prediction if it does not.
    kNeverWaits,     // It went on without. `time` is the prediction if a full queue holds it back.
    kMayBeLimiter,   // `time` is the length of a sleep that may or may not be one.
    kRoughLimiter,   // `time` is its grain.
    kOutgrowsPacer,  // `time` is the pacer's period.
    kUnknownTime,    // This and the next: `time` of the path is that.
    kContention,
    kManyJobNames,  // `job_names` are scaled.
    kWorkLeftOver,  // Scaled GPU work runs until `time` after the zone.
    kPool,
    kMayDepend,  // `waiter` may have started its jobs as others ended that they need. `time` is for that.
    kMayPoll,  // The runs of `job_names[0]` may last only until other work is done. `time` is the least then.
    kWithChildren,  // `job_names` are the programs that are scaled because a scaled process started them.
  };

  Kind kind;
  Duration time = 0;
  ThreadId waiter = kNone<ThreadId>;
  ThreadId helper = kNone<ThreadId>;
  bool is_gpu_work = false;
  std::vector<std::string> job_names;
};

struct Prediction {
  struct Part {
    ActivityName activity;
    ThreadId thread = kNone<ThreadId>;
    Duration actual = 0;  // On the path.
    Duration predicted = 0;
  };

  Duration actual = 0;
  Duration predicted = 0;  // The likeliest.
  Duration low = 0;        // The ends of what the trace allows. Both are `predicted` if it settles all.
  Duration high = 0;
  Duration without_presumed = 0;   // With only the waits that were recorded in these turns.
  std::vector<Part> path;          // The longest as predicted comes first.
  std::optional<Part> bottleneck;  // A cap, or what came onto the path, or else its longest part.
  std::vector<Assumption> assumptions;

  bool is_settled() const { return low == high; }
};

// `target` is a zone or a command. An error if a name is that of nothing in the trace.
Result<Prediction> Predict(const Trace& trace, const PathTarget& target, const std::vector<Scale>& scales);

}  // namespace stallscope

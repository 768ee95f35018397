// A stretch of a trace as a graph of work and waits, which can be run again with other lengths. Every thread
// does the same things in the same order. With nothing scaled, each time comes out as it was recorded.
#pragma once

#include "analysis/causes/activities.h"
#include "analysis/what_if/presumed_joins.h"
#include "analysis/what_if/scaling.h"

namespace stallscope {

struct Graph {
  static constexpr uint32_t kNoNode = UINT32_MAX;

  // The moment `ts` of a node as recorded, and then `latency` more. Without a node, `ts` itself.
  struct Point {
    uint32_t node = kNoNode;
    Time ts = 0;
    Duration latency = 0;
    Grounds grounds = Grounds::kRecorded;
    bool is_rival = false;   // Another program's job, which counts only if it still gets to the queue first.
    uint32_t job = kNoNode;  // Into `jobs`, if this is the end of one.
  };

  struct Node {
    enum class Kind : uint8_t {
      kJob,      // Starts as long after the last of `awaited` as it did.
      kRefresh,  // Ends with the first vsync that it can make after the last of `awaited`.
      kWork,     // Starts when the node before it ends.
      kWait,     // Ends with the last of `awaited`, or at once.
    };

    Kind kind = Kind::kWork;
    TimeRange range;
    Activity activity;
    ThreadId thread = kNone<ThreadId>;
    double factor = 1;
    Duration refresh = 0;
    uint32_t before = kNoNode;
    std::vector<Point> awaited;
    // For a wait that is, or may be, a limiter's pause. As a sleep of a set length it would be work.
    const Rhythm* limiter = nullptr;
  };

  // A child of a parent that has a number of slots for them.
  struct Job {
    ThreadId runner;
    Point start;
    Point end;
  };

  std::vector<Node> nodes;
  // Their numbers by when they were decided. Only what shares its instant can come before what it waited for.
  std::vector<uint32_t> order;
  std::vector<Job> jobs;  // By runner, and then by start.
  Point start;            // Of the target.
  Point end;
  std::vector<PresumedJoin> presumed;
  bool rebalances_pool = false;
};

// Up to the target's end. `turns` are the starts of some zones like it that came just before, and then its
// own. `command` is null unless the target is one.
Graph BuildGraph(const Trace& trace, const Activities& activities, const Scaling& scaling,
                 const PathTarget& target, const std::vector<Time>& turns, const Command* command);

struct Replayed {
  Duration length = 0;
  // The target's new critical path: each activity's time, and the thread that had most of it at once.
  std::map<Activity, std::pair<Duration, ThreadId>> path;
  // The last waiter on that path with the weakest grounds that count, and what it waits for.
  ThreadId waiter = kNone<ThreadId>;
  const Graph::Node* awaited = nullptr;
  const Rhythm* limiter = nullptr;  // The last on that path.
};

struct ReplayOptions {
  enum class Doubtful : uint8_t { kAsLikely, kAsCaps, kAsSleeps };

  bool scales = true;
  Grounds weakest = Grounds::kNone;  // Of the waits that count.
  Doubtful limiters = Doubtful::kAsLikely;
  bool keeps_job_order = false;  // Each job starts after the one that it did, and not in the first free slot.
};
Replayed Replay(const Graph& graph, ReplayOptions options);

}  // namespace stallscope

// Segments of time added up by thread, zone and stack. Several tallies share one tree, so that they can be
// compared node by node.
#pragma once

#include <set>

#include "analysis/causes/activities.h"
#include "analysis/causes/cause.h"
#include "analysis/stacks/calls.h"

namespace stallscope::stacks {

// The tree's outer levels, and what all its tallies need.
class TallyTree {
 public:
  // Which threads count as one.
  enum class Tasks : uint8_t { kEach, kPools, kPrograms };

  TallyTree(const Trace& of, const Activities& named_by, Tasks tasks);

  // The node of a thread's innermost zone, or of the thread.
  uint32_t PlaceOf(ThreadId thread, Time ts, ZoneId zone);
  // These two zones get one node, although their names may hold the numbers of their frames.
  void TakeAsOne(ZoneId zone, ZoneId model) { models_[zone] = model; }
  // Adds "and 2 more" to the nodes that several threads have had so far.
  void NameSharedTasks();

  const Trace& trace;
  const Activities& activities;
  const code::StackReader reader;
  const Duration period;
  CallTrie trie;
  std::set<uint32_t> rounding;  // Nodes of time that only rounds a frame up.

 private:
  uint32_t TaskOf(ThreadId thread, Time ts);

  Tasks tasks_;
  std::map<std::pair<std::string, ThreadId>, uint32_t> task_nodes_;
  std::map<std::pair<ThreadId, ProcessId>, uint32_t> thread_nodes_;
  std::unordered_map<ZoneId, uint32_t> zone_nodes_;
  std::map<ZoneId, ZoneId> models_;
};

class StackTally {
 public:
  static constexpr size_t kNoCause = SIZE_MAX;

  // One thread's running time in one place, which is known exactly; its samples share it.
  struct WorkKey {
    uint32_t place;
    ThreadId thread;
    size_t cause;
    auto operator<=>(const WorkKey&) const = default;
  };
  struct Work {
    Duration time = 0;
    bool is_seen = true;                  // False: without switches, the thread may not have run.
    std::map<uint32_t, int64_t> samples;  // By node.
    int64_t count = 0;
  };

  // On a path, time on the GPU or the display is theirs. Otherwise it is a wait of the thread.
  StackTally(TallyTree& tree, bool is_path, std::span<const Cause> causes = {})
      : tree_(tree), is_path_(is_path), causes_(causes) {}

  // In time order. `process` is the frame's.
  void Add(std::span<const PathSegment> segments, ProcessId process);

  // Puts below the first cause's wait what another thread ran during it, if the finding tells of one.
  void AddWorkMeanwhile();

  std::map<WorkKey, Work> work;
  std::map<std::pair<uint32_t, size_t>, Duration> waits;  // By node and cause: all time that is not work.

 private:
  bool IsWork(const PathSegment& segment) const;
  size_t CauseOf(const PathSegment& segment) const;
  void AddSamples(ThreadId thread, TimeRange range, uint32_t place, Work& to);
  void AddWait(const PathSegment& segment, uint32_t place, size_t cause, ProcessId process);
  void AddJob(const PathSegment& segment, size_t cause, ProcessId process);
  void PlaceUnnoted(const code::CallChain* chain, ThreadId thread);

  // A short wait without a stack, until the recorder notes one that stands for it.
  struct Unnoted {
    uint32_t place;
    const char* state;
    size_t cause;
    auto operator<=>(const Unnoted&) const = default;
  };

  TallyTree& tree_;
  bool is_path_;
  std::span<const Cause> causes_;
  std::optional<WorkKey> last_work_;
  std::map<ThreadId, std::map<Unnoted, Duration>> unnoted_;
};

}  // namespace stallscope::stacks

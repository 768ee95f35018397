// Time added up by call stack. It costs one addition for each sample, wait or segment in range, and one pass
// over the distinct stacks.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "analysis/stacks/named_stacks.h"

namespace stallscope::stacks {

enum class Measure : uint8_t {
  kRunning,  // A sample counts for one sampling period.
  kWaiting,  // From switches, exactly.
  kPath,     // Adds up to the path's length.
};

struct StackQuery {
  Measure measure = Measure::kRunning;
  std::vector<TimeRange> ranges{kAllTime};  // Sorted and disjoint.
  std::vector<ProcessId> processes;         // For this and the next, empty means all.
  std::vector<ThreadId> threads;
  std::shared_ptr<const CriticalPath> path;
  std::string containing;  // Only stacks with a frame whose label holds this.

  bool operator==(const StackQuery&) const = default;
};

struct Weight {
  Duration time = 0;
  int64_t count = 0;  // Of samples, waits, or on a path both samples and other segments.

  // Stops at kMaxTime, which the waits of a damaged trace can exceed together.
  Weight& operator+=(const Weight& other) {
    time = CappedSum(time, std::min(kMaxTime, other.time));
    count += other.count;
    return *this;
  }
  bool empty() const { return time == 0 && count == 0; }
};

struct Profile {
  // A parent comes before its children. Node 0 is the root, and as a child or sibling means none.
  struct Node {
    FunctionId function{};
    uint32_t parent = 0;
    uint32_t first_child = 0;
    uint32_t next_sibling = 0;
    Weight self;
    Weight total;
  };

  const Function& FunctionOf(FunctionId id) const { return names->functions[id]; }
  Weight total() const { return nodes.front().total; }
  // Of the whole, from 0 to 1.
  double ShareOf(Duration time) const;
  // In the stacks that have one of these functions.
  Duration TimeIn(const std::vector<bool>& functions) const;

  std::shared_ptr<const NamedStacks> names;
  StackQuery query;
  std::vector<Node> nodes;
};

std::shared_ptr<const Profile> MakeProfile(const std::shared_ptr<const NamedStacks>& names,
                                           const StackQuery& query);

// The times of the samples that the query's processes and threads have in the whole trace.
std::vector<Time> SampleTimes(const StackIndex& index, const StackQuery& query);

// What a sample counts for where the trace has too few to tell.
inline constexpr Duration kAssumedPeriod = kMillisecond;

}  // namespace stallscope::stacks

#include "analysis/stacks/profile.h"

#include <algorithm>
#include <map>
#include <span>

namespace stallscope::stacks {
namespace {

using Absence = StackIndex::Absence;

class TaskFilter {
 public:
  TaskFilter(const Trace& trace, const StackQuery& query)
      : processes_(Chosen(query.processes, trace.processes.size())),
        threads_(Chosen(query.threads, trace.threads.size())) {}

  bool Accepts(ProcessId process) const { return Has(processes_, Index(process)); }
  bool Accepts(ThreadId thread) const { return Has(threads_, Index(thread)); }

 private:
  // The last entry is for kNone.
  template <typename Id>
  static std::vector<uint8_t> Chosen(const std::vector<Id>& ids, size_t count) {
    std::vector<uint8_t> chosen(count + 1, ids.empty() ? 1 : 0);
    for (const Id id : ids) chosen[std::min<size_t>(Index(id), count)] = 1;
    return chosen;
  }
  static bool Has(const std::vector<uint8_t>& chosen, size_t id) {
    return chosen[std::min(id, chosen.size() - 1)] != 0;
  }

  std::vector<uint8_t> processes_;
  std::vector<uint8_t> threads_;
};

template <typename Visit>
void ForEachOverlap(const std::vector<TimeRange>& ranges, TimeRange range, Visit visit) {
  for (auto each = FirstEndingAfter(ranges, range.start); each != ranges.end() && each->start < range.end;
       ++each)
    visit(each->ClippedTo(range));
}

class Adder {
 public:
  Adder(const NamedStacks& names, const StackQuery& query)
      : names_(names),
        index_(*names.index),
        trace_(*index_.trace),
        query_(query),
        filter_(trace_, query),
        period_(index_.sample_period > 0 ? index_.sample_period : kAssumedPeriod),
        weights_(index_.nodes.size()) {}

  std::vector<Profile::Node> Run() {
    if (query_.measure == Measure::kRunning) AddSamples();
    if (query_.measure == Measure::kWaiting) AddWaits();
    if (query_.measure == Measure::kPath && query_.path && !trace_.stacks.frames().empty()) AddPath();
    return Prune(ByName());
  }

 private:
  template <typename Visit>
  void ForEachSample(TimeRange range, Visit visit) const {
    const std::vector<Sample>& samples = trace_.samples;
    for (size_t i = std::ranges::lower_bound(samples, range.start, {}, &Sample::ts) - samples.begin();
         i < samples.size() && samples[i].ts < range.end; ++i) {
      if (index_.sample_nodes[i] != 0) visit(samples[i], index_.sample_nodes[i]);
    }
  }

  void AddSamples() {
    for (const TimeRange range : query_.ranges) {
      ForEachSample(range, [this](const Sample& sample, uint32_t node) {
        if (filter_.Accepts(sample.thread)) weights_[node] += {period_, 1};
      });
    }
  }

  Duration TimeWithin(TimeRange range) const {
    Duration time = 0;
    ForEachOverlap(query_.ranges, range, [&](TimeRange part) { time += part.length(); });
    return time;
  }

  static std::span<const Absence> EndingAfter(const std::vector<Absence>& absences, Time ts) {
    return {std::ranges::upper_bound(absences, ts, {}, [](const Absence& each) { return each.range.end; }),
            absences.end()};
  }

  void AddWaits() {
    if (query_.ranges.empty()) return;
    for (uint32_t thread = 0; thread < index_.absences.size(); ++thread) {
      if (!filter_.Accepts(static_cast<ThreadId>(thread))) continue;
      for (const Absence& absence : EndingAfter(index_.absences[thread], query_.ranges.front().start)) {
        if (absence.range.start >= query_.ranges.back().end) break;
        const Duration blocked = TimeWithin({absence.range.start, absence.runnable});
        const Duration ready = TimeWithin({absence.runnable, absence.range.end});
        if (blocked > 0) weights_[absence.blocked] += {blocked, 1};
        if (ready > 0) weights_[absence.ready] += {ready, blocked > 0 ? 0 : 1};
      }
    }
  }

  // The stack at which the thread was off the CPU at `ts`, or else its process.
  uint32_t WaitingStack(ThreadId thread, Time ts) const {
    if (Index(thread) < index_.absences.size()) {
      const std::span<const Absence> later = EndingAfter(index_.absences[Index(thread)], ts);
      if (!later.empty() && later.front().range.Contains(ts) && later.front().stack != 0)
        return later.front().stack;
    }
    return index_.NodeOf(trace_.ProcessOf(thread, ts));
  }

  void AddPath() {
    struct Running {
      Duration time = 0;
      std::vector<uint32_t> samples;
    };
    std::map<std::pair<ThreadId, ProcessId>, Running> threads;
    for (const PathSegment& segment : query_.path->segments) {
      if (!filter_.Accepts(segment.walked)) continue;
      const ProcessId process = trace_.ProcessOf(segment.walked, segment.range.start);
      ForEachOverlap(query_.ranges, segment.range, [&](TimeRange part) {
        // A sample of the thread's own code is taken by an interrupt, and has that one's time.
        if (segment.state == PathState::kRunning || segment.state == PathState::kInterrupt) {
          Running& running = threads[{segment.walked, process}];
          ForEachSample(part, [&](const Sample& sample, uint32_t node) {
            if (sample.thread == segment.walked && !sample.in_interrupt) running.samples.push_back(node);
          });
          if (segment.state == PathState::kRunning) {
            running.time += part.length();
            return;
          }
        }
        // During a GPU job or a flip the walk may be on a thread that waits for something else.
        const bool is_own_wait = segment.state != PathState::kGpu && segment.state != PathState::kGpuQueue &&
                                 segment.state != PathState::kVsync;
        const uint32_t node = is_own_wait ? WaitingStack(segment.walked, part.start) : index_.NodeOf(process);
        states_[{node, segment.state}] += {part.length(), 1};
      });
    }
    // A thread's time on the path is known exactly, and its samples there share it; but none stands for more
    // than two periods.
    for (const auto& [task, running] : threads) {
      const int64_t count = std::ssize(running.samples);
      const Duration shared =
          count > 0 && running.time / count < 2 * period_ ? running.time : count * 2 * period_;
      for (int64_t i = 0; i < count; ++i)
        weights_[running.samples[i]] += {shared / count + (i < shared % count ? 1 : 0), 1};
      if (shared < running.time)
        states_[{index_.NodeOf(task.second), PathState::kRunning}] += {running.time - shared, 0};
    }
  }

  // The named tree, with more nodes for the path's states.
  std::vector<Profile::Node> ByName() const {
    std::vector<Profile::Node> nodes;
    nodes.reserve(names_.nodes.size() + states_.size());
    for (const NamedStacks::Node& node : names_.nodes) nodes.push_back({node.function, node.parent});
    for (size_t i = 0; i < weights_.size(); ++i) {
      if (!weights_[i].empty() && filter_.Accepts(index_.nodes[i].process))
        nodes[names_.node_of[i]].self += weights_[i];
    }
    for (const auto& [place, weight] : states_) {
      if (filter_.Accepts(index_.nodes[place.first].process))
        nodes.push_back({.function = names_.states[static_cast<size_t>(place.second)],
                         .parent = names_.node_of[place.first],
                         .self = weight});
    }
    if (query_.containing.empty()) return nodes;
    const std::vector<bool> matches = names_.Matching(query_.containing);
    std::vector<bool> kept(nodes.size());
    for (size_t i = 1; i < nodes.size(); ++i) {
      kept[i] = kept[nodes[i].parent] || matches[Index(nodes[i].function)];
      if (!kept[i]) nodes[i].self = {};
    }
    return nodes;
  }

  static std::vector<Profile::Node> Prune(std::vector<Profile::Node> nodes) {
    for (size_t i = nodes.size() - 1; i > 0; --i)
      nodes[nodes[i].parent].total += nodes[i].total += nodes[i].self;
    std::vector<uint32_t> new_number(nodes.size());
    uint32_t count = 1;
    for (size_t i = 1; i < nodes.size(); ++i) {
      if (nodes[i].total.empty()) continue;
      Profile::Node& node = nodes[count] = nodes[i];
      node.parent = new_number[node.parent];
      node.next_sibling = std::exchange(nodes[node.parent].first_child, count);
      new_number[i] = count++;
    }
    nodes.resize(count);
    return nodes;
  }

  const NamedStacks& names_;
  const StackIndex& index_;
  const Trace& trace_;
  const StackQuery& query_;
  TaskFilter filter_;
  Duration period_;
  std::vector<Weight> weights_;  // By node of the index.
  std::map<std::pair<uint32_t, PathState>, Weight> states_;
};

}  // namespace

double Profile::ShareOf(Duration time) const {
  return static_cast<double>(time) / static_cast<double>(std::max<Duration>(total().time, 1));
}

Duration Profile::TimeIn(const std::vector<bool>& functions) const {
  std::vector<bool> inside(nodes.size());
  Weight sum;
  for (size_t i = 1; i < nodes.size(); ++i) {
    inside[i] = inside[nodes[i].parent] || functions[Index(nodes[i].function)];
    if (inside[i]) sum += nodes[i].self;
  }
  return sum.time;
}

std::shared_ptr<const Profile> MakeProfile(const std::shared_ptr<const NamedStacks>& names,
                                           const StackQuery& query) {
  return std::make_shared<Profile>(Profile{names, query, Adder(*names, query).Run()});
}

std::vector<Time> SampleTimes(const StackIndex& index, const StackQuery& query) {
  const TaskFilter filter(*index.trace, query);
  std::vector<Time> times;
  for (size_t i = 0; i < index.sample_nodes.size(); ++i) {
    const Sample& sample = index.trace->samples[i];
    const uint32_t node = index.sample_nodes[i];
    if (node != 0 && filter.Accepts(sample.thread) && filter.Accepts(index.nodes[node].process))
      times.push_back(sample.ts);
  }
  return times;
}

}  // namespace stallscope::stacks

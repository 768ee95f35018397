#include <fmt/core.h>

#include <cmath>
#include <map>
#include <tuple>
#include <utility>

#include "report/concurrency_tables.h"
#include "report/concurrency_text.h"

namespace stallscope::concurrency {
namespace {

using enum Report::Unit;
using Path = std::vector<std::string>;  // Outermost first.

constexpr size_t kStepsBetweenReports = 1 << 12;

struct Weight {
  int64_t count = 0;
  Duration time = 0;

  void Add(Weight other) {
    count += other.count;
    time = CappedSum(time, other.time);
  }
};

class CallTree {
 public:
  void Add(const Path& path, Weight weight) {
    size_t node = 0;
    nodes_[0].inclusive.Add(weight);
    for (const std::string& name : path) {
      const auto [entry, is_new] = nodes_[node].children.try_emplace(name, nodes_.size());
      node = entry->second;
      if (is_new) nodes_.emplace_back();
      nodes_[node].inclusive.Add(weight);
    }
    nodes_[node].exclusive.Add(weight);
  }

  bool empty() const { return nodes_.size() == 1; }

  // The children of `node` and all beneath them, largest first.
  void Write(size_t node, int64_t depth, const ProfileOptions& options, Report& report) const {
    const bool is_timed = options.state != State::kExecution;
    const auto percent = [&](Weight weight) {
      const Weight all = nodes_[0].inclusive;
      return 100 * static_cast<double>(is_timed ? weight.time : weight.count) /
             static_cast<double>(std::max<int64_t>(1, is_timed ? all.time : all.count));
    };
    std::vector<std::pair<std::string, size_t>> children(nodes_[node].children.begin(),
                                                         nodes_[node].children.end());
    std::ranges::stable_sort(children, std::greater(),
                             [&](const auto& child) { return percent(nodes_[child.second].inclusive); });
    for (const auto& [name, child] : children) {
      const Node& row = nodes_[child];
      if (percent(row.inclusive) < options.noise_percent) break;
      const auto time = [&](Weight weight) { return is_timed ? Cell(weight.time) : Cell(); };
      report.rows.push_back({{depth, name, row.inclusive.count, row.exclusive.count, time(row.inclusive),
                              time(row.exclusive), std::round(percent(row.inclusive) * 1e4) / 1e4}});
      Write(child, depth + 1, options, report);
    }
  }

 private:
  struct Node {
    std::map<std::string, size_t> children;
    Weight inclusive;
    Weight exclusive;
  };

  std::vector<Node> nodes_ = std::vector<Node>(1);
};

class Profiler {
 public:
  Profiler(const Scope& scope, const ProfileOptions& options, const KeepGoing& keep_going)
      : scope_(scope), trace_(*scope.activity->trace), options_(options), keep_going_(keep_going) {}

  CallTree ReadSamples() {
    struct Group {
      const Sample* example;
      int64_t count = 0;
    };
    std::map<std::pair<StackId, uint64_t>, Group> groups;
    for (auto sample = std::ranges::lower_bound(trace_.samples, scope_.range.start, {}, &Sample::ts);
         sample != trace_.samples.end() && sample->ts < scope_.range.end && Step(sample->ts); ++sample) {
      if (sample->in_interrupt || !std::ranges::binary_search(scope_.threads, sample->thread)) continue;
      const uint64_t address = sample->stack == kNone<StackId> ? sample->address : 0;
      ++groups.try_emplace({sample->stack, address}, Group{&*sample}).first->second.count;
    }
    CallTree tree;
    for (const auto& [key, group] : groups) {
      const Sample& sample = *group.example;
      if (!Step(scope_.range.end)) break;
      const bool has_stack = sample.stack != kNone<StackId>;
      tree.Add(PathOfFrames(sample.thread,
                            has_stack ? AddressesOf(trace_, sample.stack) : std::vector{sample.address},
                            sample.ts),
               {group.count, 0});
    }
    return tree;
  }

  CallTree ReadWaits() {
    struct Group {
      const ThreadActivity* thread;
      size_t index;
      Weight weight;
    };
    std::map<Likeness, Group> groups;
    BlockingReader reader(trace_);
    for (const ThreadId thread : scope_.threads) {
      const ThreadActivity& activity = scope_.activity->Of(thread);
      const Strip& states = activity.states;
      for (size_t index = states.FirstEndingAfter(scope_.range.start); index < states.size(); ++index) {
        const TimeRange range = states.RangeOf(index);
        if (range.start >= scope_.range.end || !Step(kNoTime)) break;
        if (static_cast<State>(states.KindOf(index)) != options_.state) continue;
        groups.try_emplace(LikenessOf(thread, range, reader), Group{&activity, index})
            .first->second.weight.Add({1, range.ClippedTo(scope_.range).length()});
      }
      ++threads_done_;
    }
    CallTree tree;
    for (const auto& [likeness, group] : groups) {
      if (!Step(scope_.range.end)) break;
      tree.Add(PathOf(ReadSegment(trace_, *group.thread, group.index, reader)), group.weight);
    }
    return tree;
  }

 private:
  // Waits that agree in this have one path, so only one of them needs names.
  using Likeness = std::tuple<StackId, ThreadId, int, Evidence, uint64_t>;

  Likeness LikenessOf(ThreadId thread, TimeRange range, BlockingReader& reader) const {
    if (options_.state == State::kReady) return {kNone<StackId>, thread, 0, {}, 0};
    const Blocking blocking = BlockingAt(trace_, thread, range, reader);
    const Wait& wait = blocking.wait;
    if (!IsSeen(trace_, wait, range)) {
      const bool is_lost = OverlapsAny(trace_.scheduling.gaps, range);
      const bool is_early = range.start < trace_.scheduling.rings_whole_from;
      return {kNone<StackId>,
              thread,
              -2,
              {},
              (is_lost ? 1U : 0U) + (is_early ? 2U : 0U) + (wait.since == kNoTime ? 4U : 0U)};
    }
    if (options_.state == State::kPreemption) return {kNone<StackId>, PreemptorOf(wait), 0, {}, 0};
    if (blocking.walk != nullptr) return {blocking.walk->stack, {}, 0, {}, 0};
    const WakeCause& cause = blocking.cause;
    uint64_t source = wait.after ? 0 : 1;
    if (wait.wake) source = 2 + (uint64_t{wait.wake->cpu} << 32) + SourceOf(cause);
    return {kNone<StackId>, cause.waker, wait.reason ? *wait.reason : -1, cause.evidence, source};
  }

  // What the words for a cause depend on.
  uint32_t SourceOf(const WakeCause& cause) const {
    if (cause.evidence == Evidence::kFlip)
      return Index(trace_.gpu.flips[static_cast<FlipId>(cause.detail)].display);
    return cause.detail;
  }

  Path PathOf(const Segment& segment) const {
    if (segment.state == State::kReady) return {ThreadLabel(trace_, segment.thread)};
    if (segment.state == State::kPreemption) {
      if (segment.preemptor == kNone<ThreadId>) return {"No thread took the core"};
      return {trace_.ProcessName(trace_.ProcessOf(segment.preemptor, segment.range.start)),
              ThreadLabel(trace_, segment.preemptor)};
    }
    if (const StackWalk* walk = segment.walk)
      return PathOfFrames(walk->thread, AddressesOf(trace_, walk->stack), walk->ts);
    if (segment.wait_reason.empty()) return {WhyOf(trace_, segment)};
    return {"Wait reason: " + segment.wait_reason, WhyOf(trace_, segment)};
  }

  Path PathOfFrames(ThreadId thread, const std::vector<uint64_t>& addresses, Time at) const {
    const ProcessId process = trace_.ProcessOf(thread, at);
    Path path;
    bool caller_is_own = false;
    for (auto address = addresses.rbegin(); address != addresses.rend(); ++address) {
      const bool is_own = !options_.just_my_code || !IsSystemCode(trace_, process, *address, at);
      if (std::exchange(caller_is_own, is_own) || is_own)
        path.push_back(trace_.DescribeAddress(process, *address, at));
    }
    if (path.empty()) path.emplace_back("(system code)");
    return path;
  }

  // False once the work should stop. Without a time, progress goes by threads.
  bool Step(Time at) {
    if (++steps_ % kStepsBetweenReports != 0 || !keep_going_ || stopped_) return !stopped_;
    stopped_ = !keep_going_(
        at == kNoTime
            ? static_cast<double>(threads_done_) / static_cast<double>(scope_.threads.size())
            : static_cast<double>(at - scope_.range.start) / static_cast<double>(scope_.range.length()));
    return !stopped_;
  }

  const Scope& scope_;
  const Trace& trace_;
  const ProfileOptions& options_;
  const KeepGoing& keep_going_;
  size_t steps_ = 0;
  size_t threads_done_ = 0;
  bool stopped_ = false;
};

}  // namespace

Report ReportProfile(const Scope& scope, const ProfileOptions& options, const KeepGoing& keep_going) {
  const Trace& trace = *scope.activity->trace;
  const bool is_timed = options.state != State::kExecution;
  Report report{{{"depth", "", kDepth},
                 {"name", "Name", kText},
                 {"count", is_timed ? "Instances" : "Inclusive samples", kCount},
                 {"exclusive_count", is_timed ? "" : "Exclusive samples", kCount},
                 {"ns", is_timed ? "Inclusive time" : "", kDuration},
                 {"exclusive_ns", is_timed ? "Exclusive time" : "", kDuration},
                 {"percent", "Share", kPercent}}};
  Profiler profiler(scope, options, keep_going);
  const CallTree tree = is_timed ? profiler.ReadWaits() : profiler.ReadSamples();
  tree.Write(0, 0, options, report);
  if (!tree.empty()) {
    report.why_empty =
        fmt::format("Every row is under {}%. Lower the noise reduction.", options.noise_percent);
  } else if (is_timed) {
    report.why_empty =
        scope.activity->cores.empty()
            ? WhyWaitsAreVague(trace)
            : fmt::format("No thread that is shown has time in {} in this range.", TitleOf(options.state));
  } else {
    report.why_empty =
        trace.samples.empty()
            ? "The trace has no CPU samples, so it does not show what the threads ran. Record with "
              "sampling, or choose another state."
            : "No thread that is shown was sampled in this range.";
  }
  return report;
}

}  // namespace stallscope::concurrency

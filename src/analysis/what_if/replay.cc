#include "analysis/what_if/replay.h"

#include <set>

#include "analysis/basics/statistics.h"
#include "analysis/what_if/thresholds.h"

namespace stallscope {
namespace {

using Node = Graph::Node;
using Point = Graph::Point;

Time Bounded(Time ts) { return std::clamp(ts, -kMaxTime, kMaxTime); }

class Replayer {
 public:
  // With `job_lengths`, a runner goes on when any of its jobs ends.
  Replayer(const Graph& graph, ReplayOptions options, std::vector<Duration> job_lengths)
      : graph_(graph),
        options_(options),
        job_lengths_(std::move(job_lengths)),
        is_reaped_(graph.jobs.size()),
        last_awaited_(graph.nodes.size()),
        is_placed_(graph.nodes.size()) {
    ranges_.reserve(graph.nodes.size());
    for (const Node& node : graph.nodes) ranges_.push_back(node.range);
  }

  void Run() {
    for (const uint32_t number : graph_.order) Place(number);
  }

  // This and the next are for after the run.
  std::vector<Duration> JobLengths() const {
    std::vector<Duration> lengths;
    lengths.reserve(graph_.jobs.size());
    for (const Graph::Job& job : graph_.jobs) lengths.push_back(TimeOf(job.end) - TimeOf(job.start));
    return lengths;
  }

  Replayed FollowPath() const {
    const Time start = TimeOf(graph_.start);
    Time now = TimeOf(graph_.end);
    Replayed result{now - start};
    std::map<Activity, Duration> longest;
    const auto spend = [&](const Node& node, Time from) {
      const Duration time = now - std::clamp(from, start, now);
      now -= time;
      auto& [total, thread] = result.path[node.activity];
      total += time;
      if (time >= longest[node.activity])
        std::tie(longest[node.activity], thread) = std::pair(time, node.thread);
    };
    uint32_t number = graph_.end.node;
    for (size_t steps = 0; number != Graph::kNoNode && now > start && steps < 2 * graph_.nodes.size();
         ++steps) {
      const Node& node = graph_.nodes[number];
      const Point* awaited = last_awaited_[number];
      const bool leaves = awaited != nullptr && awaited->node != Graph::kNoNode &&
                          node.activity.kind != Activity::Kind::kSleep &&
                          node.activity.kind != Activity::Kind::kCap;
      spend(node, leaves ? TimeOf(*awaited) - awaited->latency : ranges_[number].start);
      if (leaves && awaited->grounds == options_.weakest && result.awaited == nullptr)
        std::tie(result.waiter, result.awaited) = std::pair(node.thread, &graph_.nodes[awaited->node]);
      if (result.limiter == nullptr) result.limiter = node.limiter;
      number = leaves ? awaited->node : node.before;
    }
    return result;
  }

 private:
  struct Runner {
    size_t next_job = 0;
    std::set<std::pair<Time, size_t>> running;  // By their ends.
  };

  // In place of the job that `point` is the end of, the one that now ends first.
  std::pair<Time, const Point*> AwaitAnyJob(uint32_t number, const Point& point) {
    const Node& node = graph_.nodes[number];
    const std::vector<Graph::Job>& jobs = graph_.jobs;
    if (is_reaped_[point.job]) return {Bounded(ranges_[number].start + node.range.length()), nullptr};
    is_reaped_[point.job] = true;
    const ThreadId thread = jobs[point.job].runner;
    const size_t first = std::ranges::lower_bound(jobs, thread, {}, &Graph::Job::runner) - jobs.begin();
    auto& [next, running] = runners_.try_emplace(thread, Runner{first}).first->second;
    for (; next <= point.job ||
           (next < jobs.size() && jobs[next].runner == thread && jobs[next].start.ts <= node.range.end);
         ++next)
      running.emplace(Bounded(TimeOf(jobs[next].start) + job_lengths_[next]), next);
    const auto [end, job] = running.extract(running.begin()).value();
    return {Bounded(end + point.ts + point.latency - jobs[point.job].end.ts), &jobs[job].end};
  }

  double FactorOf(const Node& node) const { return options_.scales ? node.factor : 1; }

  bool HasSetLength(const Node& node) const {
    using enum ReplayOptions::Doubtful;
    if (node.limiter == nullptr || !node.limiter->is_in_doubt()) return false;
    return options_.limiters == kAsLikely ? !node.limiter->is_cap() : options_.limiters == kAsSleeps;
  }

  Time TimeOf(const Point& point) const {
    if (point.node == Graph::kNoNode) return point.ts + point.latency;
    const Node& node = graph_.nodes[point.node];
    const TimeRange range = ranges_[point.node];
    return Bounded((point.ts < node.range.end
                        ? range.start + Scaled(point.ts - node.range.start, FactorOf(node))
                        : range.end) +
                   point.latency);
  }

  bool IsOvertaken(const Point& rival, Time ready, Time was_ready) const {
    return ranges_[rival.node].start > ready && graph_.nodes[rival.node].range.start <= was_ready;
  }

  // When the last that it awaits comes, now and as recorded.
  std::pair<Time, Time> Await(uint32_t number, Time from) {
    Time recorded = -kMaxTime;
    for (const Point& point : graph_.nodes[number].awaited) {
      const Time was_ready = std::exchange(recorded, std::max(recorded, point.ts + point.latency));
      if (point.grounds > options_.weakest || (point.is_rival && IsOvertaken(point, from, was_ready)))
        continue;
      const auto arrival = point.job == Graph::kNoNode || job_lengths_.empty()
                               ? std::pair(TimeOf(point), &point)
                               : AwaitAnyJob(number, point);
      if (arrival.first > from) std::tie(from, last_awaited_[number]) = arrival;
    }
    return {from, recorded};
  }

  void Place(uint32_t number, int depth = 0) {
    if (number == Graph::kNoNode || is_placed_[number] || depth > what_if::kMostInOneInstant) return;
    is_placed_[number] = true;
    const Node& node = graph_.nodes[number];
    Place(node.before, depth + 1);
    for (const Point& point : node.awaited) Place(point.node, depth + 1);
    TimeRange& range = ranges_[number];
    if (node.before != Graph::kNoNode) range.start = ranges_[node.before].end;
    if (HasSetLength(node)) {
      range.end = Bounded(range.start + Scaled(node.range.length(), FactorOf(node)));
      return;
    }
    const auto [ready, was_ready] = Await(number, node.kind >= Node::Kind::kWork ? range.start : -kMaxTime);
    if (node.kind == Node::Kind::kWait) {
      range.end = ready;
    } else if (node.kind == Node::Kind::kRefresh && node.refresh > 0) {
      const Duration slack = std::max<Duration>(0, node.range.end - was_ready) % node.refresh;
      range = {ready, Bounded(node.range.end + Scaled(node.refresh, std::ceil(Ratio(ready - was_ready - slack,
                                                                                    node.refresh))))};
    } else {
      if (node.kind != Node::Kind::kWork) range.start = Bounded(ready + node.range.start - was_ready);
      range.end = Bounded(range.start + Scaled(node.range.length(), FactorOf(node)));
    }
  }

  const Graph& graph_;
  ReplayOptions options_;
  std::vector<Duration> job_lengths_;
  std::vector<bool> is_reaped_;
  std::map<ThreadId, Runner> runners_;
  std::vector<TimeRange> ranges_;
  std::vector<const Point*> last_awaited_;
  std::vector<bool> is_placed_;
};

}  // namespace

Replayed Replay(const Graph& graph, ReplayOptions options) {
  const bool shares_slots = options.scales && !options.keeps_job_order && !graph.jobs.empty();
  std::vector<Duration> job_lengths;
  for (int run = 1;; ++run) {
    Replayer replayer(graph, options, std::move(job_lengths));
    replayer.Run();
    if (!shares_slots || run == what_if::kRunsForJobs) return replayer.FollowPath();
    job_lengths = replayer.JobLengths();
  }
}

}  // namespace stallscope

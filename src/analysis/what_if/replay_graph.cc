// From what each thread, GPU queue and display did to the graph of replay.h. What waited for what comes from
// analysis/graph.
#include <functional>
#include <set>

#include "analysis/basics/statistics.h"
#include "analysis/graph/graph.h"
#include "analysis/what_if/children.h"
#include "analysis/what_if/pools.h"
#include "analysis/what_if/replay.h"
#include "analysis/what_if/thresholds.h"
#include "base/sort.h"
#include "model/handovers.h"

namespace stallscope {
namespace {

using Node = Graph::Node;
using Point = Graph::Point;

class Builder {
 public:
  Builder(const Trace& trace, const Activities& activities, const Scaling& scaling, const PathTarget& target,
          const std::vector<Time>& turns, const Command* command)
      : trace_(trace),
        command_(command),
        handovers_(trace.handovers),
        activities_(activities),
        caps_(activities.caps()),
        scaling_(scaling),
        target_(target),
        process_(trace.threads[target.thread].process),
        turns_(turns),
        range_{turns.front(), target.range.end},
        period_(std::max(Median(Gaps(turns)), target.range.length())) {}

  Graph Build() {
    GatherThreads();
    if (command_ == nullptr) {
      graph_.presumed = PresumeJoins(trace_, thread_waits_, caps_.cadence(), range_.end, period_);
      std::ranges::copy(PresumeFramesInFlight(trace_, target_.thread, turns_, range_.end),
                        std::back_inserter(graph_.presumed));
    } else {
      FindReapings();
    }
    for (const PresumedJoin& join : graph_.presumed) stops_[join.waiter].insert(join.at);
    for (const FenceWait& wait : trace_.gpu.fence_waits) {
      if (IsUnblocked(wait)) stops_[wait.thread].insert(wait.range.end);
    }
    for (const auto& [thread, states] : states_) AddThread(thread, states);
    RebalancePools();
    AddJobs();
    AddFlips();
    for (const auto& [node, segment] : waiting_) TieWait(node, *segment);
    for (const PresumedJoin& join : graph_.presumed) {
      Point done = join.job == kNone<GpuJobId> ? PointAt(join.helper, join.done) : EndOf(join.job);
      done.grounds = join.grounds;
      AwaitAt(join.waiter, join.at, done);
    }
    for (const FenceWait& wait : trace_.gpu.fence_waits) {
      if (IsUnblocked(wait)) AwaitAt(wait.thread, wait.range.end, EndOf(wait.job));
    }
    TieChildren();
    graph_.start = PointAt(target_.thread, target_.range.start);
    graph_.end = PointAt(target_.thread, target_.range.end);
    return std::move(graph_);
  }

 private:
  // The target's process, and whoever they wait for in turn.
  void GatherThreads() {
    std::vector<ThreadId> pending{target_.thread};
    if (command_ != nullptr) pending = command_->threads();
    for (const Thread& thread : trace_.threads) {
      if (thread.process == process_ && process_ != kNone<ProcessId> && thread.start < range_.end &&
          (thread.end == kNoTime || thread.end > range_.start))
        pending.push_back(trace_.threads.IdOf(thread));
    }
    for (const Cpu& cpu : trace_.scheduling.cpus) {
      for (size_t row = cpu.wakes.CountBefore(range_.start); row < cpu.wakes.CountBefore(range_.end); ++row) {
        const Wake& wake = cpu.wakes.rows[row];
        if (wake.waker == target_.thread && wake.level == Level::kThread && command_ == nullptr)
          pending.push_back(wake.target);
      }
    }
    while (!pending.empty()) {
      const ThreadId thread = pending.back();
      pending.pop_back();
      if (thread == kNone<ThreadId> || thread == ThreadId::kIdle || states_.contains(thread)) continue;
      std::vector<Wait>& waits = thread_waits_[thread];
      for (const PathSegment& segment : states_[thread] = StatesOf(thread)) {
        if (segment.evidence == Evidence::kGpuJob)
          pending.push_back(trace_.gpu.jobs[static_cast<GpuJobId>(segment.detail)].thread);
        if (segment.evidence == Evidence::kFlip)
          pending.push_back(SourceOf(trace_, static_cast<FlipId>(segment.detail)).worker);
        if (segment.evidence != Evidence::kOtherThread || IsEndedByBystander(segment)) continue;
        const Wait wait = WaitOf(segment);
        if (wait.runnable != segment.range.end) continue;
        for (const Edge& edge : EdgesInto(trace_, EndOfWait{wait, CauseOf(trace_, wait)})) {
          if (edge.arrival.As<ThreadId>() == kNone<ThreadId>) continue;
          pending.push_back(edge.arrival.As<ThreadId>());
          waits.push_back(wait);
        }
      }
    }
  }

  // Such a wait takes as long whenever it begins.
  bool IsEndedByBystander(const PathSegment& segment) const {
    if (command_ == nullptr || segment.evidence != Evidence::kOtherThread) return false;
    const Wait wait = WaitOf(segment);
    return command_->IsBystander(wait, CauseOf(trace_, wait).waker);
  }

  void FindReapings() {
    std::map<ProcessId, const Command::Child*> children;
    for (const Command::Child& child : command_->children()) {
      if (child.life.end > range_.end) continue;
      children[trace_.threads[child.last].process] = &child;
      if (child.polled) polls_[child.parent].push_back(*child.polled);
    }
    for (auto& [parent, ranges] : polls_) JoinRanges(ranges);
    for (const auto& [thread, waits] : thread_waits_) {
      for (const Wait& wait : waits) {
        const ThreadId waker = CauseOf(trace_, wait).waker;
        const auto child = children.find(trace_.threads[waker].process);
        if (child != children.end() && IsOnItsWayOut(trace_, waker, wait.wake->ts))
          reapings_[child->second].emplace_back(thread, wait.runnable);
      }
    }
    for (const auto& [process, child] : children) {
      const Time at = reapings_.contains(child) ? kNoTime : FindReaping(trace_, *child);
      if (at == kNoTime || at > range_.end) continue;
      stops_[child->parent].insert(at);
      unblocked_reapings_[child] = at;
    }
  }

  void TieChildren() {
    if (command_ == nullptr) return;
    const std::set<ThreadId> runners = FindJobRunners(*command_);
    std::map<ThreadId, std::vector<const Command::Child*>> by_parent;
    for (const Command::Child& child : command_->children()) by_parent[child.parent].push_back(&child);
    for (const auto& [parent, children] : by_parent) {
      for (const Command::Child* child : children) {
        const Graph::Job job{parent, PointAt(parent, child->life.start),
                             PointAt(child->last, child->life.end)};
        const uint32_t number =
            runners.contains(parent) ? static_cast<uint32_t>(graph_.jobs.size()) : Graph::kNoNode;
        bool is_awaited = false;
        if (const auto at = unblocked_reapings_.find(child); at != unblocked_reapings_.end()) {
          Point end = job.end;
          end.job = number;
          if (child->polled) end.latency += child->polled->end - child->life.end;
          is_awaited = AwaitAt(parent, at->second, end);
        }
        for (const auto& [thread, ts] : reapings_[child]) {
          const uint32_t node = NodesAround(thread, ts).first;
          if (thread != parent || node == Graph::kNoNode || graph_.nodes[node].awaited.empty()) continue;
          graph_.nodes[node].awaited.front().job = number;
          is_awaited = true;
        }
        if (is_awaited && number != Graph::kNoNode) graph_.jobs.push_back(job);
      }
    }
  }

  // None is partly a limiter's.
  std::vector<PathSegment> StatesOf(ThreadId thread) const {
    if (command_ != nullptr) return FindOwnStates(trace_, thread, range_);
    std::vector<PathSegment> states;
    for (PathSegment rest : FindOwnStates(trace_, thread, range_)) {
      for (const Slack& slack : caps_.SlackIn(rest)) {
        for (const Time edge : {slack.range.start, slack.range.end}) {
          if (edge <= rest.range.start || edge >= rest.range.end) continue;
          states.emplace_back(rest).range.end = edge;
          rest.range.start = edge;
        }
      }
      states.push_back(rest);
    }
    return states;
  }

  const Slack* SlackOf(const PathSegment& segment) const {
    if (command_ != nullptr) return nullptr;
    const std::span<const Slack> slack = caps_.SlackIn(segment);
    return slack.empty() || (!slack.front().is_cap() && KeepsOwnTime(segment)) ? nullptr : &slack.front();
  }

  // A limiter counts from its last pause, or after an overrun from the start of the turn. Other threads' keep
  // their times.
  Point DeadlineOf(const PathSegment& segment) const {
    const Slack* slack = SlackOf(segment);
    if (slack == nullptr || segment.walked != target_.thread) return {.ts = segment.range.end};
    const auto turn = std::ranges::upper_bound(turns_, slack->range.start);
    if (slack->last_end == kNoTime && turn == turns_.begin()) return {.ts = segment.range.end};
    return PointAt(segment.walked, slack->last_end == kNoTime ? turn[-1] : slack->last_end);
  }

  Wait WaitOf(const PathSegment& segment) const {
    return WaitBefore(trace_, segment.walked,
                      trace_.scheduling.RunsThrough(segment.walked, segment.range.end - 1));
  }

  // A call can wait for several streams, of which only the last holds it up.
  bool IsUnblocked(const FenceWait& wait) const {
    if (wait.job == kNone<GpuJobId> || !states_.contains(wait.thread)) return false;
    const Time ended = trace_.gpu.jobs[wait.job].ended;
    if (handovers_.IsOnStream(wait.job))
      return range_.start < wait.range.end && wait.range.end <= range_.end && ended <= wait.range.end;
    return range_.Contains(wait.range.end) && ended != kNoTime && ended <= wait.range.start;
  }

  // Whoever shares a core in turns takes as long as the other's work allows.
  double FactorOfContention(const PathSegment& segment) const {
    // Where the holders are only a sample, this one is known to have held the core in the middle.
    const double holder =
        scaling_.OfWorkAt(segment.thread, segment.range.start + segment.range.length() / 2 + 1);
    const bool takes_turns = segment.evidence == Evidence::kPreempted &&
                             segment.priority == segment.walked_priority &&
                             trace_.threads[segment.thread].process != process_;
    return holder == 1 && takes_turns ? scaling_.OfWorkAt(segment.walked, segment.range.end) : holder;
  }

  // It ends at a time of its own, whenever it began.
  bool KeepsOwnTime(const PathSegment& segment) const {
    return command_ == nullptr && segment.walked != target_.thread &&
           segment.evidence != Evidence::kDiskRequest &&
           (segment.range.length() > Scaled(period_, what_if::kIdleWait) ||
            segment.range.start == range_.start) &&
           scaling_.OfZonesAt(segment.walked, segment.range.end) == 1;
  }

  Node NodeOf(const PathSegment& segment) const {
    Node node{Node::Kind::kWork, segment.range, activities_.Of(segment, process_), segment.thread};
    if (IsEndedByBystander(segment)) return node;
    if (const auto polls = polls_.find(segment.walked);
        polls != polls_.end() && OverlapsAny(polls->second, segment.range)) {
      node.factor = 0;  // The wait for the child follows.
    } else if (caps_.IsPacers(segment)) {
      node.kind = Node::Kind::kWait;
      node.activity.kind = Activity::Kind::kCap;
    } else if (const Slack* slack = SlackOf(segment)) {
      node.kind = Node::Kind::kWait;
      node.limiter = slack->rhythm;
      node.factor = scaling_.OfZonesAt(segment.walked, segment.range.end);
      if (slack->is_cap()) node.activity = activities_.CapIn(slack->zone, segment.walked);
    } else if (segment.state == PathState::kContention) {
      node.factor = FactorOfContention(segment);
    } else if (segment.state == PathState::kRunning || segment.state == PathState::kInterrupt ||
               segment.evidence == Evidence::kNotCovered) {
      node.factor = scaling_.OfWorkAt(segment.walked, segment.range.end);
    } else if (segment.state == PathState::kGpu || segment.state == PathState::kVsync ||
               segment.evidence == Evidence::kOtherThread || segment.evidence == Evidence::kDiskRequest ||
               (segment.state != PathState::kReady && KeepsOwnTime(segment))) {
      node.kind = Node::Kind::kWait;
    } else if (segment.state == PathState::kSleep || segment.state == PathState::kIo) {
      node.factor = scaling_.OfZonesAt(segment.walked, segment.range.end);
    }
    return node;
  }

  uint32_t Add(Node node) {
    graph_.nodes.push_back(std::move(node));
    return static_cast<uint32_t>(graph_.nodes.size() - 1);
  }

  void AddThread(ThreadId thread, const std::vector<PathSegment>& states) {
    std::vector<uint32_t>& own = nodes_of_[thread];
    const auto append = [&](Node node) {
      node.before = own.empty() ? Graph::kNoNode : own.back();
      own.push_back(Add(std::move(node)));
    };
    const std::set<Time>& stops = stops_[thread];
    for (const PathSegment& segment : states) {
      Node node = NodeOf(segment);
      for (auto stop = stops.upper_bound(segment.range.start);
           stop != stops.end() && *stop <= segment.range.end && node.kind == Node::Kind::kWork; ++stop) {
        node.range.end = *stop;
        append(node);
        append({Node::Kind::kWait, {*stop, *stop}, node.activity, thread});
        node.range = {*stop, segment.range.end};
      }
      if (node.range.empty()) continue;
      append(node);
      if (node.kind == Node::Kind::kWait) waiting_.emplace_back(own.back(), &segment);
    }
  }

  std::vector<Node*> NodesWithin(ThreadId thread, TimeRange range) {
    const std::vector<uint32_t>& own = nodes_of_.at(thread);
    std::vector<Node*> nodes;
    for (auto node = std::ranges::upper_bound(own, range.start, {},
                                              [&](uint32_t each) { return graph_.nodes[each].range.end; });
         node != own.end() && graph_.nodes[*node].range.start < range.end; ++node)
      nodes.push_back(&graph_.nodes[*node]);
    return nodes;
  }

  void RebalancePools() {
    std::vector<ThreadId> threads;
    for (const auto& [thread, nodes] : nodes_of_) {
      if (trace_.threads[thread].process == process_) threads.push_back(thread);
    }
    const auto new_length = [this](ThreadId thread, TimeRange range) {
      Duration length = 0;
      for (const Node* node : NodesWithin(thread, range))
        length = CappedSum(length, Scaled(node->range.ClippedTo(range).length(), node->factor));
      return length;
    };
    for (const std::vector<Shift>& batch : FindBatches(trace_, threads, target_.thread, range_)) {
      if (std::ranges::all_of(batch, [&](const Shift& shift) {
            return new_length(shift.worker, shift.range()) == shift.range().length();
          }))
        continue;
      const std::vector<Duration> lengths = ShareOut(batch, new_length);
      for (size_t i = 0; i < batch.size(); ++i) {
        const Duration unshared = new_length(batch[i].worker, batch[i].range());
        for (Node* node : NodesWithin(batch[i].worker, batch[i].range()))
          node->factor = unshared > 0 ? node->factor * Ratio(lengths[i], unshared)
                                      : Ratio(lengths[i], batch[i].range().length());
        graph_.rebalances_pool = graph_.rebalances_pool || std::abs(lengths[i] - unshared) >
                                                               Scaled(period_, what_if::kWorthTellingOfPool);
      }
    }
  }

  // The last of the thread's nodes that ends by `ts`, and the one after it.
  std::pair<uint32_t, uint32_t> NodesAround(ThreadId thread, Time ts) const {
    const std::vector<uint32_t>& own = nodes_of_.at(thread);
    const auto after =
        std::ranges::upper_bound(own, ts, {}, [&](uint32_t node) { return graph_.nodes[node].range.end; });
    return {after == own.begin() ? Graph::kNoNode : *std::prev(after),
            after == own.end() ? Graph::kNoNode : *after};
  }

  // A thread outside the graph keeps in step with the target's.
  Point PointAt(ThreadId thread, Time ts) const {
    const auto [ended, current] = NodesAround(nodes_of_.contains(thread) ? thread : target_.thread, ts);
    if (current != Graph::kNoNode && graph_.nodes[current].kind == Node::Kind::kWork &&
        graph_.nodes[current].range.start < ts)
      return {current, ts};
    if (ended == Graph::kNoNode) return {.ts = ts};
    return {ended, graph_.nodes[ended].range.end, ts - graph_.nodes[ended].range.end};
  }

  // False if the thread has no wait there.
  bool AwaitAt(ThreadId thread, Time ts, Point awaited) {
    const auto [ended, current] = NodesAround(thread, ts);
    const uint32_t node = ended != Graph::kNoNode && graph_.nodes[ended].range.end == ts ? ended : current;
    if (node == Graph::kNoNode || graph_.nodes[node].kind != Node::Kind::kWait) return false;
    graph_.nodes[node].awaited.push_back(awaited);
    return true;
  }

  Point EndOf(GpuJobId job) const {
    const Time ended = trace_.gpu.jobs[job].ended;
    return jobs_.contains(job) ? Point{jobs_.at(job), ended} : Point{.ts = ended};
  }

  // What is not in the graph keeps its time.
  Point PointOf(const Edge& edge) const {
    const Arrival& arrival = edge.arrival;
    if (const auto thread = arrival.As<ThreadId>(); thread != kNone<ThreadId>)
      return PointAt(thread, arrival.ts);
    Point point{.ts = arrival.ts, .is_rival = edge.is_rival};
    if (const auto job = jobs_.find(arrival.As<GpuJobId>()); job != jobs_.end()) point.node = job->second;
    if (const auto flip = flips_.find(arrival.As<FlipId>()); flip != flips_.end()) point.node = flip->second;
    point.is_rival = point.is_rival && point.node != Graph::kNoNode;
    return point;
  }

  // Rivals come last, since whether one is overtaken depends on the rest.
  std::vector<Point> AwaitedByJob(GpuJobId id) const {
    const Time started = trace_.gpu.jobs[id].started;
    std::vector<Point> awaited;
    bool is_submitted = false;
    for (Edge edge : EdgesInto(trace_, StartOfJob{id, started})) {
      if (edge.kind == EdgeKind::kSubmission) {
        is_submitted = true;
        // A stream's backlog from before the graph cannot be done any earlier than that begins.
        if (handovers_.IsOnStream(id))
          edge.arrival.ts = std::max(edge.arrival.ts, std::min(range_.start, started));
      }
      awaited.push_back(PointOf(edge));
    }
    if (!is_submitted) {
      const GpuJob& job = trace_.gpu.jobs[id];
      const Time given = handovers_.IsOnStream(id) ? std::max(job.queued, range_.start) : job.submitted;
      awaited.push_back(PointAt(job.thread, given == kNoTime ? started : std::min(given, started)));
    }
    std::ranges::stable_partition(awaited, std::logical_not(), &Point::is_rival);
    return awaited;
  }

  void AddJobs() {
    const Gpu& gpu = trace_.gpu;
    const auto ended = [&](GpuJobId job) { return gpu.jobs[job].ended; };
    // By a GPU clock that is ahead, a job ends after the wait for it.
    Time until = range_.end;
    for (const auto& [node, segment] : waiting_) {
      if (segment->evidence == Evidence::kGpuJob)
        until = std::max(until, ended(static_cast<GpuJobId>(segment->detail)));
    }
    for (const GpuQueue& queue : gpu.queues) {
      for (auto id = std::ranges::upper_bound(queue.jobs, range_.start, {}, ended);
           id != queue.jobs.end() && ended(*id) <= until; ++id) {
        const GpuJob& job = gpu.jobs[*id];
        jobs_[*id] = Add(
            {Node::Kind::kJob, {job.started, job.ended}, activities_.Of(job), job.thread, scaling_.Of(job)});
      }
    }
    for (const auto& [id, node] : jobs_) graph_.nodes[node].awaited = AwaitedByJob(id);
  }

  // Its period is 0 if `ts` is no vsync, as with a flip that tears, or if the display waits for its pictures.
  Node RefreshAt(DisplayId display, Time ts) const {
    const Display& row = trace_.gpu.displays[display];
    const std::vector<Time>& vsyncs = row.vsyncs;
    Node node{Node::Kind::kRefresh, {ts, ts}, {Activity::Kind::kVsync, 0, Index(display)}};
    const auto vsync = std::ranges::lower_bound(vsyncs, ts - what_if::kNearVsync);
    if (vsync != vsyncs.end() && *vsync < ts + what_if::kNearVsync && vsyncs.size() > 1 && !row.is_variable) {
      const Duration gap = vsync == vsyncs.begin() ? vsync[1] - vsync[0] : vsync[0] - vsync[-1];
      // The vsyncs between may not have been logged.
      node.refresh = row.period > 0 && gap > row.period + row.period / 2 ? row.period : gap;
    }
    return node;
  }

  void AddFlips() {
    std::map<DisplayId, Point> last_shown;
    for (const Flip& flip : trace_.gpu.flips) {
      if (flip.shown <= range_.start || flip.shown > range_.end) continue;
      const FlipSource source = SourceOf(trace_, trace_.gpu.flips.IdOf(flip));
      if (source.ready == kNoTime) continue;
      Node node = RefreshAt(flip.display, flip.shown);
      node.thread = source.thread;
      for (const Edge& edge : EdgesInto(trace_, FlipIsReady{trace_.gpu.flips.IdOf(flip), source}))
        node.awaited.push_back(PointOf(edge));
      if (node.awaited.empty()) node.awaited.push_back(PointAt(target_.thread, source.ready));
      // A display shows one flip a refresh, also where the one ahead held nothing up.
      if (const auto last = last_shown.find(flip.display);
          last != last_shown.end() && last->second.ts < flip.shown)
        node.awaited.push_back(last->second);
      flips_[trace_.gpu.flips.IdOf(flip)] = Add(std::move(node));
      last_shown[flip.display] = {static_cast<uint32_t>(graph_.nodes.size() - 1), flip.shown,
                                  what_if::kBetweenFlips};
    }
  }

  Point AwaitedBy(uint32_t number, const PathSegment& segment) {
    const Time end = segment.range.end;
    if (caps_.IsPacers(segment) || graph_.nodes[number].limiter != nullptr) return DeadlineOf(segment);
    if (segment.evidence == Evidence::kFlip && flips_.contains(static_cast<FlipId>(segment.detail)))
      return {flips_.at(static_cast<FlipId>(segment.detail)),
              trace_.gpu.flips[static_cast<FlipId>(segment.detail)].shown};
    if (segment.state == PathState::kVsync) {
      Node refresh = RefreshAt(static_cast<DisplayId>(graph_.nodes[number].activity.place), end);
      refresh.awaited.push_back(PointAt(segment.walked, segment.range.start));
      return {Add(std::move(refresh)), end};
    }
    if (segment.evidence == Evidence::kGpuJob) return EndOf(static_cast<GpuJobId>(segment.detail));
    if (segment.evidence == Evidence::kDiskRequest) {
      ThreadId thread = segment.walked;
      Time issued = segment.range.start;
      for (const Edge& edge : EdgesInto(trace_, StartOfRequest{static_cast<DiskRequestId>(segment.detail)})) {
        const Arrival& from = edge.arrival;
        if (from.ts > range_.start && from.ts < end && nodes_of_.contains(from.As<ThreadId>()))
          std::tie(thread, issued) = std::pair(from.As<ThreadId>(), from.ts);
      }
      Node read{Node::Kind::kJob,
                {issued, end},
                graph_.nodes[number].activity,
                thread,
                scaling_.OfZonesAt(thread, issued + 1)};
      read.awaited.push_back(PointAt(thread, issued));
      return {Add(std::move(read)), end};
    }
    const std::vector<Edge> edges = EdgesIntoEndOf(segment);
    // A thread that only passed a fence on was not what was awaited.
    if (const auto fence = std::ranges::find(edges, EdgeKind::kFence, &Edge::kind); fence != edges.end())
      return EndOf(fence->arrival.As<GpuJobId>());
    if (const Edge* last = LastOf(edges); last != nullptr && last->arrival.ts <= end) return PointOf(*last);
    return PointAt(target_.thread, segment.walked == target_.thread ? segment.range.start : end);
  }

  std::vector<Edge> EdgesIntoEndOf(const PathSegment& segment) const {
    if (const ThreadStalls* stalls = handovers_.StallsOf(segment.walked)) {
      const Stall* stall = StallBefore(stalls->for_threads, segment.range.end);
      if (stall != nullptr && stall->range.end == segment.range.end)
        return EdgesInto(trace_, EndOfStall{*stall});
    }
    const Wait wait = WaitOf(segment);
    if (segment.evidence != Evidence::kOtherThread || !wait.wake || wait.wake->ts > segment.range.end)
      return {};
    return EdgesInto(trace_, EndOfWait{wait, CauseOf(trace_, wait)});
  }

  void TieWait(uint32_t number, const PathSegment& segment) {
    Point awaited = AwaitedBy(number, segment);
    awaited.latency = segment.range.end - awaited.ts;
    graph_.nodes[number].awaited.push_back(awaited);
  }

  const Trace& trace_;
  const Command* command_;
  const Handovers& handovers_;
  const Activities& activities_;
  const Caps& caps_;
  const Scaling& scaling_;
  const PathTarget& target_;
  ProcessId process_;
  const std::vector<Time>& turns_;
  TimeRange range_;
  Duration period_;
  Graph graph_;
  std::map<ThreadId, std::vector<PathSegment>> states_;
  std::map<ThreadId, std::vector<Wait>> thread_waits_;
  std::map<ThreadId, std::set<Time>> stops_;  // Where it waited without having to block.
  std::map<ThreadId, std::vector<uint32_t>> nodes_of_;
  std::vector<std::pair<uint32_t, const PathSegment*>> waiting_;
  // The ends of the waits that each child's exit ended; or else where its parent found it gone.
  std::map<const Command::Child*, std::vector<std::pair<ThreadId, Time>>> reapings_;
  std::map<const Command::Child*, Time> unblocked_reapings_;
  std::map<ThreadId, std::vector<TimeRange>> polls_;
  std::map<GpuJobId, uint32_t> jobs_;
  std::map<FlipId, uint32_t> flips_;
};

}  // namespace

Graph BuildGraph(const Trace& trace, const Activities& activities, const Scaling& scaling,
                 const PathTarget& target, const std::vector<Time>& turns, const Command* command) {
  Graph graph = Builder(trace, activities, scaling, target, turns, command).Build();
  std::vector<std::pair<Time, uint32_t>> decided;
  decided.reserve(graph.nodes.size());
  for (const Graph::Node& node : graph.nodes)
    decided.emplace_back(node.kind == Graph::Node::Kind::kWork ? node.range.start : node.range.end,
                         decided.size());
  SortRuns(decided, &std::pair<Time, uint32_t>::first);
  graph.order.reserve(decided.size());
  for (const auto& [ts, number] : decided) graph.order.push_back(number);
  return graph;
}

}  // namespace stallscope

// From what each thread, GPU queue and display did to the graph of replay.h.
#include <set>

#include "analysis/basics/statistics.h"
#include "analysis/graph/flips.h"
#include "analysis/path/walker.h"
#include "analysis/what_if/pools.h"
#include "analysis/what_if/replay.h"

namespace stallscope {
namespace {

using Node = Graph::Node;
using Point = Graph::Point;

class Builder {
 public:
  Builder(const Trace& trace, const Activities& activities, const Scaling& scaling, const PathTarget& target,
          const std::vector<Time>& turns)
      : trace_(trace),
        handovers_(trace.handovers),
        activities_(activities),
        scaling_(scaling),
        target_(target),
        process_(trace.threads[target.thread].process),
        turns_(turns),
        range_{turns.front(), target.range.end},
        period_(std::max(Median(Gaps(turns)), target.range.length())) {}

  Graph Build() {
    GatherThreads();
    graph_.presumed = PresumeJoins(trace_, thread_waits_, range_.end, period_);
    std::ranges::copy(PresumeFramesInFlight(trace_, target_.thread, turns_, range_.end),
                      std::back_inserter(graph_.presumed));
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
      done.is_presumed = true;
      AwaitAt(join.waiter, join.at, done);
    }
    for (const FenceWait& wait : trace_.gpu.fence_waits) {
      if (IsUnblocked(wait)) AwaitAt(wait.thread, wait.range.end, EndOf(wait.job));
    }
    graph_.start = PointAt(target_.thread, target_.range.start);
    graph_.end = PointAt(target_.thread, target_.range.end);
    return std::move(graph_);
  }

 private:
  // The target's process, and whoever they wait for in turn.
  void GatherThreads() {
    std::vector<ThreadId> pending{target_.thread};
    for (const Thread& thread : trace_.threads) {
      if (thread.process == process_ && process_ != kNone<ProcessId> && thread.start < range_.end &&
          (thread.end == kNoTime || thread.end > range_.start))
        pending.push_back(trace_.threads.IdOf(thread));
    }
    for (const Cpu& cpu : trace_.scheduling.cpus) {
      for (size_t row = cpu.wakes.CountBefore(range_.start); row < cpu.wakes.CountBefore(range_.end); ++row) {
        const Wake& wake = cpu.wakes.rows[row];
        if (wake.waker == target_.thread && wake.level == Level::kThread) pending.push_back(wake.target);
      }
    }
    while (!pending.empty()) {
      const ThreadId thread = pending.back();
      pending.pop_back();
      if (thread == kNone<ThreadId> || thread == ThreadId::kIdle || states_.contains(thread)) continue;
      std::vector<Wait>& waits = thread_waits_[thread];
      for (const PathSegment& segment : states_[thread] = FindOwnStates(trace_, thread, range_)) {
        if (segment.evidence == Evidence::kGpuJob)
          pending.push_back(trace_.gpu.jobs[static_cast<GpuJobId>(segment.detail)].thread);
        if (segment.evidence == Evidence::kFlip)
          pending.push_back(SourceOf(trace_, static_cast<FlipId>(segment.detail)).worker);
        if (segment.evidence != Evidence::kOtherThread) continue;
        if (const Wait wait = WaitOf(segment); wait.wake && wait.runnable == segment.range.end)
          pending.push_back(waits.emplace_back(wait).wake->wake.waker);
      }
    }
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
    return segment.walked != target_.thread && segment.evidence != Evidence::kDiskRequest &&
           (segment.range.length() > period_ / 2 || segment.range.start == range_.start) &&
           scaling_.OfZonesAt(segment.walked, segment.range.end) == 1;
  }

  Node NodeOf(const PathSegment& segment) const {
    Node node{Node::Kind::kWork, segment.range, activities_.Of(segment, process_), segment.thread};
    if (segment.state == PathState::kContention) {
      node.factor = FactorOfContention(segment);
    } else if (segment.state == PathState::kRunning || segment.state == PathState::kInterrupt ||
               segment.evidence == Evidence::kNotCovered) {
      node.factor = scaling_.OfWorkAt(segment.walked, segment.range.end);
    } else if (segment.state == PathState::kSleep && activities_.caps().PeriodOf(segment, true) > 0) {
      node.kind = Node::Kind::kWait;
      node.activity.kind = Activity::Kind::kCap;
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
        graph_.rebalances_pool = graph_.rebalances_pool || std::abs(lengths[i] - unshared) > period_ / 50;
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

  void AwaitAt(ThreadId thread, Time ts, Point awaited) {
    const auto [ended, current] = NodesAround(thread, ts);
    const uint32_t node = ended != Graph::kNoNode && graph_.nodes[ended].range.end == ts ? ended : current;
    if (node != Graph::kNoNode && graph_.nodes[node].kind == Node::Kind::kWait)
      graph_.nodes[node].awaited.push_back(awaited);
  }

  Point EndOf(GpuJobId job) const {
    const Time ended = trace_.gpu.jobs[job].ended;
    return jobs_.contains(job) ? Point{jobs_.at(job), ended} : Point{.ts = ended};
  }

  // Its launch, and the job ahead of it: that one's end, or the moment at which it let this one overlap it.
  std::vector<Point> AwaitedOnStream(GpuJobId id) const {
    const GpuJob& job = trace_.gpu.jobs[id];
    std::vector<Point> awaited{job.queued <= range_.start ? Point{.ts = std::min(range_.start, job.started)}
                                                          : PointAt(job.thread, job.queued)};
    if (const GpuJobId ahead = JobAheadOf(trace_.gpu, id, job.started); ahead != kNone<GpuJobId>) {
      awaited.push_back(EndOf(ahead));
      awaited.back().ts = std::min(awaited.back().ts, job.started);
    }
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
      std::map<GpuContextId, GpuJobId> last_of_context;
      const auto first = std::ranges::upper_bound(queue.jobs, range_.start, {}, ended);
      for (auto id = first; id != queue.jobs.end() && ended(*id) <= until; ++id) {
        const GpuJob& job = gpu.jobs[*id];
        Node node{
            Node::Kind::kJob, {job.started, job.ended}, activities_.Of(job), job.thread, scaling_.Of(job)};
        if (handovers_.IsOnStream(*id)) {
          jobs_[*id] = Add(std::move(node));
          continue;
        }
        node.awaited.push_back(PointAt(
            job.thread, job.submitted == kNoTime ? job.started : std::min(job.submitted, job.started)));
        const GpuJobId own = std::exchange(last_of_context.try_emplace(job.context, *id).first->second, *id);
        if (own != *id && ended(own) <= job.started) node.awaited.push_back(EndOf(own));
        if (id != first && *std::prev(id) != own && ended(*std::prev(id)) <= job.started)
          node.awaited.emplace_back(EndOf(*std::prev(id))).is_rival =
              !AreOfOneProgram(job, gpu.jobs[*std::prev(id)]);
        jobs_[*id] = Add(std::move(node));
      }
    }
    for (const auto& [id, node] : jobs_) {
      std::vector<Point>& awaited = graph_.nodes[node].awaited;
      if (handovers_.IsOnStream(id)) awaited = AwaitedOnStream(id);
      for (const GpuDependency& dependency :
           std::ranges::equal_range(gpu.dependencies, id, {}, &GpuDependency::job)) {
        if (ended(dependency.awaited) != kNoTime && ended(dependency.awaited) <= gpu.jobs[id].started)
          awaited.insert(awaited.begin(), EndOf(dependency.awaited));
      }
    }
  }

  // Its period is 0 if `ts` is no vsync, as with a flip that tears.
  Node RefreshAt(DisplayId display, Time ts) const {
    const std::vector<Time>& vsyncs = trace_.gpu.displays[display].vsyncs;
    Node node{Node::Kind::kRefresh, {ts, ts}, {Activity::Kind::kVsync, 0, Index(display)}};
    const auto vsync = std::ranges::lower_bound(vsyncs, ts - kMillisecond / 2);
    if (vsync != vsyncs.end() && *vsync < ts + kMillisecond / 2 && vsyncs.size() > 1)
      node.refresh = vsync == vsyncs.begin() ? vsync[1] - vsync[0] : vsync[0] - vsync[-1];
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
      node.awaited.push_back(source.worker != kNone<ThreadId> ? PointAt(source.worker, source.ready)
                                                              : PointAt(source.thread, source.requested));
      if (source.job != kNone<GpuJobId>) node.awaited.push_back(EndOf(source.job));
      if (const auto last = last_shown.find(flip.display);
          last != last_shown.end() && last->second.ts < flip.shown)
        node.awaited.push_back(last->second);
      flips_[trace_.gpu.flips.IdOf(flip)] = Add(std::move(node));
      last_shown[flip.display] = {static_cast<uint32_t>(graph_.nodes.size() - 1), flip.shown,
                                  kMillisecond / 4};
    }
  }

  Point AwaitedBy(uint32_t number, const PathSegment& segment) {
    const Time end = segment.range.end;
    if (graph_.nodes[number].activity.kind == Activity::Kind::kCap) return {.ts = end};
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
      const DiskRequest& request = trace_.disk_requests[static_cast<DiskRequestId>(segment.detail)];
      const bool is_known =
          request.issued > range_.start && request.issued < end && nodes_of_.contains(request.thread);
      const auto [thread, issued] = is_known ? std::pair(request.thread, request.issued)
                                             : std::pair(segment.walked, segment.range.start);
      Node read{Node::Kind::kJob,
                {issued, end},
                graph_.nodes[number].activity,
                thread,
                scaling_.OfZonesAt(thread, issued + 1)};
      read.awaited.push_back(PointAt(thread, issued));
      return {Add(std::move(read)), end};
    }
    if (const ThreadStalls* stalls = handovers_.StallsOf(segment.walked)) {
      const Stall* stall = StallBefore(stalls->for_threads, end);
      if (stall != nullptr && stall->range.end == end) return PointAt(stall->waker, end);
    }
    const Wait wait = WaitOf(segment);
    if (segment.evidence != Evidence::kOtherThread || !wait.wake || wait.wake->ts > end)
      return PointAt(target_.thread, segment.walked == target_.thread ? segment.range.start : end);
    const WakeCause cause = CauseOf(trace_, wait);
    return cause.evidence == Evidence::kGpuJob ? EndOf(static_cast<GpuJobId>(cause.detail))
                                               : PointAt(wait.wake->wake.waker, wait.wake->ts);
  }

  void TieWait(uint32_t number, const PathSegment& segment) {
    Point awaited = AwaitedBy(number, segment);
    awaited.latency = segment.range.end - awaited.ts;
    graph_.nodes[number].awaited.push_back(awaited);
  }

  const Trace& trace_;
  const Handovers& handovers_;
  const Activities& activities_;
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
  std::map<GpuJobId, uint32_t> jobs_;
  std::map<FlipId, uint32_t> flips_;
};

}  // namespace

Graph BuildGraph(const Trace& trace, const Activities& activities, const Scaling& scaling,
                 const PathTarget& target, const std::vector<Time>& turns) {
  return Builder(trace, activities, scaling, target, turns).Build();
}

}  // namespace stallscope

#include "import/common/thread_stalls.h"

#include <map>

namespace stallscope {
namespace {

std::span<const Zone> OutermostZones(const Trace& trace, ThreadId thread) {
  const auto& levels = trace.zones.LevelsOf(thread);
  return levels.empty() ? std::span<const Zone>() : levels.front();
}

// A thread that was in no zone when a flow was sent to it, and took the flow up in its next, waited for that.
void FollowFlows(const Trace& trace, Handovers& handovers) {
  std::map<const Zone*, Stall> stalls;
  for (const Flow& flow : handovers.flows) {
    if (flow.from == flow.to || handovers.threads[Index(flow.to)].drives_gpu) continue;
    const std::span<const Zone> zones = OutermostZones(trace, flow.to);
    const auto next =
        std::ranges::lower_bound(zones, flow.sent, {}, [](const Zone& zone) { return zone.range.start; });
    if (next == zones.end() || flow.received > next->range.end) continue;
    const Zones::Piece idle = trace.zones.InnermostBefore(flow.to, next->range.start);
    const Time since = std::max(idle.since, trace.info.range.start - 1);
    if (idle.zone == kNone<ZoneId> && since < flow.sent)
      stalls[&*next] = {.range = {since, flow.sent}, .resumed = next->range.start, .waker = flow.from};
  }
  for (const auto& [zone, stall] : stalls)
    handovers.threads[Index(zone->thread)].for_threads.push_back(stall);
}

bool RunsBackwardPasses(const Trace& trace, ThreadId thread) {
  const Thread& row = trace.threads[thread];
  if (row.tid == trace.PidOf(thread)) return false;
  return trace.strings[row.name].find("pt_autograd") != std::string::npos ||
         std::ranges::any_of(OutermostZones(trace, thread), [&](const Zone& zone) {
           const std::string& name = trace.strings[zone.name];
           return name.starts_with("autograd::") || name.find("Backward") != std::string::npos;
         });
}

// backward() blocks while a thread for each device does the work, and nothing records that. It shows as a
// stretch in which the workers have zones and the caller neither begins nor ends one.
void FollowBackwardPasses(const Trace& trace, ThreadId caller, const std::vector<ThreadId>& workers,
                          Handovers& handovers) {
  std::map<Time, std::map<ThreadId, TimeRange>> passes;  // By the caller's last sign of life.
  for (const ThreadId worker : workers) {
    for (const Zone& zone : OutermostZones(trace, worker)) {
      const Time quiet_since = trace.zones.InnermostBefore(caller, zone.range.end).since;
      if (quiet_since != kNoTime && quiet_since <= zone.range.start && !zone.range.empty())
        passes[quiet_since].try_emplace(worker, zone.range).first->second.Include(zone.range);
    }
  }
  ThreadStalls& own = handovers.threads[Index(caller)];
  for (const auto& [quiet_since, shifts] : passes) {
    Stall pass{.range = kNoRange, .inferred = true};
    for (const auto& [worker, range] : shifts) {
      if (range.end > pass.range.end) pass.waker = worker;
      pass.range.Include(range);
    }
    pass.resumed = pass.range.end;
    const Stall* in_call = StallBefore(own.for_jobs, pass.range.end);
    if (in_call != nullptr && in_call->resumed > pass.range.start) continue;
    own.for_threads.push_back(pass);
    for (const auto& [worker, range] : shifts) {
      const Zones::Piece before = trace.zones.InnermostBefore(worker, range.start);
      const Time since = std::max(before.since, trace.info.range.start - 1);
      if (before.zone == kNone<ZoneId> && since < pass.range.start) {
        handovers.threads[Index(worker)].for_threads.push_back(
            {.range = {since, pass.range.start}, .resumed = range.start, .waker = caller, .inferred = true});
      }
    }
  }
}

}  // namespace

void FindThreadStalls(const Trace& trace, Handovers& handovers) {
  handovers.threads.resize(trace.threads.size());
  std::ranges::stable_sort(handovers.flows, {}, &Flow::sent);
  FollowFlows(trace, handovers);
  struct Crew {
    std::vector<ThreadId> callers;
    std::vector<ThreadId> workers;
  };
  std::map<ProcessId, Crew> crews;
  for (const Thread& thread : trace.threads) {
    const ThreadId id = trace.threads.IdOf(thread);
    if (!handovers.threads[Index(id)].drives_gpu) continue;
    Crew& crew = crews[thread.process];
    (RunsBackwardPasses(trace, id) ? crew.workers : crew.callers).push_back(id);
  }
  const auto count_zones = [&](ThreadId thread) {
    size_t count = 0;
    for (const std::span<const Zone> level : trace.zones.LevelsOf(thread)) count += level.size();
    return count;
  };
  for (const auto& [process, crew] : crews) {
    if (!crew.callers.empty())
      FollowBackwardPasses(trace, std::ranges::max(crew.callers, {}, count_zones), crew.workers, handovers);
  }
}

}  // namespace stallscope

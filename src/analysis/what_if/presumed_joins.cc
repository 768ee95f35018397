#include "analysis/what_if/presumed_joins.h"

#include <set>

#include "analysis/basics/names.h"
#include "analysis/basics/statistics.h"
#include "analysis/what_if/join_grounds.h"
#include "analysis/what_if/thresholds.h"
#include "model/handovers.h"

namespace stallscope {
namespace {

class Presumer {
 public:
  Presumer(const Trace& trace, const std::map<ThreadId, std::vector<Wait>>& waits, Time until,
           Duration period)
      : trace_(trace), waits_(waits), until_(until), period_(period) {
    for (const auto& [thread, own] : waits) {
      for (const Wait& wait : own) {
        const ZoneId zone = trace.zones.InnermostBefore(thread, wait.runnable).zone;
        if (zone != kNone<ZoneId>) blocking_zones_.emplace(thread, trace.zones.all[zone].name);
      }
    }
  }

  // `handovers` are the helper's waits that `waiter` ended.
  std::vector<PresumedJoin> JoinsOf(ThreadId waiter, ThreadId helper,
                                    const std::vector<const Wait*>& handovers) const {
    std::vector<PresumedJoin> joins;
    Duration out_of_step = 0;
    for (size_t i = 0; i < handovers.size(); ++i) {
      const Time given = handovers[i]->wake->ts;
      const bool is_last = i + 1 == handovers.size();
      const Time next = is_last ? until_ : handovers[i + 1]->wake->ts;
      const Time done = is_last ? LastRunningBefore(helper, until_) : handovers[i + 1]->since;
      if (done - given > period_ || next - given > Scaled(period_, what_if::kLongestHandOverGap)) {
        ++out_of_step;
      } else if (done > given && done < next && !ToldOfIt(waiter, helper, done)) {
        joins.push_back({waiter, JoinPoint(waiter, given, done, next), helper, done});
      }
    }
    if (Ratio(out_of_step, std::ssize(handovers)) > what_if::kOutOfStepShare) joins.clear();
    return joins;
  }

 private:
  // `ts` itself if it is still busy then.
  Time LastRunningBefore(ThreadId thread, Time ts) const {
    const Wait wait = WaitBefore(trace_, thread, trace_.scheduling.RunsThrough(thread, ts));
    const bool is_done =
        wait.since < ts &&
        (wait.runnable == kNoTime || (wait.runnable > ts && CauseOf(trace_, wait).waker != kNone<ThreadId>));
    return is_done ? wait.since : ts;
  }

  std::span<const Wait> WaitsEndingFrom(ThreadId thread, Time ts) const {
    const std::vector<Wait>& waits = waits_.at(thread);
    return {std::ranges::lower_bound(waits, ts, {}, &Wait::runnable), waits.end()};
  }

  // The helper woke the waiter as it finished, so the trace has the wait itself.
  bool ToldOfIt(ThreadId waiter, ThreadId helper, Time done) const {
    for (const Wait& wait : WaitsEndingFrom(waiter, done - what_if::kTidyingUp)) {
      if (wait.wake->ts > done) break;
      if (wait.wake->wake.waker == helper) return true;
    }
    return false;
  }

  bool IsForWaiting(const Zone& zone) const {
    return Mentions(trace_.strings[zone.name], {"wait", "sync", "join", "barrier"}) ||
           (blocking_zones_.contains({zone.thread, zone.name}) &&
            zone.range.length() < Scaled(period_, what_if::kEmptyZone));
  }

  // The waiter's next wait or zone for waiting. Failing those, the end of what it did meanwhile; but a stage
  // of a pipeline, which has left the zone where it handed the work over, waits only when it has more.
  Time JoinPoint(ThreadId waiter, Time given, Time done, Time next) const {
    Time limit = next;
    Time meanwhile = kNoTime;
    Time seen = kMaxTime;
    if (const auto later = WaitsEndingFrom(waiter, done); !later.empty()) seen = later.front().runnable;
    bool is_enclosed = false;
    for (const std::span<const Zone> level : trace_.zones.LevelsOf(waiter)) {
      for (auto zone =
               std::ranges::upper_bound(level, done, {}, [](const Zone& each) { return each.range.end; });
           zone != level.end() && zone->range.start < std::min(seen, limit); ++zone) {
        if (zone->range.start <= given) {
          limit = std::min(limit, zone->range.end);
          is_enclosed = zone->range.length() <= 2 * period_;
        } else if (IsForWaiting(*zone)) {
          seen = std::max(done, zone->range.start);
        } else if (is_enclosed && zone->range.start < done) {
          meanwhile = std::max(meanwhile, zone->range.end);
        }
      }
    }
    return seen <= limit ? seen : (meanwhile == kNoTime ? limit : std::min(meanwhile, limit));
  }

  const Trace& trace_;
  const std::map<ThreadId, std::vector<Wait>>& waits_;
  Time until_;
  Duration period_;
  std::set<std::pair<ThreadId, StringId>> blocking_zones_;
};

}  // namespace

std::vector<PresumedJoin> PresumeJoins(const Trace& trace, const std::map<ThreadId, std::vector<Wait>>& waits,
                                       const Cadence& cadence, Time until, Duration period) {
  const Presumer presumer(trace, waits, until, period);
  JoinGrounds grounds(trace, cadence);
  std::vector<PresumedJoin> joins;
  for (const auto& [helper, own] : waits) {
    std::map<ThreadId, std::vector<const Wait*>> by_waker;
    for (const Wait& wait : own) by_waker[wait.wake->wake.waker].push_back(&wait);
    for (const auto& [waker, handovers] : by_waker) {
      if (!waits.contains(waker) || trace.threads[helper].in_kernel || trace.threads[waker].in_kernel)
        continue;
      const ProcessId process = trace.threads[helper].process;
      if (process != trace.threads[waker].process && process != kNone<ProcessId>) continue;
      for (const PresumedJoin& join : presumer.JoinsOf(waker, helper, handovers))
        joins.emplace_back(join).grounds = grounds.Of(waker, helper);
    }
  }
  return joins;
}

std::vector<PresumedJoin> PresumeFramesInFlight(const Trace& trace, ThreadId thread,
                                                const std::vector<Time>& turns, Time until) {
  std::vector<Time> ends(turns.begin() + 1, turns.end());
  ends.push_back(until);

  std::vector<PresumedJoin> joins;
  // Two frames are in flight, or as many as the trace shows.
  const auto presume = [&](GpuJobId id, Grounds grounds) {
    if (id == kNone<GpuJobId>) return;
    const GpuJob& job = trace.gpu.jobs[id];
    const bool is_own = job.thread == thread ||
                        (job.process == trace.threads[thread].process && job.process != kNone<ProcessId>);
    if (!is_own || job.submitted < turns.front() || job.ended < job.submitted) return;
    const auto end = std::ranges::lower_bound(ends, job.ended);
    const auto second = std::ranges::upper_bound(ends, job.submitted) - ends.begin() + 1;
    if (const auto index = std::max(end - ends.begin(), second); index < std::ssize(ends))
      joins.push_back({thread, ends[index], job.thread, job.ended, id, grounds});
  };
  // Only work that something does wait for.
  for (const FenceWait& wait : trace.gpu.fence_waits) {
    if (wait.thread != thread && !trace.handovers.IsOnStream(wait.job)) presume(wait.job, Grounds::kNone);
  }
  // A swap chain has only so many pictures.
  for (const Present& present : trace.gpu.presents) presume(present.job, Grounds::kBlockedElsewhere);
  return joins;
}

}  // namespace stallscope

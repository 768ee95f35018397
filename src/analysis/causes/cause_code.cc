#include "analysis/causes/cause_code.h"

#include "analysis/causes/growth.h"
#include "analysis/waits/wait_stacks.h"

namespace stallscope::code {
namespace {

std::vector<TimeRange> RangesOf(const Growth& growth) {
  std::vector<TimeRange> ranges;
  ranges.reserve(growth.segments.size());
  for (const PathSegment& segment : growth.segments) ranges.push_back(segment.range);
  JoinRanges(ranges);
  return ranges;
}

Duration LengthOf(std::span<const TimeRange> ranges) {
  Duration length = 0;
  for (const TimeRange range : ranges) length += range.length();
  return length;
}

bool AreOnePlace(const Place& a, const Place& b) {
  return a.function == b.function && a.call == b.call && a.caller == b.caller;
}

}  // namespace

CauseCode CauseCodeFinder::Find(const StreamStudy& study, size_t index, const Growth& growth,
                                std::span<const size_t> usual_frames) const {
  using enum CauseKind;
  CauseCode found;
  if (growth.thread == kNone<ThreadId> || growth.activity.is_rounding()) return found;
  std::vector<TimeRange> usual;
  for (const size_t frame : usual_frames) usual.push_back(TurnAt(study.frames, study.stream, frame));
  JoinRanges(usual);
  const PathSegment& longest = growth.segments.front();
  if (growth.kind == kCpu) AddRunning(study, growth, usual, found);
  if (growth.kind == kStopped || growth.kind == kThrottled) {
    // Where it was when it was held is chance.
    const Wait wait =
        WaitBefore(trace_, growth.thread, trace_.scheduling.RunsThrough(growth.thread, longest.range.start));
    found.blocked = PlaceOfWait(trace_, stacks_, wait);
    found.blocked = {.object = found.blocked.object, .object_kind = found.blocked.object_kind};
    return found;
  }
  if (growth.activity.is_passive()) AddWaits(growth, usual, usual_frames.size(), found);
  if (growth.kind == kCpu || growth.kind == kInversion || growth.activity.is_passive())
    AddWaiter(study, index, growth, found);
  return found;
}

std::vector<const Sample*> CauseCodeFinder::SamplesOf(ThreadId thread,
                                                      std::span<const TimeRange> ranges) const {
  std::call_once(indexed_, [this] {
    samples_.resize(trace_.threads.size());
    for (const Sample& sample : trace_.samples) {
      if (sample.thread != kNone<ThreadId> && sample.thread != ThreadId::kIdle && !sample.in_interrupt)
        samples_[Index(sample.thread)].push_back(&sample);
    }
  });
  const std::vector<const Sample*>& all = samples_[Index(thread)];
  std::vector<const Sample*> within;
  for (const TimeRange range : ranges) {
    for (auto sample = std::ranges::lower_bound(all, range.start, {}, &Sample::ts);
         sample != all.end() && (*sample)->ts < range.end; ++sample)
      within.push_back(*sample);
  }
  return within;
}

void CauseCodeFinder::AddRunning(const StreamStudy& study, const Growth& growth,
                                 std::span<const TimeRange> usual, CauseCode& found) const {
  // A timer takes the samples, so the trace may show each inside a short interrupt between two segments.
  constexpr Duration kSamplingInterrupt = 200 * kMicrosecond;
  std::vector<TimeRange> ranges = RangesOf(growth);
  for (size_t i = 1; i < ranges.size(); ++i) {
    if (ranges[i].start - ranges[i - 1].end < kSamplingInterrupt) ranges[i - 1].end = ranges[i].start;
  }
  const auto read = [&](std::span<const TimeRange> when) {
    std::vector<const CallChain*> chains;
    for (const Sample* sample : SamplesOf(growth.thread, when)) {
      const ZoneId zone = trace_.zones.InnermostBefore(growth.thread, sample->ts).zone;
      if (study.activities.WorkIn(zone, growth.thread) == growth.activity)
        chains.push_back(&stacks_.Read(*sample));
    }
    return chains;
  };
  const SampledTime late{growth.time, read(ranges)};
  if (late.samples.empty()) return;
  found.ran = FindGrownCode(late, {growth.baseline, read(usual)});
  found.stacks += late.samples.size();
  found.stacks_cut_short += std::ranges::count_if(late.samples, [](const CallChain* chain) {
    return chain->is_cut_short && FindOwnFunction(chain->calls, chain->calls.size()) == SIZE_MAX;
  });
}

void CauseCodeFinder::AddWaits(const Growth& growth, std::span<const TimeRange> usual, size_t frames,
                               CauseCode& found) const {
  const std::vector<WaitsAtPlace> late = AddUpWaits(trace_, stacks_, growth.thread, RangesOf(growth));
  if (late.empty()) return;
  // A wait of this thread's that is off the path in usual frames has not been allowed for, and is not now.
  const std::vector<WaitsAtPlace> usual_waits =
      AddUpWaits(trace_, stacks_, growth.thread, growth.baseline > 0 ? usual : usual.first(0));
  Duration most = (growth.time - growth.baseline) / 3;
  for (const WaitsAtPlace& waits : late) {
    const auto same = std::ranges::find_if(usual_waits, [&](const WaitsAtPlace& other) {
      return AreOnePlace(other.where.place, waits.where.place);
    });
    const Duration usually =
        same == usual_waits.end() ? 0 : std::min(growth.baseline, same->time / static_cast<Duration>(frames));
    if (waits.time - usually <= most) continue;
    most = waits.time - usually;
    found.blocked = waits.where;
    std::tie(found.blocked_time, found.blocked_usually, found.waits, found.is_sampled) =
        std::tuple(waits.time, usually, waits.count, waits.is_sampled);
  }
  found.stacks += found.blocked.empty() ? 0 : 1;
  found.stacks_cut_short += found.blocked.is_cut_short ? 1 : 0;
}

// The nearest of the frame's threads along the path that was blocked in one place for most of the cause.
void CauseCodeFinder::AddWaiter(const StreamStudy& study, size_t index, const Growth& growth,
                                CauseCode& found) const {
  constexpr size_t kMostTried = 8;
  const PathSegment& longest = growth.segments.front();
  const ThreadId frame_thread = study.FrameAt(index).thread;
  const ThreadId awaited = growth.kind == CauseKind::kInversion ? longest.walked : growth.thread;
  if (awaited == frame_thread) return;
  const std::vector<TimeRange> ranges = RangesOf(growth);
  std::vector<ThreadId> later;
  for (const PathSegment& segment : study.paths.frames[index].segments) {
    const ThreadId thread = segment.walked;
    if (segment.range.end <= longest.range.end || thread == kNone<ThreadId> || thread == awaited) continue;
    const bool is_the_programs = study.stream.process == kNone<ProcessId>
                                     ? !trace_.threads[thread].in_kernel
                                     : trace_.ProcessOf(thread, segment.range.start) == study.stream.process;
    if (is_the_programs && later.size() < kMostTried && std::ranges::count(later, thread) == 0)
      later.push_back(thread);
  }
  if (frame_thread != kNone<ThreadId> && std::ranges::count(later, frame_thread) == 0)
    later.push_back(frame_thread);
  for (const ThreadId thread : later) {
    const std::vector<WaitsAtPlace> waits = AddUpWaits(trace_, stacks_, thread, ranges);
    if (waits.empty() || waits.front().time < std::min(LengthOf(ranges), growth.excess) / 2) continue;
    found.waiter = {thread, waits.front().where};
    const Wait& wait = waits.front().longest;
    if (const StackWalk* walk =
            CauseOf(trace_, wait).waker == awaited ? FindWakingWalk(trace_, wait) : nullptr)
      found.waiter->waker = PlaceOf(stacks_.Read(*walk).calls);
    ++found.stacks;
    found.stacks_cut_short += found.waiter->where.is_cut_short ? 1 : 0;
    return;
  }
}

}  // namespace stallscope::code

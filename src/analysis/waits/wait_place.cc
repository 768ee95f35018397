#include "analysis/waits/wait_place.h"

#include "analysis/basics/statistics.h"
#include "analysis/code/unknown_code.h"
#include "analysis/waits/blocking.h"
#include "analysis/waits/thresholds.h"

namespace stallscope::code {
namespace {

class WaitAdder {
 public:
  void Add(const Wait& wait, WaitPlace where, Duration time, bool is_short) {
    if (where.empty()) {
      unnoted_time_ += is_short ? time : 0;
      unnoted_count_ += is_short ? 1 : 0;
      return;
    }
    Sum& sum = sums_[{where.place.function, where.place.call, where.place.caller, IsForMemory(where.kind)}];
    sum.objects[{where.object, where.object_kind}] += time;
    if (time > sum.longest) {
      sum.longest = time;
      sum.waits.where = std::move(where);
      sum.waits.longest = wait;
    }
    sum.noted += time;
    sum.waits.time += time + (is_short ? std::exchange(unnoted_time_, 0) : 0);
    sum.waits.count += 1 + (is_short ? std::exchange(unnoted_count_, 0) : 0);
  }

  std::vector<WaitsAtPlace> Ranked() {
    std::vector<WaitsAtPlace> all;
    for (auto& [key, sum] : sums_) {
      sum.waits.is_sampled = sum.noted < sum.waits.time / 2;
      // Or else the waits for a thousand files would be told as waits for one.
      const auto [object, time] = LargestOf(sum.objects);
      WaitPlace& where = sum.waits.where;
      if (time > sum.noted / 2) {
        std::tie(where.object, where.object_kind) = object;
      } else {
        where.object.clear();
      }
      all.push_back(std::move(sum.waits));
    }
    std::ranges::stable_sort(all, std::greater(), &WaitsAtPlace::time);
    return all;
  }

 private:
  struct Sum {
    WaitsAtPlace waits;
    Duration noted = 0;
    Duration longest = 0;
    std::map<std::pair<std::string, WaitNote::ObjectKind>, Duration> objects;
  };

  std::map<std::tuple<std::string, std::string, std::string, bool>, Sum> sums_;
  Duration unnoted_time_ = 0;
  size_t unnoted_count_ = 0;
};

WaitPlace PlaceOfBlocking(const Trace& trace, const StackReader& stacks, const Blocking& blocking) {
  WaitPlace where{.kind = blocking.kind};
  if (const StackWalk* walk = blocking.walk) {
    const CallChain& chain = stacks.Read(*walk);
    where.place = PlaceOf(chain.calls);
    where.is_cut_short = chain.is_cut_short && where.place.function.empty();
  }
  if (const WaitNote* note = blocking.note) {
    Place& place = where.place;
    const bool lacks_name = place.call.empty() || place.call.find("+0x") != std::string::npos ||
                            place.call == "syscall" || place.call == kUnknownCodeName;
    if (lacks_name && note->system_call != StringId::kEmpty) place.call = trace.strings[note->system_call];
    where.object = trace.strings[note->object];
    if (!where.object.empty()) where.object_kind = note->object_kind;
  }
  if (where.object.empty() && blocking.cause.evidence == Evidence::kDiskRequest) {
    where.object = trace.strings[trace.disk_requests[static_cast<DiskRequestId>(blocking.cause.detail)].file];
    if (!where.object.empty()) where.object_kind = WaitNote::ObjectKind::kFile;
  }
  return where;
}

}  // namespace

WaitPlace PlaceOfWait(const Trace& trace, const StackReader& stacks, const Wait& wait) {
  return PlaceOfBlocking(trace, stacks, BlockingReader(trace).Read(wait));
}

std::vector<WaitsAtPlace> AddUpWaits(const Trace& trace, const StackReader& stacks, ThreadId thread,
                                     std::span<const TimeRange> ranges) {
  if (ranges.empty() ||
      (trace.stack_walks.empty() && trace.wait_notes.empty() && trace.disk_requests.empty()))
    return {};
  const Scheduling& scheduling = trace.scheduling;
  WaitAdder adder;
  BlockingReader reader(trace);
  size_t number = 0;
  while (!ranges.empty()) {
    number = std::max(number, scheduling.RunsThrough(thread, ranges.front().start));
    if (number > scheduling.RunCount(thread)) break;
    const Wait wait = WaitBefore(trace, thread, number++);
    const Time resumed = wait.after ? wait.after->range.start : kMaxTime;
    const TimeRange blocked{std::max(wait.since, -kMaxTime),
                            wait.runnable == kNoTime ? resumed : wait.runnable};
    Duration time = 0;
    for (auto range = ranges.begin(); range != ranges.end() && range->start < blocked.end; ++range)
      time += std::max<Duration>(0, range->ClippedTo(blocked).length());
    if (time > 0)
      adder.Add(wait, PlaceOfBlocking(trace, stacks, reader.Read(wait)), time,
                blocked.length() < waits::kShortestNoted);
    while (!ranges.empty() && ranges.front().end <= resumed) ranges = ranges.subspan(1);
  }
  return adder.Ranked();
}

}  // namespace stallscope::code

#include "analysis/what_if/pools.h"

#include <map>
#include <numeric>
#include <set>

#include "analysis/what_if/thresholds.h"

namespace stallscope {
namespace {

using what_if::kLongestFetch;

std::span<const Zone> Within(std::span<const Zone> level, TimeRange range) {
  const auto first =
      std::ranges::lower_bound(level, range.start, {}, [](const Zone& zone) { return zone.range.start; });
  return {first, std::max(first, std::ranges::upper_bound(level, range.end, {},
                                                          [](const Zone& zone) { return zone.range.end; }))};
}

std::set<StringId> SharedNames(const Trace& trace, const std::vector<ThreadId>& threads, TimeRange range) {
  std::map<StringId, ThreadId> first_on;
  std::set<StringId> shared;
  for (const ThreadId thread : threads) {
    for (const std::span<const Zone> level : trace.zones.LevelsOf(thread)) {
      for (const Zone& zone : Within(level, range)) {
        if (first_on.try_emplace(zone.name, thread).first->second != thread) shared.insert(zone.name);
      }
    }
  }
  return shared;
}

// Of the outermost level that has several jobs in a row, or else of the outermost that has any.
std::vector<Shift> ShiftsOf(const Trace& trace, ThreadId thread, bool is_owner,
                            const std::set<StringId>& shared, TimeRange range) {
  const auto is_shared = [&](const Zone& zone) { return shared.contains(zone.name); };
  std::vector<Shift> found;
  for (const std::span<const Zone> level : trace.zones.LevelsOf(thread)) {
    std::vector<Shift> shifts;
    for (const Zone& zone : Within(level, range)) {
      if (is_owner && !is_shared(zone)) continue;
      Shift* last = shifts.empty() ? nullptr : &shifts.back();
      if (last != nullptr && &last->jobs.back() + 1 == &zone &&
          zone.range.start - last->range().end < kLongestFetch) {
        last->jobs = {last->jobs.data(), last->jobs.size() + 1};
      } else {
        shifts.push_back({thread, {&zone, 1}});
      }
    }
    std::erase_if(shifts, [&](const Shift& shift) { return std::ranges::none_of(shift.jobs, is_shared); });
    if (std::ranges::any_of(shifts, [](const Shift& shift) { return shift.jobs.size() > 1; })) return shifts;
    if (found.empty()) found = std::move(shifts);
  }
  return found;
}

bool LooksShared(const std::vector<Shift>& batch) {
  Time last_start = kNoTime;
  Time first_end = kMaxTime;
  size_t jobs = 0;
  for (const Shift& shift : batch) {
    last_start = std::max(last_start, shift.jobs.back().range.start);
    first_end = std::min(first_end, shift.range().end);
    jobs += shift.jobs.size();
  }
  return batch.size() > 1 && jobs >= what_if::kFewestJobsEach * batch.size() &&
         last_start < first_end + kLongestFetch;
}

}  // namespace

std::vector<std::vector<Shift>> FindBatches(const Trace& trace, const std::vector<ThreadId>& threads,
                                            ThreadId owner, TimeRange range) {
  const std::set<StringId> shared = SharedNames(trace, threads, range);
  std::vector<Shift> shifts;
  for (const ThreadId thread : threads)
    std::ranges::copy(ShiftsOf(trace, thread, thread == owner, shared, range), std::back_inserter(shifts));
  std::ranges::stable_sort(shifts, {}, [](const Shift& shift) { return shift.range().start; });
  std::vector<std::vector<Shift>> batches;
  Time busy_until = kNoTime;
  for (const Shift& shift : shifts) {
    if (shift.range().start >= busy_until) batches.emplace_back();
    batches.back().push_back(shift);
    busy_until = std::max(busy_until, shift.range().end);
  }
  std::erase_if(batches, [](const std::vector<Shift>& batch) { return !LooksShared(batch); });
  return batches;
}

std::vector<Duration> ShareOut(const std::vector<Shift>& batch,
                               const std::function<Duration(ThreadId, TimeRange)>& new_length) {
  std::multimap<Time, Duration> jobs;
  std::multiset<Time> free_at;
  for (const Shift& shift : batch) {
    free_at.insert(shift.range().start);
    for (const Zone& job : shift.jobs)
      jobs.emplace(job.range.start, new_length(shift.worker, {job.range.start, &job == &shift.jobs.back()
                                                                                   ? job.range.end
                                                                                   : (&job)[1].range.start}));
  }
  for (const auto& [start, length] : jobs)
    free_at.insert(CappedSum(free_at.extract(free_at.begin()).value(), length));
  std::vector<size_t> by_end(batch.size());
  std::iota(by_end.begin(), by_end.end(), 0);
  std::ranges::stable_sort(by_end, {}, [&](size_t shift) { return batch[shift].range().end; });
  std::vector<Duration> lengths(batch.size());
  auto end = free_at.begin();
  for (const size_t shift : by_end)
    lengths[shift] = std::max<Duration>(0, *end++ - batch[shift].range().start);
  return lengths;
}

}  // namespace stallscope

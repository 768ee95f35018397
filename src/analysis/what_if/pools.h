// Workers that take jobs from one queue share them out differently once some jobs take another time.
#pragma once

#include <functional>
#include <span>

#include "model/trace.h"

namespace stallscope {

// What one worker did of a batch of jobs, back to back.
struct Shift {
  ThreadId worker;
  std::span<const Zone> jobs;

  TimeRange range() const { return {jobs.front().range.start, jobs.back().range.end}; }
};

// Shifts that overlap, have a job's name in common, and none of which ended while a job had yet to start.
// `owner` is the thread whose other zones are no jobs.
std::vector<std::vector<Shift>> FindBatches(const Trace& trace, const std::vector<ThreadId>& threads,
                                            ThreadId owner, TimeRange range);

// How long each shift lasts if the jobs, in their order, each go to the first worker that is free. The
// workers end in the order that they did, since the last one is who tells the waiter.
std::vector<Duration> ShareOut(const std::vector<Shift>& batch,
                               const std::function<Duration(ThreadId, TimeRange)>& new_length);

}  // namespace stallscope

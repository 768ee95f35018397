// What a program's own trace says, with no scheduler, of who waited for whom: flows between threads, calls
// that waited for the GPU, and the jobs of CUDA's streams. Most system traces have none of it.
#pragma once

#include <vector>

#include "model/gpu.h"

namespace stallscope {

struct Trace;

// An arrow that the program drew from one moment of a thread to one of another.
struct Flow {
  Time sent = 0;
  Time received = 0;
  ThreadId from = kNone<ThreadId>;
  ThreadId to = kNone<ThreadId>;
  StringId name{};
};

// A thread could not go on before a job or another thread was done.
struct Stall {
  TimeRange range;   // Until it was done.
  Time resumed = 0;  // When the thread is next seen: the call's return, or the start of a zone.
  GpuJobId job = kNone<GpuJobId>;
  ThreadId waker = kNone<ThreadId>;  // With neither, nothing in the trace ends the wait.
  bool inferred = false;             // No id names what it awaited.
};

struct ThreadStalls {
  bool drives_gpu = false;  // It launches jobs or waits for them, and is taken to work the rest of the time.
  std::vector<Stall> for_jobs;  // Each list is sorted and disjoint.
  std::vector<Stall> for_threads;
};

// For a job on a stream, `submitted` is the start of the call that launched it, and `queued` is when that
// call had handed it over.
struct StreamJob {
  enum class Kind : uint8_t { kNone, kKernel, kCollective, kCopy };

  Kind kind = Kind::kNone;
  bool dependency_inferred = false;
};

struct Handovers {
  std::vector<Flow> flows;            // Sorted by when they were sent.
  std::vector<ThreadStalls> threads;  // This and the next are by row, and may end early.
  std::vector<StreamJob> jobs;

  // Null unless the thread drives the GPU or has stalls.
  const ThreadStalls* StallsOf(ThreadId thread) const {
    if (Index(thread) >= threads.size()) return nullptr;
    const ThreadStalls& own = threads[Index(thread)];
    return own.drives_gpu || !own.for_threads.empty() ? &own : nullptr;
  }
  StreamJob Of(GpuJobId job) const { return Index(job) < jobs.size() ? jobs[Index(job)] : StreamJob{}; }
  bool IsOnStream(GpuJobId job) const { return Of(job).kind != StreamJob::Kind::kNone; }
};

// The last that starts before `ts`, or null.
const Stall* StallBefore(const std::vector<Stall>& stalls, Time ts);

// "kernel", "collective" or "copy" on a stream, and otherwise the name of its GpuWork.
const char* KindOfJob(const Trace& trace, const GpuJob& job);

// A kernel's name without its result, template arguments and parameters.
std::string_view ShortKernelName(std::string_view name);

}  // namespace stallscope

#include "import/cuda/launches.h"

#include <fmt/core.h>

#include <functional>
#include <queue>
#include <set>

#include "base/text.h"
#include "import/cuda/names.h"

namespace stallscope::cuda {
namespace {

constexpr GpuJobId kNoJob = kNone<GpuJobId>;

// The driver holds about a thousand launches, and then makes the next call wait.
constexpr size_t kNearlyFullQueue = 512;
constexpr Duration kLongestFreeLaunch = 20 * kMicrosecond;
// A job that starts later than this on a free stream was held back by something.
constexpr Duration kLongestFreeStart = 10 * kMicrosecond;
constexpr Duration kLongestEventLatency = 50 * kMicrosecond;
constexpr Duration kRounding = 2 * kMicrosecond;  // Older files give whole microseconds.
constexpr int kJobsLookedAt = 64;

class Joiner {
 public:
  Joiner(Launches launches, TraceBuilder& builder, Problems& problems)
      : in_(std::move(launches)),
        builder_(builder),
        trace_(builder.trace),
        jobs_(builder.trace.gpu.jobs),
        problems_(problems),
        first_job_(jobs_.size()) {}

  void Join() {
    std::ranges::stable_sort(in_.calls, {},
                             [](const Call& call) { return std::pair(call.range.start, call.correlation); });
    std::ranges::stable_sort(in_.work, {},
                             [](const Work& work) { return std::pair(work.correlation, work.range.start); });
    std::ranges::copy_if(in_.work, std::back_inserter(untimed_), std::not_fn(&Work::is_timed));
    std::erase_if(in_.work, std::not_fn(&Work::is_timed));
    std::ranges::stable_sort(in_.overheads, {}, [](const Zone& zone) { return zone.range.start; });
    std::ranges::stable_sort(in_.details, {}, &WaitDetail::correlation);
    IndexCalls();
    AddJobs();
    builder_.handovers.threads.resize(trace_.threads.size());
    for (const Call& call : in_.calls) Replay(call);
    InferDependencies();
    AddOverheads();
    Report();
  }

 private:
  struct Stream {
    GpuContextId context = kNone<GpuContextId>;
    // From which call on each job was the last that the stream had to see done. Calls can share a
    // microsecond.
    std::vector<std::pair<ptrdiff_t, GpuJobId>> history;
    std::vector<GpuJobId> awaited;  // By its next job.

    GpuJobId last() const { return history.empty() ? kNoJob : history.back().second; }
  };
  struct Device {
    GpuJobId last = kNoJob;
    std::set<GpuContextId> used_since_sync;
  };

  const Work& WorkOf(GpuJobId job) const { return in_.work[Index(job) - first_job_]; }
  GpuJobId JobOf(const Work& work) const {
    return static_cast<GpuJobId>(first_job_ + (&work - in_.work.data()));
  }
  ptrdiff_t NumberOf(const Call& call) const { return &call - in_.calls.data(); }
  Time EndOf(GpuJobId job) const { return job == kNoJob ? kNoTime : jobs_[job].ended; }
  GpuJobId Later(GpuJobId a, GpuJobId b) const { return EndOf(a) > EndOf(b) ? a : b; }
  Stream& StreamOf(const Work& work) { return streams_[{work.stream, work.device}]; }

  CallKind KindOf(const Call& call) {
    const auto [kind, is_new] = kinds_.try_emplace(call.name);
    if (is_new) kind->second = KindOfCall(trace_.strings[call.name]);
    return kind->second;
  }

  void IndexCalls() {
    for (const Call& call : in_.calls) {
      if (call.correlation != kNotGiven) by_correlation_.emplace_back(call.correlation, &call);
    }
    std::ranges::sort(by_correlation_);
    // In a file that was pasted together from several, an id tells nothing.
    for (auto first = by_correlation_.begin(), end = first; first != by_correlation_.end(); first = end) {
      end = std::find_if(first, by_correlation_.end(),
                         [&](const auto& each) { return each.first != first->first; });
      const auto process_of = [&](const auto& each) { return trace_.threads[each.second->thread].process; };
      if (std::all_of(first, end, [&](const auto& each) { return process_of(each) == process_of(*first); }))
        continue;
      first->second = nullptr;
      problems_.Add("ambiguous_correlation",
                    "calls of several processes have one correlation id, and are joined to "
                    "no work; write one file for each process, and open those together");
    }
  }

  const Call* FindCall(int64_t correlation) const {
    const auto found = std::ranges::lower_bound(by_correlation_, correlation, {},
                                                [](const auto& each) { return each.first; });
    return found != by_correlation_.end() && found->first == correlation ? found->second : nullptr;
  }

  GpuContextId AddContext(const Work& work) {
    Gpu& gpu = trace_.gpu;
    const uint32_t adapter = builder_.gpu.AdapterOf(fmt::format("{} {}", in_.device_kind, work.device));
    const std::string name = fmt::format("device {} stream {}", work.device, work.stream);
    const std::string owner = in_.rank == kUnknownId ? fmt::format("pid {}", trace_.PidOf(in_.process))
                                                     : fmt::format("rank {}", in_.rank);
    const size_t known = gpu.queues.size();
    GpuQueueId queue = builder_.gpu.QueueOf(adapter, name);
    if (Index(queue) < known) queue = builder_.gpu.QueueOf(adapter, fmt::format("{} ({})", name, owner));
    // An earlier profile of the same process may have that one, and so may another host's process.
    if (Index(queue) < known && std::ranges::any_of(gpu.contexts, [&](const GpuContext& context) {
          return context.queue == queue && context.process != in_.process;
        }))
      queue = builder_.gpu.QueueOf(adapter, fmt::format("{} ({}, queue {})", name, owner, known));
    return gpu.contexts.Add(
        {.handle = static_cast<uint64_t>(work.stream), .process = in_.process, .queue = queue});
  }

  StreamJob::Kind KindOf(const Work& work) {
    if (work.is_copy) return StreamJob::Kind::kCopy;
    const auto [communicates, is_new] = communicating_.try_emplace(work.name);
    if (is_new) communicates->second = IsCommunication(trace_.strings[work.name]);
    return communicates->second || work.is_communication ? StreamJob::Kind::kCollective
                                                         : StreamJob::Kind::kKernel;
  }

  GpuJobId AddJob(const Work& work) {
    Stream& stream = StreamOf(work);
    if (stream.context == kNone<GpuContextId>) stream.context = AddContext(work);
    const GpuJobId job =
        jobs_.Add({.started = work.is_timed ? work.range.start : kNoTime,
                   .ended = work.is_timed ? work.range.end : kNoTime,
                   .sequence = work.correlation == kNotGiven ? 0 : static_cast<uint64_t>(work.correlation),
                   .queue = trace_.gpu.contexts[stream.context].queue,
                   .context = stream.context,
                   .process = in_.process,
                   .label = work.name});
    StreamJob& on_stream = builder_.handovers.jobs.emplace_back(StreamJob{KindOf(work)});
    if (on_stream.kind == StreamJob::Kind::kCollective && work.is_timed)
      on_stream.share = builder_.handovers.shares.Add({work.range, in_.process, job, work.name, work.group});
    return job;
  }

  void AddJobs() {
    builder_.handovers.jobs.resize(first_job_);
    for (const Work& work : in_.work) {
      by_end_.push_back(AddJob(work));
      devices_[work.device];
      // Ids rise with time, so this was launched before the recording began.
      if (work.correlation != kNotGiven && !by_correlation_.empty() &&
          work.correlation < by_correlation_.front().first) {
        Enqueue(work, -1);
        pending_.push(work.range.end);
      }
    }
    for (const Work& work : untimed_) AddJob(work);
    std::ranges::stable_sort(by_end_, {}, [this](GpuJobId job) { return EndOf(job); });
  }

  void Enqueue(const Work& work, ptrdiff_t call) {
    const GpuJobId job = JobOf(work);
    Stream& stream = StreamOf(work);
    for (const GpuJobId awaited : stream.awaited) trace_.gpu.dependencies.push_back({job, awaited});
    stream.awaited.clear();
    stream.history.emplace_back(call, Later(stream.last(), job));
    Device& device = devices_[work.device];
    device.last = Later(device.last, job);
    device.used_since_sync.insert(stream.context);
    last_of_context_[stream.context] = job;
  }

  // The last job to end after `range.start` and by `range.end` that `accept` takes.
  template <typename Accept>
  GpuJobId FindLastEnded(TimeRange range, Accept accept) const {
    const auto end =
        std::ranges::upper_bound(by_end_, range.end, {}, [this](GpuJobId each) { return EndOf(each); });
    for (ptrdiff_t back = 1; back <= std::min<ptrdiff_t>(kJobsLookedAt, end - by_end_.begin()); ++back) {
      if (EndOf(end[-back]) <= range.start) break;
      if (accept(end[-back])) return end[-back];
    }
    return kNoJob;
  }

  // Of those launched before the call.
  GpuJobId LastEndedIn(const Call& call) const {
    return FindLastEnded(call.range, [&](GpuJobId job) {
      const Call* launch = FindCall(WorkOf(job).correlation);
      return launch == nullptr || launch < &call;
    });
  }

  void Await(const Call& call, GpuJobId job, bool inferred, Time since = kNoTime) {
    if (job == kNoJob) return;
    ThreadStalls& thread = builder_.handovers.threads[Index(call.thread)];
    // A runtime call may hold the driver's call of the same meaning.
    if (!thread.for_jobs.empty() && thread.for_jobs.back().resumed > call.range.start) return;
    thread.drives_gpu = true;
    since = std::max(since, call.range.start);
    trace_.gpu.fence_waits.push_back({{since, call.range.end}, call.thread, job});
    const TimeRange blocked{since, std::min(EndOf(job), call.range.end)};
    if (!blocked.empty())
      thread.for_jobs.push_back({blocked, call.range.end, job, kNone<ThreadId>, inferred});
  }

  // Where the file lacks the times of work that was launched, a call that no job accounts for waited for
  // that.
  bool AwaitUnseen(const Call& call) {
    const Duration unexplained = call.range.end - std::max(call.range.start, EndOf(LastEndedIn(call)));
    if (!has_unseen_work_ || unexplained < std::max(kLongestEventLatency, call.range.length() / 2))
      return false;
    ThreadStalls& thread = builder_.handovers.threads[Index(call.thread)];
    thread.drives_gpu = true;
    if (thread.for_jobs.empty() || thread.for_jobs.back().resumed <= call.range.start)
      thread.for_jobs.push_back({.range = call.range, .resumed = call.range.end, .inferred = true});
    return true;
  }

  // A command leaves the queue when the GPU takes it up, so no job need have ended.
  void AwaitRoom(const Call& call, bool inferred) {
    GpuJobId job = LastEndedIn(call);
    const auto next =
        std::ranges::upper_bound(by_end_, call.range.end, {}, [this](GpuJobId each) { return EndOf(each); });
    if (job == kNoJob && !inferred && next != by_end_.end() && jobs_[*next].started < call.range.end)
      job = *next;
    Await(call, job, inferred);
  }

  // `job` is known by ids. If it ends after the call has returned, the two clocks disagree.
  void AwaitKnown(const Call& call, GpuJobId job) {
    if (EndOf(job) > call.range.end) {
      const Call* launch = FindCall(WorkOf(job).correlation);
      if (launch != nullptr && launch->range.end > call.range.start)
        return Await(call, LastEndedIn(call), true);
      if (EndOf(job) - call.range.end > kRounding) NoteSkew(job, EndOf(job) - call.range.end, late_);
    }
    Await(call, job, false);
  }

  struct Skew {
    size_t count = 0;
    Duration most = 0;
  };
  void NoteSkew(GpuJobId job, Duration by, Skew& skew) {
    skew = {skew.count + 1, std::max(skew.most, by)};
    Duration& error = trace_.gpu.queues[jobs_[job].queue].clock_error;
    error = std::max(error, by);
  }

  // CUDA numbers a process's streams across its devices.
  Stream* FindStream(int64_t number, int64_t device) {
    if (number < 0) return nullptr;
    auto stream = streams_.find({number, device});
    if (stream == streams_.end()) stream = streams_.lower_bound({number, kNotGiven});
    return stream != streams_.end() && stream->first.first == number ? &stream->second
                                                                     : &streams_[{number, device}];
  }

  // Nothing if the file does not say; kNoJob if the event stands for no work.
  std::optional<GpuJobId> JobBehindEvent(const WaitDetail& detail) {
    const Call* record = detail.event_correlation < 0 ? nullptr : FindCall(detail.event_correlation);
    const Stream* stream = FindStream(detail.event_stream, detail.device);
    if (record == nullptr || stream == nullptr) return std::nullopt;
    const auto after = std::ranges::upper_bound(stream->history, NumberOf(*record), {},
                                                [](const auto& each) { return each.first; });
    return after == stream->history.begin() ? kNoJob : std::prev(after)->second;
  }

  void SynchroniseDevice(const Call& call, const WaitDetail& detail) {
    const auto device =
        devices_.size() == 1 && detail.device == kNotGiven ? devices_.begin() : devices_.find(detail.device);
    if (device == devices_.end()) return Await(call, LastEndedIn(call), true);
    AwaitKnown(call, device->second.last);
    // The other streams were done sooner, but need not be in a what-if.
    for (const GpuContextId context : std::exchange(device->second.used_since_sync, {})) {
      const GpuJobId job = last_of_context_[context];
      if (job != device->second.last && EndOf(job) <= call.range.end)
        trace_.gpu.fence_waits.push_back({call.range, call.thread, job});
    }
  }

  void WaitOnStream(const Call& call, const WaitDetail& detail) {
    const std::optional<GpuJobId> job = JobBehindEvent(detail);
    Stream* stream = FindStream(detail.stream, detail.device);
    if (!job || stream == nullptr) return untold_waits_.push_back(call.range.start);
    if (*job == kNoJob || *job == stream->last()) return;
    stream->awaited.push_back(*job);
    stream->history.emplace_back(NumberOf(call), Later(stream->last(), *job));
  }

  void Launch(const Call& call, CallKind kind, std::span<const Work> works) {
    const Work& first = works.front();
    const GpuJobId ahead = StreamOf(first).last();
    // The call may return long after the work began, or begin with seconds of loading a module.
    Time handed_over = std::min(call.range.end, first.range.start);
    const bool blocks = first.is_copy && (kind == CallKind::kBlockingCopy ||
                                          trace_.strings[first.name].find("Pageable") != std::string::npos);
    const bool was_behind = EndOf(ahead) > call.range.start && EndOf(ahead) <= call.range.end;
    if (blocks && works.back().range.end <= call.range.end) {
      if (was_behind) handed_over = std::min(handed_over, call.range.start);
      Await(call, JobOf(works.back()), false, handed_over);
    } else if (blocks && was_behind && first.range.start < call.range.end) {
      Await(call, ahead, true);
    }
    Time done = kNoTime;
    for (const Work& work : works) {
      // A graph is handed over piece by piece, and the GPU can run out of it meanwhile.
      if (kind == CallKind::kGraphLaunch && done != kNoTime && done < call.range.end &&
          work.range.start - done > kLongestFreeStart)
        handed_over = std::min(call.range.end, work.range.start);
      const GpuJob& job = Submit(JobOf(work), call, handed_over);
      if (job.started < job.submitted) NoteSkew(JobOf(work), job.submitted - job.started, early_);
      Enqueue(work, NumberOf(call));
      done = std::max(done, job.ended);
    }
    pending_.push(done);
  }

  const GpuJob& Submit(GpuJobId id, const Call& call, Time handed_over) {
    GpuJob& job = jobs_[id];
    job.submitted = call.range.start;
    job.queued = handed_over;
    job.thread = call.thread;
    job.process = trace_.threads[call.thread].process;
    builder_.handovers.threads[Index(call.thread)].drives_gpu = true;
    launching_until_[call.thread] = call.range.end;
    ++launched_;
    return job;
  }

  bool LaunchUntimed(const Call& call) {
    const auto works = std::ranges::equal_range(untimed_, call.correlation, {}, &Work::correlation);
    for (const Work& work : works)
      Submit(static_cast<GpuJobId>(first_job_ + in_.work.size() + (&work - untimed_.data())), call,
             call.range.end);
    has_unseen_work_ = has_unseen_work_ || !works.empty();
    return !works.empty();
  }

  void NoteLaunchWithoutWork(const Call& call, CallKind kind) {
    // A runtime's launch holds its driver's, and the work is joined to the outer one.
    if (const auto outer = launching_until_.find(call.thread);
        outer != launching_until_.end() && outer->second >= call.range.end)
      return;
    // Its work ran after the recording had stopped.
    const bool is_last = !in_.work.empty() && call.correlation > in_.work.back().correlation;
    if (is_last) pending_.push(kMaxTime);
    if (kind != CallKind::kLaunch && kind != CallKind::kGraphLaunch) return;
    has_unseen_work_ = true;
    ++(kind == CallKind::kGraphLaunch && !is_last ? graphs_without_work_ : without_work_);
  }

  // Gives whether one says that the queue was full.
  bool PlaceOverheads(const Call& call, bool enqueues) {
    bool was_full = false;
    const auto start_of = [](const Zone& zone) { return zone.range.start; };
    const auto first = std::ranges::lower_bound(in_.overheads, call.range.start - kRounding, {}, start_of);
    for (auto zone = first;
         zone != in_.overheads.end() && zone->range.start < call.range.end && zone - first < kJobsLookedAt;
         ++zone) {
      if (zone->range.end > call.range.end + kRounding || zone->thread != kNone<ThreadId>) continue;
      const bool is_full = MeansFullQueue(trace_.strings[zone->name]);
      // Another thread's long wait can hold it by chance.
      if (!enqueues && (is_full || 2 * zone->range.length() < call.range.length())) continue;
      zone->thread = call.thread;
      was_full = was_full || is_full;
    }
    return was_full;
  }

  void AddOverheads() {
    for (const Zone& zone : in_.overheads) {
      if (zone.thread == kNone<ThreadId>) {
        builder_.zones.AddAsync(zone);
      } else {
        builder_.zones.Add(zone);
      }
      if (!MeansFullQueue(trace_.strings[zone.name]))
        builder_.handovers.overheads.push_back({zone.range, in_.process, zone.name});
    }
  }

  void Synchronise(const Call& call, CallKind kind, const WaitDetail& detail) {
    using enum CallKind;
    const bool is_unseen = kind != kFree && AwaitUnseen(call);
    if (kind == kDeviceSync || kind == kStreamSync) has_unseen_work_ = false;
    if (is_unseen) return;
    if (kind == kDeviceSync) return SynchroniseDevice(call, detail);
    if (kind == kHostWait) return Await(call, FindLastEnded(call.range, [](GpuJobId) { return true; }), true);
    std::optional<GpuJobId> job = kind == kEventSync ? JobBehindEvent(detail) : std::nullopt;
    if (kind == kStreamSync) {
      const bool is_alone = streams_.size() == 1 && detail.stream == kNotGiven;
      const Stream* stream = is_alone ? &streams_.begin()->second : FindStream(detail.stream, detail.device);
      // Without a record it may as well be a stream that never had work.
      if (stream != nullptr && (!is_alone || EndOf(stream->last()) <= call.range.end)) job = stream->last();
    }
    if (job) return AwaitKnown(call, *job);
    Await(call, LastEndedIn(call), true);
  }

  void Replay(const Call& call) {
    using enum CallKind;
    const CallKind kind = KindOf(call);
    const bool is_known = FindCall(call.correlation) == &call;
    WaitDetail detail;
    bool was_full = false;
    for (const WaitDetail& each :
         std::ranges::equal_range(in_.details, call.correlation, {}, &WaitDetail::correlation)) {
      if (!is_known) break;
      was_full = was_full || each.queue_was_full;
      if (!each.queue_was_full) detail = each;
    }
    while (!pending_.empty() && pending_.top() <= call.range.start) pending_.pop();
    const auto works = std::ranges::equal_range(in_.work, call.correlation, {}, &Work::correlation);
    const bool has_work = is_known && !works.empty();
    const bool has_untimed = is_known && LaunchUntimed(call);
    const bool enqueues = has_work || has_untimed || kind >= kStreamWait;
    was_full = PlaceOverheads(call, enqueues) || was_full;
    if (has_work) Launch(call, kind, works);
    if (was_full ||
        (enqueues && pending_.size() > kNearlyFullQueue && call.range.length() > kLongestFreeLaunch))
      AwaitRoom(call, !was_full);
    if (has_untimed && kind >= kAsyncCopy) AwaitUnseen(call);
    if (has_work || has_untimed) return;
    if (kind >= kLaunch) NoteLaunchWithoutWork(call, kind);
    if (kind == kStreamWait) WaitOnStream(call, detail);
    if (kind >= kDeviceSync && kind <= kFree) Synchronise(call, kind, detail);
  }

  // No file has a graph's edges, and some lack what an event stood for. Where a job was held back on a free
  // stream, the other end of such an edge is the job that it could have awaited and that ended last before it
  // began.
  void InferDependencies() {
    std::map<GpuContextId, Time> free_since;

    for (const GpuJobId id : by_end_) {
      const GpuJob& job = jobs_[id];
      const Time ready = std::max(
          job.queued, std::exchange(free_since.try_emplace(job.context, kNoTime).first->second, job.ended));
      if (job.submitted == kNoTime || ready >= job.started || streams_.size() < 2) continue;
      const GpuJobId awaited = FindLastEnded({ready, job.started}, [&](GpuJobId other) {
        const auto wait = std::ranges::upper_bound(untold_waits_, jobs_[other].submitted);
        const bool may_be_event = wait != untold_waits_.end() && *wait < job.submitted &&
                                  job.started - ready > kLongestFreeStart &&
                                  job.started - EndOf(other) < kLongestEventLatency;
        return other != id && (may_be_event || WorkOf(other).correlation == WorkOf(id).correlation);
      });
      if (awaited == kNoJob) continue;
      trace_.gpu.dependencies.push_back({id, awaited});
      builder_.handovers.jobs[Index(id)].dependency_inferred = true;
    }
  }

  // A problem adds up the counts of all processes and keeps the first one's words, so these hold no count.
  void Report() {
    problems_.Add("unmatched_gpu_jobs",
                  "a GPU job has no launch in the file, so a path cannot follow it to a thread",
                  in_.work.size() + untimed_.size() - launched_);
    problems_.Add(
        "untimed_gpu_jobs",
        "the profiler gave a GPU job no valid time, so the GPU may have been busy where it looks idle",
        untimed_.size());
    problems_.Add("unmatched_graphs",
                  "the launch of a graph has no GPU jobs, so the GPU may have been busy where it looks idle",
                  graphs_without_work_);
    problems_.Add(
        "unmatched_launches",
        "a launch has no GPU job: that ran after the recording, was captured into a graph, or was dropped",
        without_work_);
    for (const auto& [skew, what, way] :
         {std::tuple(early_, "jobs start before their launch", "behind"),
          std::tuple(late_, "jobs end after the call that waited for them has returned", "ahead of")}) {
      problems_.Add(
          "clock_skew",
          fmt::format("{}, so the GPU's clock is at least {} {} the CPU's. They are joined by id, and no "
                      "time is changed",
                      what, FormatDuration(skew.most), way),
          skew.count);
    }
    constexpr const char* kWhat = "CUDA events";
    const bool has_streams = std::ranges::count_if(streams_, [](const auto& each) {
                               return each.second.context != kNone<GpuContextId>;
                             }) > 1;
    if (!untold_waits_.empty() && has_streams &&
        std::ranges::count(builder_.noted_missing, kWhat, &Missing::what) == 0) {
      builder_.noted_missing.push_back(
          {Data::kOther, kWhat, "the file does not say what some streams waited for, so that is inferred",
           in_.how_to_record_events});
    }
  }

  Launches in_;
  TraceBuilder& builder_;
  Trace& trace_;
  Table<GpuJobId, GpuJob>& jobs_;
  Problems& problems_;
  size_t first_job_;  // Jobs follow it in the order of the work, and then of that without a time.
  std::vector<Work> untimed_;
  std::vector<std::pair<int64_t, const Call*>> by_correlation_;
  std::vector<GpuJobId> by_end_;
  std::unordered_map<StringId, CallKind> kinds_;
  std::unordered_map<StringId, bool> communicating_;
  std::map<std::pair<int64_t, int64_t>, Stream> streams_;  // By number and device.
  std::map<int64_t, Device> devices_;
  std::unordered_map<GpuContextId, GpuJobId> last_of_context_;
  std::priority_queue<Time, std::vector<Time>, std::greater<>> pending_;  // When each unfinished launch ends.
  std::vector<Time> untold_waits_;
  size_t launched_ = 0;
  size_t without_work_ = 0;
  size_t graphs_without_work_ = 0;
  bool has_unseen_work_ = false;  // Launched since the last synchronisation.
  std::map<ThreadId, Time> launching_until_;
  Skew early_;
  Skew late_;
};

}  // namespace

void AddLaunches(Launches launches, TraceBuilder& builder, Problems& problems) {
  if (!launches.work.empty() || !launches.calls.empty() || !launches.overheads.empty())
    Joiner(std::move(launches), builder, problems).Join();
}

}  // namespace stallscope::cuda

// The GPU's jobs, and what its driver counts for each app where it tells nothing of jobs.
#include <fmt/core.h>

#include <cmath>
#include <map>

#include "model/handovers.h"
#include "tables/columns.h"

namespace stallscope::tables {
namespace {

// Jobs that run at once divide that time equally, so that their parts add up to the time that any of them
// ran. It takes memory only for the stretches where they overlap.
class TimeSharing {
 public:
  TimeSharing(const Gpu& gpu, const std::vector<const GpuQueue*>& queues) {
    std::vector<Time> starts;
    std::vector<Time> ends;
    for (const GpuQueue* queue : queues) {
      for (const GpuJobId id : queue->jobs) {
        if (gpu.jobs[id].ended <= gpu.jobs[id].started) continue;
        starts.push_back(gpu.jobs[id].started);
        ends.push_back(gpu.jobs[id].ended);
      }
    }
    std::sort(starts.begin(), starts.end());
    std::sort(ends.begin(), ends.end());
    Time last = 0;
    for (size_t begun = 0, done = 0; done < ends.size();) {
      const bool begins = begun < starts.size() && starts[begun] < ends[done];
      const Time now = begins ? starts[begun] : ends[done];
      if (begun - done > 1 && now > last)
        overlaps_.push_back({{last, now}, 1 - 1 / static_cast<double>(begun - done), CededBy(last)});
      ++(begins ? begun : done);
      last = now;
    }
  }

  // Of a job that ran all through `range`.
  Duration PartOf(TimeRange range) const {
    if (range.empty()) return 0;
    return range.length() - (std::llround(CededBy(range.end)) - std::llround(CededBy(range.start)));
  }

 private:
  struct Overlap {
    TimeRange range;
    double ceded_share;  // By each job, to the others.
    double ceded_before;
  };

  // By a job that had run since the trace began.
  double CededBy(Time ts) const {
    const auto after =
        std::ranges::partition_point(overlaps_, [&](const Overlap& each) { return each.range.start < ts; });
    if (after == overlaps_.begin()) return 0;
    const Overlap& overlap = *std::prev(after);
    return overlap.ceded_before +
           overlap.ceded_share * static_cast<double>(std::min(ts, overlap.range.end) - overlap.range.start);
  }

  std::vector<Overlap> overlaps_;
};

const std::string& EngineOf(const GpuQueue& queue) {
  return queue.shared_engine.empty() ? queue.name : queue.shared_engine;
}

// A part of the table is a queue, and its rows are those of GpuQueue::jobs.
class JobTable {
 public:
  explicit JobTable(DataTable& table) : table_(table), gpu_(table.trace->gpu), add_(table) {}

  void Fill() {
    table_.parts = gpu_.queues.size();
    table_.candidates = [&gpu = gpu_](uint32_t part, TimeRange range) {
      const std::vector<GpuJobId>& jobs = QueueOf(gpu, part).jobs;
      const auto first =
          std::ranges::partition_point(jobs, [&](GpuJobId id) { return gpu.jobs[id].ended < range.start; });
      return std::pair<size_t, size_t>(first - jobs.begin(), jobs.size());
    };
    SetSpans(table_, [&gpu = gpu_](uint32_t part, uint32_t row) {
      const GpuJob& job = gpu.jobs[QueueOf(gpu, part).jobs[row]];
      return TimeRange{job.started, std::max(job.started, job.ended)};
    });
    AddOwners();
    AddPlaces();
    AddTimes();
  }

 private:
  static const GpuQueue& QueueOf(const Gpu& gpu, uint32_t part) {
    return gpu.queues[static_cast<GpuQueueId>(part)];
  }

  template <typename CodeOf>
  Reader OfJob(const CodeOf& code_of) const {
    return Each([&gpu = gpu_, code_of](uint32_t part, uint32_t row) {
      return code_of(gpu.jobs[QueueOf(gpu, part).jobs[row]]);
    });
  }

  // For each queue, the first that has the same key.
  template <typename KeyOf>
  std::vector<uint32_t> GroupQueues(KeyOf key_of) const {
    std::map<decltype(key_of(GpuQueue())), uint32_t> firsts;
    std::vector<uint32_t> groups(gpu_.queues.size());
    for (uint32_t part = 0; part < groups.size(); ++part)
      groups[part] = firsts.try_emplace(key_of(QueueOf(gpu_, part)), part).first->second;
    return groups;
  }
  std::vector<uint32_t> Engines() const {
    return GroupQueues([](const GpuQueue& queue) { return std::pair(queue.adapter, EngineOf(queue)); });
  }

  void AddOwners() {
    add_.Process("", "", OfJob([](const GpuJob& job) {
                   const bool has_only_thread =
                       job.process == kNone<ProcessId> && job.thread != kNone<ThreadId>;
                   return has_only_thread ? kThreadCodes + Index(job.thread) : CodeOfProcess(job.process);
                 }));
    add_.ThreadAlone("", "Submitting ", OfJob([](const GpuJob& job) { return CodeOfThread(job.thread); }));
    const auto context_of = [](const GpuJob& job) {
      return job.context == kNone<GpuContextId> ? kNull : Index(job.context);
    };
    add_.Add("context", "Context", Unit::kText, OfJob(context_of)).label = [&gpu = gpu_](Code code) {
      return fmt::format("{:#x}", gpu.contexts[static_cast<GpuContextId>(code)].handle);
    };
    const Trace& trace = *table_.trace;
    AddText("type", "Type", [&trace](const GpuJob& job) { return KindOfJob(trace, job); });
    AddText("name", "Name", [&trace](const GpuJob& job) -> std::string_view {
      return job.label == StringId::kEmpty ? KindOfJob(trace, job)
                                           : ShortKernelName(trace.strings[job.label]);
    });
    add_.Strings("label", "Whole Label", OfJob([](const GpuJob& job) { return Index(job.label); }));
  }

  void AddText(const char* name, const char* title,
               const std::function<std::string_view(const GpuJob&)>& text_of) {
    const auto texts = std::make_shared<Dictionary>();
    const auto codes = std::make_shared<std::vector<uint32_t>>();
    TableColumn& column = add_.Add(name, title, Unit::kText, OfJob([&gpu = gpu_, codes](const GpuJob& job) {
                                     return (*codes)[Index(gpu.jobs.IdOf(job))];
                                   }));
    column.label = [texts](Code code) { return (*texts)[code]; };
    column.preparation = std::make_shared<Preparation>(1, true, [&gpu = gpu_, texts, codes, text_of](size_t) {
      codes->reserve(gpu.jobs.size());
      for (const GpuJob& job : gpu.jobs) codes->push_back(texts->Intern(std::string(text_of(job))));
    });
  }

  void AddPlaces() {
    const Gpu& gpu = gpu_;
    add_.Words("adapter", "Adapter", gpu.adapters, Each([&gpu](uint32_t part, uint32_t) {
                 const uint32_t adapter = QueueOf(gpu, part).adapter;
                 return adapter < gpu.adapters.size() ? adapter : kNull;
               }));
    const auto engines = std::make_shared<const std::vector<uint32_t>>(Engines());
    const auto engine_of = [engines](uint32_t part, uint32_t) { return (*engines)[part]; };
    add_.Add("engine", "Engine", Unit::kText, Each(engine_of)).label = [&gpu](Code code) {
      return EngineOf(gpu.queues[static_cast<GpuQueueId>(code)]);
    };
    add_.Add("queue", "Queue", Unit::kText, Each([](uint32_t part, uint32_t) { return part; })).label =
        [&gpu](Code code) { return gpu.queues[static_cast<GpuQueueId>(code)].name; };
  }

  void AddTimes() {
    add_.Count();
    add_.Add("submitted", "Submit Time", Unit::kTime, OfJob([](const GpuJob& job) { return job.submitted; }));
    add_.Start("start", "Start Time");
    add_.Add("end", "End Time", Unit::kTime, OfJob([](const GpuJob& job) { return job.ended; }));
    add_.Words("start_is", "Start Is", {"recorded", "inferred"},
               OfJob([](const GpuJob& job) { return job.inferred ? 1 : 0; }));
    add_.Add("preempted", "Preempted", Unit::kNumber,
             OfJob([](const GpuJob& job) { return job.preempted ? 1 : 0; }));
    // The GPU's clock may put a start before its submission.
    const auto until_start = [](Time from, const GpuJob& job) {
      return from == kNoTime ? kNull : std::max<Duration>(0, job.started - from);
    };
    add_.Add("queue_time", "Queue Time", Unit::kDuration,
             OfJob([until_start](const GpuJob& job) { return until_start(job.submitted, job); }));
    add_.Add("hardware_queue_time", "Hardware Queue Time", Unit::kDuration,
             OfJob([until_start](const GpuJob& job) { return until_start(job.queued, job); }));
    add_.InView("execution_time", "Execution Time");
    table_.columns.back().about =
        "How long each job ran. Jobs that ran at the same time each count in full, so the sum can be more "
        "than the time for which the GPU was busy.";
    AddUsage("engine_usage", "Engine Busy", Engines()).about =
        "Execution time, but jobs that were on one engine at the same time split that time equally. The "
        "rows add up to the time for which the engine was busy.";
    add_.Share("engine_share", "% Engine", 1);
    const auto adapter_of = [](const GpuQueue& queue) { return queue.adapter; };
    AddUsage("gpu_usage", "With Overlaps Split", GroupQueues(adapter_of)).about =
        "Execution time, but jobs that ran at the same time on different engines or streams of one GPU "
        "split that time equally. The rows add up to the time for which the GPU was busy.";
    add_.Share("gpu_share", "% GPU", 1);
    table_.lane_load = "engine_usage";
  }

  TableColumn& AddUsage(const char* name, const char* title, const std::vector<uint32_t>& groups) {
    const auto sharings = std::make_shared<std::vector<std::shared_ptr<const TimeSharing>>>();
    const auto read = [sharings](const Batch& batch, Code* codes) {
      const TimeSharing& sharing = *(*sharings)[batch.part];
      for (size_t i = 0; i < batch.rows.size(); ++i)
        codes[i] = sharing.PartOf(batch.spans[i].ClippedTo(batch.range));
    };
    const auto prepare = [&gpu = gpu_, groups, sharings](size_t) {
      std::vector<std::vector<const GpuQueue*>> members(groups.size());
      for (uint32_t part = 0; part < groups.size(); ++part)
        members[groups[part]].push_back(&QueueOf(gpu, part));
      for (uint32_t part = 0; part < groups.size(); ++part) {
        sharings->push_back(groups[part] == part ? std::make_shared<const TimeSharing>(gpu, members[part])
                                                 : (*sharings)[groups[part]]);
      }
    };
    TableColumn& column = add_.Add(name, title, Unit::kDuration, read);
    column.preparation = std::make_shared<Preparation>(1, true, prepare);
    return column;
  }

  DataTable& table_;
  const Gpu& gpu_;
  ColumnAdder add_;
};

}  // namespace

void FillGpuJobs(DataTable& table) {
  const Trace& trace = *table.trace;
  if (std::ranges::all_of(trace.gpu.queues, [](const GpuQueue& queue) { return queue.jobs.empty(); }))
    table.why_empty = WhyMissing(trace, Data::kGpuJobs, "The trace has no GPU job with a start and an end.");
  JobTable(table).Fill();
}

void FillGpuTotals(DataTable& table) {
  const std::vector<GpuUsage>& usage = table.trace->gpu.usage;
  if (usage.empty())
    table.why_empty =
        "The trace has no GPU totals for apps. On Android, record the event power/gpu_work_period.";
  table.candidates = [&usage](uint32_t, TimeRange) { return std::pair<size_t, size_t>(0, usage.size()); };
  SetSpans(table, [&usage](uint32_t, uint32_t row) { return usage[row].range; });
  ColumnAdder add(table);
  add.Strings("app", "App", Each([&usage](uint32_t, uint32_t row) { return Index(usage[row].user); }));
  add.Add("uid", "User ID", Unit::kId, Each([&usage](uint32_t, uint32_t row) { return usage[row].uid; }));
  add.Count();
  add.Start("start", "Start Time");
  // The driver does not say when within its period the GPU worked.
  add.Add("gpu_usage", "GPU Busy", Unit::kDuration, [&usage](const Batch& batch, Code* codes) {
    for (size_t i = 0; i < batch.rows.size(); ++i) {
      const auto in_view = static_cast<double>(batch.spans[i].ClippedTo(batch.range).length());
      const auto whole = static_cast<double>(std::max<Duration>(1, batch.spans[i].length()));
      codes[i] = std::llround(static_cast<double>(usage[batch.rows[i]].active) * in_view / whole);
    }
  });
  add.Share("gpu_share", "% GPU", 1);
}

}  // namespace stallscope::tables

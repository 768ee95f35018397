// What Stallscope's Vulkan layer timed. It sees one process's submissions only, so each process has queues of
// its own, and another's work shows as launch latency or as a job that took longer.
#include <fmt/core.h>

#include "import/linux/gpu_jobs.h"

namespace stallscope::linux_import {
namespace {

using tracedat::OwnEvent;

class Vulkan : public Family {
 public:
  explicit Vulkan(Importer& importer)
      : importer_(importer), trace_(importer.builder.trace), gpu_(trace_.gpu) {
    importer.On(OwnEvent::kGpuSubmit, [this](const Record& record) { OnSubmit(record); });
    importer.On(OwnEvent::kGpuJob, [this](const Record& record) { OnTimed(record); });
    importer.On(OwnEvent::kGpuWait, [this](const Record& record) { OnWait(record); });
    importer.On(OwnEvent::kGpuDependency, [this](const Record& record) {
      const GpuDependency dependency{Find(record, "job"), Find(record, "awaited")};
      if (dependency.job != kNone<GpuJobId> && dependency.awaited != kNone<GpuJobId>)
        gpu_.dependencies.push_back(dependency);
    });
    importer.On(OwnEvent::kPresent, [this](const Record& record) {
      gpu_.presents.Add({.call = CallOf(record),
                         .thread = importer_.AuthorOf(record),
                         .job = Find(record, "job"),
                         .swapchain = record.Number("swapchain"),
                         .image = static_cast<uint32_t>(record.Number("image")),
                         .runtime = PresentRuntime::kVulkan});
    });
  }

  void Finish() override {
    std::ranges::stable_sort(gpu_.presents, {}, [](const Present& present) { return present.call.start; });
    for (Present& present : gpu_.presents) {
      if (present.job != kNone<GpuJobId>) present.ready = gpu_.jobs[present.job].ended;
    }
    for (const auto& [key, wait] : waits_) {
      // It ended with the first of its jobs to end, or the last. If one of them was not timed, nobody can
      // tell.
      const auto ended = [&](GpuJobId job) {
        return job == kNone<GpuJobId> ? kNoTime : gpu_.jobs[job].ended;
      };
      const auto [first, last] = std::ranges::minmax(wait.jobs, {}, ended);
      importer_.jobs.AddLibraryWait(
          {wait.range, key.first, ended(first) == kNoTime ? kNone<GpuJobId> : (wait.for_any ? first : last)});
    }
  }

 private:
  struct Wait {
    TimeRange range;
    bool for_any = false;
    std::vector<GpuJobId> jobs;
  };

  static TimeRange CallOf(const Record& record) {
    return {std::min(record.TimeIn("since"), record.ts), record.ts};
  }

  GpuJobId Find(const Record& record, std::string_view field) const {
    const auto found = jobs_.find({importer_.ProcessOf(record), record.Number(field)});
    return found == jobs_.end() ? kNone<GpuJobId> : found->second;
  }

  void OnSubmit(const Record& record) {
    importer_.AuthorOf(record);
    const GpuJobId job =
        importer_.jobs.Add({std::string(record.Text("adapter")),
                            fmt::format("{} (pid {})", record.Text("queue"), record.Id("pid")),
                            record.Number("pid"), record.Number("job")});
    jobs_[{importer_.ProcessOf(record), record.Number("job")}] = job;
    importer_.jobs.Submit(job, record);
    importer_.jobs.Run(job, record);
    gpu_.jobs[job].label = trace_.strings.Intern(record.Text("label"));
  }

  // A job's first timestamp can be written while the job before it still drains, and two clocks never agree
  // exactly. Neither may put an effect before its cause.
  void OnTimed(const Record& record) {
    const GpuJobId id = Find(record, "job");
    if (id == kNone<GpuJobId>) return;
    GpuJob& job = gpu_.jobs[id];
    Time& queue_free = queue_free_.try_emplace(job.queue, kNoTime).first->second;
    job.started = std::max({record.TimeIn("start"), job.submitted, queue_free});
    job.ended = gpu_.packets[job.packet].completed = queue_free = std::max(record.TimeIn("end"), job.started);
    Duration& error = gpu_.queues[job.queue].clock_error;
    error = std::max({error, record.DurationIn("deviation"), job.submitted - record.TimeIn("start")});
  }

  // One record for each job that the call waited for.
  void OnWait(const Record& record) {
    Wait& wait = waits_[{importer_.AuthorOf(record), CallOf(record).start}];
    if (wait.jobs.empty()) wait = {CallOf(record), record.Number("any") != 0};
    wait.jobs.push_back(Find(record, "job"));
  }

  Importer& importer_;
  Trace& trace_;
  Gpu& gpu_;
  std::map<std::pair<ProcessId, uint64_t>, GpuJobId> jobs_;
  std::map<GpuQueueId, Time> queue_free_;
  std::map<std::pair<ThreadId, Time>, Wait> waits_;
};

}  // namespace

std::unique_ptr<Family> MakeVulkan(Importer& importer) { return std::make_unique<Vulkan>(importer); }

}  // namespace stallscope::linux_import

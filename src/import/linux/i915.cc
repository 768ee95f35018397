// i915 requests. "In" and "out" exist only in kernels built with low-level tracepoints; without them a
// request has a submission and a fence signal, and no time on the hardware.
#include <fmt/core.h>

#include "import/linux/gpu_jobs.h"

namespace stallscope::linux_import {
namespace {

class I915 : public Family {
 public:
  explicit I915(Importer& importer) : importer_(importer), jobs_(importer.jobs) {
    for (const char* event : {"i915_request_add", "i915_gem_request_add"})
      importer.On(event, this, &I915::OnAdd);
    for (const char* event : {"i915_request_in", "i915_gem_request_in"})
      importer.On(event, this, &I915::OnIn);
    for (const char* event : {"i915_request_out", "i915_gem_request_out"})
      importer.On(event, this, &I915::OnOut);
    for (const char* event : {"i915_request_retire", "i915_gem_request_retire"})
      importer.On(event, this, &I915::OnRetire);
  }

 private:
  static Fence FenceOf(const Record& record) { return Fence::Of(record, "ctx", "seqno"); }

  static std::string EngineOf(const Record& record) {
    if (!record.Has("class")) return fmt::format("ring {}", record.Number("ring"));
    constexpr const char* kClasses[] = {"render", "copy", "video", "video enhance", "compute"};
    const uint64_t engine_class = record.Number("class");
    return fmt::format("{} {}", engine_class < std::size(kClasses) ? kClasses[engine_class] : "engine",
                       record.Number("instance"));
  }

  GpuJobId JobOf(const Record& record) {
    return jobs_.FindOrAdd(FenceOf(record), {fmt::format("i915 card{}", record.Number("dev")),
                                             EngineOf(record), record.Number("ctx"), record.Number("seqno")});
  }

  void OnAdd(const Record& record) { jobs_.Submit(JobOf(record), record); }

  void OnIn(const Record& record) {
    GpuJobId job = JobOf(record);
    if (jobs_[job].preempted) jobs_.SetFence(job = jobs_.AddRetry(job), FenceOf(record));
    jobs_.Run(job, record);
    on_hardware_[FenceOf(record)] = job;
  }

  // Requests of one context are merged, and only the last gets an out.
  void OnOut(const Record& record) {
    const Fence fence = FenceOf(record);
    const bool completed = !record.Has("completed") || record.Number("completed") != 0;
    const auto first = on_hardware_.lower_bound({fence.context, 0});
    const auto last = on_hardware_.upper_bound(fence);
    for (auto entry = first; entry != last; ++entry) {
      if (jobs_[entry->second].ended == kNoTime) jobs_[entry->second].preempted = !completed;
      jobs_.Complete(entry->second, record);
    }
    on_hardware_.erase(first, last);
  }

  // Lazy clean-up: it bounds the packet's stay in its context, and says nothing about the GPU.
  void OnRetire(const Record& record) {
    const std::optional<GpuJobId> job = jobs_.Find(FenceOf(record));
    if (!job) return;
    Time& completed = importer_.builder.trace.gpu.packets[jobs_[*job].packet].completed;
    if (completed == kNoTime) completed = record.ts;
  }

  Importer& importer_;
  GpuJobs& jobs_;
  std::map<Fence, GpuJobId> on_hardware_;
};

}  // namespace

std::unique_ptr<Family> MakeI915(Importer& importer) { return std::make_unique<I915>(importer); }

}  // namespace stallscope::linux_import

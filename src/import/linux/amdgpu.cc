// amdgpu's own submit and run events. Its jobs end in fences.cc, by the signal of their own fence.
#include "import/linux/gpu_jobs.h"

namespace stallscope::linux_import {
namespace {

class Amdgpu : public Family {
 public:
  explicit Amdgpu(Importer& importer) : importer_(importer) {
    importer.On("amdgpu_cs_ioctl", [this](const Record& record) {
      if (IsUsed()) importer_.jobs.Submit(JobOf(record), record);
    });
    importer.On("amdgpu_sched_run_job", [this](const Record& record) {
      if (!IsUsed()) return;
      const GpuJobId job = JobOf(record);
      importer_.jobs.Run(job, record);
      importer_.jobs.NoteFeeder(job, record);
    });
  }

 private:
  // The DRM scheduler describes the same jobs, and ends them too.
  bool IsUsed() const { return !HasSchedulerRuns(importer_); }

  GpuJobId JobOf(const Record& record) {
    const std::string_view timeline = record.Text("timeline");
    return importer_.jobs.FindOrAdd(Fence::Of(record, "context", "seqno"),
                                    {kTheGpu, std::string(timeline.empty() ? record.Text("ring") : timeline),
                                     record.Number("context"), record.Number("seqno")});
  }

  Importer& importer_;
};

}  // namespace

std::unique_ptr<Family> MakeAmdgpu(Importer& importer) { return std::make_unique<Amdgpu>(importer); }

}  // namespace stallscope::linux_import

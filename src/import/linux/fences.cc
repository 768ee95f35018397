// dma_fence signals and waits. Linux 4.4 has the same events without the prefix.
#include "import/linux/gpu_jobs.h"

namespace stallscope::linux_import {
namespace {

class Fences : public Family {
 public:
  explicit Fences(Importer& importer) : importer_(importer) {
    for (const char* event : {"dma_fence_signaled", "fence_signaled"})
      importer.On(event, this, &Fences::OnSignaled);
    for (const char* event : {"dma_fence_wait_start", "fence_wait_start", "i915_request_wait_begin",
                              "i915_gem_request_wait_begin"}) {
      importer.On(event, this, &Fences::OnWaitStart);
    }
    for (const char* event :
         {"dma_fence_wait_end", "fence_wait_end", "i915_request_wait_end", "i915_gem_request_wait_end"}) {
      importer.On(event, this, &Fences::OnWaitEnd);
    }
  }

 private:
  static Fence FenceOf(const Record& record) {
    return Fence::Of(record, record.Has("ctx") ? "ctx" : "context", "seqno");
  }

  // One job signals up to three fences. Only its own, by context and number, means that it is done.
  void OnSignaled(const Record& record) {
    if (const auto job = importer_.jobs.Find(FenceOf(record))) return importer_.jobs.Complete(*job, record);
    importer_.builder.Deliver(record.cpu, record.ts, {Delivery::Kind::kOtherFence, 0});
  }

  // i915's events may nest inside dma_fence's; the outer pair is kept.
  void OnWaitStart(const Record& record) {
    const Waiting begun{record.ts, FenceOf(record)};
    Waiting& waiting = waiting_.try_emplace(importer_.ThreadOf(record), begun).first->second;
    if (waiting.fence != begun.fence) waiting = begun;
  }

  void OnWaitEnd(const Record& record) {
    const auto wait = waiting_.extract(importer_.ThreadOf(record));
    if (wait && wait.mapped().fence == FenceOf(record)) {
      importer_.jobs.AddWait(wait.key(), {wait.mapped().since, record.ts}, wait.mapped().fence);
    }
  }

  struct Waiting {
    Time since;
    Fence fence;
  };

  Importer& importer_;
  std::map<ThreadId, Waiting> waiting_;
};

}  // namespace

std::unique_ptr<Family> MakeFences(Importer& importer) { return std::make_unique<Fences>(importer); }

}  // namespace stallscope::linux_import

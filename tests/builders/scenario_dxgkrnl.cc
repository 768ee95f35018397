#include "builders/scenario_dxgkrnl.h"

namespace stallscope::builders {
namespace {

using G = GraphicsEvents;

constexpr uint64_t kSwapChain = 0x5C00;
constexpr uint64_t kSurface = 0x99;
constexpr uint64_t kWindow = 0x77;

uint64_t ContextOf(int32_t pid, uint32_t queue) { return 0xC0000 + pid + (uint64_t{queue} << 24); }
G::Fence FenceOf(uint32_t job) { return {0xF000'0000 + job, 1}; }

}  // namespace

void DxgKrnlRecorder::WriteRundown(const std::vector<Step>& steps) {
  std::map<int32_t, std::set<uint32_t>> queues_by_process;
  for (const Step& step : steps) {
    const int32_t pid = scenario_.threads.at(step.tid).pid;
    if (const auto* job = std::get_if<steps::SubmitJob>(&step.what))
      queues_by_process[pid].insert(job->queue);
    if (std::holds_alternative<steps::RequestFlip>(step.what)) queues_by_process[pid].insert(0);
  }
  if (queues_by_process.empty()) return;
  // The first is the 3D engine, which needs no name.
  for (uint32_t node = 0; node < scenario_.queues.size(); ++node) {
    writer_.Event(at_, {kDxgKrnlGuid, 250},
                  Payload(writer_)
                      .P(G::kAdapter)
                      .D(node)
                      .D(node == 0 ? 1 : 0)
                      .Wide(node == 0 ? "" : scenario_.queues[node]));
  }
  for (const auto& [pid, queues] : queues_by_process) {
    const uint64_t device = 0xD0000 + pid;
    writer_.Event(at_, {kDxgKrnlGuid, 29, 1},
                  Payload(writer_).P(pid).P(G::kAdapter).D(0).P(device).D(0).D(0));
    for (const uint32_t node : queues) {
      writer_.Event(at_, {kDxgKrnlGuid, 32},
                    Payload(writer_).P(device).D(node).D(1).Q(0).Q(0).Q(0).P(ContextOf(pid, node)).P(0).P(0));
    }
  }
}

DxgKrnlRecorder::Work& DxgKrnlRecorder::Begin(uint32_t id, uint32_t queue,
                                              const std::vector<uint32_t>& awaits) {
  Work& work = work_[id] = {{ContextOf(at_.pid, queue), id}, queue};
  for (const uint32_t job : awaits) {
    work.waits.push_back({work.packet.context, ++last_fence_sequence_});
    events_.QueueWait(work.waits.back(), FenceOf(job));
  }
  return work;
}

void DxgKrnlRecorder::RetireWaits(const Work& work) {
  for (const G::Packet wait : work.waits) events_.Retire(wait, G::kWait);
}

void DxgKrnlRecorder::Write(const steps::SubmitJob& job) {
  Work& work = Begin(job.id, job.queue, job.awaits);
  events_.Queue(work.packet, G::kRender);
  if (awaited.contains(job.id)) {
    work.signal = {work.packet.context, ++last_fence_sequence_};
    events_.QueueSignal(work.signal, FenceOf(job.id));
  }
  if (!job.held) Write(steps::StartJob{job.id});
}

void DxgKrnlRecorder::Write(const steps::StartJob& job) {
  Work& work = work_.at(job.id);
  RetireWaits(work);
  work.submission = 1000 + (uint64_t{work.queue} << 32) + ++submissions_[work.queue];
  events_.DmaStart(work.packet, work.submission);
}

void DxgKrnlRecorder::EndJob(uint32_t id) {
  const Work& work = work_[id];
  events_.DmaEnd(work.packet, work.submission);
  events_.Retire(work.packet, G::kRender);
  if (work.signal.sequence != 0) events_.Retire(work.signal, G::kSignal);
}

void DxgKrnlRecorder::Write(const steps::RequestFlip& flip) {
  const bool is_bare = flip.job == 0;
  if (!is_bare) events_.DxgiCall(kSwapChain);
  const Work& work = is_bare ? Begin(flip.id, 0, {}) : Begin(flip.id, PresentQueue(), {flip.job});
  events_.Flip(0, 0x5000 + flip.id % 2 * 0x1000);
  events_.Queue(work.packet, G::kFlip, true);
  if (is_bare) return Write(steps::ReadyFlip{flip.id});
  events_.KernelReturn(0);
  events_.DxgiReturn();
}

void DxgKrnlRecorder::Write(const steps::ReadyFlip& flip) {
  RetireWaits(work_.at(flip.id));
  events_.HandOver(0, flip.id);
}

void DxgKrnlRecorder::Vsync(uint32_t flip) {
  events_.Vsync(0, flip);
  if (flip != 0) events_.Retire(work_[flip].packet, G::kFlip);
}

void DxgKrnlRecorder::Write(const steps::OfferPicture& picture) {
  events_.DxgiCall(kSwapChain);
  const Work& work = Begin(picture.id, PresentQueue(), {picture.job});
  events_.NewSurfaceToken({kSurface, picture.id});
  events_.Token(picture.id, G::kFlipModel);
  events_.Queue(work.packet, G::kSoftware, true);
  events_.KernelReturn(kWindow);
  events_.DxgiReturn();
  RetireWaits(work);
  events_.TokenReady(picture.id);
  events_.Retire(work.packet, G::kSoftware);
}

void DxgKrnlRecorder::Write(const steps::TakePicture& picture) {
  events_.CompositorFetches();
  events_.SurfaceTokenIs({kSurface, picture.id}, G::kInFrame);
  events_.CompositorUpdates({kSurface, picture.id});
}

}  // namespace stallscope::builders

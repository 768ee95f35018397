// A scenario's GPU work and flips as ETW records them. Each job's id is its packet's sequence, and a job that
// something awaits signals a fence of its own.
#pragma once

#include "builders/graphics_events.h"
#include "builders/scenario.h"

namespace stallscope::builders {

class DxgKrnlRecorder {
 public:
  DxgKrnlRecorder(const Scenario& scenario, EtlWriter& writer, const At& at)
      : scenario_(scenario), writer_(writer), at_(at), events_(writer, at) {}

  void WriteRundown(const std::vector<Step>& steps);
  void Write(const steps::SubmitJob& job);
  void Write(const steps::StartJob& job);
  void Write(const steps::RequestFlip& flip);
  void Write(const steps::ReadyFlip& flip);
  void Write(const steps::OfferPicture& picture);
  void Write(const steps::TakePicture& picture);
  void EndJob(uint32_t id);
  void Vsync(uint32_t flip);

  std::set<uint32_t> awaited;  // The jobs that signal a fence.

 private:
  struct Work {
    GraphicsEvents::Packet packet{};
    uint32_t queue = 0;
    uint64_t submission = 0;
    std::vector<GraphicsEvents::Packet> waits;
    GraphicsEvents::Packet signal{};
  };

  Work& Begin(uint32_t id, uint32_t queue, const std::vector<uint32_t>& awaits);
  void RetireWaits(const Work& work);
  // Presents have a context of their own, so that they wait for no job but theirs.
  uint32_t PresentQueue() const { return static_cast<uint32_t>(scenario_.queues.size()); }

  const Scenario& scenario_;
  EtlWriter& writer_;
  const At& at_;
  GraphicsEvents events_;
  std::map<uint32_t, Work> work_;
  std::map<uint32_t, uint64_t> submissions_;  // How many each queue has had.
  uint32_t last_fence_sequence_ = 1 << 30;
};

}  // namespace stallscope::builders

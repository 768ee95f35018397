#include "builders/frame_loop.h"

namespace stallscope::builders {

Scenario FrameLoop::Play() {
  constexpr Duration kStep = 20 * kMicrosecond;
  Scenario scenario(2);
  scenario.threads[kTid] = {100, thread, process};
  scenario.threads[204] = {200, "Other", "other"};
  scenario.Run({0, kStep}, 0, 204);
  Time vsync = 0;
  uint32_t id = 0;
  for (int picture = 0; picture < pictures; ++picture) {
    const Time start = vsync + 2 * kStep;
    const Time submitted = updates.emplace_back(TimeRange{start, start + kCpuTime + extra_cpu[picture]}).end;
    scenario.Run({start, submitted + kStep}, 1, kTid, zone);
    scenario.Add(submitted, 1, steps::SubmitJob{++id});
    const Time done = jobs.emplace_back(TimeRange{submitted, submitted + kGpuTime + extra_gpu[picture]}).end;
    scenario.Add(done, 0, steps::Interrupt{Source::kGpu, kStep, kTid, 1, id});
    scenario.Run({done + 2 * kStep, done + 10 * kStep}, 1, kTid);
    scenario.Add(done + 9 * kStep, 1, steps::RequestFlip{++id});
    for (vsync += kPeriod; vsync < done + 11 * kStep; vsync += kPeriod)
      scenario.Add(vsync, 0, steps::Interrupt{Source::kVsync, kStep});
    scenario.Add(vsync, 0, steps::Interrupt{Source::kVsync, kStep, kTid, 1, id});
    shown.push_back(vsync + kStep / 2);
  }
  scenario.Run({vsync + 2 * kStep, vsync + 3 * kStep}, 1, kTid);
  return scenario;
}

}  // namespace stallscope::builders

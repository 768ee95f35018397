#include "demo.h"

namespace stallscope::demo {
namespace {

using builders::Leave;
using builders::Scenario;
using builders::Source;
namespace steps = builders::steps;

constexpr int32_t kCompositor = 1316;
constexpr int32_t kMixer = 2904;
constexpr uint32_t kMainCpu = 1;
constexpr uint32_t kLoaderCpu = 2;
constexpr uint32_t kCompositorCpu = 3;
constexpr uint32_t kMixerCpu = 5;
constexpr int kRefreshes = 24;
constexpr Duration kUs = kMicrosecond;
constexpr Duration kInterruptLength = 40 * kUs;

// Three jobs, which pile up in the hardware queue, and a word to the compositor. Gives when the last job is
// done.
Time Render(Scenario& demo, Time start, uint32_t& next_id) {
  demo.Zone({start, start + 1500 * kUs}, kMainCpu, "Render");
  Time done = start + 200 * kUs;
  for (const int job : {0, 1, 2}) {
    demo.Add(start + (200 + 500 * job) * kUs, kMainCpu, steps::SubmitJob{next_id});
    done += (job == 1 ? 2600 : 1400) * kUs;
    demo.Add(done, 0, steps::Interrupt{.source = Source::kGpu, .length = kInterruptLength, .id = next_id++});
  }
  demo.Add(start + 1400 * kUs, kMainCpu, steps::Wake{kCompositor, kCompositorCpu});
  demo.Run({start + 1400 * kUs + kLatency, start + 1500 * kUs}, kCompositorCpu, kCompositor, {},
           Leave::kSleeps);
  return done;
}

Time OrdinaryFrame(Scenario& demo, Time start, int number, uint32_t& next_id) {
  const Time simulated = start + (2600 + number * 370 % 900) * kUs;
  demo.Run({start, simulated + 1700 * kUs}, kMainCpu, kAppMain, "MainLoop", Leave::kSleeps);
  demo.Zone({start + 50 * kUs, simulated}, kMainCpu, "Simulate");
  return Render(demo, simulated + 100 * kUs, next_id);
}

Time StalledFrame(Scenario& demo, uint32_t& next_id) {
  const auto at = [](Duration since) { return kStallStart + since; };
  demo.Run({at(0), at(kLoaderReadied + 60 * kUs)}, kMainCpu, kAppMain);
  demo.Add(at(0), kMainCpu, steps::Begin{"MainLoop"});
  demo.Zone({at(50 * kUs), at(kLoaderReadied - 100 * kUs)}, kMainCpu, "Simulate");
  demo.Add(at(kLoaderReadied), kMainCpu, steps::Wake{kLoader, kLoaderCpu});

  demo.Run({at(kLoaderReadied + kLatency), at(kWorkersReadied + 900 * kUs)}, kLoaderCpu, kLoader,
           "LoadAssets");
  for (const int32_t worker : {kWorkerH1, kWorker})
    demo.Add(at(kWorkersReadied), kLoaderCpu, steps::Wake{worker, kSharedCpu});

  const Time first_task = at(kWorkersReadied + kLatency);
  const Duration task = (at(kFirstWorkerDone) - first_task) / 4;
  demo.Add(first_task, kSharedCpu, steps::Switch{kWorkerH1});
  for (int i = 0; i < 4; ++i)
    demo.Zone({first_task + i * task, first_task + (i + 1) * task}, kSharedCpu, "TaskWrapper");
  demo.Run({at(kFirstWorkerDone), at(kAppMainReadied + 80 * kUs)}, kSharedCpu, kWorker, "DoneWorking");
  demo.Add(at(kAppMainReadied), kSharedCpu, steps::Wake{kAppMain, kMainCpu});

  demo.Add(at(kStallLength), kMainCpu, steps::End{});
  demo.Run({at(kAppMainReadied + kLatency), at(kStallLength)}, kMainCpu, kAppMain, {}, Leave::kSleeps);
  demo.Zone({at(kAppMainReadied + 100 * kUs), at(kStallLength - 1700 * kUs)}, kMainCpu, "ApplyAssets");
  return Render(demo, at(kStallLength - 1600 * kUs), next_id);
}

void WakeByTimer(Scenario& demo, Time runs_at, uint32_t cpu, int32_t tid) {
  demo.Add(runs_at - kLatency - kInterruptLength, cpu,
           steps::Interrupt{Source::kTimer, kInterruptLength, tid, cpu});
}

}  // namespace

Scenario MakeDemo() {
  Scenario demo(6);
  demo.threads[kAppMain] = {kGame, "AppMain", "game.exe"};
  demo.threads[kLoader] = {kGame, "Loader", "game.exe"};
  demo.threads[kWorkerH1] = {kGame, "WorkerH1", "game.exe"};
  demo.threads[kWorker] = {kGame, "Worker", "game.exe"};
  demo.threads[kCompositor] = {1312, "Compositor", "compositor.exe", 15};
  demo.threads[kMixer] = {2900, "Mixer", "audio.exe", 24};

  // Every core runs something at once, so that all are known from the start.
  const int32_t first_on_cpu[] = {kMixer, kAppMain, kLoader, kCompositor, kWorkerH1, kWorker};
  for (uint32_t cpu = 0; cpu < demo.cpus; ++cpu)
    demo.Run({0, 200 * kUs}, cpu, first_on_cpu[cpu], {}, cpu < 2 ? Leave::kSleeps : Leave::kWaits);

  uint32_t next_id = 1;
  for (int refresh = 0; refresh < kRefreshes; ++refresh) {
    const Time start = refresh * kPeriod + kMillisecond;
    const Time vsync = (refresh + 1) * kPeriod;
    uint32_t flip = 0;
    if (start != kStallStart) {
      // The stalled frame takes two refreshes, and is shown at the end of the second.
      const bool ends_stall = start == kStallStart + kPeriod;
      WakeByTimer(demo, ends_stall ? kStallStart : start, kMainCpu, kAppMain);
      const Time rendered =
          ends_stall ? StalledFrame(demo, next_id) : OrdinaryFrame(demo, start, refresh, next_id);
      const Time composes = std::max(rendered + 200 * kUs, vsync - 3000 * kUs);
      WakeByTimer(demo, composes, kCompositorCpu, kCompositor);
      demo.Run({composes, composes + 700 * kUs}, kCompositorCpu, kCompositor, "Compose");
      demo.Add(composes + 200 * kUs, kCompositorCpu, steps::SubmitJob{next_id});
      demo.Add(composes + 800 * kUs, 0,
               steps::Interrupt{.source = Source::kGpu, .length = kInterruptLength, .id = next_id++});
      demo.Add(composes + 600 * kUs, kCompositorCpu, steps::RequestFlip{flip = next_id++});
    }
    demo.Add(vsync, 0,
             steps::Interrupt{Source::kVsync, kInterruptLength, flip == 0 ? 0 : kCompositor, kCompositorCpu,
                              flip});
    const Time told = vsync + kInterruptLength + kLatency;
    if (flip != 0) demo.Run({told, told + 50 * kUs}, kCompositorCpu, kCompositor);
  }
  for (Time start = 4 * kMillisecond; start < kRefreshes * kPeriod; start += 10 * kMillisecond) {
    WakeByTimer(demo, start, kMixerCpu, kMixer);
    demo.Run({start, start + 600 * kUs}, kMixerCpu, kMixer, {}, Leave::kSleeps);
  }
  return demo;
}

}  // namespace stallscope::demo

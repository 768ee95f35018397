#include "builders/busy_machine.h"

#include <fmt/core.h>

#include <random>

namespace stallscope::builders {
namespace {

constexpr uint32_t kBusyCpus = 64;
constexpr uint32_t kBusyThreads = 2000;
// The game's threads come first, each with the CPU of its own number.
constexpr uint32_t kMainThread = 0;
constexpr uint32_t kRenderThread = 1;
constexpr uint32_t kGameThreads = 8;
constexpr uint32_t kGpuCpu = kGameThreads;
constexpr uint32_t kDisplayCpu = kGpuCpu + 1;

int32_t TidOfNumber(uint32_t thread) { return static_cast<int32_t>(1000 + 4 * thread); }

class BusySecond {
 public:
  explicit BusySecond(size_t number) : number_(number), random_(number) {}

  Scenario Make() {
    const Time start = kMillisecond + static_cast<Time>(number_) * kFrames * kPeriod;
    for (uint32_t frame = 0; frame < kFrames;) frame += AddFrame(start + frame * kPeriod, frame);
    AddBursts({start, start + kFrames * kPeriod - 5 * kMillisecond});
    return std::move(part_);
  }

 private:
  static constexpr uint32_t kFrames = 60;
  static constexpr Duration kPeriod = 16'666'600;
  static constexpr Duration kTick = 100;  // Of an ETL's clock.

  // In microseconds.
  Duration Between(Duration least, Duration most) {
    return least * kMicrosecond + static_cast<Duration>(random_() % (10 * (most - least))) * kTick;
  }

  // Sixteen frames: the program's, of which the innermost vary most, below those that start any thread.
  void AddSamples(TimeRange range, uint32_t cpu, uint32_t thread) {
    for (Time ts = range.start + kMillisecond - (range.start + cpu * 7 * kTick) % kMillisecond;
         ts < range.end; ts += kMillisecond) {
      const uint64_t code = 0x1'4000'0000 + (uint64_t{thread / 10 % 8} << 24);
      std::vector<uint64_t> stack{code + random_() % 64 * 4};
      for (uint64_t depth = 1; depth < 16; ++depth)
        stack.push_back(code + (depth << 12) + (depth % 3 == 0 && depth < 13 ? random_() % 3 * 64 : 0));
      part_.Add(ts, cpu, steps::Sample{std::move(stack)});
    }
  }

  // Gives when it ends.
  Time Work(Time start, uint32_t thread, const char* zone, Duration length) {
    part_.Zone({start + kMicrosecond, start + length}, thread, zone);
    AddSamples({start, start + length}, thread, thread);
    return start + length + kMicrosecond;
  }
  Time Enter(Time woken, uint32_t thread) {
    const Time ts = woken + Between(8, 30);
    part_.Add(ts, thread, steps::Switch{TidOfNumber(thread)});
    return ts + kMicrosecond;
  }
  void Leave(Time ts, uint32_t thread) { part_.Add(ts + kMicrosecond, thread, steps::Switch{0}); }
  void Wake(Time ts, uint32_t waker, uint32_t target) {
    part_.Add(ts, waker, steps::Wake{TidOfNumber(target), target});
  }

  Time AddPool(Time now) {
    std::pair<Time, uint32_t> last{};
    for (uint32_t worker = kRenderThread + 1; worker < kGameThreads; ++worker) {
      Wake(now += 2 * kMicrosecond, kMainThread, worker);
      Time ts = Enter(now, worker);
      for (const char* zone : {"animate", "collide", "sort", "skin"})
        ts = Work(ts, worker, zone, Between(400, 700));
      Leave(ts, worker);
      last = std::max(last, {ts, worker});
    }
    Leave(now, kMainThread);
    Wake(last.first, last.second, kMainThread);
    return Enter(last.first, kMainThread);
  }

  // Gives when the picture is ready.
  Time AddRendering(Time woken, uint32_t flip) {
    Time now = Work(Enter(woken, kRenderThread), kRenderThread, "cull", Between(600, 900));
    Time gpu_free = 0;
    for (uint32_t job = flip - 4; job < flip; ++job) {
      now = Work(now, kRenderThread, "record", Between(300, 500));
      part_.Add(now, kRenderThread, steps::SubmitJob{job});
      gpu_free = std::max(gpu_free, now) + Between(900, 1200);
      part_.Add(gpu_free, kGpuCpu, steps::Interrupt{Source::kGpu, 6 * kMicrosecond, 0, 0, job});
    }
    part_.Add(now += kMicrosecond, kRenderThread, steps::RequestFlip{flip, flip - 1});
    Leave(now, kRenderThread);
    part_.Add(gpu_free += 10 * kMicrosecond, kGpuCpu, steps::ReadyFlip{flip});
    return gpu_free;
  }

  // From one refresh to that which shows the frame. Gives how many periods that took.
  uint32_t AddFrame(Time start, uint32_t frame) {
    const bool is_late = random_() % 50 == 0 && frame + 1 < kFrames;
    const auto flip = static_cast<uint32_t>(5 * (number_ * kFrames + frame + 1));
    Time now = Enter(start, kMainThread);
    part_.Add(now, kMainThread, steps::Begin{"frame"});
    now = AddPool(Work(now, kMainThread, "input", Between(200, 400)));
    now = Work(now, kMainThread, "physics", Between(1500, 2000) + (is_late ? 10 * kMillisecond : 0));
    part_.Add(now, kMainThread, steps::End{});
    Wake(now, kMainThread, kRenderThread);
    Leave(now, kMainThread);
    const auto periods = static_cast<uint32_t>((AddRendering(now, flip) - start) / kPeriod + 1);
    for (uint32_t period = 1; period <= periods; ++period) {
      const bool shows = period == periods;
      part_.Add(start + period * kPeriod - 8 * kMicrosecond, kDisplayCpu,
                steps::Interrupt{Source::kVsync, 6 * kMicrosecond, shows ? TidOfNumber(kMainThread) : 0,
                                 kMainThread, shows ? flip : 0});
    }
    return periods;
  }

  // A few threads do most of the work.
  uint32_t ChooseSleeper(Time now) {
    while (true) {
      const auto thread =
          static_cast<uint32_t>(kGameThreads + random_() % (1 + random_() % (kBusyThreads - kGameThreads)));
      if (asleep_from_[thread] < now) return thread;
    }
  }

  // An interrupt wakes a thread, which wakes another, and so on.
  void AddBursts(TimeRange range) {
    std::vector<Time> idle_from(kBusyCpus);
    for (Time start = range.start; start < range.end; start += Between(0, 1065)) {
      const auto cpu = static_cast<uint32_t>(kDisplayCpu + 1 + random_() % (kBusyCpus - kDisplayCpu - 1));
      if (idle_from[cpu] >= start) continue;
      uint32_t thread = ChooseSleeper(start);
      const Source source = random_() % 4 == 0 ? Source::kNetwork : Source::kTimer;
      part_.Add(start, cpu, steps::Interrupt{source, 4 * kMicrosecond, TidOfNumber(thread), cpu});
      Time now = start + Between(6, 20);
      for (uint32_t left = 1 + random_() % 6; left > 0; --left) {
        const Time end = now + Between(10, 450);
        part_.Add(now, cpu, steps::Switch{TidOfNumber(thread)});
        AddSamples({now, end}, cpu, thread);
        asleep_from_[thread] = end + 2 * kMicrosecond;
        if (left > 1) part_.Add(end, cpu, steps::Wake{TidOfNumber(thread = ChooseSleeper(start)), cpu});
        now = end + 2 * kMicrosecond;
      }
      part_.Add(idle_from[cpu] = now, cpu, steps::Switch{0});
    }
  }

  size_t number_;
  std::mt19937 random_;
  Scenario part_{kBusyCpus};
  std::vector<Time> asleep_from_ = std::vector<Time>(kBusyThreads);
};

}  // namespace

Scenario MakeBusyMachine(size_t seconds) {
  Scenario scenario = BusySecond(0).Make();
  scenario.logs_queueing = false;
  for (uint32_t thread = 0; thread < kBusyThreads; ++thread) {
    const uint32_t process = thread < kGameThreads ? 0 : 1 + (thread - kGameThreads) / 10;
    scenario.threads[TidOfNumber(thread)] = {
        TidOfNumber(process == 0 ? 0 : kGameThreads + 10 * (process - 1)),
        thread <= kRenderThread ? (thread == kMainThread ? "Main" : "Render")
                                : fmt::format("worker-{}", thread),
        process == 0 ? "game" : fmt::format("service-{}", process)};
  }
  scenario.later_parts = seconds - 1;
  scenario.make_part = [](size_t number) { return BusySecond(number).Make(); };
  return scenario;
}

}  // namespace stallscope::builders

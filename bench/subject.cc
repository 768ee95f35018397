// bench-subject ping-pong|frames|zones: the programs whose slowdown bench-record measures. Each times itself,
// so that a recorder's start and end are left out, and prints "figure NANOSECONDS".
#include <sched.h>
#include <semaphore.h>
#include <stallscope.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

double NanosecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::nano>(Clock::now() - start).count();
}

// Across two CPUs, a round trip would mostly time how fast an idle one wakes.
void PinToLastCpu() {
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  for (int cpu = 0; CPU_COUNT(&cpus) > 1; ++cpu) CPU_CLR(cpu, &cpus);
  sched_setaffinity(0, sizeof cpus, &cpus);
}

// A round trip. It lasts long enough to fill a recorder's buffers several times.
double PingPong() {
  constexpr int kTrips = 300'000;
  PinToLastCpu();
  int there[2];
  int back[2];
  if (pipe(there) != 0 || pipe(back) != 0) std::abort();
  std::thread echo([&] {
    for (char byte = 0; read(there[0], &byte, 1) == 1 && write(back[1], &byte, 1) == 1;) {
    }
  });
  const auto start = Clock::now();
  char byte = 0;
  for (int trip = 0; trip < kTrips; ++trip) {
    if (write(there[1], &byte, 1) != 1 || read(back[0], &byte, 1) != 1) std::abort();
  }
  const double each = NanosecondsSince(start) / kTrips;
  close(there[1]);
  echo.join();
  return each;
}

// A fixed amount of work, each step of which needs the one before. Gives how long that would have taken
// undisturbed, by its median piece, since the speed of a shared machine drifts by more than a recorder costs.
double Work(const char* zone) {
  STALLSCOPE_ZONE(zone);
  std::array<double, 100> pieces{};
  uint64_t state = 1;
  auto start = Clock::now();
  for (double& piece : pieces) {
    for (int step = 0; step < 4000; ++step) {
      state = state * 6364136223846793005U + 1;
      asm volatile("" : "+r"(state));
    }
    const auto now = Clock::now();
    piece = std::chrono::duration<double, std::nano>(now - std::exchange(start, now)).count();
  }
  std::ranges::nth_element(pieces, pieces.begin() + pieces.size() / 2);
  return pieces[pieces.size() / 2] * pieces.size();
}

// From a frame's deadline to the end of its work, since the period itself would hide any slowdown. It is the
// mean: a recorder that hits one frame in thirty would not move the median. The work counts as 8 ms.
double Frames() {
  constexpr int kFrames = 90;
  constexpr int kZonesOfEachThread = 8;
  sem_t asked;  // The standard library's would spin.
  sem_t done;
  sem_init(&asked, 0, 0);
  sem_init(&done, 0, 0);
  double undisturbed = 0;  // The threads take turns.
  std::thread renderer([&] {
    for (int frame = 0; frame < kFrames; ++frame) {
      sem_wait(&asked);
      for (int zone = 0; zone < kZonesOfEachThread; ++zone) undisturbed += Work("Render");
      sem_post(&done);
    }
  });
  stallscope_name_thread("Main");  // The first call sets the markers up.
  double total = 0;
  auto deadline = Clock::now();
  for (int frame = 0; frame < kFrames; ++frame) {
    deadline = std::max(deadline + std::chrono::nanoseconds(1'000'000'000 / 60), Clock::now());
    std::this_thread::sleep_until(deadline);
    stallscope_frame("Frame");
    for (int zone = 0; zone < kZonesOfEachThread; ++zone) undisturbed += Work("Simulate");
    sem_post(&asked);
    sem_wait(&done);
    total += NanosecondsSince(deadline);
  }
  renderer.join();
  return 8e6 + (total - undisturbed) / kFrames;
}

// A zone's begin and end, in the median burst. The pauses keep it to a rate that the recorder reads.
double Zones() {
  constexpr int kZones = 5000;
  std::vector<double> bursts(51);
  for (double& burst : bursts) {
    const auto start = Clock::now();
    for (int zone = 0; zone < kZones; ++zone) {
      STALLSCOPE_ZONE("Update");
    }
    burst = NanosecondsSince(start) / kZones;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  std::ranges::sort(bursts);
  return bursts[bursts.size() / 2];
}

}  // namespace

int main(int count, char** words) {
  const std::string_view name = count == 2 ? words[1] : "";
  if (name != "ping-pong" && name != "frames" && name != "zones")
    return std::fputs("usage: bench-subject ping-pong|frames|zones\n", stderr), 2;
  std::printf("figure %f\n", name == "ping-pong" ? PingPong() : (name == "frames" ? Frames() : Zones()));
  return 0;
}

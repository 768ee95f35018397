// The program that the recorder's tests record. What it does is known by construction.
//
//   workload stall         five frames with the stall of PIX's article on critical paths
//   workload steps WORD... does each step in turn
//   workload obey FILE     does each step as it is added to FILE, a line each, and then prints it
#include <fcntl.h>
#include <sched.h>
#include <semaphore.h>
#include <stallscope.h>

#include <atomic>
#include <fstream>
#include <functional>
#include <iostream>
#include <thread>
#include <vector>

namespace {

using namespace std::chrono_literals;

constexpr int kCannotRunHere = 77;

std::chrono::nanoseconds CpuTime() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

}  // namespace

namespace workload {

[[gnu::noinline]] void Spin(std::chrono::nanoseconds cpu_time) {
  for (const auto until = CpuTime() + cpu_time; CpuTime() < until;) {
    for (int i = 0; i < 100'000; ++i) asm volatile("");
  }
}

[[gnu::noinline]] void CallSpin(std::chrono::nanoseconds cpu_time) { Spin(cpu_time); }

// The C library keeps no frame pointer, so a stack from within it lacks its direct caller.
[[gnu::noinline]] void Nap() { std::this_thread::sleep_for(5ms); }

[[gnu::noinline]] void CallNap() { Nap(); }

}  // namespace workload

namespace {

// Real-time threads run in a fixed order, however busy the machine is.
void Become(const char* name, int cpu) {
  stallscope_name_thread(name);
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(cpu, &cpus);
  const sched_param priority{10};
  if (sched_setaffinity(0, sizeof cpus, &cpus) != 0 || sched_setscheduler(0, SCHED_FIFO, &priority) != 0)
    _exit(kCannotRunHere);
}

// The first and the last that this process may use.
std::pair<int, int> TwoCpus() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<int> cpus;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) cpus.push_back(cpu);
  }
  return {cpus.front(), cpus.back()};
}

struct Signal {
  Signal() { sem_init(&count, 0, 0); }
  void Give() { sem_post(&count); }
  void Await() { sem_wait(&count); }

  sem_t count{};
};

void Work(const char* zone, std::chrono::nanoseconds cpu_time) {
  STALLSCOPE_ZONE(zone);
  workload::Spin(cpu_time);
}

// AppMain readies Loader, which readies two workers. They share a core, and AppMain waits for the second.
void Stall() {
  constexpr int kFrames = 5;
  const auto [main_cpu, workers_cpu] = TwoCpus();
  Signal ready, load, first, second, done;
  std::atomic<bool> both_readied = false;
  const auto start = [&](const char* name, int cpu, Signal& signal, const std::function<void()>& work) {
    std::jthread thread([&ready, &signal, name, cpu, work] {
      Become(name, cpu);
      ready.Give();
      for (int frame = 0; frame < kFrames; ++frame) {
        signal.Await();
        work();
      }
    });
    ready.Await();
    return thread;
  };
  const std::jthread loader = start("Loader", main_cpu, load, [&] {
    Work("Load", 4ms);
    first.Give();
    second.Give();
    both_readied = true;
  });
  const std::jthread worker_h1 = start("WorkerH1", workers_cpu, first, [&] {
    while (!both_readied) {
    }
    Work("TaskWrapper", 12ms);
  });
  const std::jthread worker = start("Worker", workers_cpu, second, [&] {
    Work("DoneWorking", 8ms);
    done.Give();
  });
  Become("AppMain", main_cpu);
  for (int frame = 0; frame < kFrames; ++frame) {
    std::this_thread::sleep_for(50ms);
    both_readied = false;
    STALLSCOPE_ZONE("MainLoop");
    Work("Update", 2ms);
    load.Give();
    done.Await();
    Work("Render", 2ms);
  }
}

void WriteTraceMarker(const std::string& text) {
  const int file = open("/sys/kernel/tracing/trace_marker", O_WRONLY | O_CLOEXEC);
  if (write(file, text.data(), text.size()) < 0) _exit(kCannotRunHere);
  close(file);
}

void MarkOneOfEach() {
  for (int frame = 0; frame < 3; ++frame) {
    stallscope_frame("Frame");
    STALLSCOPE_ZONE("Outer");
    stallscope_counter("Enemies", frame + 0.5);
    STALLSCOPE_ZONE("Inner");
  }
}

// An unknown step is a mark of that name.
void Do(const std::string& step) {
  if (step == "each") {
    MarkOneOfEach();
  } else if (step == "spin") {
    workload::CallSpin(100ms);
  } else if (step == "nap") {
    workload::CallNap();
  } else if (step == "hitch") {
    STALLSCOPE_ZONE("Hitch");
    std::this_thread::sleep_for(60ms);
  } else if (step == "flood") {
    for (int i = 0; i < 20'000; ++i) stallscope_counter("Noise", std::rand());
  } else if (step == "atrace") {
    WriteTraceMarker("B|" + std::to_string(getpid()) + "|Atrace");
    std::this_thread::sleep_for(30ms);
    WriteTraceMarker("E|" + std::to_string(getpid()));
  } else if (step == "await") {
    while (stallscope_is_recording() == 0) std::this_thread::sleep_for(5ms);
  } else {
    stallscope_mark(step.c_str());
  }
}

void Obey(const std::string& path) {
  std::ifstream file(path);
  for (std::string step; step != "quit";) {
    if (std::getline(file, step)) {
      Do(step);
      std::cout << step << '\n' << std::flush;
    } else {
      file.clear();
      std::this_thread::sleep_for(5ms);
    }
  }
}

}  // namespace

int main(int count, char** words) {
  const std::string mode = count > 1 ? words[1] : "";
  stallscope_name_thread("The workload's main thread");
  if (mode == "stall") {
    Stall();
  } else if (mode == "steps") {
    for (int i = 2; i < count; ++i) Do(words[i]);
  } else if (mode == "obey" && count == 3) {
    Obey(words[2]);
  } else {
    return 2;
  }
}

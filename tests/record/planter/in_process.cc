// Troubles that need nothing but the program's own process.
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/mman.h>

#include <atomic>
#include <csignal>
#include <thread>
#include <utility>

#include "troubles.h"

namespace planter {
namespace {

class Semaphore {
 public:
  Semaphore() { sem_init(&semaphore_, 0, 0); }
  void Post() { sem_post(&semaphore_); }
  void Wait() {
    while (sem_wait(&semaphore_) != 0) continue;
  }

 private:
  sem_t semaphore_{};
};

// A thread that sleeps until it has a job. It ends with the process, so it is never deleted.
class Worker {
 public:
  static Worker& Start(const char* name) { return *new Worker(name); }

  const char* name() const { return name_; }
  int tid() const { return tid_; }

  void Give(std::function<void()> job) {
    job_ = std::move(job);
    given_.Post();
  }

 private:
  explicit Worker(const char* name) : name_(name) {
    std::thread([this] { Serve(); }).detach();
  }

  void Serve() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, nullptr);  // The program's signals are for its own threads.
    pthread_setname_np(pthread_self(), name_);
    tid_ = gettid();
    for (;;) {
      given_.Wait();
      std::exchange(job_, nullptr)();
    }
  }

  const char* name_;
  std::atomic<int> tid_ = 0;
  std::function<void()> job_;
  Semaphore given_;
};

pthread_mutex_t world = PTHREAD_MUTEX_INITIALIZER;
Semaphore world_is_taken;
std::atomic<bool> job_is_done;

}  // namespace

// The functions that findings must name. No name says what kind of trouble it is.
extern "C" {

[[gnu::noinline]] void WaitForAssets(Nanoseconds length) { usleep(length / 1000); }
[[gnu::noinline]] void FlushJournal(Nanoseconds length) { usleep(length / 1000); }
[[gnu::noinline]] void RebuildNavMesh(Nanoseconds length) { Work(length); }
[[gnu::noinline]] void DecodeTexture(Nanoseconds length) { Work(length); }
[[gnu::noinline]] void SolveConstraints(Nanoseconds length) { Work(length); }

[[gnu::noinline]] void DrawWorld() {
  pthread_mutex_lock(&world);
  pthread_mutex_unlock(&world);
}

[[gnu::noinline]] void JoinPhysics() {
  while (!job_is_done) sched_yield();
}

[[gnu::noinline]] void CollectPaths() {
  while (!job_is_done) usleep(1000);
}

[[gnu::noinline]] void GrowTerrain(Nanoseconds length) {
  constexpr size_t kBytes = 8 << 20;
  const size_t page = getpagesize();
  for (const Nanoseconds end = ThreadTime() + length; ThreadTime() < end;) {
    void* fresh = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    Require(fresh != MAP_FAILED, "map fresh pages");
    madvise(fresh, kBytes, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < kBytes; at += page) static_cast<volatile char*>(fresh)[at] = 1;
    munmap(fresh, kBytes);
  }
}
}

namespace {

Trouble Lock(const char* holder_name, const char* kind, void (*inside)(Nanoseconds), const char* function) {
  return [=, &holder = Worker::Start(holder_name)](Nanoseconds length) {
    holder.Give([=] {
      pthread_mutex_lock(&world);
      world_is_taken.Post();
      inside(length);
      pthread_mutex_unlock(&world);
    });
    world_is_taken.Wait();
    DrawWorld();
    return Truth{.kind = kind, .tid = holder.tid(), .function = function, .words = {"lock", holder.name()}};
  };
}

Trouble Spin(const char* worker_name, void (*await)(), const char* function) {
  return [=, &worker = Worker::Start(worker_name)](Nanoseconds length) {
    job_is_done = false;
    worker.Give([=] {
      SolveConstraints(length);
      job_is_done = true;
    });
    await();
    return Truth{.kind = "spin", .function = function};
  };
}

}  // namespace

Trouble Sleep() {
  return [](Nanoseconds length) {
    WaitForAssets(length);
    return Truth{.kind = "sleep", .function = "WaitForAssets", .call = "usleep"};
  };
}

Trouble Busy() {
  return [](Nanoseconds length) {
    RebuildNavMesh(length);
    return Truth{.kind = "cpu", .function = "RebuildNavMesh"};
  };
}

Trouble FreshPages() {
  return [](Nanoseconds length) {
    GrowTerrain(length);
    return Truth{.kind = "memory", .function = "GrowTerrain", .words = {"page fault"}};
  };
}

Trouble LockWhoseHolderWorks() { return Lock("streamer", "cpu", DecodeTexture, "DecodeTexture"); }
Trouble LockWhoseHolderSleeps() { return Lock("autosave", "sleep", FlushJournal, "FlushJournal"); }
Trouble Yield() { return Spin("physics", JoinPhysics, "JoinPhysics"); }
Trouble Poll() { return Spin("pathfinder", CollectPaths, "CollectPaths"); }

}  // namespace planter

// A simulated computer: cores that run the ready thread of highest priority, GPU queues, a disk and a
// display. Threads follow scripts, and what happens is told to a Scenario. The same scripts always give the
// same run.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <queue>

#include "builders/scenario.h"

namespace stallscope::builders {

struct Op;
using Script = std::vector<Op>;

// Semaphores and mailboxes are known by number, and start empty. Jobs and flips share one series of ids.
namespace ops {
struct Work {
  Duration length;
};
struct Sleep {
  Duration length;
};
// Sleeps until `period` after the last deadline. A thread that is behind does not try to catch up.
struct Limit {
  Duration period;
};
struct Acquire {
  uint32_t semaphore;
  uint32_t count = 1;
};
struct Release {
  uint32_t semaphore;
  uint32_t count = 1;
};
// Runs the mailbox's scripts, for ever.
struct Serve {
  uint32_t mailbox;
  Leave leave = Leave::kWaits;
};
struct Post {
  uint32_t mailbox;
  Script script;
  bool by_timer = false;      // No wake-up leads from the sender to the server.
  bool to_this_core = false;  // A server that is idle moves to the sender's.
};
struct ReadDisk {
  Duration length;
};
// A process's jobs reach each queue in order, once the jobs that they await have ended.
struct Submit {
  uint32_t id;
  uint32_t queue;
  Duration length;
  std::vector<uint32_t> awaits;
};
struct AwaitJob {
  uint32_t id;
  Leave leave = Leave::kWaits;
};
struct HandOver {
  uint32_t job;
};
// Shown at the first vsync after `job` has ended, or so many later.
struct Flip {
  uint32_t id;
  uint32_t job;
  uint32_t refreshes_missed = 0;
};
struct AwaitFlip {
  uint32_t id;
  Leave leave = Leave::kWaits;
};
// A network interrupt takes this core.
struct Interrupt {
  Duration length;
};
// While it is set, this core's events are lost.
struct LoseEvents {
  bool from_now;
};
// Only for the record: a zone's begin or end, or a picture that passes to the compositor.
struct Log {
  Step::What what;
};
struct Call {
  std::function<void(Time now, int32_t tid)> function;
};
}  // namespace ops

struct Op {
  std::variant<ops::Work, ops::Sleep, ops::Limit, ops::Acquire, ops::Release, ops::Serve, ops::Post,
               ops::ReadDisk, ops::Submit, ops::AwaitJob, ops::HandOver, ops::Flip, ops::AwaitFlip,
               ops::Interrupt, ops::LoseEvents, ops::Log, ops::Call>
      what;
};

class Machine {
 public:
  // Devices interrupt `device_core`. With a `refresh` of 0 there is no display.
  Machine(Scenario& scenario, uint32_t device_core, Duration refresh);

  // The thread must be one of the scenario's. It stays on its core.
  void Start(int32_t tid, uint32_t core, Script script);
  // The queue's jobs are handed to the hardware by the thread that serves this mailbox.
  void SetFeeder(uint32_t queue, uint32_t mailbox) { queues_[queue].feeder = mailbox; }
  // Until nothing is left to happen.
  void Run();

  Time ShownAt(uint32_t flip) const { return awaitables_.at(flip).done; }

 private:
  struct Thread {
    int32_t tid = 0;
    int priority = 0;
    uint32_t core = 0;
    std::deque<Op> script;
    Duration work_left = 0;
    Time deadline = kNoTime;
  };
  struct Core {
    Thread* running = nullptr;
    std::deque<Thread*> ready;
    Time since = 0;  // From when `running` has worked. In the future during an interrupt.
    Time due = kNoTime;
    bool loses_events = false;
  };
  struct Semaphore {
    uint32_t count = 0;
    std::deque<std::pair<Thread*, uint32_t>> waiters;
  };
  struct Mailbox {
    std::deque<Script> scripts;
    std::deque<Thread*> idle;
  };
  struct Awaitable {
    Time done = kNoTime;
    std::vector<Thread*> waiters;
  };
  struct Queue {
    std::optional<uint32_t> feeder;
    std::map<int32_t, std::deque<ops::Submit>> held;  // By process.
    std::map<uint32_t, Duration> lengths;             // Of jobs on their way to the hardware, or on it.
    std::deque<uint32_t> on_hardware;
  };
  struct Event {
    Time ts;
    uint64_t order;
    std::function<void()> action;
    bool operator<(const Event& other) const {
      return std::pair(ts, order) > std::pair(other.ts, other.order);
    }
  };
  using Blocked = std::optional<Leave>;

  // machine.cc: cores and threads.
  void At(Time ts, std::function<void()> action) { events_.push({ts, ++event_count_, std::move(action)}); }
  void Tell(Time ts, uint32_t core, Step::What what);
  void Dispatch(uint32_t number);
  void DispatchAt(Time ts, uint32_t number);
  void SwitchToBest(uint32_t number, Leave leave);
  void Wake(Thread& thread, uint32_t from_core);
  // `effect` happens halfway through, and gives the id of what was delivered.
  void Interrupt(uint32_t number, Source source, Duration length, const std::function<uint32_t()>& effect);
  void WakeAfter(Duration length, Thread& thread, Source source, uint32_t id);
  void Deliver(ops::Post post, uint32_t from_core);
  Blocked Do(Thread& thread, const ops::Work& work);
  Blocked Do(Thread& thread, const ops::Sleep& sleep);
  Blocked Do(Thread& thread, const ops::Limit& limit);
  Blocked Do(Thread& thread, const ops::Acquire& acquire);
  Blocked Do(Thread& thread, const ops::Release& release);
  Blocked Do(Thread& thread, const ops::Serve& serve);
  Blocked Do(Thread& thread, const ops::Post& post);
  Blocked Do(Thread& thread, const ops::ReadDisk& read);
  Blocked Do(Thread& thread, const ops::Interrupt& interrupt);
  Blocked Do(Thread& thread, const ops::LoseEvents& loss);
  Blocked Do(Thread& thread, const ops::Log& log);
  Blocked Do(Thread& thread, const ops::Call& call);

  // machine_gpu.cc: the GPU and the display.
  bool IsDone(uint32_t id) { return awaitables_[id].done != kNoTime; }
  bool CanStart(const ops::Submit& job);
  Blocked Await(Thread& thread, uint32_t id, Leave leave);
  void Complete(uint32_t id);
  void ReleaseHeldWork(uint32_t core);
  void PutOnHardware(Queue& queue, uint32_t job);
  void RunNextJob(Queue& queue);
  void Vsync(Time ts);
  Blocked Do(Thread& thread, const ops::Submit& job);
  Blocked Do(Thread& thread, const ops::AwaitJob& await);
  Blocked Do(Thread& thread, const ops::HandOver& hand_over);
  Blocked Do(Thread& thread, const ops::Flip& flip);
  Blocked Do(Thread& thread, const ops::AwaitFlip& await);

  static constexpr Duration kShortInterrupt = 4 * kMicrosecond;

  Scenario& scenario_;
  uint32_t device_core_;
  Duration refresh_;
  Time now_ = 0;
  uint64_t event_count_ = 0;
  uint32_t disk_requests_ = 0;
  std::priority_queue<Event> events_;
  std::vector<Core> cores_;
  std::deque<Thread> threads_;
  std::optional<std::vector<steps::Wake>> interrupt_wakes_;  // Set during an interrupt's effect.
  std::map<uint32_t, Semaphore> semaphores_;
  std::map<uint32_t, Mailbox> mailboxes_;
  std::map<uint32_t, Awaitable> awaitables_;
  std::map<uint32_t, Queue> queues_;
  std::deque<ops::Flip> held_flips_;
  std::deque<ops::Flip> ready_flips_;
};

}  // namespace stallscope::builders

#include <algorithm>
#include <utility>

#include "builders/machine.h"

namespace stallscope::builders {

Machine::Blocked Machine::Await(Thread& thread, uint32_t id, Leave leave) {
  if (IsDone(id)) return {};
  awaitables_[id].waiters.push_back(&thread);
  return leave;
}

void Machine::Complete(uint32_t id) {
  awaitables_[id].done = now_;
  for (Thread* waiter : std::exchange(awaitables_[id].waiters, {})) Wake(*waiter, device_core_);
}

bool Machine::CanStart(const ops::Submit& job) {
  return std::ranges::all_of(job.awaits, [this](uint32_t id) { return IsDone(id); });
}

void Machine::RunNextJob(Queue& queue) {
  const uint32_t job = queue.on_hardware.front();
  At(now_ + queue.lengths.extract(job).mapped(), [this, &queue, job] {
    Interrupt(device_core_, Source::kGpu, kShortInterrupt, [this, &queue, job] {
      Complete(job);
      queue.on_hardware.pop_front();
      if (!queue.on_hardware.empty()) RunNextJob(queue);
      At(now_ + kShortInterrupt / 2, [this] { ReleaseHeldWork(device_core_); });
      return job;
    });
  });
}

void Machine::PutOnHardware(Queue& queue, uint32_t job) {
  queue.on_hardware.push_back(job);
  if (queue.on_hardware.size() == 1) RunNextJob(queue);
}

void Machine::ReleaseHeldWork(uint32_t core) {
  constexpr Duration kFeedingCost = 10 * kMicrosecond;
  for (auto& [number, queue] : queues_) {
    for (auto& [pid, held] : queue.held) {
      for (; !held.empty() && CanStart(held.front()); held.pop_front()) {
        const uint32_t job = held.front().id;
        if (queue.feeder) {
          Deliver({*queue.feeder, {{ops::Work{kFeedingCost}}, {ops::HandOver{job}}}}, core);
        } else {
          Tell(now_, core, steps::StartJob{job});
          PutOnHardware(queue, job);
        }
      }
    }
  }
  for (; !held_flips_.empty() && IsDone(held_flips_.front().job); held_flips_.pop_front()) {
    Tell(now_, core, steps::ReadyFlip{held_flips_.front().id});
    ready_flips_.push_back(held_flips_.front());
  }
}

void Machine::Vsync(Time ts) {
  const bool is_over = events_.empty() && ready_flips_.empty();
  Interrupt(device_core_, Source::kVsync, kShortInterrupt, [this]() -> uint32_t {
    if (ready_flips_.empty() || ready_flips_.front().refreshes_missed-- > 0) return 0;
    const uint32_t flip = ready_flips_.front().id;
    ready_flips_.pop_front();
    Complete(flip);
    return flip;
  });
  if (!is_over) At(ts + refresh_, [this, ts] { Vsync(ts + refresh_); });
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Submit& job) {
  Tell(now_, thread.core, steps::SubmitJob{job.id, job.queue, job.awaits, true});
  Queue& queue = queues_[job.queue];
  queue.lengths[job.id] = job.length;
  queue.held[scenario_.threads.at(thread.tid).pid].push_back(job);
  ReleaseHeldWork(thread.core);
  return {};
}

Machine::Blocked Machine::Do(Thread& thread, const ops::HandOver& hand_over) {
  Tell(now_, thread.core, steps::StartJob{hand_over.job, true});
  for (auto& [number, queue] : queues_) {
    if (queue.lengths.contains(hand_over.job)) PutOnHardware(queue, hand_over.job);
  }
  return {};
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Flip& flip) {
  Tell(now_, thread.core, steps::RequestFlip{flip.id, flip.job});
  held_flips_.push_back(flip);
  ReleaseHeldWork(thread.core);
  return {};
}

Machine::Blocked Machine::Do(Thread& thread, const ops::AwaitJob& await) {
  return Await(thread, await.id, await.leave);
}

Machine::Blocked Machine::Do(Thread& thread, const ops::AwaitFlip& await) {
  return Await(thread, await.id, await.leave);
}

}  // namespace stallscope::builders

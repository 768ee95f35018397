#include "builders/machine.h"

#include <algorithm>
#include <utility>

namespace stallscope::builders {
namespace {

constexpr Time kBoot = 100 * kMicrosecond;
constexpr Duration kCostOfAnOp = kMicrosecond;
constexpr Duration kWakeLatency = 3 * kMicrosecond;

}  // namespace

Machine::Machine(Scenario& scenario, uint32_t device_core, Duration refresh)
    : scenario_(scenario), device_core_(device_core), refresh_(refresh), cores_(scenario.cpus) {}

void Machine::Start(int32_t tid, uint32_t core, Script script) {
  threads_.push_back({tid,
                      scenario_.threads.at(tid).priority,
                      core,
                      {std::make_move_iterator(script.begin()), std::make_move_iterator(script.end())}});
  cores_.at(core).ready.push_back(&threads_.back());
  DispatchAt(kBoot, core);
}

void Machine::Run() {
  if (refresh_ > 0) At(refresh_, [this] { Vsync(refresh_); });
  while (!events_.empty()) {
    const Event event = events_.top();
    events_.pop();
    now_ = event.ts;
    event.action();
  }
}

void Machine::Tell(Time ts, uint32_t core, Step::What what) {
  auto* change = std::get_if<steps::Switch>(&what);
  if (change != nullptr) change->recorded = !cores_[core].loses_events;
  if (change != nullptr || !cores_[core].loses_events) scenario_.Add(ts, core, std::move(what));
}

void Machine::DispatchAt(Time ts, uint32_t number) {
  if (std::exchange(cores_[number].due, ts) != ts) At(ts, [this, number] { Dispatch(number); });
}

void Machine::SwitchToBest(uint32_t number, Leave leave) {
  Core& core = cores_[number];
  const auto best = std::ranges::max_element(core.ready, {}, &Thread::priority);
  Thread* const next = best == core.ready.end() ? nullptr : *best;
  if (next != nullptr) core.ready.erase(best);
  if (leave == Leave::kPreempted && core.running != nullptr) core.ready.push_front(core.running);
  core.running = next;
  Tell(now_, number, steps::Switch{next == nullptr ? 0 : next->tid, leave});
  if (next != nullptr) next->work_left += kCostOfAnOp;
}

// Brings the core up to now. Calling it once too often does no harm.
void Machine::Dispatch(uint32_t number) {
  Core& core = cores_[number];
  if (now_ < core.since) return DispatchAt(core.since, number);
  if (core.running != nullptr) core.running->work_left -= now_ - core.since;
  core.since = now_;
  const auto outranks = [&](const Thread* thread) {
    return core.running == nullptr || thread->priority > core.running->priority;
  };
  if (std::ranges::any_of(core.ready, outranks)) {
    SwitchToBest(number, Leave::kPreempted);
  } else if (core.running != nullptr && core.running->work_left <= 0) {
    Thread& thread = *core.running;
    thread.work_left = kCostOfAnOp;
    Blocked blocked = Leave::kWaits;
    if (!thread.script.empty()) {
      const Op op = std::move(thread.script.front());
      thread.script.pop_front();
      blocked = std::visit([&](const auto& what) { return Do(thread, what); }, op.what);
    }
    if (blocked) SwitchToBest(number, *blocked);
  }
  if (core.running != nullptr) DispatchAt(core.since + core.running->work_left, number);
}

void Machine::Wake(Thread& thread, uint32_t from_core) {
  const steps::Wake wake{thread.tid, thread.core};
  if (interrupt_wakes_) {
    interrupt_wakes_->push_back(wake);
  } else {
    Tell(now_, from_core, wake);
  }
  At(now_ + kWakeLatency, [this, &thread] {
    cores_[thread.core].ready.push_back(&thread);
    Dispatch(thread.core);
  });
}

void Machine::Interrupt(uint32_t number, Source source, Duration length,
                        const std::function<uint32_t()>& effect) {
  Core& core = cores_[number];
  if (now_ < core.since) return At(core.since, [=, this] { Interrupt(number, source, length, effect); });
  if (core.running != nullptr) core.running->work_left -= now_ - core.since;
  core.since = now_ + length + kCostOfAnOp;
  At(now_ + length / 2, [=, this, start = now_] {
    interrupt_wakes_.emplace();
    const uint32_t id = effect();
    Tell(start, number,
         steps::Interrupt{.source = source,
                          .length = length,
                          .id = id,
                          .also_wakes = *std::exchange(interrupt_wakes_, std::nullopt)});
  });
  DispatchAt(core.since, number);
}

void Machine::WakeAfter(Duration length, Thread& thread, Source source, uint32_t id) {
  const uint32_t core = source == Source::kTimer ? thread.core : device_core_;
  At(now_ + length, [=, this, &thread] {
    Interrupt(core, source, kShortInterrupt, [=, this, &thread] { return Wake(thread, core), id; });
  });
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Work& work) {
  thread.work_left = std::max(work.length, kCostOfAnOp);
  return {};
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Sleep& sleep) {
  WakeAfter(sleep.length, thread, Source::kTimer, 0);
  return Leave::kSleeps;
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Limit& limit) {
  thread.deadline = std::max(now_, (thread.deadline == kNoTime ? kBoot : thread.deadline) + limit.period);
  return thread.deadline == now_ ? Blocked() : Do(thread, ops::Sleep{thread.deadline - now_});
}

Machine::Blocked Machine::Do(Thread& thread, const ops::ReadDisk& read) {
  Tell(now_, thread.core, steps::ReadDisk{++disk_requests_});
  WakeAfter(read.length, thread, Source::kDisk, disk_requests_);
  return Leave::kBlocksInKernel;
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Acquire& acquire) {
  Semaphore& semaphore = semaphores_[acquire.semaphore];
  if (semaphore.count < acquire.count) {
    semaphore.waiters.emplace_back(&thread, acquire.count);
    return Leave::kWaits;
  }
  semaphore.count -= acquire.count;
  return {};
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Release& release) {
  Semaphore& semaphore = semaphores_[release.semaphore];
  semaphore.count += release.count;
  for (; !semaphore.waiters.empty() && semaphore.waiters.front().second <= semaphore.count;
       semaphore.waiters.pop_front()) {
    semaphore.count -= semaphore.waiters.front().second;
    Wake(*semaphore.waiters.front().first, thread.core);
  }
  return {};
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Serve& serve) {
  Mailbox& mailbox = mailboxes_[serve.mailbox];
  thread.script.push_front({serve});
  if (mailbox.scripts.empty()) {
    mailbox.idle.push_back(&thread);
    return serve.leave;
  }
  thread.script.insert(thread.script.begin(), mailbox.scripts.front().begin(), mailbox.scripts.front().end());
  mailbox.scripts.pop_front();
  return {};
}

void Machine::Deliver(ops::Post post, uint32_t from_core) {
  Mailbox& mailbox = mailboxes_[post.mailbox];
  mailbox.scripts.push_back(std::move(post.script));
  if (mailbox.idle.empty()) return;
  Thread& server = *mailbox.idle.front();
  mailbox.idle.pop_front();
  if (post.to_this_core) server.core = from_core;
  Wake(server, from_core);
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Post& post) {
  const uint32_t core = thread.core;
  if (post.by_timer) {
    Interrupt(core, Source::kTimer, kShortInterrupt, [=, this] { return Deliver(post, core), 0U; });
  } else {
    Deliver(post, core);
  }
  return {};
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Interrupt& interrupt) {
  Interrupt(thread.core, Source::kNetwork, interrupt.length, [] { return 0U; });
  return {};
}

Machine::Blocked Machine::Do(Thread& thread, const ops::LoseEvents& loss) {
  cores_[thread.core].loses_events = loss.from_now;
  Tell(now_, thread.core, steps::Lose{100});
  return {};
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Log& log) {
  Tell(now_, thread.core, log.what);
  return {};
}

Machine::Blocked Machine::Do(Thread& thread, const ops::Call& call) {
  call.function(now_, thread.tid);
  thread.work_left = 0;
  cores_[thread.core].due = kNoTime;  // It takes no time, so the core is due again at once.
  return {};
}

}  // namespace stallscope::builders

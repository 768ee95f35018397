// Keeps the recorder out of the way of what it records. Unwinding stacks, reading symbols and compressing can
// all wait a little, so they get only the time that no other thread wants, and more only while they fall
// behind. The helper sees to it, because a starved thread cannot act, and may not raise its own priority.
//
// The recorder offers a thread by giving it the policy SCHED_BATCH. The threads that it then starts inherit
// that, and its others, such as a window's, are left alone.
#pragma once

#include <deque>

#include "record/helper/kernel_programs.h"

namespace stallscope::record {

// How hard the recorder must compete for a core. It rises at once, and falls a step at a time.
class Urgency {
 public:
  static constexpr int kHighest = 3;

  // `lag` is the age of the oldest round that is not yet read. `ring_share` is how full the ring of stacks
  // is, or 0 if it holds only the latest round.
  int Update(Time now, Duration lag, double ring_share);
  int Hurry(Time now) { return Update(now, kMaxTime, 1); }

 private:
  int level_ = 0;
  Time needed_at_ = 0;
  Duration calm_ = 0;
};

class Governor {
 public:
  Governor(int32_t recorder, const KernelPrograms& programs, Outbox& outbox);
  Governor(const Governor&) = delete;
  ~Governor();

  // Just before each round is sent.
  void OnRound(Time now);
  // Gives the threads all of their priority back for a while. Any thread may call.
  void Hurry();

 private:
  double RingShareInArrears();
  void Apply(int level) const;

  struct Round {
    Time ts;
    uint64_t starts_at;  // In all that the outbox has written.
  };

  const int32_t recorder_;
  const int own_nice_;
  const bool may_idle_;
  Outbox& outbox_;
  const uint64_t ring_bytes_;
  std::shared_ptr<uint64_t> ring_ends_[2];  // How much has been freed, and how much written.
  uint64_t ring_written_ = 0;               // At the last round.
  std::deque<Round> unread_;
  std::mutex mutex_;  // Over the urgency, and the threads' priorities.
  Urgency urgency_;
};

}  // namespace stallscope::record

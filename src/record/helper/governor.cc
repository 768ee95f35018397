#include "record/helper/governor.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "base/text.h"

namespace stallscope::record {
namespace {

// From which each level above the lowest is needed. The first look at a large library takes a few rounds even
// on a free core. The ring leaves out other programs' waits from an eighth on, and the target's from a
// quarter.
constexpr Duration kLagOfLevel[Urgency::kHighest] = {200 * kMillisecond, 300 * kMillisecond,
                                                     400 * kMillisecond};
constexpr double kRingShareOfLevel[Urgency::kHighest] = {3.0 / 32, 5.0 / 32, 7.0 / 32};
// How long a level must be needless before it is left. After one burst of work that is short. It doubles with
// each relapse, since under a lasting load a steady trickle disturbs less than backlogs cleared in bursts.
constexpr Duration kShortestCalm = 100 * kMillisecond;
constexpr Duration kLongestCalm = 3200 * kMillisecond;
// Against one busy thread these get a tenth, a tenth, a quarter and half of a core.
constexpr int kNicerByLevel[Urgency::kHighest + 1] = {10, 10, 5, 0};

// Before Linux 6.6 a thread keeps the debt that it ran up as SCHED_IDLE, and can starve for seconds after its
// priority is raised.
bool KernelForgivesIdling() {
  utsname names{};
  uname(&names);
  return strverscmp(names.release, "6.6") >= 0;
}

std::shared_ptr<uint64_t> MapRingEnd(int map, size_t page) {
  const size_t size = getpagesize();
  void* memory = mmap(nullptr, size, PROT_READ, MAP_SHARED, map, static_cast<off_t>(page * size));
  if (memory == MAP_FAILED) return nullptr;
  return {static_cast<uint64_t*>(memory), [size](uint64_t* at) { munmap(at, size); }};
}

}  // namespace

int Urgency::Update(Time now, Duration lag, double ring_share) {
  int needed = 0;
  while (needed < kHighest && (lag >= kLagOfLevel[needed] || ring_share >= kRingShareOfLevel[needed]))
    ++needed;
  if (needed > 0 && level_ == 0)
    calm_ =
        now - needed_at_ > kLongestCalm ? kShortestCalm : std::clamp(2 * calm_, kShortestCalm, kLongestCalm);
  if (level_ + needed > 0 && (needed >= level_ || now - needed_at_ >= calm_)) {
    level_ = std::max(needed, level_ - 1);
    needed_at_ = now;
  }
  return level_;
}

Governor::Governor(int32_t recorder, const KernelPrograms& programs, Outbox& outbox)
    : recorder_(recorder),
      own_nice_(getpriority(PRIO_PROCESS, recorder)),
      may_idle_(KernelForgivesIdling()),
      outbox_(outbox),
      ring_bytes_(programs.ring_bytes()),
      ring_ends_{MapRingEnd(programs.MapNamed("captures"), 0), MapRingEnd(programs.MapNamed("captures"), 1)} {
  outbox_.before_blocking = [this] { Hurry(); };
}

Governor::~Governor() {
  outbox_.before_blocking = nullptr;
  Hurry();
}

double Governor::RingShareInArrears() {
  if (!ring_ends_[0] || !ring_ends_[1]) return 0;
  const uint64_t freed = std::atomic_ref(*ring_ends_[0]).load();
  const uint64_t due = std::exchange(ring_written_, std::atomic_ref(*ring_ends_[1]).load());
  return freed >= due ? 0 : static_cast<double>(ring_written_ - freed) / static_cast<double>(ring_bytes_);
}

void Governor::OnRound(Time now) {
  const uint64_t read = outbox_.written() - outbox_.Unread();
  while (!unread_.empty() && unread_.front().starts_at < read) unread_.pop_front();
  unread_.push_back({now, outbox_.written()});
  const std::lock_guard lock(mutex_);
  Apply(urgency_.Update(now, now - unread_.front().ts, RingShareInArrears()));
}

void Governor::Hurry() {
  const std::lock_guard lock(mutex_);
  Apply(urgency_.Hurry(Now()));
}

void Governor::Apply(int level) const {
  const int policy = level == 0 && may_idle_ ? SCHED_IDLE : SCHED_BATCH;
  for (const int32_t tid : NumbersIn(ProcFolder(recorder_) / "task")) {
    const int old_policy = sched_getscheduler(tid);
    // /proc may be that of another PID namespace.
    if ((old_policy != SCHED_BATCH && old_policy != SCHED_IDLE) || tgkill(recorder_, tid, 0) != 0) continue;
    setpriority(PRIO_PROCESS, tid, own_nice_ + kNicerByLevel[level]);
    if (const sched_param none{}; policy != old_policy) sched_setscheduler(tid, policy, &none);
  }
}

}  // namespace stallscope::record

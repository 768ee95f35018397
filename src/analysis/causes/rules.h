// The rules that complete a cause. Each leaves alone a cause that it has nothing to say of. cause_finder.cc
// runs them in turn.
#pragma once

#include "analysis/causes/cause_finder.h"

namespace stallscope::rules {

inline bool AreOnePlace(const code::Place& a, const code::Place& b) {
  return a.function == b.function && a.call == b.call && a.caller == b.caller;
}

// In where.cc.
void NameSampledCode(const Inquiry& inquiry, Cause& cause);  // No rule, but the part that two share.
void FindRunningCode(const Inquiry& inquiry, Cause& cause);
void FindBlockingCode(const Inquiry& inquiry, Cause& cause);
void FindWorkMeanwhile(const Inquiry& inquiry, Cause& cause);
void FindUse(const Inquiry& inquiry, Cause& cause);
// In unscheduled.cc.
void FindUnscheduledWork(const Inquiry& inquiry, Cause& cause);
void FindGpuCall(const Inquiry& inquiry, Cause& cause);
// In spin.cc.
void FindSpin(const Inquiry& inquiry, Cause& cause);
// In slow_core.cc.
void FindSlowerCore(const Inquiry& inquiry, Cause& cause);
void FindStolenTime(const Inquiry& inquiry, Cause& cause);
// In late_rank.cc.
void FindLateRank(const Inquiry& inquiry, Cause& cause);
// In platform.cc.
void FindGpusUser(const Inquiry& inquiry, Cause& cause);
// In waiter.cc.
void FindWaiter(const Inquiry& inquiry, Cause& cause);
// In whereabouts.cc.
void FindWhereabouts(const Inquiry& inquiry, Cause& cause);
// In circumstances.cc.
void FindCapsPart(const Inquiry& inquiry, Cause& cause);
void FindLateLimiter(const Inquiry& inquiry, Cause& cause);
void FindStoppedProgram(const Inquiry& inquiry, Cause& cause);
void FindRecordersPart(const Inquiry& inquiry, Cause& cause);
void FindIdleCore(const Inquiry& inquiry, Cause& cause);
void FindBusyEngine(const Inquiry& inquiry, Cause& cause);

}  // namespace stallscope::rules

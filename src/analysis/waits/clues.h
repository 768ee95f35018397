// What CauseOf asks of the other files of this folder.
#pragma once

#include "analysis/waits/waits.h"

namespace stallscope::waits {

// reasons.cc: what the thread said of itself.
WaitKind KindOfReason(const Trace& trace, const Wait& wait);
std::optional<Stop> StopOfReason(const WaitReason& reason);
WaitKind KindOfNote(const Trace& trace, const WaitNote& note, bool is_in_mid_call);

// loopback.cc: whether the softirq that made the wake-up delivered what the thread below it was sending.
// `interrupt` is its row, if the trace has one.
bool IsSentByWaker(const Trace& trace, const Wait& wait, std::optional<size_t> interrupt);

// storage.cc: if the wait is part of a file call or a page fault, makes `cause` say so.
void TellStorageWait(const Trace& trace, const Wait& wait, WakeCause& cause);

// held_back.cc: whether the thread was woken only so that it could be stopped.
bool WasWokenToStop(const Trace& trace, const Wait& wait);

// wake_cause.cc: what the events at the wake-up say. It has no kind yet, unless that is kPeer.
WakeCause FindEnder(const Trace& trace, const Wait& wait);

}  // namespace stallscope::waits

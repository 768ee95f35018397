// Notes the waits that are long enough to matter. A wait's length is known only at its end, and there the
// thread's stack and registers are still as they were.
#pragma once

#include "objects.h"

enum WaitLengths {
  kNotableInTarget = 1000000,  // Shorter waits count once they add up to this.
  kNotableInOthers = 5000000,
  kLongWait = 10000000,
};

struct Stop {
  int signal;
  struct OtherProcess sender;
};

struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 4096);
  __type(key, int);
  __type(value, struct Stop);
} stops SEC(".maps");

static __always_inline bool IsNotable(const struct TaskState* state, __s64 length) {
  return state->is_target ? state->unnoted + length >= kNotableInTarget : length >= kNotableInOthers;
}

static __always_inline enum RingShare ShareOfWait(const struct TaskState* state, __s64 length,
                                                  const struct CaptureSettings* settings) {
  if (state->is_target) return length >= kLongWait ? kForLongWaits : kForShortWaits;
  return !settings->has_target && length >= kLongWait ? kForShortWaits : kForOthersWaits;
}

static __always_inline void DescribeWait(struct WaitDetails* wait, __s64 since, struct task_struct* task,
                                         const struct TaskState* state, enum StackCopy copy,
                                         const struct CaptureSettings* settings) {
  const long call = (long)((const struct pt_regs*)bpf_task_pt_regs(task))->orig_ax;
  const bool is_64_bit = (__u16)((const struct pt_regs*)bpf_task_pt_regs(task))->cs == kUserCode64;
  wait->since = since;
  wait->call = kNoSystemCall;
  wait->object_kind = kNoObject;
  wait->number = 0;
  wait->text_size = 0;
  wait->holder = 0;
  wait->other.name[0] = 0;
  if ((state->state & kStopped) != 0) {
    const int process = task->tgid;
    const struct Stop* stop = bpf_map_lookup_elem(&stops, &process);
    wait->object_kind = kStopSignal;
    wait->number = stop ? stop->signal : 19;
    if (stop) wait->other = stop->sender;
  } else if ((state->state & kTraced) != 0) {
    wait->object_kind = kStopSignal;
    DescribeProcess(&wait->other, task->parent);
  } else if (state->throttled_group != 0) {
    AddGroup(wait, (const struct task_group*)state->throttled_group);
  } else if (call < 0) {
    wait->call = kPageFault;
  } else if (is_64_bit) {
    wait->call = (__s32)call;
    // Other programs' files and peers are not this recording's business.
    if (!state->is_target && settings->has_target && call != 202 /* futex */) return;
    if (copy != kNoCopy) AddCallsObject(wait, task, copy);
    if (state->was_woken_directly || wait->object_kind == kInet4Socket || wait->object_kind == kInet6Socket)
      wait->other = state->waker;
  }
}

// The kernel's stack is the wait's own only as the thread resumes.
static __always_inline void NoteEndedWait(void* resuming, struct task_struct* task, struct TaskState* state,
                                          enum StackCopy copy) {
  const struct CaptureSettings* settings = Settings();
  const __s64 since = state->ended_since;
  state->ended_since = 0;
  if (!settings || !HasRoom(ShareOfWait(state, state->ended_at - since, settings), settings)) return;
  struct bpf_dynptr room;
  struct StackCapture* capture = CaptureStack(&room, kWaitCapture, task, copy, settings);
  if (capture) {
    if (resuming) AddKernelStack(capture, resuming);
    DescribeWait(&capture->wait, since, task, state, copy, settings);
  }
  Finish(&room, capture != 0);
}

static __always_inline void OnSwitchOut(struct task_struct* task, __u32 task_state, __s64 now) {
  struct TaskState* state = RunsUserCode(task) ? MakeState(task) : 0;
  if (!state) return;
  state->state = task_state;
  state->throttled_group = task_state == 0 ? ThrottledGroup(task) : 0;
  const bool yields = task_state == 0 && state->is_target &&
                      ((const struct pt_regs*)bpf_task_pt_regs(task))->orig_ax == 24 /* sched_yield */;
  state->off_since = task_state != 0 || state->throttled_group != 0 || yields ? now : -1;
  state->noted_at = 0;
  state->waker.name[0] = 0;
}

SEC("tp_btf/sched_switch")
int OnSwitch(const __u64* arguments) {
  const bool is_preempted = (__u8)arguments[0] != 0;
  struct task_struct* next = (struct task_struct*)arguments[2];
  const __s64 now = (__s64)bpf_ktime_get_ns();
  OnSwitchOut((struct task_struct*)arguments[1], is_preempted ? 0 : (__u32)arguments[3], now);

  struct TaskState* state = RunsUserCode(next) ? FindState(next) : 0;
  if (!state) return 0;
  const __s64 since = state->off_since;
  state->off_since = -1;
  if (since <= 0) return 0;
  if (!IsNotable(state, now - since)) {
    state->unnoted += now - since;
    return 0;
  }
  state->unnoted = 0;
  const struct CaptureSettings* settings = Settings();
  if (!settings) return 0;
  const bool ends_in_call =
      ((state->state & kAsleep) != 0 || (state->state == 0 && state->throttled_group == 0)) &&
      (long)((const struct pt_regs*)bpf_task_pt_regs(next))->orig_ax >= 0;
  // Without sched_exit_tp a system call's longest wait is noted as the call ends, and any other wait now.
  if (ends_in_call && state->ended_since != 0 && state->ended_at - state->ended_since > now - since) return 0;
  state->ended_since = since;
  state->ended_at = now;
  if (!settings->sees_resumption && !ends_in_call) NoteEndedWait(0, next, state, kNoCopy);
  return 0;
}

SEC("tp_btf/sched_exit_tp")
int OnResume(void* arguments) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct TaskState* state = RunsUserCode(task) ? FindState(task) : 0;
  if (state && state->ended_since != 0) NoteEndedWait(arguments, task, state, kCopyOfCurrent);
  return 0;
}

SEC("tp_btf/sys_exit")
int OnCallEnd(void* arguments) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct TaskState* state = FindState(task);
  if (state && state->ended_since != 0) NoteEndedWait(0, task, state, kCopyOfCurrent);
  return 0;
}

SEC("tp_btf/sched_waking")
int OnWaking(const __u64* arguments) {
  struct task_struct* waker = bpf_get_current_task_btf();
  if (!RunsUserCode(waker)) return 0;
  struct task_struct* woken = (struct task_struct*)arguments[0];
  struct TaskState* state = FindState(woken);
  if (!state || state->off_since <= 0) return 0;

  // An interrupt has a stack of its own, or else came outside any system call. The thread that it found is a
  // bystander, unless it is the softirq that delivers what this thread sends.
  const struct pt_regs* user = (const struct pt_regs*)bpf_task_pt_regs(waker);
  const long call = (long)user->orig_ax;
  const bool is_direct = (const void*)arguments >= waker->stack && (const void*)arguments < (const void*)user;
  if (call < 0 || !(is_direct || IsSending(call))) return 0;
  // Whoever sends a signal is not the other end of what the thread waited on.
  if (call != 62 /* kill */ && call != 200 /* tkill */ && call != 234 /* tgkill */ &&
      call != 424 /* pidfd_send_signal */)
    DescribeProcess(&state->waker, waker);
  state->was_woken_directly = is_direct;

  const __s64 length = (__s64)bpf_ktime_get_ns() - state->off_since;
  const struct CaptureSettings* settings = Settings();
  if (!settings || !IsNotable(state, length) || !HasRoom(ShareOfWait(state, length, settings), settings))
    return 0;
  struct bpf_dynptr room;
  struct StackCapture* capture = CaptureStack(&room, kWakerCapture, waker, kCopyOfCurrent, settings);
  if (capture) AddKernelStack(capture, (void*)arguments);
  Finish(&room, capture != 0);
  return 0;
}

SEC("tp_btf/signal_generate")
int OnSignal(const __u64* arguments) {
  enum { kFirstStopSignal = 19, kLastStopSignal = 22 };
  struct Stop stop = {.signal = (int)arguments[0]};
  if (stop.signal < kFirstStopSignal || stop.signal > kLastStopSignal) return 0;
  const struct task_struct* sender = bpf_get_current_task_btf();
  if (RunsUserCode(sender)) DescribeProcess(&stop.sender, sender);
  const int process = ((const struct task_struct*)arguments[2])->tgid;
  bpf_map_update_elem(&stops, &process, &stop, BPF_ANY);
  return 0;
}

// Run for all tasks twice a second and at the end, so that a hang has its stack too. A wait is noted again
// now and then, since a ring forgets.
SEC("iter.s/task")
int NoteLastingWait(const struct bpf_iter__task* context) {
  const __s64 lasting = 250000000;
  const __s64 between_notes = 5000000000;
  struct task_struct* task = context->task;
  const struct CaptureSettings* settings = Settings();
  struct TaskState* state = task && RunsUserCode(task) ? FindState(task) : 0;
  if (!state || !settings || (!state->is_target && settings->has_target)) return 0;
  const __s64 since = state->off_since;
  const __s64 now = (__s64)bpf_ktime_get_ns();
  if (since <= 0 || now - since < (settings->is_ending ? kLongWait : lasting) ||
      (state->noted_at != 0 && (!state->is_target || now - state->noted_at < between_notes)) ||
      !HasRoom(kForShortWaits, settings))
    return 0;
  state->noted_at = now;
  struct bpf_dynptr room;
  struct StackCapture* capture = CaptureStack(&room, kWaitCapture, task, kCopyOfOther, settings);
  if (capture) {
    DescribeWait(&capture->wait, since, task, state, kCopyOfOther, settings);
    if (capture->wait.object_kind == kFutex) capture->wait.holder = HolderOfFutex(task);
  }
  const bool has_not_run = *(volatile __s64*)&state->off_since == since;
  Finish(&room, capture && has_not_run);
  return 0;
}

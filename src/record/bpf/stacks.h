// Copies a thread's registers and the used part of its stack, for the recorder to unwind.
#pragma once

#include "tasks.h"

// Of the thread's own stack, if `sp` is on it; else 0. The C library keeps a thread's control block just
// above its stack.
static __always_inline __u64 TopOfStack(const struct task_struct* task, __u64 sp) {
  const __u64 usual_size = 8 << 20;
  const __u64 top = task->pid == task->tgid ? task->mm->start_stack : task->thread.fsbase;
  return top - sp < usual_size ? top : 0;
}

// Another task's memory can be read only by a program that may sleep.
enum StackCopy { kNoCopy, kCopyOfCurrent, kCopyOfOther };

// A piece that cannot be read, as one that was never touched, becomes zeros.
static __always_inline void ReadUser(void* into, __u32 size, __u64 address, struct task_struct* task,
                                     enum StackCopy copy) {
  if (copy == kCopyOfCurrent) {
    bpf_probe_read_user(into, size, (const void*)address);
  } else if (copy == kCopyOfOther) {
    bpf_copy_from_user_task(into, size, (const void*)address, task, 0);
  }
}

// `room` must be submitted or discarded, also if this gives null.
static __always_inline struct StackCapture* CaptureStack(struct bpf_dynptr* room, enum CaptureKind kind,
                                                         struct task_struct* task, enum StackCopy copy,
                                                         const struct CaptureSettings* settings) {
  const __u64 red_zone = 128;
  const __u64 of_unknown_stack = 24 << 10;
  const struct pt_regs* user = (const struct pt_regs*)bpf_task_pt_regs(task);
  const __u64 sp = user->sp;
  const __u64 top = TopOfStack(task, sp);
  const __u64 from = (sp - red_zone) / kStackPiece * kStackPiece;
  __u64 pieces = (top == 0 ? of_unknown_stack : top - from) / kStackPiece + 1;
  if (pieces > kMostStackPieces) pieces = kMostStackPieces;
  if (copy == kNoCopy || (__u16)user->cs != kUserCode64) pieces = 0;

  bpf_ringbuf_reserve_dynptr(&captures, sizeof(struct StackCapture) + pieces * kStackPiece, 0, room);
  struct StackCapture* capture = bpf_dynptr_data(room, 0, sizeof *capture);
  if (!capture) {
    __sync_fetch_and_add(&lost_captures, 1);
    return 0;
  }
  FillHeader(&capture->header, kind, task, settings);
  __u64* to = capture->registers;
  to[0] = user->ax, to[1] = user->dx, to[2] = user->cx, to[3] = user->bx;
  to[4] = user->si, to[5] = user->di, to[6] = user->bp, to[7] = sp;
  to[8] = user->r8, to[9] = user->r9, to[10] = user->r10, to[11] = user->r11;
  to[12] = user->r12, to[13] = user->r13, to[14] = user->r14, to[15] = user->r15;
  to[16] = user->ip;
  capture->copied_from = from;
  capture->is_on_own_stack = top != 0;
  capture->kernel_bytes = 0;
  for (__u32 i = 0; i < kMostStackPieces && copy != kNoCopy; ++i) {
    void* piece = bpf_dynptr_data(room, sizeof *capture + (__u64)i * kStackPiece, kStackPiece);
    if (!piece) break;
    ReadUser(piece, kStackPiece, from + (__u64)i * kStackPiece, task, copy);
  }
  return capture;
}

static __always_inline void AddKernelStack(struct StackCapture* capture, void* context) {
  capture->kernel_bytes = (__s32)bpf_get_stack(context, capture->kernel, sizeof capture->kernel, 0);
}

// The recorder looks at the ring each round, so nobody is woken.
static __always_inline void Finish(struct bpf_dynptr* room, bool is_kept) {
  if (is_kept) {
    bpf_ringbuf_submit_dynptr(room, BPF_RB_NO_WAKEUP);
  } else {
    bpf_ringbuf_discard_dynptr(room, BPF_RB_NO_WAKEUP);
  }
}

// Where this gives 1, perf writes its own sample, whose stack is walked by frame pointer.
SEC("perf_event")
int OnSample(void* context) {
  struct task_struct* task = bpf_get_current_task_btf();
  const struct CaptureSettings* settings = Settings();
  if (!settings || task->pid == 0) return 1;
  if (NumberOf(task, settings->pid_namespace) == 0) return 0;
  const struct pt_regs* user = (const struct pt_regs*)bpf_task_pt_regs(task);
  const struct TaskState* state = FindState(task);
  const bool matters = !settings->has_target || (state && state->is_target);
  if (!RunsUserCode(task) || (__u16)user->cs != kUserCode64 ||
      !HasRoom(matters ? kForSamples : kForOthersSamples, settings))
    return 1;
  struct bpf_dynptr room;
  struct StackCapture* capture = CaptureStack(&room, kSampleCapture, task, kCopyOfCurrent, settings);
  if (capture) AddKernelStack(capture, context);
  Finish(&room, capture != 0);
  return 0;
}

// Reports each hit of a user probe. The recorder makes calls of them.
#pragma once

#include "stacks.h"

// For each function, and last for all together: the time until which the hits so far use up its budget.
__s64 spent_until[kMostProbedFunctions + 1];
__u8 is_dropped[kMostProbedFunctions];

// Wakes the helper, which takes the function's probes away.
struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
  __uint(max_entries, 1 << 14);
} too_often SEC(".maps");

// Each process's return addresses from functions that may be left unseen.
struct {
  __uint(type, BPF_MAP_TYPE_LRU_HASH);
  __uint(max_entries, 4096);
  __type(key, __u64);
  __type(value, __u8);
} known_callers SEC(".maps");

// The recorder then probes the caller at once, and so sees even this call end unless it is short.
static __always_inline bool HasNewCaller(const struct ProbeCapture* hit) {
  const __u64 caller = hit->words[0] ^ (__u64)hit->header.pid << 40;
  const __u8 nothing = 0;
  return hit->site.kind == kEntrySite && (hit->site.flags & (kHasOtherExits | kInGo)) == kHasOtherExits &&
         !bpf_map_lookup_elem(&known_callers, &caller) &&
         bpf_map_update_elem(&known_callers, &caller, &nothing, BPF_ANY) == 0;
}

// Probes may take a fourteenth of the time, and 12 ms in a burst. Gives true if that is spent.
static __always_inline bool Spend(__s64* until, __s64 cost, __s64 now) {
  const __s64 share = 14;
  const __s64 burst = 12000000;
  const __s64 later = (*until > now ? *until : now) + cost * share;
  const bool is_spent = later - now > burst * share;
  if (!is_spent) *until = later;
  return is_spent;
}

// One function may use what the others leave.
static __always_inline bool IsTooOften(struct Site site, __u32 function, __s64 now, __u32 sharers) {
  if ((site.flags & kHasNoBudget) != 0) return false;
  const bool is_over_its_part = Spend(&spent_until[function], (__s64)site.cost * sharers, now);
  return Spend(&spent_until[kMostProbedFunctions], site.cost, now) && is_over_its_part;
}

static __always_inline __u64 UserWord(__u64 address) {
  __u64 word = 0;
  bpf_probe_read_user(&word, sizeof word, (const void*)address);
  return word;
}

// wl_proxy_marshal_array_flags(proxy, opcode, interface, version, flags, arguments). A proxy starts with its
// interface, and that with its name.
static __always_inline bool ShowsSurface(const struct pt_regs* user) {
  const __u32 request = user->si;
  if (request != kWaylandCommit && (request != kWaylandAttach || UserWord(user->r9) == 0)) return false;
  char name[12] = {};
  bpf_probe_read_user_str(name, sizeof name, (const void*)UserWord(UserWord(user->di)));
  return bpf_strncmp(name, sizeof name, "wl_surface") == 0;
}

static __always_inline int OnProbe(struct pt_regs* user) {
  const union {
    __u64 cookie;
    struct Site site;
  } given = {bpf_get_attach_cookie(user)};
  const struct Site site = given.site;
  const __u32 function = site.function % kMostProbedFunctions;
  const struct CaptureSettings* settings = Settings();
  if (!settings || settings->has_ended || is_dropped[function]) return 0;
  const struct task_struct* task = bpf_get_current_task_btf();
  struct ProbeCapture capture = {.site = site, .ip = user->ip, .arguments = {user->di, user->si, user->dx}};
  FillHeader(&capture.header, kProbeCapture, task, settings);
  if (IsTooOften(site, function, capture.header.ts, settings->budget_sharers)) {
    capture.is_too_often = is_dropped[function] = true;
    __u32 number = function;
    bpf_ringbuf_output(&too_often, &number, sizeof number, BPF_RB_FORCE_WAKEUP);
  } else if (site.kind == kWaylandRequestSite && !ShowsSurface(user)) {
    return 0;
  }
  bpf_probe_read_user(capture.words, sizeof capture.words, (const void*)user->sp);
  // VkPresentInfoKHR's first swapchain.
  if ((site.flags & kPresentsSwapchain) != 0) capture.arguments[0] = UserWord(UserWord(user->si + 40));
  capture.position = user->sp;
  capture.stack = TopOfStack(task, user->sp) != 0 ? capture.header.tid : 0;
  if ((site.flags & kInGo) != 0) {
    // r14 is the goroutine, which starts with the bounds of its stack.
    capture.stack = user->r14;
    capture.position = (1ULL << 62) + user->sp - UserWord(user->r14 + 8);
  }
  const __u64 wakeup = HasNewCaller(&capture) ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
  if (bpf_ringbuf_output(&captures, &capture, sizeof capture, wakeup) != 0)
    __sync_fetch_and_add(&lost_captures, 1);
  return 0;
}

// The kernel has two ways to attach a probe, and wants a program for each.
SEC("uprobe")
int OnSingleProbe(struct pt_regs* user) { return OnProbe(user); }

SEC("uprobe")
int OnMultiProbe(struct pt_regs* user) { return OnProbe(user); }

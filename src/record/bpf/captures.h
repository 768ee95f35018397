// What the BPF programs put in their ring, and what they are told. Both C and C++ read this.
#pragma once

#include <linux/types.h>

enum CaptureKind {
  kSampleCapture,  // These three are a StackCapture.
  kWaitCapture,
  kWakerCapture,
  kProbeCapture,
  kNumberCapture,
  kSocketCapture,
  kArgumentsCapture,
};

enum CaptureLimits {
  kKernelFrames = 64,
  kStackPiece = 1024,
  kMostStackPieces = 64,
  kLongestName = 256,
  kLongestArguments = 4096,
  kMostProbedFunctions = 256,
};

// Tasks have the numbers that the recorder knows them by.
struct CaptureHeader {
  __s64 ts;
  __s32 pid;
  __s32 tid;
  __u32 lost;  // How many captures have found no room so far.
  __u16 cpu;
  __u16 kind;
};

enum WaitObjectKind {
  kNoObject,
  kOpenFile,     // `text`: the path's names, the last one first, each ended by a zero.
  kNamedFile,    // `text`: the path, as the program gave it.
  kFutex,        // `number`: its address.
  kPipe,         // `number`: its inode.
  kUnixSocket,   // `text`: the server's address; `number`: the socket's inode.
  kInet4Socket,  // `text`: the peer's address; `number`: its port. The same for the next.
  kInet6Socket,
  kStopSignal,  // `number`: the signal, or 0 for a debugger.
  kCgroup,      // `text`: as for an open file.
};

enum WaitCalls { kNoSystemCall = -1, kPageFault = -2 };

struct OtherProcess {
  __s32 kernel_pid;
  char name[16];  // Empty if there is none.
};

struct WaitDetails {
  __s64 since;
  __u64 number;
  __s32 call;
  __u32 object_kind;
  __u32 text_size;
  struct OtherProcess other;  // Who ended a wait on a pipe or socket, or sent the signal.
  __s32 holder;               // Of a lock that is still awaited, as the program numbers threads; or 0.
  char text[2 * kLongestName];
};

// Followed by the user's stack, from `copied_from` on.
struct StackCapture {
  struct CaptureHeader header;
  __u64 registers[17];  // In DWARF's order.
  __u64 copied_from;    // 0 if there is no copy.
  __u32 is_on_own_stack;
  __s32 kernel_bytes;
  __u64 kernel[kKernelFrames];
  struct WaitDetails wait;
};

enum SiteKind {
  kEntrySite,
  kReturnSite,     // A `ret`.
  kAfterCallSite,  // Where a caller goes on.
  kLoopSite,       // A jump back to the entry.
  kCatchSite,
  kWaylandRequestSite,
  kCloseSite,  // The entry of a function that closes a window.
};

enum SiteFlags { kInGo = 1, kHasNoBudget = 2, kHasOtherExits = 4, kPresentsSwapchain = 8 };

// A probed instruction, as its BPF cookie describes it.
struct Site {
  __u32 cost;  // Of one hit, in nanoseconds.
  __u16 function;
  __u8 kind;
  __u8 flags;
};

enum WaylandRequests { kWaylandAttach = 1, kWaylandCommit = 6 };

struct ProbeCapture {
  struct CaptureHeader header;
  struct Site site;
  __u64 ip;
  __u64 stack;     // Which one: the thread's own has the thread's number, and an unknown one 0.
  __u64 position;  // Of the stack pointer. In Go, whose stacks move, it is reckoned from the top.
  __u64 arguments[3];
  __u64
      words[6];  // The top of the stack: at an entry, the return address and the arguments from the seventh.
  __u32 is_too_often;
};

// A task of the recorder's PID namespace, and what the kernel's events call it.
struct NumberCapture {
  struct CaptureHeader header;
  __s32 kernel_tid;
};

enum SocketAction { kSocketRead, kSocketWritten, kSocketClosed };

struct SocketDetails {
  __u16 family;
  __u16 is_accepted;
  __u16 own_port;
  __u16 peers_port;
  __u8 own_address[16];
  __u8 peers_address[16];
  __u32 path_size;  // Of a Unix socket's listener.
  char path[108];
};

// Most end before `details`.
struct SocketCapture {
  struct CaptureHeader header;
  __s64 socket;  // Its inode.
  __s64 bytes;
  __s64 since;   // When a write began, or a read's first bytes arrived; or 0.
  __s32 sender;  // Of those bytes, as the kernel numbers threads; or 0.
  __u32 action;
  struct SocketDetails details;
};

// Of an exec. Each argument ends with a zero.
struct ArgumentsCapture {
  struct CaptureHeader header;
  __u64 size;
  char text[kLongestArguments];
};

struct CaptureSettings {
  __s64 start;
  __u64 ring_bytes;
  __u32 pid_namespace;  // The recorder's inode, or 0 for the first namespace.
  __s32 recorder;
  __s32 target;  // 0 if there is none, or not yet.
  __u32 has_target;
  __u32 sees_resumption;  // Whether the kernel has sched_exit_tp.
  __u32 is_ending;
  __u32 has_ended;
  __u32 budget_sharers;  // The functions that the user probes, and the callers of each.
};

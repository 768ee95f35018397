/* Marks zones, frames and counters in a C or C++ program, for `stallscope record`.
 *
 *   void update(void) {
 *     STALLSCOPE_ZONE("Update");            // Until the end of the block.
 *     stallscope_counter("Enemies", 12);
 *   }
 *
 *   stallscope_zone_begin(name)             Zones nest, and end on the thread that began them.
 *   stallscope_zone_end()
 *   stallscope_frame(name)                  Once a frame. From one call to the next is a zone of this name.
 *   stallscope_mark(name)                   An instant.
 *   stallscope_counter(name, value)
 *   stallscope_name_thread(name)            Holds for recordings that start later, too.
 *   stallscope_is_recording()               To skip the work of making a name.
 *
 * Names are UTF-8 and are copied, up to 240 bytes; a thread's up to 59. There is nothing to link or set up,
 * and no call waits for a recorder. On Linux, the first call in a process makes 8 MiB of shared memory,
 * untouched until something records, and keeps one descriptor open. On Windows, it registers the
 * TraceLogging provider Stallscope.Markers. With STALLSCOPE_DISABLE defined, or on another system, the calls
 * do nothing.
 *
 * Names that end in an underscore are not for programs to use. */
#ifndef STALLSCOPE_H_
#define STALLSCOPE_H_

/* NOLINTBEGIN(readability-identifier-naming,modernize-*): this is C. */

#if defined(__linux__) && defined(__GNUC__) && !defined(STALLSCOPE_DISABLE)

#include <asm/socket.h>
#include <errno.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#pragma GCC system_header /* So that a program's own warnings, such as those on C casts, pass it by. */

#ifdef __cplusplus
extern "C" {
#endif

/* What follows is shared with recorders of other releases. A change needs another name for the memory. */
#define STALLSCOPE_MEMORY_NAME_ "stallscope-markers-1"
#define STALLSCOPE_SOCKET_NAME_ "stallscope-markers-1/0" /* Abstract. Each recorder takes a last digit. */

enum {
  stallscope_sockets_ = 8,
  stallscope_slot_count_ = 1 << 17,
  stallscope_name_count_ = 1024,
  stallscope_longest_text_ = 240
};

enum {
  stallscope_kind_begin_ = 1,
  stallscope_kind_end_,
  stallscope_kind_frame_,
  stallscope_kind_mark_,
  stallscope_kind_counter_,
  stallscope_kind_thread_name_,
  stallscope_kind_gpu_submit_,
  stallscope_kind_gpu_job_,
  stallscope_kind_gpu_dependency_,
  stallscope_kind_gpu_wait_,
  stallscope_kind_present_,
  stallscope_kind_gpu_untimed_
};

/* Followed by `size` bytes: the kind's 64-bit numbers, then its texts with a zero between them. */
struct stallscope_message_ {
  uint64_t time; /* CLOCK_MONOTONIC, in nanoseconds. */
  int32_t tid;
  uint16_t cpu;
  uint8_t kind;
  uint8_t size;
};

/* A message fills slots in a row. Slot number n is whole once its stamp is 2n + 3 if it starts a message,
 * or 2n + 2 if it continues one. */
struct __attribute__((aligned(64))) stallscope_slot_ {
  uint64_t stamp;
  unsigned char bytes[56];
};

struct stallscope_name_ {
  int32_t tid;
  char text[60];
};

struct stallscope_memory_ {
  /* A second of CLOCK_MONOTONIC, or 0. Recorders keep moving it on, so one that is killed is soon forgotten.
   */
  uint32_t recording_until;
  int32_t pid;
  uint32_t names_taken;
  uint64_t slots_taken __attribute__((aligned(64)));
  struct stallscope_name_ names[stallscope_name_count_] __attribute__((aligned(64)));
  struct stallscope_slot_ slots[stallscope_slot_count_]; /* A ring. Writers never wait for readers. */
};

/* The C library declares these only if the program asks for extensions. */
struct stallscope_timespec_ {
  long seconds;
  long nanoseconds;
};
int stallscope_clock_gettime_(int, struct stallscope_timespec_*) __asm__("clock_gettime");
int stallscope_getcpu_(void) __asm__("sched_getcpu");
long stallscope_syscall_(long, ...) __asm__("syscall");

/* One of each for a program or shared library, however many of its files include this. */
#define STALLSCOPE_ONE_ __attribute__((weak, visibility("hidden")))
STALLSCOPE_ONE_ uint32_t stallscope_not_set_up_ = 1;
STALLSCOPE_ONE_ uint32_t* stallscope_switch_ = &stallscope_not_set_up_;
STALLSCOPE_ONE_ pthread_mutex_t stallscope_mutex_ = PTHREAD_MUTEX_INITIALIZER;
STALLSCOPE_ONE_ int stallscope_watches_forks_ = 0;
STALLSCOPE_ONE_ __thread int32_t stallscope_tid_ = 0;

static inline uint64_t stallscope_now_(void) {
  struct stallscope_timespec_ now;
  stallscope_clock_gettime_(1 /* CLOCK_MONOTONIC */, &now);
  return (uint64_t)now.seconds * 1000000000U + (uint64_t)now.nanoseconds;
}

static inline int32_t stallscope_this_thread_(void) {
  if (stallscope_tid_ == 0) stallscope_tid_ = (int32_t)stallscope_syscall_(SYS_gettid);
  return stallscope_tid_;
}

/* Sends the memory to one recorder, if there is one and it is root's or this user's. */
static inline int stallscope_offer_(int memory, int number) {
  const size_t length = sizeof STALLSCOPE_SOCKET_NAME_ - 1;
  struct sockaddr_un address;
  uint32_t peer[3]; /* Its pid, uid and gid. */
  socklen_t peer_size = sizeof peer;
  size_t control[CMSG_SPACE(sizeof(int)) / sizeof(size_t)];
  struct msghdr message;
  struct cmsghdr* rights;
  struct iovec content;
  int taken;
  const int link = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (link < 0) return 0;
  memset(&address, 0, sizeof address);
  address.sun_family = AF_UNIX;
  memcpy(address.sun_path + 1, STALLSCOPE_SOCKET_NAME_, length);
  address.sun_path[length] = (char)('0' + number);
  memset(control, 0, sizeof control);
  memset(&message, 0, sizeof message);
  content.iov_base = &number;
  content.iov_len = 1;
  message.msg_iov = &content;
  message.msg_iovlen = 1;
  message.msg_control = control;
  message.msg_controllen = sizeof control;
  rights = CMSG_FIRSTHDR(&message);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  memcpy(CMSG_DATA(rights), &memory, sizeof(int));
  taken = connect(link, (struct sockaddr*)&address,
                  (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) == 0 &&
          getsockopt(link, SOL_SOCKET, SO_PEERCRED, peer, &peer_size) == 0 &&
          (peer[1] == 0 || peer[1] == geteuid()) && sendmsg(link, &message, MSG_NOSIGNAL) == 1;
  close(link);
  return taken;
}

static inline void stallscope_after_fork_(void) {
  pthread_mutex_init(&stallscope_mutex_, NULL);
  stallscope_not_set_up_ = 1;
  stallscope_switch_ = &stallscope_not_set_up_;
  stallscope_tid_ = 0;
}

/* A recorder that starts later finds the descriptor in /proc, by its name. */
static inline void stallscope_set_up_(void) {
  const int file =
      (int)stallscope_syscall_(SYS_memfd_create, STALLSCOPE_MEMORY_NAME_, 3 /* CLOEXEC, ALLOW_SEALING */);
  struct stallscope_memory_* memory = (struct stallscope_memory_*)MAP_FAILED;
  int number, taken = 0;
  if (file >= 0 && stallscope_syscall_(SYS_ftruncate, file, sizeof *memory) == 0 &&
      stallscope_syscall_(SYS_fcntl, file, 1033 /* F_ADD_SEALS */, 6 /* SHRINK, GROW */) == 0) {
    memory =
        (struct stallscope_memory_*)mmap(NULL, sizeof *memory, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  }
  if (memory == MAP_FAILED) {
    if (file >= 0) close(file);
    __atomic_store_n(&stallscope_not_set_up_, 0, __ATOMIC_RELAXED);
    return;
  }
  memory->pid = getpid();
  if (!stallscope_watches_forks_) pthread_atfork(NULL, NULL, stallscope_after_fork_);
  stallscope_watches_forks_ = 1;
  for (number = 0; number < stallscope_sockets_; ++number) taken |= stallscope_offer_(file, number);
  if (taken)
    __atomic_store_n(&memory->recording_until, (uint32_t)(stallscope_now_() / 1000000000U) + 5,
                     __ATOMIC_RELAXED);
  __atomic_store_n(&stallscope_switch_, &memory->recording_until, __ATOMIC_RELEASE);
}

/* Null if it cannot be made. */
static inline struct stallscope_memory_* stallscope_get_memory_(void) {
  uint32_t* at = __atomic_load_n(&stallscope_switch_, __ATOMIC_ACQUIRE);
  if (at == &stallscope_not_set_up_) {
    const int error = errno;
    pthread_mutex_lock(&stallscope_mutex_);
    if (stallscope_switch_ == &stallscope_not_set_up_ && stallscope_not_set_up_) stallscope_set_up_();
    at = stallscope_switch_;
    pthread_mutex_unlock(&stallscope_mutex_);
    errno = error;
  }
  return at == &stallscope_not_set_up_ ? NULL : (struct stallscope_memory_*)(void*)at;
}

/* `size` is at most 255. */
static inline void stallscope_send_(int kind, const void* content, size_t size) {
  struct stallscope_memory_* const memory = stallscope_get_memory_();
  struct stallscope_message_ message;
  unsigned char bytes[5][sizeof memory->slots[0].bytes];
  uint64_t first, left = (sizeof message + size + sizeof bytes[0] - 1) / sizeof bytes[0];
  uint32_t until = memory == NULL ? 0 : __atomic_load_n(&memory->recording_until, __ATOMIC_RELAXED);
  if (until == 0) return;
  message.time = stallscope_now_();
  if (message.time / 1000000000U > until &&
      __atomic_compare_exchange_n(&memory->recording_until, &until, 0, 0, __ATOMIC_RELAXED,
                                  __ATOMIC_RELAXED)) {
    return;
  }
  message.tid = stallscope_this_thread_();
  message.cpu = (uint16_t)stallscope_getcpu_();
  message.kind = (uint8_t)kind;
  message.size = (uint8_t)size;
  memset(bytes[left - 1], 0, sizeof bytes[0]);
  memcpy(bytes, &message, sizeof message);
  memcpy((unsigned char*)bytes + sizeof message, content, size);
  first = __atomic_fetch_add(&memory->slots_taken, left, __ATOMIC_ACQ_REL);
  while (left-- > 0) {
    struct stallscope_slot_* const slot = &memory->slots[(first + left) % stallscope_slot_count_];
    memcpy(slot->bytes, bytes[left], sizeof bytes[0]);
    __atomic_store_n(&slot->stamp, 2 * (first + left) + (left == 0 ? 3 : 2), __ATOMIC_RELEASE);
  }
}

static __attribute__((noinline, unused)) void stallscope_send_named_(int kind, const char* name,
                                                                     double value) {
  unsigned char content[sizeof value + stallscope_longest_text_];
  const size_t start = kind == stallscope_kind_counter_ ? sizeof value : 0;
  size_t length = 0;
  memcpy(content, &value, sizeof value);
  for (; name != NULL && length < stallscope_longest_text_ && name[length] != 0; ++length)
    content[start + length] = (unsigned char)name[length];
  stallscope_send_(kind, content, start + length);
}

/* True also before the first call has set things up. */
static inline int stallscope_may_be_recording_(void) {
  return (int)__builtin_expect(
      __atomic_load_n(__atomic_load_n(&stallscope_switch_, __ATOMIC_RELAXED), __ATOMIC_RELAXED) != 0, 0);
}

static inline int stallscope_is_recording(void) {
  return stallscope_may_be_recording_() && stallscope_get_memory_() != NULL && stallscope_may_be_recording_();
}

#define STALLSCOPE_SEND_(kind, name, value) \
  if (stallscope_may_be_recording_()) stallscope_send_named_(kind, name, value)

static inline void stallscope_name_thread(const char* name) {
  struct stallscope_memory_* const memory = stallscope_get_memory_();
  struct stallscope_name_ entry;
  uint32_t at = 0, taken;
  if (memory == NULL || name == NULL) return;
  memset(&entry, 0, sizeof entry);
  entry.tid = stallscope_this_thread_();
  for (; at + 1 < sizeof entry.text && name[at] != 0; ++at) entry.text[at] = name[at];
  taken = __atomic_load_n(&memory->names_taken, __ATOMIC_RELAXED);
  for (at = 0; at < taken && at < stallscope_name_count_; ++at) {
    if (__atomic_load_n(&memory->names[at].tid, __ATOMIC_RELAXED) == entry.tid) break;
  }
  if (at == taken || at == stallscope_name_count_)
    at = __atomic_fetch_add(&memory->names_taken, 1, __ATOMIC_RELAXED) % stallscope_name_count_;
  memcpy(memory->names[at].text, entry.text, sizeof entry.text);
  __atomic_store_n(&memory->names[at].tid, entry.tid, __ATOMIC_RELEASE);
  STALLSCOPE_SEND_(stallscope_kind_thread_name_, entry.text, 0);
}

#ifdef __cplusplus
}
#endif

#elif defined(_WIN32) && !defined(STALLSCOPE_DISABLE)

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __GNUC__
#pragma GCC system_header
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* As <windows.h> declares them. Including it would force its macros, such as min, on the program. */
struct HINSTANCE__;
struct _RTL_SRWLOCK;
#ifdef _WIN64
typedef long long(__stdcall* stallscope_function_)();
#else
typedef int(__stdcall* stallscope_function_)();
#endif
__declspec(dllimport) struct HINSTANCE__* __stdcall GetModuleHandleA(const char*);
__declspec(dllimport) stallscope_function_ __stdcall GetProcAddress(struct HINSTANCE__*, const char*);
__declspec(dllimport) void* __stdcall GetCurrentThread(void);
__declspec(dllimport) int __stdcall MultiByteToWideChar(unsigned, unsigned long, const char*, int, wchar_t*,
                                                        int);
__declspec(dllimport) void __stdcall AcquireSRWLockExclusive(struct _RTL_SRWLOCK*);
__declspec(dllimport) void __stdcall ReleaseSRWLockExclusive(struct _RTL_SRWLOCK*);
__declspec(dllimport) void __stdcall AcquireSRWLockShared(struct _RTL_SRWLOCK*);
__declspec(dllimport) void __stdcall ReleaseSRWLockShared(struct _RTL_SRWLOCK*);

/* The events' ids. They and the fields are shared with the readers of other releases. */
enum {
  stallscope_kind_begin_ = 1,
  stallscope_kind_end_,
  stallscope_kind_frame_,
  stallscope_kind_mark_,
  stallscope_kind_counter_
};

enum { stallscope_longest_text_ = 240, stallscope_longest_thread_name_ = 59 };

struct stallscope_guid_ {
  uint32_t first;
  uint16_t second, third;
  uint8_t rest[8];
};

/* EVENT_DESCRIPTOR. */
struct stallscope_event_ {
  uint16_t id;
  uint8_t version, channel, level, opcode;
  uint16_t task;
  uint64_t keywords;
};

/* EVENT_DATA_DESCRIPTOR. */
struct stallscope_data_ {
  uint64_t address;
  uint32_t size;
  uint32_t type; /* 0 for a field, 1 for the event's metadata, 2 for the provider's. */
};

typedef void(__stdcall* stallscope_callback_)(const void*, unsigned long, unsigned char, uint64_t, uint64_t,
                                              void*, void*);

struct stallscope_provider_ {
  volatile long is_enabled;
  volatile long is_set_up;
  void* lock; /* An SRWLOCK, for what follows. */
  uint64_t handle;
  unsigned long(__stdcall* write)(uint64_t, const struct stallscope_event_*, const void*, const void*,
                                  unsigned long, struct stallscope_data_*);
};

/* One for a program or DLL, however many of its files include this. */
__declspec(selectany) struct stallscope_provider_ stallscope_the_provider_ = {0, 0, NULL, 0, NULL};
#define STALLSCOPE_LOCK_ ((struct _RTL_SRWLOCK*)(void*)&stallscope_the_provider_.lock)

/* Metadata starts with its own size, in two bytes. This includes the zero that ends the literal. */
#define STALLSCOPE_TRAITS_ "\25\0Stallscope.Markers"

/* Every process has this DLL, so there is nothing to link or load. Null if Windows is too old. */
static inline void stallscope_find_(const char* name, void* function) {
  const stallscope_function_ found = GetProcAddress(GetModuleHandleA("kernelbase.dll"), name);
  memcpy(function, &found, sizeof found);
}

/* `code` is 1 while any session wants the events, 0 when none does, and 2 to ask for state. */
static inline void __stdcall stallscope_on_control_(const void* session, unsigned long code,
                                                    unsigned char level, uint64_t any_keywords,
                                                    uint64_t all_keywords, void* filter, void* context) {
  (void)session, (void)level, (void)any_keywords, (void)all_keywords, (void)filter, (void)context;
  if (code <= 1) stallscope_the_provider_.is_enabled = (long)code;
}

/* Also when a DLL is unloaded, or ETW would call back into it afterwards. */
static inline void __cdecl stallscope_unregister_(void) {
  unsigned long(__stdcall * unregister)(uint64_t);
  stallscope_find_("EventUnregister", &unregister);
  unregister(stallscope_the_provider_.handle);
  stallscope_the_provider_.is_enabled = 0;
}

static inline void stallscope_register_(struct stallscope_provider_* provider) {
  /* What TraceLogging's hash makes of the name, so that other tools can ask for "*Stallscope.Markers". */
  static const struct stallscope_guid_ guid = {
      0xa7a8e5d3, 0x63c4, 0x5309, {0x76, 0xdf, 0x2b, 0x2d, 0x20, 0x7a, 0xba, 0x87}};
  unsigned long(__stdcall * add)(const struct stallscope_guid_*, stallscope_callback_, void*, uint64_t*);
  unsigned long(__stdcall * describe)(uint64_t, int, const void*, unsigned long);
  stallscope_find_("EventRegister", &add);
  stallscope_find_("EventSetInformation", &describe);
  stallscope_find_("EventWriteTransfer", &provider->write);
  if (add == NULL || describe == NULL || add(&guid, stallscope_on_control_, NULL, &provider->handle) != 0)
    return;
  describe(provider->handle, 2 /* EventProviderSetTraits */, STALLSCOPE_TRAITS_, sizeof STALLSCOPE_TRAITS_);
  atexit(stallscope_unregister_);
}

static inline int stallscope_is_recording(void) {
  struct stallscope_provider_* const provider = &stallscope_the_provider_;
  if (!provider->is_set_up) {
    AcquireSRWLockExclusive(STALLSCOPE_LOCK_);
    if (!provider->is_set_up) stallscope_register_(provider);
    provider->is_set_up = 1;
    ReleaseSRWLockExclusive(STALLSCOPE_LOCK_);
  }
  return provider->is_enabled != 0;
}

/* Gives the length of the copy, without its zero. */
static inline size_t stallscope_copy_(char* copy, const char* text, size_t most) {
  size_t length = 0;
  for (; text != NULL && length < most && text[length] != 0; ++length) copy[length] = text[length];
  copy[length] = 0;
  return length;
}

static inline void stallscope_point_(struct stallscope_data_* data, const void* at, size_t size,
                                     uint32_t type) {
  data->address = (uintptr_t)at;
  data->size = (uint32_t)size;
  data->type = type;
}

static inline void stallscope_send_named_(int kind, const char* name, double value) {
  /* Size, no tags, the event's name; then each field's name and type. \202\43 is UTF-8, and \14 a double. */
  static const char* const layouts[] = {"\17\0\0Zone\0Name\0\202\43", "\10\0\0Zone",
                                        "\20\0\0Frame\0Name\0\202\43", "\17\0\0Mark\0Name\0\202\43",
                                        "\31\0\0Counter\0Name\0\202\43Value\0\14"};
  const char* const layout = layouts[kind - 1];
  char text[stallscope_longest_text_ + 1];
  struct stallscope_event_ event = {0, 0, 11 /* TraceLogging */, 4 /* Information */, 0, 0, 1};
  struct stallscope_data_ data[4];
  event.id = (uint16_t)kind;
  event.opcode = (uint8_t)(kind <= stallscope_kind_end_ ? kind : 0); /* 1 is start, and 2 stop. */
  stallscope_point_(&data[0], STALLSCOPE_TRAITS_, sizeof STALLSCOPE_TRAITS_, 2);
  stallscope_point_(&data[1], layout, (size_t)layout[0], 1);
  stallscope_point_(&data[2], text, stallscope_copy_(text, name, stallscope_longest_text_) + 1, 0);
  stallscope_point_(&data[3], &value, sizeof value, 0);
  AcquireSRWLockShared(STALLSCOPE_LOCK_);
  stallscope_the_provider_.write(
      stallscope_the_provider_.handle, &event, NULL, NULL,
      kind == stallscope_kind_end_ ? 2U : (kind == stallscope_kind_counter_ ? 4U : 3U), data);
  ReleaseSRWLockShared(STALLSCOPE_LOCK_);
}

#define STALLSCOPE_SEND_(kind, name, value) \
  if (stallscope_is_recording()) stallscope_send_named_(kind, name, value)

/* Windows keeps the name, and gives it to every trace. */
static inline void stallscope_name_thread(const char* name) {
  char text[stallscope_longest_thread_name_ + 1];
  wchar_t wide[stallscope_longest_thread_name_ + 1];
  long(__stdcall * describe)(void*, const wchar_t*);
  stallscope_find_("SetThreadDescription", &describe);
  stallscope_copy_(text, name, stallscope_longest_thread_name_);
  if (describe != NULL && name != NULL &&
      MultiByteToWideChar(65001 /* UTF-8 */, 0, text, -1, wide, stallscope_longest_thread_name_ + 1) != 0) {
    describe(GetCurrentThread(), wide);
  }
}

#ifdef __cplusplus
}
#endif

#else

#define STALLSCOPE_SEND_(kind, name, value) (void)(name), (void)(value)
static inline int stallscope_is_recording(void) { return 0; }
static inline void stallscope_name_thread(const char* name) { (void)name; }

#endif

static inline void stallscope_zone_begin(const char* name) {
  STALLSCOPE_SEND_(stallscope_kind_begin_, name, 0);
}
static inline void stallscope_zone_end(void) { STALLSCOPE_SEND_(stallscope_kind_end_, "", 0); }
static inline void stallscope_frame(const char* name) { STALLSCOPE_SEND_(stallscope_kind_frame_, name, 0); }
static inline void stallscope_mark(const char* name) { STALLSCOPE_SEND_(stallscope_kind_mark_, name, 0); }
static inline void stallscope_counter(const char* name, double value) {
  STALLSCOPE_SEND_(stallscope_kind_counter_, name, value);
}

#define STALLSCOPE_JOIN_NOW_(a, b) a##b
#define STALLSCOPE_JOIN_(a, b) STALLSCOPE_JOIN_NOW_(a, b)

#ifdef __cplusplus
namespace {
struct stallscope_scope_ {
  explicit stallscope_scope_(const char* name) { stallscope_zone_begin(name); }
  stallscope_scope_(const stallscope_scope_&) = delete;
  stallscope_scope_& operator=(const stallscope_scope_&) = delete;
  ~stallscope_scope_() { stallscope_zone_end(); }
};
}  // namespace
#define STALLSCOPE_ZONE(name) const stallscope_scope_ STALLSCOPE_JOIN_(stallscope_zone_, __LINE__)(name)
#elif defined(__GNUC__)
static inline void stallscope_leave_scope_(const char* scope) { (void)scope, stallscope_zone_end(); }
#define STALLSCOPE_ZONE(name)                                                            \
  __attribute__((cleanup(stallscope_leave_scope_), unused)) const char STALLSCOPE_JOIN_( \
      stallscope_zone_, __LINE__) = (stallscope_zone_begin(name), 0)
#endif

/* NOLINTEND(readability-identifier-naming,modernize-*) */

#endif

#include "analysis/concurrency/blocking_calls.h"

#include "analysis/basics/names.h"
#include "base/text.h"

namespace stallscope::concurrency {
namespace {

// Parted by blanks, and without leading underscores. Those that every wait passes through, such as
// KeWaitForSingleObject, and those that may wait for anything, such as poll, tell nothing and are left out.
constexpr std::pair<State, std::string_view> kCalls[] = {
    {State::kSynchronization,
     "WaitForSingleObject WaitForSingleObjectEx WaitForMultipleObjects WaitForMultipleObjectsEx "
     "SignalObjectAndWait NtWaitForSingleObject ZwWaitForSingleObject NtWaitForMultipleObjects "
     "ZwWaitForMultipleObjects RtlEnterCriticalSection RtlpWaitOnCriticalSection RtlAcquireSRWLockExclusive "
     "RtlAcquireSRWLockShared SleepConditionVariableCS SleepConditionVariableSRW WaitOnAddress "
     "NtWaitForAlertByThreadId NtWaitForKeyedEvent NtWaitForWorkViaWorkerFactory "
     "futex_wait futex_wait_queue futex_wait_queue_me futex_lock_pi do_futex do_wait do_semtimedop "
     "pthread_mutex_lock pthread_cond_wait pthread_cond_timedwait pthread_cond_clockwait pthread_join "
     "pthread_barrier_wait pthread_rwlock_rdlock pthread_rwlock_wrlock sem_wait"},
    {State::kIo,
     "ReadFile WriteFile CreateFileA CreateFileW FlushFileBuffers GetOverlappedResult NtReadFile NtWriteFile "
     "NtCreateFile NtFlushBuffersFile WSARecv WSARecvFrom WSASend WSPRecv WSPSend WSPConnect "
     "io_schedule io_schedule_timeout submit_bio_wait blk_io_schedule jbd2_log_wait_commit pipe_read "
     "pipe_write n_tty_read sk_wait_data sk_stream_wait_memory unix_stream_read_generic inet_csk_accept "
     "skb_wait_for_more_packets"},
    {State::kSleep,
     "Sleep SleepEx NtDelayExecution ZwDelayExecution KeDelayExecutionThread SwitchToThread NtYieldExecution "
     "do_nanosleep hrtimer_nanosleep clock_nanosleep nanosleep usleep sched_yield do_sched_yield"},
    {State::kMemory,
     "MmAccessFault KiPageFault MiWaitForInPageComplete VirtualAlloc VirtualFree NtAllocateVirtualMemory "
     "NtFreeVirtualMemory handle_mm_fault filemap_fault do_swap_page do_user_addr_fault try_to_free_pages "
     "try_to_compact_pages vm_mmap_pgoff"},
    {State::kUi,
     "GetMessageA GetMessageW NtUserGetMessage WaitMessage NtUserWaitMessage MsgWaitForMultipleObjects "
     "MsgWaitForMultipleObjectsEx RealMsgWaitForMultipleObjectsEx NtUserMsgWaitForMultipleObjectsEx"},
    {State::kGpu,
     "NtGdiDdDDIWaitForVerticalBlankEvent NtGdiDdDDIWaitForSynchronizationObjectFromCpu "
     "dma_fence_default_wait dma_fence_wait_timeout dma_resv_wait_timeout drm_syncobj_array_wait_timeout "
     "drm_wait_vblank_ioctl drm_atomic_helper_wait_for_flip_done drm_atomic_helper_wait_for_vblanks"},
};

// Many calls wait by way of another: a message wait on handles, a page fault on a read.
int RankOf(State state) {
  if (state == State::kSynchronization) return 0;
  return state == State::kMemory ? 2 : 1;
}

}  // namespace

std::optional<State> StateOfFunction(std::string_view name) {
  static const auto states = [] {
    std::unordered_map<std::string_view, State> by_name;
    for (const auto& [state, names] : kCalls) {
      for (std::string_view rest = names; !rest.empty(); rest = SplitOnce(rest, ' ').second)
        by_name.emplace(SplitOnce(rest, ' ').first, state);
    }
    return by_name;
  }();
  // Compilers add to names: "_Sleep@4", "futex_wait.constprop.0".
  name.remove_prefix(std::min(name.find_first_not_of('_'), name.size()));
  const auto found = states.find(name.substr(0, name.find_first_of("@.(+ ")));
  return found == states.end() ? std::nullopt : std::optional(found->second);
}

bool IsSystemCode(const Trace& trace, ProcessId process, uint64_t address, Time at) {
  const Image* image = trace.FindImage(process, address, at);
  if (image == nullptr) return false;
  const std::string& path = trace.strings[image->path];
  return image->process == ProcessId::kIdle || path.starts_with("/usr/lib") || path.starts_with("/lib") ||
         path == "[vdso]" || Mentions(path, {"\\windows\\", "\\systemroot\\"});
}

std::optional<BlockingCall> BlockingCalls::OfFrame(ProcessId process, uint64_t address, Time at) {
  const auto [entry, is_new] = by_address_.try_emplace(address);
  // A program's own function may have any name.
  if (is_new && IsSystemCode(trace_, process, address, at)) {
    const std::string name = trace_.DescribeAddress(process, address, at);
    if (const std::optional<State> state = StateOfFunction(SplitOnce(name, '!').second))
      entry->second = {*state, address, Mentions(name, {"yield", "switchtothread"})};
  }
  return entry->second;
}

std::optional<BlockingCall> BlockingCalls::Find(ProcessId process, StackId stack, Time at) {
  constexpr int kFramesToFirst = 24;
  // Further out than this, a known function has called back into the program and is not what blocks.
  constexpr int kFramesToNext = 4;
  if (stack == kNone<StackId>) return std::nullopt;
  const auto [entry, is_new] = by_stack_.try_emplace(stack);
  std::optional<BlockingCall>& best = entry->second;
  for (int left = is_new ? kFramesToFirst : 0; left > 0 && stack != kNone<StackId>; --left) {
    const StackFrame& frame = trace_.stacks.frames()[stack];
    stack = frame.caller;
    const std::optional<BlockingCall> call = OfFrame(process, frame.address, at);
    if (!call) continue;
    if (!best || RankOf(call->state) > RankOf(best->state) || call->state == best->state) best = call;
    left = kFramesToNext + 1;
  }
  return best;
}

}  // namespace stallscope::concurrency

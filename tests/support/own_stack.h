// What the kernel would copy of the calling thread for a sample, and its callers as GCC's unwinder finds
// them. For Linux on x86-64.
#pragma once

#include <execinfo.h>
#include <pthread.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "formats/elf/unwinder.h"

namespace stallscope::testing {

struct OwnStack {
  elf::UserState state;
  std::vector<uint64_t> callers;  // Each less one.
  std::vector<uint8_t> copy;

  void TakeFrom(const ucontext_t& context) {
    constexpr int kInDwarfOrder[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                     REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < state.registers.size(); ++i)
      state.registers[i] = context.uc_mcontext.gregs[kInDwarfOrder[i]];
    state.stack_address = context.uc_mcontext.gregs[REG_RSP];
    copy.resize(65536);
    // The kernel reads it, so that the copy stops at the stack's end and no sanitizer objects.
    const iovec to{copy.data(), copy.size()};
    const iovec from{std::bit_cast<void*>(state.stack_address), copy.size()};
    copy.resize(std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, &from, 1, 0), 0));
    state.stack = copy;
  }

  [[gnu::noinline]] void Take() {
    ucontext_t context{};
    getcontext(&context);
    TakeFrom(context);
    std::array<void*, 1000> returns{};
    const int count = backtrace(returns.data(), returns.size());
    // A sanitizer's wrapper of `backtrace` may come first.
    const auto first = std::ranges::find(returns, __builtin_return_address(0));
    callers.clear();
    for (auto at = first; at < returns.begin() + count; ++at)
      callers.push_back(std::bit_cast<uint64_t>(*at) - 1);
  }
};

}  // namespace stallscope::testing

// What the kernel would copy of the calling thread for a sample, and its callers as GCC's unwinder finds
// them. For Linux on x86-64. It allocates only when it is made, so a signal handler may fill it.
#pragma once

#include <execinfo.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include "formats/elf/unwinder.h"

namespace stallscope::testing {

class OwnStack {
 public:
  OwnStack() { callers.reserve(kDeepest); }

  [[gnu::noinline]] void Take() {
    ucontext_t context{};
    getcontext(&context);
    Fill(context, __builtin_return_address(0), 0);
  }
  // Of the code that a signal interrupted.
  void TakeFrom(const ucontext_t& context) {
    Fill(context, std::bit_cast<void*>(context.uc_mcontext.gregs[REG_RIP]), 1);
  }

  elf::UserState state;
  std::vector<uint64_t> callers;  // Each less one.

 private:
  static constexpr size_t kDeepest = 400;

  void Fill(const ucontext_t& context, void* landmark, int frames_to_caller) {
    constexpr int kInDwarfOrder[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                     REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                     REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (size_t i = 0; i < state.registers.size(); ++i)
      state.registers[i] = context.uc_mcontext.gregs[kInDwarfOrder[i]];
    state.stack_address = context.uc_mcontext.gregs[REG_RSP];
    // The kernel reads it, so that the copy stops at the stack's end and no sanitizer objects.
    const iovec to{copy_.data(), copy_.size()};
    const iovec from{std::bit_cast<void*>(state.stack_address), copy_.size()};
    state.stack = Bytes(copy_).first(std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, &from, 1, 0), 0));
    std::array<void*, kDeepest> returns{};
    const ptrdiff_t count = backtrace(returns.data(), returns.size());
    callers.clear();
    for (ptrdiff_t i = std::ranges::find(returns, landmark) - returns.begin() + frames_to_caller; i < count;
         ++i)
      callers.push_back(std::bit_cast<uint64_t>(returns[i]) - 1);
  }

  std::vector<uint8_t> copy_ = std::vector<uint8_t>(24'000);
};

}  // namespace stallscope::testing

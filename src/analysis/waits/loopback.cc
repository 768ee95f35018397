// A packet on loopback, or on a virtual link, is received by the NET_RX softirq inside the very call that
// sends it. The same softirq also runs as a hard interrupt returns, and in ksoftirqd, above threads that sent
// nothing.
#include "analysis/code/function_names.h"
#include "analysis/waits/blocking_calls.h"
#include "analysis/waits/clues.h"
#include "analysis/waits/thresholds.h"
#include "analysis/waits/wait_stacks.h"

namespace stallscope::waits {
namespace {

// A timer's function is recorded apart from the interrupt that runs it.
bool ShowsHardInterrupts(const Scheduling& scheduling) {
  return std::ranges::any_of(scheduling.cpus, [](const Cpu& cpu) {
    return std::ranges::any_of(cpu.interrupt_sources, [](const InterruptSource& source) {
      return source.level == Level::kHardware && !source.name.starts_with("a timer");
    });
  });
}

// Back through the softirqs that ran together with this one.
bool MayFollowHardInterrupt(const Cpu& cpu, size_t row) {
  Time since = cpu.interrupts.ts[row];
  const size_t switches = cpu.switches.CountThrough(since);
  const Time switched_in = switches == 0 ? kNoTime : cpu.switches.ts[switches - 1];
  for (const size_t last = row; row > 0 && cpu.interrupts.ts[row - 1] >= switched_in;) {
    const Interrupt& earlier = cpu.interrupts.rows[--row];
    const InterruptSource& source = cpu.interrupt_sources[earlier.source];
    const bool is_hard = source.level == Level::kHardware;
    const bool is_device = is_hard && source.origin == InterruptSource::Origin::kDevice;
    const Time end =
        earlier.parent == Interrupt::kOutermost ? earlier.end : cpu.interrupts.rows[earlier.parent].end;
    if (since - end > (is_device ? kLongestSoftirqDelay : kLongestInterruptExit)) return false;
    if (is_hard || last - row > kLongestSoftirqChain) return true;
    since = cpu.interrupts.ts[row];
  }
  return false;
}

bool StackShowsSending(const Trace& trace, const Wait& wait) {
  constexpr std::string_view kInterruptExits =
      "irq_exit irq_exit_rcu common_interrupt do_IRQ el1_interrupt el0_interrupt";
  const StackWalk* walk = FindWakingWalk(trace, wait);
  if (walk == nullptr) return false;
  bool is_in_backlog = false;
  for (const std::string& function : KernelFunctionsOf(trace, *walk)) {
    if (code::IsListed(kInterruptExits, function) || function.find("sysvec_") != std::string::npos)
      return false;
    is_in_backlog = is_in_backlog || function == "process_backlog";
    if (is_in_backlog && code::IsListed("local_bh_enable_ip dev_queue_xmit netif_rx", function)) return true;
  }
  return false;
}

}  // namespace

bool IsSentByWaker(const Trace& trace, const Wait& wait, std::optional<size_t> interrupt) {
  const auto& [ts, cpu_index, wake] = *wait.wake;
  // A queueing may be logged on another CPU than the wake-up was made on.
  if (wake.level != Level::kDeferred || wake.kind != WakeKind::kWoken || wake.waker == ThreadId::kIdle ||
      wake.waker == kNone<ThreadId> || wake.waker == wait.thread || trace.threads[wake.waker].in_kernel)
    return false;
  const Cpu& cpu = trace.scheduling.cpus[cpu_index];
  if (interrupt) {
    const InterruptSource& source = cpu.interrupt_sources[cpu.interrupts.rows[*interrupt].source];
    if (source.name.find("NET_RX") == std::string::npos) return false;
    if (!MayFollowHardInterrupt(cpu, *interrupt) && ShowsHardInterrupts(trace.scheduling)) return true;
  }
  return StackShowsSending(trace, wait);
}

}  // namespace stallscope::waits

#include "record/helper/perf_events.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"
#include "record/helper/tracefs.h"

namespace stallscope::record {
namespace {

// perf_records.cc reads this layout.
perf_event_attr Attributes(uint32_t type, uint64_t config) {
  perf_event_attr attributes{.type = type, .size = sizeof attributes, .config = config};
  attributes.sample_type =
      PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN;
  attributes.sample_id_all = 1;
  attributes.use_clockid = 1;
  attributes.clockid = CLOCK_MONOTONIC;
  return attributes;
}

Descriptor OpenEvent(perf_event_attr& attributes, uint32_t cpu) {
  return Descriptor(
      static_cast<int>(syscall(SYS_perf_event_open, &attributes, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC)));
}

// Room for at least a quarter of a second of deep stacks.
size_t StackRingBytes(const Request& request) {
  return request.switch_stacks != 0
             ? 16 << 20
             : std::bit_ceil<size_t>(std::max(1U << 19, request.samples_per_second * 256));
}

}  // namespace

PerfEvents::PerfEvents(const Request& request, uint32_t cpus, int on_sample, Outbox& outbox) : cpus_(cpus) {
  const auto report = [&](const char* what) {
    outbox.SendMissing(
        what, SystemError("perf events cannot be opened").message,
        "use a kernel with CONFIG_PERF_EVENTS, outside any sandbox that forbids perf_event_open");
  };
  const perf_event_attr nothing = Attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY);
  perf_event_attr tasks = nothing;
  tasks.task = tasks.comm = tasks.comm_exec = tasks.mmap = tasks.mmap2 = 1;
  tasks.watermark = tasks.wakeup_watermark = request.has_target;
  if (!AddRings(tasks, 1 << 20, task_rings_) || !AddRings(nothing, StackRingBytes(request), stack_rings_)) {
    report("samples");
    return;
  }
  if (request.samples_per_second > 0) {
    // A timer, not the cycle counter: it is on every machine, and steady whatever the CPU's speed.
    perf_event_attr clock = Attributes(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK);
    clock.sample_period = kSecond / request.samples_per_second;
    if (!AddStacks(clock, StackSource::kSample, on_sample, outbox)) report("samples");
  }
  if (request.switch_stacks == 0) return;
  for (const auto& [name, source] :
       {std::pair("sched_switch", StackSource::kSwitch), {"sched_waking", StackSource::kWake}}) {
    const std::string id = TraceBuffer().Read(fmt::format("events/sched/{}/id", name));
    perf_event_attr tracepoint =
        Attributes(PERF_TYPE_TRACEPOINT, ParseNumber<uint64_t>(Trim(id)).value_or(0));
    tracepoint.sample_period = 1;
    if (!AddStacks(tracepoint, source, -1, outbox))
      report(source == StackSource::kSwitch ? "stacks at switches" : "stacks at wake-ups");
  }
}

bool PerfEvents::AddRings(perf_event_attr attributes, size_t bytes, std::vector<Ring>& rings) const {
  const size_t mapped = bytes + getpagesize();
  for (uint32_t cpu = 0; cpu < cpus_; ++cpu) {
    Descriptor event = OpenEvent(attributes, cpu);
    if (!event && errno == ENODEV) continue;
    void* memory =
        event ? mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0) : MAP_FAILED;
    if (memory == MAP_FAILED) return false;
    rings.push_back({cpu, std::move(event), {static_cast<perf_event_mmap_page*>(memory), [mapped](void* at) {
                                               munmap(at, mapped);
                                             }}});
  }
  return true;
}

bool PerfEvents::AddStacks(perf_event_attr attributes, StackSource source, int program, Outbox& outbox) {
  attributes.disabled = 1;
  for (const Ring& ring : stack_rings_) {
    Descriptor event = OpenEvent(attributes, ring.cpu);
    uint64_t id = 0;
    if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, ring.event.get()) != 0 ||
        ioctl(event.get(), PERF_EVENT_IOC_ID, &id) != 0 ||
        (program >= 0 && ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program) != 0)) {
      return false;
    }
    outbox.SendValue(Message::kStackSource, id, static_cast<int32_t>(source));
    stack_events_.push_back(std::move(event));
  }
  return true;
}

void PerfEvents::StartStacks() const {
  for (const Descriptor& event : stack_events_) ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
}

void PerfEvents::StopStacks() const {
  for (const Descriptor& event : stack_events_) ioctl(event.get(), PERF_EVENT_IOC_DISABLE, 0);
}

void PerfEvents::AddTasksTo(std::vector<pollfd>& awaited) const {
  for (const Ring& ring : task_rings_) awaited.push_back({ring.event.get(), POLLIN, 0});
}

void PerfEvents::DrainTasks(Outbox& outbox) const {
  const Time now = Now();
  DrainRings(task_rings_, outbox);
  outbox.SendValue(Message::kTasks, now);
}

void PerfEvents::Drain(Outbox& outbox) const {
  DrainTasks(outbox);
  DrainRings(stack_rings_, outbox);
}

void PerfEvents::DrainRings(const std::vector<Ring>& rings, Outbox& outbox) {
  for (const Ring& ring : rings) {
    perf_event_mmap_page& page = *ring.memory;
    const uint64_t head = std::atomic_ref(page.data_head).load(std::memory_order_acquire);
    const uint64_t size = head - page.data_tail;
    if (size == 0) continue;
    const std::string_view data(reinterpret_cast<const char*>(&page) + page.data_offset, page.data_size);
    std::string records(data.substr(page.data_tail % page.data_size, size));
    records += data.substr(0, size - records.size());
    std::atomic_ref(page.data_tail).store(head, std::memory_order_release);
    outbox.Send(Message::kPerfRecords, records, static_cast<int32_t>(ring.cpu));
  }
}

}  // namespace stallscope::record

// A scenario as ftrace records it.
#include <fmt/core.h>

#include "builders/scenario.h"

namespace stallscope::builders {
namespace {

constexpr int64_t kTimerFunction = 0x7100'0000;
constexpr int64_t kDisk = 259 << 20;

class TracedatRecorder {
 public:
  TracedatRecorder(const Scenario& scenario, TraceDatOptions options)
      : scenario_(scenario), writer_(std::move(options)) {}

  std::string Record() {
    writer_.kernel_symbols =
        fmt::format("{:x} t {}\n0 A fixed_percpu_data\n", kTimerFunction, scenario_.timer_function);
    for (const auto& [tid, thread] : scenario_.threads) {
      if (tid == 0) continue;
      if (!scenario_.threads.contains(thread.pid))
        writer_.thread_names += fmt::format("{} {}\n", thread.pid, thread.process);
      writer_.thread_names += fmt::format("{} {}\n", tid, thread.name);
    }
    writer_.Define("gpu_scheduler", "drm_sched_job_wait_dep", "name:str id:u64 fence:ptr ctx:u64 seqno:u32");
    scenario_.ForEachPart([this](const Scenario& part) {
      awaited_ = part.AwaitedJobs();
      for (const Step& step : part.Ordered()) {
        at_ = {step.ts, step.cpu, step.tid};
        std::visit([this](const auto& what) { Write(what); }, step.what);
      }
    });
    return writer_.Finish();
  }

 private:
  struct Job {
    int64_t entity;
    uint32_t queue;
    int32_t submitter;
  };

  const ScenarioThread& Thread(int32_t tid) const { return scenario_.threads.at(tid); }
  int64_t Priority(int32_t tid) const { return tid == 0 ? 120 : 128 - Thread(tid).priority; }
  void Wakeup(const char* event, int32_t tid, uint32_t cpu) {
    writer_.Add(at_, event, {Thread(tid).name, tid, Priority(tid), cpu});
  }

  void Write(const steps::Switch& change) {
    constexpr int64_t kStates[] = {1, 1, 0x100, 0x10, 2};
    if (!change.recorded) return;
    writer_.Add(at_, "sched_switch",
                {Thread(at_.tid).name, at_.tid, Priority(at_.tid),
                 at_.tid == 0 ? 0 : kStates[static_cast<int>(change.leave)], Thread(change.next).name,
                 change.next, Priority(change.next)});
  }
  void Write(const steps::Wake& wake) {
    Wakeup("sched_waking", wake.target, wake.to_cpu);
    if (scenario_.logs_queueing) Wakeup("sched_wakeup", wake.target, wake.to_cpu);
  }
  void Write(const steps::Create& create) {
    writer_.Add(
        at_, "task_newtask",
        {create.child, Thread(at_.tid).name, Thread(create.child).pid == Thread(at_.tid).pid ? 0x10000 : 0});
    Wakeup("sched_wakeup_new", create.child, create.to_cpu);
  }
  void Write(const steps::Begin& begin) {
    writer_.Add(at_, "print", {0, fmt::format("B|{}|{}\n", Thread(at_.tid).pid, begin.name)});
  }
  void Write(const steps::End& /*end*/) {
    writer_.Add(at_, "print", {0, fmt::format("E|{}\n", Thread(at_.tid).pid)});
  }
  void Write(const steps::ReadDisk& read) {
    writer_.Add(at_, "block_rq_issue", {kDisk, read.id * 8, 8, "R"});
  }
  // A process has an entity on each queue, which is also the context of its fences.
  void JobEvent(const char* event, uint32_t id) {
    const Job& job = jobs_.at(id);
    writer_.Add(at_, event, {job.entity, 0x1000 + id, scenario_.queues[job.queue], id});
  }
  void Write(const steps::SubmitJob& job) {
    jobs_[job.id] = {Thread(at_.tid).pid + (int64_t{job.queue} << 24), job.queue, at_.tid};
    JobEvent("drm_sched_job", job.id);
    for (const uint32_t other : job.awaits) {
      writer_.Add(at_, "drm_sched_job_wait_dep",
                  {scenario_.queues[job.queue], job.id, 0x1000 + other, jobs_.at(other).entity, other});
    }
    if (!job.held) JobEvent("drm_run_job", job.id);
  }
  void Write(const steps::StartJob& job) {
    if (!job.by_feeder && at_.tid != jobs_.at(job.id).submitter) at_.tid = 0;
    JobEvent("drm_run_job", job.id);
  }
  void EndJob(uint32_t id) {
    writer_.Add(at_, "drm_sched_process_job", {0x1000 + id});
    if (!awaited_.contains(id)) return;
    const Job& job = jobs_.at(id);
    writer_.Add(at_, "dma_fence_signaled", {"drm_sched", scenario_.queues[job.queue], job.entity, id});
  }
  // No event records these.
  void Write(const steps::RequestFlip& /*flip*/) {}
  void Write(const steps::ReadyFlip& /*flip*/) {}
  void Write(const steps::OfferPicture& /*picture*/) {}
  void Write(const steps::TakePicture& /*picture*/) {}

  // As Stallscope's recorder logs it.
  void Write(const steps::Sample& sample) {
    if (!std::exchange(has_samples_, true))
      writer_.Define("stallscope", "stallscope_sample", "earlier_by:u64 pid:s32 ip:u64 callers:words");
    ByteWriter callers;
    for (size_t frame = 1; frame < sample.stack.size(); ++frame) callers.U64(sample.stack[frame]);
    writer_.Add(at_, "stallscope_sample",
                {0, Thread(at_.tid).pid, static_cast<int64_t>(sample.stack.front()), callers.bytes});
  }
  void Write(const steps::Lose& loss) { writer_.Lose(at_.cpu, loss.count); }

  void Write(const steps::Interrupt& interrupt) {
    constexpr const char* kLines[] = {"", "nvme0q1", "eth0", "gpu", "display"};
    const int line = static_cast<int>(interrupt.source);
    const Time end = at_.ts + interrupt.length;
    const bool is_timer = interrupt.source == Source::kTimer;
    at_.flags = Context::kHardIrq;
    is_timer ? writer_.Add(at_, "hrtimer_expire_entry", {1, at_.ts, kTimerFunction})
             : writer_.Add(at_, "irq_handler_entry", {30 + line, kLines[line]});
    at_.ts += interrupt.length / 2;
    if (interrupt.source == Source::kDisk)
      writer_.Add(at_, "block_rq_complete", {kDisk, interrupt.id * 8, 8, "R"});
    if (interrupt.source == Source::kGpu) EndJob(interrupt.id);
    if (interrupt.source == Source::kVsync) writer_.Add(at_, "drm_vblank_event", {0, 0, 0, 0});
    if (interrupt.source == Source::kVsync && interrupt.id != 0)
      writer_.Add(at_, "drm_vblank_event_delivered", {1, 0, 0});
    if (interrupt.wakes != 0) Write(steps::Wake{interrupt.wakes, interrupt.to_cpu});
    for (const steps::Wake& wake : interrupt.also_wakes) Write(wake);
    at_.ts = end;
    is_timer ? writer_.Add(at_, "hrtimer_expire_exit", {1})
             : writer_.Add(at_, "irq_handler_exit", {30 + line, 1});
  }

  const Scenario& scenario_;
  TraceDatWriter writer_;
  Context at_;
  std::set<uint32_t> awaited_;
  std::map<uint32_t, Job> jobs_;
  bool has_samples_ = false;
};

}  // namespace

std::string Scenario::ToTraceDat(TraceDatOptions options) const {
  options.cpus = cpus;
  return TracedatRecorder(*this, std::move(options)).Record();
}

}  // namespace stallscope::builders

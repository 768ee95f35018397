// What happened on a machine, told once and written as either system would have recorded it.
// Steps may be added in any order; those of one time keep theirs.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "builders/etl_writer.h"
#include "builders/tracedat_writer.h"

namespace stallscope::builders {

enum class System : uint8_t { kWindows, kLinux };
enum class Leave : uint8_t { kWaits, kSleeps, kPreempted, kExits, kBlocksInKernel };
enum class Source : uint8_t { kTimer, kDisk, kNetwork, kGpu, kVsync };

struct ScenarioThread {
  int32_t pid = 0;
  std::string name;
  std::string process;
  int priority = 8;  // As Windows counts. Linux gets 128 less this, so that 8 is its ordinary 120.
};

namespace steps {
struct Switch {
  int32_t next;
  Leave leave = Leave::kWaits;
  bool recorded = true;
};
struct Wake {
  int32_t target;
  uint32_t to_cpu;
};
struct Create {
  int32_t child;
  uint32_t to_cpu;
};
struct Begin {
  std::string name;
};
struct End {};
// Lasts `length`; what it delivers and whom it wakes are logged halfway through.
struct Interrupt {
  Source source;
  Duration length;
  int32_t wakes = 0;
  uint32_t to_cpu = 0;
  uint32_t id = 0;  // Of the disk request, the GPU job or the flip.
  std::vector<Wake> also_wakes;
};
struct ReadDisk {
  uint32_t id;
};
// The job reaches the hardware queue at once, unless it is held until its StartJob.
struct SubmitJob {
  uint32_t id;
  uint32_t queue = 0;
  std::vector<uint32_t> awaits;
  bool held = false;
};
struct StartJob {
  uint32_t id;
  bool by_feeder = false;  // The running thread does it.
};
// With a job it is a DXGI present, and reaches the display only at its ReadyFlip.
struct RequestFlip {
  uint32_t id;
  uint32_t job = 0;
};
struct ReadyFlip {
  uint32_t id;
};
// A present of a window, once its job has ended; and the compositor putting it into its next flip.
struct OfferPicture {
  uint32_t id;
  uint32_t job;
};
struct TakePicture {
  uint32_t id;
};
// Of the running thread, innermost first.
struct Sample {
  std::vector<uint64_t> stack;
};
struct Lose {
  uint32_t count;
};
}  // namespace steps

struct Step {
  using What =
      std::variant<steps::Switch, steps::Wake, steps::Create, steps::Begin, steps::End, steps::Interrupt,
                   steps::ReadDisk, steps::SubmitJob, steps::StartJob, steps::RequestFlip, steps::ReadyFlip,
                   steps::OfferPicture, steps::TakePicture, steps::Sample, steps::Lose>;

  Time ts;
  uint32_t cpu;
  What what;
  int32_t tid = 0;  // Who is on the CPU before it; Ordered() fills this in.
};

class Scenario {
 public:
  explicit Scenario(uint32_t cpu_count) : cpus(cpu_count) { threads[0] = {0, "swapper", "Idle", 0}; }

  void Add(Time ts, uint32_t cpu, Step::What what) { steps_.push_back({ts, cpu, std::move(what)}); }
  // The thread takes an idle CPU for `range`, inside a zone if that is named, and then leaves it idle.
  void Run(TimeRange range, uint32_t cpu, int32_t tid, const std::string& zone = {},
           Leave leave = Leave::kWaits);
  void Zone(TimeRange range, uint32_t cpu, const std::string& name, uint32_t end_cpu = UINT32_MAX);

  std::vector<Step> Ordered() const;
  void ForEachPart(const std::function<void(const Scenario&)>& visit) const;
  // Those that another job, a flip or a picture waits for.
  std::set<uint32_t> AwaitedJobs() const;
  std::string Write(System system) const { return system == System::kWindows ? ToEtl({}) : ToTraceDat({}); }
  std::string ToEtl(EtlOptions options, bool compact_switches = false) const;
  std::string ToTraceDat(TraceDatOptions options) const;

  uint32_t cpus;
  std::map<int32_t, ScenarioThread> threads;
  std::vector<std::string> queues{"gfx"};
  std::string timer_function = "hrtimer_wakeup";  // Linux: what every timer runs.
  bool logs_queueing = true;                      // Linux: sched_wakeup as well as sched_waking.
  // For a story too long to hold at once: the parts after this one, of which only the steps count. Each part
  // begins and ends with all CPUs idle, and only the first may bring new threads and GPU contexts.
  size_t later_parts = 0;
  std::function<Scenario(size_t number)> make_part;

 private:
  std::vector<Step> steps_;
};

}  // namespace stallscope::builders

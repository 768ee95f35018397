#include "analysis/stacks/stack_index.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analysis/basics/task_labels.h"
#include "analysis/code/unknown_code.h"
#include "analysis/waits/wait_stacks.h"
#include "base/key_map.h"

namespace stallscope::stacks {
namespace {

using Pair = std::pair<uint64_t, uint64_t>;
struct HashOfPair {
  size_t operator()(const Pair& pair) const { return pair.first * 0x9E3779B97F4A7C15ULL + pair.second; }
};
using PairMap = std::unordered_map<Pair, uint32_t, HashOfPair>;

template <typename Id>
std::vector<Id> Ranked(const std::vector<size_t>& counts) {
  std::vector<Id> ids;
  for (uint32_t id = 0; id < counts.size(); ++id) {
    if (counts[id] > 0) ids.push_back(static_cast<Id>(id));
  }
  std::ranges::stable_sort(ids, std::greater(), [&](Id id) { return counts[Index(id)]; });
  return ids;
}

class Indexer {
 public:
  Indexer(StackIndex& index, const std::function<bool(double)>& progress)
      : index_(index), trace_(*index.trace), progress_(progress), changes_(trace_.processes.size() + 1) {}

  bool Run(ProcessNames names) {
    index_.nodes.push_back({.site = SiteOf("all")});
    for (const Process& process : trace_.processes) {
      const ProcessId id = trace_.processes.IdOf(process);
      AddProcess(id, names == ProcessNames::kForPeople
                         ? ProcessLabel(trace_, id)
                         : fmt::format("{} ({})", trace_.ProcessName(id), process.pid));
    }
    AddProcess(kNone<ProcessId>, "[unknown process]");
    for (const Image& image : trace_.images) {
      if (image.loaded != kNoTime) ChangesOf(image.process).push_back(image.loaded);
      if (image.unloaded != kNoTime) ChangesOf(image.process).push_back(image.unloaded + 1);
    }
    for (std::vector<Time>& times : changes_) std::ranges::sort(times);
    index_.sample_period = MeasureSamplePeriod(trace_);
    AddOtherSites();
    return AddSamples() && AddAbsences();
  }

 private:
  std::vector<Time>& ChangesOf(ProcessId process) {
    return changes_[std::min<size_t>(Index(process), changes_.size() - 1)];
  }

  // While this stays the same, so does what a process's addresses mean.
  uint64_t EpochAt(ProcessId process, Time ts) {
    uint64_t epoch = 0;
    for (const ProcessId owner : {process, ProcessId::kIdle})
      epoch += std::ranges::upper_bound(ChangesOf(owner), ts) - ChangesOf(owner).begin();
    return epoch;
  }

  uint32_t SiteOf(const std::string& label) {
    const auto [entry, is_new] = labels_.try_emplace(label, index_.sites.size());
    if (is_new) index_.sites.push_back({{}, label});
    return entry->second;
  }

  uint32_t SiteOf(ProcessId process, uint64_t address, Time ts, bool is_caller) {
    if (address == kCutShortAddress) return SiteOf(std::string(kCutShortName));
    CodeSite code{trace_.FindImage(process, address, ts), address};
    uint64_t module = UINT64_MAX;
    if (code.image != nullptr) {
      code.offset = OffsetIn(*code.image, address);
      // Where images have PDBs, stacks hold return addresses. A recording has already taken one off.
      code.follows_call = is_caller && code.offset > 0 && code.image->debug_file != StringId::kEmpty;
      // Without a build id only its symbols tell a file from another of that path, or one process's generated
      // code.
      const bool has_id = code.image->debug_id != StringId::kEmpty;
      module = uint64_t{Index(code.image->path)} << 32 |
               (has_id ? Index(code.image->debug_id) : ~Index(code.image->symbols) | 1U << 31);
    }
    const auto [entry, is_new] =
        sites_[code.follows_call ? 1 : 0].try_emplace({module, code.offset}, index_.sites.size());
    if (is_new) index_.sites.push_back({code});
    return entry->second;
  }

  uint32_t Child(uint32_t parent, uint32_t site) {
    const uint32_t node = index_.process_nodes.back() + 1 + children_.Intern(parent, site);
    if (node == index_.nodes.size()) index_.nodes.push_back({parent, site, index_.nodes[parent].process});
    return node;
  }

  void AddProcess(ProcessId process, const std::string& label) {
    index_.process_nodes.push_back(static_cast<uint32_t>(index_.nodes.size()));
    index_.nodes.push_back({0, SiteOf(label), process});
  }

  uint32_t AddStack(uint32_t root, StackId stack, Time ts) {
    const ProcessId process = index_.nodes[root].process;
    const auto key = [epoch = EpochAt(process, ts)](StackId frame, bool is_caller) {
      return static_cast<int64_t>((epoch << 32 | Index(frame)) * 2 + (is_caller ? 1 : 0));
    };
    const Table<StackId, StackFrame>& frames = trace_.stacks.frames();
    uint32_t node = root;
    unseen_.clear();
    for (bool is_caller = false; stack != kNone<StackId>; stack = frames[stack].caller) {
      // Where the kernel was entered there need not have been a call.
      if (!unseen_.empty())
        is_caller = code::IsKernelAddress(trace_, frames[stack].address) ==
                    code::IsKernelAddress(trace_, frames[unseen_.back().first].address);
      if (const uint32_t known = stacks_.Find(root, key(stack, is_caller)); known != KeyMap::kAbsent) {
        node = nodes_of_stacks_[known];
        break;
      }
      unseen_.emplace_back(stack, is_caller);
    }
    for (; !unseen_.empty(); unseen_.pop_back()) {
      const auto [frame, is_caller] = unseen_.back();
      node = Child(node, SiteOf(process, frames[frame].address, ts, is_caller));
      stacks_.Intern(root, key(frame, is_caller));
      nodes_of_stacks_.push_back(node);
    }
    return node;
  }

  void AddOtherSites() {
    for (const Thread& thread : trace_.threads) {
      if (thread.start_address != 0)
        SiteOf(thread.process, thread.start_address, std::max(thread.start, trace_.info.range.start), false);
    }
    for (const Cpu& cpu : trace_.scheduling.cpus) {
      for (const InterruptSource& source : cpu.interrupt_sources) {
        if (source.routine != 0) SiteOf(ProcessId::kIdle, source.routine, trace_.info.range.end, false);
      }
    }
  }

  bool Report(size_t done, size_t count, double from) const {
    return done % 4096 != 0 || progress_(from + static_cast<double>(done) / static_cast<double>(count) / 3);
  }

  bool AddSamples() {
    const uint32_t interrupt = SiteOf("[interrupt]");
    index_.sample_nodes.resize(trace_.samples.size());
    for (size_t i = 0; i < trace_.samples.size(); ++i) {
      if (!Report(i, trace_.samples.size(), 0)) return false;
      const Sample& sample = trace_.samples[i];
      if (sample.thread == ThreadId::kIdle && !sample.in_interrupt) continue;
      const ProcessId process = trace_.ProcessOf(sample.thread, sample.ts);
      const uint32_t root =
          sample.in_interrupt ? Child(index_.NodeOf(process), interrupt) : index_.NodeOf(process);
      index_.sample_nodes[i] =
          sample.stack != kNone<StackId>
              ? AddStack(root, sample.stack, sample.ts)
              : Child(Child(root, no_stack_), SiteOf(process, sample.address, sample.ts, false));
    }
    return true;
  }

  bool AddAbsences() {
    const Scheduling& scheduling = trace_.scheduling;
    if (trace_.stack_walks.empty()) return true;
    for (const WaitReason& reason : scheduling.wait_reasons)
      reasons_.push_back(SiteOf(fmt::format("[waiting: {}]", reason.name)));
    size_t done = 0;
    const auto for_each_wait = [&](double stage, auto visit) {
      for (uint32_t thread = 1; thread < trace_.threads.size(); ++thread) {
        const size_t runs = scheduling.RunCount(static_cast<ThreadId>(thread));
        for (size_t number = 0; runs > 0 && number <= runs; ++number) {
          const Wait wait = WaitBefore(trace_, static_cast<ThreadId>(thread), number);
          if (!Report(done++, scheduling.runs_by_thread.size() + trace_.threads.size(), stage) ||
              !visit(wait, FindBlockingWalk(trace_, wait)))
            return false;
        }
      }
      return true;
    };
    // Without any stack of a wait, the samples stand alone.
    if (for_each_wait(1.0 / 3, [](const Wait&, const StackWalk* walk) { return walk == nullptr; }))
      return true;
    index_.absences.resize(trace_.threads.size());
    done = 0;
    return for_each_wait(2.0 / 3, [&](const Wait& wait, const StackWalk* walk) {
      AddAbsence(wait, walk == nullptr ? 0
                                       : AddStack(index_.NodeOf(trace_.ProcessOf(walk->thread, walk->ts)),
                                                  walk->stack, walk->ts));
      return true;
    });
  }

  // Only the part that the trace vouches for.
  void AddAbsence(const Wait& wait, uint32_t stack) {
    if (wait.before && wait.before->closing != nullptr &&
        wait.before->closing->prev_state == LeaveState::kExited)
      return;
    const Thread& thread = trace_.threads[wait.thread];
    TimeRange range{
        wait.before ? wait.known_since : std::max({wait.known_since, thread.start, trace_.info.range.start}),
        wait.after ? wait.after->range.start : (thread.end == kNoTime ? trace_.info.range.end : thread.end)};
    if (wait.runnable != kNoTime && !IsSeen(trace_, wait, {wait.runnable, range.end}))
      range.end = wait.runnable;
    if (range.empty()) return;
    const Time runnable =
        wait.runnable == kNoTime ? range.end : std::clamp(wait.runnable, range.start, range.end);
    const uint32_t under =
        stack != 0 ? stack : Child(index_.NodeOf(trace_.ProcessOf(wait.thread, range.start)), no_stack_);
    index_.absences[Index(wait.thread)].push_back(
        {range, runnable, stack,
         runnable == range.start ? 0 : Child(under, wait.reason ? reasons_[*wait.reason] : waiting_),
         runnable == range.end ? 0 : Child(under, wait.preempted ? preempted_ : ready_)});
  }

  StackIndex& index_;
  const Trace& trace_;
  const std::function<bool(double)>& progress_;
  std::vector<std::vector<Time>> changes_;  // When each process's images came and went.
  std::map<std::string, uint32_t> labels_;
  PairMap sites_[2];
  KeyMap children_;  // In the order of their nodes, which follow those of the processes.
  KeyMap stacks_;
  std::vector<uint32_t> nodes_of_stacks_;
  std::vector<std::pair<StackId, bool>> unseen_;
  std::vector<uint32_t> reasons_;
  uint32_t no_stack_ = SiteOf("[no stack]");
  uint32_t waiting_ = SiteOf("[waiting]");
  uint32_t ready_ = SiteOf("[ready]");
  uint32_t preempted_ = SiteOf("[preempted]");
};

}  // namespace

// The median gap between a CPU's samples. A sleeping CPU may take none, so the gaps within one thread's run
// are preferred.
Duration MeasureSamplePeriod(const Trace& trace) {
  constexpr size_t kEnough = 20'000;
  constexpr size_t kFewest = 8;
  std::unordered_map<uint64_t, const Sample*> latest;  // By CPU, or by thread where that is not known.
  std::vector<Duration> all;
  std::vector<Duration> busy;
  for (const Sample& sample : trace.samples) {
    const uint64_t sampler = sample.cpu == kNoCpu ? uint64_t{kNoCpu} + Index(sample.thread) : sample.cpu;
    const Sample* before = std::exchange(latest[sampler], &sample);
    if (before == nullptr || before->ts == sample.ts) continue;
    all.push_back(sample.ts - before->ts);
    if (sample.thread != before->thread || sample.thread == ThreadId::kIdle) continue;
    const std::vector<Cpu>& cpus = trace.scheduling.cpus;
    if (sample.cpu >= cpus.size() ||
        cpus[sample.cpu].RunNumberAt(before->ts) == cpus[sample.cpu].RunNumberAt(sample.ts))
      busy.push_back(all.back());
    if (busy.size() == kEnough) break;
  }
  std::vector<Duration>& gaps = busy.size() >= kFewest ? busy : all;
  if (gaps.empty()) return 0;
  const auto middle = gaps.begin() + std::ssize(gaps) / 2;
  std::ranges::nth_element(gaps, middle);
  return *middle;
}

std::pair<std::vector<ProcessId>, std::vector<ThreadId>> StackIndex::Tasks() const {
  std::vector<size_t> of_process(trace->processes.size());
  std::vector<size_t> of_thread(trace->threads.size());
  const auto count = [&](uint32_t node, ThreadId thread) {
    if (nodes[node].process != kNone<ProcessId>) ++of_process[Index(nodes[node].process)];
    if (thread != kNone<ThreadId>) ++of_thread[Index(thread)];
  };
  for (size_t i = 0; i < sample_nodes.size(); ++i) {
    if (sample_nodes[i] != 0) count(sample_nodes[i], trace->samples[i].thread);
  }
  for (uint32_t thread = 0; thread < absences.size(); ++thread) {
    if (!absences[thread].empty())
      count(std::max(absences[thread].back().blocked, absences[thread].back().ready),
            static_cast<ThreadId>(thread));
  }
  return {Ranked<ProcessId>(of_process), Ranked<ThreadId>(of_thread)};
}

std::vector<CodeSite> StackIndex::CodeSites() const {
  std::vector<CodeSite> code;
  for (const Site& site : sites) {
    if (site.code.image != nullptr) code.push_back(site.code);
  }
  return code;
}

std::shared_ptr<const StackIndex> IndexStacks(std::shared_ptr<const Trace> trace,
                                              const std::function<bool(double)>& progress,
                                              ProcessNames names) {
  const auto index = std::make_shared<StackIndex>(StackIndex{std::move(trace)});
  return Indexer(*index, progress).Run(names) ? index : nullptr;
}

}  // namespace stallscope::stacks

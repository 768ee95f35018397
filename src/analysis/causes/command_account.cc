#include "analysis/causes/command_account.h"

#include "analysis/basics/statistics.h"
#include "analysis/path/folding.h"
#include "analysis/path/thresholds.h"

namespace stallscope {
namespace {

class CommandAccountant {
 public:
  CommandAccountant(const Trace& trace, const CriticalPath& path, const code::StackReader& stacks)
      : trace_(trace),
        path_(path),
        stacks_(stacks),
        command_(trace, path.target.command),
        uses_(trace, command_, path.target.range) {}

  CommandAccount Account() {
    account_.name = NameOfCommand(trace_, path_.target.command);
    account_.is_cut_off = FindCutOff(trace_, path_.target.command).has_value();
    account_.labels = LabelProcesses(trace_, command_.parents());
    account_.cores = uses_.cores();
    account_.use = uses_.Within(path_.target.range);
    account_.processes = AddUpProcesses(path_.segments);
    for (const PathSegment& segment : path_.segments)
      account_.spent.Of(SpentIn(segment)) += segment.range.length();
    if (const auto rivals = RivalsIn(path_.segments, true); !rivals.empty())
      account_.rival = LargestOf(rivals).first;
    ReadThreads();
    AddUpPrograms();
    AddSteps();
    for (const CoreUse& use : uses_.Stretches()) AddStretch(use);
    return std::move(account_);
  }

 private:
  using Segments = std::span<const PathSegment>;

  ProcessId ProcessIn(const PathSegment& segment) const {
    return command_.ProcessAt(segment.walked == kNone<ThreadId> ? path_.target.thread : segment.walked,
                              segment.range.start);
  }

  std::string ProgramName(ProcessId process) const {
    return account_.Has(process) ? account_.labels.at(process).program : trace_.ProcessName(process);
  }

  Spent SpentIn(const PathSegment& segment) const {
    if (segment.walked != kNone<ThreadId> && !command_.Has(segment.walked)) return Spent::kOutside;
    if (segment.evidence == Evidence::kStopped || segment.evidence == Evidence::kThrottled)
      return Spent::kHeldBack;
    switch (segment.state) {
      case PathState::kRunning:
      case PathState::kInterrupt:
        return Spent::kRunning;
      case PathState::kContention:
        return command_.Has(segment.thread) ? Spent::kCore : Spent::kCoreOfOthers;
      case PathState::kReady:
        return Spent::kCore;
      case PathState::kSleep:
        return Spent::kSleep;
      case PathState::kIo:
        return Spent::kIo;
      case PathState::kUnknown:
        return Spent::kUnknown;
      default:
        return Spent::kGpu;
    }
  }

  // By first appearance.
  std::vector<ProcessOnPath> AddUpProcesses(Segments segments) const {
    std::vector<ProcessOnPath> all;
    std::map<ProcessId, size_t> places;
    for (const PathSegment& segment : segments) {
      const auto [place, is_new] = places.try_emplace(ProcessIn(segment), all.size());
      ProcessOnPath& total = is_new ? all.emplace_back(ProcessOnPath{place->first}) : all[place->second];
      const Spent spent = SpentIn(segment);
      total.range.Include(segment.range);
      total.time += segment.range.length();
      total.spent.Of(spent) += segment.range.length();
      if (spent == Spent::kRunning && uses_.Within(segment.range).wanted() < whole_command::kAlone)
        total.alone += segment.range.length();
    }
    return all;
  }

  std::map<ProcessId, Duration> RivalsIn(Segments segments, bool only_others) const {
    std::map<ProcessId, Duration> rivals;
    for (const PathSegment& segment : segments) {
      if (only_others ? SpentIn(segment) == Spent::kCoreOfOthers : segment.state == PathState::kContention)
        rivals[command_.ProcessAt(segment.thread, segment.range.start)] += segment.range.length();
    }
    return rivals;
  }

  bool AreSiblings(ThreadId a, ThreadId b) const {
    const Process& one = trace_.processes[trace_.threads[a].process];
    const Process& other = trace_.processes[trace_.threads[b].process];
    return one.pid != other.pid && one.parent_pid == other.parent_pid;
  }

  void ReadThreads() {
    std::map<std::pair<ProcessId, ProcessId>, Duration> stages;
    for (const ThreadId thread : command_.threads()) {
      for (size_t number = 0; number < trace_.scheduling.RunCount(thread); ++number) {
        const Wait wait = WaitBefore(trace_, thread, number);
        AddRun(thread, wait.after->range.ClippedTo(path_.target.range));
        if (!wait.before || !wait.wake || IsInMidCall(trace_, wait)) continue;
        const ThreadId waker = CauseOf(trace_, wait).waker;
        if (!command_.Has(waker) || !AreSiblings(thread, waker)) continue;
        Duration& time =
            stages[{command_.ProcessAt(thread, wait.runnable), command_.ProcessAt(waker, wait.runnable)}];
        time = CappedSum(time, wait.runnable - wait.since);
      }
    }
    for (const auto& [pair, time] : stages) account_.stages.push_back({pair.first, pair.second, time});
    std::ranges::stable_sort(account_.stages, std::greater(), &HoldUp::time);
  }

  void AddRun(ThreadId thread, TimeRange run) {
    const auto add_until = [&](Time until) {
      until = std::min(until, run.end);
      if (until <= run.start) return;
      Duration& time = account_.running[command_.ProcessAt(thread, run.start)];
      time = CappedSum(time, until - std::exchange(run.start, until));
    };
    for (const Thread::FormerName& former : trace_.threads[thread].former_names) add_until(former.until);
    add_until(run.end);
  }

  void AddUpPrograms() {
    std::map<std::string, ProgramTotal> programs;
    for (const auto& [process, label] : account_.labels) {
      ProgramTotal& total = programs.try_emplace(label.program, ProgramTotal{label.program}).first->second;
      ++total.processes;
      total.running = CappedSum(total.running, account_.running[process]);
    }
    for (const ProcessOnPath& each : account_.processes) {
      if (!account_.Has(each.process)) continue;
      ProgramTotal& total = programs[ProgramName(each.process)];
      ++total.processes_on_path;
      total.on_path += each.time;
    }
    for (auto& [name, total] : programs) account_.programs.push_back(std::move(total));
    std::ranges::stable_sort(account_.programs, std::greater(), &ProgramTotal::on_path);
  }

  // A process with enough of the path is a group. The others, and the sleeps of a loop, are grouped by their
  // program.
  void FormGroups() {
    const Duration least = Scaled(path_.target.range.length(), fold::kShortestStep);
    std::map<std::pair<std::string, bool>, size_t> by_program;
    std::vector<Duration> times;
    for (const ProcessOnPath& each : account_.processes) {
      size_t group = times.size();
      if (each.time < least || ProgramName(each.process) == "sleep")
        group = by_program.try_emplace({ProgramName(each.process), account_.Has(each.process)}, group)
                    .first->second;
      times.resize(std::max(times.size(), group + 1));
      times[group] += each.time;
      groups_[each.process] = group;
    }
    size_t kinds = 0;
    for (const Duration time : times) kinds_.push_back(time < least ? 0 : ++kinds);
  }

  void AddSteps() {
    FormGroups();
    std::vector<FoldItem> items;
    items.reserve(path_.segments.size());
    for (const PathSegment& segment : path_.segments)
      items.push_back({segment.range.length(), kinds_[groups_.at(ProcessIn(segment))]});
    size_t first = 0;
    for (const size_t end : Fold(items)) {
      account_.steps.push_back(StepOf(Segments(path_.segments).subspan(first, end - first)));
      first = end;
    }
    FindJobSlots();
  }

  bool IsTrifle(Duration time) const {
    return time < Scaled(path_.target.range.length(), whole_command::kLeastOfPath);
  }

  CommandStep StepOf(Segments segments) const {
    const TimeRange range{segments.front().range.start, segments.back().range.end};
    std::map<size_t, std::vector<PathSegment>> members;
    std::map<size_t, Duration> times;
    for (const PathSegment& segment : segments) {
      const size_t group = groups_.at(ProcessIn(segment));
      members[group].push_back(segment);
      times[group] += segment.range.length();
    }
    std::map<Time, size_t> chosen;
    for (Duration told = 0;
         told < Scaled(range.length(), whole_command::kMostTold) && chosen.size() < fold::kMostParts;) {
      const auto [group, time] = LargestOf(times);
      if (told > 0 && (time < Scaled(range.length(), whole_command::kLeastTold) || IsTrifle(time))) break;
      told += time;
      chosen[members[group][members[group].size() / 2].range.start] = group;
      times.erase(group);
    }
    CommandStep step{uses_.Within(range)};
    for (const auto& [start, group] : chosen) step.groups.push_back(GroupOf(members[group]));
    return step;
  }

  ProcessGroup GroupOf(Segments segments) const {
    ProcessGroup group{AddUpProcesses(segments)};
    std::ranges::stable_sort(group.processes, std::greater(), &ProcessOnPath::time);
    for (const PathSegment& segment : segments) {
      group.time += segment.range.length();
      group.spent.Of(SpentIn(segment)) += segment.range.length();
    }
    group.parts = FindLargestParts(trace_, segments, stacks_);
    while (group.parts.size() > 1 && IsTrifle(group.parts.back().time)) group.parts.pop_back();
    if (const auto rivals = RivalsIn(segments, false); !rivals.empty())
      std::tie(group.rival, group.rival_time) = LargestOf(rivals);
    return group;
  }

  // A make that wakes another, and neither starts nor ends by that, has written to the jobserver's pipe.
  void FindJobSlots() {
    for (const PathLink& link : path_.links) {
      if (link.kind != PathLink::Kind::kReadied) continue;
      const ProcessId from = command_.ProcessAt(link.from, link.ts);
      const ProcessId to = command_.ProcessAt(link.to, link.ts);
      const bool is_exit =
          trace_.threads[link.from].creator == link.to && IsOnItsWayOut(trace_, link.from, link.ts);
      if (from == to || !ProgramName(from).ends_with("make") || !ProgramName(to).ends_with("make") || is_exit)
        continue;
      const Wait wait = WaitBefore(trace_, link.to, trace_.scheduling.RunsThrough(link.to, link.ts - 1));
      if (!wait.before || IsInMidCall(trace_, wait)) continue;
      const auto step = std::ranges::find_if(account_.steps, [&](const CommandStep& each) {
        return std::ranges::any_of(each.groups, [&](const ProcessGroup& group) {
          return group.processes.front().range.start >= link.ts;
        });
      });
      const Duration time = link.ts - wait.since;
      if (step != account_.steps.end() && time >= Scaled(path_.target.range.length(), fold::kShortestStep))
        step->job_slot = {to, from, time};
    }
  }

  void AddStretch(const CoreUse& use) {
    std::map<ProcessId, Duration> times;
    for (auto segment = std::ranges::upper_bound(path_.segments, use.range.start, {},
                                                 [](const PathSegment& each) { return each.range.end; });
         segment != path_.segments.end() && segment->range.start < use.range.end; ++segment)
      times[ProcessIn(*segment)] += segment->range.ClippedTo(use.range).length();
    const auto [leader, time] = LargestOf(times);
    account_.stretches.push_back({use, uses_.LevelOf(use), leader, time});
  }

  const Trace& trace_;
  const CriticalPath& path_;
  const code::StackReader& stacks_;
  Command command_;
  CoreUses uses_;
  CommandAccount account_;
  std::map<ProcessId, size_t> groups_;
  std::vector<size_t> kinds_;  // For folding, by group. Those with little of the path share one.
};

}  // namespace

CommandAccount AccountForCommand(const Trace& trace, const CriticalPath& path,
                                 const code::StackReader& stacks) {
  return CommandAccountant(trace, path, stacks).Account();
}

}  // namespace stallscope

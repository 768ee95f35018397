// What to try about a path, and what the trace could not tell of it.
#include <fmt/core.h>

#include "analysis/basics/statistics.h"
#include "base/text.h"
#include "report/cause_text.h"
#include "report/command_text.h"
#include "report/loss_text.h"
#include "report/path_story.h"
#include "report/priority_text.h"

namespace stallscope {
namespace {

// Of the path. Less gets no advice.
constexpr double kWorthAdvice = 0.05;
constexpr size_t kMostAdvice = 3;

class PathAdviser {
 public:
  PathAdviser(const Trace& trace, const PathAccount& account)
      : trace_(trace),
        account_(account),
        path_(account.path),
        least_(std::max<Duration>(1, Scaled(path_.target.range.length(), kWorthAdvice))) {}

  // A frame has advice only for what made it late.
  std::vector<std::string> Advise() {
    if (account_.command) {
      advice_ = AdviseOnCommand(trace_, *account_.command);
    } else if (!account_.causes.empty()) {
      Add(AdviceOn(trace_, account_.causes.front()));
    } else if (!account_.frame) {
      for (const PathTotal& total : account_.totals) {
        if (total.time >= least_ && advice_.size() < kMostAdvice) AdviseOn(total);
      }
    }
    TellOfMissingData();
    TellOfLoss();
    return std::move(advice_);
  }

 private:
  void Add(std::string text) {
    if (!text.empty() && std::ranges::count(advice_, text) == 0) advice_.push_back(std::move(text));
  }

  template <typename Test>
  Duration TimeWhere(Test test) const {
    Duration time = 0;
    for (const PathSegment& segment : path_.segments) time += test(segment) ? segment.range.length() : 0;
    return time;
  }

  std::string WhatACoreWouldGain(const PathTotal& total, const std::string& holder,
                                 const std::string& delayed) const {
    const PathSegment& segment = total.longest;
    const std::string text = fmt::format(
        "{} and {} shared CPU {}, so they ran one after the other. Running them on separate cores would "
        "help, by at most {}",
        holder, delayed, segment.cpu, FormatDuration(total.time));
    const std::optional<CpuIndex> idle_cpu = FindIdleCpu(trace_, segment.range, segment.cpu);
    if (!idle_cpu) return text + ", but the trace shows no idle core for it.";
    Duration idle = 0;
    for (const TimeRange range : total.ranges)
      idle += IdleTimeWithin(trace_.scheduling.cpus[*idle_cpu], range);
    return fmt::format("{}; CPU {} was idle {}.", text, *idle_cpu,
                       idle == total.time ? "meanwhile" : "for " + FormatDuration(idle) + " of that");
  }

  // With no usual run to compare with, what is long stands in for a cause.
  void AdviseOn(const PathTotal& total) {
    const PathSegment& segment = total.longest;
    Cause cause{.thread = segment.thread, .excess = total.time, .time = total.time, .longest = segment};
    if (path_.target.thread != kNone<ThreadId>)
      cause.program = trace_.ProcessOf(path_.target.thread, segment.range.start);
    const auto add = [&](CauseKind kind, std::string_view what) {
      cause.kind = kind;
      Add(fmt::format("{} {} for {}. {}", NameIn(trace_, cause, segment.thread), what,
                      FormatDuration(total.time), AdviceOn(trace_, cause)));
    };
    if (segment.state == PathState::kContention) {
      if (trace_.IsRecorder(segment.thread)) {
        cause.detail = CauseDetail::kRecording;
        return add(CauseKind::kContention, "held the core");
      }
      const bool is_inversion = segment.inverted_waiter != kNone<ThreadId>;
      cause.kind = is_inversion ? CauseKind::kInversion : CauseKind::kContention;
      if (is_inversion) cause.waiter = Waiter{segment.inverted_waiter};
      Add(WhatACoreWouldGain(total, NameIn(trace_, cause, segment.thread),
                             NameIn(trace_, cause, segment.walked)) +
          " " + AdviceOn(trace_, cause));
    } else if (segment.evidence == Evidence::kThrottled) {
      add(CauseKind::kThrottled, "was held back");
    } else if (segment.state == PathState::kSleep && !total.is_pacing &&
               segment.evidence != Evidence::kStopped) {
      add(CauseKind::kSleep, "slept");
    } else if (segment.state == PathState::kIo) {
      const bool is_memory = IsForMemory(segment.wait_kind);
      add(is_memory ? CauseKind::kMemory : CauseKind::kIo, is_memory ? "waited on memory" : "waited on I/O");
    }
  }

  void TellOfMissingData() {
    for (const auto& [evidence, data] : {std::pair(Evidence::kNotCovered, Data::kSwitches),
                                         {Evidence::kNoWaker, Data::kWakeUps},
                                         {Evidence::kUnnamedInterrupt, Data::kInterrupts}}) {
      const Missing* missing = trace_.FindMissing(data);
      if (missing == nullptr || std::ranges::count(path_.segments, evidence, &PathSegment::evidence) == 0)
        continue;
      if (std::ranges::none_of(
              advice_, [&](const std::string& text) { return text.find(missing->fix) != std::string::npos; }))
        Add(fmt::format("Part of the path is unknown because {}. Next time, {}.", missing->why,
                        missing->fix));
    }
    const Duration presumed =
        TimeWhere([](const PathSegment& s) { return s.state == PathState::kRunning && s.cpu == kNoCpu; });
    if (presumed >= least_) {
      Add(fmt::format(
          "No context switches cover {} of the CPU's part, so a thread may also have slept or lost its core "
          "there. "
          "To tell, run the program under \"stallscope record\" as well, and open both files together: "
          "`stallscope explain FILE --with RECORDING`.",
          FormatDuration(presumed)));
    }
    const Time all_from = trace_.scheduling.all_cpus_from;
    const Duration doubtful = TimeWhere([&](const PathSegment& s) {
      return s.range.start < all_from && s.state != PathState::kRunning && s.state != PathState::kUnknown;
    });
    if (doubtful >= least_) {
      Add(
          fmt::format("One CPU's events begin only {} into the trace. If it was not idle until then, threads "
                      "that seem to wait may have run there.",
                      FormatDuration(all_from - trace_.info.origin())));
    }
  }

  void TellOfLoss() {
    const auto lost = std::ranges::find(path_.segments, Evidence::kLostEvents, &PathSegment::evidence);
    if (lost != path_.segments.end())
      Add("The path crosses lost events, so what it shows before them may not have been critical. " +
          AdviceOnLoss(trace_, lost->range));
    if (path_.target.zone == kNone<ZoneId> || account_.frame) return;
    const Zone& zone = trace_.zones.all[path_.target.zone];
    if (zone.begin_missing || zone.end_missing) {
      Add(fmt::format("The zone's {} is not in the trace, so its true length is not known.",
                      zone.begin_missing ? "begin" : "end"));
    } else if (zone.spans_loss) {
      Add("Events were lost inside the zone, so its begin and end may belong to different zones.");
    }
  }

  const Trace& trace_;
  const PathAccount& account_;
  const CriticalPath& path_;
  Duration least_;
  std::vector<std::string> advice_;
};

}  // namespace

std::vector<std::string> AdviseOnPath(const Trace& trace, const PathAccount& account) {
  return PathAdviser(trace, account).Advise();
}

}  // namespace stallscope

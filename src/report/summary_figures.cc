// The first screen's figures and breakdowns.
#include <fmt/core.h>

#include <numeric>

#include "analysis/basics/gpu_use.h"
#include "analysis/basics/statistics.h"
#include "analysis/code/hot_code.h"
#include "analysis/spans/busy_times.h"
#include "base/text.h"
#include "report/summary_parts.h"
#include "report/words.h"

namespace stallscope {
namespace {

constexpr size_t kMostShares = 5;
constexpr size_t kMostBreakdowns = 2;
// A smaller share could not be seen in a bar.
constexpr double kLeastShare = 0.005;
// A bar with so much of one colour tells no more than the verdict.
constexpr double kOneColour = 0.97;

std::string Percentage(Duration part, Duration whole) {
  return fmt::format("{:.0f}%", 100 * Ratio(part, whole));
}

class FigureWriter {
 public:
  FigureWriter(const Trace& trace, const Explanation& explanation, Summary& summary)
      : trace_(trace), explanation_(explanation), summary_(summary) {}

  void WriteFrames() {
    const uint32_t stream = StreamOfTopic(explanation_);
    const StreamSummary& main = explanation_.streams[stream];
    const Unit unit = explanation_.frames.streams[stream].unit;
    const LateCount count = CountLateFrames(explanation_, stream);
    if (unit == Unit::kTask) {
      Add("Long tasks", FormatCount(count.late));
    } else {
      Add(count.has_dropped ? "Late or dropped" : fmt::format("Late {}s", NounOf(unit)),
          fmt::format("{} of {}", FormatCount(count.late), FormatCount(count.of)));
    }
    if (main.judged == 0) return WriteUse();
    Add("Typical", FormatDuration(main.typical));
    if (!main.loop) Add("99th percentile", FormatDuration(main.p99));
    Add("Longest", FormatDuration(main.longest));
    if (main.loop) return WriteDevice(*main.loop);
    AddTypicalPath(main, NounOf(unit));
    // With one user, the frame's own figures tell more.
    if (Summary::Breakdown users = GpuUsers(); users.shares.size() > 1) Add(std::move(users));
  }

  void WriteLoop() {
    const LoopSummary& loop = explanation_.loops.front();
    Add("Length", FormatDuration(loop.length));
    Add("GPU jobs", FormatCount(trace_.gpu.jobs.size()));
    WriteDevice(loop);
  }

  void WriteStalls() {
    const Explanation& stalls = explanation_.stalls->explained;
    size_t busy = 0;
    Duration longest = 0;
    for (const LateFrame& late : stalls.late_frames) {
      const Frame& stall = stalls.frames.all[late.frame];
      const Cause& cause = late.causes.front();
      const bool is_at_work =
          cause.kind == CauseKind::kCpu || cause.longest.evidence == Evidence::kNotCovered;
      busy += is_at_work && cause.thread == stall.thread ? 1 : 0;
      longest = std::max(longest, stall.range.length());
    }
    if (busy > 0) Add("Busy stretches", FormatCount(busy));
    if (busy < stalls.late_frames.size()) Add("Times held up", FormatCount(stalls.late_frames.size() - busy));
    Add("Longest", FormatDuration(longest));
    Add("Trace length", FormatDuration(trace_.info.range.length()));
    AddHotCode(stalls);
    Add(CpuUsers());
    Add(GpuUsers());
  }

  void WriteUse() {
    const Duration length = trace_.info.range.length();
    Add("Trace length", FormatDuration(length));
    if (summary_.figures.size() == 1) Add("Events", FormatCount(trace_.info.events));
    Summary::Breakdown cpu = CpuUsers();
    if (const size_t cores = trace_.scheduling.cpus.size(); HasSwitches(trace_) && cpu.whole > 0)
      Add("Cores used", fmt::format("{:.1f} of {}", Ratio(cpu.whole, length), cores));
    if (const Duration busy = GpuTimeWithin(trace_.gpu, trace_.info.range); busy > 0)
      Add("GPU busy", Percentage(busy, length));
    Add(std::move(cpu));
    Add(GpuUsers());
  }

 private:
  void Add(std::string label, std::string value) {
    summary_.figures.push_back({std::move(label), std::move(value)});
  }

  void Add(Summary::Breakdown breakdown) {
    if (breakdown.whole > 0 && summary_.breakdowns.size() < kMostBreakdowns)
      summary_.breakdowns.push_back(std::move(breakdown));
  }

  void AddTypicalPath(const StreamSummary& main, std::string_view noun) {
    const auto& path = main.path;
    const Duration whole = std::accumulate(path.begin(), path.end(), Duration{0});
    // The path is an average, and would seem to contradict a typical time that is much shorter.
    if (whole / 2 > main.typical) return;
    if (path.back() > whole / 2 || std::ranges::max(path) > Scaled(whole, kOneColour)) return;
    Add(MakeBreakdown(fmt::format("The path of a usual {}", noun),
                      std::vector<Summary::Share>{{"CPU", path[0]},
                                                  {"GPU", path[1]},
                                                  {"waiting for the cap", path[2]},
                                                  {"sleep and I/O", path[3]},
                                                  {"unexplained", path[4]}}));
  }

  void WriteDevice(const LoopSummary& loop) {
    const auto& device = loop.device;
    const auto& path = loop.path;
    Add(loop.may_lack_jobs ? "GPU seen busy" : "GPU busy",
        Percentage(device[0] + device[1] + device[2], loop.length));
    Add(MakeBreakdown("What the GPU did", std::vector<Summary::Share>{
                                              {"computing", device[0]},
                                              {"communicating", device[1]},
                                              {"copying", device[2]},
                                              {"between queued jobs", device[3]},
                                              {loop.may_lack_jobs ? "no work seen" : "no work", device[4]}}));
    if (loop.bound == Bound::kUnknown) return;
    Add(MakeBreakdown("The critical path", std::vector<Summary::Share>{{"CPU", path[0]},
                                                                       {"waiting for a core", path[1]},
                                                                       {"GPU", path[2]},
                                                                       {"launch latency", path[3]},
                                                                       {"asleep or unexplained", path[4]}}));
  }

  // Of the first finding that is a thread's own work.
  void AddHotCode(const Explanation& stalls) {
    const auto busy = std::ranges::find(stalls.findings, CauseKind::kCpu,
                                        [&](const Finding& finding) { return stalls.CauseOf(finding).kind; });
    if (busy == stalls.findings.end()) return;
    const ThreadId thread = stalls.CauseOf(*busy).thread;
    std::vector<TimeRange> ranges;
    for (const size_t late : busy->late) {
      const Cause& cause = stalls.late_frames[late].causes.front();
      if (cause.thread == thread) std::ranges::copy(cause.stretches, std::back_inserter(ranges));
    }
    JoinRanges(ranges);
    const code::HotCode hot = code::FindHotCode(trace_, thread, ranges);
    Add(MakeBreakdown(
        fmt::format("Thread {} by {}", trace_.TidOf(thread), hot.is_by_module ? "module" : "function"),
        hot.times));
  }

  Summary::Breakdown CpuUsers() const {
    const std::vector<Duration> times = FindBusyTimes(trace_);
    std::map<std::string, Duration> by_name;
    for (size_t index = 1; index < times.size(); ++index) {
      const auto thread = static_cast<ThreadId>(index);
      const ProcessId process = trace_.threads[thread].process;
      if (times[index] == 0 || process == ProcessId::kIdle) continue;
      Duration& time =
          by_name[process == kNone<ProcessId> ? trace_.ThreadName(thread) : trace_.ProcessName(process)];
      time = CappedSum(time, times[index]);
    }
    return MakeBreakdown(HasSwitches(trace_) ? "CPU time by program" : "Busy time by program", by_name);
  }

  Summary::Breakdown GpuUsers() const {
    std::vector<Summary::Share> shares;
    for (const GpuUser& user : FindGpuUsers(trace_))
      shares.push_back({user.name.empty() ? "owner unknown" : user.name, user.time});
    return MakeBreakdown(SharesEngines(trace_.gpu) ? "Time on or queued for the GPU" : "GPU time by process",
                         std::move(shares));
  }

  const Trace& trace_;
  const Explanation& explanation_;
  Summary& summary_;
};

}  // namespace

Summary::Breakdown MakeBreakdown(std::string title, std::vector<Summary::Share> shares) {
  Summary::Breakdown breakdown{std::move(title)};
  std::erase_if(shares, [](const Summary::Share& share) { return share.time <= 0; });
  std::ranges::stable_sort(shares, std::greater(), &Summary::Share::time);
  for (const Summary::Share& share : shares) breakdown.whole = CappedSum(breakdown.whole, share.time);
  const Duration least = Scaled(breakdown.whole, kLeastShare);
  const size_t named = shares.size() <= kMostShares ? shares.size() : kMostShares - 1;
  Summary::Share others{.name = "others", .is_rest = true};
  for (Summary::Share& share : shares) {
    if (breakdown.shares.size() < named && share.time >= least) {
      breakdown.shares.push_back(std::move(share));
    } else {
      others.time = CappedSum(others.time, share.time);
    }
  }
  if (others.time > 0 && others.time >= least) breakdown.shares.push_back(std::move(others));
  return breakdown;
}

Summary::Breakdown MakeBreakdown(std::string title, const std::map<std::string, Duration>& times) {
  std::vector<Summary::Share> shares;
  shares.reserve(times.size());
  for (const auto& [name, time] : times) shares.push_back({name, time});
  return MakeBreakdown(std::move(title), std::move(shares));
}

void AddFiguresAndBreakdowns(const Trace& trace, const Explanation& explanation, Summary& summary) {
  FigureWriter writer(trace, explanation, summary);
  switch (TopicOf(explanation)) {
    case Topic::kFrames:
      return writer.WriteFrames();
    case Topic::kLoop:
      return writer.WriteLoop();
    case Topic::kStalls:
      return writer.WriteStalls();
    default:
      return writer.WriteUse();
  }
}

}  // namespace stallscope

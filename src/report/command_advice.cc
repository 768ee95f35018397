// What to try about a command, by how much of its time each point concerns.
#include <fmt/core.h>

#include <cctype>

#include "analysis/basics/statistics.h"
#include "base/text.h"
#include "report/command_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

// Of the command's time. A wait or a process gets advice from the first share on, and the use of the cores
// from the second.
constexpr double kWaitWorthAdvice = 0.1;
constexpr double kCoresWorthAdvice = 0.25;
constexpr size_t kMostPoints = 4;
constexpr size_t kMostProcessesAdvised = 2;
// So many cores are room for one more job.
constexpr double kRoomForAJob = 0.75;
// A process that lives no longer mostly starts and ends, and so many of those are a loop.
constexpr Duration kStartOfProcess = 5 * kMillisecond;
constexpr size_t kLoopOfProcesses = 10;

std::string AsShellWord(const std::string& text) {
  if (std::ranges::all_of(text, [](uint8_t c) { return std::isalnum(c) != 0 || c == '.' || c == '_'; }))
    return text;
  std::string quoted = "'";
  for (const char c : text) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + "'";
}

class CommandAdviser {
 public:
  CommandAdviser(const Trace& trace, const CommandAccount& command)
      : trace_(trace), command_(command), length_(command.use.range.length()) {}

  std::vector<CommandAdvice> Advise() {
    AdviseOnWork();
    AdviseOnCores();
    AdviseOnWaits();
    std::ranges::stable_sort(points_, std::greater(), &CommandAdvice::time);
    points_.resize(std::min(points_.size(), kMostPoints));
    if (!what_if_.program.empty() && command_.labels.size() > 1)
      Add(0, Spent::kRunning, what_if_.program,
          "To see what twice the speed would gain: `stallscope what-if FILE --scale {}=0.5`",
          AsShellWord(what_if_.Text()));
    return std::move(points_);
  }

 private:
  std::string Label(ProcessId process) const { return LabelOf(trace_, command_, process); }
  bool Matters(Duration time, double share = kWaitWorthAdvice) const { return time > Scaled(length_, share); }

  template <typename... Values>
  void Add(Duration time, Spent spent, const std::string& program, fmt::format_string<Values...> format,
           Values&&... values) {
    points_.push_back({fmt::format(format, std::forward<Values>(values)...), spent, program, time});
  }

  std::vector<ProcessOnPath> LargestIn(Spent spent) const {
    std::vector<ProcessOnPath> all = command_.processes;
    std::ranges::stable_sort(all, std::greater(),
                             [&](const ProcessOnPath& each) { return each.spent.Of(spent); });
    return all;
  }

  // The program of which several runs followed one another with nothing beside them; or empty.
  std::string AdviseOnSeries() {
    struct Series {
      Duration time = 0;
      Duration longest = 0;
      size_t count = 0;
    };
    std::map<std::string, Series> programs;
    Series brief;
    for (const ProcessOnPath& each : command_.processes) {
      if (each.alone <= each.spent.Of(Spent::kRunning) / 2) continue;
      const Duration running = command_.running.at(each.process);
      Series& series = running < kStartOfProcess ? brief : programs[command_.labels.at(each.process).program];
      series = {series.time + each.alone, std::max(series.longest, each.alone), series.count + 1};
    }
    if (brief.count >= kLoopOfProcesses && Matters(brief.time, kCoresWorthAdvice))
      Add(brief.time, Spent::kRunning, "",
          "{} went to {} processes that each ran for less than {}, so mostly to starting them. Start fewer: "
          "give "
          "each more to do, or use what the shell has built in.",
          FormatDuration(brief.time), FormatCount(brief.count), FormatDuration(kStartOfProcess));
    const auto most =
        std::ranges::max_element(programs, {}, [](const auto& entry) { return entry.second.time; });
    if (most == programs.end() || command_.cores == 1) return {};
    const auto& [name, series] = *most;
    if (!Matters(series.time - series.longest, kCoresWorthAdvice)) return {};
    Add(series.time, Spent::kRunning, name,
        "{} runs of {} came one after another, for {}, with nothing beside them. If they do not need one "
        "another's results, run up to {} at once, as make -j and xargs -P do.",
        FormatCount(series.count), name, FormatDuration(series.time), command_.cores);
    return name;
  }

  // False if it merely is one of several that ran side by side.
  bool AdviseOnProcess(const ProcessOnPath& process) {
    const Duration running = process.spent.Of(Spent::kRunning);
    const std::string name = Label(process.process);
    const std::string& program = command_.labels.at(process.process).program;
    const std::string functions =
        fmt::format("For its functions: `stallscope stacks FILE --pid {}`", trace_.PidOf(process.process));
    const auto stage = std::ranges::find(command_.stages, process.process, &HoldUp::awaited);
    if (stage != command_.stages.end() && stage->time > running / 2) {
      Add(running, Spent::kRunning, program,
          "{0} is the slowest stage of its pipeline: {1} waited {2} for it. Speed up {0}, or spread it over "
          "more "
          "cores. A faster {1} would gain little.",
          name, Label(stage->waiter), FormatDuration(stage->time));
    } else if (process.alone > running / 2 && command_.cores > 1) {
      const bool follows_others = Matters(process.range.start - command_.use.range.start);
      Add(process.alone, Spent::kRunning, program,
          "For {}, {} was all that the command had to run, on one of {} cores. Make it faster, or split its "
          "work{}.{}",
          FormatDuration(process.alone), name, command_.cores,
          follows_others ? "; or start it sooner, if it does not need what ran before it" : "",
          command_.labels.size() == 1 ? " " + functions : "");
    } else if (process.time > length_ / 2) {
      Add(running, Spent::kRunning, program, "{} ran for {} of the path. {}", name, FormatDuration(running),
          functions);
    } else {
      return false;
    }
    return true;
  }

  void AdviseOnWork() {
    const std::string series = AdviseOnSeries();
    size_t advised = 0;
    for (const ProcessOnPath& process : LargestIn(Spent::kRunning)) {
      if (!Matters(process.spent.Of(Spent::kRunning)) || advised == kMostProcessesAdvised) break;
      const ProgramLabel& label = command_.labels.at(process.process);
      if (label.program != series && AdviseOnProcess(process) && advised++ == 0) what_if_ = label;
    }
    if (const ProgramTotal& most = command_.programs.front(); advised == 0 && Matters(most.running))
      what_if_ = {most.name};
  }

  template <typename Test>
  CoreUse UseWhere(Test test) const {
    CoreUse sum;
    for (const CoreStretch& stretch : command_.stretches) {
      if (!test(stretch)) continue;
      sum.range.end += stretch.use.range.length();
      for (double CoreUse::* figure : {&CoreUse::running, &CoreUse::waiting, &CoreUse::idle})
        sum.*figure +=
            (stretch.use.*figure - sum.*figure) * Ratio(stretch.use.range.length(), sum.range.length());
    }
    return sum;
  }

  void AdviseOnCores() {
    const auto is_confined = [](const CoreUse& use) {
      return use.waiting >= kRoomForAJob && use.idle >= kRoomForAJob;
    };
    if (const CoreUse use = UseWhere([&](const CoreStretch& each) { return is_confined(each.use); });
        Matters(use.range.length(), kCoresWorthAdvice) && !Matters(command_.spent.Of(Spent::kHeldBack)))
      Add(use.range.length(), Spent::kCore, "",
          "For {}, its processes queued for a core while {:.1f} of {} stood idle. See whether taskset or a "
          "cpuset "
          "keeps them off those.",
          FormatDuration(use.range.length()), use.idle, command_.cores);
    if (const CoreUse use = UseWhere([&](const CoreStretch& each) {
          return each.level == CoreUses::Level::kSome && each.use.idle >= kRoomForAJob &&
                 !is_confined(each.use);
        });
        Matters(use.range.length(), kCoresWorthAdvice))
      Add(use.range.length(), Spent::kRunning, "",
          "For {}, it ran {:.1f} things at once while {:.1f} of {} cores stood idle. If more of its work is "
          "independent, allow more jobs or threads.",
          FormatDuration(use.range.length()), use.running, use.idle, command_.cores);
    const ProgramTotal& most = *std::ranges::max_element(command_.programs, {}, &ProgramTotal::running);
    if (const CoreUse use = UseWhere([&](const CoreStretch& each) {
          return each.level == CoreUses::Level::kAll && each.use.idle < kRoomForAJob;
        });
        Matters(use.range.length(), kCoresWorthAdvice))
      Add(use.range.length(), Spent::kRunning, most.name,
          "For {}, it had work for every core, so more jobs would gain nothing there. Less work would, on "
          "the "
          "path or off it. The most CPU time went to {}: {}.",
          FormatDuration(use.range.length()), most.name, FormatDuration(most.running));
  }

  void AdviseOnWaits() {
    constexpr std::tuple<Spent, const char*, const char*> kWaits[] = {
        {Spent::kSleep, "is sleep", "Shorten the sleep, or wait for the event itself."},
        {Spent::kIo, "is I/O", "Read or write less, do it beside other work, or keep the data nearer."},
        {Spent::kHeldBack, "was spent stopped or throttled", "Raise the CPU quota, or see who stops it."},
        {Spent::kOutside, "is waiting for programs that the command did not start",
         "Look there for the cause."}};
    for (const auto& [spent, what, cure] : kWaits) {
      const Duration time = command_.spent.Of(spent);
      if (!Matters(time)) continue;
      std::map<std::string, Duration> by_label;
      for (const ProcessOnPath& each : command_.processes)
        by_label[Label(each.process)] += each.spent.Of(spent);
      const auto [label, most] =
          *std::ranges::max_element(by_label, {}, [](const auto& entry) { return entry.second; });
      Add(time, spent, "", "{} of the path {}{} {}. {}", FormatDuration(time), what,
          most == time ? ", in" : fmt::format(", {} of it in", FormatDuration(most)), label, cure);
    }
    const Duration time = command_.spent.Of(Spent::kCoreOfOthers);
    if (!Matters(time)) return;
    const bool is_recorder =
        command_.rival != kNone<ProcessId> && trace_.processes[command_.rival].is_recorder;
    Add(time, Spent::kCoreOfOthers, "", "For {} of the path, other programs held the core, most of all {}",
        FormatDuration(time),
        is_recorder ? "the recorder. So the command is somewhat faster when it is not recorded."
                    : Label(command_.rival) + ". Run it on a quieter machine, or give it a higher priority.");
  }

  const Trace& trace_;
  const CommandAccount& command_;
  Duration length_;
  std::vector<CommandAdvice> points_;
  ProgramLabel what_if_;  // The name that is most worth scaling.
};

}  // namespace

std::vector<CommandAdvice> PointsOfAdvice(const Trace& trace, const CommandAccount& command) {
  return CommandAdviser(trace, command).Advise();
}

std::vector<std::string> AdviseOnCommand(const Trace& trace, const CommandAccount& command) {
  std::vector<std::string> advice;
  for (CommandAdvice& point : PointsOfAdvice(trace, command)) advice.push_back(std::move(point.text));
  return advice;
}

}  // namespace stallscope

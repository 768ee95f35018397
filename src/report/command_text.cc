// The story of a command: where its time went, step by step.
#include "report/command_text.h"

#include <fmt/format.h>

#include "analysis/basics/statistics.h"
#include "base/text.h"
#include "report/words.h"

namespace stallscope {
namespace {

// Of the path. The headline leaves out states with less, and names processes only from the next share on.
constexpr double kStateOfCommand = 0.01;
constexpr double kProcessOfCommand = 0.1;
constexpr size_t kMostProcessesNamed = 3;
// Fewer idle cores are only the moments between two processes.
constexpr double kIdleWorthTelling = 0.25;
// A shorter command was over before anybody could have watched its frames.
constexpr Duration kShortestWithFrames = kSecond;

std::string InARow(const std::vector<std::string>& items) {
  if (items.size() < 2) return items.empty() ? "" : items.front();
  return fmt::format("{} and {}", fmt::join(items.begin(), items.end() - 1, ", "), items.back());
}

class CommandTeller {
 public:
  CommandTeller(const Trace& trace, const PathAccount& account)
      : trace_(trace),
        account_(account),
        command_(*account.command),
        length_(account.path.target.range.length()) {}

  PathStory Tell() const {
    PathStory story{Headline(), TellLargest() + TellUse()};
    for (const CommandStep& step : command_.steps) story.steps.push_back(Tell(step));
    return story;
  }

 private:
  std::string Label(ProcessId process) const { return LabelOf(trace_, command_, process); }

  std::string Headline() const {
    SpentTimes spent = command_.spent;
    spent.Of(Spent::kCore) += std::exchange(spent.Of(Spent::kCoreOfOthers), 0);
    constexpr const char* kStates[] = {"running",
                                       "waiting for a core",
                                       "",
                                       "asleep",
                                       "waiting for I/O",
                                       "waiting for the GPU",
                                       "stopped or throttled",
                                       "waiting for other programs",
                                       "unexplained"};
    std::vector<std::string> parts;
    for (size_t state = 0; state < spent.size(); ++state) {
      if (spent[state] > Scaled(length_, kStateOfCommand))
        parts.push_back(fmt::format("{} {}", FormatDuration(spent[state]), kStates[state]));
    }
    return fmt::format("{} {} {}. Its critical path is {}.", command_.name, HowItEnded(trace_, command_),
                       FormatDuration(length_), InARow(parts));
  }

  std::string WithTime(const std::string& name, Duration time) const {
    return fmt::format("{} with {} ({:.0f}%)", name, FormatDuration(time), 100 * Ratio(time, length_));
  }

  // Single processes, or else a program whose processes add up.
  std::string TellLargest() const {
    if (command_.labels.size() == 1 && command_.processes.size() == 1) return {};
    std::vector<ProcessOnPath> largest = command_.processes;
    std::ranges::stable_sort(largest, std::greater(), &ProcessOnPath::time);
    const ProgramTotal& program = command_.programs.front();
    const ProcessOnPath& first = largest.front();
    const auto longest = std::ranges::find_if(largest, [&](const ProcessOnPath& each) {
      return command_.Has(each.process) && command_.labels.at(each.process).program == program.name;
    });
    const bool has_namesake = largest.size() > 1 && longest != largest.end() &&
                              first.process == longest->process &&
                              Label(first.process) == Label(largest[1].process);
    if ((first.time < Scaled(length_, kProcessOfCommand) || has_namesake) && program.processes_on_path > 1) {
      return fmt::format(
          "The largest part is {}; the longest of those is {} with {}. ",
          WithTime(fmt::format("{} runs of {}", FormatCount(program.processes_on_path), program.name),
                   program.on_path),
          Label(longest->process), FormatDuration(longest->time));
    }
    std::vector<std::string> parts;
    for (const ProcessOnPath& each : largest) {
      if (!parts.empty() &&
          (each.time < Scaled(length_, kProcessOfCommand) || parts.size() == kMostProcessesNamed))
        break;
      parts.push_back(WithTime(Label(each.process), each.time));
    }
    return fmt::format("The largest {} {}. ", parts.size() == 1 ? "part is" : "parts are", InARow(parts));
  }

  std::string TellUse() const {
    const size_t processes = command_.labels.size();
    return fmt::format("On average {} used {:.1f} of {}{}.",
                       processes == 1 ? "it" : fmt::format("its {} processes", FormatCount(processes)),
                       command_.use.running, Counted(command_.cores, "core"),
                       command_.use.idle < kIdleWorthTelling
                           ? ""
                           : fmt::format(", and {:.1f} stood idle", command_.use.idle));
  }

  std::string TellWaitForCore(const ProcessGroup& group, const std::string& who) const {
    const Duration time = std::ranges::find(group.parts, PathState::kContention, [](const StepPart& part) {
                            return part.longest.state;
                          })->time;
    std::string text = fmt::format("{} waited {} for a core", who, FormatDuration(time));
    if (group.rival_time > time / 2)
      return fmt::format("{}, behind {}", text,
                         group.rival == group.processes.front().process ? "its own threads"
                         : command_.Has(group.rival)                    ? Label(group.rival)
                                                     : "another program, " + Label(group.rival));
    const Duration others = group.spent.Of(Spent::kCoreOfOthers);
    if (others + group.spent.Of(Spent::kCore) == 0) return text;
    return text + (others > time / 2 ? ", mostly behind other programs"
                                     : ", mostly behind the command's other processes");
  }

  std::string Tell(const ProcessGroup& group) const {
    const ProcessOnPath& first = group.processes.front();
    const bool is_own = command_.Has(first.process);
    const bool is_one = group.processes.size() == 1;
    const std::string name =
        is_one ? Label(first.process)
               : fmt::format("{} processes of {}", FormatCount(group.processes.size()),
                             is_own ? command_.labels.at(first.process).program : Label(first.process));
    std::vector<std::string> sentences;
    if (!is_own)
      sentences.push_back(fmt::format("The command waited {} for {}, which it did not start",
                                      FormatDuration(group.time), name));
    for (const StepPart& part : group.parts) {
      const bool names = sentences.empty() || part.longest.state == PathState::kUnknown;
      const std::string who = names ? name : (is_one ? "It" : "They");
      sentences.push_back(part.longest.state == PathState::kContention
                              ? TellWaitForCore(group, who)
                              : TellPart(trace_, account_, part, who));
    }
    std::vector<std::string> longest;
    for (size_t i = 0; !is_one && is_own && i < std::min(group.processes.size(), kMostProcessesNamed); ++i) {
      const std::string& subject = command_.labels.at(group.processes[i].process).subject;
      if (!subject.empty() && (i == 0 || subject != command_.labels.at(first.process).subject))
        longest.push_back(fmt::format("{} ({})", subject, FormatDuration(group.processes[i].time)));
    }
    if (!longest.empty()) sentences.push_back("The longest: " + InARow(longest));
    return fmt::format("{}.", fmt::join(sentences, ". "));
  }

  std::string Tell(const CommandStep& step) const {
    std::vector<std::string> texts;
    if (const std::optional<HoldUp>& slot = step.job_slot)
      texts.push_back(fmt::format("{} had waited {} for a job slot, and got it from {}.", Label(slot->waiter),
                                  FormatDuration(slot->time), Label(slot->awaited)));
    for (const ProcessGroup& group : step.groups) texts.push_back(Tell(group));
    if (step.cores.idle >= kIdleWorthTelling)
      texts.push_back(fmt::format("Meanwhile {:.1f} of {} stood idle.", step.cores.idle,
                                  Counted(command_.cores, "core")));
    return fmt::to_string(fmt::join(texts, " "));
  }

  const Trace& trace_;
  const PathAccount& account_;
  const CommandAccount& command_;
  Duration length_;
};

}  // namespace

std::string LabelOf(const Trace& trace, const CommandAccount& command, ProcessId process) {
  return command.Has(process) ? command.labels.at(process).Text() : trace.ProcessName(process);
}

std::string HowItEnded(const Trace& trace, const CommandAccount& command) {
  if (command.is_cut_off) return "was cut off after";
  const int64_t status = trace.info.target_status.value_or(0);
  if (status == 0) return "took";
  // Those of Windows are known by their hexadecimal form.
  return status < 0 ? fmt::format("failed with status {:#x} after", static_cast<uint32_t>(status))
                    : fmt::format("failed with status {} after", status);
}

PathStory TellOfCommand(const Trace& trace, const PathAccount& account) {
  return CommandTeller(trace, account).Tell();
}

bool MayHaveFrames(const Trace& trace, const CommandAccount& command) {
  const Duration length = command.use.range.length();
  const ProcessOnPath& largest = *std::ranges::max_element(command.processes, {}, &ProcessOnPath::time);
  if (length < kShortestWithFrames || largest.time < length / 2) return false;
  return !command.Has(largest.process) ||
         (largest.spent.Of(Spent::kRunning) < largest.time / 2 &&
          trace.ProcessName(largest.process) != "sleep" &&
          largest.spent.Of(Spent::kSleep) + largest.spent.Of(Spent::kGpu) > largest.time / 2);
}

}  // namespace stallscope

// The first screen of a command: where its time went.
#include <fmt/core.h>

#include "analysis/basics/statistics.h"
#include "base/text.h"
#include "report/command_causes.h"
#include "report/command_shares.h"
#include "report/command_text.h"
#include "report/summary_parts.h"
#include "report/words.h"

namespace stallscope {
namespace {

// Of the path. If no process has so much, those of one program are added up; and a headline names no less.
constexpr double kShareOfOneProcess = 0.1;
constexpr size_t kMostOccurrences = 50;

struct WordsOfSpent {
  const char* kind;
  const char* state;
};

// As Spent.
constexpr WordsOfSpent kWordsOfSpent[] = {{"CPU work", "running"},
                                          {"Waiting for a core", "waiting for a core"},
                                          {"Other programs on the cores", "waiting for a core"},
                                          {"A sleep", "asleep"},
                                          {"I/O", "waiting for I/O"},
                                          {"GPU work", "waiting for the GPU"},
                                          {"Stopped or throttled", "stopped or throttled"},
                                          {"Another program", "waiting for other programs"},
                                          {"Unknown", "unexplained"}};

Summary::Breakdown PathByState(const CommandAccount& command) {
  std::map<std::string, Duration> times;
  for (size_t spent = 0; spent < command.spent.size(); ++spent)
    times[kWordsOfSpent[spent].state] += command.spent[spent];
  return MakeBreakdown("What it was doing", times);
}

// With `names`, it also tells under which each process is counted.
Summary::Breakdown PathByProcess(const Trace& trace, const CommandAccount& command,
                                 std::map<ProcessId, ShareOfPath>* names = nullptr) {
  std::map<std::string, Duration> times;
  Duration most = 0;
  for (const ProcessOnPath& each : command.processes)
    most = std::max(most, times[LabelOf(trace, command, each.process)] += each.time);
  const bool by_program = most < Scaled(command.use.range.length(), kShareOfOneProcess);
  times.clear();
  for (const ProcessOnPath& each : command.processes) {
    const std::string name = by_program && command.Has(each.process) ? command.labels.at(each.process).program
                                                                     : LabelOf(trace, command, each.process);
    times[name] += each.time;
    if (names != nullptr) (*names)[each.process].name = name;
  }
  return MakeBreakdown(by_program ? "Critical path by program" : "Critical path by process", times);
}

std::string TellWhoHasThePath(const Trace& trace, const CommandAccount& command) {
  if (command.processes.size() < 2) return {};
  const Summary::Breakdown path = PathByProcess(trace, command);
  const auto name = [&](size_t i) { return Abridged(path.shares[i].name, kLongestNameInHeadline); };
  const auto share = [&](size_t i) { return Ratio(path.shares[i].time, path.whole); };
  if (path.shares.empty() || share(0) < kShareOfOneProcess) return {};
  std::string text = fmt::format("; {} has {:.0f}% of its critical path", name(0), 100 * share(0));
  if (path.shares.size() < 2 || share(1) < kShareOfOneProcess) return text;
  return fmt::format("{} and {} {:.0f}%", text, name(1), 100 * share(1));
}

// The function or the call that the process with most of this time was in, where the steps tell one.
std::string TellOfPlace(const Trace& trace, const PathAccount& account, const CommandCause& cause) {
  const ProcessId process = cause.processes.front()->process;
  std::optional<PathState> state;
  if (cause.spent == Spent::kRunning) state = PathState::kRunning;
  if (cause.spent == Spent::kSleep) state = PathState::kSleep;
  if (cause.spent == Spent::kIo) state = PathState::kIo;
  const StepPart* largest = nullptr;
  for (const CommandStep& step : account.command->steps) {
    for (const ProcessGroup& group : step.groups) {
      if (group.processes.size() != 1 || group.processes.front().process != process) continue;
      for (const StepPart& part : group.parts) {
        const bool has_place = !part.ran.place.empty() || !part.blocked.where.empty();
        if (part.longest.state == state && has_place && (largest == nullptr || part.time > largest->time))
          largest = &part;
      }
    }
  }
  if (largest == nullptr) return {};
  return fmt::format(" In one step, {}.",
                     TellPart(trace, account, *largest, LabelOf(trace, *account.command, process)));
}

Summary::Card CardOfPart(const Trace& trace, const PathAccount& account, const CommandCause& cause) {
  const Duration time = cause.cause.excess;
  Summary::Card card{.kind = kWordsOfSpent[static_cast<size_t>(cause.spent)].kind,
                     .headline = fmt::format("{}: {:.0f}% of the critical path.", cause.brief,
                                             100 * Ratio(time, account.path.target.range.length())),
                     .account = cause.text + TellOfPlace(trace, account, cause),
                     .cost = time,
                     .cost_text = FormatDuration(time)};
  for (const ProcessOnPath* each : cause.processes) {
    if (card.occurrences.size() == kMostOccurrences) break;
    card.occurrences.push_back(
        {.target = {.thread = FirstThreadOf(trace, *each), .range = each->range},
         .name = fmt::format("{} at {} s", LabelOf(trace, *account.command, each->process),
                             SecondsInto(trace, each->range.start))});
  }
  return card;
}

// Each point goes to the largest part that it is about.
size_t PartOfAdvice(const std::vector<CommandCause>& causes, const CommandAdvice& point) {
  const auto fit = [&](const CommandCause& cause) {
    if (cause.spent != point.spent) return 0;
    return cause.cause.activity.name == point.program ? 2 : 1;
  };
  return std::ranges::max_element(causes, {}, fit) - causes.begin();
}

std::vector<Summary::Card> CardsOfCommand(const Trace& trace, const PathAccount& account) {
  const std::vector<CommandCause> causes = CausesOf(trace, *account.command);
  if (causes.empty()) return {};
  std::vector<Summary::Card> cards;
  cards.reserve(causes.size());
  for (const CommandCause& cause : causes) cards.push_back(CardOfPart(trace, account, cause));
  for (const CommandAdvice& point : PointsOfAdvice(trace, *account.command)) {
    std::string& advice = cards[PartOfAdvice(causes, point)].advice;
    advice += (advice.empty() ? "" : " ") + point.text + (point.text.ends_with('.') ? "" : ".");
  }
  for (size_t i = 0; i < cards.size(); ++i) {
    if (cards[i].advice.empty()) cards[i].advice = causes[i].advice;
  }
  return cards;
}

}  // namespace

Headline HeadlineOfCommand(const Trace& trace, const PathAccount& account) {
  const CommandAccount& command = *account.command;
  std::string text =
      fmt::format("{} {} {}", Abridged(command.name, kLongestNameInHeadline), HowItEnded(trace, command),
                  FormatDuration(account.path.target.range.length()));
  if (const Summary::Breakdown states = PathByState(command); !states.shares.empty())
    text += fmt::format(", {:.0f}% of it {}", 100 * Ratio(states.shares.front().time, states.whole),
                        states.shares.front().name);
  const bool has_failed = !command.is_cut_off && trace.info.target_status.value_or(0) != 0;
  return {text + TellWhoHasThePath(trace, command),
          has_failed ? Summary::Mood::kLate : Summary::Mood::kPlain};
}

void AddCommand(const Trace& trace, const PathAccount& account, Summary& summary) {
  const CommandAccount& command = *account.command;
  summary.figures = {
      {command.is_cut_off ? "Cut off after" : "Took", FormatDuration(account.path.target.range.length())},
      {"Processes", FormatCount(command.labels.size())},
      {"Cores used", fmt::format("{:.1f} of {}", command.use.running, command.cores)}};
  if (command.processes.size() > 1) summary.breakdowns.push_back(PathByProcess(trace, command));
  summary.breakdowns.push_back(PathByState(command));
  summary.cards = CardsOfCommand(trace, account);
}

std::map<ProcessId, ShareOfPath> SharesOfPath(const Trace& trace, const CommandAccount& command) {
  std::map<ProcessId, ShareOfPath> shares;
  std::vector<Summary::Share> named = PathByProcess(trace, command, &shares).shares;
  std::erase_if(named, [](const Summary::Share& share) { return share.is_rest; });
  for (auto& [process, share] : shares)
    share.place = std::ranges::find(named, share.name, &Summary::Share::name) - named.begin();
  return shares;
}

}  // namespace stallscope

#include "report/command_causes.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/basics/statistics.h"
#include "base/text.h"
#include "report/command_text.h"
#include "report/signature.h"
#include "report/words.h"

namespace stallscope {
namespace {

// Of the path. Less comes and goes by chance, and would look new to a fleet.
constexpr double kWorthACause = 0.02;

struct WayToSpend {
  CauseKind kind;
  const char* deed;
  const char* advice;
};

// As Spent.
constexpr WayToSpend kWaysToSpend[] = {
    {CauseKind::kCpu, "ran", "Make that work shorter, split it, or start it sooner."},
    {CauseKind::kContention, "waited for a core that no other program held",
     "Give the command more cores, or run fewer jobs at once."},
    {CauseKind::kContention, "waited for a core that another program held",
     "Run it on a quieter machine, or give it a higher priority. The recorder counts as another program."},
    {CauseKind::kSleep, "slept", "Shorten the sleep, or wait for the event itself."},
    {CauseKind::kIo, "waited for I/O",
     "Read or write less, do it beside other work, or keep the data nearer."},
    {CauseKind::kGpu, "waited for the GPU", "Give the GPU less to do, or do other work meanwhile."},
    {CauseKind::kThrottled, "was stopped or throttled", "Raise the CPU quota, or see who stops it."},
    {CauseKind::kUnknown, "kept the command waiting",
     "The command did not start that program, so look there for the cause."},
    {CauseKind::kUnknown, "did something that the trace does not show", "See the trace's problems."}};

struct ProgramsPart {
  Duration time = 0;
  std::vector<const ProcessOnPath*> processes;
};

// Whom these strike is chance.
bool StrikesAnyProcess(Spent spent) {
  return spent == Spent::kCore || spent == Spent::kCoreOfOthers || spent == Spent::kHeldBack;
}

CommandCause CauseOfPart(const Trace& trace, const CommandAccount& command, Spent spent,
                         const std::string& program, const ProgramsPart& part) {
  const WayToSpend& way = kWaysToSpend[static_cast<size_t>(spent)];
  CommandCause told{.signature = SignatureOf(way.kind, program),
                    .advice = way.advice,
                    .spent = spent,
                    .processes = part.processes};
  std::ranges::stable_sort(told.processes, std::greater(),
                           [&](const ProcessOnPath* each) { return each->spent.Of(spent); });
  const ProcessOnPath& largest = *told.processes.front();
  const size_t count = told.processes.size();
  if (spent == Spent::kOutside) told.signature = "outside: " + told.signature;
  told.cause.kind = way.kind;
  told.cause.confidence = spent == Spent::kUnknown ? Confidence::kGuess : Confidence::kInferred;
  told.cause.excess = part.time;
  told.cause.unit = Unit::kCommand;
  told.cause.activity.name = program;
  if (!StrikesAnyProcess(spent)) told.cause.thread = FirstThreadOf(trace, largest);
  const std::string label = LabelOf(trace, command, largest.process);
  const std::string who = StrikesAnyProcess(spent) ? "it"
                          : count == 1             ? label
                                       : fmt::format("{} processes of {}", FormatCount(count), program);
  told.brief = fmt::format("{} {}", StrikesAnyProcess(spent) ? "The command" : who, way.deed);
  told.text = fmt::format("For {} of the {} that {} took, {} {}.", FormatDuration(part.time),
                          FormatDuration(command.use.range.length()), command.name, who, way.deed);
  if (!StrikesAnyProcess(spent) && count > 1)
    told.text += fmt::format(" The longest is {}, with {}.", label, FormatDuration(largest.spent.Of(spent)));
  return told;
}

}  // namespace

ThreadId FirstThreadOf(const Trace& trace, const ProcessOnPath& each) {
  if (each.process == kNone<ProcessId>) return kNone<ThreadId>;
  return trace.FindThread(trace.PidOf(each.process), each.range.end - 1).value_or(kNone<ThreadId>);
}

std::vector<CommandCause> CausesOf(const Trace& trace, const CommandAccount& command) {
  std::map<std::pair<Spent, std::string>, ProgramsPart> parts;
  for (const ProcessOnPath& each : command.processes) {
    for (size_t state = 0; state < each.spent.size(); ++state) {
      if (each.spent[state] == 0) continue;
      const auto spent = static_cast<Spent>(state);
      std::string program = command.Has(each.process) ? command.labels.at(each.process).program
                                                      : trace.ProcessName(each.process);
      if (StrikesAnyProcess(spent)) program.clear();
      if (spent == Spent::kCore) program = "its own jobs";
      if (spent == Spent::kCoreOfOthers) program = "other programs";
      ProgramsPart& part = parts[{spent, program}];
      part.time += each.spent[state];
      part.processes.push_back(&each);
    }
  }
  std::vector<CommandCause> causes;
  for (const auto& [key, part] : parts) {
    if (part.time >= Scaled(command.use.range.length(), kWorthACause))
      causes.push_back(CauseOfPart(trace, command, key.first, key.second, part));
  }
  std::ranges::stable_sort(causes, std::greater(),
                           [](const CommandCause& each) { return each.cause.excess; });
  return causes;
}

Json ToJson(const Trace& trace, const CommandCause& part) {
  return {{"signature", part.signature},
          {"kind", NameOf(part.cause.kind)},
          {"pid", SystemIdToJson(trace.PidOf(part.cause.thread))},
          {"ns", part.cause.excess},
          {"confidence", NameOf(part.cause.confidence)},
          {"text", part.text},
          {"advice", part.advice}};
}

}  // namespace stallscope

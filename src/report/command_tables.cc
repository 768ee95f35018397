// A command's figures, as tables for a person and as JSON.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/basics/statistics.h"
#include "base/text.h"
#include "report/command_text.h"
#include "report/words.h"

namespace stallscope {
namespace {

// Of the path, or of all CPU time. A table that has to leave rows out leaves out those with less too.
constexpr double kWorthARow = 0.01;

std::string TimeOrBlank(Duration time) { return time == 0 ? "" : FormatDuration(time); }
std::string ShareOfCommand(const CommandAccount& command, Duration time) {
  return fmt::format("{:.1f}%", 100 * Ratio(time, command.use.range.length()));
}
std::string SinceStart(const CommandAccount& command, Time ts) {
  return fmt::format("{:.3f}", Ratio(ts - command.use.range.start, kSecond));
}
std::string OfHowMany(size_t shown, size_t all) {
  return shown == all ? "" : fmt::format(" (the largest {} of {})", shown, FormatCount(all));
}

// Those with the greatest share, in their own order.
template <typename Row, typename Share>
std::vector<const Row*> LargestRows(const std::vector<Row>& all, size_t most_rows, Share share_of) {
  std::vector<const Row*> shown;
  for (const Row& row : all) {
    if (all.size() <= most_rows || share_of(row) >= kWorthARow) shown.push_back(&row);
  }
  std::ranges::stable_sort(shown, std::greater(), [&](const Row* row) { return share_of(*row); });
  shown.resize(std::min(shown.size(), most_rows));
  std::ranges::sort(shown);
  return shown;
}

CommandTable TableOfProcesses(const Trace& trace, const CommandAccount& command, size_t most_rows) {
  const auto shown = LargestRows(command.processes, most_rows, [&](const ProcessOnPath& each) {
    return Ratio(each.time, command.use.range.length());
  });
  CommandTable table{"Processes on the path, in order" + OfHowMany(shown.size(), command.processes.size()),
                     "rrrrrrrl",
                     {{"At (s)", "On path", "Share", "Running", "No core", "Other waits", "PID", "Process"}}};
  for (const ProcessOnPath* each : shown) {
    const Duration running = each->spent.Of(Spent::kRunning);
    const Duration no_core = each->spent.Of(Spent::kCore) + each->spent.Of(Spent::kCoreOfOthers);
    table.rows.push_back(
        {SinceStart(command, each->range.start), FormatDuration(each->time),
         ShareOfCommand(command, each->time), TimeOrBlank(running), TimeOrBlank(no_core),
         TimeOrBlank(each->time - running - no_core), std::to_string(trace.PidOf(each->process)),
         LabelOf(trace, command, each->process) + (command.Has(each->process) ? "" : ", another program")});
  }
  return table;
}

CommandTable TableOfPrograms(const CommandAccount& command, size_t most_rows) {
  Duration running = 0;
  for (const ProgramTotal& program : command.programs) running = CappedSum(running, program.running);
  const auto shown = LargestRows(command.programs, most_rows, [&](const ProgramTotal& program) {
    return std::max(Ratio(program.on_path, command.use.range.length()), Ratio(program.running, running));
  });
  CommandTable table{"By program" + OfHowMany(shown.size(), command.programs.size()),
                     "rrrrl",
                     {{"On path", "Share", "All CPU time", "Processes", "Program"}}};
  for (const ProgramTotal* program : shown)
    table.rows.push_back({TimeOrBlank(program->on_path), ShareOfCommand(command, program->on_path),
                          TimeOrBlank(program->running), FormatCount(program->processes), program->name});
  return table;
}

CommandTable TableOfCores(const Trace& trace, const CommandAccount& command) {
  CommandTable table{"Use of the " + Counted(command.cores, "core"),
                     "rrrrrrl",
                     {{"At (s)", "Length", "Wanted", "Used", "Other programs", "Idle", "On the path"}}};
  const auto cores = [](double count) { return fmt::format("{:.1f}", count); };
  for (const CoreStretch& stretch : command.stretches) {
    const CoreUse& use = stretch.use;
    table.rows.push_back({SinceStart(command, use.range.start), FormatDuration(use.range.length()),
                          cores(use.wanted()), cores(use.running), cores(use.others), cores(use.idle),
                          LabelOf(trace, command, stretch.leader) +
                              (stretch.leader_time > use.range.length() / 2 ? "" : " and others")});
  }
  return table;
}

Json SpentToJson(const SpentTimes& spent) {
  constexpr const char* kKeys[] = {"running", "core",      "core_of_others", "sleep",  "io",
                                   "gpu",     "held_back", "outside",        "unknown"};
  Json json;
  for (size_t state = 0; state < spent.size(); ++state) json[kKeys[state]] = spent[state];
  return json;
}

Json CoreUseToJson(const CoreUse& use) {
  const auto rounded = [](double count) { return std::round(100 * count) / 100; };
  return {{"start_ns", use.range.start},  {"end_ns", use.range.end},       {"wanted", rounded(use.wanted())},
          {"used", rounded(use.running)}, {"others", rounded(use.others)}, {"idle", rounded(use.idle)}};
}

}  // namespace

std::vector<CommandTable> TablesOf(const Trace& trace, const CommandAccount& command, size_t most_rows) {
  std::vector<CommandTable> tables;
  if (command.processes.size() > 1) tables.push_back(TableOfProcesses(trace, command, most_rows));
  if (command.labels.size() > 1) tables.push_back(TableOfPrograms(command, most_rows));
  tables.push_back(TableOfCores(trace, command));
  std::erase_if(tables, [](const CommandTable& table) { return table.rows.size() == 1; });
  return tables;
}

Json ToJson(const Trace& trace, const CommandAccount& command) {
  Json json{{"name", command.name}, {"cut_off", command.is_cut_off}, {"cores", command.cores}};
  json.update(CoreUseToJson(command.use));
  json["path_ns"] = SpentToJson(command.spent);
  for (const ProcessOnPath& each : command.processes) {
    const ProgramLabel label = command.Has(each.process) ? command.labels.at(each.process)
                                                         : ProgramLabel{trace.ProcessName(each.process)};
    json["processes"].push_back({{"pid", SystemIdToJson(trace.PidOf(each.process))},
                                 {"program", label.program},
                                 {"subject", TextOrNull(label.subject)},
                                 {"own", command.Has(each.process)},
                                 {"start_ns", each.range.start},
                                 {"end_ns", each.range.end},
                                 {"ns", each.time},
                                 {"alone_ns", each.alone},
                                 {"path_ns", SpentToJson(each.spent)}});
  }
  for (const ProgramTotal& program : command.programs)
    json["programs"].push_back({{"program", program.name},
                                {"processes", program.processes},
                                {"ns", program.on_path},
                                {"cpu_ns", program.running}});
  for (const CoreStretch& stretch : command.stretches)
    json["stretches"].push_back(CoreUseToJson(stretch.use));
  return json;
}

}  // namespace stallscope

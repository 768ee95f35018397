#include <fmt/core.h>

#include "analysis/basics/overview.h"
#include "base/text.h"
#include "cli/command_set.h"
#include "cli/report.h"
#include "cli/rows.h"
#include "report/concurrency_tables.h"
#include "report/concurrency_text.h"

namespace stallscope::cli {
namespace {

using concurrency::Report;
using concurrency::Scope;
using concurrency::Subject;

struct ConcurrencyOptions {
  std::string table = "threads";
  std::optional<int64_t> pid;
  std::vector<std::string> tids;
  std::string state;
  std::optional<int64_t> buckets;
  std::optional<int64_t> noise;
  bool just_my_code = false;
};

std::string CheckOptions(const ConcurrencyOptions& options) {
  constexpr int64_t kMostBuckets = 1'000'000;
  for (const std::string& tid : options.tids) {
    if (!ParseNumber<int32_t>(tid))
      return fmt::format("--tid: \"{}\" is not a thread's number", Printable(tid));
  }
  if (options.buckets && (*options.buckets < 1 || *options.buckets > kMostBuckets))
    return "--buckets: give a number from 1 to 1000000";
  if (options.noise > 99) return "--noise: give a percentage from 0 to 99";
  if (options.buckets && options.table != "utilization") return "--buckets goes with --table utilization";
  if ((options.noise || options.just_my_code) && options.table != "profile")
    return "--noise and --just-my-code go with --table profile";
  if (!options.state.empty() && options.table != "profile" && options.table != "segments")
    return "--state goes with --table profile or segments";
  return {};
}

std::vector<ThreadId> ThreadsNumbered(const Trace& trace, const Subject& subject, const std::string& tid) {
  std::vector<ThreadId> threads;
  for (const ThreadId thread : subject.threads) {
    if (trace.TidOf(thread) == ParseNumber<int32_t>(tid)) threads.push_back(thread);
  }
  return threads;
}

// One thread of no known process is taken alone, so that the GPU jobs are its own.
Result<size_t> ChooseSubject(const Trace& trace, const std::vector<Subject>& subjects,
                             const ConcurrencyOptions& options) {
  if (subjects.empty()) return Error{"the trace names no process or thread"};
  if (!options.pid && options.tids.empty()) return LikeliestSubject(trace, subjects);
  std::optional<size_t> chosen;
  for (size_t index = 0; index < subjects.size(); ++index) {
    const Subject& subject = subjects[index];
    const bool has_all = std::ranges::all_of(
        options.tids, [&](const std::string& tid) { return !ThreadsNumbered(trace, subject, tid).empty(); });
    if (!has_all || (options.pid && trace.PidOf(subject.process) != options.pid)) continue;
    if (!chosen || (subject.is_lone_thread && subjects[*chosen].key == "unrecorded")) chosen = index;
  }
  if (chosen) return *chosen;
  return Error{fmt::format("{}; --table processes lists those that there are",
                           options.tids.empty() ? fmt::format("no process has the number {}", *options.pid)
                           : options.pid        ? fmt::format("no process {} has those threads", *options.pid)
                                                : "no one process has those threads")};
}

Report MakeReport(const Scope& scope, const ConcurrencyOptions& options) {
  constexpr int64_t kUsualBuckets = 20;
  std::optional<concurrency::State> state;
  for (const concurrency::StateName& name : concurrency::kStates) {
    if (name.key == options.state) state = name.state;
  }
  if (options.table == "utilization")
    return ReportUtilization(scope, options.buckets.value_or(kUsualBuckets));
  if (options.table == "states") return ReportStates(scope);
  if (options.table == "segments") return ReportSegments(scope, state);
  if (options.table == "gpu") return ReportGpuJobs(scope);
  if (options.table == "disk") return ReportDiskOperations(scope);
  if (options.table == "cores") return ReportCores(scope);
  if (options.table == "threads") return ReportThreads(scope);
  concurrency::ProfileOptions profile{.just_my_code = options.just_my_code};
  if (state) profile.state = *state;
  if (options.noise) profile.noise_percent = static_cast<double>(*options.noise);
  return ReportProfile(scope, profile);
}

void Note(const std::string& text) {
  if (!text.empty()) fmt::print(stderr, "{}\n", Printable(text));
}

Status Print(const Arguments& arguments, const Report& report) {
  if (report.rows.empty()) Note(report.why_empty);
  return PrintRows(arguments, [&](const SqlSink& sink) -> Status {
    std::vector<std::string> keys;
    keys.reserve(report.columns.size());
    for (const Report::Column& column : report.columns) keys.push_back(column.key);
    sink.on_columns(keys);
    for (const Report::Row& row : report.rows) sink.on_row(row.cells);
    return Done{};
  });
}

Status RunConcurrency(const Arguments& arguments, const ConcurrencyOptions& options) {
  const auto opened = OpenTrace(arguments);
  if (!opened) return opened.error();
  const Trace& trace = **opened;
  const Result<TimeRange> range = ChooseRange(trace, arguments.from, arguments.to);
  if (!range) return FailOn(trace, range.error());
  const std::vector<Subject> subjects = concurrency::ListSubjects(trace);
  if (options.table == "processes") {
    WarnOfProblems(trace);
    return Print(arguments, ReportSubjects(trace, subjects));
  }
  const Result<size_t> chosen = ChooseSubject(trace, subjects, options);
  if (!chosen) return FailOn(trace, chosen.error());
  WarnOfProblems(trace);
  const Subject& subject = subjects[*chosen];
  Note("Process: " + subject.label);

  Scope scope{BuildActivity(*opened, subject), range->ClippedTo(trace.info.range)};
  for (const ThreadId thread : subject.threads) {
    const auto is_it = [&](const std::string& tid) {
      return trace.TidOf(thread) == ParseNumber<int32_t>(tid);
    };
    if (options.tids.empty() || std::ranges::any_of(options.tids, is_it)) scope.threads.push_back(thread);
  }
  const Report report = MakeReport(scope, options);
  if (options.table == "utilization") {
    Note(WhyNoCpuActivity(*scope.activity, scope.range));
    Note(WhyNoGpuActivity(*scope.activity, scope.range));
  } else if (!report.rows.empty() && options.table != "gpu" && options.table != "disk" &&
             options.table != "cores") {
    Note(concurrency::WhyWaitsAreVague(trace));
  }
  return Print(arguments, report);
}

}  // namespace

void AddConcurrencyCommands(CommandSet& commands) {
  const auto options = std::make_shared<ConcurrencyOptions>();
  CommandOptions command = commands.Add(
      "concurrency", [options](const Arguments& arguments) { return RunConcurrency(arguments, *options); },
      "Show how one process used the cores and the GPU, and why its threads waited",
      "trace.dat --pid 1234 --table profile --state synchronization");
  command.Choice(
      "--table", options->table,
      {"processes", "utilization", "states", "threads", "segments", "profile", "gpu", "disk", "cores"},
      "Which table to print (default: threads)");
  command.Count("--pid", options->pid, "The process (default: the recorded program, or else the busiest)");
  command.Texts("--tid", "N", options->tids, "Only this thread; may be repeated");
  command.Range();
  std::vector<std::string> states;
  states.reserve(concurrency::kStates.size());
  for (const concurrency::StateName& name : concurrency::kStates) states.emplace_back(name.key);
  command.Choice("--state", options->state, states, "For segments, and for profile (default: execution)");
  command.Count("--buckets", options->buckets, "For utilization: how many rows (default: 20)");
  command.Count("--noise", options->noise, "For profile: leave out rows under this percentage (default: 2)");
  command.Flag("--just-my-code", options->just_my_code,
               "For profile: of the system's frames, keep only those that the program calls");
  command.RowFormat();
  command.Check([options] { return CheckOptions(*options); });
}

}  // namespace stallscope::cli

// `record` and `save`: signals, the status line, and the report.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/report.h"
#include "cli/self_test.h"
#include "record/signals.h"
#include "report/loss_text.h"

namespace stallscope::cli {
namespace {

record::Controls signalled_controls;

// Standard error, where one line is kept up to date on a terminal. It may be closed, and that stops nothing.
class StatusLine {
 public:
  void Say(std::string_view text) {
    Clear();
    try {
      fmt::print(stderr, "{}\n", Printable(text));
    } catch (const std::system_error&) {
      on_terminal_ = false;
    }
  }

  void Show(const record::Progress& progress, const record::Options& options) {
    // In a log: after 1 s, then ever more seldom, and soon after any new loss.
    const Duration pause =
        on_terminal_
            ? kSecond / 4
            : (progress.lost > shown_.lost ? kSecond : std::clamp(shown_.elapsed, kSecond, 600 * kSecond));
    if (progress.elapsed - shown_.elapsed < pause) return;
    shown_ = progress;
    const std::string line = record::DescribeProgress(progress, options);
    if (!on_terminal_) return Say(line);
    width_ = std::max(width_, line.size());
    std::fputs(fmt::format("\r{:{}}", line, width_).c_str(), stderr);
  }

  void Clear() {
    if (width_ > 0) std::fputs(fmt::format("\r{:{}}\r", "", std::exchange(width_, 0)).c_str(), stderr);
  }

 private:
  bool on_terminal_ = IsTerminal(stderr);
  size_t width_ = 0;  // Spaces erase it, since Windows' console takes no escapes unless asked.
  record::Progress shown_;
};

std::string Greeting(const record::Options& options) {
  std::string end = "Ctrl+C";
  if (options.duration) end += " or " + FormatDuration(*options.duration);
  if (options.pid || !options.command.empty())
    end +=
        " or the end of " + (options.pid ? fmt::format("process {}", *options.pid) : options.command.front());
  if (!options.ring_bytes) return fmt::format("Recording to {} until {}.", options.output.string(), end);
  return fmt::format("Recording to a ring of {} until {}. To save it: \"stallscope save\"{}.",
                     FormatBytes(*options.ring_bytes), end, record::OtherWaysToSave(options));
}

void PrintOutcome(const record::Options& options, const record::Outcome& outcome,
                  const std::vector<record::Saved>& files) {
  TextTable table;
  for (const record::Saved& file : files) {
    table.Add({"File", fmt::format("{} ({}{})", file.path.string(), FormatBytes(file.bytes),
                                   file.reason.empty() ? "" : "; " + file.reason)});
  }
  table.Add({"Length", FormatDuration(outcome.totals.elapsed)});
  table.Add({"Events", FormatCount(outcome.totals.events)});
  table.Add({"Lost", LossSummary(Loss{outcome.totals.lost, outcome.totals.lost_by_recorder})});
  if (outcome.command_status)
    table.Add({"Command",
               fmt::format("{} ended with status {}", options.command.front(), *outcome.command_status)});
  table.Print();
}

Json OutcomeToJson(const record::Outcome& outcome, const std::vector<record::Saved>& files) {
  Json report{{"files", Json::array()},
              {"duration_ns", outcome.totals.elapsed},
              {"events", outcome.totals.events},
              {"lost_events", outcome.totals.lost},
              {"command_status", outcome.command_status ? Json(*outcome.command_status) : Json()}};
  for (const record::Saved& file : files) {
    report["files"].push_back({{"path", ValidUtf8(file.path.string())},
                               {"bytes", file.bytes},
                               {"reason", file.reason.empty() ? Json() : Json(ValidUtf8(file.reason))}});
  }
  return report;
}

}  // namespace

Status RunRecord(const Arguments& arguments) {
  record::Options options = arguments.recording;
  record::HandleSignals(signalled_controls);
  if (arguments.self_test) return RunSelfTest(options, signalled_controls, arguments.json);
  if (options.output.empty()) options.output = record::DefaultOutput({});
  options.command_prints_to_stderr = arguments.json;
  StatusLine status;
  std::vector<record::Saved> files;
  const Result<record::Outcome> outcome = record::Record(
      options, signalled_controls,
      {.on_started = [&] { status.Say(Greeting(options)); },
       .on_progress = [&](const record::Progress& progress) { status.Show(progress, options); },
       .on_saved =
           [&](const record::Saved& saved) {
             files.push_back(saved);
             if (!saved.reason.empty())
               status.Say(fmt::format("Saved {} ({}).", saved.path.string(), saved.reason));
           },
       .on_warning = [&](const std::string& text) { status.Say("warning: " + text); }});
  status.Clear();
  if (!outcome) return outcome.error();
  if (arguments.json) {
    fmt::print("{}\n", JsonText(OutcomeToJson(*outcome, files), 2));
  } else {
    PrintOutcome(options, *outcome, files);
  }
  if (!outcome->command_was_stopped) *arguments.exit_status = outcome->command_status.value_or(0);
  return Done{};
}

Status RunSave(const Arguments& arguments) {
  const Result<std::vector<std::string>> files = record::SaveRings(arguments.recording.pid);
  if (!files) return files.error();
  Json report{{"files", Json::array()}};
  for (const std::string& file : *files) {
    report["files"].push_back({{"path", ValidUtf8(file)}});
    if (!arguments.json) fmt::print("{}\n", Printable(file));
  }
  if (arguments.json) fmt::print("{}\n", JsonText(report, 2));
  return Done{};
}

}  // namespace stallscope::cli

// `record` and `save`: signals, the status line, and the report.
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/report.h"

namespace stallscope::cli {
namespace {

record::Controls controls;

// Handlers, not SIG_IGN, so that the launched command gets the usual ones back.
void HandleSignals() {
  const auto handle = [](int signal, void (*handler)(int)) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) return;  // Under nohup.
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  };
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT})
    handle(signal, [](int) { controls.stop = true; });
  handle(SIGUSR1, [](int) { controls.save = true; });
  for (const int signal : {SIGPIPE, SIGXFSZ}) handle(signal, [](int) {});
}

// Standard error, where one line is kept up to date on a terminal. It may be closed, and that stops nothing.
class StatusLine {
 public:
  void Say(std::string_view text) {
    Clear();
    std::fputs((Printable(text) + "\n").c_str(), stderr);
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
    std::fputs(("\r" + line + "\033[K").c_str(), stderr);
    is_shown_ = true;
  }

  void Clear() {
    if (std::exchange(is_shown_, false)) std::fputs("\r\033[K", stderr);
  }

 private:
  bool on_terminal_ = IsTerminal(stderr);
  bool is_shown_ = false;
  record::Progress shown_;
};

std::string Greeting(const record::Options& options) {
  std::string end = "Ctrl+C";
  if (options.duration) end += " or " + FormatDuration(*options.duration);
  if (options.pid || !options.command.empty())
    end +=
        " or the end of " + (options.pid ? fmt::format("process {}", *options.pid) : options.command.front());
  if (!options.ring_bytes) return fmt::format("Recording to {} until {}.", options.output.string(), end);
  return fmt::format(
      "Recording to a ring of {} until {}. To save it: \"stallscope save\"{} or {}kill -USR1 {}.",
      FormatBytes(*options.ring_bytes), end,
      options.hotkey && std::getenv("DISPLAY") != nullptr ? fmt::format(", {}", record::kHotkey) : "",
      std::getenv("SUDO_UID") != nullptr ? "sudo " : "", getpid());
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
  table.Add({"Lost", outcome.totals.lost == 0
                         ? "none"
                         : fmt::format("{}; record or mark less, or give the kernel a larger --buffer",
                                       FormatCount(outcome.totals.lost))});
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
  if (options.output.empty()) options.output = record::DefaultOutput({});
  options.command_prints_to_stderr = arguments.json;
  HandleSignals();
  StatusLine status;
  std::vector<record::Saved> files;
  const Result<record::Outcome> outcome = record::Record(
      options, controls,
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

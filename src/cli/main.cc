// The command line: parses it, runs one command, and turns the outcome into an exit status.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <filesystem>
#include <map>

#include "base/demo_trace.h"
#include "base/system.h"
#include "base/text.h"
#include "cli/command_set.h"
#include "cli/command_tree.h"
#include "cli/options.h"

namespace stallscope::cli {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;
constexpr int kSmallestPicture = 64;
constexpr int kLargestPicture = 16384;

class CommandLine : public CommandSet {
 public:
  explicit CommandLine(const std::vector<std::string>& words) {
    app_.allow_windows_style_options(false);  // A path may start with a slash there too.
    app_.set_version_flag("--version", kVersion);
    std::string demo = Printable(FindDemoTrace().value_or("game.etl").string());
    if (demo.find(' ') != std::string::npos) demo = '"' + demo + '"';
    app_.footer(
        fmt::format("Example:\n  stallscope explain {}\n\n\"stallscope FILE...\" opens the viewer. "
                    "\"stallscope COMMAND --help\" describes a command.",
                    demo));
    app_.require_subcommand(1);
    AddRecord(words);
    AddInfo();
    AddEventCommands(*this);
    AddSql();
    AddExplain();
    AddFrames();
    AddCriticalPath();
    AddWhatIf();
    AddDiff();
    AddFleetCommand(*this);
    AddTableCommands(*this);
    AddConcurrencyCommands(*this);
    AddStackCommands(*this);
    AddObjectCommands(*this);
    AddExportCommand(*this);
    AddRender();
    AddView();
    AddSelfDescriptions();
  }

  CommandOptions Add(const char* name, const Runner& run, const char* description,
                     const char* example) override {
    return {AddCommand(name, run, kOneFile, description, example), arguments_};
  }

  CommandOptions AddWithoutFile(const char* name, const Runner& run, const char* description,
                                const char* example) override {
    return {AddCommand(name, run, kNoFile, description, example), arguments_};
  }

  int Run(std::vector<std::string> words) {
    if (words.empty()) words = {"--help"};
    if (!words.front().starts_with('-') && !commands_.contains(words.front())) {
      std::error_code ignored;
      if (!std::filesystem::exists(words.front(), ignored) &&
          words.front().find_first_of("./") == std::string::npos) {
        return WrongUsage(fmt::format("\"{}\" is neither a command nor a file", words.front()));
      }
      words.insert(words.begin(), "view");
    }
    const std::string command = commands_.contains(words.front()) ? words.front() : "";
    std::ranges::reverse(words);  // As CLI11 takes them.
    try {
      app_.parse(words);
      CheckCombinations(command);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      return WrongUsage(error.what(), command);
    }
    for (std::vector<std::string>* names : {&arguments_.before, &arguments_.after, &merged_files_})
      *names = ExpandWildcards(*names);
    arguments_.files.insert(arguments_.files.end(), merged_files_.begin(), merged_files_.end());
    const Status status = commands_.at(app_.get_subcommands().front()->get_name())(arguments_);
    if (!status)
      return lacks_option_ ? WrongUsage(status.error().message, command) : Fail(status.error().message);
    if (std::fflush(stdout) != 0) return Fail("cannot write the output");
    return exit_status_;
  }

  static int Fail(std::string_view message) {
    fmt::print(stderr, "stallscope: {}\n", Printable(message));
    return kFailed;
  }

 private:
  static constexpr const char* kVersion = "stallscope " STALLSCOPE_VERSION;
  enum Files : uint8_t { kNoFile, kOneFile, kSomeFiles, kAnyFiles };

  static int WrongUsage(std::string_view message, const std::string& command = {}) {
    Fail(fmt::format("{}; see stallscope {}--help", message, command.empty() ? "" : command + " "));
    return kWrongUsage;
  }

  CLI::App& AddCommand(const char* name, const Runner& run, Files files, const char* description,
                       const char* example) {
    commands_[name] = run;
    CLI::App& command = *app_.add_subcommand(name, description);
    command.footer(fmt::format("Example:\n  stallscope {} {}", name, example));
    command.set_version_flag("--version", kVersion);
    if (files != kAnyFiles) command.add_flag("--json", arguments_.json, "Print one JSON document");
    if (files == kNoFile) return command;
    CLI::Option* positional =
        files == kOneFile
            ? command.add_option_function<std::string>(
                  "FILE", [this](const std::string& file) { arguments_.files = {file}; }, "A trace")
            : command.add_option_function<std::vector<std::string>>(
                  "FILE", [this](const auto& names) { arguments_.files = ExpandWildcards(names); },
                  "The files of one capture");
    positional->required(files != kAnyFiles)->type_name("");
    command.add_option("--with", merged_files_, "Merge another file of the same capture")
        ->type_name("FILE")
        ->allow_extra_args(false);
    return command;
  }

  void AddRange(CLI::App& command) { CommandOptions(command, arguments_).Range(); }
  void AddPart(CLI::App& command) {
    AddTime(command, "--from", arguments_.from,
            "Load an ETL or a trace.dat only from here, counted from its start: 1.5s");
    AddTime(command, "--to", arguments_.to, "Load it only up to here");
    command.callback([this] { arguments_.loads_part = true; });
  }
  void AddRowFormat(CLI::App& command) { CommandOptions(command, arguments_).RowFormat(); }

  CLI::Option* AddZone(CLI::App& command, const char* description) {
    CLI::Option* zone = command.add_option_function<std::string>(
        "--zone", [this](const std::string& name) { arguments_.zone = name; }, description);
    AddCount(command, "--nth", arguments_.nth,
             "Which zone of that name, counted from 0 (default: the longest)")
        ->needs(zone);
    return zone->type_name("NAME");
  }

  CLI::Option* AddFrameZone(CLI::App& command) {
    return command
        .add_option_function<std::string>(
            "--frames", [this](const std::string& name) { arguments_.frames.zone = name; },
            "Each zone of this name is a frame, or from each such mark to the next (default: presents and "
            "flips)")
        ->type_name("ZONE");
  }

  void AddFrameOptions(CLI::App& command) {
    AddFrameZone(command);
    AddTime(command, "--budget", arguments_.frames.budget,
            "A frame is late if it takes longer (default: if it stands out from its neighbours)");
  }

  void AddRequests(CLI::App& command) {
    command.add_flag("--requests", arguments_.frames.requests,
                     "Take a server's requests for the frames; with --frames, each such zone is one");
  }

  void AddPictureOptions(CLI::App& command) {
    AddRange(command);
    CLI::Option* zone = AddZone(command, "Show the critical path of the zone with this name");
    AddCount(command, "--frame", arguments_.frame, "Show the path of the frame with this number, from 0")
        ->excludes(zone);
    AddFrameOptions(command);
    AddRequests(command);
    AddCount(command, "--level", arguments_.level,
             "Display level: 1 shows few threads, 6 all (default: those that matter)")
        ->check(CLI::Range(1, 6).description(""));
    command.add_option("--theme", arguments_.theme, "Colours")
        ->check(CLI::IsMember({"light", "dark"}))
        ->type_name("");
  }

  void AddRecord(const std::vector<std::string>& words) {
    AddRecordOptions(
        AddCommand(
            "record", RunRecord, kNoFile,
            record::kUsesEtw ? "Record the whole system, to a file or a ring (has not yet run on Windows)"
                             : "Record the whole system, to a file or to a ring in memory",
            record::kUsesEtw
                ? "-o game.etl -- game.exe\n  stallscope record --ring 256M --save-when Frame=25ms --pid 1234"
                : "-o game.dat -- ./game\n  stallscope record --ring 256M --save-when Frame=25ms --pid 1234"),
        words, arguments_.recording, arguments_.self_test);
    AddCount(AddCommand("save", RunSave, kNoFile,
                        "Save the ring of a running recorder, which keeps recording", "--pid 1234"),
             "--pid", arguments_.recording.pid, "Only the recorder with this pid (default: all of yours)")
        ->type_name("PID");
  }

  void AddInfo() {
    AddPart(AddCommand("info", RunInfo, kSomeFiles, "Summarise a trace, with its problems and what it lacks",
                       "kernel.etl user.etl"));
  }

  void AddSql() {
    CLI::App& command = AddCommand(
        "sql", RunSqlCommand, kOneFile, "Query a trace with SQLite",
        "game.etl \"SELECT name, count(*), max(dur) FROM zones GROUP BY name\"\n"
        "  stallscope sql game.etl \"SELECT frame, kind, thread, ns FROM causes WHERE rank = 0\"\n\n"
        "Tables and columns:\n  stallscope sql game.etl \"SELECT name FROM sqlite_master\"\n"
        "  stallscope sql game.etl \"PRAGMA table_info(sched)\"");
    command.add_option("QUERY", arguments_.query, "SQL; times are in nanoseconds")->required()->type_name("");
    AddFrameOptions(command);
    AddRequests(command);
    AddPart(command);
    CommandOptions(command, arguments_).SymbolPath();
    AddRowFormat(command);
    command
        .add_flag("--arrays", arguments_.arrays,
                  "For programs: print a JSON array on each line, with the names, the types, then each row")
        ->excludes("--json", "--format");
  }

  void AddExplain() {
    CLI::App& command = AddCommand(
        "explain", RunExplain, kSomeFiles, "Say what limits the frames, and why each late one was late",
        "game.etl\n  stallscope explain game.dat --frames Frame --budget 8ms -o report.html");
    AddFrameOptions(command);
    AddRequests(command);
    AddPart(command);
    CommandOptions(command, arguments_).SymbolPath();
    command.add_flag("--all", arguments_.all, "List every cause and every late frame");
    command
        .add_option("-o,--output", arguments_.output, "Also write the report as one HTML page, with pictures")
        ->type_name("PAGE")
        ->check([](const std::string& name) { return name.empty() ? "the name is empty" : ""; });
    CommandOptions(command, arguments_).Force();
  }

  void AddFrames() {
    CLI::App& command =
        AddCommand("frames", RunFrames, kOneFile,
                   "List the frames; CSV and JSON have PresentMon's columns too", "game.etl --format csv");
    AddFrameOptions(command);
    AddRequests(command);
    AddPart(command);
    AddRowFormat(command);
  }

  void AddWhatIf() {
    CLI::App& command =
        AddCommand("what-if", RunWhatIf, kOneFile,
                   "Predict the length of a zone or a command if some work were faster or slower",
                   "game.dat --zone Frame --nth 100 --scale Physics=0.5 gfx=0.8\n  stallscope what-if "
                   "build.dat --scale cc1plus=0.5");
    AddZone(command, "Predict the zone with this name (default: the recorded command)");
    AddPart(command);
    const auto parse = [this](const std::vector<std::string>& texts) {
      constexpr double kLargestFactor = 1e6;
      for (const std::string& text : texts) {
        const size_t equals = text.rfind('=');
        const double factor = equals == 0 || equals == std::string::npos
                                  ? -1
                                  : ParseNumber<double>(text.substr(equals + 1)).value_or(-1);
        if (!(factor >= 0 && factor <= kLargestFactor))
          throw CLI::ValidationError(
              "--scale",
              fmt::format("\"{}\" is not NAME=FACTOR with a factor from 0 to 1000000, such as Physics=0.5",
                          text));
        arguments_.scales.push_back({text.substr(0, equals), factor});
      }
    };
    command
        .add_option_function<std::vector<std::string>>(
            "--scale", parse,
            "Multiply the length of these zones or processes; or of the GPU jobs with this name or on this "
            "queue; or of "
            "this thread's work")
        ->type_name("NAME=FACTOR")
        ->required();
  }

  void AddDiff() {
    CLI::App& command = AddCommand("diff", RunDiff, kNoFile,
                                   "Compare the frames, requests or commands of some runs with those of "
                                   "others; exits with 3 on a regression",
                                   "--before main-*.dat --after branch-*.dat --frames Frame");
    command.add_option("--before", arguments_.before, "One trace for each run; three or more show the noise")
        ->type_name("FILE")
        ->required();
    command.add_option("--after", arguments_.after, "The runs to judge")->type_name("FILE")->required();
    AddRequests(command);
    CommandOptions(command, arguments_)
        .Choice("--format", arguments_.format, {"table", "markdown", "json"},
                "How to print the report; markdown is for a pull request (default: table)");
    AddFrameOptions(command);
  }

  void AddCriticalPath() {
    CLI::App& command =
        AddCommand("critical-path", RunCriticalPath, kOneFile,
                   "Explain why a command, a zone, a frame or a stretch of a thread took as long as it did",
                   "build.dat\n  stallscope critical-path game.etl --zone MainLoop\n  stallscope "
                   "critical-path trace.dat --tid 1234 --from 1.5s --to 1.55s");
    CLI::Option* zone = AddZone(command, "Explain the zone with this name");
    AddCount(command, "--tid", arguments_.tid, "Explain this thread, between --from and --to");
    AddRange(command);
    CLI::Option* frame =
        AddCount(command, "--frame", arguments_.frame, "Explain the frame with this number, counted from 0");
    AddFrameOptions(command);
    AddRequests(command);
    for (const char* name : {"--frames", "--budget", "--requests"}) command.get_option(name)->needs(frame);
    CommandOptions(command, arguments_).SymbolPath();
    frame->excludes("--tid");
    zone->excludes("--tid", "--frame");
    command.callback([this] { arguments_.loads_part = !arguments_.tid; });
    command.add_flag("--all", arguments_.all, "List every segment and hand-over");
  }

  void AddRender() {
    CLI::App& command =
        AddCommand("render", RunRender, kOneFile, "Draw the timeline to an SVG or PNG file; needs no display",
                   "game.etl -o stall.png --zone MainLoop --size 1600x900");
    command.add_option("-o,--output", arguments_.output, "The picture: NAME.svg or NAME.png")
        ->required()
        ->type_name("PICTURE")
        ->check([](const std::string& name) {
          const std::filesystem::path extension = std::filesystem::path(name).extension();
          return extension == ".svg" || extension == ".png" || extension == ".SVG" || extension == ".PNG"
                     ? ""
                     : "the name must end in .svg or .png";
        });
    CommandOptions(command, arguments_).Force();
    const auto parse_size = [this](const std::string& text) {
      const auto [width, height] = SplitOnce(text, 'x');
      arguments_.width = ParseNumber<int>(width).value_or(0);
      arguments_.height = ParseNumber<int>(height).value_or(0);
      if (std::min(arguments_.width, *arguments_.height) < kSmallestPicture ||
          std::max(arguments_.width, *arguments_.height) > kLargestPicture) {
        throw CLI::ValidationError("--size", fmt::format("write it as 1600x900, each from {} to {}",
                                                         kSmallestPicture, kLargestPicture));
      }
    };
    command
        .add_option_function<std::string>("--size", parse_size,
                                          "In pixels (default: 1600 wide, and as tall as its lanes)")
        ->type_name("WxH");
    AddPictureOptions(command);
  }

  void AddView() {
    AddPictureOptions(AddCommand("view", RunView, kAnyFiles, "Open the viewer", "game.etl --zone MainLoop"));
  }

  void AddSelfDescriptions() {
    using Writer = std::string (*)(const CommandTree&);
    static const std::map<std::string, Writer> shells{
        {"bash", BashCompletion}, {"fish", FishCompletion}, {"zsh", ZshCompletion}};
    const auto print = [this](Writer write) -> Status {
      fmt::print("{}", write(TreeOf(app_)));
      return Done{};
    };
    CLI::App& completion = AddCommand(
        "completion", [=, this](const Arguments&) { return print(shells.at(shell_)); }, kNoFile,
        "Print a script that makes a shell complete commands and options",
        "fish >~/.config/fish/completions/stallscope.fish");
    completion.remove_option(completion.get_option("--json"));
    completion.add_option("SHELL", shell_, "Which shell")
        ->required()
        ->check(CLI::IsMember(shells))
        ->type_name("");
    AddCommand(
        "man-commands", [=](const Arguments&) { return print(CommandsInRoff); }, kNoFile,
        "For the build: print the manual page's section on the commands", "")
        .group("");
  }

  void CheckCombinations(const std::string& command) const {
    if (arguments_.to && (*arguments_.to < arguments_.from.value_or(0) ||
                          (*arguments_.to == arguments_.from.value_or(0) && command != "events"))) {
      throw CLI::ValidationError("--to must be later than --from");
    }
    if (arguments_.recording.requests && !arguments_.recording.pid && arguments_.recording.command.empty())
      throw CLI::ValidationError("--requests needs a server: give its command after --, or its --pid");
    if (arguments_.recording.duration && *arguments_.recording.duration <= 0)
      throw CLI::ValidationError("--duration must be more than 0");
    if (arguments_.frames.budget && *arguments_.frames.budget <= 0)
      throw CLI::ValidationError("--budget must be more than 0");
  }

  CLI::App app_{"Stallscope finds out why something was late, from a system-wide trace.", "stallscope"};
  int exit_status_ = 0;
  bool lacks_option_ = false;
  Arguments arguments_{.exit_status = &exit_status_, .lacks_option = &lacks_option_};
  std::vector<std::string> merged_files_;
  std::string shell_;
  std::map<std::string, Runner> commands_;
};

}  // namespace

void CommandOptions::Flag(const char* name, bool& value, const char* description) {
  command_.add_flag(name, value, description);
}

void CommandOptions::Text(const char* name, const char* type, std::optional<std::string>& value,
                          const char* description) {
  command_
      .add_option_function<std::string>(
          name, [&value](const std::string& text) { value = text; }, description)
      ->type_name(type);
}

void CommandOptions::Texts(const char* name, const char* type, std::vector<std::string>& values,
                           const char* description) {
  command_.add_option(name, values, description)->type_name(type)->allow_extra_args(false);
}

void CommandOptions::Choice(const char* name, std::string& value, const std::vector<std::string>& choices,
                            const char* description) {
  command_.add_option(name, value, description)->check(CLI::IsMember(choices))->type_name("");
}

void CommandOptions::Count(const char* name, std::optional<int64_t>& value, const char* description) {
  AddCount(command_, name, value, description);
}

void CommandOptions::Time(const char* name, std::optional<Duration>& value, const char* description) {
  AddTime(command_, name, value, description);
}

void CommandOptions::Check(const std::function<std::string()>& check) {
  command_.callback([check] {
    if (const std::string message = check(); !message.empty()) throw CLI::ValidationError(message);
  });
}

void CommandOptions::Range() {
  Time("--from", arguments_.from, "Start here, counted from the start of the trace: 1.5s, 20ms");
  Time("--to", arguments_.to, "End here");
}

void CommandOptions::SymbolPath() {
  Texts("--symbol-path", "PATH", arguments_.symbol_path,
        "Folders, srv*CACHE*URL and debuginfod*URL, parted by semicolons; before _NT_SYMBOL_PATH");
  Flag("--download", arguments_.download, "Ask the servers in the symbol path and in DEBUGINFOD_URLS");
}

void CommandOptions::Force() {
  Flag("--force", arguments_.force, "Let -o replace a file that is no earlier output of this kind");
}

void CommandOptions::RowFormat() {
  Choice("--format", arguments_.format, {"table", "csv", "json"}, "How to print the rows (default: table)");
}

}  // namespace stallscope::cli

int main(int count, char** words) {
  using stallscope::cli::CommandLine;
  stallscope::SetUpStandardStreams();
  try {
    const std::vector<std::string> arguments(words + 1, words + count);
    return CommandLine(arguments).Run(arguments);
  } catch (const std::bad_alloc&) {
    std::fputs("stallscope: there is not enough memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "stallscope: %s\n", error.what());  // fmt throws if the output cannot be written.
  }
  return stallscope::cli::kFailed;
}

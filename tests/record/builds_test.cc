// Whole commands on the real kernel. The work is given in CPU time, so other load changes no answer here.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "running.h"

namespace stallscope::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Builds : public BpfRecording {
 protected:
  // In the scratch folder, with stallscope and sorter on the PATH.
  ProgramRun RunScript(const std::string& script) const {
    return RunProgram({"sh", "-ec",
                       R"(cd "$0"; PATH="$1:$1/test-programs:$PATH"; unset MAKEFLAGS; )" + script,
                       scratch.PathOf(""), std::filesystem::path(STALLSCOPE_PROGRAM).parent_path()});
  }

  json Explained(const std::string& command) const {
    const ProgramRun run = RunScript(
        fmt::format("stallscope record -o run.dat -- {} >&2; stallscope explain run.dat --json", command));
    EXPECT_EQ(run.status, 0) << run.err;
    return json::parse(run.out).at("command");
  }

  static double RunningMs(const json& command, const std::string& program, const json& subject) {
    double time = 0;
    for (const json& each : command["processes"]) {
      if (each["program"] == program && each["subject"] == subject)
        time += each["path_ns"]["running"].get<double>();
    }
    return time / kMs;
  }

  // The first block of shell commands under that heading.
  static std::string ExampleIn(const std::string& page, const std::string& heading) {
    const std::string text = ReadFile(SourcePath("docs/" + page));
    const std::string rest = text.substr(text.find("```sh\n", text.find("\n## " + heading)));
    return rest.substr(6, rest.find("\n```") - 6);
  }
};

TEST_F(Builds, TheSerialTailOfAMakeIsOnThePathAndAShortJobIsNot) {
  scratch.Write("Makefile",
                "all: long short\n\tsorter 200 tail.c\nlong:\n\tsorter 150 long.c\n\tsleep "
                "0.2\nshort:\n\tsorter 20 short.c\n");
  const json command = Explained("make -j2");
  EXPECT_GT(RunningMs(command, "sorter", "tail.c"), 150) << command;
  EXPECT_GT(RunningMs(command, "sorter", "long.c"), 100) << command;
  EXPECT_LT(RunningMs(command, "sorter", "short.c"), 5) << command;
  EXPECT_GT(command["path_ns"]["sleep"].get<double>() / kMs, 150);
  EXPECT_THAT(command["steps"].back().get<std::string>(), HasSubstr("sorter (tail.c)"));
  EXPECT_NEAR(command["stretches"].back()["wanted"].get<double>(), 1, 0.3);
}

TEST_F(Builds, TheSlowStageOfAPipelineIsNamed) {
  const json command = Explained("sh -c 'head -c 6000000 /dev/urandom | gzip -9 | cat >/dev/null'");
  EXPECT_GT(RunningMs(command, "gzip", nullptr), command["path_ns"]["running"].get<double>() / kMs / 2)
      << command;
  EXPECT_THAT(command["advice"].dump(), HasSubstr("gzip is the slowest stage"));
}

TEST_F(Builds, AChildThatEndsAtOnceKeepsItsArgumentsButNotItsEnvironment) {
  const TracePtr trace =
      Record({"--", "sh", "-c", "for i in 1 2 3 4 5; do WORD=hidden /bin/true file$i.c; done"});
  EXPECT_EQ(Query(*trace, "SELECT count(*) FROM processes WHERE command_line LIKE '/bin/true file_.c'"), "5");
}

// Perl's $0 overwrites the arguments and renames the process, as servers do.
TEST_F(Builds, AChildThatHidesItsArgumentsLeavesNoPasswordHoweverLongItLives) {
  const std::string script = scratch.Write("script", R"(for life in 0 0.5; do
  perl -e '$0 = "renamed"; select undef, undef, undef, shift' $life -c a.c -phidden -a hidden --pass hid.den \
      --token=hidden KEY=hidden me:hidden -x hidden --key -hidden
done)");
  const TracePtr trace = Record({"--", "sh", script});
  EXPECT_EQ(Query(*trace, "SELECT count(*) FROM processes WHERE command_line LIKE 'perl%hid%den%'"), "0");
  EXPECT_NE(Query(*trace,
                  "SELECT count(*) FROM processes WHERE command_line LIKE "
                  "'perl -e ? 0% -c a.c -p? -a ? --pass ? --token=? ? ? -x ? --key ?'"),
            "0");
}

TEST_F(Builds, TheManualsWalkThroughRuns) {
  const ProgramRun run = RunScript(ExampleIn("guides/build.md", "A walk-through"));
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_THAT(run.out, AllOf(HasSubstr("make took"), HasSubstr("sleep (0.3) slept for"),
                             HasSubstr("would take"), Not(HasSubstr("stalled"))));
}

TEST_F(Builds, TheManualsCheckForAPullRequestRuns) {
  scratch.Write("main", "#!/bin/sh\nsleep 0.01\n");
  scratch.Write("branch", "#!/bin/sh\nsleep 0.5\n");
  const ProgramRun run =
      RunScript("for side in main branch; do mv $side job; mkdir $side; install job $side/job; done\n" +
                ExampleIn("guides/ci.md", "In CI"));
  const std::string report = ReadFile(scratch.PathOf("report.md"));
  EXPECT_THAT(report, AllOf(HasSubstr("job took"), HasSubstr("| a sleep in sleep |"))) << run.err;
  // A machine that stalls may hide even this much.
  EXPECT_EQ(run.status, report.starts_with("**Regression") ? 3 : 0);
}

}  // namespace
}  // namespace stallscope::testing

// explain, critical-path, what-if and diff on whole commands whose answers are known by construction.
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "report/markdown.h"
#include "support/made_command.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

constexpr int32_t kRoot = MadeCommand::kRoot;
constexpr double kSlack = 1.5;  // Milliseconds: the moments between processes, and a slice of the cores' use.

// a.c takes 100 ms beside b.c's 300. c.c follows a.c for 100, and the link follows all.
MadeCommand BuildWithTail(double link = 400) {
  MadeCommand made(2, "make -j2");
  made.Start(0.1, 0, 102, 1, "cc -O2 -c src/b.c -o b.o");
  made.Start(0.2, 0, 101, 0, "cc -O2 -c src/a.c -o a.o");
  made.Exit(100, 0, kRoot);
  made.Start(100.1, 0, 103, 0, "cc -O2 -c src/c.c -o c.o");
  made.Exit(200, 0, kRoot);
  made.Switch(200.1, 0, 0);
  made.Exit(300, 1, kRoot);
  made.Start(300.1, 1, 104, 1, "ld -o app a.o b.o c.o");
  made.Exit(300 + link, 1, kRoot);
  made.Exit(300.1 + link, 1);
  return made;
}

// squeeze takes 10 ms for each of 40 pieces, and produce 2 ms to refill the pipe.
MadeCommand Pipeline() {
  MadeCommand made(2, "sh -c produce | squeeze");
  made.Start(0.1, 0, 101, 1, "produce");
  made.Start(0.2, 0, 102, 0, "squeeze -9");
  made.Switch(0.3, 0, 0);
  made.Wake(2, 1, 102);
  made.Switch(2.01, 0, 102);
  for (int piece = 1; piece < 39; ++piece) {
    made.Switch(10 * piece - 6, 1, 0);
    made.Wake(10 * piece + 2, 0, 101);
    made.Switch(10 * piece + 2.01, 1, 101);
  }
  made.Exit(384, 1, kRoot);
  made.Switch(384.1, 1, 0);
  made.Exit(402, 0, kRoot);
  made.Exit(402.1, 0);
  return made;
}

// Each runs for 10 ms after the one before.
MadeCommand Series(const std::vector<std::string>& command_lines) {
  MadeCommand made(2, "make");
  double now = 0;
  int32_t pid = kRoot;
  for (const std::string& line : command_lines) {
    made.Start(now + 0.1, 0, ++pid, 0, line);
    made.Exit(now += 10, 0, kRoot);
  }
  made.Exit(now + 0.1, 0);
  return made;
}

class Commands : public ::testing::Test {
 protected:
  std::string Write(MadeCommand&& made) {
    return scratch.Write(fmt::format("{}.dat", ++files_), made.Finish());
  }

  static ProgramRun Run(std::vector<std::string> words) {
    words.insert(words.begin(), BuiltPath("stallscope"));
    return RunProgram(words);
  }
  static json RunJson(std::vector<std::string> words, int status = 0) {
    words.emplace_back("--json");
    const ProgramRun run = Run(words);
    EXPECT_EQ(run.status, status) << run.err;
    return json::parse(run.out);
  }
  static double Ms(const json& nanoseconds) { return nanoseconds.get<double>() / kMs; }

  // "PROGRAM SUBJECT MILLISECONDS", to the nearest 5, for those with more than 2 ms.
  static std::vector<std::string> PathOf(const std::string& file) {
    std::vector<std::string> path;
    const json report = RunJson({"explain", file});
    for (const json& each : report.at("command").at("processes")) {
      if (Ms(each["ns"]) < 2.5) continue;
      path.push_back(fmt::format("{} {} {}", each["program"].get<std::string>(),
                                 each["subject"].is_null() ? "-" : each["subject"].get<std::string>(),
                                 5 * std::lround(Ms(each["ns"]) / 5)));
    }
    return path;
  }
  static std::string AdviceOn(const std::string& file) {
    return RunJson({"explain", file})["command"]["advice"].dump();
  }
  static double Predicted(const std::string& file, const std::string& scale) {
    return Ms(RunJson({"what-if", file, "--scale", scale})["predicted_ns"]);
  }

  ScratchFolder scratch;

 private:
  int files_ = 0;
};

TEST_F(Commands, ABuildHasItsPathInOrderAndItsSerialTail) {
  const std::string file = Write(BuildWithTail());
  EXPECT_THAT(PathOf(file), ElementsAre("cc b.c 300", "ld app 400"));
  const json report = RunJson({"explain", file});
  EXPECT_THAT(report["verdict"].get<std::string>(),
              AllOf(StartsWith("make took 700.1 ms"), HasSubstr("ld (app)")));
  EXPECT_THAT(report["late_frames"], ::testing::IsEmpty());
  const json& command = report["command"];
  EXPECT_THAT(command["steps"].get<std::vector<std::string>>(),
              ElementsAre(StartsWith("cc (b.c) ran for 299.9 ms."),
                          "ld (app) ran for 399.9 ms. Meanwhile 1.0 of 2 cores stood idle."));
  ASSERT_EQ(command["stretches"].size(), 2);
  EXPECT_NEAR(command["stretches"][0]["idle"].get<double>(), 0, 0.02);
  EXPECT_NEAR(Ms(command["stretches"][1]["start_ns"]) - Ms(command["start_ns"]), 200, kSlack);
  EXPECT_NEAR(command["stretches"][1]["idle"].get<double>(), 1, 0.02);
  EXPECT_THAT(command["advice"][0].get<std::string>(),
              HasSubstr("ld (app) was all that the command had to run"));
  EXPECT_EQ(command["programs"][1]["processes"], 3);
  EXPECT_NEAR(Ms(command["programs"][1]["cpu_ns"]), 500, kSlack);
}

TEST_F(Commands, CriticalPathWithNothingChosenIsTheCommandsAndHasNoStall) {
  const std::string file = Write(BuildWithTail());
  const json path = RunJson({"critical-path", file});
  Time reached = MadeCommand::kStart;
  for (const json& segment : path["segments"])
    EXPECT_EQ(segment["start_ns"], std::exchange(reached, segment["end_ns"]));
  EXPECT_EQ(reached, MadeCommand::TimeOf(700.102));  // Its last switch.
  EXPECT_EQ(path["segments"], RunJson({"critical-path", file, "--frame", "0"})["segments"]);
  EXPECT_THAT(Run({"critical-path", file}).out, AllOf(HasSubstr("cc (b.c)"), Not(HasSubstr("stalled"))));
}

TEST_F(Commands, WithoutABudgetItsCausesAreItsProgramsOnThePath) {
  const std::string file = Write(BuildWithTail());
  const json causes = RunJson({"explain", file})["command"]["causes"];
  const json rows = RunJson({"sql", file, "SELECT * FROM causes JOIN frames USING (frame) ORDER BY rank"});
  ASSERT_EQ(causes.size(), 2);
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(causes[0]["signature"], "cpu in ld");
  EXPECT_EQ(causes[1]["signature"], "cpu in cc");
  EXPECT_NEAR(Ms(causes[0]["ns"]), 400, kSlack);
  EXPECT_NEAR(Ms(causes[1]["ns"]), 300, kSlack);
  EXPECT_EQ(rows[1]["tid"], 102);
  for (const char* key : {"kind", "ns", "text"}) EXPECT_EQ(rows[1][key], causes[1][key]) << key;
  EXPECT_THAT(RunJson({"sql", file, "SELECT * FROM causes", "--budget", "1s"}), ::testing::IsEmpty());
  EXPECT_THAT(RunJson({"explain", file, "--budget", "0.1s"})["findings"].at(0)["advice"].get<std::string>(),
              Not(HasSubstr("another program")));
}

TEST_F(Commands, AFleetOfBuildsIsRankedWithoutABudget) {
  Write(BuildWithTail(100));
  Write(BuildWithTail(400));
  const ScratchFolder cache;
  const ProgramRun run = RunProgram({"env", "XDG_CACHE_HOME=" + cache.PathOf(""), BuiltPath("stallscope"),
                                     "fleet", scratch.PathOf(""), "--workers", "1", "--json"});
  ASSERT_EQ(run.status, 0) << run.err;
  const json causes = json::parse(run.out)["causes"];
  ASSERT_EQ(causes.size(), 2);
  EXPECT_EQ(causes[0]["signature"], "cpu in cc");
  EXPECT_EQ(causes[0]["traces"], 2);
  EXPECT_NEAR(Ms(causes[0]["excess_ns"]), 600, kSlack);
  EXPECT_NEAR(Ms(causes[1]["excess_ns"]), 500, kSlack);
  EXPECT_EQ(causes[1]["best_trace"], "2.dat");
}

// With work at 29 ms, a loop that polls for it would end after its first sleep, at 50 ms.
TEST_F(Commands, AScriptsLoopOfSleepsIsOneStepAndMayEndWithTheWorkBesideIt) {
  MadeCommand made(2, "sh poll.sh");
  made.Start(0.05, 0, 101, 1, "work");
  made.Exit(290, 1);
  for (int turn = 0; turn < 6; ++turn) {
    made.Start(50 * turn + 0.1, 0, 102 + turn, 0, "sleep 0.05");
    made.Switch(50 * turn + 0.2, 0, 0);
    made.WakeByTimer(50 * turn + 49.9, 0, 102 + turn);
    made.Exit(50 * turn + 50, 0, kRoot);
  }
  made.Start(300.1, 0, 110, 0, "last");
  made.Exit(330, 0, kRoot);
  made.Exit(330.1, 0);
  const std::string file = Write(std::move(made));
  const json report = RunJson({"explain", file});
  EXPECT_THAT(report["verdict"].get<std::string>(), HasSubstr("6 runs of sleep"));
  EXPECT_THAT(report["command"]["steps"].get<std::vector<std::string>>(),
              ElementsAre(StartsWith("6 processes of sleep slept"), StartsWith("last ran")));
  EXPECT_THAT(AdviceOn(file), HasSubstr("is sleep, in sleep (0.05)"));
  const json faster = RunJson({"what-if", file, "--scale", "work=0.1"});
  EXPECT_LE(Ms(faster["predicted_low_ns"]), 80);
  EXPECT_NEAR(Ms(faster["predicted_high_ns"]), 330, kSlack);
  EXPECT_NEAR(Ms(RunJson({"what-if", file, "--scale", "last=0.5"})["predicted_low_ns"]), 315, kSlack);
}

TEST_F(Commands, DiffOfRequestsNeverComparesTheCommandInstead) {
  const std::string file = Write(BuildWithTail());
  const ProgramRun run = Run({"diff", "--requests", "--before", file, "--after", file});
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("record --requests"));
}

TEST_F(Commands, ThePageHasThePathAndNamesStayText) {
  const std::string page = scratch.PathOf("report.html");
  ASSERT_EQ(Run({"explain", Write(Series({"<b>cc a.c"})), "-o", page}).status, 0);
  pugi::xml_document document;
  ASSERT_TRUE(document.load_file(page.c_str()));
  EXPECT_THAT(document.select_node("//ol[@id='command']/li").node().child_value(),
              StartsWith("<b>cc (a.c) ran"));
  EXPECT_FALSE(document.select_nodes("//svg").empty());
}

TEST_F(Commands, ThePageHasTheCommandWithoutItsSecrets) {
  const auto shown = [&](const std::string& command_line) {
    MadeCommand made(2, command_line);
    made.Exit(10, 0);
    const std::string page = scratch.PathOf("report.html");
    EXPECT_EQ(Run({"explain", Write(std::move(made)), "-o", page}).status, 0);
    EXPECT_THAT(ReadFile(page), Not(HasSubstr("hunter")));
    pugi::xml_document document;
    document.load_file(page.c_str());
    return std::string(document.select_node("//code[@id='recorded']").node().child_value());
  };
  EXPECT_EQ(shown("make -j2 --keep-going"), "make -j2 --keep-going");
  EXPECT_EQ(shown("sh -c sort /home/me/a.txt | gzip -9"), "sh -c sort a.txt | gzip -9");
  EXPECT_EQ(shown("db login hunter -phunter --password hunter.two --token=hunter KEY=hunter"),
            "db login … --password … --token=… …");
}

TEST_F(Commands, APipelineIsAsSlowAsItsSlowestStage) {
  const std::string file = Write(Pipeline());
  EXPECT_THAT(PathOf(file), ElementsAre("squeeze - 400"));
  EXPECT_THAT(AdviceOn(file), HasSubstr("squeeze is the slowest stage of its pipeline: produce waited"));
  EXPECT_NEAR(Predicted(file, "produce=0.5"), 401, kSlack);
  EXPECT_NEAR(Predicted(file, "squeeze=0.5"), 202, kSlack);
  // Then the 40 pieces of produce are the limit.
  EXPECT_NEAR(Predicted(file, "squeeze=0.01"), 80, kSlack);
}

TEST_F(Commands, JobsThatFollowOneAnotherBesideIdleCoresAreToldToRunTogether) {
  EXPECT_THAT(AdviceOn(Write(Series({"cc a.c", "cc b.c", "cc c.c"}))),
              HasSubstr("3 runs of cc came one after another"));
  EXPECT_THAT(AdviceOn(Write(BuildWithTail())), Not(HasSubstr("one after another")));
}

TEST_F(Commands, ManyShortJobsAreOneStep) {
  std::vector<std::string> jobs(100);
  for (size_t i = 0; i < jobs.size(); ++i) jobs[i] = fmt::format("cc {}.c", i);
  EXPECT_THAT(RunJson({"explain", Write(Series(jobs))})["command"]["steps"].get<std::vector<std::string>>(),
              ElementsAre(StartsWith("100 processes of cc ran for 98")));
}

TEST_F(Commands, AProcessGoesByWhatMadeItDistinctButNeverByASecret) {
  const std::string file = Write(Series({
      "/usr/lib/cc1 -quiet -include config.h -MF x.d src/parser.c -o /tmp/ccA1b2C3.s",
      "rustc --crate-name serde src/lib.rs",
      "cc one/main.c",
      "cc two/main.c",
      "gzip -9 part_aa",
      "gzip -9 part_ab",
      "git status",
      "python3 -u tools/generate.py data.json",
      "x86_64-linux-gnu-ld.gold -o app",
      "login --password hunter.two",
      "curl -H Authorization: Bearer abc.def https://me:pw@example.org/a.zip",
      "deploy --token=a.bc KEY=d.ef ghp_16C7e42F292c6912E7710c838347Ae178B4a",
  }));
  EXPECT_THAT(PathOf(file),
              ElementsAre("cc1 parser.c 10", "rustc serde 10", "cc one/main.c 10", "cc two/main.c 10",
                          "gzip part_aa 10", "gzip part_ab 10", "git status 10", "python3 generate.py 10",
                          "x86_64-linux-gnu-ld.gold app 10", "login - 10", "curl - 10", "deploy - 10"));
}

// The other began earlier, and would have most of the path if its past were followed.
TEST_F(Commands, AMomentsWaitForALockDoesNotLeadThePathAstray) {
  for (const bool is_sibling : {false, true}) {
    MadeCommand made(2, "make");
    if (is_sibling) {
      made.Start(0.1, 0, 50, 1, "cc other.c");
    } else {
      made.Other(50, "indexer");
      made.Switch(-1, 1, 50);
    }
    made.Start(0.2, 0, 101, 0, "cc long.c");
    made.Switch(200, 0, 0, is_sibling ? MadeCommand::kBlocksInKernel : MadeCommand::kWaits);
    made.Wake(210, 1, 101);
    made.Switch(210.01, 0, 101);
    made.Exit(220, 1);
    made.Exit(300, 0, kRoot);
    made.Exit(300.1, 0);
    const std::string file = Write(std::move(made));
    EXPECT_THAT(PathOf(file), ElementsAre("cc long.c 290", is_sibling ? "cc other.c 10" : "indexer - 10"));
    if (!is_sibling) {
      EXPECT_NEAR(Predicted(file, "cc=0.5"), 155, kSlack);
    }
  }
}

TEST_F(Commands, AParentThatPollsHasWaitedForItsChildAndOneThatSleepsOnHasNot) {
  for (const int last_wake : {220, 400}) {
    MadeCommand made(2, "python3 run.py");
    made.Start(0.1, 0, 101, 1, "cc a.c");
    made.Switch(0.2, 0, 0);
    for (int wake = 20; wake <= last_wake; wake += 20) {
      made.WakeByTimer(wake, 0, kRoot);
      wake == last_wake ? made.Exit(wake + 0.05, 0) : made.Switch(wake + 0.05, 0, 0);
    }
    made.Exit(205, 1);
    const std::string file = Write(std::move(made));
    if (last_wake == 220) {
      EXPECT_THAT(PathOf(file), ElementsAre("python3 run.py 15", "cc a.c 205"));
      EXPECT_NEAR(Predicted(file, "cc=0.2"), 41 + 15, kSlack);
    } else {
      EXPECT_THAT(PathOf(file), ElementsAre("python3 run.py 400"));
      EXPECT_THAT(AdviceOn(file), HasSubstr("is sleep, in python3 (run.py)"));
    }
  }
}

TEST_F(Commands, ThePathFollowsAJobserversToken) {
  MadeCommand made(2, "make -j2");
  made.Start(0.1, 0, 102, 1, "make -C two");
  made.Switch(0.5, 1, 0);
  made.Start(0.2, 0, 101, 0, "make -C one");
  made.Start(0.3, 0, 103, 0, "cc first.c");
  made.Exit(100, 0, 101);
  made.Wake(100.1, 0, 102);
  made.Switch(100.11, 1, 102);
  made.Exit(100.2, 0, kRoot);
  made.Switch(100.3, 0, 0);
  made.Start(100.2, 1, 104, 1, "cc second.c");
  made.Exit(300, 1, 102);
  made.Exit(300.1, 1, kRoot);
  made.Exit(300.2, 1);
  const std::string file = Write(std::move(made));
  EXPECT_THAT(PathOf(file), ElementsAre("cc first.c 100", "cc second.c 200"));
  EXPECT_THAT(RunJson({"explain", file})["command"]["steps"][1].get<std::string>(),
              StartsWith("make (two) had waited 99.60 ms for a job slot, and got it from make (one)."));
}

TEST_F(Commands, ABuildThatWasCutOffIsToldButNeitherPredictedNorCompared) {
  MadeCommand made(2, "make");
  made.Start(0.1, 0, 101, 0, "cc a.c");
  made.Exit(200, 0, kRoot);
  made.Start(200.1, 0, 102, 0, "cc b.c");
  made.Switch(250, 0, 0);
  const std::string file = Write(std::move(made));
  EXPECT_THAT(PathOf(file), ElementsAre("cc a.c 200", "cc b.c 50"));
  EXPECT_THAT(Run({"explain", file}).out, StartsWith("make was cut off after 250.0 ms"));
  EXPECT_THAT(Run({"what-if", file, "--scale", "cc=2"}).err, HasSubstr("cut off"));
  EXPECT_THAT(Run({"diff", "--before", file, "--after", file}).err, HasSubstr("cut off"));
}

TEST_F(Commands, ARunThatFailedIsNoImprovement) {
  const auto run = [&](const char* name, double ms, int32_t status) {
    MadeCommand made(2, "make");
    made.Exit(ms, 0);
    made.EndWithStatus(status);
    return scratch.Write(name, made.Finish());
  };
  const std::string failed = run("failed.dat", 10, 2);
  const auto compared = Run({"diff", "--before", run("whole.dat", 100, 0), "--after", failed});
  EXPECT_THAT(compared.err, HasSubstr("failed.dat: make ended with status 2, and an earlier run with 0"));
  EXPECT_EQ(compared.out, "");
  EXPECT_THAT(Run({"diff", "--before", failed, "--after", failed}).out, StartsWith("No regression"));
}

TEST_F(Commands, WhatIfTakesAProgramOrAFile) {
  const std::string file = Write(BuildWithTail());
  EXPECT_NEAR(Predicted(file, "ld=0.5"), 500, kSlack);
  EXPECT_NEAR(Predicted(file, "cc=0.5"), 550, kSlack);
  EXPECT_NEAR(Predicted(file, "c.c=0.1"), 700, kSlack);
  EXPECT_NEAR(Predicted(file, "c.c=3"), 800, kSlack);
  EXPECT_NEAR(Predicted(file, "make=0"), 700, kSlack);
  // a.c and c.c become the limit.
  EXPECT_NEAR(Predicted(file, "cc (b.c)=0.5"), 600, kSlack);
  EXPECT_THAT(Run({"what-if", file, "--scale", "rustc=2"}).err, HasSubstr("cc, ld, make"));
}

// With b.c done at 30 ms, c.c can have its slot, unless it needs a.c.
TEST_F(Commands, WhatIfGivesARangeWhereAJobMayTakeAnotherSlot) {
  const json report = RunJson({"what-if", Write(BuildWithTail()), "--scale", "b.c=0.1"});
  EXPECT_NEAR(Ms(report["predicted_ns"]), 530, kSlack);
  EXPECT_NEAR(Ms(report["predicted_low_ns"]), 530, kSlack);
  EXPECT_NEAR(Ms(report["predicted_high_ns"]), 600, kSlack);
}

TEST_F(Commands, WhatIfScalesWhatAProcessStartedAndWaitsForAChildThatWokeNobody) {
  MadeCommand made(2, "runner");
  made.Start(0.1, 0, 101, 1, "quick");
  made.Start(0.2, 0, 102, 0, "gcc a.c");
  made.Start(0.3, 0, 103, 0, "cc1 a.c");
  made.Exit(150, 1);
  made.Exit(200, 0, 102);
  made.Exit(200.1, 0, kRoot);
  made.Exit(200.2, 0);
  const std::string file = Write(std::move(made));
  EXPECT_NEAR(Predicted(file, "gcc=2"), 400, kSlack);
  EXPECT_NEAR(Predicted(file, "gcc=0.1"), 150, kSlack);
}

TEST_F(Commands, DiffNamesWhatGrewAndOneRunASideClaimsLess) {
  const auto runs = [&](double link) {
    return std::vector{Write(BuildWithTail(link - 4)), Write(BuildWithTail(link)),
                       Write(BuildWithTail(link + 4))};
  };
  const std::vector<std::string> a = runs(400);
  const std::vector<std::string> b = runs(470);
  const json worse = RunJson({"diff", "--before", a[0], a[1], a[2], "--after", b[0], b[1], b[2]}, 3);
  EXPECT_THAT(worse["verdict"].get<std::string>(),
              AllOf(StartsWith("Regression: make took 700.1 ms and now takes 770.1 ms"),
                    HasSubstr("CPU work in ld grew by 70.00 ms"), HasSubstr("ld (app)")));
  EXPECT_THAT(RunJson({"diff", "--before", b[0], b[1], b[2], "--after", a[0], a[1], a[2]})["verdict"]
                  .get<std::string>(),
              StartsWith("Improvement"));
  EXPECT_FALSE(RunJson({"diff", "--before", a[0], a[1], "--after", a[1], a[2]})["regression"]);
  EXPECT_THAT(RunJson({"diff", "--before", a[1], "--after", b[1]})["verdict"].get<std::string>(),
              AllOf(StartsWith("No regression is shown"), HasSubstr("cannot tell that from noise")));
  EXPECT_THAT(RunJson({"diff", "--before", a[1], "--after", Write(BuildWithTail(1000))}, 3)["verdict"]
                  .get<std::string>(),
              StartsWith("Probably a regression"));
}

TEST_F(Commands, TimeThatOtherProgramsTookIsNoRegression) {
  const auto run = [&](double taken) {
    MadeCommand made(1, "sort big.txt");
    made.Other(50, "indexer");
    made.Switch(50, 0, 50, MadeCommand::kPreempted);
    made.Switch(50 + taken, 0, kRoot);
    made.Exit(100 + taken, 0);
    return Write(std::move(made));
  };
  EXPECT_THAT(RunJson({"diff", "--before", run(1), run(2), run(3), "--after", run(201), run(202),
                       run(203)})["verdict"]
                  .get<std::string>(),
              HasSubstr("time that other programs took"));
}

TEST_F(Commands, DiffWritesMarkdownInWhichNamesStayText) {
  const ProgramRun run =
      Run({"diff", "--format", "markdown", "--before", Write(Series({"<i>|*x*@me a.c"})), "--after",
           Write(Series({"<i>|*x*@me a.c", "<i>|*x*@me a.c", "<i>|*x*@me a.c"}))});
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.out, AllOf(StartsWith("**Probably a regression:** make took"),
                             HasSubstr("\n|---|--:|--:|--:|--:|---|\n"),
                             HasSubstr(R"(&#60;i&#62;&#124;\*x\*@&#8288;me)"), Not(HasSubstr("<i>"))));
  ForEachLine(run.out, [](std::string_view line) {
    if (line.starts_with('|')) {
      EXPECT_EQ(std::ranges::count(line, '|'), 7) << line;
    }
  });
}

TEST(Markdown, MakesNoListLinkOrSecondLine) {
  EXPECT_EQ(EscapeMarkdown("- a"), R"(\- a)");
  EXPECT_EQ(EscapeMarkdown("12. a"), R"(12\. a)");
  EXPECT_EQ(EscapeMarkdown("-1.5 ms"), "-1.5 ms");
  EXPECT_EQ(EscapeMarkdown("[a](http://b) www.c #1"), R"(\[a\](http:&#8288;//b) www&#8288;.c \#&#8288;1)");
  EXPECT_THAT(EscapeMarkdown("a\n\nb"), Not(HasSubstr("\n")));
}

}  // namespace
}  // namespace stallscope::testing

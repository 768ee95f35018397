// `record --probe`, on programs that know nothing of it.
#include <fmt/core.h>

#include <fstream>
#include <sstream>

#include "base/text.h"
#include "record/linux/posix.h"
#include "running.h"

namespace stallscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Probes : public BpfRecording {
 protected:
  void Record(const Words& functions, const Words& command) {
    Words words{STALLSCOPE_PROGRAM, "record", "-o", file};
    for (const std::string& function : functions) words = words + Words{"--probe", function};
    run = RunProgram(words + Words{"--"} + command);
    ASSERT_EQ(run.status, 0) << run.err;
    trace = Open({file});
  }

  std::vector<Duration> LengthsOf(std::string_view zone) const {
    std::vector<Duration> lengths;
    for (const char* table : {"zones", "async_zones"}) {
      std::istringstream rows(
          Query(*trace, fmt::format("SELECT dur FROM {} WHERE name = '{}' ORDER BY ts", table, zone)));
      for (std::string word; rows >> word;) {
        if (word != "|") lengths.push_back(ParseNumber<Duration>(word).value_or(-1));
      }
    }
    return lengths;
  }

  // No call is shorter than its sleep, or longer than the program itself found it.
  void ExpectTimedAsTheProgramDid(std::string_view zone, std::string_view printed_as, size_t count) const {
    std::vector<Duration> seen_by_caller;
    ForEachLine(run.out, [&](std::string_view line) {
      const auto [name, time] = SplitOnce(line, ' ');
      if (name == printed_as) seen_by_caller.push_back(ParseNumber<Duration>(time).value_or(0));
    });
    const std::vector<Duration> lengths = LengthsOf(zone);
    ASSERT_EQ(seen_by_caller.size(), count) << run.out;
    ASSERT_EQ(lengths.size(), count) << zone;
    for (size_t i = 0; i < count; ++i) {
      EXPECT_GE(lengths[i], 2 * kMillisecond) << zone << i;
      EXPECT_LE(lengths[i], seen_by_caller[i]) << zone << i;
    }
  }

  const std::string probed = BuiltPath("test-programs/probed");
  ProgramRun run;
  TracePtr trace;
};

TEST_F(Probes, EachCallIsAZoneFromTheFirstOn) {
  Record({"World::Step", "probed:game::Recurses(int)"}, {probed, "step", "step", "recurse", "step"});
  ExpectTimedAsTheProgramDid("World::Step", "Step", 3);
  EXPECT_EQ(
      Query(*trace,
            "SELECT depth, dur >= (3 - depth) * 2000000 FROM zones WHERE name LIKE '%Recurses%' ORDER BY ts"),
      "0,1 | 1,1 | 2,1");
}

TEST_F(Probes, AnExceptionPassesThroughAndEndsTheCalls) {
  Record({"Throws", "PassesItOn"}, {probed, "throw", "throw"});
  EXPECT_THAT(run.out, HasSubstr("caught thrown"));
  ExpectTimedAsTheProgramDid("Throws", "PassesItOn", 2);
  ExpectTimedAsTheProgramDid("PassesItOn", "PassesItOn", 2);
}

TEST_F(Probes, ACallThatAFiberEndsOnAnotherThreadIsWhole) {
  Record({"Yields"}, {probed, "fiber"});
  ExpectTimedAsTheProgramDid("Yields", "Yields", 1);
}

TEST_F(Probes, ACallThatEndsInAnotherFunctionIsWhole) {
  Record({"EndsInAnother"}, {probed, "tail", "tail"});
  ExpectTimedAsTheProgramDid("EndsInAnother", "EndsInAnother", 2);
}

TEST_F(Probes, ACallThatIsLeftByLongjmpHasNoMadeUpLength) {
  Record({"Jumps", "Step"}, {probed, "jump", "pause", "step"});
  EXPECT_EQ(
      Query(*trace, "SELECT name, depth, dur IS NULL FROM zones WHERE name IN ('Jumps', 'Step') ORDER BY ts"),
      "Jumps,0,1 | Step,0,0");
}

TEST_F(Probes, GoGrowsItsStacksAndPanicsUnharmed) {
  SKIP_WITHOUT("go", IsInstalled("go"));
  const std::string program = scratch.PathOf("probed-go");
  const ProgramRun built =
      RunProgram({"env", "GOCACHE=" + scratch.PathOf("cache"), "GOPATH=" + scratch.PathOf("go"), "go",
                  "build", "-o", program, SourcePath("tests/record/probed.go")});
  ASSERT_EQ(built.status, 0) << built.err;
  Record({"main.descend", "main.fail"}, {program});
  EXPECT_THAT(run.out, HasSubstr("[45 45 45] thrown"));
  EXPECT_THAT(LengthsOf("main.descend"),
              AllOf(::testing::SizeIs(30), ::testing::Each(::testing::Ge(2 * kMillisecond))));
  EXPECT_EQ(LengthsOf("main.fail").size(), 1);
}

TEST_F(Probes, AFunctionThatIsCalledTooOftenIsDroppedAndTheOthersStay) {
  Record({"Tiny", "Step"}, {probed, "step", "flood", "step"});
  EXPECT_THAT(run.err, AllOf(HasSubstr("the calls of Tiny after"), HasSubstr("called too often"),
                             Not(HasSubstr("of Step after"))));
  EXPECT_THAT(LengthsOf("Tiny").size(), AllOf(::testing::Gt(10), ::testing::Lt(100'000)));
  ExpectTimedAsTheProgramDid("Step", "Step", 2);
  EXPECT_THAT(RunProgram({STALLSCOPE_PROGRAM, "info", file}).out, HasSubstr("the calls of Tiny"));
}

TEST_F(Probes, ARareFunctionStaysThoughItsCallerIsBusy) {
  Record({"Seldom"}, {probed, "dispatch", "dispatch"});
  EXPECT_THAT(run.err, Not(HasSubstr("called too often")));
  EXPECT_EQ(LengthsOf("Seldom").size(), 2);
}

TEST_F(Probes, AFunctionMayStartWithAvx) {
  SKIP_WITHOUT("AVX", record::ReadText("/proc/cpuinfo").find(" avx ") != std::string::npos);
  Record({"StartsWithAvx"}, {probed, "avx", "avx"});
  ExpectTimedAsTheProgramDid("StartsWithAvx", "StartsWithAvx", 2);
}

TEST_F(Probes, ANameMayNeedThousandsOfProbes) {
  Record({"HasManyReturns"}, {probed, "returns", "returns"});
  ExpectTimedAsTheProgramDid("HasManyReturns", "HasManyReturns", 2);
}

TEST_F(Probes, OutliveTheFirstThread) {
  Record({"Step"}, {probed, "outlive"});
  ExpectTimedAsTheProgramDid("Step", "Step", 2);
}

TEST_F(Probes, FollowChildrenAndLateLibraries) {
  Record({"Step", "libz:zlibVersion"}, {"sh", "-c", R"("$0" pause step fork pause step load; true)", probed});
  ExpectTimedAsTheProgramDid("Step", "Step", 2);
  EXPECT_EQ(LengthsOf("zlibVersion").size(), 1);
  EXPECT_THAT(run.err, HasSubstr("calls of Step in the first moments of a forked child"));
}

TEST_F(Probes, AMistypedNameIsRefusedBeforeTheProgramRuns) {
  run = RunProgram({STALLSCOPE_PROGRAM, "record", "-o", file, "--probe", "Recursse", "--", probed, "step"});
  EXPECT_NE(run.status, 0);
  EXPECT_THAT(run.err, HasSubstr("Did you mean game::Recurses?"));
  EXPECT_EQ(run.out, "");
  EXPECT_THAT(FilesLeft(), ElementsAre());
}

TEST_F(Probes, ANameThatIsNeverFoundIsReported) {
  Record({"Recursse"}, {"sh", "-c", R"("$0" pause)", probed});
  EXPECT_THAT(run.err,
              AllOf(HasSubstr("the calls of Recursse are not recorded"), HasSubstr("game::Recurses")));
}

// The process's code, where it maps the program.
std::string CodeOf(int pid) {
  std::string code;
  ForEachLine(record::ReadText(record::ProcFolder(pid) / "maps"), [&](std::string_view line) {
    if (!line.ends_with("/probed") || line.find("r-xp") == std::string_view::npos) return;
    size_t dash = 0;
    const auto start = std::stoll(std::string(line), &dash, 16);
    code.resize(std::stoll(std::string(line.substr(dash + 1)), nullptr, 16) - start);
    std::ifstream(record::ProcFolder(pid) / "mem").seekg(start).read(code.data(), std::ssize(code));
  });
  return code;
}

size_t BpfDescriptorsOf(int pid) {
  const std::filesystem::path folder = record::ProcFolder(pid) / "fd";
  return std::ranges::count_if(record::NamesIn(folder), [&](const std::string& number) {
    return record::LinkTarget(folder / number).starts_with("anon_inode:bpf");
  });
}

TEST_F(Probes, TouchOnlyTheTargetAndAreGoneAfterEveryWayOut) {
  Running target({probed, "step", "forever"});
  Running bystander({probed, "step", "forever"});
  target.AwaitOutput("Step");
  bystander.AwaitOutput("Step");
  const std::string untouched = CodeOf(target.pid());
  ASSERT_FALSE(untouched.empty());
  for (const auto& [signal, is_for_helper] : {std::pair(SIGINT, false), {SIGKILL, false}, {SIGKILL, true}}) {
    Recorder recorder({"-o", file, "--probe", "Step", "--pid", std::to_string(target.pid())});
    EXPECT_NE(CodeOf(target.pid()), untouched);
    EXPECT_EQ(CodeOf(bystander.pid()), untouched);
    EXPECT_GT(BpfDescriptorsOf(recorder.helper_pid()), 0);
    kill(is_for_helper ? recorder.helper_pid() : recorder.pid(), signal);
    recorder.Wait();
    WaitUntil("the probes are gone", [&] { return CodeOf(target.pid()) == untouched; });
    WaitUntil("the programs are gone", [&] { return BpfDescriptorsOf(recorder.helper_pid()) == 0; });
    EXPECT_FALSE(target.HasEnded());
  }
  Recording::Record({"--", "true"});  // Removes the killed helper's instance.
}

}  // namespace
}  // namespace stallscope::testing

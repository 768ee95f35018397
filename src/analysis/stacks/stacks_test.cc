#include <fmt/core.h>

#include "analysis/stacks/call_tree.h"
#include "base/text.h"
#include "debug_files/fixtures.h"
#include "debug_files/local_server.h"
#include "report/profile_text.h"
#include "support/made_recording.h"

namespace stallscope::stacks {
namespace {

using namespace stallscope::testing;
using namespace builders;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using ::testing::UnorderedElementsAre;

constexpr uint64_t kBase = SampledEtl::kBase;
constexpr int32_t kMain = 104;
constexpr int32_t kWorker = 108;

std::shared_ptr<const Profile> ProfileOf(const TracePtr& trace, const StackQuery& query = {},
                                         Detail detail = Detail::kFunction) {
  return MakeProfile(NameStacks(IndexStacks(trace), detail), query);
}

// Without the process, and with "game+0x" left out: "1;10 4" is 4 ms at offset 0x10, called from 0x1.
std::vector<std::string> Folded(const Profile& profile) {
  std::vector<std::string> lines;
  WriteFolded(profile, [&](std::string line) {
    line.erase(0, line.find(';') + 1);
    for (size_t at = 0; (at = line.find("game+0x")) != std::string::npos;) line.erase(at, 7);
    const size_t number = line.rfind(' ') + 1;
    lines.push_back(fmt::format("{}{}", line.substr(0, number), std::stod(line.substr(number)) / kMs));
  });
  return lines;
}

// "depth label total/self", in milliseconds.
std::vector<std::string> Rows(CallTree tree) {
  std::vector<std::string> rows;
  tree.Walk(0, UINT32_MAX, [&](uint32_t row) {
    const std::string& label = tree.FunctionAt(row).label;
    rows.push_back(fmt::format("{} {} {}/{}", tree[row].depth,
                               label.starts_with("game+") ? label.substr(7) : "process",
                               tree[row].total.time / kMs, tree[row].self / kMs));
  });
  return rows;
}

// Main works for 4 ms, waits for Worker, and works for 4 more. Worker is ready for 1 ms, works for 8 with a
// rival's 2 in between, wakes Main and tidies up for 4.
class Handover : public ::testing::TestWithParam<System> {
 protected:
  Handover() {
    Scenario scenario(2);
    scenario.threads[kMain] = {100, "Main", "game"};
    scenario.threads[kWorker] = {100, "Worker", "game"};
    scenario.threads[200] = {200, "Rival", "rival", 10};
    scenario.Add(1 * kMs, 0, steps::Switch{kMain});
    scenario.Add(1 * kMs, 0, steps::Begin{"frame"});
    scenario.Add(2 * kMs, 1, steps::Switch{200});
    scenario.Add(3 * kMs, 1, steps::Switch{0});
    scenario.Add(5 * kMs, 0, steps::Wake{kWorker, 1});
    scenario.Add(5 * kMs, 0, steps::Switch{0});
    scenario.Add(6 * kMs, 1, steps::Switch{kWorker});
    scenario.Add(12 * kMs, 1, steps::Switch{200, Leave::kPreempted});
    scenario.Add(14 * kMs, 1, steps::Switch{kWorker});
    scenario.Add(15 * kMs + 900 * kUs, 1, steps::Wake{kMain, 0});
    scenario.Add(16 * kMs, 0, steps::Switch{kMain});
    scenario.Add(20 * kMs, 0, steps::End{});
    scenario.Add(20 * kMs, 1, steps::Switch{0});
    scenario.Add(20 * kMs, 0, steps::Switch{0});

    etl_.LoadImage(0, kBase, "game");
    made_.AddNote(tracedat::MappingNote{0, kMs, 100, kBase, 0x1000, 0, 0, "game"});
    for (const int32_t tid : {kMain, kWorker})
      made_.AddNote(tracedat::ThreadNote{0, tid, 100, false, "game"});
    for (Time ms = 1; ms < 20; ++ms) {
      const Time ts = ms * kMs + kMs / 2;
      if (ms < 5 || ms >= 16) AddSample(ts, kMain, {kBase + (ms < 5 ? 0x10 : 0x20), kBase + 1});
      if (ms >= 6 && ms != 12 && ms != 13)
        AddSample(ts, kWorker, {kBase + (ms < 16 ? 0x30 : 0x40), kBase + 2});
      // Linux takes the stack a moment before or after it logs the switch away; Windows at the switch back.
      if (ms == 4)
        AddToRecording(5 * kMs + kUs, tracedat::OwnEvent::kSwitchStack, kMain, {kBase + 0x50, kBase + 1});
      if (ms == 11)
        AddToRecording(12 * kMs - kUs, tracedat::OwnEvent::kSwitchStack, kWorker, {kBase + 0x60, kBase + 2});
      if (ms == 13) etl_.Stack(14 * kMs, 1, kWorker, {kBase + 0x60, kBase + 2});
      if (ms == 15) etl_.Stack(16 * kMs, 0, kMain, {kBase + 0x50, kBase + 1});
    }
    trace = *TryImport(
        {scenario.Write(GetParam()), GetParam() == System::kWindows ? etl_.Finish() : made_.Flush()});
  }

  ThreadId Thread(int32_t tid) const { return *trace->FindThread(tid, 10 * kMs); }

  TracePtr trace;

 private:
  void AddToRecording(Time ts, tracedat::OwnEvent event, int32_t tid, const std::vector<uint64_t>& stack) {
    made_.Add({ts, event, tid == kMain ? 0U : 1U, 100, tid, {}, {}, stack});
  }
  void AddSample(Time ts, int32_t tid, const std::vector<uint64_t>& stack) {
    etl_.Sample(ts, tid == kMain ? 0 : 1, tid, stack);
    AddToRecording(ts, tracedat::OwnEvent::kSample, tid, stack);
  }

  SampledEtl etl_;
  MadeRecording made_;
};
INSTANTIATE_TEST_SUITE_P(, Handover, ::testing::Values(System::kWindows, System::kLinux));

TEST_P(Handover, RunningTimeFollowsRangesThreadsAndTheSearch) {
  EXPECT_THAT(Folded(*ProfileOf(trace)), UnorderedElementsAre("1;10 4", "1;20 4", "2;30 8", "2;40 4"));
  EXPECT_EQ(Summarize(*ProfileOf(trace)), "20.00 ms running: 20 samples, one every 1.000 ms");
  EXPECT_THAT(Folded(*ProfileOf(trace, {.ranges = {{2 * kMs, 7 * kMs}, {19 * kMs, 20 * kMs}}})),
              UnorderedElementsAre("1;10 3", "1;20 1", "2;30 1", "2;40 1"));
  EXPECT_THAT(Folded(*ProfileOf(trace, {.threads = {Thread(kWorker)}})),
              UnorderedElementsAre("2;30 8", "2;40 4"));
  EXPECT_THAT(Folded(*ProfileOf(trace, {.containing = "GAME+0x4"})), ElementsAre("2;40 4"));
  EXPECT_THAT(Folded(*ProfileOf(trace, {}, Detail::kModule)), ElementsAre("game 20"));
  const auto other = ProfileOf(trace, {.processes = {ProcessId::kIdle}});
  EXPECT_THAT(Folded(*other), IsEmpty());
  EXPECT_THAT(WhyEmpty(*other), StartsWith("No sample of the chosen threads lies in this range."));
}

TEST_P(Handover, WaitingTimeIsExactAndSplitAtTheWakeUp) {
  const StackQuery query{Measure::kWaiting, {{7 * kMs, 17 * kMs}}, {}, {Thread(kMain), Thread(kWorker)}};
  const auto profile = ProfileOf(trace, query);
  EXPECT_THAT(Folded(*profile), UnorderedElementsAre(::testing::MatchesRegex("1;50;.waiting: .+ 8.9"),
                                                     "1;50;[ready] 0.1", "2;60;[preempted] 2"));
  EXPECT_EQ(Summarize(*profile), "11.00 ms off the CPU, in 2 waits");
  EXPECT_THAT(Folded(*ProfileOf(trace, {Measure::kWaiting, {{5 * kMs, 9 * kMs}}, {}, {Thread(kWorker)}})),
              ElementsAre("[no stack];[ready] 1"));
}

TEST_P(Handover, ThePathHasOnlyItsOwnStacksAndAddsUpToItsLength) {
  StackQuery query{.measure = Measure::kPath};
  EXPECT_THAT(WhyEmpty(*ProfileOf(trace, query)), StartsWith("There is no critical path yet."));
  query.path = std::make_shared<CriticalPath>(PathOfZone(*trace, "frame"));
  const auto profile = ProfileOf(trace, query);
  EXPECT_THAT(Folded(*profile), UnorderedElementsAre("1;10 4", "[ready] 1", "2;30 7.9", "2;60;[contention] 2",
                                                     "1;50;[ready] 0.1", "1;20 4"));
  EXPECT_EQ(profile->total().time, 19 * kMs);
  query.ranges = {{6 * kMs, 6 * kMs + 200 * kUs}};
  EXPECT_THAT(Folded(*ProfileOf(trace, query)), ElementsAre("[running, not sampled] 0.2"));
}

// The threads on its path work for 2, 4, 8 and 2 ms, and a real kernel samples them once a millisecond.
TEST(PathStacks, HaveTheSamplesThatATimerInterruptTook) {
  const TracePtr trace = Import(FrozenRecording("v1-stall.dat"));
  const auto path =
      std::make_shared<CriticalPath>(FindCriticalPath(*trace, *FindZoneTarget(*trace, "MainLoop", 2)));
  const auto profile = ProfileOf(trace, {.measure = Measure::kPath, .path = path});
  EXPECT_EQ(profile->total().time, path->target.range.length());
  EXPECT_EQ(profile->TimeIn(profile->names->Matching("not sampled")), 0);
  EXPECT_NEAR(profile->TimeIn(profile->names->Matching("workload!")), 16 * kMs, 2 * kMs);
}

TEST(CallTrees, CountRecursionOnce) {
  SampledEtl etl;
  etl.LoadImage(0, kBase, "game");
  Time ts = 0;
  for (const auto& [count, offsets] : std::vector<std::pair<int, std::vector<uint64_t>>>{
           {4, {0xC, 0xB, 0xB, 0xA}}, {2, {0xB, 0xA}}, {1, {0xC, 0xA}}}) {
    std::vector<uint64_t> stack = offsets;
    for (uint64_t& address : stack) address += kBase;
    for (int i = 0; i < count; ++i) etl.Sample(ts += kMs, 0, kMain, stack);
  }
  const auto profile = ProfileOf(Import(etl.Finish()));
  EXPECT_THAT(Rows({profile, Shape::kTopDown}),
              ElementsAre("1 process 7/0", "2 a 7/0", "3 b 6/2", "4 b 4/0", "5 c 4/4", "3 c 1/1"));
  EXPECT_THAT(Rows({profile, Shape::kBottomUp}),
              ElementsAre("1 c 5/0", "2 b 4/0", "3 b 4/0", "4 a 4/0", "5 process 4/0", "2 a 1/0",
                          "3 process 1/0", "1 b 2/0", "2 a 2/0", "3 process 2/0"));
  EXPECT_THAT(Rows({profile, Shape::kFunctions}),
              ElementsAre("1 a 7/0", "1 process 7/0", "1 b 6/2", "1 c 5/5"));
  const FunctionId b = *FindFunction(profile, "0xb");
  EXPECT_THAT(Rows({profile, Shape::kCallers, b}), ElementsAre("1 a 6/0", "2 process 6/0"));
  EXPECT_THAT(Rows({profile, Shape::kCallees, b}), ElementsAre("1 b 4/0", "2 c 4/4"));
  EXPECT_EQ(profile->TimeIn(profile->names->Matching("0xb")), 6 * kMs);
  EXPECT_THAT(FindFunction(profile, "game").error().message, HasSubstr("fits 3 functions"));
  CallTree tree(profile, Shape::kTopDown);
  for (const auto& [nth, depth] : {std::pair(0U, 5U), {1, 3}, {2, 5}})
    EXPECT_EQ(tree[tree.FindMatch(profile->names->Matching("0xc"), nth)].depth, depth);
}

TEST(StackIndex, AnAddressBelongsToWhatWasLoadedThenAndIdleTimeToNothing) {
  constexpr uint64_t kDriver = 0xFFFFF800'00000000;
  const std::string id = "00112233445566778899AABBCCDDEEFF1A";
  SampledEtl etl;
  etl.LoadImage(0, kBase, "a;\x1b.dll");
  etl.LoadImage(0, kDriver, "disk.sys", "disk.pdb", id);
  etl.Sample(1 * kMs, 0, kMain, {kBase + 1});
  etl.UnloadImage(1 * kMs + kUs, kBase, "a;\x1b.dll");
  etl.Sample(2 * kMs, 0, kMain, {kBase + 1});
  etl.LoadImage(2 * kMs + kUs, kBase, "b.dll");
  etl.Sample(3 * kMs, 0, kMain, {kBase + 1});
  etl.Sample(4 * kMs, 0, 0, {kDriver + 1});
  etl.Sample(5 * kMs, 0, 0, {kDriver + 2}, true);
  const TracePtr trace = Import(etl.Finish());
  EXPECT_THAT(Folded(*ProfileOf(trace)), UnorderedElementsAre(Printable("a:\x1b.dll+0x1 1"), "0x140000001 1",
                                                              "b.dll+0x1 1", "[interrupt];disk.sys+0x2 1"));
  EXPECT_EQ(trace->strings[trace->FindImage(ProcessId::kIdle, kDriver, kMs)->debug_id], id)
      << "a driver keeps its PDB, whichever process loaded it";
  EXPECT_THAT(WhyEmpty(*ProfileOf(trace, {Measure::kWaiting})), HasSubstr("--switch-stacks"));
  EXPECT_EQ(IndexStacks(trace, [](double) { return false; }), nullptr);
}

TEST(Shortened, KeepsNamesOperatorsAndLines) {
  EXPECT_EQ(Shortened("m!Map<std::string, std::vector<int>, Hash>::Find(std::string const&, Options const&)"),
            "m!Map<…>::Find(…)");
  for (const char* label :
       {"m!(anonymous namespace)::Draw(int) (a_source_file_with_a_long_name.cc:12)",
        "m!operator<(Key, Key) and then a long tail of text>", "m!Ptr<T>::operator->()", "))>("})
    EXPECT_EQ(Shortened(label), label);
}

// The figures are those of the .facts.json and of PerfView's baseline.
TEST(RealStacks, AgreeWithOtherReaders) {
  SKIP_WITHOUT_SHARED_FILES();
  CallTree processes(ProfileOf(Open({SharedPath("traces/etl/powerpoint-cswitch-win7.etl")})),
                     Shape::kTopDown);
  const Weight powerpoint = processes[processes.Follow({"POWERPNT.EXE (5100)"})].total;
  EXPECT_EQ(powerpoint.count, 8754);
  EXPECT_NEAR(static_cast<double>(powerpoint.time) / kMs, 8752.107, 9) << "its running time by the switches";
  EXPECT_EQ(processes[processes.Follow({"System (4)"})].total.count, 419);

  const TracePtr trace = Open({SharedPath("traces/etl/net.4.5.2.x64.etl")});
  EXPECT_EQ(ProfileOf(trace)->total().count, 6320);
  const Image& kernel = *trace->FindImage(ProcessId::kIdle, 0xFFFFF80021489000, trace->info.range.end);
  EXPECT_EQ(trace->strings[kernel.debug_file], "ntkrnlmp.pdb");
  EXPECT_THAT(trace->strings[kernel.debug_id], ::testing::MatchesRegex("724821001C1C4A03A[0-9A-F]{15}2"));
}

class StacksCommand : public ::testing::Test {
 protected:
  StacksCommand() { IsolateSymbolSearch(scratch.PathOf("home")); }

  ProgramRun Run(const char* command, std::vector<std::string> words) const {
    words.insert(words.begin(), {BuiltPath("stallscope"), command, file});
    return RunProgram(words);
  }

  ScratchFolder scratch;
  PdbFixture pdb;
  std::string file = scratch.Write("game.etl", SampledGame(pdb));
};

TEST_F(StacksCommand, DownloadsOnlyWhenAskedAndThenNamesLinesAndInlinedCalls) {
  LocalServer server;
  server.Serve("/game.pdb/" + pdb.id + "/game.pdb", pdb.bytes);
  const std::string path = "srv*" + server.url();
  const ProgramRun before = Run("stacks", {"--symbol-path", path});
  EXPECT_THAT(before.out, HasSubstr("game.exe+0x10b0"));
  EXPECT_THAT(before.err, HasSubstr("No names for 1 of 1 modules"));
  EXPECT_THAT(Run("symbols", {"--symbol-path", path}).out, HasSubstr("no server was asked"));
  EXPECT_THAT(server.TakeRequests(), IsEmpty());
  EXPECT_THAT(Run("symbols", {"--symbol-path", path, "--download", "--json"}).out,
              HasSubstr(R"("source":"pdb")"));
  EXPECT_EQ(Run("stacks", {"--view", "folded", "--by", "line"}).out,
            "process 100 (100);game.exe!Start (game.cpp:35);game.exe!game::Physics (game.cpp:25);"
            "game.exe!game::Collide (game.cpp:16);game.exe!game::Body::Touch (game.cpp:9) 6000000\n"
            "process 100 (100);game.exe!Start (game.cpp:36);game.exe!game::Draw (game.cpp:29) 3000000\n"
            "process 100 (100);game.exe!Start (game.cpp:37) 1000000\n");
}

TEST_F(StacksCommand, PrintsEachViewAndRefusesWhatMakesNoSense) {
  scratch.Write("game.pdb", pdb.bytes);
  EXPECT_THAT(Run("stacks", {}).out,
              ::testing::ContainsRegex("10.00 ms +100.0% +1.000 ms +10 +game.exe!Start\n"));
  EXPECT_THAT(Run("stacks", {"--view", "bottom-up", "--depth", "1", "--format", "csv", "--to", "6500us"}).out,
              ::testing::MatchesRegex(
                  "id,parent,depth,function,module,total_ns,self_ns,share,count,file,line\r?\n"
                  "1,,0,game.exe!game::Body::Touch,game.exe,6000000,,1(.0)?,6,C:.game.game.cpp,\r?\n"));
  EXPECT_THAT(
      Run("stacks", {"--view", "callers", "--function", "Collide", "--json"}).out,
      HasSubstr(R"("depth":0,"function":"game.exe!game::Physics","module":"game.exe","total_ns":6000000)"));
  EXPECT_THAT(Run("stacks", {"--view", "folded", "--search", "draw", "--json"}).out,
              HasSubstr(R"(game.exe!Start;game.exe!game::Draw","self_ns":3000000})"));
  const ProgramRun waiting = Run("stacks", {"--measure", "waiting", "--json"});
  EXPECT_EQ(waiting.out, "[]\n");
  EXPECT_THAT(waiting.err, HasSubstr("no stacks from context switches"));
  EXPECT_EQ(Run("stacks", {"--view", "callers"}).status, 2);
  EXPECT_EQ(Run("stacks", {"--measure", "path"}).status, 2);
  EXPECT_EQ(Run("stacks", {"--pid", "7"}).status, 1);
  EXPECT_EQ(Run("stacks", {"--view", "callees", "--function", "game::"}).status, 1);
  file = scratch.Write("guest.dat", FrozenRecording("v1-guest.dat"));
  EXPECT_THAT(Run("stacks", {"--zone", "Atrace"}).out, StartsWith("30.91 ms of the 30.91 ms path of Atrace"));
}

}  // namespace
}  // namespace stallscope::stacks

#include "builders/game.h"
#include "builders/perf_writer.h"
#include "support/containers.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::HasSubstr;

TEST(PerfData, TracepointsGiveTheSameTablesAndPathsAsTraceDat) {
  for (const Shape shape : {Shape::kInFlight, Shape::kDisk, Shape::kLostEvents}) {
    const Scenario scenario = SimulateGame({.shape = shape, .frames = 40}).scenario;
    const TracePtr expected = Import(scenario.ToTraceDat({}));
    for (const PerfOptions form : {PerfOptions{}, {.pipe = true}, {.compressed = true}}) {
      SCOPED_TRACE(std::string(NameOf(shape)) + std::to_string(form.pipe + 2 * form.compressed));
      const TracePtr perf = Import(ToPerfData(scenario, form));
      ExpectSameKernelTables(*perf, *expected);
      EXPECT_EQ(ProblemsOf(*perf), ProblemsOf(*expected));
    }
  }
}

TEST(PerfData, AForkKeepsItsParentsMappingsUntilAnExec) {
  PerfWriter writer;
  const size_t cycles = writer.AddEvent("cycles", 0, 0);
  writer.Comm({0, 0, 5, 5}, "shell");
  writer.Map({0, 0, 5, 5}, 0x4000, 0x1000, "/bin/sh");
  // Each CPU's buffer is written in turn, so records are not in time order.
  writer.Sample({30, 1, 6, 6}, cycles, {0x4010, 0x4020});
  writer.Comm({40, 1, 6, 6}, "game", true);
  writer.Map({50, 1, 6, 6}, 0x4000, 0x1000, "/opt/game", "\x12\xAB");
  writer.Sample({60, 1, 6, 6}, cycles, {0x4030});
  writer.Fork({70, 1, 6, 6}, 6, 7);
  writer.Sample({80, 1, 6, 7}, cycles, {0x4040});
  writer.Sample({10, 0, 5, 5}, cycles, {0x4050});
  writer.Fork({20, 0, 5, 5}, 6, 6);
  const TracePtr trace = Import(writer.Finish());
  EXPECT_EQ(Query(*trace, "SELECT ts, cpu, pid, tid, function FROM samples"),
            "10,0,5,5,sh+0x1050 | 30,1,6,6,sh+0x1010 | 60,1,6,6,game+0x1030 | 80,1,6,7,game+0x1040");
  EXPECT_EQ(Query(*trace, "SELECT pid, name FROM processes WHERE pid > 0"), "5,shell | 6,shell | 6,game");
  EXPECT_EQ(Query(*trace, "SELECT name FROM threads WHERE tid = 7"), "game");
  EXPECT_EQ(trace->strings[trace->images.back().debug_id], "12ab");
  EXPECT_EQ(ProblemsOf(*trace), "");
}

TEST(PerfData, ACopiedStackIsFollowedUpToAFileThatIsNotHere) {
  PerfWriter writer({.copies_stacks = true});
  writer.Map({0, 0, 5, 5}, 0x4000, 0x1000, "//anon");
  writer.Map({0, 0, 5, 5}, 0x5000, 0x1000, "/not/here/game", "\x12\xAB");
  writer.CopiedSample({10, 0, 5, 5}, writer.AddEvent("cycles", 0, 0), 0x4010, 0x9000,
                      {0x9010, 0x4021, 0x9020, 0x5031, 0, 0x4041});
  const TracePtr trace = Import(writer.Finish());
  std::vector<uint64_t> addresses;
  for (StackId id = trace->samples.at(0).stack; id != kNone<StackId>; id = trace->stacks.frames()[id].caller)
    addresses.push_back(trace->stacks.frames()[id].address);
  EXPECT_THAT(addresses, ::testing::ElementsAre(0x4010, 0x4020, 0x5030, kCutShortAddress));
  EXPECT_EQ(trace->missing.back().what, "callers beyond game");
}

TEST(PerfData, AThreadThatPerfListsAfterSeeingItsForkIsOneThread) {
  PerfWriter writer;
  const size_t cycles = writer.AddEvent("cycles", 0, 0);
  writer.Comm({0, 0, 5, 5}, "perf");
  writer.Comm({0, 0, 5, 6}, "perf");
  writer.Comm({0, 0, 7, 7}, "old");
  writer.Fork({10, 0, 5, 5}, 5, 6);
  writer.Exit({20, 0, 7, 7});
  writer.Fork({30, 0, 5, 5}, 7, 7);
  writer.Sample({40, 0, 5, 6}, cycles, {1});
  EXPECT_EQ(Query(*Import(writer.Finish()),
                  "SELECT tid, pid, name, start_ts FROM threads WHERE tid > 5 ORDER BY 1, 4"),
            "6,5,perf,10 | 7,7,old,NULL | 7,7,perf,30");
}

// perf says that a round is over when it has emptied each CPU's buffer once. Older records still follow.
TEST(PerfData, RecordsAreSortedWithoutTrustInTheEndOfARound) {
  constexpr uint32_t kFinishedRound = 68;
  PerfWriter writer;
  const size_t cycles = writer.AddEvent("cycles", 0, 0);
  for (const Time ts : {50, 30, 10}) {
    writer.Sample({ts, static_cast<uint32_t>(ts / 20), 5, 5}, cycles, {1});
    writer.Record(kFinishedRound, 0, {});
  }
  const TracePtr trace = Import(writer.Finish());
  EXPECT_EQ(Query(*trace, "SELECT ts, cpu FROM samples"), "10,0 | 30,1 | 50,2");
  EXPECT_EQ(Query(*trace, "SELECT ts FROM events WHERE name = 'cycles'"), "10 | 30 | 50");
}

TEST(PerfData, OnlyOneEventsSamplesCountAsTime) {
  PerfWriter writer({.with_cpu = false});
  const size_t faults = writer.AddEvent("page-faults", 1, 2);
  const size_t big_cores = writer.AddEvent("cpu_core/cycles/", 0, uint64_t{4} << 32);
  const size_t small_cores = writer.AddEvent("cpu_atom/cycles/", 0, uint64_t{8} << 32);
  for (const size_t event : {faults, big_cores, small_cores})
    writer.Sample({static_cast<Time>(event + 1), 0, 5, 5}, event, {1});
  const TracePtr trace = Import(writer.Finish());
  EXPECT_EQ(Query(*trace, "SELECT ts, cpu IS NULL FROM samples"), "2,1 | 3,1");
  EXPECT_EQ(Query(*trace, "SELECT name, cpu IS NULL FROM events LIMIT 1"), "page-faults,1");
  EXPECT_EQ(trace->missing.back().what, "a profile of page-faults");
}

TEST(PerfData, SwitchRecordsOfWholeCpusCountOnce) {
  PerfWriter writer;
  writer.AddEvent("dummy", 1, 9);
  writer.Switch({10, 0, 5, 5}, false, false, 0);
  writer.Switch({20, 0, 5, 5}, true, true, 6);
  writer.Switch({21, 0, 6, 6}, false, false, 5);
  writer.Switch({30, 0, -1, -1}, true, false, 5);
  writer.Switch({31, 0, 5, 5}, false, false, -1);
  writer.Switch({40, 0, 5, 5}, true, false, 0);
  const TracePtr trace = Import(writer.Finish());
  EXPECT_EQ(Query(*trace, "SELECT ts, dur, tid FROM sched WHERE NOT partial"), "10,10,5 | 20,10,6 | 30,10,5");
  EXPECT_EQ(trace->scheduling.cpus[0].switches.rows[1].prev_state, LeaveState::kRunnable);
  EXPECT_EQ(trace->scheduling.cpus[0].switches.rows[3].prev_state, LeaveState::kWaiting);
  EXPECT_EQ(ProblemsOf(*trace), "");
}

TEST(PerfData, SwitchRecordsOfOneProgramLeaveTheRestOfTheCpuUnknown) {
  PerfWriter writer;
  writer.AddEvent("dummy", 1, 9);
  for (const Time ts : {10, 20, 50}) writer.Switch({ts, 2, 5, 5}, ts == 20, true);
  writer.Exit({70, 2, 5, 5});
  writer.Switch({80, 2, 6, 6}, false);
  const TracePtr trace = Import(writer.Finish());
  EXPECT_EQ(Query(*trace, "SELECT ts, dur, tid FROM sched WHERE ts < 70"), "10,10,5 | 20,30,NULL | 50,20,5");
  const CriticalPath path = FindCriticalPath(*trace, {*trace->FindThread(5, 10), {10, 70}});
  ASSERT_EQ(path.segments.size(), 3);
  EXPECT_NE(path.segments[1].state, PathState::kReady);
  EXPECT_EQ(ProblemsOf(*trace), "");
}

TEST(PerfData, ALossIsAGapOnlyWhereSwitchesWereRecorded) {
  for (const bool has_switches : {false, true}) {
    PerfWriter writer;
    writer.Sample({5, 0, 5, 5}, writer.AddEvent("cycles", 0, 0), {1});
    if (has_switches) writer.Switch({10, 0, 5, 5}, true, false, 6);
    writer.Lose({20}, 3);
    if (has_switches) writer.Switch({30, 0, 6, 6}, true, false, 5);
    const TracePtr trace = Import(writer.Finish());
    EXPECT_EQ(ProblemsOf(*trace), "lost_events:3");
    EXPECT_EQ(trace->scheduling.gaps,
              has_switches ? std::vector(1, TimeRange{10, 30}) : std::vector<TimeRange>());
  }
}

TEST(PerfData, ThatPerfNeverFinishedStillGivesItsSamples) {
  PerfWriter writer;
  writer.Sample({1, 0, 5, 5}, writer.AddEvent("cycles", 0, 0), {1});
  ByteWriter file = ByteWriter().Raw(writer.Finish());
  const Bytes bytes = AsBytes(file.bytes);
  file.bytes.resize(Load<uint64_t>(&bytes[40]) + Load<uint64_t>(&bytes[48]));
  file.Patch(48, 0, 8);
  const TracePtr trace = Import(file.bytes);
  EXPECT_EQ(trace->samples.size(), 1);
  EXPECT_EQ(ProblemsOf(*trace), "truncated:1");
}

TEST(PerfData, CutAtAnyByteLoadsItsPrefixAndSaysWhereItEnds) {
  for (const std::string& seed : fuzz::PerfSeeds()) {
    const bool is_pipe = seed[8] == 16;
    uint64_t before = 0;
    for (size_t size = 9; size < seed.size(); size += size < 700 ? 3 : 61) {
      const LoadResult loaded = TryImport({seed.substr(0, size)});
      ASSERT_TRUE(loaded || before == 0) << size << ": " << loaded.error().message;
      if (!loaded) continue;
      const uint64_t events = (*loaded)->info.events;
      ASSERT_GE(events, std::exchange(before, events));
      // A pipe has no size, so a cut between two records shows no sign.
      if (is_pipe && (*loaded)->problems.Count("truncated") == 0 && TryImport({seed.substr(0, size + 1)}) &&
          Import(seed.substr(0, size + 1))->problems.Count("truncated") == 1)
        continue;
      ASSERT_GT((*loaded)->problems.Count("truncated"), 0) << size;
      ASSERT_THAT((*loaded)->problems.all().front().message, HasSubstr("byte " + std::to_string(size)));
    }
  }
}

TEST(PerfData, NoDamageBreaksAPromiseOfTheModel) {
  EXPECT_GT(ShareThatSurvivesDamage(fuzz::PerfSeeds()), 0.6);
}

TEST(PerfData, ThatCannotBeReadIsRefusedWithItsCause) {
  PerfWriter empty;
  empty.AddEvent("cycles", 0, 0);
  EXPECT_THAT(TryImport({empty.Finish()}).error().message, HasSubstr("holds no events"));
  EXPECT_THAT(TryImport({"2ELIFREP" + std::string(99, '\0')}).error().message, HasSubstr("big-endian"));
  PerfWriter crowded({.pipe = true});
  for (int i = 0; i <= 65'536; ++i) crowded.Record(64, 0, ByteWriter().U32(0).U32(64).Zeros(56));
  EXPECT_THAT(TryImport({crowded.Finish()}).error().message, HasSubstr("more than 65536 kinds"));
}

}  // namespace
}  // namespace stallscope::testing

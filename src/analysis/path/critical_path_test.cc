// Each scenario is told once and must give the same path from an ETL file and from a trace.dat.
#include <random>

#include "demo.h"
#include "report/path_story.h"
#include "report/path_text.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

constexpr int32_t kMain = 104;
constexpr int32_t kHelper = 108;
constexpr int32_t kOther = 204;

enum Form : uint8_t { kEtl, kCompactEtl, kTraceDat, kTraceDatWithoutQueueing };

constexpr const char* kFormNames[] = {"Etl", "CompactEtl", "TraceDat", "TraceDatWithoutQueueing"};

class Path : public ::testing::TestWithParam<Form> {
 protected:
  // Main runs on CPU 0 from 1 ms, in a zone "frame" from 2 to 20 ms.
  Path() {
    scenario.threads[kMain] = {100, "Main", "game"};
    scenario.threads[kHelper] = {100, "Helper", "game"};
    scenario.threads[kOther] = {200, "Other", "other"};
    for (uint32_t cpu = 1; cpu < 3; ++cpu) scenario.Run({0, 100 * kUs}, cpu, cpu == 1 ? kHelper : kOther);
    scenario.Add(kMs, 0, steps::Switch{kMain});
    scenario.Zone({2 * kMs, 20 * kMs}, 0, "frame");
    scenario.Add(21 * kMs, 0, steps::Switch{0});
  }

  void MainIsAway(Time from, Time until, Leave leave = Leave::kWaits) {
    scenario.Add(from, 0, steps::Switch{0, leave});
    scenario.Add(until, 0, steps::Switch{kMain});
  }

  std::vector<std::string> Walk(const char* zone = "frame") {
    scenario.logs_queueing = GetParam() == kTraceDat;
    trace = Import(GetParam() <= kCompactEtl ? scenario.ToEtl({}, GetParam() == kCompactEtl)
                                             : scenario.ToTraceDat({}));
    path = PathOfZone(*trace, zone);
    return Outline(*trace, path);
  }

  std::string ReasonOf(PathState state) const {
    return DescribeSegment(*trace, *std::ranges::find(path.segments, state, &PathSegment::state));
  }
  bool OnWindows() const { return GetParam() <= kCompactEtl; }

  Scenario scenario{3};
  TracePtr trace;
  CriticalPath path;
};

TEST_P(Path, OfThePixExampleNamesTheSharedCore) {
  scenario = demo::MakeDemo();
  EXPECT_THAT(Walk("MainLoop"),
              ElementsAre("running AppMain 3000", "ready Loader 20", "running Loader 3980", "ready Worker 20",
                          "contention WorkerH1 8980", "running Worker 6000", "ready AppMain 20",
                          "running AppMain 2980"));
  EXPECT_EQ(path.target.range.start, demo::kStallStart);
  const std::string priority = OnWindows() ? "(priority 8)" : "(nice 0)";
  EXPECT_THAT(ReasonOf(PathState::kContention),
              AllOf(HasSubstr("Worker " + priority), HasSubstr("WorkerH1 " + priority), HasSubstr("CPU 4"),
                    HasSubstr("TaskWrapper"), HasSubstr("Loader had woken WorkerH1")));
  const PathStory story = TellStory(*trace, AccountFor(*trace, path.target));
  EXPECT_THAT(story.steps,
              ElementsAre(AllOf(HasSubstr("AppMain ran"), HasSubstr("it woke Loader")),
                          HasSubstr("in LoadAssets. Then it woke Worker"), HasSubstr("WorkerH1"),
                          HasSubstr("in DoneWorking. Then it woke AppMain"), HasSubstr("AppMain ran")));
  EXPECT_THAT(story.advice,
              ElementsAre(AllOf(HasSubstr("shared CPU 4"), HasSubstr("separate cores would help"),
                                HasSubstr("was idle meanwhile"))));
  EXPECT_EQ(ProblemsOf(*trace), "");
}

TEST_P(Path, CrossesProcessesAndLeavesOutWhatTheWaiterDidMeanwhile) {
  scenario.Add(3 * kMs, 0, steps::Wake{kOther, 2});
  scenario.Run({3 * kMs, 9 * kMs}, 2, kOther, "serve");
  scenario.Add(8 * kMs, 2, steps::Wake{kHelper, 1});
  scenario.Run({8 * kMs, 13 * kMs}, 1, kHelper);
  scenario.Add(12 * kMs, 1, steps::Wake{kMain, 0});
  MainIsAway(6 * kMs, 12 * kMs);
  EXPECT_THAT(Walk(), ElementsAre("running Main 1000", "running Other 5000", "running Helper 4000",
                                  "running Main 8000"));
  EXPECT_EQ(trace->PidOf(path.segments[1].thread), 200);
  EXPECT_EQ(trace->ZoneName(path.segments[1].zone), "serve");
}

TEST_P(Path, DoesNotBlameTheBystanderThatATimerInterrupted) {
  scenario.Run({3 * kMs, 15 * kMs}, 2, kOther);
  scenario.Add(9 * kMs, 2, steps::Interrupt{Source::kTimer, 200 * kUs, kMain, 0});
  MainIsAway(4 * kMs, 9300 * kUs);
  EXPECT_THAT(Walk(),
              ElementsAre("running Main 2000", "sleep Main 5100", "ready Main 200", "running Main 10700"));
}

TEST_P(Path, NamesTheDiskOrOtherDevice) {
  scenario.Add(3 * kMs, 0, steps::ReadDisk{7});
  scenario.Run({3 * kMs, 19 * kMs}, 2, kOther);
  scenario.Add(8900 * kUs, 2, steps::Interrupt{Source::kDisk, 200 * kUs, kMain, 0, 7});
  MainIsAway(4 * kMs, 9 * kMs);
  scenario.Add(14900 * kUs, 2, steps::Interrupt{Source::kNetwork, 200 * kUs, kMain, 0});
  MainIsAway(12 * kMs, 15 * kMs);
  EXPECT_THAT(Walk(), ElementsAre("running Main 2000", "io Main 5000", "running Main 3000", "io Main 3000",
                                  "running Main 5000"));
  EXPECT_THAT(ReasonOf(PathState::kIo),
              HasSubstr(OnWindows() ? "read of 4,096 bytes on disk 1" : "read of 4,096 bytes on disk 259:0"));
  EXPECT_THAT(DescribeSegment(*trace, path.segments[3]), HasSubstr(OnWindows() ? "ndis.sys" : "eth0"));
}

TEST_P(Path, FollowsADiskRequestPastTheWorkerThatDeliveredIt) {
  scenario.Add(7 * kMs, 0, steps::ReadDisk{7});
  scenario.Add(11900 * kUs, 2, steps::Interrupt{Source::kDisk, 200 * kUs, kHelper, 1, 7});
  scenario.Run({12 * kMs, 14 * kMs}, 1, kHelper);
  scenario.Add(13 * kMs, 1, steps::Wake{kMain, 0});
  MainIsAway(8 * kMs, 13 * kMs);
  EXPECT_THAT(Walk(),
              ElementsAre("running Main 5000", "io Helper 5000", "running Helper 1000", "running Main 7000"));
}

TEST_P(Path, ChargesPreemptionToEachHolderOfTheCore) {
  scenario.threads[kOther].priority = 15;
  scenario.Add(5 * kMs, 0, steps::Switch{kOther, Leave::kPreempted});
  scenario.Add(8 * kMs, 0, steps::Switch{kHelper});
  scenario.Add(9 * kMs, 0, steps::Switch{kMain});
  EXPECT_THAT(Walk(), ElementsAre("running Main 3000", "contention Other 3000", "contention Helper 1000",
                                  "running Main 11000"));
  EXPECT_EQ(trace->TidOf(path.segments[1].walked), kMain);
  EXPECT_GT(path.segments[1].priority, path.segments[1].walked_priority);
  EXPECT_THAT(ReasonOf(PathState::kContention),
              AllOf(HasSubstr("was preempted"), HasSubstr(OnWindows() ? "priority 15" : "nice -7"),
                    Not(HasSubstr("inversion"))));
}

TEST_P(Path, FindsAPriorityInversion) {
  scenario.threads[kMain].priority = 14;
  scenario.threads[kOther].priority = 10;
  scenario.Add(kMs, 1, steps::Switch{kHelper});
  scenario.Add(4 * kMs, 1, steps::Switch{kOther, Leave::kPreempted});
  scenario.Run({10 * kMs, 12 * kMs}, 1, kHelper);
  scenario.Add(11 * kMs, 1, steps::Wake{kMain, 0});
  MainIsAway(3 * kMs, 11 * kMs);
  EXPECT_THAT(Walk(), ElementsAre("running Helper 2000", "contention Other 6000", "running Helper 1000",
                                  "running Main 9000"));
  EXPECT_THAT(ReasonOf(PathState::kContention), HasSubstr("priority inversion: Main"));
}

TEST_P(Path, FollowsAWakeUpThatWasLoggedBeforeItsSwitchOut) {
  scenario.Run({kMs, 12 * kMs}, 1, kHelper);
  scenario.Add(9990 * kUs, 1, steps::Wake{kMain, 0});
  MainIsAway(10 * kMs, 10100 * kUs);
  scenario.logs_queueing = false;  // A kernel logs the queueing only after the switch-out.
  trace = Import(OnWindows() ? scenario.ToEtl({}) : scenario.ToTraceDat({}));
  EXPECT_THAT(Outline(*trace, PathOfZone(*trace, "frame")),
              ElementsAre("running Helper 7990", "running Main 10", "ready Main 100", "running Main 9900"));
}

TEST_P(Path, DoesNotReuseAnOldWakeUp) {
  scenario.Run({kMs, 12 * kMs}, 1, kHelper);
  scenario.Add(3 * kMs, 1, steps::Wake{kMain, 0});
  MainIsAway(10 * kMs, 15 * kMs);
  EXPECT_THAT(Walk(), ElementsAre("running Main 8000", "unknown Main 5000", "running Main 5000"));
  EXPECT_THAT(ReasonOf(PathState::kUnknown),
              HasSubstr(OnWindows() ? "no recorded waker; wait reason: UserRequest"
                                    : "no recorded waker; wait reason: sleeping"));
}

TEST_P(Path, ContinuesOnTheCreatorOfANewThread) {
  constexpr int32_t kChild = 112;
  scenario.threads[kChild] = {100, "Child", "game"};
  scenario.Add(4 * kMs, 0, steps::Create{kChild, 1});
  scenario.Run({5 * kMs, 11 * kMs}, 1, kChild, {}, Leave::kExits);
  scenario.Add(10 * kMs, 1, steps::Wake{kMain, 0});
  MainIsAway(6 * kMs, 10 * kMs);
  EXPECT_THAT(Walk(), ElementsAre("running Main 2000", "ready Child 1000", "running Child 5000",
                                  "running Main 10000"));
  EXPECT_EQ(DescribeLink(*trace, path.links.front()), "Main created Child");
}

TEST_P(Path, TakesInterruptTimeOutOfRunning) {
  scenario.Add(5 * kMs, 0, steps::Interrupt{Source::kNetwork, 3 * kMs});
  EXPECT_THAT(Walk(), ElementsAre("running Main 3000", "interrupt Main 3000", "running Main 12000"));
}

TEST_P(Path, IsUnknownWhereEventsWereLost) {
  scenario.Add(5 * kMs, 0, steps::Switch{0});
  scenario.Add(6 * kMs, 0, steps::Lose{9});
  scenario.Add(7 * kMs, 0, steps::Switch{.next = kMain, .recorded = false});
  scenario.Add(12 * kMs, 0, steps::Switch{kOther, Leave::kPreempted});
  scenario.Add(13 * kMs, 0, steps::Switch{kMain});
  const std::vector<std::string> outline = Walk();
  // A batch is stamped when it is written, which blurs where the loss begins and ends.
  if (GetParam() != kCompactEtl) {
    EXPECT_THAT(outline, ElementsAre("running Main 3000", "unknown Main 7000", "contention Other 1000",
                                     "running Main 7000"));
  }
  EXPECT_THAT(ReasonOf(PathState::kUnknown), HasSubstr("events were lost"));
  EXPECT_EQ(trace->info.lost_events, 9);
  EXPECT_THAT(TellStory(*trace, AccountFor(*trace, path.target)).advice,
              Contains(HasSubstr("crosses lost events")));
  EXPECT_EQ(Query(*trace, "SELECT partial FROM zones"), "1");
}

TEST(Story, GivesNoLengthForAZoneThatTheTraceCutsOff) {
  Scenario scenario(1);
  scenario.threads[104] = {100, "Main", "game"};
  scenario.Add(0, 0, steps::Switch{104});
  scenario.Add(kMs, 0, steps::Begin{"frame"});
  scenario.Add(6 * kMs, 0, steps::Switch{0});
  const TracePtr trace = Import(scenario.ToTraceDat({}));
  EXPECT_THAT(TellStory(*trace, AccountFor(*trace, TargetOf(*trace, ZoneId{0}))).headline,
              HasSubstr("frame on Main is cut off, and the trace has 5.000 ms of it"));
}

// Compact switches name only one thread, so they cannot disagree.
class PathOfFullSwitches : public Path {};
INSTANTIATE_TEST_SUITE_P(BothSystems, PathOfFullSwitches,
                         ::testing::Values(kEtl, kTraceDat, kTraceDatWithoutQueueing),
                         [](const auto& form) { return std::string(kFormNames[form.param]); });

TEST_P(PathOfFullSwitches, IsUnknownWhereASwitchIsMissingWithoutNotice) {
  scenario.Add(2500 * kUs, 0, steps::Switch{kMain, Leave::kPreempted});
  scenario.Add(5 * kMs, 0, steps::Switch{.next = kOther, .recorded = false});
  scenario.Add(12 * kMs, 0, steps::Switch{kMain});
  EXPECT_THAT(Walk(), ElementsAre("running Main 500", "unknown Main 9500", "running Main 8000"));
  EXPECT_EQ(Query(*trace, "SELECT ts, dur, tid, partial FROM sched WHERE broken"), "2500000,9500000,104,0");
  EXPECT_EQ(ProblemsOf(*trace), "broken_switches:1");
}

TEST_P(Path, ChargesAGpuWaitToTheJobAheadAndGoesOnAtTheSubmission) {
  scenario.Run({2 * kMs, 3 * kMs}, 2, kOther);
  scenario.Add(2500 * kUs, 2, steps::SubmitJob{1});
  scenario.Add(4 * kMs, 0, steps::SubmitJob{2});
  scenario.Add(9900 * kUs, 2, steps::Interrupt{.source = Source::kGpu, .length = 200 * kUs, .id = 1});
  scenario.Add(12900 * kUs, 2, steps::Interrupt{Source::kGpu, 200 * kUs, kMain, 0, 2});
  MainIsAway(6 * kMs, 13 * kMs);
  scenario.Add(17900 * kUs, 2, steps::Interrupt{Source::kVsync, 200 * kUs, kMain, 0});
  MainIsAway(14 * kMs, 18 * kMs);
  EXPECT_THAT(Walk(), ElementsAre("running Main 2000", "gpu_queue Other 6000", "gpu Main 3000",
                                  "running Main 1000", "vsync Main 4000", "running Main 2000"));
}

TEST_P(Path, OfARangeThatEndsInsideAWaitLeadsToWhoeverEndsThatWait) {
  scenario.Run({kMs, 13 * kMs}, 1, kHelper);
  scenario.Add(12 * kMs, 1, steps::Wake{kMain, 0});
  MainIsAway(6 * kMs, 12 * kMs);
  Walk();
  EXPECT_THAT(Outline(*trace, FindCriticalPath(*trace, {path.target.thread, {7 * kMs, 9 * kMs}})),
              ElementsAre("running Helper 2000"));
}

// A baton passes at random among threads on their own cores, each of which also works on after handing it
// over. The path is the baton's, which the test knows from making it.
TEST_P(Path, OfARandomRelayIsTheBaton) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    constexpr uint32_t kRunners = 5;
    scenario = Scenario(kRunners);
    const auto tid = [](uint32_t cpu) { return static_cast<int32_t>(104 + 4 * cpu); };
    const auto length = [&] { return static_cast<Duration>(10 + random() % 900) * kUs; };
    for (uint32_t cpu = 0; cpu < kRunners; ++cpu) {
      scenario.threads[tid(cpu)] = {100, "T" + std::to_string(cpu), "game"};
      scenario.Run({0, kUs}, cpu, tid(cpu));
    }
    std::vector<std::string> expected;
    Time now = kMs;
    uint32_t holder = 0;
    scenario.Add(now, 0, steps::Switch{tid(0)});
    scenario.Add(now, 0, steps::Begin{"frame"});
    for (int leg = 0; leg < 30 || holder != 0; ++leg) {
      const Duration work = length();
      const Duration latency = length();
      const uint32_t next = (holder + 1 + random() % (kRunners - 1)) % kRunners;
      scenario.Add(now += work, holder, steps::Wake{tid(next), next});
      scenario.Add(now + static_cast<Duration>(random() % 10) * kUs, holder, steps::Switch{0});
      scenario.Add(now += latency, next, steps::Switch{tid(next)});
      expected.push_back("running T" + std::to_string(std::exchange(holder, next)) + " " +
                         std::to_string(work / kUs));
      expected.push_back("ready T" + std::to_string(next) + " " + std::to_string(latency / kUs));
    }
    scenario.Add(now + kMs, 0, steps::End{});
    scenario.Add(now + kMs, 0, steps::Switch{0});
    expected.emplace_back("running T0 1000");
    ASSERT_EQ(Walk(), expected) << "seed " << seed;
  }
}

INSTANTIATE_TEST_SUITE_P(BothSystems, Path,
                         ::testing::Values(kEtl, kCompactEtl, kTraceDat, kTraceDatWithoutQueueing),
                         [](const auto& form) { return std::string(kFormNames[form.param]); });

// Thread 10 blocks on CPU 0 at 1 ms and is back at 9 ms. Threads 20 and 30 hold CPUs 1 and 2 throughout.
class LinuxPath : public ::testing::Test {
 protected:
  LinuxPath() {
    writer.Add({0, 0, 0}, "sched_switch", {"swapper", 0, 120, 0, "Main", 10, 120});
    writer.Add({0, 1, 0}, "sched_switch", {"swapper", 0, 120, 0, "One", 20, 120});
    writer.Add({0, 2, 0}, "sched_switch", {"swapper", 0, 120, 0, "Two", 30, 120});
  }
  void Block() { writer.Add({kMs, 0, 10}, "sched_switch", {"Main", 10, 120, 1, "swapper", 0, 120}); }
  std::vector<std::string> Walk() {
    writer.Add({9 * kMs, 0, 0}, "sched_switch", {"swapper", 0, 120, 0, "Main", 10, 120});
    const TracePtr trace = Import(writer.Finish());
    return Outline(*trace, FindCriticalPath(*trace, {*trace->FindThread(10, 0), {0, 9 * kMs}}));
  }

  TraceDatWriter writer;
};

TEST_F(LinuxPath, WaitsOnTheQueueOfTheWakeUpAndThenOfEachMigration) {
  Block();
  writer.Add({2 * kMs, 2, 30}, "sched_waking", {"Main", 10, 120, 0});
  writer.Add({2 * kMs, 2, 30}, "sched_migrate_task", {"Main", 10, 120, 0, 1});
  writer.Add({2 * kMs, 2, 30}, "sched_wakeup", {"Main", 10, 120, 1});
  writer.Add({7 * kMs, 0, 0}, "sched_migrate_task", {"Main", 10, 120, 1, 0});
  EXPECT_THAT(Walk(), ElementsAre("running Two 2000", "contention One 5000", "ready Main 2000"));
}

TEST_F(LinuxPath, TakesTheWakerFromSchedWakeupAloneOnlyOutsideInterrupts) {
  Block();
  writer.Add({8 * kMs, 1, 20}, "sched_wakeup", {"Main", 10, 120, 0});
  EXPECT_THAT(Walk(), ElementsAre("running One 8000", "ready Main 1000"));
}

TEST_F(LinuxPath, IsUnknownForAnInterruptThatTheTraceDoesNotName) {
  Block();
  writer.Add({8 * kMs, 1, 20, Context::kHardIrq}, "sched_waking", {"Main", 10, 120, 0});
  EXPECT_THAT(Walk(), ElementsAre("running Main 1000", "unknown Main 7000", "ready Main 1000"));
}

TEST_F(LinuxPath, IgnoresAWakeUpThatReachedTheThreadWhileItStillRan) {
  writer.Add({990 * kUs, 1, 20}, "sched_waking", {"Main", 10, 120, 0});
  writer.Add({991 * kUs, 1, 20}, "sched_wakeup", {"Main", 10, 120, 0});
  Block();
  EXPECT_THAT(Walk(), ElementsAre("running Main 1000", "unknown Main 8000"));
}

TEST_F(LinuxPath, DoesNotCallAFenceThatCameInATimerASleep) {
  Block();
  writer.Add({7 * kMs, 1, 20, Context::kHardIrq}, "hrtimer_expire_entry", {1, 0, 0x1000});
  writer.Add({8 * kMs, 1, 20, Context::kHardIrq}, "dma_fence_signaled", {"gpu", "gfx", 3, 4});
  writer.Add({8 * kMs, 1, 20, Context::kHardIrq}, "sched_waking", {"Main", 10, 120, 0});
  writer.Add({8100 * kUs, 1, 20, Context::kHardIrq}, "hrtimer_expire_exit", {1});
  EXPECT_THAT(Walk(), ElementsAre("running Main 1000", "unknown Main 7000", "ready Main 1000"));
}

TEST_F(LinuxPath, CountsTheThreadedHandlerThatCompletedARequestAsPartOfIt) {
  writer.Add({0, 3, 40}, "sched_switch", {"irq/44-nvme", 40, 49, 1, "swapper", 0, 120});
  writer.Add({900 * kUs, 0, 10}, "block_rq_issue", {1, 8, 8, "R"});
  Block();
  writer.Add({7 * kMs, 3, 0, Context::kHardIrq}, "irq_handler_entry", {44, "nvme"});
  writer.Add({7 * kMs, 3, 0, Context::kHardIrq}, "sched_waking", {"irq/44-nvme", 40, 49, 3});
  writer.Add({7 * kMs, 3, 0, Context::kHardIrq}, "irq_handler_exit", {44, 2});
  writer.Add({7 * kMs, 3, 0}, "sched_switch", {"swapper", 0, 120, 0, "irq/44-nvme", 40, 49});
  writer.Add({7500 * kUs, 3, 40}, "block_rq_complete", {1, 8, 8, "R"});
  writer.Add({8 * kMs, 3, 40}, "sched_waking", {"Main", 10, 120, 0});
  EXPECT_THAT(Walk(), ElementsAre("running Main 1000", "io Main 7000", "ready Main 1000"));
}

TEST_F(LinuxPath, FollowsAGpuJobToTheJobThatItAwaited) {
  writer.Define("gpu_scheduler", "drm_sched_job_wait_dep", "name:str id:u64 fence:ptr ctx:u64 seqno:u32");
  for (const char* event : {"drm_sched_job", "drm_run_job"})
    writer.Add({500 * kUs, 1, 20}, event, {1, 0xA0, "sdma", 1});
  writer.Add({900 * kUs, 0, 10}, "drm_sched_job", {2, 0xB0, "gfx", 1});
  writer.Add({950 * kUs, 2, 30}, "drm_sched_job_wait_dep", {"gfx", 1, 0xA0, 18, 1});
  Block();
  writer.Add({5 * kMs, 2, 30}, "drm_sched_process_job", {0xA0});
  writer.Add({5 * kMs, 2, 30}, "dma_fence_signaled", {"drm_sched", "sdma", 18, 1});
  writer.Add({6 * kMs, 2, 30}, "drm_run_job", {2, 0xB0, "gfx", 1});
  writer.Add({8 * kMs, 1, 20, Context::kHardIrq}, "irq_handler_entry", {9, "gpu"});
  writer.Add({8 * kMs, 1, 20, Context::kHardIrq}, "drm_sched_process_job", {0xB0});
  writer.Add({8 * kMs, 1, 20, Context::kHardIrq}, "sched_waking", {"Main", 10, 120, 0});
  EXPECT_THAT(Walk(), ElementsAre("running One 500", "gpu One 4500", "running Two 1000", "gpu Main 2000",
                                  "ready Main 1000"));
}

TEST_F(LinuxPath, IsUnknownBeforeAFullRingBegins) {
  Block();
  writer.Add({6 * kMs, 3, 0}, "sched_switch", {"swapper", 0, 120, 0, "Busy", 40, 120});
  for (int i = 0; i < 1000; ++i) writer.Add({6 * kMs, 3, 40}, "print", {0, "fills the ring"});
  writer.Add({8 * kMs, 1, 20, Context::kHardIrq}, "hrtimer_expire_entry", {1, 0, 0x1000});
  writer.Add({8 * kMs, 1, 20, Context::kHardIrq}, "sched_waking", {"Main", 10, 120, 0});
  EXPECT_THAT(Walk(),
              ElementsAre("running Main 1000", "unknown Main 5000", "sleep Main 2000", "ready Main 1000"));
}

TEST_F(LinuxPath, DoesNotChargeAPreemptorWhileTheThreadMayHaveRunOnACpuThatLostEvents) {
  writer.Add({kMs, 0, 10}, "sched_switch", {"Main", 10, 120, 0, "Hog", 50, 100});
  writer.Add({2 * kMs, 1, 20}, "print", {0, "before"});
  writer.Lose(1, 500);
  writer.Add({7 * kMs, 1, 20}, "print", {0, "after"});
  writer.Add({8 * kMs, 0, 50}, "sched_switch", {"Hog", 50, 100, 1, "swapper", 0, 120});
  EXPECT_THAT(Walk(), ElementsAre("running Main 1000", "contention Hog 1000", "unknown Main 5000",
                                  "contention Hog 1000", "ready Main 1000"));
}

TEST(WindowsPath, TellsASleepWithoutATimerDpcByItsWaitReason) {
  using Case = std::tuple<int, int, const char*>;
  for (const auto& [reason, flags, state] :
       {Case(4, 1, "sleep"), Case(4, 0, "sleep"), Case(6, 1, "unknown")}) {
    EtlWriter writer;
    const auto change = [&](Time ts, uint32_t cpu, int32_t prev, int32_t next) {
      writer.Kernel({ts, cpu}, EtlWriter::kPerfInfo, 5, 36, 2,
                    ByteWriter()
                        .U32(next)
                        .U32(prev)
                        .U8(8)
                        .U8(8)
                        .U16(0)
                        .U8(reason)
                        .U8(1)
                        .U8(prev == 0 ? 2 : 5)
                        .Zeros(9));
    };
    change(0, 0, 0, 12);
    change(0, 1, 0, 16);
    change(kMs, 0, 12, 0);
    writer.Kernel({5 * kMs, 1, 16, 8}, EtlWriter::kSystem, 5, 50, 2,
                  ByteWriter().U32(12).U16(1).U8(flags).U8(0));
    change(5 * kMs, 0, 0, 12);
    const TracePtr trace = Import(writer.Finish());
    EXPECT_THAT(Outline(*trace, FindCriticalPath(*trace, {*trace->FindThread(12, 0), {0, 5 * kMs}})),
                ElementsAre("running thread 12 1000", std::string(state) + " thread 12 4000"));
  }
}

}  // namespace
}  // namespace stallscope::testing

// Each kind of wait, from the events that Linux or Windows logs for it.
#include <fmt/core.h>

#include "analysis/waits/blocking.h"
#include "builders/scenario.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using ::testing::ElementsAre;

// Game has CPU 0 from the start. Steps are told in time order for each CPU, in microseconds.
class LinuxWaits : public ::testing::Test {
 protected:
  enum Tid : uint8_t {
    kIdle = 0,
    kGame = 10,
    kServer = 20,
    kBystander = 30,
    kWorker = 40,
    kJournal = 50,
    kSoftirqd = 60,
    kHog = 70
  };
  enum Leaves : uint8_t { kRunnable = 0, kAsleep = 1, kInCall = 2, kStopped = 4, kTraced = 8 };
  static constexpr uint8_t kInSoftirq = 0x10;
  static constexpr int kNetRx = 3;
  static constexpr int64_t kTimers[] = {0x1000, 0x2000, 0x3000};
  enum Timer : uint8_t { kWakeUpTimer, kQuotaTimer, kRealTimeTimer };

  LinuxWaits() {
    writer.kernel_symbols =
        "1000 t hrtimer_wakeup\n2000 t sched_cfs_period_timer\n3000 t sched_rt_period_timer\n4000 t last\n";
    for (uint32_t cpu = 0; cpu < 4; ++cpu) Switch(0, cpu, cpu == 0 ? kGame : kIdle);
  }

  static const char* NameOfTid(int32_t tid) {
    constexpr const char* kNames[] = {"swapper",     "Game",       "Server",      "Bystander",
                                      "kworker/1:0", "jbd2/vda-8", "ksoftirqd/1", "Hog"};
    return kNames[tid / 10];
  }
  int PriorityOf(int32_t tid) const { return tid == kHog ? 50 : (tid == kGame ? game_priority : 120); }

  void Log(int us, uint32_t cpu, const char* event, const std::vector<builders::EventValue>& values,
           uint8_t flags = 0) {
    writer.Add({us * kUs, cpu, running[cpu], flags}, event, values);
  }
  void Switch(int us, uint32_t cpu, Tid next, Leaves leaves = kAsleep) {
    const int32_t prev = running[cpu];
    Log(us, cpu, "sched_switch",
        {NameOfTid(prev), prev, PriorityOf(prev), prev == kIdle ? kRunnable : leaves, NameOfTid(next), next,
         PriorityOf(next)});
    running[cpu] = next;
  }
  void Wake(int us, uint32_t cpu, Tid target, uint32_t to_cpu, uint8_t flags = 0) {
    Log(us, cpu, "sched_waking", {NameOfTid(target), target, PriorityOf(target), to_cpu}, flags);
  }
  // These three end at `us`, and take no time.
  void Fire(int us, uint32_t cpu, Timer timer, Tid wakes = kIdle) {
    Log(us, cpu, "hrtimer_expire_entry", {1, 0, kTimers[timer]}, builders::Context::kHardIrq);
    if (wakes != kIdle) Wake(us, cpu, wakes, cpu, builders::Context::kHardIrq);
    Log(us, cpu, "hrtimer_expire_exit", {1}, builders::Context::kHardIrq);
  }
  void Irq(int us, uint32_t cpu, const char* name, const std::function<void()>& inside = [] {}) {
    Log(us, cpu, "irq_handler_entry", {9, name}, builders::Context::kHardIrq);
    inside();
    Log(us, cpu, "irq_handler_exit", {9, 1}, builders::Context::kHardIrq);
  }
  void Softirq(int us, uint32_t cpu, int number, Tid wakes = kIdle, uint32_t to_cpu = 0) {
    Log(us, cpu, "softirq_entry", {number}, kInSoftirq);
    if (wakes != kIdle) Wake(us, cpu, wakes, to_cpu, kInSoftirq);
    Log(us, cpu, "softirq_exit", {number}, kInSoftirq);
  }
  // Game is blocked from 1 to 8 ms, when `waker` wakes it from CPU 1.
  void BlockUntilWokenBy(Tid waker, Leaves leaves) {
    Switch(1000, 0, kIdle, leaves);
    Switch(7000, 1, waker);
    Wake(8000, 1, kGame, 0);
    Switch(8000, 0, kGame);
  }

  void Load() {
    for (uint32_t cpu = 0; cpu < 4; ++cpu) Log(40'000, cpu, "print", {0, "end"});
    trace = std::const_pointer_cast<Trace>(Import(writer.Finish()));
    game = *trace->FindThread(kGame, 0);
  }
  void Note(int us, const char* call, WaitNote::ObjectKind kind = {}, const char* object = "") {
    trace->wait_notes.push_back(
        {us * kUs, game, kNone<StackId>, trace->strings.Intern(call), trace->strings.Intern(object), kind});
  }
  // Innermost first.
  void KernelStack(int us, Tid tid, StackWalk::Taken taken, const std::vector<std::string>& functions) {
    constexpr uint64_t kBase = 0xFFFF'FFFF'8000'0000;
    std::vector<Symbol> symbols;
    std::vector<uint64_t> addresses;
    for (const std::string& function : functions) {
      addresses.push_back(kBase + symbols.size());
      symbols.push_back({symbols.size(), 1, trace->strings.Intern(function)});
    }
    trace->images = {{.base = kBase,
                      .size = 0x1000,
                      .path = trace->strings.Intern("vmlinux"),
                      .symbols = trace->symbol_tables.Add(symbols)}};
    trace->stack_walks = {{us * kUs, *trace->FindThread(tid, 0), trace->stacks.Intern(addresses), 0, taken}};
  }

  std::vector<std::string> Walk(int until_us = 9000) {
    if (!trace) Load();
    path = FindCriticalPath(*trace, {game, {0, until_us * kUs}});
    return Outline(*trace, path);
  }
  const PathSegment& SegmentAt(int us) const {
    return *std::ranges::upper_bound(path.segments, us * kUs, {},
                                     [](const PathSegment& each) { return each.range.end; });
  }
  Blocking FirstWait() const { return BlockingReader(*trace).Before(game, 1); }

  builders::TraceDatWriter writer;
  std::array<int32_t, 4> running{};
  int game_priority = 120;
  std::shared_ptr<Trace> trace;
  ThreadId game{};
  CriticalPath path;
};

TEST_F(LinuxWaits, ALoopbackRequestLeadsToTheServersOwnSleepAndBack) {
  Irq(10, 3, "eth0");
  Softirq(900, 0, kNetRx, kServer, 1);
  Switch(1000, 0, kIdle);
  Switch(1000, 1, kServer);
  Switch(2000, 1, kIdle);
  Fire(7000, 1, kWakeUpTimer, kServer);
  Switch(7000, 1, kServer);
  Softirq(8000, 1, kNetRx, kGame);
  Switch(8000, 0, kGame);
  EXPECT_THAT(Walk(), ElementsAre("running Game 900", "ready Server 100", "running Server 1000",
                                  "sleep Server 5000", "running Server 1000", "running Game 1000"));
  EXPECT_EQ(path.links.back().wait_kind, WaitKind::kPeer);
}

TEST_F(LinuxWaits, ASoftirqAtAnInterruptsExitNeverBlamesTheThreadBelow) {
  Switch(1000, 0, kIdle);
  Switch(2000, 1, kBystander);
  Irq(7950, 1, "eth0");
  Softirq(7990, 1, 1);
  Softirq(8000, 1, kNetRx, kGame);
  Switch(8000, 0, kGame);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "io Game 7000", "running Game 1000"));
  EXPECT_EQ(FirstWait().kind, WaitKind::kDevice);

  // Nor does a stack that shows the exit, although packets of other CPUs come by the same backlog.
  KernelStack(8000, kBystander, StackWalk::Taken::kAtWaking,
              {"process_backlog", "__irq_exit_rcu", "__local_bh_enable_ip"});
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "io Game 7000", "running Game 1000"));
  // The interrupt may also have come by chance.
  KernelStack(8000, kBystander, StackWalk::Taken::kAtWaking,
              {"process_backlog", "do_softirq.part.0", "__local_bh_enable_ip"});
  EXPECT_EQ(trace->TidOf(FirstWait().cause.waker), kBystander);
}

TEST_F(LinuxWaits, KsoftirqdIsNoSender) {
  Irq(10, 3, "eth0");
  Switch(1000, 0, kIdle);
  Switch(2000, 1, kSoftirqd);
  Softirq(8000, 1, kNetRx, kGame);
  Switch(8000, 0, kGame);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "io Game 7000", "running Game 1000"));
}

TEST_F(LinuxWaits, WithoutHardInterruptsInTheTraceNoThreadIsASender) {
  Switch(1000, 0, kIdle);
  Switch(2000, 1, kBystander);
  Softirq(8000, 1, kNetRx, kGame);
  Switch(8000, 0, kGame);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "io Game 7000", "running Game 1000"));
}

TEST_F(LinuxWaits, ShortHandOversInAFileCallAreLikeTheOneThatWasNoted) {
  for (int us = 1000; us < 5000; us += 500) {
    Wake(us, 0, kWorker, 1);
    Switch(us, 0, kIdle, kInCall);
    Switch(us, 1, kWorker);
    Wake(us + 400, 1, kGame, 0);
    Switch(us + 400, 1, kIdle);
    Switch(us + 400, 0, kGame);
  }
  Walk();
  EXPECT_EQ(path.links.size(), 16);  // Nothing says yet that it is a file call.
  Note(2001, "fsync", WaitNote::ObjectKind::kFile, "/home/me/save");
  Walk();
  EXPECT_EQ(path.links.size(), 0);
  for (int us = 1000; us < 5000; us += 500) {
    EXPECT_EQ(SegmentAt(us).state, PathState::kIo);
    EXPECT_EQ(SegmentAt(us).range.length(), 400 * kUs);
    EXPECT_EQ(SegmentAt(us).wait_kind, WaitKind::kFile);
    EXPECT_EQ(SegmentAt(us).link_inferred, us != 2000);
  }
}

TEST_F(LinuxWaits, TheJournalsThreadServesAFileCall) {
  BlockUntilWokenBy(kJournal, kInCall);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "io Game 7000", "running Game 1000"));
  EXPECT_EQ(Query(*trace, "SELECT kind, waited_for, waker_tid, inferred FROM waits WHERE tid = 10"),
            "io,file,50,1");
}

TEST_F(LinuxWaits, AWorkerThatADiskWokeServesAFileCall) {
  Irq(7000, 1, "nvme", [&] {
    Log(7000, 1, "block_rq_complete", {1, 8, 8, "W"}, builders::Context::kHardIrq);
    Wake(7000, 1, kWorker, 1, builders::Context::kHardIrq);
  });
  BlockUntilWokenBy(kWorker, kInCall);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "io Game 7000", "running Game 1000"));
}

TEST_F(LinuxWaits, AndroidSaysWhichWaitsAreForStorage) {
  writer.Define("sched", "sched_blocked_reason", "pid:s32 caller:ptr io_wait:u32");
  Log(999, 0, "sched_blocked_reason", {kGame, 0x4000, 1});
  BlockUntilWokenBy(kWorker, kInCall);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "io Game 7000", "running Game 1000"));
}

TEST_F(LinuxWaits, AWorkerOfADriverIsStillFollowed) {
  BlockUntilWokenBy(kWorker, kInCall);
  Load();
  Note(1001, "ioctl", WaitNote::ObjectKind::kFile, "/dev/dri/card0");
  EXPECT_THAT(Walk(),
              ElementsAre("unknown kworker/1:0 7000", "running kworker/1:0 1000", "running Game 1000"));
}

TEST_F(LinuxWaits, AnotherProgramThatHeldUpAFileCallIsFollowed) {
  BlockUntilWokenBy(kServer, kInCall);
  Load();
  Note(1001, "write", WaitNote::ObjectKind::kFile, "/var/log/shared");
  EXPECT_THAT(Walk(), ElementsAre("unknown Server 7000", "running Server 1000", "running Game 1000"));
}

TEST_F(LinuxWaits, AStarvedJournalThreadLeadsToWhatStarvedIt) {
  Switch(500, 1, kHog);
  Wake(1000, 0, kJournal, 1);
  BlockUntilWokenBy(kJournal, kInCall);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "contention Hog 6000", "running jbd2/vda-8 1000",
                                  "running Game 1000"));
}

TEST_F(LinuxWaits, APageFaultAndReclaimAreToldFromAFileCall) {
  BlockUntilWokenBy(kJournal, kInCall);
  Load();
  const auto kind = [&] {
    Walk();
    EXPECT_EQ(SegmentAt(5000).state, PathState::kIo);
    EXPECT_EQ(SegmentAt(5000).wait_kind, FirstWait().kind);
    return FirstWait().kind;
  };
  Note(1001, "page fault");
  EXPECT_EQ(kind(), WaitKind::kPageFault);
  trace->wait_notes.clear();
  KernelStack(1000, kGame, StackWalk::Taken::kAtSwitchOut,
              {"schedule", "io_schedule", "a", "b", "c", "d", "e", "filemap_fault"});
  EXPECT_EQ(kind(), WaitKind::kPageFault);
  KernelStack(1000, kGame, StackWalk::Taken::kAtSwitchOut,
              {"schedule", "reclaim_throttle", "try_to_free_pages", "handle_mm_fault"});
  EXPECT_EQ(kind(), WaitKind::kReclaim);
}

TEST_F(LinuxWaits, TheStackTellsALockFromACondition) {
  BlockUntilWokenBy(kServer, kAsleep);
  Load();
  const auto kind = [&](const std::vector<std::string>& stack) {
    KernelStack(1000, kGame, StackWalk::Taken::kAtSwitchOut, stack);
    return FirstWait().kind;
  };
  EXPECT_EQ(kind({"futex_wait", "do_futex"}), WaitKind::kThread);
  EXPECT_EQ(kind({"futex_wait", "__GI___pthread_mutex_lock"}), WaitKind::kLock);
  EXPECT_EQ(kind({"futex_wait", "pthread_cond_wait@@GLIBC_2.3.2"}), WaitKind::kCondition);
  EXPECT_EQ(kind({"futex_wait", "__pthread_mutex_cond_lock", "pthread_cond_wait"}), WaitKind::kLock);
}

TEST_F(LinuxWaits, NeitherSignalOfAStopLeadsToItsSender) {
  writer.Define("signal", "signal_generate",
                "sig:s32 errno:s32 code:s32 comm:comm pid:s32 group:s32 result:s32");
  writer.Define("signal", "signal_deliver", "sig:s32 errno:s32 code:s32 sa_handler:long sa_flags:long");
  Switch(1000, 0, kIdle);
  Switch(1500, 1, kServer);
  Wake(2000, 1, kGame, 0);
  Log(2010, 1, "signal_generate", {19, 0, 0, "Game", kGame, 1, 0});
  Switch(2000, 0, kGame);
  Log(2020, 0, "signal_deliver", {19, 0, 0, 0, 0});
  Switch(2050, 0, kIdle, kStopped);
  Wake(8000, 1, kGame, 0);
  Switch(8000, 0, kGame);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "unknown Game 1000", "running Game 50",
                                  "sleep Game 5950", "running Game 1000"));
  EXPECT_EQ(SegmentAt(1500).evidence, Evidence::kCutShort);
  EXPECT_EQ(SegmentAt(5000).evidence, Evidence::kStopped);
  EXPECT_EQ(Query(*trace, "SELECT object FROM waits WHERE tid = 10 AND kind = 'stopped'"),
            "SIGSTOP from Server (20)");
}

TEST_F(LinuxWaits, ATracersStopLeavesTheWakeUpBeforeItAlone) {
  BlockUntilWokenBy(kServer, kAsleep);
  Switch(8050, 0, kIdle, kTraced);
  Walk();
  EXPECT_EQ(trace->TidOf(FirstWait().cause.waker), kServer);
  EXPECT_EQ(SegmentAt(8500).evidence, Evidence::kStopped);
  EXPECT_EQ(static_cast<Stop>(SegmentAt(8500).detail), Stop::kDebugger);
}

TEST_F(LinuxWaits, AFrozenThreadDidNotWaitForWhoeverThawedIt) {
  BlockUntilWokenBy(kServer, kAsleep);
  Load();
  Note(1001, "page fault");
  KernelStack(1000, kGame, StackWalk::Taken::kAtSwitchOut,
              {"trace_it", "__schedule", "schedule", "get_signal"});
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "sleep Game 7000", "running Game 1000"));
  EXPECT_EQ(static_cast<Stop>(SegmentAt(5000).detail), Stop::kFreezer);
  EXPECT_EQ(FirstWait().kind, WaitKind::kStopped);
}

TEST_F(LinuxWaits, ARunnableThreadThatLeavesItsCoreIdleIsThrottled) {
  Switch(1000, 0, kIdle, kRunnable);
  Switch(3000, 0, kBystander);
  Switch(4000, 0, kIdle);
  Switch(8000, 0, kGame);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "ready Game 7000", "running Game 1000"));
  EXPECT_EQ(SegmentAt(3500).evidence, Evidence::kThrottled);
  EXPECT_TRUE(SegmentAt(3500).link_inferred);
}

TEST_F(LinuxWaits, AThreadThatMayHaveMovedIsNotThrottled) {
  Switch(500, 1, kBystander);
  Switch(1000, 0, kIdle, kRunnable);
  Switch(8000, 1, kGame);
  Walk();
  EXPECT_EQ(FirstWait().kind, WaitKind::kPreempted);
}

TEST_F(LinuxWaits, OnlyItsGroupsTimerTellsThatAWokenThreadWasThrottled) {
  for (const int us : {1000, 11'000}) {
    Switch(us, 0, kIdle);
    Fire(us + 1000, 0, kWakeUpTimer, kGame);
    Fire(us + 6900, 2, us == 1000 ? kQuotaTimer : kWakeUpTimer);
    Switch(us + 7000, 0, kGame);
  }
  Walk(20'000);
  EXPECT_EQ(SegmentAt(5000).evidence, Evidence::kThrottled);
  EXPECT_EQ(SegmentAt(15'000).state, PathState::kReady);
  EXPECT_EQ(SegmentAt(15'000).evidence, Evidence::kNone);
}

TEST_F(LinuxWaits, OnABusyCoreOnlyAReturnAtTheGroupsTimerIsAThrottling) {
  for (const int us : {1000, 20'000}) {
    Switch(us, 0, kBystander, kRunnable);
    Fire(us == 1000 ? 15'980 : 34'500, 0, kQuotaTimer);
    Switch(us + 15'000, 0, kGame, kRunnable);
  }
  EXPECT_THAT(Walk(36'000), ElementsAre("running Game 1000", "ready Game 15000", "running Game 4000",
                                        "contention Bystander 15000", "running Game 1000"));
}

TEST_F(LinuxWaits, ARealTimeThreadBehindAnOrdinaryOneIsThrottled) {
  game_priority = 89;
  Switch(1000, 0, kBystander, kRunnable);
  Switch(8000, 0, kGame, kRunnable);
  Switch(9000, 0, kHog, kRunnable);
  Switch(15'000, 0, kGame);
  EXPECT_THAT(Walk(15'000), ElementsAre("running Game 1000", "ready Game 7000", "running Game 1000",
                                        "contention Hog 6000"));
  EXPECT_EQ(static_cast<Limit>(SegmentAt(5000).detail), Limit::kRealTime);
}

TEST_F(LinuxWaits, ALossWhileItIsReadyLeavesTheSleepBeforeItKnownToAll) {
  Switch(1000, 0, kBystander);
  Fire(4000, 0, kWakeUpTimer, kGame);
  Log(5000, 1, "print", {0, "before"});
  writer.Lose(1, 7);
  Log(6000, 1, "print", {0, "after"});
  Switch(8000, 0, kGame);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "sleep Game 3000", "contention Bystander 1000",
                                  "unknown Game 1000", "contention Bystander 2000", "running Game 1000"));
  EXPECT_EQ(Query(*trace, "SELECT kind, partial FROM waits WHERE tid = 10"), "sleep,1");
}

TEST_F(LinuxWaits, AMissingSwitchOutVoidsOnlyTheTimeInWhichItMayLie) {
  Log(1000, 0, "print", {0, "last seen"});
  running[0] = kBystander;
  Log(2000, 0, "print", {0, "first seen"});
  Fire(7000, 0, kWakeUpTimer, kGame);
  Switch(8000, 0, kGame);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "unknown Game 1000", "sleep Game 5000",
                                  "contention Bystander 1000", "running Game 1000"));
}

TEST_F(LinuxWaits, AMissingSwitchInLeavesTheWaitBeforeItKnown) {
  Switch(1000, 0, kBystander);
  Fire(5000, 0, kWakeUpTimer, kGame);
  Log(6000, 0, "print", {0, "last seen"});
  running[0] = kGame;
  Log(7000, 0, "print", {0, "first seen"});
  Switch(9000, 0, kIdle);
  EXPECT_THAT(Walk(), ElementsAre("running Game 1000", "sleep Game 4000", "contention Bystander 1000",
                                  "unknown Game 1000", "running Game 2000"));
  EXPECT_FALSE(FirstWait().wait.is_whole);
}

TEST(WindowsWaits, TheReasonTellsASuspensionAThrottlingAndAPageFault) {
  using Case = std::tuple<int, WaitKind, PathState>;
  for (const auto& [reason, kind, state] :
       {Case(5, WaitKind::kStopped, PathState::kSleep), Case(24, WaitKind::kThrottled, PathState::kReady),
        Case(9, WaitKind::kPageFault, PathState::kIo)}) {
    builders::EtlWriter writer;
    const auto change = [&](Time ts, uint32_t cpu, int32_t prev, int32_t next) {
      writer.Kernel({ts, cpu}, builders::EtlWriter::kPerfInfo, 5, 36, 2,
                    builders::ByteWriter()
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
    const bool is_in_dpc = kind == WaitKind::kPageFault;
    writer.Kernel({5 * kMs, 1, 16, 8}, builders::EtlWriter::kSystem, 5, 50, 2,
                  builders::ByteWriter().U32(12).U16(1).U8(is_in_dpc ? 1 : 0).U8(0));
    change(5 * kMs, 0, 0, 12);
    const TracePtr trace = Import(writer.Finish());
    const CriticalPath path = FindCriticalPath(*trace, {*trace->FindThread(12, 0), {0, 5 * kMs}});
    EXPECT_THAT(Outline(*trace, path),
                ElementsAre("running thread 12 1000", fmt::format("{} thread 12 4000", NameOf(state))));
    EXPECT_EQ(path.segments.back().wait_kind, kind);
  }
}

}  // namespace
}  // namespace stallscope::testing

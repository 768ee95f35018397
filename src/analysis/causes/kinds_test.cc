// The kinds of cause that look like ordinary work or an ordinary sleep, and their look-alikes.
#include "support/sampled_program.h"

namespace stallscope {
namespace {

using namespace stallscope::testing;
using namespace stallscope::testing::sampled;
using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Kinds : public Troubled {};
class KindsWithKernel : public Troubled {};
INSTANTIATE_TEST_SUITE_P(, Kinds, ::testing::Values(Format::kRecording, Format::kEtl, Format::kPerf),
                         NameOfFormat);
INSTANTIATE_TEST_SUITE_P(, KindsWithKernel, ::testing::Values(Format::kRecording), NameOfFormat);

TEST_P(Kinds, YieldingUntilAnotherThreadIsDoneIsASpinThatNamesIt) {
  const ToldCause cause = CauseOf([&] {
    program.StartWorker(60, "work;solve");
    program.Run(60, "main;join;c!sched_yield");
  });
  EXPECT_EQ(cause.kind, CauseKind::kSpin);
  EXPECT_EQ(cause.excess, 60 * kMs);
  EXPECT_EQ(cause.function(), "join");
  EXPECT_EQ(cause.confidence, Confidence::kInferred);
  EXPECT_EQ(
      cause.text,
      "Main spun for 60.00 ms in `sched_yield`, called from `join` under `main`. It seems to have waited for "
      "Worker, which ran in `solve` under `work` until then");
}

TEST_P(Kinds, AThreadThatWasDoneLongBeforeIsNotWhatASpinWaitedFor) {
  const ToldCause cause = CauseOf([&] {
    program.StartWorker(45, "work;solve");
    program.Run(60, "main;join;c!sched_yield");
  });
  EXPECT_EQ(cause.kind, CauseKind::kSpin);
  EXPECT_FALSE(cause.spun_for);
}

TEST_P(Kinds, WorkersThatShareATaskDoNotSpin) {
  EXPECT_EQ(CauseOf([&] {
              program.StartWorker(60, "work;checksum");
              program.Run(60, "main;checksum");
            }).kind,
            CauseKind::kCpu);
}

TEST_P(KindsWithKernel, TriesForALockLeadToItsHolder) {
  const ToldCause cause = CauseOf([&] {
    const std::string stack = "main;take;c!pthread_mutex_clocklock_common";
    for (int tries = 0; tries < 10; ++tries)
      program.Wait(5 * kMs, stack, "futex\0lock\0"s + "0x5000"), program.StandStill(kUs);
    program.WaitForWorker(stack, "futex\0lock\0"s + "0x5000", "work",
                          [&] { program.Run(1, "work", kWorker); });
  });
  EXPECT_EQ(cause.detail, CauseDetail::kPolling);
  EXPECT_THAT(cause.text, HasSubstr("waited for Worker"));
}

TEST_P(KindsWithKernel, TheLimitersOwnSleepIsALateTimerHoweverLong) {
  program.Frames(60, [&](int frame) {
    const int work = 2 + frame % 4;
    program.Run(work, "main;update");
    program.Wait((frame == 30 ? 50 : 16 - work) * kMs, "main;limit;c!usleep");
  });
  EXPECT_EQ(program.Explained().first_causes.at(0).detail, CauseDetail::kLateTimer);
}

TEST_P(Kinds, ATightLoopIsASpinIfItEndsWithAnotherThreadsWork) {
  EXPECT_EQ(CauseOf([&] {
              program.StartWorker(60, "work;solve");
              program.Run(60, "main;await");
            }).kind,
            CauseKind::kSpin);
}

TEST_P(Kinds, ATightLoopBesideOtherWorkIsWork) {
  EXPECT_EQ(CauseOf([&] {
              program.StartWorker(50, "work;solve");
              program.Run(60, "main;hash");
            }).kind,
            CauseKind::kCpu);
}

TEST_P(Kinds, ShortSleepsUntilAnotherThreadIsDoneArePolling) {
  const ToldCause cause = CauseOf([&] {
    program.StartWorker(57, "work;solve");
    for (int poll = 0; poll < 12; ++poll)
      program.Wait(5 * kMs, "main;collect;c!usleep"), program.StandStill(kUs);
  });
  EXPECT_EQ(cause.kind, CauseKind::kSpin);
  EXPECT_EQ(cause.detail, CauseDetail::kPolling);
  EXPECT_THAT(cause.text,
              AllOf(StartsWith("Main polled for"), HasSubstr("12 times"), HasSubstr("for Worker")));
}

TEST_P(Kinds, ShortSleepsThatNobodyEndsAreSleeps) {
  const ToldCause cause = CauseOf([&] {
    program.StartWorker(35, "work;solve");
    for (int poll = 0; poll < 12; ++poll)
      program.Wait(5 * kMs, "main;collect;c!usleep"), program.StandStill(kUs);
  });
  EXPECT_EQ(cause.kind, CauseKind::kSleep);
}

TEST_P(KindsWithKernel, YieldingToTheThreadThatIsWaitedForIsNoContention) {
  const ToldCause cause =
      CauseOf([&] { program.YieldToWorker(60, "main;join;c!sched_yield", "work;solve"); });
  EXPECT_EQ(cause.kind, CauseKind::kSpin);
  EXPECT_THAT(cause.text, AllOf(StartsWith("Main spun for 60.00 ms in `sched_yield`, called from `join`"),
                                HasSubstr("Worker, which ran in `solve`")));
}

TEST_P(Kinds, BriefTurnsShowThatAThreadYieldsWhereNoStackDoes) {
  const ToldCause cause = CauseOf([&] {
    for (int turn = 0; turn < 20; ++turn)
      program.YieldToWorker(3, "", "work;solve"), program.StandStill(5 * kUs);
  });
  EXPECT_EQ(cause.kind, CauseKind::kSpin);
}

TEST_P(Kinds, WholeTurnsSharedWithAnotherThreadAreContention) {
  const ToldCause cause = CauseOf([&] {
    for (int turn = 0; turn < 10; ++turn)
      program.YieldToWorker(6, "", "work;solve"), program.Run(1, "main;update");
  });
  EXPECT_EQ(cause.kind, CauseKind::kContention);
}

TEST_P(KindsWithKernel, PageFaultsAreMemoryInTheFunctionThatTouchedThePages) {
  const ToldCause cause = CauseOf([&] {
    program.Run(15, "main;grow");
    program.Run(35, "main;grow;k!asm_exc_page_fault;k!handle_mm_fault");
    program.Run(10, "main;grow;c!munmap;k!__x64_sys_munmap");
  });
  EXPECT_EQ(cause.kind, CauseKind::kMemory);
  EXPECT_EQ(cause.function(), "grow");
  EXPECT_THAT(cause.text, HasSubstr("page faults"));
}

TEST_P(KindsWithKernel, WorkWithAFewPageFaultsIsWork) {
  EXPECT_EQ(CauseOf([&] {
              program.Run(45, "main;parse");
              program.Run(15, "main;parse;k!asm_exc_page_fault");
            }).kind,
            CauseKind::kCpu);
}

TEST_P(KindsWithKernel, AWaitInAPageFaultIsMemory) {
  const ToldCause cause = CauseOf(
      [&] { program.Wait(50 * kMs, "main;touch", "page fault", Source::kNetwork, Leave::kBlocksInKernel); });
  EXPECT_EQ(cause.kind, CauseKind::kMemory);
  EXPECT_EQ(cause.function(), "touch");
}

TEST_P(KindsWithKernel, RunningInsideFileCallsGoesWithTheirWaits) {
  const ToldCause cause = CauseOf([&] {
    for (int turn = 0; turn < 10; ++turn) {
      program.Run(4, "main;save;c!write;k!__x64_sys_write");
      program.Wait(2 * kMs, "main;save;c!fsync", "fsync\0file\0/save"s, Source::kNetwork);
    }
  });
  EXPECT_EQ(cause.kind, CauseKind::kIo);
  EXPECT_EQ(cause.object(), "/save");
  EXPECT_NEAR(cause.excess, 60 * kMs, 100 * kUs);
}

TEST_P(Kinds, ADriversCompilerIsAShaderBeingCompiled) {
  const ToldCause cause = CauseOf([&] { program.Run(50, "main;draw;dri!?validate;llvm!LLVMRunPasses"); });
  EXPECT_EQ(cause.kind, CauseKind::kCpu);
  EXPECT_EQ(cause.detail, CauseDetail::kShader);
  EXPECT_EQ(cause.function(), "draw");
}

TEST_P(Kinds, AProgramsOwnUseOfThatCompilerIsNoShader) {
  EXPECT_EQ(CauseOf([&] { program.Run(50, "main;jit;llvm!LLVMRunPasses"); }).detail, CauseDetail::kNone);
}

TEST_P(Kinds, RunningTimeWithoutSamplesWasStolen) {
  const ToldCause cause =
      CauseOf([&] { program.StandStill(40 * kMs), program.Run(1, "main;update;physics"); });
  EXPECT_EQ(cause.detail, CauseDetail::kStolenTime);
  EXPECT_EQ(cause.stolen, 40 * kMs);
  EXPECT_EQ(cause.function(), "");
}

// The twentieth frame runs for `ms` at `megahertz`, and the others for 10 ms at 3 GHz.
ToldCause CauseAtSpeed(Program& program, int ms, int megahertz) {
  program.Frames(40, [&](int frame) {
    program.SetFrequency(0, frame == 20 ? megahertz : 3000);
    program.Run(frame == 20 ? ms : 10, "main;update;physics");
  });
  return program.Explained().first_causes.at(0);
}

TEST_P(KindsWithKernel, TheSameWorkAtALowerFrequencyIsASlowerCore) {
  const ToldCause cause = CauseAtSpeed(program, 30, 1000);
  EXPECT_EQ(cause.detail, CauseDetail::kSlowerCore);
  EXPECT_THAT(cause.text, HasSubstr("ran at 1.00 GHz, where this work usually has 3.00 GHz"));
}

TEST_P(KindsWithKernel, MoreWorkThanTheFrequencyExplainsIsWork) {
  const ToldCause cause = CauseAtSpeed(program, 60, 2000);
  EXPECT_EQ(cause.detail, CauseDetail::kNone);
  EXPECT_EQ(cause.function(), "physics");
}

TEST_P(Kinds, ARivalIsToldWithThePrioritiesThatTheSystemsToolsShow) {
  const ToldCause cause = CauseOf([&] { program.GiveWay(80 * kMs, GetParam() == Format::kEtl ? 24 : 39); });
  const bool on_windows = GetParam() == Format::kEtl;
  EXPECT_THAT(cause.text, AllOf(StartsWith(on_windows ? "Main (priority 8)" : "Main (nice 0)"),
                                HasSubstr(on_windows ? "(priority 24)" : "(real-time priority 10)")));
  EXPECT_THAT(cause.advice, HasSubstr(on_windows ? "Raise Main above Rival" : "chrt --other --pid 0 200"));
}

TEST_P(KindsWithKernel, WhereTheRecorderTookTheCoreRecordingCausedIt) {
  program.CallRivalTheRecorder();
  const ToldCause cause = CauseOf([&] { program.GiveWay(80 * kMs, 8); });
  EXPECT_EQ(cause.detail, CauseDetail::kRecording);
  EXPECT_THAT(cause.advice, StartsWith("Recording caused this"));
}

TEST_P(KindsWithKernel, AProfilersTimerIsNoDriversFault) {
  const ToldCause cause = CauseOf([&] { program.GiveWayToTimer(80 * kMs, "perf_swevent_hrtimer"); });
  EXPECT_EQ(cause.kind, CauseKind::kInterrupt);
  EXPECT_THAT(cause.advice,
              AllOf(StartsWith("That timer takes a profiler's samples"), HasSubstr("hypervisor")));
}

TEST_P(KindsWithKernel, AnotherTimerIsNoProfilers) {
  EXPECT_THAT(CauseOf([&] { program.GiveWayToTimer(80 * kMs, "vblank_simulate"); }).advice,
              StartsWith("Steer that interrupt"));
}

TEST_P(KindsWithKernel, AThreadThatQueuedForTheSameLockDidNotHoldIt) {
  const ToldCause cause = CauseOf([&] {
    program.QueueForWorker("main;take;c!pthread_mutex_lock", "futex\0lock\0"s + "0x5000",
                           [&] { program.Run(80, "work;solve", kWorker); });
  });
  EXPECT_THAT(cause.text, AllOf(StartsWith("Main waited"),
                                HasSubstr("Worker held the lock while it ran 80.00 ms in `solve`")));
}

TEST_P(KindsWithKernel, ASleepThatALocksHolderWorkedThroughKeptNoLockHeld) {
  const ToldCause cause = CauseOf([&] {
    program.WaitForWorker("main;take;c!pthread_mutex_lock", "futex\0lock\0"s + "0x5000", "work", [&] {
      const Time start = program.now();
      program.Run(50, "work;solve", kWorker);
      program.WorkerMeetsSleeper(start + 10 * kUs);
      program.Run(30, "work;solve", kWorker);
    });
  });
  EXPECT_EQ(cause.kind, CauseKind::kCpu);
  EXPECT_EQ(cause.function(), "solve");
}

TEST_P(KindsWithKernel, AWaitOnAConditionIsNoLock) {
  const ToldCause cause = CauseOf([&] {
    program.WaitForWorker("main;take;c!pthread_cond_wait", "futex\0lock\0"s + "0x5000",
                          "work;c!pthread_cond_signal", [&] { program.Run(80, "work;solve", kWorker); });
  });
  EXPECT_EQ(cause.text,
            "Main waited 80.00 ms in `pthread_cond_wait`, called from `take` under `main`, on the condition "
            "variable at 0x5000. It was waiting for Worker, which ran 80.00 ms in `solve` under `work`");
  EXPECT_EQ(explanation.texts.at(0).headline, "1 frame was late because Main waited for Worker.");
}

TEST_P(KindsWithKernel, ASleepBehindAWaitOfTheUsualLengthDelayedNothing) {
  program.Frames(40, [&](int frame) {
    program.Run(1, "main;update");
    program.WaitForWorker("main;take;c!pthread_cond_wait", "futex", "work", [&] {
      program.Run(frame == 20 ? 1 : 15, "work;solve", kWorker);
      if (frame == 20) program.WorkerSleeps(14 * kMs);
    });
    program.Run(frame == 20 ? 10 : 1, frame == 20 ? "main;load" : "main;update");
  });
  const ToldCause cause = program.Explained().first_causes.at(0);
  EXPECT_EQ(cause.kind, CauseKind::kCpu);
  EXPECT_EQ(cause.function(), "load");
}

TEST_P(KindsWithKernel, CausesThatNeedDifferentFixesAreDifferentFindings) {
  program.Frames(120, [&](int frame) {
    program.Run(10, "main;update;physics");
    if (frame == 20) program.Run(50, "main;step");
    if (frame == 40) program.Run(50, "main;step;c!sched_yield");
    if (frame == 60) program.Run(50, "main;step;k!asm_exc_page_fault");
    if (frame == 80) program.Run(50, "main;step;gl!glLinkProgram");
    if (frame == 100) program.StandStill(50 * kMs);
  });
  EXPECT_EQ(program.Explained().findings.size(), 5);
}

}  // namespace
}  // namespace stallscope

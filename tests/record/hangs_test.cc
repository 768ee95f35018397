// A program that stops drawing is recorded with no option, until Ctrl+C.
#include <fmt/format.h>

#include <thread>

#include "base/text.h"
#include "running.h"
#include "support/told.h"

namespace stallscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class Hangs : public BpfRecording {
 protected:
  // By way of a shell, so that the program is not the recorder's own child.
  void RecordUntilInterrupted(const std::string& way) {
    Running server({"sh", "-c", "exec Xvfb -displayfd 1 -nolisten tcp -screen 0 64x64x24 2>/dev/null"});
    server.AwaitOutput("\n");
    Running recorder({"env", fmt::format("DISPLAY=:{}", Trim(server.Output())), STALLSCOPE_PROGRAM, "record",
                      "-o", file, "--", "sh", "-c", R"("$0" "$1"; true)", BuiltPath("test-programs/hanger"),
                      way});
    recorder.AwaitOutput("done");
    std::this_thread::sleep_for(std::chrono::seconds(2));
    way == "quit" ? recorder.Wait() : recorder.Stop();
    trace = Open({file});
    told = Told(*trace);
  }

  // What is said of the frame that never ended.
  std::string HangIn(const std::string& way, CauseKind kind) {
    RecordUntilInterrupted(way);
    EXPECT_THAT(told.verdict, ::testing::StartsWith("hanger hung")) << way;
    if (told.findings.empty()) return {};
    EXPECT_EQ(NameOf(told.CauseOf(told.findings.front()).kind), NameOf(kind)) << way;
    return told.texts.front().Whole();
  }

  TracePtr trace;
  Told told;
};

TEST_F(Hangs, ASleepOrALoopIsNamed) {
  EXPECT_THAT(HangIn("sleep", CauseKind::kSleep), HasSubstr("`SleepLong`"));
  EXPECT_THAT(HangIn("loop", CauseKind::kCpu), AllOf(HasSubstr("kept running"), HasSubstr("`Simulate`")));
}

TEST_F(Hangs, AStopIsNamed) { EXPECT_THAT(HangIn("stop", CauseKind::kStopped), HasSubstr("SIGSTOP")); }

TEST_F(Hangs, ADeadlockHasItsCycle) {
  EXPECT_THAT(HangIn("deadlock", CauseKind::kDeadlock),
              AllOf(HasSubstr("`TakeAssets`"), HasSubstr("`TakeWorld`"),
                    HasSubstr("hanger waits for streamer, which waits for hanger")));
  EXPECT_THAT(HangIn("join", CauseKind::kDeadlock), HasSubstr("for streamer to end"));
  EXPECT_THAT(HangIn("twice", CauseKind::kDeadlock), HasSubstr("hanger waits for itself"));
}

TEST_F(Hangs, NoCycleIsClaimedWhereThereIsNone) {
  EXPECT_THAT(HangIn("held", CauseKind::kCpu),
              AllOf(HasSubstr("which streamer held"), HasSubstr("`Simulate`"), Not(HasSubstr("deadlock"))));
  EXPECT_THAT(HangIn("condition", CauseKind::kUnknown),
              AllOf(HasSubstr("`AwaitSignal`"), Not(HasSubstr("deadlock"))));
}

TEST_F(Hangs, PicturesAreWatchedForAsLongAsTheKernelIs) {
  RecordUntilInterrupted("draw");
  ASSERT_FALSE(told.frames.all.empty());
  EXPECT_EQ(std::ranges::count_if(told.frames.all, &Frame::is_open), 0);
}

TEST_F(Hangs, AProgramThatIdlesOrIsOnItsWayOutHasNotHung) {
  for (const char* way : {"idle", "close", "quit", "obey"}) {
    RecordUntilInterrupted(way);
    ASSERT_FALSE(told.frames.streams.empty()) << way;
    EXPECT_EQ(told.frames.streams.front().name, "hanger") << way;
    EXPECT_EQ(std::ranges::count_if(told.frames.all, &Frame::is_open), 0) << way;
  }
}

}  // namespace
}  // namespace stallscope::testing

// Each long wait has its stack, call and object, with no option.
#include <fmt/format.h>

#include <fstream>

#include "base/text.h"
#include "running.h"

namespace stallscope::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Waits : public BpfRecording {
 protected:
  void Record(const Words& arguments, const Words& options = {}) {
    Running recorder(Words{STALLSCOPE_PROGRAM, "record", "-o", file} + options +
                     Words{"--", "sh", "-c", R"(exec "$@" >"$0")", scratch.PathOf("printed")} + arguments);
    ASSERT_EQ(recorder.Wait(), 0) << recorder.Output();
    trace = Open({file});
    ForEachLine(ReadFile(scratch.PathOf("printed")),
                [this](std::string_view line) { printed.emplace_back(line); });
  }

  std::string StackText(const Thread& thread, StackId stack, Time at) const {
    std::string text;
    for (; stack != kNone<StackId>; stack = trace->stacks.frames()[stack].caller)
      text.insert(0, trace->DescribeAddress(thread.process, trace->stacks.frames()[stack].address, at) + ";");
    return text;
  }

  // "CALL,OBJECT" of the waits whose stack holds `function`, without repeats.
  std::string NotesIn(std::string_view function, WaitNote::ObjectKind kind) {
    std::set<std::string> notes;
    for (const WaitNote& note : trace->wait_notes) {
      const std::string text = StackText(trace->threads[note.thread], note.stack, note.since);
      if (text.find(fmt::format("waiter!{};", function)) == std::string::npos || note.object_kind != kind)
        continue;
      last_stack = text;
      notes.insert(fmt::format("{},{}", trace->strings[note.system_call], trace->strings[note.object]));
    }
    return fmt::format("{}", fmt::join(notes, " | "));
  }

  std::string WakersStacks() const {
    return Query(*trace, "SELECT stack FROM stack_walks WHERE event = 'waking'");
  }

  const std::string waiter = BuiltPath("test-programs/waiter");
  TracePtr trace;
  Words printed;
  std::string last_stack;
};

using enum WaitNote::ObjectKind;

TEST_F(Waits, ASleepHasItsWholeStack) {
  Record({waiter, "sleep"});
  EXPECT_EQ(NotesIn("WaitForAssets", kNone), "clock_nanosleep,");
  EXPECT_THAT(last_stack,
              ContainsRegex("^waiter!_start;.*waiter!main;waiter!WaitForAssets;libc[^;]*!usleep;"));
  EXPECT_THAT(last_stack, Not(HasSubstr("bpf")));
}

TEST_F(Waits, SamplesInTheKernelEndInOneOfItsFunctions) {
  Record({"dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=100"});
  const std::string in_read = "FROM samples WHERE stack LIKE '%!read;%kernel!%'";
  EXPECT_EQ(Query(*trace, "SELECT count(*) > 10, avg(function LIKE 'kernel!%') > 0.9 " + in_read), "1,1");
}

TEST_F(Waits, ALockHasItsAddressAndWhereItWasGivenUp) {
  Record({waiter, "lock"});
  EXPECT_EQ(NotesIn("TakeLock", kLock), "futex," + printed.at(0));
  EXPECT_THAT(WakersStacks(), HasSubstr("waiter!main;waiter!GiveLock;"));
}

TEST_F(Waits, OneThatNeverEndsIsNotedToo) {
  Record({waiter, "hang"}, {"--duration", "1s"});
  EXPECT_EQ(NotesIn("TakeLock", kLock), "futex," + printed.at(0));
}

TEST_F(Waits, AFileHasItsWholePathAcrossMounts) {
  const std::string folder = scratch.PathOf("a folder");
  std::filesystem::create_directory(folder);
  Record({"unshare", "--mount", "sh", "-ec", R"(mount -t tmpfs none "$1"; cd "$1"; exec "$0" file säve)",
          waiter, folder});
  EXPECT_EQ(NotesIn("LockFile", kFile), "flock," + folder + "/säve");
}

TEST_F(Waits, APipeHasItsPeer) {
  Record({waiter, "pipe"});
  EXPECT_EQ(NotesIn("AwaitAnswer", kPipe), fmt::format("read,peer ({})", printed.at(0)));
  EXPECT_THAT(WakersStacks(), HasSubstr("waiter!Answer;"));
}

TEST_F(Waits, AUnixSocketHasItsPeerAndAddress) {
  Record({waiter, "unix", scratch.PathOf("socket")});
  EXPECT_EQ(NotesIn("AwaitAnswer", kSocket),
            fmt::format("read,peer ({}) at {}", printed.at(0), scratch.PathOf("socket")));
}

TEST_F(Waits, ALoopbackSocketHasItsPeerAndAddress) {
  Record({waiter, "tcp"});
  EXPECT_EQ(NotesIn("AwaitAnswer", kSocket),
            fmt::format("read,peer ({}) at 127.0.0.1:{}", printed.at(0), printed.at(1)));
}

TEST_F(Waits, AStopHasItsSignalAndSender) {
  Record({waiter, "stop"});
  const auto note = std::ranges::find_if(trace->wait_notes, [this](const WaitNote& each) {
    return each.object_kind == kSignal && trace->threads[each.thread].tid == trace->info.target_pid;
  });
  ASSERT_NE(note, trace->wait_notes.end());
  EXPECT_EQ(trace->strings[note->object], fmt::format("SIGSTOP from peer ({})", printed.at(0)));
}

TEST_F(Waits, AQuotaHasTheGroupThatSetIt) {
  const std::string root(Trim(RunProgram({SourcePath("scripts/machine-has"), "CPU quotas"}).out));
  SKIP_WITHOUT("CPU quotas", !root.empty());
  const std::string name = fmt::format("/stallscope-test-{}", getpid());
  const std::filesystem::path group = root + name;
  std::filesystem::create_directories(group / "inner");
  const bool is_unified = exists(group / "cpu.max");
  std::ofstream(group / (is_unified ? "cpu.max" : "cpu.cfs_quota_us")) << 2000;
  Record({"sh", "-c", R"(echo $$ >"$1/cgroup.procs"; exec "$0" spin)", waiter, group / "inner"});
  rmdir((group / "inner").c_str());
  rmdir(group.c_str());
  EXPECT_THAT(NotesIn("main", kCgroup), ::testing::EndsWith(name));
}

TEST_F(Waits, OtherProgramsFilesStayOutOfTheRecording) {
  Recorder recorder({"-o", file, "--", "sleep", "60"});
  RunProgram({waiter, "file", scratch.PathOf("private")});
  recorder.Stop();
  trace = Open({file});
  EXPECT_EQ(NotesIn("LockFile", kFile), "");
}

TEST_F(Waits, WithoutBpfTheRestIsRecordedAndTheLackIsNamed) {
  trace = Recording::Record({"--", STALLSCOPE_WORKLOAD, "steps", "spin", "marked"}, WithoutBpf());
  EXPECT_TRUE(trace->wait_notes.empty());
  EXPECT_EQ(MarksOf(*trace, trace->info.target_pid), "marked");
  EXPECT_THAT(Query(*trace, "SELECT DISTINCT function FROM samples"), HasSubstr("workload::Spin"));
  EXPECT_THAT(RunProgram({STALLSCOPE_PROGRAM, "info", file}).out, HasSubstr("CONFIG_DEBUG_INFO_BTF"));
}

}  // namespace
}  // namespace stallscope::testing

// However a recording ends, what was written opens and the system is left as it was.
#include <fmt/core.h>
#include <sys/stat.h>

#include "record/linux/posix.h"
#include "running.h"

namespace stallscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class Safety : public Recording {
 protected:
  // Until the journal, as another program sees it, has the mark.
  void MarkOnDisk(Puppet& program, const std::string& mark) {
    program.Do(mark);
    WaitUntil("the mark in the journal", [&] {
      const LoadResult journal = LoadTrace({file});
      return journal && MarksOf(**journal, program.pid()) == mark;
    });
  }
};

// Without `trace` and the like, which change by themselves.
std::string TopLevelSettings() {
  return RunProgram(
             WithTracefs("cd /sys/kernel/tracing; cat tracing_on current_tracer set_event trace_options; "
                         "stat -c '%a %u %g' . trace_marker"))
      .out;
}

TEST_F(Safety, CtrlCLeavesAWholePrivateFileAndNothingElse) {
  const std::string settings = TopLevelSettings();
  const std::string mounts = ReadFile("/proc/self/mounts");
  Recorder recorder({"-o", file}, {"sh", "-c", "umask 0; exec \"$@\"", "sh"});
  EXPECT_TRUE(HasInstanceOf(recorder.helper_pid()));
  EXPECT_EQ(ReadFile("/proc/self/mounts"), mounts);
  ASSERT_EQ(recorder.Stop(), 0) << recorder.Output();
  EXPECT_FALSE(HasInstanceOf(recorder.helper_pid()));
  EXPECT_EQ(TopLevelSettings(), settings);
  EXPECT_THAT(FilesLeft(), ElementsAre("recording.dat"));
  EXPECT_EQ(std::filesystem::status(file).permissions(), std::filesystem::perms{0600});
  EXPECT_THAT(ProblemsOf(*Open({file})), Not(HasSubstr("truncated")));
}

TEST_F(Safety, TheLaunchedCommandEndsWithTheRecording) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    Recorder recorder({"-o", file, "--", "sh", "-c", "echo begun; exec sleep 500"});
    recorder.AwaitOutput("begun\n");
    kill(recorder.pid(), signal);
    EXPECT_EQ(recorder.Wait(), 0);
    EXPECT_THAT(recorder.Output(), HasSubstr("sh ended with status 143"));
  }
  EXPECT_GT(Record({"--duration", "100ms", "--", "sleep", "500"})->scheduling.SwitchCount(), 0);
}

TEST_F(Safety, AfterAKillOfTheRecorderTheJournalOpensAndTheHelperCleansUp) {
  Puppet program;
  Recorder recorder({"-o", file});
  MarkOnDisk(program, "before the kill");
  EXPECT_EQ(recorder.Stop(SIGKILL), 128 + SIGKILL);
  WaitUntil("the instance to go", [&] { return !HasInstanceOf(recorder.helper_pid()); });
  const TracePtr trace = Open({file});
  EXPECT_EQ(MarksOf(*trace, program.pid()), "before the kill");
  EXPECT_GT(trace->scheduling.SwitchCount(), 0);
  EXPECT_THAT(ProblemsOf(*trace), HasSubstr("truncated"));
  EXPECT_EQ(std::filesystem::status(file).permissions(), std::filesystem::perms{0600});
}

TEST_F(Safety, AfterAKillOfTheHelperTheFileIsFinishedAndTheNextRunCleansUp) {
  const std::string settings = TopLevelSettings();
  Puppet program;
  Recorder recorder({"-o", file});
  MarkOnDisk(program, "before the kill");
  ASSERT_NE(recorder.helper_pid(), 0);
  const record::Descriptor helper = record::WatchProcess(recorder.helper_pid());
  kill(recorder.helper_pid(), SIGKILL);
  EXPECT_NE(recorder.Wait(), 0);
  EXPECT_THAT(recorder.Output(), AllOf(HasSubstr("the helper was killed"), HasSubstr("it is in " + file)));
  EXPECT_EQ(MarksOf(*Open({file}), program.pid()), "before the kill");
  WaitUntil("the helper's end", [&] { return record::IsReadable(helper.get()); });
  Record({"--", "true"});
  EXPECT_FALSE(HasInstanceOf(recorder.helper_pid()));
  EXPECT_EQ(TopLevelSettings(), settings);
}

TEST_F(Safety, AFullDiskStopsTheRecordingAndWhatWasWrittenOpens) {
  const std::string disk = scratch.PathOf("disk");
  std::filesystem::create_directory(disk);
  Puppet program;
  // The first is a disk that fills as the recording goes on; on the second not even its first second fits.
  for (const char* size : {"3M", "200K"}) {
    const std::string script = fmt::format(
        R"(mount -t tmpfs -o size={0} tmpfs "$0"; "$@" || echo failed; cp "$0"/* "$0/.."; ls "$0")", size);
    Running recorder({"unshare", "--mount", "sh", "-ec", script, disk, STALLSCOPE_PROGRAM, "record", "-o",
                      disk + "/recording.dat"});
    recorder.AwaitOutput("Recording to");
    WaitUntil("a full disk", [&] { return program.Do("flood"), recorder.HasEnded(); });
    EXPECT_THAT(recorder.Output(),
                AllOf(HasSubstr("No space left on device"), ::testing::EndsWith("failed\nrecording.dat\n")));
    EXPECT_GT(Open({file})->scheduling.SwitchCount(), 0) << size;
    std::filesystem::remove(file);
  }
}

TEST_F(Safety, ARingThatOutgrowsTheDiskLeavesItsNewestEvents) {
  const std::string disk = scratch.PathOf("disk");
  std::filesystem::create_directory(disk);
  Puppet program;
  Running recorder({"unshare", "--mount", "sh", "-ec",
                    R"(mount -t tmpfs -o size=3M tmpfs "$0"; "$@" || echo failed; cp "$0"/* "$0/..")", disk,
                    STALLSCOPE_PROGRAM, "record", "-o", disk + "/recording.dat", "--ring", "64M",
                    "--sample-rate", "0"});
  recorder.AwaitOutput("kill -USR1 ");
  program.Do("old");
  // A slow recorder loses some of each flood, so only its own line tells how much it holds.
  const auto outgrown = ::testing::ContainsRegex("([5-9]|[0-9][0-9])\\.[0-9] MiB in the ring");
  WaitUntil("a ring larger than the disk", [&] {
    program.Do("flood");
    return ::testing::Value(recorder.Output(), outgrown);
  });
  program.Do("new");
  const std::string greeting = recorder.Output();
  kill(std::stoi(greeting.substr(greeting.find("-USR1 ") + 6)), SIGINT);
  WaitUntil("the recorder's end", [&] { return recorder.HasEnded(); });
  EXPECT_THAT(recorder.Output(), AllOf(HasSubstr("No space left on device"), HasSubstr("newest events")));
  EXPECT_EQ(MarksOf(*Open({file}), program.pid()), "new");
}

TEST_F(Safety, ARingsFileIsTakenBeforeItIsWritten) {
  Recorder ring({"-o", file, "--ring", "16M"});
  EXPECT_THAT(RunProgram({STALLSCOPE_PROGRAM, "record", "-o", file, "--ring", "16M", "--", "true"}).err,
              HasSubstr("another recorder is writing it"));
  EXPECT_EQ(ring.Stop(), 0) << ring.Output();
}

TEST_F(Safety, AnOlderFileOutlivesARecordingThatFails) {
  scratch.Write("recording.dat", "older");
  const std::pair<Words, const char*> failures[] = {
      {{"--", "/no/such/program"}, "cannot start /no/such/program: No such file"},
      {{"-e", "no:such_event"}, "no event \"no:such_event\""},
      {{"--pid", "2147483647"}, "cannot attach to process 2147483647"}};
  for (const auto& [arguments, cause] : failures) {
    const ProgramRun run = RunProgram(Words{STALLSCOPE_PROGRAM, "record", "--force", "-o", file} + arguments);
    EXPECT_NE(run.status, 0);
    EXPECT_THAT(run.err, HasSubstr(cause));
    EXPECT_EQ(ReadFile(file), "older");
    EXPECT_THAT(FilesLeft(), ElementsAre("recording.dat"));
  }
}

TEST_F(Safety, OnlyARecordingIsReplacedAndThatIsKept) {
  for (const Words& way : {Words{}, Words{"--ring", "8M"}}) {
    const Words record = Words{STALLSCOPE_PROGRAM, "record", "-o", file} + way + Words{"--", "true"};
    for (const std::string& other : {std::string("a program"), builders::Scenario(1).ToTraceDat({})}) {
      scratch.Write("recording.dat", other);
      EXPECT_THAT(RunProgram(record).err, HasSubstr("--force"));
      EXPECT_TRUE(ReadFile(file) == other);
    }
    scratch.Write("recording.dat", "a program");
    Record(way + Words{"--force", "--", "true"});
    EXPECT_THAT(FilesLeft(), ElementsAre("recording.dat"));
    for (int again = 0; again < 2; ++again) {
      const std::string older = ReadFile(file);
      ASSERT_EQ(RunProgram(record).status, 0);
      EXPECT_TRUE(ReadFile(file + ".old") == older && ReadFile(file) != older);
    }
    scratch.Write("recording.dat.old", "my notes");
    EXPECT_EQ(RunProgram(record).status, 1);
    EXPECT_EQ(ReadFile(file + ".old"), "my notes");
    std::filesystem::remove(file + ".old");
  }
}

TEST_F(Safety, AFileThatTakesTheNameDuringARecordingStays) {
  for (const Words& way : {Words{}, Words{"--ring", "8M"}}) {
    Recorder recorder(Words{"-o", file} + way);
    if (way.empty()) WaitUntil("the journal", [&] { return std::filesystem::exists(file); });
    std::filesystem::rename(scratch.Write("new", "mine"), file);
    ASSERT_EQ(recorder.Stop(), 0) << recorder.Output();
    EXPECT_EQ(ReadFile(file), "mine");
    const std::string beside = scratch.PathOf("recording-1.dat");
    EXPECT_THAT(recorder.Output(), HasSubstr(beside));
    EXPECT_GT(Open({beside})->scheduling.SwitchCount(), 0);
    for (const std::string& path : {file, beside}) std::filesystem::remove(path);
  }
}

TEST_F(Safety, TheCommandsStatusIsPassedOnUnlessTheRecordingEndedIt) {
  const Words record{STALLSCOPE_PROGRAM, "record", "-o", file};
  EXPECT_EQ(RunProgram(record + Words{"--", "sh", "-c", "exit 7"}).status, 7);
  EXPECT_GT(Open({file})->scheduling.SwitchCount(), 0);
  EXPECT_EQ(RunProgram(record + Words{"--", "sh", "-c", "kill -KILL $$"}).status, 128 + SIGKILL);
  EXPECT_EQ(RunProgram(record + Words{"--", "sh", "-c", "kill -TERM $$"}).status, 128 + SIGTERM);
  EXPECT_EQ(RunProgram(record + Words{"--duration", "100ms", "--", "sleep", "500"}).status, 0);
  Recorder interrupted({"-o", file, "--", "sh", "-c", "echo begun; exec sleep 500"});
  interrupted.AwaitOutput("begun\n");
  EXPECT_EQ(interrupted.Stop(), 0);
}

TEST_F(Safety, OnlyTheTargetAndItsDescendantsKeepTheirArguments) {
  const auto words = [](const char* secret) {
    return Words{"sh", "-c", "sh -c 'echo begun; sleep 500; true' \"$0-child\"; true",
                 fmt::format("{}-{}", secret, getpid())};
  };
  // Whether it is in the command line of a process, and in that of the process's child.
  const auto kept = [](const Trace& trace, const char* secret) {
    return Query(
        trace,
        fmt::format("SELECT max(command_line LIKE '% {0}-{1}'), max(command_line LIKE '% {0}-{1}-child') "
                    "FROM processes",
                    secret, getpid()));
  };
  Running older(words("older"));
  older.AwaitOutput("begun\n");
  const auto record = [&](const Words& options) {
    Recorder recorder(Words{"-o", file} + options);
    if (std::ranges::count(options, "--") != 0) recorder.AwaitOutput("begun\n");
    Running newer(words("newer"));
    newer.AwaitOutput("begun\n");
    kill(recorder.pid(), SIGINT);  // The recorder reads the arguments while they run.
    EXPECT_EQ(recorder.Wait(), 0) << recorder.Output();
    const TracePtr trace = Open({file});
    EXPECT_EQ(Query(*trace, fmt::format("SELECT name FROM processes WHERE pid = {}", older.pid())), "sh");
    return kept(*trace, "older") + " " + kept(*trace, "newer") + " " + kept(*trace, "launched");
  };
  EXPECT_EQ(record({}), "0,0 0,0 0,0");
  EXPECT_EQ(record(Words{"--"} + words("launched")), "0,0 0,0 1,1");
  EXPECT_EQ(record({"--ring", "64M", "--pid", std::to_string(older.pid())}), "1,1 0,0 0,0");
  EXPECT_EQ(record({"--all-arguments"}), "1,1 1,1 0,0");
}

TEST_F(Safety, NothingPrintedToAClosedStreamLandsInTheFile) {
  for (const char* closed : {"2>&-", "<&- >&- 2>&-"}) {
    const TracePtr trace =
        Record({"--duration", "100ms"}, {"sh", "-c", fmt::format("exec \"$@\" {}", closed), "sh"});
    EXPECT_GT(trace->scheduling.SwitchCount(), 0);
  }
}

TEST_F(Safety, WhereItCannotRecordItSaysWhereItCan) {
  const std::pair<Words, const char*> places[] = {
      {{"unshare", "--time", "--monotonic", "1000", "--fork"}, "record from outside it"},
      {{"unshare", "--mount", "sh", "-c", "umount -a -t tracefs,debugfs; exec unshare --map-root-user \"$@\"",
        "sh"},
       "--privileged"}};
  for (const auto& [place, advice] : places) {
    SKIP_WITHOUT("time and user namespaces", RunProgram(place + Words{"true"}).status == 0);
    const ProgramRun run = RunProgram(place + Words{STALLSCOPE_PROGRAM, "record", "-o", file, "--", "true"});
    EXPECT_THAT(run.err, HasSubstr(advice));
    EXPECT_THAT(FilesLeft(), ElementsAre());
  }
}

TEST_F(Safety, InAPidNamespaceWithoutBpfItRecordsTheKernelAndSaysWhatItLacks) {
  const Words container{"unshare", "--pid", "--fork", "--mount-proc"};
  SKIP_WITHOUT("PID namespaces", RunProgram(container + Words{"true"}).status == 0);
  const TracePtr trace = Record({"--", STALLSCOPE_WORKLOAD, "steps", "spin"}, container + WithoutBpf());
  EXPECT_GT(trace->scheduling.SwitchCount(), 0);
  EXPECT_TRUE(trace->samples.empty());
  EXPECT_THAT(RunProgram({STALLSCOPE_PROGRAM, "info", file}).out, HasSubstr("--pid=host"));
}

TEST_F(Safety, OnlyAPlainFileIsWritten) {
  std::filesystem::create_symlink("elsewhere", scratch.PathOf("link"));
  mkfifo(scratch.PathOf("pipe").c_str(), 0600);
  for (const char* name : {"link", "pipe", ".", "no/folder"}) {
    const ProgramRun run =
        RunProgram({STALLSCOPE_PROGRAM, "record", "-o", scratch.PathOf(name), "--", "true"});
    EXPECT_NE(run.status, 0);
    EXPECT_THAT(run.err, HasSubstr("cannot write " + scratch.PathOf(name)));
  }
  EXPECT_THAT(FilesLeft(), ElementsAre("link", "pipe"));
}

TEST_F(Safety, TwoRecordersRunAtOnceButNotIntoOneFile) {
  Puppet older;
  Recorder first({"-o", file});
  older.Do("one");
  Recorder second({"-o", scratch.PathOf("second.dat")});
  Puppet newer;
  older.Do("both");
  EXPECT_THAT(RunProgram({STALLSCOPE_PROGRAM, "record", "-o", file, "--", "true"}).err,
              HasSubstr("another recorder is writing it"));
  ASSERT_EQ(first.Stop(), 0) << first.Output();
  EXPECT_TRUE(HasInstanceOf(second.helper_pid()));
  older.Do("two");
  ASSERT_EQ(second.Stop(), 0) << second.Output();
  const TracePtr one = Open({file});
  const TracePtr two = Open({scratch.PathOf("second.dat")});
  EXPECT_EQ(MarksOf(*one, older.pid()), "one | both");
  EXPECT_EQ(MarksOf(*two, older.pid()), "both | two");
  EXPECT_EQ(MarksOf(*one, newer.pid()), "hello");
  EXPECT_EQ(MarksOf(*two, newer.pid()), "hello");
}

}  // namespace
}  // namespace stallscope::testing

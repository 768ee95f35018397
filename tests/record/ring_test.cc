// Recording to a ring, and each way to save it.
#include "base/text.h"
#include "running.h"

namespace stallscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;

using Ring = Recording;

ProgramRun Save(const Recorder& recorder) {
  return RunProgram({STALLSCOPE_PROGRAM, "save", "--pid", std::to_string(recorder.pid())});
}

TEST_F(Ring, IsSavedByACommandOrASignalAndKeepsRecording) {
  Puppet program;
  Recorder recorder({"-o", file, "--ring", "64M"});
  program.Do("first");
  EXPECT_EQ(Save(recorder).out, scratch.PathOf("recording-1.dat") + "\n");
  program.Do("second");
  kill(recorder.pid(), SIGUSR1);
  recorder.AwaitOutput("recording-2.dat");
  program.Do("third");
  ASSERT_EQ(recorder.Stop(), 0) << recorder.Output();
  EXPECT_EQ(MarksOf(*Open({scratch.PathOf("recording-1.dat")}), program.pid()), "first");
  EXPECT_EQ(MarksOf(*Open({scratch.PathOf("recording-2.dat")}), program.pid()), "first | second");
  EXPECT_EQ(MarksOf(*Open({file}), program.pid()), "first | second | third");
  EXPECT_THAT(FilesLeft(), ElementsAre("recording-1.dat", "recording-2.dat", "recording.dat"));
  const ProgramRun too_late = Save(recorder);
  EXPECT_NE(too_late.status, 0);
  EXPECT_THAT(too_late.err, HasSubstr("--ring"));
}

TEST_F(Ring, ForgetsOldEventsButNotWhoItsThreadsAre) {
  Puppet program;
  Recorder recorder({"-o", file, "--ring", "2M", "--sample-rate", "0"});
  program.Do("old");
  // Each is 20,000 random numbers of 31 bits, which no compression gets under 70 KB. On a busy machine the
  // recorder misses some of them.
  for (int round = 0; round < 20; ++round) {
    for (int flood = 0; flood < 40; ++flood) program.Do("flood");
    const std::string saved(Trim(Save(recorder).out));
    if (MarksOf(*Open({saved}), program.pid()).empty()) break;
  }
  program.Do("new");
  ASSERT_EQ(recorder.Stop(), 0) << recorder.Output();
  const TracePtr trace = Open({file});
  EXPECT_EQ(MarksOf(*trace, program.pid()), "new");
  EXPECT_EQ(Query(*trace, "SELECT name FROM threads WHERE tid = " + std::to_string(program.pid())),
            "The workload's main thread");
  EXPECT_GT(trace->scheduling.SwitchCount(), 0);
}

TEST_F(Ring, SavesItselfWhenAZoneRunsOverItsLimit) {
  Puppet program;
  Recorder recorder({"-o", file, "--ring", "64M", "--save-when", "Hitch=40ms", "--save-when", "Outer=100s",
                     "--max-saves", "1"});
  program.Do("each");
  program.Do("hitch");
  recorder.AwaitOutput("recording-1.dat (Hitch took ");
  program.Do("hitch");
  ASSERT_EQ(recorder.Stop(), 0) << recorder.Output();
  EXPECT_THAT(FilesLeft(), ElementsAre("recording-1.dat", "recording.dat"));
  EXPECT_EQ(Query(*Open({scratch.PathOf("recording-1.dat")}),
                  "SELECT dur >= 60000000 FROM zones WHERE name = 'Hitch' AND pid = " +
                      std::to_string(program.pid())),
            "1");
}

TEST_F(Ring, SavesItselfForAZoneFromTraceMarker) {
  SKIP_WITHOUT("copy_trace_marker",
               RunProgram(WithTracefs("test -f /sys/kernel/tracing/options/copy_trace_marker")).status == 0);
  Puppet program(WithTracefs("exec \"$@\""));
  Recorder recorder({"-o", file, "--ring", "64M", "--save-when", "Atrace=20ms"});
  program.Do("atrace");
  recorder.AwaitOutput("recording-1.dat (Atrace took ");
}

TEST_F(Ring, GoesOnAfterASaveThatFails) {
  const std::string folder = scratch.PathOf("folder");
  std::filesystem::create_directory(folder);
  Recorder recorder({"-o", folder + "/ring.dat", "--ring", "8M"});
  std::filesystem::remove(folder);
  const ProgramRun failed = Save(recorder);
  EXPECT_NE(failed.status, 0);
  EXPECT_THAT(failed.err, AllOf(HasSubstr("cannot write " + folder), Not(HasSubstr(".part"))));
  std::filesystem::create_directory(folder);
  EXPECT_THAT(Save(recorder).out, EndsWith(".dat\n"));
  EXPECT_EQ(recorder.Stop(), 0) << recorder.Output();
}

}  // namespace
}  // namespace stallscope::testing

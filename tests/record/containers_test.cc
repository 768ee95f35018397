// Recording from inside a container, and recording a container from the host.
#include <fmt/core.h>

#include "running.h"

namespace stallscope::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Containers : public BpfRecording {
 protected:
  void SetUp() override {
    BpfRecording::SetUp();
    if (IsSkipped()) return;
    SKIP_WITHOUT("PID namespaces", RunProgram(own_numbers + Words{"true"}).status == 0);
  }

  // Runs a copy of the workload that the host cannot see.
  Words InContainer(const Words& more_namespaces, const Words& steps) const {
    return own_numbers + more_namespaces +
           Words{"sh", "-ec",
                 R"(mount -t tmpfs none "$0"; cp "$1" "$0/boxed"; shift; "$0/boxed" steps "$@"; true)",
                 hidden.PathOf(""), STALLSCOPE_WORKLOAD} +
           steps;
  }

  // The kernel's own events must give that process the same number as its marks and samples do.
  void ExpectAllOfTheProcessThatMarked(const Trace& trace, const std::string& program) const {
    const std::string pid = Query(trace, fmt::format("SELECT pid FROM marks WHERE name = '{}'", mark));
    ASSERT_THAT(pid, ContainsRegex("^[0-9]+$"));
    EXPECT_EQ(Query(trace, "SELECT name FROM threads WHERE tid = " + pid), "The workload's main thread");
    EXPECT_THAT(Query(trace, "SELECT command_line FROM processes WHERE pid = " + pid),
                HasSubstr("/" + program));
    EXPECT_THAT(Query(trace, "SELECT DISTINCT stack FROM samples WHERE pid = " + pid),
                ContainsRegex(program + "!main;[^|]*" + program + "!workload::Spin"));
    EXPECT_EQ(Query(trace, "SELECT sum(dur) >= 90000000 FROM sched WHERE tid = " + pid), "1");
  }

  const Words own_numbers{"unshare", "--pid", "--fork", "--mount-proc"};
  const std::string mark = fmt::format("mark of test {}", getpid());
  ScratchFolder hidden;
};

TEST_F(Containers, ARecorderInAPidNamespaceHasSamplesNamesMarkersAndProbes) {
  const TracePtr trace =
      Record({"--probe", "CallSpin", "--", STALLSCOPE_WORKLOAD, "steps", mark, "spin", "hitch"}, own_numbers);
  ExpectAllOfTheProcessThatMarked(*trace, "workload");
  EXPECT_EQ(MarksOf(*trace, trace->info.target_pid), mark);
  EXPECT_EQ(
      Query(*trace, fmt::format("SELECT name FROM zones WHERE pid = {} ORDER BY ts", trace->info.target_pid)),
      "CallSpin | Hitch");
}

TEST_F(Containers, OneThatStartsDuringARecordingOnTheHostIsWhole) {
  Recorder recorder({"-o", file, "--all-arguments"});
  RunProgram(InContainer({"--net"}, {"await", mark, "spin", "hitch", "hitch", "hitch"}));
  ASSERT_EQ(recorder.Stop(), 0) << recorder.Output();
  ExpectAllOfTheProcessThatMarked(*Open({file}), "boxed");
}

TEST_F(Containers, SoIsOneWithoutRoot) {
  SKIP_WITHOUT("time and user namespaces", RunProgram({"unshare", "--map-root-user", "true"}).status == 0);
  ExpectAllOfTheProcessThatMarked(
      *Record(Words{"--"} + InContainer({"--net", "unshare", "--map-user=1000", "--map-group=1000",
                                         "--keep-caps", "--mount"},
                                        {"await", mark, "spin", "hitch", "hitch", "hitch"})),
      "boxed");
}

}  // namespace
}  // namespace stallscope::testing

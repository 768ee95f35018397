// What a recording of the real kernel holds.
#include <fmt/core.h>
#include <sched.h>

#include <chrono>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.h"
#include "record/linux/posix.h"
#include "running.h"

namespace stallscope::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// `sql` has {} for the launched or attached process.
std::string AskOfTarget(const Trace& trace, std::string_view sql) {
  return Query(trace, fmt::format(fmt::runtime(sql), trace.info.target_pid));
}

struct Step {
  std::string what;
  Duration length = 0;
};

// The path's time in the workload's innermost zones. Interrupts and other programs come between them.
std::vector<Step> StepsOf(const Trace& trace, const CriticalPath& path) {
  std::vector<Step> steps;
  for (const PathSegment& segment : path.segments) {
    const std::string_view zone = trace.ZoneName(segment.zone);
    if (trace.PidOf(segment.thread) != trace.info.target_pid || zone.empty() || zone == "MainLoop" ||
        segment.state == PathState::kInterrupt) {
      continue;
    }
    const std::string what = fmt::format("{} {} by {} in {}", trace.ThreadName(segment.walked),
                                         NameOf(segment.state), trace.ThreadName(segment.thread), zone);
    if (segment.state != PathState::kRunning && segment.thread == segment.walked) continue;
    if (steps.empty() || steps.back().what != what) steps.push_back({what});
    steps.back().length += segment.range.length();
  }
  return steps;
}

auto IsStep(const char* what, Duration cpu_time) {
  // A thread's CPU time may include the interrupts that the path takes out.
  return AllOf(::testing::Field(&Step::what, what),
               ::testing::Field(&Step::length, ::testing::Gt(cpu_time / 2)));
}

TEST_F(Recording, GivesThePathOfARealProgramWithTheStallFromPix) {
  SKIP_WITHOUT("real-time threads", RunProgram({"chrt", "--fifo", "10", "true"}).status == 0);
  const TracePtr trace = Record({"--", STALLSCOPE_WORKLOAD, "stall"});
  const std::vector<Zone> frames = [&] {
    std::vector<Zone> found;
    for (const Zone& zone : trace->zones.all) {
      if (trace->strings[zone.name] == "MainLoop" && trace->PidOf(zone.thread) == trace->info.target_pid)
        found.push_back(zone);
    }
    return found;
  }();
  ASSERT_EQ(frames.size(), 5);
  int judged = 0;
  for (const Zone& frame : frames) {
    const CriticalPath path = FindCriticalPath(*trace, {frame.thread, frame.range});
    SCOPED_TRACE(::testing::PrintToString(Outline(*trace, path)));
    // Some virtual machines hide the events of their first process.
    if (std::ranges::count(path.segments, PathState::kUnknown, &PathSegment::state) > 0) continue;
    ++judged;
    EXPECT_THAT(StepsOf(*trace, path),
                ElementsAre(IsStep("AppMain running by AppMain in Update", 2 * kMs),
                            IsStep("Loader running by Loader in Load", 4 * kMs),
                            IsStep("Worker contention by WorkerH1 in TaskWrapper", 12 * kMs),
                            IsStep("Worker running by Worker in DoneWorking", 8 * kMs),
                            IsStep("AppMain running by AppMain in Render", 2 * kMs)));
  }
  EXPECT_GT(judged, 0) << ProblemsOf(*trace);
}

// From lines of "[INSTANCE:] TASK-PID [CPU] SECONDS: EVENT: FIELDS".
std::string CountsByTraceCmd(const std::string& path) {
  const ProgramRun report = RunProgram({"unshare", "--mount", "trace-cmd", "report", "-N", "-i", path});
  EXPECT_EQ(report.status, 0) << report.err;
  std::map<std::string, int> counts;
  ForEachLine(report.out, [&](std::string_view line) {
    for (size_t at = line.find("] "); at != std::string_view::npos; at = line.find("] ", at + 1)) {
      const auto [seconds, rest] = SplitOnce(Trim(line.substr(at + 1)), ':');
      if (!ParseNumber<double>(seconds)) continue;
      ++counts[std::string(Trim(SplitOnce(rest, ':').first))];
      return;
    }
  });
  std::string text;
  for (const auto& [name, count] : counts)
    text += fmt::format("{}{},{}", text.empty() ? "" : " | ", name, count);
  return text;
}

TEST_F(Recording, MergesWithATraceOnTheWallClock) {
  const auto on = [](auto now) { return std::chrono::nanoseconds(now.time_since_epoch()).count(); };
  const Time before = on(std::chrono::steady_clock::now());
  const Time wall = on(std::chrono::system_clock::now());
  const Time after = on(std::chrono::steady_clock::now());
  Record({"--", "true"});
  const LoadResult merged = TryImport(
      {ReadFile(file),
       fmt::format(
           R"({{"baseTimeNanoseconds":{},"traceEvents":[{{"ph":"i","name":"now","pid":1,"tid":1,"ts":0}}]}})",
           wall)});
  ASSERT_TRUE(merged) << merged.error().message;
  EXPECT_THAT(std::stoll(Query(**merged, "SELECT ts FROM marks WHERE name = 'now'")),
              AllOf(::testing::Ge(before - 10 * kUs), ::testing::Le(after + 10 * kUs)));
}

TEST_F(Recording, HasTheEventsThatTraceCmdAndTheRecorderCount) {
  SKIP_WITHOUT("trace-cmd", IsInstalled("trace-cmd"));
  const ProgramRun run = RunProgram({STALLSCOPE_PROGRAM, "record", "-o", file, "--json", "--switch-stacks",
                                     "--", STALLSCOPE_WORKLOAD, "steps", "each", "spin", "nap", "mark"});
  ASSERT_EQ(run.status, 0) << run.err;
  const TracePtr trace = Open({file});
  const std::string counts = CountsByTraceCmd(file);
  EXPECT_EQ(Query(*trace, "SELECT name, count(*) FROM events GROUP BY name ORDER BY name"), counts);
  for (const char* name : {"sched_switch,", "sched_waking,", "sched_process_exec,", "hrtimer_expire_entry,",
                           "stallscope_sample,", "stallscope_switch_stack,", "stallscope_zone_begin,"})
    EXPECT_THAT(counts, HasSubstr(name));
  const nlohmann::json report = nlohmann::json::parse(run.out);
  EXPECT_EQ(report["events"], trace->info.events);
  EXPECT_EQ(report["files"][0]["bytes"], std::filesystem::file_size(file));
  EXPECT_EQ(report["command_status"], 0);
}

TEST_F(Recording, HasTheMarkersAndNamesOfALaunchedProgram) {
  const TracePtr trace = Record({"--", STALLSCOPE_WORKLOAD, "steps", "each", "two words"});
  EXPECT_EQ(
      AskOfTarget(*trace, "SELECT name, count(*), sum(partial) FROM zones WHERE pid = {} GROUP BY name"),
      "Frame,2,0 | Inner,3,0 | Outer,3,0");
  EXPECT_EQ(AskOfTarget(*trace, "SELECT value FROM counters WHERE pid = {}"), "0.5 | 1.5 | 2.5");
  EXPECT_EQ(MarksOf(*trace, trace->info.target_pid), "two words");
  EXPECT_EQ(AskOfTarget(*trace, "SELECT name FROM threads WHERE tid = {}"), "The workload's main thread");
  EXPECT_EQ(AskOfTarget(*trace, "SELECT name FROM processes WHERE pid = {} ORDER BY start_ts DESC LIMIT 1"),
            "workload");
  EXPECT_EQ(trace->info.recording_version, 1);
  EXPECT_EQ(Query(*trace, "SELECT name FROM processes WHERE is_recorder ORDER BY name"),
            "stallscope | stallscope-help");
  EXPECT_EQ(AskOfTarget(*trace,
                        "SELECT DISTINCT parent.is_recorder FROM processes child JOIN processes parent "
                        "ON parent.pid = child.parent_pid WHERE child.pid = {}"),
            "1");
}

TEST_F(Recording, FindsAProgramThatWasRunningAndEndsWithIt) {
  Puppet program;
  Recorder recorder({"-o", file, "--pid", std::to_string(program.pid())});
  program.Do("attached");
  program.Do("spin");
  program.Do("quit");
  ASSERT_EQ(recorder.Wait(), 0) << recorder.Output();
  const TracePtr trace = Open({file});
  EXPECT_EQ(trace->info.target_pid, program.pid());
  EXPECT_EQ(MarksOf(*trace, program.pid()), "attached | quit");
  EXPECT_EQ(AskOfTarget(*trace, "SELECT name FROM threads WHERE tid = {}"), "The workload's main thread");
  EXPECT_THAT(AskOfTarget(*trace, "SELECT command_line FROM processes WHERE pid = {}"),
              HasSubstr("workload obey /"));
  EXPECT_THAT(AskOfTarget(*trace, "SELECT DISTINCT function FROM samples WHERE pid = {}"),
              HasSubstr("workload!workload::Spin("));
}

TEST_F(Recording, HasTheMarkersOfAProgramInAContainer) {
  const Words container{"unshare", "--pid", "--fork", "--mount-proc"};
  SKIP_WITHOUT("PID namespaces", RunProgram(container + Words{"true"}).status == 0);
  Puppet program(container);
  Recorder recorder({"-o", file});
  const std::string name = fmt::format("in the container of {}", program.pid());
  program.Do("await");
  program.Do(name);
  program.Do("quit");
  ASSERT_EQ(recorder.Stop(), 0) << recorder.Output();
  EXPECT_EQ(
      Query(*Open({file}),
            fmt::format("SELECT parent_pid FROM marks JOIN processes USING (pid) WHERE marks.name = '{}'",
                        name)),
      std::to_string(program.pid()));
}

TEST_F(Recording, NamesTheFunctionsOfAProgramThatIsGone) {
  const std::string copy = scratch.PathOf("game");
  std::filesystem::copy_file(STALLSCOPE_WORKLOAD, copy);
  Record({"--sample-rate", "8000", "--", copy, "steps", "spin"});
  std::filesystem::remove(copy);
  const TracePtr trace = Open({file});
  EXPECT_THAT(AskOfTarget(*trace,
                          "SELECT stack FROM samples WHERE pid = {} GROUP BY stack "
                          "ORDER BY count(*) DESC LIMIT 1"),
              ContainsRegex("game!main;.*game!workload::CallSpin[^;]*;game!workload::Spin[^;]*$"));
}

TEST_F(Recording, HasStacksAtSwitchesAndWakeUpsWhenAsked) {
  const TracePtr trace = Record(
      {"--switch-stacks", "--sample-rate", "0", "--", STALLSCOPE_WORKLOAD, "steps", "nap", "nap", "nap"});
  EXPECT_THAT(AskOfTarget(*trace, "SELECT stack FROM stack_walks WHERE pid = {} AND event = 'switch'"),
              ContainsRegex("workload!workload::CallNap[^|]*;kernel![a-z_]*nanosleep"));
  EXPECT_THAT(Query(*trace, "SELECT DISTINCT event FROM stack_walks ORDER BY 1"), "switch | waking");
}

TEST_F(Recording, HasWhatProgramsWriteToTheTopLevelTraceMarker) {
  const TracePtr trace =
      Record(Words{"--"} + WithTracefs("exec \"$@\"", {STALLSCOPE_WORKLOAD, "steps", "atrace"}));
  for (const Missing& missing : trace->missing) {
    SKIP_WITHOUT("copy_trace_marker", missing.what != "trace_marker text");
  }
  EXPECT_EQ(AskOfTarget(*trace, "SELECT name, dur >= 30000000 FROM zones WHERE pid = {}"), "Atrace,1");
}

TEST_F(Recording, PassesItsSelfTestOnlyWhereItCanFindTheStall) {
  const ProgramRun run = RunProgram({STALLSCOPE_PROGRAM, "record", "--self-test", "-o", file});
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_EQ(Query(*Open({file}), "SELECT dur >= 500000000 FROM zones WHERE name = 'Self-test stall'"), "1");
  // In a container without BPF, markers are not recorded.
  const Words container{"unshare", "--pid", "--fork", "--mount-proc"};
  SKIP_WITHOUT("PID namespaces", RunProgram(container + Words{"true"}).status == 0);
  const ProgramRun blind = RunProgram(
      container + WithoutBpf() + Words{STALLSCOPE_PROGRAM, "record", "--self-test", "--json", "-o", file});
  EXPECT_EQ(blind.status, 1);
  EXPECT_THAT(blind.out, HasSubstr("\"passed\": false"));
}

TEST_F(Recording, SaysWhatItLacksAndHasTheExtraEventsAskedFor) {
  const TracePtr trace = Record({"--sample-rate", "0", "-e", "sched:sched_wakeup", "--", "sleep", "0.05"});
  EXPECT_EQ(Query(*trace, "SELECT count(*) > 0 FROM events WHERE name = 'sched_wakeup'"), "1");
  EXPECT_TRUE(trace->samples.empty());
  EXPECT_TRUE(trace->input.empty());
  EXPECT_THAT(
      RunProgram({STALLSCOPE_PROGRAM, "info", file}).out,
      AllOf(HasSubstr("--input private"), HasSubstr("without --sample-rate 0"), Not(HasSubstr("truncated"))));
}

// The fields "nice" and "policy" of a stat file.
std::pair<int, int> SchedulingIn(const std::string& stat) {
  std::istringstream rest(stat.substr(stat.rfind(')') + 1));
  const std::vector<std::string> fields(std::istream_iterator<std::string>(rest), {});
  return {std::stoi(fields.at(19 - 3)), std::stoi(fields.at(41 - 3))};
}

std::pair<int, int> SchedulingOf(int pid) {
  return SchedulingIn(record::ReadText(record::ProcFolder(pid) / "stat"));
}

TEST_F(Recording, YieldsToOtherThreadsButLeavesTheCommandsPriorityAlone) {
  const std::pair<int, int> own = SchedulingOf(getpid());
  const std::string copy = scratch.PathOf("stat");
  Recorder recorder(
      {"-o", file, "--", "sh", "-c", "cat /proc/self/stat >$0; echo copied; exec sleep 500", copy});
  WaitUntil("the recorder yields", [&] {
    const auto [nice, policy] = SchedulingOf(recorder.pid());
    return (policy == SCHED_IDLE || policy == SCHED_BATCH) && nice >= std::min(own.first + 5, 19);
  });
  recorder.AwaitOutput("copied");
  EXPECT_EQ(SchedulingIn(ReadFile(copy)), own);
  EXPECT_EQ(recorder.Stop(), 0) << recorder.Output();
}

// On the recorder's one core, these leave it no free time.
TEST_F(Recording, LosesNothingBesideThreadsThatNeverWait) {
  const TracePtr trace =
      Record({"--", "sh", "-c", "for i in 1 2; do timeout 3 sh -c 'while :; do :; done' & done; wait"},
             {"taskset", "--cpu-list", std::to_string(sched_getcpu())});
  EXPECT_EQ(trace->info.lost_events, 0) << ProblemsOf(*trace);
  // It ran in each second.
  EXPECT_EQ(Query(*trace,
                  "SELECT count(DISTINCT (ts - (SELECT min(ts) FROM sched)) / 1000000000) >= 3 FROM sched "
                  "JOIN processes USING (pid) WHERE is_recorder AND name = 'stallscope'"),
            "1");
}

TEST_F(Recording, CountsWhatTheKernelLostWhileTheHelperWasHeldUp) {
  Recorder recorder({"-o", file, "--buffer", "64K", "-e", "raw_syscalls"});
  kill(recorder.helper_pid(), SIGSTOP);
  RunProgram({"dd", "if=/dev/zero", "of=/dev/null", "bs=1", "count=100000"});
  kill(recorder.helper_pid(), SIGCONT);
  ASSERT_EQ(recorder.Stop(), 0) << recorder.Output();
  EXPECT_THAT(recorder.Output(), HasSubstr("a larger --buffer"));
  EXPECT_THAT(ProblemsOf(*Open({file})), HasSubstr("lost_events"));
}

}  // namespace
}  // namespace stallscope::testing

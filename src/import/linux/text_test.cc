#include <fmt/core.h>

#include "base/text.h"
#include "builders/ftrace_text.h"
#include "builders/game.h"
#include "demo.h"
#include "support/containers.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::HasSubstr;

std::string WithLineEnd(std::string_view text, std::string_view line_end) {
  std::string changed;
  for (const char c : text) c == '\n' ? changed += line_end : changed += c;
  return changed;
}

// Each body is a line of thread 5, a microsecond after the one before.
TracePtr ImportBodies(const std::vector<std::string>& bodies) {
  std::string text;
  for (const std::string& body : bodies)
    text += fmt::format("  game-5  [000] .... 0.{:06}: {}\n", &body - bodies.data() + 1, body);
  return Import(text);
}

TEST(FtraceText, GivesTheSameTablesAndPathsAsTraceDat) {
  for (const Shape shape : {Shape::kInFlight, Shape::kDisk, Shape::kKernelThread, Shape::kLostEvents}) {
    const Scenario scenario = SimulateGame({.shape = shape, .frames = 40}).scenario;
    const TracePtr expected = Import(scenario.ToTraceDat({}));
    for (const bool flags : {true, false}) {
      SCOPED_TRACE(fmt::format("{}, flags {}", NameOf(shape), flags));
      const TracePtr text = Import(ToFtraceText(scenario, {.flags = flags, .processes = flags}));
      ExpectSameKernelTables(*text, *expected);
      EXPECT_EQ(text->info.events, expected->info.events);
      EXPECT_EQ(ProblemsOf(*text), ProblemsOf(*expected));
    }
  }
}

#ifndef _WIN32  // It has no trace-cmd.
TEST(FtraceText, FromTraceCmdReportMatchesTheRealRecordingThatItWasMadeFrom) {
  SKIP_WITHOUT("trace-cmd", std::filesystem::exists("/usr/bin/trace-cmd"));
  for (const char* name : {"/disk-1.dat", "/inflight-1.dat", "/compositor-1.dat"}) {
    const std::string path = SourcePath("tests/lab") + name;
    const TracePtr expected = Open({path});
    for (const char* options : {"-t", "-tl", "-tN"}) {
      SCOPED_TRACE(path + options);
      const TracePtr text = Import(RunProgram({"/usr/bin/trace-cmd", "report", options, "-i", path}).out);
      ExpectSameKernelTables(*text, *expected);
      EXPECT_EQ(text->info.events, expected->info.events);
    }
  }
}
#endif

TEST(FtraceText, IsTheSameInEveryWrapping) {
  const std::string text = ToFtraceText(demo::MakeDemo());
  const std::string expected = Query(*Import(text), "SELECT * FROM events");
  const std::pair<std::string, const char*> forms[] = {
      {WithLineEnd(text, "\r\n"), "ftrace"},
      {"\xEF\xBB\xBF" + text, "ftrace"},
      {"\xFF\xFE" + ByteWriter().Wide(text).bytes.substr(0, 2 * text.size()), "ftrace"},
      {"\n" + text.substr(text.rfind("#\n") + 2) + "\n\n", "ftrace"},
      {"TRACE:\n" + text, "atrace"},
      {AsCompressedAtrace(text), "atrace"},
      {WithLineEnd(AsCompressedAtrace(text), "\r\n"), "atrace"},
      {WithLineEnd(AsCompressedAtrace(text), "\r\r\n"), "atrace"},
      {AsSystracePage(text), "systrace"},
      {WithLineEnd(AsSystracePage(text), "\r\n"), "systrace"},
      {AsOldSystracePage(text), "systrace"},
      {WithLineEnd(AsOldSystracePage(text), "\r\n"), "systrace"}};
  for (const auto& form : forms) {
    SCOPED_TRACE(&form - forms);
    const TracePtr trace = Import(form.first);
    EXPECT_TRUE(Query(*trace, "SELECT * FROM events") == expected);
    EXPECT_EQ(trace->info.format, form.second);
    EXPECT_EQ(ProblemsOf(*trace), "");
  }
}

TEST(FtraceText, BlanksAtTheEndOfALineMeanNothing) {
  const TracePtr trace = Import(
      "a-5 [001] 1.000000: sched_switch: a:5 [120] S ==> b:6 [120] \n"
      "b-6 [001] 1.000010: tracing_mark_write: B|6|work \t\n"
      "b-6 [001] 1.000020: sched_wakeup: a:5 [120] CPU:001\t\n"
      "b-6 [001] 1.000030: tracing_mark_write: E|6 \n"
      "b-6 [001] 1.000040: sched_switch: b:6 [120] S ==> a:5 [120]\t \n");
  EXPECT_EQ(Query(*trace, "SELECT tid, dur FROM sched"), "6,40000 | 5,NULL");
  EXPECT_EQ(Query(*trace, "SELECT tid, target_cpu FROM wakeups"), "5,1");
  EXPECT_EQ(Query(*trace, "SELECT name, dur FROM zones"), "work,20000");
  EXPECT_EQ(trace->problems.Count("damaged_event"), 0U);
}

TEST(FtraceText, NamesMayLookLikeOtherColumns) {
  for (const std::string name :
       {"a-1 [2] 3.4", "x pid=9", "b: c/d:e", "] ==> [1]", " prev_pid=1", "Ünï \"q\" (7)"}) {
    const TracePtr trace = Import(fmt::format(
        "# tracer: nop\n{0:>16}-7 [001] d... 1.0: sched_waking: comm={0} pid=8 prio=120 target_cpu=001\n"
        "{0:>16}-7 [001] d... 2.0: sched_switch: prev_comm={0} prev_pid=7 prev_prio=120 prev_state=S ==> "
        "next_comm={0} next_pid=8 next_prio=120\n",
        name));
    EXPECT_EQ(Query(*trace, "SELECT tid, name FROM threads WHERE tid > 0 ORDER BY 1"),
              fmt::format("7,{0} | 8,{0}", name));
    EXPECT_EQ(Query(*trace, "SELECT ts, cpu, tid FROM sched"), "2000000000,1,8");
    EXPECT_EQ(ProblemsOf(*trace), "") << name;
  }
}

TEST(FtraceText, OneBadFieldCostsOneFieldAndOneBadLineOneLine) {
  const std::string text =
      "a-1 [000] .... 1.0: sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b "
      "next_pid=2 next_prio=high\n"
      "noise\n"
      "b-2 [000] .... 99999999999.0: tracing_mark_write: too late\n"
      "b-2 [99999] .... 2.0: tracing_mark_write: on no CPU\n"
      "b-2 [000] .... 3.0: tracing_mark_write: bad \xFF byte\n";
  const TracePtr trace = Import(text);
  EXPECT_EQ(Query(*trace, "SELECT tid, priority IS NULL FROM sched"), "2,1");
  EXPECT_EQ(Query(*trace, "SELECT name FROM marks"), "bad \uFFFD byte");
  EXPECT_EQ(ProblemsOf(*trace), "damaged_event:1 unread_lines:3");
  EXPECT_THAT(trace->problems.all().back().message,
              HasSubstr(fmt::format("byte {} is no event and is left out: \"noise\"", text.find("noise"))));
}

TEST(FtraceText, LossesOfEitherSpellingAreGaps) {
  for (const char* loss : {"CPU:1 [LOST 7 EVENTS]", "CPU:1 [7 EVENTS DROPPED]"}) {
    const TracePtr trace = Import(fmt::format("a-1 [001] 1.0: x: y\n{}\na-1 [001] 3.0: x: y\n", loss));
    EXPECT_EQ(trace->info.lost_events, 7);
    EXPECT_THAT(trace->scheduling.gaps, ::testing::ElementsAre(TimeRange{kSecond, 3 * kSecond}));
  }
}

TEST(FtraceText, SaysWhenItCannotTellAWakerFromAnInterruptedThread) {
  const std::string wake = " 1.0: sched_wakeup: b:2 [120] success=1 CPU:000\n";
  EXPECT_EQ(ProblemsOf(*Import("a-1 [000]" + wake)), "uncertain_wakers:1");
  const TracePtr flagged = Import("a-1 [000] d.s2" + wake);
  EXPECT_EQ(ProblemsOf(*flagged), "");
  EXPECT_EQ(flagged->scheduling.cpus[0].wakes.rows[0].level, Level::kDeferred);
}

TEST(FtraceText, EachDriversPrintFormatGivesItsJobs) {
  const std::pair<std::vector<std::string>, const char*> drivers[] = {
      {{"drm_sched_job_queue: dev=0000:03:00.0, fence=7:9, ring=gfx_0.0.0, job count:0, hw job count:0, "
        "client_id:1",
        "drm_sched_job_run: dev=0000:03:00.0, fence=7:9, ring=gfx_0.0.0, job count:0, hw job count:1, "
        "client_id:1",
        "drm_sched_job_done: fence=7:9 signaled"},
       "gfx_0.0.0"},
      {{"amdgpu_cs_ioctl: timeline=gfx, fence=7:9, ring_name=gfx, num_ibs=1",
        "amdgpu_sched_run_job: sched_job=1, timeline=gfx, context=7, seqno=9, ring_name=gfx, num_ibs=1",
        "dma_fence_signaled: driver=drm_sched timeline=gfx context=7 seqno=9"},
       "gfx"},
      {{"i915_request_add: dev=0, engine=2:1, ctx=7, seqno=9, tail=0",
        "i915_request_in: dev=0, engine=2:1, ctx=7, seqno=9, prio=0, port=0",
        "i915_request_out: dev=0, engine=2:1, ctx=7, seqno=9, completed?=1"},
       "video 1"},
      {{"msm_gpu_submit: id=9 pid=5 ring=1 bos=3 cmds=1", "msm_gpu_submit_flush: id=9 pid=5 ring=1:4 ticks=1",
        "msm_gpu_submit_retired: id=9 pid=5 ring=1:4 elapsed=1000 ns mhz=800 start=1 end=2"},
       "ring1"}};
  for (const auto& [bodies, queue] : drivers) {
    EXPECT_EQ(Query(*ImportBodies(bodies),
                    "SELECT queue, tid, sequence, submit_ts, start_ts, end_ts FROM gpu_jobs"),
              std::string(queue) + ",5,9,1000,2000,3000");
  }
  const TracePtr waiting = ImportBodies({"drm_sched_job_queue: dev=d, fence=1:2, ring=a, job count:0",
                                         "drm_sched_job_queue: dev=d, fence=3:4, ring=b, job count:0",
                                         "drm_sched_job_add_dep: fence=3:4 depends on fence=1:2",
                                         "drm_sched_job_renamed: fence=3:4"});
  EXPECT_EQ(waiting->gpu.dependencies.size(), 1);
  EXPECT_EQ(ProblemsOf(*waiting), "unknown_gpu_events:1");
}

TEST(FtraceText, ListsEventsThatItDoesNotKnowWithAllTheirText) {
  const TracePtr trace =
      ImportBodies({"mine: a=1 b=2 words, c=0x10", "other: read reg=5", "kfree <-release"});
  EXPECT_EQ(Query(*trace, "SELECT name, fields ->> 'a', fields ->> 'b', fields ->> 'text' FROM events"),
            "mine,1,2 words,NULL | other,NULL,NULL,read reg=5 | function,NULL,NULL,kfree <-release");
}

TEST(Systrace, TakesProcessesFromItsDumpAndIsNotEndedByAMarker) {
  std::string page =
      AsSystracePage("# tracer: nop\n<...>-6 [000] .... 1.0: tracing_mark_write: a </script> b\n");
  page.insert(page.find("<script"),
              "<script class=\"trace-data\" type=\"application/text\">\nPROCESS DUMP\nUSER PID PPID NAME\n"
              "u0 5 1 com.game\nUSER PID TID CMD\nu0 5 6 Render Thread\n</script>\n");
  const TracePtr trace = Import(page);
  EXPECT_EQ(Query(*trace, "SELECT pid, name FROM threads WHERE tid = 6"), "5,Render Thread");
  EXPECT_EQ(Query(*trace, "SELECT name FROM marks"), "a </script> b");
}

TEST(FtraceText, CutAtAnyByteLoadsOnlyWholeEventsAndSaysSo) {
  const std::string text = fuzz::FtraceTextSeeds().front();
  const std::string all = Query(*Import(text), "SELECT ts, name, fields FROM events");
  for (const std::string& form :
       {text, AsSystracePage(text), AsOldSystracePage(text), AsCompressedAtrace(text)}) {
    uint64_t before = 0;
    for (size_t size = 1; size + 30 < form.size(); size += 37) {
      const LoadResult loaded = TryImport({form.substr(0, size)});
      ASSERT_TRUE(loaded || before == 0) << size << ": " << loaded.error().message;
      if (!loaded) continue;
      ASSERT_GE((*loaded)->info.events, std::exchange(before, (*loaded)->info.events));
      // Plain text that is cut between two lines, or in a last field that means nothing, shows no sign of it.
      const std::string_view last =
          std::string_view(form).substr(0, size).substr(form.rfind('\n', size - 1) + 1);
      if (form == text && (Trim(last).empty() || form[size] == '\n' || last.find(": E|") != last.npos))
        continue;
      ASSERT_THAT(ProblemsOf(**loaded), HasSubstr("truncated")) << size;
      if (last.find(": E|") != last.npos || form.starts_with("capturing")) continue;
      ASSERT_THAT(all, ::testing::StartsWith(Query(**loaded, "SELECT ts, name, fields FROM events"))) << size;
    }
    EXPECT_GT(before, 0);
  }
}

TEST(FtraceText, NoDamageBreaksAPromiseOfTheModel) {
  EXPECT_GT(ShareThatSurvivesDamage(fuzz::FtraceTextSeeds()), 0.7);
}

TEST(FtraceText, LinesPastTheLimitAreLeftOutAndLongOnesCostLinearTime) {
  const std::string head = "a-1 [000] 1.0: sched_waking: ";
  std::string keys;
  while (keys.size() < 900'000) keys += " filename=a comm=b";
  const TracePtr trace = Import(head + "pid=2" + keys + "\n" + head + keys + keys + "\n");
  EXPECT_EQ(trace->info.events, 1);
  EXPECT_THAT(ProblemsOf(*trace), HasSubstr("unread_lines:1"));
}

}  // namespace
}  // namespace stallscope::testing

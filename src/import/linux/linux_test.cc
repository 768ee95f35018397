#include "demo.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::HasSubstr;

constexpr const char* kJobs =
    "SELECT queue, tid, submit_ts, queue_ts, start_ts, end_ts, inferred FROM gpu_jobs";

class Linux : public ::testing::Test {
 protected:
  void Switch(Time ts, uint32_t cpu, int32_t prev, int32_t next, int64_t state = 1,
              const char* next_name = "thread") {
    writer.Add({ts, cpu, prev}, "sched_switch",
               {names[prev], prev, 120, state, names[next] = next_name, next, 120});
  }
  void Print(Time ts, int32_t tid, const char* text) { writer.Add({ts, 0, tid}, "print", {0, text}); }
  void Define(std::initializer_list<const char*> events, const char* fields, const char* system = "gpu") {
    for (const char* event : events) writer.Define(system, event, fields);
  }
  const Trace& Loaded() { return *(trace ? trace : trace = Import(writer.Finish())); }
  std::string Ask(const std::string& sql) { return Query(Loaded(), sql); }

  TraceDatWriter writer;
  std::map<int32_t, std::string> names;
  TracePtr trace;
};

TEST_F(Linux, EveryFormOfTheFileGivesTheSameTables) {
  const Scenario demo = demo::MakeDemo();
  const auto tables = [&](const TraceDatOptions& form) {
    const TracePtr loaded = Import(demo.ToTraceDat(form));
    return Query(*loaded, "SELECT * FROM sched") + Query(*loaded, "SELECT * FROM zones") +
           Query(*loaded, kJobs) + Query(*loaded, "SELECT * FROM interrupts") + ProblemsOf(*loaded);
  };
  const std::string expected = tables({});
  for (const bool big_endian : {false, true}) {
    for (const uint32_t long_size : {4, 8}) {
      EXPECT_EQ(tables({.big_endian = big_endian, .long_size = long_size}), expected);
      for (const char* compression : {"none", "zstd", "zlib"}) {
        EXPECT_EQ(
            tables(
                {.version = 7, .compression = compression, .big_endian = big_endian, .long_size = long_size}),
            expected)
            << compression;
      }
    }
  }
}

TEST_F(Linux, InstancesMergeInTimeOrderAndRepeatedSwitchesCountOnce) {
  for (const int version : {6, 7}) {
    writer = TraceDatWriter({.version = version});
    for (const char* instance : {"", "second"}) {
      const Time later = *instance == 0 ? 0 : 1;
      writer.Add({10 + later, 0, 0, 0, instance}, "sched_switch", {"idle", 0, 120, 0, "a", 5, 120});
      writer.Add({*instance == 0 ? 30 : 20, 0, 5, 0, instance}, "print",
                 {0, *instance == 0 ? "E" : "B|5|work"});
      writer.Add({40 + later, 0, 5, 0, instance}, "sched_switch", {"a", 5, 120, 1, "idle", 0, 120});
    }
    trace.reset();
    EXPECT_EQ(Ask("SELECT group_concat(ts) FROM events"), "10,11,20,30,40,41");
    EXPECT_EQ(Ask("SELECT ts, dur, tid, broken, partial FROM sched"), "10,30,5,0,0 | 40,NULL,0,0,1");
    EXPECT_EQ(Ask("SELECT ts, dur, name FROM zones"), "20,10,work");
  }
}

TEST_F(Linux, ReadsLongPausesPaddingLongRecordsAndUnknownOptions) {
  for (const bool absolute : {false, true}) {
    writer = TraceDatWriter();
    writer.absolute_times = absolute;
    writer.extra_options = {{999, "anything"}, {8, "9 9\n5 4\n"}, {7, std::string("1000\0", 5)}};
    Print(5, 5, "first");
    writer.AddPadding(0);
    Print(100 * kSecond, 5, std::string(300, 'x').c_str());
    Print(100 * kSecond + 7, 5, "last");
    trace.reset();
    EXPECT_EQ(Ask("SELECT ts, length(name), pid FROM marks"),
              "1005,5,4 | 100000001000,300,4 | 100000001007,4,4");
  }
}

TEST_F(Linux, FindsFieldsByNameAndThePreemptedBitByThePrintFormat) {
  writer.Define("sched", "sched_switch",
                "extra:u64 next_prio:u16 next_pid:s32 next_comm:comm prev_state:long prev_pid:s32 "
                "prev_prio:u16 prev_comm:comm",
                R"("", __print_flags(0, "|", { 1, "S"} , { 2, "D" }, { 256, "W" }, { 1024, "N" }))");
  writer.Define("other", "moved", "number:s32 text:rel");
  int32_t tid = 5;
  for (const int64_t state : {0, 4096, 256, 1026}) {
    writer.Add({tid, 0, tid}, "sched_switch", {0, 100 + tid, tid + 1, "next", state, tid, 120, "prev"});
    ++tid;
  }
  writer.Add({9, 0, 5}, "moved", {-3, "here"});
  EXPECT_EQ(Ask("SELECT tid, priority, end_state, wait_reason FROM sched"),
            "6,105,runnable,NULL | 7,106,waiting,blocked | 8,107,waiting,idle worker (I) | 9,108,NULL,NULL");
  EXPECT_EQ(Ask("SELECT fields FROM events WHERE name = 'moved'"), R"({"number":-3,"text":"here"})");
}

TEST_F(Linux, AReusedThreadNumberIsANewThread) {
  writer.thread_names = "7 saved\n";
  Switch(10, 0, 0, 7, 0, "first");
  Switch(20, 0, 7, 0, 0x10);
  Switch(30, 1, 0, 7, 0, "second");
  Switch(40, 1, 7, 0);
  writer.Add({50, 0, 1}, "task_newtask", {7, "third", 0});
  Print(60, 7, "mark");
  EXPECT_EQ(Ask("SELECT ts, name FROM sched JOIN threads USING (thread_id) WHERE thread_id != 0"),
            "10,first | 30,second");
  EXPECT_EQ(Ask("SELECT threads.name, threads.pid FROM marks JOIN threads USING (thread_id)"), "third,7");
}

TEST_F(Linux, AnExecBeginsAProcessWithItsOwnName) {
  writer.Add({10, 0, 1}, "task_newtask", {7, "shell", 0});
  writer.Add({20, 0, 7}, "task_rename", {7, "shell", "game"});
  writer.Add({21, 0, 7}, "sched_process_exec", {"/bin/game", 7, 7});
  writer.Add({30, 0, 7}, "task_newtask", {8, "game", 0x10000});
  EXPECT_EQ(Ask("SELECT name, start_ts, end_ts FROM processes WHERE pid = 7"), "shell,10,21 | game,21,NULL");
  EXPECT_EQ(Ask("SELECT pid FROM threads WHERE tid = 8"), "7");
  EXPECT_EQ(trace->ThreadName(*trace->FindThread(7, 15), 15), "shell");
}

TEST_F(Linux, LossIsCountedAndPlacedAndRingsKeepTheirOwnCoverage) {
  Switch(100, 0, 0, 5, 0);
  writer.Lose(0, 12);
  Switch(300, 0, 5, 0);
  writer.Lose(0, 0);
  Switch(500, 0, 0, 5, 0);
  Switch(400, 1, 6, 0);
  EXPECT_EQ(Loaded().info.lost_events, 13);
  EXPECT_EQ(Ask("SELECT ts, dur, partial FROM sched WHERE cpu = 0"), "100,200,1 | 300,200,1 | 500,NULL,1");
  EXPECT_EQ(trace->scheduling.cpus[1].covered, (TimeRange{400, 500}));
  EXPECT_EQ(ProblemsOf(*trace), "uncounted_loss:1 lost_events:13");
}

TEST_F(Linux, TimeThatGoesBackwardIsSortedAndCounted) {
  Print(30, 5, "c");
  Print(10, 5, "a");
  Print(10, 5, "b");
  EXPECT_EQ(Ask("SELECT group_concat(fields ->> 'buf') FROM events"), "a,b,c");
  EXPECT_EQ(trace->info.range, (TimeRange{10, 30}));
  EXPECT_EQ(ProblemsOf(*trace), "out_of_order:1");
}

TEST_F(Linux, HasNoLimitOfAFewHundredCpus) {
  writer = TraceDatWriter({.cpus = 1200, .version = 7});
  Switch(5, 1199, 0, 5, 0);
  EXPECT_EQ(Ask("SELECT cpu FROM sched"), "1199");
}

TEST_F(Linux, AtraceMarkersNestAndUnpairedOnesArePartial) {
  Time ts = 0;
  for (const char* text : {"B|4|inner|x\n", "E|4\n", "E\n", "B|4|open", "C|4|fps|59.5", "S|4|load|1",
                           "F|4|load|1", "I|4|tick", "B|not a pid", "bad \xff byte é"})
    Print(ts += 10, 5, text);
  EXPECT_EQ(Ask("SELECT ts, dur, end_ts, name, depth, partial, pid FROM zones"),
            "NULL,NULL,30,NULL,0,1,4 | 40,NULL,NULL,open,0,1,4 | 10,10,20,inner|x,1,0,4");
  EXPECT_EQ(Ask("SELECT ts, name, value FROM counters"), "50,fps,59.5");
  EXPECT_EQ(Ask("SELECT ts, dur, name FROM async_zones"), "60,10,load");
  EXPECT_EQ(Ask("SELECT name FROM marks"), "tick | B|not a pid | bad \uFFFD byte é");
}

TEST_F(Linux, GpuvisMarkersThatOverlapKeepTheirLengths) {
  Print(5 * kMs, 5, "first (duration=-5 ms)");
  Print(7 * kMs, 5, "second lduration=-4000000");
  Print(8 * kMs, 5, "third begin_ctx=1");
  Print(9 * kMs, 5, "end_ctx=1");
  Print(9 * kMs, 5, "read offset=4096");
  EXPECT_EQ(Ask("SELECT ts / 1000000, dur / 1000000, name, depth FROM zones"),
            "0,5,first,0 | 8,1,third,0 | 3,4,second,1");
  EXPECT_EQ(Ask("SELECT name FROM marks"), "read offset=4096");
  EXPECT_EQ(ProblemsOf(*trace), "overlapping_zones:1");
}

TEST_F(Linux, ZonesPastTheLimitOfNestingAreCounted) {
  for (size_t i = 0; i < kMaxZoneDepth + 3; ++i) Print(1, 5, "B|4|deep");
  Print(2, 5, "mark");
  EXPECT_EQ(ProblemsOf(Loaded()), "zones_too_deep:3");
}

TEST_F(Linux, OldDrmSchedulerJobsJoinByAnAddressThatIsReused) {
  Define({"drm_sched_job_wait_dep"}, "name:str id:u64 fence:ptr ctx:u64 seqno:u32", "gpu_scheduler");
  writer.Add({10, 0, 5}, "drm_sched_job", {1, 0xA0, "gfx", 1});
  writer.Add({11, 0, 6}, "drm_sched_job", {2, 0xB0, "gfx", 2});
  writer.Add({12, 0, 9}, "drm_sched_job_wait_dep", {"gfx", 2, 0xA0, 18, 1});
  writer.Add({20, 0, 9}, "drm_run_job", {1, 0xA0, "gfx", 1});
  writer.Add({21, 0, 9}, "drm_run_job", {2, 0xB0, "gfx", 2});
  writer.Add({50, 0, 0}, "drm_sched_process_job", {0xA0});
  writer.Add({51, 0, 0}, "dma_fence_signaled", {"drm_sched", "gfx", 18, 1});
  writer.Add({55, 0, 5}, "drm_sched_job", {1, 0xA0, "gfx", 3});
  writer.Add({70, 0, 0}, "drm_sched_process_job", {0xB0});
  EXPECT_EQ(Ask(kJobs), "gfx,5,10,20,20,50,1 | gfx,6,11,21,50,70,1 | gfx,5,55,NULL,NULL,NULL,0");
  EXPECT_EQ(Ask("SELECT * FROM gpu_dependencies"), "1,0");
}

TEST_F(Linux, NewDrmSchedulerJobsTellDevicesApartAndReplaceAmdgpusOwn) {
  Define({"drm_sched_job_queue", "drm_sched_job_run"}, "name:str dev:str fence_context:u64 fence_seqno:u64",
         "gpu_scheduler");
  Define({"drm_sched_job_done", "drm_sched_job_of_tomorrow"}, "fence_context:u64 fence_seqno:u64",
         "gpu_scheduler");
  Define({"drm_sched_job_add_dep"}, "fence_context:u64 fence_seqno:u64 ctx:u64 seqno:u64", "gpu_scheduler");
  Define({"amdgpu_cs_ioctl", "amdgpu_sched_run_job"}, "timeline:str context:u64 seqno:u64");
  constexpr int64_t kWide = int64_t{1} << 32;
  writer.Add({9, 0, 5}, "amdgpu_cs_ioctl", {"gfx", 7, kWide + 1});
  writer.Add({10, 0, 5}, "drm_sched_job_queue", {"gfx", "03:00", 7, kWide + 1});
  writer.Add({11, 0, 6}, "drm_sched_job_queue", {"gfx", "04:00", 9, 1});
  writer.Add({11, 0, 6}, "drm_sched_job_add_dep", {9, 1, 7, kWide + 1});
  writer.Add({12, 0, 6}, "dma_fence_wait_start", {"drm_sched", "gfx", 7, 1});
  writer.Add({20, 0, 9}, "drm_sched_job_run", {"gfx", "03:00", 7, kWide + 1});
  writer.Add({21, 0, 9}, "amdgpu_sched_run_job", {"gfx", 7, kWide + 1});
  writer.Add({30, 0, 0}, "drm_sched_job_done", {7, kWide + 1});
  writer.Add({31, 0, 6}, "dma_fence_wait_end", {"drm_sched", "gfx", 7, 1});
  writer.Add({32, 0, 0}, "drm_sched_job_of_tomorrow", {7, 1});
  EXPECT_EQ(Ask(kJobs), "gfx on 03:00,5,10,20,20,30,1 | gfx on 04:00,6,11,NULL,NULL,NULL,0");
  EXPECT_EQ(Ask("SELECT * FROM gpu_dependencies"), "1,0");
  EXPECT_EQ(Ask("SELECT ts, dur, tid, job_id FROM fence_waits"), "12,19,6,0");
  EXPECT_EQ(ProblemsOf(*trace), "unknown_gpu_events:1");
}

TEST_F(Linux, AnI915OutEndsMergedRequestsAndARetireIsNoGpuTime) {
  Define({"i915_request_add", "i915_request_in", "i915_request_out", "i915_request_retire"},
         "dev:u32 ctx:u64 class:u16 instance:u16 seqno:u32 completed:u32");
  const auto add = [&](Time ts, const char* event, int seqno, int completed = 0) {
    writer.Add({ts, 0, 5}, event, {0, 3, 2, 1, seqno, completed});
  };
  for (const int seqno : {1, 2, 3}) add(seqno, "i915_request_add", seqno);
  add(10, "i915_request_in", 1);
  add(15, "i915_request_out", 1);
  add(20, "i915_request_in", 1);
  add(21, "i915_request_in", 2);
  add(40, "i915_request_out", 2, 1);
  add(90, "i915_request_retire", 3);
  EXPECT_EQ(Ask("SELECT queue, sequence, queue_ts, end_ts, preempted FROM gpu_jobs ORDER BY 2, 3"),
            "video 1,1,10,15,1 | video 1,1,20,40,0 | video 1,2,21,40,0 | video 1,3,NULL,NULL,0");
}

TEST_F(Linux, MsmMeasuresItsJobs) {
  Define({"msm_gpu_submit", "msm_gpu_submit_flush", "msm_gpu_submit_retired"},
         "pid:s32 id:u32 ringid:u32 elapsed:u64");
  writer.Add({10, 0, 5}, "msm_gpu_submit", {5, 1, 0, 0});
  writer.Add({20, 0, 9}, "msm_gpu_submit_flush", {5, 1, 0, 0});
  writer.Add({90, 0, 9}, "msm_gpu_submit_retired", {5, 1, 0, 45});
  EXPECT_EQ(Ask(kJobs), "ring0,5,10,20,45,90,0");
}

TEST_F(Linux, AVblankTakesTheHardwaresTimeOnlyWhereTheClocksAgree) {
  for (const auto& [clock, expected] :
       {std::pair("mono", "1000900,1 | 2000000,0"), {"local", "1000000,1 | 2000000,0"}}) {
    writer = TraceDatWriter({.clock = clock});
    writer.Add({kMs, 0}, "drm_vblank_event", {1, 1, kMs + 900, 1});
    writer.Add({kMs + 5, 0}, "drm_vblank_event_delivered", {1, 1, 1});
    writer.Add({2 * kMs, 0}, "drm_vblank_event", {0, 1, 2 * kMs + 900, 0});
    trace.reset();
    EXPECT_EQ(Ask("SELECT * FROM vsyncs"), expected);
    EXPECT_EQ(Ask("SELECT ts, display FROM flips"), "1000005,1");
  }
}

TEST_F(Linux, ACopyOfAFileIsNoSecondPartOfItsCapture) {
  const std::string file = demo::MakeDemo().ToTraceDat({});
  EXPECT_EQ(ProblemsOf(**TryImport({file, file})), "duplicate_file:1");
}

TEST_F(Linux, FilesOnDifferentClocksAreNotMerged) {
  const LoadResult merged =
      TryImport({demo::MakeDemo().ToTraceDat({}), demo::MakeDemo().ToTraceDat({.clock = "boot"})});
  ASSERT_FALSE(merged);
  EXPECT_THAT(merged.error().message, HasSubstr(R"(file1: the clocks "mono" and "boot")"));
}

}  // namespace
}  // namespace stallscope::testing

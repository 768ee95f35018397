#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "analysis/causes/explain.h"
#include "builders/frame_loop.h"
#include "facts.h"
#include "query/csv.h"
#include "support/made_recording.h"
#include "tables/catalog.h"
#include "tables/export.h"

namespace stallscope::tables {
namespace {

using namespace stallscope::testing;
namespace steps = builders::steps;
using builders::System;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using Records = ExportOptions::Records;

class Tables : public ::testing::Test {
 protected:
  void Use(const TracePtr& opened) {
    trace = opened;
    catalog.emplace(trace);
    range = trace->info.range;
  }
  Result<TableQuery> TryAsk(const char* preset, const Arrangement& arrangement) {
    return MakeQuery(catalog->TableOf(*FindPreset(preset)), arrangement, range);
  }
  TableQuery Ask(const char* preset, const Arrangement& arrangement) {
    const Result<TableQuery> query = TryAsk(preset, arrangement);
    if (!query) throw std::runtime_error(query.error().message);
    return *query;
  }
  // Cells parted by commas and rows by " | ".
  std::string Text(const char* preset, const Arrangement& arrangement, const ExportOptions& options = {}) {
    std::vector<std::string> records;
    Export(
        Ask(preset, arrangement), options, [](const auto&) {},
        [&](const SqlRow& record) {
          std::string& text = records.emplace_back();
          for (const Cell& cell : record) text += (&cell == record.data() ? "" : ",") + TextOf(cell, "-");
        });
    return fmt::format("{}", fmt::join(records, " | "));
  }

  TracePtr trace;
  std::optional<Catalog> catalog;
  TimeRange range;
};

// In microseconds. CPU 0: main 0-20, preempted by other 20-30, main 30-50. CPU 1: worker 0-4, woken by main
// at 10, runs 12-18 with a disk interrupt 14-16.
builders::Scenario TwoCpus() {
  builders::Scenario scenario(2);
  scenario.threads[100] = {100, "main", "game"};
  scenario.threads[104] = {100, "worker", "game"};
  scenario.threads[200] = {200, "other", "rival", 10};
  scenario.Add(0, 0, steps::Switch{100});
  scenario.Add(10 * kUs, 0, steps::Wake{104, 1});
  scenario.Add(20 * kUs, 0, steps::Switch{200, builders::Leave::kPreempted});
  scenario.Add(30 * kUs, 0, steps::Switch{100});
  scenario.Add(50 * kUs, 0, steps::Switch{0});
  scenario.Run({0, 4 * kUs}, 1, 104);
  scenario.Run({12 * kUs, 18 * kUs}, 1, 104);
  scenario.Add(14 * kUs, 1, steps::Interrupt{builders::Source::kNetwork, 2 * kUs});
  return scenario;
}

class EitherSystem : public Tables, public ::testing::WithParamInterface<System> {
 protected:
  EitherSystem() { Use(Import(TwoCpus().Write(GetParam()))); }
};

INSTANTIATE_TEST_SUITE_P(, EitherSystem, ::testing::Values(System::kWindows, System::kLinux),
                         [](const auto& each) {
                           return each.param == System::kWindows ? "Windows" : "Linux";
                         });

TEST_P(EitherSystem, PreciseGivesUsageAndWhatCameBeforeEachRun) {
  EXPECT_EQ(Text("cpu-precise", {{"thread"},
                                 {"count", "cpu_usage", "cpu_share", "ready", "waits", "since_last"},
                                 "",
                                 false,
                                 "idle=0"}),
            "main (100),2,40000,40,10000,0,10000 | other (200),1,10000,10,-,-,- | worker "
            "(104),2,10000,10,2000,6000,8000");
  EXPECT_EQ(Text("cpu-precise",
                 {{},
                  {"tid", "switch_in", "readied_by", "readying_tid", "old_tid", "old_state", "state"},
                  "",
                  false,
                  "ready>0"}),
            "104,12000,a thread,100,0,runnable,waiting | 100,30000,preemption,-,200,waiting,waiting");
}

TEST_P(EitherSystem, TheRangeCutsUsageButNotTheWaitsBeforeIt) {
  range = {15 * kUs, 35 * kUs};
  EXPECT_EQ(Text("cpu-precise", {{"tid"}, {"cpu_usage", "cpu_share", "ready"}, "cpu_usage", true}),
            "0,17000,42.5,- | 100,10000,25,10000 | 200,10000,25,- | 104,3000,7.5,2000");
  EXPECT_EQ(Text("dpc-isr", {{"cpu"}, {"exclusive"}}), "1,1000");
}

TEST_P(EitherSystem, AggregatesRollUp) {
  EXPECT_EQ(Text("cpu-precise",
                 {{"cpu", "tid"},
                  {"cpu_usage:avg", "cpu_usage:min", "tid:unique", "thread:same"},
                  "",
                  false,
                  "idle=0"},
                 {Records::kSubtotals}),
            "0,-,16667,10000,2,- | 0,100,20000,20000,1,main (100) | 0,200,10000,10000,1,other (200) | "
            "1,-,5000,4000,1,worker (104) | 1,104,5000,4000,1,worker (104)");
}

TEST_P(EitherSystem, FiltersAndSortsRows) {
  const auto tids = [&](const char* filter, const char* sort = "") {
    return Text("cpu-precise", {{}, {"tid", "thread"}, sort, false, std::string("idle=0 and ") + filter},
                {Records::kRows, 3});
  };
  EXPECT_EQ(tids("WORK"), "104,worker (104) | 104,worker (104)");
  EXPECT_EQ(tids("thread=\"other (200)\""), "200,other (200)");
  EXPECT_EQ(tids("thread!~r and switch_in >= 30us"), "100,main (100)");
  EXPECT_EQ(tids("ready<=2us"), "104,worker (104)");  // An unknown time is not a short one.
  EXPECT_EQ(tids("ready!=null and cpu=0"), "100,main (100)");
  EXPECT_EQ(tids("cpu<2", "thread"), "100,main (100) | 100,main (100) | 200,other (200)");
}

TEST_F(Tables, AFilterMayRepeatTheNumberOfANamelessProcess) {
  Use(Import(R"([{"ph":"X","name":"a","pid":4,"tid":5,"ts":1,"dur":9}])"));
  const auto pids = [&](const char* filter) {
    return Text("processes", {{}, {"pid"}, "", false, filter}, {Records::kRows, 3});
  };
  EXPECT_EQ(pids("process=\"process 4 (4)\""), "4");
  EXPECT_EQ(pids("process=\"process 4 (5)\""), "");
}

TEST_P(EitherSystem, AGroupsExtentIsItsRuns) {
  const auto pivot = Pivot::Build(Ask("cpu-precise", {{"thread", "cpu"}, {}, "", false, "tid=100"}));
  const Extent extent = FindExtent(*pivot, {pivot->ChildrenOf(Pivot::kRoot).front()}, {}).value();
  EXPECT_THAT(extent.ranges, ElementsAre(TimeRange{0, 20 * kUs}, TimeRange{30 * kUs, 50 * kUs}));
  EXPECT_THAT(extent.threads, ElementsAre(trace->FindThread(100, 0)));
}

TEST_P(EitherSystem, AGraphSumsEachBinAndSetsTheChosenApart) {
  const auto graph = BuildGraph(Ask("cpu-precise", {{"thread"}, {}, "", false, "idle=0"}),
                                {GraphKind::kStacked, 5, 1, {}, {trace->FindThread(104, 0).value()}});
  const auto bins = [&](size_t series) {
    return std::vector(graph->Of(0, series).begin(), graph->Of(0, series).end());
  };
  EXPECT_EQ(graph->series[1].label, "main (100)");
  EXPECT_THAT(bins(1), Pointwise(DoubleNear(0.01), {10000, 10000, 0, 10000, 10000}));
  EXPECT_THAT(bins(Graph::kChosen), Pointwise(DoubleNear(0.01), {4000, 6000, 0, 0, 0}));
}

TEST_P(EitherSystem, TimeWithMissingEventsIsChargedToNobody) {
  builders::Scenario scenario = TwoCpus();
  scenario.Add(60 * kUs, 0, steps::Switch{100});
  scenario.Add(70 * kUs, 0, steps::Switch{200, builders::Leave::kWaits, false});
  scenario.Add(80 * kUs, 0, steps::Switch{0});
  Use(Import(scenario.Write(GetParam())));
  EXPECT_EQ(Text("cpu-precise", {{"recorded"}, {"count", "cpu_usage"}, "", false, "tid=100"}),
            "cut off,1,0 | events lost,1,- | whole,2,40000");
}

TEST_P(EitherSystem, EveryColumnGroupsTheSameRows) {
  for (const Preset& preset : Presets()) {
    const char* name = preset.name.c_str();
    EXPECT_NE(BuildGraph(Ask(name, preset.arrangement), {preset.graph, 7, 2}), nullptr);
    const uint64_t rows = Pivot::Build(Ask(name, {}))->nodes().front().rows;
    for (const TableColumn& column : catalog->TableOf(preset)->columns) {
      if (column.unit == Unit::kDetail) continue;
      SCOPED_TRACE(preset.name + " " + column.name);
      // Each group's own filter finds exactly its rows.
      const auto pivot = Pivot::Build(Ask(name, {{column.name}}));
      EXPECT_EQ(pivot->nodes().front().rows, rows);
      for (const uint32_t node : pivot->ChildrenOf(Pivot::kRoot)) {
        const std::string filter = ConditionText(pivot->query(), column, pivot->nodes()[node].code, true);
        EXPECT_EQ(Pivot::Build(Ask(name, {.filter = filter}))->nodes().front().rows,
                  pivot->nodes()[node].rows)
            << filter;
      }
    }
  }
}

TEST_F(Tables, SaysWhatIsWrongWithAQuery) {
  Use(Import(TwoCpus().Write(System::kWindows)));
  const auto error = [&](const Arrangement& arrangement) {
    const Result<TableQuery> query = TryAsk("cpu-precise", arrangement);
    return query ? "none" : query.error().message;
  };
  EXPECT_THAT(error({{"proces"}}), HasSubstr("the columns are process, process_name"));
  EXPECT_THAT(error({.columns = {"thread:sum"}}), HasSubstr("it has same, unique"));
  EXPECT_THAT(error({.filter = "ready>5"}), HasSubstr("a time with a unit"));
  EXPECT_THAT(error({.filter = "thread>a"}), HasSubstr("takes =, !=, ~ or !~"));
  EXPECT_THAT(error({.filter = "thread=\"open"}), HasSubstr("must end with a quote"));
  EXPECT_EQ(error({.filter = "thread=\"a \"\" and b\" and cpu=1"}), "none");
  EXPECT_THAT(catalog->TableOf(*FindPreset("cpu-sampled"))->why_empty, HasSubstr("no samples"));
}

TEST_F(Tables, StoppedWorkGivesNothingAndCanBeAskedAgain) {
  Use(Import(TwoCpus().Write(System::kWindows)));
  EXPECT_EQ(Pivot::Build(Ask("cpu-precise", {{}, {"ready"}}), [](double share) { return share == 0; }),
            nullptr);
  EXPECT_EQ(Text("cpu-precise", {{"process"}, {"ready"}, "", false, "pid=100"}), "game (100),12000");
  const SqlSink ignore{[](const auto&) {}, [](const auto&) {}};
  EXPECT_FALSE(RunSql(*trace,
                      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n",
                      ignore, [] { return true; }));
}

TEST_F(Tables, ARecordingGivesFocusInputMarksAndCounters) {
  Use(Import(FrozenRecording("v1-made.dat")));
  EXPECT_EQ(Text("focus", {{}, {"process", "start", "duration"}}), "editor (20),100,160 | game (10),260,440");
  EXPECT_EQ(Text("input", {{}, {"time", "action", "name", "x", "y"}}),
            "270,key down,A,0,0 | 280,move,-,3,-4");
  EXPECT_EQ(Text("marks", {{}, {"time", "mark", "thread"}}), "230,Level 2,Render thread (11)");
  EXPECT_EQ(Text("events", {{"event"}, {"count"}, "", false, "fields~Frame"}), "stallscope_frame,2");
  range.start = 500;  // Both still hold.
  EXPECT_EQ(Text("counters", {{"counter"}, {"value"}, "value"}), "Enemies, game (10),-2.5 | heat,41");
  const auto graph = BuildGraph(Ask("counters", {{"counter"}}), {GraphKind::kValues, 2, 4});
  EXPECT_EQ(graph->Of(0, 0)[1], -2.5);
}

class Sampled : public Tables {
 protected:
  // Samples a millisecond apart but for a pause before the last: main, and main calling Draw at two
  // addresses.
  Sampled() {
    MadeRecording made;
    made.AddNote(tracedat::MappingNote{0, 10, 10, 0x1000, 0x1000, 0, 1, "/opt/game"});
    made.AddNote(tracedat::ModuleNote{1, "c0ffee"});
    made.AddNote(tracedat::SymbolNote{1, 0x100, 0x10, "main"});
    made.AddNote(tracedat::SymbolNote{1, 0x200, 0x10, "Draw"});
    const auto sample = [&](Time ts, std::vector<uint64_t> stack) {
      made.Add({ts, tracedat::OwnEvent::kSample, 0, 10, 10, {}, {}, std::move(stack)});
    };
    sample(1 * kMs, {0x1100});
    sample(2 * kMs, {0x1201, 0x1101});
    sample(3 * kMs, {0x1202, 0x1102});
    sample(90 * kMs, {0x1203, 0x1102});
    Use(Import(AsTraceDat(made.Flush())));
  }
};

TEST_F(Sampled, AddressesOfOneFunctionAreOneGroupAndAPauseWeighsNothing) {
  EXPECT_EQ(Text("cpu-sampled", {{"module", "function"}, {"count", "weight"}, "count", true}),
            "game,game!Draw,3,3000000 | game,game!main,1,1000000");
  EXPECT_EQ(Text("cpu-sampled", {{"stack"}, {"count"}}), "game!main,1 | game!main;game!Draw,3");
  EXPECT_EQ(Text("cpu-sampled", {{"stack"}, {"count"}}, {Records::kSubtotals}),
            "game!main,4 | game!main;game!Draw,3");
}

TEST_F(Sampled, AStackOpensFrameByFrameAndPageByPage) {
  const auto pivot = Pivot::Build(Ask("cpu-sampled", {{"stack"}, {"count", "time"}}));
  const LineId main = IdOfLine(kRootLine, "game!main");
  const std::vector<Line> lines =
      BuildOutline(*pivot, {{main, kPageLines}, {IdOfLine(main, "game!Draw"), 2}}).value();
  std::vector<std::string> texts(lines.size());
  std::ranges::transform(lines, texts.begin(),
                         [](const Line& line) { return fmt::format("{}", fmt::join(line.cells, "|")); });
  EXPECT_THAT(texts, ElementsAre("game!main|4|0.000000000 s", "game!Draw|3|0.001000000 s", "|1|0.001000000 s",
                                 "|1|0.002000000 s", "1 more…||", "|1|0.000000000 s"));
}

// ETW takes the worker's stack as it comes back, and Linux a moment after it left.
TEST_P(EitherSystem, ARunHasTheStacksOfItsWaitAndOfItsWaker) {
  using enum StackWalk::Taken;
  Trace& model = *std::const_pointer_cast<Trace>(trace);
  const auto add = [&](Time ts, int32_t tid, uint64_t address, CpuIndex cpu, StackWalk::Taken taken) {
    model.stack_walks.push_back(
        {ts, model.FindThread(tid, ts).value(), model.stacks.Intern({address, 0x9}), cpu, taken});
  };
  if (GetParam() == System::kWindows) {
    add(10 * kUs, 100, 0xb, 0, kUnsaid);
    add(12 * kUs, 104, 0xa, 1, kUnsaid);
    add(13 * kUs, 104, 0xf, 1, kUnsaid);
  } else {
    add(4 * kUs + 300, 104, 0xa, 1, kAtSwitchOut);
    add(10 * kUs - 300, 100, 0xb, 0, kAtWaking);
    add(18 * kUs + 300, 104, 0xf, 1, kAtSwitchOut);
  }
  EXPECT_EQ(Text("cpu-precise", {{}, {"switch_in", "stack", "ready_stack"}, "", false, "tid=104"}),
            "0,-,- | 12000,0x9;0xa,0x9;0xb");
}

// In microseconds. Stream 7 runs a from 100 to 140 and b from 130 to 160; stream 8 runs a from 150 to 200.
TEST_F(Tables, OverlappingGpuJobsCountOnce) {
  const auto kernel = [](const char* name, int stream, int start, int length) {
    return fmt::format(R"({{"ph":"X","cat":"kernel","name":"void {}<int>","pid":0,"tid":{},"ts":{},"dur":{},
        "args":{{"device":0,"stream":{},"correlation":{}}}}})",
                       name, stream, start, length, stream, start);
  };
  Use(Import(fmt::format(R"({{"traceEvents":[{},{},{}]}})", kernel("a", 7, 100, 40), kernel("b", 7, 130, 30),
                         kernel("a", 8, 150, 50))));
  range = {100 * kUs, 200 * kUs};
  EXPECT_EQ(Text("gpu-by-engine",
                 {{"engine"}, {"execution_time", "engine_usage", "engine_share"}, "engine_usage"}, {}),
            fmt::format("{},50000,50000,50 | {},70000,60000,60", trace->gpu.queues[GpuQueueId{1}].name,
                        trace->gpu.queues[GpuQueueId{0}].name));
  EXPECT_EQ(Text("gpu-by-name", {{"name"}, {"gpu_usage", "gpu_share"}}), "a,80000,80 | b,20000,20");
  const auto graph = BuildGraph(Ask("gpu-by-name", {{"name"}}), {GraphKind::kStacked, 10});
  const std::vector<double> b{0, 0, 0, 5e3, 10e3, 5e3, 0, 0, 0, 0};
  EXPECT_THAT(graph->Of(0, 2), Pointwise(DoubleNear(0.01), b));
  for (size_t bin = 0; bin < b.size(); ++bin) EXPECT_NEAR(graph->Of(0, 1)[bin], 10e3 - b[bin], 0.01);
  range = {135 * kUs, 155 * kUs};
  EXPECT_EQ(Text("gpu-by-name", {{"name"}, {"gpu_usage"}}), "a,5000 | b,15000");
}

TEST_F(Tables, GpuUsageAgreesWithOtherReaders) {
  SKIP_WITHOUT_SHARED_FILES();
  const auto total = [&](const char* column, const char* filter = "") {
    return Text("gpu-by-engine", {{"count"}, {column}, "", false, filter}).substr(2);
  };
  const std::string amd = SharedPath("traces/tracedat/amdgpu-steamvr-sched.dat");
  Use(Open({amd}));
  const Facts gfx = FactsOf(amd)["gpu"]["queues"]["gfx"];
  EXPECT_EQ(total("engine_usage", "engine=gfx"), gfx["busy_ns"].dump());
  EXPECT_EQ(total("hardware_queue_time", "engine=gfx"), gfx["sum_hardware_queue_wait_ns"].dump());
  EXPECT_EQ(total("queue_time", "engine=gfx"),
            std::to_string(gfx["sum_hardware_queue_wait_ns"].get<int64_t>() +
                           gfx["sum_software_queue_wait_ns"].get<int64_t>()));

  const std::string cuda = SharedPath("traces/kineto/cuda-ddp-ns-resolution.json.gz");
  Use(Open({cuda}));
  const Facts gpu = FactsOf(cuda)["gpu"];
  EXPECT_NEAR(std::stod(total("gpu_usage")), gpu["busy_ns"], gpu["items"]);  // Each is rounded.

  const std::string windows = SharedPath("traces/etl/steamvr-gpu-win10.etl");
  Use(Open({windows}));
  const Facts etl = FactsOf(windows);
  EXPECT_EQ(Text("gpu-by-process", {{"preempted"}, {"count"}, "", false, "preempted=1"}),
            "1," + etl["gpu"]["dma_preempted"]["value"].dump());
  EXPECT_NEAR(std::stod(total("gpu_usage")) / 1e9,
              etl["gpu"]["any_packet_in_hardware_queue_ticks"]["value"].get<double>() /
                  etl["clock_frequency"]["value"].get<double>(),
              1e-4);
}

TEST_F(Tables, ADriversTotalsAreCutToTheRange) {
  Use(
      Import("# tracer: nop\n"
             " game-10 [000] ..... 2.000000: gpu_work_period: gpu_id=0 uid=10123 start_time_ns=1000000000 "
             "end_time_ns=2000000000 total_active_duration_ns=300000000\n"));
  range = {1500 * kMs, 2500 * kMs};
  EXPECT_EQ(Text("gpu-by-app", {{"uid"}, {"gpu_usage", "gpu_share"}}), "10123,150000000,15");
}

TEST_F(Tables, FramesHaveTheirLatenessAndCauseOnceTheyAreExplained) {
  builders::FrameLoop loop{.extra_cpu = {{20, 15 * kMs}}};
  Use(Import(loop.Play().ToEtl({})));
  EXPECT_THAT(catalog->TableOf(*FindPreset("frames"))->why_empty, HasSubstr("not been found yet"));
  const auto explain = [&](const FrameOptions& options) {
    catalog->SetExplanation(
        std::make_shared<const Explanation>(Explain(*trace, *FindFrames(*trace, options))));
  };
  explain({});
  const Duration period = loop.shown[11] - loop.shown[10];
  const Duration length = loop.shown[20] - loop.shown[19];
  ASSERT_EQ(length, 2 * period);
  EXPECT_EQ(Text("frames", {{}, {"status", "end", "duration", "lateness"}, "", false, "cause!=null"}),
            fmt::format("late,{},{},{}", loop.shown[20], length, period));
  EXPECT_EQ(Text("frames", {{"kind"}, {"count"}, "", false, "why!=null"}), "frame,1");

  range = {loop.shown[18], loop.shown[22] - 1};
  const auto graph = BuildGraph(Ask("frames", {{"stream"}}), {GraphKind::kBars, 10, 1});
  EXPECT_EQ(graph->Of(0, 1)[0], period);
  EXPECT_TRUE(std::isnan(graph->Of(0, 0)[0]));
  EXPECT_EQ(graph->Of(0, 0)[4], length);

  explain({.budget = 3 * period});
  EXPECT_EQ(Text("frames-by-cause", FindPreset("frames-by-cause")->arrangement), "");
}

TEST_F(Tables, TheTargetLeadsAGraphWhateverItsLoad) {
  Use(Import(TwoCpus().Write(System::kWindows)));
  const TableQuery query = Ask("cpu-precise", FindPreset("cpu-precise")->arrangement);
  const ProcessId rival = trace->threads[trace->FindThread(200, 25 * kUs).value()].process;
  const auto first = [&](GraphKind kind, std::vector<ProcessId> targets) {
    const auto graph = BuildGraph(query, {.kind = kind, .most_lanes = 4, .targets = std::move(targets)});
    return kind == GraphKind::kLanes ? graph->lanes[0].label : graph->series[1].label;
  };
  for (const GraphKind kind : {GraphKind::kLanes, GraphKind::kStacked}) {
    EXPECT_THAT(first(kind, {}), HasSubstr("(100)"));
    EXPECT_THAT(first(kind, {rival}), HasSubstr("(200)"));
  }
}

TEST_F(Tables, AgreesWithOtherReadersOfARealEtl) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string path = SharedPath("traces/etl/powerpoint-cswitch-win7.etl");
  Use(Open({path}));
  const Facts facts = FactsOf(path);
  const auto rows = [&](const char* preset, const std::string& filter) {
    return Pivot::Build(Ask(preset, {.filter = filter}))->nodes().front().rows;
  };
  EXPECT_EQ(rows("cpu-precise", "switch_in!=null"), facts["cswitch"]["value"]);
  EXPECT_EQ(rows("cpu-sampled", ""), facts["sampled_profile"]["value"]);
  EXPECT_EQ(rows("dpc-isr", "type=hardware"), facts["isr"]["value"]);
  EXPECT_EQ(rows("dpc-isr", "type=deferred"), facts["dpc"]["value"]);
  EXPECT_EQ(rows("disk", "type=write"), facts["disk_writes"]["value"]);
  uint64_t generic = facts["total_events"]["value"];
  for (const char* key : {"cswitch", "sampled_profile", "stack_walk", "dpc", "isr"})
    generic -= facts[key]["value"].get<uint64_t>();
  EXPECT_EQ(rows("events", ""), generic);
  for (const Facts& process : facts["cpu_by_process_top3"]["value"]) {
    const std::string pid = "pid=" + process["pid"].dump();
    const auto usage =
        Pivot::Build(Ask("cpu-precise", {{}, {"cpu_usage"}, "", false, pid + " and recorded=whole"}));
    EXPECT_NEAR(std::get<int64_t>(usage->ValueOf(Pivot::kRoot, 0)) / 1e6, process["running_ms"], 0.01) << pid;
    EXPECT_EQ(rows("cpu-sampled", pid), process["samples_1ms"]) << pid;
  }
  EXPECT_EQ(Text("focus", {{}, {"pid"}}), "4960 | 2640 | 5100 | 2640 | 4960");
}

TEST_F(Tables, AgreesWithTraceCmdOnARealLinuxTrace) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string path = SharedPath("traces/tracedat/amdgpu-steamvr-sched.dat");
  Use(Open({path}));
  const Facts facts = FactsOf(path)["scheduling"];
  std::vector<std::string> busiest;
  for (const Facts& thread : facts["busiest_threads"])
    busiest.push_back(thread["tid"].dump() + "," + thread["on_cpu_ns"].dump() + "," +
                      thread["slices"].dump());
  const Arrangement by_thread{
      {"tid"}, {"cpu_usage", "count"}, "cpu_usage", true, "idle=0 and recorded=whole"};
  EXPECT_EQ(Text("cpu-precise", by_thread, {.limit = busiest.size()}),
            fmt::format("{}", fmt::join(busiest, " | ")));
  // It has no wake-ups.
  EXPECT_EQ(Text("cpu-precise", {{"tid"}, {"count"}, "", false, "waits!=null"}), "");
  const auto graph = BuildGraph(Ask("cpu-by-cpu", {{"cpu"}, {}, "", false, by_thread.filter}),
                                {GraphKind::kStackedLanes, 333, 4});
  for (size_t cpu = 0; cpu < 4; ++cpu) {
    double total = 0;
    for (size_t series = 0; series < graph->series.size(); ++series)
      total = std::accumulate(graph->Of(cpu, series).begin(), graph->Of(cpu, series).end(), total);
    EXPECT_NEAR(total, facts["non_idle_ns_per_cpu"][std::to_string(cpu)], 1);
  }
}

}  // namespace
}  // namespace stallscope::tables

#include "export/export.h"

#include <fmt/core.h>
#include <sqlite3.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "analysis/spans/steps.h"
#include "base/replace_file.h"
#include "builders/cuda_program.h"
#include "builders/game.h"
#include "builders/graphics_events.h"
#include "builders/perfetto_writer.h"
#include "demo.h"
#include "formats/perfetto/wire.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using builders::Proto;
using builders::Shape;
using builders::System;
using exporting::Format;
using exporting::Request;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::UnorderedElementsAre;
namespace packets = builders::packets;

std::string Written(const Request& request, Format format) {
  std::ostringstream out;
  (format == Format::kJson ? exporting::WriteChromeJson : exporting::WritePerfetto)(request, out);
  return out.str();
}

// PyTorch's thread "PyTorch Profiler" has no number, and gets one.
void ExpectSameRows(const Trace& before, const Trace& after) {
  for (const char* rows :
       {"ts, dur, cpu, tid, priority, partial, broken, end_state FROM sched",
        "ts, cpu, tid, kind, level, coalesce(waker_tid, 0), target_cpu FROM wakeups",
        "* FROM interrupts",
        "ts, dur, name, depth, partial, end_ts FROM zones",
        "ts, tid FROM zones WHERE name NOT GLOB 'PyTorch Profiler*'",
        "ts, dur, name, partial FROM async_zones",
        "ts, name FROM marks",
        "ts, name, value FROM counters",
        "tid, pid, name, start_ts, end_ts FROM threads WHERE name NOT GLOB '*PyTorch Profiler'",
        "count(*) FROM threads",
        "count(*) FROM processes",
        "queue, pid, tid, submit_ts, queue_ts, start_ts, end_ts, inferred, kind, label FROM gpu_jobs",
        "count(*) FROM gpu_dependencies",
        "ts, dur, tid FROM fence_waits",
        "* FROM vsyncs",
        "ts, display, request_ts, ready_ts, tid FROM flips",
        "ts, dur, tid, swapchain, mode, shown_ts, dropped FROM presents",
        "ts, dur, tid, disk, kind, position, bytes, file FROM disk_io",
        "* FROM input",
        "* FROM focus",
        "ts, end_ts, name FROM flows",
        "ts, cpu, pid, tid, in_interrupt FROM samples",
        "ts, tid, coalesce(stack, function) FROM samples WHERE tid != 0 OR in_interrupt"}) {
    const auto lines = [&](const Trace& trace) {
      const std::string text = Query(trace, std::string("SELECT ") + rows) + " | ";
      std::multiset<std::string> all;
      for (size_t at = 0, end = 0; (end = text.find(" | ", at)) != std::string::npos; at = end + 3)
        all.insert(text.substr(at, end - at));
      return all;
    };
    std::vector<std::string> differences;
    std::ranges::set_symmetric_difference(lines(before), lines(after), std::back_inserter(differences));
    differences.resize(std::min<size_t>(differences.size(), 6));
    EXPECT_THAT(differences, ElementsAre()) << rows;
  }
  EXPECT_EQ(before.info.lost_events, after.info.lost_events);
  EXPECT_EQ(before.scheduling.gaps, after.scheduling.gaps);
}

std::vector<std::vector<std::string>> OutlinesOfFrames(const Trace& trace) {
  const Result<Frames> frames = FindFrames(trace, {});
  std::vector<std::vector<std::string>> outlines;
  for (size_t number = 0; number < frames->all.size(); ++number) {
    outlines.push_back(Outline(trace, FindCriticalPath(trace, TargetOf(*frames, number))));
    outlines.back().emplace_back(NameOf(frames->all[number].status));
  }
  return outlines;
}

class RoundTrip : public ::testing::TestWithParam<Format> {
 protected:
  static TracePtr Through(const Request& request) { return Import(Written(request, GetParam())); }
};

TEST(Exports, HaveWhatOtherReadersNeedOfKernelEvents) {
  builders::Scenario scenario(1);
  scenario.threads[8] = {8, "", "game"};
  scenario.Run({kMs, 2 * kMs}, 0, 8);
  const Request request{Import(scenario.ToEtl({}))};
  EXPECT_THAT(Written(request, Format::kJson),
              ::testing::AllOf(HasSubstr("# clock_type=LINUX_CLOCK_MONOTONIC"),
                               HasSubstr("next_comm=<...> next_pid=8")));
  EXPECT_THAT(Written(request, Format::kPerfetto), HasSubstr("4.14.0"));
}

TEST(Exports, OfARangeAreExplainedWithinIt) {
  SKIP_WITHOUT_SHARED_FILES();
  const TracePtr whole = Open({SharedPath("traces/nsys/h100-2gpu-1s.sqlite")});
  const Time start = whole->info.range.start;
  const TracePtr part = Import(Written({whole, {start + 300 * kMs, start + 600 * kMs}}, Format::kPerfetto));
  const std::vector<Step> steps = FindSteps(*part, *FindFrames(*part, {}));
  ASSERT_FALSE(steps.empty());
  for (const Step& step : steps) EXPECT_LE(step.target.range.length(), 300 * kMs);
}

TEST(Exports, ThatAreMergedKeepTheirOwnInterrupts) {
  const auto exported = [](Time ts, builders::Source source) {
    builders::Scenario scenario(1);
    scenario.threads[8] = {8, "main", "game"};
    scenario.Run({ts, ts + 2 * kMs}, 0, 8);
    scenario.Add(ts + kMs, 0, builders::steps::Interrupt{source, 4 * kMicrosecond});
    return Written({Import(scenario.ToTraceDat({}))}, Format::kPerfetto);
  };
  const std::string timer = exported(kMs, builders::Source::kTimer);
  const std::string network = exported(10 * kMs, builders::Source::kNetwork);
  const LoadResult both = ImportTrace({{"timer", AsBytes(timer)}, {"network", AsBytes(network)}});
  ASSERT_TRUE(both) << both.error().message;
  EXPECT_EQ(Query(**both, "SELECT name LIKE '%timer%' FROM interrupts ORDER BY ts"), "1 | 0");
}

TEST(ExportedPaths, AreOfTheLongestZoneThatIsNotTheProfilersOwn) {
  builders::Scenario scenario(2);
  scenario.threads[8] = {4, "Profiler", "app"};
  scenario.threads[12] = {4, "Main", "app"};
  scenario.Run({0, 20 * kMs}, 0, 8);
  scenario.Run({0, 20 * kMs}, 1, 12);
  for (const auto& [cpu, name, range] : {std::tuple(0, "PyTorch Profiler (0)", TimeRange{kMs, 19 * kMs}),
                                         {1, "Short", {2 * kMs, 3 * kMs}},
                                         {1, "Long", {4 * kMs, 9 * kMs}}}) {
    scenario.Add(range.start, cpu, builders::steps::Begin{name});
    scenario.Add(range.end, cpu, builders::steps::End{});
  }
  const TracePtr trace = Import(scenario.ToTraceDat({}));
  EXPECT_EQ(trace->ZoneName(exporting::ChoosePaths(*trace, {}, kAllTime).at(0).target.zone), "Long");
}

TEST_P(RoundTrip, KeepsAGamesRowsAndPaths) {
  for (const System system : {System::kLinux, System::kWindows}) {
    for (const Shape shape : {Shape::kInFlight, Shape::kCompositor, Shape::kDisk, Shape::kLostEvents}) {
      SCOPED_TRACE(fmt::format("{} on system {}", NameOf(shape), static_cast<int>(system)));
      const TracePtr before =
          Import(builders::SimulateGame({.shape = shape, .frames = 50}).scenario.Write(system));
      const TracePtr after =
          Through({before, kAllTime, exporting::ChoosePaths(*before, *FindFrames(*before, {}), kAllTime)});
      ExpectSameRows(*before, *after);
      EXPECT_EQ(after->info.range, before->info.range);
      EXPECT_EQ(ProblemsOf(*after), ProblemsOf(*before));
      EXPECT_EQ(OutlinesOfFrames(*after), OutlinesOfFrames(*before));
    }
  }
}

TEST_P(RoundTrip, KeepsSharedEnginesAndWhoTookInput) {
  builders::EtlWriter writer;
  builders::At at{kMs, 0, 12, 8};
  builders::GraphicsEvents events(writer, at);
  events.ListHardwareQueue(0xB1, 8);
  events.HardwareStart(0xB1, 1);
  events.ReadInput(true);
  at.ts = 3 * kMs;
  events.TakeInput(0x77);
  events.HardwareEnd(0xB1, 1);
  events.ReadInput(false);
  const TracePtr after = Through({Import(writer.Finish())});
  ASSERT_EQ(after->gpu.queues.size(), 1);
  EXPECT_EQ(after->gpu.queues.begin()->shared_engine, "Node 0");
  ASSERT_EQ(after->input.size(), 2);
  EXPECT_EQ(after->PidOf(after->input[0].taken_by), 8);
  EXPECT_EQ(after->input[0].taken - after->input[0].ts, 2 * kMs);
  EXPECT_EQ(after->input[1].taken_by, kNone<ProcessId>);
  EXPECT_EQ(after->input[1].taken, kNoTime);
}

TEST_P(RoundTrip, KeepsAProgramsOwnEvents) {
  for (const auto& content : {packets::ChromeSequence(), packets::GpuStages(), packets::FrameTimeline()}) {
    const TracePtr before = Import(packets::FileOf(content));
    ExpectSameRows(*before, *Through({before}));
  }
}

TEST_P(RoundTrip, KeepsOverlapsOddNamesAndEveryDigit) {
  constexpr Time kLate = 1'700'000'000'123'456'789;
  const std::string name = "\"quoted\" \\ <b>\n\x01 é";
  const auto whole = [](Time ts, int64_t microseconds, const std::string& label) {
    return Proto().Int(8, ts).Sub(
        11, Proto().Text(23, label).Int(11, 1).Sub(6, Proto().Int(2, 'X').Int(3, microseconds)));
  };
  const TracePtr after = Through({Import(packets::FileOf(
      {packets::ThreadTrack(1, 5, 6, name), whole(kLate, 5, name), whole(kLate + 3000, 4, "second"),
       packets::TrackEvent(kLate + 9000, 1, 1, "open"), packets::TrackEvent(kLate + 9500, 1, 3, "last")}))});
  EXPECT_EQ(
      Query(*after, "SELECT ts, dur, name FROM zones ORDER BY ts"),
      fmt::format("{},5000,{} | {},4000,second | {},NULL,open", kLate, name, kLate + 3000, kLate + 9000));
  EXPECT_EQ(Query(*after, "SELECT name FROM threads WHERE tid = 6"), name);
}

TEST_P(RoundTrip, ARangeKeepsNamesAndOpenState) {
  using builders::Leave;
  namespace steps = builders::steps;
  builders::Scenario scenario(1);
  scenario.threads[11] = {10, "Main", "game"};
  scenario.threads[21] = {20, "Hog", "other"};
  scenario.Add(1 * kMs, 0, steps::Switch{11});
  scenario.Add(2 * kMs, 0, steps::Begin{"Outer"});
  scenario.Add(3 * kMs, 0, steps::Begin{"Early"});
  scenario.Add(4 * kMs, 0, steps::End{});
  scenario.Add(5 * kMs, 0, steps::Begin{"Across"});
  scenario.Add(6 * kMs, 0, steps::Switch{21, Leave::kPreempted});
  scenario.Add(12 * kMs, 0, steps::Switch{11});
  scenario.Add(14 * kMs, 0, steps::End{});
  scenario.Add(30 * kMs, 0, steps::End{});
  const TimeRange range{10 * kMs, 20 * kMs};
  const TracePtr after = Through({Import(scenario.Write(System::kLinux)), range});
  EXPECT_EQ(after->info.range, range);
  EXPECT_EQ(Query(*after, "SELECT name, ts, end_ts, depth, partial FROM zones ORDER BY depth"),
            "Outer,NULL,NULL,0,1 | Across,NULL,14000000,1,1");
  EXPECT_THAT(Outline(*after, PathOfZone(*after, "Across")),
              ElementsAre("contention Hog 2000", "running Main 2000"));
  EXPECT_EQ(Query(*after, "SELECT name FROM processes WHERE pid = 10"), "game");
  const TracePtr counters =
      Through({Import(packets::FileOf(packets::ChromeSequence())), {1'105'000, 1'112'000}});
  EXPECT_EQ(Query(*counters, "SELECT ts, value FROM counters"), "1105000,20 | 1110000,50");
}

TEST_P(RoundTrip, KeepsThePublicTraces) {
  SKIP_WITHOUT_SHARED_FILES();
  for (const char* name :
       {"perfetto/android12-startup-compact.perfetto-trace", "perfetto/drm-sched-old.pftrace",
        "perf/callgraph-3.8.perf.data", "perf/ctx-switch-4.14.perf.data", "perf/sched-switch.perf.data",
        "systrace/android-surfaceflinger.html", "ftrace-text/desktop-waking-irq.txt",
        "ftrace-text/i915-h264encode-inout.txt", "tracedat/arm64-rtapp-bprint.dat",
        "kineto/rocm-mi250.json.gz", "nsys/h100-2gpu-1s.sqlite", "etl/kernel-process-win7.etl",
        "etl/net.4.5.2.x64.etl", "etl/steamvr-gpu-win10.etl"}) {
    SCOPED_TRACE(name);
    const TracePtr before = Open({SharedPath("traces") / name});
    ExpectSameRows(*before, *Through({before}));
  }
}

TEST_P(RoundTrip, KeepsAWaitForAKernelWithoutATime) {
  builders::CudaProgram program;
  program.Launch({"a", 10 * kMicrosecond});
  program.Begin("Step");
  program.Launch({.name = "b", .length = 10 * kMs, .has_time = false});
  program.SyncDevice();
  program.End();
  const TracePtr after = Import(Written({Import(program.ToKineto())}, GetParam()));
  EXPECT_EQ(FindSteps(*after, *FindFrames(*after, {"Step"})).at(0).bound, Bound::kUnknown);
}

TEST_P(RoundTrip, KeepsRanksAnnotationsAndOverheads) {
  std::vector<std::string> files;
  for (const int rank : {0, 1}) {
    builders::CudaProgram program;
    program.rank = rank;
    program.world_size = 2;
    for (int step = 0; step < 4; ++step) {
      program.Annotate("forward");
      program.DelayNextLaunch("Activity Buffer Request", (1 + 4 * rank) * kMs);
      program.Launch({.name = "ncclDevKernel_AllReduce", .length = 0, .until = (step + 1) * 10 * kMs});
      program.SyncDevice();
      program.End();
    }
    std::string& file = files.emplace_back(program.ToKineto());
    for (size_t at = 0; rank == 1 && (at = file.find("id\": 100,", at)) != std::string::npos;)
      file[at + 5] = '2';
  }
  const TracePtr after = Import(Written({*TryImport(files)}, GetParam()));
  const Handovers& handovers = after->handovers;
  ASSERT_EQ(handovers.ranks.size(), 2U);
  EXPECT_EQ(after->ProcessName(handovers.ranks[1].process), "python (rank 1)");
  EXPECT_EQ(handovers.overheads.size(), 8U);
  EXPECT_EQ(FindFrames(*after, {})->all.size(), 8U);
  EXPECT_EQ(std::ranges::count(handovers.shares, 4 * kMs, &CollectiveShare::waited), 4);
}

TEST_P(RoundTrip, KeepsThePathsThroughStreams) {
  const TracePtr before = Import(builders::SampleCudaProgram().ToKineto());
  const TracePtr after = Through({before});
  ExpectSameRows(*before, *after);
  ASSERT_EQ(before->zones.all.size(), after->zones.all.size());
  for (const Zone& zone : before->zones.all) {
    const std::string& name = before->strings[zone.name];
    EXPECT_EQ(Outline(*after, PathOfZone(*after, name)), Outline(*before, PathOfZone(*before, name))) << name;
  }
}

// Converters of rocprofv3's output write such files.
TEST_P(RoundTrip, BadFieldsCostOnlyThemselvesAndTheExportIsValid) {
  const TracePtr before = Import(
      R"({"traceEvents":[{"ph":"X","cat":"cuda_runtime","name":"hipLaunchKernel","pid":7,"tid":7,"ts":"1.5","dur":1,)"
      R"("args":{"correlation":"3","grid":NaN}},)"
      R"({"ph":"X","cat":"kernel","name":"gemm)"
      "\xFF\x01"
      R"(","pid":"GPU 0","tid":null,"ts":5,"dur":4,)"
      R"("args":{"correlation":3,"stream":"0x5f00","device":{"handle":2},"occupancy":Infinity}},)"
      R"({"ph":"X","name":"no length","pid":7,"tid":7,"ts":6,"dur":"N/A"},)"
      R"({"ph":"C","name":"memory","pid":7,"ts":7,"args":{"free":NaN,"used":2}}]})");
  EXPECT_TRUE(nlohmann::json::accept(Written({before}, Format::kJson)));
  for (const TracePtr& trace : {before, Through({before})}) {
    EXPECT_EQ(Query(*trace, "SELECT tid, submit_ts, start_ts, end_ts, label FROM gpu_jobs"),
              "7,1500,5000,9000,gemm\uFFFD\x01");
    EXPECT_EQ(Query(*trace, "SELECT name, dur FROM zones ORDER BY ts"),
              "hipLaunchKernel,1000 | no length,NULL");
    EXPECT_EQ(Query(*trace, "SELECT name, value FROM counters"), "memory used,2");
    EXPECT_EQ(trace->problems.Count("bad_fields"), 2U);
  }
}

TEST_P(RoundTrip, AThreadThatGoesByATextGetsANumber) {
  const TracePtr after =
      Through({Import(R"([{"ph":"X","pid":"Spans","tid":"Profiler","ts":1,"dur":2,"name":"a"},
                                             {"ph":"X","pid":7,"tid":8,"ts":1,"dur":3,"name":"b"}])")});
  EXPECT_EQ(
      Query(*after,
            "SELECT z.name, dur, t.name, p.name, t.tid > 8 FROM zones z JOIN threads t USING (thread_id) "
            "JOIN processes p USING (process_id) ORDER BY 1"),
      "a,2000,Profiler,Spans,1 | b,3000,NULL,NULL,0");
}

INSTANTIATE_TEST_SUITE_P(Export, RoundTrip, ::testing::Values(Format::kPerfetto, Format::kJson),
                         [](const auto& test) { return test.param == Format::kJson ? "json" : "perfetto"; });

TEST(Export, SamplesKeepTheirStacks) {
  const TracePtr before = Import(packets::FileOf(packets::Samples()));
  const char* sql = "SELECT ts, cpu, pid, tid, stack FROM samples";
  for (const Format format : {Format::kPerfetto, Format::kJson})
    EXPECT_EQ(Query(*Import(Written({before}, format)), sql), Query(*before, sql));
  const auto json = nlohmann::json::parse(Written({before}, Format::kJson));
  const auto& leaf = json["stackFrames"][json["samples"][0]["sf"].get<std::string>()];
  EXPECT_EQ(leaf["name"], "libgame.so+0x200");
  EXPECT_EQ(json["stackFrames"][leaf["parent"].get<std::string>()]["name"], "libgame.so!main");
  EXPECT_THAT(*exporting::FoldStacks({before, {0, kSecond / 2}}),
              ElementsAre(::testing::StartsWith("process 40 (40);libgame.so!main;libgame.so+0x200 ")));
}

// The numbers are those of Perfetto's schema, and not the names that the writer and the reader share.
TEST(Export, APerfettoFileDescribesEachTrackBeforeItsEvents) {
  const TracePtr trace = Import(builders::SampleCudaProgram().ToKineto());
  const std::string file =
      Written({trace, kAllTime, {FindCriticalPath(*trace, TargetOf(*trace, ZoneId{0}))}}, Format::kPerfetto);
  std::map<uint64_t, std::string> names{{0, ""}};
  std::map<uint64_t, int> open;
  std::set<uint64_t> sequences;
  std::set<std::string> used;
  perfetto::ForEachField(AsBytes(file), 1, [&](const perfetto::WireField& packet) {
    ASSERT_NE(packet[10].value, 0U);
    EXPECT_EQ(packet[13].value, sequences.insert(packet[10].value).second ? 1U : 0U);
    if (const perfetto::WireField track = packet[60]) {
      EXPECT_TRUE(names.contains(track[5].value));
      EXPECT_TRUE(names.emplace(track[1].value, track[2].Text()).second);
    }
    if (const perfetto::WireField event = packet[11]) {
      EXPECT_TRUE(packet[8]);
      used.insert(names.at(event[11].value));
      if (event[9].value <= 2) open[event[11].value] += event[9].value == 1 ? 1 : -1;
    }
  });
  EXPECT_THAT(used, ::testing::Contains("Critical path"));
  EXPECT_THAT(open, ::testing::Each(::testing::Pair(::testing::_, 0)));
}

TEST(Export, AnArrowLeadsFromALaunchToItsJob) {
  const TracePtr trace = Import(builders::SampleCudaProgram().ToKineto());
  const auto events = nlohmann::json::parse(Written({trace}, Format::kJson))["traceEvents"];
  std::set<nlohmann::json> jobs;
  std::set<nlohmann::json> heads;
  for (const auto& event : events) {
    if (event["cat"] == "stallscope.gpu_job" && event["args"].contains("tid"))
      jobs.insert(nlohmann::json{event["tid"], event["ts"]});
    if (event["ph"] == "f" && event["name"] == "submit")
      heads.insert(nlohmann::json{event["tid"], event["ts"]});
  }
  EXPECT_FALSE(jobs.empty());
  EXPECT_EQ(heads, jobs);
}

TEST(Export, SwitchesSurviveBesideManySamples) {
  std::vector<Proto> content = packets::Samples();
  content.insert(content.end(), 5000, content[3]);
  content.push_back(packets::Bundle(0, {packets::Switch(20'000, 0, 0, 41)}));
  const TracePtr before = Import(packets::FileOf(content));
  ASSERT_GT(before->samples.size(), 5000);
  EXPECT_EQ(Import(Written({before}, Format::kJson))->scheduling.SwitchCount(), 1);
}

TEST(Export, AnEditedFileWithAnyColumnGoneCanBeWalked) {
  const auto whole =
      nlohmann::json::parse(Written({Import(builders::SampleCudaProgram().ToKineto())}, Format::kJson));
  for (const char* column :
       {"tid", "queue", "job_id", "awaited_job_id", "submit_ts", "start_ts", "end_ts", "on_stream"}) {
    auto edited = whole;
    for (auto& event : edited["traceEvents"]) {
      if (event.contains("args")) event["args"].erase(column);
    }
    const TracePtr trace = Import(edited.dump());
    for (const Zone& zone : trace->zones.all)
      Outline(*trace, FindCriticalPath(*trace, TargetOf(*trace, trace->zones.all.IdOf(zone))));
  }
}

TEST(Export, WithoutSamplesZonesAreFolded) {
  const TracePtr trace = Import(packets::FileOf(packets::CompactScheduling()));
  EXPECT_THAT(*exporting::FoldStacks({trace, {2550, 9000}}),
              UnorderedElementsAre("game (10);main;Frame 6350", "game (10);worker;driver 50"));
  EXPECT_THAT(*exporting::FoldStacks({trace, kAllTime, {PathOfZone(*trace, "Frame")}}),
              ::testing::Contains("game (10);main;Frame;[io] 1500"));
  EXPECT_THAT(
      *exporting::FoldStacks({Import(packets::FileOf(packets::ChromeSequence())), {0, 1'115'000}}),
      UnorderedElementsAre(::testing::EndsWith(";Task 5000"), ::testing::EndsWith(";Task;Whole 4000")));
}

TEST(Export, AFailureLeavesTheOldFile) {
  const ScratchFolder scratch;
  const std::string path = scratch.Write("old", "old");
  const std::string link = scratch.PathOf("link");
  std::filesystem::create_symlink(path, link);
  const Status failed = ReplaceFileByStream(link, [&](std::ostream& out) {
    out << "new" << std::flush;
    EXPECT_EQ(ReadFile(path), "old");
    out.setstate(std::ios::badbit);
  });
  EXPECT_FALSE(failed);
  EXPECT_EQ(ReadFile(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(scratch.PathOf("")), {}), 2);
  EXPECT_TRUE(ReplaceFileByStream(link, [](std::ostream& out) { out << "new"; }));
  EXPECT_EQ(ReadFile(path), "new");
}

class ExportCommand : public ::testing::Test {
 protected:
  ProgramRun Run(std::vector<std::string> words) const {
    words.insert(words.begin(), {BuiltPath("stallscope"), "export", etl});
    return RunProgram(words);
  }
  static std::string Ask(const std::string& file, const std::string& sql) {
    sqlite3* database = nullptr;
    sqlite3_open(file.c_str(), &database);
    std::string answer;
    const auto add = [](void* text, int /*count*/, char** cells, char** /*names*/) {
      return *static_cast<std::string*>(text) = cells[0] == nullptr ? "" : cells[0], 0;
    };
    EXPECT_EQ(sqlite3_exec(database, sql.c_str(), add, &answer, nullptr), SQLITE_OK)
        << sqlite3_errmsg(database);
    sqlite3_close(database);
    return answer;
  }

  ScratchFolder scratch;
  std::string etl = scratch.Write("demo.etl", demo::MakeDemo().ToEtl({}));
};

TEST_F(ExportCommand, ThePathIsATrackThatTilesItsZone) {
  const std::string out = scratch.PathOf("an odd 'name' é.json");
  ASSERT_EQ(Run({"-o", out, "--zone", "MainLoop"}).status, 0);
  const auto events = nlohmann::json::parse(ReadFile(out))["traceEvents"];
  nlohmann::json track;
  double microseconds = 0;
  std::set<std::string> states;
  for (const auto& event : events) {
    if (event["name"] == "thread_name" && event["args"]["name"] == "Critical path") track = event["tid"];
    if (event.value("tid", -1) != track || event["ph"] != "X") continue;
    microseconds += event["dur"].get<double>();
    states.insert(event["args"]["state"]);
  }
  EXPECT_NEAR(microseconds * kUs, demo::kStallLength, 0.5);
  EXPECT_TRUE(states.contains("contention"));
}

TEST_F(ExportCommand, SqliteHasTheRowsThatReachIntoTheRange) {
  const std::string out = scratch.PathOf("out.db");
  const TracePtr trace = Open({etl});
  ASSERT_EQ(Run({"-o", out, "--format", "sqlite", "--zone", "MainLoop"}).status, 0);
  for (const char* sql :
       {"SELECT count(*) FROM events", "SELECT sum(dur) FROM sched", "SELECT max(name) FROM threads"})
    EXPECT_EQ(Ask(out, sql), Query(*trace, sql));
  EXPECT_EQ(Ask(out, "SELECT sum(dur) FROM critical_path"), std::to_string(demo::kStallLength));
  const Duration from = demo::kStallStart + demo::kStallLength / 2 - trace->info.range.start;
  ASSERT_EQ(
      Run({"-o", out, "--from", fmt::format("{}ns", from), "--to", fmt::format("{}ns", from + 1)}).status, 0);
  EXPECT_EQ(Ask(out, "SELECT dur FROM zones WHERE name = 'MainLoop'"), std::to_string(demo::kStallLength));
  EXPECT_EQ(Ask(out, "SELECT count(*) = count(DISTINCT cpu) FROM sched"), "1");
  EXPECT_EQ(Ask(out, "SELECT count(*) FROM threads"), Query(*trace, "SELECT count(*) FROM threads"));
}

TEST_F(ExportCommand, AFrameOfOneOfSeveralStreamsGoesByItsTime) {
  const std::string out = scratch.PathOf("out.db");
  std::string events;
  for (int i = 0; i < 40; ++i) {
    events += fmt::format(R"({}{{"ph":"X","name":"Frame","pid":{},"tid":{},"ts":{},"dur":1900}})",
                          i == 0 ? "[" : ",", 10 + i % 2, 20 + i % 2, 1000 * i);
  }
  const std::string in = scratch.Write("two.json", events + "]");
  ASSERT_EQ(
      RunProgram({BuiltPath("stallscope"), "export", in, "-o", out, "--frames", "Frame", "--frame", "5"})
          .status,
      0);
  EXPECT_THAT(Ask(out, "SELECT DISTINCT frame || ' ' || target FROM critical_path"),
              ::testing::StartsWith("5 The frame at "));
}

TEST_F(ExportCommand, SaysWhatIsWrongAndWritesNothing) {
  const std::string out = scratch.Write("out.json", "old");
  const auto expect = [&](const std::vector<std::string>& words, int status, const char* message) {
    const ProgramRun run = Run(words);
    EXPECT_EQ(run.status, status) << run.err;
    EXPECT_THAT(run.err, HasSubstr(message));
  };
  expect({"--format", "json"}, 2, "-o");
  expect({"-o", scratch.PathOf("out.txt")}, 2, "--format");
  expect({"-o", out, "--force", "--zone", "None"}, 1, "no zone is named");
  expect({"-o", out, "--force", "--zone", "MainLoop", "--to", "1ns"}, 1, "outside the range");
  expect({"-o", etl, "--format", "json"}, 1, "would overwrite the trace");
  expect({"-o", scratch.PathOf("no/folder.db")}, 1, "cannot write");
  expect({"-o", "/dev/full", "--format", "perfetto"}, 1, "No space left");
  EXPECT_EQ(ReadFile(out), "old");
}

}  // namespace
}  // namespace stallscope::testing

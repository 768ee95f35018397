// Each program is simulated once, and read both as PyTorch's file and as that of Nsight Systems.
#include <fmt/core.h>

#include <numeric>
#include <random>
#include <set>

#include "analysis/causes/frame_paths.h"
#include "analysis/spans/steps.h"
#include "analysis/what_if/what_if.h"
#include "builders/cuda_program.h"
#include "exercise.h"
#include "model/handovers.h"
#include "report/path_text.h"
#include "support/told.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using builders::CudaProgram;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr int kWorker = CudaProgram::kPid + 1;

class Cuda : public ::testing::TestWithParam<bool> {
 protected:
  static TracePtr Load(const CudaProgram& program) {
    return Import(GetParam() ? program.ToNsight() : program.ToKineto());
  }

  CudaProgram program;
};

INSTANTIATE_TEST_SUITE_P(, Cuda, ::testing::Bool(),
                         [](const auto& each) { return each.param ? "nsight" : "kineto"; });

// Who had each stretch of the zone's path, and for how many microseconds: a job, "-" for latency, or a
// thread.
std::string Legs(const Trace& trace, std::string_view zone) {
  const CriticalPath path = PathOfZone(trace, zone);
  Outline(trace, path);
  std::vector<std::pair<std::string, Duration>> legs;
  for (const PathSegment& segment : path.segments) {
    std::string name = segment.state == PathState::kRunning ? trace.ThreadName(segment.thread)
                                                            : std::string(NameOf(segment.state));
    if (segment.state == PathState::kGpu || segment.state == PathState::kGpuQueue) {
      name = trace.strings[trace.gpu.jobs[static_cast<GpuJobId>(segment.detail)].label].substr(0, 6);
      if (segment.link_inferred) name += "?";
      if (segment.evidence == Evidence::kLaunch) name = "-";
    }
    if (legs.empty() || legs.back().first != name) legs.emplace_back(name, 0);
    legs.back().second += segment.range.length();
  }
  std::string text;
  for (const auto& [name, time] : legs)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", name, time / kUs);
  return text;
}

TEST_P(Cuda, JobsAreJoinedToTheirLaunches) {
  program.Launch({"a", 100 * kUs});
  program.CopyBack(10 * kUs);
  const TracePtr trace = Load(program);
  EXPECT_EQ(ProblemsOf(*trace), "");
  EXPECT_EQ(Query(*trace, "SELECT queue, kind, label, pid, tid, submit_ts, start_ts, end_ts FROM gpu_jobs"),
            "device 0 stream 7,kernel,a,100,100,1000000,1008000,1108000 | "
            "device 0 stream 7,copy,Memcpy DtoH (Device -> Pageable),100,100,1005000,1109000,1119000");
}

TEST_P(Cuda, APathCrossesALaunchAStreamAndASynchronisation) {
  program.Begin("Step");
  program.Work("Prepare", 50 * kUs);
  program.Launch({"a", 100 * kUs});
  program.Launch({"other", 500 * kUs, 8});
  program.Launch({"b", 200 * kUs});
  program.Work("Meanwhile", 30 * kUs);
  program.SyncStream(7);
  program.End();
  const TracePtr trace = Load(program);
  EXPECT_EQ(Legs(*trace, "Step"), "Main 55, - 3, a 100, - 1, b 200, Main 5");
  EXPECT_THAT(Outline(*trace, PathOfZone(*trace, "Step")),
              ElementsAre("running Main 55", "gpu_queue Main 104", "gpu Main 200", "running Main 5"));
}

TEST_P(Cuda, WorkThatWasDoneInTimeIsOffThePath) {
  program.Begin("Step");
  program.Launch({"a", 100 * kUs});
  program.Work("Long", 300 * kUs);
  program.SyncDevice();
  program.End();
  EXPECT_EQ(Legs(*Load(program), "Step"), "Main 310");
}

TEST_P(Cuda, APathCrossesEventsAndSaysWhereItInfersThem) {
  program.Begin("Step");
  program.Launch({"a", 100 * kUs});
  const int event = program.RecordEvent(7);
  program.Launch({"later", 900 * kUs});
  program.WaitForEvent(8, event);
  program.Launch({"b", 200 * kUs, 8});
  program.SyncEvent(program.RecordEvent(8));
  program.End();
  EXPECT_EQ(Legs(*Load(program), "Step"), "Main 5, - 3, a 100, - 1, b 200, Main 5");
  program.records_waits = false;
  const TracePtr untold = Load(program);
  EXPECT_EQ(Legs(*untold, "Step"), "Main 5, - 3, a? 100, - 1, b? 200, Main 5");
  EXPECT_EQ(untold->missing.back().what, "CUDA events");
}

TEST_P(Cuda, OneGraphLaunchOwnsManyKernels) {
  program.Begin("Step");
  program.LaunchGraph(
      {{"a", 100 * kUs}, {"short", 20 * kUs, 7, 0}, {"b", 200 * kUs, 8, 0}, {"c", 50 * kUs, 7, 2}});
  program.SyncDevice();
  program.End();
  const TracePtr trace = Load(program);
  EXPECT_EQ(Query(*trace, "SELECT count(*), submit_ts FROM gpu_jobs GROUP BY 2"), "4,1000000");
  EXPECT_EQ(Legs(*trace, "Step"), "Main 5, - 3, a? 100, - 1, b? 200, - 1, c 50, Main 5");
}

TEST_P(Cuda, TheWorkOfAGraphThatNobodyWaitsForEndsOnTheGpu) {
  program.LaunchGraph({{"a", 4 * kMs}, {"b", 5 * kMs, 7, 0}});
  program.Work("other", kMs);
  const TracePtr trace = Load(program);
  const Step step = FindSteps(*trace, {}).at(0);
  EXPECT_EQ(step.bound, Bound::kGpu);
  EXPECT_EQ(step.path[static_cast<size_t>(PathPart::kGpu)], 9 * kMs);
  EXPECT_EQ(step.path[static_cast<size_t>(PathPart::kOther)], 0);
}

TEST_P(Cuda, AStepThatRunsAheadOfTheGpuHasItsPathThereWhoeverAsks) {
  for (int step = 0; step < 12; ++step) {
    program.Begin("Step");
    program.Launch({"a", 3 * kMs});
    program.Work("other", 2 * kMs);
    program.End();
  }
  const TracePtr trace = Load(program);
  const Frames frames = *FindFrames(*trace, {"Step"});
  EXPECT_EQ(FindSteps(*trace, frames).at(6).bound, Bound::kGpu);
  const CriticalPath path = FindCriticalPath(*trace, FindFrameTarget(*trace, frames, 6));
  EXPECT_THAT(path.segments.back().state, ::testing::AnyOf(PathState::kGpu, PathState::kGpuQueue));
}

TEST_P(Cuda, KernelsOfOneStreamMayOverlap) {
  program.Begin("Step");
  program.Launch({"a", 100 * kUs});
  program.Launch({.name = "b", .length = 100 * kUs, .overlap = 31 * kUs});
  program.CopyBack(10 * kUs);
  program.End();
  const TracePtr trace = Load(program);
  EXPECT_EQ(Query(*trace, "SELECT sum(end_ts - start_ts) FROM gpu_jobs"), "210000");
  EXPECT_EQ(Legs(*trace, "Step"), "Main 5, - 3, a 70, b 100, - 1, Memcpy 10, Main 5");
  EXPECT_EQ(FindSteps(*trace, *FindFrames(*trace, {"Step"})).at(0).device,
            (std::array<Duration, 5>{170 * kUs, 0, 10 * kUs, 4 * kUs, 10 * kUs}));
}

TEST_P(Cuda, ALaunchWaitsForAFullQueue) {
  for (size_t i = 0; i < program.queue_depth; ++i) program.Launch({"a", 10 * kMs});
  program.Begin("Step");
  program.Launch({"b", kMs});
  program.End();
  // The first job began 8 us after the first of a thousand launches of 5 us.
  EXPECT_EQ(Legs(*Load(program), "Step"), "a? 5008, Main 5");
}

TEST_P(Cuda, APathCrossesTheBackwardPass) {
  program.Begin("Step");
  program.Launch({"a", 10 * kUs});
  program.now += 20 * kUs;
  program.tid = kWorker;
  program.Work("MmBackward0", 300 * kUs);
  program.Begin("AddBackward0");
  program.Launch({"b", 10 * kUs});
  program.End();
  program.tid = CudaProgram::kPid;
  program.now += 40 * kUs;
  program.End();
  const TracePtr trace = Load(program);
  EXPECT_EQ(Legs(*trace, "Step"), "Main 25, Worker 305, Main 40");
  EXPECT_EQ(Predict(*trace, *FindZoneTarget(*trace, "Step", {}), {{"MmBackward0", 0.5}})->predicted,
            220 * kUs);
}

TEST_P(Cuda, SkewIsMeasuredAndNoTimeIsChanged) {
  program.Begin("Step");
  program.Launch({"a", 100 * kUs});
  program.SyncStream(7);
  program.End();
  for (const auto& [ahead, measured] :
       {std::pair(-50 * kUs, "at least 42.00 us behind"), {50 * kUs, "at least 45.00 us ahead"}}) {
    program.gpu_clock_ahead = ahead;
    const TracePtr trace = Load(program);
    ASSERT_EQ(ProblemsOf(*trace), "clock_skew:1");
    EXPECT_THAT(trace->problems.all()[0].message, HasSubstr(measured));
    EXPECT_EQ(Query(*trace, "SELECT tid, start_ts FROM gpu_jobs"), fmt::format("100,{}", 1008 * kUs + ahead));
    EXPECT_THAT(Legs(*trace, "Step"), HasSubstr("a 5"));
  }
}

struct Loop {
  Duration load = 0;
  Duration gemm = 0;
  bool syncs = true;
  int launches = 4;
  Duration reduce = 100 * kUs;

  // Gives the last step's length.
  Duration Run(CudaProgram& program, int late_step = -1) const {
    Time start = 0;
    for (int step = 0; step < 8; ++step) {
      start = program.now;
      program.Begin(fmt::format("ProfilerStep#{}", step + 10));
      program.Work("Load", load);
      program.Launch({"ncclDevKernel_AllReduce", reduce, syncs ? 8 : 7});
      for (int i = 0; i < launches; ++i)
        program.Launch({"void lib::gemm<float>(int, float*)", gemm * (step == late_step ? 3 : 1)});
      if (syncs) program.SyncDevice();
      program.End();
    }
    const Duration last = program.now - start;
    program.SyncDevice();
    return last;
  }
};

TEST_P(Cuda, ExplainJudgesEachStepInSharesThatAddUp) {
  const std::pair<Loop, Bound> cases[] = {
      {{100 * kUs, kMs}, Bound::kGpu},
      {{10 * kMs, 100 * kUs}, Bound::kCpu},
      {{5 * kMs, kMs}, Bound::kCpu},
      {{100 * kUs, kMs, false}, Bound::kGpu},  // It never waits, but has a backlog.
      {{5 * kMs, kMs, false}, Bound::kCpu}};
  for (const auto& [loop, bound] : cases) {
    CudaProgram each;
    loop.Run(each);
    const TracePtr trace = Load(each);
    const Told explanation = Told(*trace);
    EXPECT_EQ(explanation.streams.at(0).bound, bound) << explanation.verdict;
    const std::vector<Step> steps = FindSteps(*trace, explanation.frames);
    ASSERT_EQ(steps.size(), 8U);
    EXPECT_EQ(steps.back().bound, bound);
    for (const Step& step : steps) {
      for (const auto& times : {step.device, step.path})
        EXPECT_EQ(std::accumulate(times.begin(), times.end(), Duration{0}), step.target.range.length());
    }
    if (loop.syncs) {
      EXPECT_EQ(steps.back().device[0], 4 * loop.gemm);
    }
  }
}

TEST_P(Cuda, ExplainDoesNotGuessWhereNoCallWaits) {
  for (int step = 0; step < 3; ++step) {
    program.Begin(fmt::format("train step {}", step));
    program.Launch({"a", 600 * kUs});
    program.Work("Poll", kMs);
    program.End();
  }
  const TracePtr trace = Load(program);
  EXPECT_THAT(Told(*trace).verdict, HasSubstr("cannot tell what limits train step in python"));
}

TEST_P(Cuda, ExplainNamesTheKernelThatGrew) {
  Loop{100 * kUs, kMs}.Run(program, 5);
  const TracePtr trace = Load(program);
  const Told explanation = Told(*trace);
  ASSERT_EQ(explanation.late_frames.size(), 1U);
  EXPECT_EQ(explanation.late_frames[0].frame, 5U);
  const ToldCause& cause = explanation.first_causes[0];
  EXPECT_EQ(cause.kind, CauseKind::kGpu);
  EXPECT_EQ(cause.excess, 8 * kMs);
  EXPECT_THAT(cause.text, HasSubstr("lib::gemm"));
}

TEST_P(Cuda, WhatIfFollowsAJobThatSeemsToEndAfterItsStep) {
  program.gpu_clock_ahead = 30 * kUs;
  Loop{kMs, 2 * kMs}.Run(program);
  const TracePtr trace = Load(program);
  const auto prediction = Predict(*trace, *FindZoneTarget(*trace, "ProfilerStep", 2), {{"gemm", 0.5}});
  EXPECT_NEAR(prediction->actual - prediction->predicted, 4 * kMs, 50 * kUs);
}

TEST(Kineto, ACutFileIsNeverCalledCpuBound) {
  CudaProgram program;
  Loop{100 * kUs, kMs}.Run(program);
  const std::string whole = program.ToKineto();
  int judged = 0;
  for (size_t size = whole.size() / 10; size < whole.size(); size += 97) {
    const TracePtr trace = Import(whole.substr(0, size));
    for (const Step& step : FindSteps(*trace, *FindFrames(*trace, {}))) {
      EXPECT_NE(step.bound, Bound::kCpu) << size;
      ++judged;
    }
  }
  EXPECT_GT(judged, 0);
}

TEST_P(Cuda, WhatIfAgreesWithRunningTheChangedProgram) {
  // Bound by the GPU; by the CPU; by another stream once the kernel is faster; and by a full queue.
  for (const Loop& loop : {Loop{100 * kUs, kMs}, Loop{10 * kMs, 100 * kUs},
                           Loop{100 * kUs, kMs, true, 4, 3 * kMs}, Loop{100 * kUs, 100 * kUs, false, 600}}) {
    CudaProgram recorded;
    const Duration actual = loop.Run(recorded);
    const TracePtr trace = Load(recorded);
    for (const double factor : {1.0, 0.5, 2.0}) {
      Loop changed = loop;
      changed.gemm *= factor;
      CudaProgram again;
      const auto expected = static_cast<double>(changed.Run(again));
      const auto prediction = Predict(*trace, *FindZoneTarget(*trace, "ProfilerStep", 7), {{"gemm", factor}});
      EXPECT_EQ(prediction->actual, actual);
      EXPECT_NEAR(prediction->predicted, expected, factor == 1 ? 0 : expected / 50)
          << loop.launches << " " << factor;
    }
  }
}

TEST_P(Cuda, WithOurRecordingThePathShowsTheLauncherOffItsCore) {
  const Time zero = program.wall_origin + program.now;
  program.Begin("Step");
  program.Work("Prepare", 500 * kUs);
  program.Launch({"a", 100 * kUs});
  program.SyncStream(7);
  program.End();
  builders::Scenario system(1);
  system.threads[CudaProgram::kPid] = {CudaProgram::kPid, "Main", "python"};
  system.threads[200] = {200, "Hog", "hog"};
  system.Add(zero - 50 * kUs, 0, builders::steps::Switch{CudaProgram::kPid});
  system.Add(zero + 100 * kUs, 0, builders::steps::Switch{200, builders::Leave::kPreempted});
  system.Add(zero + 400 * kUs, 0, builders::steps::Switch{CudaProgram::kPid});
  system.Add(zero + kMs, 0, builders::steps::Switch{0});
  const std::string recording = system.ToTraceDat({.clock = "wall"});
  const std::string profile = GetParam() ? program.ToNsight() : program.ToKineto();
  for (const auto& files : {std::vector{recording, profile}, {profile, recording}}) {
    const LoadResult trace = TryImport(files);
    ASSERT_TRUE(trace) << trace.error().message;
    EXPECT_EQ(Legs(**trace, "Step"), "Main 100, contention 300, Main 105, - 3, a 100, Main 5");
    EXPECT_EQ(FindSteps(**trace, *FindFrames(**trace, {"Step"})).at(0).path[1], 300 * kUs);
  }
}

TEST(Kineto, CountsWorkAndLaunchesThatLackEachOther) {
  const TracePtr trace = Import(R"([
      {"ph":"X","cat":"kernel","name":"early","pid":0,"tid":7,"ts":1,"dur":500,"args":{"stream":7,"correlation":1}},
      {"ph":"X","cat":"cuda_runtime","name":"cudaStreamSynchronize","pid":5,"tid":5,"ts":10,"dur":495,"args":{"correlation":2}},
      {"ph":"X","cat":"cuda_runtime","name":"cudaLaunchKernel","pid":5,"tid":5,"ts":510,"dur":5,"args":{"correlation":3}},
      {"ph":"X","cat":"kernel","name":"of an operating system","pid":5,"tid":5,"ts":520,"dur":5}])");
  EXPECT_EQ(ProblemsOf(*trace), "unmatched_gpu_jobs:1 unmatched_launches:1");
  EXPECT_EQ(Query(*trace, "SELECT pid, tid, submit_ts FROM gpu_jobs"), "5,NULL,NULL");
  EXPECT_EQ(Legs(*trace, "cudaStreamSynchronize"), "early 491, thread 5 4");
}

TEST(Kineto, CountsJobsWithoutALaunchOnceForAllProcesses) {
  const std::string file =
      R"([{"ph":"X","cat":"kernel","name":"a","pid":0,"tid":7,"ts":1,"dur":5,"args":{"stream":7,"correlation":1}}])";
  EXPECT_EQ(
      (*TryImport({file, file + "\n"}))->problems.all().at(0).Text(),
      "GPU jobs without a launch (2): file0: a GPU job has no launch in the file, so a path cannot follow it "
      "to a thread");
}

TEST(Kineto, FilesOfSeveralRanksShareAClockButNoIds) {
  CudaProgram first;
  first.Launch({"a", 100 * kUs});
  CudaProgram second = first;
  second.wall_origin += kSecond;
  std::string other = second.ToKineto();
  for (size_t at = 0; (at = other.find("id\": 100", at)) != std::string::npos;)
    other.replace(at, 8, "id\": 300");
  EXPECT_EQ(Query(**TryImport({first.ToKineto(), other}), "SELECT queue, tid, start_ts FROM gpu_jobs"),
            "device 0 stream 7,100,1008000 | device 0 stream 7 (pid 300),300,1001008000");
}

TEST(Kineto, KeepsApartTheProcessesThatRanksOrHostsMeanByOnePid) {
  const auto file = [](std::string_view keys, int ts = 1) {
    return fmt::format(R"({{"traceEvents":[{{"ph":"X","name":"a","pid":10,"tid":10,"ts":{},"dur":5}}],{}}})",
                       ts, keys);
  };
  const std::string first = file(R"("distributedInfo":{"backend":"nccl","rank":0},"host_name":"a")");
  const auto count_owners = [](const std::vector<std::string>& files) {
    const TracePtr trace = *TryImport(files);
    std::set<ProcessId> owners;
    for (const Zone& zone : trace->zones.all) owners.insert(trace->threads[zone.thread].process);
    return owners.size();
  };
  constexpr const char* kOtherRank = R"("distributedInfo": {"rank": 1})";
  EXPECT_EQ(count_owners({first, file(kOtherRank)}), 2U);
  EXPECT_EQ(count_owners({first, file(R"("host_name": "b")")}), 2U);
  EXPECT_EQ(count_owners({first, file(R"("host_name": "a", "distributedInfo": { "rank" : 0 })", 50)}), 1U);
  EXPECT_EQ(count_owners({first, file(kOtherRank), file(kOtherRank, 50)}), 2U);
}

TEST_P(Cuda, OnePidHasOneProfileAtATime) {
  Loop{kMs, kMs}.Run(program);
  const auto merge_with_one_later_by = [&](Duration later) {
    CudaProgram other = program;
    other.wall_origin += later;
    return GetParam() ? TryImport({program.ToNsight(), other.ToNsight()})
                      : TryImport({program.ToKineto(), other.ToKineto()});
  };
  EXPECT_TRUE(merge_with_one_later_by(kSecond));
  const LoadResult fused = merge_with_one_later_by(kMs);
  ASSERT_FALSE(fused);
  EXPECT_THAT(fused.error().message, HasSubstr("pid 100 has CUDA calls for the same time in both"));
}

TEST(Kineto, ShortensKernelNames) {
  EXPECT_EQ(ShortKernelName("void at::(anonymous namespace)::fill<4, (bool)1>(int)"), "fill");
  EXPECT_EQ(ShortKernelName("lib::gemm(int)"), "lib::gemm");
  EXPECT_EQ(ShortKernelName("Memset (Device)"), "Memset (Device)");
}

TEST(Nsight, NamesPyTorchsOperatorsWithoutTheDetailsOfEachCall) {
  CudaProgram program;
  for (const char* name : {"aten::mm, op_id = 7", "aten::mm, seq = 5, op_id = 8, sizes = [[2, 3]]",
                           "aten::mm, sizes = [[2]]", "load, seq = long"})
    program.Work(name, kMs);
  const TracePtr trace = Import(program.ToNsight());
  EXPECT_EQ(Query(*trace, "SELECT name, count(*) FROM zones GROUP BY 1"), "aten::mm,3 | load, seq = long,1");
  EXPECT_EQ(Query(*trace, "SELECT fields ->> 'text' FROM events LIMIT 1"), "aten::mm, op_id = 7");
}

TEST(Nsight, ACutFileLoadsItsRowsOrSaysWhereItEnds) {
  CudaProgram program;
  Loop{kMs, kMs, true, 20}.Run(program);
  const std::string whole = program.ToNsight();
  uint64_t events = 0;
  for (size_t size = 16; size < whole.size(); size += 331) {
    const std::string cut = whole.substr(0, size);
    const LoadResult trace = fuzz::Exercise(AsBytes(cut));
    if (size >= 100) {
      EXPECT_THAT(trace ? (*trace)->problems.all().at(0).message : trace.error().message,
                  HasSubstr(fmt::format("ends at byte {} ", size)));
    }
    ASSERT_GE(trace ? (*trace)->info.events : 0, events) << size;
    if (trace) events = (*trace)->info.events;
  }
  EXPECT_GT(events, Import(whole)->info.events * 3 / 4);
}

TEST(Nsight, ReadsAFileInLogModeAndRefusesOtherDatabases) {
  std::string file = builders::SampleCudaProgram().ToNsight();
  file.replace(18, 2, "\2\2");
  EXPECT_EQ(Import(file)->gpu.jobs.size(), 12U);
  for (size_t at = 0; (at = file.find("StringIds")) != std::string::npos;) file[at] = 'X';
  EXPECT_THAT(TryImport({file}).error().message, HasSubstr("no export of Nsight Systems"));
}

TEST(Nsight, SurvivesChangedBytes) {
  std::mt19937 random(6);
  const std::string whole = builders::SampleCudaProgram().ToNsight();
  for (int round = 0; round < 300; ++round) {
    std::string file = whole;
    for (int change = 0; change < 24; ++change)
      file[16 + random() % (file.size() - 16)] = static_cast<char>(random());
    static_cast<void>(fuzz::Exercise(AsBytes(file)));
  }
}

}  // namespace
}  // namespace stallscope::testing

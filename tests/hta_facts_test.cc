// What Holistic Trace Analysis gave for the public PyTorch traces. Its definitions differ from ours, so each
// test applies its rules to our tables, and the rules are the whole of the difference.
#include <fmt/core.h>

#include <cmath>
#include <regex>

#include "analysis/spans/steps.h"
#include "facts.h"

namespace stallscope::testing {
namespace {

struct Compared {
  explicit Compared(const std::string& name)
      : path(SharedPath("traces/kineto/" + name + ".json.gz")), trace(Open({path})), theirs(FactsOf(path)) {}

  Facts Value(const std::string& sql) const { return QueryFacts(*trace, "SELECT " + sql); }
  double PathFigure(const char* place) const {
    return theirs["hta_rerun"]["critical_path"][Facts::json_pointer(place)].get<double>();
  }
  // It leaves out the last of several steps.
  Time Cutoff() const {
    const Facts last =
        Value("json_quote(iif(count(*) > 1, max(ts), NULL)) FROM zones WHERE name GLOB 'ProfilerStep#*'");
    return last.is_null() ? kMaxTime : last.get<Time>();
  }

  std::string path;
  TracePtr trace;
  Facts theirs;
};

// It holds microseconds in doubles, which since 1970 are good to a quarter of one, and rounds inward.
TimeRange InWholeMicroseconds(TimeRange range) {
  const auto real = [](Time ns) {
    const Time whole = ns / kUs;
    return static_cast<double>(whole) + static_cast<double>(ns % kUs) / kUs;
  };
  return {std::llround(std::ceil(real(range.start))),
          std::llround(std::floor(real(range.start) + real(range.length())))};
}

Facts TemporalBreakdown(const Compared& compared) {
  const std::regex no_compute(
      "^(nccl|hccl|hip|runFunction|job_exe|packet|pe_exe)|ncclKernel|Memcpy|Memset|dma|Sync");
  const Trace& trace = *compared.trace;
  const Time cutoff = compared.Cutoff();
  std::vector<TimeRange> all;
  std::vector<TimeRange> compute;
  std::map<StringId, bool> computes;
  for (const GpuJob& job : trace.gpu.jobs) {
    // It wants the argument "stream", which MTIA's transfers on that row lack.
    if (job.submitted >= cutoff || trace.gpu.queues[job.queue].name == "device 9 stream 801") continue;
    all.push_back(InWholeMicroseconds({job.started, job.ended}));
    const auto [known, is_new] = computes.try_emplace(job.label);
    if (is_new) known->second = !std::regex_search(trace.strings[job.label], no_compute);
    if (known->second) compute.push_back(all.back());
  }
  // A stream's waits count as work.
  for (const Facts& wait :
       compared.Value("json_group_array(json_array(ts / 1000, fields ->> 'dur')) FROM events "
                      "WHERE provider = 'cuda_sync' AND fields ->> 'stream' != -1"))
    all.push_back({wait[0].get<Time>(), wait[0].get<Time>() + wait[1].get<Time>()});
  TimeRange span = kNoRange;
  for (const TimeRange range : all) span.Include(range);
  return {{"kernel_time(us)", span.length()},
          {"idle_time(us)", span.length() - UnionOf(all)},
          {"compute_time(us)", UnionOf(compute)},
          {"non_compute_time(us)", UnionOf(all) - UnionOf(compute)}};
}

// The path's microseconds in one state, without those between operators, to which it gives no weight.
double WeightOf(const Trace& trace, const PathTarget& target, std::optional<PathState> state = {}) {
  Duration weight = 0;
  for (const PathSegment& segment : FindCriticalPath(trace, target).segments) {
    const std::string_view zone = trace.ZoneName(segment.zone);
    const bool is_between = zone.empty() || zone.starts_with("[param") || zone.starts_with("ProfilerStep");
    if (state ? segment.state == state : !is_between) weight += segment.range.length();
  }
  return static_cast<double>(weight) / kUs;
}

class HtaFacts : public ::testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_SHARED_FILES(); }

  static Compared WithSameBreakdown(const std::string& name) {
    Compared compared(name);
    ExpectFacts(compared.theirs["hta_rerun"]["temporal_breakdown_us"], TemporalBreakdown(compared), name);
    return compared;
  }
};

TEST_F(HtaFacts, OfDistributedTraining) {
  const Compared ddp = WithSameBreakdown("cuda-ddp-ns-resolution");
  const Facts& published = ddp.theirs["published"];
  const std::string early = fmt::format(" < {}", ddp.Cutoff());
  EXPECT_EQ(ddp.Value("count(*) FROM gpu_jobs WHERE submit_ts" + early),
            published["gpu_rows_after_dropping_last_step"]);
  EXPECT_EQ(ddp.Value("count(DISTINCT name) FROM async_zones"), published["distinct_gpu_annotations"]);
  EXPECT_EQ(ddp.Value("count(DISTINCT name) FROM events WHERE provider = 'user_annotation' AND ts" + early),
            published["distinct_cpu_annotations"]);
  // The GPU is so far behind that the fourth step's annotation is dropped too.
  EXPECT_EQ(ddp.Value("count(*) FROM async_zones z JOIN gpu_jobs ON start_ts >= ts AND start_ts < z.end_ts "
                      "WHERE name = 'Optimizer.step#SGD.step' AND ts" +
                      early),
            published["rows_under_Optimizer_step_SGD"]);

  // Its path runs on to the end of the work that a step launched, and so is like that of a steady step here.
  const std::vector<Step> steps = FindSteps(*ddp.trace, *FindFrames(*ddp.trace, {}));
  ASSERT_EQ(steps.size(), 5U);
  const Step& steady = steps[3];
  EXPECT_EQ(steady.bound, Bound::kGpu);
  EXPECT_NEAR(static_cast<double>(steady.path[static_cast<size_t>(PathPart::kGpu)]) /
                  static_cast<double>(steady.target.range.length()),
              ddp.PathFigure("/us_by_bound/gpu_compute_bound") / ddp.PathFigure("/length_us"), 0.02);
}

TEST_F(HtaFacts, OfSeveralStreams) {
  const Compared streams = WithSameBreakdown("cuda-event-sync-multistream");
  // Of the four events that were recorded, three are awaited.
  EXPECT_EQ(streams.Value("count(DISTINCT id) FROM (SELECT fields ->> 'wait_on_cuda_event_record_corr_id' id "
                          "FROM events) WHERE id > 0"),
            streams.theirs["published"]["cuda_event_records"]);
  const Trace& trace = *streams.trace;
  PathTarget whole = *FindZoneTarget(trace, "cudaDeviceSynchronize", {});
  whole = {whole.thread, {FindZoneTarget(trace, "aten::matmul", 0)->range.start, whole.range.end}};
  // Its path has the memset of 1 us before the last kernel, and gives calls that may block no weight.
  EXPECT_EQ(WeightOf(trace, whole, PathState::kGpu) + 1,
            streams.PathFigure("/us_by_bound/gpu_compute_bound"));
  const double blocking =
      streams.Value("sum(dur) / 1000.0 FROM zones WHERE name IN ('cudaEventQuery', 'cudaDeviceSynchronize')");
  EXPECT_GE(WeightOf(trace, whole), streams.PathFigure("/length_us"));
  EXPECT_LE(WeightOf(trace, whole) - blocking, streams.PathFigure("/length_us"));
}

TEST_F(HtaFacts, OfAForwardPass) {
  const Compared pass = WithSameBreakdown("cuda-simple-add");
  const Facts& published = pass.theirs["published"];
  // The events at the indices 1051 and 1067 have these correlation ids.
  EXPECT_EQ(pass.Value("(start_ts - submit_ts) / 1000 FROM gpu_jobs WHERE sequence = 5597"),
            published["launch_delay_us_of_event_index_1051"]);
  EXPECT_EQ(pass.Value("(max(start_ts) - min(end_ts)) / 1000 FROM gpu_jobs WHERE sequence IN (5597, 5604)"),
            published["gap_us_between_kernels_at_index_1051_and_1067"]);
  // Its heaviest path ends in kernels that nothing waited for. Ours ends with the zone, and is as long.
  const std::string annotation = pass.theirs["hta_rerun"]["critical_path"]["annotation"];
  const PathTarget target = *FindZoneTarget(*pass.trace, annotation, 1);
  EXPECT_EQ(WeightOf(*pass.trace, target, PathState::kGpu), 0);
  EXPECT_NEAR(WeightOf(*pass.trace, target) / pass.PathFigure("/length_us"), 1, 1e-4);
}

TEST_F(HtaFacts, OfRocm) {
  const Compared rocm = WithSameBreakdown("rocm-mi250");
  // What it took for the second step is the first one's annotation on the GPU. Its path is the operators that
  // start in that.
  const Trace& trace = *rocm.trace;
  const TimeRange window = std::ranges::find(trace.async_zones, "ProfilerStep#1", [&](const Zone& zone) {
                             return trace.strings[zone.name];
                           })->range;
  Duration weight = 0;
  for (const Zone& zone : trace.zones.LevelsOf(FindZoneTarget(trace, "ProfilerStep#1", {})->thread)[1]) {
    if (window.Contains(zone.range.start)) weight += InWholeMicroseconds(zone.range).length();
  }
  EXPECT_EQ(weight, rocm.PathFigure("/length_us"));
}

TEST_F(HtaFacts, OfMtia) {
  const Compared mtia = WithSameBreakdown("mtia-single-rank");
  const Facts& published = mtia.theirs["published"];
  // Its own test has these from an earlier version, and compares shares of the span.
  const Facts& rerun = mtia.theirs["hta_rerun"]["temporal_breakdown_us"];
  const Facts& earlier = published["temporal_breakdown_us"];
  for (const std::string part : {"idle", "compute", "non_compute"}) {
    EXPECT_NEAR(rerun[part + "_time(us)"].get<double>() / rerun["kernel_time(us)"].get<double>(),
                earlier[part].get<double>() / earlier["span"].get<double>(), 1e-4);
  }
  EXPECT_EQ(rerun["compute_time(us)"], published["computation_kernel_sum_us"]);
  EXPECT_EQ(
      mtia.Value("json_group_array(stream) FROM (SELECT DISTINCT substr(queue, 17) + 0 stream FROM gpu_jobs "
                 "WHERE stream != 801 ORDER BY 1)"),
      published["streams"]);
  EXPECT_EQ(
      mtia.Value(
          "sum(start - before) FROM (SELECT (start_ts + 999) / 1000 start, (submit_ts + 999) / 1000 launch, "
          "lag(end_ts / 1000) OVER (ORDER BY start_ts) before FROM gpu_jobs WHERE queue = 'device 9 stream "
          "1') "
          "WHERE launch > before"),
      published["stream_1_host_wait_idle_us"]);
  Facts launch = published["correlation_423_us"];
  launch.erase("tolerance");
  ExpectFacts(launch,
              mtia.Value("json_object('cpu_duration', dur / 1e3, 'gpu_duration', (j.end_ts - start_ts) / "
                         "1e3, 'launch_delay', "
                         "(start_ts - queue_ts) / 1000) FROM gpu_jobs j JOIN zones z ON z.ts = submit_ts AND "
                         "z.tid = j.tid WHERE sequence = 423"),
              "launch");
}

}  // namespace
}  // namespace stallscope::testing

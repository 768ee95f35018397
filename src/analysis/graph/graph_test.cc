// The edges that the walk does not follow too, and the size of what it gives on crowded traces.
#include "analysis/graph/graph.h"

#include <fmt/core.h>

#include "builders/scenario.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using builders::Scenario;
using ::testing::ElementsAre;
namespace steps = builders::steps;

TEST(Graph, AJobAwaitsItsSubmissionItsFenceAndItsOwnQueuePastRivals) {
  Scenario scenario(2);
  scenario.queues = {"gfx", "copy"};
  scenario.threads[104] = {100, "Main", "game"};
  scenario.threads[204] = {200, "Other", "other"};
  scenario.Run({0, 5 * kMs}, 0, 104);
  scenario.Run({0, 5 * kMs}, 1, 204);
  scenario.Add(1 * kMs, 0, steps::SubmitJob{1});
  scenario.Add(2 * kMs, 1, steps::SubmitJob{2});
  scenario.Add(3 * kMs, 0, steps::SubmitJob{3, 1});
  scenario.Add(4 * kMs, 0, steps::SubmitJob{4, 0, {3}});
  for (const auto& [ms, job] : {std::pair(6, 1U), std::pair(7, 3U), std::pair(8, 2U), std::pair(9, 4U)})
    scenario.Add(ms * kMs - kUs, 1,
                 steps::Interrupt{.source = builders::Source::kGpu, .length = 2 * kUs, .id = job});
  const TracePtr trace = Import(scenario.ToTraceDat({}));
  const std::vector<Edge> edges = EdgesInto(*trace, StartOfJob{GpuJobId{3}, 8 * kMs});
  std::vector<std::tuple<EdgeKind, Time, bool>> found;
  found.reserve(edges.size());
  for (const Edge& edge : edges) found.emplace_back(edge.kind, edge.arrival.ts / kMs, edge.is_rival);
  using enum EdgeKind;
  EXPECT_THAT(found, ElementsAre(std::tuple(kSubmission, 4, false), std::tuple(kFence, 7, false),
                                 std::tuple(kQueueOrder, 8, true), std::tuple(kQueueOrder, 6, false)));
  EXPECT_EQ(LastOf(edges)->arrival.As<GpuJobId>(), GpuJobId{2});
}

TEST(Crowds, TheOwnStatesOfWorkersOnOneCoreGrowWithTheirNumberAlone) {
  constexpr int32_t kWorkers = 1000;
  constexpr Duration kWork = 100 * kUs;
  Scenario scenario(2);
  scenario.threads[104] = {100, "Main", "game"};
  scenario.Run({0, 2 * kMs}, 0, 104);
  scenario.Add(0, 1, steps::Switch{0});
  for (int32_t worker = 0; worker < kWorkers; ++worker) {
    scenario.threads[1000 + worker] = {100, "Worker", "game"};
    scenario.Add(kMs, 0, steps::Wake{1000 + worker, 1});
    scenario.Add(kMs + worker * kWork, 1, steps::Switch{1000 + worker});
    scenario.Zone({kMs + worker * kWork, kMs + worker * kWork + kWork / 4}, 1, "first quarter");
  }
  const TimeRange whole{kMs, kMs + kWorkers * kWork};
  scenario.Add(whole.end, 1, steps::Switch{0});
  const TracePtr trace = Import(scenario.ToTraceDat({}));
  size_t segments = 0;
  for (int32_t worker = 0; worker < kWorkers; ++worker) {
    Duration contention = 0;
    Duration in_zone = 0;
    for (const PathSegment& segment : FindOwnStates(*trace, *trace->FindThread(1000 + worker, 0), whole)) {
      if (segment.state == PathState::kContention && segment.zone != kNone<ZoneId>)
        in_zone += segment.range.length();
      contention += segment.state == PathState::kContention ? segment.range.length() : 0;
      ++segments;
    }
    ASSERT_EQ(contention, worker * kWork);
    if (worker > 200) {
      ASSERT_NEAR(static_cast<double>(in_zone) / static_cast<double>(contention), 0.25, 0.15) << worker;
    }
  }
  EXPECT_LT(segments, 40 * kWorkers);
  // A path still names every holder.
  EXPECT_EQ(FindCriticalPath(*trace, {*trace->FindThread(999 + kWorkers, 0), whole}).segments.size(),
            2 * kWorkers);
}

TEST(Crowds, APathThroughDeepZonesFindsEach) {
  constexpr int kDepth = 4000;
  Scenario scenario(1);
  scenario.threads[104] = {100, "Main", "game"};
  scenario.Add(0, 0, steps::Switch{104});
  for (int us = 0; us < 2 * kDepth; ++us) {
    if (us < kDepth) scenario.Add(kMs + us * kUs, 0, steps::Begin{fmt::format("level {}", us)});
    if (us >= kDepth) scenario.Add(kMs + us * kUs, 0, steps::End{});
  }
  scenario.Add(20 * kMs, 0, steps::Switch{0});
  const TracePtr trace = Import(scenario.ToTraceDat({}));
  const std::vector<PathSegment> segments = PathOfZone(*trace, "level 0").segments;
  ASSERT_EQ(segments.size(), 2 * kDepth - 1);
  for (int us = 0; us < 2 * kDepth - 1; ++us)
    ASSERT_EQ(trace->zones.all[segments[us].zone].depth, std::min(us, 2 * kDepth - 2 - us));
}

}  // namespace
}  // namespace stallscope::testing

// `explain` on traces that a real kernel recorded, with the cause of each late frame planted.
// STALLSCOPE_LAB_TRACES names a folder of more such traces.
#include <nlohmann/json.hpp>
#include <set>

#include "analysis/causes/frame_paths.h"
#include "analysis/path/walker.h"
#include "report/path_story.h"
#include "support/told.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using nlohmann::json;

class LabRun {
 public:
  LabRun(const std::filesystem::path& path, const FrameOptions& options)
      : trace_(Open({path})),
        truth_(json::parse(ReadFile(std::filesystem::path(path).replace_extension(".truth.json")))),
        explanation_(Told(*trace_, *FindFrames(*trace_, options))),
        from_flips_(!options.zone) {}

  size_t Check() {
    for (const json& plant : truth_["planted"]) {
      SCOPED_TRACE(plant.dump());
      const LateFrame* late = Claim(plant);
      EXPECT_NE(late, nullptr);
      if (late == nullptr) continue;
      const ToldCause first(*trace_, late->causes.front());
      EXPECT_EQ(NameOf(first.kind), plant["kind"].get<std::string>()) << first.text;
      EXPECT_EQ(trace_->TidOf(first.thread), plant["culprit_tid"]) << first.text;
    }
    for (const json& frame : truth_["unplanned_late"]) Claim(frame);
    for (const LateFrame& late : explanation_.late_frames) {
      const ToldCause first(*trace_, late.causes.front());
      EXPECT_TRUE(claimed_.contains(late.frame) || IsWarmUp(late)) << late.frame << ": " << first.text;
      for (const json& decoy : truth_["decoys"])
        EXPECT_NE(trace_->TidOf(first.thread), decoy["tid"]) << first.text;
    }
    return truth_["planted"].size();
  }

 private:
  TimeRange RangeOf(const LateFrame& late) const { return explanation_.frames.all[late.frame].range; }

  // The truth is of zones. With frames in flight, the flip that was missed may come two periods later.
  const LateFrame* Claim(const json& frame) {
    const Duration period = truth_["period_ns"];
    const Time end = frame["end_ns"];
    const TimeRange range = from_flips_
                                ? TimeRange{frame["begin_ns"].get<Time>() - period / 2, end + 5 * period / 2}
                                : TimeRange{end - 1, end};
    const LateFrame* nearest = nullptr;
    for (const LateFrame& late : explanation_.late_frames) {
      if (RangeOf(late).Overlaps(range) &&
          (nearest == nullptr || std::abs(RangeOf(late).end - end) < std::abs(RangeOf(*nearest).end - end)))
        nearest = &late;
    }
    if (nearest != nullptr) claimed_.insert(nearest->frame);
    return nearest;
  }

  // The program flips a few times before its first frame zone has ended, and the truth says nothing of those.
  bool IsWarmUp(const LateFrame& late) const {
    const Result<PathTarget> first = FindZoneTarget(*trace_, "frame", 0);
    return from_flips_ && RangeOf(late).start < first->range.end;
  }

  TracePtr trace_;
  json truth_;
  Told explanation_;
  bool from_flips_;
  std::set<size_t> claimed_;
};

// Gives how many plants it checked.
size_t CheckFolder(const std::filesystem::path& folder) {
  size_t plants = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".dat") continue;
    SCOPED_TRACE(entry.path());
    plants += LabRun(entry.path(), {.zone = "frame"}).Check();
    if (!Open({entry.path()})->gpu.flips.empty()) LabRun(entry.path(), {}).Check();
  }
  return plants;
}

TEST(Lab, NamesEachPlantedCauseInOurOwnRecordings) {
  EXPECT_EQ(CheckFolder(SourcePath("tests/lab")), 12);
  if (const char* folder = std::getenv("STALLSCOPE_LAB_TRACES")) {
    EXPECT_GT(CheckFolder(folder), 0);
  }
}

void ExpectOnePathForEachFrame(const Trace& trace, const FrameOptions& options) {
  const Explanation explanation = Explain(trace, *FindFrames(trace, options));
  const Frames& frames = explanation.frames;
  for (const FrameStream& stream : frames.streams) {
    const Activities activities = ActivitiesOf(trace, frames, stream);
    const StreamPaths judged = WalkFrames(trace, frames, stream, activities);
    const std::vector<PathTarget> together = FindFrameTargets(trace, frames, stream.frames, activities);
    for (size_t index = 0; index < stream.frames.size(); ++index) {
      const size_t number = stream.frames[index];
      if (!frames.all[number].is_judged()) continue;
      SCOPED_TRACE(number);
      const PathAccount alone = AccountFor(trace, frames, number, nullptr);
      EXPECT_TRUE(alone.path.target == judged.frames[index].target);
      EXPECT_TRUE(alone.path.target == together[index]);
      EXPECT_LE(alone.steps.size(), 10);
      if (!frames.all[number].is_late()) continue;
      EXPECT_EQ(Outline(trace, alone.path),
                Outline(trace, {alone.path.target, judged.frames[index].segments}));
      const PathAccount explained = AccountFor(trace, frames, number, &explanation);
      EXPECT_TRUE(alone.path.target == explained.path.target);
      EXPECT_THAT(TellStory(trace, explained).lead,
                  ::testing::StartsWith(ToldCause(trace, explained.causes.front()).text));
    }
  }
}

TEST(Lab, AThreadRunsAsLongWhetherOrNotItsWaitsAreWalked) {
  const TracePtr trace = Open({SourcePath("tests/lab/pool-1.dat")});
  const auto running = [](const std::vector<PathSegment>& segments) {
    std::map<std::pair<ZoneId, CpuIndex>, Duration> times;
    for (const PathSegment& segment : segments) {
      if (segment.state == PathState::kRunning) times[{segment.zone, segment.cpu}] += segment.range.length();
    }
    return times;
  };
  const TimeRange all = trace->info.range;
  size_t places = 0;
  for (size_t index = 1; index < trace->threads.size(); ++index) {
    const auto thread = static_cast<ThreadId>(index);
    for (const TimeRange range : {all, TimeRange{all.start + all.length() / 3, all.end - all.length() / 3}}) {
      const auto expected = running(FindOwnStates(*trace, thread, range));
      EXPECT_EQ(running(FindOwnRuns(*trace, thread, range)), expected) << index;
      places += expected.size();
    }
  }
  EXPECT_GT(places, 100);
}

TEST(Lab, AFrameHasOnePathWhoeverAsks) {
  for (const char* run : {"compositor-1.dat", "disk-1.dat", "inflight-1.dat", "pool-1.dat"}) {
    SCOPED_TRACE(run);
    const TracePtr trace = Open({std::filesystem::path(SourcePath("tests/lab")) / run});
    ExpectOnePathForEachFrame(*trace, {.zone = "frame"});
    ExpectOnePathForEachFrame(*trace, {});
  }
}

TEST(Lab, NamesEachPlantedCauseInTheSharedRecordings) {
  SKIP_WITHOUT_SHARED_FILES();
  EXPECT_EQ(CheckFolder(SharedPath("lab/traces")), 24);
}

TEST(Lab, MeasuresACauseByHowMuchItGrew) {
  SKIP_WITHOUT_SHARED_FILES();
  for (const std::string run : {"serial-1", "pipelined-1"}) {
    const TracePtr trace = Open({SharedPath("lab/traces/" + run + ".dat")});
    const Told explanation = Told(*trace, *FindFrames(*trace, {.zone = "frame"}));
    const json truth = json::parse(ReadFile(SharedPath("lab/traces/" + run + ".truth.json")));
    for (const json& plant : truth["planted"]) {
      const auto late =
          std::ranges::find(explanation.late_frames, plant["frame"].get<size_t>(), &LateFrame::frame);
      ASSERT_NE(late, explanation.late_frames.end());
      EXPECT_NEAR(late->causes.front().excess, plant["measured_ns"].get<double>(),
                  plant["measured_ns"].get<double>() / 10)
          << plant;
    }
    EXPECT_EQ(explanation.streams.front().bound, Bound::kCap);
  }
}

// Its CPUs' rings begin up to 1.2 s apart. Before that the compositor's marks are missing, not late.
TEST(SteamVr, OnLinuxIsHealthyOnceEveryRingHasBegun) {
  SKIP_WITHOUT_SHARED_FILES();
  const TracePtr trace = Open({SharedPath("traces/tracedat/amdgpu-steamvr-sched.dat")});
  const Told explanation = Told(*trace);
  constexpr Time kLastRingBegins = 630660288800428;  // From its facts file.
  for (const Frame& frame : explanation.frames.all)
    EXPECT_EQ(frame.is_judged(), frame.range.start >= kLastRingBegins);
  EXPECT_THAT(explanation.late_frames, ::testing::IsEmpty());
  EXPECT_EQ(explanation.streams.front().bound, Bound::kCap);
}

}  // namespace
}  // namespace stallscope::testing

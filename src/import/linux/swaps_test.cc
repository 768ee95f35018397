// From probed calls and swaps to zones and frames.
#include <random>

#include "support/made_recording.h"
#include "support/told.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace tracedat;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
using enum Frame::Status;

constexpr Duration kPeriod = 16 * kMs;

class Probed : public ::testing::Test {
 protected:
  struct Call {
    std::string name = "glXSwapBuffers";
    int64_t layer = 0;
    int64_t surface = 7;
    int64_t place = 0;
    int32_t tid = 10;
    int32_t pid = 10;
  };

  void Add(Time ts, OwnEvent event, std::string text = {}, std::array<int64_t, 4> numbers = {},
           int32_t tid = 10) {
    made.Add({ts, event, 0, 10, tid, numbers, std::move(text)});
  }
  void Swap(TimeRange range, const Call& call) {
    made.Add({range.end,
              OwnEvent::kSwap,
              0,
              call.pid,
              call.tid,
              {range.start, call.surface, call.layer, call.place},
              call.name});
  }
  // One swap ends each of these.
  void Play(const std::vector<Duration>& lengths) {
    Add(0, OwnEvent::kMark, "start");
    Time now = 0;
    for (const Duration length : lengths) {
      now += length;
      Swap({now - 50 * kUs, now}, {});
    }
  }
  template <typename Visit>
  static void EachFrame(int count, Visit visit) {
    for (int frame = 1; frame <= count; ++frame) visit(frame * kPeriod, frame);
  }

  const Trace& Load() {
    if (!trace) trace = Import(AsTraceDat(made.Flush()));
    return *trace;
  }
  std::string Ask(const std::string& sql) { return Query(Load(), sql); }
  Frames Find(const FrameOptions& options = {}) { return *FindFrames(Load(), options); }
  std::vector<size_t> Those(Frame::Status status, const FrameOptions& options = {}) {
    const Frames frames = Find(options);
    std::vector<size_t> numbers;
    for (size_t number = 0; number < frames.all.size(); ++number) {
      if (frames.all[number].status == status) numbers.push_back(number);
    }
    return numbers;
  }
  std::string Presents() { return Ask("SELECT runtime, count(*), max(dur) FROM presents GROUP BY 1"); }
  std::string ZoneCounts() { return Ask("SELECT name, count(*), max(dur) FROM zones GROUP BY 1"); }

  MadeRecording made;
  TracePtr trace;
};

TEST_F(Probed, CallsNestWithMarkedZonesHoweverTheyEnd) {
  Add(10, OwnEvent::kZoneBegin, "Marked");
  Add(20, OwnEvent::kCallBegin, "Returns", {1});
  Add(30, OwnEvent::kCallBegin, "Throws", {2});
  Add(40, OwnEvent::kCallEnd, {}, {1, 1});
  Add(50, OwnEvent::kCallBegin, "Jumps", {3});
  Add(60, OwnEvent::kZoneEnd);
  Add(70, OwnEvent::kCallEnd, {}, {2, 0});
  Add(75, OwnEvent::kCallEnd, {}, {99, 1});
  Add(90, OwnEvent::kCallEnd, {}, {4, 1}, 11);
  Add(80, OwnEvent::kCallBegin, "Moves", {4});
  Add(100, OwnEvent::kCallBegin, "Stays", {5});
  Add(200, OwnEvent::kMark, "end");
  std::string zones;
  for (const Zone& zone : Load().zones.all)
    zones += trace->strings[zone.name] + ":" + std::to_string(zone.depth) + ":" +
             std::to_string(zone.range.end) + (zone.partial() ? "? " : " ");
  EXPECT_EQ(zones, "Marked:0:60 Stays:0:200? Returns:1:40 Jumps:1:60? Throws:2:40? ");
  EXPECT_EQ(Ask("SELECT name, ts, end_ts FROM async_zones"), "Moves,80,90");
  EXPECT_EQ(ProblemsOf(*trace), "");
}

TEST_F(Probed, ACallThatWasLeftUnseenDoesNotCutIntoALaterZone) {
  Add(10, OwnEvent::kCallBegin, "Left", {1});
  Add(20, OwnEvent::kZoneBegin, "Later");
  Add(30, OwnEvent::kCallEnd, {}, {1, 0});
  Add(40, OwnEvent::kZoneEnd);
  EXPECT_EQ(Ask("SELECT name, depth FROM zones ORDER BY ts"), "Left,0 | Later,0");
  EXPECT_EQ(ProblemsOf(*trace), "");
}

// The recorder stops probing a function that only does the work of another.
TEST_F(Probed, AStreamGoesOnWhenTheCallsInsideItsSwapsAreNoLongerSeen) {
  EachFrame(40, [&](Time ts, int frame) {
    if (frame <= 16) Swap({ts + 10, ts + 20}, {"XShmPutImage", 3, 8});
    Swap({ts, ts + 30}, {"SDL_Flip", 1, 0});
  });
  EXPECT_EQ(Find().streams.size(), 1);
}

TEST_F(Probed, AStreamGoesOnWhenAHigherCallIsFirstSeen) {
  EachFrame(40, [&](Time ts, int frame) {
    Swap({ts + 10, ts + 20}, {"XShmPutImage", 3, 8});
    if (frame > 15) Swap({ts, ts + 30}, {});
  });
  ASSERT_EQ(Find().streams.size(), 1);
  EXPECT_EQ(Find().all.size(), 40);
}

TEST_F(Probed, EachSwapIsAFrameAndTheFirstIsStartUp) {
  std::vector<Duration> lengths(30, kPeriod);
  lengths[0] = 900 * kMs;
  Play(lengths);
  const Frames frames = Find();
  ASSERT_EQ(frames.all.size(), 30);
  EXPECT_EQ(frames.all[0].range, (TimeRange{trace->info.range.start, 900 * kMs}));
  EXPECT_THAT(Those(kStartUp), ElementsAre(0));
  EXPECT_EQ(ZoneCounts(), "glXSwapBuffers,30,50000");
  EXPECT_THAT(Told(*trace, frames).verdict, ::testing::AllOf(HasSubstr("None of its 30 frames was late"),
                                                             HasSubstr("is inside glXSwapBuffers")));
}

TEST_F(Probed, APictureCountsOnceThroughAllLayers) {
  EachFrame(20, [&](Time ts, int frame) {
    Swap({ts + 30, ts + 40}, {"xcb_put_image", 3, 8});
    Swap({ts + 20, ts + 50}, {});
    Swap({ts + 10, ts + 60}, {});
    Swap({ts, ts + 70}, {"SDL_GL_SwapWindow", 1, 9});
    Swap({ts + kMs, ts + 2 * kMs}, {.name = "vkQueuePresentKHR", .tid = 11});
    Swap({ts + 3 * kMs, ts + 4 * kMs}, {.name = "xcb_present_pixmap", .layer = 2, .tid = 12});
    if (frame % 2 == 0) Swap({ts + 5 * kMs, ts + 6 * kMs}, {"XPutImage", 3, 55});
  });
  EXPECT_EQ(Presents(), "SDL,20,70");
  EXPECT_EQ(ZoneCounts(), "SDL_GL_SwapWindow,20,70");
}

TEST_F(Probed, ASwapInWhichTheProgramIsKilledCountsOnce) {
  EachFrame(20, [&](Time ts, int frame) {
    const auto call = [&](Duration inset) {
      return TimeRange{ts + inset, frame == 20 ? ts + inset : ts + 9 * kMs - inset};
    };
    Swap(call(kMs + 10), {});
    Swap(call(kMs), {});
    Swap(call(0), {"SDL_GL_SwapWindow", 1, 9});
  });
  EXPECT_EQ(Presents(), "SDL,20,9000000");
}

TEST_F(Probed, ASwapWhoseReturnWasNotSeenLastsUntilItsCommit) {
  EachFrame(20, [&](Time ts, int frame) {
    Swap({ts + 9 * kMs, ts + 9 * kMs}, {"wl_surface_commit", 2, 8});
    Swap({ts, frame == 10 ? ts : ts + 9 * kMs + 10}, {});
  });
  EXPECT_EQ(Ask("SELECT count(*), min(dur) FROM presents"), "20,9000000");
}

TEST_F(Probed, AToolkitThatIsProbedLateIsNotInsideTheSwapBeforeIt) {
  EachFrame(40, [&](Time ts, int frame) {
    Swap({ts + kMs, ts + 2 * kMs}, {"XShmPutImage", 3, 8});
    Swap({ts + 10, ts + 10}, {});
    if (frame > 20) Swap({ts, ts}, {"SDL_RenderPresent", 1, 9});
  });
  EXPECT_EQ(Ask("SELECT count(*), min(dur), max(dur) FROM presents"), "40,1999990,2000000");
}

TEST_F(Probed, ALookAtOpenGlDoesNotHideFramesThatAreDrawnInSoftware) {
  Swap({0, 10}, {});
  EachFrame(20, [&](Time ts, int) { Swap({ts, ts + 5}, {"XShmPutImage", 3, 8}); });
  EXPECT_EQ(Ask("SELECT count(*) FROM presents WHERE runtime = 'X11'"), "20");
}

TEST_F(Probed, TheVulkanLayerAndAProbeMakeOnePresent) {
  EachFrame(20, [&](Time ts, int frame) {
    Add(ts - 100, OwnEvent::kGpuSubmit, std::string("Card\0queue", 10), {frame});
    Add(ts + 10, OwnEvent::kZoneBegin, "vkQueuePresentKHR");
    Swap({ts + 20, ts + 30}, {"vkQueuePresentKHR"});
    // The window is resized halfway.
    Add(ts + 40, OwnEvent::kPresent, {}, {frame, ts + 15, frame > 10 ? 0xb : 0xa});
    Add(ts + 45, OwnEvent::kZoneEnd);
    if (frame > 1) Swap({ts, ts + 50}, {"vkQueuePresentKHR"});
    Add(ts + kMs, OwnEvent::kGpuJob, {}, {frame, ts, ts + 500});
  });
  EXPECT_EQ(Ask("SELECT count(*), count(DISTINCT job_id), max(dur) FROM presents"), "20,20,50");
  EXPECT_EQ(ZoneCounts(), "vkQueuePresentKHR,20,50");
  ASSERT_EQ(Find().streams.size(), 1);
  EXPECT_EQ(Find().all.back().range, (TimeRange{19 * kPeriod + 500, 20 * kPeriod + 500}));
}

TEST_F(Probed, StripsAreOnePictureWhateverTheirTimes) {
  Time now = 0;
  for (int strip = 0; strip < 3 * 40; ++strip) {
    now += strip == 61 ? 100 * kMs : 20 * kUs;
    Swap({now, now + 10 * kUs}, {"XPutImage", 3, 8, strip % 3 * 100 << 16});
  }
  EXPECT_EQ(Find().all.size(), 40);
  EXPECT_THAT(Those(kLate), ElementsAre(20));
}

TEST_F(Probed, DirtyRectanglesAreOnePictureUntilAPause) {
  EachFrame(30, [&](Time ts, int frame) {
    for (int64_t piece = 0; piece <= frame % 5; ++piece)
      Swap({ts + piece * 90 * kUs, ts + piece * 90 * kUs + 10}, {"XPutImage", 3, 8, piece << 16 | frame});
  });
  EXPECT_EQ(Find().all.size(), 30);
}

TEST_F(Probed, WindowsThatAreSwappedInTurnAreEachSteady) {
  EachFrame(40, [&](Time ts, int) {
    for (const int64_t window : {1, 2, 3})
      Swap({ts + window * kMs, ts + window * kMs + 10}, {.surface = window});
  });
  EXPECT_EQ(Find().streams.size(), 3);
  EXPECT_EQ(Find().all.size(), 120);
  EXPECT_THAT(Those(kLate), IsEmpty());
}

TEST_F(Probed, AHitchThatDelaysAllWindowsIsOneFinding) {
  EachFrame(40, [&](Time ts, int frame) {
    ts += frame > 20 ? 100 * kMs : 0;
    for (const int64_t window : {1, 2})
      Swap({ts + window * kMs, ts + window * kMs + 10}, {.surface = window});
  });
  const Told explanation = Told(Load(), Find());
  ASSERT_EQ(explanation.findings.size(), 1);
  EXPECT_EQ(explanation.findings[0].late.size(), 2);
}

TEST_F(Probed, AProgramsOwnFrameMarksWin) {
  EachFrame(20, [&](Time ts, int) {
    Swap({ts - 20, ts - 10}, {});
    Add(ts, OwnEvent::kFrame, "Tick");
  });
  ASSERT_EQ(Find().streams.size(), 1);
  EXPECT_THAT(Find().streams.front().name, StartsWith("Tick in"));
}

TEST_F(Probed, TheTargetsDescendantsComeBeforeABusierStranger) {
  made.AddNote(ProcessNote{0, 5, 1, "sh"});
  made.AddNote(ProcessNote{0, 6, 5, "launcher"});
  made.AddNote(ProcessNote{0, 10, 6, "game"});
  made.AddNote(TargetNote{5});
  EachFrame(40, [&](Time ts, int frame) {
    if (frame <= 20) Swap({ts, ts + 10}, {});
    Swap({ts + 20, ts + 30}, {.tid = 20, .pid = 20});
  });
  EXPECT_EQ(Load().PidOf(Find().streams.front().process), 10);
}

TEST_F(Probed, AStrangersFramesAreNotPassedOffAsTheTargets) {
  made.AddNote(ProcessNote{0, 5, 1, "sleep"});
  made.AddNote(TargetNote{5});
  Play(std::vector(20, kPeriod));
  EXPECT_THAT(Told(Load(), Find()).verdict, StartsWith("The recorded program has no frames"));
}

TEST_F(Probed, AFrameWhoseSwapMayBeLostIsNotJudged) {
  std::vector<Duration> lengths(40, kPeriod);
  lengths[20] = 5 * kPeriod;
  Play(lengths);
  Add(24 * kPeriod, OwnEvent::kLost, "probes", {4, 21 * kPeriod});
  EXPECT_THAT(Those(kPartial), ElementsAre(20));
  EXPECT_THAT(Those(kLate), IsEmpty());
  EXPECT_EQ(ProblemsOf(*trace), "lost_probes:4");
}

TEST_F(Probed, LoadingIsNotLateButAHitchSoonAfterIs) {
  std::vector<Duration> lengths{500 * kMs, kPeriod, kPeriod,   2000 * kMs,
                                40 * kMs,  kPeriod, 300 * kMs, 25 * kMs};
  lengths.resize(100, kPeriod);
  lengths[17] = 60 * kMs;
  Play(lengths);
  EXPECT_EQ(Those(kStartUp).size(), 8);
  EXPECT_THAT(Those(kLate), ElementsAre(17));
  EXPECT_THAT(Those(kLate, {.budget = 20 * kMs}), ElementsAre(17));
}

TEST_F(Probed, TheNoiseOfABusyMachineDoesNotDrawOutStartUp) {
  std::vector<Duration> lengths(100, kPeriod);
  for (const size_t noisy : {4, 9, 12, 17}) lengths[noisy] = 40 * kMs;
  lengths[20] = 120 * kMs;
  Play(lengths);
  EXPECT_THAT(Those(kStartUp), ElementsAre(0));
  EXPECT_THAT(Those(kLate), ::testing::Contains(20));
}

TEST_F(Probed, AProgramThatNeverSettlesIsJudgedAllTheSame) {
  std::vector<Duration> lengths(100, kPeriod);
  for (size_t i = 4; i < lengths.size(); i += 5) lengths[i] = 80 * kMs;
  Play(lengths);
  EXPECT_EQ(Those(kLate).size(), 20);
}

TEST_F(Probed, ASlowLastFrameIsShutdownIfTheProgramEndsAndHadNoSuchHitch) {
  std::vector<Duration> lengths(50, kPeriod);
  lengths[25] = 100 * kMs;
  lengths[49] = 600 * kMs;
  Play(lengths);
  EXPECT_THAT(Those(kLate), ElementsAre(25, 49));
  Trace& changed = const_cast<Trace&>(*trace);
  changed.processes[Find().streams.front().process].end = trace->info.range.end;
  EXPECT_THAT(Those(kShutdown), ElementsAre(49));
  changed.gpu.presents.rows().back().call.end -= 490 * kMs;
  changed.gpu.presents.rows().back().call.start -= 490 * kMs;
  EXPECT_THAT(Those(kLate), ElementsAre(25, 49));
}

// One frame in twenty loses its core, for a time that is seldom long.
TEST_F(Probed, TheJitterOfAnUncappedProgramIsNotLate) {
  std::mt19937 random(1);
  std::vector<Duration> lengths(20'000);
  for (Duration& length : lengths) {
    length = 300 * kUs + static_cast<Duration>(random() % 100) * kUs;
    if (random() % 20 != 0) continue;
    for (int slices = 0; slices == 0 || (slices < 6 && random() % 2 == 0); ++slices) length += 4 * kMs;
  }
  for (const size_t planted : {5000, 15'000}) lengths[planted] = 120 * kMs;
  Play(lengths);
  EXPECT_THAT(Those(kLate), ElementsAre(5000, 15'000));
}

TEST_F(Probed, OneSpellOfLongFramesIsNotJitter) {
  std::vector<Duration> lengths(6000, 600 * kUs);
  std::vector<size_t> over_a_refresh;
  for (size_t i = 0; i < 100; ++i) {
    lengths[3000 + 4 * i] = static_cast<Duration>(i % 10 == 0 ? 20 + i / 10 : 9 + i % 7) * kMs;
    if (i % 10 == 0) over_a_refresh.push_back(3000 + 4 * i);
  }
  Play(lengths);
  EXPECT_THAT(Those(kLate), ::testing::ElementsAreArray(over_a_refresh));
}

TEST_F(Probed, ManyHitchesAreNotJitter) {
  std::vector<Duration> lengths(3000, 400 * kUs);
  for (size_t i = 50; i < lengths.size(); i += 100) lengths[i] = 25 * kMs;
  Play(lengths);
  EXPECT_EQ(Those(kLate).size(), 30);
}

TEST_F(Probed, OneMissedRefreshOfAFastDisplayIsLate) {
  std::vector<Duration> lengths(200, kSecond / 240);
  lengths[100] *= 2;
  Play(lengths);
  EXPECT_THAT(Those(kLate), ElementsAre(100));
}

}  // namespace
}  // namespace stallscope::testing

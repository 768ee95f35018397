#include "record/zone_watch.h"

#include <gtest/gtest.h>

namespace stallscope::record {
namespace {

using tracedat::OwnEvent;

class ZoneWatchTest : public ::testing::Test {
 protected:
  void Add(OwnEvent event, Duration milliseconds, const char* name = "", int32_t tid = 1) {
    watch.Add({milliseconds * kMillisecond, event, 0, 1, tid, {}, name});
  }
  void Begin(Duration milliseconds, const char* name, int32_t tid = 1) {
    Add(OwnEvent::kZoneBegin, milliseconds, name, tid);
  }
  void End(Duration milliseconds, int32_t tid = 1) { Add(OwnEvent::kZoneEnd, milliseconds, "", tid); }
  std::string Overrun() { return watch.TakeOverrun().value_or("none"); }
  std::string Hang(Duration milliseconds, bool is_alive) {
    watch.LookForHangs(milliseconds * kMillisecond, [=](int32_t, int32_t) { return is_alive; });
    return Overrun();
  }

  ZoneWatch watch{{{"Frame", 20 * kMillisecond}, {"Load", 100 * kMillisecond}}};
};

TEST_F(ZoneWatchTest, OnlyMoreThanTheLimitCountsAndIsToldOnce) {
  Begin(0, "Frame");
  End(20);
  Begin(20, "Unwatched");
  End(900);
  EXPECT_EQ(Overrun(), "none");
  Begin(1000, "Frame");
  End(1021);
  EXPECT_EQ(Overrun(), "Frame took 21.00 ms in process 1");
  EXPECT_EQ(Overrun(), "none");
}

TEST_F(ZoneWatchTest, SwapsOfTheHighestLayerAreFramesAfterStartUpUnlessFramesAreMarked) {
  const auto swap = [this](Duration milliseconds, int64_t layer) {
    watch.Add({milliseconds * kMillisecond, OwnEvent::kSwap, 0, 1, 1, {0, 0, layer}, "a swap"});
  };
  swap(0, 0);
  for (int frame = 0; frame <= 10; ++frame) swap(500 + 10 * frame, 0);
  EXPECT_EQ(Overrun(), "none");
  swap(615, 3);
  swap(630, 0);
  EXPECT_EQ(Overrun(), "Frame took 30.00 ms in process 1");
  Add(OwnEvent::kFrame, 700, "Frame");
  swap(800, 0);
  EXPECT_EQ(Overrun(), "none");
}

TEST_F(ZoneWatchTest, AProbedCallCountsIfItsEndWasSeen) {
  for (const int64_t call : {1, 2}) watch.Add({0, OwnEvent::kCallBegin, 0, 1, 1, {call}, "Load"});
  watch.Add({kSecond, OwnEvent::kCallEnd, 0, 1, 1, {1, 0}});
  EXPECT_EQ(Overrun(), "none");
  watch.Add({101 * kMillisecond, OwnEvent::kCallEnd, 0, 1, 2, {2, 1}});
  EXPECT_EQ(Overrun(), "Load took 101.0 ms in process 1");
}

TEST_F(ZoneWatchTest, AnEndBelongsToTheInnermostZoneOfItsThread) {
  End(0);  // Of a zone from before the recording.
  Begin(0, "Unwatched");
  Begin(0, "Load");
  Begin(1, "Frame");
  Begin(2, "Unwatched");
  Begin(2, "Frame", 2);
  End(3);
  End(4, 2);
  End(5);
  End(90);
  End(500);
  EXPECT_EQ(Overrun(), "none");
  Begin(600, "Frame");
  Begin(601, "Unwatched");
  End(602);
  End(650);
  EXPECT_EQ(Overrun(), "Frame took 50.00 ms in process 1");
}

TEST_F(ZoneWatchTest, AFrameLastsFromOneCallToTheNext) {
  for (const Duration at : {500, 516, 532}) Add(OwnEvent::kFrame, at, "Frame");
  EXPECT_EQ(Overrun(), "none");
  Add(OwnEvent::kFrame, 572, "Frame");
  EXPECT_EQ(Overrun(), "Frame took 40.00 ms in process 1");
}

TEST_F(ZoneWatchTest, AFrameWithNoNextIsAHangUnlessItsThreadIsGone) {
  Add(OwnEvent::kFrame, 0, "Frame");
  EXPECT_EQ(Hang(5020, true), "none");
  EXPECT_EQ(Hang(6000, true), "Frame has not ended after 6.000 s in process 1");
  EXPECT_EQ(Hang(7000, true), "none");
  Add(OwnEvent::kFrame, 8000, "Frame");
  EXPECT_EQ(Hang(20'000, false), "none");
}

TEST_F(ZoneWatchTest, NothingIsJudgedAcrossLostMarkers) {
  Begin(0, "Frame");
  Add(OwnEvent::kFrame, 0, "Frame");
  Add(OwnEvent::kLost, 50, "markers");
  End(60);
  Add(OwnEvent::kFrame, 60, "Frame");
  EXPECT_EQ(Overrun(), "none");
}

TEST_F(ZoneWatchTest, AZoneThatNeverEndsIsAHangUnlessItsThreadIsGone) {
  Begin(0, "Frame");
  EXPECT_EQ(Hang(5020, true), "none");
  EXPECT_TRUE(Hang(6000, true).starts_with("Frame has not ended after 6"));
  EXPECT_EQ(Hang(7000, true), "none");
  Begin(8000, "Frame", 2);
  EXPECT_EQ(Hang(20'000, false), "none");
}

}  // namespace
}  // namespace stallscope::record

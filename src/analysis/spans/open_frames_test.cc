// Frames that never end, and whose frames count. tests/record/hangs_test.cc has real hangs with their stacks.
#include <fmt/core.h>

#include "analysis/basics/target.h"
#include "support/made_recording.h"
#include "support/told.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using ::testing::HasSubstr;
using namespace builders;

size_t CountOpen(const Trace& trace, const FrameOptions& options = {}) {
  return std::ranges::count_if(FindFrames(trace, options)->all, &Frame::is_open);
}

std::string JsonEvent(const char* name, char phase, int milliseconds, int tid = 1, int pid = 1) {
  return fmt::format(R"({{"name":"{}","ph":"{}","pid":{},"tid":{},"ts":{}}},)", name, phase, pid, tid,
                     milliseconds * 1000);
}

// 300 frames of 16 ms, as zones or marks, and then `rest`.
TracePtr GoodFramesAnd(const std::string& rest, bool as_marks = false) {
  std::string json = "[";
  for (int ms = 0; ms < 4800; ms += 16)
    json += as_marks ? JsonEvent("frame", 'i', ms + 16)
                     : JsonEvent("frame", 'B', ms) + JsonEvent("frame", 'E', ms + 16);
  json += rest;
  json.back() = ']';
  return Import(json);
}

TEST(OpenFrame, IsLateAndSaysWhereItIs) {
  const TracePtr trace = GoodFramesAnd(JsonEvent("frame", 'B', 4800) + JsonEvent("Load", 'B', 4805) +
                                       JsonEvent("beat", 'i', 14'800, 2));
  for (const std::optional<Duration> budget : {std::optional<Duration>(), {20 * kMs}}) {
    const Told told(*trace, FrameOptions{.budget = budget});
    ASSERT_EQ(told.late_frames.size(), 1);
    EXPECT_EQ(told.late_frames[0].frame, 300);
    EXPECT_EQ(told.late_frames[0].excess, 10 * kSecond - budget.value_or(16 * kMs));
    EXPECT_THAT(told.verdict, HasSubstr("hung: its last frame had not ended after 10.00 s"));
    EXPECT_THAT(told.texts.at(0).account, HasSubstr("in Load"));
  }
  EXPECT_EQ(CountOpen(*trace, {.budget = 11 * kSecond}), 0);
}

TEST(OpenFrame, NeedsOnlyAFewFramesBeforeIt) {
  std::string json = "[";
  for (int ms = 0; ms < 48; ms += 16) json += JsonEvent("Frame", 'B', ms) + JsonEvent("Frame", 'E', ms + 16);
  json += JsonEvent("Frame", 'B', 48) + JsonEvent("beat", 'i', 10'000, 2);
  json.back() = ']';
  EXPECT_EQ(CountOpen(*Import(json)), 1);
}

TEST(OpenFrame, MustHaveOverrun) {
  EXPECT_EQ(CountOpen(*GoodFramesAnd(JsonEvent("frame", 'B', 4800) + JsonEvent("beat", 'i', 4817, 2))), 0);
  const TracePtr trace = GoodFramesAnd(JsonEvent("frame", 'B', 4800) + JsonEvent("beat", 'i', 4850, 2));
  EXPECT_EQ(CountOpen(*trace), 1);
  EXPECT_THAT(Told(*trace).verdict, ::testing::Not(HasSubstr("hung")));
}

TEST(OpenFrame, IsNotOneWhoseEndWasMerelyLost) {
  EXPECT_EQ(CountOpen(*GoodFramesAnd(JsonEvent("frame", 'B', 4800) + JsonEvent("frame", 'B', 9000) +
                                     JsonEvent("frame", 'E', 9016))),
            0);
}

TEST(OpenFrame, FollowsTheLastMarkOnlyIfTheProgramLivesOn) {
  const FrameOptions marks{.zone = "frame"};
  EXPECT_EQ(CountOpen(*GoodFramesAnd(JsonEvent("beat", 'i', 14'800, 2), true), marks), 1);
  EXPECT_EQ(CountOpen(*GoodFramesAnd(JsonEvent("beat", 'i', 14'800, 2, 2), true), marks), 0);
  EXPECT_EQ(CountOpen(*GoodFramesAnd(JsonEvent("save", 'i', 9000) + JsonEvent("beat", 'i', 14'800, 2), true),
                      marks),
            0);
}

// 100 frames of 16 ms, and one that is begun at 1.601 s. Another program runs until 5 s.
Scenario GameThatStops(Leave leave) {
  Scenario scenario(2);
  scenario.threads[100] = {100, "Main", "game"};
  scenario.threads[200] = {200, "Other", "other"};
  scenario.Add(0, 0, steps::Switch{100});
  for (Time ts = kMs; ts < 1600 * kMs; ts += 16 * kMs) scenario.Zone({ts, ts + 16 * kMs}, 0, "frame");
  scenario.Add(1601 * kMs, 0, steps::Begin{"frame"});
  scenario.Add(1605 * kMs, 0, steps::Switch{0, leave});
  scenario.Run({0, 5 * kSecond}, 1, 200);
  return scenario;
}

TEST(OpenFrame, IsNotThatOfAProgramThatQuit) {
  EXPECT_EQ(CountOpen(*Import(GameThatStops(Leave::kWaits).Write(System::kLinux))), 1);
  EXPECT_EQ(CountOpen(*Import(GameThatStops(Leave::kExits).Write(System::kLinux))), 0);
}

TEST(OpenFrame, EndsWhenItsProgramIsToldTo) {
  const TracePtr trace = Import(GameThatStops(Leave::kWaits).Write(System::kLinux));
  std::vector<Parting>& partings = const_cast<Trace&>(*trace).partings;
  partings = {{4 * kSecond, *trace->FindThread(100, 0)}};
  EXPECT_NEAR(FindFrames(*trace, {})->all.back().range.end, 4 * kSecond, 2 * kMs);
  partings[0].ts = 1590 * kMs;
  EXPECT_EQ(CountOpen(*trace), 0);
  partings[0].thread = *trace->FindThread(200, 0);
  EXPECT_EQ(CountOpen(*trace), 1);
}

TEST(OpenFrame, IsNotJudgedOverALoss) {
  Scenario scenario = GameThatStops(Leave::kWaits);
  scenario.Add(3 * kSecond, 0, steps::Lose{9});
  scenario.Run({3 * kSecond, 3001 * kMs}, 0, 200);
  EXPECT_EQ(CountOpen(*Import(scenario.Write(System::kLinux))), 0);
}

// The shell 5 starts the game 10, which has one small hitch and a short zone. The stranger 20 has larger
// ones.
TEST(Target, IsTheCommandWithItsDescendantsAndComesFirst) {
  using namespace tracedat;
  MadeRecording made;
  made.AddNote(ProcessNote{0, 5, 1, "sh"});
  made.AddNote(ProcessNote{0, 10, 5, "game"});
  made.AddNote(ProcessNote{0, 20, 1, "stranger"});
  made.AddNote(TargetNote{5});
  std::vector<OwnRecord> records;
  for (const auto& [pid, hitch] : {std::pair(10, 30 * kMs), {20, 200 * kMs}}) {
    Time now = 0;
    for (int frame = 0; frame < 60; ++frame) {
      records.push_back({now + 1, OwnEvent::kZoneBegin, 0, pid, pid, {}, "Update"});
      now += 16 * kMs + (frame == 30 ? hitch : 0);
      records.push_back({now - 2 * kUs, OwnEvent::kZoneEnd, 0, pid, pid});
      records.push_back({now, OwnEvent::kSwap, 0, pid, pid, {now - kUs, 7}, "glXSwapBuffers"});
    }
  }
  std::ranges::stable_sort(records, {}, &OwnRecord::ts);
  for (const OwnRecord& record : records) made.Add(record);
  const TracePtr trace = Import(AsTraceDat(made.Flush()));
  const Told told(*trace);
  ASSERT_EQ(told.findings.size(), 2);
  EXPECT_EQ(told.findings[0].excess, 30 * kMs);
  EXPECT_EQ(trace->PidOf(FindZoneTarget(*trace, "Update", {})->thread), 10);
}

TEST(Target, HasWhatItExecsButNotThoseThatGetItsNumbersLater) {
  Trace trace;
  trace.info.target_pid = 5;
  const auto add = [&](int32_t pid, int32_t parent, Time start, Time end) {
    return trace.processes.Add({.pid = pid, .parent_pid = parent, .start = start, .end = end});
  };
  const std::set family{add(5, 1, 10, 20), add(5, 1, 20, 50), add(6, 5, 30, 70), add(6, 5, 70, 90),
                        add(7, 6, 80, kNoTime)};
  add(5, 2, 60, kNoTime);
  add(8, 5, 65, kNoTime);
  EXPECT_EQ(ProcessesOfTarget(trace), family);
}

}  // namespace
}  // namespace stallscope::testing

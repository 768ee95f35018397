// Slow stretches of any length, and the changes of pace that are none.
#include <fmt/core.h>

#include <numeric>
#include <random>

#include "builders/tracedat_writer.h"
#include "support/made_recording.h"
#include "support/told.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Lengths = std::vector<Duration>;
using Source = FrameStream::Source;

Lengths Stretches(std::initializer_list<std::pair<size_t, double>> counts_and_milliseconds) {
  Lengths lengths;
  for (const auto& [count, length] : counts_and_milliseconds)
    lengths.insert(lengths.end(), count, std::llround(length * kMs));
  return lengths;
}

std::vector<size_t> Numbers(size_t first, size_t count) {
  std::vector<size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

std::string ChromeEvent(const char* name, const char* phase, Time ts, Duration length = 0) {
  return fmt::format(R"({{"name":"{}","ph":"{}","pid":1,"tid":1,"ts":{}.{:03},"dur":{}.{:03}}},)", name,
                     phase, ts / kUs, ts % kUs, length / kUs, length % kUs);
}

class Slowdowns : public ::testing::TestWithParam<Source> {
 protected:
  // The late frames, by their places in `lengths`.
  std::vector<size_t> Judge(const Lengths& lengths, std::optional<Duration> budget = {}) {
    trace = Import(Write(lengths));
    told = Told(*trace,
                FrameOptions{GetParam() == Source::kMarks ? std::optional("tick") : std::nullopt, budget});
    std::vector<size_t> late;
    late.reserve(told.late_frames.size());
    const size_t opening = told.frames.all.size() - lengths.size();
    for (const LateFrame& frame : told.late_frames) late.push_back(frame.frame - opening);
    return late;
  }

  TracePtr trace;
  Told told;

 private:
  static std::string Write(const Lengths& lengths) {
    std::vector<Time> ends{kSecond};
    for (const Duration length : lengths) ends.push_back(ends.back() + length);
    if (GetParam() == Source::kSwaps) {
      MadeRecording made;
      for (const Time end : ends)
        made.Add({end, tracedat::OwnEvent::kSwap, 0, 10, 10, {end - kUs, 7}, "glXSwapBuffers"});
      return AsTraceDat(made.Flush());
    }
    if (GetParam() == Source::kFlips) {
      builders::TraceDatWriter writer({.cpus = 1});
      for (int64_t flip = 0; flip < std::ssize(ends); ++flip)
        writer.Add({ends[flip], 0}, "drm_vblank_event_delivered", {1, 0U, flip});
      return writer.Finish();
    }
    std::string json = "[";
    for (size_t i = 0; i < ends.size(); ++i) {
      if (GetParam() == Source::kMarks) json += ChromeEvent("tick", "i", ends[i]);
      if (GetParam() == Source::kZones && i < lengths.size())
        json += ChromeEvent("frame", "X", ends[i], lengths[i]);
    }
    json.back() = ']';
    return json;
  }
};
constexpr const char* kSourceNames[] = {"Swaps", "Presents", "Flips", "Zones", "Marks"};
INSTANTIATE_TEST_SUITE_P(Of, Slowdowns,
                         ::testing::Values(Source::kZones, Source::kMarks, Source::kSwaps, Source::kFlips),
                         [](const auto& test) { return kSourceNames[static_cast<size_t>(test.param)]; });

TEST_P(Slowdowns, OfAnyLengthAreLateAndOneFinding) {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    const size_t before = 70 + random() % 200;
    const size_t slow = round < 8 ? 47 + round : 3 + random() % 900;
    const size_t after = round % 3 == 0 ? 0 : 1 + random() % 200;
    const double pace = std::array{22.0, 33.3, 100.0, 400.0}[random() % 4];
    SCOPED_TRACE(fmt::format("{} frames, {} of {} ms, {} frames", before, slow, pace, after));
    Lengths lengths = Stretches({{before, 16}, {slow, pace}, {after, 16}});
    for (Duration& length : lengths) length += static_cast<Duration>(random() % 600) * kUs - 300 * kUs;
    EXPECT_EQ(Judge(lengths), Numbers(before, slow));
    EXPECT_EQ(told.findings.size(), 1);
    for (const LateFrame& late : told.late_frames)
      ASSERT_NEAR(told.frames.all[late.frame].typical, 16 * kMs, 400 * kUs);
  }
}

TEST_P(Slowdowns, ThatLastAreToldAsAChangeOfPace) {
  EXPECT_EQ(Judge(Stretches({{125, 16}, {900, 100}})), Numbers(125, 900));
  EXPECT_THAT(told.verdict, HasSubstr("A typical frame takes 16.00 ms"));
  EXPECT_THAT(told.texts.at(0).account, HasSubstr("The pace changed at 2.000 s and did not recover: frames "
                                                  "took 100.0 ms, where those before took 16.00 ms"));
}

TEST_P(Slowdowns, ShowThroughNoise) {
  std::mt19937 random(2);
  Lengths lengths = Stretches({{300, 16}, {400, 22}, {300, 16}});
  for (Duration& length : lengths)
    length += static_cast<Duration>(random() % 3000 + random() % 3000) * kUs - 3 * kMs;
  const std::vector<size_t> late = Judge(lengths);
  ASSERT_GT(late.size(), 380);
  EXPECT_NEAR(late.front(), 300, 3);
  EXPECT_NEAR(late.back(), 699, 3);
  EXPECT_EQ(told.findings.size(), 1);
}

TEST_P(Slowdowns, MayBeGradual) {
  for (const size_t steps : {200, 5000}) {
    Lengths lengths = Stretches({{150, 16}});
    for (size_t step = 0; step < steps; ++step)
      lengths.push_back(16 * kMs + static_cast<Duration>(16 * kMs * step / steps));
    const std::vector<size_t> late = Judge(lengths);
    ASSERT_GT(late.size(), steps * 3 / 4);
    EXPECT_GT(lengths[late.front()], 17 * kMs);
    EXPECT_EQ(late.back(), lengths.size() - 1);
    ASSERT_EQ(told.findings.size(), 1);
    EXPECT_NEAR(told.findings[0].slowdowns.at(0).before, 16 * kMs, kMs);
    EXPECT_THAT(told.texts[0].account, HasSubstr("frames grew from"));
  }
}

TEST_P(Slowdowns, AreFoundAfterASlowStartOrAnEarlierOne) {
  EXPECT_EQ(Judge(Stretches({{100, 100}, {300, 16}, {200, 50}, {100, 16}})), Numbers(400, 200));
  EXPECT_EQ(Judge(Stretches({{100, 16}, {300, 50}, {40, 16}, {300, 50}})).size(), 600);
  EXPECT_EQ(told.findings.at(0).slowdowns.size(), 2);
}

TEST_P(Slowdowns, AreFoundInAProgramThatNothingHoldsBack) {
  EXPECT_EQ(Judge(Stretches({{4000, 0.5}, {300, 25}, {1000, 0.5}})), Numbers(4000, 300));
}

TEST_P(Slowdowns, IncludeMissingEveryOtherRefresh) {
  Lengths lengths = Stretches({{600, 16.67}});
  for (size_t i = 200; i < 400; i += 2) lengths[i] *= 2;
  EXPECT_EQ(Judge(lengths).size(), 100);
}

TEST_P(Slowdowns, GiveWayToABudget) {
  const Lengths lengths = Stretches({{150, 16}, {200, 30}, {150, 16}});
  EXPECT_THAT(Judge(lengths, 40 * kMs), IsEmpty());
  EXPECT_EQ(Judge(lengths, 20 * kMs), Numbers(150, 200));
  EXPECT_EQ(told.findings.at(0).slowdowns.size(), 1);
}

TEST_P(Slowdowns, AreNotWhatFollowsASplashScreenOrAMenu) {
  EXPECT_THAT(Judge(Stretches({{500, 1}, {600, 25}})), IsEmpty());
  EXPECT_THAT(Judge(Stretches({{20, 16}, {600, 33}})), IsEmpty());
  EXPECT_THAT(Judge(Stretches({{3000, 1}, {600, 33.33}})), IsEmpty());
  EXPECT_THAT(Judge(Stretches({{3000, 1}, {600, 16.67}, {3000, 1}})), IsEmpty());
  EXPECT_THAT(told.verdict, HasSubstr("its pace changed from 1.000 ms to 16.67 ms"));
  EXPECT_THAT(Judge(Stretches({{200, 25}, {9000, 1}, {200, 25}})), IsEmpty());
  EXPECT_THAT(Judge(Stretches({{200, 25}, {1500, 8}, {200, 25}})), IsEmpty());
  EXPECT_THAT(Judge(Stretches({{300, 16}, {100, 1}, {300, 16}})), IsEmpty());
  // Only the load between them is late.
  EXPECT_EQ(Judge(Stretches({{3000, 1}, {1, 900}, {600, 45}})), Numbers(3000, 1));
}

TEST_P(Slowdowns, AreFoundAtAPaceThatProgramsAlsoChoose) {
  EXPECT_EQ(Judge(Stretches({{1000, 4}, {60, 33.3}, {1000, 4}})), Numbers(1000, 60));
  EXPECT_EQ(Judge(Stretches({{1000, 4}, {300, 33.3}})), Numbers(1000, 300));
  EXPECT_EQ(Judge(Stretches({{1000, 1}, {300, 33.3}, {1000, 1}})), Numbers(1000, 300));
}

TEST_P(Slowdowns, AreFoundAfterAMenu) {
  EXPECT_EQ(Judge(Stretches({{3000, 1}, {300, 16}, {200, 30}, {100, 16}})), Numbers(3300, 200));
}

TEST_P(Slowdowns, AreNotASpeedUpACadenceOrNoise) {
  EXPECT_THAT(Judge(Stretches({{300, 33}, {600, 16}})), IsEmpty());
  Lengths film;
  for (int i = 0; i < 400; ++i) film.insert(film.end(), {33'333 * kUs, 50 * kMs});
  EXPECT_THAT(Judge(film), IsEmpty());
  for (const unsigned seed : {1, 2, 3}) {
    // The load of the machine comes and goes, and takes up to two time slices of a frame.
    std::mt19937 random(seed);
    Lengths lengths(3000);
    Duration load = 0;
    for (Duration& length : lengths) {
      load = std::clamp<Duration>(load + (static_cast<Duration>(random() % 401) - 200) * kUs, 0, 3 * kMs);
      length = 20 * kMs + load + static_cast<Duration>(random() % 8000) * kUs;
    }
    Judge(lengths);
    EXPECT_THAT(told.frames.streams.front().slowdowns, IsEmpty());
  }
}

// Each frame has 10 ms of Draw, and then Simulate.
TracePtr FramesWithSimulate(const Lengths& lengths, size_t frame_with_save = SIZE_MAX) {
  std::string json = "[";
  Time now = 0;
  for (size_t i = 0; i < lengths.size(); ++i) {
    const Duration save = i == frame_with_save ? 300 * kMs : 0;
    json += ChromeEvent("frame", "X", now, 10 * kMs + lengths[i] + save) +
            ChromeEvent("Draw", "X", now, 10 * kMs) +
            ChromeEvent("Simulate", "X", now + 10 * kMs, lengths[i]);
    now += 10 * kMs + lengths[i];
    if (save > 0) json += ChromeEvent("Save", "X", std::exchange(now, now + save), save);
  }
  json.back() = ']';
  return Import(json);
}

TEST(Slowdown, IsComparedWithTheFramesBeforeIt) {
  const TracePtr trace = FramesWithSimulate(Stretches({{150, 6}, {200, 14}, {900, 1}}));
  const Told told(*trace);
  ASSERT_EQ(told.late_frames.size(), 200);
  for (const ToldCause& cause : told.first_causes) {
    ASSERT_EQ(cause.subject, "Simulate");
    ASSERT_EQ(cause.excess, 8 * kMs);
  }
}

TEST(Slowdown, DoesNotSwallowAHitchWithAnotherCause) {
  const TracePtr trace = FramesWithSimulate(Stretches({{150, 6}, {400, 14}}), 300);
  const Told told(*trace);
  ASSERT_EQ(told.findings.size(), 2);
  EXPECT_EQ(told.findings[0].late.size(), 399);
  EXPECT_THAT(told.texts[1].account, HasSubstr("Save"));
}

TEST(Slowdown, NamesAFunctionThatNoSingleFrameHasEnoughSamplesOf) {
  builders::Scenario scenario(1);
  scenario.threads[104] = {100, "Main", "game"};
  scenario.Add(0, 0, builders::steps::Switch{104});
  std::vector<TimeRange> frames;
  Time now = kMs;
  for (const Duration length : Stretches({{150, 6}, {100, 8}})) {
    scenario.Zone(frames.emplace_back(now, now + length), 0, "frame");
    now += length;
  }
  scenario.Add(now + kMs, 0, builders::steps::Switch{0});
  const TracePtr trace = Import(scenario.Write(builders::System::kLinux));
  Trace& sampled = const_cast<Trace&>(*trace);
  const ThreadId main = *trace->FindThread(104, 0);
  const SymbolTableId symbols = sampled.symbol_tables.Add(
      {{0, 0x100, sampled.strings.Intern("Draw")}, {0x100, 0x100, sampled.strings.Intern("Sort")}});
  sampled.images.push_back({.process = trace->threads[main].process,
                            .base = 0x1000,
                            .size = 0x200,
                            .path = sampled.strings.Intern("game"),
                            .symbols = symbols});
  for (const TimeRange frame : frames) {
    for (Time ts = frame.start + kMs / 2; ts < frame.end; ts += kMs)
      sampled.samples.push_back({ts, ts - frame.start > 6 * kMs ? 0x1110U : 0x1010U, main});
  }
  const Told told(*trace);
  ASSERT_EQ(told.findings.size(), 1);
  EXPECT_THAT(told.texts[0].account, HasSubstr("ran 2.000 ms in `Sort`"));
}

}  // namespace
}  // namespace stallscope::testing

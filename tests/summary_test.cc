// The first screen of each kind of trace.
#include "report/summary.h"

#include <regex>

#include "builders/frame_loop.h"
#include "report/explanation_text.h"
#include "report/words.h"
#include "support/made_command.h"
#include "support/made_recording.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using builders::FrameLoop;
using builders::Scenario;
using builders::System;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;
using ::testing::StartsWith;
using Mood = Summary::Mood;

// A window shows all of it, so none of it may have a flag outside a whole command.
void ExpectNoBareFlags(const Summary& summary) {
  std::string text = summary.headline + " " + summary.verdict;
  for (const Summary::Card& card : summary.cards)
    text += " " + card.headline + " " + card.account + " " + card.advice;
  for (const std::string& caveat : summary.caveats) text += " " + caveat;
  static const std::regex command("`[a-z]+ [^`]*`|\"stallscope [^\"]*\"");
  EXPECT_THAT(std::regex_replace(text, command, ""), Not(HasSubstr(" --")));
}

Summary SummaryOf(const Trace& trace, const FrameOptions& options = {}) {
  Summary summary = Summarise(trace, Explain(trace, *FindFrames(trace, options)));
  ExpectNoBareFlags(summary);
  return summary;
}

std::vector<std::string> FiguresOf(const Summary& summary) {
  std::vector<std::string> figures;
  figures.reserve(summary.figures.size());
  for (const Summary::Figure& figure : summary.figures) figures.push_back(figure.label + ": " + figure.value);
  return figures;
}

// "NAME MILLISECONDS".
std::vector<std::string> SharesOf(const Summary& summary, std::string_view title) {
  std::vector<std::string> shares;
  for (const Summary::Breakdown& breakdown : summary.breakdowns) {
    if (breakdown.title != title) continue;
    for (const Summary::Share& share : breakdown.shares)
      shares.push_back(fmt::format("{} {}", share.name, (share.time + kMs / 2) / kMs));
  }
  return shares;
}

TEST(FirstScreen, SaysHowManyFramesWereLateAndWhyMostOfTheirTimeWasLost) {
  FrameLoop game{.extra_cpu = {{10, 20 * kMs}, {25, 40 * kMs}}, .extra_gpu = {{18, 20 * kMs}}};
  const Summary summary = SummaryOf(*Import(game.Play().ToEtl({})));
  EXPECT_EQ(summary.mood, Mood::kLate);
  EXPECT_THAT(summary.headline,
              AllOf(StartsWith("3 of 39 frames of game"),
                    EndsWith("were late, 2 of them because Main had more work than usual in `Update`.")));
  EXPECT_THAT(FiguresOf(summary), AllOf(Contains("Late frames: 3 of 39"), Contains("Longest: 50.00 ms")));
  ASSERT_THAT(summary.cards, SizeIs(2));
  EXPECT_THAT(summary.cards[0].headline, EndsWith("in `Update`."));
  EXPECT_EQ(summary.cards[0].cost_text, "50.00 ms lost");
  EXPECT_EQ(summary.cards[0].occurrences.at(0).name, "Frame 24");
  EXPECT_EQ(summary.cards[0].occurrences.at(1).frame, 9);
}

TEST(FirstScreen, CallsAProgramHealthyOnlyWithEnoughFrames) {
  const Summary summary = SummaryOf(*Import(FrameLoop().Play().ToEtl({})));
  EXPECT_EQ(summary.mood, Mood::kHealthy);
  EXPECT_THAT(summary.headline, AllOf(StartsWith("None of the 39 frames"), HasSubstr("takes 16.67 ms")));
  EXPECT_EQ(SummaryOf(*Import(FrameLoop{.pictures = 3}.Play().ToEtl({}))).mood, Mood::kPlain);
}

TEST(FirstScreen, CallsAFrameTheWorstOnlyIfNoOtherIsAsLate) {
  const auto headline = [](Duration extra_cpu) {
    FrameLoop game{.extra_cpu = {{10, extra_cpu}}, .extra_gpu = {{18, 20 * kMs}}};
    return SummaryOf(*Import(game.Play().ToEtl({}))).headline;
  };
  EXPECT_THAT(headline(40 * kMs), HasSubstr("were late, the worst because Main had more work"));
  EXPECT_THAT(headline(20 * kMs), HasSubstr("were late, 1 of them because"));
}

TEST(FirstScreen, NamesTheSystemButNeverTheHost) {
  EXPECT_EQ(SystemOf({.os_build = "Linux 10.0.0.7 6.1.0-9 x86_64"}), "Linux 6.1.0-9");
  EXPECT_EQ(SystemOf({.os_build = "Linux 5.10.157-android13 aarch64"}), "Linux 5.10.157-android13");
  EXPECT_EQ(SystemOf({.os_build = "Linux myhost"}), "Linux");
}

TEST(FirstScreen, AGuessStaysAGuess) {
  const TracePtr trace = Import(FrameLoop{.extra_gpu = {{18, 20 * kMs}}}.Play().ToEtl({}));
  Explanation explanation = Explain(*trace, *FindFrames(*trace, {}));
  EXPECT_THAT(HeadlineOf(*trace, explanation).text, HasSubstr("was late because the GPU's work"));
  explanation.late_frames.at(0).causes.front().confidence = Confidence::kGuess;
  EXPECT_THAT(HeadlineOf(*trace, explanation).text, HasSubstr("was late probably because the GPU's work"));
}

// As a recording of the graphics provider alone has it.
Scenario WithoutSchedulingAndZones(const Scenario& whole) {
  namespace steps = builders::steps;
  Scenario part(whole.cpus);
  part.threads = whole.threads;
  for (builders::Step step : whole.Ordered()) {
    if (std::holds_alternative<steps::Begin>(step.what) || std::holds_alternative<steps::End>(step.what))
      continue;
    if (auto* change = std::get_if<steps::Switch>(&step.what)) change->recorded = false;
    if (auto* interrupt = std::get_if<steps::Interrupt>(&step.what)) interrupt->wakes = 0;
    part.Add(step.ts, step.cpu, step.what);
  }
  return part;
}

TEST(FirstScreen, HasOneCardForAllThatIsUnknownWithWhatTheTraceDoesShow) {
  FrameLoop game{.extra_cpu = {{10, 20 * kMs}, {25, 200 * kMs}}};
  const Summary summary = SummaryOf(*Import(WithoutSchedulingAndZones(game.Play()).ToEtl({})));
  ASSERT_THAT(summary.cards, SizeIs(1));
  EXPECT_THAT(summary.cards[0].occurrences, SizeIs(2));
  // 203 ms of work, and at most the rest of the refresh before it.
  EXPECT_THAT(summary.headline, ContainsRegex("does not show why; in the worst, Main made no graphics call "
                                              "for 2[01].\\.. ms while the GPU was mostly idle"));
  EXPECT_THAT(summary.cards[0].account, HasSubstr("The GPU was idle for 100% of that time."));
}

TEST(FirstScreen, TellsWhoUsedTheMachineWhereThereIsNothingToJudge) {
  using namespace builders;
  Scenario scenario(2);
  scenario.threads[104] = {100, "Main", "encoder"};
  scenario.threads[204] = {200, "Main", "player"};
  for (uint32_t turn = 0; turn < 4; ++turn) {
    const Time start = turn * (100 * kMs);
    scenario.Run({start, start + 5 * kMs}, 1, 104);
    scenario.Add(start + kMs, 1, steps::SubmitJob{2 * turn + 1});
    scenario.Add(start + 11 * kMs, 0,
                 steps::Interrupt{.source = Source::kGpu, .length = kUs, .id = 2 * turn + 1});
    scenario.Run({start + 20 * kMs, start + 22 * kMs}, 1, 204);
    scenario.Add(start + 21 * kMs, 1, steps::SubmitJob{2 * turn + 2});
    scenario.Add(start + 51 * kMs, 0,
                 steps::Interrupt{.source = Source::kGpu, .length = kUs, .id = 2 * turn + 2});
  }
  const Summary summary = SummaryOf(*Import(scenario.Write(System::kWindows)));
  EXPECT_EQ(summary.mood, Mood::kPlain);
  EXPECT_THAT(summary.headline, AllOf(HasSubstr("encoder, the busiest program, was busy for 20.00 ms"),
                                      HasSubstr("player used the GPU most, for 120.0 ms")));
  EXPECT_THAT(SharesOf(summary, "CPU time by program"), ElementsAre("encoder 20", "player 8"));
  EXPECT_THAT(SharesOf(summary, "GPU time by process"), ElementsAre("player 120", "encoder 40"));
  EXPECT_THAT(summary.cards.at(0).advice, HasSubstr("stallscope record"));
}

TEST(FirstScreen, SharesOutACommandsTimeAndGivesEachPartItsAdvice) {
  constexpr int32_t kRoot = MadeCommand::kRoot;
  MadeCommand made(2, "make");
  made.Start(0.1, 0, 101, 0, "cc -c a.c");
  made.Exit(300, 0, kRoot);
  made.Start(300.1, 0, 102, 0, "ld -o app a.o");
  made.Exit(400, 0, kRoot);
  made.Exit(400.05, 0);
  const Summary summary = SummaryOf(*Import(made.Finish()));
  EXPECT_THAT(summary.headline,
              AllOf(StartsWith("make took 400."),
                    EndsWith("100% of it running; cc (a.c) has 75% of its critical path and ld (app) 25%.")));
  EXPECT_THAT(SharesOf(summary, "Critical path by process"), ElementsAre("cc (a.c) 300", "ld (app) 100"));
  ASSERT_THAT(summary.cards, SizeIs(2));
  EXPECT_EQ(summary.cards[1].headline, "ld (app) ran: 25% of the critical path.");
  EXPECT_THAT(summary.cards[1].advice, AllOf(HasSubstr("ld (app) was all that"), Not(HasSubstr("a.c"))));
  EXPECT_NEAR(summary.cards[1].occurrences.at(0).target.range.start, MadeCommand::TimeOf(300.1), kMs);
}

TEST(FirstScreen, ACommandThatFailedDoesNotLookFast) {
  for (const int32_t status : {0, 2}) {
    MadeCommand made(2, "make");
    made.Exit(10, 0);
    made.EndWithStatus(status);
    const Summary summary = SummaryOf(*Import(made.Finish()));
    const char* start = status == 0 ? "make took 10.0" : "make failed with status 2 after 10.0";
    EXPECT_THAT(summary.headline, StartsWith(start));
    EXPECT_THAT(summary.verdict, StartsWith(start));
    EXPECT_EQ(summary.mood, status == 0 ? Mood::kPlain : Mood::kLate);
  }
}

// In tests/record/waiter.cc, one thread joins another that waits for its lock.
TEST(FirstScreen, NamesADeadlockInAProgramWithoutFrames) {
  const Summary summary = SummaryOf(*Import(FrozenRecording("v1-hang.dat")));
  EXPECT_EQ(summary.mood, Mood::kLate);
  EXPECT_THAT(summary.headline, AllOf(StartsWith("waiter"), EndsWith("because of a deadlock.")));
  EXPECT_THAT(summary.cards.at(0).account, AllOf(HasSubstr("join"), HasSubstr("pthread_mutex_lock")));
}

}  // namespace
}  // namespace stallscope::testing

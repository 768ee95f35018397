// The descriptions of a story whose every time is known.
#include "support/sampled_program.h"
#include "support/traces.h"
#include "timeline/details/describe.h"
#include "timeline/details/spots.h"
#include "timeline/details/story.h"

namespace stallscope::details {
namespace {

using namespace stallscope::testing;
using builders::Leave;
using builders::Scenario;
using builders::Source;
using builders::System;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using timeline::Item;
namespace steps = builders::steps;

constexpr int32_t kMain = 100;
constexpr int32_t kWorker = 104;
constexpr int32_t kRival = 200;

// Main's runs begin at 0, 17, 23, 31, 37 and 46 ms. Before them it waits for Worker and then for Rival's
// core, is preempted, sleeps, reads, and waits for the second of its two GPU jobs. Worker had slept until 12
// ms.
Scenario Story() {
  Scenario story(2);
  story.threads[kMain] = {kMain, "Main", "game"};
  story.threads[kWorker] = {kMain, "Worker", "game"};
  story.threads[kRival] = {kRival, "Rival", "rival", 12};
  const auto interrupt = [&](int ms, Source source, int32_t wakes, uint32_t to_cpu, uint32_t id) {
    story.Add(ms * kMs - 10 * kUs, 0, steps::Interrupt{source, 20 * kUs, wakes, to_cpu, id});
  };
  story.Run({0, 10 * kMs}, 0, kMain);
  story.Zone({0, 19 * kMs}, 0, "frame");
  story.Zone({kMs, 4 * kMs}, 0, "input");
  story.Run({0, 2 * kMs}, 1, kWorker, {}, Leave::kSleeps);
  interrupt(12, Source::kTimer, kWorker, 1, 0);
  story.Run({12 * kMs, 20 * kMs}, 1, kWorker, "job");
  story.Add(14 * kMs, 0, steps::Switch{kRival});
  story.Add(15 * kMs, 1, steps::Wake{kMain, 0});
  story.Add(17 * kMs, 0, steps::Switch{kMain});
  story.Add(20 * kMs, 0, steps::Switch{kRival, Leave::kPreempted});
  story.Add(23 * kMs, 0, steps::Switch{kMain});
  story.Add(25 * kMs, 0, steps::Switch{0, Leave::kSleeps});
  interrupt(30, Source::kTimer, kMain, 1, 0);
  story.Add(31 * kMs, 1, steps::Switch{kMain});
  story.Add(32 * kMs, 1, steps::ReadDisk{1});
  story.Add(32 * kMs, 1, steps::Switch{0, Leave::kBlocksInKernel});
  interrupt(36, Source::kDisk, kMain, 0, 1);
  story.Run({37 * kMs, 40 * kMs}, 0, kMain, "draw");
  story.Add(38 * kMs, 0, steps::SubmitJob{1});
  story.Add(39 * kMs, 0, steps::SubmitJob{2});
  interrupt(42, Source::kGpu, 0, 0, 1);
  interrupt(45, Source::kGpu, kMain, 0, 2);
  story.Run({46 * kMs, 50 * kMs}, 0, kMain);
  story.Run({48 * kMs, 50 * kMs}, 1, kRival);
  return story;
}

// Its rows, parted by " | ". Empty if no heading starts so.
std::string TextUnder(const Description& description, std::string_view heading) {
  std::string text;
  for (const Section& section : description.sections) {
    if (!section.heading.starts_with(heading)) continue;
    for (const Row& row : section.rows) {
      const std::string label = row.label.Plain();
      text += (text.empty() ? "" : " | ") + label + (label.empty() ? "" : " ") + row.text.Plain();
    }
  }
  return text;
}

std::string FactOf(const Description& description, std::string_view label) {
  const auto fact =
      std::ranges::find(description.facts, label, [](const Row& row) { return row.label.Plain(); });
  return fact == description.facts.end() ? "" : fact->text.Plain();
}

Link LinkUnder(const Description& description, std::string_view heading, std::string_view words) {
  for (const Section& section : description.sections) {
    for (const Row& row : section.rows) {
      Text whole = row.label;
      for (const Phrase& phrase : whole.Append(row.text).phrases) {
        if (section.heading.starts_with(heading) && phrase.link && phrase.text.starts_with(words))
          return *phrase.link;
      }
    }
  }
  throw std::runtime_error("no link starts with " + std::string(words));
}

Description DescribeSpot(const timeline::View& view, const Link& spot, bool folds_stacks = true) {
  Description description = Describe(view, {HitOf(view, std::get<Spot>(spot)).value()}, folds_stacks);
  AddPathSteps(view.trace(), description);
  return description;
}

class Details : public ::testing::TestWithParam<System> {
 protected:
  Time At(int ms) const { return trace->zones.LevelsOf(main)[0][0].range.start + ms * kMs; }
  size_t RunsBy(ThreadId thread, int ms) const { return trace->scheduling.RunsThrough(thread, At(ms)); }
  Description WaitAt(int ms) const { return DescribeSpot(view, SpotOfWait(*trace, main, RunsBy(main, ms))); }
  Spot SpotOfJob(size_t nth) const {
    return {{timeline::LaneKind::kHardwareQueue, 0},
            Item::kJob,
            Index(trace->gpu.queues[GpuQueueId{0}].jobs[nth])};
  }

  TracePtr trace = Import(Story().Write(GetParam()));
  ThreadId main = *trace->FindThread(kMain, 0);
  ThreadId worker = *trace->FindThread(kWorker, 0);
  timeline::View view{timeline::BuildTimeline(trace)};
};

TEST_P(Details, AWaitNamesItsWakerItsRivalAndItsPath) {
  const Description wait = WaitAt(11);
  EXPECT_EQ(FactOf(wait, "Category"), "Synchronization");
  EXPECT_EQ(FactOf(wait, "Inside"), "frame");
  EXPECT_THAT(TextUnder(wait, "Who woke it"),
              AllOf(StartsWith("Worker (104) woke it in job at "),
                    HasSubstr("waited 2.000 ms for a core, behind Rival (200)")));
  EXPECT_THAT(TextUnder(wait, "Critical path"),
              AllOf(HasSubstr("Worker slept"), HasSubstr("Worker ran for 3.000 ms in job")));
  EXPECT_THAT(TextUnder(wait, "What the trace does not"), HasSubstr("context-switch stacks"));
  EXPECT_EQ(std::get<Spot>(LinkUnder(wait, "Who woke it", "Rival")).range, (TimeRange{At(14), At(17)}));
  EXPECT_EQ(std::get<Spot>(LinkUnder(wait, "Critical path", "job")).item, Item::kZone);
}

TEST_P(Details, AChainOfWaitsIsFollowedLinkByLink) {
  const Link waker = LinkUnder(WaitAt(11), "Who woke it", "Worker");
  EXPECT_EQ(std::get<Spot>(waker).range, (TimeRange{At(12), At(20)}));
  const Description run = DescribeSpot(view, waker);
  EXPECT_THAT(TextUnder(run, "Who woke it"), ContainsRegex("[Ss]le(pt|ep)"));
  EXPECT_EQ(TextUnder(run, "It woke"), "Main (100), which had waited 5.000 ms");
  const Spot sleep = std::get<Spot>(LinkUnder(WaitAt(11), "Who woke it", "waited 10.00 ms"));
  EXPECT_EQ(sleep.range, (TimeRange{At(2), At(12)}));

  view.Show({At(40), At(41)});
  ASSERT_TRUE(Reveal(sleep, view));
  EXPECT_EQ(view.range().ClippedTo(sleep.range), sleep.range);
  EXPECT_EQ(view.selected()->item, Item::kWait);
  EXPECT_NE(view.Arrange().FindThread(worker), nullptr);
}

TEST_P(Details, APreemptedThreadWasNotWokenByItsRival) {
  const Description wait = WaitAt(21);
  EXPECT_EQ(TextUnder(wait, "Who woke it"), "");
  EXPECT_THAT(TextUnder(wait, "Who had its core"),
              AllOf(HasSubstr("3.000 ms for a core, behind Rival (200)"),
                    HasSubstr("5.000 ms earlier, Worker (104) had woken")));
}

TEST_P(Details, WaitsForDevicesLeadToTheRequestAndTheJob) {
  EXPECT_THAT(TextUnder(WaitAt(27), "Who woke it"),
              HasSubstr("1.000 ms for a core, while CPU 1 came out of idle"));
  const Description request =
      Describe(view, {std::get<DiskRequestId>(LinkUnder(WaitAt(33), "Who woke it", "Waited for a read"))});
  EXPECT_THAT(TextUnder(request, "Who asked"), ContainsRegex("^Main \\(100\\).* issued it"));
  EXPECT_EQ(TextUnder(request, "It woke"), "Main (100), which had waited 4.000 ms");
  EXPECT_EQ(std::get<ObjectRef>(LinkUnder(WaitAt(41), "Who woke it", "Waited for a job")).id,
            SpotOfJob(1).id);
}

TEST_P(Details, AJobTellsWhoSubmittedItWhatHeldItUpAndWhomItWoke) {
  const Description job = DescribeSpot(view, SpotOfJob(1));
  EXPECT_THAT(TextUnder(job, "From submission"),
              AllOf(ContainsRegex("^Main \\(100\\).* submitted it in draw"),
                    HasSubstr("waited 3.000 ms to start, behind"), HasSubstr("ran for 3.000 ms")));
  EXPECT_THAT(TextUnder(job, "Critical path"),
              AllOf(HasSubstr("queued for 3.000 ms"), HasSubstr("ran for 3.000 ms")));
  EXPECT_EQ(TextUnder(job, "It woke"), "Main (100), which had waited 5.000 ms");
  EXPECT_EQ(TextUnder(DescribeSpot(view, SpotOfJob(0)), "It woke"), "");
}

TEST_P(Details, AZoneHasItsWaitsItsInnerZonesAndItsJobs) {
  const auto zone = [&](const char* name) {
    return DescribeSpot(view, SpotOfZone(*trace, FindZoneTarget(*trace, name, {})->zone));
  };
  EXPECT_EQ(TextUnder(zone("frame"), "Its one wait"), "7.000 ms woken by Worker, then 2.000 ms for a core");
  EXPECT_EQ(TextUnder(zone("frame"), "Zones inside"), "16.00 ms outside its inner zones | 3.000 ms input");
  EXPECT_THAT(TextUnder(zone("frame"), "Critical path"), HasSubstr("Worker ran for 3.000 ms"));
  EXPECT_THAT(TextUnder(zone("frame"), "What the trace does not"), HasSubstr("no CPU samples"));
  EXPECT_EQ(FactOf(zone("input"), "Inside"), "frame");
  EXPECT_THAT(TextUnder(zone("draw"), "It submitted 2 GPU jobs"), ContainsRegex("^4.000 ms .* \\| 3.000 ms"));
}

TEST_P(Details, ARangeRanksItsThreadsAndLeadsToThem) {
  view.selected_range = {At(10), At(20)};
  const Description range = Describe(view, {*view.selected_range});
  EXPECT_THAT(TextUnder(range, "Threads that ran most"), StartsWith("8.000 ms Worker (104) | 3.000 ms"));
  const Description thread = DescribeSpot(view, LinkUnder(range, "Threads", "Main"));
  EXPECT_EQ(FactOf(thread, "Running in the selection"), "3.000 ms of 10.00 ms");
  EXPECT_THAT(TextUnder(thread, "Its one wait"), StartsWith("7.000 ms"));
}

TEST_P(Details, AnInterruptTellsWhomItWoke) {
  std::string woken;
  for (const timeline::Area& area : view.timeline().areas) {
    for (const timeline::Lane& lane : area.lanes) {
      for (const timeline::Band& band : lane.bands) {
        const std::optional<size_t> index =
            IsInterrupt(band.item) ? band.track.Find(At(12), 0) : std::nullopt;
        if (index)
          woken = TextUnder(
              DescribeSpot(view, Spot{{lane.kind, lane.id}, band.item, band.track.IdOf(*index), {}, At(12)}),
              "It woke");
      }
    }
  }
  EXPECT_EQ(woken, "Worker (104), which had waited 10.00 ms");
}

TEST_P(Details, EveryItemHasATitleAndSomethingToSay) {
  const auto path = timeline::BuildPathArea(*trace, PathTarget{main, {At(0), At(50)}});
  view.AddPath(path);
  view.SetLevel(timeline::kHighestLevel);
  std::set<Item> seen;
  for (const timeline::Placed& place : view.Arrange().placed) {
    for (const timeline::Band& band :
         place.lane == nullptr ? std::span<const timeline::Band>() : place.lane->bands) {
      for (size_t index = 0; index < band.track.size(); ++index) {
        const timeline::Hit hit{
            .place = place, .item = band.item, .id = band.track.IdOf(index), .ts = band.track.StartOf(index)};
        const Description description = Describe(view, {hit});
        EXPECT_NE(description.title, "") << static_cast<int>(band.item);
        EXPECT_GT(description.facts.size() + description.sections.size(), 0) << description.title;
        seen.insert(band.item);
      }
    }
  }
  EXPECT_THAT(seen, ::testing::IsSupersetOf({Item::kRun, Item::kIdle, Item::kZone, Item::kJob, Item::kPacket,
                                             Item::kSegment, Item::kLink}));
}

TEST_P(Details, AStoryHasTheFindingThatItsPathIsACaseOf) {
  const PathTarget target{main, {At(10), At(17)}};
  Summary summary{.headline = "It stalled.", .verdict = "Mostly idle.", .caveats = {"Short."}};
  const Description verdict = DescribeFinding(*trace, summary, nullptr);
  EXPECT_EQ(verdict.title + verdict.lead, "The whole trace.Mostly idle.");
  summary.cards.push_back({.headline = "Main waited.",
                           .account = "For Worker.",
                           .advice = "Do not.",
                           .occurrences = {{.target = target, .name = "Stall 1"}}});
  const Description finding = DescribeFinding(*trace, summary, summary.cards.data());
  EXPECT_EQ(finding.lead + TextUnder(finding, "What to try"), "For Worker.Do not.");
  EXPECT_EQ(finding.closing.rows.at(0).text.Plain(), "Mostly idle.");
  EXPECT_EQ(LinkUnder(finding, "Where", "Stall 1"), Link(CaseOfFinding{0, 0}));
  const Description story = DescribePath(*trace, *timeline::BuildPathArea(*trace, target), summary);
  EXPECT_EQ(story.lead, "For Worker.");
  EXPECT_THAT(TextUnder(story, "What to try"), StartsWith("Do not."));
  EXPECT_EQ(std::get<TimeRange>(LinkUnder(story, "What happened", "1.")).start, At(10));
  EXPECT_EQ(story.actions.back().link, Link(Action::kShowCaveats));
  EXPECT_EQ(TextUnder(DescribeCaveats(*trace, summary), "Caveats"), "Short.");
}

INSTANTIATE_TEST_SUITE_P(, Details, ::testing::Values(System::kWindows, System::kLinux));

TEST(DetailsWithoutWakeUps, AWaitSaysSoAndWhoRanButNamesNoWaker) {
  Scenario story(2);
  story.threads[kMain] = {kMain, "Main", "game"};
  story.threads[kWorker] = {kMain, "Worker", "game"};
  story.Run({0, 10 * kMs}, 0, kMain);
  story.Run({0, 18 * kMs}, 1, kWorker);
  story.Run({20 * kMs, 30 * kMs}, 0, kMain);
  const TracePtr trace = Import(story.Write(System::kWindows));
  const timeline::View view(timeline::BuildTimeline(trace));
  const Description wait = DescribeSpot(view, SpotOfWait(*trace, *trace->FindThread(kMain, 0), 1));
  EXPECT_EQ(TextUnder(wait, "Who woke it"), "Woke with no recorded waker.");
  EXPECT_EQ(TextUnder(wait, "Who ran meanwhile"), "8.000 ms Worker (104)");
  EXPECT_THAT(TextUnder(wait, "What the trace does not"),
              AllOf(HasSubstr("ReadyThread"), HasSubstr("DISPATCHER")));
}

TEST(DetailsOfStacks, TheStepsOfALateFrameHaveItsCauseThoughItIsASmallPart) {
  sampled::Program program(sampled::Format::kRecording);
  program.Frames(40, [&](int frame) {
    program.Run(1, "main;update;physics");
    for (int turn = 0; frame == 20 && turn < 30; ++turn) {
      program.Run(1, "main;update;rebuild");
      program.GiveWay(6 * kMs, 8);
    }
  });
  const TracePtr trace = program.Load();
  const Explanation explanation = Explain(*trace, *FindFrames(*trace, {.zone = "Frame"}));
  const Description story =
      DescribePath(*trace, *timeline::BuildFramePath(*trace, explanation.frames, 20, &explanation), {});
  ASSERT_THAT(story.title, HasSubstr("more work"));
  EXPECT_THAT(
      TextUnder(story, "What happened"),
      AllOf(HasSubstr("waited 180.0 ms"), HasSubstr("Main ran for 31.00 ms"), HasSubstr("`rebuild`")));
}

TEST(DetailsOfStacks, AWaitHasBothStacksAndARunItsHeaviest) {
  sampled::Program program(sampled::Format::kRecording);
  program.Run(6, "main;update;physics");
  program.Run(2, "main;update;audio");
  program.Run(2, "main;draw");
  const Time blocked = program.now();
  program.WaitForWorker("main;join;c!pthread_join;k!do_futex;k!schedule", "futex", "work;finish",
                        [&] { program.Run(5, "work;load", sampled::kWorker); });
  program.Run(1, "main");
  const TracePtr trace = program.Load();
  const timeline::View view(timeline::BuildTimeline(trace));
  const ThreadId main = *trace->FindThread(sampled::kMain, 0);
  const size_t runs = trace->scheduling.RunsThrough(main, blocked);

  EXPECT_EQ(TextUnder(DescribeSpot(view, SpotOfRun(*trace, main, runs - 1)), "Heaviest stack of 10 samples"),
            "60% physics  game | 80% update  game | 100% main  game");
  const Subject near{*HitOf(view, SpotOfRun(*trace, main, runs - 1)), blocked - kMs};
  EXPECT_EQ(TextUnder(Describe(view, near), "Nearest sample"), "draw  game | main  game");
  const Description wait = DescribeSpot(view, SpotOfWait(*trace, main, runs));
  EXPECT_EQ(TextUnder(wait, "Where it blocked"),
            "2 calls in the kernel | pthread_join  libc.so.6 | join  game | main  game");
  EXPECT_EQ(TextUnder(wait, "Where its waker was"), "finish  game | work  game");
  EXPECT_EQ(FactOf(wait, "Blocking call"), "pthread_join");
  EXPECT_THAT(TextUnder(DescribeSpot(view, SpotOfWait(*trace, main, runs), false), "Where it blocked"),
              ContainsRegex("^schedule .* do_futex "));
}

TEST(DetailsOfStacks, ACallHasItsSourceLineAndWhatIsInlinedThere) {
  sampled::Program program(sampled::Format::kEtl);
  program.Run(1, "main");
  const TracePtr trace = *TryImport(program.Files());
  const Sample& sample = trace->samples.at(0);
  const Image& image =
      *trace->FindImage(trace->ProcessOf(sample.thread, sample.ts), sample.address, sample.ts);
  FoundSymbols::Of(*trace).Replace(
      image.debug_id,
      {{OffsetIn(image, sample.address), {{"main", "C:\\src\\main.cc", 7}, {"Dot", "math.h", 31}}}});
  const timeline::View view(timeline::BuildTimeline(trace));
  const Spot spot{{timeline::LaneKind::kThread, Index(sample.thread)}, Item::kSample, 0};
  EXPECT_EQ(TextUnder(DescribeSpot(view, spot), "Stack"), "Dot  math.h:31 | main  main.cc:7");
}

TEST(DetailsText, ANameIsLinkedOnlyWhereItStandsWhole) {
  Text text("Mainframe called `Main`, and Main woke Main.");
  ASSERT_TRUE(text.LinkName("Main", Action::kBack));
  EXPECT_FALSE(text.LinkName("frame", Action::kBack));
  EXPECT_THAT(text.phrases, ElementsAre(::testing::Field(&Phrase::text, "Mainframe called `Main`, and "),
                                        ::testing::Field(&Phrase::text, "Main"),
                                        ::testing::Field(&Phrase::text, " woke Main.")));
}

}  // namespace
}  // namespace stallscope::details

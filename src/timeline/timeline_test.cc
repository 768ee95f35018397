#include <random>

#include "base/parallel.h"
#include "demo.h"
#include "support/traces.h"
#include "timeline/footer.h"
#include "timeline/loads.h"
#include "timeline/overview_strip.h"
#include "timeline/picture.h"
#include "timeline/staircase.h"
#include "timeline/tooltip.h"

namespace stallscope::timeline {
namespace {

using namespace stallscope::testing;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

// Bursts of short intervals, with a long one now and then. An interval's id is its number.
std::vector<TimeRange> AddBursts(unsigned seed, Track& track) {
  std::mt19937 random(seed);
  std::vector<TimeRange> ranges;
  for (Time now = 0; now < 1'000'000; now = ranges.back().end) {
    now += static_cast<Duration>(random() % (random() % 300 == 0 ? 50'000 : 400));
    const auto length =
        static_cast<Duration>(random() % (random() % 200 == 0 ? 200 * seed + 1 : 4 * seed + 1));
    track.Add({now, now + length}, static_cast<uint32_t>(ranges.size()));
    ranges.push_back({now, now + length});
  }
  track.Finish();
  return ranges;
}

TEST(Track, FindsABusyColumnAsASumOverEachDoes) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Track track;
    constexpr Duration kColumn = 4000;
    const Columns columns{{100'000, 100'000 + 200 * kColumn}, 200};
    std::vector<Duration> started(200);
    for (const TimeRange range : AddBursts(seed, track)) {
      if (range.Overlaps(columns.range))
        started[std::max<Time>(0, range.start - columns.range.start) / kColumn] += range.length();
    }
    EXPECT_EQ(HasBusyColumn(track, columns, 0.25F), std::ranges::max(started) >= kColumn / 4) << seed;
  }
}

TEST(Buckets, AgreeWithTheIntervalsNearEachColumn) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    Track track;
    const std::vector<TimeRange> ranges = AddBursts(seed, track);
    const Buckets buckets(track, 1, [](uint32_t id) { return id % 61; });
    const Duration width = 1000 + 300 * Duration{seed};
    const Columns columns{{-3000, -3000 + 200 * width}, 200};
    ASSERT_LE(static_cast<double>(Buckets::WidthOf(track, 1)), columns.nanoseconds);
    std::vector<std::optional<std::pair<float, uint32_t>>> drawn(200);
    buckets.ForEachColumn(
        columns, [&](const Buckets::Column& column) { drawn.at(column.number) = {column.share, column.id}; });
    for (int column = 0; column < 200; ++column) {
      SCOPED_TRACE(::testing::Message() << "seed " << seed << ", column " << column);
      // A column's buckets always hold its middle, and reach at most half a column beyond it.
      const Time middle = columns.range.start + column * width + width / 2;
      const TimeRange near{middle - width - 1, middle + width + 1};
      const auto [share, id] = drawn[column].value_or(std::pair(0.0F, 0U));
      Duration busy = 0;
      Duration at_middle = 0;
      Duration longest_alike = -1;
      for (uint32_t other = 0; other < ranges.size(); ++other) {
        const TimeRange range = ranges[other];
        if (range.end < near.start || range.start > near.end) continue;
        busy += range.ClippedTo(near).length();
        if (range.start < middle && middle < range.end) at_middle = range.length();
        if (other % 61 == id % 61) longest_alike = std::max(longest_alike, range.length());
      }
      ASSERT_TRUE(drawn[column] || at_middle == 0);
      if (!drawn[column]) continue;
      ASSERT_GE(5 * longest_alike, 4 * at_middle);
      // They span from a half of the column to the whole of `near`.
      ASSERT_LE(share, 2.0 * static_cast<double>(busy) / static_cast<double>(width) + 0.02);
    }
    for (const TimeRange range : ranges) {
      const auto column = static_cast<int>(columns.Of(range.start));
      if (column > 0 && column < 199) {
        ASSERT_TRUE(drawn[column - 1] || drawn[column] || drawn[column + 1]) << seed;
      }
    }
  }
}

TEST(Buckets, KeepOneMillisecondOfAnHour) {
  Track track;
  for (Time ts = 0; ts < 3600 * kSecond; ts += 40 * kMs) {
    const bool is_spike = ts == 1800 * kSecond + 1200 * kMs;
    track.Add({ts, ts + (is_spike ? kMs : 400 * kUs)}, is_spike ? 1 : 0);
  }
  track.Finish();
  std::vector<int> spikes;
  Buckets(track, 3, std::identity())
      .ForEachColumn({{0, 3600 * kSecond}, 1500}, [&](const Buckets::Column& column) {
        if (column.id == 1) spikes.push_back(column.number);
      });
  EXPECT_THAT(spikes, ElementsAre(750));
}

TEST(Buckets, FollowALoadThatRisesAtEachResolution) {
  Track track;
  for (Time step = 0; step < 100'000; ++step) track.Add({step * 100'000, step * 100'000 + step}, 0);
  track.Finish();
  const Buckets buckets(track, 1, std::identity());
  for (const int count : {100, 700, 2000}) {
    int visited = 0;
    buckets.ForEachColumn({{0, 10 * kSecond}, count}, [&](const Buckets::Column& column) {
      if (++visited == count) return;  // Its last bucket reaches past the track.
      EXPECT_NEAR(column.share, (column.number + 0.5) / count, 0.04) << count;
      EXPECT_TRUE(column.is_crowded);
    });
    EXPECT_EQ(visited, count);
  }
}

TEST(Track, KeepsIntervalsThatAreYearsApart) {
  for (const int shift : {50, 51, 52, 54}) {
    Track track;
    const auto range_of = [&](int64_t number) {
      return TimeRange{number << shift, ((number + 1) << shift) - number - 1};
    };
    for (uint32_t number = 0; number < 100; ++number) track.Add(range_of(number), number * 40'000'001);
    track.Finish();
    for (uint32_t number = 0; number < 100; ++number)
      ASSERT_EQ(std::pair(track.RangeOf(number), track.IdOf(number)),
                std::pair(range_of(number), number * 40'000'001));
  }
}

TEST(Track, AgreesWithBruteForce) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    std::vector<TimeRange> ranges(1 + random() % 3000);
    Track track;
    Time end = 0;
    std::vector<uint32_t> ids;
    for (TimeRange& range : ranges) {
      range.start = end + (static_cast<Duration>(random() % 20) << (seed % 3 == 0 ? random() % 28 : 0));
      range.end = end = range.start + static_cast<Duration>(random() % (random() % 50 == 0 ? 5000 : 10));
      if (seed % 4 == 1)
        end =
            (range = {(range.start + 99) / 100 * 100, (range.end + 99) / 100 * 100}).end;  // An ETL's ticks.
      track.Add(range, ids.emplace_back(random() >> seed));
    }
    track.Finish();
    for (size_t i = 0; i < ranges.size(); ++i)
      ASSERT_EQ(std::pair(track.RangeOf(i), track.IdOf(i)), std::pair(ranges[i], ids[i]));
    for (int trial = 0; trial < 30; ++trial) {
      const Time start = static_cast<Time>(random()) % (end + 1);
      const TimeRange view{start, start + 1 + static_cast<Duration>(random()) % (end + 1)};
      std::vector<size_t> inside;
      Duration busy = 0;
      for (size_t i = 0; i < ranges.size(); ++i) {
        if (ranges[i].Overlaps(view) || view.Contains(ranges[i].start)) inside.push_back(i);
        busy += std::max<Duration>(0, ranges[i].ClippedTo(view).length());
      }
      ASSERT_EQ(track.BusyWithin(view), busy);
      std::vector<size_t> drawn;
      size_t pieces = 0;
      ForEachPiece(track, {view, 50}, [&](const Piece& piece) {
        for (size_t i = piece.span.first; i < piece.span.last; ++i) drawn.push_back(i);
        ++pieces;
      });
      ASSERT_EQ(drawn, inside);
      ASSERT_LE(pieces, 102);
      if (inside.empty()) continue;
      ASSERT_EQ(track.Longest(track.Within(view)),
                std::ranges::max(inside, {}, [&](size_t i) { return ranges[i].length(); }));
    }
  }
}

TEST(Staircase, DropsEachEntryAsThoseAheadLeave) {
  std::vector<std::string> rows;
  for (const Track& track : BuildStaircase({{{0, 10}, 1}, {{2, 20}, 2}, {{4, 30}, 3}, {{40, 50}, 4, 45}})) {
    rows.emplace_back();
    for (size_t i = 0; i < track.size(); ++i)
      rows.back() += std::to_string(track.IdOf(i)) + ":" + std::to_string(track.RangeOf(i).start) + "-" +
                     std::to_string(track.RangeOf(i).end) + " ";
  }
  EXPECT_THAT(rows, ElementsAre("1:0-10 2:10-20 3:20-30 4:45-50 ", "2:2-10 3:10-20 4:40-45 ", "3:4-10 "));
}

std::vector<std::string> Outline(const View& view, std::optional<Lane::Kind> kind = {}) {
  std::vector<std::string> names;
  for (const Placed& place : view.Arrange().placed) {
    if (kind ? place.lane != nullptr && place.lane->kind == kind : place.lane == nullptr)
      names.push_back(kind ? place.lane->label : place.area->title);
  }
  return names;
}

std::vector<std::string> TextsOf(const DrawList& list) {
  std::vector<std::string> texts;
  for (const Layer& layer : list.layers) {
    for (const Text& text : layer.texts) texts.push_back(text.text);
  }
  return texts;
}

class DemoView : public ::testing::Test {
 protected:
  View view{BuildTimeline(Import(demo::MakeDemo().ToEtl({})))};
};

TEST_F(DemoView, HasGpuViewsAreasInOrder) {
  view.SetLevel(1);
  EXPECT_THAT(Outline(view), ElementsAre("GPU Hardware Queue: Adapter 0", "Flip Queue", "CPUs",
                                         "game.exe (4200)", "compositor.exe (1312)"));
  EXPECT_EQ(Outline(view, Lane::Kind::kIdle).size(), 6);
}

TEST_F(DemoView, LevelsAddThreadsAndZoomingAloneChangesNone) {
  EXPECT_EQ(view.level(), 3);  // AppMain, by far the busiest, runs for a quarter of the time.
  std::vector<size_t> counts;
  for (int level = 1; level <= 6; ++level) {
    view.SetLevel(level);
    counts.push_back(Outline(view, Lane::Kind::kThread).size());
  }
  EXPECT_THAT(counts, ElementsAre(0, 0, 1, 5, 6, 7));  // The last is the System thread that logs DMA packets.
  view.SetLevel(3);
  view.Show({demo::kStallStart, demo::kStallStart + demo::kStallLength});
  EXPECT_THAT(Outline(view, Lane::Kind::kThread), ElementsAre("AppMain (4204)"));
  view.SetLevel(3);
  EXPECT_THAT(Outline(view, Lane::Kind::kThread),
              ElementsAre("AppMain (4204)", "Loader (4208)", "WorkerH1 (4212)", "Worker (4216)"));
}

TEST_F(DemoView, HatchesAZoneExactlyWhereItsThreadWasStalled) {
  ASSERT_TRUE(ApplyRequest({.zone = "MainLoop"}, view));
  const Box lane = view.Arrange().FindThread(*view.trace().FindThread(demo::kAppMain, 0))->box;
  const DrawList list = Paint(view);
  const Layer& layer =
      *std::ranges::find_if(list.layers, [&](const Layer& other) { return other.clip.top == lane.top; });
  const auto hatch =
      std::ranges::find_if(layer.rects, [](const Rect& rect) { return rect.fill == Fill::kDiagonal; });
  ASSERT_NE(hatch, layer.rects.end());
  EXPECT_NEAR(hatch->box.left, view.XOf(demo::kStallStart + demo::kLoaderReadied + 60 * kUs), 1);
  EXPECT_NEAR(hatch->box.right, view.XOf(demo::kStallStart + demo::kAppMainReadied + demo::kLatency), 1);
  EXPECT_THAT(TextsOf(list), Contains("Critical path of MainLoop"));
  EXPECT_THAT(TextsOf(list),
              Contains("8.980 ms · 31.9%"));  // WorkerH1, of 25 ms and two margins of a sixteenth.
}

TEST_F(DemoView, SelectingAJobHighlightsItsPacketInTheContextQueue) {
  const Layout layout = view.Arrange();
  const Placed& queue =
      *std::ranges::find_if(layout.placed, [](const Placed& place) { return place.lane != nullptr; });
  const GpuJob& job = view.trace().gpu.jobs[GpuJobId{1}];
  view.ShowWithMargin({job.submitted, job.ended});
  const std::optional<Hit> hit =
      view.HitTest({view.XOf(job.ended - kMs), queue.BoxOf(queue.lane->bands.front()).middle()});
  ASSERT_EQ(hit->item, Item::kJob);
  EXPECT_THAT(TooltipOf(view, *hit).rows,
              Contains(std::pair<std::string, std::string>("Ran for", "2.600 ms (start inferred)")));
  view.Select(hit);
  EXPECT_TRUE(IsSelected(view, {}, Item::kPacket, Index(job.packet)));
  EXPECT_FALSE(IsSelected(view, {}, Item::kPacket, Index(job.packet) + 1));
}

TEST(View, GivesAsyncZonesLanesRowsAndTooltips) {
  View view(BuildTimeline(Import(R"([{"ph":"X","pid":1,"tid":2,"name":"work","ts":0,"dur":1000},
      {"ph":"b","pid":1,"tid":2,"id":1,"name":"Fetch","ts":100},{"ph":"e","pid":1,"tid":2,"id":1,"ts":500},
      {"ph":"b","pid":1,"tid":2,"id":2,"name":"Fetch","ts":300},{"ph":"e","pid":1,"tid":2,"id":2,"ts":800},
      {"ph":"b","pid":1,"tid":2,"id":3,"name":"Fetch","ts":600},{"ph":"e","pid":1,"tid":2,"id":3,"ts":700},
      {"ph":"b","pid":1,"tid":2,"id":4,"name":"Load","ts":200},
      {"ph":"B","pid":"Spans","tid":"Profiler","name":"Step","ts":100}])")));
  EXPECT_THAT(Outline(view, Lane::Kind::kAsync), ElementsAre("Fetch", "Other async zones"));
  EXPECT_THAT(TextsOf(Paint(view)), ::testing::IsSupersetOf({"Load (unfinished)", "Step (unfinished)",
                                                             "Profiler", "Spans", "3 async zones"}));
  const Layout layout = view.Arrange();
  const Placed& place = *std::ranges::find_if(layout.placed, [](const Placed& other) {
    return other.lane != nullptr && other.lane->label == "Fetch";
  });
  ASSERT_EQ(place.rows, 2U);
  for (const auto& [row, length] : {std::pair(0, "100.0 us"), {1, "500.0 us"}}) {
    const std::optional<Hit> hit =
        view.HitTest({view.XOf(650 * kUs), place.BoxOf(place.lane->bands[row]).middle()});
    const Tooltip tip = TooltipOf(view, *hit);
    EXPECT_EQ(tip.title, "Fetch");
    EXPECT_THAT(tip.rows, Contains(std::pair<std::string, std::string>("Length", length)));
  }
  view.SetLevel(1);
  EXPECT_THAT(Outline(view, Lane::Kind::kAsync), ElementsAre());
}

TEST(View, LeavesOutAFlipThatHasNoTime) {
  auto trace = std::make_shared<Trace>();
  trace->gpu.adapters = {"GPU"};
  const DisplayId display = trace->gpu.displays.Add({});
  trace->gpu.flips.Add({.requested = kMs, .shown = 2 * kMs, .display = display});
  trace->gpu.flips.Add({.display = display});
  trace->info.range = {0, 3 * kMs};
  const timeline::Lane lane = timeline::BuildAdapterAreas(*trace).at(0).lanes.at(0);
  ASSERT_EQ(lane.bands.size(), 1);
  ASSERT_EQ(lane.bands[0].track.size(), 1);
  EXPECT_EQ(lane.bands[0].track.RangeOf(0), (TimeRange{kMs, 2 * kMs}));
}

TEST(View, SaysHowManyAsyncZonesDoNotFit) {
  std::string file = "[";
  for (int id = 0; id < 70; ++id) file += R"({"ph":"b","name":"a","ts":1,"id":)" + std::to_string(id) + "},";
  const View view(BuildTimeline(Import(file + R"({"ph":"i","ts":9}])")));
  EXPECT_THAT(TextsOf(Paint(view)), Contains("6 more do not fit"));
}

TEST(View, KeepsOneMillisecondInAnHourVisibleOnAnyOfManyCpusAndSaysWhatIsMissing) {
  builders::Scenario scenario(300);
  scenario.threads[8] = {4, "Spike", "app"};
  scenario.threads[12] = {4, "Ends", "app"};
  scenario.Run({0, kUs}, 0, 12);
  scenario.Run({1800 * kSecond, 1800 * kSecond + kMs}, 299, 8);
  scenario.Run({3600 * kSecond, 3600 * kSecond + kUs}, 0, 12);
  View view(BuildTimeline(Import(scenario.ToEtl({}))));
  EXPECT_THAT(
      TooltipOfMissing(view).rows,
      Contains(::testing::Pair("No GPU jobs", HasSubstr("has no DxgKrnl packets. To see them, record"))));
  EXPECT_THAT(TextsOf(PaintFooter(view)), Contains(HasSubstr("No GPU jobs. No vsyncs.")));
  const Layer overview = PaintOverview(view).layers.front();
  EXPECT_TRUE(std::ranges::any_of(overview.rects, [&](const Rect& rect) {
    return std::abs(rect.box.left - view.XOf(1800 * kSecond)) <= 1 && rect.box.height() >= 1;
  }));
  // They are one line until that is unfolded.
  EXPECT_THAT(Outline(view, Lane::Kind::kIdle), ElementsAre());
  EXPECT_THAT(TextsOf(Paint(view)), Contains("0.0% busy · 300 CPUs"));
  view.SetFoldedTitles({});
  EXPECT_THAT(Outline(view, Lane::Kind::kIdle), Contains("CPU 299"));
  view.ScrollTo(1e6);
  const DrawList list = Paint(view);
  EXPECT_THAT(TextsOf(list), Not(Contains("CPU 0")));
  const float top = view.Arrange().FindThread(*view.trace().FindThread(8, 0))->box.top;
  const Layer& layer =
      *std::ranges::find_if(list.layers, [&](const Layer& other) { return other.clip.top == top; });
  EXPECT_EQ(std::ranges::count_if(layer.rects,
                                  [&](const Rect& rect) {
                                    return std::abs(rect.box.left - view.XOf(1800 * kSecond)) <= 1 &&
                                           rect.box.width() >= 1;
                                  }),
            1);
}

TEST(Lanes, HoldEveryRunOfThreadsThatWanderThroughALongTrace) {
  constexpr Time kSteps = 75'000;  // Four switches each.
  builders::Scenario scenario(2);
  for (const int32_t tid : {8, 12, 16}) scenario.threads[tid] = {4, "Wanderer", "app"};
  for (Time step = 0; step < kSteps; ++step) {
    scenario.Run({step * kMs, step * kMs + 100 * kUs}, step % 2, 8);
    scenario.Run({step * kMs, step * kMs + 700 * kUs}, 1 - step % 2,
                 step < 1000 || step >= kSteps - 1000 ? 16 : 12);
  }
  const TracePtr trace = Import(scenario.ToTraceDat({}));
  const size_t usual_workers = WorkerCount();
  for (const size_t workers : {1, 2, 5}) {
    SetWorkerCount(workers);
    View view(BuildTimeline(trace));
    SetWorkerCount(usual_workers);
    view.SetLevel(kHighestLevel);
    for (const auto& [tid, count, length] :
         {std::tuple(8, kSteps, 100 * kUs), {12, kSteps - 2000, 700 * kUs}, {16, 2000, 700 * kUs}}) {
      SCOPED_TRACE(::testing::Message() << "thread " << tid << " on " << workers << " workers");
      const Track& runs = view.Arrange().FindThread(*trace->FindThread(tid, 0))->lane->TrackOf(Item::kRun);
      ASSERT_EQ(runs.size(), count);
      EXPECT_EQ(runs.TotalBefore(count), count * length);
      EXPECT_EQ(runs.IdOf(count - 1), count - 1);
    }
  }
}

TEST(Loads, AreTheShareOfAllCpusThatWasBusyInEachStretch) {
  builders::Scenario scenario(2);
  scenario.threads[8] = {4, "Steady", "app"};
  scenario.threads[12] = {4, "Rising", "app"};
  for (Time step = 0; step <= 1000; ++step) {
    scenario.Run({step * kMs, step * kMs + 200 * kUs}, 0, 8);
    scenario.Run({step * kMs, step * kMs + (1 + step / 100) * 50 * kUs}, 1, 12);
  }
  const View view(BuildTimeline(Import(scenario.ToTraceDat({}))));
  const Time start = view.Whole().start;
  const std::vector<float> shares = view.loads().OfCpus({start + 100 * kMs, start + kSecond}, 9);
  for (size_t i = 0; i < 9; ++i)
    EXPECT_NEAR(shares.at(i), (0.2 + static_cast<double>(i + 2) * 0.05) / 2, 1e-3) << i;
  // Each of these lies inside a run or an idle time.
  EXPECT_THAT(view.loads().OfCpus({start + 100 * kMs, start + 100 * kMs + 300 * kUs}, 6),
              ElementsAre(1, 1, 0.5, 0.5, 0, 0));
}

TEST(View, DrawsALoneRunAndALongZoneOfABusyThreadAsItDoesThoseOfAQuietOne) {
  const auto marks_after = [](int short_runs) {
    builders::Scenario scenario(2);
    scenario.threads[8] = {4, "Spike", "app"};
    for (int run = 0; run < short_runs; ++run) {
      scenario.Run({run * kMs, run * kMs + 100 * kUs}, 0, 8);
      scenario.Zone({run * kMs + kUs, run * kMs + 99 * kUs}, 0, "short");
    }
    scenario.Run({1801 * kSecond, 1801 * kSecond + kMs}, 1, 8);
    scenario.Run({3000 * kSecond, 3600 * kSecond}, 0, 8);
    scenario.Zone({3001 * kSecond, 3599 * kSecond}, 0, "long");
    View view(BuildTimeline(Import(scenario.ToTraceDat({}))));
    view.SetLevel(kHighestLevel);
    const Placed place = *view.Arrange().FindThread(*view.trace().FindThread(8, 0));
    EXPECT_EQ(
        BucketsFor(view.trace(), *place.lane, place.lane->bands.front(), {view.range(), 1200}) != nullptr,
        short_runs > 1);
    const DrawList list = Paint(view);
    EXPECT_THAT(TextsOf(list), Contains("long"));
    std::vector<Color> colors;
    for (const Layer& layer : list.layers) {
      for (const Rect& rect : layer.rects) {
        EXPECT_FALSE(layer.clip.top == place.box.top && rect.fill == Fill::kDiagonal)
            << "no zone was stalled";
        if (layer.clip.top == place.box.top && rect.box.width() < 3 &&
            std::abs(rect.box.left - view.XOf(1801 * kSecond)) < 2)
          colors.push_back(rect.color);
      }
    }
    return colors;
  };
  EXPECT_EQ(marks_after(1).size(), 1);
  EXPECT_EQ(marks_after(10'000), marks_after(1));
}

}  // namespace
}  // namespace stallscope::timeline

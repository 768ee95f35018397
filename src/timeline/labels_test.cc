// What people read in a picture: names, times, tooltips and colours.
#include <random>

#include "analysis/basics/task_labels.h"
#include "analysis/spans/frame_name.h"
#include "analysis/waits/thread_roles.h"
#include "demo.h"
#include "support/traces.h"
#include "timeline/hit.h"
#include "timeline/picture.h"
#include "timeline/task_label.h"
#include "timeline/time_text.h"
#include "timeline/tooltip.h"

namespace stallscope::timeline {
namespace {

using namespace stallscope::testing;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsSupersetOf;
using ::testing::Pair;

// Adds a process whose one thread has the number `pid + 1`.
ThreadId AddProgram(Trace& trace, int32_t pid, std::string_view process, std::string_view thread) {
  const ProcessId id = trace.processes.Add({.pid = pid, .name = trace.strings.Intern(process)});
  return trace.threads.Add({.tid = pid + 1, .process = id, .name = trace.strings.Intern(thread)});
}

TEST(Labels, HaveTheNameFirstAndTheNumberOnce) {
  Trace trace;
  std::vector<std::string> labels;
  for (const auto& [process, thread] : {std::pair("game.exe", "Render"),
                                        {"game.exe", ""},
                                        {"", ""},
                                        {"python", "thread 41 (trainer)"},
                                        {"rank 40", "stream 41"},
                                        {"<b>&\"", "Worker 141"}}) {
    const ThreadId id = AddProgram(trace, 40, process, thread);
    labels.push_back(ProcessLabel(trace, trace.threads[id].process) + " | " + ThreadLabel(trace, id) + " | " +
                     ShortThreadLabel(trace, id));
  }
  EXPECT_THAT(
      labels,
      ElementsAre("game.exe (40) | Render (41) | Render (41)",
                  "game.exe (40) | game.exe thread 41 | thread 41", "process 40 | thread 41 | thread 41",
                  "python (40) | trainer (41) | trainer (41)", "rank 40 | stream 41 | stream 41",
                  "<b>&\" (40) | Worker 141 (41) | Worker 141 (41)"));
}

TEST(Labels, NameAProcessByItsImagesOnlyIfTheyLeaveNoDoubt) {
  const auto label_with = [](std::initializer_list<const char*> paths) {
    Trace trace;
    const ProcessId process = trace.processes.Add({.pid = 8});
    for (const char* path : paths)
      trace.images.push_back({.process = process, .path = trace.strings.Intern(path)});
    return ProcessLabel(trace, process);
  };
  EXPECT_EQ(label_with({"C:\\a\\Game.EXE", "C:\\ntdll.dll"}), "Game.EXE (8)");
  EXPECT_EQ(label_with({"C:\\child.exe"}), "process 8");
  EXPECT_EQ(label_with({"C:\\shell.exe", "C:\\child.exe", "C:\\ntdll.dll"}), "process 8");
}

TEST(Labels, GiveAThreadWithoutANameTheRoleThatTheTraceShows) {
  const auto labels_with = [](std::vector<int> waits_for_messages, const char* module = "C:\\mso.dll",
                              int32_t pid = 800) {
    Trace trace;
    trace.info.range = {0, 10 * kSecond};
    trace.threads.Add({.tid = 0});
    const ProcessId process = trace.processes.Add({.pid = pid});
    for (const char* path : {module, "C:\\later.dll"})
      trace.images.push_back({process, 0x1000, 0x1000, trace.strings.Intern(path)});
    trace.images[0].unloaded = 4 * kSecond;
    trace.images[1].loaded = 5 * kSecond;
    trace.scheduling.wait_reasons = {{"UserRequest"}, {"WrUserRequest"}};
    TimedRows<Switch>& switches = trace.scheduling.cpus.emplace_back().switches;
    std::vector<ThreadId> threads;
    for (const Thread& row : {Thread{.tid = pid}, {.tid = 12}, {.tid = 16, .start_address = 0x1800}}) {
      threads.push_back(trace.threads.Add(row));
      trace.threads[threads.back()].process = process;
      for (int wait = 0; wait < 100; ++wait) {
        const uint8_t reason = wait < waits_for_messages[threads.size() - 1] ? 1 : 0;
        switches.rows.push_back({threads.back(), ThreadId::kIdle, 8, 0, LeaveState::kWaiting, reason});
      }
    }
    const ThreadRoles roles(trace);
    return roles.LabelOf(threads[0]) + ", " + roles.LabelOf(threads[1]) + ", " + roles.LabelOf(threads[2]);
  };
  EXPECT_EQ(labels_with({0, 50, 20}), "main thread (800), UI thread (12), mso.dll thread (16)");
  EXPECT_EQ(labels_with({20, 30, 20}), "main thread (800), thread 12, mso.dll thread (16)");
  EXPECT_EQ(labels_with({0, 2, 0}), "main thread (800), thread 12, mso.dll thread (16)");
  EXPECT_EQ(labels_with({0, 4, 50}), "main thread (800), thread 12, mso.dll thread (16)");
  EXPECT_EQ(labels_with({0, 4, 50}, "C:\\App.EXE"), "main thread (800), thread 12, UI thread (16)");
  EXPECT_EQ(labels_with({0, 0, 0}, "C:\\ucrtbase.dll", 1), "thread 1, thread 12, thread 16");
}

TEST(Labels, KeepTheirNumberWhenTheNameIsCut) {
  Layer layer;
  const FontMetrics metrics;
  Canvas canvas(layer, metrics, 1);
  const Theme& theme = ThemeFor(false);
  EXPECT_LE(PaintTaskLabel(canvas, {}, 160, "com.example.a.long.package.name (31337)", theme), 160);
  ASSERT_EQ(layer.texts.size(), 2);
  EXPECT_THAT(layer.texts[0].text, ::testing::MatchesRegex("com\\.example.*…"));
  EXPECT_EQ(std::pair(layer.texts[1].text, layer.texts[1].color),
            std::pair(std::string("31337"), theme.faint_text));
}

TEST(Labels, TellProblemsInWords) {
  EXPECT_EQ((Problem{"broken_switches", 1200, "why"}).Text(), "Missing context switches (1,200): why");
  EXPECT_EQ((Problem{"lost_events", 1, "why"}).Text(), "Lost events: why");
}

TEST(Labels, NumberAFrameOnlyWhereTheNumberFitsItsStream) {
  const Trace trace;
  const auto frames_of = [](uint32_t streams) {
    Frames frames{.streams = std::vector<FrameStream>(streams)};
    for (uint32_t number = 0; number < 600; ++number) {
      frames.all.push_back({.range = {number * kMs, (number + 1) * kMs}, .stream = number % streams});
      frames.streams[number % streams].frames.push_back(number);
    }
    return frames;
  };
  EXPECT_EQ(FrameName(trace, frames_of(1), 392), "frame 392");
  const Frames three = frames_of(3);
  EXPECT_EQ(FrameName(trace, three, 392), "the frame at 0.392 s");
  EXPECT_EQ(PlaceInStream(three, 392), "131st of 200");
  EXPECT_EQ(PlaceInStream(three, 335), "112th of 200");
}

View ViewOfOneRun(Duration length) {
  builders::Scenario scenario(1);
  scenario.threads[8] = {4, "Main", "app"};
  scenario.Run({0, length}, 0, 8);
  return View(BuildTimeline(Import(scenario.ToTraceDat({}))));
}

// 800 pixels wide, from the start of the trace.
std::vector<Text> RulerOf(const View& view, TimeRange range) {
  Layer layer{{0, 0, 1130, kRulerHeight}};
  const FontMetrics metrics;
  Canvas canvas(layer, metrics, 1);
  const Time origin = view.trace().info.origin();
  PaintRuler(view, {{origin + range.start, origin + range.end}, 200, 1000}, canvas);
  return layer.texts;
}

TEST(Ruler, HasWholeTimesAndAnOffsetOnlyWhenDeep) {
  const View view = ViewOfOneRun(10 * kSecond);
  const auto words = [&](Time start, Duration length) {
    std::string all;
    for (const Text& text : RulerOf(view, {start, start + length})) all += text.text + " | ";
    return all;
  };
  EXPECT_THAT(words(0, 10 * kSecond), HasSubstr("From 0 s | 10.00 s in view | 0 s | 1 s | 2 s |"));
  EXPECT_THAT(words(0, 200 * kMs), HasSubstr("| 0 s | 0.02 s | 0.04 s |"));
  EXPECT_THAT(words(1'575'687'300, 50 * kMs),
              HasSubstr("From 1.5757 s | 50.00 ms in view | 1.580 s | 1.585 s |"));
  EXPECT_THAT(words(1'575'687'300, 100 * kUs),
              HasSubstr("1.575 s + | 100.0 us in view | +690 us | +700 us |"));
  EXPECT_THAT(words(1'575'687'300, 500), HasSubstr("1.575687 s + | 500 ns in view | +300 ns | +350 ns |"));
}

TEST(Ruler, LabelsAddUpToWhereTheyStandAndNeverOverlap) {
  const View view = ViewOfOneRun(kSecond);
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    const auto start = static_cast<Time>(random() >> (21 + random() % 40));
    const Axis axis{
        {start, start + 100 + static_cast<Duration>(random() >> (21 + random() % 40))}, 200, 1000};
    const std::vector<Text> texts = RulerOf(view, axis.range);
    const std::string& corner = texts.front().text;
    const Duration base =
        corner.ends_with(" +") ? ParseDuration(corner.substr(0, corner.size() - 2)).value() : 0;
    ASSERT_GE(texts.size(), 5);
    float free_from = 0;
    for (const Text& tick : std::span(texts).subspan(2)) {
      const Duration time = base + ParseDuration(tick.text.substr(base > 0 ? 1 : 0)).value();
      ASSERT_NEAR(axis.XOf(time), tick.at.x - 4, 0.01) << corner << " " << tick.text;
      ASSERT_GT(tick.at.x - 4, free_from) << tick.text;
      free_from = tick.at.x + FontMetrics().WidthOf(tick.text, tick.font);
    }
  }
}

TEST(Hovering, NamesWhatTakesMostOfThePixel) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::mt19937 random(seed);
    Track track;
    std::vector<TimeRange> ranges(1000);
    Time end = 0;
    for (TimeRange& range : ranges) {
      range.start = end + static_cast<Duration>(random() % (random() % 9 == 0 ? 3000 : 3));
      range.end = end = range.start + 1 + static_cast<Duration>(random() % (random() % 20 == 0 ? 4000 : 20));
      track.Add(range, 0);
    }
    track.Finish();
    for (int trial = 0; trial < 100; ++trial) {
      const Time ts = static_cast<Time>(random()) % end;
      const Duration half = 1 << random() % 14;
      const auto in_pixel = [&](TimeRange range) {
        return range.ClippedTo({ts - half, ts + half + 1}).length();
      };
      const auto distance = [&](TimeRange range) { return std::max(range.start - ts, ts - range.end); };
      const Duration most = in_pixel(std::ranges::max(ranges, {}, in_pixel));
      const Duration nearest = distance(std::ranges::min(ranges, {}, distance));
      const std::optional<size_t> found = FindAtPixel(track, ts, 2.0 * static_cast<double>(half), 2);
      ASSERT_EQ(found.has_value(), nearest <= 4 * half);
      if (!found) continue;
      ASSERT_EQ(most > 0 ? in_pixel(ranges[*found]) : distance(ranges[*found]), most > 0 ? most : nearest);
    }
  }
}

class DemoLabels : public ::testing::Test {
 protected:
  Placed PlaceOf(LaneKind kind, std::string_view label = {}) const {
    for (const Placed& place : view.Arrange().placed) {
      if (place.lane != nullptr && place.lane->kind == kind && place.lane->label.starts_with(label))
        return place;
    }
    throw std::runtime_error("no such lane");
  }
  Tooltip TooltipAt(const Placed& place, Item item, Time ts) const {
    return TooltipOf(view, view.HitTest({view.XOf(ts), place.BoxOf({item}).middle()}).value());
  }

  View view{BuildTimeline(Import(demo::MakeDemo().ToEtl({})))};
};

TEST_F(DemoLabels, AThreadsStayOnThePathIsToldWhole) {
  ASSERT_TRUE(ApplyRequest({.zone = "MainLoop"}, view));
  const Duration stay = demo::kWorkersReadied - demo::kLoaderReadied;
  const Time middle = demo::kStallStart + demo::kLoaderReadied + stay / 2;
  const Tooltip tip = TooltipAt(PlaceOf(LaneKind::kPath), Item::kSegmentThread, middle);
  EXPECT_EQ(tip.title, "Loader (4208) on the path");
  EXPECT_THAT(tip.rows, IsSupersetOf({Pair("Length", FormatDuration(stay)),
                                      Pair("Running", FormatDuration(stay - demo::kLatency)),
                                      Pair("Woken by", std::string("AppMain (4204)"))}));
  EXPECT_EQ(TooltipAt(PlaceOf(LaneKind::kPath), Item::kSegment, middle).title, "Loader (4208): running");
}

TEST_F(DemoLabels, AWaitSaysWhoEndedIt) {
  view.SetLevel(kHighestLevel);
  const Placed place = PlaceOf(LaneKind::kThread, "AppMain");
  const Time woken = demo::kStallStart + demo::kAppMainReadied;
  const size_t number = view.trace().scheduling.RunsThrough(static_cast<ThreadId>(place.lane->id), woken);
  const Tooltip tip = TooltipOf(view, {place, Item::kWait, static_cast<uint32_t>(number)});
  EXPECT_EQ(tip.title, "AppMain (4204) waited for another thread");
  EXPECT_THAT(tip.rows, IsSupersetOf({Pair("Woken by", std::string("Worker (4216)")),
                                      Pair("Waited for the core", FormatDuration(demo::kLatency))}));
}

TEST(Hovering, BlamesNoThreadForAWaitThatNoneIsSeenToEnd) {
  builders::Scenario scenario(1);
  scenario.threads[8] = {4, "Main", "app"};
  scenario.Run({kMs, 2 * kMs}, 0, 8);
  scenario.Run({9 * kMs, 10 * kMs}, 0, 8);
  View view(BuildTimeline(Import(scenario.ToEtl({}))));
  view.SetLevel(kHighestLevel);
  const Placed place = *view.Arrange().FindThread(*view.trace().FindThread(8, 0));
  const Tooltip tip =
      TooltipOf(view, view.HitTest({view.XOf(5 * kMs), place.BoxOf({Item::kRun}).middle()}).value());
  EXPECT_EQ(tip.title, "Main (8) was blocked");
  EXPECT_THAT(tip.rows, Contains(Pair("Length", "7.000 ms")));
}

// With the solid rectangles of the layers up to `last`, as a screen shows them.
Color ColorAt(const DrawList& list, const Layer& last, Point point, const Theme& theme) {
  Color color = theme.background;
  for (const Layer* layer = list.layers.data(); layer <= &last; ++layer) {
    if (!layer->clip.Contains(point)) continue;
    for (const Rect& rect : layer->rects) {
      if (rect.fill == Fill::kSolid && rect.box.Contains(point))
        color = Mix(color, rect.color, static_cast<float>(rect.color >> 24) / 255);
    }
  }
  return color;
}

TEST(Colours, HaveTheContrastThatWcagDefines) {
  EXPECT_NEAR(ContrastOf(0xFF000000, 0xFFFFFFFF), 21, 0.01);
  EXPECT_NEAR(ContrastOf(0xFFFFFFFF, 0xFF767676), 4.54, 0.01);
}

TEST_F(DemoLabels, EveryTextReadsOnWhatIsUnderIt) {
  view.Resize(1600, 2000);
  ASSERT_TRUE(ApplyRequest({.zone = "MainLoop", .level = kHighestLevel}, view));
  for (const bool dark : {false, true}) {
    view.options.dark = dark;
    const DrawList list = Paint(view);
    size_t texts = 0;
    for (const Layer& layer : list.layers) {
      for (const Text& text : layer.texts) {
        const float half = FontMetrics().WidthOf(text.text, text.font) / (text.align_right ? -2.0F : 2.0F);
        const Color under = ColorAt(list, layer, {text.at.x + half, text.at.y}, ThemeFor(dark));
        EXPECT_GE(ContrastOf(text.color, under), 4.5) << text.text << (dark ? ", dark" : ", light");
        ++texts;
      }
    }
    EXPECT_GT(texts, 60);
  }
}

TEST_F(DemoLabels, ABusyCpuStandsOutAndAnIdleOneDoesNot) {
  view.Resize(1600, 2000);
  view.SetLevel(kLowestLevel);
  view.Show({demo::kStallStart, demo::kStallStart + demo::kStallLength});
  const Placed place = PlaceOf(LaneKind::kIdle, "CPU 4");
  const Time busy = demo::kStallStart + demo::kWorkersReadied + 2500 * kUs;
  const Time idle = demo::kStallStart + demo::kLoaderReadied;
  for (const bool dark : {false, true}) {
    view.options.dark = dark;
    const DrawList list = Paint(view);
    const auto contrast_at = [&](Time ts) {
      const Theme& theme = ThemeFor(dark);
      return ContrastOf(ColorAt(list, list.layers.back(), {view.XOf(ts), place.box.middle()}, theme),
                        theme.background);
    };
    EXPECT_GT(contrast_at(busy), 2);
    EXPECT_LT(contrast_at(idle), 1.2);
  }
  EXPECT_EQ(TooltipAt(place, Item::kIdle, busy).title, "WorkerH1 (4212) ran on CPU 4, at priority 8");
  EXPECT_EQ(TooltipAt(place, Item::kIdle, idle).title, "CPU 4 was idle");
}

// In degrees; nothing for a grey.
std::optional<double> HueOf(Color color) {
  const auto channel = [&](int shift) { return static_cast<double>(color >> shift & 0xFF); };
  const double x = 2 * channel(16) - channel(8) - channel(0);
  const double y = std::sqrt(3.0) * (channel(8) - channel(0));
  if (std::hypot(x, y) < 40) return std::nullopt;
  return std::atan2(y, x) * 180 / std::numbers::pi;
}

TEST(Colours, ShowOnEveryLaneAndLeaveRedToWhatIsWrong) {
  for (const bool dark : {false, true}) {
    const Theme& theme = ThemeFor(dark);
    // What may be a pixel wide must meet WCAG's 3 for graphics. Bars have their size to help them.
    std::vector<std::pair<Color, double>> colors;
    for (const Color thin : {theme.picked, theme.selection, theme.preemption, theme.dense, kPagingColor,
                             kSignalColor, kHardwareInterruptColor, kDeferredInterruptColor, kDroppedColor})
      colors.emplace_back(thin, 3);
    for (const Color bar : {kWaitColor, kFlipColor}) colors.emplace_back(bar, 1.8);
    for (const Color bar : theme.cpus) colors.emplace_back(bar, 2);
    for (size_t index = 0; index < 16; ++index) colors.emplace_back(SeriesColor(index), 2);
    for (char name = 'a'; name <= 'z'; ++name) colors.emplace_back(ZoneColor({&name, 1}, theme), 1.6);
    for (const Tint tint : {Tint::kHardware, Tint::kFlips, Tint::kProcess, Tint::kPath, Tint::kFrames}) {
      const Color lane = theme.LaneBackground(tint);
      for (const auto& [color, least] : colors)
        EXPECT_GE(ContrastOf(color, lane), least) << std::hex << color << (dark ? ", dark" : ", light");
      for (const Color text : {theme.text, theme.faint_text, theme.alert})
        EXPECT_GE(ContrastOf(text, lane), 4.5) << std::hex << text;
      EXPECT_GE(ContrastOf(theme.faint_text, theme.HeadingBackground(tint)), 4.5);
    }
    EXPECT_LT(std::abs(HueOf(theme.alert).value()), 5);
    for (const auto& [color, least] : colors) {
      EXPECT_GT(std::abs(HueOf(color).value_or(180)), 20) << std::hex << color;
      EXPECT_GE(ContrastOf(ReadableOn(color), color), 4.5) << std::hex << color;
    }
  }
}

}  // namespace
}  // namespace stallscope::timeline

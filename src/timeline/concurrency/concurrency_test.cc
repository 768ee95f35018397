// The concurrency tables, lanes and pictures, on a story whose every time is known, and on real traces.
#include <fmt/core.h>

#include <random>

#include "report/concurrency_tables.h"
#include "report/concurrency_text.h"
#include "support/traces.h"
#include "timeline/concurrency/paint.h"

namespace stallscope::concurrency {
namespace {

using namespace stallscope::testing;
using builders::Leave;
using builders::Scenario;
using builders::Source;
using builders::System;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Pair;
namespace steps = builders::steps;

constexpr int32_t kMain = 100;
constexpr int32_t kWorker = 104;
constexpr int32_t kRival = 200;
constexpr int32_t kEditor = 300;

// Main meets one wait of each kind in 50 ms.
Scenario Story() {
  Scenario story(2);
  story.threads[kMain] = {kMain, "Main", "game"};
  story.threads[kWorker] = {kMain, "Worker", "game"};
  story.threads[kRival] = {kRival, "Rival", "rival", 12};
  story.threads[kEditor] = {kEditor, "Editor", "editor"};
  const auto interrupt = [&](int ms, Source source, int32_t wakes, uint32_t to_cpu, uint32_t id) {
    story.Add(ms * kMs - 10 * kUs, 0, steps::Interrupt{source, 20 * kUs, wakes, to_cpu, id});
  };
  story.Run({0, 10 * kMs}, 0, kMain, "start");
  story.Run({0, 20 * kMs}, 1, kWorker, "job");
  story.Add(15 * kMs, 1, steps::Wake{kMain, 0});
  story.Add(16 * kMs, 0, steps::Switch{kMain});
  story.Add(20 * kMs, 0, steps::Switch{kRival, Leave::kPreempted});
  story.Zone({20 * kMs, 22 * kMs}, 0, "rivalry");
  story.Add(21 * kMs, 0, steps::SubmitJob{1});
  story.Add(23 * kMs, 0, steps::Switch{0});
  interrupt(24, Source::kGpu, 0, 0, 1);
  story.Run({23 * kMs, 25 * kMs}, 1, kMain, {}, Leave::kSleeps);
  interrupt(30, Source::kTimer, kMain, 1, 0);
  story.Add(31 * kMs, 1, steps::Switch{kMain});
  story.Add(32 * kMs, 1, steps::ReadDisk{1});
  story.Add(32 * kMs, 1, steps::Switch{0, Leave::kBlocksInKernel});
  interrupt(36, Source::kDisk, kMain, 0, 1);
  story.Run({37 * kMs, 40 * kMs}, 0, kMain);
  story.Add(38 * kMs, 0, steps::SubmitJob{2});
  story.Add(39 * kMs, 0, steps::SubmitJob{3});
  interrupt(42, Source::kGpu, 0, 0, 2);
  interrupt(45, Source::kGpu, kMain, 0, 3);
  story.Run({46 * kMs, 50 * kMs}, 0, kMain);
  story.Run({48 * kMs, 50 * kMs}, 1, kEditor, "typing");
  return story;
}

std::shared_ptr<const Activity> ActivityOf(const TracePtr& trace, const std::string& key) {
  const std::vector<Subject> subjects = ListSubjects(*trace);
  return BuildActivity(trace,
                       subjects.at(std::ranges::find(subjects, key, &Subject::key) - subjects.begin()));
}

// The named columns of each row, parted by blanks. Lengths are in milliseconds.
std::vector<std::string> Rows(const Report& report, const std::vector<std::string>& keys) {
  std::vector<std::string> rows;
  for (const Report::Row& row : report.rows) {
    std::string text;
    for (const std::string& key : keys) {
      const size_t column =
          std::ranges::find(report.columns, key, &Report::Column::key) - report.columns.begin();
      const Cell& cell = row.cells.at(column);
      const double unit = report.columns[column].unit == Report::Unit::kDuration ? 1e6 : 1;
      std::string value = "-";
      if (const auto* number = std::get_if<int64_t>(&cell))
        value = fmt::format("{:g}", static_cast<double>(*number) / unit);
      if (const auto* ratio = std::get_if<double>(&cell)) value = fmt::format("{:g}", *ratio);
      if (const auto* words = std::get_if<std::string>(&cell)) value = *words;
      text += (text.empty() ? "" : " ") + value;
    }
    rows.push_back(text);
  }
  return rows;
}

class Concurrency : public ::testing::TestWithParam<System> {
 protected:
  void Load(const Scenario& story) {
    trace = std::const_pointer_cast<Trace>(Import(story.Write(GetParam())));
    main = *trace->FindThread(kMain, 0);
    origin = trace->zones.LevelsOf(main)[0][0].range.start;
    activity = ActivityOf(trace, "process:100");
  }
  void SetUp() override { Load(Story()); }

  TimeRange Ms(int from, int to) const { return {origin + from * kMs, origin + to * kMs}; }
  Scope MainIn(int from, int to) const { return {activity, Ms(from, to), {main}}; }

  // Of functions in the system's library or, if they start with "my", in the program. Innermost first.
  StackId StackOf(const std::vector<std::string>& functions) {
    constexpr uint64_t kBases[] = {0x10000, 0x20000};
    if (tables.empty()) {
      for (const char* path : {"/usr/lib/system.so", "/opt/game"}) {
        tables.push_back(trace->symbol_tables.Add({}));
        trace->images.push_back({.process = trace->threads[main].process,
                                 .base = kBases[tables.size() - 1],
                                 .size = 0x10000,
                                 .path = trace->strings.Intern(path),
                                 .symbols = tables.back()});
      }
    }
    std::vector<uint64_t> addresses;
    for (const std::string& function : functions) {
      const bool is_own = function.starts_with("my");
      std::vector<Symbol>& symbols = trace->symbol_tables[tables[is_own ? 1 : 0]];
      symbols.push_back({symbols.size(), 1, trace->strings.Intern(function.substr(is_own ? 2 : 0))});
      addresses.push_back(kBases[is_own ? 1 : 0] + symbols.back().file_offset);
    }
    return trace->stacks.Intern(addresses);
  }

  // As each system would have taken them for the wait from 10 to 15 ms.
  void AddStacks(const std::vector<std::string>& blocked) {
    using enum StackWalk::Taken;
    const ThreadId worker = *trace->FindThread(kWorker, 0);
    const StackId waking = StackOf({"wake", "myFinish"});
    const StackId stray = StackOf({"myElsewhere"});
    if (GetParam() == System::kWindows) {
      trace->stack_walks = {{origin + 15 * kMs - kUs, worker, stray},
                            {origin + 15 * kMs, worker, waking},
                            {origin + 16 * kMs, main, StackOf(blocked)}};
    } else {
      trace->stack_walks = {{origin + 10 * kMs, main, stray, 0, kAtWaking},
                            {origin + 10 * kMs + kUs, main, StackOf(blocked), 0, kAtSwitchOut},
                            {origin + 15 * kMs - 9 * kUs, worker, stray, 1, kAtWaking},
                            {origin + 15 * kMs + kUs, worker, waking, 1, kAtWaking}};
    }
    activity = ActivityOf(trace, "process:100");
  }

  std::shared_ptr<Trace> trace;
  ThreadId main{};
  Time origin = 0;
  std::shared_ptr<const Activity> activity;
  std::vector<SymbolTableId> tables;
};
INSTANTIATE_TEST_SUITE_P(Systems, Concurrency, ::testing::Values(System::kWindows, System::kLinux));

TEST(Strip, TotalsOfManyCoresDoNotWrapAround) {
  concurrency::Strip::Totals core;
  core.by_kind.fill(kMaxTime);
  concurrency::Strip::Totals all;
  for (int count = 0; count < 5; ++count) all += core;
  EXPECT_GE(all[0], kMaxTime);
  EXPECT_GE(all.Sum(), all[0]);
}

TEST_P(Concurrency, TellsEachWaitByItsCause) {
  EXPECT_THAT(Rows(ReportSegments(MainIn(0, 50), {}), {"state", "dur", "waker_tid", "preemptor_tid"}),
              ElementsAre("execution 10 - -", "synchronization 5 104 -", "ready 1 104 -", "execution 4 - -",
                          "preemption 3 - 200", "execution 2 - -", "sleep 5 - -", "ready 1 - -",
                          "execution 1 - -", "io 4 - -", "ready 1 - -", "execution 3 - -", "gpu 5 - -",
                          "ready 1 - -", "execution 4 - -"));
  EXPECT_THAT(Rows(ReportStates(MainIn(8, 18)), {"state", "ns", "percent"}),
              AllOf(Contains("execution 4 40"), Contains("synchronization 5 50"), Contains("ready 1 10"),
                    Contains("unknown 0 0")));
  EXPECT_THAT(Rows(ReportThreads(MainIn(0, 50)), {"thread", "execution_ns", "sleep_ns", "io_ns", "ready_ns"}),
              ElementsAre("Main 24 5 4 4"));
  EXPECT_THAT(Rows(ReportProfile(MainIn(0, 50), {State::kPreemption}), {"depth", "count", "ns"}),
              ElementsAre("0 1 3", "1 1 3"));
  EXPECT_THAT(Rows(ReportDiskOperations(MainIn(0, 50)), {"thread", "kind", "bytes", "ns"}),
              ElementsAre("Main read 4096 4"));
}

TEST_P(Concurrency, DoesNotGuessWhereEventsWereLost) {
  Scenario story = Story();
  story.Add(26 * kMs, 0, steps::Switch{kRival});
  story.Add(27 * kMs, 0, steps::Lose{5});
  story.Add(28 * kMs, 0, steps::Switch{0});
  Load(story);
  ASSERT_TRUE(OverlapsAny(trace->scheduling.gaps, Ms(26, 27)));
  const Report report = ReportSegments(MainIn(26, 27), {});
  EXPECT_THAT(Rows(report, {"state", "why"}), ElementsAre("unknown events were lost here"));
  EXPECT_EQ(activity->CoresWithin(Ms(26, 27))[User::kUnknown], kMs);
}

TEST_P(Concurrency, CountsCoresEnginesAndMoves) {
  EXPECT_THAT(
      Rows(ReportUtilization(MainIn(0, 50), 5),
           {"process_cores", "other_cores", "idle_cores", "process_engines", "other_engines"}),
      ElementsAre("2 0 0 0 0", "1.4 0 0.6 0 0", "0.2 0.3 1.5 0 0.3", "0.4 0 1.6 0.2 0", "0.4 0.2 1.4 0.5 0"));
  EXPECT_THAT(Rows(ReportCores({activity, Ms(0, 50), activity->subject.threads}),
                   {"thread", "cross_core_switches", "switches"}),
              ElementsAre("Main 2 6", "Worker 0 1"));
  EXPECT_THAT(Rows(ReportCores(MainIn(30, 40)), {"cross_core_percent"}), ElementsAre("50"));
  EXPECT_THAT(Rows(ReportGpuJobs(MainIn(0, 50)), {"hardware_queue_ns", "waiting_ns", "processing_ns"}),
              ElementsAre("4 0 4", "6 3 3"));
}

TEST_P(Concurrency, SaysWhyTheGpuPaneIsEmpty) {
  EXPECT_EQ(WhyNoGpuActivity(*activity, Ms(0, 50)), "");
  EXPECT_THAT(WhyNoGpuActivity(*activity, Ms(0, 10)), HasSubstr("Nothing ran on the GPU in this range"));
  EXPECT_THAT(WhyNoGpuActivity(*activity, Ms(20, 30)), HasSubstr("Only other processes"));
  EXPECT_THAT(WhyNoGpuActivity(*ActivityOf(trace, "process:300"), Ms(0, 50)), HasSubstr("submitted nothing"));
  Scenario without_gpu(1);
  without_gpu.threads[kMain] = {kMain, "Main", "game"};
  without_gpu.Run({0, kMs}, 0, kMain, "start");
  Load(without_gpu);
  EXPECT_THAT(WhyNoGpuActivity(*activity, kAllTime), HasSubstr(trace->FindMissing(Data::kGpuJobs)->fix));
}

TEST_P(Concurrency, StartsWithTheRecordedProgram) {
  const std::vector<Subject> subjects = ListSubjects(*trace);
  EXPECT_EQ(subjects[LikeliestSubject(*trace, subjects)].key, "process:100");
  trace->info.target_pid = kEditor;
  EXPECT_EQ(subjects[LikeliestSubject(*trace, subjects)].key, "process:300");
}

TEST_P(Concurrency, ReadsTheBlockingCallFromTheStack) {
  const auto wait_with = [&](const std::vector<std::string>& stack) {
    AddStacks(stack);
    return Rows(ReportSegments(MainIn(11, 12), {}), {"state", "call"}).at(0);
  };
  EXPECT_EQ(wait_with({"schedule", "pipe_read.isra.0", "myLoad"}), "io system.so!pipe_read.isra.0");
  EXPECT_EQ(wait_with({"NtWaitForMultipleObjects", "x", "MsgWaitForMultipleObjects"}),
            "ui system.so!MsgWaitForMultipleObjects");
  EXPECT_EQ(wait_with({"io_schedule", "x", "filemap_fault"}), "memory system.so!filemap_fault");
  // Neither a caller far out nor a function of the program's own decides.
  EXPECT_EQ(wait_with({"_WaitOnAddress@16", "myA", "myB", "x", "x", "GetMessageW"}),
            "synchronization system.so!_WaitOnAddress@16");
  EXPECT_EQ(wait_with({"mySleep"}), "synchronization -");

  AddStacks({"schedule", "futex_wait", "myJoin", "start"});
  EXPECT_THAT(Rows(ReportSegments(MainIn(11, 12), {}), {"unblocking_stack"}),
              ElementsAre("system.so!wake < game!Finish"));
  EXPECT_THAT(Rows(ReportProfile(MainIn(0, 50), {State::kSynchronization, 2, true}),
                   {"depth", "name", "exclusive_ns"}),
              ElementsAre("0 game!Join 0", "1 system.so!futex_wait 5"));
}

TEST_P(Concurrency, ProfilesSamplesAndReducesNoise) {
  const StackId hot = StackOf({"myHot", "myMain"});
  const StackId cold = StackOf({"myCold", "myMain"});
  for (int ms = 0; ms < 10; ++ms)
    trace->samples.push_back({origin + ms * kMs, 0, main, ms == 4 ? cold : hot});
  EXPECT_THAT(Rows(ReportProfile(MainIn(0, 50), {}), {"name", "count", "percent"}),
              ElementsAre("game!Main 10 100", "game!Hot 9 90", "game!Cold 1 10"));
  EXPECT_EQ(ReportProfile(MainIn(0, 50), {.noise_percent = 11}).rows.size(), 2);
  EXPECT_EQ(NearestSample(*trace, main, Ms(0, 10), origin + 4400 * kUs)->stack, cold);
  EXPECT_EQ(NearestSample(*trace, main, Ms(16, 20), origin + 16 * kMs), nullptr);
}

TEST_P(Concurrency, ArrangesLanesAndRestoresThem) {
  const auto channels = BuildChannels(activity);
  const auto keys = [](const Board& board) {
    std::string text;
    for (const size_t lane : board.Shown())
      text += board[lane].key.substr(0, board[lane].thread ? 10 : 3) + " ";
    return text;
  };
  Board board(channels);
  EXPECT_EQ(keys(board), "gpu dis thread:100 thread:104 ");
  EXPECT_EQ(board.Save(), Arrangement{});
  board.SortThreads(State::kExecution, Ms(0, 20));
  EXPECT_EQ(keys(board), "gpu dis thread:104 thread:100 ");
  board.Select(*board.LaneOf(main), Board::Selecting::kOnly);
  board.MoveSelected(true);
  board.MoveSelected(true);
  EXPECT_EQ(keys(board), "gpu thread:100 dis thread:104 ");
  board.PinSelected(true);
  board.Select(0, Board::Selecting::kOnly);
  board.Select(1, Board::Selecting::kThrough);
  board.HideSelected();
  EXPECT_EQ(keys(board), "thread:100 thread:104 ");
  Arrangement saved = board.Save();
  saved.order.insert(saved.order.begin(), "thread:999");
  Board restored(channels, saved);
  restored.ShowAll();
  EXPECT_EQ(keys(restored), "thread:100 gpu dis thread:104 ");
  const BoardLayout layout = restored.Arrange(100, 99);
  ASSERT_EQ(layout.rows.size(), 2);  // The pinned lane stays, over the last.
  EXPECT_EQ(restored[layout.rows[0].lane].key + restored[layout.rows[1].lane].key, "thread:100thread:104");
}

TEST_P(Concurrency, PaintsAndPicksAWait) {
  const Board board(BuildChannels(activity));
  const BoardLayout layout = board.Arrange(400, 0);
  const timeline::Axis axis{Ms(0, 50), 100, 600};
  const float y = layout.Find(*board.LaneOf(main))->top + kStripHeight / 2;
  const std::optional<Pick> pick = PickAt(board, layout, axis, {220, y});
  ASSERT_TRUE(pick);
  EXPECT_THAT(ThreadsTooltip(board, layout, axis, {220, y}).rows,
              Contains(Pair("Delay", FormatDuration(5 * kMs))));
  const timeline::View view(timeline::BuildTimeline(trace));
  const timeline::Hit hit = std::get<timeline::Hit>(SubjectOf(view, board, *pick).value().what);
  EXPECT_EQ(hit.item, timeline::Item::kWait);
  EXPECT_EQ(timeline::RangeOfWait(*trace, static_cast<ThreadId>(hit.place.lane->id), hit.id), Ms(10, 16));

  timeline::Layer layer{{0, 0, 700, 400}};
  const timeline::FontMetrics metrics;
  timeline::Canvas canvas(layer, metrics, 2);
  const timeline::Theme& theme = timeline::ThemeFor(false);
  PaintThreads(board, layout, {}, axis, theme, canvas);
  std::vector<std::pair<float, float>> waits;
  for (const timeline::Rect& rect : layer.rects) {
    if (rect.color == ColorOf(State::kSynchronization, theme) && rect.box.Contains({rect.box.left, y}))
      waits.emplace_back(rect.box.left, rect.box.right);
  }
  EXPECT_THAT(waits, ElementsAre(Pair(200, 250)));
}

TEST(Strip, SumsAsCountingWould) {
  std::mt19937 random(1);
  Strip strip(7);
  std::vector<uint8_t> kinds;  // Of each nanosecond.
  for (int segment = 0; segment < 1000; ++segment) {
    const auto kind = static_cast<uint8_t>(random() % 3 * 4);
    kinds.resize(kinds.size() + random() % 9, kind);
    const Time until = 7 + static_cast<Time>(kinds.size());
    segment % 2 == 0 ? strip.Extend(until, kind) : void(strip.Add(until, kind));
  }
  Strip::Reader reader(strip, 0);
  for (Time from = 0; from < strip.range().end + 500;) {
    const Time to = from + static_cast<Time>(random() % 2 == 0 ? random() % 5 : random() % 400);
    Strip::Totals counted;
    for (Time ts = std::max<Time>(from, 7); ts < std::min(to, strip.range().end); ++ts)
      ++counted.by_kind[kinds[ts - 7]];
    ASSERT_EQ(reader.Take(to).by_kind, counted.by_kind);
    ASSERT_EQ(strip.Within({from, to}).by_kind, counted.by_kind);
    from = to;
  }
}

TEST(Strip, PaintsByThePixelAndKeepsOneShortRunVisible) {
  Strip strip;
  for (Time ts = 1; ts <= 200'000; ++ts)
    strip.Add(ts * 100, ts == 100'100 ? State::kExecution : (ts % 3 == 0 ? State::kSleep : State::kIo));
  timeline::Layer layer{{0, 0, 500, 20}};
  const timeline::FontMetrics metrics;
  timeline::Canvas canvas(layer, metrics, 1);
  PaintStrip(strip, {{1, 2, 3, 4}}, {strip.range(), 0, 500}, 0, 20, canvas);
  EXPECT_LE(layer.rects.size(), 3 * 500);
  std::erase_if(layer.rects, [](const timeline::Rect& rect) { return rect.color != 1; });
  ASSERT_EQ(layer.rects.size(), 1);
  EXPECT_EQ(layer.rects[0].box.left, 250);
}

// The figures are those of the traces' .facts.json, which other readers gave.
TEST(RealConcurrency, AgreesWithOtherReaders) {
  SKIP_WITHOUT_SHARED_FILES();
  const auto powerpoint =
      ActivityOf(Open({SharedPath("traces/etl/powerpoint-cswitch-win7.etl")}), "process:5100");
  EXPECT_NEAR(static_cast<double>(powerpoint->CoresWithin(kAllTime)[User::kSubject]) / kMs, 8752.107, 0.01);
  EXPECT_NEAR(static_cast<double>(powerpoint->CoresWithin(kAllTime)[User::kSystem]) / kMs, 403.942, 4);
  size_t switch_ins = 0;
  for (const ThreadActivity& thread : powerpoint->threads) switch_ins += thread.switch_ins.size();
  EXPECT_EQ(switch_ins, 1021);

  const auto render =
      ActivityOf(Open({SharedPath("traces/tracedat/amdgpu-steamvr-sched.dat")}), "process:25118");
  EXPECT_EQ(render->EnginesWithin(kAllTime)[User::kSubject], 1084214850);
  EXPECT_EQ(ReportGpuJobs({render, kAllTime}).rows.size(), 426);
  // With no wake-ups, nothing tells why it waited.
  const Strip::Totals states = render->Of(*render->trace->FindThread(25155, 0)).states.Within(kAllTime);
  EXPECT_EQ(states[State::kExecution] + states[State::kPreemption] + states[State::kUnknown], states.Sum());
}

TEST(ConcurrencyCommand, PrintsEachTable) {
  const ScratchFolder scratch;
  const std::string file = scratch.Write("story.etl", Story().Write(System::kWindows));
  const auto run = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {BuiltPath("stallscope"), "concurrency", file});
    return RunProgram(words);
  };
  EXPECT_EQ(run({"--table", "cores", "--tid", "100", "--format", "csv"}).out,
            "thread,tid,cross_core_switches,switches,cross_core_percent,execution_ns\nMain,100,2,6,33.3333,"
            "24000000\n");
  const std::pair<const char*, const char*> expected[] = {
      {"processes", R"("name":"rival","threads":1,"cpu_ns":3000000,"gpu_ns":3000000)"},
      {"utilization", R"("process_cores":2.0)"},
      {"states", R"("state":"preemption","title":"Preemption","ns":3000000)"},
      {"threads", R"("thread":"Worker","tid":104,"execution_ns":20000000)"},
      {"segments", R"("why":"preempted by Rival")"},
      {"gpu", R"("waiting_ns":3000000)"},
      {"disk", R"("bytes":4096)"}};
  for (const auto& [table, part] : expected)
    EXPECT_THAT(run({"--table", table, "--json"}).out, HasSubstr(part));
  EXPECT_THAT(run({"--table", "profile", "--state", "sleep"}).out, HasSubstr("Wait reason: DelayExecution"));

  const ProgramRun empty = run({"--table", "gpu", "--pid", "300", "--json"});
  EXPECT_EQ(empty.out, "[]\n");
  EXPECT_THAT(empty.err, HasSubstr("submitted nothing to the GPU"));
  const ProgramRun absent = run({"--pid", "7"});
  EXPECT_EQ(absent.status, 1);
  EXPECT_THAT(absent.out, IsEmpty());
  EXPECT_EQ(run({"--tid", "main"}).status, 2);
  EXPECT_EQ(run({"--table", "utilization", "--buckets", "0"}).status, 2);
}

}  // namespace
}  // namespace stallscope::concurrency

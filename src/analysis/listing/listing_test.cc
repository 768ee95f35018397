#include <fmt/core.h>

#include <random>

#include "analysis/basics/event_cursor.h"
#include "analysis/listing/event_filter.h"
#include "analysis/listing/event_text.h"
#include "analysis/listing/field_cache.h"
#include "analysis/listing/glitches.h"
#include "analysis/listing/row_set.h"
#include "builders/frame_loop.h"
#include "support/traces.h"

namespace stallscope::listing {
namespace {

using namespace stallscope::testing;
using builders::ByteWriter;
using builders::System;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;
namespace steps = builders::steps;

std::vector<uint32_t> Rows(const EventIndex& index, EventFilter filter,
                           const std::vector<std::string>& conditions = {}) {
  for (const std::string& text : conditions) filter.conditions.push_back(*ParseCondition(text));
  return FilterEvents(index, filter).value();
}

TEST(Conditions, TestEachKindOfValue) {
  const Field::Group pair{{{"x", int64_t{3}}, {"y", std::string("Left")}}};
  const Fields fields{{"small", int64_t{-2}},
                      {"handle", Field::Address{0xFFFF'8000'0000'0001}},
                      {"real", 1.5},
                      {"flag", true},
                      {"kind", uint64_t{4}, "Wait"},
                      {"text", std::string("a=<b>")},
                      {"list", Field::Group{{{"", uint64_t{1}}, {"", uint64_t{9}}}, true}},
                      {"point", pair},
                      {"points", Field::Group{{{"", pair}}, true}}};
  const auto holds = [&](const char* text) { return AllHold({*ParseCondition(text)}, fields); };
  for (const char* text : {"small=-2",
                           "SMALL<0",
                           "small>=-2",
                           "small>-2.5",
                           "small<0xffffffffffffffff",
                           "handle=0xFFFF800000000001",
                           "handle>0xffff800000000000",
                           "handle>-1",
                           "real=1.50",
                           "real<=2",
                           "flag=true",
                           "flag=1",
                           "kind=Wait",
                           "kind=4",
                           "kind~wai",
                           "text=a=<b>",
                           "text!~c",
                           "list=9",
                           "list!=2",
                           "list>8",
                           "point.x=3",
                           "points.y=Left",
                           "*=Left",
                           "*=9"})
    EXPECT_TRUE(holds(text)) << text;
  for (const char* text :
       {"small>0", "small=2", "handle=0xffff800000000000", "real>1.5", "kind=wait", "text>0", "list!=9",
        "point=0", "point.z=3", "absent!=1", "absent!~x", "*=77", "*!=9"})
    EXPECT_FALSE(holds(text)) << text;
  EXPECT_THAT(FieldNamesOf({fields.begin() + 6, fields.end()}),
              ElementsAre("list", "point", "point.x", "point.y", "points", "points.x", "points.y"));
}

TEST(Conditions, SayWhatIsWrongWithThem) {
  EXPECT_THAT(ParseCondition("size").error().message, HasSubstr("FIELD=VALUE"));
  EXPECT_THAT(ParseCondition("=1").error().message, HasSubstr("name a field"));
  EXPECT_THAT(ParseCondition("size>=big").error().message, StartsWith(">= needs a number"));
}

TEST(RowSet, AgreesWithAPlainSet) {
  std::mt19937 random(1);
  RowSet runs;
  std::set<uint32_t> plain;
  for (int step = 0; step < 1000; ++step) {
    const auto row = static_cast<uint32_t>(random() % 60);
    const auto end = static_cast<uint32_t>(row + random() % 5);
    if (step % 4 == 0) {
      runs.Add(row, end);
      for (uint32_t each = row; each < end; ++each) plain.insert(each);
    } else {
      ASSERT_EQ(runs.Contains(row), plain.erase(row) == 1);
      runs.Remove(row);
    }
    std::vector<uint32_t> listed;
    runs.ForEach([&](uint32_t each) { listed.push_back(each); });
    ASSERT_EQ(listed, std::vector(plain.begin(), plain.end()));
    ASSERT_EQ(runs.size(), plain.size());
  }
  EXPECT_EQ(CarryOver({1, 4}, {10, 20, 30, 40}, {5, 10, 15, 20, 40, 50}), RowSet(3, 5));
}

// Event n is at n µs, on CPU n % 2, by thread 100 + n % 3, with the fields irq = n % 7 and ret = n.
TEST(EventFilter, FindsTheRowsOfSeveralChunksWithAndWithoutKeptValues) {
  constexpr uint32_t kEvents = 66'000;
  builders::TraceDatWriter writer({.cpus = 2});
  for (const char* name : {"tick", "tock"}) writer.Define("test", name, "irq:s32 ret:s32");
  for (uint32_t n = 0; n < kEvents; ++n)
    writer.Add({kSecond + n * kUs, n % 2, static_cast<int32_t>(100 + n % 3)}, n % 5 == 0 ? "tock" : "tick",
               {n % 7, n});
  const TracePtr trace = Import(writer.Finish());
  const auto index = BuildEventIndex(trace);
  const auto those = [](const auto& passes) {
    std::vector<uint32_t> rows;
    for (uint32_t n = 0; n < kEvents; ++n) {
      if (passes(n)) rows.push_back(n);
    }
    return rows;
  };
  static_assert(kEvents > 2 * kChunkRows);
  ASSERT_EQ(index->size(), kEvents);
  EXPECT_EQ(Rows(*index, {.kinds = {{1}}, .tid = 101}), those([](uint32_t n) { return n % 15 == 10; }));
  EXPECT_EQ(Rows(*index, {.hidden = {"test/tick"}}), those([](uint32_t n) { return n % 5 == 0; }));
  EXPECT_THAT(Rows(*index, {.range = {kSecond + 65'535 * kUs, kSecond + 65'537 * kUs}}),
              ElementsAre(65'535, 65'536));
  EXPECT_THAT(Rows(*index, {.kinds = std::vector<uint32_t>()}), IsEmpty());
  // The first reads a third of the field, the second the rest, and the third none of it.
  EXPECT_EQ(Rows(*index, {.tid = 100}, {"irq=2"}), those([](uint32_t n) { return n % 21 == 9; }));
  EXPECT_EQ(Rows(*index, {}, {"irq>4"}), those([](uint32_t n) { return n % 7 > 4; }));
  EXPECT_EQ(Rows(*index, {}, {"IRQ!=0"}), those([](uint32_t n) { return n % 7 != 0; }));
  // This field has more values than are kept.
  EXPECT_THAT(Rows(*index, {}, {"ret>=40000", "ret<40002"}), ElementsAre(40'000, 40'001));
  EXPECT_THAT(Rows(*index, {}, {"*=65900"}), ElementsAre(65'900));

  const std::vector<uint32_t> all = those([](uint32_t n) { return n % 7 == 1; });
  FilterEvents(*index, {.conditions = {*ParseCondition("irq=1")}}, {},
               [&](const std::vector<uint32_t>& so_far) {
                 ASSERT_LT(so_far.size(), all.size());
                 EXPECT_TRUE(std::equal(so_far.begin(), so_far.end(), all.begin()));
               });

  const auto stop = [](double) { return false; };
  EXPECT_EQ(BuildEventIndex(trace, stop), nullptr);
  EXPECT_EQ(FilterEvents(*index, {}, stop), std::nullopt);
}

TEST(EventIndex, TheFirstEventsOfARangeAreAStretchOfTheWhole) {
  constexpr uint32_t kEvents = 12'000;
  builders::EtlWriter writer;
  for (uint32_t number = 0; number < kEvents; ++number)  // Two at a time.
    writer.Event({kMs + number / 2 * kUs, 0, 8, 4}, {.provider = builders::kDxgKrnlGuid, .id = 103},
                 ByteWriter().U32(number));
  const TracePtr trace = Import(writer.Finish());
  const auto whole = BuildEventIndex(trace);
  const auto first = IndexFirstEvents(trace, {kMs + 100 * kUs, kMaxTime});
  ASSERT_GT(first->size(), 1000);
  ASSERT_LT(first->size(), kEvents - 200);
  for (const uint32_t row : {0U, 1U, first->size() - 1}) {
    EXPECT_EQ(first->Decode(row).at(0).Number(), 200 + row);
    EXPECT_EQ(whole->Find(first->KeyOf(row)), 1 + 200 + row);  // The file's header comes first.
  }
  EXPECT_EQ(IndexFirstEvents(trace, {kMs, kMs + 5 * kUs})->size(), 10);
}

TEST(EventText, TheNamesOfFlagsAccountForEveryBit) {
  builders::EtlWriter writer;
  for (const uint32_t flags : {0x5, 0x1081, 0x80}) {  // Bits 0 and 2 are Blt and Flip; 7 and 12 have no name.
    writer.Event({kMs, 0, 8, 4}, {.provider = builders::kDxgKrnlGuid, .id = 184},
                 ByteWriter().U32(0).U64(0).U32(0).U32(flags));
  }
  const auto index = BuildEventIndex(Import(writer.Finish()));
  EXPECT_EQ(ValueText(index->Decode(1).back()), "0x5 (Blt|Flip)");
  EXPECT_EQ(ValueText(index->Decode(2).back()), "0x1081 (Blt|0x1080)");
  EXPECT_EQ(ValueText(index->Decode(3).back()), "0x80");
}

TEST(EventIndex, TellsFunctionsAndEventsOfOneTimeApart) {
  builders::EtlWriter writer;
  for (const uint32_t function : {4013, 7, 4013}) {
    for (const uint16_t id : {105, 106})
      writer.Event({kMs, 0, 8, 4}, {.provider = builders::kDxgKrnlGuid, .id = id},
                   ByteWriter().U32(function));
  }
  const auto index = BuildEventIndex(Import(writer.Finish()));
  EXPECT_EQ(ListedNameOf(*index, 1), "DpiDpcForIsr (Profiler/Start)");
  EXPECT_EQ(ListedNameOf(*index, 3), "Function 7 (Profiler/Start)");
  EXPECT_THAT(Rows(*index, {.pid = 4, .tid = 8, .hidden = {BagNameOf(*index, index->TagOf(1))}}),
              ElementsAre(3, 4));
  for (uint32_t row = 0; row < index->size(); ++row) {
    EXPECT_EQ(index->Find(index->KeyOf(row)), row);
    EXPECT_EQ(index->Find(index->EventAt(row)), row);
  }
  EXPECT_EQ(index->Find(EventKey{kMs, 0, 8, 105, 3}), std::nullopt);
  // Each record is a header of 80 bytes and one number.
  EXPECT_THAT(
      StatisticsOf(*index).rows[1],
      ElementsAre(Cell("Microsoft-Windows-DxgKrnl"), Cell("Profiler/Start"), Cell(builders::kDxgKrnlGuid),
                  Cell(int64_t{105}), Cell(int64_t{3}), Cell(int64_t{3 * 84}), Cell(kMs), Cell(kMs)));
}

TEST(EventIndex, NamesFtracesFunctionsByTheKernelsSymbols) {
  builders::TraceDatWriter writer;
  writer.kernel_symbols = "71000000 t schedule\n";
  writer.Define("ftrace", "function", "ip:long parent_ip:long");
  writer.Define("ftrace", "funcgraph_entry", "func:long depth:s32");
  writer.Add({kMs}, "function", {0x7100'0004, 0});
  writer.Add({2 * kMs}, "funcgraph_entry", {0x7100'0004, 0});
  const auto index = BuildEventIndex(Import(writer.Finish()));
  EXPECT_EQ(ListedNameOf(*index, 0), "schedule (function)");
  EXPECT_EQ(ListedNameOf(*index, 1), "Function 0x71000004 (funcgraph_entry)");
}

TEST(EventIndex, HasTheEventsOfRealTracesInTheCursorsOrder) {
  SKIP_WITHOUT_SHARED_FILES();
  for (const auto& [name, events] :
       {std::pair("traces/etl/steamvr-gpu-win10.etl", 211'035U),
        std::pair("traces/tracedat/amdgpu-steamvr-sched-v7-zstd.dat", 53'507U)}) {
    const auto index = BuildEventIndex(Open({SharedPath(name)}));
    ASSERT_EQ(index->size(), events);
    const auto whole = [](const Event& event) {
      return std::tuple(event.ts, event.type, event.pid, event.tid, event.block, event.offset, event.size,
                        event.cpu);
    };
    EventCursor cursor(*index->trace, kAllTime);
    for (uint32_t row = 0; row < events; ++row)
      ASSERT_TRUE(whole(index->EventAt(row)) == whole(*cursor.Next())) << row;
  }
}

// "KIND MICROSECONDS LENGTH", the times counted from `origin`.
std::vector<std::string> GlitchesOf(const Trace& trace, Time origin) {
  std::vector<std::string> texts;
  for (const Glitch& glitch : FindGlitches(trace, *FindFrames(trace, {}))) {
    texts.push_back(fmt::format("{} {} {} {}", glitch.severity(), NameOf(glitch.kind),
                                (glitch.ts - origin) / kUs, glitch.length.value_or(0) / kUs));
  }
  return texts;
}

class Glitches : public ::testing::TestWithParam<System> {};
INSTANTIATE_TEST_SUITE_P(Both, Glitches, ::testing::Values(System::kWindows, System::kLinux));

TEST_P(Glitches, AreWhatWasPlantedAndNotWhatStaysUnderTheLimits) {
  using builders::Source;
  builders::Scenario scenario(2);
  scenario.threads[104] = {100, "Main", "game"};
  scenario.threads[108] = {100, "Other", "game"};
  const auto at = [](Time ms) { return kSecond + ms * kMs; };
  scenario.Run({at(0), at(4000)}, 0, 104);
  scenario.Add(at(10), 1, steps::Interrupt{Source::kNetwork, 900 * kUs});
  scenario.Add(at(20), 1, steps::Interrupt{Source::kNetwork, 2 * kMs});
  const auto wait = [&](Time from, Time to, const builders::Step::What& start, Source source, uint32_t id) {
    scenario.Add(at(from), 0, start);
    scenario.Add(at(to) - 10 * kUs, 1, steps::Interrupt{.source = source, .length = 20 * kUs, .id = id});
  };
  wait(100, 190, steps::ReadDisk{1}, Source::kDisk, 1);
  wait(200, 350, steps::ReadDisk{2}, Source::kDisk, 2);
  wait(400, 490, steps::SubmitJob{1}, Source::kGpu, 1);
  wait(500, 620, steps::SubmitJob{2}, Source::kGpu, 2);
  wait(700, 3200, steps::SubmitJob{3}, Source::kGpu, 3);
  scenario.Run({at(3300), at(3310)}, 1, 108);
  scenario.Add(at(3400), 1, steps::Switch{.next = 108, .recorded = false});
  scenario.Add(at(3410), 1, steps::Switch{0});
  scenario.Add(at(3500), 1, steps::Lose{5});
  scenario.Run({at(3600), at(3610)}, 1, 108);
  std::vector<std::string> expected{"warning long_interrupt 20000 2000",  "warning slow_disk 200000 150000",
                                    "warning long_gpu_job 500000 120000", "error gpu_hang 700000 2500000",
                                    "error lost_events 3410000 190000",   "error broken_switch 3410000 0"};
  // In an ETL that has lost events, a switch that is missing was one of them.
  if (GetParam() == System::kWindows)
    expected = {"warning long_dpc 20000 2000", expected[1], expected[2], expected[3],
                "error lost_events 3310000 290000"};
  EXPECT_EQ(GlitchesOf(*Import(scenario.Write(GetParam())), kSecond), expected);
}

TEST_P(Glitches, AGpuJobThatNeverEndsIsAHang) {
  namespace steps = builders::steps;
  for (const Duration left : {kSecond, 3 * kSecond}) {
    builders::Scenario scenario(2);
    scenario.threads[104] = {100, "Main", "game"};
    scenario.Run({kSecond, kSecond + 100 * kMs + left}, 0, 104);
    scenario.Add(kSecond + 10 * kMs, 0, steps::SubmitJob{1});
    scenario.Add(kSecond + 20 * kMs, 1,
                 steps::Interrupt{.source = builders::Source::kGpu, .length = 20 * kUs, .id = 1});
    scenario.Add(kSecond + 100 * kMs, 0, steps::SubmitJob{2});
    scenario.Add(kSecond + 110 * kMs, 0, steps::SubmitJob{3});
    const std::vector<std::string> glitches = GlitchesOf(*Import(scenario.Write(GetParam())), kSecond);
    if (left == kSecond) {
      EXPECT_THAT(glitches, ElementsAre());
    } else {
      EXPECT_THAT(glitches, ElementsAre(::testing::StartsWith("error gpu_hang 100000 300")));
    }
  }
}

TEST_P(Glitches, ALateFrameIsAnErrorWhereItWasShown) {
  builders::FrameLoop loop{.extra_cpu = {{20, 15 * kMs}}};
  const TracePtr trace = Import(loop.Play().Write(GetParam()));
  EXPECT_THAT(GlitchesOf(*trace, loop.shown[20]), ElementsAre("error late_frame 0 33333"));
}

TEST(Glitch, ADpcIsNotChargedForTheInterruptInsideIt) {
  builders::EtlWriter writer;
  const auto log = [&](uint8_t opcode, TimeRange range) {
    writer.Kernel({range.end}, builders::EtlWriter::kPerfInfo, 15, opcode, 2,
                  ByteWriter().U64(writer.TicksOf(range.start)).U64(0x1000).U32(0));
  };
  log(67, {1100 * kUs, 3100 * kUs});
  log(68, {1000 * kUs, 3500 * kUs});
  writer.Event({5 * kMs}, {.provider = builders::kDxgKrnlGuid, .id = 177, .version = 1},
               ByteWriter().U64(0x10).U32(0).U64(1).U32(1).U32(9).Zeros(24));
  EXPECT_THAT(GlitchesOf(*Import(writer.Finish()), 0),
              ElementsAre("warning long_interrupt 1100 2000", "error gpu_fault 5000 0"));
}

// The counts are those of trace-cmd, and of the facts file beside the ETL.
TEST(Commands, FilterCountAndWarn) {
  SKIP_WITHOUT_SHARED_FILES();
  const auto run = [](std::vector<std::string> words) {
    words.insert(words.begin(), BuiltPath("stallscope"));
    return RunProgram(words);
  };
  const auto rows = [&](const std::vector<std::string>& words) {
    return std::ranges::count(run(words).out, '\n') - 1;
  };
  const std::string etl = SharedPath("traces/etl/steamvr-gpu-win10.etl");
  const std::string dat = SharedPath("traces/tracedat/amdgpu-steamvr-sched-v7-zstd.dat");
  EXPECT_EQ(rows({"events", etl, "--name", "Present", "--pid", "2092"}), 219);
  EXPECT_EQ(rows({"events", dat, "--name", "sched", "--where", "next_pid=25155", "--where", "prev_pid>0"}),
            413);
  EXPECT_EQ(rows({"events", dat, "--hide", "sched", "--hide", "print"}), 53'507 - 43'806 - 6027);
  EXPECT_EQ(run({"events", dat, "--where", "prev_pid>x"}).status, 2);
  EXPECT_THAT(run({"event-stats", dat, "--format", "csv"}).out,
              ::testing::AllOf(StartsWith("provider,name,guid,event_id,count,bytes,first_ns,last_ns\n"),
                               ::testing::ContainsRegex("\nsched,sched_switch,,[0-9]+,43806,")));
}

TEST(Commands, HideAFunctionAndListLateFrames) {
  const ScratchFolder scratch;
  builders::EtlWriter writer;
  for (const uint32_t function : {4013, 7})
    writer.Event({kMs, 0, 8, 4}, {.provider = builders::kDxgKrnlGuid, .id = 105}, ByteWriter().U32(function));
  writer.Event({kMs, 0, 8, 4}, {.provider = builders::kDxgKrnlGuid, .id = 343}, ByteWriter().U32(4013));
  const std::string calls = scratch.Write("calls", writer.Finish());
  const auto events = [&](const char* option, const char* name) {
    return RunProgram({BuiltPath("stallscope"), "events", calls, option, name, "--json"}).out;
  };
  using ::testing::AllOf, ::testing::Not;
  for (const char* name : {"dpidpcforisr", "Function 4013"}) {
    EXPECT_THAT(events("--hide", name),
                AllOf(HasSubstr(R"("function":"Function 7")"), Not(HasSubstr("4013"))));
  }
  EXPECT_THAT(events("--name", "Microsoft-Windows-DxgKrnl/Event 343"),
              AllOf(HasSubstr("DpiDpcForIsr"), Not(HasSubstr("Profiler/Start"))));

  builders::FrameLoop loop{.extra_cpu = {{20, 15 * kMs}}};
  const std::string game = scratch.Write("game", loop.Play().ToEtl({}));
  EXPECT_THAT(RunProgram({BuiltPath("stallscope"), "warnings", game, "--json"}).out,
              HasSubstr(fmt::format(R"({{"ts":{},"severity":"error","kind":"late_frame","dur":33333200,)",
                                    loop.shown[20])));
  EXPECT_EQ(RunProgram({BuiltPath("stallscope"), "warnings", game, "--budget", "40ms"}).out,
            "No errors or warnings.\n");
}

}  // namespace
}  // namespace stallscope::listing

#include <fmt/core.h>

#include <cmath>
#include <random>

#include "analysis/objects/details.h"
#include "analysis/objects/history.h"
#include "analysis/objects/modules.h"
#include "analysis/objects/object_tree.h"
#include "builders/graphics_events.h"
#include "support/traces.h"
#include "timeline/chart_lanes.h"
#include "timeline/paint.h"
#include "timeline/search.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::IsSupersetOf;
using ::testing::Not;
using Lines = std::vector<std::string>;

constexpr const char* kMultiMain = "231cf54b-22a0-49e4-a59a-47052a30ffed";
constexpr uint64_t kAdapter = GraphicsEvents::kAdapter;
constexpr uint64_t kDevice = 0xD0;
constexpr uint64_t kContext = 0xC0;
constexpr uint64_t kBuffer = 0xB0;
constexpr uint64_t kGlobal = 0x600;
constexpr uint64_t kOpened = 0x700;

void ListBranch(const ObjectTree& tree, ObjectTree::Node node, const std::string& indent, Lines& lines) {
  for (const ObjectTree::Node child : tree.ChildrenOf(node)) {
    EXPECT_EQ(tree.ChildrenOf(tree.ParentOf(child))[tree.PlaceAmongSiblings(child)], child);
    lines.push_back(indent + tree.LabelOf(child));
    ListBranch(tree, child, indent + " ", lines);
  }
}

Lines TreeOf(const Trace& trace) {
  Lines lines;
  ListBranch(ObjectTree(trace), ObjectTree::kRoot, "", lines);
  return lines;
}

Lines DetailLines(const Trace& trace, ObjectRef ref) {
  Lines lines;
  for (const DetailSection& section : DetailsOf(trace, ref)) {
    lines.push_back(section.title);
    for (const Detail& detail : section.details) lines.push_back(detail.label + ": " + detail.value);
  }
  return lines;
}

// "MICROSECONDS TEXT (EVENT ID)".
Lines HistoryLines(const Trace& trace, ObjectRef ref, bool verbose) {
  Lines lines;
  const History history = HistoryOf(trace, ref, verbose);
  for (const HistoryEntry& entry : history.entries) {
    const std::optional<Event> event = FindEventOf(trace, entry);
    lines.push_back(fmt::format("{} {} ({})", entry.ts / kUs, DescribeEntry(trace, history, entry),
                                event ? event->type->id : 0));
  }
  return lines;
}

// "NAME: MICROSECONDS=VALUE ...".
Lines ChartLines(const Trace& trace, ChartKind kind) {
  Lines lines;
  for (const ChartSeries& series : BuildCharts(trace)) {
    if (series.kind != kind) continue;
    std::string& line = lines.emplace_back(series.name + ":");
    for (size_t i = 0; i < series.ts.size(); ++i)
      line += fmt::format(" {}={}", series.ts[i] / kUs, series.values[i]);
  }
  return lines;
}

// Times in these tests are microseconds.
class MadeObjects : public ::testing::Test {
 protected:
  Payload New() const { return Payload(writer); }
  GraphicsEvents& When(Time us) { return at.ts = us * kUs, events; }
  void Dxg(Time us, uint16_t id, std::string_view payload, uint8_t version = 0) {
    When(us);
    writer.Event(at, {kDxgKrnlGuid, id, version}, payload);
  }
  void Call(Time us, bool starts, uint32_t function) { Dxg(us, starts ? 105 : 106, New().D(function)); }
  void Allocation(Time us, uint16_t id, uint64_t pid, uint64_t size) {
    Payload payload = New().P(pid).P(pid == 0 ? 0 : kDevice).P(kAdapter).D(0).Q(size);
    payload.Zeros(28);
    Dxg(us, id, payload.P(kGlobal).P(0).P(0).Q(0).Q(0).D(0).D(64).D(32), 3);
  }
  void Level(Time us, uint16_t id, const char* name, double value) {
    writer.Event({us * kUs, 0, 12, 8}, {kMultiMain, id}, ByteWriter().Wide(name).F64(value).F64(0));
  }

  // One packet writes an allocation, whose address is then used again.
  void TellOfOnePacket() {
    Dxg(1, 26, New().P(1).P(kAdapter).D(1));
    Dxg(2, 78, New().D(2).P(kAdapter).Q(0).Q(0).Q(8 << 20).D(0).D(0).Q(0).P(0).U8(0), 1);
    Dxg(3, 27, New().P(8).P(kAdapter).D(0).P(kDevice).D(0).D(0), 1);
    Dxg(4, 30, New().P(kDevice).D(0).Q(0).Q(0).Q(0).D(0).P(kContext).P(0).P(0));
    Allocation(10, 33, 8, 4 << 20);
    Dxg(11, 36, New().P(8).P(kDevice).P(kAdapter).P(kOpened).P(kGlobal), 1);
    Dxg(12, 73, New().P(kOpened).D(2).Q(0x5000));
    Dxg(13, 274, New().P(kAdapter).D(2).Q(4096));
    Dxg(14, 367, New().Q(100).Q(0).P(kAdapter).D(8).U16(0).U8(1));
    Dxg(20, 43, New().P(kContext).P(kBuffer).D(3).P(0).P(0x800).P(kOpened).D(0).D(0).D(1));
    Call(21, true, 7);  // In the same tick as the packet.
    Dxg(21, 178, New().P(kContext).D(0).D(5).Q(512).D(3).D(1).D(0).P(kBuffer).P(0xE0).Q(0), 1);
    When(22).DmaStart({kContext, 5}, 90);
    When(30).DmaEnd({kContext, 5}, 90);
    When(31).Retire({kContext, 5}, GraphicsEvents::kRender);
    Dxg(40, 74, New().P(kGlobal));
    Allocation(41, 34, 0, 4 << 20);
    Allocation(50, 33, 8, 1 << 20);
  }

  const Trace& Load() { return *(trace = Import(writer.Finish())); }
  ObjectRef Only(uint64_t handle, Time us) const {
    const Located located = LocateObjects(*trace, handle, {us * kUs, us * kUs});
    EXPECT_TRUE(located.is_within);
    EXPECT_EQ(located.objects.size(), 1);
    return located.objects.at(0);
  }

  EtlWriter writer;
  At at{0, 0, 12, 8};
  GraphicsEvents events{writer, at};
  TracePtr trace;
};

TEST_F(MadeObjects, CallsNestOnTheirThreadAndAreNoZones) {
  Call(1, false, 9);
  Call(2, true, 4013);
  Call(3, true, 5);  // Its stop is missing.
  Call(4, true, 6);
  Call(6, false, 6);
  Call(8, false, 4013);
  for (const bool starts : {true, false}) {
    for (const uint32_t cpu : {0U, 1U}) {
      at = {0, cpu, 0, 0};
      Call((starts ? 10 : 20) + cpu, starts, 1);
    }
  }
  Lines calls;
  for (const ProfiledCall& call : ObjectsOf(Load()).calls) {
    calls.push_back(fmt::format("{} {}-{} depth {}{}", ProfiledFunctionName(*trace, call.function),
                                call.range.start / kUs, call.range.end / kUs, call.depth,
                                call.partial ? " partial" : ""));
  }
  EXPECT_THAT(calls, ElementsAre("Function 9 1-1 depth 0 partial", "DpiDpcForIsr 2-8 depth 0",
                                 "Function 5 3-3 depth 1 partial", "Function 6 4-6 depth 1",
                                 "DxgkCreateClose 10-20 depth 0", "DxgkCreateClose 11-21 depth 0"));
  EXPECT_TRUE(trace->zones.all.empty());
  const FunctionTotal most = TotalProfiledCalls(*trace, kAllTime).front();
  EXPECT_EQ(std::tuple(most.function, most.calls, most.total, most.longest),
            std::tuple(1U, 2U, 20 * kUs, 10 * kUs));
  EXPECT_EQ(TotalProfiledCalls(*trace, {3 * kUs, kMaxTime}, 12).size(), 2);
}

TEST_F(MadeObjects, ACallAcrossLostEventsHasNoLength) {
  Call(1, true, 7);
  writer.Flush(0, 5);
  Call(900, false, 7);
  const FunctionTotal total = TotalProfiledCalls(Load(), kAllTime).at(0);
  EXPECT_EQ(total.partial, 1);
  EXPECT_EQ(total.total, 0);
}

TEST_F(MadeObjects, EachLiesUnderItsOwnerWithEitherSizeOfPointer) {
  for (const uint32_t pointer_size : {4, 8}) {
    writer = EtlWriter({.pointer_size = pointer_size});
    TellOfOnePacket();
    EXPECT_THAT(
        TreeOf(Load()),
        ElementsAre("Adapter 0", " Node 0", "  DMA packets (1)", "   DMA packet 90 (render)", " Segments (1)",
                    "  Segment 2", " Allocations (2)", "  Allocation 0x600 (4.0 MiB)",
                    "  Allocation 0x600 (1.0 MiB)", "process 8", " Device 0xd0", "  Context 0xc0 on Node 0",
                    "   Queue packets (1)", "    Queue packet 5 (render)", "  Device allocations (1)",
                    "   Device allocation 0x700 (4.0 MiB)", " Device allocations (1)",
                    "  Device allocation 0x800"));
  }
}

TEST_F(MadeObjects, DetailsFollowAPacketThroughItsQueues) {
  TellOfOnePacket();
  Load();
  const Lines details = DetailLines(*trace, RefOf(GpuJobId{0}));
  EXPECT_EQ(details.front(), "DMA packet 90 (render)");
  EXPECT_THAT(details,
              IsSupersetOf({"Status: Completed", "GPU start: 0.000022000 s (inferred)",
                            "Queue packet 5 (render)", "Submitted: 0.000021000 s", "DMA size: 512 bytes",
                            "Patch locations: 1", "Allocations used (2)", "Read: Device allocation 0x800"}));
  EXPECT_THAT(
      details,
      Contains("Write: Device allocation 0x700 (4.0 MiB), global 0x600; last paged in, segment 2 at 0x5000"));
  EXPECT_THAT(
      DetailLines(*trace, Only(kGlobal, 20)),
      IsSupersetOf({"Process: process 8", "Device: Device 0xd0", "Width and height: 64 × 32",
                    "Destroyed: 0.000041000 s", "Fields of AdapterAllocation/Start", "allocSize: 4194304"}));
}

TEST_F(MadeObjects, HistoryLeadsBackToEachEvent) {
  TellOfOnePacket();
  Load();
  EXPECT_THAT(
      HistoryLines(*trace, Only(kGlobal, 20), true),
      ElementsAre("10 created (33)", "11 Device allocation 0x700 (4.0 MiB) created (36)",
                  "12 Device allocation 0x700 (4.0 MiB) paged in, segment 2 at 0x5000 (73)",
                  "20 Queue packet 5 (render) will write it (43)", "40 evicted (74)", "41 destroyed (34)"));
  EXPECT_EQ(HistoryOf(*trace, Only(kGlobal, 20), false).left_out, 1);
  EXPECT_THAT(HistoryLines(*trace, Only(kGlobal, 60), true), ElementsAre("50 created (33)"));
  EXPECT_THAT(
      HistoryLines(*trace, Only(0xE0, 25), false),
      ElementsAre("21 submitted (178)", "22 DMA packet 90 (render) put in the hardware queue (175)",
                  "22 DMA packet 90 (render) started (inferred) (0)", "30 DMA packet 90 (render) ended (177)",
                  "30 DMA packet 90 (render) cleaned up in a DPC (176)", "31 completed (180)"));
  EXPECT_THAT(HistoryLines(*trace, Only(kContext, 25), false), ElementsAre("4 created (30)"));

  EXPECT_FALSE(LocateObjects(*trace, kGlobal, {44 * kUs, 45 * kUs}).is_within);
  EXPECT_EQ(LocateObjects(*trace, kGlobal, kAllTime).objects.size(), 2);
  EXPECT_THAT(LocateObjects(*trace, 0x999, kAllTime).objects, IsEmpty());
}

TEST_F(MadeObjects, APagingPacketNamesWhatWasWrittenToItsBuffer) {
  Dxg(1, 55, New().P(kAdapter).P(kBuffer).D(0).P(kGlobal).D(1).D(2).Q(0x9000));
  for (const uint32_t sequence : {5, 6})
    Dxg(sequence, 178, New().P(kContext).D(8).D(sequence).Q(0).Q(0).D(0).P(kBuffer).P(0).Q(0), 1);
  Load();
  EXPECT_THAT(DetailLines(*trace, RefOf(GpuPacketId{0})),
              Contains("Operation: Allocation 0x600 discarded, segment 2 at 0x9000"));
  EXPECT_THAT(DetailLines(*trace, RefOf(GpuPacketId{1})), Not(Contains("Paging operations")));
}

TEST_F(MadeObjects, ChartsHoldEachValueUntilTheNext) {
  TellOfOnePacket();
  Level(51, 111, "Package", 35.5);
  Level(52, 112, "Core", 61);
  Level(60, 111, "Package", 12);
  for (const Time us : {100, 1100, 3100}) {
    When(us).DxgiCall(0x50);
    When(us + 1).DxgiReturn();
  }
  Load();
  EXPECT_THAT(ChartLines(*trace, ChartKind::kPresent),
              ElementsAre("Present rate: 100=1000 1100=500 3100=nan"));
  EXPECT_THAT(ChartLines(*trace, ChartKind::kMemory),
              ElementsAre("System memory: 14=100 3101=nan", "Resident in segment 2: 13=4096 3101=nan",
                          "DMA buffers queued: 21=512 31=0 3101=nan"));
  EXPECT_THAT(ChartLines(*trace, ChartKind::kReference),
              ElementsAre("Allocations referenced: 21=2 31=0 3101=nan"));
  EXPECT_THAT(ChartLines(*trace, ChartKind::kPower), ElementsAre("Package: 51=35.5 60=12 3101=nan"));
  EXPECT_THAT(ChartLines(*trace, ChartKind::kHeat), ElementsAre("Core: 52=61 3101=nan"));
}

// Events that stop anywhere, in any order, with handles that clash.
TEST_F(MadeObjects, NonsenseTripsNothing) {
  constexpr uint16_t kIds[] = {17,  24,  25,  26,  27,  28,  29,  30,  31,  32,  33,  34,  35,  36,
                               37,  38,  39,  43,  53,  54,  55,  71,  73,  74,  78,  105, 106, 116,
                               168, 175, 176, 177, 178, 180, 244, 245, 274, 367, 422, 423, 450, 451};
  std::mt19937 random(1);
  for (Time us = 1; us < 1500; ++us) {
    Payload payload = New();
    for (size_t words = random() % 36; words > 0; --words) payload.D(random() % 3 == 0 ? random() % 4 : 0);
    Dxg(us, kIds[random() % std::size(kIds)], payload, static_cast<uint8_t>(random() % 4));
  }
  const ObjectTree tree(Load());
  timeline::View view(timeline::BuildTimeline(trace));
  view.shown_charts = ~0U;
  size_t objects = 0;
  const std::function<void(ObjectTree::Node)> visit = [&](ObjectTree::Node node) {
    if (const std::optional<ObjectRef> ref = tree.ObjectAt(node)) {
      ++objects;
      EXPECT_EQ(ParseObjectRef(*trace, TextOf(*ref)), ref);
      EXPECT_EQ(DetailsOf(*trace, *ref).front().title, tree.LabelOf(node));
      EXPECT_TRUE(std::ranges::is_sorted(HistoryOf(*trace, *ref, true).entries, {}, &HistoryEntry::ts));
      timeline::ShowObject(*ref, view);
    }
    std::ranges::for_each(tree.ChildrenOf(node), visit);
  };
  visit(ObjectTree::kRoot);
  EXPECT_GT(objects, 100);
  view.ShowAll();
  EXPECT_THAT(timeline::Paint(view).layers, Not(IsEmpty()));
}

TEST_F(MadeObjects, CommandsGiveTheSameAnswers) {
  TellOfOnePacket();
  const ScratchFolder scratch;
  const std::string file = scratch.Write("made.etl", writer.Finish());
  const auto run = [&](const char* command, Lines words) {
    words.insert(words.begin(), {BuiltPath("stallscope"), command, file});
    return RunProgram(words);
  };
  EXPECT_THAT(run("objects", {"--format", "csv"}).out,
              AllOf(HasSubstr("id,parent,type,name,handle,pid,start_ns,end_ns"),
                    HasSubstr("device,Device 0xd0,0xd0,8,3000,"), Not(HasSubstr("packet"))));
  EXPECT_THAT(run("objects", {"--packets", "--json"}).out,
              HasSubstr(R"("id":"packet:0","parent":"context:0")"));
  EXPECT_THAT(run("objects", {"--handle", "0x600", "--from", "45us"}).out,
              AllOf(HasSubstr("1.0 MiB"), Not(HasSubstr("4.0 MiB"))));
  EXPECT_THAT(run("objects", {"--id", "job:0", "--json"}).out,
              HasSubstr(R"("label":"DMA size","value":"512 bytes")"));
  EXPECT_THAT(run("objects", {"--id", "packet:0", "--history", "--format", "csv"}).out,
              HasSubstr("21000,packet:0,12,submitted"));
  EXPECT_EQ(run("objects", {"--id", "packet:1"}).status, 1);
  EXPECT_EQ(run("objects", {"--history"}).status, 2);
  EXPECT_THAT(run("calls", {"--format", "csv"}).out, HasSubstr("7,Function 7,1,1,0,0"));
  EXPECT_THAT(run("charts", {"--chart", "reference", "--format", "csv"}).out,
              HasSubstr("reference,Allocations referenced,,8,21000,31000,2"));
  EXPECT_THAT(run("charts", {"--chart", "heat"}).err, HasSubstr("no counter in (°C)"));
  EXPECT_THAT(run("modules", {"--json"}).err, HasSubstr("lists no modules"));
}

TEST(ChartLine, GivesTheExtremesThatASearchOfEveryValueDoes) {
  std::mt19937 random(1);
  ChartSeries series{};
  for (Time ts = 0; ts < 50'000; ts += 10) {
    series.ts.push_back(ts);
    series.values.push_back(random() % 7 == 0 ? NAN : static_cast<double>(random() % 100'000) - 500);
  }
  const timeline::ChartLine line(series);
  for (int i = 0; i < 500; ++i) {
    const Time start = static_cast<Time>(random() % 50'000) - 100;
    const TimeRange range{start, start + 1 + static_cast<Time>(random() % (i % 2 == 0 ? 50 : 50'000))};
    timeline::Extremes expected;
    for (size_t point = 0; point < series.ts.size(); ++point) {
      if (std::isnan(series.values[point]) || !range.Overlaps({series.ts[point], series.ts[point] + 10}))
        continue;
      expected = {std::min(expected.lowest, series.values[point]),
                  std::max(expected.highest, series.values[point])};
    }
    EXPECT_EQ(line.Within(range).lowest, expected.lowest);
    EXPECT_EQ(line.Within(range).highest, expected.highest);
  }
}

// The figures are those of a separate decoder of the file's bytes.
TEST(RealObjects, SteamVrsCallsAndAllocationsAreAllThere) {
  SKIP_WITHOUT_SHARED_FILES();
  const TracePtr trace = Open({SharedPath("traces/etl/steamvr-gpu-win10.etl")});
  const Objects& objects = ObjectsOf(*trace);
  EXPECT_EQ(std::ranges::count(objects.calls, false, &ProfiledCall::partial), 33'291);
  EXPECT_EQ(std::ranges::count(objects.calls, true, &ProfiledCall::partial), 3);
  EXPECT_EQ(std::ranges::count(objects.calls, 4013U, &ProfiledCall::function), 4189);
  EXPECT_EQ(std::ranges::max(objects.calls, {}, &ProfiledCall::depth).depth, 5);
  EXPECT_EQ(std::ranges::count(objects.changes, 33, &ObjectChange::event_id), 16);
  EXPECT_EQ(std::ranges::count(objects.changes, 34, &ObjectChange::event_id), 38);
  EXPECT_EQ(objects.uses.size(), 1225);
  EXPECT_EQ(std::ranges::count(objects.uses, kNone<GpuPacketId>, &AllocationUse::packet), 0);
  EXPECT_EQ(LocateObjects(*trace, 0xffffd687edac07b0, kAllTime).objects.size(), 2);
  EXPECT_THAT(TreeOf(*trace), IsSupersetOf({"  Flips (257)", "  Flips (75)"}));
}

TEST(RealObjects, ModulesHaveTheirVersions) {
  SKIP_WITHOUT_SHARED_FILES();
  const TracePtr trace = Open({SharedPath("traces/etl/powerpoint-cswitch-win7.etl")});
  Lines modules;
  for (const Module& module : ListModules(*trace, true))
    modules.push_back(
        fmt::format("{}, {}, {}, {}", module.name, module.version, module.description, module.company));
  EXPECT_THAT(modules, Contains("dxgkrnl.sys, 6.1.7601.17514 (win7sp1_rtm.101119-1850), DirectX Graphics "
                                "Kernel, Microsoft Corporation"));
  EXPECT_GT(ListModules(*trace, false).size(), modules.size());
}

}  // namespace
}  // namespace stallscope::testing

#include <fstream>
#include <random>

#include "demo.h"
#include "exercise.h"
#include "support/packed.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::AllOf;
using ::testing::HasSubstr;

std::vector<std::string> AllSeeds() {
  std::vector<std::string> seeds = fuzz::EtlSeeds();
  for (std::string& seed : fuzz::TraceDatSeeds()) seeds.push_back(std::move(seed));
  return seeds;
}

LoadResult Exercise(std::string_view content) {
  return fuzz::Exercise(std::vector<uint8_t>(content.begin(), content.end()));
}

TEST(BadInput, ACutFileLoadsItsPrefixAndSaysWhereItEnds) {
  for (const std::string& seed : AllSeeds()) {
    const uint64_t all = Import(seed)->info.events;
    uint64_t before = 0;
    for (size_t size = 1; size < seed.size(); size += size < 400 ? 1 : 13) {
      const LoadResult loaded = TryImport({seed.substr(0, size)});
      if (!loaded) {
        ASSERT_EQ(before, 0) << size << ": " << loaded.error().message;
        ASSERT_THAT(loaded.error().message, AllOf(HasSubstr("file0: "), HasSubstr(std::to_string(size))));
        continue;
      }
      const uint64_t events = (*loaded)->info.events;
      ASSERT_GE(events, std::exchange(before, events)) << size;
      ASSERT_LE(events, all);
      ASSERT_THAT(ProblemsOf(**loaded), HasSubstr("truncated")) << size;
    }
    EXPECT_GT(before, 0);
  }
}

TEST(BadInput, NoDamageBreaksAPromiseOfTheModel) {
  std::mt19937 random(1);
  for (const std::string& seed : AllSeeds()) {
    ASSERT_TRUE(Exercise(seed));
    std::vector<size_t> used;
    for (size_t at = 0; at < seed.size(); ++at) {
      if (seed[at] != '\0' && seed[at] != '\xFF') used.push_back(at);
    }
    int loaded = 0;
    for (int trial = 0; trial < 150; ++trial) {
      std::string damaged = seed;
      for (int i = 0; i < 4; ++i)
        damaged[std::min(seed.size() - 1, used[random() % used.size()] + random() % 4)] =
            static_cast<char>(random());
      loaded += Exercise(damaged) ? 1 : 0;
    }
    EXPECT_GT(loaded, 75);
  }
}

TEST(BadInput, ATraceOfOneEventOrOfNoLengthIsDrawn) {
  TraceDatWriter one_mark({.cpus = 1});
  one_mark.Add({5}, "print", {0, "mark"});
  for (const std::string& file : {EtlWriter().Finish(), one_mark.Finish(),
                                  std::string(R"([{"ph":"X","name":"a","pid":1,"tid":1,"ts":0,"dur":0}])"),
                                  std::string(R"([{"ph":"B","name":"a","pid":1,"tid":1,"ts":7}])"),
                                  std::string(R"([{"ph":"C","name":"a","pid":1,"ts":7,"args":{"a":1}}])")}) {
    const LoadResult trace = Exercise(file);
    ASSERT_TRUE(trace) << trace.error().message;
    EXPECT_LE((*trace)->info.range.length(), kUs);
  }
}

TEST(BadInput, ADamagedEtlBufferCostsOnlyItself) {
  for (const auto compression : {EtlOptions::kPlain, EtlOptions::kXpress}) {
    EtlWriter writer({.cpus = 1, .compression = compression});
    for (const Time ts : {kMs, 2 * kMs, 3 * kMs}) {
      writer.Kernel({ts}, EtlWriter::kPerfInfo, 15, 34, 2, "mark");
      writer.Flush(0);
    }
    writer.buffers[1].replace(0, 4, "\xFF\xFF\xFF\x7F");
    const TracePtr trace = Import(writer.Finish());
    EXPECT_EQ(Query(*trace, "SELECT ts FROM marks"), "1000000 | 3000000");
    EXPECT_EQ(ProblemsOf(*trace), "damaged_buffer:1");
    EXPECT_THAT(trace->scheduling.gaps, ::testing::ElementsAre(TimeRange{kMs, 3 * kMs}));
  }
}

TEST(BadInput, ADamagedPageCostsOnlyItself) {
  TraceDatWriter writer({.cpus = 1});
  for (const Time ts : {3, 2, 1}) writer.Add({ts}, "print", {0, "mark"});  // A page each.
  std::string file = writer.Finish();
  file.replace(file.size() - 2 * 4096 + 8, 3, "\xFF\xFF\xFF");
  const TracePtr trace = Import(file);
  EXPECT_EQ(Query(*trace, "SELECT ts FROM marks"), "1 | 3");
  EXPECT_THAT(ProblemsOf(*trace), HasSubstr("damaged_page:1"));
}

TEST(BadInput, ACutPublicTraceOfVersion7KeepsTheCpusBeforeTheCut) {
  SKIP_WITHOUT_SHARED_FILES();
  const std::string whole = ReadFile(SharedPath("traces/tracedat/amdgpu-steamvr-sched-v7-zstd.dat"));
  EXPECT_EQ(Query(*Import(whole.substr(0, whole.size() - 20'000)),
                  "SELECT count(*) FROM events WHERE cpu < 3 GROUP BY cpu"),
            "13449 | 12758 | 12302");
}

TEST(BadInput, AnythingElseIsRefusedByNameWithItsCause) {
  const std::pair<std::string, const char*> cases[] = {
      {"{\"settings\": []}", "looks like JSON"},
      {std::string(5000, '\0'), "not a trace in a known format"},
      {ByteWriter().Raw("\x17\x08\x44tracing").Text("9").Zeros(99).bytes, "version \"9\""},
      {TraceDatWriter().Finish(), "holds no events"},
      {Pack("gzip", {"words"}), "holds no trace"},
      {Pack("zip", {Pack("zip", {Pack("zip", {Pack("zip", {EtlWriter().Finish()})})})}),
       "nested more than 3"}};
  for (const auto& [content, cause] : cases)
    EXPECT_THAT(TryImport({content}).error().message, AllOf(HasSubstr("file0"), HasSubstr(cause)));
  EXPECT_THAT(TryImport({EtlWriter().Finish(), TraceDatWriter().Finish()}).error().message,
              HasSubstr("one is from Windows and one from Linux"));
}

TEST(Archives, GiveTheSameTraceAsThePlainFile) {
  const std::string plain = demo::MakeDemo().ToEtl({});
  const std::string expected = Query(*Import(plain), "SELECT * FROM events");
  for (const char* kind : {"gzip", "zstd", "zip"})
    EXPECT_EQ(Query(*Import(Pack(kind, {plain})), "SELECT * FROM events"), expected) << kind;
  EXPECT_EQ(Import(Pack("zip", {"notes", plain, EtlWriter({.cpus = 6}).Finish()}))->info.files.size(), 2);
}

TEST(Archives, ThatAreCutLoadAsFarAsTheyGo) {
  Scenario scenario(1);
  scenario.threads[8] = {4, "thread", "process"};
  for (Time ts = 0; ts < 20 * kSecond; ts += kMs) scenario.Run({ts, ts + 500 * kUs}, 0, 8);
  for (const char* kind : {"gzip", "zstd", "zip"}) {
    const std::string packed = Pack(kind, {scenario.ToEtl({})});
    const TracePtr trace = Import(packed.substr(0, packed.size() / 2));
    EXPECT_NEAR(trace->scheduling.SwitchCount(), 20'000, 12'000) << kind;
    EXPECT_THAT(ProblemsOf(*trace), HasSubstr("truncated"));
  }
}

std::string HundredMarks() {
  std::string json = "[";
  for (int i = 100; i < 200; ++i)
    json += R"({"ph":"i","name":"mark","pid":1,"tid":1,"ts":)" + std::to_string(i) + "},";
  json.back() = ']';
  return json;
}

TEST(Archives, ThatAreCutKeepEveryWholeEvent) {
  const std::string plain = HundredMarks();
  for (const char* kind : {"stored", "ustar"}) {
    const std::string packed = Pack(kind, {plain});
    const TracePtr trace = Import(packed.substr(0, packed.find(":160}")));
    EXPECT_EQ(trace->info.events, 60) << kind;
    EXPECT_THAT(ProblemsOf(*trace), HasSubstr("truncated"));
  }
  // Each is cut where its compressed data ends.
  const std::string gzip = Pack("gzip", {plain});
  const std::string zip = Pack("zip", {plain});
  for (const std::string& cut : {gzip.substr(0, gzip.size() - 8), zip.substr(0, zip.find("PK\7\10"))}) {
    const TracePtr trace = Import(cut);
    EXPECT_EQ(trace->info.events, 100);
    EXPECT_EQ(ProblemsOf(*trace), "truncated:1");
    EXPECT_NEAR(Import(cut.substr(0, cut.size() - 40))->info.events, 75, 24);
  }
}

TEST(Archives, ThatFailTheirChecksumSaySo) {
  std::string gzip = Pack("gzip", {HundredMarks()});
  gzip[gzip.size() - 8] ^= 1;
  std::string zip = Pack("stored", {HundredMarks()});
  zip.replace(zip.find(":160}"), 2, ":9");
  for (const std::string& damaged : {gzip, zip}) {
    const TracePtr trace = Import(damaged);
    EXPECT_EQ(trace->info.events, 100);
    EXPECT_EQ(ProblemsOf(*trace), "bad_checksum:1");
  }
}

TEST(Archives, MayBeTarsOrSeveralGzipsInARow) {
  const std::string plain = HundredMarks();
  for (const std::string& packed :
       {Pack("ustar", {"notes", plain}), Pack("gzip", {Pack("gnutar", {"notes", plain})}),
        Pack("zstd", {Pack("ustar", {plain})}),
        Pack("gzip", {plain.substr(0, 9)}) + Pack("gzip", {plain.substr(9)}) + std::string(99, '\0')}) {
    const TracePtr trace = Import(packed);
    EXPECT_EQ(trace->info.events, 100);
    EXPECT_EQ(ProblemsOf(*trace), "");
  }
}

TEST(LargeFiles, AreReadPastFourGibibytes) {
  constexpr uint64_t kFar = uint64_t{5} << 30;
  TraceDatWriter writer({.cpus = 1});
  writer.Add({7}, "print", {0, "far away"});
  ByteWriter file = ByteWriter().Raw(writer.Finish());
  file.Patch(file.bytes.find("flyrecord") + 10, kFar, 8);
  const ScratchFolder scratch;
  const std::string path = scratch.Write("sparse.dat", file.bytes.substr(0, file.size() - 4096));
  std::filesystem::resize_file(path, kFar);
  std::ofstream(path, std::ios::binary | std::ios::app) << file.bytes.substr(file.size() - 4096);
  EXPECT_EQ(Query(*Open({path}), "SELECT ts, fields ->> 'buf' FROM events"), "7,far away");
}

TEST(Loading, ReportsProgressAndCanBeCancelled) {
  const std::string content = demo::MakeDemo().ToEtl({});
  std::vector<double> shares;
  EXPECT_TRUE(
      ImportTrace({{"demo", AsBytes(content)}}, [&](double share) { return shares.push_back(share), true; }));
  EXPECT_GT(shares.size(), 2);
  EXPECT_EQ(shares.back(), 1);
  EXPECT_THAT(ImportTrace({{"demo", AsBytes(content)}}, [](double) { return false; }).error().message,
              HasSubstr("cancelled"));
}

}  // namespace
}  // namespace stallscope::testing

// The traces in ../shared/field, with no options, against the values that its README derives from their
// platforms.
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using nlohmann::json;
using ::testing::AllOf;
using ::testing::AnyOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Ge;
using ::testing::HasSubstr;
using ::testing::Le;
using ::testing::SizeIs;
using ::testing::StartsWith;

class FieldTrace {
 public:
  explicit FieldTrace(const std::string& name) : path_(SharedPath("field/" + name).string()) {}

  json Explain() const { return Run({"explain", path_, "--json"}); }
  std::string Ask(const std::string& sql) {
    if (!trace_) trace_ = Open({path_});
    return Query(*trace_, sql);
  }
  int Count(const std::string& rows) { return std::stoi(Ask("select count(*) from " + rows)); }

 private:
  static json Run(std::vector<std::string> words) {
    words.insert(words.begin(), BuiltPath("stallscope"));
    const ProgramRun run = RunProgram(words);
    EXPECT_EQ(run.status, 0) << run.err;
    return json::parse(run.out);
  }

  std::string path_;
  TracePtr trace_;
};

std::vector<json> StreamsOf(const json& report, int pid) {
  std::vector<json> streams;
  std::ranges::copy_if(report["streams"], std::back_inserter(streams),
                       [&](const json& each) { return each["pid"] == pid; });
  return streams;
}

int Total(const std::vector<json>& streams, const char* key) {
  int total = 0;
  for (const json& stream : streams) total += stream[key].get<int>();
  return total;
}

std::vector<std::string> BoundsOfSteps(const json& report) {
  std::vector<std::string> bounds;
  for (const json& step : report["steps"]) bounds.push_back(step["bound"]);
  return bounds;
}

std::vector<int64_t> LateLengthsInMs(const json& report) {
  std::vector<int64_t> lengths;
  for (const json& late : report["late_frames"])
    lengths.push_back((late["end_ns"].get<int64_t>() - late["start_ns"].get<int64_t>() + kMs / 2) / kMs);
  return lengths;
}

const std::map<std::string, std::function<void(FieldTrace&)>> kRightValues{
    {"android-nowinandroid.pftrace",
     [](FieldTrace& file) {
       const json report = file.Explain();
       EXPECT_THAT(report["verdict"].get<std::string>(), HasSubstr("nowinandroid"));
       const std::vector<json> streams = StreamsOf(report, 9305);
       ASSERT_THAT(streams, SizeIs(1));
       EXPECT_THAT(Total(streams, "frames"), AllOf(Ge(720), Le(739)));
       EXPECT_EQ(std::ranges::count_if(report["late_frames"],
                                       [](const json& late) {
                                         return late["stream"] == 0 &&
                                                ContainsIgnoringCase(late["platform_verdict"].dump(),
                                                                     "app deadline missed");
                                       }),
                 16);
       EXPECT_LE(report["late_frames"].size(), 61);
       // Android calls two frames of over 70 ms only stuffed. The second lay behind a late frame. In the
       // first, the main thread worked for 54 ms while RenderThread's own frames were on time.
       const auto late_at = [&](int64_t start) {
         return std::ranges::count_if(report["late_frames"],
                                      [&](const json& late) { return late["start_ns"] == start; });
       };
       EXPECT_EQ(late_at(578'094'674'765'302), 1);
       EXPECT_EQ(late_at(578'097'332'805'620), 0);
       EXPECT_EQ(Total(StreamsOf(report, 1265), "late"), 0);
     }},
    {"devtools-web-dev.json.gz",
     [](FieldTrace& file) {
       const json report = file.Explain();
       std::vector<json> streams = StreamsOf(report, 90829);
       std::erase_if(streams, [](const json& stream) { return stream["unit"] != "frame"; });
       EXPECT_THAT(Total(streams, "frames"), AllOf(Ge(16), Le(324)));
       EXPECT_THAT(Total(streams, "late") + Total(streams, "dropped"), AllOf(Ge(2), Le(20)));
       EXPECT_LE(report["late_frames"].size(), 21);
       EXPECT_THAT(file.Count("samples"), AnyOf(81'868, 4'506));
       EXPECT_EQ(file.Count("samples where function like '%setTimeout'"), 74);
     }},
    {"chrome-page-loads.pftrace",
     [](FieldTrace& file) {
       const json report = file.Explain();
       EXPECT_THAT(report["findings"][0]["text"].get<std::string>(),
                   HasSubstr("the trace does not show why"));
       const std::vector<json> streams = StreamsOf(report, 16855);
       EXPECT_GE(Total(streams, "frames"), 170);
       EXPECT_LE(Total(streams, "late"), 2);
     }},
    {"vllm-decode.json.gz",
     [](FieldTrace& file) {
       const json report = file.Explain();
       ASSERT_THAT(BoundsOfSteps(report), ElementsAre("gpu"));
       const json& step = report["steps"][0];
       EXPECT_THAT(step["name"].get<std::string>(), StartsWith("execute_32_"));
       EXPECT_LE(10 * step["path_ns"]["other"].get<int64_t>(),
                 step["end_ns"].get<int64_t>() - step["start_ns"].get<int64_t>());
       EXPECT_EQ(file.Count("gpu_jobs"), 434);
     }},
    {"sglang-decode.json.gz",
     [](FieldTrace& file) {
       const json report = file.Explain();
       ASSERT_THAT(BoundsOfSteps(report), ElementsAre(AnyOf("gpu", "unknown")));
       EXPECT_THAT(report["steps"][0]["name"].get<std::string>(),
                   AnyOf(StartsWith("execute_32_"), "step[DECODE bs=32]"));
       EXPECT_EQ(file.Count("gpu_jobs"), 558);
     }},
    {"small/kernels-at-zero.json",
     [](FieldTrace& file) {
       const json report = file.Explain();
       EXPECT_THAT(report["bound"].get<std::string>(), AnyOf("gpu", "unknown"));
       EXPECT_THAT(BoundsOfSteps(report), AllOf(SizeIs(8), Each(AnyOf("gpu", "unknown"))));
       EXPECT_TRUE(std::ranges::any_of(report["problems"],
                                       [](const json& problem) { return problem["count"] == 5; }));
     }},
    {"small/jax-gpu-streams.json",
     [](FieldTrace& file) {
       EXPECT_EQ(file.Ask("select count(*), (sum(end_ts - start_ts) + 5000) / 10000 from gpu_jobs"),
                 "12,3008");
       const json report = file.Explain();
       EXPECT_THAT(report["steps"], SizeIs(4));
       EXPECT_EQ(report["bound"], "gpu");
     }},
    {"small/steps-named-by-batch.json",
     [](FieldTrace& file) { EXPECT_THAT(BoundsOfSteps(file.Explain()), AllOf(SizeIs(12), Each("gpu"))); }},
    {"small/profile-chunks.json",
     [](FieldTrace& file) {
       EXPECT_EQ(file.Ask("select count(*), max(ts) from samples"), "40,140000000");

       EXPECT_EQ(file.Count("samples where function like '%sortRows'"), 25);
       EXPECT_EQ(file.Count("samples where stack like '%onClick;%paintRows'"), 11);
     }},
    {"small/windows-backslashes.json",
     [](FieldTrace& file) {
       EXPECT_EQ(file.Count("zones"), 8);
       EXPECT_EQ(file.Count("gpu_jobs"), 4);
       EXPECT_GT(file.Count(R"(zones where instr(name, '\new\train.py'))"), 0);
     }},
    {"small/quotes-in-names.json",
     [](FieldTrace& file) {
       EXPECT_EQ(file.Count("zones"), 8);
       EXPECT_EQ(file.Count("gpu_jobs"), 4);
       EXPECT_GT(file.Count(R"(zones where name like '%"%"%')"), 0);
     }},
    {"small/nested-trace-events.json", [](FieldTrace& file) { EXPECT_EQ(file.Count("zones"), 12); }},
    {"small/audio-callback.json",
     [](FieldTrace& file) { EXPECT_THAT(LateLengthsInMs(file.Explain()), ElementsAre(7)); }},
    // With its work on RenderThread, the frame is a little longer than its doFrame.
    {"small/doframe-inside-refresh.txt",
     [](FieldTrace& file) {
       EXPECT_THAT(LateLengthsInMs(file.Explain()), ElementsAre(AllOf(Ge(27), Le(30))));
     }},
};

TEST(Field, EachFileHasItsRightValue) {
  SKIP_WITHOUT_SHARED_FILES();
  for (const auto& [name, check] : kRightValues) {
    SCOPED_TRACE(name);
    FieldTrace file(name);
    check(file);
  }
}

TEST(Field, AHungProgramWithoutFramesGetsItsStalls) {
  SKIP_WITHOUT_SHARED_FILES();
  const json report = FieldTrace("../traces/etl/powerpoint-cswitch-win7.etl").Explain();
  EXPECT_THAT(report["late_frames"], SizeIs(0));
  const json& findings = report["stall_findings"];
  EXPECT_EQ(findings[0]["tid"], 5984);
  EXPECT_EQ(findings[0]["ran_meanwhile"]["tid"], 3308);
  EXPECT_THAT(findings[0]["text"].get<std::string>(), HasSubstr("blocked for 1.3"));
  EXPECT_EQ(findings[1]["tid"], 3308);
  EXPECT_THAT(findings[1]["frames"], SizeIs(6));
  EXPECT_THAT(report["headline"].get<std::string>(),
              AllOf(HasSubstr("(thread 5984) was blocked during 2 of 6 stretches of about 1.4 s"),
                    HasSubstr("thread 3308"), HasSubstr("GdiPlus.dll")));
}

TEST(Field, FramesThatNothingExplainsAreOneFinding) {
  SKIP_WITHOUT_SHARED_FILES();
  FieldTrace trace("../traces/etl/steamvr-gpu-win10.etl");
  const json report = trace.Explain();
  ASSERT_THAT(report["findings"], SizeIs(1));
  EXPECT_EQ(report["findings"][0]["frames"].size(), report["late_frames"].size());
  const Duration silence = std::stoll(trace.Ask(
      "select max(gap) from (select ts - lag(ts) over (order by ts) gap from events where tid = 9900)"));
  EXPECT_THAT(report["headline"].get<std::string>(),
              HasSubstr("thread 9900 made no graphics call for " + FormatDuration(silence)));
}

}  // namespace
}  // namespace stallscope::testing

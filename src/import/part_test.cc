// Loading a part of a trace, and traces that do not fit in memory.
#include <fmt/core.h>

#include "analysis/causes/explain.h"
#include "builders/busy_machine.h"
#include "import/first_look.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::HasSubstr;

constexpr Duration kFrom = 1200 * kMs;
constexpr Duration kTo = 1700 * kMs;

LoadResult ImportPart(const std::string& content, const TracePart& part) {
  return ImportTrace({{"file", AsBytes(content)}}, {}, part);
}

class Part : public ::testing::TestWithParam<int> {
 protected:
  static std::string Written(const Scenario& scenario) {
    if (GetParam() == 0) return scenario.ToTraceDat({});
    if (GetParam() == 1) return scenario.ToTraceDat({.version = 7, .compression = "zstd"});
    return scenario.ToEtl({.compression = GetParam() == 2 ? EtlOptions::kPlain : EtlOptions::kXpress},
                          GetParam() == 3);
  }
};

TEST_P(Part, HasWhatTheWholeHasInThatTime) {
  const std::string content = Written(MakeBusyMachine(3));
  const TracePtr whole = Import(content);
  const TracePtr part = *ImportPart(content, {kFrom, kTo});
  const Time origin = whole->info.range.start;
  EXPECT_EQ(part->info.origin(), origin);
  EXPECT_EQ(part->info.range, (TimeRange{origin + kFrom, origin + kTo}));
  EXPECT_EQ(ProblemsOf(*part), "partial_load:1");
  const std::string inside = fmt::format("ts BETWEEN {} AND {}", origin + kFrom, origin + kTo);
  EXPECT_EQ(Query(*part, "SELECT count(*) FROM events"),
            Query(*whole, "SELECT count(*) FROM events WHERE " + inside));
  EXPECT_EQ(Query(*part, "SELECT count(*) FROM events"), std::to_string(part->info.events));
  const std::string well_inside =
      fmt::format(" WHERE ts > {} AND ts < {}", origin + kFrom + 40 * kMs, origin + kTo - 200 * kMs);
  for (const std::string rows : {"ts, dur, cpu, tid FROM sched", "ts, cpu, tid, waker_tid FROM wakeups",
                                 "ts, dur, tid, name FROM zones", "ts, tid FROM samples", "ts FROM flips"}) {
    const std::string busy = rows.ends_with("sched") ? " AND tid != 0" : "";
    const std::string query = fmt::format("SELECT {}{}{} ORDER BY 1{}", rows, well_inside, busy,
                                          rows.ends_with("flips") ? "" : ", 2");
    EXPECT_GT(Query(*part, query).size(), 100) << rows;
    EXPECT_TRUE(Query(*part, query) == Query(*whole, query)) << rows;
  }
  EXPECT_EQ(Query(*part, "SELECT count(*) FROM zones WHERE NOT " + inside), "0");
  EXPECT_EQ(Query(*part, "SELECT name FROM threads WHERE tid = 1004"), "Render");
}

TEST_P(Part, KnowsWhatWasCreatedBeforeIt) {
  Scenario scenario(2);
  scenario.threads[8] = {8, "parent", "game"};
  scenario.threads[12] = {8, "child", "game"};
  scenario.Run({0, 5 * kMs}, 0, 8, "start");
  scenario.Add(2 * kMs, 0, steps::Create{12, 1});
  scenario.Run({1300 * kMs, 1400 * kMs}, 1, 12);
  scenario.Add(1350 * kMs, 1, steps::Wake{8, 0});
  scenario.Run({3 * kSecond, 4 * kSecond}, 0, 8);
  const TracePtr part = *ImportPart(Written(scenario), {kFrom, kTo});
  const Thread& child = part->threads[*part->FindThread(12, 1300 * kMs)];
  EXPECT_EQ(child.start, 2 * kMs);
  EXPECT_EQ(part->TidOf(child.creator), 8);
}

TEST(FirstLooks, AreOfSixteenMegabytesOfALargeCapture) {
  const std::vector<uint8_t> megabytes(10'000'000);
  const auto shares_of = [&](size_t files) {
    return FirstLookShares(std::vector<InputFile>(files, {"part", megabytes}));
  };
  using ::testing::DoubleNear, ::testing::ElementsAre;
  EXPECT_THAT(shares_of(9), ElementsAre());
  EXPECT_THAT(shares_of(16), ElementsAre(DoubleNear(0.1, 1e-6)));
  EXPECT_THAT(shares_of(1600), ElementsAre(DoubleNear(0.001, 1e-6), 0.02));
}

TEST_P(Part, ForAFirstLookHasTheWholeLengthAndOnlyItsStart) {
  const std::string content = Written(MakeBusyMachine(2));
  const TracePtr whole = Import(content);
  const TracePtr look = *ImportPart(content, {.first_share = 0.25});
  EXPECT_EQ(look->info.range, whole->info.range);
  EXPECT_NEAR(look->info.part.end - look->info.range.start, 500 * kMs, 2 * kMs);
  EXPECT_NEAR(static_cast<double>(look->info.events) / static_cast<double>(whole->info.events), 0.25, 0.1);
}

// The replay frees a compressed file's records as it goes.
TEST_P(Part, TheWholeIsAlikeInEachForm) {
  const builders::Scenario scenario = MakeBusyMachine(2);
  const TracePtr trace = Import(Written(scenario));
  const TracePtr plain = Import(scenario.ToTraceDat({}));
  for (const char* rows :
       {"dur, tid, name FROM zones", "tid, address FROM samples", "tid, end_ts - submit_ts FROM gpu_jobs"}) {
    const std::string query = fmt::format("SELECT {} ORDER BY 1, 2", rows);
    EXPECT_GT(Query(*plain, query).size(), 1000) << rows;
    EXPECT_TRUE(Query(*trace, query) == Query(*plain, query)) << rows;
  }
}

INSTANTIATE_TEST_SUITE_P(, Part, ::testing::Range(0, 4));

TEST(Parts, DoNotSayThatTheFileLacksWhatTheyLack) {
  const TracePtr part = *ImportPart(MakeBusyMachine(1).ToTraceDat({}), {.to = 2 * kMs});
  const Missing* const jobs = part->FindMissing(Data::kGpuJobs);
  ASSERT_NE(jobs, nullptr);
  EXPECT_THAT(jobs->why, HasSubstr("the loaded part has no"));
  EXPECT_THAT(jobs->fix, HasSubstr("load more of the file"));
}

TEST(Parts, ThatCannotBeLoadedSayWhy) {
  const std::string content = MakeBusyMachine(1).ToTraceDat({});
  EXPECT_THAT(ImportPart(content, {2 * kSecond}).error().message, HasSubstr("past the end of the trace"));
  const std::string json = R"([{"ph":"i","name":"mark","pid":1,"tid":1,"ts":1}])";
  EXPECT_THAT(ImportPart(json, {.to = kMs}).error().message, HasSubstr("only ETL and trace.dat"));
  EXPECT_EQ((*ImportPart(json, {.to = kMs, .only_if_too_large = true}))->info.events, 1);
  EXPECT_EQ(ProblemsOf(**ImportPart(content, {.to = kMs, .only_if_too_large = true})), "");
}

}  // namespace
}  // namespace stallscope::testing

// Loads each format with one thread and with several. Under the thread sanitizer this also finds races.
#include <fmt/core.h>

#include <sstream>

#include "base/parallel.h"
#include "builders/ftrace_text.h"
#include "builders/game.h"
#include "builders/perf_writer.h"
#include "export/export.h"
#include "support/told.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;

const Game& PoolGame() {
  static const Game game = SimulateGame({.shape = Shape::kPool, .frames = 200});
  return game;
}

std::string ExportedBy(void (*write)(const exporting::Request&, std::ostream&)) {
  std::ostringstream out;
  write({Import(PoolGame().scenario.ToTraceDat({}))}, out);
  return out.str();
}

const std::pair<const char*, std::string (*)()> kContainers[] = {
    {"etl", [] { return PoolGame().scenario.ToEtl({}); }},
    {"compressed_etl", [] { return PoolGame().scenario.ToEtl({.compression = EtlOptions::kXpress}, true); }},
    {"tracedat", [] { return PoolGame().scenario.ToTraceDat({}); }},
    {"compressed_tracedat",
     [] { return PoolGame().scenario.ToTraceDat({.version = 7, .compression = "zstd"}); }},
    {"text", [] { return ToFtraceText(PoolGame().scenario); }},
    {"perf", [] { return ToPerfData(PoolGame().scenario); }},
    {"perfetto", [] { return ExportedBy(exporting::WritePerfetto); }},
    {"json", [] { return ExportedBy(exporting::WriteChromeJson); }},
};

std::vector<std::string> AnswersWith(size_t workers, const std::string& content) {
  SetWorkerCount(workers);
  const TracePtr trace = Import(content);
  std::vector<std::string> answers{ProblemsOf(*trace)};
  for (const char* table : {"threads", "sched", "wakeups", "interrupts", "zones", "gpu_jobs", "flips"})
    answers.push_back(Query(*trace, fmt::format("SELECT * FROM {}", table)));
  if (const Result<Frames> frames = FindFrames(*trace, {})) answers.push_back(Told(*trace, *frames).verdict);
  EXPECT_GT(trace->info.events, 9000);
  return answers;
}

class Workers : public ::testing::TestWithParam<size_t> {};

TEST_P(Workers, DoNotChangeTheResult) {
  const std::string content = kContainers[GetParam()].second();
  const std::vector<std::string> alone = AnswersWith(1, content);
  const std::vector<std::string> together = AnswersWith(5, content);
  ASSERT_EQ(alone.size(), together.size());
  for (size_t answer = 0; answer < alone.size(); ++answer)
    EXPECT_TRUE(alone[answer] == together[answer]) << answer;
}

INSTANTIATE_TEST_SUITE_P(, Workers, ::testing::Range<size_t>(0, std::size(kContainers)),
                         [](const auto& each) { return kContainers[each.param].first; });

}  // namespace
}  // namespace stallscope::testing

// bench-kernel-formats FOLDER [MEGABYTES]: loading ftrace text, perf.data and Perfetto. docs/performance.md
// has the method.
#include <fmt/core.h>
#include <unistd.h>

#include "base/process.h"
#include "base/text.h"
#include "builders/ftrace_text.h"
#include "builders/perf_writer.h"
#include "measure.h"
#include "workload.h"

namespace stallscope::bench {
namespace {

// Gives its size in megabytes.
double WriteTrace(const std::string& path, const std::string& content) {
  if (const Status written = WriteWholeFile(path, content); !written)
    throw std::runtime_error(written.error().message);
  sync();  // So that writing it back does not run beside the measurements.
  fmt::print("{}: {} MB\n", BaseName(path), content.size() / 1'000'000);
  return static_cast<double>(content.size()) / 1e6;
}

void MeasureText(const std::string& path, uint64_t bytes) {
  constexpr uint64_t kBytesInALine = 167;
  const double megabytes =
      WriteTrace(path, builders::ToFtraceText(MakeWorkload(16, 400, bytes / kBytesInALine), {.decimals = 6}));
  const std::vector<double> time =
      BestMilliseconds({{"/usr/bin/wc", "-l", path}, {FolderOfThisProgram() / "stallscope", "info", path}});
  const double rate = megabytes / time[1] * 1000;
  Row("limit: wc -l", time[0], "ms");
  Row("info, ftrace text", time[1], "ms",
      fmt::format("{:.0f} MB/s; at least 300: {}", rate, Verdict(rate >= 300)));
}

void MeasurePerf(const std::string& path, uint64_t bytes) {
  constexpr uint64_t kBytesInASample = 112;
  WriteTrace(path, builders::ToPerfData(MakeWorkload(16, 400, bytes / kBytesInASample)));
  const std::vector<double> time = BestMilliseconds({{"/usr/bin/perf", "sched", "timehist", "-s", "-i", path},
                                                     {FolderOfThisProgram() / "stallscope", "info", path}});
  Row("peer: perf sched timehist -s", time[0], "ms");
  Row("info, perf.data", time[1], "ms",
      fmt::format("{:.2f} times as fast as the peer; at least 5: {}", time[0] / time[1],
                  Verdict(time[0] >= 5 * time[1])));
}

// The perf.data's events again, as ftrace bundles. Debian has no reader of Perfetto's to compare with.
void MeasurePerfetto(const std::string& path, const std::string& perf_data) {
  const std::string stallscope = FolderOfThisProgram() / "stallscope";
  OutputOf({stallscope, "export", perf_data, "--force", "-o", path});
  sync();
  fmt::print("{}: {} MB\n", BaseName(path), std::filesystem::file_size(path) / 1'000'000);
  const std::vector<double> time =
      BestMilliseconds({{stallscope, "info", perf_data}, {stallscope, "info", path}});
  Row("info, Perfetto", time[1], "ms",
      fmt::format("{:.2f} times the same events as perf.data", time[1] / time[0]));
}

}  // namespace
}  // namespace stallscope::bench

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): a benchmark may simply abort.
  using namespace stallscope;
  const std::optional<uint64_t> megabytes = count > 2 ? ParseNumber<uint64_t>(words[2]) : 500;
  if (count < 2 || !megabytes)
    return std::fputs("usage: bench-kernel-formats FOLDER [MEGABYTES]\n", stderr), 2;
  const std::filesystem::path folder = words[1];
  std::filesystem::create_directories(folder);
  bench::MeasureText(folder / "migrating.txt", *megabytes * 1'000'000);
  bench::MeasurePerf(folder / "migrating.perf.data", *megabytes * 1'000'000);
  bench::MeasurePerfetto(folder / "migrating.pftrace", folder / "migrating.perf.data");
  return 0;
}

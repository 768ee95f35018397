// make-seeds FOLDER: writes the fuzzers' first inputs to FOLDER/FORMAT.
#include "base/process.h"
#include "builders/cuda_program.h"
#include "exercise.h"

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): a build step may simply abort.
  using namespace stallscope;
  for (const auto& [format, seeds] : {std::pair("etl", fuzz::EtlSeeds()),
                                      {"tracedat", fuzz::TraceDatSeeds()},
                                      {"json", fuzz::JsonSeeds()},
                                      {"nsight", {builders::SampleCudaProgram().ToNsight()}},
                                      {"perfetto", fuzz::PerfettoSeeds()},
                                      {"ftrace", fuzz::FtraceTextSeeds()},
                                      {"perf", fuzz::PerfSeeds()}}) {
    const std::filesystem::path folder = std::filesystem::path(count > 1 ? words[1] : ".") / format;
    std::filesystem::create_directories(folder);
    for (size_t i = 0; i < seeds.size(); ++i) {
      if (!WriteWholeFile(folder / ("seed-" + std::to_string(i)), seeds[i])) return 1;
    }
  }
  return 0;
}

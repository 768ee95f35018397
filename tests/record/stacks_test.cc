// Whole stacks of a program without frame pointers, as Stallscope and as perf record it.
#include <fmt/core.h>

#include <regex>
#include <set>

#include "base/text.h"
#include "running.h"
#include "support/paths.h"

namespace stallscope::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// The folded stacks of the sorter, each with its share of the time.
std::vector<std::pair<std::string, double>> FoldSorter(const std::string& trace, const ScratchFolder& scratch,
                                                       const Words& before = {}) {
  const ProgramRun run =
      RunProgram(before + Words{STALLSCOPE_PROGRAM, "export", trace, "-o", scratch.PathOf("stacks.folded")});
  EXPECT_EQ(run.status, 0) << run.err;
  const std::string process = fmt::format(
      "sorter ({});", Query(*Open({trace}), "SELECT pid FROM processes WHERE name = 'sorter' LIMIT 1"));
  std::vector<std::pair<std::string, double>> stacks;
  double total = 0;
  ForEachLine(ReadFile(scratch.PathOf("stacks.folded")), [&](std::string_view line) {
    if (!line.starts_with(process)) return;
    stacks.emplace_back(line.substr(process.size()), std::stod(std::string(line.substr(line.rfind(' ')))));
    total += stacks.back().second;
  });
  for (auto& [stack, share] : stacks) share /= total;
  return stacks;
}

double ShareMatching(const std::vector<std::pair<std::string, double>>& stacks, const std::string& pattern) {
  const std::regex expression(pattern);
  double sum = 0;
  for (const auto& [stack, share] : stacks) sum += std::regex_search(stack, expression) ? share : 0;
  return sum;
}

void ExpectSortReachesMain(const std::vector<std::pair<std::string, double>>& stacks) {
  EXPECT_GE(ShareMatching(stacks, "^sorter!_start;libc.so.6!__libc_start_main;[^;]+;sorter!main[; ]"), 0.98);
  const double in_library = ShareMatching(stacks, "sorter!main;sorter!SortOnce;libc.so.6!qsort");
  EXPECT_GE(in_library, 0.8);
  const double comparing = ShareMatching(stacks, "sorter!Compare");
  EXPECT_GT(comparing, 0.02);
  EXPECT_GE(ShareMatching(stacks, "sorter!main;sorter!SortOnce;libc.so.6!qsort.*;sorter!Compare"),
            0.98 * comparing);
}

class PerfRecording : public Recording {
 protected:
  // With a home of its own, for perf's cache.
  ProgramRun Run(const Words& words) { return RunProgram(at_home + words); }
  void RecordSorter() {
    std::filesystem::copy(BuiltPath("test-programs/sorter"), sorter);
    const ProgramRun run = Run({"perf", "record", "-e", "cpu-clock", "-F", "997", "--call-graph", "dwarf",
                                "-o", file, sorter, "500"});
    ASSERT_EQ(run.status, 0) << run.err;
  }

  const Words at_home{"env", "HOME=" + scratch.PathOf("")};
  const std::string sorter = scratch.PathOf("sorter");
};

TEST_F(Recording, ASortsSamplesReachMainThroughTheCLibrary) {
  Record({"--", BuiltPath("test-programs/sorter"), "1000"});
  ExpectSortReachesMain(FoldSorter(file, scratch));
}

TEST_F(PerfRecording, CopiedStacksAreUnwoundAsPerfScriptDoesIt) {
  SKIP_WITHOUT("perf", IsInstalled("perf"));
  RecordSorter();
  ExpectSortReachesMain(FoldSorter(file, scratch));
  // It lists each frame's offset in its file, a caller's less one, and an empty line after each sample.
  std::vector<std::vector<uint64_t>> theirs(1);
  ForEachLine(Run({"perf", "script", "-i", file, "-F", "ip", "--no-inline"}).out, [&](std::string_view line) {
    if (Trim(line).empty() && !theirs.back().empty()) theirs.emplace_back();
    if (!Trim(line).empty()) theirs.back().push_back(std::stoull(std::string(line), nullptr, 16));
  });
  std::ranges::for_each(
      theirs, [](auto& stack) { std::erase_if(stack, [](uint64_t offset) { return offset >> 63 != 0; }); });
  const std::set<std::vector<uint64_t>> known(theirs.begin(), theirs.end());
  const TracePtr trace = Open({file});
  size_t same = 0;
  for (const Sample& sample : trace->samples) {
    std::vector<uint64_t> ours;
    for (StackId id = sample.stack; id != kNone<StackId>; id = trace->stacks.frames()[id].caller) {
      const uint64_t address = trace->stacks.frames()[id].address;
      const Image* image = trace->FindImage(trace->ProcessOf(sample.thread, sample.ts), address, sample.ts);
      if (image != nullptr && address >> 63 == 0) ours.push_back(address - image->base + image->file_offset);
    }
    same += known.count(ours);
  }
  EXPECT_GT(trace->samples.size(), 100);
  EXPECT_GE(same, trace->samples.size() * 0.97);
}

TEST_F(PerfRecording, GoIsUnwoundAndNamedAlsoWhenStripped) {
  SKIP_WITHOUT("perf", IsInstalled("perf"));
  SKIP_WITHOUT("Go", IsInstalled("go"));
  const std::string source = scratch.Write("sorter.go", R"(package main
    import "sort"
    func main() {
      numbers := make([]uint32, 100000)
      for round := 0; round < 30; round++ {
        for i := range numbers { numbers[i] = uint32(i) * 2654435761 }
        sort.Slice(numbers, func(a, b int) bool { return numbers[a] < numbers[b] })
      }
    })");
  for (const char* flags : {"-ldflags=", "-ldflags=-s -w"}) {
    ASSERT_EQ(Run({"go", "build", flags, "-o", sorter, source}).status, 0);
    ASSERT_EQ(
        Run({"perf", "record", "-e", "cpu-clock", "-F", "997", "--call-graph", "dwarf", "-o", file, sorter})
            .status,
        0);
    const auto stacks = FoldSorter(file, scratch);
    const double sorting = ShareMatching(stacks, "sorter!sort\\.");
    EXPECT_GT(sorting, 0.7) << flags;
    EXPECT_GE(
        ShareMatching(stacks,
                      "^sorter!runtime.goexit[^;]*;sorter!runtime.main;sorter!main.main;sorter!sort\\.Slice"),
        0.97 * sorting)
        << flags;
  }
}

TEST_F(PerfRecording, AnotherBuildIsNeverUsedAndItsAbsenceIsSaid) {
  SKIP_WITHOUT("perf", IsInstalled("perf"));
  RecordSorter();
  std::filesystem::remove(sorter);
  std::filesystem::copy(STALLSCOPE_WORKLOAD, sorter);
  ExpectSortReachesMain(FoldSorter(file, scratch, at_home));
  EXPECT_THAT(Run({STALLSCOPE_PROGRAM, "info", file}).out, Not(HasSubstr("callers beyond sorter")));

  std::filesystem::remove_all(scratch.PathOf(".debug"));
  const auto stacks = FoldSorter(file, scratch, at_home);
  EXPECT_GE(ShareMatching(stacks, "^\\[stack cut short\\];sorter\\+0x"), 0.95);
  EXPECT_EQ(ShareMatching(stacks, "sorter!"), 0);
  EXPECT_THAT(Run({STALLSCOPE_PROGRAM, "info", file}).out, HasSubstr("callers beyond sorter"));
  const std::string cut = Query(*Open({file}), "SELECT count(*) FROM samples");
  EXPECT_THAT(Run({STALLSCOPE_PROGRAM, "info", file, "--json"}).out,
              ::testing::ContainsRegex("\"stacks\": " + cut + ",\n *\"stacks_cut_short\": [1-9][0-9][0-9]"));
}

}  // namespace
}  // namespace stallscope::testing

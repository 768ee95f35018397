// What makes an import fast, against the plain way to do each.
#include <gtest/gtest.h>

#include <future>
#include <random>

#include "base/sort.h"
#include "import/common/record_copies.h"
#include "import/common/scanned_stacks.h"
#include "import/common/thread_index.h"

namespace stallscope {
namespace {

TEST(SortRuns, AgreesWithAStableSort) {
  using Row = std::pair<uint32_t, uint32_t>;
  for (unsigned seed = 0; seed < 200; ++seed) {
    std::mt19937 random(seed);
    std::vector<Row> rows(random() % (seed * 4 + 1));
    const uint32_t disorder = 1 + random() % (seed + 1);
    for (uint32_t row = 0; row < rows.size(); ++row)
      rows[row] = {row % (seed + 50) + random() % disorder, row};
    std::vector<Row> expected = rows;
    std::ranges::stable_sort(expected, {}, &Row::first);
    SortRuns(rows, &Row::first);
    ASSERT_EQ(rows, expected) << seed;
  }
}

TEST(ScannedStacks, KeepEachStackWhileThreadsShareThePool) {
  constexpr uint32_t kStacks = 5000;
  const auto stack_of = [](size_t scan, uint32_t ticket) {
    const uint64_t number = (ticket * (scan + 1)) % 3000;
    return std::vector<uint64_t>(1 + number % 20, number);
  };
  BlobPool pool;
  std::deque<ScannedStacks> scans;
  std::vector<std::future<void>> running(4);
  for (size_t number = 0; number < running.size(); ++number) {
    running[number] = std::async(std::launch::async, [&, number, &scan = scans.emplace_back(pool)] {
      for (uint32_t ticket = 0; ticket < kStacks; ++ticket) {
        const std::vector<uint64_t> stack = stack_of(number, ticket);
        const Bytes bytes(reinterpret_cast<const uint8_t*>(stack.data()), 8 * stack.size());
        EXPECT_EQ(scan.Add(bytes.first(8), bytes.subspan(8)), ticket);
      }
      scan.Flush();
    });
  }
  running.clear();
  ASSERT_EQ(pool.size(), 3000);
  StackTree tree;
  std::vector<StackId> known(pool.size(), kNone<StackId>);
  for (size_t number = 0; number < scans.size(); ++number) {
    scans[number].Resolve(tree, known);
    for (uint32_t ticket = 0; ticket < kStacks; ++ticket)
      ASSERT_EQ(scans[number][ticket], tree.Intern(stack_of(number, ticket)));
  }
}

TEST(ThreadIndex, KeepsEntriesThatNeedMoreThanFourBytes) {
  for (const ThreadIndex::Entry highest :
       {ThreadIndex::Entry{0, UINT32_MAX}, {63, (1 << 26) - 1}, {64, 1 << 25}, {16383, UINT32_MAX}}) {
    ThreadIndex index;
    index.first = {0, 2};
    index.Allocate(highest);
    index.Set(0, highest);
    index.Set(1, {0, 1});
    EXPECT_EQ(std::pair(index[0].cpu, index[0].row), std::pair(highest.cpu, highest.row));
    EXPECT_EQ(std::pair(index[1].cpu, index[1].row), std::pair(CpuIndex{0}, 1U));
  }
}

TEST(RecordCopies, GiveBackEachRecordAndKeepLittleOfThoseThatAreAlike) {
  std::mt19937 random(1);
  RecordCopies copies;
  std::vector<std::pair<std::vector<uint8_t>, Bytes>> records;
  for (Time ts = 0; ts < 3000; ++ts) {
    std::vector<uint8_t> record(ts < 2000 ? random() % 150 : 200, 7);
    for (size_t changes = record.empty() ? 0 : random() % 3; changes > 0; --changes)
      record[random() % record.size()] = static_cast<uint8_t>(random());
    const Bytes copy = copies.Add(ts, record, static_cast<uint16_t>(ts % 2));
    EXPECT_LE(copy.size(), 48);
    records.emplace_back(std::move(record), copy);
  }
  copies.DropBefore(1000);
  for (const auto& [record, copy] : std::span(records).subspan(1000)) {
    std::vector<uint8_t> restored{1, 2, 3};
    copies.Restore(copy, restored);
    ASSERT_EQ(std::vector(restored.begin() + 3, restored.end()), record);
  }
}

TEST(ThreadIndex, HasEachThreadsWakesInTimeOrder) {
  using Entry = std::tuple<Time, CpuIndex, uint32_t>;
  for (unsigned seed = 0; seed < 40; ++seed) {
    std::mt19937 random(seed);
    const size_t threads = 2 + random() % 40;
    Scheduling scheduling;
    scheduling.cpus.resize(1 + random() % (4 * seed + 1));
    std::vector<std::vector<Entry>> expected(threads);
    for (Cpu& cpu : scheduling.cpus) {
      cpu.index = static_cast<CpuIndex>(&cpu - scheduling.cpus.data());
      const uint32_t longest_step = 1 + random() % 100;
      Time ts = 0;
      for (uint32_t row = 0, rows = random() % (seed == 2 ? 30'000 : 200); row < rows; ++row) {
        const size_t target = 1 + random() % (threads - 1);
        ts += static_cast<Duration>(random() % longest_step);
        cpu.wakes.Add(ts, {static_cast<ThreadId>(target)});
        expected[target].emplace_back(ts, cpu.index, row);
      }
    }
    BuildThreadIndexes(scheduling, threads);
    const ThreadIndex& index = scheduling.wakes_by_thread;
    for (size_t thread = 0; thread < threads; ++thread) {
      std::vector<Entry> found;
      for (size_t at = index.first[thread]; at < index.first[thread + 1]; ++at)
        found.emplace_back(scheduling.cpus[index[at].cpu].wakes.ts[index[at].row], index[at].cpu,
                           index[at].row);
      std::ranges::sort(expected[thread]);
      ASSERT_EQ(found, expected[thread]) << seed;
    }
  }
}

}  // namespace
}  // namespace stallscope

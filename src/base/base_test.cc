#include <gtest/gtest.h>

#include <random>

#include "base/printf.h"
#include "base/search.h"
#include "base/text.h"
#include "base/time.h"

namespace stallscope {
namespace {

TEST(Durations, AreReadExactlyAndNeedAUnit) {
  EXPECT_EQ(ParseDuration("1.5s"), 1'500'000'000);
  EXPECT_EQ(ParseDuration("630659.115986157 s"), 630'659'115'986'157);
  EXPECT_EQ(ParseDuration(".25ms"), 250'000);
  EXPECT_EQ(ParseDuration("3µs"), 3'000);
  for (const char* text : {"", "5", "s", ".s", "1.2.3s", "-1s", "1,5s", "1e3ms", "99999999999999999999s"})
    EXPECT_FALSE(ParseDuration(text)) << text;
}

TEST(Durations, AreWrittenInTheUnitThatFits) {
  EXPECT_EQ(FormatDuration(999), "999 ns");
  EXPECT_EQ(FormatDuration(999'949), "999.9 us");
  EXPECT_EQ(FormatDuration(999'950), "1.000 ms");
  EXPECT_EQ(FormatDuration(16'666'667), "16.67 ms");
  EXPECT_EQ(FormatDuration(-1'500), "-1.500 us");
  EXPECT_EQ(FormatSeconds(-5), "-0.000000005");
}

TEST(Text, KeepsWhatIsValidAndCannotDriveATerminal) {
  EXPECT_EQ(ValidUtf8("é\xff渲"), "é\uFFFD渲");
  EXPECT_EQ(Printable("a\n\x1b\xc2\x9b渲"), "a\\n\\x1b\\x9b渲");
}

TEST(Search, GivesTheSameAnswerWhereverTheLastOneEnded) {
  std::mt19937 random(1);
  std::vector<uint32_t> rows;
  for (int round = 0; round < 2000; ++round) {
    rows.resize(random() % (round % 2 == 0 ? 4 : 600));
    for (uint32_t& row : rows) row = random() % 400;
    std::ranges::sort(rows);
    for (int search = 0; search < 8; ++search) {
      const uint32_t wanted = random() % 402;
      ASSERT_EQ(CountNearLast(&rows, rows.size(), [&](size_t row) { return rows.at(row) < wanted; }),
                std::ranges::lower_bound(rows, wanted) - rows.begin());
    }
  }
}

class AllOnes : public PrintfArguments {
  uint64_t NextNumber(size_t /*size*/) override { return UINT64_MAX; }
  std::string NextText() override { return "text"; }
  std::string NextPointer(std::string_view& /*format*/) override { return "pointer"; }
};

TEST(Printf, TakesEachArgumentAtItsRecordedSize) {
  AllOnes arguments;
  EXPECT_EQ(FormatPrintf("%d %hhu %lx %I64x [%-6s|%.2s] %p 5%% %n %", 4, 8, arguments),
            "-1 255 ffffffff ffffffffffffffff [text  |te] pointer 5% %n %");
  EXPECT_EQ(FormatPrintf("%999999999d", 4, 8, arguments).size(), 256);
}

}  // namespace
}  // namespace stallscope

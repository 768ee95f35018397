#include "record/linux/probes/function_exits.h"

#include <gmock/gmock.h>

#include <random>

namespace stallscope::record {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;
using Code = std::vector<uint8_t>;

TEST(FunctionExits, AreTheReturnsThatTheEntryLeadsTo) {
  const FunctionExits exits = FindExits(Code{
      0x85, 0xff,                    // test edi, edi
      0x74, 0x07,                    // je 11
      0xb8, 0xc3, 0xc3, 0xc3, 0xc3,  // mov eax, 0xc3c3c3c3
      0xc3,                          // 9: ret
      0xc3,                          // Data.
      0xf3, 0xc3,                    // 11: rep ret
  });
  EXPECT_THAT(exits.returns, UnorderedElementsAre(9, 11));
  EXPECT_FALSE(exits.has_others);
}

TEST(FunctionExits, MayBeElsewhereAfterAJumpThatCannotBeFollowed) {
  EXPECT_TRUE(FindExits(Code{0x90, 0xff, 0xe0}).has_others);  // jmp rax
  EXPECT_THAT(FindExits(Code{0x90, 0xe9, 0x00, 0xff, 0xff, 0xff}).targets_outside, ElementsAre(6 - 256));
  EXPECT_THAT(FindExits(Code{0x90, 0x75, 0x40, 0xc3}).targets_outside, ElementsAre(3 + 64));
  EXPECT_FALSE(FindExits(Code{0x50, 0xe8, 0x00, 0xff, 0xff, 0xff}).has_others);  // A call that never returns.
}

TEST(FunctionExits, IncludeJumpsBackToTheEntry) {
  const FunctionExits exits = FindExits(Code{0xff, 0xcf, 0x75, 0xfc, 0xc3});  // dec edi; jne 0; ret
  EXPECT_THAT(exits.jumps_to_entry, ElementsAre(2));
  EXPECT_THAT(exits.returns, ElementsAre(4));
}

TEST(FunctionExits, AreNotGuessedWhereInstructionsOverlap) {
  // The jump leads into the constant, which reads as a return.
  const FunctionExits exits = FindExits(Code{0x74, 0x01, 0xb8, 0xc3, 0x00, 0x00, 0x00, 0xc3});
  EXPECT_THAT(exits.returns, ElementsAre());
  EXPECT_TRUE(exits.has_others);
}

TEST(FunctionExits, OfAnyBytesLieInsideAndHoldAReturn) {
  std::mt19937 random(13);
  size_t found = 0;
  for (int round = 0; round < 3000; ++round) {
    Code code(random() % 48);
    for (uint8_t& byte : code) byte = random() % 12 == 0 ? 0xc3 : random();
    for (const uint32_t at : FindExits(code).returns) {
      ASSERT_LT(at, code.size());
      ASSERT_TRUE(
          std::any_of(code.begin() + at, code.end(), [](uint8_t byte) { return (byte | 1) == 0xc3; }));
      ++found;
    }
  }
  EXPECT_GT(found, 100);
}

TEST(FunctionExits, ACallerIsProbedOnlyJustAfterACall) {
  EXPECT_TRUE(EndsWithCall(Code{0x48, 0x89, 0xc7, 0xe8, 0x10, 0x00, 0x00, 0x00}));
  EXPECT_TRUE(EndsWithCall(Code{0x90, 0x90, 0x90, 0x90, 0x90, 0xff, 0x50, 0x18}));  // call [rax + 24]
  EXPECT_FALSE(EndsWithCall(Code{0xe8, 0x10, 0x00, 0x00, 0x00, 0x48, 0x89, 0xc7}));
  EXPECT_THAT(FindCallsOf(-2, Code{0xe8, 0x01, 0x00, 0x00, 0x00, 0xe8, 0xf4, 0xff, 0xff, 0xff, 0xe8}),
              ElementsAre(10));
  EXPECT_FALSE(IsSafeToProbe(Code{0xc5, 0xfd, 0x74, 0x0f}));  // vpcmpeqb, whose opcode is also je's.
}

}  // namespace
}  // namespace stallscope::record

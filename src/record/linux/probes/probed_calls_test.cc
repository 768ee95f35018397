#include "record/linux/probes/probed_calls.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

namespace stallscope::record {
namespace {

using tracedat::OwnEvent;
using Lesson = ProbedCalls::Lesson;

class ProbedCallsTest : public ::testing::Test {
 protected:
  static constexpr int32_t kThread = 7;
  static constexpr uint64_t kCaller = 0x4000;

  ProbedCallsTest() { calls.functions = FunctionsToProbe({"f", "g"}); }

  // Each hit takes one nanosecond.
  ProbeCapture HitOf(std::string_view name, SiteKind kind, uint64_t position, uint64_t returns_to = kCaller) {
    const auto number = static_cast<uint16_t>(
        std::ranges::find(calls.functions, name, &ProbedFunction::name) - calls.functions.begin());
    return {.header = {.ts = ++now, .pid = 1, .tid = kThread},
            .site = {.function = number, .kind = static_cast<uint8_t>(kind)},
            .ip = kind == kAfterCallSite ? returns_to : number,
            .stack = kThread,
            .position = position,
            .words = {returns_to}};
  }
  void Hit(std::string_view name, SiteKind kind, uint64_t position, uint64_t returns_to = kCaller) {
    calls.OnHit(HitOf(name, kind, position, returns_to), records);
  }

  // A call is "NAME BEGIN-END", with a question mark if its end was not seen. A swap is the same.
  std::string Calls() const {
    std::vector<std::string> texts;
    std::map<int64_t, size_t> places;
    for (const tracedat::OwnRecord& record : records) {
      if (record.event == OwnEvent::kSwap)
        texts.push_back(fmt::format("{} {}-{}", record.texts, record.numbers[0], record.ts));
      if (record.event == OwnEvent::kCallEnd)
        texts[places.at(record.numbers[0])] +=
            fmt::format("{}{}", record.ts, record.numbers[1] != 0 ? "" : "?");
      if (record.event != OwnEvent::kCallBegin) continue;
      places[record.numbers[0]] = texts.size();
      texts.push_back(fmt::format("{} {}-", record.texts, record.ts));
    }
    return fmt::format("{}", fmt::join(texts, ", "));
  }

  ProbedCalls calls;
  ProbedCalls::Records records;
  Time now = 0;
};

TEST_F(ProbedCallsTest, AnyNestingIsGivenBack) {
  std::mt19937 random(13);
  std::vector<std::string> expected;
  std::vector<std::pair<const char*, size_t>> open;
  while (now < 2000 || !open.empty()) {
    if (open.empty() || (now < 2000 && random() % 2 == 0)) {
      open.emplace_back(random() % 2 == 0 ? "f" : "g", expected.size());
      Hit(open.back().first, kEntrySite, 100'000 - 16 * open.size());
      expected.push_back(fmt::format("{} {}-", open.back().first, now));
    } else {
      Hit(open.back().first, kReturnSite, 100'000 - 16 * open.size());
      expected[open.back().second] += std::to_string(now);
      open.pop_back();
    }
  }
  EXPECT_EQ(Calls(), fmt::format("{}", fmt::join(expected, ", ")));
}

TEST_F(ProbedCallsTest, ATailCallEndsWithItsCaller) {
  Hit("f", kEntrySite, 800);
  Hit("g", kEntrySite, 800);
  Hit("g", kReturnSite, 800);
  EXPECT_EQ(Calls(), "f 1-3, g 2-3");
}

TEST_F(ProbedCallsTest, AJumpBackToTheEntryIsNoNewCall) {
  Hit("f", kEntrySite, 800);
  Hit("f", kLoopSite, 800);
  Hit("f", kEntrySite, 800);
  Hit("f", kReturnSite, 800);
  EXPECT_EQ(Calls(), "f 1-4");
}

TEST_F(ProbedCallsTest, AnUnseenEndIsAGuessAndTeachesWhereToProbe) {
  Hit("f", kEntrySite, 800);
  Hit("f", kEntrySite, 800);
  ASSERT_EQ(calls.lessons.size(), 1);
  EXPECT_EQ(calls.lessons[0].address, kCaller);
  Hit("f", kAfterCallSite, 808);
  EXPECT_EQ(Calls(), "f 1-2?, f 2-3");
}

TEST_F(ProbedCallsTest, ACatchEndsOnlyTheCallsBeneathIt) {
  Hit("f", kEntrySite, 800);
  Hit("g", kEntrySite, 700);
  Hit("f", kEntrySite, 600);
  Hit("__cxa_begin_catch", kCatchSite, 700);
  EXPECT_EQ(Calls(), "f 1-, g 2-4, f 3-4");
}

TEST_F(ProbedCallsTest, AStackWithoutTheReturnAddressShowsThatTheCallWasLeft) {
  Hit("f", kEntrySite, 808);
  for (const uint64_t word : {kCaller, uint64_t{0}, kCaller + 5}) {  // 0 is what could not be read.
    StackCapture sample{
        .header = {.ts = ++now, .pid = 1, .tid = kThread}, .copied_from = 800, .is_on_own_stack = 1};
    sample.registers[7] = 800;
    std::string copy(8, '\1');
    Append(copy, word);
    calls.OnStack(sample, AsBytes(copy), records);
  }
  EXPECT_EQ(Calls(), "f 1-4?");
}

TEST_F(ProbedCallsTest, ASampleInTheProbeAfterACallDoesNotHideItsEnd) {
  for (const uint64_t ip : {kCaller, kCaller + 1}) {
    Hit("eglSwapBuffers", kEntrySite, 800);
    StackCapture sample{.header = {.ts = ++now, .pid = 1, .tid = kThread}, .is_on_own_stack = 1};
    sample.registers[7] = 808;
    sample.registers[16] = ip;
    calls.OnStack(sample, {}, records);
    Hit("eglSwapBuffers", kAfterCallSite, 808);
  }
  EXPECT_EQ(Calls(), "eglSwapBuffers 1-2, eglSwapBuffers 4-5");
}

TEST_F(ProbedCallsTest, ASwapCountsAlsoIfItsEndIsNeverSeen) {
  Hit("glXSwapBuffers", kEntrySite, 800);
  Hit("glXSwapBuffers", kEntrySite, 800);
  Hit("glXSwapBuffers", kAfterCallSite, 808);
  Hit("glXSwapBuffers", kEntrySite, 800);
  calls.Forget([](int32_t) { return true; }, records);
  EXPECT_EQ(Calls(), "glXSwapBuffers 1-1, glXSwapBuffers 2-3, glXSwapBuffers 4-4");
}

TEST_F(ProbedCallsTest, OnlyACommitAfterAnAttachIsASwap) {
  for (const uint64_t request : {kWaylandCommit, kWaylandAttach, kWaylandCommit, kWaylandCommit}) {
    ProbeCapture hit = HitOf("wl_proxy_marshal_array_flags", kWaylandRequestSite, 800);
    hit.arguments[1] = request;
    calls.OnHit(hit, records);
  }
  EXPECT_EQ(Calls(), "wl_surface_commit 3-3");
}

TEST_F(ProbedCallsTest, APutIsRedundantOnlyIfItIsAlwaysInsideASwap) {
  const auto put = [this] {
    Hit("XPutImage", kEntrySite, 700);
    Hit("XPutImage", kReturnSite, 700);
  };
  for (int i = 0; i < 50; ++i) put();
  EXPECT_TRUE(calls.lessons.empty());
  Hit("glXSwapBuffers", kEntrySite, 800);
  for (int i = 0; i < 50; ++i) put();
  ASSERT_EQ(calls.lessons.size(), 1);
  EXPECT_EQ(calls.lessons[0].kind, Lesson::Kind::kRedundant);
}

}  // namespace
}  // namespace stallscope::record

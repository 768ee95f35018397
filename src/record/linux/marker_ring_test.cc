// The real header writes, in this process, and the recorder's reader reads.
#include "record/linux/marker_ring.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <stallscope.h>
#include <sys/wait.h>

#include <atomic>
#include <thread>

namespace stallscope::record {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using tracedat::OwnEvent;
using tracedat::OwnRecord;

constexpr int kSlots = stallscope_slot_count_;

Descriptor MakeMemory(size_t size, int seals) {
  Descriptor file(memfd_create("test", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  EXPECT_EQ(ftruncate(file.get(), static_cast<off_t>(size)), 0);
  fcntl(file.get(), F_ADD_SEALS, seals);
  return file;
}

// The memory is not the header's own, so that no recorder on this machine finds it and switches it on.
class MarkerRingTest : public ::testing::Test {
 protected:
  MarkerRingTest() {
    memory->pid = getpid();
    stallscope_switch_ = &memory->recording_until;
    ring = MarkerRing::Open(file, getpid());
  }
  ~MarkerRingTest() override {
    stallscope_switch_ = &stallscope_not_set_up_;
    munmap(memory, sizeof *memory);
  }

  std::vector<OwnRecord> Drain() {
    ring->Drain(markers);
    return std::exchange(markers.records, {});
  }
  std::vector<std::string> Texts() {
    std::vector<std::string> texts;
    for (const OwnRecord& record : Drain()) texts.push_back(record.texts);
    return texts;
  }

  Descriptor file = MakeMemory(sizeof(stallscope_memory_), F_SEAL_SHRINK);
  stallscope_memory_* memory = static_cast<stallscope_memory_*>(
      mmap(nullptr, sizeof(stallscope_memory_), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0));
  std::unique_ptr<MarkerRing> ring;
  Markers markers;
};

TEST_F(MarkerRingTest, NothingIsWrittenUntilARecorderAsks) {
  stallscope_mark("early");
  EXPECT_EQ(stallscope_is_recording(), 0);
  EXPECT_EQ(memory->slots_taken, 0);
  EXPECT_THAT(Texts(), IsEmpty());
  EXPECT_NE(stallscope_is_recording(), 0);
}

TEST_F(MarkerRingTest, EachCallArrivesWithItsThreadAndTime) {
  Drain();
  const Time before = Now();
  {
    STALLSCOPE_ZONE("Zone");
    stallscope_frame("Frame");
    stallscope_mark(nullptr);
    stallscope_counter("Count", -1.25);
  }
  const Time after = Now();
  std::vector<std::pair<OwnEvent, std::string>> calls;
  for (const OwnRecord& record : Drain()) {
    calls.emplace_back(record.event, record.texts);
    EXPECT_EQ(std::pair(record.pid, record.tid), std::pair(getpid(), gettid()));
    EXPECT_TRUE(before <= record.ts && record.ts <= after);
  }
  EXPECT_THAT(calls,
              ElementsAre(std::pair(OwnEvent::kZoneBegin, "Zone"), std::pair(OwnEvent::kFrame, "Frame"),
                          std::pair(OwnEvent::kMark, ""), std::pair(OwnEvent::kCounter, "-1.25\0Count"s),
                          std::pair(OwnEvent::kZoneEnd, "")));
}

TEST_F(MarkerRingTest, NamesOfEveryLengthSurviveTheEndOfTheRing) {
  for (size_t length = 0; length < 300; ++length) {
    memory->slots_taken = (length + 1) * kSlots - 2;
    ring->SkipThePast(markers);
    std::string name;
    while (name.size() < length) name += static_cast<char>('a' + name.size() % 23);
    stallscope_mark(name.c_str());
    ASSERT_THAT(Texts(), ElementsAre(name.substr(0, 240)));
  }
}

TEST_F(MarkerRingTest, WhatWasOverwrittenIsCountedAsLost) {
  Drain();
  for (int i = 0; i < 3 * kSlots; ++i) stallscope_mark(std::to_string(i).c_str());
  const std::vector<OwnRecord> records = Drain();
  ASSERT_EQ(records.front().event, OwnEvent::kLost);
  EXPECT_EQ(records.front().numbers[0] + records.size() - 1, 3 * kSlots);
  EXPECT_EQ(records[1].texts, std::to_string(records.front().numbers[0]));
}

TEST_F(MarkerRingTest, AWriterThatLostItsCoreHoldsUpNobodyAndIsReadLater) {
  Drain();
  stallscope_mark("slow");
  const uint64_t stamp = std::exchange(memory->slots[0].stamp, 0);
  stallscope_mark("quick");
  EXPECT_THAT(Texts(), ElementsAre("quick"));
  memory->slots[0].stamp = stamp;
  EXPECT_THAT(Texts(), ElementsAre("slow"));
}

TEST_F(MarkerRingTest, ThreadsWriteWhileItIsReadAndEachKeepsItsOrder) {
  constexpr int kEach = 8000;  // All fit in the ring at once, so none may be lost.
  Drain();
  std::atomic<int> running = 4;
  std::vector<std::jthread> threads;
  threads.reserve(running);
  for (int left = running; left > 0; --left) {
    threads.emplace_back([&] {
      for (int i = 0; i < kEach; ++i) stallscope_mark(fmt::format("{:<{}}", i, i % 150 + 1).c_str());
      --running;
    });
  }
  std::map<int32_t, int> next;
  for (bool is_last = false; !is_last;) {
    is_last = running == 0;
    for (const OwnRecord& record : Drain()) {
      const int i = next[record.tid]++;
      ASSERT_EQ(record.texts, fmt::format("{:<{}}", i, i % 150 + 1));
    }
  }
  EXPECT_THAT(next,
              ::testing::AllOf(::testing::SizeIs(4), ::testing::Each(::testing::Pair(::testing::_, kEach))));
}

TEST_F(MarkerRingTest, ALaterRecorderLearnsTheLatestNameOfEachThread) {
  stallscope_name_thread("First");
  stallscope_name_thread(std::string(100, 'x').c_str());
  ring->SkipThePast(markers);
  ASSERT_EQ(markers.older_names.size(), 1);
  EXPECT_EQ(markers.older_names[0].tid, gettid());
  EXPECT_EQ(markers.older_names[0].name, std::string(59, 'x'));
}

TEST_F(MarkerRingTest, AProgramForgetsARecorderThatFellSilentWhichThenCountsALoss) {
  Drain();
  memory->recording_until = 1;  // A second after boot.
  stallscope_mark("unheard");
  EXPECT_EQ(stallscope_is_recording(), 0);
  const std::vector<OwnRecord> records = Drain();
  ASSERT_EQ(records.size(), 1);
  EXPECT_EQ(records[0].event, OwnEvent::kLost);
}

TEST_F(MarkerRingTest, AProgramThatScribblesOnItsMemoryHarmsOnlyItsOwnMarkers) {
  Drain();
  for (const uint64_t taken : {uint64_t{100}, uint64_t{3}, UINT64_MAX, uint64_t{1} << 62, uint64_t{0}}) {
    std::memset(memory->slots, 0xFF, sizeof memory->slots);
    std::memset(memory->names, 0x7F, sizeof memory->names);
    for (uint64_t slot = 0; slot < 100; ++slot) {
      memory->slots[slot].stamp = 2 * slot + 3;
      const stallscope_message_ message{UINT64_MAX, 5, UINT16_MAX, static_cast<uint8_t>(slot % 16),
                                        static_cast<uint8_t>(slot * 51)};
      std::memcpy(memory->slots[slot].bytes, &message, sizeof message);
    }
    memory->slots_taken = taken;
    memory->names_taken = UINT32_MAX;
    for (const OwnRecord& record : Drain()) ASSERT_TRUE(record.pid == getpid() && record.ts <= Now());
  }
  ring->SkipThePast(markers);
  stallscope_mark("well again");
  EXPECT_THAT(Texts(), ElementsAre("well again"));
}

TEST(MarkerMemory, ThatCouldShrinkOrHasAnotherSizeIsRefused) {
  EXPECT_EQ(MarkerRing::Open(MakeMemory(sizeof(stallscope_memory_), 0), 1), nullptr);
  EXPECT_EQ(MarkerRing::Open(MakeMemory(4096, F_SEAL_SHRINK), 1), nullptr);
  EXPECT_EQ(MarkerRing::Open(Descriptor(), 1), nullptr);
}

TEST(MarkerMemory, IsNotSharedWithAForkedChild) {
  errno = EDOM;
  const stallscope_memory_* parents = stallscope_get_memory_();
  EXPECT_EQ(errno, EDOM);
  ASSERT_EQ(parents->pid, getpid());
  const pid_t child = fork();
  if (child == 0)
    _exit(stallscope_get_memory_()->pid == getpid() && stallscope_this_thread_() == getpid() ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(parents->pid, getpid());
}

}  // namespace
}  // namespace stallscope::record

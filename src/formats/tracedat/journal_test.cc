#include "formats/tracedat/journal.h"

#include <random>

#include "formats/tracedat/pages.h"
#include "support/made_recording.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace tracedat;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

using Streams = std::map<std::pair<std::string, uint32_t>, std::string>;

Streams StreamsOf(const File& file) {
  Streams streams;
  std::vector<uint8_t> scratch;
  for (const Stream& stream : file.streams) {
    for (const Stored& block : stream.blocks)
      streams[{stream.instance, stream.cpu}] += AsText(Expand(block, scratch));
  }
  return streams;
}

TEST(Journal, AndItsTraceDatGiveBackEveryPageOfEveryBuffer) {
  std::mt19937 random(1);
  std::string journal = MadeRecording().Flush();
  Streams expected;
  // The last is more than one entry holds.
  for (const size_t pages : {1, 3, 0, 300}) {
    for (const auto& [buffer, instance, cpu] : {std::tuple(Buffer::kKernel, "", 1),
                                                {Buffer::kOwn, "stallscope", 0},
                                                {Buffer::kKernel, "", 0},
                                                {Buffer::kTopLevelMarkers, "markers", 1}}) {
      std::string bytes(pages * 4096, '\0');
      for (size_t at = 0; at < bytes.size(); at += 64) bytes[at] = static_cast<char>(random());
      journal += PagesEntry(buffer, cpu, bytes);
      expected[{instance, cpu}] += bytes;
    }
  }
  for (const std::string& bytes : {journal, AsTraceDat(journal)}) {
    const Result<File> file = tracedat::Open(AsBytes(bytes));
    ASSERT_TRUE(file) << file.error().message;
    EXPECT_TRUE(StreamsOf(*file) == expected);
    EXPECT_EQ(std::tuple(file->uname, file->clock, file->cpu_count, file->recording_version),
              std::tuple("Linux made 6.1 x86_64", "mono", 2, 1));
    EXPECT_EQ(file->problems.Count("truncated"), IsJournal(AsBytes(bytes)) ? 1 : 0);
  }
}

TEST(Journal, CutAtAnyByteKeepsEveryWholeFlush) {
  MadeRecording made;
  std::vector<size_t> ends;
  for (int flush = 1; flush <= 3; ++flush) {
    made.AddNote(TargetNote{flush});
    made.Add({.ts = flush, .texts = "mark"});
    ends.push_back(made.Flush().size());
  }
  const std::string journal = made.Flush();
  constexpr size_t kHeaderSize = 31;
  for (size_t size = 0; size <= journal.size(); ++size) {
    const std::vector<uint8_t> cut(journal.data(), journal.data() + size);
    const Result<File> file = tracedat::Open(cut);
    ASSERT_EQ(static_cast<bool>(file), size >= kHeaderSize) << size;
    if (!file) continue;
    const size_t flushes = std::ranges::upper_bound(ends, size) - ends.begin();
    ASSERT_EQ((StreamsOf(*file)[{"stallscope", 0}].size()), flushes * 4096) << size;
    ASSERT_GE(DecodeNotes<TargetNote>(file->notes).size(), flushes) << size;
    ASSERT_EQ(file->problems.Count("truncated"), 1) << size;
  }
}

// After a power cut, a file can be longer than what reached the disk.
TEST(Journal, EndsWhereZerosBegin) {
  const std::string journal = JournalOfEverything();
  EXPECT_EQ(Import(journal + std::string(5000, '\0'))->info.events, Import(journal)->info.events);
}

TEST(Journal, OfALaterVersionIsRefusedByNumber) {
  std::string journal = JournalOfEverything();
  journal[journal.find('\n') + 1] = 2;
  EXPECT_THAT(TryImport({journal}).error().message, AllOf(HasSubstr("version 2"), HasSubstr("a later one")));
}

TEST(Journal, StopsWritingAtTheFirstError) {
  const std::string journal = JournalOfEverything();
  int calls = 0;
  const Status status = WriteTraceDat(*SplitJournal({AsBytes(journal)}), [&](std::string_view) -> Status {
    if (++calls < 2) return Done{};
    return Error{"full"};
  });
  EXPECT_EQ(status.error().message, "full");
  EXPECT_EQ(calls, 2);
}

TEST(Notes, OfLaterReleasesMayHaveMoreKindsAndFields) {
  const std::string notes = builders::ByteWriter()
                                .U8(200)
                                .U32(3)
                                .Raw("new")
                                .U8(3)
                                .U32(29)
                                .U64(5)
                                .U64(7)
                                .Text("Main")
                                .U64(99)
                                .U8(3)
                                .U32(29)
                                .U64(6)
                                .bytes;
  std::vector<GivenNameNote> names = DecodeNotes<GivenNameNote>({AsBytes(notes)});
  ASSERT_EQ(names.size(), 1);
  EXPECT_EQ(names[0].Fields(), std::tuple(5, 7, "Main"));
}

struct TimeList {
  std::vector<Time> times;

  void OnRecord(Time ts, const Payload& /*payload*/) { times.push_back(ts); }
  static void OnLoss(uint64_t /*count*/) { ADD_FAILURE(); }
  static void OnDamage() { ADD_FAILURE(); }
};

TEST(OwnPages, HoldRecordsOfEverySizeAfterPausesOfEveryLength) {
  OwnPages pages(1, 4096);
  std::vector<Time> times;
  for (size_t size = 0; size < 400; ++size) {
    for (const OwnEvent event : {OwnEvent::kMark, OwnEvent::kSample}) {
      times.push_back((times.empty() ? 0 : times.back()) + (Time{1} << size % 30));
      pages.Add({times.back(), event, 0, 1, 1, {}, std::string(size, 'x'), std::vector<uint64_t>(size * 2)});
    }
  }
  TimeList read;
  WalkPages(File(), 4096, AsBytes(pages.Take(0)), read);
  EXPECT_EQ(read.times, times);
  EXPECT_EQ(pages.size(), 0);
}

TEST(OwnPages, KeepTimeRising) {
  OwnPages pages(1, 4096);
  for (const Time ts : {10, 10, 5, 20}) pages.Add({ts});
  TimeList read;
  WalkPages(File(), 4096, AsBytes(pages.Take(0)), read);
  EXPECT_THAT(read.times, ElementsAre(10, 11, 12, 20));
}

}  // namespace
}  // namespace stallscope::testing

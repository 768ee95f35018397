// Files that go past a stated limit, or only claim to, given to the program under caps on memory and time.
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "builders/busy_machine.h"
#include "builders/perf_writer.h"
#include "builders/perfetto_writer.h"
#include "support/packed.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::HasSubstr;

constexpr int kRefused = 1;

// Past either cap the kernel ends the program or fails its allocations, and the expected words are missing.
ProgramRun RunCapped(std::vector<std::string> arguments, int megabytes = 256) {
  arguments.insert(arguments.begin(),
                   {"env", "STALLSCOPE_THREADS=2", "prlimit", "--cpu=10", "--fsize=1200000000",
                    fmt::format("--data={}", megabytes << 20), BuiltPath("stallscope")});
  return RunProgram(arguments);
}

std::string Repeated(std::string_view text, size_t count) {
  std::string all;
  all.reserve(text.size() * count);
  while (count-- > 0) all += text;
  return all;
}

// RFC 8878: `start` in a raw block, and then blocks that each repeat one byte 128 Ki times.
std::string ZstdFrame(std::string_view start, char filler, uint64_t filled) {
  constexpr uint32_t kBlock = 128 << 10;
  ByteWriter frame = ByteWriter().U32(0xFD2FB528).U8(0).U8(0x50).Int(start.size() << 3, 3).Raw(start);
  frame.Raw(Repeated(ByteWriter().Int(kBlock << 3 | 2, 3).U8(filler), filled / kBlock));
  return frame.Int(1, 3).bytes;
}

constexpr std::string_view kMark = R"({"ph":"i","name":"mark","pid":1,"tid":1,"ts":1})";

std::string Patched(std::string file, size_t at, uint32_t value) {
  return file.replace(at, 4, ByteWriter().U32(value).bytes);
}

std::string OneMarker(const TraceDatOptions& options) {
  TraceDatWriter writer(options);
  writer.Add({1}, "print", {0, "mark"});
  return writer.Finish();
}

std::string Bomb() { return ZstdFrame(fmt::format("[{},", kMark), ' ', uint64_t{40} << 30); }

struct PastLimit {
  const char* name;
  std::string (*make)();
  int status;
  const char* words;
};

const PastLimit kPastLimits[] = {
    {"unpacked_size", Bomb, kRefused, "unpacks to more than the limit"},
    {"unpacked_size_of_archives_in_archives",
     [] {
       const std::string member = ZstdFrame(fmt::format("[{},", kMark), ' ', 400 << 20);
       return Pack("zip", std::vector<std::string>(1000, member));
     },
     kRefused, "unpacks to more than the limit"},
    {"archive_depth", [] { return Pack("gzip", {Pack("gzip", {Pack("gzip", {Pack("gzip", {Bomb()})})})}); },
     kRefused, "nested more than 3"},
    {"archive_members", [] { return Pack("zip", std::vector(1025, fmt::format("[{}]", kMark))); }, kRefused,
     "more than 1024 traces"},
    {"json_nesting",
     [] { return fmt::format(R"([{},{{"args":{})", kMark, Repeated(R"({"a":[)", 5'000'000)); }, 0,
     "Marks +1\n"},
    {"zone_depth",
     [] {
       return "[" + Repeated(R"({"ph":"B","name":"z","pid":1,"tid":1,"ts":1},)", 500'000) +
              R"({"ph":"i","ts":9}])";
     },
     0, "nested deeper than 4096"},
    {"etl_cpus", [] { return Patched(EtlWriter().Finish(), 72 + 32 + 12, 1 << 30); }, kRefused,
     "the limit is 16384"},
    {"etl_buffer_size",
     [] {
       EtlWriter writer({.cpus = 1, .compression = EtlOptions::kXpress});
       writer.Kernel({kMs}, EtlWriter::kPerfInfo, 15, 34, 2, "mark");
       writer.Flush(0);
       writer.buffers.assign(10'000, Patched(writer.buffers[0], 48, 0xFFFF'FFF0));
       return writer.Finish();
     },
     0, "Damaged buffer"},
    {"tracedat_cpus",
     [] {
       const std::string file = OneMarker({});
       return Patched(file, file.find("options  ") - 4, 1 << 30);
     },
     kRefused, "the limit is 16384"},
    {"tracedat_page_size", [] { return Patched(OneMarker({}), 14, 1 << 30); }, kRefused,
     "page size of 1073741824"},
    {"tracedat_chunk_size",
     [] {
       return Patched(OneMarker({.cpus = 1, .version = 7, .compression = "zstd"}), 4096 + 8, 0xFFFF'0000);
     },
     kRefused, "holds no events"},
    {"text_cpus",
     [] {
       return std::string(
           "# tracer: nop\nsh-5 [000] .... 1.000001: tracing_mark_write: a\n"
           "sh-5 [99999999] .... 1.000002: tracing_mark_write: b\n");
     },
     0, "Marks +1\n"},
    {"text_line_length",
     [] {
       return "# tracer: nop\nsh-5 [000] .... 1.000001: tracing_mark_write: a\n" +
              Repeated("x-1 [0] ", 8'000'000) + "\n";
     },
     0, "Marks +1\n"},
    {"perf_kinds_of_event",
     [] {
       PerfWriter writer({.pipe = true});
       for (int kind = 0; kind <= 65'536; ++kind) writer.AddEvent("e", 0, kind);
       return writer.Finish();
     },
     kRefused, "more than 65536 kinds of event"},
    {"perfetto_packet_size",
     [] {
       return packets::FileOf(
           {packets::ThreadTrack(1, 1, 1, "t"), Proto().Text(133, ZstdFrame("", 'x', 10ULL << 30))});
     },
     kRefused, "expands to more than the limit"},
};

class Limits : public ::testing::TestWithParam<size_t> {};

TEST_P(Limits, AreMetQuicklyAndInLittleMemory) {
  const PastLimit& past = kPastLimits[GetParam()];
  const ScratchFolder scratch;
  const ProgramRun run = RunCapped({"info", scratch.Write("trace", past.make())});
  EXPECT_EQ(run.status, past.status) << run.err;
  EXPECT_THAT(run.out + run.err, ::testing::ContainsRegex(past.words));
}

INSTANTIATE_TEST_SUITE_P(, Limits, ::testing::Range<size_t>(0, std::size(kPastLimits)),
                         [](const auto& each) { return kPastLimits[each.param].name; });

std::string ZonesWithArguments(size_t count) {
  std::string json = "[";
  for (size_t zone = 0; zone < count; ++zone) {
    json +=
        fmt::format(R"({{"ph":"X","name":"z","pid":1,"tid":1,"ts":{},"dur":1,"args":{{"text":"{:300}"}}}},)",
                    2 * zone, "");
  }
  json.back() = ']';
  return json;
}

TEST(Memory, ForJsonIsLessThanTheFile) {
  const ScratchFolder scratch;
  const std::string json = ZonesWithArguments(500'000);
  ASSERT_GT(json.size(), 170 << 20);
  const ProgramRun run =
      RunCapped({"sql", scratch.Write("zones.json", json), "SELECT count(*), max(ts) FROM zones"}, 128);
  EXPECT_THAT(run.out, ::testing::ContainsRegex("500000.+999998000")) << run.err;
}

// The program is stopped by its own watch on memory, or by a failed allocation.
TEST(Memory, ThatIsTooSmallForATraceIsEnoughForAPart) {
  const ScratchFolder scratch;
  const std::string file = scratch.Write("busy.dat", MakeBusyMachine(70).ToTraceDat({}));
  for (const bool is_watched : {true, false}) {
    const auto run = [&](std::vector<std::string> words) {
      if (!is_watched) return RunCapped(words, 56);
      words.insert(words.begin(), {"env", "STALLSCOPE_MEMORY_MB=40", BuiltPath("stallscope")});
      return RunProgram(words);
    };
    const ProgramRun whole = run({"explain", file});
    EXPECT_EQ(whole.status, kRefused);
    EXPECT_THAT(whole.err, HasSubstr("not enough memory to load it; open a part of it with --from and --to"));
    EXPECT_THAT(run({"explain", file, "--from", "60s", "--to", "62s"}).out,
                HasSubstr("only 60.00 s to 62.00 s"));
    // This has a range of its own, and loads a part only because it must.
    const std::vector<std::string> listing{"events", file, "--from", "60s", "--to", "60.1s", "--tid", "1000"};
    const ProgramRun events = run(listing);
    EXPECT_THAT(events.err, HasSubstr("only 59.00 s to 61.10 s"));
    EXPECT_EQ(events.out, RunCapped(listing).out);
    EXPECT_THAT(events.out, HasSubstr(" 60.0"));
  }
}

// The same piece of a file, mapped again and again, makes a large text without a large file.
TEST(LargeFiles, OfJsonAreReadPastFourGibibytes) {
  constexpr size_t kPiece = 4 << 20;
  constexpr size_t kPieces = 1030;
  constexpr size_t kEvent = 64 << 10;
  const std::string event = fmt::format(
      R"({:{}}"}}}},)", R"({"ph":"i","name":"near","pid":1,"tid":1,"ts":1,"args":{"a":")", kEvent - 4);
  const std::string first = fmt::format("{:{}}", fmt::format("[{},", kMark), kPiece);
  const std::string last =
      fmt::format("{:>{}}", R"({"ph":"X","name":"far","pid":1,"tid":1,"ts":7.001,"dur":2}])", kPiece);
  const std::string pieces = first + Repeated(event, kPiece / kEvent) + last;
  const int file = memfd_create("pieces", 0);
  ASSERT_EQ(write(file, pieces.data(), pieces.size()), 3 * kPiece);
  auto* const start =
      static_cast<uint8_t*>(mmap(nullptr, kPieces * kPiece, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (size_t piece = 0; piece < kPieces; ++piece) {
    const size_t which = piece == 0 ? 0 : (piece + 1 < kPieces ? 1 : 2);
    ASSERT_NE(mmap(start + piece * kPiece, kPiece, PROT_READ, MAP_SHARED | MAP_FIXED, file, which * kPiece),
              MAP_FAILED);
  }
  const LoadResult trace = ImportTrace({{"large", {start, kPieces * kPiece}}});
  ASSERT_TRUE(trace) << trace.error().message;
  EXPECT_EQ((*trace)->info.events, (kPieces - 2) * (kPiece / kEvent) + 2);
  EXPECT_EQ(ProblemsOf(**trace), "");
  EXPECT_EQ(Query(**trace, "SELECT name, ts, dur FROM zones"), "far,7001,2000");
  EXPECT_EQ(Query(**trace, "SELECT name FROM events WHERE ts > 7000"), "far");
  munmap(start, kPieces * kPiece);
  close(file);
}

}  // namespace
}  // namespace stallscope::testing

// Several files of one capture, in different formats and on different clocks.
#include <fmt/core.h>
#include <zstd.h>

#include "builders/ftrace_text.h"
#include "builders/perf_writer.h"
#include "support/made_recording.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr Time kStartOnMono = 500 * kSecond;
constexpr Time kProfileBase = 1'790'000'000 * kSecond;
constexpr Duration kWallAhead = kProfileBase + 7 * kSecond - kStartOnMono;

// In each of ten milliseconds the program works for 200 us, loses its core for 500 us, and works for 200 us
// more.
Scenario TenSteps() {
  Scenario system(1);
  system.threads[100] = {100, "python", "python"};
  system.threads[200] = {200, "hog", "hog"};
  for (Time start = kStartOnMono; start < kStartOnMono + 10 * kMs; start += kMs) {
    system.Add(start, 0, steps::Switch{100});
    system.Add(start + 200 * kUs, 0, steps::Switch{200, Leave::kPreempted});
    system.Add(start + 700 * kUs, 0, steps::Switch{100});
    system.Add(start + 900 * kUs, 0, steps::Switch{0});
  }
  return system;
}

// Each step leaves 10 us of the thread's time at either end.
std::string ProfileOfSteps(Duration clock_ahead = 0, int tid = 100) {
  std::string events;
  for (Time start = 7 * kSecond + clock_ahead; start < 7 * kSecond + clock_ahead + 10 * kMs; start += kMs) {
    events += fmt::format(R"({0}{{"ph":"X","name":"step","pid":{1},"tid":{1},"ts":{2},"dur":880}})",
                          events.empty() ? "" : ",", tid, start / kUs + 10);
  }
  return fmt::format(R"({{"baseTimeNanoseconds":{},"traceEvents":[{}]}})", kProfileBase, events);
}

TracePtr Merge(const std::vector<std::string>& contents) {
  const LoadResult loaded = TryImport(contents);
  if (!loaded) throw std::runtime_error(loaded.error().message);
  return *loaded;
}

std::string PerfOfSteps() { return ToPerfData(TenSteps(), {.wall_ahead = kWallAhead}); }

TEST(Merging, LeavesOutACopy) {
  const TracePtr trace = Merge({ProfileOfSteps(), ProfileOfSteps()});
  EXPECT_EQ(Query(*trace, "SELECT count(*) FROM zones"), "10");
  EXPECT_EQ(ProblemsOf(*trace), "duplicate_file:1");
}

TEST(Loading, ReadsUtf16OfEitherByteOrder) {
  for (const std::string& text : {ProfileOfSteps(), ToFtraceText(TenSteps())}) {
    std::string little = "\xFF\xFE";
    std::string big = "\xFE\xFF";
    for (const char letter : text) {
      little += {letter, '\0'};
      big += {'\0', letter};
    }
    const char* all = "SELECT * FROM events";
    for (const std::string& wide : {little, big})
      EXPECT_EQ(Query(*Import(wide), all), Query(*Import(text), all));
  }
}

TEST(Merging, PutsAllOnTheFirstFilesClock) {
  for (const bool profile_first : {false, true}) {
    const TracePtr trace =
        profile_first ? Merge({ProfileOfSteps(), PerfOfSteps()}) : Merge({PerfOfSteps(), ProfileOfSteps()});
    const Time start = profile_first ? 7 * kSecond : kStartOnMono;
    EXPECT_EQ(Query(*trace, "SELECT min(ts) FROM zones"), std::to_string(start + 10 * kUs));
    EXPECT_EQ(Query(*trace, "SELECT min(ts) FROM sched"), std::to_string(start));
    EXPECT_EQ(Query(*trace,
                    fmt::format("SELECT name FROM events WHERE ts BETWEEN {0} + 1 AND {0} + 200000", start)),
              "step | sched_switch");
    EXPECT_THAT(Outline(*trace, PathOfZone(*trace, "step", 3)),
                ElementsAre("running python 190", "contention hog 500", "running python 190"));
    EXPECT_EQ(trace->info.files.front().name, "file0");
    EXPECT_EQ(trace->info.format, profile_first ? "json" : "perf.data");
    EXPECT_EQ(ProblemsOf(*trace), "");
  }
}

TEST(Merging, MovesEveryTimeOfARecordingThatIsNotFirst) {
  const tracedat::ClockNote tie{100, kProfileBase + 7 * kSecond + 100, 1, "wall"};
  const std::string recording = JournalOfEverything() + tracedat::NotesEntry(tracedat::EncodeNote(tie));
  const TracePtr alone = Import(recording);
  const TracePtr merged = Merge({ProfileOfSteps(-10 * kUs), recording});
  for (const char* sql : {"SELECT submit_ts - {0}, start_ts - {0}, end_ts - {0} FROM gpu_jobs",
                          "SELECT ts - {0}, dur FROM fence_waits", "SELECT ts - {0}, stack FROM samples",
                          "SELECT ts - {0}, dur, name FROM zones WHERE name != 'step'",
                          "SELECT ts - {0}, name FROM events WHERE name != 'step'"}) {
    EXPECT_EQ(Query(*merged, fmt::format(fmt::runtime(sql), 7 * kSecond)),
              Query(*alone, fmt::format(fmt::runtime(sql), 0)));
  }
}

TEST(Merging, ATieInOneFileServesAnotherOnTheSameClock) {
  PerfWriter samples({.wall_ahead = kWallAhead});
  samples.Sample({kStartOnMono + 50 * kUs, 0, 100, 100}, samples.AddEvent("cycles", 0, 0), {1});
  const std::string system = TenSteps().ToTraceDat({});
  for (const auto& files : {std::vector{ProfileOfSteps(), samples.Finish(), system},
                            {ProfileOfSteps(), system, samples.Finish()}}) {
    const TracePtr trace = Merge(files);
    EXPECT_EQ(Query(*trace, "SELECT min(sched.ts), samples.ts FROM sched, samples"), "7000000000,7000050000");
    EXPECT_EQ(ProblemsOf(*trace), "");
  }
}

TEST(Merging, SaysHowExactATieIs) {
  const std::string text =
      ToFtraceText(TenSteps()) +
      fmt::format(
          "atrace-9 [000] .... 500.010000: tracing_mark_write: trace_event_clock_sync: realtime_ts={}\n",
          (kStartOnMono + kWallAhead) / kMs + 10);
  const TracePtr trace = Merge({text, ProfileOfSteps()});
  EXPECT_EQ(Query(*trace, "SELECT min(ts) FROM zones"), std::to_string(kStartOnMono + 10 * kUs));
  ASSERT_EQ(ProblemsOf(*trace), "mixed_clocks:1");
  EXPECT_THAT(trace->problems.all()[0].message, HasSubstr("to within 1.000 ms"));
}

TEST(Merging, MeasuresSkewAndMovesNothing) {
  // A stamp may be 1 us outside its run, and these have 10 us to spare.
  for (const auto& [ahead, measure] :
       {std::pair(60 * kUs, "49.00 us ahead of"), {-40 * kUs, "29.00 us behind"}}) {
    const TracePtr trace = Merge({PerfOfSteps(), ProfileOfSteps(ahead)});
    ASSERT_THAT(ProblemsOf(*trace), ::testing::StartsWith("clock_skew:"));
    EXPECT_THAT(trace->problems.all()[0].message, HasSubstr(measure));
    EXPECT_EQ(Query(*trace, "SELECT min(ts) FROM zones"), std::to_string(kStartOnMono + ahead + 10 * kUs));
  }
}

TEST(Merging, SaysWhenTheFilesDoNotBelongTogether) {
  EXPECT_EQ(ProblemsOf(*Merge({PerfOfSteps(), ProfileOfSteps(kSecond)})), "disjoint_files:1");
  EXPECT_EQ(ProblemsOf(*Merge({PerfOfSteps(), ProfileOfSteps(0, 7)})), "unmatched_threads:1");
  EXPECT_EQ(ProblemsOf(*Merge({ToFtraceText(TenSteps()), PerfOfSteps()})), "overlapping_files:1");
}

TEST(Merging, RefusesClocksThatNothingTiesTogether) {
  const std::string mono = TenSteps().ToTraceDat({});
  EXPECT_THAT(
      TryImport({mono, ToPerfData(TenSteps(), {.clock = -1})}).error().message,
      AllOf(HasSubstr("file1: "), HasSubstr(R"("mono" and "local")"), HasSubstr("perf record -k mono")));
  EXPECT_THAT(TryImport({ProfileOfSteps(), mono}).error().message, HasSubstr("trace-cmd record --date"));
  EXPECT_THAT(TryImport({ProfileOfSteps(), TenSteps().ToEtl({})}).error().message,
              HasSubstr("only with one another"));
}

// The last of what precedes the checksum comes out only with it, which for a small file is everything.
TEST(Loading, NamesTheChecksumThatAZstdFileFails) {
  for (const int marks : {10, 40'000}) {
    std::string plain = "[";
    for (int ts = 0; ts < marks; ++ts) plain += fmt::format(R"({{"ph":"i","name":"mark","ts":{}}},)", ts);
    plain.back() = ']';
    const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
    ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
    std::string packed(ZSTD_compressBound(plain.size()), '\0');
    packed.resize(ZSTD_compress2(context.get(), packed.data(), packed.size(), plain.data(), plain.size()));
    EXPECT_EQ(ProblemsOf(*Import(packed)), "");
    packed.back() ^= 1;
    const LoadResult trace = TryImport({packed});
    ASSERT_EQ(static_cast<bool>(trace), marks > 10);
    EXPECT_THAT(trace ? ProblemsOf(**trace) : trace.error().message, HasSubstr("checksum"));
  }
}

#ifndef _WIN32
TEST(Loading, ReadsAShellsPipe) {
  const ScratchFolder scratch;
  const std::string path = scratch.Write("perf.data", ToPerfData(TenSteps(), {.pipe = true}));
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> pipe(popen(("cat " + path).c_str(), "r"), pclose);
  EXPECT_EQ(Open({fmt::format("/dev/fd/{}", fileno(pipe.get()))})->scheduling.SwitchCount(), 40);
}
#endif

}  // namespace
}  // namespace stallscope::testing

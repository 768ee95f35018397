// Deadlines, guesses at a frame, and programs that are idle or have no frames.
#include <fmt/core.h>

#include <random>

#include "support/sampled_program.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using namespace builders;
using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ZoneFile {
 public:
  void Add(const std::string& name, Time start, Duration length, int tid = 1, int pid = 1) {
    json_ += fmt::format(R"({}{{"name":"{}","ph":"X","pid":{},"tid":{},"ts":{},"dur":{}}})",
                         json_.empty() ? "[" : ",", name, pid, tid, start / kUs, length / kUs);
  }
  TracePtr Load() const { return Import(json_ + "]"); }

 private:
  std::string json_;
};

std::vector<size_t> LateIn(const Explanation& explanation) {
  std::vector<size_t> late;
  late.reserve(explanation.late_frames.size());
  for (const LateFrame& frame : explanation.late_frames) late.push_back(frame.frame);
  return late;
}

// 200 turns of 1 ms, but for three longer ones. With `pause`, that follows each, and otherwise a beat of 5
// ms.
TracePtr Callbacks(std::optional<Duration> pause) {
  const std::map<int, Duration> longer{{40, 3 * kMs}, {90, 4800 * kUs}, {150, 5500 * kUs}};
  ZoneFile file;
  Time start = 0;
  for (int turn = 0; turn < 200; ++turn) {
    const Duration length = longer.contains(turn) ? longer.at(turn) : kMs;
    file.Add("MixAudio", start, length);
    start = pause ? start + length + *pause : std::max(start + length, (turn + 1) * 5 * kMs);
  }
  return file.Load();
}

TEST(Deadline, IsTheNextBeat) {
  const TracePtr trace = Callbacks(std::nullopt);
  const Told told(*trace);
  EXPECT_THAT(LateIn(told), ElementsAre(150));
  EXPECT_THAT(told.verdict, HasSubstr("1 of its 200 callbacks was late"));
  EXPECT_THAT(told.texts.at(0).account, HasSubstr("missed its deadline by 500.0 us"));
  EXPECT_THAT(LateIn(Told(*trace, FrameOptions{.budget = 2 * kMs})), ElementsAre(40, 90, 150));
}

TEST(Deadline, HoldsForAudioThatIsLightQuickOrUneven) {
  struct Device {
    const char* name;
    Duration period, work, jitter;
  };
  for (const auto& [name, period, work, jitter] : {Device{"jack_process", 1333 * kUs, 40 * kUs, 30 * kUs},
                                                   Device{"AudioCallback", 667 * kUs, 200 * kUs, 20 * kUs},
                                                   Device{"AudioCallback", 5333 * kUs, kMs, 2 * kMs}}) {
    std::mt19937 random(1);
    ZoneFile file;
    Time end = 0;
    for (int turn = 0; turn < 300; ++turn) {
      const Time start = std::max<Time>(end, turn * period + static_cast<Duration>(random()) % jitter);
      const Duration length = turn % 120 == 80 ? period * 3 / 2 : (turn % 30 == 15 ? period / 2 : work);
      file.Add(name, start, length);
      end = start + length;
    }
    const TracePtr trace = file.Load();
    EXPECT_THAT(LateIn(Told(*trace)), ElementsAre(80, 200)) << period;
  }
}

TEST(Deadline, IsNotMissedByAShortFrameBeforeAPause) {
  for (const bool animates : {true, false}) {
    std::mt19937 random(1);
    ZoneFile file;
    Time now = 0;
    for (int turn = 0; turn < 200; ++turn) {
      file.Add("Frame", now, turn == 110 ? 30 * kMs : (turn % 25 == 24 ? 6 * kMs : 2 * kMs));
      now += turn % 25 == 24 ? 700 * kMs
                             : (turn == 110 ? 32 * kMs : (16 * kMs) << (animates ? 0 : random() % 6));
    }
    const TracePtr trace = file.Load();
    EXPECT_THAT(LateIn(Told(*trace)), ElementsAre(110)) << animates;
  }
}

TEST(Deadline, HoldsForAudioThatIsMadeTwoBuffersAtOnce) {
  ZoneFile file;
  Time end = 0;
  for (int turn = 0; turn < 300; ++turn) {
    const Time start = std::max(end, turn * 5333 * kUs / (10 * kMs) * 10 * kMs);
    const Duration length = turn == 200 ? 12 * kMs : (turn % 35 == 15 ? 3 * kMs : kMs);
    file.Add("AudioCallback", start, length);
    end = start + length;
  }
  const TracePtr trace = file.Load();
  EXPECT_THAT(LateIn(Told(*trace)), ElementsAre(200));
}

TEST(Deadline, IsChromesAlsoWithoutSequenceNumbersAndStages) {
  std::string json = R"([{"name":"thread_name","ph":"M","pid":1,"tid":2,"args":{"name":"CrRendererMain"}},)"
                     R"({"name":"RunTask","ph":"X","pid":1,"tid":2,"ts":112500,"dur":20000})";
  for (int turn = 0; turn < 20; ++turn) {
    json += fmt::format(R"(,{{"name":"PipelineReporter","ph":"b","id":1,"pid":1,"tid":1,"ts":{0},)"
                        R"("args":{{"frame_reporter":{{"state":"STATE_{2}"}}}}}},)"
                        R"({{"name":"PipelineReporter","ph":"e","id":1,"pid":1,"tid":1,"ts":{1}}})",
                        turn * 16'000, turn * 16'000 + 9000, turn == 7 ? "DROPPED" : "PRESENTED_ALL");
  }
  const TracePtr trace = Import(json + "]");
  const Told told(*trace);
  EXPECT_EQ(told.frames.all.size(), 20);
  EXPECT_EQ(told.frames.streams.at(0).period, 16 * kMs);
  EXPECT_THAT(LateIn(told), ElementsAre(7));
  EXPECT_EQ(trace->TidOf(told.frames.all.at(7).thread), 2);
}

TEST(Deadline, IsNotMadeOfASetSleep) {
  EXPECT_THAT(LateIn(Told(*Callbacks(4 * kMs))), ElementsAre(40, 90, 150));
}

TEST(Deadline, ExcusesASlowdownOnlyIfTheBeatHolds) {
  for (const bool holds : {true, false}) {
    ZoneFile file;
    for (Time start = 0; start < 6 * kSecond;) {
      const Duration length = start < 3 * kSecond ? 4 * kMs : 9 * kMs;
      file.Add("Frame", start, length);
      start += holds ? 16 * kMs : length + 12 * kMs;
    }
    EXPECT_EQ(Told(*file.Load()).frames.streams.at(0).slowdowns.size(), holds ? 0 : 1);
  }
}

TEST(Deadline, IsMissedByACallbackThatGotNoCore) {
  constexpr int32_t kAudio = 104;
  constexpr int32_t kRival = 200;
  Scenario scenario(1);
  scenario.threads[kAudio] = {100, "audio", "synth"};
  scenario.threads[kRival] = {200, "rival", "rival", 20};
  for (int turn = 1; turn <= 60; ++turn) {
    const Time due = turn * 5 * kMs;
    const Time start = due + (turn == 30 ? 4500 * kUs : turn == 20 ? 2 * kMs : 10 * kUs);
    if (turn == 20 || turn == 30) scenario.Run({due - 10 * kUs, start}, 0, kRival);
    if (turn != 31) scenario.Add(due, 0, steps::Interrupt{Source::kNetwork, 2 * kUs, kAudio, 0});
    const Time begin = turn == 31 ? due + 600 * kUs : start;
    scenario.Run({begin, begin + kMs}, 0, kAudio, "AudioCallback");
  }
  const TracePtr trace = Import(scenario.Write(System::kLinux));
  const Told told(*trace);
  ASSERT_THAT(LateIn(told), ElementsAre(29));
  EXPECT_EQ(told.first_causes[0].kind, CauseKind::kContention);
  EXPECT_EQ(trace->TidOf(told.first_causes[0].thread), kRival);
}

// Tasks of any length at any time, as an event loop runs them, and one of 300 ms.
ZoneFile RandomTasks(unsigned seed, const std::string& name) {
  std::mt19937 random(seed);
  ZoneFile file;
  Time now = 0;
  for (int task = 0; task < 400; ++task) {
    const Duration length = task == 200 ? 300 * kMs : (10 * kUs) << (random() % 10);
    file.Add(name, now, length);
    now += length + ((20 * kUs) << (random() % 11));
  }
  return file;
}

TEST(Guess, IsNoneAmongTasks) {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    const std::string name = seed % 2 == 0 ? "Dispatch" : "frame_queue";
    const TracePtr trace = RandomTasks(seed, name).Load();
    const Told told(*trace);
    EXPECT_THAT(told.frames.all, IsEmpty()) << seed;
    EXPECT_THAT(told.verdict, AllOf(HasSubstr("no frames"), HasSubstr("the likeliest is \"" + name),
                                    HasSubstr("300.0 ms")));
  }
}

TEST(Guess, IsNotATimerBesideTheWorkNorAnInnerLoop) {
  ZoneFile file = RandomTasks(1, "Dispatch");
  for (int i = 0; i < 100; ++i) file.Add("Heartbeat", i * 10 * kMs, 20 * kUs, 2);
  for (int i = 0; i < 9000; ++i) file.Add("Query", i * 100 * kUs, 90 * kUs, 3);
  EXPECT_THAT(FindFrames(*file.Load(), {})->all, IsEmpty());
}

TEST(Guess, IsASteadyLoopOnlyWhereItIsSteady) {
  ZoneFile file = RandomTasks(1, "Tick");
  for (int i = 0; i < 100; ++i) file.Add("Tick", i * 16 * kMs, (8 + i % 3) * kMs, 2, 2);
  const TracePtr trace = file.Load();
  const Frames frames = *FindFrames(*trace, {});
  ASSERT_EQ(frames.streams.size(), 1);
  EXPECT_EQ(trace->PidOf(frames.streams[0].process), 2);
  EXPECT_EQ(frames.all.size(), 100);
}

TEST(Guess, IsANumberedFrameThatIsDrawnOnDemand) {
  std::mt19937 random(1);
  ZoneFile file;
  Time now = 0;
  for (int i = 0; i < 50; ++i)
    file.Add(fmt::format("DrawFrame {}", i), now += (5 * kMs) << (random() % 8), 3 * kMs);
  const Told told(*file.Load());
  EXPECT_EQ(told.frames.all.size(), 50);
  EXPECT_THAT(told.late_frames, IsEmpty());
}

TEST(Guess, IsNotAFrameOfDataThatComesByChance) {
  std::mt19937 random(1);
  ZoneFile file;
  Time now = 0;
  for (int i = 0; i < 100; ++i) file.Add("ParseFrame", now += kMs << (random() % 10), 500 * kUs);
  EXPECT_THAT(FindFrames(*file.Load(), {})->all, IsEmpty());
}

// A phone's markers, with no switches.
class MarkerFile {
 public:
  void Add(const std::string& process, int pid, const std::string& name, Time start, Duration length) {
    for (const auto& [ts, text] : {std::pair(start, fmt::format("B|{}|{}", pid, name)),
                                   std::pair(start + length, fmt::format("E|{}", pid))}) {
      lines_.emplace(ts, fmt::format("{0}-{1} ({1}) [001] .... {2}.{3:06}: tracing_mark_write: {4}\n",
                                     process, pid, 50 + ts / kSecond, ts % kSecond / kUs, text));
    }
  }
  TracePtr Load() const {
    std::string text = "# tracer: nop\n#\n";
    for (const auto& [ts, line] : lines_) text += line;
    return Import(text);
  }

 private:
  std::multimap<Time, std::string> lines_;
};

TEST(Markers, GiveTheRefreshAlthoughFramesBeginUnevenly) {
  std::mt19937 random(1);
  MarkerFile file;
  std::vector<size_t> late;
  for (int frame = 0, tick = 0; frame < 300; ++frame, ++tick) {
    const bool is_long = frame % 30 == 15;
    file.Add("example.notes", 900, "Choreographer#doFrame",
             tick * kSecond / 120 + static_cast<Duration>(random() % 1200) * kUs,
             is_long ? 12 * kMs : 3 * kMs);
    if (is_long) late.push_back(frame);
    tick += is_long ? 1 : 0;
  }
  const TracePtr trace = file.Load();
  EXPECT_EQ(LateIn(Told(*trace)), late);
}

TEST(Markers, PutAnAppBeforeAFarBusierSystem) {
  MarkerFile file;
  for (int frame = 0; frame < 200; ++frame) {
    file.Add("ndroid.systemui", 700, "Choreographer#doFrame", frame * kSecond / 60, 2 * kMs);
    if (frame >= 170) file.Add("example.notes", 900, "Choreographer#doFrame", frame * kSecond / 60, 3 * kMs);
  }
  EXPECT_EQ(FindFrames(*file.Load(), {})->streams.at(0).name, "example.notes");
}

TEST(Markers, ShowAGamesOneLongGapAsAHitchAndManyAsPauses) {
  for (const int every : {100, 20}) {
    MarkerFile file;
    Time now = 0;
    for (int frame = 0; frame < 100; ++frame)
      file.Add("example.game", 900, "queueBuffer", now += frame % every == 10 ? 400 * kMs : kSecond / 30,
               200 * kUs);
    const TracePtr trace = file.Load();
    EXPECT_EQ(LateIn(Told(*trace)).size(), every == 100 ? 1 : 0);
  }
}

constexpr const char* kEventLoop = "main;run;c!poll";

// 60 pictures, each after 6 ms in the event loop. `trouble` comes before the 30th.
class OnDemand : public ::testing::Test {
 protected:
  Frame::Status StatusAfter(const std::function<void()>& trouble) {
    for (int picture = 0; picture <= 60; ++picture) {
      if (picture == 30) trouble();
      program.Wait(6 * kMs, kEventLoop, "poll");
      program.Run(10, "main;run;draw");
      program.Mark("present");
    }
    const TracePtr trace = program.Load();
    const Told told(*trace, FrameOptions{.zone = "present"});
    const Frame::Status status = told.frames.all.at(29).status;
    EXPECT_EQ(told.late_frames.size(), status == Frame::Status::kLate ? 1 : 0);
    return status;
  }

  sampled::Program program{sampled::Format::kRecording};
};

TEST_F(OnDemand, IsIdleUntilItsTimer) {
  EXPECT_EQ(StatusAfter([&] { program.Wait(500 * kMs, kEventLoop, "poll"); }), Frame::Status::kIdle);
}

TEST_F(OnDemand, IsIdleUntilADeviceWakesIt) {
  EXPECT_EQ(StatusAfter([&] { program.Wait(80 * kMs, kEventLoop, "poll", Source::kNetwork); }),
            Frame::Status::kIdle);
}

TEST_F(OnDemand, IsLateIfItWorksAfterThePause) {
  EXPECT_EQ(StatusAfter([&] {
              program.Wait(500 * kMs, kEventLoop, "poll");
              program.Run(90, "main;run;load");
            }),
            Frame::Status::kLate);
}

TEST_F(OnDemand, IsLateIfItSleepsByPolling) {
  EXPECT_EQ(StatusAfter([&] { program.Wait(500 * kMs, "main;run;nap;c!poll", "poll"); }),
            Frame::Status::kLate);
}

TEST_F(OnDemand, IsLateIfItsEventLoopAwaitsWork) {
  EXPECT_EQ(StatusAfter([&] {
              program.WaitForWorker(kEventLoop, "poll", "work;c!write",
                                    [&] { program.Run(200, "work;decode", sampled::kWorker); });
            }),
            Frame::Status::kLate);
}

TEST(Stalls, AreWhatKeptAnEventLoopFromItsEvents) {
  sampled::Program program(sampled::Format::kRecording);
  for (int turn = 0; turn < 30; ++turn) {
    program.Wait(turn == 5 ? 2 * kSecond : 20 * kMs, kEventLoop, "poll");
    program.Run(1, "main;run;handle");
    if (turn == 10) program.Run(300, "main;run;handle;parse");
    if (turn == 15)
      program.Wait(200 * kMs, "main;run;save;c!fsync", "fsync\0file\0/notes"s, Source::kNetwork);
    if (turn == 20)
      program.WaitForWorker("main;run;find;c!pthread_cond_wait", "futex", "work;c!pthread_cond_signal",
                            [&] { program.Run(100, "work;index", sampled::kWorker); });
  }
  const TracePtr trace = program.Load();
  const Told told(*trace);
  EXPECT_THAT(told.late_frames, IsEmpty());
  const Explanation& stalls = told.stalls->explained;
  std::vector<std::string> found;
  for (const Finding& finding : stalls.findings) {
    const Cause& cause = stalls.CauseOf(finding);
    found.push_back(fmt::format("{} {} {} {}", trace->TidOf(stalls.WorstOf(finding).target.thread),
                                NameOf(cause.kind), cause.function(), finding.excess / kMs));
  }
  EXPECT_THAT(found,
              ElementsAre("104 cpu parse 301", "104 io save 201", "104 cpu index 101", "108 cpu index 100"));
}

TEST(Stalls, AreRunsOfSamplesWhereThereIsNothingElse) {
  SampledEtl etl(4);
  for (int ms = 1; ms <= 300; ++ms) {
    const bool is_busy = ms % 16 == 0 || (ms > 100 && ms <= 200);
    for (uint32_t cpu = 0; cpu < 4; ++cpu)
      etl.Sample(ms * kMs, cpu, cpu == 0 && is_busy ? 104 : 0, {SampledEtl::kBase});
  }
  const Told told(*Import(etl.Finish()));
  ASSERT_NE(told.stalls, nullptr);
  ASSERT_EQ(told.stalls->explained.frames.all.size(), 1);
  EXPECT_EQ(told.stalls->explained.frames.all[0].range.length(), 99 * kMs);
}

TEST(Stalls, AreNoneInAProgramAtRest) {
  sampled::Program program(sampled::Format::kRecording);
  for (int turn = 0; turn < 30; ++turn) {
    program.Wait(100 * kMs, "main;c!sleep", "clock_nanosleep");
    program.Run(1, "main;check");
  }
  EXPECT_THAT(Told(*program.Load()).verdict, HasSubstr("was busy or held up for 10.00 ms at a stretch"));
}

}  // namespace
}  // namespace stallscope::testing

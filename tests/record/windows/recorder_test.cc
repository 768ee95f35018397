// Whole recordings: the real recorder, pipe and helper, over the fake ETW.
#include "record/recorder.h"

#include <fmt/format.h>

#include <future>

#include "base/text.h"
#include "record/windows/fake_etw.h"
#include "record/windows/pipe.h"
#include "record/windows/settings.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

std::string ThisProgram() { return (FolderOfThisProgram() / "etw_recorder_test.exe").string(); }

class EtwRecording : public ::testing::Test {
 protected:
  EtwRecording() {
    SetEnvironmentVariableW(L"STALLSCOPE_FAKE_STATE", record::Widen(state_file).c_str());
    SetEnvironmentVariableW(L"STALLSCOPE_FAKE_REFUSES", nullptr);
  }

  // The error, if any.
  std::string Run() {
    const Result<record::Outcome> result =
        record::Record(options, controls,
                       {.on_started = on_started,
                        .on_saved = [this](const record::Saved& file) { on_saved(saved.emplace_back(file)); },
                        .on_warning = [this](const std::string& text) { warnings += text; }});
    if (result) outcome = *result;
    return result ? "" : result.error().message;
  }
  std::string Files() const {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(scratch.PathOf("")))
      names.insert(entry.path().filename().string());
    return fmt::format("{}", fmt::join(names, " "));
  }
  record::Handle Helper() const {
    return record::Own(OpenProcess(PROCESS_TERMINATE | PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE,
                                   std::stoul(ReadFile(state_file + ".pid"))));
  }
  static void ExpectPrivate(const std::string& path) {
    const std::string list = win32::AccessListOf(path);
    EXPECT_THAT(list, HasSubstr(";S-1-5-21-")) << path;
    for (const char* group : {";WD)", ";BU)", ";AU)"})
      EXPECT_THAT(list, ::testing::Not(HasSubstr(group))) << path;
  }
  // The file says of the game what the game's own does, whose analysis has its own tests.
  static void ExpectTheGame(const Trace& trace) {
    const TracePtr game = Import(FakeGame().scenario.ToEtl({.ticks_per_second = TicksIn(kSecond)}));
    constexpr const char* kNames =
        "SELECT tid, t.name, p.name FROM threads t JOIN processes p USING (pid) WHERE pid != 4000 ORDER BY "
        "tid";
    for (const char* sql :
         {"SELECT ts, cpu, pid, tid, kind, level, waker_tid FROM wakeups",
          "SELECT ts, end_ts, name, tid FROM zones ORDER BY 1, 2, 3, 4",
          "SELECT ts, dur, pid, tid, runtime, mode, ready_ts, shown_ts, dropped FROM presents",
          "SELECT queue, pid, submit_ts, start_ts, end_ts FROM gpu_jobs", "SELECT * FROM interrupts",
          "SELECT ts, dur, tid, disk, kind, position, bytes FROM disk_io", "SELECT ts, cpu, tid FROM sched",
          kNames}) {
      EXPECT_NE(Query(*game, sql), "") << sql;
      EXPECT_EQ(Query(trace, sql), Query(*game, sql)) << sql;
    }
    EXPECT_EQ(ProblemsOf(trace), "");
    ASSERT_EQ(trace.samples.size(), 1);
    EXPECT_NE(trace.samples.front().stack, kNone<StackId>);
    const Image& helper = trace.images.back();
    EXPECT_THAT(trace.strings[helper.debug_file], ::testing::EndsWith("stallscope-helper.pdb"));
    EXPECT_EQ(trace.strings[helper.debug_id].size(), 33);
  }

  ScratchFolder scratch;
  ScratchFolder elsewhere;
  std::string state_file = elsewhere.PathOf("state");
  record::Options options{.output = scratch.PathOf("späť.etl"),
                          .hotkey = false,
                          .samples_per_second = 8000,
                          .buffer_bytes = 1 << 20,
                          .elevation = record::Elevation::kNone,
                          .programs = FolderOfThisProgram() / "fake-etw"};
  record::Controls controls;
  std::function<void()> on_started = [] {};
  std::function<void(const record::Saved&)> on_saved = [](const record::Saved&) {};
  std::vector<record::Saved> saved;
  std::string warnings;
  record::Outcome outcome;
};

constexpr const char* kAsItWas = "interval 10000, sessions 0";

TEST_F(EtwRecording, OfACommandIsOneFileWithAllOfTheGame) {
  options.command = {"cmd", "/c", "exit 7"};
  on_started = [this] { EXPECT_EQ(ReadFile(state_file), "interval 1250, sessions 1"); };
  ASSERT_EQ(Run() + warnings, "");
  EXPECT_EQ(outcome.command_status, 7);
  EXPECT_FALSE(outcome.command_was_stopped);
  EXPECT_EQ(Files(), "späť.etl");
  EXPECT_EQ(ReadFile(state_file), kAsItWas);
  const TracePtr trace = Open({options.output.string()});
  ExpectTheGame(*trace);
  EXPECT_GT(trace->info.target_pid, 0);
  EXPECT_EQ(Query(*trace, "SELECT count(*) FROM events"), std::to_string(outcome.totals.events));
}

TEST_F(EtwRecording, IsPrivateAndKeepsTheRecordingThatItReplaces) {
  options.duration = kMs;
  ASSERT_EQ(Run(), "");
  ExpectPrivate(options.output.string());
  const std::string first = ReadFile(options.output);
  ASSERT_EQ(Run(), "");
  EXPECT_EQ(Files(), "späť.etl späť.etl.old");
  EXPECT_TRUE(ReadFile(options.output.string() + ".old") == first);
  EXPECT_EQ(Run(), "");
}

TEST_F(EtwRecording, DoesNotReplaceAnotherRecordersFile) {
  const std::string others = FakeGame().scenario.ToEtl({});
  scratch.Write("späť.etl", others);
  EXPECT_THAT(Run(), HasSubstr("is no recording of Stallscope's"));
  EXPECT_EQ(Files(), "späť.etl");
  EXPECT_TRUE(ReadFile(options.output) == others);
}

TEST_F(EtwRecording, EachSaveOfARingHasTheNamesThatTheRingHasLost) {
  options.ring_bytes = 4 << 20;
  options.duration = 30 * kSecond;
  std::future<Result<std::vector<std::string>>> asked;
  on_started = [&] {
    asked = std::async(std::launch::async, record::SaveRings, static_cast<int32_t>(GetCurrentProcessId()));
  };
  on_saved = [this](const record::Saved&) { controls.stop = true; };
  ASSERT_EQ(Run() + warnings, "");
  EXPECT_EQ(*asked.get(), std::vector{scratch.PathOf("späť-1.etl")});
  EXPECT_EQ(Files(), "späť-1.etl späť.etl");
  EXPECT_EQ(ReadFile(state_file), kAsItWas);
  for (const record::Saved& file : saved) ExpectTheGame(*Open({file.path.string()}));
  EXPECT_THAT(record::SaveRings({}).error().message, HasSubstr("no recorder of yours"));
}

TEST_F(EtwRecording, ASlowFrameSavesTheRing) {
  options.ring_bytes = 4 << 20;
  options.duration = 30 * kSecond;
  options.save_when = {{"Frame", 25 * kMs}};
  on_saved = [this](const record::Saved&) { controls.cancel = true; };
  ASSERT_EQ(Run() + warnings, "");
  EXPECT_EQ(saved.at(0).reason, "Frame took 40.00 ms in process 4000");
  EXPECT_EQ(Files(), "späť-1.etl");
  EXPECT_EQ(ReadFile(state_file), kAsItWas);
}

TEST_F(EtwRecording, ThatIsCancelledOrCannotLaunchLeavesNothing) {
  options.command = {"no-such-program"};
  EXPECT_THAT(Run(), HasSubstr("cannot launch no-such-program"));
  EXPECT_EQ(Files() + ReadFile(state_file), kAsItWas);
  options.command = {ThisProgram(), "--gtest_also_run_disabled_tests", "--gtest_filter=*.DISABLED_Idles",
                     "--gtest_brief=1"};
  on_started = [this] {
    record::Controls unused;
    EXPECT_THAT(record::Record(options, unused, {}).error().message,
                HasSubstr("another recorder is writing it"));
    controls.cancel = true;
  };
  EXPECT_EQ(Run(), "");
  EXPECT_EQ(outcome.command_status, record::kEndedByRecorder);
  EXPECT_EQ(Files() + ReadFile(state_file), kAsItWas);
}

// These two run as programs of other tests.
TEST(EtwProgram, DISABLED_Idles) { Sleep(60'000); }

TEST(EtwProgram, DISABLED_DiesWhileItRecords) {
  record::Controls controls;
  const record::Options options{.output = std::getenv("STALLSCOPE_FAKE_OUTPUT"),
                                .samples_per_second = 8000,
                                .buffer_bytes = 1 << 20,
                                .elevation = record::Elevation::kNone,
                                .programs = FolderOfThisProgram() / "fake-etw"};
  std::ignore =
      record::Record(options, controls, {.on_started = [] { TerminateProcess(GetCurrentProcess(), 9); }});
}

TEST_F(EtwRecording, WhoseRecorderIsKilledIsStoppedAndStillOpens) {
  SetEnvironmentVariableW(L"STALLSCOPE_FAKE_OUTPUT", options.output.c_str());
  ASSERT_EQ(RunProgram({ThisProgram(), "--gtest_also_run_disabled_tests", "--gtest_filter=*.DISABLED_Dies*"})
                .status,
            9);
  if (const record::Handle helper = Helper()) record::HasEnded(helper, 60'000);
  EXPECT_EQ(ReadFile(state_file), kAsItWas);
  const std::string folder = scratch.PathOf(Files());
  ExpectPrivate(folder);
  const std::string raw = fs::directory_iterator(folder)->path().string();
  ASSERT_THAT(raw, ::testing::EndsWith(".raw"));
  EXPECT_FALSE(Open({raw})->gpu.jobs.empty());
}

TEST_F(EtwRecording, WhoseHelperIsKilledSaysHowToStopIt) {
  on_started = [this] { TerminateProcess(Helper().get(), 9); };
  EXPECT_THAT(Run(),
              ::testing::AllOf(HasSubstr("the helper was killed"), HasSubstr("logman stop Stallscope-"),
                               HasSubstr("What was recorded is in")));
}

TEST_F(EtwRecording, WhoseSessionCannotBeStoppedSaysSoEvenIfCancelled) {
  SetEnvironmentVariableW(L"STALLSCOPE_FAKE_REFUSES", L"stop");
  controls.cancel = true;
  EXPECT_EQ(Run(), "");
  EXPECT_THAT(warnings, HasSubstr("runs on until \"logman stop Stallscope-"));
}

TEST_F(EtwRecording, WhoseObserverThrowsIsStopped) {
  on_started = [] { throw std::runtime_error("from the observer"); };
  EXPECT_THROW(Run(), std::runtime_error);
  EXPECT_EQ(ReadFile(state_file), kAsItWas);
}

TEST_F(EtwRecording, IsStoppedWhenTheUserSignsOut) {
  options.duration = 30 * kSecond;
  on_started = [this] {
    HWND window = nullptr;
    DWORD pid = 0;
    for (int tries = 0; pid != GetProcessId(Helper().get()); ++tries, Sleep(10)) {
      ASSERT_LT(tries, 3000) << "the helper has no window";
      window = FindWindowExW(nullptr, window, L"StallscopeHelper", nullptr);
      GetWindowThreadProcessId(window, &pid);
    }
    SendNotifyMessageW(window, WM_ENDSESSION, TRUE, ENDSESSION_LOGOFF);
  };
  EXPECT_THAT(Run(), HasSubstr("What was recorded is in"));
  EXPECT_EQ(ReadFile(state_file), kAsItWas);
}

TEST_F(EtwRecording, HasAHelperThatServesOnlyTheRecorderThatStartedIt) {
  const std::string name = "stallscope-test-" + record::DigitsOf(record::RandomGuid());
  auto helper = std::async(std::launch::async, RunProgram,
                           std::vector{(options.programs / "stallscope-helper.exe").string(), name,
                                       std::to_string(GetCurrentProcessId() + 4)});
  std::optional<record::Pipe> pipe;
  for (int tries = 0; !pipe && tries < 3000; ++tries, Sleep(10)) pipe = record::Pipe::Connect(name);
  ASSERT_TRUE(pipe);
  pipe->Send("any request is answered");
  EXPECT_FALSE(pipe->Receive());
  pipe.reset();
  EXPECT_EQ(helper.get().status, 1);
}

TEST_F(EtwRecording, ThatYieldsNoFileIsAnError) {
  SKIP_WITHOUT("Wine", GetProcAddress(GetModuleHandleW(L"ntdll.dll"), "wine_get_version") != nullptr);
  options.programs = FolderOfThisProgram().parent_path();
  options.duration = kMs;
  for (const auto ring : {std::optional<uint64_t>(), {4 << 20}}) {
    options.ring_bytes = ring;
    EXPECT_THAT(Run(), HasSubstr("wrote no file"));
    EXPECT_EQ(Files(), "");
  }
}

TEST(EtwOptions, AProviderIsAGuidOrATraceLoggingName) {
  // The first is the example in TraceLogging's documentation.
  const record::Settings settings =
      *record::SettingsFor({.extra_events = {"*MyCompany.MyComponent", "*stallscope.markers:0x30:4",
                                             "{22FB2CD6-0E7B-422B-A0C7-2FAD1FD0E716}:16"}});
  std::vector<std::string> texts;
  for (const auto& [guid, keywords, level] : std::span(settings.extras).first(settings.extra_count))
    texts.push_back(fmt::format("{} {:x} {}", guid.Text(), keywords, level));
  EXPECT_THAT(texts, ::testing::ElementsAre("ce5fa4ea-ab00-5402-8b76-9f76ac858fb5 ffffffffffffffff 5",
                                            "a7a8e5d3-63c4-5309-76df-2b2d207aba87 30 4",
                                            "22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716 10 5"));
  for (const char* text : {"sched", "*", "*A:x", "*A:1:256"})
    EXPECT_FALSE(record::SettingsFor({.extra_events = {text}})) << text;
}

}  // namespace
}  // namespace stallscope::testing

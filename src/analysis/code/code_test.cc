#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "analysis/code/function_names.h"
#include "analysis/code/hot_code.h"
#include "analysis/code/owner.h"
#include "base/text.h"
#include "debug_files/fixtures.h"
#include "support/sampled_program.h"

namespace stallscope::code {
namespace {

using namespace stallscope::testing;
using namespace stallscope::testing::sampled;
using namespace builders;
using namespace std::string_literals;
using ::testing::Contains;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Running : public Troubled {};
class Waiting : public Troubled {};
class Noted : public Troubled {};
INSTANTIATE_TEST_SUITE_P(, Running, ::testing::Values(Format::kRecording, Format::kEtl, Format::kPerf),
                         NameOfFormat);
INSTANTIATE_TEST_SUITE_P(, Waiting, ::testing::Values(Format::kRecording, Format::kEtl), NameOfFormat);
INSTANTIATE_TEST_SUITE_P(, Noted, ::testing::Values(Format::kRecording), NameOfFormat);

TEST_P(Running, NamesTheFunctionThatGrewAndNotTheHottest) {
  const ToldCause cause = CauseOf([&] { program.Run(9, "main;update;path_find"); });
  EXPECT_EQ(cause.function(), "path_find");
  EXPECT_EQ(cause.call(), "");
  EXPECT_EQ(cause.confidence, Confidence::kInferred);
  EXPECT_EQ(cause.text, "Main ran 9.000 ms in `path_find` under `update`");
}

TEST_P(Running, AUsualFunctionThatGrewIsComparedWithItself) {
  EXPECT_EQ(CauseOf([&] { program.Run(30, "main;update;physics"); }).text,
            "Main ran 40.00 ms in `physics` under `update`, where 10.00 ms is usual");
}

TEST_P(Running, ALibraryThatCallsBackIsTheCallOfItsCaller) {
  const ToldCause cause = CauseOf([&] {
    program.Run(90, "main;sort_world;c!qsort;c!msort;c!msort;compare");
    program.Run(30, "main;sort_world;c!qsort;c!msort");
  });
  EXPECT_EQ(cause.function(), "sort_world");
  EXPECT_EQ(cause.call(), "qsort");
  EXPECT_THAT(cause.text, StartsWith("Main ran 120.0 ms in `qsort`, called from `sort_world`"));
}

TEST_P(Running, APreloadedFunctionThatWatchesTheClockIsNamedAndNotItsClock) {
  const ToldCause cause = CauseOf(
      [&] { program.Run(50, "?main;hook!glXSwapBuffers;hook!dawdle;hook!now_ms;c!__clock_gettime"); });
  EXPECT_EQ(cause.function(), "dawdle");
  EXPECT_EQ(cause.call(), "clock_gettime");
  EXPECT_THAT(cause.advice, HasSubstr("busy wait"));
}

TEST_P(Running, AWrapperIsNotTheCallerOfWhatItWraps) {
  const ToldCause cause =
      CauseOf([&] { program.Run(50, "main;draw;hook!glXSwapBuffers;gl!glXSwapBuffers;gl!?copy"); });
  EXPECT_EQ(cause.function(), "draw");
  EXPECT_EQ(cause.call(), "glXSwapBuffers");
}

TEST_P(Running, TimeInGeneratedCodeIsNotItsCallersOwn) {
  const ToldCause cause = CauseOf([&] { program.Run(50, "main;run_script;jit;jit"); });
  EXPECT_THAT(cause.text, StartsWith("Main ran 50.00 ms in `[unknown code]`, called from `run_script`"));
  EXPECT_THAT(cause.advice, HasSubstr("generated"));
}

TEST_P(Running, NorIsItItsRuntimes) {
  program.Run(30, "py!run;jit");
  program.Run(8, "py!run;jit;py!collect");
  program.Run(2, "py!run;jit;c!read;k!vfs_read");
  const TracePtr trace = program.Load();
  const TimeRange range{kMs, program.now()};
  HotCode hot = FindHotCode(*trace, *trace->FindThread(kMain, 0), {&range, 1});
  EXPECT_EQ(hot.times["unknown code"], 30 * kMs);
  EXPECT_EQ(hot.times[GetParam() == Format::kEtl ? "python311.dll" : "python3.11"], 8 * kMs);
  EXPECT_EQ(hot.times["ntdll.dll"] + hot.times["libc.so.6"], 0);
}

TEST_P(Running, ANewCallerOfAUsualFunctionIsWhatGrew) {
  const ToldCause cause = CauseOf([&] { program.Run(50, "main;replay;physics"); });
  EXPECT_EQ(cause.function(), "replay");
  EXPECT_THAT(cause.text, StartsWith("Main ran 50.00 ms in `physics`, called from `replay`"));
}

TEST_P(Running, GrowthInTwoFunctionsGivesTheirCallerAndBoth) {
  const ToldCause cause = CauseOf([&] {
    program.Run(33, "main;load;parse;c!memcpy");
    program.Run(27, "main;load;upload;c!memcpy");
  });
  EXPECT_EQ(cause.function(), "load");
  EXPECT_THAT(cause.text, EndsWith("what grew is `parse` by 33.00 ms and `upload` by 27.00 ms"));
}

TEST_P(Running, AStrippedProgramIsToldByTheLibraryThatItCalled) {
  const ToldCause cause = CauseOf([&] { program.Run(50, "?a;?b;z!inflate;z!?fast"); });
  EXPECT_EQ(cause.call(), "inflate");
  EXPECT_THAT(cause.function(), ::testing::MatchesRegex(R"(game(\.exe)?\+0x1?500)"));
  EXPECT_THAT(cause.advice, HasSubstr("debug symbols of game"));
}

TEST_P(Running, TheStandardLibraryInTheProgramIsNotItsOwn) {
  const ToldCause cause =
      CauseOf([&] { program.Run(50, "main;Rank() [clone .isra.0];void std::__introsort_loop<int*>(int*)"); });
  EXPECT_EQ(cause.function(), "Rank()");
}

TEST_P(Running, TurnsGivenToAnEqualDuringExtraWorkAreThatWorks) {
  const ToldCause cause = CauseOf([&] {
    for (int turn = 0; turn < 10; ++turn) program.GiveWay(8 * kMs, 8), program.Run(4, "main;load");
  });
  EXPECT_EQ(cause.function(), "load");
  EXPECT_EQ(cause.excess, 40 * kMs + 80 * kMs * 40 / 50);
  EXPECT_THAT(cause.text, EndsWith("sharing its core with other programs meanwhile cost 64.00 ms more"));
}

TEST_P(Running, ARivalOfHigherPriorityStaysTheCause) {
  const ToldCause cause = CauseOf([&] {
    for (int turn = 0; turn < 10; ++turn) program.GiveWay(8 * kMs, 20), program.Run(4, "main;load");
  });
  EXPECT_EQ(cause.kind, CauseKind::kContention);
  EXPECT_EQ(cause.excess, 80 * kMs);
}

TEST_P(Running, OneLongTurnOfAnEqualStaysTheCause) {
  const ToldCause cause = CauseOf([&] { program.GiveWay(80 * kMs, 8), program.Run(12, "main;load"); });
  EXPECT_EQ(cause.kind, CauseKind::kContention);
}

TEST_P(Running, FewSamplesGiveAGuess) {
  const ToldCause cause = CauseOf([&] { program.Run(6, "main;rare"); });
  EXPECT_EQ(cause.function(), "rare");
  EXPECT_EQ(cause.confidence, Confidence::kGuess);
  EXPECT_THAT(cause.text, HasSubstr("6 samples suggest"));
}

TEST_P(Running, TwoSamplesGiveNoName) {
  program.Frames(
      40, [&](int frame) { program.Run(1, "main;update"), program.Run(frame == 20 ? 2 : 0, "main;rare"); });
  explanation = program.Explained();
  ASSERT_EQ(explanation.late_frames.size(), 1);
  EXPECT_EQ(explanation.first_causes[0].text, "Main ran for 3.000 ms in Frame, where 1.000 ms is usual");
  EXPECT_EQ(explanation.first_causes[0].function(), "");
}

TEST_P(Running, EachFunctionIsOneFindingWhoeverCalledIt) {
  program.Frames(80, [&](int frame) {
    program.Run(10, "main;update;physics");
    if (frame == 15) program.Run(60, "main;load;decode");
    if (frame == 30) program.Run(40, "main;mix");
    if (frame == 45) program.Run(50, "main;stream;decode");
  });
  explanation = program.Explained();
  ASSERT_EQ(explanation.findings.size(), 2);
  EXPECT_EQ(explanation.texts[0].account,
            "In the worst: Main ran 60.00 ms in `decode` under `load`. In others it was under `stream`.");
  EXPECT_EQ(explanation.texts[1].account, "Main ran 40.00 ms in `mix` under `main`.");
}

TEST_P(Waiting, ASleepGivesItsOutermostCallAndItsCaller) {
  const ToldCause cause = CauseOf(
      [&] { program.Wait(120 * kMs, "main;wait_for_assets;c!usleep;c!nanosleep", "clock_nanosleep"); });
  EXPECT_EQ(cause.kind, CauseKind::kSleep);
  EXPECT_EQ(cause.function(), "wait_for_assets");
  EXPECT_EQ(cause.call(), "usleep");
  EXPECT_EQ(cause.object(), "");
  EXPECT_EQ(cause.confidence, Confidence::kRecorded);
  EXPECT_EQ(cause.text, "Main slept 120.0 ms in `usleep`, called from `wait_for_assets` under `main`");
}

TEST_P(Waiting, TheSleepThatGrewIsNamedAndNotTheLongest) {
  program.Frames(40, [&](int frame) {
    program.Run(1 + frame % 2, "main;update");
    program.Wait(12 * kMs, "main;rest;c!usleep");
    program.Run(1, "main;update");
    if (frame == 20) program.Wait(11 * kMs, "main;retry;c!usleep");
  });
  explanation = program.Explained();
  ASSERT_EQ(explanation.findings.size(), 1);
  EXPECT_THAT(explanation.texts[0].account,
              StartsWith("Main slept 11.00 ms in `usleep`, called from `retry`"));
}

TEST_P(Waiting, ALocksHolderIsToldWithItsWaiter) {
  const ToldCause cause = CauseOf([&] {
    program.WaitForWorker("main;draw_world;c!pthread_mutex_lock;c!lll_lock_wait", "futex\0lock\0"s + "0x5000",
                          "c!clone3;c!start_thread;stream;finish;c!pthread_mutex_unlock",
                          [&] { program.Run(80, "c!clone3;c!start_thread;stream;decode", kWorker); });
  });
  const bool is_noted = GetParam() == Format::kRecording;
  EXPECT_EQ(cause.kind, CauseKind::kCpu);
  EXPECT_EQ(cause.function(), "decode");
  EXPECT_EQ(cause.call(), "pthread_mutex_lock");
  EXPECT_EQ(cause.object(), is_noted ? "0x5000" : "");
  EXPECT_EQ(cause.text,
            "Main waited 80.00 ms in `pthread_mutex_lock`, called from `draw_world` under `main`"s +
                (is_noted ? ", on the lock at 0x5000" : "") +
                ". Worker held the lock while it ran 80.00 ms in `decode` under `stream`");
  EXPECT_THAT(cause.advice, StartsWith("Have Worker release the lock before `decode`"));
  EXPECT_EQ(explanation.texts.at(0).headline, "1 frame was late because Main waited for a lock.");
}

TEST_P(Waiting, AnInterpretersFunctionsAreNotTheScripts) {
  const ToldCause cause = CauseOf([&] {
    program.Wait(50 * kMs, "py!_start;c!__libc_start_main;py!Py_BytesMain;py!?sleep;c!clock_nanosleep");
  });
  EXPECT_EQ(cause.function(), "");
  EXPECT_EQ(cause.call(), "clock_nanosleep");
  EXPECT_THAT(cause.advice, HasSubstr("script"));
}

TEST_P(Noted, AStackThatIsCutShortGivesNoCallerAndIsCounted) {
  const ToldCause cause = CauseOf([&] { program.Wait(50 * kMs, "cut;gl!?wait;c!poll"); });
  EXPECT_EQ(cause.function(), "");
  EXPECT_EQ(cause.call(), "poll");
  EXPECT_THAT(explanation.caveats, Contains(HasSubstr("1 was cut short")));
}

TEST_P(Noted, ACutBeyondTheCallerDoesNotMatter) {
  EXPECT_EQ(CauseOf([&] { program.Wait(50 * kMs, "cut;load;c!usleep"); }).function(), "load");
  EXPECT_THAT(explanation.caveats, Not(Contains(HasSubstr("cut short"))));
}

TEST_P(Noted, TheSystemCallStandsInForALibraryWithoutNames) {
  const ToldCause cause = CauseOf(
      [&] { program.Wait(50 * kMs, "main;save;c!?sync", "fsync\0file\0/home/me/save"s, Source::kNetwork); });
  EXPECT_EQ(cause.kind, CauseKind::kIo);
  EXPECT_EQ(cause.object(), "/home/me/save");
  EXPECT_EQ(cause.text,
            "Main waited 50.00 ms in `fsync`, called from `save` under `main`, on the file /home/me/save");
}

TEST_P(Noted, AFileIsNamedOnlyIfItHasMostOfTheWaiting) {
  const ToldCause cause = CauseOf([&] {
    for (int i = 0; i < 10; ++i)
      program.Wait((5 + i / 9) * kMs, "main;save;c!?sync", "fsync\0file\0/"s + std::to_string(i),
                   Source::kNetwork);
  });
  EXPECT_EQ(cause.object(), "");
  EXPECT_THAT(cause.text, HasSubstr("(10 waits) in `fsync`, called from `save` under `main`;"));
}

TEST_P(Noted, ShortWaitsAreTakenToBeLikeThoseThatWereNoted) {
  const ToldCause cause = CauseOf([&] {
    for (int i = 1; i <= 200; ++i) program.Wait(250 * kUs, i % 4 == 0 ? "main;nap;c!usleep" : "");
  });
  EXPECT_EQ(cause.confidence, Confidence::kInferred);
  EXPECT_THAT(cause.text,
              ::testing::ContainsRegex(R"(slept 49\.8. ms \(200 waits\) in `usleep`, called from `nap`)"));
}

TEST_P(Noted, AStoppedThreadIsNotWaitingForWhoeverLetsItGoOn) {
  const ToldCause cause = CauseOf([&] {
    program.WaitForWorker("main;update", "\0signal\0SIGSTOP from bash (1234)"s, "c!kill",
                          [&] { program.Run(70, "other", kWorker); });
  });
  EXPECT_EQ(cause.kind, CauseKind::kStopped);
  EXPECT_EQ(cause.function(), "");
  EXPECT_EQ(cause.object(), "SIGSTOP from bash (1234)");
  EXPECT_EQ(cause.text, "Main was stopped for 70.00 ms by SIGSTOP from bash (1234)");
}

TEST_P(Noted, AThrottledThreadNamesItsGroup) {
  const ToldCause cause = CauseOf([&] { program.LoseCore(60 * kMs, "\0cgroup\0/games.slice"s); });
  EXPECT_EQ(cause.kind, CauseKind::kThrottled);
  EXPECT_EQ(cause.object(), "/games.slice");
  EXPECT_EQ(cause.text, "Main was held back for 60.00 ms by the CPU quota of the cgroup /games.slice");
}

TEST_P(Noted, TheTableHasEachWait) {
  program.Run(1, "main");
  program.Wait(5 * kMs, "main;rest;c!usleep", "clock_nanosleep");
  program.Run(1, "main");
  program.WaitForWorker("main;get;c!read", "read\0pipe\0cat (7)"s, "put;c!write",
                        [&] { program.Run(3, "put", kWorker); });
  program.Run(1, "main");
  program.LoseCore(2 * kMs, "\0cgroup\0/slow"s);
  program.Run(1, "main");
  program.LoseCore(900 * kUs, "");
  program.Run(1, "main");
  const TracePtr trace = program.Load();
  EXPECT_EQ(
      Query(
          *trace,
          "SELECT ts / 1000, dur / 1000, pid, kind, call, object, waker_tid, function, system_call, partial "
          "FROM waits WHERE tid = 104"),
      "2000,5000,100,sleep,usleep,NULL,NULL,rest,clock_nanosleep,0 | 8000,3000,100,io,read,cat "
      "(7),108,get,read,0 | "
      "12000,2000,100,throttled,NULL,/slow,NULL,update,NULL,0 | "
      "15000,900,100,preemption,NULL,NULL,NULL,update,NULL,0 | "
      "16900,NULL,100,unknown,NULL,NULL,NULL,NULL,NULL,1");
  EXPECT_EQ(Query(*trace,
                  "SELECT s.stack, k.stack FROM waits w JOIN stack_walks s USING (stack_id) "
                  "JOIN stack_walks k ON k.stack_id = waker_stack_id WHERE w.call = 'read'"),
            "game!main;game!get;libc.so.6!read,game!put;libc.so.6!write");
}

TEST_P(Noted, TheCommandGivesTheFieldsOrNull) {
  Play([&] { program.Wait(50 * kMs, "main;<b>rest;c!usleep"); });
  const ScratchFolder folder;
  const std::vector<std::string> files = program.Files();
  const ProgramRun run = RunProgram({BuiltPath("stallscope"), "explain", folder.Write("a", files[0]),
                                     "--with", folder.Write("b", files[1]), "--frames", "Frame", "--json",
                                     "-o", folder.PathOf("page.html")});
  const nlohmann::json report = nlohmann::json::parse(run.out);
  for (const nlohmann::json& cause : {report["late_frames"][0]["causes"][0], report["findings"][0]}) {
    EXPECT_EQ(cause.at("function"), "<b>rest");
    EXPECT_EQ(cause.at("call"), "usleep");
    EXPECT_TRUE(cause.at("object").is_null());
    EXPECT_EQ(cause.at("confidence"), "recorded");
  }
  EXPECT_THAT(ReadFile(folder.PathOf("page.html")), HasSubstr("<td>&lt;b&gt;rest</td>"));
}

TEST(ExplainCommand, FindsThePdbBesideAnEtl) {
  const PdbFixture pdb;
  Scenario scenario(1);
  scenario.threads[kMain] = {kPid, "Main", "game"};
  SampledEtl etl(1);
  etl.LoadImage(0, SampledEtl::kBase, R"(C:\game\game.exe)", R"(C:\game\game.pdb)", pdb.id);
  const auto at = [&](const char* frame) { return SampledEtl::kBase + pdb.OffsetOf(frame); };
  Time now = kMs;
  scenario.Add(now, 0, steps::Switch{kMain});
  for (int frame = 0; frame < 30; ++frame) {
    const int length = frame == 15 ? 40 : 5;
    scenario.Zone({now, now + length * kMs}, 0, "Frame");
    for (int ms = 0; ms < length; ++ms, now += kMs)
      etl.Sample(now + kMs / 2, 0, kMain,
                 {at(ms < 5 ? "game::Body::Touch:9" : "game::Draw"), at(ms < 5 ? "Start:36" : "Start:37")});
  }
  scenario.Add(now, 0, steps::Switch{0});
  const ScratchFolder folder;
  folder.Write("game.pdb", pdb.bytes);
  const ProgramRun run =
      RunProgram({BuiltPath("stallscope"), "explain", folder.Write("a.etl", scenario.Write(System::kWindows)),
                  "--with", folder.Write("b.etl", etl.Finish()), "--frames", "Frame"});
  EXPECT_THAT(run.out, HasSubstr("Main ran 35.00 ms in `game::Draw"));
}

TEST(Owners, FollowFromThePath) {
  using enum Owner;
  const std::tuple<const char*, const char*, Owner> cases[] = {
      {"/usr/bin/glxgears", "glxgears", kProgram},
      {"/usr/lib/xorg/Xorg", "Xorg", kProgram},
      {"/home/me/game/libengine.so", "game", kProgram},
      {"/tmp/x/libc_hook.so (deleted)", "game", kProgram},
      {"/tmp/libVkLayer_overlay.so", "game", kProgram},
      {"/usr/lib/firefox-esr/libxul.so", "Renderer", kProgram},
      {"/usr/lib/x86_64-linux-gnu/libweston-10.so.0.0.1", "weston", kProgram},
      {"/usr/lib/x86_64-linux-gnu/vlc/plugins/codec/libpng_plugin.so", "vlc", kProgram},
      {"/usr/lib/x86_64-linux-gnu/libweston-10.so.0.0.1", "game", kLibrary},
      {"/lib/x86_64-linux-gnu/libpng16.so.16", "game", kLibrary},
      {"/usr/lib64/libpng16.so.16", "game", kLibrary},
      {"/usr/lib/x86_64-linux-gnu/dri/swrast_dri.so", "game", kLibrary},
      {"/home/me/game/libSDL2-2.0.so.0", "game", kLibrary},
      {"/opt/stallscope/libVkLayer_stallscope.so", "game", kLibrary},
      {"/nix/store/abc-glibc/lib/libc.so.6", "game", kRuntime},
      {"/usr/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2", "game", kRuntime},
      {"[vdso]", "game", kRuntime},
      {"/usr/bin/python3.11", "python3", kInterpreter},
      {"//anon", "game", kNobody},
      {R"(\Device\HarddiskVolume2\Windows\System32\KERNEL32.DLL)", "game.exe", kRuntime},
      {R"(C:\WINDOWS\system32\d3d11.dll)", "game.exe", kLibrary},
      {R"(C:\Windows\System32\dwmcore.dll)", "dwm.exe", kProgram},
      {R"(D:\Build\Windows\Engine.dll)", "game.exe", kProgram}};
  for (const auto& [path, program, owner] : cases) EXPECT_EQ(OwnerOfModule(path, program), owner) << path;
}

TEST(FunctionNames, AreTold) {
  EXPECT_EQ(PublicNameInRuntime("__GI___libc_read"), "read");
  EXPECT_EQ(WithoutCloneSuffix("sort.part.0.cold"), "sort");
  EXPECT_EQ(BareName("std::vector<int, A<int> > (anonymous namespace)::Load<std::pair<int, int> >(int)"),
            "Load");
  EXPECT_TRUE(IsOfStandardLibrary("void std::this_thread::sleep_for<long>(long)"));
  EXPECT_FALSE(IsOfStandardLibrary("std::string Load<int>(int)"));
  EXPECT_FALSE(IsOfStandardLibrary("core::Engine::Tick()"));
  for (const char* name :
       {"now", "now_ns", "OS::get_ticks_usec() const", "QueryPerformanceCounter", "SDL_GetTicks64"})
    EXPECT_TRUE(TellsTheTime(name)) << name;
  for (const char* name : {"spin_ms", "waste_time", "Tick", "read", ""})
    EXPECT_FALSE(TellsTheTime(name)) << name;
}

}  // namespace
}  // namespace stallscope::code

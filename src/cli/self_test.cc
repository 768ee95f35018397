// A thread waits for another, which sleeps and then works. Both time themselves, so the right path is known
// however busy the machine is.
#include "cli/self_test.h"

#include <fmt/core.h>
#include <stallscope.h>

#include <future>
#include <nlohmann/json.hpp>

#include "analysis/path/critical_path.h"
#include "base/text.h"
#include "cli/report.h"
#include "import/load.h"

#ifdef _WIN32
extern "C" __declspec(dllimport) void __stdcall Sleep(unsigned long milliseconds);
#endif

namespace stallscope::cli {
namespace {

using SteadyClock = std::chrono::steady_clock;

constexpr const char* kStallZone = "Self-test stall";
constexpr const char* kWorkZone = "Self-test work";
constexpr const char* kWorkerName = "Self-test worker";
constexpr std::chrono::milliseconds kPlantedSleep{200};
constexpr std::chrono::milliseconds kPlantedWork{300};

struct Planted {
  Duration stall = 0;
  Duration sleep = 0;
  Duration work = 0;
};

struct Finding {
  std::string check;
  bool passed = false;
  std::string found;
};

Duration Since(SteadyClock::time_point start) {
  return std::chrono::nanoseconds(SteadyClock::now() - start).count();
}

void SleepAndWork(Planted& planted) {
  stallscope_name_thread(kWorkerName);
  auto start = SteadyClock::now();
#ifdef _WIN32
  Sleep(kPlantedSleep.count());  // The standard library's sleep is a wait for an object there.
#else
  std::this_thread::sleep_for(kPlantedSleep);
#endif
  planted.sleep = Since(start);
  STALLSCOPE_ZONE(kWorkZone);
  start = SteadyClock::now();
  while (SteadyClock::now() - start < kPlantedWork) {
  }
  planted.work = Since(start);
}

Planted PlantStall() {
  // A recorder needs a moment to reach a program, and a path needs to have seen each CPU before it.
  for (int tries = 0; tries < 10 || (tries < 200 && stallscope_is_recording() == 0); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  Planted planted;
  STALLSCOPE_ZONE(kStallZone);
  const auto start = SteadyClock::now();
  std::thread(SleepAndWork, std::ref(planted)).join();
  planted.stall = Since(start);
  return planted;
}

Finding CompareTimes(const char* check, Duration found, Duration least, Duration most) {
  constexpr Duration kSlack = 20 * kMillisecond;  // Windows' timers tick every 15.6 ms.
  return {
      check, found >= least - kSlack && found <= most + kSlack,
      fmt::format("{} in the trace, {} by the program's clock", FormatDuration(found), FormatDuration(most))};
}

std::vector<Finding> JudgeStall(const Trace& trace, const Planted& planted, const record::Options& options) {
  const Result<PathTarget> stall = FindZoneTarget(trace, kStallZone, {});
  const Result<PathTarget> work = FindZoneTarget(trace, kWorkZone, {});
  if (!stall || !work) return {{"the stall is a zone", false, "its markers were not recorded"}};
  Duration slept = 0;
  Duration worked = 0;
  Duration unknown = 0;
  for (const PathSegment& segment : FindCriticalPath(trace, *stall).segments) {
    if (segment.state == PathState::kUnknown) unknown += segment.range.length();
    if (segment.walked != work->thread) continue;
    if (segment.state == PathState::kSleep) slept += segment.range.length();
    // Or it was kept from working, which the path must say too.
    if (segment.state <= PathState::kInterrupt && segment.range.Overlaps(work->range))
      worked += segment.range.ClippedTo(work->range).length();
  }
  const std::string name(trace.ThreadName(work->thread, work->range.end));
  std::vector<Finding> findings{
      CompareTimes("the stall is a zone", stall->range.length(), planted.stall, planted.stall),
      CompareTimes("its path has the other thread's sleep", slept, kPlantedSleep.count() * kMillisecond,
                   planted.sleep),
      CompareTimes("its path has the other thread's work", worked, planted.work, planted.work),
      {"the rest of its path is known", unknown < planted.stall / 20,
       FormatDuration(unknown) + " is unknown"},
      {"that thread has its name", name == kWorkerName, name}};
  if (options.samples_per_second >= 100) {
    const auto count = std::ranges::count_if(trace.samples, [&](const Sample& sample) {
      return sample.thread == work->thread && sample.stack != kNone<StackId>;
    });
    findings.push_back({"it has samples with stacks", count > 0, FormatCount(count)});
  }
  return findings;
}

Result<std::vector<Finding>> RecordAndJudge(const record::Options& options, record::Controls& controls) {
  std::future<Planted> planted;
  const auto plant = [&] {
    planted = std::async(std::launch::async, [&controls] {
      const Planted times = PlantStall();
      controls.stop = true;
      return times;
    });
  };
  std::vector<std::string> warnings;
  const auto warn = [&](const std::string& text) { warnings.push_back(text); };
  const Result<record::Outcome> outcome =
      record::Record(options, controls, {.on_started = plant, .on_warning = warn});
  for (const std::string& text : warnings) fmt::print(stderr, "warning: {}\n", Printable(text));
  if (!outcome) return outcome.error();
  const LoadResult trace = LoadTrace({options.output.string()}, ProgressLine());
  if (!trace) return trace.error();
  return JudgeStall(**trace, planted.get(), options);
}

}  // namespace

Status RunSelfTest(record::Options options, record::Controls& controls, bool as_json) {
  std::error_code ignored;
  const bool keeps_file = !options.output.empty();
  if (!keeps_file) options.output = record::DefaultOutput(std::filesystem::temp_directory_path(ignored));
  const Result<std::vector<Finding>> findings = RecordAndJudge(options, controls);
  if (!findings) return findings.error();
  const bool passed = std::ranges::all_of(*findings, &Finding::passed);
  const std::string file = options.output.string();
  if (passed && !keeps_file) remove(options.output, ignored);
  Json report{{"passed", passed},
              {"file", passed && !keeps_file ? Json() : Json(ValidUtf8(file))},
              {"checks", Json::array()}};
  TextTable table;
  for (const Finding& finding : *findings) {
    report["checks"].push_back(
        {{"check", finding.check}, {"passed", finding.passed}, {"found", finding.found}});
    table.Add({finding.passed ? "ok" : "FAILED", finding.check, finding.found});
  }
  if (as_json) {
    fmt::print("{}\n", JsonText(report, 2));
  } else {
    table.Print();
    if (passed) fmt::print("The self-test passed.\n");
  }
  if (passed) return Done{};
  return Error{
      fmt::format("the self-test failed; \"stallscope info {}\" says what the recording lacks", file)};
}

}  // namespace stallscope::cli

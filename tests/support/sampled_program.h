// A program with stacks, written as a recording, an ETL or a perf.data, for tests of what findings say of
// code.
#pragma once

#include <fmt/core.h>

#include "base/text.h"
#include "builders/perf_writer.h"
#include "debug_files/fixtures.h"
#include "support/made_recording.h"
#include "support/told.h"

namespace stallscope::testing::sampled {

using namespace builders;
using tracedat::OwnEvent;

constexpr int32_t kPid = SampledEtl::kPid;
constexpr int32_t kMain = 104;
constexpr int32_t kWorker = 108;

enum class Format : uint8_t { kRecording, kEtl, kPerf };

struct Module {
  const char* key;
  const char* linux_path;
  const char* windows_path;
};
constexpr Module kModules[] = {
    {"game", "/usr/games/game", R"(C:\Games\game.exe)"},
    {"c", "/usr/lib/x86_64-linux-gnu/libc.so.6", R"(C:\Windows\System32\ntdll.dll)"},
    {"gl", "/usr/lib/x86_64-linux-gnu/libGLX.so.0", R"(C:\Windows\System32\opengl32.dll)"},
    {"z", "/usr/lib/x86_64-linux-gnu/libz.so.1", R"(C:\Windows\System32\cabinet.dll)"},
    {"hook", "/tmp/hook.so", R"(C:\Users\me\hook.dll)"},
    {"dri", "/usr/lib/x86_64-linux-gnu/dri/swrast_dri.so", R"(C:\Windows\System32\vk_swiftshader.dll)"},
    {"llvm", "/usr/lib/x86_64-linux-gnu/libLLVM-15.so.1", R"(C:\Windows\System32\libLLVM.dll)"},
    {"py", "/usr/bin/python3.11", R"(C:\Python\python311.dll)"}};

// A program of two threads, each on a core of its own, with a sample in the middle of each millisecond.
// Stacks are written outermost first: "main;c!usleep". A function that starts with '?' has no symbol, and
// "cut" is where a stack was cut short, and "jit" lies in no module. Only a recording has names for the
// kernel's, which start with "k!".
class Program {
 public:
  explicit Program(Format format) : format_(format), event_(perf_.AddEvent("cpu-clock", 1, 0)) {
    scenario_.threads[kMain] = {kPid, "Main", "game"};
    scenario_.threads[kWorker] = {kPid, "Worker", "game"};
    scenario_.Add(now_, 0, steps::Switch{kMain});
    scenario_.Run({now_ - 10 * kUs, now_}, 1, kWorker);
    for (size_t i = 0; i < std::size(kModules); ++i) {
      const auto module = static_cast<uint32_t>(i + 1);
      made_.AddNote(
          tracedat::MappingNote{0, now_, kPid, BaseOf(i), kSize, 0, module, kModules[i].linux_path});
      made_.AddNote(tracedat::ModuleNote{module, ""});
      etl_.LoadImage(0, BaseOf(i), kModules[i].windows_path, "any.pdb", fmt::format("{:032}1", module));
      perf_.Map({now_, 0, kPid, kMain}, BaseOf(i), kSize, kModules[i].linux_path,
                std::string(20, static_cast<char>(module)));
    }
    for (const int32_t tid : {kMain, kWorker})
      made_.AddNote(tracedat::ThreadNote{0, tid, kPid, false, "game"});
  }

  // `body` is given the frame's number.
  void Frames(int count, const std::function<void(int)>& body) {
    for (int frame = 0; frame < count; ++frame) {
      scenario_.Add(now_, 0, steps::Begin{"Frame"});
      body(frame);
      scenario_.Add(now_, 0, steps::End{});
    }
  }

  void Mark(const std::string& name) { made_.Add({now_, OwnEvent::kMark, 0, kPid, kMain, {}, name}); }

  void LoseEvents(Time ts) { scenario_.Add(ts, 1, steps::Lose{5}); }

  Time now() const { return now_; }

  // The worker runs on its own core from now on, beside whatever Main does next.
  void StartWorker(int ms, const std::string& stack) {
    const Time start = now_;
    scenario_.Add(now_, 0, steps::Wake{kWorker, 1});
    scenario_.Run({now_, now_ + ms * kMs - 10 * kUs}, 1, kWorker);
    Run(ms, stack, kWorker);
    now_ = start;
  }

  // Main yields, and the worker has its core until it is done.
  void YieldToWorker(int ms, const std::string& stack, const std::string& work) {
    const Time since = now_;
    scenario_.Add(now_, 0, steps::Wake{kWorker, 0});
    scenario_.Add(now_, 0, steps::Switch{kWorker, builders::Leave::kPreempted});
    Run(ms, work, kWorker, 0);
    Return(since, stack, "sched_yield");
  }

  // Main and a third thread both wait there for the worker, and the third is let in first.
  void QueueForWorker(const std::string& stack, const std::string& note, const std::function<void()>& work) {
    constexpr int32_t kThird = 112;
    scenario_.threads[kThird] = {kPid, "Third", "game"};
    made_.AddNote(tracedat::ThreadNote{0, kThird, kPid, false, "game"});
    scenario_.Add(now_, 0, steps::Wake{kWorker, 1});
    scenario_.Add(now_, 1, steps::Switch{kWorker});
    const Time since = Leave(builders::Leave::kWaits);
    scenario_.Run({since + kUs, since + 5 * kUs}, 0, kThird);
    work();
    scenario_.Add(now_, 1, steps::Wake{kThird, 0});
    scenario_.Add(now_, 1, steps::Switch{0});
    scenario_.Add(now_, 0, steps::Switch{kThird});
    made_.Add({now_, OwnEvent::kWait, 0, kPid, kThird, {since + 6 * kUs}, note, AddressesOf(stack)});
    now_ += 10 * kUs;
    scenario_.Add(now_, 0, steps::Wake{kMain, 0});
    Return(since, stack, note);
  }

  // Within WaitForWorker: it waits a moment for a third thread, which had slept on Main's core since
  // `asleep`.
  void WorkerMeetsSleeper(Time asleep) {
    constexpr int32_t kThird = 112;
    scenario_.threads[kThird] = {kPid, "Third", "game"};
    scenario_.Run({asleep - 4 * kUs, asleep}, 0, kThird);
    scenario_.Add(now_ - 12 * kUs, 0, steps::Interrupt{Source::kTimer, 2 * kUs, kThird, 0});
    scenario_.Run({now_ - 10 * kUs, now_ + 20 * kUs}, 0, kThird);
    scenario_.Add(now_, 1, steps::Switch{0});
    now_ += 10 * kUs;
    scenario_.Add(now_, 0, steps::Wake{kWorker, 1});
    scenario_.Add(now_, 1, steps::Switch{kWorker});
  }

  // Within WaitForWorker.
  void WorkerSleeps(Duration time) {
    scenario_.Add(now_, 1, steps::Switch{0});
    now_ += time;
    scenario_.Add(now_ - 2 * kUs, 1, steps::Interrupt{Source::kTimer, 2 * kUs, kWorker, 1});
    scenario_.Add(now_, 1, steps::Switch{kWorker});
  }

  // Main keeps its core, and no sample is taken.
  void StandStill(Duration time) { now_ += time; }

  void SetFrequency(int cpu, int megahertz) {
    made_.Add({now_,
               OwnEvent::kReading,
               0,
               0,
               0,
               {},
               fmt::format("{}000{}CPU {} frequency (kHz)", megahertz, '\0', cpu)});
  }

  void Run(int ms, const std::string& stack, int32_t tid = kMain) {
    Run(ms, stack, tid, tid == kMain ? 0 : 1);
  }
  void Run(int ms, const std::string& stack, int32_t tid, uint32_t cpu) {
    for (const Time end = now_ + ms * kMs; now_ < end; now_ += kMs) {
      const std::vector<uint64_t> addresses = AddressesOf(stack);
      made_.Add({now_ + kMs / 2, OwnEvent::kSample, cpu, kPid, tid, {}, {}, addresses});
      etl_.Sample(now_ + kMs / 2, cpu, tid, addresses);
      perf_.Sample({now_ + kMs / 2, cpu, kPid, tid}, event_, addresses);
    }
  }

  // `note` is the system call, the kind of object and the object, with a zero between them.
  void Wait(Duration time, const std::string& stack, const std::string& note = {},
            Source source = Source::kTimer, builders::Leave how = builders::Leave::kWaits) {
    const Time since = Leave(how);
    now_ += time;
    scenario_.Add(now_ - 2 * kUs, 0, steps::Interrupt{source, 2 * kUs, kMain, 0});
    Return(since, stack, note);
  }

  void WaitForWorker(const std::string& stack, const std::string& note, const std::string& waking_stack,
                     const std::function<void()>& work) {
    scenario_.Add(now_, 0, steps::Wake{kWorker, 1});
    scenario_.Add(now_, 1, steps::Switch{kWorker});
    const Time since = Leave(builders::Leave::kWaits);
    work();
    scenario_.Add(now_, 1, steps::Wake{kMain, 0});
    made_.Add({now_, OwnEvent::kWakeStack, 1, kPid, kWorker, {}, {}, AddressesOf(waking_stack)});
    etl_.Stack(now_, 1, kWorker, AddressesOf(waking_stack));
    scenario_.Add(now_, 1, steps::Switch{0});
    Return(since, stack, note);
  }

  void GiveWay(Duration time, int priority) {
    scenario_.threads[200] = {200, "Rival", "rival", priority};
    scenario_.Add(now_, 0, steps::Switch{200, builders::Leave::kPreempted});
    now_ += time;
    scenario_.Add(now_, 0, steps::Switch{kMain, builders::Leave::kPreempted});
  }

  void GiveWayToTimer(Duration time, const std::string& function) {
    scenario_.timer_function = function;
    scenario_.Add(now_, 0, steps::Interrupt{Source::kTimer, time});
    now_ += time + kUs;
  }

  void CallRivalTheRecorder() { made_.AddNote(tracedat::RecorderNote{200}); }

  void LoseCore(Duration time, const std::string& note) {
    const Time since = Leave(builders::Leave::kPreempted);
    now_ += time;
    Return(since, "main;update", note);
  }

  std::vector<std::string> Files() {
    scenario_.Add(now_, 0, steps::Switch{0});
    scenario_.Run({now_, now_ + kMs}, 1, kWorker);
    if (format_ == Format::kEtl) return {scenario_.Write(System::kWindows), etl_.Finish()};
    return {scenario_.Write(System::kLinux), format_ == Format::kPerf ? perf_.Finish() : made_.Flush()};
  }

  // The other formats hold no names, so they get them as from a debug file.
  TracePtr Load() {
    TracePtr trace = *TryImport(Files());
    for (const Image& image : trace->images) {
      if (format_ != Format::kRecording && names_.contains(image.base))
        FoundSymbols::Of(*trace).Replace(image.debug_id, names_.at(image.base));
    }
    return trace;
  }

  Told Explained() {
    trace_ = Load();
    return Told(*trace_, *FindFrames(*trace_, {.zone = "Frame"}));
  }

 private:
  static constexpr uint64_t kFileOffsetInPerf = 0x1000;
  static constexpr uint64_t kSize = 0x10000;
  static uint64_t BaseOf(size_t module) { return SampledEtl::kBase + module * kSize; }

  Time Leave(builders::Leave how) {
    scenario_.Add(now_, 0, steps::Switch{0, how});
    return now_;
  }
  void Return(Time since, const std::string& stack, const std::string& note) {
    scenario_.Add(now_, 0, steps::Switch{kMain});
    if (stack.empty()) return;
    made_.Add({now_, OwnEvent::kWait, 0, kPid, kMain, {since + kUs}, note, AddressesOf(stack)});
    etl_.Stack(now_, 0, kMain, AddressesOf(stack));
  }

  uint64_t AddressOf(std::string_view frame) {
    if (frame == "cut") return kCutShortAddress;
    if (frame == "jit") return BaseOf(std::size(kModules) + 1);
    if (frame.starts_with("k!")) {
      const auto [entry, is_new] =
          offsets_.try_emplace(std::string(frame), 0xffffffff81000000 + 0x100 * offsets_.size());
      if (is_new) made_.kernel_symbols += fmt::format("{:x} T {}\n", entry->second, frame.substr(2));
      return entry->second;
    }
    const bool has_module = frame.find('!') != std::string_view::npos;
    const auto [key, name] =
        has_module ? SplitOnce(frame, '!') : std::pair<std::string_view, std::string_view>("game", frame);
    const size_t module = std::ranges::find(kModules, key, &Module::key) - std::begin(kModules);
    const auto [entry, is_new] = offsets_.try_emplace(std::string(frame), 0x100 * (offsets_.size() + 1));
    const uint64_t offset = entry->second;
    if (is_new && !name.starts_with('?')) {
      made_.AddNote(
          tracedat::SymbolNote{static_cast<uint32_t>(module + 1), offset, 0x100, std::string(name)});
      names_[BaseOf(module)][offset + (format_ == Format::kPerf ? kFileOffsetInPerf : 0)] = {
          {std::string(name)}};
    }
    return BaseOf(module) + offset;
  }
  std::vector<uint64_t> AddressesOf(std::string_view stack) {
    std::vector<uint64_t> addresses;
    for (; !stack.empty(); stack = SplitOnce(stack, ';').second)
      addresses.insert(addresses.begin(), AddressOf(SplitOnce(stack, ';').first));
    return addresses;
  }

  Format format_;
  Time now_ = kMs;
  Scenario scenario_{2};
  MadeRecording made_;
  SampledEtl etl_;
  PerfWriter perf_{{.cpus = 2}};
  size_t event_;
  std::map<std::string, uint64_t> offsets_;
  std::map<uint64_t, FoundSymbols::ByOffset> names_;
  TracePtr trace_;
};

// Forty frames of 10 ms in `physics`, with trouble in the twentieth.
class Troubled : public ::testing::TestWithParam<Format> {
 protected:
  void Play(const std::function<void()>& trouble) {
    program.Frames(40, [&](int frame) {
      program.Run(10, "main;update;physics");
      if (frame == 20) trouble();
    });
  }
  ToldCause CauseOf(const std::function<void()>& trouble) {
    Play(trouble);
    explanation = program.Explained();
    EXPECT_EQ(explanation.late_frames.size(), 1);
    return explanation.first_causes.at(0);
  }

  Program program{GetParam()};
  Told explanation;
};
inline std::string NameOfFormat(const ::testing::TestParamInfo<Format>& info) {
  return std::array{"Recording", "Etl", "Perf"}[static_cast<size_t>(info.param)];
}

}  // namespace stallscope::testing::sampled

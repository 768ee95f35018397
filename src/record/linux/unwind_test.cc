// Stacks of this very program. The expected callers come from the C library's `backtrace`, which uses GCC's
// unwinder and shares no code with ours. Libraries are built here, and names checked against their source.
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <random>
#include <thread>

#include "base/text.h"
#include "formats/tracedat/own_events.h"
#include "record/linux/task_table.h"
#include "support/own_stack.h"
#include "support/traces.h"

namespace stallscope::record {
namespace {

using ::testing::ElementsAre;
using testing::OwnStack;
using testing::RunProgram;
using tracedat::kStackCutShort;
using Addresses = std::vector<uint64_t>;

OwnStack last_taken;
void TakeStack() { last_taken.Take(); }
void TakeStackInHandler(int) { TakeStack(); }

// With the trap flag set, the processor raises a signal after each instruction.
constexpr greg_t kTrapFlag = 0x100;
std::vector<OwnStack> steps;
size_t steps_taken = 0;
volatile bool is_stepping = false;

void OnStep(int, siginfo_t*, void* context) {
  ucontext_t& interrupted = *static_cast<ucontext_t*>(context);
  greg_t& flags = interrupted.uc_mcontext.gregs[REG_EFL];
  flags = is_stepping && steps_taken + 1 < steps.size() ? flags | kTrapFlag : flags & ~kTrapFlag;
  steps[steps_taken++].TakeFrom(interrupted);
}

std::span<const OwnStack> StepThrough(const std::function<void()>& work) {
  TakeStack();  // Loads GCC's unwinder, which a handler must not.
  steps.resize(6000);
  steps_taken = 0;
  struct sigaction action{};
  action.sa_sigaction = OnStep;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGTRAP, &action, nullptr);
  is_stepping = true;
  raise(SIGTRAP);
  work();
  is_stepping = false;
  return std::span(steps).first(steps_taken);
}

// Each function does something after its call, so that it stays on the stack.
constexpr const char* kLibrarySource = R"(
  #include <stdlib.h>
  #include <time.h>
  static int compare(const void* a, const void* b) { return *(int*)a - *(int*)b; }
  __attribute__((noinline)) static void hidden(void (*back)(void)) {
    volatile char sized[1 + rand() % 9];
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof(int), compare);
    sized[0] = time(0);
    back();
    sized[0] = 1;
  }
  void enter(void (*back)(void)) { hidden(back); __asm__ volatile("nop"); }
  static void e(void (*back)(void)) __attribute__((alias("enter"), used));
  void __e(void (*back)(void)) __attribute__((alias("enter")));
)";

class Unwinding : public ::testing::Test {
 protected:
  using Entry = void (*)(void (*)());

  static void Run(const std::vector<std::string>& words) {
    const testing::ProgramRun run = RunProgram(words);
    ASSERT_EQ(run.status, 0) << run.err;
  }
  std::string Build(const std::string& name, const std::vector<std::string>& options = {}) {
    std::vector<std::string> words{"cc",
                                   "-O2",
                                   "-shared",
                                   "-fPIC",
                                   "-Wl,-z,lazy",
                                   "-o",
                                   scratch.PathOf(name),
                                   scratch.Write("library.c", kLibrarySource)};
    words.insert(words.end(), options.begin(), options.end());
    Run(words);
    return scratch.PathOf(name);
  }
  static Entry Load(const std::string& path) {
    return reinterpret_cast<Entry>(dlsym(dlopen(path.c_str(), RTLD_LAZY), "enter"));
  }
  static Entry Generate(std::string_view code) {
    void* page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return reinterpret_cast<Entry>(std::memcpy(page, code.data(), code.size()));
  }

  void ReadMaps() {
    tasks.ReadThread(getpid(), ReadText("/proc/self/stat"));
    tasks.ReadMaps(getpid(), ReadText("/proc/self/maps"));
  }
  Addresses Unwind(const elf::UserState& state) {
    Addresses stack;
    tasks.Unwind(++now, getpid(), getpid(), state, stack);
    return stack;
  }
  Addresses Callers(const OwnStack& taken) {
    const Addresses stack = Unwind(taken.state);
    return {stack.begin() + 1, stack.end()};
  }
  // As a reader of the recording would find it; "+OFFSET" for a function without a name.
  std::string NameOf(uint64_t address) {
    symbols.Resolve();
    const std::string bytes = notes.All() + symbols.NotesFrom(0);
    tracedat::MappingNote mapping;
    for (const auto& note : tracedat::DecodeNotes<tracedat::MappingNote>({AsBytes(bytes)})) {
      if (address - note.start < note.size) mapping = note;
    }
    for (const auto& note : tracedat::DecodeNotes<tracedat::SymbolNote>({AsBytes(bytes)})) {
      if (note.module == mapping.module &&
          address - mapping.start + mapping.file_offset - note.file_offset < note.size)
        return note.name.empty() ? fmt::format("+{:x}", note.file_offset) : note.name;
    }
    return "?";
  }
  // Of the two frames in the library.
  std::string NamesThrough(Entry enter) {
    enter(TakeStack);
    ReadMaps();
    const Addresses callers = Callers(last_taken);
    if (callers.back() == kStackCutShort) return "cut short";
    return NameOf(callers.at(1)) + " " + NameOf(callers.at(2));
  }

  testing::ScratchFolder scratch;
  NoteBook notes;
  UserSymbols symbols;
  TaskTable tasks{notes, symbols};
  Time now = 0;
};

TEST_F(Unwinding, EachInstructionOfStubsTheLoaderTheCLibraryAndTheVdsoHasTheCallersThatGccFinds) {
  const Entry enter = Load(Build("lazy.so"));
  const std::span<const OwnStack> taken = StepThrough([&] { enter([] {}); });
  ReadMaps();
  std::set<std::string> files;
  for (const OwnStack& step : taken) {
    const std::string& path = tasks.MappingAt(getpid(), step.state.registers[16])->path;
    ASSERT_EQ(Callers(step), step.callers) << path;
    files.emplace(BaseName(path));
  }
  EXPECT_THAT(files, ::testing::IsSupersetOf({"lazy.so", "ld-linux-x86-64.so.2", "libc.so.6", "[vdso]"}));
}

TEST_F(Unwinding, StubsWithoutRulesLeadToTheirCaller) {
  const Entry enter = Load(Build("bare.so", {"-Wl,--no-ld-generated-unwind-info"}));
  const std::span<const OwnStack> taken = StepThrough([&] { enter([] {}); });
  ReadMaps();
  const uint64_t outermost = last_taken.callers.back();
  int beyond_gcc = 0;
  for (const OwnStack& step : taken) {
    const Addresses callers = Callers(step);
    ASSERT_EQ(callers.back(), outermost);
    if (step.callers.empty()) {
      ++beyond_gcc;
      EXPECT_EQ(NameOf(callers.at(0)), "hidden");
    }
  }
  EXPECT_GE(beyond_gcc, 5);
}

TEST_F(Unwinding, AThreadsStackEndsWhereItWasCloned) {
  std::thread(TakeStack).join();
  ReadMaps();
  EXPECT_EQ(Callers(last_taken), last_taken.callers);
}

TEST_F(Unwinding, AHandlersStackGoesOnInWhatTheSignalInterrupted) {
  std::signal(SIGUSR2, TakeStackInHandler);
  raise(SIGUSR2);
  ReadMaps();
  Addresses expected = last_taken.callers;
  ++expected.at(2);  // Neither the trampoline nor the interrupted place follows a call.
  ++expected.at(3);
  EXPECT_EQ(Callers(last_taken), expected);
}

TEST_F(Unwinding, AFibersStackEndsWhereItWasMade) {
  std::vector<char> memory(1 << 18);
  ucontext_t home{};
  ucontext_t fiber{};
  getcontext(&fiber);
  fiber.uc_stack = {.ss_sp = memory.data(), .ss_size = memory.size() / 2};
  fiber.uc_link = &home;
  makecontext(&fiber, TakeStack, 0);
  const auto made_up = stallscope::Load<uint64_t>(std::bit_cast<uint8_t*>(fiber.uc_mcontext.gregs[REG_RSP]));
  swapcontext(&home, &fiber);
  ReadMaps();
  EXPECT_THAT(Callers(last_taken), ElementsAre(last_taken.callers.at(0), made_up));
}

int Descend(int depth) { return depth == 0 ? (TakeStack(), 0) : Descend(depth - 1) + 1; }

TEST_F(Unwinding, AStackDeeperThanARecordOrTheCopyIsRightAsFarAsItGoesAndMarked) {
  Descend(300);
  ReadMaps();
  Addresses expected(last_taken.callers.begin(), last_taken.callers.begin() + 254);
  expected.push_back(kStackCutShort);
  EXPECT_EQ(Callers(last_taken), expected);

  Descend(20);
  const Bytes whole = last_taken.state.stack;
  size_t longest = 0;
  for (size_t size = 0; size < 4000; size += 8) {
    // What could not be copied is missing, or else zeros from a page's start on.
    std::vector<uint8_t> copy(whole.begin(), whole.begin() + size);
    if ((last_taken.state.stack_address + size) % 4096 == 0) copy.resize(whole.size());
    last_taken.state.stack = copy;
    Addresses callers = Callers(last_taken);
    if (callers == last_taken.callers) break;
    ASSERT_EQ(callers.back(), kStackCutShort);
    ASSERT_TRUE(std::equal(callers.begin(), callers.end() - 1, last_taken.callers.begin()));
    longest = callers.size();
  }
  EXPECT_GT(longest, 20);
}

TEST_F(Unwinding, RulesInDebugFrameServeToo) {
  for (const std::string packing : {"none", "zlib", "zlib-gnu"}) {
    const std::string path =
        Build(packing + ".so", {"-g", "-fno-asynchronous-unwind-tables", "-gz=" + packing});
    EXPECT_EQ(NamesThrough(Load(path)), "hidden enter") << packing;
  }
}

// push %rbp; mov %rsp, %rbp; sub $32, %rsp; call *%rdi; leave; ret
constexpr std::string_view kCodeWithFrame = "\x55\x48\x89\xE5\x48\x83\xEC\x20\xFF\xD7\xC9\xC3";

TEST_F(Unwinding, GeneratedCodeIsCrossedByItsFramePointerAtEachInstruction) {
  const Entry enter = Generate(kCodeWithFrame);
  const std::span<const OwnStack> taken = StepThrough([&] { enter([] {}); });
  ReadMaps();
  const auto start = reinterpret_cast<uint64_t>(enter);
  const auto is_inside = [&](const OwnStack& step) { return step.state.registers[16] - start < 4096; };
  const auto first = std::ranges::find_if(taken, is_inside);
  Addresses expected = std::prev(first)->callers;
  expected.insert(expected.begin(), stallscope::Load<uint64_t>(first->state.stack.data()) - 1);
  for (const OwnStack& step : taken) {
    if (is_inside(step)) {
      EXPECT_EQ(Callers(step), expected) << step.state.registers[16] - start;
    }
  }
  EXPECT_EQ(std::ranges::count_if(taken, is_inside), 6);
}

TEST_F(Unwinding, AFramePointerThatGeneratedCodeMerelyInheritedIsNotFollowed) {
  const Entry enter =
      Generate("\x48\x83\xEC\x18\xFF\xD7\x48\x83\xC4\x18\xC3");  // sub $24, %rsp; call *%rdi; add; ret
  const auto call = [&] { enter(TakeStack); };
  call();
  ReadMaps();
  EXPECT_THAT(Callers(last_taken),
              ElementsAre(last_taken.callers.at(0), reinterpret_cast<uint64_t>(enter) + 5, kStackCutShort));
}

TEST_F(Unwinding, AnInstructionThatAProbeDisplacedHasNoCallers) {
  TakeStack();
  ReadMaps();
  tasks.OnMap(getpid(), {0, 0x10000, 4096, 0, 0, "[uprobes]"});
  last_taken.state.registers[16] = 0x10080;
  EXPECT_THAT(Unwind(last_taken.state), ElementsAre(0x10080, kStackCutShort));
}

TEST_F(Unwinding, GeneratedCodeIsNamedByTheProcessMapAlsoLateAndAfterItIsReplaced) {
  const auto start = reinterpret_cast<uint64_t>(Generate(kCodeWithFrame));
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  ReadMaps();
  const auto sample = [&] {
    tasks.OnAddress(++now, getpid(), start + 4);
    symbols.ResolveInBackground();
    return NameOf(start + 4);
  };
  std::ofstream(path) << fmt::format("{:x} 10 of an earlier process\n", start);
  std::filesystem::last_write_time(path, std::filesystem::last_write_time(path) - std::chrono::hours(24));
  EXPECT_EQ(sample(), "?");
  std::ofstream(path) << fmt::format(
      "nonsense\n1 ffffffffffffffff wraps\n{:#x} c JS:*update game.js:3\n{:x} 1", start, start);
  EXPECT_EQ(NameOf(start + 4), "JS:*update game.js:3");
  std::ofstream(path, std::ios::app) << "0 draw\n";
  // Another thread reads the map.
  for (int i = 0; i < 60'000 && sample() != "draw"; ++i)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(sample(), "draw");
  std::filesystem::remove(path);
}

TEST_F(Unwinding, NamesComeFromDebugFilesAndMiniDebugInfo) {
  for (const std::string id : {"none", "sha1"}) {
    const std::string path = Build(id + ".so", {"-Wl,--build-id=" + id});
    Run({"objcopy", "--only-keep-debug", path, path + ".dbg"});
    Run({"objcopy", "--strip-all", "--add-gnu-debuglink", path + ".dbg", path, path + ".linked"});
    EXPECT_EQ(NamesThrough(Load(path + ".linked")), "hidden enter") << id;

    Run({"xz", "--keep", path + ".dbg"});
    Run({"objcopy", "--strip-all", "--add-section", ".gnu_debugdata=" + path + ".dbg.xz", path,
         path + ".mini"});
    EXPECT_EQ(NamesThrough(Load(path + ".mini")), "hidden enter") << id;

    // With the debug file of another build it has no name, but is known by where `nm` says that it starts.
    std::filesystem::copy(path + ".linked", path + ".stale");
    Run({"objcopy", "--only-keep-debug", Build("other.so", {"-Dhidden=other", "-O1", "-Wl,--build-id=" + id}),
         path + ".dbg"});
    const std::string listed = RunProgram({"nm", path}).out;
    const uint64_t start = std::stoull(listed.substr(listed.find(" t hidden") - 16, 16), nullptr, 16);
    EXPECT_EQ(NamesThrough(Load(path + ".stale")), fmt::format("+{:x} enter", start)) << id;
  }
}

TEST_F(Unwinding, TheCLibrarysFunctionsHaveTheNamesThatProgramsCall) {
  ReadMaps();
  for (const char* name :
       {"usleep", "free", "read", "clock_nanosleep", "pthread_cond_wait", "pthread_mutex_lock"}) {
    const auto address = reinterpret_cast<uint64_t>(dlsym(dlopen("libc.so.6", RTLD_LAZY), name));
    tasks.OnAddress(1, getpid(), address);
    EXPECT_EQ(NameOf(address), name);
  }
}

TEST_F(Unwinding, AReplacedFileIsReadThroughItsMappingOrNotAtAll) {
  const std::string path = Build("game.so");
  const Entry enter = Load(path);
  const Descriptor kept(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::filesystem::rename(Build("new.so", {"-Dhidden=other"}), path);
  EXPECT_EQ(NamesThrough(enter), "cut short");
  tasks.open_mapping = [&](int32_t, uint64_t, uint64_t) { return Descriptor(dup(kept.get())); };
  EXPECT_EQ(NamesThrough(enter), "hidden enter");
}

TEST_F(Unwinding, RulesThatWouldTakeGigabytesAreNotRun) {
  const std::string source = scratch.Write("greedy.s", R"(
    .globl enter
    enter: .cfi_startproc
    .cfi_undefined 100000000
    .rept 50
    .cfi_remember_state
    .endr
    ret
    .cfi_endproc)");
  Run({"cc", "-shared", "-nostdlib", "-Wl,-z,noexecstack", "-o", scratch.PathOf("greedy.so"), source});
  std::unique_ptr<elf::File> file = elf::File::Open(scratch.PathOf("greedy.so"));
  const uint64_t offset = *file->OffsetOf(file->Find(".text")->address);
  EXPECT_EQ(elf::CallFrames(std::move(file)).RuleAt(offset), nullptr);
}

TEST_F(Unwinding, WhateverAStackHoldsOnlyAddressesOfCodeComeOut) {
  Descend(5);
  ReadMaps();
  std::mt19937_64 random(1);
  const uint64_t base = last_taken.state.stack_address;
  for (int round = 0; round < 3000; ++round) {
    const auto word = [&]() -> uint64_t {
      const uint64_t code = last_taken.callers[random() % last_taken.callers.size()];
      return std::array{random(), base + random() % 512 * 8, code + 1, code + random() % 4096}[random() % 4];
    };
    Addresses words(random() % 512);
    std::ranges::generate(words, word);
    elf::UserState state{.stack_address = base,
                         .stack = {reinterpret_cast<uint8_t*>(words.data()), words.size() * 8}};
    std::ranges::generate(state.registers, word);
    state.registers[7] = base;
    const Addresses stack = Unwind(state);
    ASSERT_LE(stack.size(), 256);
    for (size_t i = 1; i < stack.size(); ++i)
      ASSERT_TRUE(tasks.MappingAt(getpid(), stack[i]) != nullptr || stack[i] == kStackCutShort);
  }
}

}  // namespace
}  // namespace stallscope::record

// A program without marks whose functions are left in every way. Each call that it times takes at least 2 ms,
// and it prints "NAME NANOSECONDS" with the time as the caller saw it.
#include <dlfcn.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <chrono>
#include <csetjmp>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

constexpr useconds_t kInside = 2000;
volatile int sink = 0;
std::jmp_buf escape;
ucontext_t fiber;
ucontext_t scheduler;

template <typename Call>
void Time(const char* name, Call call) {
  const Clock::time_point start = Clock::now();
  call();
  std::printf("%s %ld\n", name, static_cast<long>((Clock::now() - start).count()));
  std::fflush(stdout);
  usleep(20'000);
}

}  // namespace

// These must stay calls, of the function as it is written.
#if __has_attribute(noipa)
#define CALLED [[gnu::noipa]]
#else
#define CALLED [[gnu::noinline]]
#endif

namespace game {

struct World {
  CALLED void Step(int by) {
    usleep(kInside);
    sink = steps += by;
  }
  int steps = 0;
};

CALLED void Throws() {
  usleep(kInside);
  throw std::runtime_error("thrown");
}

CALLED void PassesItOn() {
  const std::string unwound(100, 'x');
  Throws();
  sink = static_cast<int>(unwound.size());
}

CALLED int Recurses(int depth) {
  usleep(kInside);
  if (depth > 1) sink = Recurses(depth - 1);
  return sink;
}

CALLED int EndsInAnother() { return usleep(kInside); }

CALLED void Jumps() {
  usleep(kInside);
  std::longjmp(escape, 1);  // NOLINT(cert-err52-cpp): what is tested.
}

CALLED void Yields() {
  swapcontext(&fiber, &scheduler);
  sink = 1;
}

CALLED void Tiny() { sink = sink + 1; }

CALLED void Seldom() { usleep(kInside); }

// Both are called from one place, as an event loop's handlers are.
CALLED void Dispatch(void (*handler)()) {
  handler();
  sink = 0;
}

}  // namespace game

#ifdef __x86_64__
asm(R"(.pushsection .text
.type StartsWithAvx, @function
StartsWithAvx:
  vxorps %xmm0, %xmm0, %xmm0
  vmovaps %xmm0, %xmm1
  push %rax
  call usleep@PLT
  pop %rax
  ret
.size StartsWithAvx, . - StartsWithAvx
.type HasManyReturns, @function
HasManyReturns:
  push %rax
  call usleep@PLT
  pop %rax
  xor %eax, %eax
.rept 4200
  jz 1f
  ret
1:
.endr
  ret
.size HasManyReturns, . - HasManyReturns
.popsection)");
extern "C" void StartsWithAvx(useconds_t);
extern "C" void HasManyReturns(useconds_t);
#else
constexpr auto StartsWithAvx = usleep;
constexpr auto HasManyReturns = usleep;
#endif

namespace {

void Jump() {
  if (setjmp(escape) == 0) game::Jumps();  // NOLINT(cert-err52-cpp)
}

// The call is entered on this thread and left on another.
void RunFiber() {
  std::vector<char> stack(1 << 16);
  getcontext(&fiber);
  fiber.uc_stack = {stack.data(), 0, stack.size()};
  fiber.uc_link = &scheduler;
  makecontext(&fiber, game::Yields, 0);
  swapcontext(&scheduler, &fiber);
  usleep(kInside);
  std::thread([] { swapcontext(&scheduler, &fiber); }).join();
}

// Twenty, 16 ms apart. Without a display the connection is a broken one, which takes them all the same.
void PutImages() {
  void* xcb = dlopen("libxcb.so.1", RTLD_NOW);
  void* connection =
      reinterpret_cast<void* (*)(const char*, int*)>(dlsym(xcb, "xcb_connect"))("nowhere", nullptr);
  const auto put = reinterpret_cast<void (*)(void*, int, int, int, int, int, int, int, int, int, int, void*)>(
      dlsym(xcb, "xcb_put_image"));
  usleep(500'000);
  for (int i = 0; i < 20; ++i, usleep(16'000)) put(connection, 2, 7, 0, 1, 1, 0, 0, 0, 24, 0, nullptr);
}

void Do(const std::string& step) {
  game::World world;
  if (step == "step") {
    Time("Step", [&] { world.Step(1); });
  } else if (step == "throw") {
    Time("PassesItOn", [] {
      try {
        game::PassesItOn();
      } catch (const std::runtime_error& error) {
        std::printf("caught %s\n", error.what());
      }
    });
  } else if (step == "recurse") {
    Time("Recurses", [] { game::Recurses(3); });
  } else if (step == "tail") {
    Time("EndsInAnother", [] { game::EndsInAnother(); });
  } else if (step == "jump") {
    Time("Jumps", Jump);
  } else if (step == "fiber") {
    Time("Yields", RunFiber);
  } else if (step == "flood") {
    for (const auto until = Clock::now() + std::chrono::seconds(1); Clock::now() < until;) game::Tiny();
  } else if (step == "dispatch") {
    Time("Seldom", [] { game::Dispatch(game::Seldom); });
    usleep(500'000);
    for (const auto until = Clock::now() + std::chrono::seconds(1); Clock::now() < until;)
      game::Dispatch(game::Tiny);
  } else if (step == "avx") {
    Time("StartsWithAvx", [] { StartsWithAvx(kInside); });
  } else if (step == "returns") {
    Time("HasManyReturns", [] { HasManyReturns(kInside); });
  } else if (step == "outlive") {
    std::thread([] {
      for (const char* next : {"pause", "step", "step"}) Do(next);
    }).detach();
    pthread_exit(nullptr);
  } else if (step == "pause") {
    usleep(500'000);
  } else if (step == "fork") {
    if (fork() != 0) _exit(wait(nullptr) > 0 ? 0 : 1);
  } else if (step == "load") {
    // zlib is not linked, and the time that it takes is beside the point.
    void* library = dlopen("libz.so.1", RTLD_NOW);
    usleep(500'000);
    std::printf("%s\n", reinterpret_cast<const char* (*)()>(dlsym(library, "zlibVersion"))());
  } else if (step == "put") {
    PutImages();
  } else if (step == "forever") {
    for (; getppid() != 1; usleep(20'000)) world.Step(1);
  }
}

}  // namespace

int main(int count, char** words) {
  for (int i = 1; i < count; ++i) Do(words[i]);
}

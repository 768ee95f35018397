#include "troubles.h"

#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <utility>

namespace {

int64_t ThreadMilliseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

// Until the file that PLANTER_GO names is there.
void Hold(int /*milliseconds*/) {
  std::fputs("planter: holding\n", stderr);
  while (access(std::getenv("PLANTER_GO"), F_OK) != 0) usleep(1000);
}

}  // namespace

extern "C" {

[[gnu::noinline]] void WaitForAssets(int milliseconds) { usleep(milliseconds * 1000); }

[[gnu::noinline]] void RebuildNavMesh(int milliseconds) {
  volatile uint64_t state = 1;
  for (const int64_t end = ThreadMilliseconds() + milliseconds; ThreadMilliseconds() < end;) {
    for (int i = 0; i < 100'000; ++i) state = state * 6364136223846793005U + 1;
  }
}
}

planter::Trouble planter::FindTrouble(std::string_view name) {
  constexpr std::pair<std::string_view, Trouble> kTroubles[] = {
      {"sleep", WaitForAssets},
      {"busy", RebuildNavMesh},
      {"hold", Hold},
  };
  for (const auto& [known, trouble] : kTroubles) {
    if (known == name) return trouble;
  }
  return nullptr;
}

// Clocks, settings and work, for the planter and its accomplice.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>

namespace planter {

using Nanoseconds = int64_t;
constexpr Nanoseconds kMillisecond = 1'000'000;
constexpr Nanoseconds kSecond = 1000 * kMillisecond;

inline Nanoseconds Now(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

inline Nanoseconds ThreadTime() { return Now(CLOCK_THREAD_CPUTIME_ID); }

// Inlined, so that the time is its caller's own.
[[gnu::always_inline]] inline void Work(Nanoseconds length, clockid_t clock = CLOCK_THREAD_CPUTIME_ID) {
  volatile uint64_t state = 1;
  for (const Nanoseconds end = Now(clock) + length; Now(clock) < end;) {
    for (int i = 0; i < 50'000; ++i) state = state * 6364136223846793005U + 1;
  }
}

inline std::string Setting(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// A trouble that did not happen must not be written down as the truth.
inline void Require(bool succeeded, const char* what) {
  if (succeeded) return;
  std::fprintf(stderr, "planter: could not %s (%m)\n", what);
  std::_Exit(1);
}

}  // namespace planter

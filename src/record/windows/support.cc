#include "record/windows/support.h"

#include <fmt/core.h>
#include <objbase.h>

#include <array>
#include <bit>

namespace stallscope::record {

Error SystemError(std::string_view what, DWORD code) {
  return Error{fmt::format("{}: {} (error {})", what, win32::ErrorOf(code).message, code)};
}

int64_t Ticks() {
  LARGE_INTEGER ticks;
  QueryPerformanceCounter(&ticks);
  return ticks.QuadPart;
}

Time TimeOfTicks(int64_t ticks) {
  LARGE_INTEGER rate;
  QueryPerformanceFrequency(&rate);
  return ticks / rate.QuadPart * kSecond + ticks % rate.QuadPart * kSecond / rate.QuadPart;
}

GUID RandomGuid() {
  GUID guid{};
  CoCreateGuid(&guid);
  return guid;
}

std::string DigitsOf(const GUID& guid) {
  const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(guid);
  return fmt::format("{:016x}{:016x}", low, high);
}

}  // namespace stallscope::record

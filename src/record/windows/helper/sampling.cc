#include "record/windows/helper/sampling.h"

namespace stallscope::record {
namespace {

constexpr ULONG kUnitsInASecond = 10'000'000;
constexpr ULONG kShortestInterval = 1221;
constexpr ULONG kTimerSource = 0;

}  // namespace

Status EnableProfilingPrivilege(const EtwCalls& calls) {
  constexpr const char* kFailure = "the helper lacks the right \"Profile system performance\"";
  HANDLE opened = nullptr;
  if (OpenProcessToken(GetCurrentProcess(), TOKEN_ADJUST_PRIVILEGES, &opened) == 0)
    return SystemError(kFailure);
  const Handle token = Own(opened);
  TOKEN_PRIVILEGES privileges{1, {{{}, SE_PRIVILEGE_ENABLED}}};
  // The last call also succeeds if the privilege is not held.
  if (LookupPrivilegeValueW(nullptr, L"SeSystemProfilePrivilege", &privileges.Privileges[0].Luid) == 0 ||
      calls.adjust_privileges(token.get(), FALSE, &privileges, 0, nullptr, nullptr) == 0 ||
      GetLastError() != ERROR_SUCCESS) {
    return SystemError(kFailure);
  }
  return Done{};
}

Result<ULONG> QueryInterval(const EtwCalls& calls) {
  TRACE_PROFILE_INTERVAL setting{kTimerSource, 0};
  ULONG size = 0;
  const ULONG code =
      calls.query_information == nullptr
          ? ERROR_NOT_SUPPORTED
          : calls.query_information(0, TraceSampledProfileIntervalInfo, &setting, sizeof setting, &size);
  if (code != ERROR_SUCCESS) return SystemError("the sampling rate is unknown, and left as it is", code);
  return setting.Interval;
}

Status SetInterval(const EtwCalls& calls, ULONG interval) {
  TRACE_PROFILE_INTERVAL setting{kTimerSource, interval};
  const ULONG code = calls.set_information(0, TraceSampledProfileIntervalInfo, &setting, sizeof setting);
  if (code != ERROR_SUCCESS) return SystemError("the sampling rate cannot be set", code);
  return Done{};
}

void UndoChange(const EtwCalls& calls, IntervalChange change) {
  if (change.from == change.to) return;
  const Result<ULONG> interval = QueryInterval(calls);
  if (!interval || *interval == change.to) static_cast<void>(SetInterval(calls, change.from));
}

ULONG IntervalFor(uint32_t samples_per_second) {
  return std::max(kUnitsInASecond / samples_per_second, kShortestInterval);
}

uint32_t RateOf(ULONG interval) { return kUnitsInASecond / std::max<ULONG>(interval, 1); }

}  // namespace stallscope::record

#include "record/windows/helper/session.h"

#include <fmt/core.h>

#include "base/text.h"

namespace stallscope::record {
namespace {

constexpr std::string_view kSessionPrefix = "Stallscope-";
// These two are missing from MinGW's headers.
constexpr ULONG kFilterByEventId = 0x8000'0200;  // EVENT_FILTER_TYPE_EVENT_ID.
struct EventIdFilter {                           // EVENT_FILTER_EVENT_ID.
  BOOLEAN keeps_these = TRUE;
  UCHAR reserved = 0;
  USHORT count = 0;
  USHORT ids[64]{};
};

std::wstring SignOfLife(const SessionName& name) { return LR"(Global\)" + Widen(name.Text()); }

Status SetFile(const std::string& file, Properties& properties) {
  const std::wstring wide = Widen(file);
  if (wide.size() >= kLongestEtwName) return Error{fmt::format("the path {} is too long for ETW", file)};
  std::ranges::copy(wide, properties.file);
  return Done{};
}

Error StartError(ULONG code, const SessionPlan& plan) {
  switch (code) {
    case ERROR_ACCESS_DENIED:
    case ERROR_PRIVILEGE_NOT_HELD:
      return SystemError("recording needs an administrator, who may also write to the file's folder", code);
    case ERROR_NO_SYSTEM_RESOURCES:
      return Error{
          "Windows has no room for another trace session: it allows 8 with kernel events and about 64 in "
          "all, and their buffers must fit in memory. \"logman query -ets\" lists them"};
    case ERROR_DISK_FULL:
      return Error{fmt::format("there is too little room on the disk for {}", plan.file)};
    case ERROR_BAD_PATHNAME:
    case ERROR_PATH_NOT_FOUND:
      return SystemError("Windows cannot write " + plan.file, code);
    default:
      return SystemError("Windows refuses the trace session", code);
  }
}

Result<Session::State> StateFrom(ULONG code, const Properties& properties, std::string_view what) {
  if (code == ERROR_WMI_INSTANCE_NOT_FOUND) return Session::State();
  if (code != ERROR_SUCCESS && code != ERROR_MORE_DATA) return SystemError(what, code);
  return Session::State(properties.fixed);
}

}  // namespace

Properties::Properties() {
  fixed.Wnode.BufferSize = sizeof(Properties);
  fixed.LoggerNameOffset = offsetof(Properties, session);
  fixed.LogFileNameOffset = offsetof(Properties, file);
}

std::optional<SessionName> SessionName::Parse(std::string_view text) {
  if (!text.starts_with(kSessionPrefix)) return std::nullopt;
  const auto [digits, change] = SplitOnce(text.substr(kSessionPrefix.size()), '-');
  const auto [from, to] = SplitOnce(change, '-');
  SessionName name{std::string(digits),
                   {ParseNumber<ULONG>(from).value_or(0), ParseNumber<ULONG>(to).value_or(0)}};
  if (digits.size() != 32 || digits.find_first_not_of("0123456789abcdef") != std::string_view::npos ||
      name.Text() != text) {
    return std::nullopt;
  }
  return name;
}

std::string SessionName::Text() const {
  return fmt::format("{}{}-{}-{}", kSessionPrefix, digits, change.from, change.to);
}

bool SessionName::IsAbandoned() const {
  const std::wstring sign = SignOfLife(*this);
  const Handle event = Own(OpenEventW(SYNCHRONIZE, FALSE, sign.c_str()));
  return !event && GetLastError() == ERROR_FILE_NOT_FOUND;
}

Session::Session(const EtwCalls& calls, const GUID& guid, const SessionName& name)
    : calls_(calls),
      guid_(guid),
      name_(name.Text()),
      sign_of_life_(Own(CreateEventW(nullptr, TRUE, FALSE, SignOfLife(name).c_str()))) {}

Session::~Session() { static_cast<void>(Stop()); }

Result<std::unique_ptr<Session>> Session::Start(const EtwCalls& calls, const SessionPlan& plan) {
  constexpr ULONG kPerformanceCounter = 1;
  const GUID guid = RandomGuid();
  auto session = std::make_unique<Session>(calls, guid, SessionName{DigitsOf(guid), plan.change});
  if (!session->sign_of_life_) return SystemError("cannot mark the session as ours");
  Properties properties;
  EVENT_TRACE_PROPERTIES& fixed = properties.fixed;
  fixed.Wnode.Guid = guid;
  fixed.Wnode.ClientContext = kPerformanceCounter;
  fixed.Wnode.Flags = WNODE_FLAG_TRACED_GUID;
  fixed.BufferSize = plan.buffer_kilobytes;
  fixed.MinimumBuffers = fixed.MaximumBuffers = plan.buffers;
  fixed.MaximumFileSize = plan.most_megabytes;
  fixed.LogFileMode = plan.mode | EVENT_TRACE_STOP_ON_HYBRID_SHUTDOWN;
  fixed.EnableFlags = plan.kernel_flags;
  if (plan.file.empty()) {
    fixed.LogFileNameOffset = 0;
  } else if (const Status set = SetFile(plan.file, properties); !set) {
    return set.error();
  }
  TRACEHANDLE handle = 0;
  const ULONG code = calls.start_trace(&handle, Widen(session->name_).c_str(), &fixed);
  if (code != ERROR_SUCCESS) return StartError(code, plan);
  session->handle_ = handle;
  return session;
}

// By name, since the handle of a session that has ended may by now be another program's.
ULONG Session::Control(ULONG code, Properties& properties) {
  properties.fixed.Wnode.Guid = guid_;
  return calls_.control_trace(0, Widen(name_).c_str(), &properties.fixed, code);
}

// For the calls that take only a handle.
ULONG Session::CheckThatItRuns() {
  Properties properties;
  const ULONG code = Control(EVENT_TRACE_CONTROL_QUERY, properties);
  return code == ERROR_MORE_DATA ? ERROR_SUCCESS : code;
}

ULONG Session::Tell(const Provider& provider, ULONG order, ULONG patience) {
  if (const ULONG code = CheckThatItRuns(); code != ERROR_SUCCESS) return code;
  EventIdFilter filter{.count = static_cast<USHORT>(provider.only.size())};
  std::ranges::copy(provider.only, filter.ids);
  EVENT_FILTER_DESCRIPTOR descriptor{
      reinterpret_cast<uintptr_t>(&filter),
      static_cast<ULONG>(offsetof(EventIdFilter, ids) + sizeof(USHORT) * filter.count), kFilterByEventId};
  ENABLE_TRACE_PARAMETERS parameters{.Version = ENABLE_TRACE_PARAMETERS_VERSION_2,
                                     .SourceId = guid_,
                                     .EnableFilterDesc = &descriptor,
                                     .FilterDescCount = 1};
  const auto guid = std::bit_cast<GUID>(provider.guid);
  return calls_.enable_trace(handle_, &guid, order, provider.level, provider.keywords, 0, patience,
                             provider.only.empty() ? nullptr : &parameters);
}

// Without waiting, since a suspended program that has the provider would never answer.
Status Session::Enable(const Provider& provider) {
  const ULONG code = Tell(provider, EVENT_CONTROL_CODE_ENABLE_PROVIDER, 0);
  if (code == ERROR_SUCCESS) return Done{};
  const std::string what = fmt::format("{} is not recorded", provider.name);
  if (code != ERROR_NO_SYSTEM_RESOURCES) return SystemError(what, code);
  return Error{what + ": eight other sessions have it, which is Windows' limit"};
}

Status Session::CaptureState(const Provider& provider) {
  const bool lists = provider.state == Provider::State::kObjects;
  // A ring goes on turning meanwhile, so a suspended program must not hold it up for long.
  const ULONG patience_in_milliseconds = lists ? 5000 : 1000;
  const ULONG code = Tell(provider, EVENT_CONTROL_CODE_CAPTURE_STATE, patience_in_milliseconds);
  const bool is_in_no_program = code == ERROR_INVALID_FUNCTION || code == ERROR_WMI_GUID_NOT_FOUND;
  if (code == ERROR_SUCCESS || (is_in_no_program && !lists)) return Done{};
  return SystemError(fmt::format("{} did not {}", provider.name,
                                 lists ? "list its objects" : "hand over every program's last events"),
                     code);
}

Status Session::TakeStacksAt(std::span<CLASSIC_EVENT_ID> events) {
  ULONG code = CheckThatItRuns();
  if (code == ERROR_SUCCESS) {
    code = calls_.set_information(handle_, TraceStackTracingInfo, events.data(),
                                  static_cast<ULONG>(events.size_bytes()));
  }
  if (code != ERROR_SUCCESS) return SystemError("stacks are not recorded", code);
  return Done{};
}

Status Session::WriteTo(const std::string& file) {
  Properties properties;
  properties.fixed.Wnode.Flags = WNODE_FLAG_TRACED_GUID;
  if (Status set = SetFile(file, properties); !set) return set;
  const ULONG code = Control(EVENT_TRACE_CONTROL_FLUSH, properties);
  if (code != ERROR_SUCCESS && code != ERROR_MORE_DATA)
    return SystemError(fmt::format("Windows cannot write the ring to {}", file), code);
  return Done{};
}

std::string Session::StopCommand() const { return fmt::format("logman stop {} -ets", name_); }

Result<Session::State> Session::Query() {
  Properties properties;
  return StateFrom(Control(EVENT_TRACE_CONTROL_QUERY, properties), properties,
                   "cannot query the trace session");
}

ULONG Session::StopByName(const EtwCalls& calls, const std::string& name, Properties& properties) {
  return calls.control_trace(0, Widen(name).c_str(), &properties.fixed, EVENT_TRACE_CONTROL_STOP);
}

Result<Session::State> Session::Stop() {
  if (handle_ == 0) return State();
  Properties properties;
  properties.fixed.Wnode.Guid = guid_;
  ULONG code = StopByName(calls_, name_, properties);
  // It is stopping already, and its file is whole only when it has gone.
  for (const Time deadline = Now() + 30 * kSecond; code == ERROR_ACTIVE_CONNECTIONS && Now() < deadline;) {
    Sleep(50);
    code = StopByName(calls_, name_, properties);
  }
  Result<State> state =
      StateFrom(code, properties, fmt::format("the trace session runs on until \"{}\"", StopCommand()));
  if (state) handle_ = 0;
  return state;
}

}  // namespace stallscope::record

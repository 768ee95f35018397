#include "record/windows/fake_etw.h"

#include <fmt/core.h>

#include <fstream>

#include "base/bytes.h"

namespace stallscope::testing {
namespace {

// The Windows SDK's, on 64 bits.
static_assert(sizeof(WNODE_HEADER) == 48 && sizeof(EVENT_TRACE_PROPERTIES) == 120);
static_assert(offsetof(EVENT_TRACE_PROPERTIES, EnableFlags) == 72 &&
              offsetof(EVENT_TRACE_PROPERTIES, LogFileNameOffset) == 112);
static_assert(sizeof(ENABLE_TRACE_PARAMETERS) == 48 && sizeof(EVENT_FILTER_DESCRIPTOR) == 16);
static_assert(sizeof(CLASSIC_EVENT_ID) == 24 && sizeof(TRACE_PROFILE_INTERVAL) == 8);
static_assert(sizeof(EVENT_TRACE_LOGFILEW) == 448 && sizeof(EVENT_RECORD) == 112);

constexpr ULONG kSequential = 0x1;
constexpr ULONG kOtherFileModes = 0x2 | 0x4 | 0x8;
constexpr ULONG kRealTime = 0x100;
constexpr ULONG kBuffering = 0x400;
constexpr ULONG kPaged = 0x100'0000;
constexpr ULONG kSystemLogger = 0x200'0000;
constexpr ULONG kOneBuffer = 0x1000'0000;
constexpr ULONG kProfileFlag = 0x100'0000;
constexpr const char* kKernelLoggerGuid = "9e814aad-3204-11d2-9a82-006008a86939";
constexpr const char* kMarkersGuid = "a7a8e5d3-63c4-5309-76df-2b2d207aba87";
constexpr TRACEHANDLE kReader = 0x5EAD;

FakeEtw* fake = nullptr;

// Holds the lock for one call, and publishes the state after it.
class Call {
 public:
  Call() : lock(fake->mutex) {}
  ~Call() {
    if (!fake->state_file.empty()) std::ofstream(fake->state_file) << fake->State();
  }

  std::unique_lock<std::mutex> lock;
};

ULONG Misuse(std::string_view what, ULONG code = ERROR_INVALID_PARAMETER) {
  fake->misuse += fmt::format("; {}", what);
  return code;
}

ULONG FailureOf(const std::string& call) {
  if (fake->failures.contains(call)) return fake->failures[call];
  return fake->is_administrator && !fake->acts_as_client ? ERROR_SUCCESS : ERROR_ACCESS_DENIED;
}

int64_t NextTicks() { return fake->last_ticks = std::max(record::Ticks(), fake->last_ticks + 10); }

wchar_t* TextAt(EVENT_TRACE_PROPERTIES* properties, ULONG offset) {
  return reinterpret_cast<wchar_t*>(reinterpret_cast<char*>(properties) + offset);
}

// In characters, up to the other name or the end.
size_t RoomAt(const EVENT_TRACE_PROPERTIES& properties, ULONG offset) {
  ULONG end = properties.Wnode.BufferSize;
  for (const ULONG other : {properties.LoggerNameOffset, properties.LogFileNameOffset})
    end = other > offset ? std::min(end, other) : end;
  return (end - offset) / sizeof(wchar_t);
}

ULONG CheckLayout(const EVENT_TRACE_PROPERTIES* properties) {
  if (properties == nullptr) return Misuse("no properties");
  if (properties->Wnode.BufferSize < sizeof *properties)
    return Misuse("properties too small", ERROR_BAD_LENGTH);
  for (const ULONG offset : {properties->LoggerNameOffset, properties->LogFileNameOffset}) {
    if (offset != 0 &&
        (offset < sizeof *properties || offset >= properties->Wnode.BufferSize || offset % 2 != 0))
      return Misuse("an offset lies outside");
  }
  if (properties->LogFileNameOffset != 0 && properties->LogFileNameOffset <= properties->LoggerNameOffset)
    return Misuse("the file's name must follow the session's");
  return ERROR_SUCCESS;
}

std::wstring FileIn(EVENT_TRACE_PROPERTIES* properties) {
  const ULONG offset = properties->LogFileNameOffset;
  return offset == 0 ? L""
                     : std::wstring(TextAt(properties, offset),
                                    wcsnlen(TextAt(properties, offset), RoomAt(*properties, offset)));
}

ULONG Describe(TRACEHANDLE handle, const FakeSession& session, EVENT_TRACE_PROPERTIES* into) {
  const EVENT_TRACE_PROPERTIES layout = std::exchange(*into, session.properties);
  into->Wnode.BufferSize = layout.Wnode.BufferSize;
  into->Wnode.HistoricalContext = handle;
  into->LoggerNameOffset = layout.LoggerNameOffset;
  into->LogFileNameOffset = layout.LogFileNameOffset;
  for (const auto& [offset, text] :
       {std::pair(layout.LoggerNameOffset, session.name), {layout.LogFileNameOffset, session.file}}) {
    if (offset != 0 && RoomAt(layout, offset) <= text.size()) return ERROR_MORE_DATA;
    if (offset != 0) std::copy_n(text.c_str(), text.size() + 1, TextAt(into, offset));
  }
  return ERROR_SUCCESS;
}

ULONG WriteTo(const std::wstring& path, const std::string& content) {
  std::ofstream file(std::filesystem::path(path), std::ios::binary);
  return file << content ? ERROR_SUCCESS : ERROR_PATH_NOT_FOUND;
}

ULONG CheckPlan(const std::wstring& name, const std::wstring& file, const EVENT_TRACE_PROPERTIES& plan) {
  const ULONG mode = plan.LogFileMode;
  const ULONG cpus = (mode & kOneBuffer) != 0 ? 1 : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  if (name.size() >= 1024 || file.size() >= 1024) return Misuse("a name is too long");
  if (plan.LoggerNameOffset == 0 || RoomAt(plan, plan.LoggerNameOffset) <= name.size())
    return Misuse("no room for the name", ERROR_BAD_LENGTH);
  if ((plan.Wnode.Flags & 0x2'0000) == 0) return Misuse("no WNODE_FLAG_TRACED_GUID");
  if (plan.Wnode.ClientContext != 1) return Misuse("not the performance counter");
  if (_wcsicmp(name.c_str(), L"NT Kernel Logger") == 0 || TextOf(plan.Wnode.Guid) == kKernelLoggerGuid)
    return Misuse("the NT Kernel Logger");
  if (plan.Wnode.Guid == GUID{}) return Misuse("a system logger needs a GUID of its own");
  if ((mode & kBuffering) != 0 &&
      ((mode & (kSequential | kOtherFileModes | kRealTime)) != 0 || !file.empty()))
    return Misuse("a ring in memory has no file and no reader");
  if ((mode & (kBuffering | kRealTime)) == 0 && file.empty()) return Misuse("no file", ERROR_BAD_PATHNAME);
  if ((mode & kSystemLogger) != 0 && (mode & kPaged) != 0) return Misuse("a system logger cannot be paged");
  if (((mode & kSystemLogger) != 0) != (plan.EnableFlags != 0))
    return Misuse("only a system logger has, and needs, flags");
  if ((plan.EnableFlags & 0x300) == 0x200) return Misuse("DISK_FILE_IO needs DISK_IO");
  if (plan.BufferSize < 4 || plan.BufferSize > 1024) return Misuse("a buffer has 4 KB to 1 MB");
  if (plan.MinimumBuffers < 2 * cpus || plan.MaximumBuffers < plan.MinimumBuffers)
    return Misuse("too few buffers");
  if (!file.empty() && !std::filesystem::path(file).is_absolute()) return Misuse("a relative path");
  if ((plan.EnableFlags & kProfileFlag) != 0 && !fake->has_enabled_privilege)
    return Misuse("no privilege", ERROR_PRIVILEGE_NOT_HELD);
  return ERROR_SUCCESS;
}

ULONG CheckRoom(const std::wstring& name, const std::wstring& file, const EVENT_TRACE_PROPERTIES& plan) {
  size_t system_loggers = 2;  // These slots are reserved.
  for (const auto& [handle, other] : fake->sessions) {
    if (_wcsicmp(other.name.c_str(), name.c_str()) == 0 || other.properties.Wnode.Guid == plan.Wnode.Guid)
      return ERROR_ALREADY_EXISTS;
    if (!file.empty() && other.file == file) return ERROR_BAD_PATHNAME;
    system_loggers += (other.properties.LogFileMode & kSystemLogger) != 0 ? 1 : 0;
  }
  if (fake->sessions.size() >= fake->most_sessions ||
      ((plan.LogFileMode & kSystemLogger) != 0 && system_loggers >= 8))
    return ERROR_NO_SYSTEM_RESOURCES;
  if (file.empty()) return ERROR_SUCCESS;
  std::error_code ignored;
  const uint64_t room = std::filesystem::space(std::filesystem::path(file).parent_path(), ignored).available;
  return (room >> 20) < uint64_t{plan.MaximumFileSize} + 200 ? ERROR_DISK_FULL : WriteTo(file, "");
}

ULONG WINAPI Start(TRACEHANDLE* handle, const wchar_t* name, EVENT_TRACE_PROPERTIES* properties) {
  const Call call;
  if (handle == nullptr || name == nullptr) return Misuse("no handle or name");
  *handle = 0;
  ULONG code = CheckLayout(properties);
  if (code == 0) code = FailureOf("start");
  if (code == 0) code = CheckPlan(name, FileIn(properties), *properties);
  if (code == 0) code = CheckRoom(name, FileIn(properties), *properties);
  if (code != 0) return code;
  *handle = ++fake->last_handle;
  FakeSession& session = fake->sessions[*handle] = {*properties, name, FileIn(properties), NextTicks()};
  session.properties.NumberOfBuffers = properties->MinimumBuffers;
  if ((properties->EnableFlags & 0x10) != 0)
    fake->last_ticks += TicksIn(kSecond);  // The game is played at once.
  return Describe(*handle, session, properties);
}

ULONG WINAPI Control(TRACEHANDLE handle, const wchar_t* name, EVENT_TRACE_PROPERTIES* properties,
                     ULONG order) {
  const Call call;
  constexpr const char* kOrders[] = {"query", "stop", "update", "flush"};
  if ((handle == 0 && name == nullptr) || order > 3) return Misuse("no session, or no such order");
  if (const ULONG code = CheckLayout(properties)) return code;
  if (const ULONG code = FailureOf(kOrders[order])) return code;
  const auto found = std::ranges::find_if(fake->sessions, [&](const auto& entry) {
    return name != nullptr ? _wcsicmp(entry.second.name.c_str(), name) == 0 : entry.first == handle;
  });
  if (found == fake->sessions.end()) return ERROR_WMI_INSTANCE_NOT_FOUND;
  FakeSession& session = found->second;
  if (order != EVENT_TRACE_CONTROL_QUERY && session.start == 0) Misuse("touched another program's session");
  if (order == EVENT_TRACE_CONTROL_FLUSH) {
    if ((session.properties.LogFileMode & kBuffering) == 0 || FileIn(properties).empty())
      return Misuse("a useless flush");
    if (const ULONG code = WriteTo(FileIn(properties), FakeFile(session, NextTicks()))) return code;
    session.has_pix_events = false;
  }
  if (order == EVENT_TRACE_CONTROL_STOP && fake->busy_stops-- > 0) return ERROR_ACTIVE_CONNECTIONS;
  const ULONG code = Describe(found->first, session, properties);
  if (order != EVENT_TRACE_CONTROL_STOP) return code;
  if (!session.file.empty()) WriteTo(session.file, FakeFile(session, NextTicks()));
  fake->sessions.erase(found);
  return code;
}

ULONG ReadFilter(const ENABLE_TRACE_PARAMETERS& parameters, std::set<USHORT>& only) {
  if (parameters.Version != 2 || parameters.ControlFlags != 0 || parameters.FilterDescCount > 8)
    return Misuse("bad parameters");
  for (const EVENT_FILTER_DESCRIPTOR& filter :
       std::span(parameters.EnableFilterDesc, parameters.FilterDescCount)) {
    ByteReader reader({std::bit_cast<const uint8_t*>(filter.Ptr), filter.Size});
    const uint16_t keeps = reader.U16();
    const uint16_t count = reader.U16();
    if (filter.Type != 0x8000'0200 || keeps != 1 || count == 0 || count > 64 ||
        reader.remaining() != 2U * count)
      return Misuse("a bad filter");
    while (reader.remaining() > 0) only.insert(reader.U16());
  }
  return ERROR_SUCCESS;
}

ULONG WINAPI Enable(TRACEHANDLE handle, const GUID* guid, ULONG order, UCHAR level, ULONGLONG any,
                    ULONGLONG all, ULONG patience, ENABLE_TRACE_PARAMETERS* parameters) {
  const Call call;
  if (!fake->sessions.contains(handle) || guid == nullptr || order > 2 || all != 0)
    return Misuse("a bad enabling");
  FakeSession& session = fake->sessions[handle];
  const std::string provider = TextOf(*guid);
  if (session.start == 0) Misuse("touched another program's session");
  if (const ULONG code = FailureOf(order == 2 ? "capture" : "enable")) return code;
  if (order == EVENT_CONTROL_CODE_CAPTURE_STATE) {
    if (!session.providers.contains(provider)) return Misuse("state of a provider that is not enabled");
    // Without waiting, it may come too late. DxgKrnl lists its objects under Base and Resource.
    if (provider == builders::kDxgKrnlGuid && patience != 0 && (any & 0x41) == 0x41)
      session.state_captures.push_back(NextTicks());
    if (provider == builders::kPixGuid && patience != 0) session.has_pix_events = true;
    return ERROR_SUCCESS;
  }
  FakeSession::Enabled enabled{level, any == 0 ? UINT64_MAX : any};
  if (const ULONG code = parameters == nullptr ? 0 : ReadFilter(*parameters, enabled.only)) return code;
  session.providers.erase(provider);
  if (std::ranges::count_if(
          fake->sessions, [&](const auto& entry) { return entry.second.providers.contains(provider); }) >= 8)
    return ERROR_NO_SYSTEM_RESOURCES;
  if (order == EVENT_CONTROL_CODE_ENABLE_PROVIDER) session.providers[provider] = enabled;
  return ERROR_SUCCESS;
}

ULONG WINAPI QueryAll(EVENT_TRACE_PROPERTIES** list, ULONG room, ULONG* count) {
  const Call call;
  if (list == nullptr || room == 0 || room > fake->most_sessions) return Misuse("a bad list of sessions");
  if (fake->failures.contains("list")) return fake->failures["list"];
  *count = 0;
  if (!fake->is_administrator) return ERROR_SUCCESS;
  for (const auto& [handle, session] : fake->sessions) {
    if (*count < room && (CheckLayout(list[*count]) != 0 || Describe(handle, session, list[*count]) != 0))
      return Misuse("no room for a session's names");
    ++*count;
  }
  return *count > room ? ERROR_MORE_DATA : ERROR_SUCCESS;
}

ULONG WINAPI SetInformation(TRACEHANDLE handle, TRACE_INFO_CLASS kind, void* data, ULONG size) {
  const Call call;
  if (kind == 5) {
    const auto* setting = static_cast<const TRACE_PROFILE_INTERVAL*>(data);
    if (size != sizeof *setting) return Misuse("the interval's size", ERROR_BAD_LENGTH);
    if (handle != 0 || setting->Source != 0 || setting->Interval < 1221 || setting->Interval > 10'000'000)
      return Misuse("a bad interval");
    if (const ULONG code = fake->has_enabled_privilege ? FailureOf("set interval") : ERROR_PRIVILEGE_NOT_HELD)
      return code;
    fake->interval = setting->Interval;
    return ERROR_SUCCESS;
  }
  if (kind != 3) return Misuse("another kind of information", ERROR_NOT_SUPPORTED);
  if (size % 24 != 0 || size > 256 * 24) return Misuse("the list of stacks", ERROR_BAD_LENGTH);
  if (!fake->sessions.contains(handle) || fake->sessions[handle].properties.EnableFlags == 0)
    return Misuse("stacks of no system logger");
  if (const ULONG code = FailureOf("stacks")) return code;
  auto& stacks = fake->sessions[handle].stacks = {};
  for (const CLASSIC_EVENT_ID& event : std::span(static_cast<const CLASSIC_EVENT_ID*>(data), size / 24)) {
    if (std::ranges::count(event.Reserved, 0) != 7) return Misuse("reserved bytes");
    stacks.emplace(TextOf(event.EventGuid), event.Type);
  }
  return ERROR_SUCCESS;
}

ULONG WINAPI QueryInformation(TRACEHANDLE handle, TRACE_INFO_CLASS kind, void* data, ULONG size,
                              ULONG* /*needed*/) {
  const Call call;
  auto* setting = static_cast<TRACE_PROFILE_INTERVAL*>(data);
  if (handle != 0 || kind != 5 || size != sizeof *setting || setting->Source != 0)
    return Misuse("a bad question");
  if (fake->failures.contains("query interval")) return fake->failures["query interval"];
  setting->Interval = fake->interval;
  return ERROR_SUCCESS;
}

TRACEHANDLE WINAPI OpenReader(EVENT_TRACE_LOGFILEW* source) {
  const Call call;
  constexpr ULONG kLiveRecordsWithRawTimes = 0x100 | 0x1000'0000 | 0x1000;
  const bool is_served = std::ranges::any_of(fake->sessions, [&](const auto& entry) {
    return entry.second.name == source->LoggerName &&
           (entry.second.properties.LogFileMode & kRealTime) != 0 &&
           entry.second.providers.contains(kMarkersGuid);
  });
  ULONG code = FailureOf("open");
  if (!is_served || source->LogFileName != nullptr || source->ProcessTraceMode != kLiveRecordsWithRawTimes)
    code = Misuse("a bad reader");
  fake->reader = *source;
  SetLastError(code);
  return code == 0 ? kReader : UINT64_MAX;
}

// One frame takes 10 ms, and the next 40.
ULONG WINAPI Read(TRACEHANDLE* readers, ULONG count, FILETIME* /*from*/, FILETIME* /*to*/) {
  Call call;
  if (count != 1 || *readers != kReader) return Misuse("no such reader", ERROR_INVALID_HANDLE);
  if (const ULONG code = FailureOf("read")) return code;
  const EVENT_TRACE_LOGFILEW reader = fake->reader;
  char name[] = "Frame";
  const int64_t start = record::Ticks();
  for (const int milliseconds : {0, 10, 50}) {
    EVENT_RECORD event{.UserDataLength = sizeof name, .UserData = name, .UserContext = reader.Context};
    event.EventHeader.ProviderId =
        Load<GUID>(AsBytes(builders::ByteWriter().Guid(kMarkersGuid).bytes).data());
    event.EventHeader.EventDescriptor.Id = 3;
    event.EventHeader.ProcessId = kFakePid;
    event.EventHeader.ThreadId = kFakePid + 4;
    event.EventHeader.TimeStamp.QuadPart = start + TicksIn(milliseconds * kMillisecond);
    if (reader.Context != nullptr) reader.EventRecordCallback(&event);
  }
  fake->closed.wait(call.lock, [] { return fake->reader.Context == nullptr; });
  return ERROR_SUCCESS;
}

ULONG WINAPI CloseReader(TRACEHANDLE reader) {
  const Call call;
  if (reader != kReader) return Misuse("no such reader", ERROR_INVALID_HANDLE);
  fake->reader = {};
  fake->closed.notify_all();
  return ERROR_SUCCESS;
}

BOOL WINAPI Adjust(HANDLE token, BOOL disables_all, TOKEN_PRIVILEGES* wanted, DWORD /*size*/,
                   TOKEN_PRIVILEGES* /*before*/, DWORD* /*needed*/) {
  constexpr DWORD kSystemProfilePrivilege = 11;
  if (token == nullptr || disables_all != 0 || wanted->PrivilegeCount != 1 ||
      wanted->Privileges[0].Luid.LowPart != kSystemProfilePrivilege ||
      wanted->Privileges[0].Attributes != 2) {
    Misuse("another privilege");
  }
  fake->has_enabled_privilege = fake->holds_privilege && fake->is_administrator;
  SetLastError(fake->has_enabled_privilege ? ERROR_SUCCESS : ERROR_NOT_ALL_ASSIGNED);
  return TRUE;
}

BOOL WINAPI Impersonate(HANDLE pipe) {
  ULONG code = fake->failures.contains("impersonate") ? fake->failures["impersonate"] : 0;
  // A test of the helper's parts has no pipe.
  if (code == 0 && pipe != nullptr && ImpersonateNamedPipeClient(pipe) == 0) code = GetLastError();
  fake->acts_as_client = code == 0;
  SetLastError(code);
  return code == 0 ? TRUE : FALSE;
}

BOOL WINAPI Revert() {
  fake->on_revert();
  fake->acts_as_client = false;
  return RevertToSelf();
}

}  // namespace

FakeEtw::FakeEtw()
    : calls{Start,      Control, Enable,      QueryAll, SetInformation, QueryInformation,
            OpenReader, Read,    CloseReader, Adjust,   Impersonate,    Revert} {
  fake = this;
}

FakeEtw::~FakeEtw() { fake = nullptr; }

FakeSession& FakeEtw::AddSessionOfAnother(const std::wstring& name, ULONG mode, ULONG flags) {
  FakeSession& session =
      sessions[++last_handle] = {.properties = {.LogFileMode = mode, .EnableFlags = flags}, .name = name};
  session.properties.Wnode.Guid = record::RandomGuid();
  return session;
}

std::string FakeEtw::State() const {
  return fmt::format("interval {}, sessions {}{}", interval, sessions.size(), misuse);
}

std::string TextOf(const GUID& guid) {
  const auto& rest = guid.Data4;
  return fmt::format("{:08x}-{:04x}-{:04x}-{:02x}{:02x}-{:02x}{:02x}{:02x}{:02x}{:02x}{:02x}", guid.Data1,
                     guid.Data2, guid.Data3, rest[0], rest[1], rest[2], rest[3], rest[4], rest[5], rest[6],
                     rest[7]);
}

}  // namespace stallscope::testing

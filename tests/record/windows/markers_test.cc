// What stallscope.h hands to ETW, stored as ETW would and then imported. The header finds these calls because
// the marked files are compiled with GetProcAddress renamed.
#include "record/windows/fake_etw.h"
#include "support/traces.h"

extern "C" void MarkInC();
extern "C" void MarkInCpp();
void MarkOddly(const char* long_name);

namespace stallscope::testing {
namespace {

constexpr REGHANDLE kRegistration = 0x1234'5678'9ABC;

struct MarkerCapture {
  PENABLECALLBACK callback = nullptr;
  int registrations = 0;
  std::string provider;
  std::string traits;
  builders::EtlWriter writer;
  Time now = 0;  // Each event is a microsecond after the last.
} capture;

ULONG WINAPI FakeRegister(const GUID* guid, PENABLECALLBACK callback, void* /*context*/, REGHANDLE* handle) {
  ++capture.registrations;
  capture.provider = TextOf(*guid);
  capture.callback = callback;
  *handle = kRegistration;
  return ERROR_SUCCESS;
}

ULONG WINAPI FakeSetInformation(REGHANDLE handle, int kind, const char* data, ULONG size) {
  EXPECT_EQ(std::pair(handle, kind), std::pair(kRegistration, 2));
  capture.traits.assign(data, size);
  return ERROR_SUCCESS;
}

ULONG WINAPI FakeWrite(REGHANDLE handle, const EVENT_DESCRIPTOR* event, const GUID* activity,
                       const GUID* related, ULONG count, EVENT_DATA_DESCRIPTOR* data) {
  EXPECT_EQ(handle, kRegistration);
  EXPECT_TRUE(activity == nullptr && related == nullptr);
  EXPECT_EQ(std::tuple(event->Channel, event->Level, event->Keyword), std::tuple(11, 4, 1));
  builders::EventHeader header{capture.provider, event->Id, event->Version, event->Opcode};
  std::string payload;
  for (const EVENT_DATA_DESCRIPTOR& part : std::span(data, count)) {
    const std::string bytes(std::bit_cast<const char*>(part.Ptr), part.Size);
    if (part.Reserved == 0) {
      payload += bytes;
      continue;
    }
    EXPECT_EQ(Load<uint16_t>(AsBytes(bytes).data()), bytes.size());
    header.items.emplace_back(part.Reserved == 1 ? 11 : 12, bytes);
  }
  capture.writer.Event({capture.now += kUs, 0, 12, 8}, header, payload);
  return ERROR_SUCCESS;
}

FARPROC WINAPI FindFake(HMODULE module, const char* name) {
  const FARPROC real = GetProcAddress(module, name);
  EXPECT_NE(real, nullptr) << name;
  const std::map<std::string, FARPROC> fakes{
      {"EventRegister", std::bit_cast<FARPROC>(&FakeRegister)},
      {"EventSetInformation", std::bit_cast<FARPROC>(&FakeSetInformation)},
      {"EventWriteTransfer", std::bit_cast<FARPROC>(&FakeWrite)},
      {"EventUnregister", std::bit_cast<FARPROC>(+[](REGHANDLE) { return 0UL; })}};
  return fakes.contains(name) ? fakes.at(name) : real;
}

TEST(EtwMarkers, BecomeZonesFramesMarksAndCounters) {
  MarkInC();
  EXPECT_EQ(capture.now, 0);
  EXPECT_EQ(capture.traits, builders::ByteWriter().U16(21).Text("Stallscope.Markers").bytes);
  for (const ULONG order : {1, 2}) capture.callback(nullptr, order, 5, 1, 0, nullptr, nullptr);
  MarkInC();
  MarkInCpp();
  MarkOddly(std::string(300, 'x').c_str());
  capture.callback(nullptr, 0, 0, 0, 0, nullptr, nullptr);
  MarkInCpp();
  EXPECT_EQ(capture.registrations, 1);

  const TracePtr trace = Import(capture.writer.Finish());
  EXPECT_EQ(Query(*trace,
                  "SELECT substr(name, 1, 5), length(name), ts / 1000, end_ts / 1000 FROM zones ORDER BY ts"),
            "Frame,5,1,8 | Outer,5,2,7 | Größe,5,3,5 | Frame,5,8,9 | Frame,5,9,16 | Outer,5,10,15 | "
            "Größe,5,11,13 | "
            "xxxxx,240,17,19");
  EXPECT_EQ(Query(*trace, "SELECT ts / 1000, name, tid FROM marks"), "4,Mark,12 | 12,Mark,12 | 18,,12");
  EXPECT_EQ(Query(*trace, "SELECT * FROM counters"), "6000,Enemies,-2.5,8 | 14000,Enemies,-2.5,8");
  // Other tools go by the events' own descriptions.
  EXPECT_EQ(Query(*trace, "SELECT provider, name, fields FROM events WHERE ts BETWEEN 1000 AND 6000"),
            R"(Stallscope.Markers,Frame,{"Name":"Frame"} | Stallscope.Markers,Zone,{"Name":"Outer"} | )"
            R"(Stallscope.Markers,Zone,{"Name":"Größe"} | Stallscope.Markers,Mark,{"Name":"Mark"} | )"
            R"(Stallscope.Markers,Zone,{} | Stallscope.Markers,Counter,{"Name":"Enemies","Value":-2.5})");

  const auto get_name = std::bit_cast<HRESULT(WINAPI*)(HANDLE, wchar_t**)>(
      GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "GetThreadDescription"));
  wchar_t* name = nullptr;
  ASSERT_TRUE(SUCCEEDED(get_name(GetCurrentThread(), &name)));
  EXPECT_EQ(record::Narrow(name), "Größe");
  LocalFree(name);
}

}  // namespace
}  // namespace stallscope::testing

extern "C" {
auto* __imp_FindFakeCall = &stallscope::testing::FindFake;
}

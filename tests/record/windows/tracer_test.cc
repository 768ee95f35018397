// The helper's work, against the fake ETW.
#include "record/windows/helper/tracer.h"

#include "record/windows/fake_etw.h"
#include "support/traces.h"

namespace stallscope::testing {
namespace {

using record::Reply;
using record::Settings;
using ::testing::HasSubstr;

constexpr ULONG kSystemRing = 0x200'0400;
constexpr ULONG kSamples = 0x100'0000;
constexpr Settings kFast{.buffer_bytes = 1 << 20, .samples_per_second = 8000};
constexpr Settings kFastRing{.ring_bytes = 4 << 20, .samples_per_second = 8000};
constexpr const char* kUntouched = "interval 10000, sessions 0";

class EtwSession : public ::testing::Test {
 protected:
  void TearDown() override { EXPECT_EQ(fake.misuse, ""); }

  // These give the error, then the warnings.
  static std::string Said(const Status& status, const Reply& reply) {
    return (status ? "" : "error: " + status.error().message) + reply.warnings;
  }
  std::string Start(const Settings& settings) {
    Reply reply;
    return Said(tracer.emplace(fake.calls).Start(settings, NewFile(), reply), reply);
  }
  std::string Save() {
    Reply reply;
    return Said(tracer->SaveRing(NewFile(), reply), reply);
  }
  std::string Stop() { return Said(tracer->Stop(stopped), stopped); }
  std::string NewFile() { return scratch.PathOf(std::to_string(++files) + ".raw"); }
  FakeSession& Newest() { return fake.sessions.rbegin()->second; }

  ScratchFolder scratch;
  FakeEtw fake;
  std::optional<record::Tracer> tracer;
  Reply stopped;
  int files = 0;
};

TEST_F(EtwSession, IsStoppedAndTheIntervalPutBackOnEachWayOut) {
  EXPECT_EQ(Start(kFast), "");
  EXPECT_EQ(fake.State(), "interval 1250, sessions 1");
  Newest().properties.EventsLost = 7;
  EXPECT_EQ(Stop(), "");
  EXPECT_EQ(stopped.counts.lost, 7);
  EXPECT_EQ(fake.State(), kUntouched);

  Settings watching = kFastRing;
  watching.watches_markers = 1;
  EXPECT_EQ(Start(watching), "");
  EXPECT_EQ(fake.State(), "interval 1250, sessions 2");
  tracer.reset();
  EXPECT_EQ(fake.State(), kUntouched);

  fake.failures["open"] = ERROR_ACCESS_DENIED;
  EXPECT_THAT(Start(watching), HasSubstr("error: cannot watch the markers"));
  tracer.reset();
  EXPECT_EQ(fake.State(), kUntouched);
}

TEST_F(EtwSession, EachDocumentedRefusalIsAnErrorAndChangesNothing) {
  const std::pair<ULONG, const char*> refusals[] = {{ERROR_ACCESS_DENIED, "needs an administrator"},
                                                    {ERROR_ALREADY_EXISTS, "(error 183)"},
                                                    {ERROR_BAD_LENGTH, "(error 24)"},
                                                    {ERROR_BAD_PATHNAME, "cannot write"},
                                                    {ERROR_DISK_FULL, "too little room"},
                                                    {ERROR_INVALID_PARAMETER, "(error 87)"},
                                                    {ERROR_NO_SYSTEM_RESOURCES, "logman query -ets"}};
  for (const auto& [code, text] : refusals) {
    fake.failures["start"] = code;
    EXPECT_THAT(Start(kFast), ::testing::AllOf(::testing::StartsWith("error: "), HasSubstr(text)));
    EXPECT_EQ(fake.State(), kUntouched);
  }
  fake.failures.clear();
  fake.is_administrator = false;
  EXPECT_THAT(Start(kFast), HasSubstr("error: recording needs an administrator"));
  EXPECT_THAT(Start({.ring_bytes = uint64_t{1} << 50}), HasSubstr("over half of this machine's memory"));
}

TEST_F(EtwSession, WhatOnlyNarrowsTheRecordingIsAWarning) {
  const std::tuple<const char*, ULONG, const char*> failures[] = {
      {"enable", ERROR_INVALID_FUNCTION, "Microsoft-Windows-DxgKrnl is not recorded"},
      {"capture", ERROR_TIMEOUT, "Microsoft-Windows-DxgKrnl did not list its objects"},
      {"stacks", ERROR_NOT_SUPPORTED, "stacks are not recorded"},
      {"set interval", ERROR_NOT_SUPPORTED, "the sampling rate cannot be set"},
      {"query interval", ERROR_NOT_SUPPORTED, "the sampling rate is unknown"},
      {"list", ERROR_INVALID_PARAMETER, "cannot list the trace sessions"}};
  for (const auto& [call, code, text] : failures) {
    fake.failures = {{call, code}};
    EXPECT_THAT(Start(kFast), ::testing::AllOf(HasSubstr(text), ::testing::Not(HasSubstr("error: "))));
    EXPECT_EQ(Stop(), "");
    EXPECT_EQ(fake.State(), kUntouched);
  }
}

TEST_F(EtwSession, WithoutThePrivilegeItTakesNoSamples) {
  fake.holds_privilege = false;
  EXPECT_THAT(Start(kFast), ::testing::StartsWith("samples are not recorded"));
  EXPECT_EQ(Newest().properties.EnableFlags & kSamples, 0);
}

TEST_F(EtwSession, StacksAndRatesFollowTheOptions) {
  EXPECT_EQ(Start({.samples_per_second = 0, .switch_stacks = 1}), "");
  constexpr const char* kThreadClass = "3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c";
  EXPECT_EQ(Newest().stacks, (decltype(FakeSession::stacks){{kThreadClass, 36}, {kThreadClass, 50}}));
  EXPECT_EQ(Newest().properties.EnableFlags, 0x2B77);
  EXPECT_EQ(Start({.samples_per_second = 20'000}), "Windows takes at most 8190 samples a second\n");
  EXPECT_EQ(fake.interval, 1221);
}

TEST_F(EtwSession, OtherProgramsKeepTheirSessionsAndTheirRate) {
  fake.AddSessionOfAnother(L"NT Kernel Logger", kSystemRing, kSamples);
  fake.AddSessionOfAnother(L"Stallscope providers", 0x400);
  fake.AddSessionOfAnother(L"Stallscope-0123456789abcdef0123456789abcdef-1-2-mine", 0x400);
  EXPECT_THAT(Start(kFast), HasSubstr("it stays at 1000 a second"));
  EXPECT_EQ(fake.State(), "interval 10000, sessions 4");
  EXPECT_EQ(Stop(), "");
  EXPECT_EQ(fake.State(), "interval 10000, sessions 3");
}

TEST_F(EtwSession, ARateThatAnotherSetMeanwhileStays) {
  EXPECT_EQ(Start(kFast), "");
  fake.interval = 5000;
  EXPECT_EQ(Stop(), "");
  EXPECT_EQ(fake.interval, 5000);
}

TEST_F(EtwSession, OneThatAKilledHelperLeftIsStoppedButALiveOneIsNot) {
  EXPECT_EQ(Start(kFast), "");
  record::Tracer second(fake.calls);
  Reply reply;
  EXPECT_EQ(Said(second.Start(kFast, NewFile(), reply), reply), "");
  EXPECT_EQ(Said(second.Stop(reply), reply), "");
  EXPECT_EQ(fake.State(), "interval 1250, sessions 1");

  // As if it were killed: its event goes, and nothing else is undone.
  fake.failures = {{"stop", ERROR_ACCESS_DENIED}, {"set interval", ERROR_ACCESS_DENIED}};
  tracer.reset();
  fake.failures.clear();
  // It is found even beyond the first 64.
  fake.most_sessions = 256;
  const auto left = fake.sessions.extract(fake.sessions.begin());
  for (int number = 0; number < 70; ++number) fake.AddSessionOfAnother(std::to_wstring(number), 0x400);
  fake.sessions[++fake.last_handle] = left.mapped();
  EXPECT_EQ(fake.State(), "interval 1250, sessions 71");
  EXPECT_THAT(Start({.samples_per_second = 0}),
              HasSubstr("a killed recorder had left; its events are in " + scratch.PathOf("1.raw")));
  EXPECT_EQ(Stop(), "");
  EXPECT_EQ(fake.State(), "interval 10000, sessions 70");
}

TEST_F(EtwSession, WindowsLimitsAreReported) {
  for (int number = 0; number < 8; ++number)
    fake.AddSessionOfAnother(std::to_wstring(number), number < 5 ? kSystemRing : 0x400)
        .providers[builders::kPixGuid] = {};
  EXPECT_THAT(Start(kFastRing),
              ::testing::StartsWith("Microsoft-Graphics-Tools-PixMarkers is not recorded: eight other"));
  EXPECT_THAT(Save(), ::testing::StartsWith("the file may lack the names"));
  EXPECT_TRUE(std::filesystem::exists(scratch.PathOf("2.raw")));
  tracer.reset();
  fake.AddSessionOfAnother(L"sixth", kSystemRing);
  EXPECT_THAT(Start(kFastRing), HasSubstr("error: Windows has no room for another trace session"));
}

TEST_F(EtwSession, AFailedSaveLeavesTheRingRunning) {
  EXPECT_EQ(Start(kFastRing), "");
  EXPECT_EQ(uint64_t{Newest().properties.BufferSize} * 1024 * Newest().properties.MinimumBuffers,
            std::max<uint64_t>(4 << 20, GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) << 18));
  fake.failures["flush"] = ERROR_DISK_FULL;
  EXPECT_THAT(Save(), HasSubstr("error: Windows cannot write the ring"));
  EXPECT_EQ(fake.State(), "interval 1250, sessions 1");
  fake.sessions.clear();
  EXPECT_THAT(Save(), HasSubstr("error: another program stopped the trace session"));
  EXPECT_EQ(Stop(), "");
  EXPECT_EQ(stopped.counts.has_ended, 1);
  EXPECT_EQ(fake.State(), kUntouched);
}

TEST_F(EtwSession, TheHelperMakesOnlyNewFilesOfItsOwnKind) {
  for (const std::string& path : {scratch.Write("old.raw", "kept"), scratch.PathOf("new.dll")}) {
    Reply reply;
    EXPECT_THAT(Said(record::Tracer(fake.calls).Start(kFast, path, reply), reply),
                HasSubstr("will not write"));
  }
  EXPECT_EQ(ReadFile(scratch.PathOf("old.raw")), "kept");
}

}  // namespace
}  // namespace stallscope::testing
